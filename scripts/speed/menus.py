"""Long menus: the default's lines, and made-up ones that are written and tuned as physicists' are.

Every line has thresholds of its own, and one in ten also has a formula that no other shares.
"""

import json
import random
from collections.abc import Callable
from pathlib import Path

# The daughters, and the masses in MeV of particles that decay to them.
HADRON_DECAYS = {
    "K, pi": (896, 1865, 5280, 5367),
    "pi, K": (896, 1865, 5280, 5367),
    "K, K": (1020, 1865, 5280, 5367),
    "pi, pi": (775, 1865, 5280, 5367),
    "p, K": (1520, 5620),
    "p, pi": (1232, 5620),
    "p, p": (2984, 3097, 5280),
}
LEPTON_MASSES = (548, 782, 1020, 1865, 3097, 3686, 5367, 9460)
V0_DECAYS: dict[str, tuple[int, ...]] = {"pi, pi": (498,), "p, pi": (1116,)}


class Cuts:
    """Each method of a candidate type gives the terms of one line."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)

    def number(self, low: float, high: float) -> str:
        return f"{self.random.uniform(low, high):.4g}"

    def some(self, *terms: str) -> list[str]:
        return [term for term in terms if self.random.random() < 0.6]

    def rarely(self, term: str) -> list[str]:
        return [term] if self.random.random() < 0.1 else []

    def mass_window(self, decays: dict[str, tuple[int, ...]], variable: str = "mass") -> str:
        """People write it in both ways."""
        daughters = self.random.choice(list(decays))
        mass, half_width = self.random.choice(decays[daughters]), self.random.randint(15, 80)
        if self.random.random() < 0.5:
            return f"abs({variable}({daughters}) - {mass}*MeV) < {half_width}*MeV"
        return f"{mass - half_width}*MeV < {variable}({daughters}) < {mass + half_width}*MeV"

    def vertex_quality(self) -> list[str]:
        return [
            f"vertex_chi2 < {self.number(6, 20)}",
            *self.some(
                f"doca < {self.number(0.08, 0.3)}*mm",
                f"{self.number(1.9, 2.2)} < eta < {self.number(4.2, 5)}",
                f"all(ghost_probability < {self.number(0.2, 0.8)})",
                "from_beam_collision",
            ),
            *self.rarely(f"sum(pt) > {self.number(1, 4)}*GeV + {self.number(0.1, 0.5)} * max(pt)"),
        ]

    def hadron_pair(self) -> list[str]:
        return [
            f"pt > {self.number(2, 6)}*GeV and charge == 0 and min(pt) > {self.number(0.6, 1.5)}*GeV",
            self.mass_window(HADRON_DECAYS),
            f"min(ip_chi2) > {self.number(6, 25)} and flight_chi2 > {self.number(25, 150)}",
            *self.some(f"dira > {self.random.uniform(0.999, 0.9999):.5f}", f"ip < {self.number(0.05, 0.3)}*mm"),
            *self.vertex_quality(),
        ]

    def track(self) -> list[str]:
        return [
            f"pt > {self.number(3, 12)}*GeV and ip_chi2 > {self.number(9, 60)}",
            f"ghost_probability < {self.number(0.1, 0.6)}",
            *self.some(
                self.random.choice(("is_muon", "is_electron")),
                f"p > {self.number(10, 60)}*GeV",
                f"full_chi2_per_dof < {self.number(2, 4)}",
                f"eta < {self.number(4, 5)}",
            ),
            *self.rarely(f"log(ip_chi2) > {self.number(2, 4)} + {self.number(1, 9)}*GeV / pt"),
        ]

    def muon_pair(self) -> list[str]:
        return [
            f"min(pt) > {self.number(0.5, 1.5)}*GeV and charge == 0",
            self.mass_window({"mu, mu": LEPTON_MASSES}),
            *self.some(f"min(ip_chi2) > {self.number(2, 16)}", f"all(muon_probability > {self.number(0.3, 0.9)})"),
            *self.vertex_quality(),
        ]

    def lepton_pair(self) -> list[str]:
        return [
            f"all(is_electron) and min(pt) > {self.number(0.5, 1.5)}*GeV and min(ip_chi2) > {self.number(2, 16)}",
            self.mass_window({"e, e": LEPTON_MASSES}, "mass_with_brem"),
            *self.vertex_quality(),
        ]

    def v0(self) -> list[str]:
        return [
            f"pt > {self.number(3, 7)}*GeV and min(ip_chi2) > {self.number(30, 150)}",
            self.mass_window(V0_DECAYS),
            *self.some(f"flight_z > {self.number(5, 50)}*mm", f"dira > {self.random.uniform(0.999, 0.9999):.5f}"),
            *self.vertex_quality(),
        ]

    def photon(self) -> list[str]:
        return [f"pt > {self.number(6, 15)}*GeV", *self.some(f"eta < {self.number(3.5, 4.5)}", "ecal_region < 2")]

    def line(self, number: int) -> dict[str, object]:
        shares: dict[Callable[[], list[str]], int] = {
            self.hadron_pair: 45,
            self.track: 15,
            self.muon_pair: 15,
            self.lepton_pair: 10,
            self.v0: 10,
            self.photon: 5,
        }
        [terms] = self.random.choices(list(shares), list(shares.values()))
        return {"name": f"Hlt1Added{number}", "on": terms.__name__, "cut": terms()}


def write_menu(path: Path, base: str, added_lines: int) -> Path:
    cuts = Cuts(seed=1)
    lines = [cuts.line(number) for number in range(added_lines)]
    path.write_text(json.dumps({"version": 1, "base": base, "lines": lines}))
    return path
