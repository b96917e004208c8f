"""Scans thresholds in one run for each sample, and chooses their values for a budget."""

import math
import numbers
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from typing_extensions import Unpack

from blau._core import Error
from blau.arguments import AnyPath, Files, look_up, one_or_more, path_text, unknown
from blau.configuration import Configuration, as_configuration
from blau.files import replacing
from blau.jobs import warn
from blau.running import LARGE_EVENT_LINE, RunOptions
from blau.tables import Table
from blau.tuning.outcomes import CROSSINGS_PER_SECOND, Choices, MinimumBias, Recorder, Signal
from blau.tuning.sharing import best_choice
from blau.tuning.variants import Variants
from blau.tuning.working_points import EFFICIENCY_COLUMNS, RATE_COLUMNS, WorkingPoint, independent_events_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_VALUES = 200
# So many independent events give a rate within 25%.
FEWEST_KEPT_EVENTS = 16


class Scan:
    """What `scan` found. It prints a table for each threshold, and its methods run nothing again.

    Attributes:
        lines: The lines whose rate and efficiency it counts, together.
    """

    def __init__(
        self,
        config: Configuration,
        values: dict[str, list[str]],
        lines: list[str],
        minbias: MinimumBias,
        signals: dict[str, Signal],
    ) -> None:
        self.lines = lines
        self._config = config
        self._values = values
        self._minbias = minbias
        self._signals = signals
        self._present = [texts.index(config.definitions[name]) for name, texts in values.items()]

    def at(self, values: Mapping[str, str | float] | None = None) -> WorkingPoint:
        """The figures at some of the scanned values. Thresholds that are not named have their present ones."""
        choice = dict(zip(self._values, self._present, strict=True))
        for name, value in (values or {}).items():
            places = {text: at for at, text in enumerate(look_up(self._values, name, "the scan has no threshold"))}
            choice[name] = look_up(places, str(value), f"the scan of {name} has no value")
        return self._point(list(choice.values()))

    def table(self, threshold: str | None = None) -> Table:
        """A row for each value of a threshold, by falling rate, with the others at their present values.

        The columns are as in a `WorkingPoint`. If there is only one threshold, it need not be named.
        """
        name = self._only_threshold("table('NAME')") if threshold is None else threshold
        columns = RATE_COLUMNS + (EFFICIENCY_COLUMNS if self._signals else [])
        return Table(name, columns, {point.values[name]: vars(point) for point in self._curve(name)})

    def pick(self, *, rate_hz: float) -> WorkingPoint:
        """For a scan of one threshold: the value with the highest rate that does not exceed `rate_hz`.

        Of values with equal rates it takes the most efficient. A `RunWarning` says if the sample is too small for that
        rate, or if the values do not reach it.
        """
        name = self._only_threshold("share")
        _check_number("rate_hz", rate_hz)
        points = self._curve(name)
        chosen = next((point for point in points if point.rate_hz <= rate_hz), None)
        self._warn_if_too_few(rate_hz)
        if chosen is None:
            raise Error(
                f"no value of {name} gives {_kilohertz(rate_hz)} or less. The lowest rate is "
                f"{_kilohertz(points[-1].rate_hz)}, at {points[-1].values[name]}. Scan tighter values."
            )
        if points[0].rate_hz < rate_hz:
            warn(f"every value of {name} gives less than {_kilohertz(rate_hz)}. Scan looser ones to use all of it.")
        return chosen

    def share(
        self,
        *,
        rate_hz: float | None = None,
        bytes_per_second: float | None = None,
        tos: bool = False,
        max_loss: float = 1,
        min_gain: float = 0,
    ) -> WorkingPoint:
        """The values with the highest mean efficiency within a budget. An event that several lines keep counts once.

        Of values that are equally good it takes those with the lowest rate. With over two thresholds the search is not
        exhaustive. A `RunWarning` says if the sample is too small for the budget.

        Args:
            rate_hz: The budget of rate.
            bytes_per_second: The budget of bandwidth. Give either or both.
            tos: Count only the events in which a candidate that fired is the signal's own.
            max_loss: No sample may lose more than this share of the efficiency that it has at the present values.
            min_gain: A threshold leaves its present value only if the budget needs that, or if it adds this much to the
                mean efficiency. It keeps the search from following chance in small samples.
        """
        budgets = {"rate_hz": rate_hz, "bytes_per_second": bytes_per_second}
        limits = {name: _check_number(name, limit) for name, limit in budgets.items() if limit is not None}
        if not limits:
            raise Error("there is no budget to share. Give rate_hz, bytes_per_second or both.")
        if not self._signals:
            raise Error("a budget is shared for the sake of efficiency, and the scan has none. Give it `signals`.")
        _check_number("max_loss", max_loss, 1)
        _check_number("min_gain", min_gain, 1)
        samples = [signal.tos if tos else signal.any for signal in self._signals.values()]
        floors = [(1 - max_loss) * sample.share(self._present) for sample in samples]

        def costs(choices: Choices) -> list[NDArray[np.float64]]:
            shares = [sample.share(choices) for sample in samples]
            spent = {name: getattr(self._minbias, name)(choices) for name in {"rate_hz", *limits}}
            excess = sum(np.maximum(spent[name] - limit, 0) / max(limit, 1) for name, limit in limits.items())
            shortfall = sum(np.maximum(floor - share, 0) for floor, share in zip(floors, shares, strict=True))
            moves = sum(np.not_equal(value, present) for value, present in zip(choices, self._present, strict=True))
            # Without rounding, the last bit of a sum would decide between equal means.
            loss = np.round(min_gain * moves - sum(shares) / len(shares), 12)
            return [np.asarray(cost) for cost in (excess + shortfall, loss, spent["rate_hz"], moves)]

        choice = best_choice([len(texts) for texts in self._values.values()], self._present, costs)
        point = self._point(choice)
        self._warn_if_too_few(point.rate_hz)
        if costs(choice)[0] > 0:
            raise Error(
                f"no values were found that meet the budget{' and max_loss' if max_loss < 1 else ''}. The nearest give "
                f"{_kilohertz(point.rate_hz)} and {point.bytes_per_second / 1e9:.3g} GB/s. "
                "Scan tighter values, or allow more."
            )
        return point

    def plot(self, path: AnyPath | None = None) -> "Figure":
        """Draws efficiency against rate for each threshold, and saves that if given a name such as "scan.png"."""
        from blau.tuning.plots import draw_scans

        figure = draw_scans({name: self._curve(name) for name in self._values}, self.at())
        if path is not None:
            if Path(path_text(path)).suffix.lower()[1:] not in figure.canvas.get_supported_filetypes():
                raise Error(f"{path}: the name does not say what kind of picture to write. End it in .png or .pdf.")
            with replacing(path) as partial:
                figure.savefig(partial)
        return figure

    def __repr__(self) -> str:
        lines = ", ".join(self.lines) if len(self.lines) <= 4 else f"{len(self.lines)} lines"
        title = f"{lines} on {self._minbias.outcomes.events:,} minimum-bias events"
        if self._signals:
            title += f" and {sum(signal.any.events for signal in self._signals.values()):,} with signal"
        return "\n\n".join([title + ".", *(repr(self.table(name)) for name in self._values)])

    def _point(self, choice: Sequence[int]) -> WorkingPoint:
        values = {name: texts[at] for (name, texts), at in zip(self._values.items(), choice, strict=True)}
        return WorkingPoint(self._config, values, choice, self._minbias, self._signals)

    def _curve(self, name: str) -> list[WorkingPoint]:
        points = [self.at({name: text}) for text in look_up(self._values, name, "the scan has no threshold")]
        return sorted(points, key=lambda point: (-point.rate_hz, -point.efficiency if self._signals else 0))

    def _only_threshold(self, remedy: str) -> str:
        if len(self._values) > 1:
            raise Error(f"the scan has several thresholds: {', '.join(self._values)}. Use {remedy}.")
        return next(iter(self._values))

    def _warn_if_too_few(self, rate_hz: float) -> None:
        independent = independent_events_of(self._minbias)
        expected = independent * rate_hz / CROSSINGS_PER_SECOND
        if expected >= FEWEST_KEPT_EVENTS:
            return
        events = self._minbias.outcomes.events
        worth = f", which reuse collisions and are worth {independent:,.0f}," if independent < 0.9 * events else ""
        needed = FEWEST_KEPT_EVENTS * CROSSINGS_PER_SECOND / rate_hz if rate_hz > 0 else None
        warn(
            f"the sample is too small for {_kilohertz(rate_hz)}: of its {events:,} events{worth} that rate keeps "
            f"{expected:.2g}. "
            + (f"To know it within 25% takes {needed:,.0f} independent events." if needed else "Use more events.")
        )


