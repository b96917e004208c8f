"""Pythia's settings for each kind of collision."""

from collections.abc import Iterable, Iterator
from importlib import metadata
from typing import Any

from blau._core import Error
from blau.generate.record import Collision, extract

COMMON = (
    "Print:quiet = on",
    "Random:setSeed = on",
    "HadronLevel:QED = on",
    # What can reach the detector decays there. So does the pi0, which takes half the space of its photons.
    "ParticleDecays:limitTau0 = on",
    "ParticleDecays:tau0Max = 1",
    "111:mayDecay = off",
)
# CUETP8M1. The default tune makes over 10% more particles in the acceptance than LHCb's simulation has.
PROTONS = ("Beams:eCM = 13600", "Check:event = off", "Tune:pp = 18")
FIXED_TARGET = ("Beams:frameType = 2", "Beams:eA = 6800", "Beams:eB = 0")
ANGANTYR = (
    "HeavyIon:forceUnitWeight = on",
    "HeavyIon:SigFitNGen = 8",
    "HeavyIon:SigFitNInt = 20000",
    "HeavyIon:SigFitPrint = off",
)

# Elastic and diffractive collisions included, as in LHCb's mean of 7.6 collisions in a crossing.
MINIMUM_BIAS = (*PROTONS, "SoftQCD:all = on")
INELASTIC = (*PROTONS, "SoftQCD:nonDiffractive = on")
BEAUTY = (*PROTONS, "HardQCD:hardbbbar = on")
ONIA = {4: (*PROTONS, "Charmonium:all = on"), 5: (*PROTONS, "Bottomonium:all = on")}
BOSON = {
    23: (*PROTONS, "WeakSingleBoson:ffbar2gmZ = on", "PhaseSpace:mHatMin = 60"),
    24: (*PROTONS, "WeakSingleBoson:ffbar2W = on"),
    25: (*PROTONS, "HiggsSM:gg2H = on"),
}
LEAD_LEAD = ("Beams:idA = 1000822080", "Beams:idB = 1000822080", "Beams:eCM = 5360", *ANGANTYR)
PROTON_ARGON = ("1000180400:new = 40Ar 40Arbar 1 54 0 37.2155", "Beams:idB = 1000180400", *FIXED_TARGET, *ANGANTYR)
PROTON_HYDROGEN = (*FIXED_TARGET, "SoftQCD:inelastic = on")
DECAYS_ONLY = ("ProcessLevel:all = off",)

# The hadrons that those settings leave undecayed.
LEFT_TO_THE_DETECTOR = (111, 211, 321, 130, 310, 2112, 2212, 3122, 3112, 3222, 3312, 3322, 3334)
MOST_FAILURES = 100
INSTALL = "Run: pip install 'blau-trigger[generate]'"


def import_pythia() -> Any:
    """Only when it is needed, since it is an optional dependency."""
    try:
        import pythia8mc
    except ModuleNotFoundError:
        raise Error(f"making collisions needs Pythia, which is not installed. {INSTALL}") from None
    return pythia8mc


def start(settings: Iterable[str], seed: int) -> Any:
    pythia = import_pythia().Pythia("", False)
    for setting in (*COMMON, *settings, f"Random:seed = {seed}"):
        if not pythia.readString(setting):
            raise Error(f"Pythia refuses the setting '{setting}'. {INSTALL}")
    if not pythia.init():
        raise Error(f"Pythia cannot start with {', '.join(settings)}. Name a decay that it can make.")
    return pythia


def collide(pythia: Any) -> Iterator[Collision]:
    """Collisions without end."""
    while any(pythia.next() for _ in range(MOST_FAILURES)):
        yield extract(pythia.event)
    raise Error(f"Pythia failed {MOST_FAILURES} times in a row. Try another seed.")


def version() -> str:
    return f"pythia8mc {metadata.version('pythia8mc')}"
