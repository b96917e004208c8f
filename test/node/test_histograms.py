"""What the device fills, against a count of our own and the simulation's truth."""

import json
import re
import shutil
import struct

import awkward as ak
import numpy as np
import pytest
from harness import Producer, blau

import blau as package

PAIR = "charge == 0 and vertex_chi2 < 10"
D0 = f"{PAIR} and flight_chi2 > 25 and ip < 0.1*mm and all(pt > 500*MeV)"
CANDIDATES = [
    package.Candidates("ks_mass", "v0", f"{PAIR} and flight_chi2 > 25 and ip < 0.3*mm", {"m": "mass(pi, pi)"}),
    package.Candidates("d0_mass", "hadron_pair", D0, {"m": "mass(K, pi)", "swapped": "mass(pi, K)"}),
    package.Candidates("jpsi_mass", "muon_pair", f"{PAIR} and all(pt > 500*MeV)", {"m": "mass(mu, mu)"}),
    package.Candidates(
        "pi0_mass", "photon_pair", "pv_count <= 1 and pt > 1.5*GeV and all(pt > 400*MeV)", {"m": "mass"}
    ),
]
COLLECTIONS = ["velo_hits", "ut_hits", "scifi_hits", "muon_hits"]
COLLECTIONS += ["velo_tracks", "long_tracks", "downstream_tracks", "primary_vertices"]


def served_histograms(node):
    """By name: the upper edges, and the count in each cell."""
    buckets = {}
    for key, value in node.metrics().items():
        if found := re.fullmatch(r'distribution_bucket\{name="(\w+)",le="(.*)"\}', key):
            buckets.setdefault(found[1], []).append((float(found[2]), value))
    return {name: (np.array(each)[:, 0], np.diff(np.array(each)[:, 1], prepend=0)) for name, each in buckets.items()}


def deliver_files(node, files):
    producer = Producer(node, None)
    for number, path in enumerate(files, 1):
        producer.send_bytes(number, path.read_bytes())
        assert producer.receipt() == (number, False)


def expected_values(events):
    large = events.primary_vertices[events.primary_vertices.track_count >= 25]
    return {
        **{name: ak.num(events[name]) for name in COLLECTIONS},
        **{each.name: ak.concatenate([events[each.name][key] for key in each.values]) for each in CANDIDATES},
        "velo_layer": (events.velo_hits.id >> 18) % 256 // 8,
        "ut_layer": events.ut_hits.layer,
        "scifi_zone": 2 * events.scifi_hits.layer + events.scifi_hits.is_upper,
        "vertex_x": large.x,
        "vertex_y": large.y,
        "vertex_z": events.primary_vertices.z,
    }


@pytest.fixture(scope="module")
def signals(tmp_path_factory):
    files = [tmp_path_factory.mktemp("signals") / f"{sample}.mep" for sample in ("bs_jpsiphi", "d0_kpi")]
    for path in files:
        blau("simulate", "--sample", path.stem, "-n", 40, "--pileup", 0.5, "--no-truth", "-o", path)
    return files


def test_histograms_equal_a_count_of_the_arrays(start_node, signals):
    node = start_node("--monitor", 0, "--sequence", "hlt1_pp_default")
    deliver_files(node, signals)
    served = served_histograms(node)
    result = package.run(signals, keep=[*COLLECTIONS, *CANDIDATES, "photons"], backend="cpu", threads=1)
    expected = expected_values(result.events)
    assert served.keys() == {*expected, "muon_region", "ecal_clusters"}
    for name, values in expected.items():
        edges, counts = served[name]
        cells = np.searchsorted(edges, ak.to_numpy(ak.flatten(values, axis=None)))
        assert counts.tolist() == np.bincount(cells, minlength=len(edges)).tolist(), name
        assert counts[1:-1].sum() > 0, name

    # The arrays have neither a muon hit's region nor the clusters of charged particles.
    stations = np.digitize(ak.to_numpy(ak.flatten(result.muon_hits.z)), [15900, 17100, 18300])
    assert served["muon_region"][1][1:-1].reshape(4, 4).sum(axis=1).tolist() == np.bincount(stations).tolist()
    edges, counts = served["ecal_clusters"]
    clusters, photons = np.repeat(edges, counts.astype(int)), np.sort(ak.to_numpy(ak.num(result.photons)))
    assert np.all(photons < clusters) and clusters.sum() < 3 * photons.sum()

    summary = node.end()
    assert summary["configuration_hash"] == result.summary["configuration_hash"]
    assert all(summary["lines"][name]["count"] == line["count"] for name, line in result.summary["lines"].items())
    for name, each in summary["monitoring"].items():
        assert [each["below"], *each["counts"], each["above"]] == served[name][1].tolist()


def test_monitoring_changes_no_record(start_node, signals):
    outputs = []
    for options in ([], ["--monitor", 0]):
        node = start_node("--sequence", "hlt1_pp_default", *options)
        deliver_files(node, signals)
        node.end()
        outputs.append(b"".join(path.read_bytes() for path in node.files()))
        shutil.rmtree(node.output)
    assert outputs[0] and outputs[0] == outputs[1]


def test_only_the_tables_that_the_sequence_makes_are_counted(tmp_path, template):
    steps = [{"algorithm": name} for name in package.algorithms() if name.startswith("monitor_")]
    (tmp_path / "velo.json").write_text(json.dumps({"version": 1, "base": "velo", "algorithms": steps}))
    histograms = package.run(template, tmp_path / "velo.json", backend="cpu").summary["monitoring"]
    filled = {name for name, each in histograms.items() if each["below"] + sum(each["counts"]) + each["above"]}
    assert filled == {"velo_hits", "velo_layer", "velo_tracks"}

    declared = package.algorithms()["monitor_masses"].histograms["ks_mass"]
    assert (declared.bins, declared.lowest) == (len(histograms["ks_mass"]["counts"]), histograms["ks_mass"]["lowest"])
    assert "fills ks_mass, d0_mass" in blau("list", "algorithms").stdout


def test_the_beam_line_is_measured_where_the_collisions_are(start_node, tmp_path, template):
    given, true, true_width = {"x": 1.0, "y": -0.5}, {"x": 1.06, "y": -0.54}, 0.030
    folder, packet = tmp_path / "geometry", tmp_path / "shifted.mep"
    blau("simulate", "--write-geometry", folder)
    (folder / "beamline.bin").write_bytes(struct.pack("<2f", *true.values()))
    blau("simulate", "-g", folder, "-n", 80, "--pileup", 4, "--no-truth", "-o", packet)
    (folder / "beamline.bin").write_bytes(struct.pack("<2f", *given.values()))
    node = start_node("--monitor", 0, "-g", folder, "--any-geometry")
    deliver_files(node, [packet])

    metrics = node.metrics()
    assert metrics["beam_vertices"] > 80
    for axis in "xy":
        stated, position, error, width = (
            metrics[f'{name}_mm{{axis="{axis}"}}']
            for name in ("given_beam_position", "beam_position", "beam_position_error", "beam_width")
        )
        assert stated == given[axis]
        assert error == pytest.approx(true_width / metrics["beam_vertices"] ** 0.5, rel=0.2)
        assert position == pytest.approx(true[axis], abs=3 * error)
        assert width == pytest.approx(true_width, rel=0.2)

    Producer(node, template).deliver([2], run=77)
    assert "beam_vertices" not in node.metrics()
