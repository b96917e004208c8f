"""Small tables of results, for people and for programs."""

import html
import math
from collections.abc import Iterator, Mapping, Sequence
from types import SimpleNamespace
from typing import Any

from blau.arguments import look_up


class Table(Mapping[str, SimpleNamespace]):
    """Rows by name, whose attributes are the columns: `result.rates["Hlt1TrackMVA"].rate_hz`. It prints as a table."""

    def __init__(self, title: str, columns: Sequence[str], rows: Mapping[str, Mapping[str, Any]]) -> None:
        """`title` heads the rows' names."""
        self._title = title
        self._columns = list(columns)
        self._rows = {name: {column: row[column] for column in columns} for name, row in rows.items()}

    def __getitem__(self, name: str) -> SimpleNamespace:
        return SimpleNamespace(**look_up(self._rows, name, "the table has no row"))

    def __iter__(self) -> Iterator[str]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)

    def to_columns(self) -> dict[str, list[Any]]:
        """A list for each column, with the rows' names first, as `pandas.DataFrame` and `awkward.Array` take them."""
        columns = {column: [row[column] for row in self._rows.values()] for column in self._columns}
        return {self._title: list(self._rows), **columns}

    def __repr__(self) -> str:
        columns = []
        for title, values in self.to_columns().items():
            cells = [title, *map(cell_text, values)]
            align = str.ljust if all(isinstance(value, str) for value in values) else str.rjust
            width = max(map(len, cells))
            columns.append([align(cell, width) for cell in cells])
        return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))

    def _repr_html_(self) -> str:
        def row(tag: str, values: Sequence[Any]) -> str:
            return "<tr>" + "".join(f"<{tag}>{html.escape(cell_text(value))}</{tag}>" for value in values) + "</tr>"

        columns = self.to_columns()
        body = "".join(row("td", values) for values in zip(*columns.values(), strict=True))
        return f"<table><thead>{row('th', list(columns))}</thead><tbody>{body}</tbody></table>"


def cell_text(value: object) -> str:
    if not isinstance(value, float):
        return " ".join(str(value).split())
    if math.isnan(value):
        return "-"
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
