"""Reads files of kept events back."""

from collections.abc import Iterator

import awkward as ak
import numpy as np

from blau import _core
from blau._core import Error
from blau.arguments import AnyPath, Files, path_texts, to_json, whole_number
from blau.arrays import by_line, decision_flags, in_steps, nested
from blau.configuration import Configuration
from blau.jobs import Follower
from blau.reported_menu import ReportedMenu, reported_menu


def numbered_chunks(paths: list[str], menu: ReportedMenu, size: int, progress: bool | None) -> Iterator[ak.Array]:
    """Events whose lines are still numbers, from 0. With a `size` of 0 they come all at once."""
    if not paths:
        raise Error("the list of files is empty. Name at least one.")
    settings = to_json({"files": paths, "name": menu.name, "lines": len(menu.lines), "keys": menu.keys})
    for columns in Follower(_core.read_output(settings, size), progress).chunks():
        yield nested(columns)


def _with_names(events: ak.Array, names: list[str]) -> ak.Array:
    fired, lines = events.decisions, events.candidates.line
    counts = ak.to_numpy(ak.flatten(fired.candidate_count)).astype(np.int8)
    texts = ak.unflatten(ak.to_packed(ak.Array(names)[ak.flatten(lines)]), ak.num(lines))
    fields = {name: events[name] for name in events.fields} | {
        "decisions": decision_flags(fired.line, names),
        "candidate_counts": by_line(fired.line, names, counts),
        "candidates": ak.with_field(events.candidates, texts, "line"),
    }
    return ak.zip(fields, depth_limit=1)


def read_output(
    files: Files, config: Configuration | AnyPath | None = None, *, progress: bool | None = None
) -> ak.Array:
    """Reads what the trigger wrote of each kept event: its decisions, routing bits and candidates.

    Other Python threads run meanwhile, and Ctrl-C stops it. A damaged record is left out, with a `RunWarning`.

    Args:
        files: Those that `output_file` or `--output-file` wrote.
        config: The configuration that wrote them, or what `sequence` takes. Another one is refused. A name that ends in
            ".lines.json" is the table of line names that was written beside them. Unless it is given, it comes from
            the archive beside the files, or is "hlt1_pp_default" if they have none.
        progress: As in `run`.
    """
    paths = path_texts(files)
    menu = reported_menu(config, paths)
    (events,) = numbered_chunks(paths, menu, 0, progress)
    return _with_names(events, menu.lines)


def iterate_output(
    files: Files,
    config: Configuration | AnyPath | None = None,
    *,
    step_size: int = 10_000,
    progress: bool | None = None,
) -> Iterator[ak.Array]:
    """As `read_output`, but gives the events in order, `step_size` at a time, so that they need not fit in memory."""
    paths, size = path_texts(files), whole_number("step_size", step_size, 1)
    menu = reported_menu(config, paths)
    chunks = numbered_chunks(paths, menu, size, progress)
    return in_steps((_with_names(events, menu.lines) for events in chunks), size)
