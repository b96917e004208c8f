"""The probability that a long track is a ghost."""

from typing import Any

import numpy as np

from training.model import Model, fit
from training.scores import track_figures
from training.tables import Table

SAMPLES = {"minbias": 700, "bs_phiphi": 400, "z_mumu": 200}
SEQUENCES = ["hlt1_pp_default", "hlt1_pp_no_ut"]
# The output is the probability if ghosts were this many times as common. Few tracks would otherwise reach LHCb's cuts.
GHOST_WEIGHT = 4


def train(table: Table) -> tuple[Model, dict[str, Any]]:
    is_ghost = table["is_real"] == 0
    # Tracks of high pT are rare, but they are those that fire lines.
    weights = np.clip(table["pt"] / 700, 1, 5) * np.where(is_ghost, GHOST_WEIGHT, 1)
    model = fit(table, is_ghost, weights, steps=10_000)
    return model, track_figures(table, model, is_for_ghosts=True)
