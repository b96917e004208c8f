"""Reads the files of 'blau --summary', and adds up the figures of several."""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from blau.pictures.values import Value, share


@dataclass(frozen=True)
class Bin:
    low: float
    high: float
    numerator: int
    denominator: int


class Summary:
    def __init__(self, path: Path) -> None:
        self.json: dict[str, Any] = json.loads(path.read_text())

    def figure(self, name: str) -> Value | None:
        """Nothing if the sample had nothing to count."""
        figure = self.json["physics"].get(name)
        return Value(figure["value"], figure["uncertainty"]) if figure else None

    def entries(self, name: str) -> int:
        return int(self.json["physics"].get(name, {}).get("denominator", 0))

    def bins(self, name: str) -> list[Bin]:
        figure = self.json["binned"].get(name)
        if figure is None:
            return []
        edges = figure["edges"]
        return list(map(Bin, edges, edges[1:], figure["numerators"], figure["denominators"]))


def pooled_share(summaries: list[Summary], name: str) -> Value | None:
    figures = [summary.json["physics"][name] for summary in summaries if summary.entries(name)]
    if not figures:
        return None
    return share(sum(figure["numerator"] for figure in figures), sum(figure["denominator"] for figure in figures))


def pooled_bins(summaries: list[Summary], name: str) -> list[Bin]:
    filled = filter(None, (summary.bins(name) for summary in summaries))
    return [
        Bin(same[0].low, same[0].high, sum(one.numerator for one in same), sum(one.denominator for one in same))
        for same in zip(*filled, strict=True)
    ]


def pooled_mean(summaries: list[Summary], name: str) -> Value | None:
    """Weighted by entries, since the error of a small sample is itself uncertain."""
    figures = [(summary.entries(name), figure) for summary in summaries if (figure := summary.figure(name))]
    total = sum(entries for entries, _ in figures)
    if total == 0:
        return None
    return Value(
        sum(entries * figure.value for entries, figure in figures) / total,
        math.hypot(*(entries * figure.error for entries, figure in figures)) / total,
    )
