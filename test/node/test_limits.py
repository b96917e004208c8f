"""Past each limit of docs/reliability.md the command says so, with little memory and time to do it in."""

import json
import os
import struct
import subprocess

import pytest
from harness import BLAU, blau, records, write_menu

# Far more than a refusal needs, and far less than to take any of these inputs at its word.
CAPS = "ulimit -d 800000 -t 5"
SCIFI = 64


def capped(folder, command_line):
    """On one core, since each has threads that reserve memory of their own."""
    start = f"taskset -c {min(os.sched_getaffinity(0))} '{BLAU}'"
    script = f'{CAPS}; blau() {{ {start} "$@"; }}; {command_line}'
    return subprocess.run(["bash", "-c", script], cwd=folder, capture_output=True, text=True, timeout=120)


def assert_refused(folder, command_line, cause, status=2):
    done = capped(folder, command_line)
    assert done.returncode == status, done.stderr
    assert cause in done.stdout + done.stderr
    assert len(done.stderr) < 1000


def record_header(size):
    return struct.pack("<4I4B28x", size, size, size, 0, 0, 0x37, 1, 0)


def cut(text, **definitions):
    return {"lines": [{"name": "Hlt1Mine", "on": "track", "cut": text}], "definitions": definitions}


DOUBLINGS = {"d0": "pt"} | {f"d{level + 1}": f"d{level} + d{level}" for level in range(25)}
LAYER = {"weights": [[1]], "biases": [0]}
NETWORK = {"version": 1, "inputs": ["eta"], "activation": "relu", "output": "plain", "layers": [LAYER] * 5}
MENUS = {
    "at most 4096 lines": {"lines": [{"name": f"Hlt1N{number}", "on": "event"} for number in range(50_000)]},
    "the limit is 4000": cut("pt > 0 and " * 300_000 + "true"),
    "nested more than 32": cut("(" * 1990 + "true" + ")" * 1990),
    "over 2000 pieces": cut("d25 > 0", **DOUBLINGS),
    "at most 256 steps": {
        "algorithms": [{"algorithm": "decode_odin", "name": f"step{number}"} for number in range(50_000)]
    },
    "1 to 4": cut("deep > 0") | {"networks": {"deep": NETWORK}},
    "4096 routing patterns": {"routing_bits": [{"bit": 1, "pattern": "Hlt1.*"}] * 50_000},
    "repeats written out": {"routing_bits": [{"bit": 1, "pattern": "((a{255}){1,255}){255}"}]},
    "over 4000 characters": {"routing_bits": [{"bit": 1, "pattern": "(a|b)" * 500_000}]},
}


@pytest.mark.parametrize("cause", MENUS)
def test_a_menu_past_a_limit(tmp_path, cause):
    (tmp_path / "menu.json").write_text(json.dumps({"version": 1, "base": "hlt1_pp_forward", **MENUS[cause]}))
    assert_refused(tmp_path, "blau --sequence menu.json", cause)


@pytest.mark.parametrize(
    ("command_line", "cause"),
    [
        ("blau --sequence /dev/zero", "at most 4000000 bytes"),
        ("blau check --reference /dev/zero", "at most 4000000 bytes"),
        ("yes [ | head -c 3000000 | blau --sequence /dev/stdin", "nested more than 16"),
        ("yes events.mdf | blau -", "at most 1048576 bytes"),
        ("cat /dev/zero | blau -", "not an MDF or MEP file"),
        ("mkdir g; truncate -s 20G g/velo_geometry.bin; blau -g g", "at most 268435456"),
        ("truncate -s 20G a.collisions; blau simulate --collisions a.collisions -o a.mdf", "at most 4294967296"),
        ("mkdir -p set/VP; truncate -s 20G set/VP/1.bin; blau set", "the limit is 67108864"),
    ],
)
def test_a_file_that_is_too_long_or_endless(tmp_path, command_line, cause):
    assert_refused(tmp_path, command_line, cause)


@pytest.mark.parametrize(
    ("start", "cause"),
    [
        (record_header(2**30 + 4), "the limit is 1073741824"),
        (record_header(2**30), "cut short"),
        (struct.pack("<2HI", 0xCEFA, 1, 2**32 - 1), "cut short"),
        (struct.pack("<2HI", 0xCEFA, 4097, 2 + 25_000), "4096"),
    ],
    ids=["record past the limit", "record at the limit", "longest packet", "sources"],
)
def test_a_header_that_claims_too_much(tmp_path, start, cause):
    (tmp_path / "events").write_bytes(start + bytes(100_000))
    assert_refused(tmp_path, "blau events", cause)
    assert_refused(tmp_path, "cat events | blau -", cause)


def test_a_packet_that_does_not_fit_in_memory(tmp_path):
    (tmp_path / "start").write_bytes(struct.pack("<2HI", 0xCEFA, 1, 2**32 - 1))
    assert_refused(tmp_path, "cat start /dev/zero | blau -", "do not fit in memory")


def test_false_headers_do_not_make_the_search_quadratic(tmp_path):
    (tmp_path / "events").write_bytes((record_header(4_000_001) + b"\xcb\xcb") * 100_000)
    done = capped(tmp_path, "cat events | blau inspect -")
    assert done.returncode == 3
    assert "99900 more parts are damaged" in done.stdout


def test_an_event_with_too_many_hits_is_kept_whole(tmp_path):
    blau("simulate", "-n", 1, "--pileup", 0.5, "--no-truth", "-o", tmp_path / "usual.mdf")
    usual = (tmp_path / "usual.mdf").read_bytes()
    full_banks = (struct.pack("<HHBBH", 0xCBCB, 65532, SCIFI, 6, source) + b"\1" * 65524 for source in range(500))
    body = usual[48:] + b"".join(full_banks)
    (tmp_path / "events.mdf").write_bytes(usual + record_header(48 + len(body)) + body + usual)
    write_menu(tmp_path / "menu.json", Hlt1Never="false")
    done = capped(tmp_path, "blau events.mdf --backend cpu --sequence menu.json --output-file kept.mdf")
    assert done.returncode == 0, done.stderr
    assert "event_too_large" in done.stdout
    (kept,) = records(tmp_path / "kept.mdf")
    assert sum(len(payload) == 65524 for _, payload in kept) == 500
