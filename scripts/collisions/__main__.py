"""Makes collisions with Pythia 8, for 'blau simulate --collisions'. See docs/collisions.md."""

import argparse
import re
import sys
from pathlib import Path

try:
    import samples
    from collision_file import encode, write
    from decays import EXAMPLE
    from record import UserError
except ModuleNotFoundError as missing:
    sys.exit(f"{missing.name} is missing. Run: pip install -r {Path(__file__).with_name('requirements.txt')}")

ROOT = Path(__file__).resolve().parents[2]
LIBRARY = ROOT / "input/simulation/library.collisions"


def positive(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) <= samples.HIGHEST_SEED:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number from 1 to {samples.HIGHEST_SEED}")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 scripts/collisions", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    sample = commands.add_parser("sample", help="collisions of one sample, or with a decay of your own")
    sample.add_argument("name", help=f"one of {', '.join(samples.SAMPLES)}; or any name, with --decay")
    sample.add_argument("--decay", help=f"in Pythia's names, such as '{EXAMPLE}'")
    sample.add_argument("-n", type=positive, default=1000, help="how many (%(default)s)")
    sample.add_argument("--seed", type=positive, default=1, help="another seed gives other collisions (%(default)s)")
    sample.add_argument("-o", type=Path, required=True, metavar="FILE.collisions", help="where to write them")
    cache = commands.add_parser("cache", help="minimum bias, half in training/ and half in checking/")
    cache.add_argument("-n", type=positive, default=300_000, help="how many in all (%(default)s)")
    cache.add_argument("-o", type=Path, default=ROOT / ".cache/collisions", metavar="DIR", help="(%(default)s)")
    signals = commands.add_parser("signals", help="every signal sample, with other collisions than the library's")
    signals.add_argument("-n", type=positive, default=500, help="how many of each (%(default)s)")
    signals.add_argument(
        "-o", type=Path, default=ROOT / ".cache/collisions/signals", metavar="DIR", help="(%(default)s)"
    )
    library = commands.add_parser("library", help="the library that is built into blau")
    library.add_argument("-o", type=Path, default=LIBRARY, metavar="FILE.collisions", help="(%(default)s)")
    return parser.parse_args()


def choose_sample(name: str, decay: str | None) -> samples.Sample:
    if decay is None:
        if name not in samples.SAMPLES:
            raise UserError(f"there is no sample '{name}'. Give its --decay, or choose {', '.join(samples.SAMPLES)}.")
        return samples.SAMPLES[name]
    if name in (*samples.SAMPLES, "empty") or not re.fullmatch(r"[\w.+-]+", name, re.ASCII):
        raise UserError(f"'{name}' cannot name your decay. Choose a new name, of letters, digits and underscores.")
    return samples.Sample(" ".join(decay.split()))


def run(arguments: argparse.Namespace) -> None:
    if arguments.command == "cache":
        samples.fill_cache(arguments.o, arguments.n)
    elif arguments.command == "signals":
        samples.fill_signal_cache(arguments.o, arguments.n)
    elif arguments.o.suffix != ".collisions" or arguments.o.is_dir():
        raise UserError(f"cannot write {arguments.o}. Name a file that ends in .collisions.")
    elif arguments.command == "library":
        write(arguments.o, samples.library_blocks())
    else:
        sample = choose_sample(arguments.name, arguments.decay)
        label = samples.label_of(arguments.name, sample, arguments.seed)
        write(arguments.o, encode(label, samples.generate(sample, arguments.seed), arguments.n))
        print(f"Wrote {arguments.n} collisions of {arguments.name} to {arguments.o}")


if __name__ == "__main__":
    try:
        run(parse_arguments())
    except (UserError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
