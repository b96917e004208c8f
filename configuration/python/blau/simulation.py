"""Writes simulated events."""

from pathlib import Path

from blau import _core
from blau.arguments import AnyPath, Files, path_text, path_texts, to_json, whole_number
from blau.jobs import Follower


def simulate(
    path: AnyPath,
    sample: str = "minbias",
    *,
    events: int | None = None,
    seed: int = 1,
    pileup: float | None = None,
    collisions: Files = (),
    hepmc: AnyPath | None = None,
    geometry: AnyPath | None = None,
    truth: bool = True,
    progress: bool | None = None,
) -> Path:
    """Writes an MDF file of simulated events, as `blau simulate` does, and returns its path.

    Args:
        path: Where to write them.
        sample: What collides: one of `blau list samples`, or a sample in `collisions`.
        events: How many; 1,000 unless given, or all of a HepMC file.
        seed: The same seed gives the same file.
        pileup: The mean number of minimum-bias collisions in a crossing; 7.6 where protons collide.
        collisions: Files or folders from `generate_collisions`. Each sample in them replaces the built-in one.
        hepmc: A HepMC3 file, of which each crossing gets one event.
        geometry: The detector's folder; the nominal one unless given.
        truth: False writes only what the detector would.
        progress: As in `run`.
    """
    settings = {
        "path": path_text(Path(path)),
        "sample": str(sample),
        "events": None if events is None else whole_number("events", events),
        "seed": whole_number("seed", seed, 0, 2**64 - 1),
        "pileup": None if pileup is None else float(pileup),
        "collisions": path_texts(collisions),
        "hepmc": path_text(hepmc),
        "geometry": path_text(geometry),
        "truth": bool(truth),
    }
    list(Follower(_core.simulate(to_json(settings)), progress).chunks())
    return Path(path_text(path))
