"""Draws efficiency against rate."""

from collections.abc import Mapping

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from blau.tuning.working_points import WorkingPoint

MOST_COLUMNS, MOST_LABELS = 3, 8
PANEL_INCHES = (6.0, 4.2)


def draw_scans(curves: Mapping[str, list[WorkingPoint]], present: WorkingPoint) -> Figure:
    """A panel for each threshold, whose points are in order of rate."""
    columns = min(len(curves), MOST_COLUMNS)
    rows = -(-len(curves) // columns)
    figure = Figure(figsize=(columns * PANEL_INCHES[0], rows * PANEL_INCHES[1]), layout="constrained")
    for number, (threshold, points) in enumerate(curves.items()):
        axes = figure.add_subplot(rows, columns, number + 1)
        axes.set_title(threshold)
        axes.set_xlabel("Rate (kHz)")
        axes.grid(alpha=0.3)
        if present.efficiencies:
            _draw_efficiencies(axes, threshold, points, present)
        else:
            axes.errorbar(_rates(points), range(len(points)), xerr=_rate_errors(points), fmt="o-")
            axes.set_yticks(range(len(points)), [point.values[threshold] for point in points])
    return figure


def _rates(points: list[WorkingPoint]) -> list[float]:
    return [point.rate_hz / 1e3 for point in points]


def _rate_errors(points: list[WorkingPoint]) -> list[float]:
    return [point.rate_error_hz / 1e3 for point in points]


def _draw_efficiencies(axes: Axes, threshold: str, points: list[WorkingPoint], present: WorkingPoint) -> None:
    percent = [100 * point.efficiency for point in points]
    errors = [100 * point.error for point in points]
    axes.errorbar(_rates(points), percent, errors, _rate_errors(points), "o-", elinewidth=0.5, label="Any candidate")
    axes.plot(_rates(points), [100 * point.tos_efficiency for point in points], ".--", label="The signal's own (TOS)")
    axes.plot(
        _rates([present]), [100 * present.efficiency], "ko", fillstyle="none", markersize=12, label="Present value"
    )
    # Labels keep a distance along the curve, since its points crowd together at low rates.
    rate_span = max(_rates(points)) - min(_rates(points))
    percent_span = max(percent) - min(percent)
    last = None
    for point, x, y in zip(points, _rates(points), percent, strict=True):
        if last is None or abs(x - last[0]) > rate_span / MOST_LABELS or abs(y - last[1]) > percent_span / MOST_LABELS:
            axes.annotate(point.values[threshold], (x, y), (5, 5), textcoords="offset points", fontsize="small")
            last = (x, y)
    axes.margins(x=0.1)
    axes.set_ylabel("Mean efficiency (%)" if len(present.efficiencies) > 1 else "Efficiency (%)")
    axes.legend()
