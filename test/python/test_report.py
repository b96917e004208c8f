import base64
import copy
import json
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest

import blau

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

ODD_NAME = '<script>alert(1)</script> &amp; "$x^{$ {{ 7*7 }}'
LONG = "long/01_long/efficiency"


class Page(HTMLParser):
    """A report as a browser would take it apart."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        # By their descriptions, and by their sections and labels.
        self.images, self.rows = {}, {}
        self._section, self._cells = "", None
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        self.tags.add(tag)
        self.links += [given[key] for key in ("src", "href") if key in given]
        if tag == "img":
            self.images[given["alt"]] = ElementTree.fromstring(base64.b64decode(given["src"].partition(",")[2]))
        elif tag == "section":
            self._section = given["id"]
        elif tag == "tr":
            self._cells = []
        elif tag in ("th", "td"):
            self._cells.append("")

    def handle_endtag(self, tag):
        if tag == "tr":
            label, *cells = (cell.strip() for cell in self._cells)
            self.rows.setdefault(self._section, {}).setdefault(label, cells)
            self._cells = None

    def handle_data(self, data):
        self.text += data
        if self._cells:
            self._cells[-1] += data


def number(text):
    return float(text.split()[0].replace(",", "").replace("−", "-"))


@pytest.fixture(scope="module")
def result(beauty):
    return blau.run(beauty, check=True, profile=True, keep="true_particles", progress=False)


@pytest.fixture
def summary(result):
    """With two plots, since each takes time to draw."""
    summary = copy.deepcopy(result.summary)
    summary["binned"] = {f"{LONG}/eta": summary["binned"][f"{LONG}/eta"]}
    summary["histograms"] = {"pv/z_residual": summary["histograms"]["pv/z_residual"]}
    return summary | {"binned_resolutions": {}}


@pytest.fixture
def report(tmp_path):
    def of(*summaries, names=("a.json", "b.json")):
        paths = [tmp_path / name for name in names[: len(summaries)]]
        for path, summary in zip(paths, summaries, strict=True):
            path.write_text(json.dumps(summary))
        return Page(blau.write_report(tmp_path / "report.html", *paths))

    return of


def test_a_report_holds_the_check_and_needs_nothing_else(result, tmp_path):
    page = Page(blau.write_report(tmp_path / "report.html", result))
    assert all(link.startswith(("#", "data:")) for link in page.links) and not page.tags & {"script", "link"}
    for axis in ("p", "pt", "eta", "phi", "occupancy"):
        assert {f"{LONG}/{axis}", f"long/ghost_rate/{axis}"} <= page.images.keys()
    assert {"long/momentum_resolution/p", "pv/z_residual", "decay/jpsi/mass"} <= page.images.keys()

    physics, line = result.physics, "Hlt1TwoTrackMVA"
    expected = {
        ("overview", "Long tracks found"): 100 * physics[LONG].value,
        ("all-figures", "pv/z_resolution"): 1000 * physics["pv/z_resolution"].value,
        ("all-figures", "long/momentum_pull"): physics["long/momentum_pull"].value,
        ("masses", "J/ψ → μμ"): physics["decay/jpsi/mass_resolution"].value,
        ("signal", line): 100 * result.efficiencies[line].efficiency,
        ("lines", line): result.rates[line].rate_hz / 1000,
        ("time", "find_velo_tracks"): 1e6 * result.summary["step_seconds"]["find_velo_tracks"] / 100,
    }
    for (section, label), value in expected.items():
        assert number(page.rows[section][label][0]) == pytest.approx(value, rel=0.01), label
    lost = sum(number(page.rows["losses"][stage][0]) for stage in result.summary["losses"]["long/01_long"])
    assert lost == pytest.approx(100 * (1 - physics[LONG].value), abs=0.1)

    overlaps = result.summary["line_overlaps"]
    first, second = sorted(overlaps, key=lambda name: -overlaps[name][name])[:2]
    events, _, shared, *_ = page.rows["lines"][f"{first} 1"]
    assert (int(events), int(shared)) == (overlaps[first][first], round(100 * overlaps[first][second] / int(events)))


def test_nothing_moves_between_equal_checks(summary, report):
    page = report(summary, summary)
    assert "No figures moved" in page.text and "what-moved" not in page.rows
    assert not any("moved" in description for description in page.images)


def moved(summary, sigmas):
    other = copy.deepcopy(summary)
    for name in (LONG, "long/ghost_rate"):
        other["physics"][name]["value"] -= sigmas * other["physics"][name]["uncertainty"]
    return other


def test_what_moved_is_marked_with_its_direction(summary, report):
    other = moved(summary, 1.5)
    other["binned"][f"{LONG}/eta"]["numerators"][4] //= 2
    other["lines"]["Hlt1TrackMVA"]["rate_hz"] *= 3
    del other["physics"]["muon/efficiency"]
    page = report(summary, other)
    verdicts = {label: cells[-1].split()[-1] for label, cells in page.rows["what-moved"].items() if label}
    assert verdicts == {LONG: "worse", "long/ghost_rate": "better", "muon/efficiency": "gone", "Hlt1TrackMVA": "moved"}
    assert page.images.keys() == {f"{LONG}/eta, moved in 1 of its bins", "pv/z_residual"}


@pytest.mark.parametrize(
    ("sigmas", "more_particles", "is_marked"), [(0.9, 0, False), (1.1, 0, True), (4.1, 1, False), (4.4, 1, True)]
)
def test_other_events_must_differ_by_more(summary, report, sigmas, more_particles, is_marked):
    other = moved(summary, sigmas)
    other["physics"]["velo/01_velo/efficiency"]["denominator"] += more_particles
    assert (LONG in report(summary, other).rows.get("what-moved", {})) == is_marked


def test_names_stay_text(summary, report):
    summary["histograms"]["pv/z_residual"]["axis"] = ODD_NAME
    text = json.dumps(summary)
    for name in ("Hlt1TwoTrackMVA", "find_velo_tracks", "hlt1_pp_default"):
        text = text.replace(name, json.dumps(ODD_NAME)[1:-1])
    file_name = "<b onclick=x>$\\frac$.json"
    page = report(summary, json.loads(text), names=("a.json", file_name))
    assert "script" not in page.tags and file_name in page.text
    assert all(ODD_NAME in page.rows[section] for section in ("lines", "signal", "time"))
    assert f"{ODD_NAME} [mm]" in page.images["pv/z_residual"].itertext()


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[:5000], "cut short"),
        (lambda text: "[" * 100_000, "not JSON"),
        (lambda text: '{"version": 1, "base": "velo"}', "not a summary"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "version 2"),
        (lambda text: text.replace('"physics":', '"other":'), "no comparison with truth"),
        (lambda text: text.replace('"numerators": [', '"numerators": [1, '), "damaged"),
        (lambda text: re.sub(r'"value": [^,]+', '"value": NaN', text), "damaged"),
        (lambda text: re.sub(r'"rate_hz": [^,]+', '"rate_hz": "fast"', text), "damaged"),
    ],
)
def test_a_bad_summary_is_refused_and_the_old_report_stays(summary, tmp_path, damage, cause):
    (tmp_path / "bad.json").write_text(damage(json.dumps(summary)))
    (tmp_path / "report.html").write_text("old")
    with pytest.raises(blau.Error, match=f"bad.json.*{cause}"):
        blau.write_report(tmp_path / "report.html", tmp_path / "bad.json")
    assert (tmp_path / "report.html").read_text() == "old"


def test_the_command_compares_a_summary_with_a_new_check(beauty, command, tmp_path):
    common = (beauty, "--sequence", "velo", "-n", 10)
    command("check", *common, "--summary", tmp_path / "old.json", "--set", "find_velo_tracks.max_miss=0.02")
    command("report", tmp_path / "old.json", *common, "-o", tmp_path / "report.html")
    page = Page(tmp_path / "report.html")
    assert page.rows["overview"]["VELO tracks found"][-1].endswith("better")
    assert "find_velo_tracks" in page.rows["time"]


def test_the_command_refuses_before_it_runs(beauty, command, tmp_path):
    assert "End its name in .html" in command("report", "missing.mdf", "-o", beauty, status=2).stderr
    assert "cannot write" in command("report", "missing.mdf", "-o", tmp_path / "no/r.html", status=2).stderr
    assert "one check or two" in command("report", "a.json", "b.json", "missing.mdf", status=2).stderr


def test_histograms_count_the_true_particles(result):
    particles = result.true_particles
    is_counted = particles.is_long & (particles.eta > 2) & (particles.eta < 5) & (abs(particles.pdg_code) != 11)
    counted, found = (result.histograms[f"{LONG}/eta/{part}"] for part in ("denominator", "numerator"))
    etas = np.concatenate(particles.eta[is_counted].to_list())
    assert list(counted.values()) == list(np.histogram(etas, counted.axes[0].edges)[0])
    assert found.sum() == result.physics[LONG].numerator

    residuals = result.histograms["pv/z_residual"]
    assert residuals.sum() < residuals.sum(flow=True) == result.physics["pv/z_resolution"].denominator
    assert residuals.axes[0].label == "z - true z [mm]"


def test_a_run_without_a_check_has_no_histograms_or_report(beauty, tmp_path):
    unchecked = blau.run(beauty, "velo", events=1, progress=False)
    with pytest.raises(blau.Error, match="check=True"):
        _ = unchecked.histograms
    with pytest.raises(blau.Error, match="check=True"):
        blau.write_report(tmp_path / "report.html", unchecked)
