"""The named samples, and how the collisions of each are made."""

from collections.abc import Iterator
from dataclasses import dataclass

from blau.generate import generators
from blau.generate.collision_file import Label, stored_order
from blau.generate.decays import Decayer, DecayReader
from blau.generate.record import Collision
from blau.generate.signals import production, signals, ultra_peripheral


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

# Users' seeds, the library's and the caches' do not overlap, so neither do their collisions.
HIGHEST_SEED = 99_999_999
LIBRARY_SEED, SIGNAL_SEED, CACHE_SEED, DECAY_SEEDS = 100_000_000, 150_000_000, 200_000_000, 300_000_000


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
