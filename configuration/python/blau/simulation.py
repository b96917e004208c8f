"""Writes simulated events."""

from collections.abc import Iterable
from pathlib import Path

from blau import _core
from blau.arguments import AnyPath, Files, one_or_more, path_text, path_texts, to_json, whole_number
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
    format: str | None = None,
    truth: bool = True,
    error_banks: float = 0,
    dead: str | Iterable[str] = (),
    tae: int = 0,
    packing_factor: int | None = None,
    progress: bool | None = None,
) -> Path:
    """Writes a file of simulated events, as `blau simulate` does, and returns its path.

    Args:
        path: Where to write them: as MEP if it ends in `.mep`, or else as MDF.
        sample: What collides: one of `blau list samples`, or a sample in `collisions`.
        events: How many; 1,000 unless given, or all of a HepMC file.
        seed: The same seed gives the same file.
        pileup: The mean number of minimum-bias collisions in a crossing; 7.6 where protons collide.
        collisions: Files or folders from `generate_collisions`. Each sample in them replaces the built-in one.
        hepmc: A HepMC3 file, of which each crossing gets one event.
        geometry: The detector's folder; the nominal one unless given.
        format: The versions of the nominal detector's banks: "2018" unless given, or "run3".
        truth: False writes only what the detector would.
        error_banks: The chance that each of the detectors' banks is replaced by an error bank.
        dead: Parts of the detector that send no hits, such as `["velo-module:12", "scifi-layer:5"]`.
        tae: Makes time-alignment groups, with this many crossings on each side of the central one.
        packing_factor: The events in each packet of MEP; 1,000 unless given.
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
        "format": "" if format is None else str(format),
        "truth": bool(truth),
        "error_banks": float(error_banks),
        "dead": [part for parts in one_or_more(dead, str) for part in str(parts).split(",")],
        "tae": whole_number("tae", tae, 0),
        "packing_factor": None if packing_factor is None else whole_number("packing_factor", packing_factor),
    }
    list(Follower(_core.simulate(to_json(settings)), progress).chunks())
    return Path(path_text(path))
