"""Says why a line did not fire: which of its terms, and of those of its lists, the candidates failed."""

import json
from dataclasses import dataclass, field
from typing import Any

import awkward as ak
import numpy as np
from typing_extensions import Unpack

from blau import _core
from blau._core import Error
from blau.arguments import AnyPath, Files
from blau.configuration import Configuration, as_configuration
from blau.keeping import Candidates
from blau.running import RunOptions, iterate
from blau.tables import Table, cell_text

# The values of single candidates are held for so many events, and printed for so many candidates.
MOST_EVENTS_IN_DETAIL, NEAREST_SHOWN = 20, 5


@dataclass
class Term:
    # The line or list whose cut it is in.
    owner: str
    text: str
    # Of each value that it compares.
    units: dict[str, str]
    events: int = 0
    candidates: int = 0
    failed_alone: int = 0


@dataclass
class Stage:
    """The candidates of a type, or the combinations of two lists, and the terms that narrow them to a list or line."""

    on: tuple[str, ...]
    name: str = ""
    terms: list[Term] = field(default_factory=list)
    # Before any term.
    events: int = 0
    candidates: int = 0

    @property
    def source(self) -> str:
        return " + ".join(self.on)

    def probe(self, name: str) -> Candidates:
        values = {}
        for number, term in enumerate(self.terms):
            values[f"term_{number}"] = term.text
            values |= {f"value_{number}_{place}": text for place, text in enumerate(term.units)}
        return Candidates(name, (self.on[0], self.on[1]) if len(self.on) == 2 else self.on[0], values=values)

    def count(self, candidates: ak.Array) -> None:
        event_of = np.repeat(np.arange(len(candidates)), ak.to_numpy(ak.num(candidates)))
        holds = [ak.to_numpy(ak.flatten(candidates[f"term_{number}"])) for number in range(len(self.terms))]
        failures = np.sum(np.logical_not(holds), axis=0)
        left = np.ones(len(event_of), dtype=bool)
        self.events += len(np.unique(event_of))
        self.candidates += len(event_of)
        for term, passes in zip(self.terms, holds, strict=True):
            left &= passes
            term.events += len(np.unique(event_of[left]))
            term.candidates += int(left.sum())
            term.failed_alone += int(np.sum(~passes & (failures == 1)))

    def failures(self, candidate: dict[str, Any]) -> dict[str, dict[str, float]]:
        return {
            term.text: {text: candidate[f"value_{number}_{place}"] for place, text in enumerate(term.units)}
            for number, term in enumerate(self.terms)
            if not candidate[f"term_{number}"]
        }


def stages_of(config: Configuration, name: str, on: tuple[str, ...], cut: str) -> list[Stage]:
    """Those of a line or list come last, after those of its daughters."""

    def stages_of_list(source: str) -> list[Stage]:
        if source not in config.candidates:
            return [Stage((source,), source)]
        given = config.candidates[source]
        return stages_of(config, source, (given.on,) if given.on else (given.first, given.second), given.cut)

    if len(on) == 1:
        stages = stages_of_list(on[0])
    else:
        daughters = {stage.name: stage for source in on for stage in stages_of_list(source)}
        stages = [*daughters.values(), Stage(on)]
    terms = json.loads(_core.cut_terms(config._document.text, list(on), cut))
    stages[-1].name = name
    stages[-1].terms += [Term(name, " ".join(term["text"].split()), term["units"]) for term in terms]
    return stages


