"""The collisions that Blau's maintainers keep: the built-in library, and the caches. scripts/collisions makes them."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, tee
from pathlib import Path

from blau.generate import generators
from blau.generate.collision_file import encode, write
from blau.generate.decays import DecayReader
from blau.generate.samples import (
    CACHE_SEED,
    LIBRARY_SEED,
    SAMPLES,
    SIGNAL_SEED,
    Sample,
    generate,
    label_of,
    make_decayer,
)
from blau.generate.signals import Signal, production, signals

RESTS_IN_LIBRARY = {"beauty": 150, "charm": 80, "strange": 40, "z": 40}
COLLISIONS_IN_CACHE_FILE = 10_000


def members_of(family: str) -> dict[str, Sample]:
    return {name: sample for name, sample in SAMPLES.items() if sample.family == family}


def family_signals(family: str, seed: int) -> Iterator[tuple[str, Sample, Iterator[Signal]]]:
    """Pythia's collisions take most of the time, so the samples of a family force their decays in the same ones."""
    decayer = make_decayer(seed)
    reader = DecayReader(decayer.table)
    members = members_of(family)
    decays = [reader.read(sample.description) for sample in members.values()]
    sources = tee(generators.collide(generators.start(production(decays[0]), seed)), len(members))
    for (name, sample), decay, source in zip(members.items(), decays, sources, strict=True):
        yield name, sample, signals(source, decay, decayer)


def family_blocks(family: str, seed: int) -> Iterator[bytes]:
    """A decay takes a twentieth of the space of its collision, so the library has many decays and few rests."""
    rest = f"rest of {family}"
    for name, sample, source in family_signals(family, seed):
        found = list(islice(source, sample.in_library))
        yield from encode(replace(label_of(name, sample, seed), rest=rest), (one.chain for one in found), len(found))
    yield from encode(label_of(rest, Sample(""), seed), (one.rest for one in found), RESTS_IN_LIBRARY[family])


def library_blocks() -> Iterator[bytes]:
    families = set()
    for seed, (name, sample) in enumerate(SAMPLES.items(), LIBRARY_SEED):
        print(f"Making {name}", file=sys.stderr)
        if not sample.family:
            yield from encode(label_of(name, sample, seed), generate(sample, seed), sample.in_library)
        elif sample.family not in families:
            families.add(sample.family)
            yield from family_blocks(sample.family, seed)


def fill_cache(folder: Path, count: int) -> None:
    """Minimum bias for training and for checking, in turn. Files that are there already stay, so it can resume."""
    sample = SAMPLES["minbias"]
    pythia = generators.start(sample.settings, CACHE_SEED)
    for number in range(-(-count // COLLISIONS_IN_CACHE_FILE)):
        path = folder / ("training", "checking")[number % 2] / f"minbias-{number // 2:04}.collisions"
        if path.exists():
            continue
        seed = CACHE_SEED + 1 + number
        pythia.rndm.init(seed)
        write(path, encode(label_of("minbias", sample, seed), generators.collide(pythia), COLLISIONS_IN_CACHE_FILE))
        print(f"Wrote {path}", file=sys.stderr)


def fill_signal_cache(folder: Path, count: int) -> None:
    """Every signal sample anew, for checking what was trained on the library's. It resumes by whole families."""
    for seed, family in enumerate(RESTS_IN_LIBRARY, SIGNAL_SEED):
        if all((folder / f"{name}.collisions").exists() for name in members_of(family)):
            continue
        for name, sample, source in family_signals(family, seed):
            path = folder / f"{name}.collisions"
            write(path, encode(label_of(name, sample, seed), (found.whole() for found in source), count))
            print(f"Wrote {path}", file=sys.stderr)
