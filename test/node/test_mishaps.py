"""Whatever happens around a node, each acknowledged packet's kept events end up in its files exactly once."""

import mmap
import random
import re
import resource
import signal
import socket
import struct
import subprocess
import time

import pytest
from harness import (
    BLAU,
    EVENTS,
    Producer,
    blau,
    event_numbers,
    frame,
    kept_of,
    numbered,
    source_places,
    wait_until,
    write_menu,
)


def test_a_producer_killed_in_mid_packet_leaves_no_trace(start_node, template):
    node = start_node()
    first = Producer(node, template)
    first.deliver([1])
    packet = numbered(template, 2)
    first.socket.sendall(frame(2, len(packet)) + packet[: len(packet) // 2])
    first.socket.close()
    Producer(node, template, name=8).deliver([3])
    assert node.end()["node"]["packets"] == 2
    assert node.kept() == kept_of([1, 3])


def test_a_producer_that_falls_silent_gives_way(start_node, template):
    node = start_node()
    silent = Producer(node, template)
    silent.socket.sendall(frame(1, 1000))
    Producer(node, template, name=8).deliver([2])
    assert silent.receipt() is None


def test_a_feeder_killed_at_the_ring_is_followed_by_another(start_node, tmp_path, template, ring):
    node = start_node("--ring", ring, "--sequence", write_menu(tmp_path / "all.json", Hlt1All="has_odin"))
    with subprocess.Popen([BLAU, "feed", template, "--ring", ring, "--seconds", "100"]) as feeder:
        wait_until(lambda: list(node.output.glob("*.partial")))
        feeder.kill()
    blau("feed", template, "--ring", ring)
    assert node.end()["node"]["refused_packets"] == 0
    kept = node.kept()
    assert kept == [*range(1, len(kept) - EVENTS + 1), *range(1, EVENTS + 1)]


def test_a_producer_that_vanished_before_its_receipts_may_send_again(start_node, template):
    node = start_node()
    first = Producer(node, template)
    first.send([1, 2, 3])
    first.socket.close()
    second = Producer(node, template)
    second.send([1, 2, 3, 4])
    assert set(iter(second.receipt, (4, False))) == {(1, False), (2, False), (3, False)}
    assert node.end()["events"] == 4 * EVENTS
    assert node.kept() == kept_of([1, 2, 3, 4])


@pytest.mark.parametrize("way", ["--ring", "--connect"])
def test_the_feeder_rides_out_a_node_that_is_slow_or_killed(start_node, tmp_path, template, ring, way):
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    menu = write_menu(tmp_path / "all.json", Hlt1All="has_odin")
    options = ["--ring", ring, "--listen", port, "--sequence", menu, "--file-size", 3]
    feed = [BLAU, "feed", template, way, ring if way == "--ring" else str(port), "-r", "150", "--rate", "900"]
    chance = random.Random(1)
    with subprocess.Popen(feed) as feeder:
        for _ in range(3):
            node = start_node(*options)
            node.process.send_signal(signal.SIGSTOP)
            time.sleep(0.05)
            node.process.send_signal(signal.SIGCONT)
            time.sleep(chance.uniform(0.1, 0.3))
            node.process.kill()
            node.process.wait()
            finished = {path: path.read_bytes() for path in node.files()}
        node = start_node(*options)
        assert feeder.wait(60) == 0
    node.end()
    assert node.kept() == list(range(1, 150 * EVENTS + 1))
    assert {path: path.read_bytes() for path in finished} == finished


def test_the_feeder_gives_up_on_a_node_that_has_vanished(start_node, template, ring):
    node = start_node("--ring", ring)
    node.process.kill()
    node.process.wait()
    for way in (["--ring", ring], ["--connect", node.port]):
        assert "acknowledged nothing" in blau("feed", template, *way, "--timeout", 0.2, status=3).stderr
    assert "the last 12 events" in blau("feed", template, "--ring", ring, "--timeout", 0.2, status=3).stderr


def test_a_restart_cuts_off_what_was_never_acknowledged(start_node, template):
    node = start_node()
    Producer(node, template).deliver([1, 2])
    node.process.kill()
    node.process.wait()
    (unfinished,) = node.output.glob("*.partial")
    assert event_numbers([unfinished]) == kept_of([1, 2])
    with unfinished.open("ab") as file:
        file.write(unfinished.read_bytes()[:1000])
    node = start_node()
    Producer(node, template).deliver([2, 3])
    assert node.end()["node"]["repeated_packets"] == 1
    assert "Passed over packet 2" in node.log
    assert node.kept() == kept_of([1, 2, 3])


def test_a_full_disk_ends_in_error_with_only_safe_packets_acknowledged(start_node, template):
    """A limit on the size of files fails a write midway, as a full disk does, and needs no privilege."""
    node = start_node(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1_500_000, 1_500_000)))
    producer, safe = Producer(node, template), []
    for number in range(1, 100):
        producer.send([number])
        if producer.receipt() is None:
            break
        safe.append(number)
    node.wait(3)
    assert "State: ERROR" in node.log and re.search(r"all_0000000001_000001-\w{8}\.mdf\.partial", node.log)
    assert 0 < len(safe) < 99
    assert node.kept() == kept_of(safe)

    node = start_node()
    Producer(node, template).deliver([number])
    node.end()
    assert node.kept() == kept_of([*safe, number])


