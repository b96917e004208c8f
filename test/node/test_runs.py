"""Changes of run."""

import re
import shutil
import struct

from harness import EVENTS, Producer, blau, kept_of, numbered, write_menu


def test_a_new_run_takes_its_menu_and_a_bad_one_keeps_the_last(start_node, tmp_path, template):
    runs = tmp_path / "runs"
    write_menu(runs / "20/menu.json", Hlt1Third="orbit_modulo(4) == 0")
    write_menu(runs / "30/menu.json", Hlt1Third="orbit_modulo(4) = 0 and")
    node = start_node("--runs", runs)
    producer = Producer(node, template)
    for packet, run in enumerate([10, 19, 21, 30], 1):
        producer.send([packet], run)
    assert [producer.receipt() for _ in range(4)][-1] == (4, False)
    write_menu(runs / "40/menu.json", Hlt1Third="orbit_modulo(5) == 0")
    producer.deliver([5], 40)
    summary = node.end()

    assert (summary["events"], summary["node"]["refused_changes"]) == (5 * EVENTS, 1)
    assert "run 30 goes on with an earlier menu or geometry" in node.log
    for packet, (run, divisor) in enumerate({10: 3, 19: 3, 21: 4, 30: 4, 40: 5}.items(), 1):
        assert node.kept(f"all_{run:010}_*") == kept_of([packet], divisor)


def test_a_new_run_takes_its_conditions(start_node, tmp_path, template):
    blau("simulate", "--write-geometry", tmp_path / "nominal")
    moved = shutil.copytree(tmp_path / "nominal", tmp_path / "runs/2/geometry")
    (moved / "beamline.bin").write_bytes(struct.pack("<2f", 5, 5))
    menu = write_menu(tmp_path / "vertices.json", Hlt1Vertex="pv_count > 0")
    node = start_node("--sequence", menu, "--runs", tmp_path / "runs", "--any-geometry")
    producer = Producer(node, template)
    producer.deliver([1], 1)
    producer.deliver([2], 2)
    producer.deliver([3], 1)
    assert node.end()["node"]["refused_changes"] == 0
    first, second, third = ([number % EVENTS for number in node.kept() if number // EVENTS == n] for n in (1, 2, 3))
    assert sorted(first) == sorted(third)
    assert len(second) < len(first)


def test_a_restart_within_a_run_takes_the_same_menu(start_node, tmp_path, template):
    write_menu(tmp_path / "runs/20/menu.json", Hlt1Third="orbit_modulo(4) == 0")
    write_menu(tmp_path / "runs/30/menu.json", Hlt1Another="has_odin")
    node = start_node("--runs", tmp_path / "runs")
    write_menu(tmp_path / "menu.json", Hlt1Third="has_odin")
    producer = Producer(node, template)
    producer.deliver([1], 30)
    producer.deliver([2], 5)
    assert node.end()["node"]["refused_changes"] == 1
    assert node.kept() == kept_of([2]) + kept_of([1], 4)


def test_a_packet_belongs_to_the_run_of_most_of_its_events(start_node, template):
    node = start_node()
    producer = Producer(node, template)
    producer.send_bytes(1, numbered(template, 1, 0xABCDEF).replace(b"\xef\xcd\xab\0", b"\1\0\0\0", 1))
    assert producer.receipt() == (1, False)
    assert node.end()["node"]["mixed_packets"] == 1
    assert node.kept(f"all_{0xABCDEF:010}_*") == kept_of([1])


def geometries_of(node):
    """The hash that each run was given."""
    return dict(re.findall(r"Run (\d+) has .* the geometry (\w+)", node.log))


def test_a_geometry_that_does_not_suit_the_packets_gives_way(start_node, tmp_path, template):
    blau("simulate", "--format", "run3", "--write-geometry", tmp_path / "runs/2/geometry")
    node = start_node("--runs", tmp_path / "runs", "--any-geometry")
    producer = Producer(node, template)
    producer.deliver([1], 1)
    producer.deliver([2, 3], 2)
    assert node.end()["node"]["refused_changes"] == 1
    assert "runs/2/geometry does not suit" in node.log
    assert node.kept() == kept_of([1, 2, 3])


def test_a_bad_menu_does_not_hold_up_a_geometry_nor_the_other_way_round(start_node, tmp_path, template):
    runs = tmp_path / "runs"
    write_menu(runs / "2/menu.json", Hlt1Third="orbit_modulo(4) = 0 and")
    blau("simulate", "--write-geometry", runs / "3/geometry")
    (runs / "3/geometry/beamline.bin").write_bytes(struct.pack("<2f", 1, 1))
    (runs / "4/geometry").mkdir(parents=True)
    write_menu(runs / "5/menu.json", Hlt1Third="orbit_modulo(5) == 0")
    node = start_node("--runs", runs, "--any-geometry")
    producer = Producer(node, template)
    for run in (1, 3, 5):
        producer.deliver([run], run)
    assert node.end()["node"]["refused_changes"] == 2
    geometries = geometries_of(node)
    assert geometries["1"] != geometries["3"] == geometries["5"]
    assert node.kept() == kept_of([1, 3]) + kept_of([5], 5)


def test_a_misnamed_menu_is_warned_of(start_node, tmp_path, template):
    write_menu(tmp_path / "runs/2/sequence.json", Hlt1Third="has_odin")
    node = start_node("--runs", tmp_path / "runs")
    Producer(node, template).deliver([1], 2)
    assert node.end()["node"]["refused_changes"] == 1
    assert "runs/2 has neither menu.json nor geometry/" in node.log
