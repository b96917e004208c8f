"""A client of Blau's offload servers. It needs only the standard library, and README.md describes its protocol."""

from __future__ import annotations

import mmap
import os
import socket
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

PROTOCOL = (b"BOFF", 1)
MAX_GREETING_BYTES = 200_000
GREETING = struct.Struct("<4sIII")
REQUEST_NOTICE = struct.Struct("<II")
REPLY_NOTICE = struct.Struct("<III")
WORD = struct.Struct("<I")


class Refused(Exception):
    """The server would not serve one request. The client can go on."""


class Client:
    """A connection to a server, for one thread at a time. A lost or refused connection is an OSError."""

    def __init__(self, socket_path: str | os.PathLike[str]) -> None:
        self.path = os.fspath(socket_path)
        self._submitted = self._collected = 0
        self._notices: dict[int, tuple[int, bool]] = {}
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        try:
            self._connect()
        except BaseException:
            self._socket.close()
            raise

    def _connect(self) -> None:
        try:
            self._socket.connect(self.path)
        except OSError as cause:
            remedy = "Start a server there, as this user or with --allow-user."
            raise type(cause)(f"{self.path}: {cause.strerror or cause}. {remedy}") from None
        message, files, _, _ = socket.recv_fds(self._socket, MAX_GREETING_BYTES, 1)
        try:
            if len(message) < GREETING.size:
                raise self._loss()
            magic, version, self._slots, self._slot_bytes = GREETING.unpack_from(message)
            if (magic, version) != PROTOCOL:
                remedy = "Use the server's own client."
                raise ConnectionError(f"{self.path} does not speak version 1 of the offload protocol. {remedy}")
            self._description = message[GREETING.size :].decode(errors="replace")
            if self._slots == 0:
                raise ConnectionRefusedError(f"{self.path}: {self._description}")
            self._memory = mmap.mmap(files[0], 2 * self._slots * self._slot_bytes)
        finally:
            for file in files:
                os.close(file)

    def _loss(self) -> ConnectionError:
        remedy = "See its output, and connect again."
        return ConnectionError(f"the server at {self.path} has closed the connection. {remedy}")

    def close(self) -> None:
        self._socket.close()
        self._memory.close()

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def described(self, key: str) -> list[str]:
        """What follows the key in each line of the service's description that starts with it."""
        return [line[len(key) + 1 :] for line in self._description.splitlines() if line.startswith(key + " ")]

    @property
    def in_flight(self) -> int:
        """The requests that were submitted and are not yet collected."""
        return self._submitted - self._collected

    @property
    def has_room(self) -> bool:
        return self.in_flight < self._slots

    def submit(self, request: bytes) -> None:
        """Copies the request to the shared memory, and returns at once."""
        if not self.has_room:
            raise RuntimeError("every slot holds a request. Collect one first.")
        if len(request) > self._slot_bytes:
            raise ValueError(f"a request may have {self._slot_bytes} bytes. Send fewer events in it.")
        slot = self._submitted % self._slots
        start = 2 * slot * self._slot_bytes
        self._memory[start : start + len(request)] = request
        try:
            self._socket.send(REQUEST_NOTICE.pack(slot, len(request)), socket.MSG_NOSIGNAL)
        except ConnectionError:
            raise self._loss() from None
        self._submitted += 1

    def collect(self) -> bytes:
        """Waits for the reply to the oldest request. Raises Refused."""
        if self.in_flight == 0:
            raise RuntimeError("no request waits for a reply. Submit one first.")
        oldest = self._collected % self._slots
        while oldest not in self._notices:
            try:
                slot, size, is_refused = REPLY_NOTICE.unpack(self._socket.recv(REPLY_NOTICE.size))
            except (ConnectionError, struct.error):
                raise self._loss() from None
            self._notices[slot] = size, bool(is_refused)
        size, is_refused = self._notices.pop(oldest)
        self._collected += 1
        start = (2 * oldest + 1) * self._slot_bytes
        reply = self._memory[start : start + size]
        if is_refused:
            raise Refused(reply.decode(errors="replace"))
        return reply


class _Reader:
    def __init__(self, message: bytes) -> None:
        self.message, self.place = message, 0

    def has_more(self) -> bool:
        return self.place < len(self.message)

    def word(self) -> int:
        self.place += WORD.size
        return WORD.unpack_from(self.message, self.place - WORD.size)[0]

    def block(self) -> bytes:
        size = self.word()
        start = self.place
        self.place += size + -size % WORD.size
        return self.message[start : start + size]


@dataclass
class EventResult:
    errors: list[str]
    tables: dict[str, bytes]
    """The bytes of the rows, for `struct.iter_unpack` or `numpy.frombuffer`."""


def encode_events(events: Sequence[Sequence[Sequence[int]]]) -> bytes:
    """Each event has its words in each of the raw tables that `client.described("input")` names."""
    blocks = (struct.pack(f"<I{len(words)}I", WORD.size * len(words), *words) for event in events for words in event)
    return WORD.pack(len(events)) + b"".join(blocks)


def decode_results(client: Client, reply: bytes) -> Iterator[EventResult]:
    """One for each event of a request to an engine."""
    tables = [line.rpartition(" ")[0] for line in client.described("table")]
    reader = _Reader(reply)
    while reader.has_more():
        yield EventResult(reader.block().decode().split(), {table: reader.block() for table in tables})


@dataclass
class KeptEvent:
    index: int
    """Its place in the request, from 0."""
    routing_bits: int
    lines: list[str]
    record: bytes


def decode_kept_events(client: Client, reply: bytes) -> Iterator[KeptEvent]:
    """Those of a request to LHCb's trigger that fired a line, in order."""
    names = client.described("line")
    reader = _Reader(reply)
    while reader.has_more():
        index, routing_bits = reader.word(), reader.word()
        lines = [names[line] for (line,) in WORD.iter_unpack(reader.block())]
        yield KeptEvent(index, routing_bits, lines, reader.block())
