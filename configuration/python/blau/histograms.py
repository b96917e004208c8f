"""Makes histograms of the counts in the summary of a check."""

from typing import Any

import hist

from blau.document import Json


def histograms_of(summary: Json) -> dict[str, hist.Hist[Any]]:
    histograms = {name: distribution(entry) for name, entry in summary["histograms"].items()}
    for name, entry in summary["binned"].items():
        for part in ("numerator", "denominator"):
            histograms[f"{name}/{part}"] = _filled(entry, entry[f"{part}s"], has_flow=False)
    return histograms


def distribution(entry: Json) -> hist.Hist[Any]:
    return _filled(entry, [entry["below"], *entry["counts"], entry["above"]], has_flow=True)


def _filled(entry: Json, counts: list[int], has_flow: bool) -> hist.Hist[Any]:
    label = f"{entry['axis']} [{entry['axis_unit']}]" if entry["axis_unit"] else str(entry["axis"])
    histogram: hist.Hist[Any] = hist.Hist(hist.axis.Variable(entry["edges"], label=label, flow=has_flow))
    histogram.view(flow=True)[:] = counts
    return histogram
