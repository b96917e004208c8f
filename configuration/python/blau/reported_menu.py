"""Gives the decision IDs of output files their names."""

import json
from dataclasses import dataclass
from pathlib import Path

from blau import _core
from blau._core import Error
from blau.arguments import AnyPath, path_text
from blau.configuration import Configuration, as_configuration

TABLE_SUFFIX = ".lines.json"


@dataclass(frozen=True)
class ReportedMenu:
    name: str
    # In order of decision ID.
    lines: list[str]
    # A table of names tells neither which lines are for physics, nor the TCK and the encoding key.
    physics_lines: list[str]
    keys: list[int] | None


def reported_menu(given: Configuration | AnyPath) -> ReportedMenu:
    if not isinstance(given, Configuration) and path_text(given).endswith(TABLE_SUFFIX):
        return ReportedMenu(path_text(given), _names_in_table(path_text(given)), [], None)
    config = as_configuration(given)
    return ReportedMenu(config.name, **json.loads(_core.reported_menu(config._document.text)))


def _names_in_table(path: str) -> list[str]:
    remedy = "Name the table that was written beside the events."
    try:
        table = json.loads(Path(path).read_bytes())["Hlt1SelectionID"]
        names = [table[str(place + 1)].removesuffix("Decision") for place in range(len(table))]
    except OSError as cause:
        raise Error(f"cannot read {path}: {cause.strerror}. {remedy}") from None
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise Error(f'{path} has no "Hlt1SelectionID" with a name for each ID from 1 on. {remedy}') from None
    if len(set(names)) < len(names) or not all(name.isprintable() for name in names):
        raise Error(f"{path} has a name twice, or one that cannot be printed. {remedy}")
    return names
