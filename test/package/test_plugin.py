"""The manual's graph tracker, and a program that has only the engine, built outside the tree against the package."""

import itertools
import json
import os
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from processes import output_of

import blau

ROOT = Path(__file__).parents[2]
BUILD = ROOT / "build"
EXAMPLE = ROOT / "examples/graph_tracker"
COMPILER = next(
    word
    for word in json.loads((BUILD / "compile_commands.json").read_text())[0]["command"].split()
    if "++" in word and word.startswith("/")
)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """One project has both, since looking for the compilers takes as long as the program does."""
    folder = tmp_path_factory.mktemp("plugin")
    source = shutil.copytree(EXAMPLE, folder / "source")
    shutil.copytree(Path(__file__).with_name("own_program"), source / "own_program")
    with (source / "CMakeLists.txt").open("a") as lists:
        lists.write("add_subdirectory(own_program)\n")
    output_of("cmake", "--install", BUILD, "--prefix", folder / "installed")
    configure = ["cmake", "-G", "Ninja", "-S", source, "-B", folder / "build"]
    output_of(*configure, f"-DCMAKE_PREFIX_PATH={folder}/installed", f"-DCMAKE_CXX_COMPILER={COMPILER}")
    output_of("cmake", "--build", folder / "build", "--parallel", 1)
    shutil.copy(folder / "build/graph_tracker.so", folder / "fast.so")
    output_of(*configure, "-DBLAU_CHECKED=ON")
    output_of("cmake", "--build", folder / "build", "--parallel", 1, "--target", "graph_tracker")
    shutil.copy(folder / "build/graph_tracker.so", folder / "checked.so")
    return folder


@pytest.fixture
def velo(built, monkeypatch):
    """The sequence with the graph tracker. Python has seen the algorithms before the plugin comes."""
    config = blau.compose("fit_velo_tracks")
    monkeypatch.setenv("BLAU_PLUGINS", str(built / "fast.so"))
    config.replace_step("find_velo_tracks", "join_velo_edges")
    return config


@pytest.fixture(scope="module")
def events(tmp_path_factory):
    return blau.simulate(tmp_path_factory.mktemp("events") / "minbias.mdf", events=20, seed=3)


def test_a_program_of_its_own_runs_on_the_engine(built):
    assert output_of(built / "build/bin/add_numbers").split() == ["10", "5050"]


def check_physics(files, config, **options):
    figures = blau.run(files, config, check=True, **options).physics
    assert figures["velo/02_long/efficiency"].value > 0.98
    assert figures["velo/02_long/clone_rate"].value < 0.03
    assert figures["velo/ghost_rate"].value < 0.03


def test_it_finds_the_simulated_particles(velo, events):
    check_physics(events, velo)


@pytest.mark.skipif("BLAU_TEST_DATA" not in os.environ, reason="BLAU_TEST_DATA does not name LHCb's samples")
@pytest.mark.parametrize("sample", ["minbias", "bsphiphi"])
def test_it_finds_lhcbs_particles(velo, sample):
    data = Path(os.environ["BLAU_TEST_DATA"])
    check_physics(data / f"lhcb-velo/{sample}.mdf", velo, geometry=data / "lhcb/geometry")


def test_the_whole_trigger_gives_the_same_bytes_when_checked_and_scrambled(built, events, tmp_path, monkeypatch):
    files = [events, blau.simulate(tmp_path / "empty.mdf", events=2, pileup=0)]
    files.append(blau.simulate(tmp_path / "busy.mdf", events=1, pileup=25))

    def dump(plugin, *options):
        monkeypatch.setenv("BLAU_PLUGINS", str(built / plugin))
        output_of(BUILD / "bin/blau", *files, *options, "--dump", tmp_path / "dump.jsonl")
        return (tmp_path / "dump.jsonl").read_text()

    with_graph = ["--sequence", EXAMPLE / "with_graph.py"]
    # This one runs on the GPU, if there is one.
    fast = dump("fast.so", *with_graph)
    assert fast == dump("checked.so", *with_graph, "--backend", "cpu", "--events-per-slice", 3)
    usual = dump("fast.so")
    assert fast != usual
    assert fast.count("q_over_p") == pytest.approx(usual.count("q_over_p"), rel=0.05)


def test_an_event_past_the_limits_is_counted(velo, tmp_path):
    crowded = blau.simulate(tmp_path / "crowded.mdf", events=1, pileup=100, truth=False)
    assert blau.run(crowded, "velo").summary["errors"] == {}
    assert blau.run(crowded, velo).summary["errors"] == {"event_too_large": 1}


