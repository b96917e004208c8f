"""What earlier releases wrote still opens, and what was written for them still runs. See docs/reliability.md."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from harness import BLAU, BUILD, ROOT, blau, records
from processes import output_of

import blau as package

STORED = ROOT / "test/stored"
SEQUENCE = STORED / "sequence-v1.json"


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    output_of("tar", "xf", STORED / "release-0.1.tar.xz", "-C", folder)
    return folder


@pytest.fixture(scope="module")
def geometry(stored):
    """That of all stored events, so the nominal one is free to change."""
    (folder,) = stored.glob("run/blau-archive/v1/geometries/*")
    return folder


def keys_of_dump(path):
    return keys_in([json.loads(line) for line in path.read_text().splitlines()])


def keys_in(value, place=""):
    """The way to each value, with lists flattened."""
    if isinstance(value, dict):
        return {key for name, inner in value.items() for key in keys_in(inner, f"{place}/{name}")}
    return {key for inner in value for key in keys_in(inner, place)} if isinstance(value, list) else {place}


def test_a_sequence_and_a_network(tmp_path, stored, geometry):
    run = ["-g", geometry, stored / "simulated-v2.mdf", "--sequence", SEQUENCE]
    blau(*run, "--output-file", tmp_path / "kept.mdf", "--dump", tmp_path / "dump.jsonl")
    events = package.read_output(tmp_path / "kept.mdf")
    assert events.decisions.Hlt1Network.tolist() == [True, True]
    assert events[["tck", "encoding_key", "routing_bits"]][0].tolist() == {
        "tck": 7,
        "encoding_key": 8,
        "routing_bits": 1 << 14,
    }
    config = package.sequence(SEQUENCE)
    assert (config["find_velo_tracks"].max_miss, config["find_loose_vertices"].min_peak) == pytest.approx((0.4, 0.5))
    assert (config.lines["Hlt1Dstar"].prescale, config.lines["Hlt1Dstar"].postscale) == (0.5, 0.25)

    # Blau reads no dump, so what must last is its keys.
    assert (
        {"/version", "/long_tracks/ids"}
        <= keys_of_dump(stored / "dump-v1.jsonl")
        <= keys_of_dump(tmp_path / "dump.jsonl")
    )


@pytest.mark.parametrize("version", [1, 2])
def test_simulated_events_with_their_truth_and_a_reference(stored, geometry, version):
    events, reference = stored / f"simulated-v{version}.mdf", STORED / "reference-v1.json"
    assert "763 particles and 2 vertices in 2 events" in blau("inspect", events).stdout
    check = [BLAU, "check", "-g", geometry, events, "--sequence", "velo", "--reference", reference]
    # The figures may move, but each must still be there.
    printed = subprocess.run(check, capture_output=True, text=True).stdout
    assert f"of {len(json.loads(reference.read_text())['physics'])} figures moved" in printed
    assert "GONE" not in printed


def test_kept_events_and_their_archive(stored):
    kept = stored / "run/kept.mdf"
    assert "Replayed 2 events as they were taken: 0 decisions gained, 0 lost" in blau("replay", kept).stdout
    for names in ([], [f"{kept}.lines.json"]):
        events = package.read_output(kept, *names)
        assert events.event.tolist() == [1, 2]
        assert events.decisions.Hlt1Every.tolist() == [True, True]
        assert events.decisions.Hlt1Never.tolist() == [False, False]


def test_collisions(tmp_path, stored):
    sample = ["--collisions", stored / "decays-v1.collisions", "--sample", "stored", "--pileup", 0]
    blau("simulate", *sample, "-n", 3, "-o", tmp_path / "events.mdf")
    particles = package.run(tmp_path / "events.mdf", "velo", keep="true_particles").true_particles
    assert [{321, 211} <= set(codes) for codes in abs(particles[particles.from_signal].pdg_code).tolist()] == [True] * 3


def test_a_checkpoint_and_a_ring(start_node, tmp_path, ring, stored, geometry):
    """The node was killed after one packet of one event, and another waits in the ring."""
    shutil.copytree(stored / "node/kept", tmp_path / "kept")
    shutil.copy(stored / "node/ring", ring)
    with next(tmp_path.glob("kept/*.partial")).open("ab") as file:
        file.write(b"never acknowledged")
    node = start_node("--ring", ring, "-g", geometry, "--sequence", SEQUENCE)
    assert node.end()["events"] == 1
    assert [len(list(records(path))) for path in node.files()] == [1, 1]


def test_a_summary(tmp_path, stored):
    summary = stored / "summary-v1.json"
    package.write_report(tmp_path / "report.html", summary)
    assert json.loads(summary.read_text())["configuration_hash"] in (tmp_path / "report.html").read_text()


def test_the_results_of_a_benchmark():
    table = output_of(sys.executable, ROOT / "scripts/benchmark", "--show", STORED / "benchmark-v1.json")
    assert "| `velo` | 104 |" in table


@pytest.mark.parametrize(("factor", "status"), [(1.2, 0), (0.99, 0), (0.85, 1)])
def test_a_slowdown_against_them_fails(tmp_path, factor, status):
    saved, later = STORED / "benchmark-v1.json", tmp_path / "later.json"
    results = json.loads(saved.read_text())
    for run in results["parts"]["sequences"]["velo"]:
        run["events_per_second"] *= factor
    later.write_text(json.dumps(results))
    output_of(sys.executable, ROOT / "scripts/benchmark", "--show", later, "--compare", saved, status=status)


def test_a_program_in_python(tmp_path):
    path = os.pathsep.join(map(os.path.abspath, sys.path))
    printed = output_of(sys.executable, STORED / "program-v0.1.py", cwd=tmp_path, env=os.environ | {"PYTHONPATH": path})
    assert printed == "Done\n"


def test_a_program_in_cpp(tmp_path, geometry):
    program, packet, library = tmp_path / "program", tmp_path / "packet.mep", next(BUILD.rglob("libblau.so")).resolve()
    source = ["-std=c++20", "-I", ROOT / "main/library/include", STORED / "program-v0.1.cpp"]
    output_of("c++", *source, library, f"-Wl,-rpath,{library.parent}", "-o", program)
    blau("simulate", "-g", geometry, "-n", 2, "--pileup", 0.5, "-o", packet)
    printed = output_of(program, SEQUENCE, geometry, packet)
    assert printed == "refused\n2 events, 0 errors\n0 16384 Hlt1Every\n1 16384 Hlt1Every\n"
