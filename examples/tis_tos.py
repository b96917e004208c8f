import math

import awkward as ak

import blau

signal = blau.simulate("signal.mdf", "bu_jpsik_ee", events=300)
result = blau.run(signal, keep=["true_particles", "decisions"], output_file="kept.mdf")

# Here the true daughters stand in for an offline selection. With data, fill the same fields from your own tuple.
events = result.events[result.signal_is_reconstructible]
particles = events.true_particles
daughters = particles[particles.from_signal & particles.is_long]
offline = ak.Array({"run": events.run, "event": events.event, "ids": daughters.ids, "pt": daughters.ancestor_pt[:, 0]})

lines = {"Inclusive": ["Hlt1TrackMVA", "Hlt1TwoTrackMVA"], "One track": "Hlt1TrackMVA"}
print(blau.tis_tos("kept.mdf", offline, lines=lines))
print(blau.tis_tos("kept.mdf", offline, lines=lines, bins={"pt": [0, 5000, math.inf]}).in_bins["Inclusive"])
print("True, inclusive:", ak.mean(events.decisions.Hlt1TrackMVA | events.decisions.Hlt1TwoTrackMVA))
