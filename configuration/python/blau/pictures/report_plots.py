"""The plots of a report."""

import base64
import io
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import hist
import mplhep
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, MaxNLocator, NullLocator

from blau.pictures.checks import Curve
from blau.pictures.comparison import Comparison
from blau.pictures.style import BLUE, ORANGE, printable
from blau.pictures.values import Value

# For the first check and the second. The first one's marker is open and larger, so that it shows where they agree.
COLOURS = (BLUE, ORANGE)
MOVED_COLOUR = "#fff2c4"
GeV = 1000


class Axis(NamedTuple):
    label: str
    # In the summary's unit.
    unit: float = 1
    is_logarithmic: bool = False


AXES = {
    "p": Axis("p [GeV]", GeV, True),
    "pt": Axis("pT [GeV]", GeV, True),
    "eta": Axis("η"),
    "phi": Axis("φ [rad]"),
    "occupancy": Axis("Particles in the VELO"),
    "inverse_pt": Axis("1/pT [1/GeV]"),
    "tracks": Axis("Particles of the collision"),
}


@dataclass(frozen=True)
class Plot:
    # The figure's name in the summary.
    name: str
    title: str
    # A data URL.
    image: str
    moved_bins: int


def curve_plot(comparison: Comparison, name: str, title: str, label: str, scale: float) -> Plot | None:
    """`scale` takes the summary's values to the unit in the `label`. There is no plot without points."""
    curves = [check.curves.get(name) for check in comparison.checks]
    if not any(curve and any(curve.values) for curve in curves):
        return None
    axis = AXES[name.rpartition("/")[2]]
    figure, axes = _new_plot(axis.label, label)
    if axis.is_logarithmic:
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter(FormatStrFormatter("%g"))
        axes.xaxis.set_minor_locator(NullLocator())
    for place, curve in enumerate(curves):
        if curve and any(curve.values):
            _draw_points(axes, curve, axis, scale, COLOURS[place], is_open=comparison.has_two and place == 0)
    bottom, top = axes.get_ylim()
    if name.rpartition("/")[0].endswith("efficiency"):
        # From 0, a change of one percent would not show.
        bottom = min(max(bottom, 0), 90)
        axes.set_ylim(bottom, 100 + 0.04 * (100 - bottom))
    else:
        axes.set_ylim(0, 1.05 * top)
    moved = _mark_moved(axes, comparison, curves, axis)
    return Plot(name, title, _data_url(figure), moved)


def histogram_plot(comparison: Comparison, name: str, title: str, label: str = "") -> Plot | None:
    histograms = [check.histograms.get(name) for check in comparison.checks]
    present = [each for each in histograms if each is not None]
    if not present:
        return None
    figure, axes = _new_plot(label or printable(present[0].axes[0].label), "Entries")
    curves: list[Curve | None] = [None] * len(histograms)
    for place, histogram in enumerate(histograms):
        if histogram is None:
            continue
        scale = 1 if comparison.has_same_events else _entries(present[0]) / _entries(histogram)
        counts, edges = histogram.to_numpy()
        kind: Any = {"histtype": "fill", "alpha": 0.45} if place == 0 else {"histtype": "step", "linewidth": 1.2}
        mplhep.histplot(counts * scale, edges, color=COLOURS[place], ax=axes, **kind)
        curves[place] = Curve(list(edges), [Value(count, math.sqrt(max(count, 1))).times(scale) for count in counts])
    axes.set_ylim(0, 1.08 * max(1, *(each.value for curve in curves if curve for each in curve.values if each)))
    axes.margins(x=0)
    moved = _mark_moved(axes, comparison, curves, Axis(""))
    return Plot(name, title, _data_url(figure), moved)


def _entries(histogram: hist.Hist[Any]) -> float:
    return max(float(histogram.values(flow=True).sum()), 1)


def _new_plot(x_label: str, y_label: str) -> tuple[Figure, Axes]:
    """Fixed margins line the plots up, and take a third of the time of automatic ones."""
    figure = Figure(figsize=(3.1, 2.3))
    axes = figure.add_axes((0.19, 0.19, 0.76, 0.78), xlabel=x_label, ylabel=y_label, axisbelow=True)
    axes.grid(axis="y")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
    return figure, axes


def _drawn_edges(curve: Curve, axis: Axis) -> list[float]:
    """A logarithmic axis cannot show zero, so there the first bin starts at half of its upper edge."""
    edges = [edge / axis.unit for edge in curve.edges]
    return [edges[0] or edges[1] / 2, *edges[1:]] if axis.is_logarithmic else edges


def _draw_points(axes: Axes, curve: Curve, axis: Axis, scale: float, colour: str, is_open: bool) -> None:
    edges = _drawn_edges(curve, axis)
    bins = [
        (*edges[place : place + 2], value.value * scale, value.error * scale)
        for place, value in enumerate(curve.values)
        if value
    ]
    lows, highs, values, errors = np.transpose(bins)
    middles = np.sqrt(lows * highs) if axis.is_logarithmic else (lows + highs) / 2
    marker: Any = {"markerfacecolor": "none", "markersize": 5.5} if is_open else {"markersize": 3}
    axes.errorbar(
        middles, values, errors, [middles - lows, highs - middles], "o", color=colour, linewidth=0.9, **marker
    )


def _mark_moved(axes: Axes, comparison: Comparison, curves: Sequence[Curve | None], axis: Axis) -> int:
    first, second = curves[0], curves[-1]
    if first is None or second is None or first.edges != second.edges:
        return 0
    edges = _drawn_edges(first, axis)
    pairs = zip(first.values, second.values, strict=True)
    moved = [place for place, values in enumerate(pairs) if comparison.has_moved(values)]
    for place in moved:
        axes.axvspan(edges[place], edges[place + 1], color=MOVED_COLOUR, linewidth=0, zorder=0)
    return len(moved)


def _data_url(figure: Figure) -> str:
    file = io.BytesIO()
    figure.savefig(file, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    return "data:image/svg+xml;base64," + base64.b64encode(file.getvalue()).decode()
