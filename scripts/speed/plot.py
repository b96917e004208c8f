"""The plot of docs/performance.md."""

from pathlib import Path

from matplotlib.ticker import FormatStrFormatter, NullFormatter

from report.plots import new_panels, save
from speed.runs import Figures

ROUND_NUMBERS = (0.5, 1, 2, 5, 10, 20, 50)
SHARES = {
    "fast_long_efficiency": "Long found, over 5 GeV",
    "long_efficiency": "Long found, all",
    "ghost_rate": "Ghosts",
    "unseeded_share": "Events not seeded",
}


def median_run(runs: list[Figures]) -> Figures:
    return sorted(runs, key=lambda run: run["events_per_second"])[len(runs) // 2]


def plot_pileup(rows: dict[str, list[Figures]], path: Path) -> None:
    points = {float(label): median_run(runs) for label, runs in rows.items() if "," not in label}
    figure, (time, shares) = new_panels(2, share_y=False)
    time.loglog(list(points), [1e6 / run["events_per_second"] for run in points.values()], "o-k", markersize=3.5)
    time.set(xlabel="Pile-up", ylabel="Time for an event (µs)")
    time.set(xticks=ROUND_NUMBERS[1:], yticks=ROUND_NUMBERS)
    for axis in (time.xaxis, time.yaxis):
        axis.set_major_formatter(FormatStrFormatter("%g"))
        axis.set_minor_formatter(NullFormatter())
    for (name, label), marker in zip(SHARES.items(), "os^v", strict=True):
        known = {pileup: run for pileup, run in points.items() if name in run}
        values = [100 * run[name] for run in known.values()]
        errors = [100 * run.get(f"{name}_error", 0) for run in known.values()]
        shares.errorbar(list(known), values, errors, fmt=f"{marker}-", markersize=3.5, linewidth=1, label=label)
    shares.set(xlabel="Pile-up", ylabel="Percent", xlim=0, ylim=(0, 100))
    save(figure, shares, path)
