"""blau run --sequence my_menu.py"""

import blau

config = blau.sequence("hlt1_pp_default")

# D+ -> K- pi+ pi+. The pions have the same charge, so they are paired first, and the kaon is added.
config.definitions.add("dplus_pt", "3*GeV")
config.candidates.add("two_pions", on="hadron_pair", cut="abs(charge) == 2 and doca < 0.15*mm and all(is_no_ghost)")
config.candidates.add(
    "dplus",
    first="two_pions",
    second="displaced_track",
    cut="abs(charge) == 1 and abs(mass(pi, pi, K) - 1870*MeV) < 50*MeV and common_vertex_chi2 < 20",
)
config.lines.add("Hlt1Dp2KPiPi", on="dplus", cut="pt > dplus_pt and flight_chi2 > 50 and ip < 0.1*mm")
