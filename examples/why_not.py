import awkward as ak

import blau

blau.simulate("charm.mdf", "d0_kpi", events=100, pileup=1)

# What each term costs the signal.
print(blau.cut_flow("charm.mdf", "hlt1_pp_default", "Hlt1D2KPi", signal=True))

# One event whose D0 was reconstructed, but not kept.
events = blau.run("charm.mdf", keep=["decisions", "hadron_pair", "true_particles"]).events
missed = events[ak.any(events.hadron_pair.is_signal, axis=1) & ~events.decisions.Hlt1D2KPi]
print(blau.cut_flow("charm.mdf", "hlt1_pp_default", "Hlt1D2KPi", signal=True, only=missed[0]))

# The signal's tracks that the reconstruction lost.
daughters = ak.flatten(events.true_particles[events.true_particles.from_signal])
for daughter in daughters[daughters.lost_at != ""]:
    print(f"{daughter.pt:6.0f} MeV  {daughter.lost_at}")
