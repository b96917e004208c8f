"""The arithmetic of the TIS/TOS method.

If being TIS does not depend on being TOS, the signal before the trigger numbers TIS × TOS / (TIS and TOS). An
efficiency is a count over that. Its error follows from how much each event moves it.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from blau.tistos_matching import Flags

Numbers = NDArray[np.float64]


class Signal:
    """The estimate of the signal before the trigger, from candidates that are all in some bin."""

    def __init__(self, is_tis: Flags, is_tos: Flags, weights: Numbers, bins: NDArray[Any], events: NDArray[Any]):
        """`bins` and `events` number each candidate's bin and event."""
        self._weights = weights
        self._events = np.unique(events, return_inverse=True)[1]
        bins = np.unique(bins, return_inverse=True)[1]
        tis, tos, both = (np.bincount(bins, weights * flags) for flags in (is_tis, is_tos, is_tis & is_tos))
        self.counts = {"tis": float(tis.sum()), "tos": float(tos.sum()), "tis_and_tos": float(both.sum())}
        both = np.where(both > 0, both, math.nan)
        totals = tis * tos / both
        self.total = float(totals.sum()) if totals.sum() > 0 else math.nan
        # The total's derivative by each candidate's weight.
        self._slopes = (is_tis * tos[bins] + is_tos * tis[bins] - (is_tis & is_tos) * totals[bins]) / both[bins]
        # A count of 0 is not known exactly. Each bin that lacks TIS alone, or TOS alone, gets the error of one such.
        self._unit_weight = float(np.sqrt(np.mean(weights**2))) if len(weights) else 1
        lacks_tis, lacks_tos = (np.bincount(bins, flags) == 0 for flags in (is_tis & ~is_tos, is_tos & ~is_tis))
        self._unseen_slopes = np.concatenate([(tos / both)[lacks_tis], (tis / both)[lacks_tos]])

    def efficiency(self, passes: Flags) -> tuple[float, float]:
        """With its error. Both are NaN if a bin has no candidate that is both TIS and TOS."""
        efficiency = float(self._weights[passes].sum()) / self.total
        if math.isnan(efficiency):
            return math.nan, math.nan
        # The candidates of one event come and go together.
        shifts = np.bincount(self._events, self._weights * (passes - efficiency * self._slopes))
        unseen = self._unit_weight * (efficiency * self._unseen_slopes if passes.any() else np.ones(1))
        return efficiency, float(np.linalg.norm(np.concatenate([shifts, unseen]))) / self.total
