"""Collisions that hold a given decay."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from blau._core import Error
from blau.generate import generators
from blau.generate.decays import Decay, Decayer, DecayReader, heads_for_detector
from blau.generate.record import (
    BOSONS,
    NO_MOTHER,
    Collision,
    Particle,
    family,
    graft,
    heaviest_quark,
    is_onium,
    select,
    turned_round,
    without,
)

TAU, D_S = 15, 431
# A signal decays inside the VELO: before this z, and within this distance of the beam, in mm.
LAST_Z, LAST_RADIUS = 500, 30
MOST_MISSES = 20_000

ULTRA_PERIPHERAL = ("J/psi -> mu+ mu-", "J/psi -> e+ e-", "rho0 -> pi+ pi-", "phi -> K+ K-")
# A meson that is made on a whole nucleus gets about hbar over its radius in each transverse direction, in GeV.
COHERENT_KICK = 0.045


@dataclass(frozen=True)
class Signal:
    # The decaying particle, and all that descends from it.
    chain: Collision
    rest: Collision

    def whole(self) -> Collision:
        collision = list(self.chain)
        graft(collision, self.rest)
        return collision


def open_flavour(code: int) -> int:
    """4 for charm and 5 for beauty, or else 0. Most taus come from the Ds, and have about its momentum."""
    quark = heaviest_quark(D_S if abs(code) == TAU else code)
    return quark if quark >= 4 and not is_onium(code) else 0


def production(decay: Decay) -> tuple[str, ...]:
    """Pythia's settings for collisions that are rich in the decaying particle."""
    code = abs(decay.code)
    if code in BOSONS:
        codes = " ".join(str(daughter.code) for daughter in decay.daughters)
        return (*generators.BOSON[code], f"{code}:onMode = off", f"{code}:onIfMatch = {codes}")
    if is_onium(code):
        return generators.ONIA[heaviest_quark(code)]
    # Charm is common enough as it comes, and Pythia's hard process for it makes collisions that are far too quiet.
    return generators.BEAUTY if open_flavour(code) == 5 else generators.INELASTIC


def can_stand_in(particle: Particle, code: int) -> bool:
    """Hadrons of one heavy flavour have much the same momenta, so a common one may be turned into a rare one."""
    if particle.mother != NO_MOTHER:
        return False
    if is_onium(code):
        return is_onium(particle.code) and heaviest_quark(particle.code) == heaviest_quark(code)
    if open_flavour(code):
        return open_flavour(particle.code) == open_flavour(code)
    if abs(code) > 100 and abs(code) not in generators.LEFT_TO_THE_DETECTOR:
        # Light resonances are not in the list. A kaon has about their momenta.
        return abs(particle.code) == 321
    return abs(particle.code) == abs(code)


def decays_in_velo(head: Particle) -> bool:
    reach = (head.flight or 0) / head.mass
    return reach * head.pz < LAST_Z and reach * math.hypot(head.px, head.py) < LAST_RADIUS


def force_below_boson(natural: Collision, decay: Decay, decayer: Decayer) -> Collision | None:
    """Keeps the boson's own decay, which has the right angles and radiation, and forces those of its daughters."""
    chain = natural[:1]
    waiting = list(decay.daughters)
    for place in (place for place, particle in enumerate(natural) if particle.mother == 0):
        branch: Collision | None = select(natural, family(natural, place))
        named = next((daughter for daughter in waiting if daughter.code == natural[place].code), None)
        if named is not None:
            waiting.remove(named)
            if named.daughters:
                branch = decayer.force(replace(natural[place], mother=NO_MOTHER), named)
            elif not heads_for_detector(natural[place]):
                return None
        if branch is None:
            return None
        graft(chain, branch, mother=0)
    return None if waiting else chain


def force_chain(natural: Collision, decay: Decay, decayer: Decayer) -> Collision | None:
    """What becomes of the first particle of `natural`, if it is made to decay so, or as the antiparticle would."""
    head = natural[0]
    if abs(decay.code) in BOSONS:
        return force_below_boson(natural, decay if head.code == decay.code else decayer.conjugate(decay), decayer)
    if decayer.random.random() < 0.5:
        decay = decayer.conjugate(decay)
    return decayer.force(Particle(decay.code, head.px, head.py, head.pz, decayer.table.mSel(decay.code)), decay)


def find_signal(collision: Collision, decay: Decay, decayer: Decayer) -> Signal | None:
    """Gives each candidate one try, as more would favour those that are seldom in the acceptance."""
    candidates = [place for place, particle in enumerate(collision) if can_stand_in(particle, decay.code)]
    decayer.random.shuffle(candidates)
    for place in candidates:
        face_forward = turned_round if collision[place].pz < 0 else list
        places = family(collision, place)
        chain = force_chain(face_forward(select(collision, places)), decay, decayer)
        if chain is not None and decays_in_velo(chain[0]):
            return Signal(marked(chain), face_forward(without(collision, places)))
    return None


def marked(chain: Collision) -> Collision:
    return [replace(particle, signal=True) for particle in chain]


def signals(collisions: Iterable[Collision], decay: Decay, decayer: Decayer) -> Iterator[Signal]:
    misses = 0
    for collision in collisions:
        signal = find_signal(collision, decay, decayer)
        misses = 0 if signal else misses + 1
        if signal:
            yield signal
        elif misses == MOST_MISSES:
            name = decayer.table.name(decay.code)
            raise Error(
                f"none of {misses} collisions gave that decay of {name} inside the VELO and the acceptance. Make such "
                "events with a generator of your own, and give them to 'blau simulate --hepmc'."
            )


def ultra_peripheral(decayer: Decayer) -> Iterator[Collision]:
    """One vector meson, made coherently by a photon, and nothing else."""
    reader, random = DecayReader(decayer.table), decayer.random
    decays = [reader.read(text) for text in ULTRA_PERIPHERAL]
    while True:
        for decay in decays:
            chain = None
            while chain is None:
                mass = decayer.table.mSel(decay.code)
                px, py = random.gauss(0, COHERENT_KICK), random.gauss(0, COHERENT_KICK)
                pz = math.hypot(mass, px, py) * math.sinh(random.uniform(1.5, 5))
                chain = decayer.force(Particle(decay.code, px, py, pz, mass), decay)
            yield marked(chain)
