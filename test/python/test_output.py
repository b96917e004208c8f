import json
import os
import signal
import struct
import threading
import warnings
from pathlib import Path

import awkward as ak
import numpy as np
import pytest

import blau

ODIN, DECISIONS, ROUTING, SELECTIONS = 16, 17, 53, 54
LINES = ["Hlt1TrackMVA", "Hlt1TwoTrackMVA", "Hlt1DiMuonHighMass"]


@pytest.fixture(scope="module")
def kept(tmp_path_factory):
    return tmp_path_factory.mktemp("output") / "kept.mdf"


@pytest.fixture(scope="module", autouse=True)
def result(beauty, kept):
    return blau.run(beauty, keep=["decisions", "long_tracks", *LINES], output_file=kept, events=50)


@pytest.fixture(scope="module")
def events(result, kept):
    return blau.read_output(kept)


def records_of(path):
    """The banks of each, with their headers, as pairs of type and bytes."""
    content, records, start = path.read_bytes(), [], 0
    while start < len(content):
        end, start = start + struct.unpack_from("<I", content, start)[0], start + 48
        records.append([])
        while start < end:
            size = (struct.unpack_from("<H", content, start + 2)[0] + 3) // 4 * 4
            records[-1].append((content[start + 4], content[start : start + size]))
            start += size
    return records


@pytest.fixture(scope="module")
def reports(result, kept):
    """Only ODIN and the reports of each record."""
    wanted = (ODIN, DECISIONS, ROUTING, SELECTIONS)
    return [{kind: bank for kind, bank in banks if kind in wanted} for banks in records_of(kept)]


def write_records(path, records):
    """Without checksums, so that damage reaches the decoder."""
    bodies = [b"".join(banks.values()) for banks in records]
    headers = [struct.pack("<4I", *[48 + len(body)] * 3, 0) + b"\0\x37\1\0" + bytes(28) for body in bodies]
    path.write_bytes(b"".join(header + body for header, body in zip(headers, bodies, strict=True)))
    return path


def test_the_output_has_the_runs_decisions(result, events):
    fired = np.any(ak.unzip(result.decisions), axis=0)
    assert 10 < len(events) < len(fired)
    numbers = ["run", "event", "decisions"]
    assert events[numbers].to_list() == result.events[fired][numbers].to_list()
    assert ak.all(events.routing_bits[events.decisions.Hlt1TrackMVA] >> 14 & 1 == 1)


@pytest.mark.parametrize("line", LINES)
def test_the_output_has_the_runs_candidates(line, result, events):
    count = 0
    for read in events:
        ran = result.events[read.event - 1]
        candidates = read.candidates[read.candidates.line == line]
        assert read.candidate_counts[line] == min(len(ran[line]), 15)
        for ours, theirs in zip(candidates, ran[line], strict=True):
            fields = ["ids", "x", "y", "z", "tx", "ty", "q_over_p"]
            tracks = read.tracks[ours.tracks][fields].to_list()
            assert tracks == ran.long_tracks[theirs.long_tracks][fields].to_list()
            if len(tracks) > 1:
                vertex = ["x", "y", "z", "vertex_chi2"]
                assert ours[vertex].to_list() == theirs[vertex].to_list()
            count += 1
    assert count > 5


def test_the_output_has_the_runs_photons(config, beauty, tmp_path):
    config.lines.clear()
    config.lines.add("Photon", on="photon", cut="pt > 800*MeV")
    result = blau.run(beauty, config, keep=["Photon", "photons"], output_file=tmp_path / "kept.mdf", events=10)
    events = blau.read_output(tmp_path / "kept.mdf", config)
    ours = ak.flatten(events.photons[events.candidates.photons[:, :, 0]])
    theirs = ak.flatten(result.photons[result.Photon.photons[:, :, 0]])
    assert len(ours) > 3 and ours[["x", "y", "z"]].to_list() == theirs[["x", "y", "z"]].to_list()
    assert ours.energy.to_list() == pytest.approx(theirs.p.to_list())


