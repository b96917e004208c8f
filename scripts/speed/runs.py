"""Runs `blau`, and watches from outside what it costs."""

import json
import os
import resource
import subprocess
import tempfile
import threading
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from speed.gpu import DriverError, Meter

Word = str | Path | int | float
# What one run measured, by name.
Figures = dict[str, float]

# Held in memory, the batches are taken in turn. Otherwise each stream would keep to the first that it got.
ENDLESSLY = ("--preload", "-r", 1_000_000_000)
# A run that has not ended so long after it should is taken to hang.
PATIENCE_SECONDS = 120
EXIT_INTERRUPTED = 3


class Failed(Exception):
    """A measurement could not be made. The others still can."""


def run_to_end(*words: Word) -> None:
    finished = subprocess.run([str(word) for word in words], capture_output=True, text=True, check=False)
    if finished.returncode != 0:
        raise Failed(finished.stderr.strip() or f"{words[0]} ended with status {finished.returncode}")


class Process:
    """One `blau run` or `blau check`. Leaving its `with` block ends it."""

    def __init__(self, command: Sequence[Word], seconds: float = 0) -> None:
        self.folder = tempfile.TemporaryDirectory()
        self.summary_file = Path(self.folder.name) / "summary.json"
        self.launch_time = time.perf_counter()
        words = [str(word) for word in (*command, "--summary", self.summary_file)]
        self.process = subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        self.messages = ""
        self.watchdog = threading.Timer(seconds + PATIENCE_SECONDS, self.give_up)
        self.watchdog.start()

    def give_up(self) -> None:
        self.messages += "It did not end in time, and was killed.\n"
        self.process.kill()

    def __enter__(self) -> "Process":
        return self

    def __exit__(self, *_: object) -> None:
        self.watchdog.cancel()
        with self.process, self.folder:
            self.process.kill()

    def wait_until_ready(self) -> float:
        """Gives the seconds of start-up, which ends when it says what it is running."""
        for line in self.process.stderr or ():
            if "Running " in line:
                return time.perf_counter() - self.launch_time
            self.messages += line
        raise self.failure()

    def failure(self) -> Failed:
        return Failed(f"blau ended with status {self.process.wait()}.\n{self.messages}".strip())

    def cpu_seconds(self) -> float:
        user, system = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    def summary(self, expected_status: int = 0) -> dict[str, Any]:
        rest = self.process.communicate()[1]
        self.messages += rest
        if self.process.returncode != expected_status or not self.summary_file.exists():
            raise self.failure()
        summary: dict[str, Any] = json.loads(self.summary_file.read_text())
        if summary["events"] == 0 or any(name.startswith("input_") for name in summary["errors"]):
            raise Failed(f"not all of the input was processed:\n{self.messages.strip()}")
        return summary


def figures_of(summary: dict[str, Any]) -> Figures:
    events = summary["events"]
    return {
        "events_per_second": summary["events_per_second"],
        "seconds": events / summary["events_per_second"],
        "uploaded_bytes_per_event": summary["uploaded_bytes"] / events,
        "events_per_batch": events / summary["batches"],
        "kept_share": summary["selected"] / events,
        "unreconstructed_share": summary["errors"].get("event_too_large", 0) / events,
        "unseeded_share": summary["counters"].get("seeding_skipped", 0) / events,
        "narrowed_share": summary["counters"].get("velo_busy", 0) / events,
        "lines": len(summary["lines"]),
    }


def summary_of(command: Sequence[Word]) -> dict[str, Any]:
    with Process(command) as process:
        return process.summary()


def cpu_seconds_of_ended_runs() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def single_pass(command: Sequence[Word]) -> Figures:
    cpu_start = cpu_seconds_of_ended_runs()
    with Process(command) as process:
        startup_seconds = process.wait_until_ready()
        return {
            **figures_of(process.summary()),
            "startup_seconds": startup_seconds,
            "command_seconds": time.perf_counter() - process.launch_time,
            "cpu_seconds": cpu_seconds_of_ended_runs() - cpu_start,
        }


def read_meter(meter: Meter | None) -> Figures:
    try:
        return {"watts": meter.watts(), "device_bytes": meter.used_bytes()} if meter else {}
    except DriverError:
        return {}


def watch(process: Process, seconds: float, meter: Meter | None) -> Figures:
    """The costs are those of the second half, since the card's reading of its power lags by a second."""
    time.sleep(seconds / 2)
    start, cpu_start = time.perf_counter(), process.cpu_seconds()
    readings = []
    for _ in range(5):
        time.sleep(seconds / 10)
        readings.append(read_meter(meter))
    figures = {"host_cores": (process.cpu_seconds() - cpu_start) / (time.perf_counter() - start)}
    if all(readings):
        figures["watts"] = sum(reading["watts"] for reading in readings) / len(readings)
        figures["device_bytes"] = max(reading["device_bytes"] for reading in readings)
    return figures


def replay(command: Sequence[Word], seconds: float, meter: Meter | None = None) -> Figures:
    """Interrupts an endless run, whose summary then covers all the batches that it had begun."""
    idle = read_meter(meter)
    with Process([*command, *ENDLESSLY], seconds) as process:
        startup_seconds = process.wait_until_ready()
        # Blau's clock starts a little later, when it has read its batches.
        costs = watch(process, seconds + 0.2, meter)
        process.process.terminate()
        figures = {**figures_of(process.summary(EXIT_INTERRUPTED)), **costs, "startup_seconds": startup_seconds}
    if "device_bytes" in figures:
        figures["device_bytes"] -= idle.get("device_bytes", 0)
    return figures


def replay_side_by_side(command: Sequence[Word], count: int, seconds: float) -> Figures:
    with ExitStack() as stack:
        processes = [stack.enter_context(Process([*command, *ENDLESSLY], seconds)) for _ in range(count)]
        for process in processes:
            process.wait_until_ready()
        time.sleep(seconds)
        for process in processes:
            process.process.terminate()
        rates = [process.summary(EXIT_INTERRUPTED)["events_per_second"] for process in processes]
    return {"events_per_second": sum(rates)}
