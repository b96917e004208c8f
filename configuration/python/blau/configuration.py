"""All that decides what a trigger does."""

import copy
import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from blau import _core
from blau._core import Error
from blau.arguments import AnyPath, look_up, path_text
from blau.declarations import sequences_of_every_build
from blau.differences import differences
from blau.document import Document, Json
from blau.files import write_whole
from blau.menu import CandidateLists, Definitions, Lines, Networks
from blau.ordering import in_order, required_tables, with_producers
from blau.static_sequence import write_cpp
from blau.steps import Step, entry_of
from blau.tables import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Configuration:
    """A sequence of steps with their parameters, and a menu. `sequence` and `compose` make one.

    `config["find_velo_tracks"]` is a step. Every change is checked at once, and one that fails changes nothing.
    Configurations are equal if their hashes are.
    """

    __slots__ = ("_document",)
    __hash__ = None  # type: ignore[assignment]

    def __init__(self, document: Document) -> None:
        self._document = document

    @property
    def name(self) -> str:
        """What it was loaded or composed as."""
        return self._document.name

    @property
    def hash(self) -> str:
        """Sixteen hexadecimal digits that stand for the steps, the parameters and the menu. Kept events carry them."""
        return _core.hash(self._document.text)

    @property
    def steps(self) -> list[Step]:
        """In the order in which they run."""
        return [Step(entry, self._document) for entry in self._document.content["algorithms"]]

    @property
    def lines(self) -> Lines:
        """The trigger lines, by name."""
        return Lines(self._document)

    @property
    def candidates(self) -> CandidateLists:
        """The lists of candidates that lines can be on, by name."""
        return CandidateLists(self._document)

    @property
    def definitions(self) -> Definitions:
        """The names for pieces of cuts."""
        return Definitions(self._document)

    @property
    def networks(self) -> Networks:
        """The networks that cuts can call."""
        return Networks(self._document)

    def __getitem__(self, name: str) -> Step:
        return look_up({step.name: step for step in self.steps}, name, f"{self.name} has no step")

    def __contains__(self, name: object) -> bool:
        return any(step.name == name for step in self.steps)

    # Without this, Python would iterate by calling __getitem__ with numbers.
    __iter__ = None

    def add_step(self, step: Step | str) -> Step:
        """Adds a step or an algorithm, and whatever makes its inputs, where the data flow puts them."""
        added = Step(entry_of(step))
        self._arrange([*self.steps, added])
        return self[added.name]

    def replace_step(self, name: str, step: Step | str) -> Step:
        """As `add_step`, but in place of the step of that name. It must make all that the others need of that one."""
        old, added = self[name], Step(entry_of(step))
        steps = [added if each.name == name else each for each in self.steps]
        lost = set(old.outputs.values()) - {table for each in steps for table in each.outputs.values()}
        # Otherwise the old one would come back, as the usual maker.
        for reader in steps:
            for table in sorted(lost.intersection(required_tables(reader))):
                raise Error(f"{reader.name} reads {table}, which {added.name} does not make. Keep {name}.")
        self._arrange(steps)
        return self[added.name]

    def remove_steps(self, *names: str) -> None:
        """It fails, and removes none, if a step or a line that stays needs one of them."""
        for name in names:
            self[name]
        with self._document.changing() as draft:
            draft["algorithms"] = [entry for entry in draft["algorithms"] if entry["name"] not in names]

    def copy(self) -> "Configuration":
        """One that can be changed on its own."""
        return Configuration(copy.deepcopy(self._document))

    __copy__ = copy

    def differences(self, other: "Configuration") -> Table:
        """A row for each step, parameter, line, list, definition and network that is not the same in the other."""
        return differences(self._document.content, other._document.content)

    def draw(self) -> "Figure":
        """The data flow: which steps write and read each table. Save the figure with its `savefig`."""
        from blau.pictures.data_flow import draw_data_flow

        return draw_data_flow(self.name, self.steps)

    def to_json(self) -> str:
        """The text of a sequence file that holds the whole menu."""
        content = dict(self._document.content)
        shipped = _shipped_with_steps(content["algorithms"], self.name)
        if shipped is not None:
            # The file then follows the reconstruction of later releases, in which the list of steps may differ.
            parameters = {
                step["name"]: step["parameters"] for step in content.pop("algorithms") if "parameters" in step
            }
            content = {"version": content["version"], "steps_of": shipped, "parameters": parameters, **content}
        return json.dumps(content, indent=1) + "\n"

    def save(self, path: AnyPath) -> None:
        """Writes a file for `sequence` and for `blau run --sequence`."""
        name = path_text(path)
        if not name.endswith(".json"):
            raise _core.Error(f"{name}: a configuration is saved as JSON. End its name in .json.")
        write_whole(name, self.to_json().encode())

    def write_cpp(self, path: AnyPath) -> None:
        """Writes it as C++, such as "my_menu.hpp". The CMake option BLAU_SEQUENCES builds that in, as `my_menu`."""
        write_cpp(self._document, path)

    def __eq__(self, other: object) -> bool:
        return self.hash == other.hash if isinstance(other, Configuration) else NotImplemented

    def __repr__(self) -> str:
        return f"<Configuration {self.name}: {len(self.steps)} steps, {len(self.lines)} lines, hash {self.hash}>"

    def __str__(self) -> str:
        sections: dict[str, Any] = {
            "Steps": "\n".join(_describe_step(entry) for entry in self._document.content["algorithms"]),
            "Definitions": self.definitions,
            "Lists of candidates": self.candidates,
            "Networks": self.networks,
            "Lines": self.lines,
        }
        parts = [f"{title}:\n  " + str(text).replace("\n", "\n  ") for title, text in sections.items() if text]
        return "\n\n".join([repr(self)[1:-1], *parts])

    def _arrange(self, steps: list[Step]) -> None:
        with self._document.changing() as draft:
            draft["algorithms"] = _arranged(steps)