def test_bad_packets_are_refused_and_counted(start_node, template):
    node = start_node()
    producer, packet = Producer(node, template), numbered(template, 1)
    bad = {"its header says": packet[:-4], "does not start as a MEP": b"rubbish!" * 9, "the limit is": bytes(5_000_000)}
    for number, (cause, data) in enumerate(bad.items(), 1):
        producer.send_bytes(number, data)
        assert producer.receipt() == (number, True)
        assert cause in node.log
    producer.deliver([4])
    for wrong in (frame(5, 8, magic=b"GET "), frame(5, 8, version=2)):
        producer.socket.sendall(wrong)
        assert producer.receipt() is None
        producer = Producer(node, template)
    producer.deliver([5])
    assert node.end(status=3)["node"]["refused_packets"] == 5
    assert "of version 2" in node.log
    assert node.kept() == kept_of([4, 5])


def test_a_second_node_keeps_off_the_first_ones_folder(start_node, tmp_path):
    node = start_node()
    assert "another node writes to" in blau("node", "--listen", 0, "--buffer", 1, "-o", node.output, status=2).stderr


def test_only_a_packet_whose_sources_all_end_the_run_is_empty(start_node, template):
    node = start_node()
    producer, packet = Producer(node, template), bytearray(numbered(template, 1))
    places = source_places(packet)
    for number, (ending, is_refused) in enumerate([(places[-1:], True), (places, False)], 1):
        for place in ending:
            packet[place + 8 : place + 16] = b"\xff" * 8
        producer.send_bytes(number, packet)
        assert producer.receipt() == (number, is_refused)
    producer.send_bytes(1, packet[:-4])
    assert producer.receipt() == (1, True)
    assert node.end(status=3)["events"] == 0


def fill_ring(memory, packets):
    written = 0
    for number, packet in enumerate(packets, 1):
        entry = frame(number, len(packet)) + packet
        memory[4096 + written : 4096 + written + len(entry)] = entry
        written += (len(entry) + 63) // 64 * 64
    struct.pack_into("<Q", memory, 64, written)
    return written


def test_one_packet_for_another_geometry_does_not_block_the_ring(start_node, tmp_path, template, ring):
    blau("simulate", "--polarity", "up", "-n", 12, "--pileup", 0.5, "--no-truth", "-o", tmp_path / "up.mep")
    node = start_node("--ring", ring)
    with ring.open("r+b") as file, mmap.mmap(file.fileno(), 0) as memory:
        fill_ring(memory, [numbered(tmp_path / "up.mep", 1), b"rubbish!", numbered(template, 3)])
    assert node.end(status=3)["node"]["refused_packets"] == 2
    assert node.kept() == kept_of([3])


def test_a_ring_of_another_size_is_warned_of(start_node, ring):
    start_node("--ring", ring).end()
    assert "keeps its" not in (node := start_node("--ring", ring)).log
    node.end()
    assert "keeps its 8 MB" in start_node("--ring", ring, "--buffer", 12).log


def test_nothing_is_acknowledged_once_the_open_file_is_gone(start_node, template):
    node = start_node()
    producer = Producer(node, template)
    producer.deliver([1])
    next(node.output.glob("*.partial")).unlink()
    producer.send([2])
    assert producer.receipt() is None
    node.wait(3)
    assert "was moved or deleted" in node.log


def test_a_wrong_geometry_leaves_the_rings_packets_for_the_next_node(start_node, tmp_path, template, ring):
    blau("simulate", "--polarity", "up", "--write-geometry", tmp_path / "wrong")
    ring.touch(0o666)
    node = start_node("--ring", ring, "-g", tmp_path / "wrong")
    assert ring.stat().st_mode & 0o777 == 0o600
    with ring.open("r+b") as file, mmap.mmap(file.fileno(), 0) as memory:
        written = fill_ring(memory, [numbered(template, 1), b"rubbish!", numbered(template, 3)])
        node.wait(3)
        assert "the first packet does not suit this node" in node.log
        assert struct.unpack_from("<2Q", memory, 128) == (0, 0)

        node = start_node("--ring", ring)
        node.end(status=3)
        assert struct.unpack_from("<2Q", memory, 128) == (written, 1)
    assert node.kept() == kept_of([1, 3])


def test_a_damaged_first_event_does_not_condemn_the_rest(start_node, template, tmp_path):
    def with_stray_banks(events):
        """Those events' only ECAL bank is then one of the SciFi's, whose version no ECAL has."""
        ecal, scifi, unknown = 21, 64, 200
        packet = bytearray(numbered(template, 1))
        for event in events:
            types = [place + 20 + event for place in source_places(packet)]
            for place in types:
                packet[place] = unknown if packet[place] == ecal else packet[place]
            packet[next(place for place in types if packet[place] == scifi)] = ecal
        (tmp_path / "stray.mep").write_bytes(packet)
        return bytes(packet)

    with_stray_banks(range(4))
    assert "ECAL banks of version" in blau(tmp_path / "stray.mep", status=2).stderr
    node = start_node()
    producer = Producer(node, template)
    producer.send_bytes(1, with_stray_banks(range(3)))
    assert producer.receipt() == (1, False)
    node.end()
    assert node.kept() == kept_of([1])
    blau(tmp_path / "stray.mep")
