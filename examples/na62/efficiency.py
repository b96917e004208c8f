#!/usr/bin/env python3
"""Usage: efficiency.py PROGRAM [EVENTS] [OPTIONS OF blau-rings]. Compares the rings found with the simulated ones."""

import csv
import math
import subprocess
import sys
from collections import defaultdict
from statistics import fmean

# Within so many mm, in centre and in radius, a ring is the true one.
CENTRE_TOLERANCE, RADIUS_TOLERANCE = 15, 10
# No ring can be told from fewer than four hits.
LEAST_HITS = (0, 4, 6)
# The parameters were tuned with the seed 1.
SEED = "2"

Ring = dict[str, float]


def output_of(*command: str, given: str | None = None) -> str:
    return subprocess.run(command, input=given, stdout=subprocess.PIPE, text=True, check=True).stdout


def rings_by_event(table: str) -> dict[str, list[Ring]]:
    rings = defaultdict(list)
    for row in csv.DictReader(table.splitlines()):
        rings[row["event"]].append({name: float(text) for name, text in row.items()})
    return rings


def is_same(found: Ring, true: Ring) -> bool:
    apart = math.hypot(found["x"] - true["x"], found["y"] - true["y"])
    return apart < CENTRE_TOLERANCE and abs(found["radius"] - true["radius"]) < RADIUS_TOLERANCE


def print_row(program: str, rings: int, events: str, options: list[str]) -> None:
    simulate = (program, "simulate", "--seed", SEED, "-n", events, "--rings", str(rings))
    found = rings_by_event(output_of(program, "-", *options, given=output_of(*simulate)))
    reported = sum(map(len, found.values()))
    outcomes = []
    for event, true_rings in rings_by_event(output_of(*simulate, "--truth")).items():
        for true in true_rings:
            match = next((ring for ring in found[event] if is_same(ring, true)), None)
            outcomes.append((true["hits"], match is not None))
            if match:
                found[event].remove(match)
    shares = [fmean(is_found for hits, is_found in outcomes if hits >= least) for least in LEAST_HITS]
    shares.append(1 - sum(is_found for _, is_found in outcomes) / reported)
    print(f"| {rings} |", *(f"{100 * share:.1f} |" for share in shares))


if __name__ == "__main__":
    program, events, *options = sys.argv[1:] if len(sys.argv) > 2 else (*sys.argv[1:], "2000")
    print("| Rings | Found, % |", *(f"Of {least} hits or more |" for least in LEAST_HITS[1:]), "False, % of reported |")
    print("|--:|--:|--:|--:|--:|")
    for rings in (1, 2, 3):
        print_row(program, rings, events, options)
