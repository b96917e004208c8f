"""Says what a run hands over as arrays."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from blau._core import Error
from blau.arguments import one_or_more, unknown
from blau.configuration import Configuration
from blau.declarations import declared
from blau.document import Json

# The fields that every event has, or has with truth.
EVENT_FIELDS = ("run", "event", "record_bytes", "is_reconstructed", "has_signal", "signal_is_reconstructible")
CANDIDATE_FIELDS = ("long_tracks", "downstream_tracks", "velo_tracks", "photons", "is_signal")


@dataclass(frozen=True)
class Candidates:
    """Candidates to keep under a `name`, with values of your choice.

    They are those of `on` that pass the `cut`. `on` is a type, a list or a line, whose scales then do not count, or two
    types or lists to combine. `values` maps the name of each field to an expression of the cut language, such as
    `{"mass": "mass(K, pi)"}`. Without it the fields are all the variables that take no arguments.
    """

    name: str
    on: str | tuple[str, str]
    cut: str = ""
    values: Mapping[str, str] | None = None


Keep = str | Candidates | Iterable[str | Candidates]


def _probe(wanted: Candidates) -> Json:
    on = one_or_more(wanted.on, str)
    if not isinstance(wanted.values, Mapping | None):
        raise Error(f'the values of {wanted.name} have no names. Give a dictionary, such as {{"m": "mass(K, pi)"}}.')
    values = dict(wanted.values or {})
    if len(on) not in (1, 2) or not all(isinstance(text, str) for text in [*on, wanted.cut, *values.values()]):
        raise Error(f"{wanted} is not well formed. Give one or two names for `on`, and texts for the cut and values.")
    _check_name(wanted.name, [*EVENT_FIELDS, "decisions", *declared()["collections"]])
    for field in values:
        _check_name(field, CANDIDATE_FIELDS)
    return {
        "name": wanted.name,
        "on": on,
        "cut": wanted.cut,
        "values": values,
        "has_all_variables": wanted.values is None,
    }


def _check_name(name: str, taken: Iterable[str]) -> None:
    if not (isinstance(name, str) and name.isidentifier()) or name in taken:
        raise Error(f"a field cannot be called {name!r}. Choose letters, digits and underscores that are not in use.")


def kept_settings(keep: Keep, config: Configuration) -> Json:
    collections = ["decisions", *declared()["collections"]]
    sources = [*declared()["candidate_types"][1:], *config.candidates, *config.lines]
    wanted: dict[str, str | Candidates] = {}
    for item in one_or_more(keep, str | Candidates):
        if not isinstance(item, Candidates) and item not in collections + sources:
            raise unknown(item, collections + sources, "there is no collection, list or line")
        name = item.name if isinstance(item, Candidates) else item
        if wanted.setdefault(name, item) != item:
            raise Error(f"two things to keep are called {name}. Give one another name.")
    candidates = [item for item in wanted.values() if item not in collections]
    return {
        "collections": [item for item in wanted.values() if item in collections],
        "probes": [_probe(Candidates(item, item) if isinstance(item, str) else item) for item in candidates],
    }
