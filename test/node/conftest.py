import json
import tempfile
from pathlib import Path

import pytest
from harness import EVENTS, Node, Producer, blau, write_menu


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
def kept_before_and_after(start_node, tmp_path):
    """How many of a packet's events a line keeps in one run, and in the next, for which a geometry has been given."""

    def count(line, packet, geometry):
        menu = write_menu(tmp_path / "one_line.json")
        menu.write_text(json.dumps(json.loads(menu.read_text()) | {"lines": [line]}))
        (tmp_path / "runs/2").mkdir(parents=True)
        node = start_node("--sequence", menu, "--runs", tmp_path / "runs", "--any-geometry")
        producer = Producer(node, packet)
        producer.deliver([1], 1)
        (tmp_path / "runs/2/geometry").symlink_to(geometry)
        producer.deliver([2], 1)
        producer.deliver([3], 2)
        assert node.end()["node"]["refused_changes"] == 0
        before, waiting, after = (sum(number // EVENTS == sent for number in node.kept()) for sent in (1, 2, 3))
        assert waiting == before
        return before, after

    return count


@pytest.fixture
def ring():
    """In shared memory, since a GPU cannot fetch from a file on a disk."""
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        yield Path(folder, "ring")
