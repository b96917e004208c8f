"""A collision as a plain list of particles, and how it is drawn out of Pythia's record. Units are GeV and mm."""

from dataclasses import dataclass, replace
from typing import Any

NO_MOTHER = -1
NEUTRINOS = (12, 14, 16)
BOSONS = (23, 24, 25)
LEPTONS = (11, 13)
LAST_QUARK, GLUON, PHI = 6, 21, 333
FIRST_NUCLEUS = 1_000_000_000
# A decay that is quicker than this has no vertex of its own.
SHORTEST_FLIGHT = 1e-4


@dataclass(slots=True)
class Particle:
    code: int
    px: float
    py: float
    pz: float
    mass: float
    # Its place in the same list, always before this particle.
    mother: int = NO_MOTHER
    # c times the proper time until it decayed, or None if it is left to the detector simulation.
    flight: float | None = None
    signal: bool = False
    # Whether it may be part of a narrow mass peak, which a rounded momentum would widen.
    precise: bool = False


Collision = list[Particle]


def heaviest_quark(code: int) -> int:
    """Of a hadron, and 0 for anything else."""
    digits = abs(code) % 10_000
    is_hadron = digits > 100 and digits // 10 % 10 != 0 and abs(code) < FIRST_NUCLEUS
    return max(digits // 1000, digits // 100 % 10) if is_hadron else 0


def is_onium(code: int) -> bool:
    return abs(code) % 10_000 // 10 in (44, 55) and abs(code) < 9_900_000


def is_remembered(entry: Any) -> bool:
    """Whether a decayed particle flies, or is an ancestor that truth names."""
    code = entry.id()
    matters = entry.tau0() > SHORTEST_FLIGHT or abs(code) in BOSONS or is_onium(code)
    # Each recoil makes a copy, and only the last one decays.
    return bool(matters and entry.iBotCopyId() == entry.index())


def extract(event: Any) -> Collision:
    """The final particles, and those of their ancestors that matter."""
    collision: Collision = []
    # For each entry: its own place in the collision, or else that of its nearest ancestor there.
    places = [NO_MOTHER] * event.size()
    codes = [0] * event.size()
    for index, entry in enumerate(event):
        code = codes[index] = entry.id()
        parent = entry.mother1()
        mother = places[index] = places[parent]
        if entry.isFinal():
            flight = None
        elif abs(code) > LAST_QUARK and code != GLUON and is_remembered(entry):
            flight = entry.tau()
        else:
            continue
        precise = abs(code) in LEPTONS or codes[parent] == PHI or heaviest_quark(codes[parent]) >= 4
        places[index] = len(collision)
        collision.append(Particle(code, entry.px(), entry.py(), entry.pz(), entry.m(), mother, flight, False, precise))
    return collision


def family(collision: Collision, head: int) -> list[int]:
    """The places of a particle and of all that descend from it."""
    places = [head]
    for place in range(head + 1, len(collision)):
        if collision[place].mother in places:
            places.append(place)
    return places


def select(collision: Collision, places: list[int]) -> Collision:
    """Copies of the particles at those places. One whose mother is not among them has none."""
    moved = {old: new for new, old in enumerate(places)}
    return [replace(collision[old], mother=moved.get(collision[old].mother, NO_MOTHER)) for old in places]


def without(collision: Collision, places: list[int]) -> Collision:
    return select(collision, [place for place in range(len(collision)) if place not in places])


def graft(collision: Collision, branch: Collision, mother: int = NO_MOTHER) -> None:
    """Appends the branch. Those of its particles that have no mother get this one."""
    first = len(collision)
    for particle in branch:
        collision.append(replace(particle, mother=mother if particle.mother == NO_MOTHER else particle.mother + first))


def turned_round(collision: Collision) -> Collision:
    """The same collision with the beams exchanged."""
    return [replace(particle, px=-particle.px, pz=-particle.pz) for particle in collision]
