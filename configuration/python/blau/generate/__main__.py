"""The command `blau generate`."""

import argparse

from blau.commands import DONE, exit_after
from blau.generate import generate_collisions
from blau.generate.decays import EXAMPLE
from blau.generate.samples import SAMPLES

EXAMPLES = """\
examples:
  blau generate dplus --decay "D+ -> K- pi+ pi+" -n 500 -o dplus.collisions
  blau simulate --collisions dplus.collisions --sample dplus -n 500 -o dplus.mdf
"""


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="blau generate",
        description="Makes collisions with Pythia 8, for 'blau simulate --collisions'.",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("name", metavar="NAME", help=f"one of {', '.join(SAMPLES)}; or a new name, with --decay")
    parser.add_argument("--decay", help=f"in Pythia's names, such as '{EXAMPLE}'")
    parser.add_argument("-n", type=int, default=1000, help="how many (%(default)s)")
    parser.add_argument("--seed", type=int, default=1, help="another seed gives other collisions (%(default)s)")
    parser.add_argument("-o", required=True, metavar="FILE.collisions", help="where to write them")
    return parser.parse_args()


def main() -> int:
    given = parse_arguments()
    generate_collisions(given.o, given.name, decay=given.decay, collisions=given.n, seed=given.seed)
    print(f"Wrote {given.n} collisions of {given.name} to {given.o}")
    return DONE


if __name__ == "__main__":
    exit_after(main)
