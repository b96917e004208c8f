"""Measures the trigger's efficiency without truth, from its output and from offline candidates."""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import awkward as ak
import numpy as np
from numpy.typing import NDArray

from blau._core import Error
from blau.arguments import AnyPath, Files, look_up, one_or_more, path_texts
from blau.configuration import Configuration
from blau.jobs import warn
from blau.menu import Lines
from blau.output import numbered_chunks
from blau.reported_menu import ReportedMenu, reported_menu
from blau.tables import Table
from blau.tistos_estimate import Numbers, Signal
from blau.tistos_matching import Flags, OfflineEvents, Verdicts

LineNames = str | Iterable[str]
COLUMNS = ["efficiency", "error", "tos_efficiency", "tos_error", "tis", "tos", "tis_and_tos"]
EVENTS_IN_STEP = 10_000
MAX_BINS = 1000


@dataclass(frozen=True, eq=False)
class TisTos:
    """The outcome of `tis_tos`.

    Attributes:
        efficiencies: A row for each line or group: its `efficiency` for any decision and its `tos_efficiency`, each
            with its error, and the counts of the reference lines that they rest on.
        in_bins: For each line or group, the same with a row for each bin, which starts with its edges.
        candidates: For each offline candidate, whether it `has_fired`, `is_tos` and `is_tis`, by line or group.
    """

    efficiencies: Table
    in_bins: dict[str, Table]
    candidates: ak.Array

    def __repr__(self) -> str:
        return repr(self.efficiencies)


def tis_tos(
    files: Files,
    candidates: ak.Array | Sequence[Mapping[str, Any]] | Mapping[str, Any],
    config: Configuration | AnyPath | None = None,
    *,
    lines: LineNames | Mapping[str, LineNames] | None = None,
    reference_lines: LineNames | None = None,
    bins: Mapping[str, Sequence[float]] | None = None,
    weight: str | None = None,
    progress: bool | None = None,
) -> TisTos:
    """Measures the efficiency of lines for offline candidates by the TIS/TOS method, which needs no truth.

    Args:
        files: The trigger's output, with every event that a reference line or a measured line kept.
        candidates: A record for each offline candidate, with its `run`, its `event`, and the LHCb `ids` of all its
            tracks, as one list or a list for each track. Those of events that were not kept may be absent.
        config: As in `read_output`.
        lines: The lines to measure, or a dictionary of named groups; the reference lines together unless given.
        reference_lines: Those whose decisions tell how much signal there was; the physics lines unless given.
        bins: The edges of bins for fields of the candidates, such as `{"pt": [0, 5000, 10000, math.inf]}`. They
            lessen the method's bias. Candidates outside them do not count.
        weight: The field with each candidate's weight, such as one that subtracts background.
        progress: As in `run`.
    """
    paths = path_texts(files)
    menu = reported_menu(config, paths)
    reference = _reference_lines(reference_lines, menu)
    groups = _groups(lines, {"Physics lines" if reference_lines is None else "Reference lines": reference})
    members = np.array([_members(names, menu) for names in [*groups.values(), reference]])
    offline = _as_records(candidates)
    ids = _ids_of(offline)
    weights = np.ones(len(offline)) if weight is None else _weights(offline, weight)
    bin_numbers, bin_edges = _binned(offline, bins or {})
    events = OfflineEvents(_numbers(offline, "run", "iu"), _numbers(offline, "event", "iu"))

    verdicts = Verdicts(members, len(offline))
    for kept in numbered_chunks(paths, menu, EVENTS_IN_STEP, progress):
        places, positions = events.match(zip(kept.run.to_list(), kept.event.to_list(), strict=True))
        verdicts.judge(places, ids[places], kept[positions])
    if not events.found:
        raise Error("the output has no event of the candidates. Check the files, and the numbers `run` and `event`.")

    measurement = _Measurement(list(groups), verdicts, weights, bin_numbers, events.numbers())
    flags = {key: getattr(verdicts, key) for key in ("has_fired", "is_tos", "is_tis")}
    by_group = {key: ak.Array(dict(zip(groups, rows[:-1], strict=True))) for key, rows in flags.items()}
    return TisTos(measurement.whole(), measurement.in_bins(bin_edges) if bins else {}, ak.Array(by_group))


@dataclass
class _Measurement:
    # The verdicts have a row for each of these, and a last one for the reference lines.
    names: list[str]
    verdicts: Verdicts
    weights: Numbers
    bins: NDArray[np.intp]
    events: NDArray[np.intp]

    def whole(self) -> Table:
        rows = self._rows(self.bins >= 0)
        if math.isnan(rows[self.names[0]]["efficiency"]):
            warn(
                "the efficiency is unknown, because a bin has no candidate that is both TIS and TOS. Use wider bins, "
                "more reference lines or more events."
            )
        return Table("line", COLUMNS, rows)

    def in_bins(self, edges: list[dict[str, float]]) -> dict[str, Table]:
        rows = [self._rows(self.bins == number) for number in range(len(edges))]
        return {
            name: Table("bin", [*edges[0], *COLUMNS], {str(n): edges[n] | row[name] for n, row in enumerate(rows)})
            for name in self.names
        }

    def _rows(self, is_chosen: Flags) -> dict[str, dict[str, float]]:
        verdicts = self.verdicts
        # Data has only candidates that the trigger kept, so the others must change nothing.
        chosen = np.flatnonzero(is_chosen & verdicts.has_fired.any(axis=0))
        is_tis, is_tos = verdicts.is_tis[-1, chosen], verdicts.is_tos[-1, chosen]
        signal = Signal(is_tis, is_tos, self.weights[chosen], self.bins[chosen], self.events[chosen])

        def row(group: int) -> dict[str, float]:
            passes = (verdicts.has_fired[group, chosen], verdicts.is_tos[group, chosen])
            figures = [figure for flags in passes for figure in signal.efficiency(flags)]
            return dict(zip(COLUMNS, figures, strict=False)) | signal.counts

        return {name: row(group) for group, name in enumerate(self.names)}


