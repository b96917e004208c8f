"""What some lines keep at one value of each threshold."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from blau.configuration import Configuration
from blau.tables import Table
from blau.tuning.outcomes import CROSSINGS_PER_SECOND, MinimumBias, Outcomes, Signal

RATE_COLUMNS = ["count", "rate_hz", "rate_error_hz", "bytes_per_second"]
EFFICIENCY_COLUMNS = ["efficiency", "error", "tos_efficiency", "tos_error"]


class WorkingPoint:
    """A value for each threshold of a `Scan`, and what the scan's lines together keep with those.

    Attributes:
        values: The text of each threshold.
        count: How many minimum-bias events are kept.
        rate_hz: Their rate at 30 MHz.
        rate_error_hz: Its statistical error, which allows for collisions that are reused.
        bytes_per_second: Their bandwidth.
        efficiencies: A row for each signal sample, with its `efficiency`, `error`, `tos_efficiency` and `tos_error`.
        efficiency: The mean over the samples, or NaN if there are none.
        error: Its statistical error.
        tos_efficiency: The mean share of events in which a candidate that fired is the signal's own.
        tos_error: Its statistical error.
    """

    def __init__(
        self,
        config: Configuration,
        values: dict[str, str],
        choice: Sequence[int],
        minbias: MinimumBias,
        signals: Mapping[str, Signal],
    ) -> None:
        self._config = config
        self.values = values
        self.count = int(np.count_nonzero(minbias.outcomes.kept(choice)))
        self.rate_hz = float(minbias.rate_hz(choice))
        share, independent_events = self.count / minbias.outcomes.events, independent_events_of(minbias)
        self.rate_error_hz = CROSSINGS_PER_SECOND * math.sqrt(share * (1 - share) / independent_events)
        self.bytes_per_second = float(minbias.bytes_per_second(choice))

        fired = [_efficiency(signal.any, choice) for signal in signals.values()]
        tos = [_efficiency(signal.tos, choice) for signal in signals.values()]
        rows = [dict(zip(EFFICIENCY_COLUMNS, (*a, *b), strict=True)) for a, b in zip(fired, tos, strict=True)]
        self.efficiencies = Table("sample", EFFICIENCY_COLUMNS, dict(zip(signals, rows, strict=True)))
        self.efficiency, self.error = _mean(fired)
        self.tos_efficiency, self.tos_error = _mean(tos)

    @property
    def config(self) -> Configuration:
        """A new copy of the scanned configuration, with these values."""
        config = self._config.copy()
        for name, text in self.values.items():
            config.definitions[name] = text
        return config

    def __repr__(self) -> str:
        rows = [f"{name} = {text}" for name, text in self.values.items()]
        rows.append(
            f"Rate: {self.rate_hz / 1e3:,.1f} +/- {self.rate_error_hz / 1e3:,.1f} kHz and "
            f"{self.bytes_per_second / 1e9:.3g} GB/s, from {self.count:,} kept event{'' if self.count == 1 else 's'}"
        )
        if self.efficiencies:
            rows.append(
                f"{'Mean efficiency' if len(self.efficiencies) > 1 else 'Efficiency'}: "
                f"{self.efficiency:.1%} +/- {self.error:.1%}, "
                f"and {self.tos_efficiency:.1%} +/- {self.tos_error:.1%} TOS"
            )
        if len(self.efficiencies) > 1:
            rows.append(repr(self.efficiencies))
        return "\n".join(rows)


def independent_events_of(minbias: MinimumBias) -> float:
    return minbias.outcomes.events / minbias.collision_reuse


def _efficiency(outcomes: Outcomes, choice: Sequence[int]) -> tuple[float, float]:
    """The error is the checker's: half of Wilson's interval, which is not 0 at 0 or 1."""
    share, events = float(outcomes.share(choice)), outcomes.events
    return share, math.sqrt(events * share * (1 - share) + 0.25) / (events + 1)


def _mean(figures: list[tuple[float, float]]) -> tuple[float, float]:
    if not figures:
        return math.nan, math.nan
    values, errors = zip(*figures, strict=True)
    return sum(values) / len(figures), math.hypot(*errors) / len(figures)
