"""The command `blau display`."""

import argparse
import re

from blau.commands import DONE, add_run_options, check_output, exit_after, run_options
from blau.files import replacing


def event_number(text: str) -> tuple[int, int]:
    numbers = re.fullmatch(r"([0-9]+):([0-9]+)", text)
    if numbers is None:
        raise argparse.ArgumentTypeError(f"'{text}' names no event. Write RUN:EVENT, such as 1:17.")
    return int(numbers[1]), int(numbers[2])


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "blau display",
        description="Draws the first event that fired a line, and says why each of its lines fired.",
        allow_abbrev=False,
    )
    parser.add_argument("files", nargs="*", metavar="FILE", help="events; none: simulate some")
    parser.add_argument("-o", dest="output", default="event.png", metavar="FILE", help=".png, .pdf or .svg (event.png)")
    parser.add_argument("--event", type=event_number, metavar="RUN:EVENT", help="take this event")
    parser.add_argument("--line", action="append", default=[], metavar="NAME", help="only this line; may be repeated")
    parser.add_argument("--sequence", default="hlt1_pp_default", metavar="NAME|FILE", help="what to run")
    add_run_options(parser)
    return parser.parse_intermixed_args()


def main() -> int:
    given = parse()
    check_output(given.output, [".png", ".pdf", ".svg"])

    # Only now, so that help and refusals do not wait for Matplotlib.
    from blau.pictures.event_picture import picture_of
    from blau.pictures.explained_event import explained_event

    options = run_options(given)
    options["only"] = given.event
    event = explained_event(given.files or None, given.sequence, given.line, options)
    with replacing(given.output) as partial:
        picture_of(event).savefig(partial, format=given.output.rpartition(".")[2])
    print(f"{event}\n\nWrote {given.output}")
    return DONE


if __name__ == "__main__":
    exit_after(main)
