"""What was measured, as it is saved, and the comparison of two such records."""

import json
import statistics
from dataclasses import dataclass, field
from pathlib import Path

from speed.runs import Figures

FORMAT_VERSION = 1
# The slowdown to allow, in percent. The host's timings scatter much more than the GPU's.
GPU_TOLERANCE, HOST_TOLERANCE = 2, 10
HOST_PARTS = ("cpu", "files", "given-files")


class Unusable(Exception):
    """A saved file cannot serve."""


def median(runs: list[Figures], name: str = "events_per_second") -> float | None:
    values = [run[name] for run in runs if name in run]
    return statistics.median(values) if values else None


@dataclass
class Results:
    # What must be the same for two runs to be compared.
    setup: dict[str, str]
    # By part, and then by label.
    parts: dict[str, dict[str, list[Figures]]] = field(default_factory=dict)

    def save(self, path: Path) -> None:
        """The file is whole even if the script is killed."""
        draft = path.with_name(f"{path.name}.partial")
        draft.write_text(json.dumps({"version": FORMAT_VERSION, "setup": self.setup, "parts": self.parts}, indent=1))
        draft.replace(path)

    @staticmethod
    def read(path: Path) -> "Results":
        try:
            saved = json.loads(path.read_bytes())
            if saved["version"] != FORMAT_VERSION:
                raise Unusable(f"{path} has version {saved['version']}, not {FORMAT_VERSION}. Use a newer Blau.")
            return Results(dict(saved["setup"]), dict(saved["parts"]))
        except (OSError, ValueError, TypeError, KeyError) as error:
            raise Unusable(f"{path} cannot be read ({error!r}). Name a file that --save wrote.") from error

    def check_setup(self, setup: dict[str, str], path: Path) -> None:
        for key, value in setup.items():
            if self.setup.get(key) != value:
                raise Unusable(f"{path} was measured with the {key} '{self.setup.get(key)}', not '{value}'.")

    def rates(self) -> dict[tuple[str, str], float]:
        medians = {(part, label): median(runs) for part in self.parts for label, runs in self.parts[part].items()}
        return {key: rate for key, rate in medians.items() if rate}


def compare(saved: Results, measured: Results, tolerance: float | None) -> list[str]:
    """Prints the changes, and names the measurements that have become slower."""
    before, after = saved.rates(), measured.rates()
    if not before.keys() & after.keys():
        raise Unusable("the saved run has none of these measurements. Save one of the same parts.")
    slower = []
    for (part, label), rate in after.items():
        if (part, label) not in before:
            print(f"{part}, {label}: not in the saved run")
            continue
        change = 100 * (rate / before[part, label] - 1)
        print(f"{part}, {label}: {change:+.1f}% against {before[part, label] / 1000:,.1f} kHz")
        usual_tolerance = HOST_TOLERANCE if part in HOST_PARTS else GPU_TOLERANCE
        if -change > (usual_tolerance if tolerance is None else tolerance):
            slower.append(f"{part}, {label}")
    return slower
