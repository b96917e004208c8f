"""The measurements. Each part gives the figures of some runs under each of its labels."""

import argparse
import math
import os
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path

from speed import gpu, records
from speed.menus import write_menu
from speed.runs import Failed, Figures, Word, replay, replay_side_by_side, run_to_end, single_pass, summary_of

DEFAULT = "hlt1_pp_default"
USUAL_PILEUP = 7.6
PILEUPS = (1, 4, USUAL_PILEUP, 15, 25, 35, 50, 10 * USUAL_PILEUP)
MENU_LINES = (500, 4000)
EFFICIENCIES = {
    "long_efficiency": "long/01_long/efficiency",
    "fast_long_efficiency": "long/02_long_P>5GeV/efficiency",
    "ghost_rate": "long/ghost_rate",
}
BATCH_EVENTS, DISTINCT_EVENTS, FILE_BYTES, PASSES = 2000, 20_000, 20e9, 3
# Enough batches of eight for every core to have its own.
CPU_EVENTS_PER_CORE = 20

Measurements = Iterator[tuple[str, list[Figures]]]


class Bench:
    def __init__(self, options: argparse.Namespace, blau_options: list[str], folder: Path) -> None:
        self.options, self.blau_options, self.folder = options, blau_options, folder
        summary = summary_of(self.command(options.file))
        self.device: str = summary["device"]
        self.has_gpu: bool = summary["backend"] == "cuda"
        self.file_events: int = summary["events"]
        self.default_lines = len(summary["lines"])
        self.file_bytes: bytes = options.file.read_bytes()
        # Only the main table needs the five seconds of Allen's method.
        self.short_seconds: float = options.seconds / 2

    def command(self, *words: Word, verb: str = "run") -> list[Word]:
        return [self.options.blau, verb, "-g", self.options.geometry, *self.blau_options, *words]

    def scaled(self, amount: float) -> int:
        return math.ceil(amount * self.options.scale)

    @cached_property
    def meter(self) -> gpu.Meter | None:
        try:
            return gpu.Meter() if self.has_gpu else None
        except gpu.DriverError as error:
            print(f"Power and device memory are not measured: {error}")
            return None

    def replay(self, *words: Word) -> list[Figures]:
        return [replay(self.command(*words), self.short_seconds, self.meter)]

    def joined(self, name: str, data: bytes, events_in_data: int, events: int) -> Path:
        return records.write_copies(self.folder / f"{name}.mdf", data, math.ceil(events / events_in_data))

    def simulate(self, name: str, events: int, *words: Word) -> Path:
        path = self.folder / f"{name}.mdf"
        run_to_end(self.options.blau, "simulate", "-g", self.options.geometry, "-n", events, "-o", path, *words)
        return path

    @cached_property
    def batch_of_copies(self) -> Path:
        return self.joined("batch", self.file_bytes, self.file_events, self.scaled(BATCH_EVENTS))

    @cached_property
    def simulated(self) -> Path:
        return self.simulate("distinct", self.scaled(DISTINCT_EVENTS), "--no-truth")

    @cached_property
    def given_replay(self) -> list[Figures]:
        return self.replay(self.batch_of_copies)

    @cached_property
    def simulated_replay(self) -> list[Figures]:
        return self.replay(self.simulated, "-n", self.scaled(BATCH_EVENTS))

    def passes(self, data: bytes) -> list[Figures]:
        """The file is in the page cache because it was just written."""
        path, kept = self.folder / "long.mdf", self.folder / "kept.mdf"
        try:
            size = records.write_copies(path, data, math.ceil(self.scaled(FILE_BYTES) / len(data))).stat().st_size
            runs = []
            for _ in range(PASSES):
                figures = single_pass(self.command(path, "--output-file", kept))
                runs.append({**figures, "read_bytes": size, "written_bytes": kept.stat().st_size})
                kept.unlink()
            return runs
        finally:
            path.unlink(missing_ok=True)


def sequences(bench: Bench) -> Measurements:
    for sequence in bench.options.sequence or (DEFAULT, "hlt1_pp_forward", "velo", "veloSP"):
        command = bench.command("--sequence", sequence, bench.batch_of_copies)
        yield sequence, [replay(command, bench.options.seconds, bench.meter) for _ in range(bench.options.runs)]


def link(bench: Bench) -> Measurements:
    if bench.has_gpu:
        yield "upload", [{"bytes_per_second": gpu.link_bytes_per_second()}]


def distinct(bench: Bench) -> Measurements:
    ten = bench.joined("ten", records.typical_ten(bench.simulated.read_bytes()), 10, bench.scaled(BATCH_EVENTS))
    yield "one batch", bench.simulated_replay
    yield "ten events", bench.replay(ten)
    yield "all distinct", bench.replay(bench.simulated, "--preload")


def files(bench: Bench) -> Measurements:
    yield "simulated, replayed", bench.simulated_replay
    yield "simulated", bench.passes(bench.simulated.read_bytes())


def given_files(bench: Bench) -> Measurements:
    given = list(records.records_of(bench.file_bytes))
    if not all(map(records.is_plain, given)):
        raise Failed(f"the truth cannot be cut out of {bench.options.file}. Name a plain MDF file.")
    yield "given, replayed", bench.given_replay
    yield "given", bench.passes(b"".join(map(records.without_truth, given)))


def pileup(bench: Bench) -> Measurements:
    for collisions in PILEUPS:
        # Busy events take long to simulate, and fewer of them fill a batch.
        events = bench.scaled(BATCH_EVENTS * min(1, 2 * USUAL_PILEUP / collisions))
        path = bench.simulate("pileup", events, "--pileup", collisions)
        physics = summary_of(bench.command(path, verb="check"))["physics"]
        [figures] = bench.replay(path, "--preload")
        for name, key in EFFICIENCIES.items():
            if key in physics:
                figures |= {name: physics[key]["value"], f"{name}_error": physics[key]["uncertainty"]}
        yield f"{collisions:g}", [{**figures, "distinct_events": events}]


def menus(bench: Bench) -> Measurements:
    yield "default", bench.given_replay
    for lines in MENU_LINES:
        menu = write_menu(bench.folder / "menu.json", DEFAULT, lines - bench.default_lines)
        yield str(lines), bench.replay("--sequence", menu, bench.batch_of_copies)


def cpu(bench: Bench) -> Measurements:
    cores = len(os.sched_getaffinity(0))
    path = bench.joined("cpu", bench.file_bytes, bench.file_events, CPU_EVENTS_PER_CORE * cores)
    words: list[Word] = ["run", "-g", bench.options.geometry, "--backend", "cpu", "--preload", path, "-t"]
    seconds = bench.options.seconds
    yield "threads", [replay([bench.options.blau, *words, cores], seconds)]
    yield "processes", [replay_side_by_side([bench.options.blau, *words, 1], cores, seconds)]
    if bench.options.scalar_blau:
        yield "threads, not vectorised", [replay([bench.options.scalar_blau, *words, cores], seconds)]


PARTS: dict[str, Callable[[Bench], Measurements]] = {
    "link": link,
    "sequences": sequences,
    "menus": menus,
    "cpu": cpu,
    "pileup": pileup,
    "distinct": distinct,
    "files": files,
    "given-files": given_files,
}
