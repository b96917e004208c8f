"""The plots of docs/physics.md."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, NullFormatter
from PIL import Image

from blau.pictures.values import share
from report.runs import SIGNALS, Runs
from report.summary import Bin, pooled_bins

# Each axis with its label, its unit in the summary's, and whether it is logarithmic.
AXES = {
    "p": ("p (GeV)", 1000, True),
    "pt": ("pT (GeV)", 1000, True),
    "eta": ("η", 1, False),
    "occupancy": ("Particles in the VELO", 1, False),
}
FEWEST_ENTRIES = 10


def draw(axes: Axes, bins: list[Bin], label: str, series: int, unit: float) -> None:
    """A logarithmic axis cannot show zero, so there the first bin starts at half of its upper edge."""
    bins = [one for one in bins if one.denominator >= FEWEST_ENTRIES]
    if not bins:
        return
    lows = [one.low or (one.high / 2 if axes.get_xscale() == "log" else 0) for one in bins]
    shares = [share(one.numerator, one.denominator) for one in bins]
    axes.errorbar(
        [(low + one.high) / 2 / unit for low, one in zip(lows, bins, strict=True)],
        [100 * figure.value for figure in shares],
        [100 * figure.error for figure in shares],
        [(one.high - low) / 2 / unit for low, one in zip(lows, bins, strict=True)],
        fmt="os^"[series],
        color=f"C{series}",
        markersize=3.5,
        linewidth=1,
        label=label,
    )


def new_panels(count: int, share_y: bool = True) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(min(4 * count, 11), 3), dpi=90, layout="constrained")
    panels = list(figure.subplots(1, count, sharey=share_y))
    for axes in panels:
        axes.grid(color="0.92")
    return figure, panels


def set_axis(axes: Axes, name: str) -> float:
    label, unit, is_logarithmic = AXES[name]
    axes.set_xlabel(label)
    if is_logarithmic:
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter(FormatStrFormatter("%g"))
        axes.xaxis.set_minor_formatter(NullFormatter())
    return unit


def save(figure: Figure, legend_of: Axes, path: Path) -> None:
    """With few colours a plot takes a third of the space."""
    figure.legend(*legend_of.get_legend_handles_labels(), loc="outside upper center", ncols=4, frameon=False)
    pixels, size = FigureCanvasAgg(figure).print_to_buffer()
    image = Image.frombytes("RGBA", size, pixels).convert("RGB")
    image.quantize(64, Image.Quantize.MAXCOVERAGE).save(path, optimize=True)


def against_all_axes(runs: Runs, figures: dict[str, str], quantity: str, path: Path) -> None:
    figure, panels = new_panels(len(AXES))
    for axes, name in zip(panels, AXES, strict=True):
        unit = set_axis(axes, name)
        for index, (label, prefix) in enumerate(figures.items()):
            draw(axes, runs.minbias.bins(f"{prefix}/{name}"), label, index, unit)
    panels[0].set(ylabel=f"{quantity} (%)", ylim=0)
    save(figure, panels[-1], path)


def tracking(runs: Runs, path: Path) -> None:
    figures = {
        "VELO": "velo/01_velo/efficiency",
        "Long": "long/01_long/efficiency",
        "Downstream, from strange decays": "downstream/05_noVelo+UT+T_strange/efficiency",
    }
    against_all_axes(runs, figures, "Efficiency", path)


def ghosts(runs: Runs, path: Path) -> None:
    figures = {"VELO": "velo/ghost_rate", "Long": "long/ghost_rate", "Downstream": "downstream/ghost_rate"}
    against_all_axes(runs, figures, "Ghost rate", path)


def muons(runs: Runs, path: Path) -> None:
    figure, panels = new_panels(2, share_y=False)
    quantities = {"Muon efficiency": "muon/efficiency/p", "Misidentification": "muon/misidentification_rate/p"}
    for axes, (quantity, name) in zip(panels, quantities.items(), strict=True):
        unit = set_axis(axes, "p")
        draw(axes, runs.minbias.bins(name), "Minimum bias", 0, unit)
        draw(axes, pooled_bins(runs.beauty, name), "Events with a beauty decay", 1, unit)
        axes.set(ylabel=f"{quantity} (%)", ylim=0)
    save(figure, panels[0], path)


def charged_beauty(runs: Runs, path: Path) -> None:
    samples = [name for name in SIGNALS if name.startswith("bu_")]
    kinds = {
        "Any decision": "efficiency",
        "TOS": "tos_efficiency",
        "TOS, if reconstructible": "reconstructible/tos_efficiency",
    }
    figure, panels = new_panels(len(samples))
    for axes, name in zip(panels, samples, strict=True):
        for series, (label, kind) in enumerate(kinds.items()):
            draw(axes, runs.signals[name].bins(f"signal/physics-lines/{kind}/pt"), label, series, 1000)
        axes.set(title=SIGNALS[name], xlabel="pT of the B⁺ (GeV)", xlim=(0, 20), ylim=(0, 105))
    panels[0].set_ylabel("Efficiency (%)")
    save(figure, panels[0], path)
