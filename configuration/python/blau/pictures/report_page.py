"""Says what a report holds, and writes it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import jinja2

from blau import _core
from blau._core import Error
from blau.arguments import AnyPath, one_or_more, path_text
from blau.commands import check_output
from blau.files import write_whole
from blau.pictures import report_tables as tables
from blau.pictures.checks import Check, check_of
from blau.pictures.comparison import SIGMAS_ON_OTHER_EVENTS, Comparison, sigmas
from blau.pictures.report_plots import COLOURS, MOVED_COLOUR, Plot, curve_plot, histogram_plot
from blau.pictures.report_tables import Overlaps, Row, Rows
from blau.pictures.style import style
from blau.results import Result

MOST_CHANGES_UNFOLDED = 10

HEADLINES = {
    "velo/01_velo/efficiency": "VELO tracks found",
    "long/01_long/efficiency": "Long tracks found",
    "long/02_long_P>5GeV/efficiency": "Long tracks found, over 5 GeV",
    "long/05_long_fromB/efficiency": "Long tracks found, from beauty",
    "downstream/05_noVelo+UT+T_strange/efficiency": "Downstream tracks found",
    "long/ghost_rate": "Ghosts among long tracks",
    "long/momentum_resolution": "Momentum resolution",
    "pv/reconstructible/efficiency": "Primary vertices found",
    "muon/efficiency": "Muons identified",
    "electron/efficiency": "Electrons identified",
    "signal/physics-lines/efficiency": "Signal kept by physics lines",
}
TRACK_TYPES = {"velo": "VELO", "veloUT": "VELO-UT", "long": "Long", "downstream": "Downstream"}
EFFICIENCIES = {
    "velo/01_velo": "VELO tracks",
    "veloUT/02_velo+UT": "VELO-UT tracks",
    "long/01_long": "Long tracks",
    "downstream/05_noVelo+UT+T_strange": "Downstream tracks, from strange decays",
}
LOSSES = {
    "long/01_long": "Long",
    "long/02_long_P>5GeV": "Long, over 5 GeV",
    "downstream/05_noVelo+UT+T_strange": "Downstream, from strange decays",
}
PEAKS = {
    "decay/d0": "D⁰ → Kπ",
    "decay/jpsi": "J/ψ → μμ",
    "decay/ks": "KS → ππ",
    "decay/lambda": "Λ → pπ",
    "downstream_decay/ks": "KS → ππ, downstream",
    "downstream_decay/lambda": "Λ → pπ, downstream",
    "decay/two_photons": "Photon pairs",
}
ON_SIGNAL = {
    "efficiency": "Any decision",
    "tos_efficiency": "Fired by the signal (TOS)",
    "reconstructible/tos_efficiency": "TOS, if reconstructible",
}
TRACK_AXES = ("p", "pt", "eta", "phi", "occupancy")


@dataclass
class Section:
    title: str
    note: str
    # By their headings.
    plots: dict[str, list[Plot]] = field(default_factory=dict)
    tables: list[Rows] = field(default_factory=list)
    overlaps: list[Overlaps] = field(default_factory=list)

    def add_plots(self, heading: str, plots: Iterable[Plot | None]) -> "Section":
        if drawn := [plot for plot in plots if plot]:
            self.plots[heading] = drawn
        return self

    @property
    def has_content(self) -> bool:
        return bool(self.plots or self.overlaps or any(table.rows or table.totals for table in self.tables))


def _overview(comparison: Comparison) -> Section:
    rates = [replace(row, label=f"Rate of {row.label.lower()}") for row in tables.rates(comparison).totals]
    return Section("Overview", "", tables=[Rows("", tables.figure_rows(comparison, HEADLINES) + rates)])


def _changes(comparison: Comparison) -> dict[str, list[Row]]:
    kinds = {
        "Physics": tables.all_figures(comparison),
        "Rates": (rates := tables.rates(comparison)).totals + rates.rows,
        "Lines' efficiencies on signal": tables.signal_efficiencies(comparison, "efficiency", "").rows,
    }
    moved = {kind: [row for row in rows if row.verdict] for kind, rows in kinds.items()}
    return {kind: sorted(rows, key=lambda row: -sigmas(row.values)) for kind, rows in moved.items()}


def _what_moved(comparison: Comparison) -> Section:
    section = Section("What moved", "The largest change, in units of its uncertainty, comes first.")
    for kind, rows in _changes(comparison).items():
        rest = rows[MOST_CHANGES_UNFOLDED:]
        section.tables += [Rows(kind, rows[:MOST_CHANGES_UNFOLDED]), Rows(f"{len(rest)} more", rest, is_folded=True)]
    return section


def _efficiency(comparison: Comparison) -> Section:
    section = Section("Efficiency", "Of reconstructible particles with 2 < η < 5, against their true values.")
    for category, heading in EFFICIENCIES.items():
        names = [f"{category}/efficiency/{axis}" for axis in TRACK_AXES]
        section.add_plots(heading, (curve_plot(comparison, name, "", "Efficiency [%]", 100) for name in names))
    return section


def _ghosts(comparison: Comparison) -> Section:
    section = Section("Ghosts", "Tracks that match no particle, against their measured values.")
    for kind, label in TRACK_TYPES.items():
        names = [f"{kind}/ghost_rate/{axis}" for axis in TRACK_AXES]
        section.add_plots(f"{label} tracks", (curve_plot(comparison, name, "", "Ghosts [%]", 100) for name in names))
    return section


def _losses(comparison: Comparison) -> Section:
    note = "The share of particles that dropped out at each step. The shares add up to what the efficiency lacks."
    return Section("Losses", note, tables=[tables.losses(comparison, name, title) for name, title in LOSSES.items()])


def _resolutions(comparison: Comparison) -> Section:
    section = Section("Resolutions", "A resolution is half the width of the central 68% of the residuals.")
    tracks = {kind: f"{label} tracks" for kind, label in TRACK_TYPES.items()}

    def add(heading: str, titles: dict[str, str], curve: str, label: str, scale: float, residual: str) -> None:
        plots = [curve_plot(comparison, curve.format(key), title, label, scale) for key, title in titles.items()]
        residuals = [histogram_plot(comparison, residual.format(key), title) for key, title in titles.items()]
        section.add_plots(heading, plots).add_plots(f"{heading}: residuals", residuals)

    add("Momentum", tracks, "{}/momentum_resolution/p", "Resolution [%]", 100, "{}/momentum_residual")
    add("Impact parameter", tracks, "{}/ip_resolution/inverse_pt", "Resolution [µm]", 1000, "{}/ip_x_residual")
    coordinates = {letter: f"In {letter}" for letter in "xyz"}
    add("Primary vertices", coordinates, "pv/{}_resolution/tracks", "Resolution [µm]", 1000, "pv/{}_residual")
    return section


def _masses(comparison: Comparison) -> Section:
    plots = (histogram_plot(comparison, f"{name}/mass", title, "Mass [MeV]") for name, title in PEAKS.items())
    widths = {f"{name}/mass_resolution": title for name, title in (PEAKS | {"decay/pi0": "π⁰ → γγ"}).items()}
    note = "True decays alone, but for the photon pairs, which are all those over 1 GeV of pT."
    return Section("Masses", note, tables=[Rows("Widths", tables.figure_rows(comparison, widths))]).add_plots("", plots)


def _muons(comparison: Comparison) -> Section:
    plots = [
        curve_plot(comparison, "muon/efficiency/p", "Muons", "Efficiency [%]", 100),
        curve_plot(comparison, "muon/misidentification_rate/p", "Other particles", "Taken for muons [%]", 100),
    ]
    return Section("Muons", "Of particles with a long track and 2 < η < 5.").add_plots("", plots)


def _signal(comparison: Comparison) -> Section:
    plots = (
        curve_plot(comparison, f"signal/physics-lines/{figure}/pt", title, "Efficiency [%]", 100)
        for figure, title in ON_SIGNAL.items()
    )
    by_line = [
        tables.signal_efficiencies(comparison, each, ON_SIGNAL[each]) for each in ("efficiency", "tos_efficiency")
    ]
    section = Section("Signal", "The share of the events with a signal decay that lines keep.", tables=by_line)
    return section.add_plots("Physics lines, against the pT of what decays", plots)


def _lines(comparison: Comparison) -> Section:
    note = (
        "At 30 MHz of crossings, so these are rates in the experiment only if the events are minimum bias. "
        "Lines that never fired are left out."
    )
    rates = [tables.rates(comparison), replace(tables.exclusive_rates(comparison), is_folded=True)]
    return Section("Lines", note, tables=rates, overlaps=tables.overlaps(comparison))


def _time(comparison: Comparison) -> Section:
    note = "Summed over threads or streams, and measured once. A summary has times if it was made with --profile."
    return Section("Time", note, tables=[tables.times(comparison)])


def _figures(comparison: Comparison) -> Section:
    rows = tables.all_figures(comparison)
    return Section("All figures", "", tables=[Rows(f"{len(rows)} figures, by their names", rows, is_folded=True)])


def write_page(path: AnyPath, checks: Sequence[Check]) -> None:
    if len(checks) == 2 and checks[0].name == checks[1].name:
        checks[0].name += " (first)"
        checks[1].name += " (second)"
    comparison = Comparison(checks)
    parts = [_overview, _what_moved, _efficiency, _ghosts, _losses, _resolutions, _masses, _muons, _signal, _lines]
    with style():
        sections = [part(comparison) for part in [*parts, _time, _figures]]
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("blau.pictures", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = environment.get_template("report.html").render(
        comparison=comparison,
        sections=[section for section in sections if section.has_content],
        changes=sum(map(len, _changes(comparison).values())),
        sigmas_on_other_events=SIGMAS_ON_OTHER_EVENTS,
        colours=COLOURS,
        moved_colour=MOVED_COLOUR,
        version=_core.version,
    )
    write_whole(path, page.encode(errors="replace"))


def write_report(
    path: AnyPath,
    check: Result | AnyPath,
    other: Result | AnyPath | None = None,
    *,
    names: str | Sequence[str] | None = None,
) -> Path:
    """Writes a check as one HTML file that needs nothing else, as `blau report` does, and returns its path.

    Args:
        path: Where to write it. The name ends in ".html".
        check: The result of a run with `check=True`, or a file of `blau check --summary`. With `profile=True` the
            report has the time of each step too.
        other: A second one, to lay over the first. What moved from the first to this one is marked.
        names: What to call each; the names of their configurations or files unless given.
    """
    check_output(path_text(path), [".html"])
    checks = [check_of(each) for each in ([check] if other is None else [check, other])]
    if names is not None:
        given = one_or_more(names, str)
        if len(given) != len(checks):
            raise Error(f"names={names!r} does not fit {len(checks)} check(s). Give one name for each.")
        for each, name in zip(checks, given, strict=True):
            each.name = str(name)
    write_page(path, checks)
    return Path(path_text(path))
