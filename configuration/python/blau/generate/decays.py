"""Decays that a user names: reading them, and making them happen."""

import difflib
import math
import random
import re
from dataclasses import dataclass, replace
from typing import Any

from blau._core import Error
from blau.generate import generators
from blau.generate.record import NEUTRINOS, Collision, Particle, extract, graft

EXAMPLE = "B_s0 -> [J/psi -> mu+ mu-] [phi -> K+ K-]"
MOST_DAUGHTERS = 8
FORCING = ("ParticleDecays:limitTau0 = off", "ParticleDecays:mixB = off")
# The angles from the beam, in radians, between which a particle heads for the detector.
ACCEPTANCE = (0.01, 0.4)


@dataclass(frozen=True)
class Decay:
    code: int
    # Without any, the particle decays as it does in nature.
    daughters: tuple["Decay", ...] = ()


class DecayReader:
    def __init__(self, table: Any) -> None:
        self.table = table
        self.codes: dict[str, int] = {}
        code = 1
        while code := table.nextId(code):
            if table.colType(code) == 0:
                self.codes |= {table.name(-code): -code} if table.hasAnti(code) else {}
                self.codes[table.name(code)] = code

    def read(self, text: str) -> Decay:
        words = re.findall(r"->|[][]|(?:(?!->)[^][\s])+", text.replace("\N{RIGHTWARDS ARROW}", "->"))
        try:
            decay = self.read_decay(words)
            if words:
                raise Error(f"'{words[0]}' is out of place. Write it like '{EXAMPLE}'.")
        except Error as error:
            raise Error(f"cannot make the decay '{text}': {error}") from None
        return decay

    def read_decay(self, words: list[str]) -> Decay:
        if words[1:2] != ["->"]:
            raise Error(f"a decay starts with a particle and an arrow. Write it like '{EXAMPLE}'.")
        code = self.find(words[0])
        del words[:2]
        daughters = []
        while words and words[0] not in ("]", "->"):
            word = words.pop(0)
            daughters.append(self.read_decay(words) if word == "[" else Decay(self.find(word)))
            if word == "[" and (not words or words.pop(0) != "]"):
                raise Error(f"a bracket is not closed. Write it like '{EXAMPLE}'.")
        return Decay(code, tuple(daughters)) if words[:1] == ["->"] else self.checked(Decay(code, tuple(daughters)))

    def find(self, name: str) -> int:
        if name not in self.codes:
            close = difflib.get_close_matches(name, self.codes, n=4, cutoff=0.5)
            advice = f"Did you mean {' or '.join(close)}?" if close else f"Use its names, as in '{EXAMPLE}'."
            raise Error(f"Pythia has no particle '{name}'. {advice}")
        return self.codes[name]

    def checked(self, decay: Decay) -> Decay:
        table, name = self.table, self.table.name(decay.code)
        codes = [daughter.code for daughter in decay.daughters]
        if not 2 <= len(codes) <= MOST_DAUGHTERS:
            raise Error(f"give {name} from 2 to {MOST_DAUGHTERS} daughters, with spaces between them.")
        if sum(table.chargeType(code) for code in codes) != table.chargeType(decay.code):
            raise Error(f"the charges of the daughters of {name} do not add up to its own. Check their signs.")
        if sum(table.m0Min(code) for code in codes) >= max(table.m0(decay.code), table.m0Max(decay.code)):
            raise Error(f"the daughters of {name} are heavier than it is. Check their names.")
        return decay


def heads_for_detector(particle: Particle) -> bool:
    angle = math.atan2(math.hypot(particle.px, particle.py), particle.pz)
    return abs(particle.code) in NEUTRINOS or ACCEPTANCE[0] < angle < ACCEPTANCE[1]


class Decayer:
    """Decays single particles. Forcing spoils a Pythia's table of decays, so a second one does the natural ones."""

    def __init__(self, seed: int) -> None:
        self.forcing = generators.start((*generators.DECAYS_ONLY, *FORCING), seed)
        self.natural = generators.start(generators.DECAYS_ONLY, seed + 1)
        self.table = self.natural.particleData
        self.random = random.Random(seed)

    def conjugate(self, decay: Decay) -> Decay:
        return Decay(self.table.antiId(decay.code), tuple(self.conjugate(daughter) for daughter in decay.daughters))

    def force(self, head: Particle, decay: Decay) -> Collision | None:
        """The head and all that descends from it, or None if a named final particle misses the detector."""
        if not decay.daughters:
            return self.decay_naturally(head) if heads_for_detector(head) else None
        products = self.decay_once(head, decay)
        if products is None:
            return None
        chain = [replace(head, flight=self.table.tau0(head.code) * self.random.expovariate(1))]
        for product, its_decay in zip(products, decay.daughters, strict=False):
            branch = self.force(product, its_decay)
            if branch is None:
                return None
            graft(chain, branch, mother=0)
        graft(chain, products[len(decay.daughters) :], mother=0)
        return chain

    def decay_once(self, head: Particle, decay: Decay) -> list[Particle] | None:
        """The daughters in the order of their names, then any radiated photons. None if the head is too light."""
        positive = decay if decay.code > 0 else self.conjugate(decay)
        codes = " ".join(str(daughter.code) for daughter in positive.daughters)
        self.forcing.readString(f"{positive.code}:oneChannel = 1 1 0 {codes}")
        self.forcing.readString(f"{positive.code}:mayDecay = on")
        event = load(self.forcing, head)
        if not self.forcing.moreDecays(1) or event[1].isFinal():
            return None
        named = [event[place].iBotCopyId() for place in event[1].daughterList()]
        radiated = [place for place in range(2, event.size()) if event[place].isFinal() and place not in named]
        entries = [event[place] for place in named + radiated]
        return [Particle(entry.id(), entry.px(), entry.py(), entry.pz(), entry.m()) for entry in entries]

    def decay_naturally(self, head: Particle) -> Collision | None:
        event = load(self.natural, head)
        event[1].tau(self.table.tau0(head.code) * self.random.expovariate(1))
        return extract(event) if self.natural.moreDecays() else None


def load(pythia: Any, particle: Particle) -> Any:
    """Makes the particle the only one in Pythia's record."""
    energy = math.hypot(particle.px, particle.py, particle.pz, particle.mass)
    pythia.event.reset()
    pythia.event.append(particle.code, 1, 0, 0, particle.px, particle.py, particle.pz, energy, particle.mass)
    return pythia.event
