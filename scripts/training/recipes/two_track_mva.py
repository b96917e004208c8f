"""The classifier of Hlt1TwoTrackMVA: two tracks from one beauty or charm decay, against minimum bias."""

from typing import Any

import numpy as np

from training.model import Model, Monotonic, fit
from training.tables import Table

BEAUTY = ["bs_phiphi", "bs_jpsiphi", "b0_kstmumu", "b0_kstee", "bu_d0pi", "bu_jpsik_mumu"]
CHARM = ["d0_kpi", "ds_kkpi"]
SAMPLES = {"minbias": 19_000} | dict.fromkeys(BEAUTY + CHARM, 500)

# In the order of training/two_track_mva.cpp. The radius is free: far from the beam, most vertices are those of strange
# decays and of collisions with the detector.
MONOTONIC = Monotonic(directions=[1, 1, -1, 1, 1, -1, 0], bound=2)
# The line needs a hard cut, so the fit is made to care for the rare background that looks like signal.
BACKGROUND_WEIGHT, CHARM_WEIGHT = 3, 2
MAX_GHOST_PROBABILITY = 0.8
CROSSING_RATE_KHZ, LINE_RATE_KHZ = 30_000, 450


def weights_of(table: Table) -> np.ndarray:
    """One pair is enough to keep an event, so each decay counts once, however many pairs it has."""
    weights = np.zeros(len(table))
    is_named = table["is_from_signal"] > 0
    # A signal's collision has a second beauty hadron, whose decays of every kind keep the line inclusive.
    is_other = ~is_named & (table["is_from_beauty"] > 0)
    for sample in BEAUTY + CHARM:
        for is_kind, weight in ((is_named, CHARM_WEIGHT if sample in CHARM else 1), (is_other, 1)):
            rows = is_kind & (table["sample"] == sample)
            events = table["event"][rows].astype(int)
            weights[rows] = weight / np.bincount(events)[events]
    # Minimum bias has its own beauty and charm, which are no mistake to keep.
    is_background = (table["sample"] == "minbias") & (table["is_from_beauty"] + table["is_from_charm"] == 0)
    weights[is_background] = BACKGROUND_WEIGHT * weights.sum() / is_background.sum()
    return weights


def figures_of(table: Table, model: Model) -> dict[str, Any]:
    """Of the events that were held out. A signal counts only if its own tracks pass."""
    table = table.where(table.is_held_out & ((table["sample"] == "minbias") | (table["is_from_signal"] > 0)))
    outputs = model.probabilities(table)

    def best_of_each_event(sample: str) -> np.ndarray:
        best, rows = np.zeros(table.events(sample)), table["sample"] == sample
        np.maximum.at(best, table["event"][rows].astype(int), outputs[rows])
        return best[3::4]

    threshold = float(np.quantile(best_of_each_event("minbias"), 1 - LINE_RATE_KHZ / CROSSING_RATE_KHZ))
    efficiencies = {name: round(float((best_of_each_event(name) > threshold).mean()), 3) for name in BEAUTY + CHARM}
    return {"rate_khz": LINE_RATE_KHZ, "threshold": round(threshold, 4), "efficiencies": efficiencies}


def train(table: Table) -> tuple[Model, dict[str, Any]]:
    table = table.where(table["ghost_probability"] < MAX_GHOST_PROBABILITY)
    model = fit(
        table, table["sample"] != "minbias", weights_of(table), 5000, hidden_widths=(16, 16), monotonic=MONOTONIC
    )
    return model, figures_of(table, model)
