"""What the networks that tell real tracks from ghosts have in common."""

from dataclasses import replace
from typing import Any

from training.model import Model, fit
from training.tables import Table


def track_figures(table: Table, model: Model, is_for_ghosts: bool = False) -> dict[str, Any]:
    """For each sequence, the shares of the real tracks and of the ghosts that the network takes to be real."""
    figures = {}
    for sequence in sorted(set(table["sequence"])):
        rows = table.where(table.is_held_out & (table["sequence"] == sequence))
        is_kept, is_real = (model.probabilities(rows) > 0.5) != is_for_ghosts, rows["is_real"] > 0
        figures[str(sequence)] = {
            "real_kept": round(float(is_kept[is_real].mean()), 4),
            "ghosts_kept": round(float(is_kept[~is_real].mean()), 4),
        }
    return figures


def train_score(table: Table) -> tuple[Model, dict[str, Any]]:
    model = replace(fit(table, table["is_real"] > 0), output="plain")
    return model, track_figures(table, model)
