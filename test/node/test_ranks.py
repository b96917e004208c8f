"""Jobs of several ranks, under a real mpirun."""

import json
import os
import re
import shutil
import signal
import subprocess
from contextlib import contextmanager

import pytest
from harness import BACKEND, BLAU, blau, event_numbers, records, wait_until, write_menu

# The ranks talk through shared memory alone, and to mpirun over loopback.
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "--host", "localhost:4"]
MPIRUN += ["--mca", "plm", "isolated", "--mca", "pml", "ob1", "--mca", "btl", "self,vader"]
MPIRUN += ["--mca", "oob_tcp_if_include", "lo"]
# After a rank's failure it would wait a second before it ends.
MPIRUN += ["--mca", "odls_base_sigkill_timeout", "0"]
# These depend on the hardware, and on how the events fell into batches.
OF_THE_WORK = ("ranks", "events_per_second", "batches", "uploaded_bytes")


def ranks(count, command, *arguments):
    """A part of mpirun's line. Each rank leaves its process's number in the working folder."""
    backend = [] if command == "feed" else ["--backend", BACKEND]
    wrapper = ["sh", "-c", 'echo $$ > "pid$OMPI_COMM_WORLD_RANK"; exec "$@"', "sh"]
    return ["-n", count, *wrapper, BLAU, command, *backend, *arguments]


class Job:
    def __init__(self, folder, process):
        self.folder, self.process = folder, process

    @property
    def out(self):
        return (self.folder / "out").read_text()

    @property
    def err(self):
        return (self.folder / "err").read_text()

    def signal(self, rank, number):
        os.kill(int((self.folder / f"pid{rank}").read_text()), number)

    def wait(self, status):
        assert self.process.wait(120) == status, self.out + self.err
        return self


@contextmanager
def started(folder, first, *others):
    folder.mkdir(exist_ok=True)
    line = MPIRUN + first + [word for part in others for word in (":", *part)]
    with (folder / "out").open("w") as out, (folder / "err").open("w") as err:
        process = subprocess.Popen(list(map(str, line)), cwd=folder, stdin=subprocess.DEVNULL, stdout=out, stderr=err)
    try:
        yield Job(folder, process)
    finally:
        process.terminate()
        process.wait(60)


def mpirun(folder, *parts, status=0):
    with started(folder, *parts) as job:
        return job.wait(status)


def results(folder, count, command, *arguments, status=0):
    """All that a user gets, but for the speed and the files' names."""
    outputs = ["--summary", "summary.json", "--dump", "dump.jsonl", "--output-file", "kept.mdf"]
    job = mpirun(folder / str(count), ranks(count, command, *arguments, *outputs), status=status)
    summary = json.loads((job.folder / "summary.json").read_text())
    assert summary["ranks"] == count
    parts = [""] if count == 1 else [f".{rank}-of-{count}" for rank in range(count)]
    return {
        "summary": {key: value for key, value in summary.items() if key not in OF_THE_WORK},
        "tables": re.sub(r".* events/s\nRan test .*\n| events to .*", "", job.out),
        "messages": re.findall("^blau: .*", job.err, re.MULTILINE),
        "dump": [line for part in parts for line in (job.folder / f"dump{part}.jsonl").read_text().splitlines()],
        "kept": b"".join((job.folder / f"kept{part}.mdf").read_bytes() for part in parts),
    }


@pytest.fixture(scope="module")
def events(tmp_path_factory):
    path = tmp_path_factory.mktemp("events") / "events.mdf"
    blau("simulate", "--sample", "bs_jpsiphi", "--pileup", 0.5, "--error-banks", 0.0005, "-n", 24, "-o", path)
    return path


@pytest.fixture
def menu(tmp_path):
    return ["--sequence", write_menu(tmp_path / "menu.json", Hlt1All="orbit_modulo(1) == 0")]


def test_one_two_and_four_ranks_give_the_same(tmp_path, events):
    one, two, four = (results(tmp_path, count, "check", events, events) for count in (1, 2, 4))
    assert one == two == four
    summary = one["summary"]
    assert summary["events"] == len(one["dump"]) == 48
    assert summary["selected"] > 10 and summary["errors"] and summary["physics"] and summary["collision_reuse"] >= 2
    assert all(len(path.read_text().splitlines()) > 5 for path in (tmp_path / "4").glob("dump.*"))


