"""NA62's rings. The packets here are written from the description of the format, and not by the program."""

import contextlib
import csv
import json
import math
import random
import signal
import socket
import struct
import subprocess
import sys

import numpy as np
import pytest
from conftest import ROOT, output_of

NO_RING, RING, MISSED_DEADLINE, UNREADABLE = range(4)
NS_PER_COUNT = 0.097464731802
MODES = [[], ["--single"]]
CIRCLE = [(20 + 150 * math.cos(angle), -30 + 150 * math.sin(angle)) for angle in np.arange(12) * math.pi / 6]


def rows_of(text):
    return [{name: float(cell) for name, cell in row.items()} for row in csv.DictReader(text.splitlines())]


def rings_of(programs, hits, *options):
    table = "x,y\n" + "".join(f"{x},{y}\n" for x, y in hits)
    return [list(row.values()) for row in rows_of(output_of(programs / "blau-rings", "-", *options, input=table))]


@pytest.mark.parametrize("mode", MODES)
def test_the_recorded_event_gives_na62s_radius(programs, samples, mode):
    printed = output_of(programs / "blau-rings", samples / "na62-rich/event.csv", *mode)
    assert rows_of(printed) == [pytest.approx({"x": 0.646, "y": -7.930, "radius": 184.6815}, abs=0.002)]


@pytest.mark.parametrize("mode", MODES)
def test_the_fit_is_linear_least_squares_without_the_strays(programs, mode):
    generator = np.random.default_rng(1)
    for _ in range(5):
        hits = np.array(CIRCLE) + generator.uniform(-3, 3, (12, 2))
        x, y, rest = np.linalg.lstsq(np.c_[2 * hits, np.ones(12)], (hits**2).sum(axis=1), rcond=None)[0]
        strays = [(0, 0), (250, 250)]
        assert rings_of(programs, [*hits, *strays], *mode) == [
            pytest.approx([x, y, (rest + x * x + y * y) ** 0.5], abs=0.01)
        ]


@pytest.mark.parametrize("mode", MODES)
def test_hits_without_a_ring_give_none(programs, mode):
    for hits in ([], CIRCLE[:3], [(5, 5)] * 6, [(18 * step, 7 * step) for step in range(9)]):
        assert rings_of(programs, hits, *mode) == []


def test_a_symmetric_ring_is_fitted(programs):
    assert rings_of(programs, CIRCLE[::3], "--single") == [pytest.approx([20, -30, 150], abs=0.001)]


def test_it_finds_overlapping_rings(programs):
    printed = output_of(sys.executable, ROOT / "examples/na62/efficiency.py", programs / "blau-rings", 1500)
    rows = [[float(cell) for cell in line.strip("|").split("|")] for line in printed.splitlines()[2:]]
    # Each limit is about two standard deviations of so small a sample from the README's figure.
    for (_, found, _, _, false), (least, most) in zip(rows, [(96.5, 0.9), (96.4, 2.3), (94.6, 3.8)], strict=True):
        assert found > least and false < most


def circle(x, y, radius, hits):
    angles = 0.1 + np.arange(hits) * 2 * math.pi / hits
    return [(x + radius * math.cos(angle), y + radius * math.sin(angle)) for angle in angles]


@pytest.mark.parametrize(
    "rings",
    [
        [(0, 0, 120, 6), (0, 0, 185, 13)],
        [(-10, 0, 175, 11), (15, 5, 178, 12)],
        [(-400, 0, 150, 8), (-330, 60, 190, 13), (-450, -80, 170, 10), (-380, -50, 110, 5)],
        [(20, -30, 150, 24)],
        [(20, -30, 150, 64)],
    ],
    ids=["concentric", "close", "four off the middle", "bright", "brightest"],
)
def test_each_drawn_ring_is_found_once(programs, rings):
    found = rings_of(programs, [hit for ring in rings for hit in circle(*ring)])
    assert sorted(found, key=lambda ring: ring[2]) == [
        pytest.approx(ring[:3], abs=3) for ring in sorted(rings, key=lambda ring: ring[2])
    ]