def _reference_lines(given: LineNames | None, menu: ReportedMenu) -> list[str]:
    if given is None and not menu.physics_lines:
        raise Error(f"{menu.name} marks no lines as for physics. Name the reference_lines.")
    return menu.physics_lines if given is None else one_or_more(given, str)


def _groups(lines: LineNames | Mapping[str, LineNames] | None, otherwise: dict[str, list[str]]) -> dict[str, list[str]]:
    if lines is None:
        return otherwise
    # A configuration's lines are a mapping too, but not one of groups.
    if isinstance(lines, Mapping) and not isinstance(lines, Lines):
        groups = {str(name): one_or_more(names, str) for name, names in lines.items()}
    else:
        groups = {name: [name] for name in one_or_more(lines, str)}
    if not groups:
        raise Error("the list of lines is empty. Name at least one.")
    return groups


def _members(names: list[str], menu: ReportedMenu) -> Flags:
    if not names:
        raise Error("a group of lines is empty. Name at least one line in each, and among the reference lines.")
    numbers = {name: number for number, name in enumerate(menu.lines)}
    return np.isin(np.arange(len(numbers)), [look_up(numbers, name, f"{menu.name} has no line") for name in names])


def _as_records(candidates: Any) -> ak.Array:
    remedy = "Give a record for each, with `run`, `event` and `ids`."
    try:
        records = ak.Array(candidates)
    except (TypeError, ValueError) as cause:
        raise Error(f"the candidates are no array ({str(cause).splitlines()[0]}). {remedy}") from None
    if len(records) == 0 or not records.fields:
        raise Error(f"there are no candidates with fields. {remedy}")
    return records


def _field(offline: ak.Array, name: str) -> ak.Array:
    return offline[look_up({field: field for field in offline.fields}, name, "the candidates have no field")]


def _values(array: ak.Array, kinds: str) -> NDArray[Any] | None:
    """Nothing unless it is a flat array of numbers, of one of these of NumPy's kinds."""
    try:
        values = ak.to_numpy(array, allow_missing=False)
    except (TypeError, ValueError):
        return None
    return values if values.ndim == 1 and values.dtype.kind in kinds else None


def _numbers(offline: ak.Array, name: str, kinds: str = "iuf") -> NDArray[Any]:
    values = _values(_field(offline, name), kinds)
    if values is None:
        number = "number" if "f" in kinds else "whole number"
        raise Error(
            f"the candidates' {name} is of type {offline[name].type}. Give one {number} for each candidate, in an "
            "array that is not grouped by event."
        )
    return values


def _weights(offline: ak.Array, name: str) -> Numbers:
    weights = _numbers(offline, name).astype(np.float64)
    if not np.isfinite(weights).all():
        raise Error(f"a candidate's {name} is not finite. Remove that candidate.")
    return weights


def _ids_of(offline: ak.Array) -> ak.Array:
    ids = _field(offline, "ids")
    while ids.ndim > 2:
        ids = ak.flatten(ids, axis=2)
    counts = _values(ak.num(ids), "i") if ids.ndim == 2 else None
    values = None if counts is None else _values(ak.flatten(ids), "iu")
    if counts is None or values is None or not counts.all() or values.min() < -(2**31) or values.max() >= 2**32:
        raise Error("a candidate's ids are missing, or are no LHCb IDs. Give each a list of whole numbers of 32 bits.")
    # Some files hold them as signed numbers.
    return ak.unflatten(values.astype(np.uint32), counts)


def _binned(offline: ak.Array, bins: Mapping[str, Sequence[float]]) -> tuple[NDArray[np.intp], list[dict[str, float]]]:
    """Each candidate's bin, or -1, and each bin's edges. The last field counts fastest."""
    if not isinstance(bins, Mapping):
        raise Error('the bins have no field. Give a dictionary, such as {"pt": [0, 5000, 20000]}.')
    axes = {name: _edges(name, edges) for name, edges in bins.items()}
    if math.prod(len(edges) - 1 for edges in axes.values()) > MAX_BINS:
        raise Error(f"there are over {MAX_BINS:,} bins. Use fewer.")
    numbers = np.zeros(len(offline), dtype=np.intp)
    for name, edges in axes.items():
        places = np.searchsorted(edges, _numbers(offline, name), side="right") - 1
        is_inside = (numbers >= 0) & (places >= 0) & (places < len(edges) - 1)
        numbers = np.where(is_inside, numbers * (len(edges) - 1) + places, -1)
    titles = [f"{name}_{side}" for name in axes for side in ("low", "high")]
    cells = itertools.product(*(itertools.pairwise(edges) for edges in axes.values()))
    return numbers, [dict(zip(titles, itertools.chain(*cell), strict=True)) for cell in cells]


def _edges(name: str, given: Any) -> list[float]:
    try:
        edges = [float(edge) for edge in given]
    except (TypeError, ValueError):
        edges = []
    if len(edges) < 2 or not all(low < high for low, high in itertools.pairwise(edges)):
        raise Error(f"{given!r} are no edges of bins of {name}. Give at least two numbers, in rising order.")
    return edges
