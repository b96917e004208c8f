"""Runs the trigger."""

import json
from collections.abc import Iterable, Iterator
from typing import Any, Literal, TypedDict

import awkward as ak
from typing_extensions import Unpack

from blau import _core
from blau._core import Error
from blau.arguments import AnyPath, Files, look_up, one_or_more, path_text, path_texts, to_json, whole_number
from blau.arrays import Columns, decision_flags, in_steps, nested
from blau.configuration import Configuration, as_configuration
from blau.document import Json
from blau.jobs import Follower
from blau.keeping import Keep, kept_settings
from blau.results import Result

LARGE_EVENT_LINE = "Hlt1PassthroughLargeEvent"


class RunOptions(TypedDict, total=False):
    """The options of `run`, which the other functions that run the trigger take too."""

    geometry: AnyPath | None
    any_geometry: bool
    events: int | None
    only: tuple[int, int] | Iterable[tuple[int, int]] | ak.Array | ak.Record | None
    check: bool
    output_file: AnyPath | None
    backend: Literal["auto", "cuda", "cpu"]
    device: int | Iterable[int]
    threads: int | None
    repetitions: int
    profile: bool
    progress: bool | None


def _chosen_events(only: Any) -> list[list[int]]:
    given = ak.to_list(only[["run", "event"]] if isinstance(only, ak.Array | ak.Record) else only)
    is_one = not isinstance(given, list | tuple) or (given and not isinstance(given[0], Iterable))
    entries = [given] if is_one else given
    pairs = [(each.get("run"), each.get("event")) if isinstance(each, dict) else each for each in entries]
    if not pairs or not all(isinstance(pair, list | tuple) and len(pair) == 2 for pair in pairs):
        raise Error(f"only={only!r} names no events. Give (run, event), a list of those, or events of a result.")
    return [
        [whole_number("a run", run, 0, 2**32 - 1), whole_number("an event", event, 0, 2**64 - 1)]
        for run, event in pairs
    ]


def _settings(files: Files | None, config: Configuration, keep: Keep, options: RunOptions) -> Json:
    for name in options:
        look_up(RunOptions.__annotations__, name, "there is no option")
    paths = [] if files is None else path_texts(files)
    devices = [whole_number("device", index, 0, 1023) for index in one_or_more(options.get("device", 0), int)]
    if (files is not None and not paths) or not devices:
        raise Error(f"the list of {'files' if devices else 'devices'} is empty. Name at least one.")
    backend = options.get("backend", "auto")
    look_up(dict.fromkeys(["auto", "cuda", "cpu"]), backend, "there is no back end")
    events, only, threads = options.get("events"), options.get("only"), options.get("threads")
    return {
        "configuration": config._document.text,
        "name": config.name,
        "files": paths,
        "geometry": path_text(options.get("geometry")),
        "output_file": path_text(options.get("output_file")),
        "events": 0 if events is None else whole_number("events", events, 1),
        "only": [] if only is None else _chosen_events(only),
        "backend": backend,
        "devices": devices,
        "threads": 0 if threads is None else whole_number("threads", threads, 1, 1024),
        "repetitions": whole_number("repetitions", options.get("repetitions", 1), 1, 2**32 - 1),
        **{flag: bool(options.get(flag)) for flag in ("any_geometry", "check", "profile")},
        **kept_settings(keep, config),
    }


def _line_names(config: Configuration) -> list[str]:
    return list(dict.fromkeys([*config.lines, LARGE_EVENT_LINE]))


def _events_of(columns: Columns, line_names: list[str]) -> ak.Array:
    events = nested(columns)
    if "decisions" in events.fields:
        events["decisions"] = decision_flags(events["decisions"], line_names)
    return events


def run(
    files: Files | None = None,
    config: Configuration | AnyPath = "hlt1_pp_default",
    *,
    keep: Keep = (),
    **options: Unpack[RunOptions],
) -> Result:
    """Runs the trigger on MDF or MEP files, folders of banks, or lists of those. Without any it simulates 500 events.

    Other Python threads run meanwhile, and Ctrl-C stops it. Damaged input gives a `RunWarning`.

    Args:
        files: The input.
        config: A configuration, or what `sequence` takes.
        keep: What to hand over as arrays: collections such as "long_tracks", "decisions", the name of a type of
            candidate, a list or a line, or `Candidates`.
        geometry: The folder of geometry and conditions. Events that were simulated on the nominal one need none.
        any_geometry: Accept events that were simulated on another geometry.
        events: How many to read; all unless given.
        only: Run only on this (run, event), on a list of those, or on some `events` of an earlier result.
        check: Compare with Monte Carlo truth, and match what is kept to it.
        output_file: Write the kept events there, with their reports.
        backend: "auto", "cuda" or "cpu".
        device: The GPU's index, or a list of them.
        threads: Streams on each GPU, or threads on the CPU.
        repetitions: Process each batch so many times, to measure the throughput.
        profile: Time each algorithm.
        progress: True always shows a bar, and False shows neither that nor notes.
    """
    config = as_configuration(config).copy()
    settings = _settings(files, config, keep, options)
    settings["makes_arrays"] = bool(settings["collections"] or settings["probes"])
    follower = Follower(_core.run(to_json(settings), 0), options.get("progress"))
    chunks = list(follower.chunks())
    events = _events_of(chunks[0] if chunks else {}, _line_names(config)) if settings["makes_arrays"] else None
    texts = follower.texts
    return Result(config, json.loads(texts["summary"]), texts["physics"], "is_whole" in texts, events)


def iterate(
    files: Files | None = None,
    config: Configuration | AnyPath = "hlt1_pp_default",
    *,
    keep: Keep,
    step_size: int = 10_000,
    **options: Unpack[RunOptions],
) -> Iterator[ak.Array]:
    """As `run`, but gives the events in order, `step_size` at a time, so that they need not fit in memory.

    The trigger works on while you do, at most a few steps ahead. Leaving the loop stops it.
    """
    config = as_configuration(config)
    settings = to_json(_settings(files, config, keep, options) | {"makes_arrays": True})
    size, line_names = whole_number("step_size", step_size, 1), _line_names(config)

    def chunks() -> Iterator[ak.Array]:
        for columns in Follower(_core.run(settings, size), options.get("progress")).chunks():
            yield _events_of(columns, line_names)

    return in_steps(chunks(), size)
