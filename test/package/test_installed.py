"""The package as pip installs it from an sdist, outside the checkout, with a sequence of the user's built in."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from processes import completed

import blau

ROOT = Path(__file__).parents[2]
# Each piece would end a C++ literal or comment, or change its meaning.
AWKWARD_NAME = 'loose")json"); \\x41 ??/ */ é\n#error'
JOB = """
import blau, importlib.metadata, json
config = blau.sequence("hlt1_pp_default")
config.lines.add("Hlt1AnyTrack", on="track", cut="pt > 500*MeV")
result = blau.run(blau.simulate("job.mdf", events=10), config, keep=["long_tracks"])
print(json.dumps({
    "place": blau.__file__,
    "versions": [blau.__version__, importlib.metadata.version("blau-trigger")],
    "pt": result.long_tracks.pt.to_list(),
}))
"""


class Installation:
    def __init__(self, folder):
        self.folder = folder
        self.environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

    def run(self, program, *arguments, status=0):
        command = [self.folder / "venv/bin" / program, *arguments]
        return completed(*command, status=status, timeout=None, cwd=self.folder, env=self.environment)


def users_configuration():
    config = blau.sequence("hlt1_pp_default")
    config["find_velo_tracks"].max_scatter = 0.06
    config.add_step(
        blau.step("find_primary_vertices", name=AWKWARD_NAME, outputs={"primary_vertices": AWKWARD_NAME}, min_peak=0.5)
    )
    config.lines.add("Hlt1MyTrack", on="track", cut="pt > 2*GeV", prescale=0.5)
    config.definitions.add("unused", "pt > 1*GeV")
    return config


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    config = users_configuration()
    config.save(folder / "my_menu.json")
    config.write_cpp(folder / "my_menu.hpp")
    subprocess.run([sys.executable, "-m", "build", "--sdist", "--no-isolation", "--outdir", folder, ROOT], check=True)
    subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
    installation = Installation(folder)
    option = f"--config-settings=cmake.define.BLAU_SEQUENCES={folder}/my_menu.hpp"
    installation.run("pip", "install", "--no-compile", option, *folder.glob("*.tar.gz"))
    # Nothing may need it from here on.
    (folder / "my_menu.hpp").unlink()
    return installation


def test_the_command_alone_runs_the_main_job(installed):
    assert "Hlt1TrackMVA" in installed.run("blau").stdout


def test_a_python_job_gives_what_the_checkout_gives(installed):
    job = json.loads(installed.run("python", "-c", JOB).stdout)
    assert Path(job["place"]).is_relative_to(installed.folder)
    assert job["versions"] == [blau.__version__] * 2
    assert any(job["pt"])
    assert job["pt"] == blau.run(installed.folder / "job.mdf", keep=["long_tracks"]).long_tracks.pt.to_list()


def test_every_file_is_installed_and_every_module_has_its_dependencies(installed):
    (package,) = installed.folder.glob("venv/lib/*/site-packages/blau")
    sources = ROOT / "configuration/python/blau"
    files = [path.relative_to(sources) for path in sources.rglob("*.*") if "__pycache__" not in path.parts]
    assert [file for file in files if not (package / file).is_file()] == []
    modules = [".".join(file.with_suffix("").parts) for file in files if file.suffix == ".py" and file.stem[0] != "_"]
    installed.run("python", "-c", "from blau import *" + "".join(f"; import blau.{name}" for name in modules))


def test_the_module_shows_no_name_that_could_clash_with_another_module(installed):
    (module,) = installed.folder.glob("venv/lib/*/site-packages/blau/_core.*.so")
    listed = subprocess.check_output(["nm", "--dynamic", "--defined-only", module], text=True)
    assert [line.split()[-1] for line in listed.splitlines()] == ["PyInit__core"]


def test_without_pythia_the_generator_names_the_extra(installed):
    refused = installed.run("blau", "generate", "minbias", "-o", "a.collisions", status=2)
    assert "blau-trigger[generate]" in refused.stderr


def test_a_built_in_sequence_is_the_configuration_that_it_came_from(installed):
    assert AWKWARD_NAME in installed.run("blau", "list", "sequences").stdout.split("my_menu")[1]
    loaded = installed.run("python", "-c", "import blau; print(blau.sequence('my_menu').hash)")
    assert loaded.stdout.strip() == users_configuration().hash

    installed.run("blau", "simulate", "--sample", "d0_kpi", "-n", "20", "-o", "charm.mdf")

    def dump(sequence):
        installed.run("blau", "charm.mdf", "--sequence", sequence, "--dump", f"{sequence}.jsonl")
        return (installed.folder / f"{sequence}.jsonl").read_text()

    built_in = dump("my_menu")
    assert "Hlt1MyTrack" in built_in
    assert built_in == dump("my_menu.json")


def test_a_built_in_sequence_is_saved_for_builds_that_lack_it(installed):
    installed.run("python", "-c", "import blau; blau.sequence('my_menu').save('saved.json')")
    assert blau.sequence(installed.folder / "saved.json") == users_configuration()
