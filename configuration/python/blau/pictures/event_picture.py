"""Lays out the event display: the views above, and below them why each line fired."""

import itertools
import textwrap
from collections.abc import Iterable
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from typing_extensions import Unpack

from blau.arguments import AnyPath, Files
from blau.configuration import Configuration
from blau.pictures.event_views import Views, key
from blau.pictures.explained_event import ExplainedEvent, Reason, explained_event
from blau.pictures.style import BLUE, GREY, RED, Picture, printable, style
from blau.running import RunOptions

# In inches, from the top left.
WIDTH, VIEWS_HEIGHT, MARGIN, ROW = 11, 6.75, 0.3, 0.155
COLUMNS, COLUMN_WIDTH, LETTERS_IN_A_COLUMN = 2, 5, 72
MOST_LINES, MOST_ROWS_OF_A_LINE = 12, 40

# A row of text has a piece at the left of its column, at the right, or both, each with its look.
Row = list[tuple[str, dict[str, Any]]]


def _rows(text: str, indent: int, look: dict[str, Any], value: str = "") -> list[Row]:
    """The value stands at the right, beside the text's last row if there is room."""
    margin = " " * indent
    texts = textwrap.wrap(printable(text), LETTERS_IN_A_COLUMN, initial_indent=margin, subsequent_indent=margin + "  ")
    rows: list[Row] = [[(each, look)] for each in texts]
    if value:
        if len(texts[-1]) + len(value) + 2 > LETTERS_IN_A_COLUMN:
            rows.append([])
        rows[-1].append((value, {"color": BLUE, "ha": "right"}))
    return rows


def _term_rows(term: str, values: dict[str, str]) -> list[Row]:
    if len(values) == 1 and all(text in term for text in values):
        return _rows(term, 2, {}, *values.values())
    details = [row for text, value in values.items() for row in _rows(text, 6, {"color": GREY}, value)]
    return _rows(term, 2, {}) + details


def _line_rows(line: str, reasons: list[Reason]) -> list[Row]:
    rows = _rows(line, 0, {"weight": "bold"})
    if reasons:
        parts = reasons[0].parts + (f" (1 of {len(reasons)} candidates)" if len(reasons) > 1 else "")
        rows += _rows(parts, 2, {"color": RED})
        rows += [row for term, values in reasons[0].terms for row in _term_rows(term, values)]
    if len(rows) > MOST_ROWS_OF_A_LINE:
        rows[MOST_ROWS_OF_A_LINE:] = [[("  …", {"color": GREY})]]
    return [*rows, []]


def _columns(event: ExplainedEvent, shown: dict[str, list[Reason]]) -> list[list[Row]]:
    blocks = [_line_rows(line, reasons) for line, reasons in shown.items()]
    if len(event.reasons) > len(shown):
        blocks.append([[(f"and {len(event.reasons) - len(shown)} more lines", {"color": GREY})], []])
    if not blocks:
        blocks.append([*_rows(event.verdict, 0, {}), []])
    columns: list[list[Row]] = [[] for _ in range(COLUMNS)]
    for block in blocks:
        min(columns, key=len).extend(block)
    return columns


def picture_of(event: ExplainedEvent) -> Figure:
    shown = dict(itertools.islice(event.reasons.items(), MOST_LINES))
    columns = _columns(event, shown)
    height = VIEWS_HEIGHT + ROW * max(map(len, columns))
    views = Views(event.contents, [reasons[0].candidate for reasons in shown.values() if reasons])
    with style():
        figure = Picture(figsize=(WIDTH, height), dpi=130)

        def write(left: float, top: float, text: str, **look: Any) -> None:
            figure.text(left / WIDTH, 1 - top / height, text, **look)

        def panel(left: float, top: float, wide: float, high: float) -> Axes:
            return figure.add_axes((left / WIDTH, 1 - (top + high) / height, wide / WIDTH, high / height))

        write(MARGIN, 0.35, event.title, size=13, weight="bold")
        write(WIDTH - MARGIN, 0.35, printable(event.origin), color=GREY, ha="right")
        views.draw_detector(panel(0.7, 0.7, 10, 2.9))
        views.draw_velo(panel(0.7, 4.15, 5.8, 1.65))
        views.draw_collision(panel(7.3, 4.15, 3.4, 1.65))
        figure.legend(handles=key(), ncols=9, loc="center", bbox_to_anchor=(0.5, 1 - 6.4 / height), fontsize=8)
        for place, rows in enumerate(columns):
            left = MARGIN + place * (WIDTH - 2 * MARGIN - COLUMN_WIDTH) / (COLUMNS - 1)
            for number, row in enumerate(rows):
                for text, look in row:
                    anchor = left + COLUMN_WIDTH if "ha" in look else left
                    write(anchor, VIEWS_HEIGHT + ROW * (number + 0.5), text, family="monospace", size=7.8, **look)
    return figure


def draw_event(
    files: Files | None = None,
    config: Configuration | AnyPath = "hlt1_pp_default",
    *,
    lines: str | Iterable[str] = (),
    **options: Unpack[RunOptions],
) -> Figure:
    """Draws the hits, tracks and vertices of one event, and why each line fired, as `blau display` does.

    It takes the first event that fired a line, or else the very first. It has the options of `run`, so
    `only=(run, event)` chooses one. Save the figure with its `savefig`.

    Args:
        files: The input.
        config: A configuration, or what `sequence` takes.
        lines: Look for these lines alone, and explain no others.
    """
    return picture_of(explained_event(files, config, lines, options))
