import json
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import blau

D_PLUS = "D+ -> K- pi+ pi+"


def test_a_named_decay_reaches_the_trigger(tmp_path, command):
    collisions, events = tmp_path / "mine.collisions", tmp_path / "mine.mdf"
    command("generate", "mine", "--decay", "Lambda_b0->[J/psi -> mu+ mu-] p+ K-", "-n", 20, "-o", collisions)
    command("simulate", "--collisions", collisions, "--sample", "mine", "--pileup", 0, "-n", 20, "-o", events)
    command("run", events, "--summary", tmp_path / "summary.json")
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["collision_reuse"] == 1
    assert summary["lines"]["Hlt1DiMuonHighMass"]["count"] >= 5


def test_the_seed_alone_decides_the_collisions(tmp_path):
    def made(seed):
        blau.generate_collisions(tmp_path / "upc.collisions", "pbpb_upc", collisions=8, seed=seed)
        # The header names the seed, so only the particles at the end are compared.
        return (tmp_path / "upc.collisions").read_bytes()[-100:]

    assert made(5) == made(5) != made(6)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"decay": "B0 -> K+ pi+"}, "charges"),
        ({"decay": "B0 -> K+ pion-"}, "Did you mean pi-"),
        ({"decay": "D0 -> B+ pi-"}, "heavier"),
        ({"decay": "B0 -> [K*0 -> K+ pi- mu+ mu-"}, "bracket"),
        ({"decay": "B0 -> K*0 -> K+ pi-"}, "out of place"),
        ({}, "no sample 'mine'"),
        ({"decay": D_PLUS, "collisions": 0}, "number of collisions"),
        ({"decay": D_PLUS, "seed": 1.5}, "the seed"),
    ],
)
def test_a_bad_request_is_explained_and_keeps_the_older_file(tmp_path, arguments, cause):
    path = tmp_path / "mine.collisions"
    path.write_text("older")
    with pytest.raises(blau.Error, match=cause):
        blau.generate_collisions(path, "mine", **arguments)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["older"]


def test_a_place_that_cannot_be_written_is_named(tmp_path, command):
    (tmp_path / "file").touch()
    path = tmp_path / "file/upc.collisions"
    assert f"cannot write {path}" in command("generate", "pbpb_upc", "-o", path, status=2).stderr
    with pytest.raises(blau.Error, match="ends in .collisions"):
        blau.generate_collisions(tmp_path / "events.mdf", "pbpb_upc")


def start_generating(path, collisions, **how):
    path.write_text("older")
    command = [sys.executable, "-m", "blau", "generate", "pbpb_upc", "-n", str(collisions), "-o", path]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **how)


def assert_ends_incomplete(process, folder, message):
    assert process.communicate(timeout=60)[1].startswith(message)
    assert process.returncode == 3
    assert [file.read_text() for file in folder.iterdir()] == ["older"]


@pytest.mark.parametrize("request_to_stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_ends_it_as_it_does_other_commands(tmp_path, request_to_stop):
    process = start_generating(tmp_path / "upc.collisions", 10**6)
    while process.poll() is None and not list(tmp_path.glob("*.partial")):
        time.sleep(0.01)
    process.send_signal(request_to_stop)
    assert_ends_incomplete(process, tmp_path, "blau: interrupted.")


def test_a_full_disk_does_too(tmp_path):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    process = start_generating(tmp_path / "upc.collisions", 8, preexec_fn=limit_files)
    assert_ends_incomplete(process, tmp_path, "blau: cannot write")


def test_the_maintainers_script_refuses_to_write_the_library_over_another_file(tmp_path):
    script = Path(__file__).parents[2] / "scripts/collisions"
    done = subprocess.run([sys.executable, script, "library", "-o", tmp_path / "a.mdf"], capture_output=True, text=True)
    assert done.returncode == 2
    assert "ends in .collisions" in done.stderr
