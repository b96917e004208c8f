import io
import shutil
from xml.etree import ElementTree

import awkward as ak
import matplotlib
import numpy as np
import pytest
from matplotlib.colors import same_color

import blau

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

QUIET = {"progress": False}
ODD_NAME = "$x^{$ <b>&amp;"


def texts_of(figure):
    """As drawn: a formula would be missing, or fail."""
    file = io.BytesIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(file, format="svg")
    return [text.strip() for text in ElementTree.fromstring(file.getvalue()).itertext() if text.strip()]


@pytest.fixture(scope="module")
def menu():
    config = blau.sequence()
    config.lines.clear()
    config.candidates.add("my_pairs", on="muon_pair", cut="charge == 0 and all(pt > 1*GeV)")
    config.lines.add("Hlt1Jpsi", on="my_pairs", cut="abs(mass(mu, mu) - 3097*MeV) < 50*MeV and flight_z > 5*mm")
    config.lines.add("Hlt1Never", on="track", cut="pt > 5000*GeV")
    return config


@pytest.fixture(scope="module")
def event(beauty, menu):
    """The first that fires."""
    events = blau.run(
        beauty, menu, keep=["Hlt1Jpsi", "long_tracks", "scifi_hits", "muon_hits"], events=30, **QUIET
    ).events
    return events[ak.num(events.Hlt1Jpsi) > 0][0]


@pytest.fixture(scope="module")
def figure(beauty, menu):
    return blau.draw_event(beauty, menu, **QUIET)


def test_it_draws_the_first_event_that_fired_and_says_why(figure, event):
    texts = texts_of(figure)
    pair = event.Hlt1Jpsi[0]
    first, second = event.long_tracks[pair.long_tracks]
    assert f"Event {event.run}:{event.event}" in texts and "Hlt1Never" not in texts
    assert "long tracks {}, {}".format(*pair.long_tracks) in texts
    assert texts[texts.index("flight_z > 5*mm") + 1] == f"{pair.flight_z:.4g} mm"
    assert texts[texts.index("daughters' pt") + 1] == f"{first.pt:,.0f} MeV and {second.pt:,.0f} MeV"


def test_the_muons_that_fired_run_from_their_decay_through_their_hits(figure, event):
    pair = event.Hlt1Jpsi[0]
    paths = [1000 * line.get_xydata() for line in figure.axes[0].lines if line.get_linestyle() == "-"]
    for path, track in zip(paths, event.long_tracks[pair.long_tracks], strict=True):
        assert path[0] == pytest.approx([pair.z, pair.x])
        hits = event.scifi_hits[np.isin(event.scifi_hits.id, track.ids) & (event.scifi_hits.layer % 4 == 0)]
        assert np.interp(hits.z.to_numpy(), *path.T) == pytest.approx(hits.x0.to_numpy(), abs=10)
        last = event.muon_hits[event.muon_hits.z > 18_000]
        assert min(abs(np.interp(last.z.to_numpy(), *path.T) - last.x)) < 500


def test_it_says_when_a_chosen_line_did_not_fire(beauty, menu, event):
    figure = blau.draw_event(beauty, menu, lines="Hlt1Never", only=(event.run, event.event), **QUIET)
    texts = texts_of(figure)
    assert any(text.startswith("Hlt1Never did not fire") for text in texts) and "Hlt1Jpsi" not in texts


@pytest.mark.parametrize("sequence", ["velo", "forward"])
def test_a_sequence_without_lines_or_a_fit_is_drawn(beauty, sequence):
    tracks = blau.run(beauty, sequence, keep="velo_tracks", events=1, **QUIET).velo_tracks[0]
    figure = blau.draw_event(beauty, sequence, events=1, **QUIET)
    assert len(figure.axes[1].collections[0].get_segments()) == len(tracks) > 0


def test_lines_on_every_type_are_explained_by_the_command(beauty, command, tmp_path):
    config = blau.sequence()
    config.lines.clear()
    types = ["event", "velo_track", "track", "downstream_track", "jet", "photon", "photon_pair", "v0", "downstream_v0"]
    for name in types:
        config.lines.add(f"Hlt1_{name}", on=name, cut="pv_count > 0")
    config.candidates.add("mixed", first="hadron_pair", second="photon", cut="second.pt > 1*GeV and first.pt > 500*MeV")
    config.lines.add("Hlt1_mixed", on="mixed", cut="pv_count > 0")
    config.save(tmp_path / "menu.json")
    events = blau.run(beauty, config, keep="decisions", events=30, **QUIET).events
    event = events[np.all([events.decisions[line] for line in config.lines], axis=0)][0]

    chosen = ("--sequence", tmp_path / "menu.json", "--event", f"{event.run}:{event.event}")
    printed = command("display", beauty, *chosen, "-o", tmp_path / "event.png").stdout
    assert all(f"\n{line}\n  " in printed for line in config.lines) and "the whole event" in printed
    assert (tmp_path / "event.png").read_bytes().startswith(b"\x89PNG")


def test_a_filtered_event_is_drawn_empty(beauty, menu):
    config = menu.copy()
    config["global_event_cut"].max_scifi_clusters = 1
    assert "The event was filtered" in " ".join(texts_of(blau.draw_event(beauty, config, events=1, **QUIET)))


def test_mistakes_are_refused(beauty, menu, command):
    with pytest.raises(blau.Error, match="Hlt1Jpsi"):
        blau.draw_event(beauty, menu, lines="Hlt1Jpsy")
    with pytest.raises(blau.Error, match="none of the events"):
        blau.draw_event(beauty, "velo", only=(7, 7), **QUIET)
    assert "RUN:EVENT" in command("display", beauty, "--event", "17", status=2).stderr
    assert "End its name in .png" in command("display", beauty, "-o", beauty, status=2).stderr


def test_names_stay_text_whatever_the_users_settings(beauty, tmp_path):
    config = blau.compose("find_velo_tracks", name=ODD_NAME)
    path = shutil.copy(beauty, tmp_path / "$\\frac$.mdf")
    with matplotlib.rc_context({"text.usetex": True}):
        figures = blau.draw_event(path, config, events=1, **QUIET), config.draw()
        assert matplotlib.rcParams["text.usetex"] and matplotlib.rcParams["text.parse_math"]
    assert f"{ODD_NAME} on $\\frac$.mdf" in texts_of(figures[0])
    assert ODD_NAME in texts_of(figures[1])


def test_the_data_flow_joins_each_table_to_its_readers(config):
    """Reads the picture as a person would: by a name's row and colour to a square, and down that one's line."""
    axes = config.draw().axes[0]
    rows = {text.get_position()[1]: text.get_text() for text in axes.texts if text.get_ha() == "right"}
    assert list(rows.values()) == [step.name for step in config.steps]
    marks = [(*line.get_xydata()[0], line) for line in axes.lines if line.get_marker() != "None"]
    tracks = [line for line in axes.lines if line.get_marker() == "None"]
    tables = {table for step in config.steps for table in step.outputs.values()}
    assert len(tracks) == len(tables)
    for table in tables:
        name = next(text for text in axes.texts if text.get_text() == table)
        start = name.get_position()[1]
        (track,) = (t for t in tracks if t.get_ydata()[0] == start and same_color(t.get_color(), name.get_color()))
        (lane, _), (_, end) = track.get_xydata()
        readers = {rows[y] for x, y, mark in marks if x == lane and start <= y <= end and mark.get_marker() == "o"}
        assert readers == {step.name for step in config.steps[start + 1 :] if table in step.inputs.values()}, table
