"""The archive, and `blau replay`. The bank and the hashes are read here as docs/output.md and docs/replay.md say."""

import json
import shutil
import struct

import pytest
from harness import BACKEND, EVENTS, Producer, blau, kept_of, numbered, records, write_menu

DECISIONS, SELECTIONS, PROVENANCE = 17, 54, 251


def replay(*arguments, status=0):
    return blau("replay", "--backend", BACKEND, *arguments, status=status)


def trigger(events, output, *options, status=0):
    return blau("--backend", BACKEND, events, "--output-file", output, *options, status=status)


def changes(done):
    """By (line, "gained" or "lost"), the (run, event) that it lists. The table must count the same."""
    found, rows = {}, [row.rsplit(maxsplit=2) for row in done.stdout.splitlines()]
    for line, change, numbers in (row for row in rows if len(row) == 3 and row[1] in ("gained", "lost")):
        found[line, change] = [tuple(map(int, number.split(":"))) for number in numbers.split(",")]
    for line, _ in found:
        taken, replayed, gained, lost = table_row(done, line)
        assert [gained, lost] == [len(found.get((line, change), [])) for change in ("gained", "lost")]
        assert replayed == taken + gained - lost
    return found


def table_row(done, line):
    (row,) = (row for row in done.stdout.splitlines() if row.startswith(line + "  "))
    return [int(count) for count in row.split()[-4:]]


def hashes_in(path):
    """Those of the configuration, the weights and the geometry, which all its records must share."""
    (hashes,) = {struct.unpack_from("<3Q", dict(banks)[PROVENANCE]) for banks in records(path)}
    return [f"{each:016x}" for each in hashes]