def test_records_carry_the_hash(result, events, reports):
    key, tck = struct.unpack_from("<2I", reports[0][DECISIONS], 8)
    assert f"{tck:08x}{key:08x}" == result.config.hash
    assert set(events.tck.to_list()) == {tck} and set(events.encoding_key.to_list()) == {key}


@pytest.mark.parametrize("given", [{"tck": 7}, {"encoding_key": 8}, {"tck": 7, "encoding_key": 8}])
def test_a_menu_can_set_its_keys(given, beauty, command, tmp_path):
    menu, kept = tmp_path / "menu.json", tmp_path / "kept.mdf"
    lines = {"base_lines": False, "lines": [{"name": "All", "on": "event"}]}
    menu.write_text(json.dumps({"version": 1, "base": "hlt1_pp_no_ut", **lines, **given}))
    command("run", beauty, "-n", 1, "--sequence", menu, "--output-file", kept)
    tck, key = divmod(int(blau.sequence(menu).hash, 16), 2**32)
    read = blau.read_output(kept, menu)[["tck", "encoding_key"]]
    assert read.to_list() == [{"tck": tck, "encoding_key": key} | given]


def test_another_configuration_is_refused_but_the_table_of_names_serves(config, kept, events):
    config.lines["Hlt1TrackMVA"].prescale = 0.5
    with pytest.raises(blau.Error, match="kept.mdf was written with another configuration.*kept.mdf.lines.json"):
        blau.read_output(kept, config)
    assert ak.array_equal(blau.read_output(kept, f"{kept}.lines.json"), events)


def test_the_archive_names_the_lines_of_every_file(config, beauty, tmp_path):
    config.lines.clear()
    config.lines.add("Mine", on="event")
    files = [tmp_path / f"{name}.mdf" for name in ("first", "second", "third")]
    blau.run(beauty, config, output_file=files[0], events=2)
    config.lines["Mine"].cut = "has_odin"
    blau.run(beauty, config, output_file=files[1], events=1)
    events = blau.read_output(files[:2])
    assert events.decisions.Mine.to_list() == [True] * 3 and len(set(events.tck.to_list())) == 2

    config.lines.add("Another", on="event")
    blau.run(beauty, config, output_file=files[2], events=1)
    with pytest.raises(blau.Error, match="other lines.*Read them apart"):
        blau.read_output(files)
    archived = tmp_path / f"blau-archive/v1/configurations/{config.hash}.json"
    assert blau.sequence(archived).hash == config.hash
    archived.unlink()
    archived.write_text("{}")
    with pytest.raises(blau.Error, match=f"{config.hash}.json is damaged"):
        blau.read_output(files[2])


def test_one_table_serves_one_encoding_key(reports, kept, tmp_path):
    other = reports[1] | {DECISIONS: reports[1][DECISIONS][:8] + bytes(4) + reports[1][DECISIONS][12:]}
    with pytest.raises(blau.Error, match="mixed.mdf has the encoding key 00000000"):
        blau.read_output(write_records(tmp_path / "mixed.mdf", [reports[0], other]), f"{kept}.lines.json")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"Hlt1SelectionID": {"1": "ADecision"}}', "lines, and .*a.lines.json has 1"),
        ('{"Hlt1SelectionID": {"2": "ADecision"}}', "a name for each ID"),
        ('{"Hlt1SelectionID": {"1": "A", "2": "A"}}', "a name twice"),
        ('{"Hlt1SelectionID": {"1": 1}}', "a name for each ID"),
        ("[", "a name for each ID"),
    ],
)
def test_a_wrong_table_is_refused(text, message, kept, tmp_path):
    (tmp_path / "a.lines.json").write_text(text)
    with pytest.raises(blau.Error, match=message):
        blau.read_output(kept, tmp_path / "a.lines.json")


