import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_stub_describes_the_compiled_module():
    options = ["--mypy-config-file", "pyproject.toml", "--allowlist", "test/python/stub_differences.txt"]
    command = [sys.executable, "-m", "mypy.stubtest", "blau._core", *options]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
