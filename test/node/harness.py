"""A producer and a reader of files that are written from docs/node.md alone, and the node as a process."""

import json
import os
import re
import signal
import socket
import struct
import subprocess
import time
import urllib.request
from pathlib import Path

import pytest
from processes import completed

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ.get("BLAU_BUILD", ROOT / "build"))
BLAU = BUILD / "bin/blau"
BACKEND = os.environ.get("BLAU_TEST_BACKEND", "cpu")
EVENTS = 12
ODIN = 16

needs_samples = pytest.mark.skipif(
    "BLAU_TEST_DATA" not in os.environ, reason="Set BLAU_TEST_DATA to the folder of LHCb's samples"
)


def blau(*arguments, status=0):
    return completed(BLAU, *arguments, status=status, timeout=120)


def contents(folder, pattern="*"):
    return {path.name: path.read_bytes() for path in folder.glob(pattern)}


def keys_in(tree):
    """Every path of keys in some JSON. A list's first entry stands for all."""
    if isinstance(tree, list) and tree:
        return keys_in(tree[0])
    branches = tree.items() if isinstance(tree, dict) else []
    return {(key, *rest) for key, branch in branches for rest in {(), *keys_in(branch)}}


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not (outcome := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return outcome


def write_menu(path, routing_bits=(), **cuts):
    lines = [{"name": name, "on": "event", "cut": cut} for name, cut in cuts.items()]
    bits = [{"bit": bit, "pattern": pattern} for bit, pattern in routing_bits]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"version": 1, "steps_of": "hlt1_pp_forward", "lines": lines, "routing_bits": bits}))
    return path


def numbers_in(packet):
    return range(EVENTS * packet, EVENTS * (packet + 1))


def source_places(packet):
    (sources,) = struct.unpack_from("<H", packet, 2)
    return [4 * word for word in struct.unpack_from(f"<{sources}I", packet, 8 + (2 * sources + 3) // 4 * 4)]


def numbered(template, packet, run=1):
    """The template, in which the events and their orbits have the numbers of that packet."""
    data = bytearray(template.read_bytes())
    odin = source_places(data)[0] + 20 + 3 * EVENTS
    for place, number in enumerate(numbers_in(packet)):
        struct.pack_into("<I", data, odin + 40 * place, run)
        struct.pack_into("<IQ", data, odin + 40 * place + 28, number, number)
    return bytes(data)


def kept_of(packets, divisor=3):
    return [number for packet in packets for number in numbers_in(packet) if number % divisor == 0]


def records(path):
    """The banks of each record, as (type, payload). It fails unless the file is whole."""
    data, start = memoryview(path.read_bytes()), 0
    while start < len(data):
        (size,) = set(struct.unpack_from("<3I", data, start))
        place, banks = start + 48, []
        while place < start + size:
            magic, length, kind = struct.unpack_from("<HHB", data, place)
            assert magic == 0xCBCB
            banks.append((kind, bytes(data[place + 8 : place + length])))
            place += (length + 3) // 4 * 4
        assert place == start + size <= len(data)
        start = place
        yield banks


def event_numbers(files):
    return [struct.unpack_from("<Q", dict(banks)[ODIN], 32)[0] for path in files for banks in records(path)]


def frame(number, size, producer=7, magic=b"BPKT", version=1):
    return struct.pack("<4sIQQQ", magic, version, producer, number, size)


def fetch(url):
    """Past any proxy that the environment names."""
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=60) as answer:
        return answer.read().decode()


class Producer:
    def __init__(self, node, template, name=7):
        self.socket = socket.create_connection(("127.0.0.1", node.port), timeout=60)
        self.template, self.name = template, name

    def send_bytes(self, number, data):
        self.socket.sendall(frame(number, len(data), self.name) + data)

    def send(self, numbers, run=1):
        for number in numbers:
            self.send_bytes(number, numbered(self.template, number, run))

    def receipt(self):
        """Its number, and whether the packet was refused. None once the node has hung up."""
        data = b""
        try:
            while len(data) < 16 and (more := self.socket.recv(16 - len(data))):
                data += more
        except ConnectionResetError:
            return None
        if not data:
            return None
        magic, is_refused, number = struct.unpack("<4sIQ", data)
        assert magic == b"BACK"
        return number, bool(is_refused)

    def deliver(self, numbers, run=1):
        self.send(numbers, run)
        assert [self.receipt() for _ in numbers] == [(number, False) for number in numbers]


class Node:
    def __init__(self, folder, menu, options, waits_for="State: RUNNING", **how):
        self.output, self.summary_file, self.log_file = folder / "kept", folder / "summary.json", folder / "node.log"
        command = [BLAU, "node", "--listen", 0, "--buffer", 8, "--sequence", menu, "-o", self.output]
        command += ["--backend", BACKEND, "-t", 1, "--events-per-slice", 8, "--summary", self.summary_file, *options]
        with self.log_file.open("w") as log:
            self.process = subprocess.Popen(list(map(str, command)), stdout=log, stderr=log, **how)
        self.wait_for(waits_for)

    @property
    def log(self):
        return self.log_file.read_text()

    @property
    def port(self):
        return int(re.search(r"packets at 127.0.0.1:(\d+)", self.log)[1])

    @property
    def url(self):
        return re.search(r"Monitoring at (http://127.0.0.1:\d+/)", self.log)[1]

    def metrics(self):
        """Each value, by the text before it."""
        samples = [line.rsplit(" ", 1) for line in fetch(self.url + "metrics").split("\n") if line.startswith("blau_")]
        return {name.removeprefix("blau_"): float(value) for name, value in samples}

    def wait_for(self, text):
        wait_until(lambda: self.process.poll() is not None or text in self.log)
        assert text in self.log, self.log

    def wait(self, status):
        assert self.process.wait(60) == status, self.log

    def end(self, status=0):
        self.process.send_signal(signal.SIGTERM)
        self.wait(status)
        assert not list(self.output.glob("*.partial"))
        return json.loads(self.summary_file.read_text())

    def files(self, pattern="*"):
        return sorted(self.output.glob(f"{pattern}.mdf"))

    def kept(self, pattern="*"):
        return event_numbers(self.files(pattern))
