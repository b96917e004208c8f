"""From a misaligned detector, through `blau align`, to a node that takes the result."""

import json
import math
import os
import statistics
from pathlib import Path

import pytest
from harness import BACKEND, EVENTS, ROOT, blau, contents, keys_in, needs_samples
from test_ranks import mpirun, ranks

LOST_MODULE = "T2L1Q2M0"
MISALIGNMENT = {
    "version": 1,
    "velo_halves": {"A": {"x_um": 60}},
    "velo_modules": {"random": {"x_um": 50, "y_um": 50}, "20": {"z_um": 150, "rz_mrad": 2}},
    "ut_layers": {"1": {"x_um": 200, "rz_mrad": 1}},
    "scifi_modules": {"random": {"x_um": 400}, LOST_MODULE: {"x_um": 3000}},
}
# Both halves of the SciFi, turned about the middle of the magnet.
CURVED = {
    f"T{station + 1}L{layer}Q{quarter}M{module}": {"x_um": 0.15 * (2500 + 683 * station + 70 * layer)}
    for station in range(3)
    for layer in range(4)
    for quarter in range(4)
    for module in range(6 if station == 2 else 5)
}
MISALIGNMENT["scifi_modules"] = CURVED | MISALIGNMENT["scifi_modules"]


def align(*arguments, status=0):
    return blau("align", "--backend", BACKEND, *arguments, status=status)


def root_mean_square(values):
    return math.hypot(*values) / math.sqrt(len(values))


def report_in(folder):
    return json.loads((folder / "alignment.json").read_text())


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    """The empty crossings make the input long enough for the first passes to take a part of it."""
    folder = tmp_path_factory.mktemp("alignment")
    (folder / "wrong.json").write_text(json.dumps(MISALIGNMENT))
    wrong = ["simulate", "--misalign", folder / "wrong.json", "--no-truth", "--pileup", 0]
    blau(*wrong, "--sample", "bs_jpsiphi", "-n", 1000, "-o", folder / "decays.mdf")
    blau(*wrong, "--sample", "bs_jpsiphi", "-n", EVENTS, "--seed", 2, "-o", folder / "packet.mep")
    blau(*wrong, "--sample", "empty", "-n", 10, "-o", folder / "empty.mdf", "--write-true-geometry", folder / "true")
    (folder / "empty.mdf").write_bytes(900 * (folder / "empty.mdf").read_bytes())
    align(folder / "decays.mdf", folder / "packet.mep", folder / "empty.mdf", "-o", folder / "aligned")
    return folder


def test_the_constants_come_back_within_their_errors(work):
    found, truth = report_in(work / "aligned"), json.loads((work / "true/misalignment.json").read_text())
    assert found["is_significant"]
    errors = {}
    for kind, largest_error_um in {"velo_modules": 10, "ut_layers": 80, "scifi_modules": 250}.items():
        pulls = []
        for name, part in found[kind].items():
            true = dict(truth[kind].get(name, {}))
            if kind == "velo_modules" and int(name) % 2 == 1:
                true["x_um"] += MISALIGNMENT["velo_halves"]["A"]["x_um"]
            pulls += [(one["value"] - true.get(freedom, 0)) / one["error"] for freedom, one in part.items()]
        errors[kind] = statistics.median(part["x_um"]["error"] for part in found[kind].values())
        assert errors[kind] < largest_error_um, kind
        assert root_mean_square(pulls) < 1.5, kind
        assert max(map(abs, pulls)) < 5, kind
    # So few vertices leave the tilt of all trackers in doubt, and the SciFi is over three times as far away as the UT.
    assert errors["scifi_modules"] > 3 * errors["ut_layers"]
    assert found["velo_halves"]["A"]["x_um"]["value"] == pytest.approx(60, abs=30)

    before, after = found["before"], found["after"]
    assert after["chi2_per_dof"] < 1.15 < 3 < before["chi2_per_dof"]
    assert after["scifi_residual_um"] < 135 < 200 < before["scifi_residual_um"]
    assert after["jpsi_mass_mev"] == pytest.approx(3097, abs=3)


