"""Reads the summary of a check into values with uncertainties."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from blau._core import Error
from blau.arguments import AnyPath, path_text
from blau.document import Json
from blau.histograms import distribution
from blau.pictures.values import Value, share
from blau.results import TOGETHER, Result

CROSSING_RATE_HZ = 30e6
SUMMARY_VERSION = 1
MOST_SUMMARY_BYTES = 64 << 20
REMEDY = "'blau check --summary FILE.json' writes one."


@dataclass(frozen=True)
class Curve:
    edges: list[float]
    # None where a bin has too few entries.
    values: list[Value | None]

    def __post_init__(self) -> None:
        if len(self.edges) != len(self.values) + 1 or self.edges != sorted(set(self.edges)):
            raise ValueError("bins and edges do not agree")


class Check:
    """All is read at once, so that a damaged summary fails here and nowhere else."""

    def __init__(self, name: str, summary: Json) -> None:
        self.name = name
        self.sequence, self.device = str(summary["sequence"]), str(summary["device"])
        self.hash = str(summary.get("configuration_hash", ""))
        self.events = int(summary["events"])
        self.faults = {name: int(count) for name, count in summary["errors"].items() if count}
        self._read_figures(summary)
        self._read_lines(summary)
        self.curves = {name: _shares(entry) for name, entry in summary["binned"].items()}
        self.curves |= {name: _widths(entry) for name, entry in summary["binned_resolutions"].items()}
        self.histograms = {name: distribution(entry) for name, entry in summary["histograms"].items()}
        # Of each step, for one event.
        self.seconds = {step: _number(time) / self.events for step, time in summary.get("step_seconds", {}).items()}

    def _read_figures(self, summary: Json) -> None:
        physics = summary["physics"]
        self.figures = {name: _value(entry["value"], entry["uncertainty"]) for name, entry in physics.items()}
        self.better = {name: str(entry["better"]) for name, entry in physics.items()}
        self.entries = {name: int(entry["denominator"]) for name, entry in physics.items()}
        self.losses = {
            category: {stage: share(lost, self.entries[f"{category}/efficiency"]) for stage, lost in stages.items()}
            for category, stages in summary["losses"].items()
        }

    def _rate(self, line: Json, kind: str) -> Value:
        """A line that never fired is as uncertain as one that fired once."""
        return _value(line[f"{kind}_hz"], line[f"{kind}_error_hz"] or CROSSING_RATE_HZ / self.events)

    def _read_lines(self, summary: Json) -> None:
        together = {title: summary[f"{key}_lines"] for title, key in TOGETHER.items()} if summary["lines"] else {}
        self.lines = list(summary["lines"])
        lines = together | summary["lines"]
        self.rates = {name: self._rate(line, "rate") for name, line in lines.items()}
        self.exclusive_rates = {name: self._rate(line, "exclusive_rate") for name, line in lines.items()}
        self.fired = {name: int(row[name]) for name, row in summary["line_overlaps"].items()}
        # Of one line's events, the share that fired another.
        self.overlaps = {
            name: {other: share(row.get(other, 0), row[name]) for other in self.fired}
            for name, row in summary["line_overlaps"].items()
        }


def _number(given: Any) -> float:
    if not abs(given) < 1e30:
        raise ValueError(f"{given} is not a figure")
    return float(given)


def _value(value: Any, error: Any) -> Value:
    return Value(_number(value), abs(_number(error)))


def _shares(entry: Json) -> Curve:
    bins = zip(entry["numerators"], entry["denominators"], strict=True)
    return Curve(
        list(map(_number, entry["edges"])),
        [share(_number(part), _number(whole)) if whole else None for part, whole in bins],
    )


def _widths(entry: Json) -> Curve:
    bins = zip(entry["values"], entry["uncertainties"], strict=True)
    return Curve(list(map(_number, entry["edges"])), [None if each[0] is None else _value(*each) for each in bins])


def _read_summary(path: str) -> Json:
    try:
        with Path(path).open("rb") as file:
            content = file.read(MOST_SUMMARY_BYTES + 1)
        if len(content) > MOST_SUMMARY_BYTES:
            raise Error(f"{path} has over {MOST_SUMMARY_BYTES >> 20} MB, so it is not a summary. {REMEDY}")
        summary = json.loads(content)
    except OSError as cause:
        raise Error(f"cannot read {path}: {cause.strerror}. Name a summary. {REMEDY}") from None
    except (ValueError, RecursionError):
        raise Error(f"{path} is not JSON, or is cut short, so it is not a summary. {REMEDY}") from None
    if not isinstance(summary, dict) or "events_per_second" not in summary:
        raise Error(f"{path} is not a summary. {REMEDY}")
    if summary.get("version") != SUMMARY_VERSION:
        raise Error(f"{path} is a summary of version {summary.get('version')}. Use the Blau that wrote it.")
    return summary


def check_of(given: Result | AnyPath) -> Check:
    if isinstance(given, Result):
        name, summary = given.config.name, given.summary
    else:
        name = path_text(given)
        summary = _read_summary(name)
    if not summary.get("physics"):
        raise Error(
            f"the run of {name} has no comparison with truth to draw. "
            "Give events with Monte Carlo truth to 'blau check' or 'blau report', or run them with check=True."
        )
    try:
        return Check(name, summary)
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as cause:
        raise Error(f"the summary {name} is damaged ({type(cause).__name__}: {cause}). {REMEDY}") from None
