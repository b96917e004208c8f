"""What a run gives back."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import awkward as ak

from blau._core import Error
from blau.arguments import UnknownName, unknown
from blau.configuration import Configuration
from blau.tables import Table

if TYPE_CHECKING:
    from hist import Hist

TOGETHER = {"Physics lines": "physics", "All lines": "all"}


class Result:
    """The outcome of `run`. What it kept are its attributes and items, with a list for each event.

    Attributes:
        config: A copy of the configuration that ran.
        summary: What `--summary` writes, as a dictionary.
        is_complete: False if part of the input could not be read.
    """

    def __init__(
        self, config: Configuration, summary: dict[str, Any], physics: str, is_complete: bool, events: ak.Array | None
    ) -> None:
        self.config = config
        self.summary = summary
        self.is_complete = is_complete
        self._physics = physics
        self._events = events

    @property
    def events(self) -> ak.Array:
        """One record for each event, with its `run` and `event` numbers and all that was kept."""
        if self._events is None:
            raise UnknownName("the run kept no arrays. Name them, as in keep=['long_tracks', 'decisions'].")
        return self._events

    @property
    def rates(self) -> Table:
        """For each line, the "Physics lines" and "All lines": its rate at 30 MHz, if the events are minimum bias."""
        rows = self.summary["lines"] | {title: self.summary[f"{key}_lines"] for title, key in TOGETHER.items()}
        return Table("line", ["count", "rate_hz", "rate_error_hz", "exclusive_rate_hz", "bytes_per_second"], rows)

    @property
    def efficiencies(self) -> Table:
        """For the same rows, the shares of the events with signal that are kept: at all, and for its sake (TOS).

        It needs `check=True`. The last two columns count only events whose signal is reconstructible.
        """
        figures = self._figures()
        if "signal/all-lines/efficiency" not in figures:
            raise Error("no event held signal. Run on a sample with a signal decay, and a sequence with lines.")
        columns = {
            "efficiency": ("efficiency", "value"),
            "error": ("efficiency", "uncertainty"),
            "tos_efficiency": ("tos_efficiency", "value"),
            "tos_error": ("tos_efficiency", "uncertainty"),
            "reconstructible": ("reconstructible/efficiency", "value"),
            "reconstructible_tos": ("reconstructible/tos_efficiency", "value"),
        }
        names = {name: name for name in self.summary["lines"]} | {
            title: f"{key}-lines" for title, key in TOGETHER.items()
        }

        def row(name: str) -> dict[str, float]:
            return {
                column: float(figures.get(f"signal/{name}/{figure}", {}).get(key, math.nan))
                for column, (figure, key) in columns.items()
            }

        return Table("line", list(columns), {title: row(name) for title, name in names.items()})

    @property
    def physics(self) -> Table:
        """Every figure of the checker, by names such as "velo/01_velo/efficiency". It needs `check=True`."""
        return Table("figure", ["value", "uncertainty", "numerator", "denominator"], self._figures())

    @property
    def histograms(self) -> "Mapping[str, Hist[Any]]":
        """The checker's histograms, by names such as "decay/d0/mass". It needs `check=True`.

        A share in bins is two of them, such as "long/01_long/efficiency/pt/numerator" and ".../denominator". So all
        are counts, and those of several runs can be added.
        """
        from blau.histograms import histograms_of

        self._figures()
        return histograms_of(self.summary)

    def __getitem__(self, name: str) -> ak.Array:
        if len(self.events) == 0:
            return self.events
        if name not in self.events.fields:
            raise unknown(name, self.events.fields, "the run did not keep")
        return self.events[name]

    def __getattr__(self, name: str) -> ak.Array:
        if name.startswith("_"):
            raise AttributeError(name)
        if name == "events":
            return Result.events.__get__(self)
        if name not in self._fields() and (self._events is None or len(self._events)):
            known = [each for each in dir(self) if not each.startswith("_")]
            raise UnknownName(f"{unknown(name, known, 'the result has no')} Arrays must be named in `keep`.")
        return self[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._fields()]

    def __repr__(self) -> str:
        summary = self.summary
        return (
            f"<Result of {summary['sequence']} on {summary['device']}: {summary['selected']:,} of "
            f"{summary['events']:,} events kept, at {summary['events_per_second']:,.0f} events a second>"
        )

    def __str__(self) -> str:
        rates = repr(self.rates) if self.summary["lines"] else ""
        return "\n\n".join(filter(None, [self._physics.strip(), rates, repr(self)[1:-1]]))

    def _fields(self) -> list[str]:
        return [] if self._events is None else list(self._events.fields)

    def _figures(self) -> dict[str, Any]:
        if "physics" not in self.summary:
            raise Error("the run was not compared with truth. Run it with check=True.")
        return dict(self.summary["physics"])