def _kilohertz(rate_hz: float) -> str:
    return f"{rate_hz / 1e3:,.4g} kHz" if rate_hz < 1e6 else f"{rate_hz / 1e3:,.0f} kHz"


def _check_number(name: str, value: float, highest: float = math.inf) -> float:
    if not (isinstance(value, numbers.Real) and 0 <= value <= highest and math.isfinite(value)):
        raise Error(
            f"{name} cannot be {value!r}. Give a number from 0{f' to {highest}' if highest < math.inf else ' up'}."
        )
    return float(value)


def _checked_values(config: Configuration, name: str, given: Iterable[str | float]) -> list[str]:
    present = config.definitions[name]
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise Error(f"{name} needs a list of values, such as [{present!r}], and not {given!r}.")
    texts = list(dict.fromkeys(map(str, given)))
    if not 1 <= len(texts) <= MOST_VALUES:
        raise Error(f"{name} has {len(texts):,} values to scan. Give 1 to {MOST_VALUES}.")
    trial = config.copy()
    for text in texts:
        try:
            trial.definitions[name] = text
        except Error as cause:
            raise Error(
                f"{name} cannot be '{text}'. Write its values like the present one, '{present}'.\n{cause}"
            ) from None
    return list(dict.fromkeys([*texts, present]))