def test_simulated_events_are_shared_even_if_some_ranks_get_none(tmp_path, menu):
    one, four = (results(tmp_path, count, "run", "-n", 3, *menu) for count in (1, 4))
    assert one == four
    assert len(one["dump"]) == 3 and "Lost in event" in one["tables"]


@pytest.mark.parametrize("limit", [0, 20])
def test_damage_and_choices_are_told_once(tmp_path, events, menu, limit):
    data = bytearray(events.read_bytes())
    data[len(data) // 2] ^= 1
    damaged = tmp_path / "damaged.mdf"
    damaged.write_bytes(data)
    options = [damaged, *menu, "-n", limit, "--event", "1:18,1:19,1:99"]
    one, three = (results(tmp_path, count, "run", *options, status=3) for count in (1, 3))
    assert one == three
    assert len(one["dump"]) == 2 and one["summary"]["errors"]["input_unreadable"] == 1
    assert "blau: warning: the event 1:99 was not found." in one["messages"]


def test_a_reference_judges_all_the_events(tmp_path, events):
    reference, check = tmp_path / "reference.json", ["check", events, "--sequence", "velo"]
    blau(*check, "--write-reference", reference)
    mpirun(tmp_path, ranks(2, *check, "--reference", reference, "--write-reference", "new.json"))
    assert (tmp_path / "new.json").read_text() == reference.read_text()
    mpirun(
        tmp_path, ranks(2, *check, "--reference", reference, "--set", "find_velo_tracks.max_scatter=0.0001"), status=1
    )


@pytest.mark.parametrize(
    ("odd", "message"),
    [
        (["-g", "nowhere"], r"rank 1 on \S+: .*nowhere"),
        (["-n", 5], "ranks 0 and 1 were asked for different work"),
        (["--sequence", "pv"], "ranks 0 and 1 have different configurations"),
    ],
)
def test_one_rank_that_cannot_start_ends_all(tmp_path, events, odd, message):
    run = ["run", events, "--sequence", "velo", "--dump", "dump.jsonl"]
    job = mpirun(tmp_path, ranks(1, *run), ranks(1, *run, *odd), status=2)
    (error,) = re.findall("^blau: .*", job.err, re.MULTILINE)
    assert re.search(message, error)
    assert not list(tmp_path.glob("dump*"))


def test_a_full_disk_on_one_rank_stops_all_and_names_no_output(tmp_path, events):
    (tmp_path / "dump.1-of-2.jsonl").symlink_to("/dev/full")
    (tmp_path / "list").write_text(f"{events}\n" * 20)
    job = mpirun(tmp_path, ranks(2, "run", "list", "--sequence", "velo", "--dump", "dump.jsonl"), status=3)
    assert re.search(r"blau: rank 1 on \S+: .*No space left", job.err)
    assert "events/s" not in job.out
    assert [path.suffix for path in tmp_path.glob("dump.0-of-2.*")] == [".partial"]


def test_an_interruption_of_one_rank_stops_all(tmp_path, events):
    run = ranks(2, "run", events, "--sequence", "velo", "-r", 10**9, "--summary", "summary.json")
    with started(tmp_path, run) as job:
        wait_until(lambda: "Running velo" in job.err)
        job.signal(1, signal.SIGTERM)
        assert job.wait(3).err.count("interrupted") == 1
    assert json.loads((tmp_path / "summary.json").read_text())["ranks"] == 2


def test_independent_runs_are_not_merged(tmp_path, events):
    run = ["run", events, "--sequence", "velo"]
    assert mpirun(tmp_path, ranks(2, *run, "--no-mpi")).out.count("Processing complete") == 2

    task_of_srun = {"SLURM_NTASKS": "4", "SLURM_PROCID": "1", "PMIX_RANK": "1", "PMI_RANK": "1", "PMI_SIZE": "4"}
    summary = tmp_path / "summary.json"
    subprocess.run([BLAU, *run, "--summary", summary], env=os.environ | task_of_srun, check=True, timeout=120)
    assert json.loads(summary.read_text()).items() >= {"ranks": 1, "events": 24}.items()
    assert "no launcher" in blau(*run, "--mpi", status=2).stderr


def test_the_programs_need_no_mpi_until_they_are_ranks(tmp_path, events):
    for program in (BLAU, BLAU.with_name("blau-node")):
        assert "libmpi" not in subprocess.run(["ldd", program], capture_output=True, text=True, check=True).stdout
    job = mpirun(tmp_path, ["-n", 2, shutil.copy(BLAU, tmp_path), events], status=2)
    assert "this Blau cannot use MPI" in job.err


def nodes(count, menu, *options):
    return ranks(count, "node", "--mpi", "-o", "kept", "--buffer", 8, "-t", 1, "--events-per-slice", 8, *menu, *options)


def test_a_feeder_shares_its_packets_among_nodes(tmp_path, events, menu):
    blau("--backend", BACKEND, events, *menu, "--output-file", tmp_path / "run.mdf")
    feed = ranks(1, "feed", events, "--mpi", "--packing-factor", 5, "-r", 3)
    job = mpirun(tmp_path, feed, nodes(3, menu, "--summary", "node.json"))
    assert "Sent 72 events. The node acknowledged 72 in 15 packets" in job.out

    files = sorted(tmp_path.glob("kept/rank*/*.mdf"))
    assert [path.parent.name for path in files] == ["rank1", "rank2", "rank3"]
    assert sorted(event_numbers(files)) == list(range(1, 73))
    kept = [sorted(banks) for path in files for banks in records(path)]
    assert all(sorted(banks) in kept for banks in records(tmp_path / "run.mdf"))
    assert sum(json.loads(path.read_text())["events"] for path in tmp_path.glob("node.?-of-4.json")) == 72
    assert "72" in blau("replay", tmp_path / "kept", "--backend", "cpu").stdout


@pytest.mark.parametrize(("rank", "status"), [(2, 0), (0, 3)])
def test_a_signal_to_the_feeder_or_a_node_ends_all_in_order(tmp_path, template, menu, rank, status):
    with started(
        tmp_path, nodes(2, menu), ranks(1, "feed", template, "--mpi", "--seconds", 1000, "--rate", 300)
    ) as job:
        wait_until(lambda: len(list(tmp_path.glob("kept/*/*.partial"))) == 2)
        job.signal(rank, signal.SIGTERM)
        sent, acknowledged = re.search(r"Sent (\d+) events. The node acknowledged (\d+)", job.wait(status).out).groups()
    assert sent == acknowledged
    assert sorted(event_numbers(tmp_path.glob("kept/*/*.mdf"))) == list(range(1, int(sent) + 1))


def test_a_node_that_fails_ends_the_others_in_order(tmp_path, template, menu):
    feed = ranks(1, "feed", template, "--mpi", "--seconds", 1000, "--rate", 300)
    with started(tmp_path, feed, nodes(2, menu, "--file-age", 0.05)) as job:
        wait_until(lambda: all(list(tmp_path.glob(f"kept/rank{rank}/*.mdf")) for rank in (1, 2)))
        (tmp_path / "kept/rank2").rename(tmp_path / "kept/gone")
        assert re.search(r"blau: rank 2 on \S+: .*rank2", job.wait(3).err)
    assert not list(tmp_path.glob("kept/rank1/*.partial"))


def test_a_node_that_does_not_answer_is_not_waited_for(tmp_path, template, menu):
    feed = ranks(1, "feed", template, "--mpi", "--seconds", 1000, "--rate", 300, "--timeout", 2)
    with started(tmp_path, feed, nodes(1, menu)) as job:
        wait_until(lambda: "RUNNING" in job.err)
        job.signal(1, signal.SIGSTOP)
        assert "acknowledged nothing for 2 s" in job.wait(3).err


def test_a_packet_that_is_too_large_is_refused(tmp_path, events, menu):
    feed = ranks(1, "feed", events, events, "--mpi", "--packing-factor", 47)
    job = mpirun(tmp_path, feed, nodes(1, menu, "--buffer", 1), status=3)
    assert "half of --buffer" in job.err
    assert event_numbers(tmp_path.glob("kept/*/*.mdf")) == [24]


def test_nodes_need_a_feeder_and_a_feeder_its_files(tmp_path, menu):
    assert mpirun(tmp_path, nodes(2, menu), status=2).err.count("needs one feeder") == 1
    job = mpirun(tmp_path, ranks(1, "feed", "missing.mdf", "--mpi"), nodes(1, menu), status=2)
    assert re.search(r"blau: rank 0 on \S+: Cannot open missing.mdf", job.err)
