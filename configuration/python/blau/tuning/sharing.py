"""Searches for the best value of every threshold.

There are too many choices to try them all, and overlaps tie the lines together. A budget is spent by loosening one
threshold and tightening another, so each step tries all values of two thresholds at once, and takes the best. That is
repeated until no pair gains, from the present values and from random ones.
"""

import itertools
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from blau.tuning.outcomes import Choices

RANDOM_STARTS = 20

# The figures to make small, in order of importance. Each broadcasts to the shape of the choices.
Costs = Callable[[Choices], Sequence[NDArray[np.float64]]]


def best_choice(sizes: Sequence[int], present: Sequence[int], costs: Costs) -> list[int]:
    """`sizes` are the numbers of values."""
    random = np.random.default_rng(0)
    starts = [list(present)]
    if len(sizes) > 2:
        starts += [[int(value) for value in random.integers(sizes)] for _ in range(RANDOM_STARTS)]
    return min((_descend(sizes, start, costs) for start in starts), key=lambda choice: _cost_of(choice, costs))


def _cost_of(choice: list[int], costs: Costs) -> list[float]:
    return [float(cost) for cost in costs(choice)]


def _descend(sizes: Sequence[int], choice: list[int], costs: Costs) -> list[int]:
    pairs = list(itertools.combinations(range(len(sizes)), min(2, len(sizes))))
    cost, steps_in_vain = _cost_of(choice, costs), 0
    for pair in itertools.cycle(pairs):
        moved = _best_with_free(sizes, choice, pair, costs)
        if moved != choice and (new_cost := _cost_of(moved, costs)) < cost:
            choice, cost, steps_in_vain = moved, new_cost, 0
        steps_in_vain += 1
        if steps_in_vain == len(pairs):
            break
    return choice


def _best_with_free(sizes: Sequence[int], choice: list[int], free: tuple[int, ...], costs: Costs) -> list[int]:
    shape = [sizes[threshold] for threshold in free]
    axes = dict(zip(free, np.indices(shape, sparse=True), strict=True))
    figures = costs([axes.get(threshold, value) for threshold, value in enumerate(choice)])
    best = np.lexsort([np.broadcast_to(figure, shape).ravel() for figure in reversed(figures)])[0]
    moves = dict(zip(free, np.unravel_index(best, shape), strict=True))
    return [int(moves.get(threshold, value)) for threshold, value in enumerate(choice)]
