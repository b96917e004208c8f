"""Follows long work in the compiled part: its messages, its progress, and the events that it delivers."""

import sys
import warnings
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tqdm import tqdm

from blau import _core
from blau.arrays import Columns

SECONDS_BETWEEN_LOOKS = 0.1


class RunWarning(UserWarning):
    """Something that a run met and went on from, such as damaged input."""


class Follower:
    def __init__(self, job: _core.Job, progress: bool | None) -> None:
        """Without a choice, a bar shows on a terminal or in a notebook once the work has taken a second."""
        self._job = job
        self._is_quiet = progress is False
        self._has_bar = (sys.stderr.isatty() or "ipykernel" in sys.modules) if progress is None else progress
        self._delay = 0 if progress else 1
        # What the work said at its end.
        self.texts: dict[str, str] = {}
        # It must not outlast the interpreter.
        self._stop = weakref.finalize(self, job.stop)

    def chunks(self) -> Iterator[Columns]:
        """Leaving it early, by Ctrl-C or otherwise, stops the work."""
        try:
            with tqdm(
                unit=" events", unit_scale=True, delay=self._delay, leave=False, disable=not self._has_bar
            ) as bar:
                yield from self._follow(bar)
        except BaseException:
            self._job.stop()
            self._tell_last_notes()
            raise
        finally:
            self._stop()

    def _follow(self, bar: Any) -> Iterator[Columns]:
        while True:
            news = self._job.wait(SECONDS_BETWEEN_LOOKS)
            for note in [] if self._is_quiet else news["notes"]:
                bar.write(note, file=sys.stderr)
            for message in news["warnings"]:
                warn(message)
            if news["share"]:
                bar.total = max(round(news["events"] / news["share"]), news["events"])
            bar.update(news["events"] - bar.n)
            if news["columns"]:
                yield news["columns"]
            if news["texts"] is not None:
                self.texts = news["texts"]
                return

    def _tell_last_notes(self) -> None:
        """They say where unfinished output is."""
        try:
            notes = self._job.wait(0)["notes"]
        except (_core.Error, RuntimeError):
            return
        for note in notes:
            print(note, file=sys.stderr)


def warn(message: str) -> None:
    """The warning points at the user's own line."""
    level, frame = 1, sys._getframe()
    while frame.f_back is not None and frame.f_code.co_filename.startswith(str(Path(__file__).parent)):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, RunWarning, stacklevel=level)
