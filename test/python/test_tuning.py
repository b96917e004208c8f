import itertools
import warnings

import awkward as ak
import numpy as np
import pytest

import blau
from blau.tuning.sharing import best_choice

pytestmark = pytest.mark.filterwarnings("ignore:the sample is too small")

# Lines that overlap, and that are loose enough for 40 events to tell their values apart.
LOOSE = {
    "track_pt": ["0.5*GeV", "1*GeV", "2*GeV", "50*GeV"],
    "track_ip": ["4", "30", "300"],
    "pair_pt": ["1.5*GeV", "2.5*GeV", "4*GeV", "50*GeV"],
    "muon_pt": ["0.3*GeV", "0.8*GeV", "2*GeV", "50*GeV"],
    "photon_pt": ["1*GeV", "2*GeV", "50*GeV"],
}


@pytest.fixture(scope="module")
def loose():
    config = blau.sequence("hlt1_pp_default")
    config.lines.clear()
    for name, values in LOOSE.items():
        config.definitions.add(name, values[1])
    config.lines.add("Track", on="track", cut="pt > track_pt and ip_chi2 > track_ip")
    config.lines.add("Pair", on="hadron_pair", cut="pt > pair_pt and vertex_chi2 < 10")
    config.lines.add("Muon", on="track", cut="is_muon and pt > muon_pt")
    config.lines.add("Photon", on="photon", cut="pt > photon_pt", prescale=0.7)
    config.lines.add("Random", on="event", prescale=0.1)
    return config


@pytest.fixture(scope="module")
def loose_scan(loose, minbias, charm, beauty):
    return blau.scan(loose, LOOSE, minbias=minbias, signals={"charm": charm, "beauty": beauty}, lines=loose.lines)


@pytest.fixture(scope="module")
def every_point(loose_scan):
    return [loose_scan.at(dict(zip(LOOSE, values, strict=True))) for values in itertools.product(*LOOSE.values())]


@pytest.fixture(scope="module")
def muon_scan(loose, minbias, beauty):
    return blau.scan(loose, {"muon_pt": ["2*GeV", "0.3*GeV", "50*GeV"]}, minbias=minbias, signals=beauty)


def assert_as_in_runs(point, row, minbias, signals):
    rates = blau.run(minbias, point.config).rates[row]
    assert (point.count, point.rate_hz, point.bytes_per_second) == (rates.count, rates.rate_hz, rates.bytes_per_second)
    assert point.rate_error_hz == pytest.approx(rates.rate_error_hz)
    for name, sample in signals.items():
        scanned, real = point.efficiencies[name], blau.run(sample, point.config, check=True).efficiencies[row]
        # The checker rounds to four places, which is far less than one event.
        assert vars(scanned) == pytest.approx({column: getattr(real, column) for column in vars(scanned)}, abs=5e-5)


def test_a_scan_agrees_with_a_run_at_each_value(muon_scan, minbias, beauty):
    assert muon_scan.lines == ["Muon"]
    table = muon_scan.table()
    assert list(table) == LOOSE["muon_pt"]
    assert len({row.count for row in table.values()}) > 2
    for value, row in table.items():
        point = muon_scan.at({"muon_pt": value})
        assert (row.rate_hz, row.tos_efficiency) == (point.rate_hz, point.tos_efficiency)
        assert_as_in_runs(point, "Muon", minbias, {"signal": beauty})


def test_several_thresholds_agree_with_runs(every_point, minbias, charm, beauty):
    for point in (every_point[283], every_point[-7]):
        assert 0 < point.count < 40
        assert_as_in_runs(point, "All lines", minbias, {"charm": charm, "beauty": beauty})


def test_the_shipped_menu_agrees_with_a_run(config, beauty):
    values = {"track_offset": "-1*GeV", "two_track_threshold": 0.5, "is_likely_muon": "is_muon"}
    thresholds = {name: [value] for name, value in values.items()}
    scan = blau.scan(config, thresholds, minbias=beauty, signals=beauty, lines=config.lines)
    assert scan.at(values).count > scan.at().count
    assert_as_in_runs(scan.at(values), "All lines", beauty, {"signal": beauty})
    assert scan.at().config == config == blau.sequence("hlt1_pp_default")


