"""Makes collisions with Pythia 8, for the simulation. See docs/collisions.md."""

import numbers
import re
from itertools import islice
from pathlib import Path

from tqdm import tqdm

from blau._core import Error
from blau.arguments import AnyPath, path_text
from blau.generate import samples
from blau.generate.collision_file import encode, write

__all__ = ["generate_collisions"]


def generate_collisions(
    path: AnyPath, sample: str, *, decay: str | None = None, collisions: int = 1000, seed: int = 1
) -> None:
    """Writes fresh collisions from Pythia to a file that ends in `.collisions`.

    `sample` is one of `blau list samples`, or a new name for a `decay` of your own, which is written in Pythia's names:
    "D+ -> K- pi+ pi+", or "B+ -> [J/psi -> mu+ mu-] K+". Equal seeds give equal files. It needs the extra
    `blau-trigger[generate]`.
    """
    chosen = _choose_sample(sample, decay)
    collisions, seed = _checked_number("the number of collisions", collisions), _checked_number("the seed", seed)
    source = islice(samples.generate(chosen, seed), collisions)
    with tqdm(source, desc=sample, total=collisions, unit=" collisions", leave=False, disable=None) as counted:
        write(Path(path_text(path)), encode(samples.label_of(sample, chosen, seed), counted, collisions))


def _checked_number(meaning: str, number: object) -> int:
    if not isinstance(number, numbers.Integral) or not 0 < int(number) <= samples.HIGHEST_SEED:
        raise Error(f"{meaning} cannot be {number!r}. Give a whole number from 1 to {samples.HIGHEST_SEED}.")
    return int(number)


def _choose_sample(name: str, decay: str | None) -> samples.Sample:
    if decay is None:
        if name not in samples.SAMPLES:
            raise Error(f"there is no sample '{name}'. Give its decay, or choose {', '.join(samples.SAMPLES)}.")
        return samples.SAMPLES[name]
    if name in (*samples.SAMPLES, "empty") or not re.fullmatch(r"[\w.+-]+", name, re.ASCII):
        raise Error(f"'{name}' cannot name your decay. Choose a new name, of letters, digits and underscores.")
    return samples.Sample(" ".join(decay.split()))
