"""The probability that a downstream candidate is a ghost."""

from typing import Any

from training.model import Model, fit
from training.tables import Table

SAMPLES = {"minbias": 9000}


def train(table: Table) -> tuple[Model, dict[str, Any]]:
    model = fit(table, table["is_ghost"] > 0)
    held_out = table.where(table.is_held_out)
    probabilities = model.probabilities(held_out)
    figures = {}
    for cut in (0.3, 0.5, 0.7):
        is_kept = probabilities <= cut
        figures[f"ghost_rate_below_{cut}"] = float(held_out["is_ghost"][is_kept].mean())
        figures[f"strange_daughters_below_{cut}"] = float(is_kept[held_out["is_from_strange"] > 0].mean())
    return model, figures