def _counted_lines(
    config: Configuration, variants: Variants, thresholds: Iterable[str], given: str | Iterable[str] | None
) -> list[str]:
    known = [*config.lines, LARGE_EVENT_LINE]
    lines = list(filter(variants.thresholds_of, known) if given is None else dict.fromkeys(one_or_more(given, str)))
    for line in lines:
        if line not in known:
            raise unknown(line, known, f"{config.name} has no line")
    for number, name in enumerate(thresholds):
        if not any(number in variants.thresholds_of(line) for line in lines):
            raise Error(f"none of the lines uses {name}, so it changes nothing. Use it in a cut, or leave it out.")
    return lines


def scan(
    config: Configuration | AnyPath,
    thresholds: Mapping[str, Iterable[str | float]],
    *,
    minbias: Files,
    signals: Files | Mapping[str, Files] | None = None,
    lines: str | Iterable[str] | None = None,
    **options: Unpack[RunOptions],
) -> Scan:
    """Finds the rate and the efficiency at every value of some thresholds. Each sample is reconstructed once.

    It takes the options of `run`, which apply to every sample.

    Args:
        config: A configuration, or what `sequence` takes. It is not changed.
        thresholds: For names of `config.definitions`, the values to try, such as `{"my_pt": ["2*GeV", "3*GeV"]}`. The
            present value is always tried too.
        minbias: The events for the rate.
        signals: Simulated events of a decay, or a dictionary of such samples by name.
        lines: The lines to count. Unless given, they are those that depend on the thresholds. `config.lines` counts the
            whole menu.
    """
    config = as_configuration(config).copy()
    if not isinstance(thresholds, Mapping) or not thresholds:
        raise Error(
            'there is nothing to scan. Give thresholds with their values, such as {"my_pt": ["2*GeV", "3*GeV"]}.'
        )
    if minbias is None:
        raise Error("a scan needs minimum bias for its rates. Make some with blau.simulate.")
    if options.get("output_file") is not None:
        raise Error("a scan keeps no events, so it takes no output_file. Run the tuned configuration for that.")
    values = {name: _checked_values(config, name, given) for name, given in thresholds.items()}
    variants = Variants(config, values)
    counted = _counted_lines(config, variants, values, lines)
    recorder = Recorder(config, variants, counted, options)
    samples = signals if isinstance(signals, Mapping) else ({} if signals is None else {"signal": signals})
    # The signals are the smaller, so a mistake in them shows before the long run.
    recorded = {name: recorder.signal(name, files) for name, files in samples.items()}
    return Scan(config, values, counted, recorder.minimum_bias(minbias), recorded)
