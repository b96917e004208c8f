"""What the C++ declares: algorithms, their parameters, and more."""

import functools
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from blau import _core


@dataclass(frozen=True)
class Parameter:
    name: str
    type: type
    default: float
    lowest: float
    highest: float
    unit: str
    meaning: str

    def describe(self, value: float) -> str:
        return f"{f'{self.name} = {value} {self.unit}':<40} {self.meaning}"


@dataclass(frozen=True)
class Histogram:
    name: str
    bins: int
    lowest: float
    highest: float
    unit: str
    meaning: str


@dataclass(frozen=True, repr=False)
class Algorithm:
    """A compiled algorithm: its `name` and `purpose`, the tables that it reads and writes, and its `parameters`.

    Each parameter has a `name`, `type`, `default`, `lowest`, `highest`, `unit` and `meaning`. Each of the `histograms`
    that it fills has a `name`, `bins`, `lowest`, `highest`, `unit` and `meaning`.
    """

    name: str
    purpose: str
    raw_inputs: tuple[str, ...]
    inputs: tuple[str, ...]
    optional_inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    # The outputs that other algorithms may fill instead, event by event.
    shared_outputs: tuple[str, ...]
    parameters: Mapping[str, Parameter]
    histograms: Mapping[str, Histogram]

    def __repr__(self) -> str:
        rows = [f"{self.name}: {self.purpose}"]
        rows.append("  reads " + ", ".join(self.raw_inputs + self.inputs + self.optional_inputs))
        rows.append("  writes " + (", ".join(self.outputs) or "nothing"))
        if self.histograms:
            rows.append("  fills " + ", ".join(self.histograms))
        return "\n".join(rows + ["  " + each.describe(each.default) for each in self.parameters.values()])


@functools.cache
def _declared_with(plugins: str | None) -> dict[str, Any]:
    """The C++ reads BLAU_PLUGINS itself. Here it is the key of the cache, so that it can be set at any time."""
    content = dict(json.loads(_core.declarations()))
    content["algorithms"] = {name: _algorithm(name, entry) for name, entry in content["algorithms"].items()}
    return content


def declared() -> dict[str, Any]:
    return _declared_with(os.environ.get("BLAU_PLUGINS"))


def is_of_plugin(algorithm: str) -> bool:
    return algorithm not in declared()["algorithm_structs"]


def sequences_of_every_build() -> list[str]:
    """The shipped ones, without those of the option BLAU_SEQUENCES."""
    return [name for name in declared()["sequences"] if name not in declared()["built_in_sequences"]]


def _parameter(name: str, entry: dict[str, Any]) -> Parameter:
    kind = {"float": float, "int": int, "bool": bool}[entry["type"]]
    default, lowest, highest = (kind(entry[key]) for key in ("default", "lowest", "highest"))
    return Parameter(name, kind, default, lowest, highest, entry["unit"], entry["meaning"])


def _algorithm(name: str, entry: dict[str, Any]) -> Algorithm:
    return Algorithm(
        name=name,
        purpose=entry["purpose"],
        parameters={key: _parameter(key, value) for key, value in entry["parameters"].items()},
        histograms={key: Histogram(key, **value) for key, value in entry["histograms"].items()},
        **{key: tuple(tables) for key, tables in entry.items() if key.endswith(("inputs", "outputs"))},
    )


def algorithms() -> dict[str, Algorithm]:
    """Every algorithm that was compiled in, or that a plugin brings, by name."""
    return dict(declared()["algorithms"])
