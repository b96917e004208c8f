"""The measurements. Each part has a function under each of its labels, which gives the figures of some runs."""

import argparse
import math
import os
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path

from speed import gpu, records
from speed.menus import write_menu
from speed.runs import Failed, Figures, Word, replay, replay_side_by_side, run_to_end, single_pass, summary_of

DEFAULT = "hlt1_pp_default"
MAIN_SEQUENCES = (DEFAULT, "hlt1_pp_forward", "velo", "veloSP")
REPLAYED = "replayed"
USUAL_PILEUP = 7.6
PILEUPS = (1, 4, USUAL_PILEUP, 15, 25, 35, 50, 10 * USUAL_PILEUP)
MENU_LINES = (500, 4000)
EFFICIENCIES = {
    "long_efficiency": "long/01_long/efficiency",
    "fast_long_efficiency": "long/02_long_P>5GeV/efficiency",
    "ghost_rate": "long/ghost_rate",
}
BATCH_EVENTS, DISTINCT_EVENTS, FILE_BYTES = 2000, 20_000, 20e9
# Enough batches of eight for every core to have its own.
CPU_EVENTS_PER_CORE = 20
# A batch is compared with truth on its stream's thread, so small ones share that work out.
CHECKED_BATCH_EVENTS = 50

Measurements = dict[str, Callable[[], list[Figures]]]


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
        self.short_seconds: float = options.seconds / 5
        self.long_file_events: Callable[[], bytes] | None = None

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
        return [replay(self.command(*words), self.short_seconds, self.meter) for _ in range(self.options.runs)]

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

    def simulated_bytes(self) -> bytes:
        return self.simulated.read_bytes()

    def given_bytes(self) -> bytes:
        given = list(records.records_of(self.file_bytes))
        if not all(map(records.is_plain, given)):
            raise Failed(f"the truth cannot be cut out of {self.options.file}. Name a plain MDF file.")
        return b"".join(map(records.without_truth, given))

    def long_file(self, events: Callable[[], bytes]) -> Path:
        """It is in the page cache because it was just written. There is room for only one."""
        path = self.folder / "long.mdf"
        if self.long_file_events != events:
            self.long_file_events = None
            path.unlink(missing_ok=True)
            data = events()
            records.write_copies(path, data, math.ceil(self.scaled(FILE_BYTES) / len(data)))
            # Or Linux would hold up the runs' output until the disk had taken this.
            os.sync()
            self.long_file_events = events
        return path

    def passes(self, events: Callable[[], bytes], writes: bool) -> list[Figures]:
        path, kept = self.long_file(events), self.folder / "kept.mdf"
        runs = []
        for _ in range(self.options.runs):
            figures = single_pass(self.command(path, *(("--output-file", kept) if writes else ())))
            figures["read_bytes"] = path.stat().st_size
            if writes:
                figures["written_bytes"] = kept.stat().st_size
                kept.unlink()
            runs.append(figures)
        return runs


def sequences(bench: Bench) -> Measurements:
    def measure(sequence: str) -> list[Figures]:
        command = bench.command("--sequence", sequence, bench.batch_of_copies)
        return [replay(command, bench.options.seconds, bench.meter) for _ in range(bench.options.runs)]

    return {sequence: partial(measure, sequence) for sequence in bench.options.sequence or MAIN_SEQUENCES}


def link(bench: Bench) -> Measurements:
    return {"upload": lambda: [{"bytes_per_second": gpu.link_bytes_per_second()}]} if bench.has_gpu else {}


def distinct(bench: Bench) -> Measurements:
    def ten_events() -> list[Figures]:
        ten = records.typical_ten(bench.simulated_bytes())
        return bench.replay(bench.joined("ten", ten, 10, bench.scaled(BATCH_EVENTS)))

    return {
        "one batch": lambda: bench.simulated_replay,
        "ten events": ten_events,
        "all distinct": lambda: bench.replay(bench.simulated),
    }


def files(bench: Bench) -> Measurements:
    return {
        REPLAYED: lambda: bench.simulated_replay,
        "simulated": lambda: bench.passes(bench.simulated_bytes, writes=True),
        "simulated, no output": lambda: bench.passes(bench.simulated_bytes, writes=False),
    }


def given_files(bench: Bench) -> Measurements:
    return {
        REPLAYED: lambda: bench.given_replay,
        "given": lambda: bench.passes(bench.given_bytes, writes=True),
        "given, no output": lambda: bench.passes(bench.given_bytes, writes=False),
    }


def pileup(bench: Bench) -> Measurements:
    def measure(collisions: float, *settings: Word) -> list[Figures]:
        # Busy events take long to simulate, so copies make up the batch.
        events = bench.scaled(BATCH_EVENTS * min(1, USUAL_PILEUP / collisions))
        path = bench.simulate("pileup", math.ceil(events / 4), "--pileup", collisions)
        physics = summary_of(bench.command(path, *settings, "--events-per-slice", CHECKED_BATCH_EVENTS, verb="check"))[
            "physics"
        ]
        # A short file would get smaller pools than a real run has.
        data = bench.simulate("pileup", events, "--pileup", collisions, "--no-truth").read_bytes()
        batch = bench.scaled(BATCH_EVENTS)
        runs = bench.replay(bench.joined("pileup", data, events, batch), "-n", batch, *settings)
        figures: Figures = {"distinct_events": events}
        for name, key in EFFICIENCIES.items():
            if key in physics:
                figures |= {name: physics[key]["value"], f"{name}_error": physics[key]["uncertainty"]}
        return [run | figures for run in runs]

    measurements: Measurements = {f"{collisions:g}": partial(measure, collisions) for collisions in PILEUPS}
    always_seeded = partial(measure, PILEUPS[-1], "--set", "list_free_scifi_hits.max_hits=60000")
    return measurements | {f"{PILEUPS[-1]:g}, all seeded": always_seeded}


def menus(bench: Bench) -> Measurements:
    def measure(lines: int) -> list[Figures]:
        menu = write_menu(bench.folder / "menu.json", DEFAULT, lines - bench.default_lines)
        return bench.replay("--sequence", menu, bench.batch_of_copies)

    return {"default": lambda: bench.given_replay} | {str(lines): partial(measure, lines) for lines in MENU_LINES}


def cpu(bench: Bench) -> Measurements:
    cores, options, seconds = len(os.sched_getaffinity(0)), bench.options, 2 * bench.short_seconds

    def command(program: Path, threads: int) -> list[Word]:
        path = bench.joined("cpu", bench.file_bytes, bench.file_events, CPU_EVENTS_PER_CORE * cores)
        return [program, "run", "-g", options.geometry, "--backend", "cpu", path, "-t", threads]

    def threads(program: Path) -> list[Figures]:
        return [replay(command(program, cores), seconds) for _ in range(options.runs)]

    def processes() -> list[Figures]:
        return [replay_side_by_side(command(options.blau, 1), cores, seconds) for _ in range(options.runs)]

    measurements: Measurements = {"threads": partial(threads, options.blau), "processes": processes}
    if options.scalar_blau:
        measurements["threads, not vectorised"] = partial(threads, options.scalar_blau)
    return measurements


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