def test_a_threshold_is_followed_through_definitions_lists_counts_lines_and_scales(config, minbias):
    config.lines.clear()
    config.definitions.add("least", "1*GeV")
    config.definitions.add("is_hard", "pt > least")
    # A list may have the name of a definition.
    config.candidates.add("least", on="track", cut="is_hard and ip_chi2 > 2")
    config.candidates.add("two", first="least", second="least", cut="doca < 0.1*mm")
    config.lines.add("Combined", on="two", cut="charge == 0")
    config.lines.add("Counted", on="event", cut="count( least ) >= 3")
    config.lines.add("Scaled", on="hadron_pair", cut="first.is_hard", prescale=0.8, postscale=0.6)
    config.lines.add("Vetoed", on="event", cut="not Scaled")
    values = ["0.4*GeV", "0.8*GeV", "1.6*GeV"]
    runs = []
    for value in values:
        changed = config.copy()
        changed.definitions["least"] = value
        runs.append(blau.run(minbias, changed).rates)
    for line in config.lines:
        table = blau.scan(config, {"least": values}, minbias=minbias, lines=line).table()
        assert [table[value].bytes_per_second for value in values] == [run[line].bytes_per_second for run in runs]
        assert len({table[value].count for value in values}) > 1


def test_reused_collisions_widen_the_error(loose, minbias):
    once, twice = (blau.scan(loose, {"muon_pt": ["1*GeV"]}, minbias=[minbias] * n).at() for n in (1, 2))
    assert twice.count == 2 * once.count > 0
    assert twice.rate_error_hz == pytest.approx(once.rate_error_hz)


def test_copies_that_overflow_an_event_are_refused(config, minbias):
    config.lines.clear()
    config.definitions.add("least", "1*MeV")
    config.candidates.add("any_two", first="track", second="track", cut="pt > least")
    config.lines.add("Two", on="any_two")
    with pytest.raises(blau.Error, match="fewer or tighter values"), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        blau.scan(config, {"least": [f"{pt}*MeV" for pt in range(8)]}, minbias=minbias)


def test_pick_takes_the_highest_rate_that_fits(muon_scan, minbias, tmp_path):
    rate = muon_scan.table()["0.8*GeV"].rate_hz
    assert muon_scan.pick(rate_hz=rate).values == {"muon_pt": "0.8*GeV"}
    assert muon_scan.pick(rate_hz=rate - 1).values == {"muon_pt": "2*GeV"}
    muon_scan.pick(rate_hz=rate - 1).config.save(tmp_path / "tuned.json")
    assert ak.sum(blau.run(minbias, tmp_path / "tuned.json", keep="decisions").decisions.Muon) * 30e6 / 40 < rate


def test_pick_says_what_the_sample_or_the_values_lack(muon_scan, loose, minbias):
    with pytest.warns(blau.RunWarning, match="too small for 20 kHz.* 24,000 independent"):
        muon_scan.pick(rate_hz=20e3)
    with pytest.warns(blau.RunWarning, match="Scan looser") as caught:
        muon_scan.pick(rate_hz=30e6)
    assert len(caught) == 1
    with pytest.raises(blau.Error, match=r"at 0.8\*GeV. Scan tighter"):
        blau.scan(loose, {"muon_pt": ["0.3*GeV"]}, minbias=minbias).pick(rate_hz=1e3)


@pytest.mark.parametrize("tos", [False, True])
@pytest.mark.parametrize(
    "budget",
    [{"rate_hz": rate} for rate in (5e6, 9e6, 14e6, 20e6)]
    + [{"bytes_per_second": 6e11}, {"rate_hz": 12e6, "bytes_per_second": 7e11}],
    ids=str,
)
def test_sharing_finds_what_exhaustive_search_does(loose_scan, every_point, budget, tos):
    def merit(point):
        return round(point.tos_efficiency if tos else point.efficiency, 9), -point.rate_hz

    allowed = [point for point in every_point if all(getattr(point, name) <= most for name, most in budget.items())]
    assert 1 < len(allowed) < len(every_point)
    found = loose_scan.share(**budget, tos=tos)
    assert found.values in [point.values for point in allowed]
    assert merit(found) == max(map(merit, allowed))


def test_the_search_finds_the_best_cover_of_random_events():
    """Six lines, each of which keeps more of some overlapping events at each of five values."""
    random = np.random.default_rng(5)
    everything = np.indices([5] * 6, sparse=True)
    for _ in range(10):
        first_kept = [random.integers(1, random.integers(6, 40, (6, 1)), (6, 60)) for _ in range(2)]

        def costs(choices, first_kept=first_kept):
            values = np.stack(np.broadcast_arrays(*choices), axis=-1)[..., None]
            background, signal = (np.any(values >= first, axis=-2).sum(axis=-1) for first in first_kept)
            return [np.maximum(background - 25, 0), -signal]

        excess, loss = costs(everything)
        assert costs(best_choice([5] * 6, [0] * 6, costs)) == [0, loss[excess == 0].min()]


