import math

import awkward as ak
import numpy as np
import pytest

import blau
from blau.tistos_estimate import Signal

LINES = ["Hard", "Pair", "Harder", "Photon", "Event"]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Loose lines make many events TIS, so that few events give a sharp test."""
    folder = tmp_path_factory.mktemp("tistos")
    config = blau.sequence("hlt1_pp_no_ut")
    config.lines.clear()
    config.lines.add("Hard", on="track", cut="pt > 1.8*GeV")
    config.lines.add("Pair", on="hadron_pair", cut="pt > 5*GeV")
    config.lines.add("Harder", on="track", cut="pt > 2.5*GeV")
    config.lines.add("Photon", on="photon", cut="pt > 2*GeV", routing_bits=9)
    config.lines.add("Event", on="event", prescale=0.1, routing_bits=16)
    signal = blau.simulate(folder / "signal.mdf", "bs_phiphi", events=500, pileup=0.5, seed=3, progress=False)
    result = blau.run(signal, config, keep=["true_particles", "decisions", *LINES[:3]], output_file=folder / "kept.mdf")
    is_seen = result.true_particles.from_signal & result.true_particles.is_long
    events = result.events[ak.sum(is_seen, axis=1) >= 2]
    daughters = events.true_particles[events.true_particles.from_signal]
    fields = {"run": events.run, "event": events.event, "ids": daughters.ids, "pt": daughters.ancestor_pt[:, 0]}
    return folder / "kept.mdf", ak.Array(fields), config, events


def test_verdicts_agree_with_truth(study):
    *arguments, events = study
    verdicts = blau.tis_tos(*arguments, lines=LINES).candidates
    assert verdicts.has_fired.to_list() == events.decisions[LINES].to_list()
    for line in LINES[:3]:
        assert ak.mean(verdicts.is_tos[line] == ak.any(events[line].is_signal, axis=1)) > 0.99
    assert ak.mean(verdicts.is_tis.Hard == ak.any(~events.Hard.is_signal, axis=1)) > 0.97
    for line in ("Photon", "Event"):
        assert ak.any(verdicts.has_fired[line]) and not ak.any(verdicts.is_tis[line] | verdicts.is_tos[line])


@pytest.mark.parametrize("bins", [None, {"pt": [0, 6000, math.inf]}])
def test_efficiencies_agree_with_truth(bins, study):
    *arguments, events = study
    groups = {"Either": ["Hard", "Pair"], "Harder": ["Harder"]}
    measured = blau.tis_tos(*arguments, lines=groups, bins=bins).efficiencies
    for name, lines in groups.items():
        row = measured[name]
        true = np.any([events.decisions[line] for line in lines], axis=0).mean()
        true_tos = np.any([ak.any(events[line].is_signal, axis=1) for line in lines], axis=0).mean()
        assert abs(row.efficiency - true) < 2.5 * row.error < 0.5 * min(true, 1 - true)
        assert abs(row.tos_efficiency - true_tos) < 2.5 * row.tos_error


def test_candidates_that_were_not_kept_change_nothing(study):
    kept, offline, config, events = study
    was_kept = np.any(ak.unzip(events.decisions), axis=0)
    assert 0 < was_kept.mean() < 0.95
    flat = [each | {"ids": sum(each["ids"], [])} for each in offline[was_kept][::-1].to_list()]
    whole = blau.tis_tos(kept, offline, config).efficiencies["Physics lines"]
    assert vars(blau.tis_tos(kept, flat, config).efficiencies["Physics lines"]) == pytest.approx(vars(whole))
    assert whole.tos_efficiency == pytest.approx(whole.tis_and_tos / whole.tis)
    assert whole.tos_error == pytest.approx(math.sqrt(whole.tos_efficiency * (1 - whole.tos_efficiency) / whole.tis))

    # Two candidates in each event bring no more knowledge than one.
    twice = ak.with_field(ak.concatenate([offline, offline]), 0.5, "half")
    halves = blau.tis_tos(kept, twice, config, weight="half").efficiencies["Physics lines"]
    assert vars(halves) == pytest.approx(vars(whole))


def test_a_bin_is_what_its_candidates_alone_give(study):
    kept, offline, config, _ = study
    bins = {"pt": [2000, 7000, 30000], "event": [0, 200, 400]}
    row = blau.tis_tos(kept, offline, config, bins=bins).in_bins["Physics lines"]["2"]
    edges = {"pt_low": 7000, "pt_high": 30000, "event_low": 0, "event_high": 200}
    chosen = offline[(offline.pt >= 7000) & (offline.pt < 30000) & (offline.event < 200)]
    assert vars(row) == pytest.approx(edges | vars(blau.tis_tos(kept, chosen, config).efficiencies["Physics lines"]))


def test_a_track_is_tos_from_70_percent_and_tis_without_any_hit(study):
    kept, _, config, _ = study
    events = blau.read_output(kept, config)
    event = events[events.candidate_counts.Hard == 1][0]
    ids = event.tracks[event.candidates[event.candidates.line == "Hard"][0].tracks[0]].ids.to_list()
    enough = math.ceil(0.7 * len(ids))
    offline = [
        {"run": event.run, "event": event.event, "ids": [1, *ids[:count]]} for count in (enough, enough - 1, 1, 0)
    ]
    with pytest.warns(blau.RunWarning, match="both TIS and TOS"):
        measured = blau.tis_tos(kept, offline, f"{kept}.lines.json", lines="Hard", reference_lines="Hard")
    assert measured.candidates.is_tos.Hard.to_list() == [True, False, False, False]
    assert measured.candidates.is_tis.Hard.to_list() == [False, False, False, True]
    assert math.isnan(measured.efficiencies["Hard"].efficiency)


def test_bins_remove_a_correlation_and_the_error_is_the_spread():
    random, size = np.random.default_rng(1), 4000
    true = 1 - (0.9 * 0.8 * 0.9 + 0.6 * 0.2 * 0.9) / 2
    binned, unbinned = [], []
    for _ in range(300):
        is_hard = random.integers(2, size=size)
        is_tis, is_tos, is_other = random.random((3, size)) < np.array([[0.1, 0.4], [0.2, 0.8], [0.1, 0.1]])[:, is_hard]
        for results, bins in ((binned, is_hard), (unbinned, 0 * is_hard)):
            signal = Signal(is_tis, is_tos, random.uniform(0.5, 1.5, size), bins, np.arange(size))
            results.append(signal.efficiency(is_tis | is_tos | is_other))
    values, errors = np.transpose(binned)
    assert values.mean() == pytest.approx(true, abs=0.01)
    assert errors.mean() == pytest.approx(values.std(), rel=0.12)
    assert np.transpose(unbinned)[0].mean() > true + 0.1


def test_the_error_of_none_or_all_is_that_of_one_candidate():
    is_tis, is_tos = np.arange(20) < 5, np.full(20, True)
    signal = Signal(is_tis, is_tos, np.ones(20), np.zeros(20), np.arange(20))
    assert signal.efficiency(is_tos) == pytest.approx((1, 1 / 5))
    assert signal.efficiency(~is_tos) == pytest.approx((0, 1 / 20))


ONE = {"run": 3, "event": 1, "ids": [1], "pt": 1.0}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lines": "Hardd"}, "Did you mean 'Hard'"),
        ({"lines": []}, "empty"),
        ({"lines": {"a": []}}, "empty"),
        ({"bins": {"ptt": [0, 1]}}, "Did you mean 'pt'"),
        ({"bins": {"pt": [1, 1]}}, "rising order"),
        ({"bins": {"pt": 5}}, "rising order"),
        ({"bins": {"pt": range(2000)}}, "over 1,000 bins"),
        ({"bins": {"ids": [0, 1]}}, "one number for each"),
        ({"candidates": []}, "no candidates"),
        ({"candidates": 3}, "no array"),
        ({"candidates": [{"run": 1, "event": 1}]}, "no field 'ids'"),
        ({"candidates": [ONE | {"run": 4}]}, "no event of the candidates"),
        ({"candidates": [ONE | {"event": 1.5}]}, "whole number"),
        ({"candidates": [ONE, ONE | {"ids": []}]}, "ids are missing"),
        ({"candidates": [ONE, ONE | {"ids": None}]}, "ids are missing"),
        ({"candidates": [ONE | {"ids": [2**32]}]}, "no LHCb IDs"),
        ({"candidates": [ONE | {"ids": "text"}]}, "no LHCb IDs"),
        ({"candidates": [ONE | {"pt": math.nan}], "weight": "pt"}, "not finite"),
        ({"config": "hlt1_pp_default"}, "another configuration"),
    ],
)
def test_a_bad_request_is_refused(options, message, study):
    kept, offline, config, _ = study
    with pytest.raises(blau.Error, match=message):
        blau.tis_tos(kept, **{"candidates": offline, "config": config, **options})


def test_an_event_that_is_there_twice_is_refused(study):
    kept, offline, config, _ = study
    with pytest.raises(blau.Error, match="in the output twice"):
        blau.tis_tos([kept, kept], offline, config)
