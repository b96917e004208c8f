import copy
import json
import pickle
import random
from pathlib import Path

import numpy as np
import pytest

import blau
from blau.declarations import declared

NETWORK = {"version": 1, "inputs": ["pt/GeV"], "activation": "relu", "output": "plain"}
NETWORK["layers"] = [{"weights": [[2.0]], "biases": [1.0]}]


@pytest.mark.parametrize("name", declared()["sequences"])
def test_a_shipped_sequence_survives_saving(name, tmp_path):
    config = blau.sequence(name)
    config.save(tmp_path / "saved.json")
    assert "algorithms" not in json.loads((tmp_path / "saved.json").read_text())
    assert blau.sequence(tmp_path / "saved.json") == config


def test_parameters_come_from_the_declarations(config, command):
    declared = blau.algorithms()["find_velo_tracks"].parameters["max_miss"]
    assert (declared.type, declared.unit) == (float, "mm")
    assert config["find_velo_tracks"].max_miss == declared.default
    assert declared.meaning in repr(config["find_velo_tracks"])
    assert f"max_miss = {declared.default:g} mm" in command("list", "algorithms").stdout


def change_parameter(config):
    config["find_velo_tracks"].max_miss = np.float32(0.25)


def change_prescale(config):
    config.lines["Hlt1TrackMVA"].prescale = 0.5


def change_definition(config):
    config.definitions["track_offset"] = "3*GeV"


def change_list(config):
    config.candidates["soft_pion"].cut = "pt > 1*GeV"


CHANGES = {
    "step find_velo_tracks.max_miss": change_parameter,
    "line Hlt1TrackMVA.prescale": change_prescale,
    "definition track_offset": change_definition,
    "list soft_pion.cut": change_list,
    "line Hlt1Mine": lambda config: config.lines.add("Hlt1Mine", on="track", cut="pt > 1*GeV", routing_bits=[]),
    "line Hlt1D2KPi": lambda config: config.lines.remove("Hlt1D2KPi"),
    "step more": lambda config: config.add_step(
        blau.step("find_primary_vertices", name="more", outputs={"primary_vertices": "more_vertices"})
    ),
}


@pytest.mark.parametrize("what", CHANGES)
def test_a_change_shows_in_the_hash_the_differences_and_the_file(what, config, tmp_path):
    changed = config.copy()
    CHANGES[what](changed)
    assert changed != config
    assert list(config.differences(changed)) == [what]
    changed.save(tmp_path / "changed.json")
    assert blau.sequence(tmp_path / "changed.json").hash == changed.hash


def test_the_hash_ignores_how_a_configuration_came_about(config):
    first, second = config.copy(), config.copy()
    for each, names in ((first, "ab"), (second, "ba")):
        for name in names:
            each.definitions.add(name, "1*GeV")
    step = first["find_velo_tracks"]
    usual = step.max_miss
    step.max_miss = 0.123
    step.max_miss = usual
    assert first == second == pickle.loads(pickle.dumps(first)) == copy.deepcopy(first)


def test_a_saved_file_holds_the_users_network(config, tmp_path):
    (tmp_path / "net.json").write_text(json.dumps(NETWORK))
    config.networks.add("doubled", tmp_path / "net.json")
    config.lines.add("Hlt1Net", on="track", cut="doubled > 3")
    config.save(tmp_path / "menu.json")
    (tmp_path / "net.json").unlink()
    assert blau.sequence(tmp_path / "menu.json") == config
    other = tmp_path / "other.json"
    other.write_text((tmp_path / "menu.json").read_text().replace("2.0\n", "2.5\n"))
    assert list(config.differences(blau.sequence(other))) == ["network doubled"]
    assert blau.sequence(other) != config


