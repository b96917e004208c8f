"""Real servers and clients. The trigger's truth is the command's own output, and the pulses' a loop in Python."""

import contextlib
import fcntl
import itertools
import mmap
import multiprocessing
import os
import random
import re
import select
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import time

import pytest
from conftest import BUILD, ROOT
from processes import output_of

sys.path.append(str(ROOT / "examples/offload"))
from blau_offload import Client, Refused, decode_kept_events, decode_results, encode_events  # noqa: E402

HARDWARE = ["--backend", os.environ.get("BLAU_TEST_BACKEND", "cpu"), "--threads", "2"]
SLOTS, SLOT_BYTES, MAX_CLIENTS = 16, 16 << 20, 64
AN_HOUR = 3_600_000
EVENTS = 24
FORK = multiprocessing.get_context("fork")


@pytest.fixture(autouse=True)
def no_hang(programs):
    """A reply that never comes would be waited for without end. The programs are built before the clock starts."""
    previous = signal.signal(signal.SIGALRM, lambda *_: pytest.fail("the test hangs"))
    signal.alarm(300)
    yield
    signal.alarm(0)
    signal.signal(signal.SIGALRM, previous)


@contextlib.contextmanager
def serving(program, *options, path=None, status=0):
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        path = path or f"{folder}/socket"
        with subprocess.Popen([program, path, *HARDWARE, *map(str, options)], stdout=subprocess.PIPE) as server:
            try:
                assert server.stdout.readline().decode() == f"Serving at {path}\n"
                server.path = path
                yield server
                server.terminate()
                server.last_words = server.communicate()[0].decode()
                assert server.returncode == status
                assert status != 0 or not os.path.exists(path)
            finally:
                server.kill()


@contextlib.contextmanager
def processes(*works):
    children = [FORK.Process(target=work) for work in works]
    try:
        for child in children:
            child.start()
        yield children
    finally:
        for child in children:
            child.kill()
            child.join()


def run_together(*works):
    with processes(*works) as children:
        for child in children:
            child.join()
        assert [child.exitcode for child in children] == [0] * len(works)


def ask(client, request):
    client.submit(request)
    return client.collect()


class RawClient:
    """Written from the README alone, and free to break its rules."""

    def __init__(self, path):
        self.socket = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self.socket.connect(path)
        greeting, (self.file,), _, _ = socket.recv_fds(self.socket, 200_000, 1)
        assert struct.unpack_from("<4sIII", greeting) == (b"BOFF", 1, SLOTS, SLOT_BYTES)
        self.memory = mmap.mmap(self.file, 2 * SLOTS * SLOT_BYTES)

    def write(self, slot, data, offset=0):
        start = 2 * slot * SLOT_BYTES + offset
        self.memory[start : start + len(data)] = data

    def submit(self, slot, request):
        self.write(slot, request)
        self.socket.send(struct.pack("<II", slot, len(request)))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()
        self.memory.close()
        os.close(self.file)


def waveforms(seed, count):
    draw = random.Random(seed)
    thresholds = [[], [0], [50], [90]]
    return [[draw.choices(range(100), k=draw.randrange(300)), draw.choice(thresholds)] for _ in range(count)]


def true_pulses(samples, threshold):
    if not threshold:
        return ["no_threshold"], []
    inner = enumerate(samples[1:-1], 1)
    return [], [(at, height) for at, height in inner if height > max(samples[at - 1], samples[at + 1], *threshold)]


def pulses_in(client, reply):
    return [
        (each.errors, list(struct.iter_unpack("<II", each.tables["pulses"]))) for each in decode_results(client, reply)
    ]


class PulseCase:
    """Some requests, and how to tell that a reply is right."""

    program = "blau-offload-pulses"

    def __init__(self):
        self.events = [waveforms(seed, count) for seed, count in enumerate([1, 5, 40, 2, 17, 3])]
        self.requests = [encode_events(events) for events in self.events]

    def check(self, client, item, reply):
        assert pulses_in(client, reply) == [true_pulses(*event) for event in self.events[item]]


def pieces_of(path, size_at, unit):
    data, pieces = path.read_bytes(), []
    while data:
        size = unit * struct.unpack_from("<I", data, size_at)[0]
        pieces.append(data[:size])
        data = data[size:]
    return pieces


def banks_of(record):
    banks, place = {}, 48
    while place < len(record):
        length, kind = struct.unpack_from("<HB", record, place + 2)
        banks[kind] = record[place + 8 : place + length]
        place += (length + 3) // 4 * 4
    return banks


def event_number(record):
    return struct.unpack_from("<Q", banks_of(record)[16], 32)[0]


