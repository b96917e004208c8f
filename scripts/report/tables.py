"""The tables of docs/physics.md, in Markdown."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from blau.pictures.values import Value
from report.runs import SIGNALS, Runs
from report.summary import Summary, pooled_mean, pooled_share

ABSENT = "–"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = ["| " + " | ".join(row) + " |" for row in (header, *rows)]
    return "\n".join([lines[0], "|" + "---|" * len(header), *lines[1:]])


def show(figure: Value | None, scale: float = 100, digits: int = 1, sign: str = "") -> str:
    if figure is None:
        return ABSENT
    digits += 0 < scale * figure.error < 0.5 * 10**-digits
    return f"{scale * figure.value:{sign}.{digits}f} ± {scale * figure.error:.{digits}f}".replace("-", "−")


@dataclass(frozen=True)
class Target:
    label: str
    figure: str
    low: float = -math.inf
    high: float = math.inf
    # Which sample decides: LHCb's, or of ours the minimum bias or the beauty decays.
    sample: str = "lhcb"
    allen: str = ABSENT
    scale: float = 100
    digits: int = 1

    def limits(self) -> str:
        if math.isfinite(self.low):
            return f"≥ {self.low:g}" if math.isinf(self.high) else f"{self.low:g} to {self.high:g}"
        return f"≤ {self.high:g}" if math.isfinite(self.high) else ABSENT

    def cell(self, figure: Value | None, decides: bool) -> str:
        text = show(figure, self.scale, self.digits)
        if figure is None or not decides or self.limits() == ABSENT:
            return text
        return f"**{text}**" + ("" if self.low <= self.scale * figure.value <= self.high else " ✗")

    def row(self, ours: Value | None, theirs: Value | None) -> list[str]:
        on_lhcb = self.sample == "lhcb"
        return [self.label, self.limits(), self.cell(ours, not on_lhcb), self.cell(theirs, on_lhcb), self.allen]


# fmt: off
TARGETS = [
    Target("Long tracks over 5 GeV, %", "long/02_long_P>5GeV/efficiency", low=93, allen="91.0"),
    Target("All long tracks, %", "long/01_long/efficiency", low=80, allen="78.0"),
    Target("From beauty, over 5 GeV, %", "long/06_long_fromB_P>5GeV/efficiency", low=96, sample="beauty", allen="95.8"),
    Target("Electrons over 5 GeV, %", "long/08_long_electrons_P>5GeV/efficiency", low=65, sample="ours", allen="57.5"),
    Target("… from beauty, %", "long/10_long_fromB_electrons_P>5GeV/efficiency", sample="beauty"),
    Target("Long ghosts, %", "long/ghost_rate", high=4.5, allen="5.3", digits=2),
    Target("Downstream, from strange decays, over 5 GeV, %", "downstream/06_noVelo+UT+T_strange_P>5GeV/efficiency",
           low=65, sample="ours", allen="59.6"),
    Target("Downstream ghosts, %", "downstream/ghost_rate", high=12, sample="ours", allen="12"),
    Target("σ(p)/p, %", "long/momentum_resolution", high=0.55, allen="0.5 to 1", digits=3),
    Target("Primary vertices found, %", "pv/all/efficiency", low=95, sample="ours", allen="94"),
    Target("… of those with four tracks alone, %", "pv/reconstructible/efficiency"),
    Target("False primary vertices, %", "pv/false_rate", high=1, sample="ours", allen="1 to 2", digits=2),
    Target("Muon efficiency over 5 GeV, %", "muon/P>5GeV/efficiency", low=95, sample="ours", allen="85"),
    Target("… in events with a beauty decay, %", "muon/P>5GeV/efficiency", sample="beauty"),
    Target("Muon misidentification over 5 GeV, %", "muon/P>5GeV/misidentification_rate", high=3, sample="ours",
           allen="8 to 11", digits=2),
    Target("Impact parameter resolution a + b GeV/pT: a, µm", "long/ip_intercept", high=15, sample="ours", scale=1e3),
    Target("… b, µm", "long/ip_slope", high=29, sample="ours", scale=1e3),
]
# fmt: on
OUTPUT_RATE = Target("Output rate, MHz", "", low=1, high=1.2, sample="ours", allen="1.2", scale=1e-6, digits=2)


def rate_of(entry: dict[str, Any], kind: str = "rate") -> Value:
    return Value(entry[f"{kind}_hz"], entry[f"{kind}_error_hz"])


def targets(runs: Runs) -> str:
    rows = []
    for target in TARGETS:
        if target.sample == "beauty":
            rows.append(target.row(pooled_share(runs.beauty, target.figure), None))
        else:
            rows.append(target.row(runs.minbias.figure(target.figure), runs.lhcb.figure(target.figure)))
    rows.append(OUTPUT_RATE.row(rate_of(runs.minbias.json["all_lines"]), None))
    header = ["", "Target", "Our simulation", f"LHCb's {runs.lhcb.json['events']} events", "Allen's best"]
    return table(header, rows)


def comparison(label: str, first: Value | None, second: Value | None, digits: int = 2) -> list[str]:
    difference = first - second if first and second else None
    return [label, show(first, 100, digits), show(second, 100, digits), show(difference, 100, digits, "+")]


def charges(runs: Runs) -> str:
    samples = {"Ours": runs.minbias, "Ours, magnet reversed": runs.reversed_magnet, "LHCb's": runs.lhcb}
    figures = {
        "all long": "long/long_{}/efficiency",
        "long over 5 GeV": "long/long_{}_P>5GeV/efficiency",
        "downstream": "downstream/noVelo+UT+T_strange_{}/efficiency",
    }
    rows = [
        comparison(
            f"{sample}: {label}", summary.figure(name.format("positive")), summary.figure(name.format("negative"))
        )
        for sample, summary in samples.items()
        for label, name in figures.items()
    ]
    return table(["Efficiency, %", "Positive", "Negative", "Difference"], rows)


def polarities(runs: Runs) -> str:
    rows = [
        comparison(
            target.label,
            runs.minbias.figure(target.figure),
            runs.reversed_magnet.figure(target.figure),
            max(target.digits, 2),
        )
        for target in TARGETS
        if target.sample != "beauty"
        and target.figure.startswith(("long/", "downstream/", "muon/"))
        and target.scale == 100
    ]
    return table(["", "The geometry's polarity", "Reversed", "Difference"], rows)


# With how far each may lie from the true mass, in %.
PEAKS = {
    "decay/ks": ("Ks → ππ", 0.2),
    "decay/lambda": ("Λ → pπ", 0.2),
    "downstream_decay/ks": ("Ks → ππ, downstream", 0.2),
    "downstream_decay/lambda": ("Λ → pπ, downstream", 0.2),
    "decay/d0": ("D⁰ → Kπ", 0.2),
    "decay/jpsi": ("J/ψ → μμ", 0.2),
    "decay/pi0": ("π⁰ → γγ", 2),
}


def masses(runs: Runs) -> str:
    summaries = [runs.minbias, *runs.signals.values()]
    rows = []
    for prefix, (label, limit) in PEAKS.items():
        name = f"{prefix}/mass_ratio"
        ratio = pooled_mean(summaries, name)
        shift = ratio - Value(1, 0) if ratio else None
        verdict = " ✗" if shift and abs(100 * shift.value) > limit else ""
        width = show(pooled_mean(summaries, f"{prefix}/mass_resolution"), 1)
        entries = sum(summary.entries(name) for summary in summaries)
        rows.append([label, f"± {limit:g}", show(shift, 100, 3, "+") + verdict, width, f"{entries:,}"])
    return table(["Decay", "Target, %", "Peak less true mass, %", "Width, MeV", "Entries"], rows)


def rates(runs: Runs) -> str:
    def row(label: str, entry: dict[str, Any]) -> list[str]:
        inclusive, exclusive = (show(rate_of(entry, kind), 1e-3, 0) for kind in ("rate", "exclusive_rate"))
        bandwidth = Value(entry["bytes_per_second"], entry["bytes_per_second_error"])
        return [label, inclusive, exclusive, show(bandwidth, 1e-9)]

    summary = runs.minbias.json
    fired = {name: entry for name, entry in summary["lines"].items() if entry["count"] > 0}
    rows = [row("**All lines**", summary["all_lines"]), row("**Physics lines**", summary["physics_lines"])]
    rows += [row(f"`{name}`", entry) for name, entry in sorted(fired.items(), key=lambda item: -item[1]["count"])]
    return (
        f"{table(['Line', 'Inclusive, kHz', 'Exclusive, kHz', 'Bandwidth, GB/s'], rows)}\n\n"
        f"The other {len(summary['lines']) - len(fired)} lines fired in none of the {summary['events']:,} events."
    )


def leading_line(summary: Summary) -> str:
    """The line that the signal itself fires most often."""
    figures = {name: summary.figure(f"signal/{name}/tos_efficiency") for name in summary.json["lines"]}
    shares = {name: figure.value for name, figure in figures.items() if figure and figure.value > 0}
    name = max(shares, key=lambda name: shares[name], default=None)
    return f"`{name}`, {100 * shares[name]:.0f}" if name else ABSENT


def signals(runs: Runs) -> str:
    rows = []
    for name, summary in runs.signals.items():
        row = [SIGNALS[name]]
        for prefix in ("signal/physics-lines/", "signal/physics-lines/reconstructible/"):
            row.append(str(summary.entries(prefix + "efficiency")))
            row += [show(summary.figure(prefix + kind), 100, 0) for kind in ("efficiency", "tos_efficiency")]
        rows.append([*row, leading_line(summary)])
    return table(
        ["Decay", "Events", "Any, %", "TOS, %", "Reconstructible", "Any, %", "TOS, %", "Best line, TOS %"], rows
    )
