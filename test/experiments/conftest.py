"""The other experiments' programs are built outside the tree, unless BLAU_PROGRAMS names a folder that has them."""

import os
import re
import shutil
from pathlib import Path

import pytest
from processes import output_of

ROOT = Path(__file__).parents[2]
BUILD = ROOT / "build"


@pytest.fixture(scope="session")
def programs(tmp_path_factory):
    """One project has them all, since it is slow to look for the compilers."""
    if "BLAU_PROGRAMS" in os.environ:
        return Path(os.environ["BLAU_PROGRAMS"]).resolve()
    folder = tmp_path_factory.mktemp("experiments")
    lines = ["cmake_minimum_required(VERSION 3.25)", "project(Experiments LANGUAGES CXX)"]
    lines.append("find_package(Blau 0.1 REQUIRED COMPONENTS engine)")
    for name in re.findall(r"/examples/(\w+)\)", (ROOT / "cmake/examples.cmake").read_text()):
        shutil.copytree(ROOT / "examples" / name, folder / name)
        lines.append(f"add_subdirectory({name})")
    (folder / "CMakeLists.txt").write_text("\n".join(lines))
    compiler = re.search(r"/\S*\+\+\S*", (BUILD / "compile_commands.json").read_text())[0]
    output_of("cmake", "--install", BUILD, "--prefix", folder / "installed")
    settings = [f"-DCMAKE_PREFIX_PATH={folder}/installed", f"-DCMAKE_CXX_COMPILER={compiler}"]
    output_of("cmake", "-G", "Ninja", "-S", folder, "-B", folder / "build", *settings)
    output_of("cmake", "--build", folder / "build", "--parallel", os.cpu_count())
    return folder / "build/bin"


@pytest.fixture(scope="session")
def checked_programs():
    """The same with bounds checks and scrambled loops, which must give the same bytes."""
    if "BLAU_CHECKED_PROGRAMS" not in os.environ:
        pytest.skip("BLAU_CHECKED_PROGRAMS does not name the programs of a build with BLAU_CHECKED")
    return Path(os.environ["BLAU_CHECKED_PROGRAMS"]).resolve()


@pytest.fixture(scope="session")
def samples():
    if "BLAU_TEST_DATA" not in os.environ:
        pytest.skip("BLAU_TEST_DATA does not name the samples")
    return Path(os.environ["BLAU_TEST_DATA"]).resolve() / "other"
