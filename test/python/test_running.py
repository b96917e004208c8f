import json
import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import threading

import awkward as ak
import numpy as np
import pytest

import blau

TRACKS = ["velo_tracks", "long_tracks", "downstream_tracks"]
HITS = ["velo_hits", "ut_hits", "scifi_hits"]


@pytest.fixture(scope="module")
def result(minbias):
    keep = [*TRACKS, *HITS, "muon_hits", "photons", "primary_vertices", "decisions", "true_particles", "true_vertices"]
    return blau.run(minbias, keep=[*keep, "hadron_pair"], check=True)


def test_python_and_the_command_agree(result, minbias, command, tmp_path):
    command("check", minbias, "--dump", tmp_path / "dump", "--summary", tmp_path / "summary")
    summary = json.loads((tmp_path / "summary").read_text())
    for key in ("lines", "physics", "configuration_hash", "errors"):
        assert summary[key] == result.summary[key]
    dump = ak.from_json(tmp_path / "dump", line_delimited=True)
    assert dump.event.to_list() == result.event.to_list() == list(range(1, 41))
    assert dump.lines.to_list() == [[name for name in row if row[name]] for row in result.decisions.to_list()]
    for collection in [*TRACKS, "primary_vertices"]:
        for field in dump[collection].fields:
            ours = result[collection][field]
            assert ak.enforce_type(dump[collection][field], ours.type.content).to_list() == ours.to_list()


def test_truth_matches_give_the_checkers_ghost_rate(result):
    ghosts = result.physics["long/ghost_rate"]
    assert ak.sum(result.long_tracks.particle < 0) == ghosts.numerator > 0
    assert ak.count(result.long_tracks.particle) == ghosts.denominator
    tracks = result.long_tracks[result.long_tracks.particle >= 0]
    assert np.median(abs(ak.flatten(tracks.p / result.true_particles[tracks.particle].p - 1))) < 0.01


def test_a_particle_without_a_track_has_the_stage_that_lost_it(result):
    for event in result.events[:10].to_list():
        found = {track["particle"] for track in event["long_tracks"]}
        stages = {place: each["lost_at"] for place, each in enumerate(event["true_particles"]) if each["is_long"]}
        assert all(": " in stages[place] for place in stages.keys() - found if stages[place])
        assert not any(stages[place] for place in stages.keys() & found)
    assert ak.sum(result.true_particles.lost_at != "") > 100


def test_tracks_are_made_of_the_kept_hits(result):
    event = result.events[0]
    ids = set(ak.flatten(event.long_tracks.ids).to_list())
    assert ids and ids <= {each for hits in HITS for each in event[hits].id.to_list()}
    layers = ak.flatten(result.scifi_hits)
    assert np.all(np.diff([ak.mean(layers.z[layers.layer == layer]) for layer in range(12)]) > 0)


def test_candidates_point_to_their_tracks(result):
    pairs = result.hadron_pair
    first, second = (result.long_tracks[pairs.long_tracks[:, :, place]] for place in (0, 1))
    assert ak.count(pairs.charge) > 100
    assert ak.all(pairs.charge == first.charge + second.charge)


def test_a_value_is_what_arithmetic_on_the_tracks_gives(charm):
    wanted = blau.Candidates("pairs", "hadron_pair", "charge == 0", {"mass": "mass(K, pi)", "is_hard": "pt > 2*GeV"})
    result = blau.run(charm, keep=[wanted, "long_tracks"])
    tracks = [result.long_tracks[result.pairs.long_tracks[:, :, place]] for place in (0, 1)]
    tracks = [ak.values_astype(ak.flatten(each[["p", "pt", "eta", "phi"]]), np.float64) for each in tracks]
    energy = sum(np.hypot(each.p, mass) for each, mass in zip(tracks, (493.677, 139.570), strict=True))
    px, py, pz = (
        sum(each.pt * function(each[angle]) for each in tracks)
        for function, angle in ((np.cos, "phi"), (np.sin, "phi"), (np.sinh, "eta"))
    )
    mass = ak.flatten(result.pairs.mass)
    assert len(mass) > 30
    assert np.median(abs(mass / np.sqrt(energy**2 - px**2 - py**2 - pz**2) - 1)) < 0.002
    assert ak.mean(ak.flatten(result.pairs.is_hard) == (np.hypot(px, py) > 2000)) > 0.98


