"""blau-multifit, against truth, an exhaustive search, and SciPy."""

import csv
import io
import itertools

import numpy as np
import pytest
from processes import output_of
from scipy.linalg import toeplitz
from scipy.optimize import nnls

CROSSINGS = [*(f"before{n}" for n in range(5, 0, -1)), "amplitude", *(f"after{n}" for n in range(1, 5))]
POINTS = [f"p{point}" for point in range(12)]
LAGS = [f"lag{lag}" for lag in range(10)]
GAINS = {"high": 12, "middle": 6, "low": 1}


@pytest.fixture(scope="module")
def command(programs):
    return programs / "blau-multifit"


def table_of(text):
    rows = list(csv.DictReader(io.StringIO(text)))
    table = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    words = ("part", "flags")
    return {name: v if name in words else np.where(v == "", "nan", v).astype(float) for name, v in table.items()}


def matrix_of(table, names):
    return np.column_stack([table[name] for name in names])


def named(stem, matrix):
    return {f"{stem}{index}": column for index, column in enumerate(np.transpose(matrix))}


def write(path, **columns):
    rows = zip(*np.broadcast_arrays(*map(np.atleast_1d, columns.values())), strict=True)
    path.write_text("\n".join(",".join(map(str, row)) for row in [columns, *rows]) + "\n")
    return path


def placements():
    """For each crossing, the matrix that takes a template's points to the samples."""
    return np.array([np.eye(10, 12, -3 - crossing) for crossing in range(-5, 5)])


def shape(time):
    """A pulse like the barrel's, which begins at 3 ns and peaks at 50."""
    return np.maximum(0, (time - 3) / 47) ** 1.138 * np.exp((50 - time) / 41.3)


def write_shape(folder, curve=shape):
    return write(folder / "shape.csv", time=np.arange(0, 300, 0.25), value=curve(np.arange(0, 300, 0.25)))


class Endcap:
    """Pulses in eight crystals that differ in every constant, and what a fit in doubles needs to know of them."""

    def __init__(self, samples, folder, count=240):
        random = np.random.default_rng(1)
        files = samples / "cms-ecal"
        crystals = table_of((files / "endcap_crystal_templates.csv").read_text())
        for name, gain in GAINS.items():
            crystals[f"pedestal_{name}"] = random.uniform(150, 250, 8)
            crystals[f"noise_{name}"] = random.uniform(0.6, 2.5, 8)
            crystals[f"ratio_{name}"] = 12 / gain * random.uniform(0.95, 1.05, 8) if gain != 12 else np.ones(8)
        crystals["gev_per_count"] = random.uniform(0.03, 0.09, 8)
        crystal = random.integers(0, 8, count)
        self.gev_per_count = crystals["gev_per_count"][crystal]
        self.columns = np.einsum("bip,np->nib", placements(), matrix_of(crystals, POINTS)[crystal])
        truth = random.exponential(15, (count, 10)) * (random.random((count, 10)) < random.random((count, 1)))
        truth[:, 5] = np.exp(random.uniform(0, np.log(35000), count))

        pedestal, noise, ratio = (
            matrix_of(crystals, [f"{stem}_{name}" for name in GAINS])[crystal]
            for stem in ("pedestal", "noise", "ratio")
        )
        clean = np.einsum("nib,nb->ni", self.columns, truth)
        self.gain = (clean > 3800).astype(int) + (clean > 7000)
        pedestal, noise, ratio = (np.take_along_axis(each, self.gain, 1) for each in (pedestal, noise, ratio))
        counts = np.rint(pedestal + clean / ratio + noise * random.normal(size=clean.shape)).astype(int)
        self.signals = (counts - pedestal) * ratio

        lags = table_of((files / "noise_correlation.csv").read_text())
        by_gain = np.array([toeplitz(row) for row in matrix_of(lags, LAGS)[lags["part"] == "endcap"]])
        correlation = by_gain[self.gain, np.arange(10)] * (self.gain[:, :, None] == self.gain[:, None, :])
        self.noise = correlation * (noise * ratio)[:, :, None] ** 2
        values, vectors = np.linalg.eigh(
            np.loadtxt(files / "endcap_template_covariance.csv", delimiter=",", skiprows=1)
        )
        self.of_shape = placements() @ (vectors * values.clip(0) @ vectors.T) @ placements().transpose(0, 2, 1)

        digitised = named("adc", counts) | named("gain_code", self.gain + 1)
        self.arguments = [
            write(folder / "pulses.csv", detector_id=crystals["detector_id"][crystal], part="endcap", **digitised),
            f"--crystals={write(folder / 'crystals.csv', **crystals)}",
            f"--correlation={files / 'noise_correlation.csv'}",
            f"--endcap-covariance={files / 'endcap_template_covariance.csv'}",
        ]

    def whitened(self, amplitudes):
        """Each pulse's columns and signals, scaled so that the chi2 at these amplitudes' covariance is a plain sum."""
        factors = np.linalg.cholesky(self.noise + np.einsum("nb,bij->nij", amplitudes**2, self.of_shape))
        return np.linalg.solve(factors, self.columns), np.linalg.solve(factors, self.signals[..., None])[..., 0]


