"""The network of edge_network.hpp and classify_velo_edges.hpp, and the file of its weights."""

from pathlib import Path

import numpy as np
from gradients import Tape, Value
from graph import Graph

EDGE_FEATURES, JOINT_FEATURES, STATE, HIDDEN, ROUNDS = 8, 2, 8, 16, 3
# The inputs and outputs of each layer, in the order of EdgeNetwork's members.
SHAPES = [
    (EDGE_FEATURES, HIDDEN),
    (HIDDEN, STATE),
    *ROUNDS * [(JOINT_FEATURES, STATE), (4 * STATE, HIDDEN), (HIDDEN, STATE)],
    (STATE, 1),
]


def random_layers(random: np.random.Generator) -> list[Value]:
    return [Value(random.normal(0, 0.7 * inputs**-0.5, (inputs + 1, outputs))) for inputs, outputs in SHAPES]


def log_odds(tape: Tape, graph: Graph, layers: list[Value]) -> Value:
    """That each edge joins two hits which follow one another on a particle's path."""
    remaining, edges = iter(layers), len(graph.start)

    def dense(inputs: Value) -> Value:
        return tape.dense(inputs, next(remaining))

    def two_layers(inputs: Value) -> Value:
        return dense(tape.relu(dense(inputs)))

    states = two_layers(Value(graph.edge_features))
    for _ in range(ROUNDS):
        joints = dense(Value(graph.joint_features))
        from_before = tape.largest(tape.add(tape.take(states, graph.before), joints), graph.after, edges)
        from_after = tape.largest(tape.add(tape.take(states, graph.after), joints), graph.before, edges)
        from_rivals = tape.largest(tape.take(states, graph.rivals[0]), graph.rivals[1], edges)
        states = tape.add(states, two_layers(tape.side_by_side(states, from_before, from_after, from_rivals)))
    return dense(states)


def write_layers(path: Path, layers: list[Value], origin: list[str]) -> None:
    """As a list of numbers for C++ to include."""
    rows = [" ".join(f"{number:.4f}," for number in row) for layer in layers for row in layer.numbers]
    path.write_text("".join(f"// {line}\n" for line in origin) + "\n".join(rows) + "\n")