def test_the_candidates_of_every_line_give_its_decision_and_tos(config, beauty):
    for line in config.lines.values():
        if line.prescale * line.postscale != 1:
            line.prescale = line.postscale = 1
    result = blau.run(beauty, config, keep=["decisions", *config.lines], check=True)
    for name in config.lines:
        assert (ak.num(result[name]) > 0).to_list() == result.decisions[name].to_list(), name
    for name in ("Hlt1TrackMVA", "Hlt1TwoTrackMVA", "Hlt1DiMuonHighMass"):
        is_tos = ak.any(result[name].is_signal, axis=1)[result.has_signal]
        assert ak.mean(is_tos) == pytest.approx(result.efficiencies[name].tos_efficiency) and ak.any(is_tos)


def test_record_sizes_add_up_to_the_bandwidth(beauty):
    result = blau.run(beauty, keep="decisions")
    mean = ak.sum(result.record_bytes[result.decisions.Hlt1TrackMVA]) / len(result.events)
    assert 30e6 * mean == pytest.approx(result.rates["Hlt1TrackMVA"].bytes_per_second) and mean > 0


@pytest.mark.parametrize("size", [1, 7, 1000])
def test_steps_join_to_the_whole(size, result, minbias):
    steps = list(blau.iterate(minbias, keep=["long_tracks", "decisions"], step_size=size))
    assert {len(step) for step in steps[:-1]} <= {size}
    joined = ak.concatenate(steps)
    assert joined.long_tracks.ids.to_list() == result.long_tracks.ids.to_list()
    assert joined.decisions.to_list() == result.decisions.to_list()


def test_chosen_events_are_replayed(result, minbias):
    chosen = blau.run(minbias, keep="long_tracks", only=result.events[[3, 9]])
    assert chosen.long_tracks.pt.to_list() == result.long_tracks.pt[[3, 9]].to_list()


def test_stopped_events_have_no_rows(config, minbias):
    config["global_event_cut"].max_scifi_clusters = 4000
    events = blau.run(minbias, config, keep=[*TRACKS, "dstar", "v0"]).events
    stopped = events[~events.is_reconstructed]
    assert 0 < len(stopped) < len(events)
    assert ak.count(stopped.velo_tracks.z) == ak.count(stopped.v0.z) == 0


def test_a_sequence_without_a_fit_or_lines_gives_arrays(minbias):
    result = blau.run(minbias, "forward", keep=["long_tracks", "velo_track"], events=3)
    assert ak.all(result.long_tracks.q_over_p != 0) and ak.all(ak.num(result.velo_track) > ak.num(result.long_tracks))


def test_damage_warns_and_an_empty_file_gives_no_events(minbias, tmp_path):
    (tmp_path / "cut.mdf").write_bytes(minbias.read_bytes()[:2_000_000])
    with pytest.warns(blau.RunWarning, match="cut.mdf") as caught:
        assert not blau.run(tmp_path / "cut.mdf", "velo").is_complete
    assert caught[0].filename == __file__
    (tmp_path / "empty.mdf").touch()
    with pytest.warns(blau.RunWarning, match="no events"):
        assert blau.run(tmp_path / "empty.mdf", keep="long_tracks").long_tracks.to_list() == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"keep": "long_track"}, "Did you mean 'long_tracks'"),
        ({"keep": "long_tracks", "config": "velo"}, "makes no long_tracks"),
        ({"keep": "v0", "config": "velo"}, "make_track_pairs"),
        ({"keep": blau.Candidates("a", "track", values={"b": "ptt"})}, "Did you mean 'pt'"),
        ({"keep": blau.Candidates("run", "track")}, "cannot be called"),
        ({"keep": blau.Candidates("a", "track", values={"b/#": "pt"})}, "cannot be called"),
        ({"keep": blau.Candidates("a", ("event", "jet"))}, "cannot have a daughter"),
        ({"geometri": "x"}, "Did you mean 'geometry'"),
        ({"events": -1}, "whole number"),
        ({"only": [(1, 2, 3)]}, "names no events"),
        ({"files": []}, "empty"),
        ({"files": "no\0where"}, "cannot name a file"),
        ({"files": "nowhere.mdf"}, "nowhere.mdf"),
    ],
)
def test_a_bad_request_is_refused(options, message, minbias):
    with pytest.raises(blau.Error, match=message):
        blau.run(**{"files": minbias, **options})