@pytest.fixture(scope="module")
def endcap(samples, tmp_path_factory):
    return Endcap(samples, tmp_path_factory.mktemp("endcap"))


def chi2_of(columns, signals, amplitudes):
    return ((signals - np.einsum("nib,nb->ni", columns, amplitudes)) ** 2).sum(1)


def by_scipy(columns, signals):
    return np.array([nnls(*pulse)[0] for pulse in zip(columns, signals, strict=True)])


def by_exhaustive_search(columns, signals):
    best = np.zeros_like(signals)
    for chosen in map(np.flatnonzero, itertools.product([0, 1], repeat=10)):
        some = columns[:, :, chosen]
        trial = np.zeros_like(signals)
        trial[:, chosen] = np.linalg.solve(
            some.transpose(0, 2, 1) @ some, some.transpose(0, 2, 1) @ signals[..., None]
        )[..., 0]
        is_better = (trial >= 0).all(1) & (chi2_of(columns, signals, trial) < chi2_of(columns, signals, best))
        best[is_better] = trial[is_better]
    return best


@pytest.mark.parametrize("oracle", [by_scipy, by_exhaustive_search])
@pytest.mark.parametrize("rounds", [1, 2])
def test_a_round_finds_the_minimum_at_its_covariance(command, endcap, oracle, rounds):
    def after(count):
        return table_of(output_of(command, *endcap.arguments, "--max-rounds", count))

    assert set(endcap.gain.flat) == {0, 1, 2}
    columns, signals = endcap.whitened(matrix_of(after(1), CROSSINGS) if rounds == 2 else np.zeros_like(endcap.signals))
    fit, best = after(rounds), oracle(columns, signals)
    found = matrix_of(fit, CROSSINGS)
    assert (found >= 0).all()
    assert chi2_of(columns, signals, found) == pytest.approx(chi2_of(columns, signals, best), abs=0.001)
    assert fit["chi2"] == pytest.approx(chi2_of(columns, signals, best), abs=0.02)
    assert (np.abs(found - best) < 0.01 + 1e-4 * best.max(1, keepdims=True)).all()


def test_the_rounds_end_at_amplitudes_that_fit_their_own_covariance(command, endcap):
    fit = table_of(output_of(command, *endcap.arguments))
    found = matrix_of(fit, CROSSINGS)
    assert set(fit["flags"]) == {""}
    assert 2 < fit["rounds"].mean() < 4
    assert found == pytest.approx(by_scipy(*endcap.whitened(found)), abs=0.02, rel=1e-6)
    assert fit["energy"] == pytest.approx(fit["amplitude"] * endcap.gev_per_count, rel=1e-6)


def test_the_toy_pulses_have_no_bias(command, samples, tmp_path):
    pulses, toy_shape = samples / "cms-ecal/toy_pulses.csv", samples / "cms-ecal/toy_pulse_shape.csv"
    toy, curve = table_of(pulses.read_text()), table_of(toy_shape.read_text())
    expected = np.outer(toy["true_amplitude"], np.interp(25 * (np.arange(10) - 3), curve["time"], curve["value"]))
    noise = matrix_of(toy, [f"s{sample}" for sample in range(10)]) - expected
    lags = np.array([np.diag(noise.T @ noise, lag).mean() for lag in range(10)])
    correlation = write(tmp_path / "correlation.csv", part="barrel", gain=12, **named("lag", [lags / lags[0]]))
    crystals = write(tmp_path / "crystals.csv", detector_id=0, noise_high=0.044)
    fit = table_of(
        output_of(command, pulses, "--shape", toy_shape, "--crystals", crystals, "--correlation", correlation)
    )

    for name, errors in {"amplitude": fit["amplitude"] - toy["true_amplitude"], "time in ns": fit["time"]}.items():
        uncertainty = errors.std() / np.sqrt(len(errors))
        print(f"{name}: bias {errors.mean():.4f} ± {uncertainty:.4f}, spread {errors.std():.4f}")
        assert abs(errors.mean()) < 2 * uncertainty
    assert fit["amplitude"].std() < 0.044


