"""The folder in which scripts/alignment and scripts/check-calibration simulate events, and can find them again."""

import argparse
import json
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def add_study_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", type=int, default=1, help="from 1 (%(default)s)")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="in place of TMPDIR; a later run reuses its events")
    parser.add_argument("--backend", default="auto")
    parser.add_argument("--blau", type=Path, default=Path(__file__).parents[1] / "build/bin/blau")


@contextmanager
def study_folder(options: argparse.Namespace, *names: str) -> Iterator[Path]:
    """`names` are the options that the events depend on."""
    with tempfile.TemporaryDirectory() as temporary:
        folder = (options.keep or Path(temporary)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        settings, record = json.dumps({name: getattr(options, name) for name in names}), folder / "study.json"
        if not any(folder.iterdir()):
            record.write_text(settings)
        if not record.exists() or record.read_text() != settings:
            sys.exit(f"{folder} holds something other than a study with {settings}. Name a new folder.")
        yield folder


def cleared(result: Path) -> Path:
    """Removes an earlier run's result, since blau never writes over a geometry."""
    if result.exists():
        shutil.rmtree(result)
    return result
