"""Tells electrons from the other long tracks that point at enough energy in the ECAL."""

from typing import Any

from training.identification import fit_identification
from training.model import Model
from training.tables import Table

SAMPLES = {"minbias": 19000, "bu_jpsik_ee": 700}


def train(table: Table) -> tuple[Model, dict[str, Any]]:
    return fit_identification(table, "is_electron")