def _arranged(steps: list[Step]) -> list[Json]:
    return [entry_of(step) for step in in_order(with_producers(steps))]


def _describe_step(entry: Json) -> str:
    details = [entry["algorithm"]] if entry["algorithm"] != entry["name"] else []
    details += [f"{name} = {value}" for name, value in entry.get("parameters", {}).items()]
    details += [f"{port} from {table}" for port, table in entry.get("inputs", {}).items()]
    details += [f"{port} to {table}" for port, table in entry.get("outputs", {}).items()]
    return str(entry["name"]) + (f" ({', '.join(details)})" if details else "")


def _shipped_with_steps(steps: list[Json], likeliest: str) -> str | None:
    bare = [{key: value for key, value in step.items() if key != "parameters"} for step in steps]
    names = sorted(sequences_of_every_build(), key=lambda name: name != likeliest)
    return next((name for name in names if json.loads(_core.shipped_steps(name))["algorithms"] == bare), None)


def sequence(name: AnyPath = "hlt1_pp_default") -> Configuration:
    """Loads a shipped sequence, a JSON file, or the `config` that a Python script makes."""
    text = path_text(name)
    if text.endswith(".py"):
        from blau._script import run_script

        return run_script(Path(text))
    if isinstance(name, os.PathLike):
        text = os.path.join(".", text)
    return Configuration(Document(Path(text).name, json.loads(_core.load(text))))


def compose(*steps: Step | str, name: str = "composed") -> Configuration:
    """Makes a sequence of steps and algorithms, with an empty menu.

    Their order follows from the data flow, and the algorithms that make their inputs are added. To have lines, include
    "select_events" and what makes their candidates.
    """
    given = [Step(entry_of(step)) for step in steps]
    if not any(step.algorithm.name == "decode_odin" for step in given):
        given.insert(0, Step(entry_of("decode_odin")))
    return Configuration(Document(name, {"version": 1, "algorithms": _arranged(given)}))


def as_configuration(given: "Configuration | AnyPath") -> Configuration:
    if not isinstance(given, Configuration) and str(given).endswith((".mdf", ".mep")):
        raise Error(f"{given} holds events. Give the events first, and then the configuration.")
    return given if isinstance(given, Configuration) else sequence(given)
