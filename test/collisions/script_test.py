"""scripts/collisions as a user runs it. Usage: python3 script_test.py PATH/TO/blau"""

import importlib.util
import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[2] / "scripts/collisions"
SKIPPED = 77


class Script(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def run_in_folder(self, *command):
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True)

    def make(self, decay):
        return self.run_in_folder(
            sys.executable, SCRIPT, "sample", "mine", "--decay", decay, "-n", "20", "-o", "mine.collisions"
        )

    def test_a_named_decay_reaches_the_trigger(self):
        made = self.make("Lambda_b0->[J/psi -> mu+ mu-] p+ K-")
        self.assertEqual(made.returncode, 0, made.stderr)
        for arguments in (
            "simulate --collisions mine.collisions --sample mine --pileup 0 -n 20 -o mine.mdf",
            "run mine.mdf --summary summary.json",
        ):
            outcome = self.run_in_folder(BLAU, *arguments.split())
            self.assertEqual(outcome.returncode, 0, outcome.stderr)
        summary = json.loads((self.folder / "summary.json").read_text())
        self.assertEqual(summary["collision_reuse"], 1)
        self.assertGreaterEqual(summary["lines"]["Hlt1DiMuonHighMass"]["count"], 5)

    def test_an_impossible_decay_is_explained_and_leaves_no_file(self):
        for decay, cause in {
            "B0 -> K+ pi+": "charges",
            "B0 -> K+ pion-": "Did you mean pi-",
            "D0 -> B+ pi-": "heavier",
            "B0 -> [K*0 -> K+ pi- mu+ mu-": "bracket",
            "B0 -> K*0 -> K+ pi-": "out of place",
        }.items():
            made = self.make(decay)
            self.assertEqual(made.returncode, 2)
            self.assertIn(cause, made.stderr)
        self.assertEqual(list(self.folder.iterdir()), [])


if __name__ == "__main__":
    if importlib.util.find_spec("pythia8mc") is None:
        print(f"Skipped. To run this: pip install -r {SCRIPT}/requirements.txt")
        sys.exit(SKIPPED)
    BLAU = Path(sys.argv.pop(1)).resolve()
    unittest.main()
