"""What the commands that are written in Python have in common."""

import argparse
import os
import signal
import sys
import warnings
from collections.abc import Callable, Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from blau._core import Error
from blau.arguments import path_text
from blau.files import DiskFull

if TYPE_CHECKING:
    from blau.running import RunOptions

DONE, NOTHING_RAN, INCOMPLETE = 0, 2, 3


def add_run_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-g", dest="geometry", metavar="DIR", help="geometry and conditions (default: the nominal)")
    parser.add_argument("--any-geometry", action="store_true", help="accept events simulated on another geometry")
    parser.add_argument("-n", dest="events", type=int, metavar="N", help="events to read (default: all)")
    parser.add_argument("--backend", choices=["auto", "cuda", "cpu"], default="auto", help="where to run")
    parser.add_argument("--device", type=int, default=0, metavar="N", help="which GPU (default: 0)")
    parser.add_argument("-t", dest="threads", type=int, metavar="N", help="streams on the GPU, or threads on the CPU")


def run_options(given: argparse.Namespace) -> "RunOptions":
    return {
        "geometry": given.geometry,
        "any_geometry": given.any_geometry,
        "events": given.events,
        "backend": given.backend,
        "device": given.device,
        "threads": given.threads,
    }


def check_output(path: str, suffixes: Collection[str]) -> None:
    """Before the work, so that none is wasted. The suffix also keeps a slip of the hand from replacing events."""
    file = Path(path_text(path))
    if file.suffix.lower() not in suffixes:
        raise Error(f"{path} is not written. End its name in {' or '.join(suffixes)}.")
    if file.is_dir() or not os.access(file.parent, os.W_OK):
        raise Error(f"cannot write {path}. Name a file in a folder that you can write to.")


def exit_after(command: Callable[[], int]) -> NoReturn:
    """With the messages and exit statuses of the compiled commands."""

    def show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
        print(f"blau: warning: {message}", file=sys.stderr)

    warnings.showwarning = show_warning
    for request_to_stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(request_to_stop, signal.default_int_handler)
    try:
        sys.exit(command())
    except Error as error:
        print(f"blau: {error}", file=sys.stderr)
        sys.exit(INCOMPLETE if isinstance(error, DiskFull) else NOTHING_RAN)
    except KeyboardInterrupt:
        print("blau: interrupted.", file=sys.stderr)
        sys.exit(INCOMPLETE)
