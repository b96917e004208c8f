"""Compares the hits of offline candidates with those of the candidates that fired the trigger."""

from collections.abc import Iterable
from typing import Any

import awkward as ak
import numpy as np
from numpy.typing import NDArray

from blau._core import Error

Flags = NDArray[np.bool_]

# A track of the trigger is the signal's if it has this share of its hits from the offline candidate.
MIN_SHARED_PERCENT = 70


class Verdicts:
    """For each group of lines and each offline candidate: whether one fired, on the signal, and without it."""

    def __init__(self, groups: Flags, offline_count: int) -> None:
        """`groups` has a row for each group, with a flag for each line."""
        self._groups = groups
        self.has_fired, self.is_tos, self.is_tis = np.zeros((3, len(groups), offline_count), dtype=bool)

    def judge(self, places: NDArray[np.intp], offline_ids: ak.Array, events: ak.Array) -> None:
        """The three have an entry for each of some offline candidates: its place, its IDs and its event."""
        is_signal, is_independent = _judge_tracks(offline_ids, events.tracks.ids)
        candidates = ak.flatten(events.candidates)
        event_of_candidate = _owners(events.candidates)
        candidate_of_part = _owners(candidates.tracks)
        track_counts = ak.to_numpy(ak.num(events.tracks))
        first_track = np.cumsum(track_counts) - track_counts
        track_of_part = first_track[event_of_candidate[candidate_of_part]] + _flat(candidates.tracks)
        # The reports give no hits of photons, so there is no telling whose they are.
        has_only_tracks = ak.to_numpy((ak.num(candidates.tracks) > 0) & (ak.num(candidates.photons) == 0))
        for verdicts, is_good_track in ((self.is_tos, is_signal), (self.is_tis, is_independent)):
            counts = has_only_tracks.copy()
            counts[candidate_of_part[~is_good_track[track_of_part]]] = False
            self._mark(verdicts, places[event_of_candidate[counts]], ak.to_numpy(candidates.line)[counts])
        self._mark(self.has_fired, places[_owners(events.decisions)], _flat(events.decisions.line))

    def _mark(self, verdicts: Flags, places: NDArray[np.intp], lines: NDArray[Any]) -> None:
        for row, is_member in zip(verdicts, self._groups, strict=True):
            row[places[is_member[lines]]] = True


def _flat(lists: ak.Array) -> NDArray[Any]:
    return np.asarray(ak.flatten(lists))


def _owners(lists: ak.Array) -> NDArray[np.intp]:
    """For each element of the lists, the place of its list."""
    return np.repeat(np.arange(len(lists)), ak.to_numpy(ak.num(lists)))


def _judge_tracks(offline_ids: ak.Array, track_ids: ak.Array) -> tuple[Flags, Flags]:
    """For one track of the trigger after another: whether it is the signal's, and whether it shares no hit."""

    def keys(owners: NDArray[np.intp], ids: ak.Array) -> NDArray[np.int64]:
        return np.asarray(owners << 32 | _flat(ids), dtype=np.int64)

    tracks = ak.flatten(track_ids)
    track_of_hit = _owners(tracks)
    is_shared = np.isin(keys(_owners(track_ids)[track_of_hit], tracks), keys(_owners(offline_ids), offline_ids))
    shared, hits = np.bincount(track_of_hit[is_shared], minlength=len(tracks)), ak.to_numpy(ak.num(tracks))
    return (hits > 0) & (100 * shared >= MIN_SHARED_PERCENT * hits), (hits > 0) & (shared == 0)


class OfflineEvents:
    """Finds the offline candidates of the events that the trigger kept."""

    def __init__(self, runs: NDArray[Any], events: NDArray[Any]) -> None:
        self._places: dict[tuple[int, int], list[int]] = {}
        for place, key in enumerate(zip(runs.tolist(), events.tolist(), strict=True)):
            self._places.setdefault(key, []).append(place)
        self.found: set[tuple[int, int]] = set()

    def numbers(self) -> NDArray[np.intp]:
        """One for each candidate, the same for those of one event."""
        numbers = np.zeros(sum(map(len, self._places.values())), dtype=np.intp)
        for number, places in enumerate(self._places.values()):
            numbers[places] = number
        return numbers

    def match(self, keys: Iterable[tuple[int, int]]) -> NDArray[np.intp]:
        """Two rows: the places of offline candidates, and those of their events among these runs and events."""
        pairs = []
        for position, key in enumerate(keys):
            if key in self.found:
                raise Error(
                    f"event {key[0]}:{key[1]} is in the output twice. Name each file once, and simulate each with a "
                    "seed of its own."
                )
            if key in self._places:
                self.found.add(key)
                pairs += [(place, position) for place in self._places[key]]
        return np.array(pairs, dtype=np.intp).reshape(-1, 2).T
