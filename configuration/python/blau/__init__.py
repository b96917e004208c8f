"""Blau, a first-level trigger for LHCb. Lengths are in mm, energies and momenta in MeV, and rates in Hz.

Only the names in `__all__` are public. The modules that hold them may change.
"""

import importlib
from typing import TYPE_CHECKING, Any

from blau._core import Error
from blau._core import version as __version__

if TYPE_CHECKING:
    from blau.configuration import Configuration, compose, sequence
    from blau.cut_flows import CutFlow, cut_flow
    from blau.declarations import Algorithm, algorithms
    from blau.generate import generate_collisions
    from blau.jobs import RunWarning
    from blau.keeping import Candidates
    from blau.output import iterate_output, read_output
    from blau.pictures.event_picture import draw_event
    from blau.pictures.report_page import write_report
    from blau.results import Result
    from blau.running import iterate, run
    from blau.simulation import simulate
    from blau.steps import Step, step
    from blau.tables import Table
    from blau.tistos import TisTos, tis_tos
    from blau.tuning.scans import Scan, scan
    from blau.tuning.working_points import WorkingPoint
    from blau.writing import write

# They are imported when first used, so that the command does not wait for Awkward Array and Matplotlib.
_MODULES = {
    "Algorithm": "declarations",
    "Candidates": "keeping",
    "Configuration": "configuration",
    "CutFlow": "cut_flows",
    "Result": "results",
    "Scan": "tuning.scans",
    "Step": "steps",
    "Table": "tables",
    "TisTos": "tistos",
    "RunWarning": "jobs",
    "WorkingPoint": "tuning.working_points",
    "algorithms": "declarations",
    "compose": "configuration",
    "cut_flow": "cut_flows",
    "generate_collisions": "generate",
    "draw_event": "pictures.event_picture",
    "iterate": "running",
    "iterate_output": "output",
    "read_output": "output",
    "run": "running",
    "scan": "tuning.scans",
    "sequence": "configuration",
    "simulate": "simulation",
    "step": "steps",
    "write_report": "pictures.report_page",
    "tis_tos": "tistos",
    "write": "writing",
}

__all__ = [
    "Algorithm",
    "Candidates",
    "Configuration",
    "CutFlow",
    "Error",
    "Result",
    "Scan",
    "Step",
    "Table",
    "TisTos",
    "RunWarning",
    "WorkingPoint",
    "__version__",
    "algorithms",
    "compose",
    "cut_flow",
    "generate_collisions",
    "draw_event",
    "iterate",
    "iterate_output",
    "read_output",
    "run",
    "scan",
    "sequence",
    "simulate",
    "step",
    "write_report",
    "tis_tos",
    "write",
]


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        from blau.arguments import look_up

        return getattr(importlib.import_module("blau." + look_up(_MODULES, name, "blau has no")), name)