class CutFlow:
    """What `cut_flow` found. It prints as a table, followed for a few events by the candidates that came nearest.

    Attributes:
        line: The line's name.
        events: How many events there were.
        fired: In how many the line fired, after its scales.
    """

    def __init__(self, line: str, stages: list[Stage], of_signal: bool) -> None:
        self.line = line
        self.events = 0
        self.fired = 0
        self._stages = stages
        self._of_signal = of_signal
        self._details: list[dict[str, Any]] = []
        self._stopped = 0

    @property
    def table(self) -> Table:
        """A row for each term, with the `events` and `candidates` that pass it and the terms before it.

        `failed_alone` counts the candidates that fail this term and no other.
        """
        rows: dict[str, dict[str, int]] = {}

        def add(name: str, events: int, candidates: int, failed_alone: int) -> None:
            while name in rows:
                name += " "
            rows[name] = {"events": events, "candidates": candidates, "failed_alone": failed_alone}

        for stage in self._stages:
            add(f"all {stage.source}", stage.events, stage.candidates, 0)
            for term in stage.terms:
                add(f"{term.owner}: {term.text}", term.events, term.candidates, term.failed_alone)
        return Table("term", ["events", "candidates", "failed_alone"], rows)

    def failures(self, event: int = 0) -> dict[str, list[dict[str, dict[str, float]]]]:
        """Why each candidate failed, in one of the first 20 events.

        For the line, and each list that it combines, there is an entry for every candidate, nearest to passing first.
        An entry maps each term that failed to the values that it compared, so it is empty for a candidate that passed.
        """
        if not 0 <= event < len(self._details):
            raise Error(f"there are details of the first {len(self._details)} events. Choose events with `only`.")
        details = self._details[event]
        return {
            stage.name: sorted(map(stage.failures, details[f"stage_{number}"]), key=len)
            for number, stage in enumerate(self._stages)
        }

    def __repr__(self) -> str:
        title = f"{self.line} fired in {self.fired:,} of {self.events:,} events"
        if self._stopped:
            title += f"; {self._stopped:,} were filtered or too large, and have no candidates"
        if self._of_signal:
            title += ". Only the signal's candidates are counted"
        details = [self._explain(event) for event in range(self.events)] if self.events <= 3 else []
        return "\n\n".join([title + ".", repr(self.table), *details])

    def _explain(self, event: int) -> str:
        details, failures = self._details[event], self.failures(event)
        has_passed = {} in failures[self.line]
        verdict = "fired" if details["fired"] else ("lost to the line's scales" if has_passed else "did not fire")
        rows = [f"Event {details['run']}:{details['event']}: {verdict}"]
        for stage in self._stages:
            entries = failures[stage.name]
            rows.append(f"  {stage.name}: {entries.count({})} of {len(entries)} {stage.source} passed")
            if {} not in entries:
                rows += [row for entry in entries[:NEAREST_SHOWN] for row in _describe_failure(stage, entry)]
        if self._of_signal and not all(failures.values()):
            rows.append("  Where there are none, a daughter may have no track: see `lost_at` in the true particles.")
        return "\n".join(rows)

    def _add(self, events: ak.Array) -> None:
        details = ak.Array({"run": events.run, "event": events.event, "fired": events.decisions[self.line]})
        for number, stage in enumerate(self._stages):
            candidates = events[f"stage_{number}"]
            if self._of_signal and stage.on != ("event",):
                candidates = candidates[candidates.is_signal]
            stage.count(candidates)
            details[f"stage_{number}"] = candidates
        self._details += details[: MOST_EVENTS_IN_DETAIL - len(self._details)].to_list()
        self.events += len(events)
        self.fired += int(ak.sum(details.fired))
        self._stopped += int(ak.sum(~events.is_reconstructed))


def _describe_failure(stage: Stage, failed: dict[str, dict[str, float]]) -> list[str]:
    units = {text: unit for term in stage.terms for text, unit in term.units.items()}
    rows: list[str] = []
    for term, values in failed.items():
        shown = ", ".join(f"{text} is {cell_text(value)} {units[text]}".rstrip() for text, value in values.items())
        rows.append(f"    {'        and' if rows else 'one failed'} {term}" + (f"  ({shown})" if shown else ""))
    return rows


def cut_flow(
    files: Files | None,
    config: Configuration | AnyPath,
    line: str,
    *,
    signal: bool = False,
    **options: Unpack[RunOptions],
) -> CutFlow:
    """Follows a line's candidates through each term of its cut, and of the lists that it is built on.

    It takes the options of `run`, so `only=(run, event)` explains one event. With `signal=True` it follows only the
    candidates that are made of the signal's tracks and photons, which needs truth.
    """
    config = as_configuration(config)
    given = config.lines[line]
    flow = CutFlow(line, stages_of(config, line, (given.on,), given.cut), signal)
    probes = [stage.probe(f"stage_{number}") for number, stage in enumerate(flow._stages)]
    options["check"] = options.get("check", False) or signal
    for events in iterate(files, config, keep=["decisions", *probes], step_size=1000, **options):
        flow._add(events)
    return flow
