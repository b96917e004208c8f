import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import blau

ROOT = Path(__file__).parents[2]
EXAMPLES = sorted(path for path in (ROOT / "examples").iterdir() if path.is_file())
RUNNERS = {".py": [sys.executable], ".sh": ["bash"], ".json": ["blau", "-n", "3", "--sequence"]}


@pytest.fixture
def user(tmp_path):
    """Runs a command in a folder of the examples, with `blau` on the path."""
    folder = shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "blau").write_text(f'#!/bin/sh\nexec "{sys.executable}" -m blau "$@"\n')
    (tmp_path / "blau").chmod(0o755)
    path = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "PYTHONPATH": str(Path(blau.__file__).parents[1])}
    return lambda *words: subprocess.run(words, cwd=folder, env=os.environ | path, capture_output=True, text=True)


@pytest.mark.parametrize("example", [path for path in EXAMPLES if path.suffix in RUNNERS], ids=lambda path: path.name)
def test_an_example_runs(example, user):
    if "generate_collisions" in example.read_text():
        pytest.importorskip("pythia8mc")
    done = user(*RUNNERS[example.suffix], example.name)
    assert done.returncode == 0, done.stderr


def test_the_manual_builds_with_every_example_and_the_reference(tmp_path):
    done = subprocess.run(
        [sys.executable, "-m", "mkdocs", "build", "-d", tmp_path], cwd=ROOT, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    pages = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    shown = re.findall(r'--8<-- "examples/([^":/]+)', pages) + re.findall(r"^\| `examples/(\w+)` \|", pages, re.M)
    assert set(shown) == {path.name for path in (ROOT / "examples").iterdir()}
    for page, word in {"algorithms": "max_miss", "variables": "ip_chi2", "python": "step_size"}.items():
        assert word in (tmp_path / "reference" / f"{page}.html").read_text()