@pytest.mark.parametrize("given", ["shape", "crystals"])
def test_a_delayed_pulse_gets_its_time_over_earlier_pile_up(command, tmp_path, given):
    delays, times = np.linspace(-5, 5, 21), 25 * (np.arange(10) - 3)
    pulses = write(
        tmp_path / "pulses.csv", **named("s", 500 * shape(times - delays[:, None]) + 300 * shape(times + 75))
    )
    points = write(tmp_path / "points.csv", detector_id=0, **named("p", [shape(25 * np.arange(12))]))
    fit = table_of(output_of(command, pulses, f"--{given}", write_shape(tmp_path) if given == "shape" else points))
    assert fit["time"] == pytest.approx(delays, abs=0.25)


def test_simulated_pulses_get_their_truth(command):
    text = output_of(command, "simulate", "-n", 10000)
    truth, fit = table_of(text), table_of(output_of(command, "-", input=text))
    amplitude, codes = truth["true_amplitude"], matrix_of(truth, [f"gain_code{sample}" for sample in range(10)])
    errors, saturates = fit["amplitude"] - amplitude, (codes == 0).any(1)
    assert saturates.any()
    assert np.array_equal(np.char.startswith(fit["flags"], "saturated"), saturates)
    assert np.array_equal(np.char.find(fit["flags"], "poor_fit") >= 0, (fit["chi2"] > 65) & (truth["part"] == "barrel"))
    assert set(fit["flags"][~saturates]) == {""}
    assert np.array_equal(np.isnan(fit["time"]), fit["amplitude"] < 11)

    soft = amplitude < 100
    print(f"below 100 counts: bias {errors[soft].mean():.2f}, spread {errors[soft].std():.2f}")
    assert abs(errors[soft].mean()) < 0.5 and errors[soft].std() < 1.5
    for code in (1, 2, 3):
        chosen = (codes.max(1) == code) & (amplitude > 1000) & ~saturates
        relative, late = (errors / amplitude)[chosen], (fit["time"] - truth["true_time"])[chosen]
        print(f"gain code {code}: bias {relative.mean():.3%}, spread {relative.std():.3%}, time {late.std():.3f} ns")
        assert abs(relative.mean()) < 0.001 and relative.std() < 0.003
        assert abs(late.mean()) < 0.05 and late.std() < 0.15


def test_weights_are_the_least_squares_fit(command, tmp_path):
    def narrow(time):
        return np.exp(-(((time - 25) / 12) ** 2)) * (time >= 0)

    random, times = np.random.default_rng(2), 6.25 * (np.arange(16) - 3)
    amplitudes, delays = random.uniform(500, 3000, 200), random.normal(0, 0.3, 200)
    signals = amplitudes[:, None] * narrow(times - delays[:, None]) + random.normal(30, 1, (200, 16))
    pulses = write(tmp_path / "pulses.csv", **named("s", signals))
    hits = table_of(output_of(command, pulses, "--shape", write_shape(tmp_path, narrow)))

    terms = np.column_stack([narrow(times), narrow(times - 0.5) - narrow(times + 0.5), np.ones(16)])
    best = np.linalg.lstsq(terms, signals.T, rcond=None)[0]
    assert hits["amplitude"] == pytest.approx(best[0], rel=1e-5)
    assert hits["time"] == pytest.approx(best[1] / best[0], abs=0.001)
    assert hits["amplitude"] == pytest.approx(amplitudes, rel=0.01)
    assert hits["time"] == pytest.approx(delays, abs=0.06)


def test_the_upgrade_gets_the_truth_in_both_gains(command):
    text = output_of(command, "simulate", "-n", 10000, "--upgrade")
    truth, hits = table_of(text), table_of(output_of(command, "-", input=text))
    errors = hits["amplitude"] - truth["true_amplitude"]
    soft = truth["true_amplitude"] < 100
    print(f"upgrade below 100 counts: bias {errors[soft].mean():.2f}, spread {errors[soft].std():.2f}")
    for code in (1, 3):
        chosen = (truth["gain_code6"] == code) & (truth["true_amplitude"] > 1000)
        relative, late = (errors / truth["true_amplitude"])[chosen], (hits["time"] - truth["true_time"])[chosen]
        print(f"upgrade code {code}: bias {relative.mean():.3%}, spread {relative.std():.3%}, time {late.std():.3f} ns")
        assert abs(relative.mean()) < 0.003 and relative.std() < 0.004
        assert abs(late.mean()) < 0.01 and late.std() < 0.05


