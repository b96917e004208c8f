"""Reads the tables that the program training_tables writes."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Table:
    """A row for each candidate. table["name"] is an input or a label, or "event", "sample" or "sequence"."""

    input_names: list[str]
    # The shape that a kernel has fixed, from the inputs to the output. There are no widths if cuts call the network.
    widths: list[int]
    activation: str
    columns: dict[str, np.ndarray]
    # For each sample and sequence: those two, its number of events, their seed and their geometry.
    sources: list[dict[str, Any]]

    def __getitem__(self, name: str) -> np.ndarray:
        return self.columns[name]

    def __len__(self) -> int:
        return len(self["event"])

    @property
    def inputs(self) -> np.ndarray:
        return np.stack([self[name] for name in self.input_names], axis=1)

    @property
    def is_held_out(self) -> np.ndarray:
        """One event in four is not learned from, and gives the figures."""
        return self["event"] % 4 == 3

    def events(self, sample: str) -> int:
        return next(source["events"] for source in self.sources if source["sample"] == sample)

    def where(self, is_kept: np.ndarray) -> "Table":
        return replace(self, columns={name: column[is_kept] for name, column in self.columns.items()})


def read_table(network: str, folders: dict[tuple[str, str], Path]) -> Table:
    """Joins a network's tables, from the folder of each sample and sequence."""
    parts, sources = [], []
    for (sample, sequence), folder in folders.items():
        header = json.loads((folder / f"{network}.json").read_text())
        names = ["event", *header["inputs"], *header["labels"]]
        rows = np.fromfile(folder / f"{network}.floats", dtype=np.float32).reshape(-1, len(names))
        origin = {"sample": sample, "sequence": sequence}
        parts.append(dict(zip(names, rows.T, strict=True)) | {key: np.full(len(rows), origin[key]) for key in origin})
        sources.append(origin | {key: header[key] for key in ("events", "seed", "geometry")} | {"rows": len(rows)})
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    return Table(header["inputs"], header["widths"], header["activation"], columns, sources)
