"""The tables of a report."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from blau.pictures.checks import Check
from blau.pictures.comparison import Comparison
from blau.pictures.values import Value, share
from blau.results import TOGETHER

MOST_LINES_IN_OVERLAPS = 24

# By the end of a figure's name: the unit to show it in, and how many of those make one of the summary's.
UNITS = {
    ("efficiency", "_rate", "_kept", "%", "momentum_resolution"): ("%", 100),
    ("mass_resolution",): ("MeV", 1),
    ("_resolution", "ip_intercept", "ip_slope"): ("µm", 1000),
}
KILOHERTZ = ("kHz", 1e-3)


@dataclass(frozen=True)
class Row:
    label: str
    # One for each check, in the unit.
    values: list[Value | None]
    unit: str
    verdict: str = ""

    @property
    def texts(self) -> list[str]:
        def text(value: Value) -> str:
            return f"{value.value:,.{self._digits}f}" + (f" ± {value.error:,.{self._digits}f}" if value.error else "")

        return [f"{text(value)} {self.unit}" if value else "–" for value in self.values]

    @property
    def change(self) -> str:
        first, second = self.values[0], self.values[-1]
        if first is None or second is None or first.value == second.value:
            return ""
        return f"{second.value - first.value:+,.{self._digits}f}".replace("-", "−")

    @property
    def largest(self) -> float:
        return max(value.value for value in self.values if value)

    @property
    def _digits(self) -> int:
        """Two of the uncertainty, or about three of a value that has none."""
        finest = min(value.error or abs(value.value) / 10 or 10 for value in self.values if value)
        return min(max(1 - math.floor(math.log10(finest)), 0), 6)


@dataclass(frozen=True)
class Rows:
    title: str
    rows: list[Row]
    has_bars: bool = False
    is_folded: bool = False
    # They come first, and have no bars, which would dwarf the others.
    totals: list[Row] = field(default_factory=list)


@dataclass(frozen=True)
class Overlaps:
    title: str
    # For each line, its events, and for each other line its share of those and whether that moved.
    lines: dict[str, tuple[int, dict[str, tuple[float, bool]]]]


def _row(
    comparison: Comparison, label: str, values: Sequence[Value | None], unit: tuple[str, float], better: str = ""
) -> Row:
    scaled = [value and value.times(unit[1]) for value in values]
    return Row(label, scaled, unit[0], comparison.verdict(values, better))


def _rows(comparison: Comparison, tables: Sequence[Mapping[str, Value]], unit: tuple[str, float]) -> list[Row]:
    return [_row(comparison, name, [table.get(name) for table in tables], unit) for name in _names(tables)]


def _names(tables: Iterable[Iterable[str]]) -> list[str]:
    return list(dict.fromkeys(name for table in tables for name in table))


def _largest_first(title: str, rows: list[Row]) -> Rows:
    """Leaves out the lines that never fired."""
    lines = [row for row in rows if row.label not in TOGETHER and row.largest > 0]
    totals = [row for row in rows if row.label in TOGETHER]
    return Rows(title, sorted(lines, key=lambda row: -row.largest), has_bars=True, totals=totals)


def figure_rows(comparison: Comparison, labels: Mapping[str, str]) -> list[Row]:
    """Of those of the named figures that a check has."""
    rows = []
    for name, label in labels.items():
        better = next((check.better[name] for check in comparison.checks if name in check.better), None)
        if better is not None:
            unit = next((unit for endings, unit in UNITS.items() if name.endswith(endings)), ("", 1))
            rows.append(_row(comparison, label, [check.figures.get(name) for check in comparison.checks], unit, better))
    return rows


def all_figures(comparison: Comparison) -> list[Row]:
    """But for those of single lines, which have tables of their own."""
    names = _names(check.figures for check in comparison.checks)
    together = tuple(f"signal/{key}-lines/" for key in TOGETHER.values())
    shown = [name for name in names if name.startswith(together) or not name.startswith(("lines/", "signal/"))]
    return figure_rows(comparison, {name: name for name in shown})


def rates(comparison: Comparison) -> Rows:
    return _largest_first("Rates", _rows(comparison, [check.rates for check in comparison.checks], KILOHERTZ))


def exclusive_rates(comparison: Comparison) -> Rows:
    rows = _rows(comparison, [check.exclusive_rates for check in comparison.checks], KILOHERTZ)
    return _largest_first(
        "Exclusive rates: what removing a line would save", [r for r in rows if r.label not in TOGETHER]
    )


def signal_efficiencies(comparison: Comparison, figure: str, title: str) -> Rows:
    lines = {f"{key}-lines": label for label, key in TOGETHER.items()}
    lines |= {name: name for name in _names(check.lines for check in comparison.checks)}
    rows = figure_rows(comparison, {f"signal/{name}/{figure}": label for name, label in lines.items()})
    return _largest_first(title, rows)


def losses(comparison: Comparison, category: str, title: str) -> Rows:
    stages = _names(check.losses.get(category, {}) for check in comparison.checks)

    def with_zeros(check: Check) -> dict[str, Value]:
        """A stage that a check does not name lost none of its particles."""
        particles = check.entries.get(f"{category}/efficiency")
        return dict.fromkeys(stages, share(0, particles)) | check.losses.get(category, {}) if particles else {}

    whole = [with_zeros(check) for check in comparison.checks]
    return Rows(title, _rows(comparison, whole, ("%", 100)), has_bars=True)


def times(comparison: Comparison) -> Rows:
    """One measurement has no uncertainty, so none is said to have moved."""

    def row(label: str, seconds: list[float | None]) -> Row:
        return Row(label, [None if each is None else Value(each * 1e6, 0) for each in seconds], "µs")

    tables = [check.seconds for check in comparison.checks]
    rows = [row(step, [table.get(step) for table in tables]) for step in _names(tables)]
    total = row("All steps", [sum(table.values()) if table else None for table in tables])
    return Rows("For each event", sorted(rows, key=lambda row: -row.largest), True, totals=[total] if rows else [])


def overlaps(comparison: Comparison) -> list[Overlaps]:
    """Of the lines that fired most often."""
    checks = comparison.checks
    busiest = sorted(
        _names(check.fired for check in checks), key=lambda name: -max(c.fired.get(name, 0) for c in checks)
    )

    def has_moved(line: str, other: str) -> bool:
        return comparison.has_moved([check.overlaps.get(line, {}).get(other) for check in checks])

    tables = []
    for check in checks:
        shown = [line for line in busiest[:MOST_LINES_IN_OVERLAPS] if line in check.fired]
        lines = {
            line: (
                check.fired[line],
                {each: (check.overlaps[line][each].value, has_moved(line, each)) for each in shown},
            )
            for line in shown
        }
        if len(lines) > 1:
            tables.append(Overlaps(f"Overlaps in {check.name}" if comparison.has_two else "Overlaps", lines))
    return tables
