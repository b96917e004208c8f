"""What keeps a wrong sequence from being built in. test_installed.py builds in a right one."""

import json
import shlex
import subprocess
from pathlib import Path

import pytest

import blau
from blau.declarations import declared

ROOT = Path(__file__).parents[2]


def test_a_missing_producer_is_a_compile_error_that_names_the_table(tmp_path):
    path = tmp_path / "mine.cpp"
    blau.sequence("pv").write_cpp(path)
    text = path.read_text().replace("step<FindVeloTracks>(),", "")
    path.write_text(text + "auto* make = blau::checked_sequence<blau::built_in::list>;\n")

    commands = json.loads((ROOT / "build/compile_commands.json").read_text())
    words = next(shlex.split(each["command"]) for each in commands if each["file"].endswith("/catalogue.cpp"))
    done = subprocess.run([*words[: words.index("-o")], "-fsyntax-only", path], capture_output=True, text=True)
    assert done.returncode != 0
    assert "nothing produces the input table" in done.stderr
    assert "velo_tracks" in done.stderr


def test_every_table_can_be_connected_in_cpp():
    algorithms = blau.algorithms().values()
    tables = {table for each in algorithms for table in each.inputs + each.optional_inputs + each.outputs}
    assert tables and tables <= declared()["table_structs"].keys()


@pytest.mark.parametrize("name", ["velo.hpp", "my menu.hpp", "my.menu.hpp", "menu.json"])
def test_a_file_that_could_not_name_a_sequence_is_not_written(tmp_path, name):
    with pytest.raises(blau.Error, match=name):
        blau.sequence("velo").write_cpp(tmp_path / name)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "cause"),
    [("absent.hpp", "there is no C++ file"), ("pv.hpp", "cannot be"), ("hlt1_pp_no_gec.cpp", "cannot be")],
)
def test_the_build_refuses_a_missing_file_and_a_taken_name(tmp_path, name, cause):
    if name != "absent.hpp":
        (tmp_path / name).touch()
    script = tmp_path / "script.cmake"
    script.write_text(
        f'cmake_minimum_required(VERSION 3.25)\ninclude("{ROOT}/cmake/sequences.cmake")\nblau_built_in_sequences(none)'
    )
    options = [f"-DPROJECT_SOURCE_DIR={ROOT}", f"-DBLAU_SEQUENCES={tmp_path / name}"]
    done = subprocess.run(["cmake", *options, "-P", script], capture_output=True, text=True)
    assert done.returncode != 0
    assert cause in " ".join(done.stderr.split())
