"""The lines of a configuration, and the lists, definitions and networks that their cuts use."""

import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Generic, TypeVar

from blau._core import Error
from blau.arguments import AnyPath, look_up, one_or_more, path_text, to_json, unknown
from blau.document import Document, Json, entry_named

Item = TypeVar("Item")
PHYSICS_ROUTING_BIT = 14


class Section(Mapping[str, Item], Generic[Item]):
    """The entries under one key of a sequence file, by name."""

    _key: str
    _what: str

    def __init__(self, document: Document) -> None:
        self._document = document

    def __iter__(self) -> Iterator[str]:
        return iter(list(self._entries()))

    def __len__(self) -> int:
        return len(self._document.content[self._key])

    def __repr__(self) -> str:
        return "\n".join(self._describe(name) for name in self) or f"(no {self._key})"

    def _ipython_key_completions_(self) -> list[str]:
        return list(self)

    def remove(self, *names: str) -> None:
        """It fails, and removes none, if a cut that stays still uses one of them."""
        for name in names:
            self._entry(name)
        with self._document.changing() as draft:
            self._remove_from(draft, set(names))

    def _remove_from(self, draft: Json, names: set[str]) -> None:
        draft[self._key] = {name: entry for name, entry in draft[self._key].items() if name not in names}

    def _entries(self) -> Json:
        return dict(self._document.content[self._key])

    def _entry(self, name: str) -> Any:
        return look_up(self._entries(), name, f"{self._document.name} has no {self._what}")

    def _refuse_taken(self, name: str) -> None:
        if name in self._entries():
            raise Error(f"there is a {self._what} {name} already. Change or remove that one, or choose another name.")

    def _put(self, name: str, entry: object) -> None:
        with self._document.changing() as draft:
            draft[self._key][name] = entry

    def _describe(self, name: str) -> str:
        return repr(self[name])


class Entry:
    """A line or a list. A change to it is a change to its configuration."""

    __slots__ = ("_section", "name")
    _defaults: Json
    _section: Section[Any]
    name: str

    def __init__(self, section: Section[Any], name: str) -> None:
        section._entry(name)
        object.__setattr__(self, "_section", section)
        object.__setattr__(self, "name", name)

    def __getattr__(self, key: str) -> Any:
        if key.startswith("_"):
            raise AttributeError(key)
        return self._section._entry(self.name).get(key, look_up(self._defaults, key, f"{self.name} has no"))

    def __setattr__(self, key: str, value: object) -> None:
        if key not in self._defaults:
            raise unknown(key, self._defaults, f"{self.name} has no setting")
        self._section._put(self.name, {**self._section._entry(self.name), key: value})

    def __dir__(self) -> list[str]:
        return ["name", *self._defaults]


class Line(Entry):
    """Its `on`, `cut`, `prescale` and `postscale` can be set."""

    __slots__ = ()
    _defaults = {"on": None, "cut": "", "prescale": 1.0, "postscale": 1.0}

    def __repr__(self) -> str:
        scales = "".join(
            f", {key} {getattr(self, key):g}" for key in ("prescale", "postscale") if getattr(self, key) != 1
        )
        return f"{self.name}, on {self.on}{scales}: {self.cut or '(no cut)'}"


class CandidateList(Entry):
    """It is `on` a type or a list, or it combines a `first` and a `second`. Those and its `cut` can be set."""

    __slots__ = ()
    _defaults = {"on": None, "first": None, "second": None, "cut": ""}

    def __repr__(self) -> str:
        source = f"on {self.on}" if self.on else f"of {self.first} and {self.second}"
        return f"{self.name}, {source}: {self.cut or '(no cut)'}"


class Lines(Section[Line]):
    """The lines by name, in the order of their decision IDs."""

    _key, _what = "lines", "line"

    def __getitem__(self, name: str) -> Line:
        return Line(self, name)

    def add(
        self,
        name: str,
        *,
        on: str,
        cut: str | list[str] = "",
        prescale: float = 1,
        postscale: float = 1,
        routing_bits: int | Iterable[int] = PHYSICS_ROUTING_BIT,
    ) -> Line:
        """Adds a line that fires if any candidate of the type or list `on` passes the cut, or all of a list of cuts."""
        self._refuse_taken(name)
        with self._document.changing() as draft:
            draft["lines"].append({"name": name, "on": on, "cut": cut, "prescale": prescale, "postscale": postscale})
            draft["routing_bits"] += [{"bit": bit, "pattern": name} for bit in one_or_more(routing_bits, int)]
        return self[name]

    def clear(self) -> None:
        """Removes them all. The lists and definitions stay."""
        self.remove(*self)

    def _remove_from(self, draft: Json, names: set[str]) -> None:
        draft["lines"] = [line for line in draft["lines"] if line["name"] not in names]
        draft["routing_bits"] = [routing for routing in draft["routing_bits"] if routing["pattern"] not in names]

    def _entries(self) -> Json:
        return {line["name"]: line for line in self._document.content["lines"]}

    def _put(self, name: str, entry: Any) -> None:
        with self._document.changing() as draft:
            entry_named(draft["lines"], name).update(entry)


class CandidateLists(Section[CandidateList]):
    """The menu's own lists of candidates, by name."""

    _key, _what = "candidates", "list of candidates"

    def __getitem__(self, name: str) -> CandidateList:
        return CandidateList(self, name)

    def add(
        self,
        name: str,
        *,
        on: str | None = None,
        first: str | None = None,
        second: str | None = None,
        cut: str | list[str] = "",
    ) -> CandidateList:
        """Adds the candidates of `on` that pass the cut, or the combinations of one each of `first` and `second`."""
        self._refuse_taken(name)
        entry = {"on": on, "first": first, "second": second, "cut": cut}
        self._put(name, {key: value for key, value in entry.items() if value is not None})
        return self[name]


class Definitions(Section[str]):
    """Names for pieces of cuts. Assignment changes one that exists, so a typo cannot make a new one."""

    _key, _what = "definitions", "definition"

    def __getitem__(self, name: str) -> str:
        return str(self._entry(name))

    def __setitem__(self, name: str, text: str | float) -> None:
        self._entry(name)
        self._put(name, str(text) if not isinstance(text, list) else text)

    def add(self, name: str, text: str | float) -> None:
        """Adds a name for a text such as "2*GeV" or "pt > 2*GeV"."""
        self._refuse_taken(name)
        self._put(name, str(text) if not isinstance(text, list) else text)

    def _describe(self, name: str) -> str:
        return f"{name} = {self[name]}"


class Networks(Section[Any]):
    """The networks that cuts can call, by name: each is the name of a shipped one, or the content of its file."""

    _key, _what = "networks", "network"

    def __getitem__(self, name: str) -> Any:
        return json.loads(to_json(self._entry(name)))

    def add(self, name: str, file: AnyPath) -> None:
        """Adds a network's file. The configuration holds the weights from then on."""
        self._refuse_taken(name)
        self._put(name, str(Path(path_text(file)).absolute()))

    def _describe(self, name: str) -> str:
        return name