def test_sharing_protects_each_sample(loose_scan, every_point):
    present = loose_scan.at()

    def is_spared(point, loss):
        rows = present.efficiencies.items()
        return all(point.efficiencies[name].tos_efficiency >= (1 - loss) * row.tos_efficiency for name, row in rows)

    outcomes = set()
    for rate, loss in itertools.product((8e6, 14e6, 20e6), (0, 0.3, 0.6)):
        allowed = [point.tos_efficiency for point in every_point if point.rate_hz <= rate and is_spared(point, loss)]
        outcomes.add(bool(allowed))
        if not allowed:
            with pytest.raises(blau.Error, match="budget and max_loss"):
                loose_scan.share(rate_hz=rate, tos=True, max_loss=loss)
            continue
        found = loose_scan.share(rate_hz=rate, tos=True, max_loss=loss)
        assert is_spared(found, loss)
        assert found.tos_efficiency == pytest.approx(max(allowed))
    assert outcomes == {False, True}


def test_a_threshold_stays_unless_moving_it_gains_enough(loose_scan):
    present = loose_scan.at()
    assert loose_scan.share(rate_hz=30e6).values != present.values
    assert loose_scan.share(rate_hz=30e6, min_gain=0.5).values == present.values


def test_a_scan_prints_and_plots(muon_scan, loose_scan, loose, minbias, tmp_path):
    assert str(muon_scan).startswith("Muon on 40 minimum-bias events and 100 with signal.\n\nmuon_pt ")
    assert "muon_pt = 0.8*GeV" in str(loose_scan.at()) and "beauty" in str(loose_scan.at())
    curve = muon_scan.plot(tmp_path / "scan.png").axes[0].lines[0]
    assert list(curve.get_xdata()) == [row.rate_hz / 1e3 for row in muon_scan.table().values()]
    assert list(curve.get_ydata()) == [100 * row.efficiency for row in muon_scan.table().values()]
    assert (tmp_path / "scan.png").read_bytes().startswith(b"\x89PNG")
    assert [axes.get_title() for axes in loose_scan.plot().axes] == list(LOOSE)
    rates_alone = blau.scan(loose, {"muon_pt": ["2*GeV"]}, minbias=minbias).plot().axes[0]
    assert [label.get_text() for label in rates_alone.get_yticklabels()] == ["0.8*GeV", "2*GeV"]


@pytest.mark.parametrize(
    ("thresholds", "options", "message"),
    [
        ({"muon_ptt": ["1*GeV"]}, {}, "muon_pt'?\\?"),
        ({"muon_pt": [1000]}, {}, r"like the present one, '0.8\*GeV'"),
        ({"muon_pt": ["1*mm"]}, {}, "cannot be '1\\*mm'"),
        ({"muon_pt": "1*GeV"}, {}, "list of values"),
        ({"muon_pt": []}, {}, "Give 1 to 200"),
        ({"muon_pt": ["pair_pt"], "pair_pt": ["1*GeV"]}, {}, "depends on a scanned threshold"),
        ({"track_pt": [f"{n}*MeV" for n in range(64)], "track_ip": range(64)}, {}, "4,160 copies"),
        ({"two_track_threshold": [0.5]}, {}, "none of the lines uses"),
        ({"muon_pt": ["1*GeV"]}, {"lines": "Muons"}, "no line 'Muons'"),
        ({"muon_pt": ["1*GeV"]}, {"output_file": "kept.mdf"}, "no output_file"),
        ("muon_pt", {}, "nothing to scan"),
    ],
)
def test_a_bad_scan_is_refused(loose, minbias, thresholds, options, message):
    with pytest.raises(blau.Error, match=message):
        blau.scan(loose, thresholds, minbias=minbias, **options)


def test_bad_requests_are_refused(loose, loose_scan, muon_scan, minbias, tmp_path):
    for request, message in [
        (lambda: blau.scan(loose, {"muon_pt": ["1*GeV"]}, minbias=minbias, signals=minbias), "holds signal"),
        (lambda: blau.scan(loose, {"muon_pt": ["1*GeV"]}, minbias=minbias).share(rate_hz=1e6), "`signals`"),
        (lambda: loose_scan.pick(rate_hz=1e6), "Use share"),
        (lambda: loose_scan.share(), "no budget"),
        (lambda: loose_scan.share(rate_hz=1), "meet the budget"),
        (lambda: loose_scan.share(rate_hz=1e6, max_loss=5), "from 0 to 1"),
        (lambda: muon_scan.pick(rate_hz="20 kHz"), "Give a number"),
        (lambda: muon_scan.at({"muon_pt": "7*GeV"}), "has no value"),
        (lambda: muon_scan.plot(tmp_path / "scan.txt"), "End it in .png"),
    ]:
        with pytest.raises(blau.Error, match=message):
            request()
