"""Gives the decision IDs of output files their names."""

import json
from dataclasses import dataclass, replace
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
    keys: list[list[int]]


def reported_menu(given: Configuration | AnyPath | None, paths: list[str]) -> ReportedMenu:
    if given is None:
        return _archived_menu(paths) or reported_menu("hlt1_pp_default", paths)
    if not isinstance(given, Configuration) and path_text(given).endswith(TABLE_SUFFIX):
        return ReportedMenu(path_text(given), _names_in_table(path_text(given)), [], [])
    config = as_configuration(given)
    return ReportedMenu(config.name, **json.loads(_core.reported_menu(config._document.text)))


def _archived_menu(paths: list[str]) -> ReportedMenu | None:
    """One for the configurations of all the files, which differ when a node changes its cuts or scales."""
    archives = {key: archive for path in dict.fromkeys(paths) for archive, key in _core.archived_configurations(path)}
    menus = [
        ReportedMenu(f"the archived {key:016x}", **json.loads(_core.archived_menu(archive, key)))
        for key, archive in archives.items()
    ]
    for menu in menus[1:]:
        if (menu.lines, menu.physics_lines) != (menus[0].lines, menus[0].physics_lines):
            raise Error(
                f"the files' configurations have other lines: {menus[0].name} and {menu.name}. Read them apart."
            )
    return replace(menus[0], keys=[keys for menu in menus for keys in menu.keys]) if menus else None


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
