"""The probability that a long track is a ghost."""

from typing import Any

import numpy as np

from training.model import Model, fit
from training.scores import track_figures
from training.tables import Table

SAMPLES = {"minbias": 700, "bs_phiphi": 400, "z_mumu": 200}
SEQUENCES = ["hlt1_pp_default", "hlt1_pp_no_ut"]


def train(table: Table) -> tuple[Model, dict[str, Any]]:
    # Ghosts of high pT are rare, but they are those that fire lines. Both kinds get the weight, so the odds stay true.
    weights = np.clip(table["pt"] / 700, 1, 5)
    model = fit(table, table["is_real"] == 0, weights)
    return model, track_figures(table, model, is_for_ghosts=True)
