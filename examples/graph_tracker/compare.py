"""Prints the throughput and the VELO tracking of a sequence, as it is shipped and with the graph tracker."""

import argparse
import statistics

import blau

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("files", nargs="+", metavar="FILE", help="events with truth")
parser.add_argument("-g", "--geometry", metavar="DIR")
parser.add_argument("--sequence", default="velo", metavar="NAME", help="(%(default)s)")
parser.add_argument("--backend", default="auto", metavar="auto|cuda|cpu")
parser.add_argument("-t", "--threads", type=int, metavar="N", help="streams on a GPU, or threads on the CPU")
parser.add_argument("-n", "--events", type=int, metavar="N", help="how many to read (all)")
parser.add_argument("-r", "--repetitions", type=int, default=3, metavar="N", help="of each batch (%(default)s)")
options = vars(parser.parse_args())
files, sequence, repetitions = (options.pop(name) for name in ("files", "sequence", "repetitions"))


def measure(config: blau.Configuration) -> dict[str, float]:
    speeds = [
        blau.run(files, config, repetitions=repetitions, **options).summary["events_per_second"] for _ in range(3)
    ]
    physics = blau.run(files, config, check=True, **options).physics
    return {
        "events a second": round(statistics.median(speeds)),
        "long found, %": 100 * physics["velo/02_long/efficiency"].value,
        "ghosts, %": 100 * physics["velo/ghost_rate"].value,
        "clones, %": 100 * physics["velo/02_long/clone_rate"].value,
    }


try:
    shipped, with_graph = blau.sequence(sequence), blau.sequence(sequence)
    with_graph.replace_step("find_velo_tracks", "join_velo_edges")
    rows = {"find_velo_tracks": measure(shipped), "join_velo_edges": measure(with_graph)}
except blau.Error as error:
    parser.exit(2, f"{error}\n")
print(blau.Table(f"{sequence}, with", list(rows["join_velo_edges"]), rows))