def test_what_is_no_output_is_refused(beauty):
    for files, message in ((beauty, "beauty.mdf is not a trigger's output"), ([], "empty"), ("none.mdf", "none.mdf")):
        with pytest.raises(blau.Error, match=message):
            blau.read_output(files)


@pytest.mark.skipif("BLAU_TEST_DATA" not in os.environ, reason="BLAU_TEST_DATA does not name LHCb's samples")
def test_lhcbs_own_output_is_read(tmp_path):
    table = tmp_path / "2025.lines.json"
    table.write_text(json.dumps({"Hlt1SelectionID": {number: f"Line{number}Decision" for number in range(1, 28)}}))
    first = blau.read_output(Path(os.environ["BLAU_TEST_DATA"], "lhcb/events/hlt1-output-2025.mdf"), table)[0]
    assert (first.run, first.tck, first.routing_bits) == (328614, 0x10001120, 2)
    assert [name for name, flag in first.decisions.to_list().items() if flag] == ["Line18", "Line21"]


def test_records_of_only_odin_and_reports_are_read(reports, events, tmp_path):
    assert ak.array_equal(blau.read_output(write_records(tmp_path / "small.mdf", reports)), events)


def test_an_empty_file_gives_all_the_fields(events, tmp_path):
    (tmp_path / "empty.mdf").touch()
    empty = blau.read_output(tmp_path / "empty.mdf")
    assert len(empty) == 0 and empty.type.content == events.type.content
    assert not list(blau.iterate_output(tmp_path / "empty.mdf"))


@pytest.mark.parametrize("size", [30, 1000])
def test_steps_join_to_the_whole(size, reports, events, tmp_path):
    path = write_records(tmp_path / "long.mdf", reports * 3)
    steps = list(blau.iterate_output([path, path], step_size=size))
    assert {len(step) for step in steps[:-1]} <= {size}
    assert ak.array_equal(ak.concatenate(steps), ak.concatenate([events] * 6))


def test_damage_costs_only_its_own_event(reports, events, tmp_path):
    damaged = reports[1] | {SELECTIONS: reports[1][SELECTIONS][:8] + b"\xff" + reports[1][SELECTIONS][9:]}
    path = write_records(tmp_path / "damaged.mdf", [reports[0], damaged, {ODIN: reports[2][ODIN]}, *reports[3:]])
    path.write_bytes(path.read_bytes()[:-10])
    with pytest.warns(blau.RunWarning) as caught:
        assert blau.read_output(path).event.to_list() == [events.event[0], *events.event[3:-1]]
    assert len(caught) == 3 and caught[0].filename == __file__
    assert f"damaged.mdf: event 13:{events.event[1]} is skipped, because its bank of selection" in str(
        caught[0].message
    )


def test_random_damage_gives_valid_arrays(reports, tmp_path):
    random, records = np.random.default_rng(1), []
    for banks in reports * 30:
        bank = bytearray(banks[SELECTIONS])
        bank[random.integers(8, min(len(bank), 200))] = random.integers(256)
        records.append(banks | {SELECTIONS: bank})
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        events = blau.read_output(write_records(tmp_path / "damaged.mdf", records))
    assert len(caught) == 101 and f"{len(records) - len(events) - 100} more" in str(caught[-1].message)
    assert len(events) > 100 and ak.all(events.candidates.tracks < ak.num(events.tracks))


def test_ctrl_c_stops_the_reading(reports, tmp_path):
    """Only another Python thread sends the signal, once a warning shows that the reading has begun."""
    path = write_records(tmp_path / "long.mdf", [reports[0], *[{ODIN: reports[0][ODIN]}] * 200_000])
    has_begun = threading.Event()
    threading.Thread(target=lambda: has_begun.wait() and os.kill(os.getpid(), signal.SIGINT), daemon=True).start()
    with warnings.catch_warnings(), pytest.raises(KeyboardInterrupt):
        warnings.showwarning = lambda *_: has_begun.set()
        blau.read_output([path] * 1000)
