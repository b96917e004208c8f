"""Decides what moved between two checks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from blau.pictures.checks import Check
from blau.pictures.values import Value

# On the same events any change is the trigger's, and the limit is that of 'blau check --reference'. On others the
# hundreds of figures differ by chance too.
SIGMAS_ON_SAME_EVENTS, SIGMAS_ON_OTHER_EVENTS = 1, 3

# Its denominator counts true particles, whatever the trigger did, and so tells samples apart.
TRUE_PARTICLES = "velo/01_velo/efficiency"


def sigmas(values: Sequence[Value | None]) -> float:
    """The size of a change, over the combined uncertainty."""
    first, second = values[0], values[-1]
    if first is None or second is None or first.value == second.value:
        return 0
    change = second - first
    return abs(change.value) / change.error if change.error else math.inf


@dataclass(frozen=True)
class Comparison:
    """Of one check, in which nothing moves, or two. Its methods take a value for each, or None if that has none."""

    checks: Sequence[Check]

    @property
    def has_two(self) -> bool:
        return len(self.checks) == 2

    @property
    def has_same_events(self) -> bool:
        counts = {check.entries.get(TRUE_PARTICLES) for check in self.checks}
        return len(counts) == 1 and None not in counts

    def has_moved(self, values: Sequence[Value | None]) -> bool:
        first, second = values[0], values[-1]
        if first is None or second is None:
            return False
        if self.has_same_events:
            return abs(second.value - first.value) > SIGMAS_ON_SAME_EVENTS * first.error
        return sigmas(values) > SIGMAS_ON_OTHER_EVENTS

    def verdict(self, values: Sequence[Value | None], better: str = "") -> str:
        """`better` is as in a summary, or empty for a value that may go either way."""
        first, second = values[0], values[-1]
        if first is None or second is None:
            return "new" if second else "gone"
        if not self.has_moved(values):
            return ""
        gains = {
            "higher": second.value - first.value,
            "lower": first.value - second.value,
            "nearer_one": abs(first.value - 1) - abs(second.value - 1),
        }
        if better not in gains:
            return "moved"
        return "better" if gains[better] > 0 else "worse"