def hash_of_text(data):
    state = 0
    for byte in data:
        state = ((state ^ byte) + 0x9E3779B97F4A7C15) % 2**64
        state = (state ^ state >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        state = (state ^ state >> 27) * 0x94D049BB133111EB % 2**64
        state ^= state >> 31
    return state


def rewrite(path, all_banks):
    """Without checksums, so that a change passes for what the trigger wrote."""
    data = b""
    for banks in all_banks:
        body = b"".join(bank + bytes(-len(bank) % 4) for bank in banks)
        data += struct.pack("<4I", *[48 + len(body)] * 3, 0) + b"\0\x37\1\0" + bytes(28) + body
    path.write_bytes(data)


def stored_banks(path):
    """For each record, its banks with their headers."""
    data, place, result = bytearray(path.read_bytes()), 0, []
    for banks in records(path):
        place += 48
        result.append([])
        for _, payload in banks:
            result[-1].append(data[place : place + 8 + len(payload)])
            place += 8 + (len(payload) + 3) // 4 * 4
    return result


def bank_of(banks, kind):
    return next(bank for bank in banks if bank[4] == kind)


def overwrite(path, data):
    path.unlink()
    path.write_bytes(data)


def fired(path, line):
    """The numbers of the events that fired it, by the table of names beside the file."""
    names = json.loads(path.with_name(path.name + ".lines.json").read_text())["Hlt1SelectionID"]
    place = 12 + 4 * list(names.values()).index(line + "Decision")
    events = [dict(banks) for banks in records(path)]
    return [struct.unpack_from("<I24x4xQ", banks[16]) for banks in events if banks[DECISIONS][place] & 1]


@pytest.fixture(scope="module")
def geometry(tmp_path_factory):
    path = tmp_path_factory.mktemp("nominal")
    blau("simulate", "--write-geometry", path)
    return path


@pytest.fixture(scope="module")
def taken_once(tmp_path_factory, template):
    folder = tmp_path_factory.mktemp("taken")
    (folder / "events.mep").write_bytes(numbered(template, 1, run=5))
    menu = write_menu(folder / "menu.json", Hlt1By2="orbit_modulo(2) == 0", Hlt1By3="orbit_modulo(3) == 0")
    trigger(folder / "events.mep", folder / "kept.mdf", "--sequence", menu)
    return folder


@pytest.fixture
def kept(taken_once, tmp_path):
    """Of the events 5:12 to 5:23, those that 2 or 3 divides, in a folder that was moved with its archive."""
    return shutil.copytree(taken_once, tmp_path / "moved") / "kept.mdf"


@pytest.fixture(scope="module")
def physics(tmp_path_factory):
    """Kept by the default menu with scales, a changed parameter and keys of its own, from a file that is then gone."""
    folder = tmp_path_factory.mktemp("physics")
    lines = [
        {"name": "Hlt1Pre", "on": "event", "prescale": 0.5},
        {"name": "Hlt1Post", "on": "track", "postscale": 0.5},
        {"name": "Hlt1Real", "on": "track", "cut": "ghost_probability < 0.5"},
    ]
    menu = folder / "menu.json"
    menu.write_text(json.dumps({"version": 1, "base": "hlt1_pp_default", "lines": lines, "tck": 7, "encoding_key": 8}))
    sample = ["--sample", "bs_jpsiphi", "--pileup", 0.5, "--format", "run3", "--error-banks", 0.0002, "--no-truth"]
    blau("simulate", *sample, "-n", 24, "-o", folder / "events.mdf")
    options = [
        "--sequence",
        menu,
        "--set",
        "global_event_cut.max_scifi_clusters=1500",
        "--summary",
        folder / "run.json",
    ]
    trigger(folder / "events.mdf", folder / "kept.mdf", *options)
    menu.unlink()
    return folder / "kept.mdf"


def test_a_run_replays_exactly_with_its_scales(physics):
    events = len(list(records(physics)))
    for line in ("Hlt1Pre", "Hlt1Post", "Hlt1TwoTrackMVA"):
        assert 0 < len(fired(physics, line)) < events
    for shape in ([], ["--backend", "cpu", "-t", 1, "--events-per-slice", 5]):
        expected = f"Replayed {events} events as they were taken: 0 decisions gained, 0 lost.\n"
        assert replay(physics, *shape).stdout == expected


def test_the_archive_leaves_nothing_to_a_later_release(physics):
    configuration, weights, _ = hashes_in(physics)
    assert configuration == json.loads((physics.parent / "run.json").read_text())["configuration_hash"]
    archive = physics.parent / "blau-archive/v1"
    text = (archive / f"configurations/{configuration}.json").read_bytes()
    assert hash_of_text(text) == int(configuration, 16)
    content = json.loads(text)
    assert not {"base", "steps_of"} & set(content) and "layers" in content["networks"]["two_track_mva"]
    parameters = {step["name"]: step.get("parameters") for step in content["algorithms"]}
    assert parameters["global_event_cut"]["max_scifi_clusters"] == 1500
    assert sum(len(each or ()) for each in parameters.values()) > 20
    names = archive / f"configurations/{configuration}.lines.json"
    assert names.read_text() == physics.with_name("kept.mdf.lines.json").read_text()
    assert "layers" in json.loads((archive / f"weights/{weights}.json").read_text())["networks"]["ghost_network"]


def test_the_weights_come_from_the_archive_unless_the_sequence_is_new(physics, tmp_path):
    """As if another release, which took every track for a ghost, had written the file."""
    archive = shutil.copytree(physics.parent / "blau-archive", tmp_path / "blau-archive") / "v1"
    configuration, weights, _ = hashes_in(physics)
    content = json.loads((archive / f"weights/{weights}.json").read_text()) | {"release": "0.0.7"}

    def written_with(content):
        text, all_banks = json.dumps(content).encode(), stored_banks(physics)
        other = hash_of_text(text)
        (archive / f"weights/{other:016x}.json").write_bytes(text)
        for banks in all_banks:
            struct.pack_into("<Q", bank_of(banks, PROVENANCE), 16, other)
        rewrite(tmp_path / "kept.mdf", all_banks)
        return tmp_path / "kept.mdf"

    content["networks"]["ghost_network"]["layers"][-1]["biases"] = [1000]
    done = replay(written_with(content), status=1)
    assert changes(done)["Hlt1Real", "lost"] == fired(physics, "Hlt1Real")
    assert "taken by Blau 0.0.7" in done.stderr
    assert not changes(replay(tmp_path / "kept.mdf", "--sequence", archive / f"configurations/{configuration}.json"))
    content["networks"]["ghost_network"]["kernel_inputs"][0] = "another"
    assert "another version of its kernel" in replay(written_with(content), status=2).stderr


def test_a_new_menu_gains_and_loses_by_name(kept, tmp_path):
    menu = write_menu(tmp_path / "new.json", Hlt1By5="orbit_modulo(5) == 0", Hlt1By2="orbit_modulo(4) < 2")
    done = replay(kept, "--sequence", menu)
    assert changes(done) == {
        ("Hlt1By2", "gained"): [(5, 21)],
        ("Hlt1By2", "lost"): [(5, 14), (5, 18), (5, 22)],
        ("Hlt1By3", "lost"): [(5, 12), (5, 15), (5, 18), (5, 21)],
        ("Hlt1By5", "gained"): [(5, 15), (5, 20)],
        ("Any line", "lost"): [(5, 14), (5, 18), (5, 22)],
    }
    assert table_row(done, "Hlt1By2") == [6, 4, 1, 3]
    assert "Replayed 8 events with new.json: 3 decisions gained, 7 lost." in done.stdout
    assert "cannot be gained" in done.stdout


def test_a_decision_that_does_not_come_again_fails_the_replay(kept):
    all_banks = stored_banks(kept)
    all_banks[0].remove(bank_of(all_banks[0], SELECTIONS))
    bank_of(all_banks[0], DECISIONS)[8 + 12] ^= 1
    bank_of(all_banks[1], DECISIONS)[8 + 16] ^= 1
    rewrite(kept, all_banks)
    assert changes(replay(kept, status=1)) == {("Hlt1By2", "gained"): [(5, 12)], ("Hlt1By3", "lost"): [(5, 14)]}


def test_events_that_are_triggered_on_again_name_only_the_last_trigger(kept, tmp_path):
    again = kept.with_name("again.mdf")
    trigger(kept, again, "--sequence", write_menu(tmp_path / "new.json", Hlt1By7="orbit_modulo(7) == 0"))
    assert [[kind for kind, _ in banks].count(PROVENANCE) for banks in records(again)] == [1, 1]
    assert [old == new for old, new in zip(hashes_in(kept), hashes_in(again), strict=True)] == [False, True, True]

    kept.write_bytes(kept.read_bytes() + again.read_bytes() + kept.read_bytes())
    assert "Replayed 20 events as they were taken: 0 decisions gained, 0 lost" in replay(kept, again).stdout


def test_each_run_of_a_node_replays_with_its_own_menu_and_conditions(start_node, tmp_path, template, geometry):
    runs = tmp_path / "runs"
    first = write_menu(tmp_path / "first.json", Hlt1Some="orbit_modulo(2) == 0", Hlt1Vertex="pv_count > 0")
    write_menu(runs / "2/menu.json", Hlt1Some="orbit_modulo(3) == 0", Hlt1Vertex="pv_count > 0")
    (shutil.copytree(geometry, runs / "3/geometry") / "beamline.bin").write_bytes(struct.pack("<2f", 5, 5))
    node = start_node("--sequence", first, "--runs", runs, "--any-geometry")
    producer = Producer(node, template)
    for run in (1, 2, 3):
        producer.deliver([run], run)
    node.process.kill()
    node.process.wait()
    shutil.rmtree(runs)

    files = sorted(node.output.glob("*.mdf*"))
    configurations, _, geometries = zip(*map(hashes_in, files), strict=True)
    assert configurations[0] != configurations[1] == configurations[2]
    assert geometries[0] == geometries[1] != geometries[2]
    events = [len(list(records(path))) for path in files]
    assert events[2] < events[1]
    assert f"Replayed {sum(events)} events as they were taken: 0 decisions gained, 0 lost" in replay(*files).stdout

    found = changes(replay(*files, "--sequence", write_menu(tmp_path / "new.json", Hlt1Vertex="pv_count > 0")))
    assert {line for line, _ in found} == {"Hlt1Some", "Any line"}
    divisors = {1: 2, 2: 3, 3: 3}
    assert found["Hlt1Some", "lost"] == [(run, event) for run in divisors for event in kept_of([run], divisors[run])]


def test_a_node_acknowledges_nothing_that_it_cannot_archive(start_node, tmp_path, template):
    write_menu(tmp_path / "runs/2/menu.json", Hlt1Third="orbit_modulo(4) == 0")
    node = start_node("--runs", tmp_path / "runs")
    producer = Producer(node, template)
    producer.deliver([1], 1)
    shutil.rmtree(node.output / "blau-archive")
    (node.output / "blau-archive").touch()
    producer.send([2], 2)
    assert producer.receipt() is None
    node.wait(3)
    assert "cannot write the archive" in node.log
    assert node.kept() == kept_of([1])


def test_a_stream_replays_only_if_it_kept_what_the_sequence_reads(start_node, tmp_path, template):
    streams = ["turbo:all:reports", "velo:all:velo", "most:all:velo,ut,scifi,calorimeters,muon,errors"]
    node = start_node(*(word for stream in streams for word in ("--stream", stream)))
    Producer(node, template).deliver([1])
    node.end()
    turbo, velo, most = (node.files(f"{name}_*")[0] for name in ("turbo", "velo", "most"))
    assert hashes_in(turbo) == hashes_in(most)

    errors = replay(turbo, status=2).stderr
    assert f"{EVENTS // 3} events, such as 1:12, were not replayed" in errors and "VELO" in errors
    assert "SciFi" in replay(node.output, status=3).stderr
    done = replay(velo, most, status=3)
    assert "SciFi" in done.stderr and "VELO" not in done.stderr
    assert f"Replayed {EVENTS // 3} events as they were taken: 0 decisions gained, 0 lost" in done.stdout

    line = {"name": "Hlt1Third", "on": "event", "cut": "orbit_modulo(6) == 0"}
    menu = {"version": 1, "steps_of": "pv", "algorithms": [{"algorithm": "select_events"}], "lines": [line]}
    (tmp_path / "velo.json").write_text(json.dumps(menu))
    assert changes(replay(velo, "--sequence", tmp_path / "velo.json"))["Hlt1Third", "lost"] == [(1, 15), (1, 21)]


@pytest.mark.parametrize("entry", ["configurations/{0}.json", "weights/{1}.json", "geometries/{2}/beamline.bin"])
def test_a_damaged_archive_is_named_and_the_next_run_mends_it(kept, entry):
    name = entry.format(*hashes_in(kept))
    path, folder = kept.parent / "blau-archive/v1" / name, kept.parent
    overwrite(path, path.read_bytes()[:-1] + b"\1")
    done = replay(kept, status=2)
    assert name.removesuffix("/beamline.bin") + " is damaged" in done.stderr and done.stdout == ""
    trigger(folder / "events.mep", folder / "one.mdf", "--sequence", folder / "menu.json", "-n", 1)
    replay(kept)


def test_a_missing_archive_is_named(kept, tmp_path):
    elsewhere = (kept.parent / "blau-archive").rename(tmp_path / "elsewhere")
    assert "kept.mdf has no archive" in replay(kept, status=2).stderr
    replay(kept, "--archive", elsewhere)

    other = kept.with_name("other.mdf")
    trigger(kept, other, "--sequence", write_menu(tmp_path / "new.json", Hlt1By7="orbit_modulo(7) == 0"))
    done = replay(kept, other, status=3)
    assert "8 events, such as 5:12, were not replayed, because the archive lacks" in done.stderr
    assert hashes_in(kept)[0] in done.stderr and "Replayed 2 events" in done.stdout


def test_what_cannot_be_replayed_costs_only_itself(kept):
    assert "no bank says what triggered" in replay(kept.with_name("events.mep"), status=2).stderr
    assert "has no lines" in replay(kept, "--sequence", "velo", status=2).stderr
    all_banks = stored_banks(kept)
    bank_of(all_banks[1], PROVENANCE)[5] = 2
    all_banks[2].remove(bank_of(all_banks[2], DECISIONS))
    rewrite(kept, all_banks)
    kept.write_bytes(kept.read_bytes()[:-10])
    done = replay(kept, status=3)
    assert "Replayed 5 events" in done.stdout
    for message in ("5:14, were not replayed", "has version 2", "5:15, were not replayed", "Nothing is read from here"):
        assert message in done.stderr


def test_runs_share_what_they_can_and_write_nothing_twice(kept, tmp_path, geometry):
    folder = shutil.copytree(geometry, tmp_path / "geometry")
    grid = struct.pack("<4f4i4f", 1e-4, 1e-4, 1e-4, 0, 2, 2, 2, 0, 0, 0, 0, 0)
    (folder / "magfield.bin").write_bytes(grid + struct.pack("<4f", 0, -5e-4, 0, 0) * 8)
    menu = tmp_path / "all.json"
    line = {"name": "Hlt1All", "on": "event"}
    menu.write_text(
        json.dumps({"version": 1, "steps_of": "pv", "algorithms": [{"algorithm": "select_events"}], "lines": [line]})
    )

    def archived_after_run(beam_x):
        (folder / "beamline.bin").write_bytes(struct.pack("<2f", beam_x, 0))
        trigger(kept, tmp_path / "new.mdf", "-g", folder, "--any-geometry", "--sequence", menu, "-n", 1)
        copy = tmp_path / "blau-archive/v1/geometries" / hashes_in(tmp_path / "new.mdf")[2]
        assert {path.name: path.read_bytes() for path in copy.iterdir()} == {
            path.name: path.read_bytes() for path in folder.iterdir()
        }
        return {path.name: path.stat().st_ino for path in copy.iterdir()}

    first, second = archived_after_run(1), archived_after_run(2)
    assert [name for name in first if first[name] != second[name]] == ["beamline.bin"]
    times = {path: path.stat().st_mtime_ns for path in (tmp_path / "blau-archive").rglob("*")}
    archived_after_run(1)
    assert {path: path.stat().st_mtime_ns for path in (tmp_path / "blau-archive").rglob("*")} == times


def test_a_link_leads_to_the_archive_and_a_device_gets_none(kept, tmp_path):
    (tmp_path / "link.mdf").symlink_to(kept)
    replay(tmp_path / "link.mdf")
    (tmp_path / "null").symlink_to("/dev/null")
    trigger(kept, tmp_path / "null", "--sequence", kept.with_name("menu.json"), "-n", 1)
    assert not list(tmp_path.glob("blau-archive"))

    (tmp_path / "blau-archive").touch()
    assert "cannot write the archive" in trigger(kept, tmp_path / "new.mdf", status=2).stderr
    assert not list(tmp_path.glob("new.mdf*"))