def test_the_kernels_score_edges_as_the_training_does(velo, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLE / "training")
    from gradients import Tape, Value
    from graph import build_graph, layers_of
    from network import SHAPES, log_odds

    numbers = iter(re.findall(r"(\S+),", (EXAMPLE / "weights.inc").read_text().split("\n", 2)[2]))
    layers = [Value(np.fromiter(numbers, float, (rows + 1) * width).reshape(-1, width)) for rows, width in SHAPES]
    # A cut amid the true edges' scores, so that a small change to any of them shows in the tracks.
    cut, margin = 6, 0.02
    velo["join_velo_edges"].min_score = cut
    quiet = blau.simulate(tmp_path / "quiet.mdf", events=6, pileup=3)
    near_cut = certain_joints = 0
    for event in blau.run(quiet, velo, keep=["velo_hits", "velo_tracks"]).events:
        hits = event.velo_hits.to_numpy()
        graph = build_graph(np.stack([hits["x"], hits["y"], hits["z"]]), layers_of(hits["id"]))
        scores = log_odds(Tape(), graph, layers).numbers[:, 0]
        edges = list(zip(hits["id"][graph.start].tolist(), hits["id"][graph.end].tolist(), strict=True))
        found = {pair for ids in event.velo_tracks.ids.to_list() for pair in itertools.pairwise(ids)}
        assert found <= set(itertools.compress(edges, scores > cut - margin))

        is_certain = scores > cut + margin
        is_certain[graph.rivals[0, scores[graph.rivals[1]] > cut - margin]] = False
        for before, after in zip(graph.before, graph.after, strict=True):
            if is_certain[before] and is_certain[after]:
                assert {edges[before], edges[after]} <= found
                certain_joints += 1
        near_cut += np.sum(abs(scores - cut) < 0.5)
    assert certain_joints > 100 and near_cut > 100


def test_a_short_training_learns_and_fits_the_kernel(tmp_path):
    weights = tmp_path / "weights.inc"
    printed = output_of(sys.executable, EXAMPLE / "training/train.py", "--events", 15, "--steps", 150, "-o", weights)
    of_true, of_false = map(float, re.search(r"keep (.*)% of those, and (.*)% of the rest", printed).groups())
    assert of_true > 90 and of_false < 10
    shapes = [
        [line.count(",") for line in path.read_text().splitlines()[2:]] for path in (weights, EXAMPLE / weights.name)
    ]
    assert shapes[0] == shapes[1]


def test_the_comparison_has_a_row_for_each_tracker(velo, events):
    printed = output_of(sys.executable, EXAMPLE / "compare.py", events, "-n", 2, "-r", 1, "--sequence", "pv")
    rows = re.findall(r"^(\w+) +([\d,]+) +([\d.]+) +([\d.]+) +[\d.]+$", printed, re.MULTILINE)
    assert [row[0] for row in rows] == ["find_velo_tracks", "join_velo_edges"]
    assert all(float(found) > 90 > float(ghosts) for _, _, found, ghosts in rows)


def test_a_plugin_changes_nothing_that_does_not_ask_for_it(velo, tmp_path):
    assert "find_velo_tracks" in blau.compose("fit_velo_tracks")
    assert "classify_velo_edges: " in output_of(BUILD / "bin/blau", "list", "algorithms")
    with pytest.raises(blau.Error, match="build_velo_graph is a plugin's"):
        velo.write_cpp(tmp_path / "mine.hpp")


def test_a_configuration_without_its_plugin_names_the_remedy(velo, tmp_path, monkeypatch):
    velo.save(tmp_path / "mine.json")
    assert blau.sequence(tmp_path / "mine.json") == velo
    monkeypatch.delenv("BLAU_PLUGINS")
    for sequence in (tmp_path / "mine.json", EXAMPLE / "with_graph.py"):
        assert "list that in BLAU_PLUGINS" in output_of(BUILD / "bin/blau", "-n", 1, "--sequence", sequence, status=2)


def test_an_unfit_plugin_is_refused(built, events, tmp_path, monkeypatch):
    (tmp_path / "old.cpp").write_text(
        'const char* version = "0.0.1"; extern "C" void* blau_plugin() { return &version; }'
    )
    output_of(COMPILER, "-shared", "-fPIC", tmp_path / "old.cpp", "-o", tmp_path / "old.so")
    monkeypatch.chdir(built)
    for plugins, cause in {
        "absent.so": "absent.so: cannot open",
        "source/CMakeLists.txt": "CMakeLists.txt: invalid ELF header",
        f"{BUILD}/main/libblau.so": "libblau.so is no plugin",
        f"{tmp_path}/old.so": "old.so was built against Blau 0.0.1",
        "fast.so:checked.so": "a second algorithm called build_velo_graph",
    }.items():
        monkeypatch.setenv("BLAU_PLUGINS", plugins)
        assert cause in output_of(BUILD / "bin/blau", "list", "algorithms", status=2)
        with pytest.raises(blau.Error, match=cause):
            blau.algorithms()
    monkeypatch.setenv("BLAU_PLUGINS", ":fast.so:./fast.so:")
    assert "join_velo_edges" in blau.algorithms()
