import awkward as ak
import pytest

import blau


def test_terms_are_counted_as_arithmetic_on_the_tracks_counts_them(config, charm):
    config.definitions.add("is_central", "2.5 < eta < (2 + 2)")
    config.candidates.add("central", on="track", cut="is_central")
    config.lines.add("Hlt1A", on="central", cut=["pt > 1*GeV", "ip > 0.1*mm or not charge > 0"])
    flow = blau.cut_flow(charm, config, "Hlt1A")
    tracks = blau.run(charm, keep="long_tracks").long_tracks
    terms = {
        "central: 2.5 < eta": tracks.eta > 2.5,
        "central: eta < (2 + 2)": tracks.eta < 4,
        "Hlt1A: pt > 1*GeV": tracks.pt > 1000,
        "Hlt1A: ip > 0.1*mm or not charge > 0": (tracks.ip > 0.1) | (tracks.charge < 0),
    }
    assert list(flow.table) == ["all track", *terms]
    failures = sum(ak.values_astype(~holds, int) for holds in terms.values())
    left = tracks.pt > 0
    for name, holds in terms.items():
        left = left & holds
        expected = (ak.sum(ak.any(left, axis=1)), ak.sum(left), ak.sum(~holds & (failures == 1)))
        assert tuple(vars(flow.table[name]).values()) == expected
    assert 0 < flow.fired == expected[0] < flow.events == 100


def test_one_event_names_each_failed_term_and_its_value(config, charm):
    config.lines.add(
        "Hlt1A", on="hadron_pair", cut="all(pt > 90*GeV) and abs(charge) < 3 and second.(is_muon and p < 0)"
    )
    values = {"first.pt": "first.pt", "second.pt": "second.pt"}
    pairs = blau.Candidates("pairs", "hadron_pair", values={key.replace(".", "_"): key for key in values})
    events = blau.run(charm, keep=pairs, events=10).events
    event = events[ak.num(events.pairs) > 0][0]
    flow = blau.cut_flow(charm, config, "Hlt1A", only=(event.run, event.event))
    failures = flow.failures()["Hlt1A"]
    assert sorted(tuple(each["all(pt > 90*GeV)"].values()) for each in failures) == sorted(
        (pair.first_pt, pair.second_pt) for pair in event.pairs
    )
    assert all("second.(p < 0)" in each and "abs(charge) < 3" not in each for each in failures)
    assert f"Event {event.run}:{event.event}: did not fire" in repr(flow) and "first.pt is" in repr(flow)


@pytest.mark.parametrize(
    "line", ["Hlt1D2PhiPi", "Hlt1TwoTrackMVA", "Hlt1TrackMVA", "Hlt1Pi02GammaGamma", "Hlt1ODINLumi"]
)
def test_the_flow_ends_at_the_lines_decision(line, config, beauty):
    config.lines[line].prescale = config.lines[line].postscale = 1
    config.lines["Hlt1D2PhiPi"].cut = "pt > 2*GeV"
    flow = blau.cut_flow(beauty, config, line, events=50)
    assert list(flow.table.values())[-1].events == flow.fired == blau.run(beauty, config, events=50).rates[line].count


def test_the_signals_flow_ends_at_its_tos_efficiency(config, charm):
    flow = blau.cut_flow(charm, config, "Hlt1D2KPi", signal=True)
    tos = blau.run(charm, check=True).physics["signal/Hlt1D2KPi/tos_efficiency"].numerator
    assert list(flow.table.values())[-1].events == tos > 0


def test_every_shipped_cut_can_be_taken_apart(config):
    from blau.cut_flows import stages_of

    for line in config.lines.values():
        assert stages_of(config, line.name, (line.on,), line.cut)[-1].terms or not line.cut
