"""What a node writes."""

import json
import shutil
import struct

import pytest
from harness import BACKEND, EVENTS, Producer, blau, kept_of, numbered, records, wait_until, write_menu

REPORTS = {16, 250, 17, 53, 54, 251}


@pytest.mark.parametrize("way", ["--ring", "--connect"])
def test_it_keeps_what_a_run_over_the_files_keeps(start_node, tmp_path, ring, way):
    events, geometry = tmp_path / "events.mdf", tmp_path / "geometry"
    sample = ["--sample", "bs_jpsiphi", "--pileup", 1, "--format", "run3", "--error-banks", 0.0002, "--no-truth"]
    blau("simulate", *sample, "-n", 50, "-o", events, "--write-geometry", geometry)
    blau("--backend", BACKEND, events, "--output-file", tmp_path / "run.mdf", "--summary", tmp_path / "run.json")
    node = start_node("--ring", ring, "--sequence", "hlt1_pp_default", "-g", geometry, "--shadow", 0.3)
    blau("feed", events, way, ring if way == "--ring" else node.port, "--packing-factor", 11)
    summary, expected = node.end(), json.loads((tmp_path / "run.json").read_text())

    kept = [sorted(banks) for path in node.files() for banks in records(path)]
    assert len(kept) > 10
    assert kept == [sorted(banks) for banks in records(tmp_path / "run.mdf")]
    for key in ("events", "lines", "errors", "configuration_hash"):
        assert summary[key] == expected[key]
    assert summary["errors"]["readout_error_bank"] > 0
    assert summary["node"]["shadow"]["checked"] > 0
    assert summary["node"]["shadow"]["different"] == 0
    blau("inspect", node.files()[0])


def test_streams_take_their_bits_and_banks_and_none_is_lost(start_node, tmp_path, template):
    cuts = {f"Hlt1By{divisor}": f"orbit_modulo({divisor}) == 0" for divisor in (2, 3, 5)}
    menu = write_menu(tmp_path / "three.json", [(4, "Hlt1By2"), (9, "Hlt1By3")], **cuts)
    streams = ["--stream", "turbo:4:reports", "--stream", "tracks:9:velo,66", "--stream", "full:4,9"]
    node = start_node("--sequence", menu, *streams)
    Producer(node, template).deliver([1, 2, 3])
    node.end()

    by = {divisor: set(kept_of([1, 2, 3], divisor)) for divisor in (2, 3, 5)}
    expected = {"turbo": by[2], "tracks": by[3], "full": by[2] | by[3], "other": by[5] - by[2] - by[3]}
    assert {name: node.kept(f"{name}_*") for name in expected} == {
        name: sorted(each) for name, each in expected.items()
    }
    types = {name: {kind for banks in records(node.files(f"{name}_*")[0]) for kind, _ in banks} for name in expected}
    assert types["turbo"] <= REPORTS < types["tracks"] | REPORTS
    assert types["tracks"] - types["turbo"] == {63, 73, 66}
    assert types["full"] == types["other"] > types["tracks"]


def test_files_are_finished_by_size_and_by_age(start_node, template):
    node = start_node("--file-size", 1, "--file-age", 1000)
    producer = Producer(node, template)
    for number in range(1, 25):
        producer.deliver([number])
    sizes = [path.stat().st_size for path in node.files()]
    assert sizes and all(1e6 <= size < 1.3e6 for size in sizes)
    node.end()

    node = start_node("--file-age", 0.05)
    Producer(node, template).deliver([25])
    wait_until(lambda: node.kept() == kept_of(range(1, 26)))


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
    assert "run 30 goes on with an earlier menu and conditions" in node.log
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


def test_the_feeder_keeps_to_its_rate_and_numbers_each_round_anew(start_node, tmp_path, template, ring):
    node = start_node("--ring", ring, "--sequence", write_menu(tmp_path / "all.json", Hlt1All="has_odin"))
    blau("feed", template, "--ring", ring, "-r", 40, "--packing-factor", 5)
    sent = int(blau("feed", template, "--ring", ring, "--rate", 20, "--seconds", 0.5).stdout.split()[1])
    node.end()
    assert sent == EVENTS
    assert node.kept() == [*range(1, 40 * EVENTS + 1), *range(1, EVENTS + 1)]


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
