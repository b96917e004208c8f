"""The command `blau report`."""

import argparse

import blau
from blau.commands import DONE, INCOMPLETE, add_run_options, check_output, exit_after, run_options

EXAMPLES = """examples:
  blau report events.mdf                                               check, and draw
  blau report events.mdf --sequence hlt1_pp_default --sequence my.py   two sequences on the same events
  blau report before.json after.json                                   two files of 'blau check --summary'
"""


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "blau report",
        description="Draws a check as one web page. Given two, it overlays them and marks what moved.",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("files", nargs="*", metavar="FILE", help="events, or summaries (.json); none: simulate events")
    parser.add_argument("-o", dest="output", default="report.html", metavar="FILE.html", help="default: report.html")
    parser.add_argument("--sequence", action="append", metavar="NAME|FILE", help="what to run; twice to compare")
    add_run_options(parser)
    return parser.parse_intermixed_args()


def main() -> int:
    given = parse()
    check_output(given.output, [".html"])
    summaries = [name for name in given.files if name.endswith(".json")]
    events = [name for name in given.files if name not in summaries]
    sequences = given.sequence or ([] if summaries and not events else ["hlt1_pp_default"])
    if summaries and sequences and not events:
        raise blau.Error("--sequence has nothing to run on beside a summary. Name the files of events too.")
    if len(summaries) + len(sequences) > 2:
        raise blau.Error("a report shows one check or two. Each summary is one, and so is each sequence that runs.")

    # Only now, so that help and refusals do not wait for Matplotlib.
    from blau.pictures.checks import check_of
    from blau.pictures.report_page import write_page

    checks = [check_of(name) for name in summaries]
    configs = [blau.sequence(name) for name in sequences]
    options = run_options(given)
    options["check"] = options["profile"] = True
    results = [blau.run(events or None, config, **options) for config in configs]
    write_page(given.output, checks + [check_of(result) for result in results])
    print(f"Wrote {given.output}")
    return DONE if all(result.is_complete for result in results) else INCOMPLETE


if __name__ == "__main__":
    exit_after(main)
