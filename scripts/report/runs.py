"""Simulates the samples and runs the trigger on them, each when it is first needed."""

import argparse
import struct
import subprocess
import sys
from functools import cached_property
from pathlib import Path

from report.summary import Summary

PARTS = ("minbias", "polarity", "lhcb", "signals")
SIGNALS = {
    "bs_phiphi": "Bs → φφ",
    "bs_jpsiphi": "Bs → J/ψ φ",
    "bs_gammagamma": "Bs → γγ",
    "b0_kstmumu": "B⁰ → K*⁰ μμ",
    "b0_kstee": "B⁰ → K*⁰ ee",
    "bu_d0pi": "B⁺ → D̄⁰ π",
    "bu_jpsik_mumu": "B⁺ → J/ψ(μμ) K",
    "bu_jpsik_ee": "B⁺ → J/ψ(ee) K",
    "d0_kpi": "D⁰ → Kπ",
    "ds_kkpi": "Ds → KKπ",
    "ks_mumu": "Ks → μμ",
    "z_mumu": "Z → μμ",
}
# The cache's checking half has collisions for 19,000 events.
MINIMUM_BIAS_EVENTS, REVERSED_EVENTS, SIGNAL_EVENTS = 19_000, 3000, 500
MINIMUM_BIAS_SEED, REVERSED_SEED, FIRST_SIGNAL_SEED = 202, 203, 300

Word = str | Path | int


class Skipped(Exception):
    """A part was left out, and has no earlier results."""


class Runs:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.folder: Path = options.work
        self.folder.mkdir(parents=True, exist_ok=True)

    @cached_property
    def minbias(self) -> Summary:
        return self.check("minbias", "minbias")

    @cached_property
    def reversed_magnet(self) -> Summary:
        return self.check("polarity", "reversed")

    @cached_property
    def signals(self) -> dict[str, Summary]:
        return {name: self.check("signals", name) for name in SIGNALS}

    @cached_property
    def lhcb(self) -> Summary:
        if not self.options.lhcb:
            raise Skipped("there are no events of LHCb's. Name them with --lhcb")
        return self.check("lhcb", "lhcb")

    @property
    def beauty(self) -> list[Summary]:
        return [summary for name, summary in self.signals.items() if name.startswith("b")]

    def check(self, part: str, sample: str) -> Summary:
        summary = self.folder / f"{sample}.json"
        if part not in self.options.skip:
            events = self.options.lhcb if sample == "lhcb" else [self.events(sample)]
            geometry = self.folder / "reversed" if sample == "reversed" else self.options.geometry
            self.blau("check", "-g", geometry, *events, "--summary", summary)
        elif not summary.exists():
            raise Skipped(f"the part '{part}' is skipped, and there is no {summary}")
        return Summary(summary)

    def events(self, sample: str) -> Path:
        """A file that is there already is used as it is."""
        path = self.folder / f"{sample}.mdf"
        if not path.exists():
            checking = self.options.collisions / "checking"
            self.blau(
                "simulate", "-g", self.options.geometry, "--collisions", checking, *self.recipe(sample), "-o", path
            )
        return path

    def recipe(self, sample: str) -> list[Word]:
        if sample == "minbias":
            return ["-n", MINIMUM_BIAS_EVENTS, "--seed", MINIMUM_BIAS_SEED]
        if sample == "reversed":
            magnet: list[Word] = ["--polarity", self.other_polarity(), "--write-geometry", self.folder / "reversed"]
            return ["-n", REVERSED_EVENTS, "--seed", REVERSED_SEED, *magnet]
        fresh = self.options.collisions / "signals" / f"{sample}.collisions"
        seed = FIRST_SIGNAL_SEED + list(SIGNALS).index(sample)
        return ["-n", SIGNAL_EVENTS, "--seed", seed, "--sample", sample, "--collisions", fresh]

    def other_polarity(self) -> str:
        path = self.options.geometry / "polarity.bin"
        is_up = path.exists() and struct.unpack_from("<f", path.read_bytes())[0] > 0
        return "down" if is_up else "up"

    def blau(self, *arguments: Word) -> None:
        command = [str(word) for word in (self.options.blau, *arguments)]
        print(*command, file=sys.stderr)
        finished = subprocess.run(command, capture_output=True, text=True, check=False)
        if finished.returncode != 0:
            sys.exit(finished.stderr.strip() or f"{command[0]} ended with status {finished.returncode}")
