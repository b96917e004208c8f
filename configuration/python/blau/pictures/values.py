"""Values with uncertainties."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Value:
    value: float
    error: float

    def times(self, factor: float) -> "Value":
        return Value(self.value * factor, self.error * factor)

    def __sub__(self, other: "Value") -> "Value":
        return Value(self.value - other.value, math.hypot(self.error, other.error))


def share(numerator: float, denominator: float) -> Value:
    """With half of Wilson's 68% interval, as the checker gives."""
    value = numerator / denominator
    return Value(value, math.sqrt(denominator * max(value * (1 - value), 0) + 0.25) / (denominator + 1))
