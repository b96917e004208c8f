"""Finds an event, with all that was reconstructed in it, and the values that made its lines fire."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from blau._core import Error
from blau.arguments import AnyPath, Files, one_or_more, path_texts
from blau.configuration import Configuration, as_configuration
from blau.cut_flows import Stage, stages_of
from blau.keeping import Candidates, Keep
from blau.running import RunOptions, iterate
from blau.tables import cell_text

Record = dict[str, Any]

EVENTS_IN_A_STEP = 32
PARTS = ("long_tracks", "downstream_tracks", "velo_tracks", "photons")
# Each thing to keep, and the table without which a sequence does not have it.
TABLES = {name: name for name in ("velo_hits", "ut_hits", "scifi_hits", "muon_hits", "primary_vertices", *PARTS)}
TABLES |= {"downstream_tracks": "downstream_particles", "decisions": "decisions"}


@dataclass(frozen=True)
class Reason:
    """A candidate that passed a line's cut."""

    # Its variables, and the places of its parts in their collections.
    candidate: Record
    # Each term of the cut, and the values that it compared, with their units.
    terms: list[tuple[str, dict[str, str]]]

    @property
    def parts(self) -> str:
        lists = {name.replace("_", " "): self.candidate[name] for name in PARTS if self.candidate.get(name)}
        texts = [f"{name if len(rows) > 1 else name[:-1]} {', '.join(map(str, rows))}" for name, rows in lists.items()]
        return " and ".join(texts).replace("velo", "VELO") or "the whole event"


@dataclass(frozen=True)
class ExplainedEvent:
    # The sequence and the input.
    origin: str
    # A list of records for every key of TABLES but the decisions.
    contents: Record
    # For each line that fired, its candidates from the highest pT down.
    reasons: dict[str, list[Reason]]
    # What to say if there are none.
    verdict: str

    @property
    def title(self) -> str:
        return f"Event {self.contents['run']}:{self.contents['event']}"

    def __str__(self) -> str:
        rows = [f"{self.title}, {self.origin}", *([] if self.reasons else [self.verdict])]
        for line, reasons in self.reasons.items():
            rows += ["", line]
            for reason in reasons:
                rows.append(f"  {reason.parts}")
                for term, values in reason.terms:
                    shown = "; ".join(f"{text}: {value}" for text, value in values.items())
                    rows.append(f"    {term}" + (f"  ({shown})" if shown else ""))
        return "\n".join(rows)


def _fired(event: Record, lines: list[str]) -> list[str]:
    return [line for line, has_fired in event.get("decisions", {}).items() if has_fired and line in (lines or [line])]


def _first_event(
    files: Files | None, config: Configuration, keep: Keep, lines: list[str], options: RunOptions
) -> Record:
    """The first that fired, or else the very first."""
    first = None
    for step in iterate(files, config, keep=keep, step_size=EVENTS_IN_A_STEP, **options):
        for event in step.to_list():
            first = first or event
            if _fired(event, lines) or "decisions" not in event:
                return dict(event)
    if first is None:
        raise Error("there is no such event to draw. Name input that holds it.")
    return dict(first)


def _value_text(value: float | bool, unit: str) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    # Cuts on a cosine are at many nines.
    return f"{value:.7g} {unit}".rstrip() if 0.999 < value < 1 else f"{cell_text(value)} {unit}".rstrip()


def _with_daughters_together(values: dict[str, str]) -> dict[str, str]:
    """So first.pt and second.pt are one entry."""
    together = dict(values)
    for text in values:
        variable = text.removeprefix("first.")
        if variable.isidentifier() and variable != text and f"second.{variable}" in values:
            together[f"daughters' {variable}"] = f"{together.pop(text)} and {together.pop(f'second.{variable}')}"
    return together


def _reason(stage: Stage, candidate: Record, values: Record) -> Reason:
    terms = []
    for number, term in enumerate(stage.terms):
        units = enumerate(term.units.items())
        texts = {text: _value_text(values[f"value_{number}_{place}"], unit) for place, (text, unit) in units}
        terms.append((term.text, _with_daughters_together(texts)))
    return Reason(candidate, terms)


def _origin(files: Files | None, config: Configuration) -> str:
    names = ["simulated events"] if files is None else [Path(path).name for path in path_texts(files)]
    return f"{config.name} on {names[0] if len(names) == 1 else f'{len(names)} files'}"


def explained_event(
    files: Files | None, config: Configuration | AnyPath, lines: str | Iterable[str], options: RunOptions
) -> ExplainedEvent:
    """It runs twice: to find the event and its lines, and then on that one alone to ask about them."""
    config, files = as_configuration(config), None if files is None else path_texts(files)
    chosen = [config.lines[name].name for name in one_or_more(lines, str)]
    made = {table for step in config.steps for table in step.outputs.values()}
    collections = [name for name, table in TABLES.items() if table in made]
    found = _first_event(files, config, {"decisions"} & made, chosen, options)

    fired = _fired(found, chosen)
    # The line for events that are too large need not be in the menu.
    in_menu = [config.lines[name] for name in fired if name in config.lines]
    stages = {line.name: stages_of(config, line.name, (line.on,), line.cut)[-1] for line in in_menu}
    probes = [Candidates(f"candidates_{place}", name) for place, name in enumerate(stages)]
    probes += [replace(stage.probe(f"values_{place}"), on=name) for place, (name, stage) in enumerate(stages.items())]
    again: RunOptions = {**options, "only": (found["run"], found["event"]), "progress": False}
    event = _first_event(files, config, [*collections, *probes], chosen, again)

    reasons: dict[str, list[Reason]] = {name: [] for name in fired}
    for place, (name, stage) in enumerate(stages.items()):
        pairs = zip(event[f"candidates_{place}"], event[f"values_{place}"], strict=True)
        reasons[name] = sorted((_reason(stage, *pair) for pair in pairs), key=lambda each: -each.candidate.get("pt", 0))
    verdict = f"{' and '.join(chosen)} did not fire. blau.cut_flow says why." if chosen else "No line fired."
    if not event["is_reconstructed"]:
        verdict += " The event was filtered, or too large to reconstruct."
    return ExplainedEvent(_origin(files, config), {name: [] for name in TABLES} | event, reasons, verdict)
