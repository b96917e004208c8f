"""The graph of velo_graph.hpp and build_velo_graph.hpp, in NumPy. Change them together. Lengths are in mm."""

from dataclasses import dataclass

import numpy as np

LAYERS = 26
# For pairs in neighbouring layers, and for those that skip one.
MAX_TANGENTS = (0.2, 0.03)
MAX_SLOPE = 0.55


@dataclass(frozen=True)
class Graph:
    # For each edge, its hit of lower z and that of higher z.
    start: np.ndarray
    end: np.ndarray
    edge_features: np.ndarray
    # For each joint, the edge that ends at its hit and the one that starts there.
    before: np.ndarray
    after: np.ndarray
    joint_features: np.ndarray
    # Two rows, with a column for each edge and each other edge that has the same start or the same end.
    rivals: np.ndarray


def layers_of(ids: np.ndarray) -> np.ndarray:
    return (ids >> 21 & 31).astype(int)


def equal_places(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Two rows, with a column for each i and j where left[i] == right[j]."""
    order = np.argsort(right, kind="stable")
    first, last = (np.searchsorted(right[order], left, side) for side in ("left", "right"))
    counts = last - first
    places = np.arange(counts.sum()) + np.repeat(last - counts.cumsum(), counts)
    return np.stack([np.repeat(np.arange(len(left)), counts), order[places]])


def pair_hits(points: np.ndarray, layers: np.ndarray) -> np.ndarray:
    pairs = []
    for layer in range(LAYERS):
        for skipped, max_tangent in enumerate(MAX_TANGENTS):
            start, end = np.flatnonzero(layers == layer), np.flatnonzero(layers == layer + 1 + skipped)
            (x, y, z), (end_x, end_y, end_z) = points[:, start, None], points[:, None, end]
            is_near = abs(x * end_y - y * end_x) < max_tangent * (x * end_x + y * end_y)
            rows, columns = np.nonzero(is_near & (np.hypot(end_x - x, end_y - y) < MAX_SLOPE * (end_z - z)))
            pairs.append([start[rows], end[columns]])
    return np.concatenate(pairs, axis=1)


def find_joints(points: np.ndarray, start: np.ndarray, end: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    dx, dy, dz = points[:, end] - points[:, start]
    tx, ty = dx / dz, dy / dz
    slack = 0.06 / dz + 0.0025 + 0.025 * (abs(tx) + abs(ty))
    before, after = equal_places(end, start)
    kink, tolerance = np.hypot(tx[after] - tx[before], ty[after] - ty[before]), slack[before] + slack[after]
    features = np.stack([np.log((kink + 0.0003) / 0.002), np.log(tolerance / 0.015)], axis=1)
    joins = kink < tolerance
    return before[joins], after[joins], features[joins]


def describe_edges(points: np.ndarray, layers: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    (x, y, z), (end_x, end_y, end_z) = points[:, start], points[:, end]
    tx, ty = (end_x - x) / (end_z - z), (end_y - y) / (end_z - z)
    slope = np.hypot(tx, ty) + 0.001
    beam_distance, beam_z = abs(x * ty - y * tx) / slope, z - (x * tx + y * ty) / slope**2
    features = [
        np.log((beam_distance + 0.03) / 0.3),
        np.log((abs(beam_z) + 30) / 100),
        np.log(slope / 0.06),
        np.log((end_z - z) / 40),
        np.log(np.hypot(x, y) / 12),
        np.log(np.hypot(end_x, end_y) / 12),
        z / 300,
        layers[end] - layers[start] - 1,
    ]
    return np.stack(features, axis=1)


def build_graph(points: np.ndarray, layers: np.ndarray) -> Graph:
    """The points have a row each for x, y and z."""
    pairs = pair_hits(points, layers)
    before, after, joint_features = find_joints(points, *pairs)
    joined = np.union1d(before, after)
    start, end = pairs[:, joined]
    rivals = np.concatenate([equal_places(start, start), equal_places(end, end)], axis=1)
    return Graph(
        start,
        end,
        describe_edges(points, layers, start, end).astype(np.float32),
        np.searchsorted(joined, before),
        np.searchsorted(joined, after),
        joint_features.astype(np.float32),
        rivals[:, rivals[0] != rivals[1]],
    )
