"""Runs a scan's menu on a sample, and remembers which events each choice of values would keep."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import awkward as ak
import numpy as np
from numpy.typing import NDArray

from blau._core import Error
from blau.arguments import Files
from blau.configuration import Configuration
from blau.keeping import Candidates
from blau.results import Result
from blau.running import LARGE_EVENT_LINE, RunOptions, run
from blau.tuning.variants import Variants

CROSSINGS_PER_SECOND = 30e6
# What a line adds to the decision reports of every record.
BYTES_PER_LINE = 4

Flags = NDArray[np.bool_]
# For each threshold the number of a value, or an array of them. Arrays broadcast, and so stand for many choices.
Choices = Sequence[int | NDArray[np.intp]]


class Outcomes:
    def __init__(self, flags: dict[tuple[int, ...], Flags], events: int) -> None:
        """Lines are grouped by their thresholds. A group has an axis for each of those, and one of events."""
        self.events = events
        # Most events are kept by no choice, and leaving them out makes the search quick.
        self.ever_kept = np.any([group.any(axis=tuple(range(group.ndim - 1))) for group in flags.values()], axis=0)
        self._flags = {thresholds: group[..., self.ever_kept] for thresholds, group in flags.items()}

    def kept(self, choices: Choices) -> Flags:
        """Its last axis is of the events that are ever kept."""
        groups = [group[tuple(choices[each] for each in thresholds)] for thresholds, group in self._flags.items()]
        kept, *others = sorted(groups, key=np.size)
        for group in others:
            kept = kept | group
        return np.asarray(kept)

    def share(self, choices: Choices) -> NDArray[np.float64]:
        return np.asarray(np.count_nonzero(self.kept(choices), axis=-1) / self.events)


@dataclass(frozen=True)
class MinimumBias:
    outcomes: Outcomes
    # Of the events that are ever kept.
    record_bytes: NDArray[np.float64]
    collision_reuse: float

    def rate_hz(self, choices: Choices) -> NDArray[np.float64]:
        return CROSSINGS_PER_SECOND * self.outcomes.share(choices)

    def bytes_per_second(self, choices: Choices) -> NDArray[np.float64]:
        kept_bytes = np.einsum("...e,e->...", self.outcomes.kept(choices), self.record_bytes)
        return np.asarray(CROSSINGS_PER_SECOND * (kept_bytes / self.outcomes.events))


@dataclass(frozen=True)
class Signal:
    any: Outcomes
    tos: Outcomes


class Recorder:
    def __init__(self, config: Configuration, variants: Variants, lines: list[str], options: RunOptions) -> None:
        self._config = config
        self._variants = variants
        self._lines = lines
        self._options = options
        self._menu = variants.menu_for(lines)

    def minimum_bias(self, files: Files) -> MinimumBias:
        result = self._run(files, [], self._options)
        events = result.events
        outcomes = self._outcomes(events, lambda line: ak.to_numpy(events.decisions[line]))
        added_bytes = BYTES_PER_LINE * (len(self._menu.lines) - len(self._config.lines))
        record_bytes = ak.to_numpy(events.record_bytes).astype(np.float64) - added_bytes
        return MinimumBias(outcomes, record_bytes[outcomes.ever_kept], result.summary["collision_reuse"])

    def signal(self, name: str, files: Files) -> Signal:
        sources = {line.name: line.on for line in self._menu.lines.values()}
        copies = [copy for line in self._lines for copy in self._variants.copies_of(line)]
        with_candidates = [copy for copy in copies if sources.get(copy, "event") != "event"]
        probes = {copy: Candidates(f"line_{at}", copy, values={}) for at, copy in enumerate(with_candidates)}
        events = self._run(files, list(probes.values()), self._options | {"check": True}).events
        has_signal = ak.to_numpy(events.has_signal)
        if not has_signal.any():
            raise Error(f"no event of the sample '{name}' holds signal. Simulate a decay, with its truth.")
        decisions = events[["decisions"]][has_signal]

        def is_tos(line: str) -> Flags:
            if line not in probes:
                return np.zeros(len(decisions), dtype=bool)
            return np.asarray(ak.to_numpy(ak.any(events[probes[line].name].is_signal, axis=1))[has_signal])

        fired = self._outcomes(decisions, lambda line: ak.to_numpy(decisions.decisions[line]))
        return Signal(fired, self._outcomes(decisions, is_tos))

    def _run(self, files: Files, probes: list[Candidates], options: RunOptions) -> Result:
        result = run(files, self._menu, keep=["decisions", *probes], **options)
        if len(result.events) == 0:
            raise Error(f"there are no events in {files}. Name a sample that has some.")
        self._refuse_overflow(files, result.events[["run", "event"]][result.decisions[LARGE_EVENT_LINE]])
        return result

    def _refuse_overflow(self, files: Files, too_large: ak.Array) -> None:
        """The copies of a list share an event's room for combinations, which the list alone has in a real run."""
        if len(too_large) == 0 or len(self._menu.candidates) == len(self._config.candidates):
            return
        plain = run(files, self._config, **(self._options | {"only": too_large}))
        if plain.rates[LARGE_EVENT_LINE].count < len(too_large):
            raise Error(
                f"in {files}, the lists at all values together hold more combinations than an event has room for. "
                "Give fewer or tighter values, or move the threshold from the list to the line."
            )

    def _outcomes(self, events: ak.Array, passes: Callable[[str], Flags]) -> Outcomes:
        decisions = events.decisions
        flags: dict[tuple[int, ...], Flags] = {}
        for line in self._lines:
            copies = np.array([passes(copy) for copy in self._variants.copies_of(line)])
            if self._variants.is_scaled(line):
                copies &= ak.to_numpy(decisions[line])
            thresholds = self._variants.thresholds_of(line)
            flags[thresholds] = flags.get(thresholds, False) | copies.reshape(*self._variants.shape_of(line), -1)
        return Outcomes(flags, len(events))