def test_any_hits_give_finite_rings_in_any_order_of_work(programs, checked_programs):
    generator = random.Random(1)
    table = "event,x,y,time\n"
    for event in range(60):
        reach = generator.choice([0, 1, 20, 300, 300, 1e6])
        for _ in range(generator.choice([4, 9, 30, 64])):
            x, y, time = (generator.uniform(-limit, limit) for limit in (reach, reach, 6))
            table += f"{event},{x},{y},{time}\n"
    printed = output_of(programs / "blau-rings", "-", input=table)
    assert printed == output_of(checked_programs / "blau-rings", "-", "--events-per-slice", 7, input=table)
    assert printed.count("\n") > 10 and all(math.isfinite(sum(row.values())) for row in rows_of(printed))


@pytest.mark.parametrize("mode", MODES)
def test_checked_and_scrambled_gives_the_same_bytes(programs, checked_programs, mode):
    hits = output_of(programs / "blau-rings", "simulate", "-n", 30, "--rings", 3)
    fast = output_of(programs / "blau-rings", "-", *mode, input=hits)
    assert fast.count("\n") > 30
    assert fast == output_of(checked_programs / "blau-rings", "-", *mode, "--events-per-slice", 7, input=hits)


def test_a_bad_table_is_refused_with_its_line(programs):
    for table, cause in {
        "x,z\n1,2\n": "no column 'y'",
        "x,y\n" + "1,2\n" * 65: "line 66: its event has over 64 hits",
        "x,y,Event_ID\n1,2,3\n": "has a column 'event_id', but none 'event'",
        "x,y\n1,2e30\n": "line 2: 2e+30 is too large",
    }.items():
        assert cause in output_of(programs / "blau-rings", "-", input=table, status=2)