MISTAKES = {
    "Did you mean 'hlt1_pp_default'": "blau.sequence('hlt1_pp_defualt')",
    "Did you mean 'find_velo_tracks'": "config['find_velo_track']",
    "Did you mean 'max_miss'": "config['find_velo_tracks'].max_mis = 1",
    "max_miss cannot be -1": "config['find_velo_tracks'].max_miss = -1",
    "Give a number": "config['find_velo_tracks'].max_miss = '1 mm'",
    "finite number": "config['find_velo_tracks'].max_miss = float('nan')",
    "Did you mean 'Hlt1TrackMVA'": "config.lines.remove('Hlt1D2KPi', 'Hlt1TrackMAV')",
    "Did you mean 'prescale'": "config.lines['Hlt1TrackMVA'].prescal = 1",
    "from 0 to 1": "config.lines['Hlt1TrackMVA'].prescale = 100",
    "Did you mean 'track_offset'": "config.definitions['trak_offset'] = '1*GeV'",
    "Did you mean 'hadron_pair'": "config.lines.add('Hlt1A', on='hadron_pairs')",
    "already": "config.lines.add('Hlt1TrackMVA', on='track')",
    "cannot be called": "config.lines.add('<b>', on='track')",
    "mm on one side and a value in MeV": "config.lines.add('Hlt1A', on='track', cut='ip > 2*GeV')",
    "there is no 'd0_mass'": "config.definitions.remove('d0_mass')",
    "which nothing produces": "config.remove_steps('find_velo_tracks')",
    "which jets does not make": "config.replace_step('find_velo_tracks', blau.step('make_jets', name='jets'))",
    "could never fire": "config.remove_steps('make_jets')",
    "Did you mean 'primary_vertices'": "blau.step('find_primary_vertices', outputs={'primary_vertex': 'a'})",
    "Add a step whose `outputs` name it": "blau.compose(blau.step('fit_velo_tracks', inputs={'velo_tracks': 'a'}))",
    "End its name in .json": "config.save('menu.py')",
    "Did you mean 'sequence'": "blau.sequense",
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_fails_at_once_and_changes_nothing(message, config):
    before = config.hash
    with pytest.raises(blau.Error, match=message):
        exec(MISTAKES[message])
    assert config.hash == before


def test_a_bad_cut_points_at_its_place(config):
    with pytest.raises(blau.Error) as caught:
        config.lines.add("Hlt1A", on="track", cut="pt > 1*GeV and ipchi2 > 4")
    _, text, pointer = str(caught.value).splitlines()
    assert text[pointer.index("^") :].startswith("ipchi2")


def test_the_order_follows_from_the_data_flow(config, beauty):
    steps = config.steps
    random.Random(5).shuffle(steps)
    composed = blau.compose(*steps)
    assert [step.name for step in composed.steps] != [step.name for step in config.steps]
    tracks = [blau.run(beauty, each, keep="long_tracks", events=10).long_tracks for each in (config, composed)]
    assert tracks[0].to_list() == tracks[1].to_list() != []


def test_composing_adds_what_makes_the_inputs():
    names = [step.name for step in blau.compose("find_primary_vertices").steps]
    assert sorted(names) == sorted(step.name for step in blau.sequence("pv").steps)


def test_the_command_runs_a_script_as_python_does(tmp_path, charm, command):
    (tmp_path / "cuts.py").write_text("CUT = 'pt > 1.5*GeV'")
    script = tmp_path / "my menu.py"
    script.write_text(
        "import blau, cuts\nprint('chatter')\nmenu = blau.sequence()\nmenu.lines.add('Hlt1A', on='track', cut=cuts.CUT)"
    )
    done = command(charm, "-n", 20, "--sequence", script, "--summary", tmp_path / "summary.json")
    assert "chatter" in done.stderr and "chatter" not in done.stdout and "warning" not in done.stderr
    summary = json.loads((tmp_path / "summary.json").read_text())
    result = blau.run(charm, script, events=20)
    assert summary["configuration_hash"] == result.config.hash
    assert summary["lines"] == result.summary["lines"]
    assert 0 < summary["lines"]["Hlt1A"]["count"] < 20


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("import blau\nblau.sequence().lines['Hlt1TrackMAV']", "line 2"),
        ("x = (", "never closed"),
        ("x = 1", "leaves no configuration"),
        ("import blau\na = b = blau.sequence('velo')", "Call the one to run `config`"),
        ("raise SystemExit", "gave no configuration"),
    ],
)
def test_a_bad_script_is_named(text, message, tmp_path, command):
    (tmp_path / "bad.py").write_text(text)
    errors = command("--sequence", tmp_path / "bad.py", status=2).stderr
    assert message in errors and "bad.py" in errors and str(Path(blau.__file__).parent) not in errors
