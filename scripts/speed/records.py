"""Cuts and joins MDF files."""

import math
import os
import struct
from collections.abc import Iterator
from pathlib import Path

HEADER_BYTES, CHECKSUM_START = 48, 16
TRUTH_BANK_TYPES = (32, 33)
WORD_MASK = 0xFFFFFFFF


def records_of(data: bytes) -> Iterator[memoryview]:
    """Blau has read the file before, so it is sound."""
    rest = memoryview(data)
    while rest:
        size = struct.unpack_from("<I", rest)[0]
        yield rest[:size]
        rest = rest[size:]


def checksum(data: bytes) -> int:
    """Jenkins' one-at-a-time hash of signed bytes."""
    state = 0
    for byte in memoryview(data).cast("b"):
        state = (state + byte) * 1025 & WORD_MASK
        state ^= state >> 6
    state = state * 9 & WORD_MASK
    return (state ^ state >> 11) * 32769 & WORD_MASK


def is_plain(record: memoryview) -> bool:
    compression, _, body = record[CHECKSUM_START : CHECKSUM_START + 3]
    return compression & 0xF == 0 and body == 1


def banks_of(record: memoryview) -> Iterator[memoryview]:
    """Each with its header, whose fifth byte is its type, and its padding."""
    rest = record[HEADER_BYTES:]
    while rest:
        stored = math.ceil(struct.unpack_from("<H", rest, 2)[0] / 4) * 4
        yield rest[:stored]
        rest = rest[stored:]


def with_body(record: bytes | memoryview, body: bytes, has_checksum: bool = False) -> bytes:
    covered = bytes(record[CHECKSUM_START:HEADER_BYTES]) + body
    size = CHECKSUM_START + len(covered)
    return struct.pack("<4I", size, size, size, checksum(covered) if has_checksum else 0) + covered


def without_truth(record: memoryview) -> bytes:
    banks = [bank for bank in banks_of(record) if bank[4] not in TRUTH_BANK_TYPES]
    return with_body(record, b"".join(banks), has_checksum=True)


def typical_ten(data: bytes) -> bytes:
    """The middle event of each tenth, by size. Ten at random would often be a fifth smaller or larger than the rest."""
    by_size = sorted(records_of(data), key=len)
    return b"".join(by_size[(2 * tenth + 1) * len(by_size) // 20] for tenth in range(10))


def write_copies(path: Path, data: bytes, copies: int) -> Path:
    """Waits for the disk, so that no measurement shares the machine with the writing."""
    at_once = max(1, min(copies, (64 << 20) // len(data)))
    block = data * at_once
    with path.open("wb") as file:
        for _ in range(copies // at_once):
            file.write(block)
        file.write(data * (copies % at_once))
        file.flush()
        os.fsync(file.fileno())
    return path
