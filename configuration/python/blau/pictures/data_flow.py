"""Draws a sequence as a row for each step, with a line for each table from where it is written to its last reader."""

from dataclasses import dataclass, field

from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from blau.pictures.style import BLUE, GREEN, GREY, INK, ORANGE, PALE, PURPLE, RED, Picture, printable, style
from blau.steps import Step

COLOURS = (BLUE, ORANGE, GREEN, PURPLE, RED, "#8a6d1b", "#1690a8")
# The picture is laid out in inches. Its font has letters of one width.
ROW, LANE, LETTER, MARGIN, HEADER = 0.2, 0.13, 0.067, 0.2, 0.75
FONT = {"family": "monospace", "size": 8}
MARKERS = {"writes": ("s", True), "reads": ("o", True), "reads if it is there": ("o", False)}


@dataclass
class Flow:
    """The life of one table."""

    colour: str
    # The place of each step that touches it, and what that does.
    uses: list[tuple[int, str]] = field(default_factory=list)
    lane: int = 0


def flows_of(steps: list[Step]) -> dict[str, Flow]:
    flows: dict[str, Flow] = {}
    for place, step in enumerate(steps):
        for port, table in step.inputs.items():
            if table in flows:
                flows[table].uses.append((place, "reads" if port in step.algorithm.inputs else "reads if it is there"))
        for table in step.outputs.values():
            flows.setdefault(table, Flow(COLOURS[len(flows) % len(COLOURS)])).uses.append((place, "writes"))
    _choose_lanes(list(flows.values()))
    return flows


def _choose_lanes(flows: list[Flow]) -> None:
    """Each takes the first lane that is free."""
    busy_until: dict[int, int] = {}
    for flow in flows:
        flow.lane = next(lane for lane in range(len(flows)) if busy_until.get(lane, -1) < flow.uses[0][0])
        busy_until[flow.lane] = flow.uses[-1][0]


def _marker(use: str, colour: str) -> dict[str, object]:
    shape, is_filled = MARKERS[use]
    size = 6 if use == "writes" else 4
    return {"marker": shape, "markersize": size, "color": colour, "markerfacecolor": colour if is_filled else "white"}


def _draw_flow(axes: Axes, flow: Flow, left: float) -> None:
    x = left + flow.lane * LANE
    axes.plot([x, x], [flow.uses[0][0], flow.uses[-1][0]], color=flow.colour, linewidth=1.2)
    for place, use in flow.uses:
        axes.plot(x, place)[0].set(**_marker(use, flow.colour))


def _labels(step: Step, flows: dict[str, Flow]) -> list[tuple[str, str]]:
    """What it writes, in the order of the lanes, with their colours."""
    written = sorted(step.outputs.values(), key=lambda table: flows[table].lane)
    raw = [(f"from {', '.join(step.algorithm.raw_inputs)}", GREY)] if step.algorithm.raw_inputs else []
    return [(printable(table), flows[table].colour) for table in written] + raw


def draw_data_flow(name: str, steps: list[Step]) -> Picture:
    flows = flows_of(steps)
    labels = [_labels(step, flows) for step in steps]
    lanes_left = 2 * MARGIN + LETTER * max((len(step.name) for step in steps), default=0)
    labels_left = lanes_left + LANE * max((flow.lane for flow in flows.values()), default=0) + MARGIN
    width = max(
        5, MARGIN + labels_left + LETTER * max((sum(len(text) + 2 for text, _ in row) for row in labels), default=0)
    )
    height = HEADER + ROW * (len(steps) + 1)
    with style():
        figure = Picture(figsize=(width, height), dpi=120)
        axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(len(steps) + 0.5, -0.5 - HEADER / ROW))
        axes.set_axis_off()
        axes.text(MARGIN, -0.6 * HEADER / ROW, printable(name), size=12, weight="bold")
        key = [Line2D([], [], linestyle="none", label=use) for use in MARKERS]
        for use, handle in zip(MARKERS, key, strict=True):
            handle.set(**_marker(use, INK))
        axes.legend(handles=key, ncols=3, loc="lower left", bbox_to_anchor=(0, -0.5), bbox_transform=axes.transData)
        for place, step in enumerate(steps):
            if place % 2 == 0:
                axes.axhspan(place - 0.5, place + 0.5, color=PALE, alpha=0.5, linewidth=0)
            axes.text(lanes_left - MARGIN, place, printable(step.name), FONT, ha="right", va="center")
            x = labels_left
            for text, colour in labels[place]:
                axes.text(x, place, text, FONT, color=colour, va="center")
                x += LETTER * (len(text) + 2)
        for flow in flows.values():
            _draw_flow(axes, flow, lanes_left)
    return figure
