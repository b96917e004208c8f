"""One use of an algorithm in a sequence."""

import copy
from collections.abc import Mapping
from typing import Any

from blau.arguments import UnknownName, look_up, unknown
from blau.declarations import Algorithm, Parameter, algorithms
from blau.document import Document, Json, entry_named


class Step:
    """A step's parameters are its attributes, in mm, MeV and radians. It prints with their units and meanings."""

    __slots__ = ("_document", "_own")
    _document: Document | None
    _own: Json

    def __init__(self, entry: Json, document: Document | None = None) -> None:
        object.__setattr__(self, "_own", entry)
        object.__setattr__(self, "_document", document)

    @property
    def name(self) -> str:
        return str(self._own["name"])

    @property
    def algorithm(self) -> Algorithm:
        return algorithms()[self._own["algorithm"]]

    @property
    def inputs(self) -> dict[str, str]:
        """For each table that the algorithm reads, the one that this step connects it to."""
        connected = self._entry().get("inputs", {})
        return {port: connected.get(port, port) for port in self.algorithm.inputs + self.algorithm.optional_inputs}

    @property
    def outputs(self) -> dict[str, str]:
        """The same for those that it writes."""
        connected = self._entry().get("outputs", {})
        return {port: connected.get(port, port) for port in self.algorithm.outputs}

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self._entry().get("parameters", {}).get(name, self._parameter(name).default)

    def __setattr__(self, name: str, value: Any) -> None:
        self._parameter(name)
        if self._document is None:
            self._own.setdefault("parameters", {})[name] = value
            return
        self._entry()
        with self._document.changing() as draft:
            entry_named(draft["algorithms"], self.name).setdefault("parameters", {})[name] = value

    def __dir__(self) -> list[str]:
        return ["name", "algorithm", "inputs", "outputs", *self.algorithm.parameters]

    def __reduce__(self) -> tuple[Any, ...]:
        return Step, (entry_of(self),)

    def __repr__(self) -> str:
        rows = [f"{self.name}: {self.algorithm.purpose}"]
        rows += [f"  {each.describe(getattr(self, name))}" for name, each in self.algorithm.parameters.items()]
        return "\n".join(rows)

    def _parameter(self, name: str) -> Parameter:
        return look_up(self.algorithm.parameters, name, f"{self.name} has no parameter")

    def _entry(self) -> Json:
        if self._document is None:
            return self._own
        entries = {entry["name"]: entry for entry in self._document.content["algorithms"]}
        return dict(look_up(entries, self.name, f"{self._document.name} no longer has the step"))


def step(
    algorithm: str,
    *,
    name: str | None = None,
    inputs: Mapping[str, str] | None = None,
    outputs: Mapping[str, str] | None = None,
    **parameters: float,
) -> Step:
    """A step for `compose` or `Configuration.add_step`.

    `name` is the algorithm's unless given. `inputs` and `outputs` connect the tables that the algorithm reads and
    writes to others than those of the same names.
    """
    if algorithm not in algorithms():
        cause = unknown(algorithm, algorithms(), "there is no algorithm")
        raise UnknownName(f"{cause} If it is a plugin's, list that in BLAU_PLUGINS.")
    connections = {"inputs": dict(inputs or {}), "outputs": dict(outputs or {})}
    made = Step({"algorithm": algorithm, "name": name or algorithm, **connections})
    for kind, ports in connections.items():
        for port in ports.keys() - getattr(made, kind).keys():
            raise unknown(port, getattr(made, kind), f"{algorithm} has no {kind[:-1]}")
    for parameter, value in parameters.items():
        setattr(made, parameter, value)
    return made


def entry_of(given: Step | str) -> Json:
    """Its entry for a sequence file."""
    return copy.deepcopy((given if isinstance(given, Step) else step(given))._entry())
