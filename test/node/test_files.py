"""What a node writes."""

import json
import re

import pytest
from harness import BACKEND, EVENTS, Producer, blau, kept_of, records, wait_until, write_menu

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


def test_the_feeder_keeps_to_its_rate_and_numbers_each_round_anew(start_node, tmp_path, template, ring):
    node = start_node("--ring", ring, "--sequence", write_menu(tmp_path / "all.json", Hlt1All="has_odin"))
    blau("feed", template, "--ring", ring, "-r", 40, "--packing-factor", 5)
    sent = int(blau("feed", template, "--ring", ring, "--rate", 20, "--seconds", 0.5).stdout.split()[1])
    node.end()
    assert sent == EVENTS
    assert node.kept() == [*range(1, 40 * EVENTS + 1), *range(1, EVENTS + 1)]


def test_the_files_of_two_nodes_have_different_names(start_node, tmp_path, template):
    for folder in ("first", "second"):
        node = start_node("-o", tmp_path / folder)
        Producer(node, template).deliver([1])
        node.end()
    assert len({path.name for path in tmp_path.glob("*/*.mdf")}) == 2


def test_a_stream_with_a_bit_that_no_line_sets_is_warned_of(start_node, tmp_path):
    menu = write_menu(tmp_path / "bits.json", [(4, "Hlt1All")], Hlt1All="has_odin")
    node = start_node("--sequence", menu, "--stream", "right:4", "--stream", "wrong:4,12")
    assert "stream wrong names routing bit 12" in node.log
    assert "stream right" not in node.log


def test_a_dead_layer_is_warned_of_while_the_node_runs(start_node, tmp_path):
    blau("simulate", "-n", 12, "--pileup", 3, "--no-truth", "--dead", "scifi-layer:5", "-o", tmp_path / "dead.mep")
    node = start_node()
    Producer(node, tmp_path / "dead.mep").deliver([1])
    node.wait_for("a whole layer had no hits")


@pytest.mark.parametrize("absences", [0, 2, 6])
def test_an_absent_detector_is_warned_of_once(start_node, tmp_path, absences):
    scifi, unused_type, events = 64, 200, tmp_path / "events.mdf"
    blau("simulate", "-n", 6, "--pileup", 1, "--no-truth", "-o", events)
    data, start = bytearray(events.read_bytes()), 0
    for banks in list(records(events))[:absences]:
        data[start + 12 : start + 16] = bytes(4)  # No checksum
        start += 48
        for kind, payload in banks:
            data[start + 4] = unused_type if kind == scifi else kind
            start += 8 + (len(payload) + 3) // 4 * 4
    events.write_bytes(data)
    node = start_node("--sequence", "hlt1_pp_default")
    blau("feed", events, "--connect", node.port)
    node.end()
    warned = re.findall(r"(\d+) of (\d+) events have no (\w+) banks", node.log)
    assert warned == ([(str(absences), "6", "SciFi")] if absences else [])
