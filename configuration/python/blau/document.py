"""A configuration's content, as the JSON of a sequence file. The C++ checks every change, so it is always valid."""

import contextlib
import json
from collections.abc import Iterator
from typing import Any

from blau import _core
from blau.arguments import to_json

Json = dict[str, Any]


class Document:
    def __init__(self, name: str, content: Json) -> None:
        self.name = name
        self._adopt(content)

    @property
    def text(self) -> str:
        return json.dumps(self.content)

    @contextlib.contextmanager
    def changing(self) -> Iterator[Json]:
        """Gives a draft, which becomes the content only if it is valid."""
        draft = json.loads(self.text)
        yield draft
        self._adopt(draft)

    def _adopt(self, content: Json) -> None:
        self.content: Json = json.loads(_core.checked(to_json(content), self.name))


def entry_named(entries: list[Json], name: str) -> Json:
    return next(entry for entry in entries if entry["name"] == name)