def simulate(path, *options):
    output_of(BUILD / "bin/blau", "simulate", "--sample", "bs_jpsiphi", "--pileup", 1, "-o", path, *options)
    return pieces_of(path, 4, 4) if path.suffix == ".mep" else pieces_of(path, 0, 1)


class TriggerCase:
    """The same events as packets of three, and as single records."""

    program = "blau-offload"

    def __init__(self, folder):
        self.packets, self.records = folder / "events.mep", folder / "events.mdf"
        self.requests, self.expected = [], []
        for path, each, options in [(self.records, 1, []), (self.packets, 3, ["--packing-factor", 3])]:
            requests = simulate(path, "--no-truth", "-n", EVENTS, *options)
            if path == self.records:
                numbers = [event_number(record) for record in requests]
            output_of(BUILD / "bin/blau", "--backend", "cpu", path, "--output-file", folder / f"kept{each}.mdf")
            kept = {event_number(record): record for record in pieces_of(folder / f"kept{each}.mdf", 0, 1)}
            assert 5 < len(kept) < EVENTS
            self.requests += requests
            for first in range(0, EVENTS, each):
                own = enumerate(numbers[first : first + each])
                self.expected.append([(index, kept[number]) for index, number in own if number in kept])

    def check(self, client, item, reply):
        kept = list(decode_kept_events(client, reply))
        assert [(event.index, event.record) for event in kept] == self.expected[item]
        for event in kept:
            banks = banks_of(event.record)
            assert event.routing_bits == struct.unpack_from("<I", banks[53])[0]
            reports = [word for (word,) in struct.iter_unpack("<I", banks[17][12:])]
            assert event.lines == [client.described("line")[(word >> 16) - 1] for word in reports if word & 1] != []


@pytest.fixture(scope="module")
def pulses():
    return PulseCase()


@pytest.fixture(scope="module")
def trigger(tmp_path_factory):
    return TriggerCase(tmp_path_factory.mktemp("offload"))


@pytest.fixture(scope="module", params=["pulses", "trigger"])
def case(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
def server(programs, case):
    """It must outlast all that the tests do to it."""
    with serving(programs / case.program, "--events-per-slice", 16) as process:
        yield process


def check_requests(path, case, seed=0, count=SLOTS):
    items = random.Random(seed).choices(range(len(case.requests)), k=count)
    with Client(path) as client:
        for item in items:
            client.submit(case.requests[item])
        for item in items:
            case.check(client, item, client.collect())


def damaged(request, draw):
    data = bytearray(request)
    for _ in range(draw.choice([1, 1, 3, 30])):
        data[draw.randrange(min(len(data), draw.choice([16, 200, 6000, len(data)])))] = draw.randrange(256)
    return bytes(data[: draw.choice([len(data)] * 5 + [draw.randrange(len(data))])])


def check_among_rubbish(path, case, rounds):
    draw, refusals = random.Random(1), 0
    with Client(path) as good, Client(path) as bad:
        for _ in range(rounds):
            item = draw.randrange(len(case.requests))
            for _ in range(4):
                bad.submit(damaged(case.requests[item], draw))
            good.submit(case.requests[item])
            case.check(good, item, good.collect())
            while bad.in_flight:
                try:
                    bad.collect()
                except Refused:
                    refusals += 1
        assert 0 < refusals < 4 * rounds
        case.check(bad, 0, ask(bad, case.requests[0]))


def test_each_reply_equals_a_direct_run(server, case):
    with Client(server.path) as client:
        for item, request in enumerate(case.requests):
            case.check(client, item, ask(client, request))
    run_together(*[lambda seed=seed: check_requests(server.path, case, seed, 8) for seed in range(16)])


@pytest.mark.parametrize("kind", ["pulses", "seeds", "packets", "records"])
def test_sixteen_cpp_clients_get_the_replies_of_a_direct_run(programs, trigger, kind):
    command = {
        "pulses": ["blau-offload-pulses"],
        "seeds": ["blau-offload-atlas", "--job", "seeds"],
        "packets": ["blau-offload", trigger.packets],
        "records": ["blau-offload", trigger.records],
    }[kind]
    printed = output_of(programs / command[0], "benchmark", *command[1:], *HARDWARE, "--seconds", 0.05)
    assert re.search(r"16 clients: [1-9]\d* events a second", printed)


def test_served_pixel_clusters_are_those_of_the_command(programs, tmp_path):
    command, table = programs / "blau-pixel-clusters", tmp_path / "pixels.csv"
    table.write_text(output_of(command, "simulate", "--events", 3))

    def rows_of(text):
        return sorted({tuple(map(int, line.split(",")[:4])) for line in text.splitlines()[1:]})

    streams = [[0x48530001] for _ in range(3)]
    for (event, module), pixels in itertools.groupby(rows_of(table.read_text()), lambda row: row[:2]):
        streams[event] += [0x80000000 + module, *(column << 10 | row for _, _, column, row in pixels)]
    with serving(programs / "blau-offload-atlas") as process, Client(process.path) as client:
        results = list(decode_results(client, ask(client, encode_events([[words] for words in streams]))))
    served = {
        (event, module, column // 64, row // 64)
        for event, result in enumerate(results)
        for module, _, column, row in struct.iter_unpack("<4H", result.tables["pixel_clusters"])
    }
    assert len(served) > 1000 and sorted(served) == rows_of(output_of(command, table, *HARDWARE))


@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP])
def test_a_client_that_dies_or_stalls_harms_no_other(server, case, fate):
    def fall():
        client = RawClient(server.path)
        for slot in range(SLOTS - 1):
            client.submit(slot, case.requests[0])
        client.write(SLOTS - 1, case.requests[1][:100])
        os.kill(os.getpid(), fate)

    def resume():
        with Client(server.path) as client:
            client.submit(case.requests[1])
            os.kill(os.getpid(), signal.SIGSTOP)
            case.check(client, 1, client.collect())

    def signal_that_hit(child):
        return os.waitid(os.P_PID, child.pid, os.WEXITED | os.WSTOPPED | os.WNOWAIT).si_status

    with processes(resume) as (sleeper,), processes(fall) as (fallen,):
        assert (signal_that_hit(sleeper), signal_that_hit(fallen)) == (signal.SIGSTOP, fate)
        check_requests(server.path, case)
        os.kill(sleeper.pid, signal.SIGCONT)
        sleeper.join()
        assert sleeper.exitcode == 0


