"""Writes Blau's compact files of collisions. docs/collisions.md gives the format."""

import json
import math
import os
import struct
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from blau._core import Error
from blau.files import write_error
from blau.generate.record import FIRST_NUCLEUS, NEUTRINOS, NO_MOTHER, Collision, Particle

SIGNATURE = b"BLAUCOLL"
VERSION = 1
# Beyond this a particle stays in the beam pipe.
HIGHEST_ETA = 8
LOWEST_PT = 0.001  # GeV
STEPS_PER_UNIT = 4096
# Soft particles that are part of no narrow peak are rounded to this many steps, which saves a third of the space.
COARSE_STEP = 64
HARD_PT = 2000  # MeV
PARTICLES_IN_BLOCK = 1_000_000


@dataclass(frozen=True)
class Label:
    """What a block says of its collisions."""

    sample: str
    description: str
    # "proton-proton", "lead-lead", "gas-cell" or "beam-gas".
    beams: str
    generator: str
    # If the block holds bare decays: the sample that gives the rest of each collision.
    rest: str = ""


def pseudorapidity(particle: Particle) -> float:
    pt = math.hypot(particle.px, particle.py)
    return math.asinh(particle.pz / pt) if pt > LOWEST_PT else math.inf


def storable(particle: Particle) -> Particle:
    """A particle that decays along the beam may have daughters that are seen. It is tilted just enough to be stored."""
    if particle.flight is None or abs(pseudorapidity(particle)) < HIGHEST_ETA:
        return particle
    pt = 1.001 * max(LOWEST_PT, abs(particle.pz) / math.sinh(HIGHEST_ETA))
    azimuth = math.atan2(particle.py, particle.px)
    return replace(particle, px=pt * math.cos(azimuth), py=pt * math.sin(azimuth))


def stored_order(collision: Collision) -> list[int]:
    """The places of the particles that matter. Those without a mother come first, in rising eta, which packs well."""
    etas = [pseudorapidity(particle) for particle in collision]
    places = [
        place
        for place, particle in enumerate(collision)
        if abs(particle.code) not in NEUTRINOS and abs(particle.code) < FIRST_NUCLEUS and abs(etas[place]) < HIGHEST_ETA
    ]
    roots = sorted((place for place in places if collision[place].mother == NO_MOTHER), key=etas.__getitem__)
    return roots + [place for place in places if collision[place].mother != NO_MOTHER]


def byte_planes(values: NDArray[np.generic]) -> list[bytes]:
    """The lowest byte of every value, then the next, and so on."""
    return [plane.tobytes() for plane in values.view(np.uint8).reshape(-1, values.itemsize).T]


class Block:
    """Collisions on their way into one block of a file."""

    def __init__(self) -> None:
        self.sizes: list[int] = []
        self.rows: list[NDArray[np.float64]] = []
        # The number of each kind, by its code and by whether it has decayed and is signal; and its mass.
        self.kinds: dict[tuple[int, bool, bool], int] = {}
        self.masses: list[float] = []
        self.particles = 0

    def add(self, collision: Collision) -> None:
        collision = [storable(particle) for particle in collision]
        order = stored_order(collision)
        numbers = {place: number for number, place in enumerate([NO_MOTHER, *order])}
        rows = []
        for particle in (collision[place] for place in order):
            kind = self.kinds.setdefault((particle.code, particle.flight is not None, particle.signal), len(self.kinds))
            if kind == len(self.masses):
                self.masses.append(round(1000 * particle.mass, 3))
            mother, flight = numbers[particle.mother], particle.flight or 0
            precise = particle.precise or particle.signal or mother != 0 or flight != 0
            rows.append((kind, mother, flight, precise, particle.px, particle.py, particle.pz))
        self.sizes.append(len(rows))
        self.rows.append(np.array(rows, dtype=np.float64).reshape(-1, 7))
        self.particles += len(rows)

    def columns(self) -> list[NDArray[np.generic]]:
        kind, mother, flight, precise, px, py, pz = np.concatenate(self.rows).T
        pt = np.hypot(px, py)
        step = np.where((precise != 0) | (1000 * pt > HARD_PT), 1, COARSE_STEP)

        def rounded(steps: NDArray[np.float64]) -> NDArray[np.int64]:
            return np.asarray(np.round(steps / step) * step, dtype=np.int64)

        log_pt = rounded(np.log(1000 * pt) * STEPS_PER_UNIT).clip(0, 0xFFFF)
        eta = rounded((np.arcsinh(pz / pt) + HIGHEST_ETA) * STEPS_PER_UNIT).clip(0, 0xFFFF)
        azimuth = rounded(np.arctan2(py, px) / (2 * np.pi) * 0x10000)
        shorts = [column.astype("<u2") for column in (kind, log_pt, np.diff(eta, prepend=0), azimuth)]
        return [np.array(self.sizes, dtype="<u4"), *shorts, mother.astype("<u4"), flight.astype("<f4")]

    def encode(self, label: Label) -> bytes:
        kinds = [[*kind, mass] for kind, mass in zip(self.kinds, self.masses, strict=True)]
        header = asdict(label) | {"collisions": len(self.sizes), "particles": self.particles, "kinds": kinds}
        text = json.dumps(header, separators=(",", ":")).encode()
        packer = zlib.compressobj(9, strategy=zlib.Z_RLE)
        # A flush after each plane gives it a Huffman code of its own.
        planes = [plane for column in self.columns() for plane in byte_planes(column)]
        body = b"".join(packer.compress(plane) + packer.flush(zlib.Z_BLOCK) for plane in planes) + packer.flush()
        return SIGNATURE + struct.pack("<4I", VERSION, len(text), len(body), zlib.crc32(text + body)) + text + body


def encode(label: Label, collisions: Iterable[Collision], count: int) -> Iterator[bytes]:
    """The first `count` collisions, as blocks."""
    block = Block()
    for collision in islice(collisions, count):
        block.add(collision)
        if max(block.particles, len(block.sizes)) >= PARTICLES_IN_BLOCK:
            yield block.encode(label)
            block = Block()
    if block.sizes:
        yield block.encode(label)


def write(path: Path, blocks: Iterable[bytes]) -> None:
    """The file gets its name only when it is whole."""
    if path.suffix != ".collisions" or path.is_dir():
        raise Error(f"cannot write {path}. Name a file that ends in .collisions.")
    partial = path.with_name(f"{path.name}.{os.getpid()}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as file:
            file.writelines(blocks)
        partial.replace(path)
    except OSError as error:
        raise write_error(path, error) from None
    finally:
        with suppress(OSError):
            partial.unlink()