def fragment(hits, stamp=0x7FF, errors=0):
    """Each hit is its channel, its time in ns and its kind of edge."""
    words = [stamp]
    for channel, time, edge in hits:
        board, tdc = channel // 512, channel % 512 // 32
        counts = (256 * stamp + round(time / NS_PER_COUNT)) % 2**19
        words += [1 << tdc // 4 | board << 16, 1 | 1 << 8 | tdc // 4 << 16 | errors << 24, 2 << 16]
        words.append(counts | channel % 32 << 19 | tdc % 4 << 24 | edge << 28)
    return words


def packet(first, fragments):
    body = b"".join(
        struct.pack(f"<HBB{len(words)}I", 4 + 4 * len(words), (first + index) % 256, 0, *words)
        for index, words in enumerate(fragments)
    )
    return struct.pack("<IHBB", first | 0x1C << 24, 8 + len(body), len(fragments), 0) + body


class Trigger:
    def __init__(self, process, link):
        self.process, self.link = process, link
        self.address = ("127.0.0.1", int(process.stderr.readline().rpartition(":")[2]))

    def send(self, *packets):
        for each in packets:
            self.link.sendto(each, self.address)

    def decisions(self, count):
        """Each is its event, verdict, number of rings, x, y and radius."""
        found = []
        while len(found) < count:
            received = self.link.recv(1472)
            assert received[:8] == b"BRNG\1\0\0\0"
            found += struct.iter_unpack("<IBBxx3f", received[8:])
        return sorted(found)

    def counts(self):
        self.process.send_signal(signal.SIGTERM)
        counts = json.loads(self.process.communicate(timeout=60)[0])
        assert self.process.returncode == 0
        return counts


@contextlib.contextmanager
def serving(programs, *options, deadline=60_000_000):
    with socket.socket(type=socket.SOCK_DGRAM) as link:
        link.bind(("127.0.0.1", 0))
        link.settimeout(60)
        command = [
            programs / "blau-rings",
            "serve",
            "--listen",
            0,
            "--to",
            link.getsockname()[1],
            "--deadline",
            deadline,
        ]
        command = [str(word) for word in (*command, *options)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
            try:
                yield Trigger(process, link)
            finally:
                process.kill()


def test_the_recorded_event_gives_the_same_ring_from_a_packet(programs, samples):
    tubes = samples / "na62-rich/tubes.csv"
    channels = {row["tube"]: int(row["readout_channel"]) for row in rows_of(tubes.read_text())}
    hits = [(channels[row["tube"]], row["time"], 4) for row in rows_of((tubes.parent / "event.csv").read_text())]
    trailing_edges = [(channel, 6.3, 5) for channel in list(channels.values())[:20]]
    with serving(programs, "--tubes", tubes) as trigger:
        # With this stamp the counter of time rolls over within the event.
        trigger.send(packet(5, [fragment(trailing_edges + hits, stamp=0x800)]))
        assert trigger.decisions(1) == [pytest.approx((5, RING, 1, 0.646 - 177, -7.930, 184.6815), abs=0.002)]


def test_each_event_that_arrives_gets_one_decision(programs):
    def pair(first, stamp=1):
        return packet(first % 2**24, [fragment([], stamp), fragment([(1, 0, 4)], errors=1)])

    whole = pair(0)
    malformed = [b"", whole[:-4], whole[:3] + b"\x1d" + whole[4:], whole[:6] + b"\3" + whole[7:], b"\xff" * 60_000]
    with serving(programs) as trigger:
        trigger.send(pair(-2), pair(0), pair(0), *malformed, pair(8), pair(4), pair(4), pair(0, stamp=2))
        expected = [(first % 2**24 + odd, odd * UNREADABLE) for first in (-2, 0, 8, 4, 0) for odd in (0, 1)]
        assert [decision[:2] for decision in trigger.decisions(10)] == sorted(expected)
        counts = trigger.counts()
    assert counts.pop("events") == {"no_ring": 5, "ring": 0, "missed_deadline": 0, "unreadable": 5}
    faults = {"malformed_packets": 5, "repeated_packets": 2, "late_packets": 1, "lost_packets": 2, "lost_events": 4}
    assert counts == {"version": 1, "packets": 12, "unsent_decisions": 0, **faults}


@pytest.mark.parametrize("batch_size", [1, 1000])
def test_an_event_that_misses_its_deadline_is_accepted(programs, batch_size):
    """A batch of 1000 waits for longer than the deadline. For batches of one there is too little room."""
    options = ["--wait", 60_000_000, "--events-per-slice", batch_size, "-t", 1]
    with serving(programs, *options, deadline=200_000) as trigger:
        trigger.send(packet(0, [fragment([])] * 100))
        decisions = trigger.decisions(100)
        counts = trigger.counts()["events"]
    assert [decision[0] for decision in decisions] == list(range(100))
    missed = sum(decision[1] == MISSED_DEADLINE for decision in decisions)
    assert missed == counts["missed_deadline"] == 100 - counts["no_ring"] >= 98


def test_damaged_fragments_stay_within_their_words(checked_programs):
    generator = random.Random(1)
    fragments = [
        fragment([(generator.randrange(2560), 0, 4) for _ in range(generator.randrange(70))]) for _ in range(300)
    ]
    for words in fragments:
        words[generator.randrange(len(words))] ^= 1 << generator.randrange(32)
        del words[generator.choice([1000, 1000, generator.randint(1, 20)]) :]
    with serving(checked_programs, "--single") as trigger:
        for first in range(0, 300, 30):
            trigger.send(packet(first, fragments[first : first + 30]))
            assert [decision[0] for decision in trigger.decisions(30)] == list(range(first, first + 30))
        assert min(trigger.counts()["events"][verdict] for verdict in ("no_ring", "ring", "unreadable")) > 10


def test_sent_events_give_the_rings_of_their_table(programs):
    hits = output_of(programs / "blau-rings", "simulate", "-n", 50)
    expected = {
        row["event"]: row["radius"] for row in rows_of(output_of(programs / "blau-rings", "-", "--single", input=hits))
    }
    with serving(programs, "--single") as trigger:
        output_of(programs / "blau-rings", "send", "-n", 50, "--to", trigger.address[1])
        found = {decision[0]: decision[5] for decision in trigger.decisions(50) if decision[1] == RING}
    assert len(found) > 40 and found == pytest.approx(expected)


def test_the_benchmark_can_be_drawn(programs, tmp_path):
    options = ["--single", "-n", 50, "--seconds", 0.02, "--rate", 5000, "--deadline", 1_000_000]
    (tmp_path / "speed.csv").write_text(output_of(programs / "blau-rings", "benchmark", *options))
    output_of(sys.executable, ROOT / "examples/na62/plot.py", tmp_path / "speed.csv", tmp_path / "speed.png")
    assert (tmp_path / "speed.png").read_bytes().startswith(b"\x89PNG")
