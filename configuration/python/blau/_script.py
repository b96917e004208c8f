"""Runs a script that makes a configuration. As a program it serves `--sequence menu.py`."""

import contextlib
import runpy
import sys
import traceback
from pathlib import Path

from blau._core import Error
from blau.configuration import Configuration


def run_script(path: Path) -> Configuration:
    if not path.is_file():
        raise Error(f"{path}: there is no such file. Name a Python script, a JSON file or a shipped sequence.")
    # As when Python runs a script, it can import its neighbours.
    folder = str(path.resolve().parent)
    sys.path.insert(0, folder)
    try:
        names = runpy.run_path(str(path))
    finally:
        sys.path.remove(folder)
    found = {name: value for name, value in names.items() if isinstance(value, Configuration)}
    if "config" not in found and len(found) != 1:
        has = f"the configurations {', '.join(found)}" if found else "no configuration"
        raise Error(f"{path} leaves {has}. Call the one to run `config`, outside any function.")
    return found["config"] if "config" in found else next(iter(found.values()))


def report(failure: Exception) -> None:
    """Shows the user's lines of the traceback, without ours."""
    ours = (str(Path(__file__).parent), "<frozen", runpy.__file__)
    frames = [frame for frame in traceback.extract_tb(failure.__traceback__) if not frame.filename.startswith(ours)]
    cause = [f"{failure}\n"] if isinstance(failure, Error) else traceback.format_exception_only(failure)
    print(*traceback.format_list(frames), *cause, sep="", end="", file=sys.stderr)


if __name__ == "__main__":
    script, answer = map(Path, sys.argv[1:])
    sys.argv = [str(script)]
    try:
        # Standard output is for the command's results.
        with contextlib.redirect_stdout(sys.stderr):
            answer.write_text(run_script(script).to_json())
    except Exception as failure:
        report(failure)
        sys.exit(2)