def test_ranks_and_files_in_another_order_give_the_same_bytes(work, tmp_path):
    files = [work / name for name in ("empty.mdf", "packet.mep", "decays.mdf", "empty.mdf")]
    for place in (0, -1):
        files[place] = tmp_path / f"half{place}.mdf"
        files[place].write_bytes((work / "empty.mdf").read_bytes()[: (work / "empty.mdf").stat().st_size // 2])
    mpirun(tmp_path, ranks(2, "align", *files, "-o", "shared"))
    assert contents(tmp_path / "shared") == contents(work / "aligned")


def test_a_correct_geometry_is_left_alone(work, tmp_path):
    done = align(work / "decays.mdf", "-g", work / "true", "--any-geometry", "-o", tmp_path / "same")
    assert "not significant" in done.stdout
    assert contents(tmp_path / "same", "*.bin") == contents(work / "true", "*.bin")


def test_errors_come_from_the_events_own_scatter(work, tmp_path):
    """So the same events again make them no smaller, where the curvature alone would divide them by 1.4."""
    errors = []
    for copies in (1, 2):
        folder = tmp_path / str(copies)
        align(*copies * [work / "decays.mdf"], "-g", work / "true", "--any-geometry", "-o", folder)
        errors.append(statistics.median(part["x_um"]["error"] for part in report_in(folder)["velo_modules"].values()))
    assert errors[1] == pytest.approx(errors[0], rel=0.1)


@needs_samples
@pytest.mark.parametrize("events", ["lhcb/events/minbias-2018.mdf", "lhcb-velo/minbias.mdf"])
def test_lhcbs_geometry_is_left_alone_on_its_events(tmp_path, events):
    samples = Path(os.environ["BLAU_TEST_DATA"])
    align(samples / events, "-g", samples / "lhcb/geometry", "-o", tmp_path / "same")
    assert contents(tmp_path / "same", "*.bin") == contents(samples / "lhcb/geometry", "*.bin")


@needs_samples
def test_lhcbs_events_mend_a_wrong_velo(tmp_path):
    samples, wrong = Path(os.environ["BLAU_TEST_DATA"]), tmp_path / "wrong"
    moves = tmp_path / "moves.json"
    moves.write_text(json.dumps({"version": 1, "velo_modules": {"random": {"x_um": 50, "y_um": 50}}}))
    blau("simulate", "-g", samples / "lhcb/geometry", "--misalign", moves, "--write-true-geometry", wrong)
    align(samples / "lhcb-velo/minbias.mdf", samples / "lhcb-velo/bsphiphi.mdf", "-g", wrong, "-o", tmp_path / "new")

    found, moved = report_in(tmp_path / "new"), json.loads((wrong / "misalignment.json").read_text())
    for freedom in ("x_um", "y_um"):
        left = [
            part[freedom] + found["velo_modules"][name][freedom]["value"]
            for name, part in moved["velo_modules"].items()
        ]
        assert root_mean_square(left) < 7
    changed = contents(tmp_path / "new", "*.bin").items() ^ contents(wrong, "*.bin").items()
    assert {name for name, _ in changed} == {"velo_geometry.bin"}


def test_a_report_has_the_keys_of_version_1(work):
    stored = json.loads((ROOT / "test/stored/alignment-v1.json").read_text())
    assert keys_in(stored) <= keys_in(report_in(work / "aligned"))


def test_a_refusal_writes_nothing(work, tmp_path):
    new = ["-o", tmp_path / "new"]
    assert "too few to judge" in align(work / "decays.mdf", "-n", 3, *new, status=2).stderr
    assert "too few to mend" in align(work / "decays.mdf", "-n", 100, *new, status=2).stderr
    assert "did not settle" in align(work / "decays.mdf", "--max-passes", 1, *new, status=2).stderr
    os.mkfifo(work / "pipe")
    with open(work / "pipe", "r+b", buffering=0) as pipe:
        pipe.write((work / "decays.mdf").read_bytes()[:4096])
        assert "only once" in align(work / "pipe", *new, status=2).stderr
    assert "there already" in align(work / "decays.mdf", "-o", work / "true", status=2).stderr
    assert not list(tmp_path.iterdir())


def test_a_node_takes_the_folder_at_the_next_run(kept_before_and_after, work):
    line = {"name": "Hlt1GoodTrack", "on": "track", "cut": "p > 20*GeV and chi2_per_dof < 0.8"}
    before, after = kept_before_and_after(line, work / "packet.mep", work / "aligned")
    assert before < EVENTS / 4
    assert after > EVENTS / 2