@pytest.fixture
def wild_pulses(tmp_path):
    """Any counts at any gain, as from a damaged readout."""
    random = np.random.default_rng(3)
    columns = named("adc", random.integers(0, 4096, (300, 10))) | named("gain_code", random.integers(0, 4, (300, 10)))
    return write(tmp_path / "wild.csv", **columns)


def test_wild_samples_give_finite_amplitudes_and_a_flag(command, wild_pulses):
    fit = table_of(output_of(command, wild_pulses))
    assert np.isfinite(matrix_of(fit, [*CROSSINGS, "chi2"])).all() and (matrix_of(fit, CROSSINGS) >= 0).all()
    assert all("poor_fit" in flags for flags in fit["flags"])


def test_the_checked_build_gives_the_same_bytes(command, checked_programs, wild_pulses):
    checked = [checked_programs / "blau-multifit", "--backend=cpu", "--events-per-slice=3"]
    for options in ([], ["--upgrade"]):
        text = output_of(command, "simulate", "-n", 1100, *options)
        assert output_of(checked[0], "simulate", "-n", 1100, *options) == text
        assert output_of(*checked, "-", input=text) == output_of(command, "-", input=text)
    assert output_of(*checked, wild_pulses) == output_of(command, wild_pulses)


def test_the_benchmark_times_a_table(command):
    text = output_of(command, "simulate", "-n", 600, "--upgrade")
    [row] = csv.DictReader(io.StringIO(output_of(command, "benchmark", "-", "-t", 1, input=text)))
    assert row["method"] == "weights"
    ratio = float(row["crystals_per_second"]) / float(row["plain_crystals_per_second"])
    assert float(row["ratio"]) == pytest.approx(ratio, abs=0.01)


SIGNALS = named("s", np.ones((1, 10)))
DIGITISED = named("adc", np.ones((1, 16))) | named("gain_code", np.ones((1, 16)))


@pytest.mark.parametrize(
    ("option", "columns", "cause"),
    [
        (None, named("s", np.ones((1, 9))), "has 9 samples"),
        (None, SIGNALS | {"s4": 1e30}, "line 2: its s4 is 1e+30"),
        (None, SIGNALS | {"part": "EE"}, "Give barrel or endcap"),
        (None, DIGITISED | {"adc3": 4096}, "from 0 to 4095"),
        (None, DIGITISED | {"gain_code3": 12}, "from 0 to 3"),
        (None, DIGITISED | {"gain_code3": 2}, "no middle gain"),
        (None, SIGNALS | {"detector_id": np.arange(75849)}, "line 75850: it names one more"),
        ("--crystals", {"detector_id": 7, "noise_high": 1}, "no row for detector_id 0"),
        ("--crystals", {"detector_id": [0, 0], "noise_high": 1}, "line 3: an earlier row"),
        ("--crystals", {"detector_id": 0, "noise_high": 0}, "its noise_high is 0"),
        ("--crystals", {"detector_id": 0, "noise": 1}, "no column of constants"),
        ("--crystals", {"detector_id": 0, "p0": 0}, "without the column p1"),
        ("--shape", {"time": [0, 0.05, 0.3], "value": [0, 1, 0]}, "no pulse at 50 ns"),
        ("--shape", {"time": [50, 0], "value": [1, 0]}, "Sort the rows"),
        ("--correlation", {"part": "barrel", "gain": 12} | named("lag", [[1, 0.9] + 8 * [0]]), "not positive definite"),
        ("--correlation", {"part": "barrel", "gain": 2} | named("lag", np.eye(1, 10)), "Give 12, 6 or 1"),
        ("--endcap-covariance", named("p", 1e-6 * np.tri(12)), "Give a symmetric matrix"),
        ("--endcap-covariance", named("p", np.zeros((3, 12))), "has 3 rows"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(command, tmp_path, option, columns, cause):
    bad = write(tmp_path / "bad.csv", **columns)
    arguments = [write(tmp_path / "pulses.csv", **SIGNALS), option, bad] if option else [bad]
    message = output_of(command, *arguments, status=2)
    assert str(bad) in message and cause in message
