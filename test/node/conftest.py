import tempfile
from pathlib import Path

import pytest
from harness import Node, blau, write_menu


@pytest.fixture(scope="session")
def template(tmp_path_factory):
    """A packet of twelve small events."""
    path = tmp_path_factory.mktemp("packets") / "template.mep"
    blau("simulate", "-n", 12, "--pileup", 0.5, "--no-truth", "-o", path)
    return path


@pytest.fixture
def start_node(tmp_path):
    """Starts nodes that keep the events of every third orbit, and all write to one folder."""
    menu = write_menu(tmp_path / "menu.json", Hlt1Third="orbit_modulo(3) == 0")
    nodes = []

    def start(*options, **how):
        nodes.append(Node(tmp_path, menu, options, **how))
        return nodes[-1]

    yield start
    for node in nodes:
        node.process.kill()
        node.process.wait()


@pytest.fixture
def ring():
    """In shared memory, since a GPU cannot fetch from a file on a disk."""
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        yield Path(folder, "ring")
