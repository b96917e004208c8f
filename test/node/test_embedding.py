"""The manual's event builder, built outside the tree against the installed library."""

import shutil

from harness import BACKEND, BUILD, ROOT, blau, records
from processes import output_of


def test_the_example_keeps_what_the_command_keeps(tmp_path):
    prefix, source = tmp_path / "installed", shutil.copytree(ROOT / "examples/event_builder", tmp_path / "source")
    output_of("cmake", "--install", BUILD, "--prefix", prefix)
    output_of("cmake", "-S", source, "-B", source / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    output_of("cmake", "--build", source / "build")

    packets = tmp_path / "packets.mep"
    blau("simulate", "--sample", "bs_jpsiphi", "--pileup", 1, "-n", 40, "--packing-factor", 6, "-o", packets)
    blau("--backend", BACKEND, packets, "--output-file", tmp_path / "expected.mdf")
    expected = list(records(tmp_path / "expected.mdf"))
    assert len(expected) > 10
    printed = output_of(source / "build/event_builder", packets, tmp_path / "kept.mdf")
    assert printed == f"Kept {len(expected)} of 40 events\n"
    assert list(records(tmp_path / "kept.mdf")) == expected

    symbols = output_of("nm", "-DC", "--defined-only", next(prefix.glob("lib*/libblau.so"))).splitlines()
    assert symbols and [symbol for symbol in symbols if "blau::online::" not in symbol] == []
