"""The `blau` command."""

import os
import signal
import sys

from blau import _core


def main() -> int:
    # Python's handler would leave Ctrl-C unanswered until the command has ended.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _core.command([os.fsencode(word) for word in sys.argv[1:]], os.fsencode(sys.executable))


if __name__ == "__main__":
    sys.exit(main())
