"""Tells muons from the other long tracks that have hits near them in the muon stations."""

from typing import Any

from training.identification import fit_identification
from training.model import Model
from training.tables import Table

SAMPLES = {"minbias": 19000, "b0_kstmumu": 500, "z_mumu": 500}


def train(table: Table) -> tuple[Model, dict[str, Any]]:
    # Muons that are hard to tell are few, and a longer or freer fit learns them by heart.
    return fit_identification(table, "is_muon", steps=6000, weight_decay=0.1)
