"""What the networks that identify muons and electrons have in common."""

from typing import Any

import numpy as np

from training.model import Model, fit
from training.tables import Table


def fit_identification(table: Table, label: str, **settings: Any) -> tuple[Model, dict[str, Any]]:
    """Both kinds of candidate weigh the same in all. The figures are shares of the held-out candidates."""
    is_lepton = table[label] > 0
    model = fit(table, is_lepton, np.where(is_lepton, 1 / is_lepton.sum(), 1 / (~is_lepton).sum()), **settings)
    held_out = table.where(table.is_held_out)
    passes, is_true = model.probabilities(held_out) > 0.5, held_out[label] > 0
    return model, {
        "leptons_over_half": round(float(passes[is_true].mean()), 4),
        "others_over_half": round(float(passes[~is_true].mean()), 4),
    }
