"""Checks what users pass, before it goes to the compiled part."""

import json
import os
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from blau import _core
from blau._core import Error

Value = TypeVar("Value")
AnyPath = str | os.PathLike[str]
Files = AnyPath | Iterable[AnyPath]


class UnknownName(Error, KeyError, AttributeError):
    """It is all three, so that `in` and `hasattr` work."""

    __str__ = Error.__str__


def unknown(name: object, known: Iterable[str], start: str) -> UnknownName:
    """`start` is such as "the menu has no line"."""
    text = str(name).encode(errors="replace").decode()[:120]
    return UnknownName(f"{start} '{text}'. {_core.suggest(text, list(known))}")


def look_up(entries: Mapping[str, Value], name: str, start: str) -> Value:
    if name not in entries:
        raise unknown(name, entries, start)
    return entries[name]


def whole_number(name: str, value: Any, lowest: int = 0, highest: int = 2**63 - 1) -> int:
    is_whole = hasattr(value, "__index__") or (isinstance(value, float) and value.is_integer())
    if not is_whole or not lowest <= value <= highest:
        raise Error(f"{name} cannot be {value!r}. Give a whole number from {lowest} to {highest}.")
    return int(value)


def path_text(path: AnyPath | None) -> str:
    """No path is the empty text."""
    if not isinstance(path, str | os.PathLike | None):
        raise Error(
            f"a value of type {type(path).__name__} is not the name of a file. Check the order of the arguments."
        )
    text = "" if path is None else os.path.expanduser(os.fspath(path))
    if not text.replace(" ", "").isprintable() or (path is not None and not text):
        raise Error(f"{text!r} cannot name a file here. Use a name of printable characters.")
    return text


def one_or_more(given: Any, single: Any) -> list[Any]:
    """Lets a lone value of the type `single` stand for a list of one."""
    return list(given) if isinstance(given, Iterable) and not isinstance(given, single) else [given]


def path_texts(paths: Files) -> list[str]:
    return [path_text(path) for path in one_or_more(paths, str | os.PathLike)]


def _plain_number(value: Any) -> Any:
    # NumPy's numbers have an `item`.
    if not hasattr(value, "item"):
        raise ValueError(f"it is of type {type(value).__name__}")
    return value.item()


def to_json(value: object) -> str:
    try:
        return json.dumps(value, allow_nan=False, default=_plain_number)
    except ValueError as cause:
        raise Error(f"a value is neither a text nor a finite number ({cause}). Give one of those.") from None
