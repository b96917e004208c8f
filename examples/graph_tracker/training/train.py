"""Trains the graph network on Blau's simulation, and writes its weights for the next build."""

import argparse
import tempfile
from dataclasses import dataclass
from pathlib import Path

import awkward as ak
import numpy as np
from gradients import Tape, Value
from graph import LAYERS, Graph, build_graph, layers_of
from network import log_odds, random_layers, write_layers

import blau

# Far from the seeds that figures are published with.
SEED = 20_000
# Sensors age and fail, so the network sees more gaps than the simulation has.
LOST_HITS = 0.02
LEARNING_RATE = 0.01
HELD_OUT = 0.1


@dataclass(frozen=True)
class Example:
    graph: Graph
    is_true: np.ndarray


def true_pairs(ids: np.ndarray, particles: ak.Array) -> list[int]:
    """Those of a particle's hits with none of its layers between them, each as start * len(ids) + end."""
    place_of, layers = {id: place for place, id in enumerate(ids.tolist())}, layers_of(ids).tolist()
    pairs = []
    for own_ids in particles.ids[particles.in_velo].to_list():
        hits = [place_of[id] for id in own_ids if id in place_of]
        for start in hits:
            following = min((layers[hit] for hit in hits if layers[hit] > layers[start]), default=LAYERS)
            pairs += [start * len(ids) + end for end in hits if layers[end] == following]
    return pairs


def make_example(event: ak.Record, random: np.random.Generator) -> Example:
    hits = event.velo_hits.to_numpy()
    hits = hits[random.random(len(hits)) > LOST_HITS]
    graph = build_graph(np.stack([hits["x"], hits["y"], hits["z"]]), layers_of(hits["id"]))
    return Example(graph, np.isin(graph.start * len(hits) + graph.end, true_pairs(hits["id"], event.true_particles)))


def simulate(arguments: argparse.Namespace, random: np.random.Generator) -> list[Example]:
    with tempfile.TemporaryDirectory() as folder:
        path, geometry = Path(folder, "events.mdf"), arguments.geometry
        blau.simulate(path, events=arguments.events, seed=SEED, geometry=geometry, collisions=arguments.collisions)
        chunks = blau.iterate(path, "velo", geometry=geometry, keep=["velo_hits", "true_particles"], step_size=100)
        examples = [make_example(event, random) for chunk in chunks for event in chunk]
    return [example for example in examples if example.is_true.any()]


def find_gradients(example: Example, layers: list[Value]) -> None:
    """Of the edges' summed cross-entropy."""
    for layer in layers:
        layer.gradient.fill(0)
    tape = Tape()
    odds = log_odds(tape, example.graph, layers)
    odds.gradient += (1 + np.tanh(odds.numbers / 2)) / 2 - example.is_true[:, None]
    tape.pass_back()


def fit(examples: list[Example], steps: int, random: np.random.Generator) -> list[Value]:
    """By Adam (Kingma and Ba, 2015), with one event a step."""
    layers = random_layers(random)
    means, squares = ([np.zeros_like(layer.numbers) for layer in layers] for _ in range(2))
    for step in range(1, steps + 1):
        find_gradients(examples[random.integers(len(examples))], layers)
        rate = LEARNING_RATE * min(step / 100, 1 - step / steps)
        for layer, mean, square in zip(layers, means, squares, strict=True):
            mean += (layer.gradient - mean) * max(0.1, 1 / step)
            square += (layer.gradient**2 - square) * max(0.01, 1 / step)
            layer.numbers -= rate * mean / (np.sqrt(square) + 1e-6)
    return layers


def describe(examples: list[Example], layers: list[Value]) -> str:
    is_kept = np.concatenate([log_odds(Tape(), example.graph, layers).numbers[:, 0] > 0 for example in examples])
    is_true = np.concatenate([example.is_true for example in examples])
    return (
        f"Of {len(is_true)} edges in {len(examples)} held-out events, {is_true.mean():.1%} are true. "
        f"Even odds keep {is_kept[is_true].mean():.1%} of those, and {is_kept[~is_true].mean():.1%} of the rest."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("-g", "--geometry", metavar="DIR", help="the detector (the nominal one)")
    add("--collisions", default=(), metavar="PATH", help="from 'blau generate' (the built-in ones)")
    add("--events", type=int, default=1000, metavar="N", help="how many to simulate (%(default)s)")
    add("--steps", type=int, default=8000, metavar="N", help="of the fit (%(default)s)")
    add("-o", "--output", type=Path, default=Path(__file__).parents[1] / "weights.inc", metavar="FILE")
    arguments = parser.parse_args()
    if arguments.events < 10 or arguments.steps < 1:
        parser.error("give at least 10 events and 1 step")
    if not arguments.output.parent.is_dir():
        parser.error(f"there is no folder {arguments.output.parent}. Make it, or choose another output.")

    random = np.random.default_rng(SEED)
    try:
        examples = simulate(arguments, random)
    except blau.Error as error:
        parser.error(str(error))
    held_out = round(HELD_OUT * arguments.events)
    layers = fit(examples[held_out:], arguments.steps, random)
    origin = [
        f"Written by training/train.py, with Blau {blau.__version__} and NumPy {np.__version__}: "
        f"{arguments.events} simulated events, {arguments.steps} steps.",
        describe(examples[:held_out], layers),
    ]
    write_layers(arguments.output, layers, origin)
    print(*origin, sep="\n")


if __name__ == "__main__":
    main()