def test_rubbish_harms_no_other(server, case):
    check_among_rubbish(server.path, case, 40)


def test_a_request_that_changes_while_it_is_served_harms_no_other(server, case):
    request, draw = case.requests[-1], random.Random(2)
    with Client(server.path) as good, RawClient(server.path) as bad:
        for _ in range(30):
            bad.submit(0, request)
            good.submit(request)
            while not select.select([bad.socket], [], [], 0)[0]:
                bad.write(0, draw.randbytes(4), draw.randrange(len(request)))
            assert len(bad.socket.recv(100)) == 12
            case.check(good, len(case.requests) - 1, good.collect())


@pytest.mark.parametrize("notice", [(SLOTS, 4), (0, SLOT_BYTES + 1), (0,), (0, 4, 0)])
def test_a_client_that_breaks_the_protocol_is_disconnected(server, case, notice):
    with RawClient(server.path) as client:
        client.socket.send(struct.pack(f"<{len(notice)}I", *notice))
        assert client.socket.recv(100) == b""
    check_requests(server.path, case, count=2)


def test_a_client_that_never_reads_is_disconnected(server, case):
    with RawClient(server.path) as client, pytest.raises(ConnectionError):
        while True:
            client.submit(0, b"")
    check_requests(server.path, case, count=2)


def test_a_client_cannot_take_its_memory_away(server):
    with RawClient(server.path) as client:
        with pytest.raises(PermissionError):
            os.ftruncate(client.file, 0)
        with pytest.raises(PermissionError):
            fcntl.fcntl(client.file, fcntl.F_ADD_SEALS, fcntl.F_SEAL_WRITE)


def test_the_checked_build_gives_the_same_bytes_among_rubbish(checked_programs, case):
    with serving(checked_programs / case.program, "--backend", "cpu", "--events-per-slice", 7) as process:
        check_requests(process.path, case, count=6)
        check_among_rubbish(process.path, case, 8)


def test_the_requests_of_several_clients_fill_one_batch(programs, case):
    with serving(programs / case.program, "--events-per-slice", 4, "--wait", AN_HOUR) as process:
        run_together(*[lambda: case.check(client := Client(process.path), 0, ask(client, case.requests[0]))] * 8)
    assert process.last_words == "Ran 2 batches\n"


def test_a_busy_slot_cannot_be_submitted_again(programs, pulses):
    with serving(programs / pulses.program, "--wait", AN_HOUR) as process, RawClient(process.path) as client:
        for _ in range(2):
            client.submit(3, pulses.requests[0])
        assert client.socket.recv(100) == b""


