"""Makes a menu that holds a copy of each line for every value of its thresholds, so that one run tries them all.

The copies are ordinary lines, so they decide as the line itself would. Only their scales would differ, whose draws
follow from the name. So the copies have none, and a scaled line keeps its name and scales but loses its cut: it
is their gate.
"""

import itertools
import json
import math
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from blau._core import Error
from blau.configuration import Configuration
from blau.document import Document, Json

MOST_COPIES = 4000
# Lists have names of their own, which a cut can use only in count().
NAME_IN_CUT = re.compile(r"\bcount\s*\(\s*(?P<list>\w+)\s*\)|\b[A-Za-z_]\w*")

# The key of a section of the menu, and a name in it.
Part = tuple[str, str]
# The number of a value for each threshold, by the threshold's number.
Choice = Mapping[int, int]


class Variants:
    def __init__(self, config: Configuration, values: Mapping[str, list[str]]) -> None:
        self._config = config
        self._values = list(values.items())
        content = config._document.content
        self._sections = {key: content[key] for key in ("definitions", "networks", "candidates")}
        self._sections["lines"] = {line["name"]: line for line in content["lines"]}
        self._used: dict[Part, tuple[int, ...]] = {("definitions", name): (at,) for at, name in enumerate(values)}
        self._copies: dict[str, Json] = {key: {} for key in self._sections}
        for name, texts in values.items():
            for text in texts:
                if self._thresholds_in("definitions", text):
                    raise Error(f"the value '{text}' of {name} depends on a scanned threshold. Scan them one by one.")

    def thresholds_of(self, line: str) -> tuple[int, ...]:
        """The numbers of those that its decision depends on, through any definitions, lists and other lines."""
        return self._thresholds(("lines", line)) if line in self._sections["lines"] else ()

    def is_scaled(self, line: str) -> bool:
        entry = self._sections["lines"].get(line, {})
        return "prescale" in entry or "postscale" in entry

    def shape_of(self, line: str) -> list[int]:
        return [len(self._values[threshold][1]) for threshold in self.thresholds_of(line)]

    def copies_of(self, line: str) -> list[str]:
        """Their names, with the last threshold's value changing fastest. A line without thresholds is its own copy."""
        thresholds = self.thresholds_of(line)
        if not thresholds:
            return [line]
        choices = itertools.product(*map(range, self.shape_of(line)))
        return [self._copy(("lines", line), dict(zip(thresholds, choice, strict=True))) for choice in choices]

    def menu_for(self, lines: Iterable[str]) -> Configuration:
        varied = [line for line in lines if self.thresholds_of(line)]
        count = sum(math.prod(self.shape_of(line)) for line in varied)
        if count > MOST_COPIES:
            raise Error(
                f"the scan needs {count:,} copies of lines, one for each combination of a line's values, and the "
                f"limit is {MOST_COPIES:,}. Give fewer values."
            )
        for name in varied:
            self.copies_of(name)
        content = json.loads(self._config._document.text)
        for key in ("definitions", "networks", "candidates"):
            content[key] |= self._copies[key]
        for line in content["lines"]:
            if line["name"] in varied and self.is_scaled(line["name"]):
                line |= {"on": "event", "cut": ""}
        for name, copy in self._copies["lines"].items():
            content["lines"].append({"name": name, "on": copy["on"], "cut": copy["cut"]})
        try:
            return Configuration(Document(self._config.name, content))
        except Error as cause:
            raise Error(f"the menu has no room for a copy at every value. Give fewer values. ({cause})") from None

    def _thresholds(self, part: Part) -> tuple[int, ...]:
        if part not in self._used:
            self._used[part] = self._thresholds_in(part[0], self._sections[part[0]][part[1]])
        return self._used[part]

    def _thresholds_in(self, key: str, entry: Any) -> tuple[int, ...]:
        found: set[int] = set()

        def note(part: Part) -> str:
            found.update(self._thresholds(part))
            return part[1]

        self._renamed(key, entry, note)
        return tuple(sorted(found))

    def _copy(self, part: Part, choice: Choice) -> str:
        """The name of that part at those values. It makes the copy, and those that it needs, the first time."""
        key, name = part
        thresholds = self._thresholds(part)
        if not thresholds:
            return name
        # The part's number keeps names apart that are cut short, as a line's must be.
        numbers = [list(self._sections[key]).index(name), *(choice[threshold] for threshold in thresholds)]
        copy = f"{name[:40]}__scanned_{'_'.join(map(str, numbers))}"
        if copy not in self._copies[key]:
            scanned, texts = self._values[thresholds[0]]
            if part == ("definitions", scanned):
                entry = texts[choice[thresholds[0]]]
            else:
                entry = self._renamed(key, self._sections[key][name], lambda used: self._copy(used, choice))
            self._copies[key][copy] = entry
        return copy

    def _renamed(self, key: str, entry: Any, rename: Callable[[Part], str]) -> Any:
        """An entry of a section, with a new name for every part of the menu that it uses."""

        def name_in(keys: Iterable[str], name: str) -> str:
            return next((rename((key, name)) for key in keys if name in self._sections[key]), name)

        def word(match: re.Match[str]) -> str:
            if match["list"]:
                return f"count({name_in(['candidates'], match['list'])})"
            return name_in(["definitions", "networks", "lines"], match[0])

        if key == "definitions":
            return NAME_IN_CUT.sub(word, entry)
        if key == "networks":
            is_shipped = isinstance(entry, str)
            return entry if is_shipped else entry | {"inputs": [NAME_IN_CUT.sub(word, x) for x in entry["inputs"]]}
        sources = {
            field: name_in(["candidates"], entry[field]) for field in ("on", "first", "second") if field in entry
        }
        return entry | sources | {"cut": NAME_IN_CUT.sub(word, entry["cut"])}