def test_the_interpreter_stays_free_and_ctrl_c_stops_a_run(minbias, tmp_path, capsys):
    """Only another Python thread sends the signal, and without it the run would take days."""
    output = tmp_path / "kept.mdf"
    output.touch()

    def interrupt():
        while not list(tmp_path.glob("*.partial")):
            threading.Event().wait(0.01)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        blau.run(minbias, repetitions=10**8, output_file=output, progress=True)
    assert output.read_bytes() == b""
    errors = capsys.readouterr().err
    assert " events" in errors and ".partial" in errors


def count_events(path):
    return blau.run(path, "velo", events=5, backend="cpu").summary["events"]


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_process_can_run(minbias):
    count_events(minbias)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(count_events, [minbias]).get(20) == 5


def run_script(text, *arguments):
    return subprocess.run([sys.executable, "-c", text, *arguments], capture_output=True, text=True, timeout=60)


def test_an_abandoned_loop_lets_the_interpreter_end(minbias):
    done = run_script(
        "import blau, sys; steps = blau.iterate([sys.argv[1]] * 1000, keep='velo_hits', step_size=1); next(steps)",
        minbias,
    )
    assert done.returncode == 0, done.stderr


def test_a_file_that_is_cut_short_meanwhile_does_not_crash_the_interpreter(minbias, tmp_path):
    script = """
import blau, os, sys
try:
    for events in blau.iterate(sys.argv[1], "velo", keep="true_particles", step_size=1, threads=1):
        os.truncate(sys.argv[1], 0)
except blau.Error as error:
    print(error)
"""
    done = run_script(script, shutil.copy(minbias, tmp_path / "shrinking.mdf"))
    assert done.returncode == 0 and "shrinking.mdf became shorter" in done.stdout, done.stderr


def test_simulating_gives_the_commands_file(minbias, command, tmp_path):
    command("simulate", "-n", 3, "--seed", 11, "-o", tmp_path / "three.mdf")
    assert minbias.read_bytes().startswith((tmp_path / "three.mdf").read_bytes())


def test_simulating_takes_the_commands_formats(command, tmp_path):
    options = ["--format", "run3", "--error-banks", 0.01, "--tae", 1, "--packing-factor", 2]
    dead = "ut-layer:2, scifi-layer:5"
    command("simulate", "-n", 3, "--pileup", 0, *options, "--dead", dead, "-o", tmp_path / "command.mep")
    path = blau.simulate(
        tmp_path / "python.mep", events=3, pileup=0, format="run3", error_banks=0.01, tae=1, packing_factor=2, dead=dead
    )
    assert path.read_bytes() == (tmp_path / "command.mep").read_bytes()


def test_a_check_whose_events_are_all_filtered_says_so(command, minbias):
    done = command("check", minbias, "-n", 3, "--set", "global_event_cut.max_scifi_clusters=1")
    assert "3 events were not checked, because a filter" in done.stdout + done.stderr


def test_misplaced_arguments_are_named(command, config, minbias, tmp_path):
    mistakes = {
        "type Configuration is not the name of a file": lambda: blau.run(config),
        "type int is not the name of a file": lambda: blau.run(42),
        "Give the events first": lambda: blau.run(config, minbias),
        "it is of type function": lambda: config.lines.add("Hlt1Mine", on="track", cut=lambda track: track.pt > 2),
    }
    for message, mistake in mistakes.items():
        with pytest.raises(blau.Error, match=message):
            mistake()
    config.save(tmp_path / "menu.json")
    assert "put --sequence before it" in command(tmp_path / "menu.json", minbias, status=2).stderr
