import signal
import subprocess
import sys

import pytest

import blau

# Tests send Ctrl-C, which is ignored if pytest was started in a shell's background.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def minbias(tmp_path_factory):
    return blau.simulate(tmp_path_factory.mktemp("events") / "minbias.mdf", events=40, seed=11, progress=False)


@pytest.fixture(scope="session")
def charm(tmp_path_factory):
    """D0 -> K pi, at a pile-up that is quick to simulate."""
    path = tmp_path_factory.mktemp("events") / "charm.mdf"
    return blau.simulate(path, "d0_kpi", events=100, pileup=1, seed=12, progress=False)


@pytest.fixture(scope="session")
def beauty(tmp_path_factory):
    """Bs -> J/psi phi, likewise."""
    path = tmp_path_factory.mktemp("events") / "beauty.mdf"
    return blau.simulate(path, "bs_jpsiphi", events=100, pileup=1, seed=13, progress=False)


@pytest.fixture
def config():
    return blau.sequence("hlt1_pp_default")


@pytest.fixture(scope="session")
def command():
    """Runs `blau`, and fails unless it ends with that status."""

    def run(*arguments, status=0):
        done = subprocess.run([sys.executable, "-m", "blau", *map(str, arguments)], capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return done

    return run
