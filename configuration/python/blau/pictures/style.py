"""The look of all pictures."""

import io
from contextlib import AbstractContextManager

import matplotlib.style
from matplotlib.figure import Figure

INK, GREY, PALE = "#1c2733", "#66727f", "#e6eaef"
BLUE, ORANGE, GREEN, PURPLE, RED = "#1f66b5", "#d9660b", "#1b8a6b", "#8352b5", "#d1204a"

_SETTINGS = {
    # Names are the user's, and a dollar sign in one must not start a formula.
    "text.parse_math": False,
    "font.size": 9,
    "text.color": INK,
    "axes.labelcolor": INK,
    "axes.edgecolor": GREY,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelsize": 8,
    "ytick.labelsize": 8,
    "grid.color": PALE,
    "legend.frameon": False,
    "svg.fonttype": "none",
    # The same figures give the same file.
    "svg.hashsalt": "blau",
}


def style() -> AbstractContextManager[None]:
    """Whatever the user's own settings are, and without changing them."""
    return matplotlib.style.context(_SETTINGS, after_reset=True)


class Picture(Figure):
    """A notebook shows it although pyplot does not know of it."""

    def _repr_png_(self) -> bytes:
        file = io.BytesIO()
        self.savefig(file, format="png")
        return file.getvalue()


def printable(text: str) -> str:
    """SVG cannot hold control characters."""
    return "".join(letter if letter.isprintable() else "\N{REPLACEMENT CHARACTER}" for letter in text)
