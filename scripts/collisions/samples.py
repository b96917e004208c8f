"""The named samples, and the two collections that are made of them: the embedded library and the cache."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice, tee
from pathlib import Path

import generators
from collision_file import Label, encode, stored_order, write
from decays import Decayer, DecayReader
from record import Collision
from signals import Signal, production, signals, ultra_peripheral


@dataclass(frozen=True)
class Sample:
    # For a signal, its decay.
    description: str
    # How many collisions the embedded library holds.
    in_library: int = 0
    beams: str = "proton-proton"
    # Pythia's. A signal has none: they follow from its decay.
    settings: tuple[str, ...] = ()
    # In the library, signals of one family share the rest of their collisions.
    family: str = ""


def signal(decay: str, family: str) -> Sample:
    return Sample(decay, 800, family=family)


SAMPLES = {
    "minbias": Sample("Minimum bias: proton-proton collisions as they come", 7800, settings=generators.MINIMUM_BIAS),
    "bs_phiphi": signal("B_s0 -> [phi -> K+ K-] [phi -> K+ K-]", "beauty"),
    "bs_jpsiphi": signal("B_s0 -> [J/psi -> mu+ mu-] [phi -> K+ K-]", "beauty"),
    "bs_gammagamma": signal("B_s0 -> gamma gamma", "beauty"),
    "b0_kstmumu": signal("B0 -> [K*0 -> K+ pi-] mu+ mu-", "beauty"),
    "b0_kstee": signal("B0 -> [K*0 -> K+ pi-] e+ e-", "beauty"),
    "bu_d0pi": signal("B+ -> [Dbar0 -> K+ pi-] pi+", "beauty"),
    "bu_jpsik_mumu": signal("B+ -> [J/psi -> mu+ mu-] K+", "beauty"),
    "bu_jpsik_ee": signal("B+ -> [J/psi -> e+ e-] K+", "beauty"),
    "d0_kpi": signal("D0 -> K- pi+", "charm"),
    "ds_kkpi": signal("D_s+ -> K+ K- pi+", "charm"),
    "ks_mumu": signal("K_S0 -> mu+ mu-", "strange"),
    "z_mumu": signal("Z0 -> mu+ mu-", "z"),
    "pbpb": Sample("Lead-lead at 5.36 TeV for each pair of nucleons", 16, "lead-lead", generators.LEAD_LEAD),
    "pbpb_upc": Sample("Ultra-peripheral lead-lead: one coherent J/psi, rho or phi", 400, "lead-lead"),
    "smog2_argon": Sample("A proton on argon in the SMOG2 cell", 300, "gas-cell", generators.PROTON_ARGON),
    "beam_gas": Sample("One beam alone, on hydrogen in the beam pipe", 300, "beam-gas", generators.PROTON_HYDROGEN),
}
RESTS_IN_LIBRARY = {"beauty": 150, "charm": 80, "strange": 40, "z": 40}

# Users' seeds, the library's and the caches' do not overlap, so neither do their collisions.
HIGHEST_SEED = 99_999_999
LIBRARY_SEED, SIGNAL_SEED, CACHE_SEED, DECAY_SEEDS = 100_000_000, 150_000_000, 200_000_000, 300_000_000
COLLISIONS_IN_CACHE_FILE = 10_000


def make_decayer(seed: int) -> Decayer:
    return Decayer(DECAY_SEEDS + 2 * seed)


def label_of(name: str, sample: Sample, seed: int) -> Label:
    return Label(name, sample.description, sample.beams, f"{generators.version()}, seed {seed}")


def generate(sample: Sample, seed: int) -> Iterator[Collision]:
    """Whole collisions, each of them new."""
    if sample.settings:
        collisions = generators.collide(generators.start(sample.settings, seed))
        # Only a pile-up counts the collisions that leave nothing to see.
        return collisions if sample.beams == "proton-proton" else filter(stored_order, collisions)
    decayer = make_decayer(seed)
    if sample.beams == "lead-lead":
        return ultra_peripheral(decayer)
    decay = DecayReader(decayer.table).read(sample.description)
    collisions = generators.collide(generators.start(production(decay), seed))
    return (found.whole() for found in signals(collisions, decay, decayer))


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
