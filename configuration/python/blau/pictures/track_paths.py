"""Where to draw tracks, as seen from above. A path is rows of z and x, in mm."""

import math

import numpy as np
from numpy.typing import NDArray

from blau.pictures.explained_event import Record

Path = NDArray[np.float64]

UT_Z, MAGNET_BEGIN_Z, MAGNET_END_Z = 2300, 2700, 7700
SCIFI_END_Z, ECAL_Z, MUON_END_Z = 9600, 12650, 19000
# A VELO track that passes a collision nearer than this is drawn from there.
NEAR_A_COLLISION = 0.5


class TrackPaths:
    def __init__(self, event: Record) -> None:
        self._collisions = event["primary_vertices"]
        self._velo_hits = {hit["id"]: (hit["z"], hit["x"]) for hit in event["velo_hits"]}
        # Of each four layers, only the first and the last measure x alone.
        self._scifi_hits = {
            hit["id"]: (hit["z"], hit["x0"]) for hit in event["scifi_hits"] if hit["layer"] % 4 in (0, 3)
        }

    def collision_z(self, track: Record) -> float:
        """Of the one that it passes nearest to. Without any, of its own nearest point to the beam."""
        return float(min(self._collisions, key=lambda vertex: _distance(track, vertex), default=track)["z"])

    def in_velo(self, track: Record) -> Path:
        """Through its hits."""
        points = [self._velo_hits[each] for each in track["ids"] if each in self._velo_hits]
        if "tx" in track and any(_distance(track, vertex) < NEAR_A_COLLISION for vertex in self._collisions):
            points += map(tuple, straight(track, [self.collision_z(track)]))
        return np.array(sorted(points)).reshape(-1, 2)

    def through_magnet(self, track: Record) -> Path:
        """Straight before the magnet and after it, and between them the cubic that joins the two smoothly."""
        if "velo_track" in track:
            velo = self.in_velo(track)
            before = _line(velo, [velo[0, 0], MAGNET_BEGIN_Z])
        else:
            before = straight(track, [UT_Z, MAGNET_BEGIN_Z])
        scifi = np.array([self._scifi_hits[each] for each in track["ids"] if each in self._scifi_hits])
        if len(scifi) < 2:
            return before
        end_z = MUON_END_Z if track.get("is_muon") else ECAL_Z if track.get("is_electron") else SCIFI_END_Z
        after = _line(scifi, [MAGNET_END_Z, end_z])
        return np.concatenate([before, _bend(before, after), after])


def straight(track: Record, zs: list[float]) -> Path:
    """Along its fitted state."""
    return np.array([(z, track["x"] + track["tx"] * (z - track["z"])) for z in zs])


def _distance(track: Record, vertex: Record) -> float:
    along = vertex["z"] - track["z"]
    return math.hypot(*(track[axis] + track[f"t{axis}"] * along - vertex[axis] for axis in "xy"))


def _line(points: Path, zs: list[float]) -> Path:
    return np.column_stack([zs, np.polyval(np.polyfit(points[:, 0], points[:, 1], 1), zs)])


def _bend(before: Path, after: Path) -> Path:
    """A Bézier curve."""
    reach = (after[0, 0] - before[1, 0]) / 3
    leaving, arriving = ((line[1] - line[0]) / (line[1, 0] - line[0, 0]) for line in (before, after))
    controls = np.array([before[1], before[1] + reach * leaving, after[0] - reach * arriving, after[0]])
    t = np.linspace(0, 1, 24)
    weights: Path = np.column_stack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    return np.asarray(weights @ controls)
