import math

import awkward as ak
import hist
import numpy as np
import pyarrow.parquet
import pytest
import uproot

import blau

FORMATS = ["root", "parquet"]


@pytest.fixture(scope="module")
def result(beauty, tmp_path_factory):
    kept = tmp_path_factory.mktemp("output") / "kept.mdf"
    config = blau.sequence("hlt1_pp_no_ut")
    config.lines.remove(*(name for name in config.lines if not name.endswith("TrackMVA")))
    result = blau.run(
        beauty, config, keep=["true_particles", "primary_vertices"], output_file=kept, events=6, check=True
    )
    return result, kept


def read(path, name="data"):
    return ak.from_parquet(path) if path.suffix == ".parquet" else uproot.open(path)[name].arrays()


@pytest.mark.parametrize("suffix", FORMATS)
def test_arrays_and_tables_read_back(suffix, result, tmp_path):
    (run, kept), path = result, tmp_path / f"a: b.{suffix}"
    events = blau.read_output(kept, run.config)
    for array in (events, events[::-2], events[:0], run.events):
        blau.write(path, array)
        assert read(path).to_list() == array.to_list()
    blau.write(path, blau.iterate_output(kept, run.config, step_size=2))
    assert len(events) > 2 and read(path).to_list() == events.to_list()
    blau.write(path, run.primary_vertices)
    assert read(path).z.to_list() == run.primary_vertices.z.to_list()
    for table in (run.rates, run.efficiencies, run.physics):
        blau.write(path, table)
        for title, values in table.to_columns().items():
            np.testing.assert_equal(read(path)[title].to_list(), values)
    assert list(tmp_path.iterdir()) == [path]


def test_a_root_file_holds_several_things(result, tmp_path):
    histogram = hist.Hist.new.Variable([0, 1, 4], name="x").Weight().fill([-1, 0.5, 2, 2], weight=[1, 2, 3, 4])
    blau.write(tmp_path / "a.root", rates=result[0].rates, mass=histogram)
    with uproot.open(tmp_path / "a.root") as file:
        assert file.keys(cycle=False) == ["rates", "mass"]
        assert file["mass"].values(flow=True).tolist() == [1, 2, 7, 0]
        assert file["mass"].variances().tolist() == [4, 25]


def test_a_histogram_is_a_table_of_bins_in_parquet(tmp_path):
    histogram = hist.Hist.new.Variable([0, 1], name="x").StrCat(["a"], name="kind").Weight()
    blau.write(tmp_path / "a.parquet", histogram.fill([0.5, 7], ["a", "other"], weight=[2, 3]))
    assert pyarrow.parquet.read_table(tmp_path / "a.parquet").to_pydict() == {
        "x_low": [-math.inf, -math.inf, 0, 0, 1, 1],
        "x_high": [0, 0, 1, 1, math.inf, math.inf],
        "kind": ["a", None] * 3,
        "value": [0, 0, 2, 0, 0, 3],
        "variance": [0, 0, 4, 0, 0, 9],
    }


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("failure", [KeyboardInterrupt, OSError("the disk is full"), ak.Array({"x": ["text"]})])
def test_a_failure_leaves_the_older_file(suffix, failure, tmp_path):
    def steps():
        yield ak.Array({"x": [1, 2]})
        if not isinstance(failure, ak.Array):
            raise failure
        yield failure

    path = tmp_path / f"a.{suffix}"
    path.write_text("older")
    with pytest.raises((KeyboardInterrupt, blau.Error), match="^$|disk is full|differ in type"):
        blau.write(path, steps())
    assert path.read_text() == "older" and list(tmp_path.iterdir()) == [path]


ARRAY = ak.Array({"x": [1]})


@pytest.mark.parametrize(
    ("name", "contents", "message"),
    [
        ("a.mdf", {"a": ARRAY}, "End it in .root or .parquet"),
        ("a.root", {}, "nothing to write"),
        ("a.root", {"a;1": ARRAY}, "can be called"),
        ("a.root", {"a": [1]}, "a is a list"),
        ("a.root", {"a": ak.Array([1])}, "no named fields"),
        ("a.root", {"a": iter([])}, "no steps"),
        ("a.root", {"a": hist.Hist(*[hist.axis.Regular(1, 0, 1) for _ in range(4)])}, "cannot hold a"),
        ("a.parquet", {"a": ak.Array({"x": [1j]})}, "cannot hold a"),
        ("a.parquet", {"a": ARRAY, "b": ARRAY}, "holds one thing"),
        ("nowhere/a.root", {"a": ARRAY}, "cannot write .*nowhere"),
    ],
)
def test_a_bad_request_is_refused(name, contents, message, tmp_path):
    with pytest.raises(blau.Error, match=message):
        blau.write(tmp_path / name, **contents)
    assert not list(tmp_path.iterdir())
