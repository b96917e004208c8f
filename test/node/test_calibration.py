"""From an ECAL with wrong gains, through `blau calibrate`, to a node that takes the result."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from harness import BACKEND, BLAU, EVENTS, ROOT, blau, contents, keys_in, needs_samples

SCALE = 1.15
PION_MASS = 134.977


def calibrate(*arguments, status=0):
    return blau("calibrate", "--backend", BACKEND, *arguments, status=status)


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    """The script fails unless the regions come back to the truth, and the true gains are left alone."""
    folder = tmp_path_factory.mktemp("calibration") / "study"
    options = ["pi0", "-n", "800", "--scale", str(SCALE), "--blau", BLAU, "--backend", BACKEND, "--keep", folder]
    subprocess.run([sys.executable, ROOT / "scripts/check-calibration", *options], check=True, timeout=240)
    blau("simulate", "--write-geometry", folder / "nominal")
    return folder


def test_the_folder_is_whole_and_reports_the_peak(work):
    old, new = contents(work / "nominal"), contents(work / "calibrated")
    assert {name for name in old if old[name] != new[name]} == {"ecal_geometry.bin"}
    assert "The change is significant" in new["calibration.txt"].decode()
    report = json.loads(new["calibration.json"])
    assert report["is_significant"]
    for region in report["regions"].values():
        assert region["factor"] == pytest.approx(SCALE, abs=3 * region["error"])
        assert region["error"] < 0.012
        assert region["peak_before"]["mass"] == pytest.approx(PION_MASS / SCALE, abs=3)
        assert region["peak_after"]["mass"] == pytest.approx(PION_MASS, abs=3)


def test_a_report_has_the_keys_of_version_1(work):
    stored = json.loads((ROOT / "test/stored/calibration-v1.json").read_text())
    assert keys_in(stored) <= keys_in(json.loads((work / "calibrated/calibration.json").read_text()))


def test_other_hardware_settings_give_the_same_bytes(work, tmp_path):
    done = calibrate(work / "0.mdf", "-g", work / "nominal", "-t", 3, "--events-per-slice", 5, "-o", tmp_path / "new")
    assert contents(tmp_path / "new") == contents(work / "calibrated")
    assert (tmp_path / "new/calibration.txt").read_text() in done.stdout


def test_a_correct_geometry_and_a_calibrated_one_are_left_alone(work, tmp_path):
    assert contents(work / "again", "*.bin") == contents(work / "true", "*.bin")
    done = calibrate(work / "0.mdf", "-g", work / "calibrated", "--any-geometry", "-o", tmp_path / "same")
    assert "not significant" in done.stdout
    assert contents(tmp_path / "same", "*.bin") == contents(work / "calibrated", "*.bin")


@needs_samples
def test_lhcbs_ten_events_change_none_of_its_gains(tmp_path):
    lhcb = Path(os.environ["BLAU_TEST_DATA"], "lhcb")
    done = calibrate(lhcb / "events/minbias-2018.mdf", "-g", lhcb / "geometry", "-o", tmp_path / "new", status=2)
    assert "too few events" in done.stderr
    assert not list(tmp_path.iterdir())


def test_a_refusal_writes_nothing(work, tmp_path):
    events, new = work / "0.mdf", ["-o", tmp_path / "new"]
    assert "too few events" in calibrate(events, "-n", 20, *new, status=2).stderr
    assert "there already" in calibrate(events, "-o", work / "true", status=2).stderr
    assert "from 1 to 5" in calibrate(events, "--max-cell-error", 0.02, *new, status=2).stderr
    assert "with -o" in calibrate(events, status=2).stderr
    assert "no events" in calibrate(*new, status=2).stderr
    blau("simulate", "--write-geometry", work / "trackers")
    (work / "trackers/ecal_geometry.bin").unlink()
    assert "no ECAL" in calibrate(events, "-g", work / "trackers", "--any-geometry", *new, status=2).stderr
    assert not list(tmp_path.iterdir())


def test_a_node_takes_the_folder_at_the_next_run(kept_before_and_after, work, tmp_path):
    source = ["--hepmc", work / "0.hepmc3", "--pileup", 0, "--misalign", work / "wrong.json", "--no-truth"]
    blau("simulate", *source, "-n", EVENTS, "-o", tmp_path / "packet.mep")
    line = {"name": "Hlt1HardPion", "on": "photon_pair", "cut": "125*MeV < mass < 150*MeV and pt > 1.35*GeV"}
    before, after = kept_before_and_after(line, tmp_path / "packet.mep", work / "calibrated")
    assert before < after