def test_a_request_that_the_trigger_refuses_takes_no_other_with_it(programs, trigger, tmp_path):
    other_geometry = simulate(tmp_path / "up.mdf", "--no-truth", "-n", 8, "--pileup", 0.5, "--polarity", "up")
    # The last bank names the geometry. Cut short, it has the same layout, but the trigger cannot read it.
    good = trigger.requests[0]
    start = len(good) - 8 - len(banks_of(good)[250])
    cut = struct.pack("<3I", *[start + 20] * 3) + good[12 : start + 2] + struct.pack("<H", 20) + good[start + 4 :][:16]
    with serving(programs / trigger.program, "--events-per-slice", 8, "--wait", AN_HOUR) as process:
        client = Client(process.path)
        # The trigger refuses a packet whose first four events it cannot read.
        for request in [*[cut] * 4, *[good] * 4]:
            client.submit(request)
        for _ in range(4):
            with pytest.raises(Refused, match="cannot read"):
                client.collect()
        for _ in range(4):
            trigger.check(client, 0, client.collect())
        for request in other_geometry:
            client.submit(request)
        for _ in other_geometry:
            with pytest.raises(Refused, match="not simulated on the nominal geometry"):
                client.collect()
        client.close()


def test_requests_past_the_limits_are_refused(programs, pulses):
    with serving(programs / pulses.program) as process, Client(process.path) as client:
        assert client.described("input") == ["raw_waveform", "raw_threshold"]
        with pytest.raises(ValueError, match=f"may have {SLOT_BYTES} bytes"):
            client.submit(bytes(SLOT_BYTES + 1))
        # Its reply has as many bytes of pulses as it has of samples, and the errors' names are more.
        comb = encode_events([[[0, 1] * 30_000, [0]]])[4:]
        large_reply = struct.pack("<I", 68 + 30_000) + comb * 68 + bytes(8 * 30_000)
        for request, cause in [
            (b"", "shorter than"),
            (encode_events([]), "has 0 events"),
            (encode_events([[[], []]] * 65_536), "Send 1 to 65535"),
            (encode_events([[[1], [2], [3]]]), "Give each event 2 inputs"),
            (large_reply, "the reply would pass the limit"),
        ]:
            with pytest.raises(Refused, match=cause):
                ask(client, request)
        reply = ask(client, encode_events([[[0, 9] * 40_000, [1]], [[0, 9, 0], [1]]]))
        assert pulses_in(client, reply) == [(["event_too_large"], []), ([], [(1, 9)])]


def test_the_places_of_clients_are_limited_and_come_back(programs, pulses):
    with serving(programs / pulses.program) as process, contextlib.ExitStack() as clients:
        for _ in range(MAX_CLIENTS - 1):
            clients.enter_context(Client(process.path))
        has_connected = FORK.Event()
        with processes(lambda: (Client(process.path), has_connected.set(), signal.pause())):
            has_connected.wait()
            with pytest.raises(ConnectionRefusedError, match="64 clients, which is its limit"):
                Client(process.path)
        while True:
            with contextlib.suppress(ConnectionRefusedError):
                return check_requests(process.path, pulses)
            time.sleep(0.01)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as other users")
def test_only_the_servers_user_and_those_named_may_connect(programs, pulses):
    def connect_as(user, refusal=None):
        os.setuid(user)
        with pytest.raises(OSError, match=refusal) if refusal else contextlib.nullcontext():
            check_requests(process.path, pulses)

    with serving(programs / pulses.program) as process:
        run_together(lambda: connect_as(60001, "Permission denied"))
        os.chmod(process.path, 0o666)
        run_together(lambda: connect_as(60001, "user 60001 may not connect"))
    with serving(programs / pulses.program, "--allow-user", 60001) as process:
        run_together(lambda: connect_as(60001), lambda: connect_as(60002, "user 60002 may not connect"))


def test_clients_learn_that_the_server_has_died_and_another_takes_its_place(programs, pulses, tmp_path):
    program = programs / pulses.program
    with serving(program, "--wait", AN_HOUR, status=-signal.SIGKILL) as first, Client(first.path) as client:
        assert "in use by another server" in output_of(program, first.path, *HARDWARE, status=2)
        client.submit(pulses.requests[0])
        first.kill()
        first.wait()
        with pytest.raises(ConnectionError, match="has closed the connection"):
            client.collect()
        with serving(program, path=first.path):
            check_requests(first.path, pulses)

    (tmp_path / "notes").write_text("kept")
    assert "is no socket" in output_of(program, tmp_path / "notes", *HARDWARE, status=2)
    assert (tmp_path / "notes").read_text() == "kept"


def test_the_client_refuses_another_version():
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
        listener.bind(f"{folder}/socket")
        listener.listen()

        def greet():
            listener.accept()[0].send(struct.pack("<4sIII", b"BOFF", 2, SLOTS, SLOT_BYTES))

        with processes(greet), pytest.raises(ConnectionError, match="does not speak version 1"):
            Client(f"{folder}/socket")
