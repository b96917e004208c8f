import awkward as ak
import hist

import blau

blau.simulate("charm.mdf", "d0_kpi", events=100, pileup=1)

result = blau.run("charm.mdf", keep=["long_tracks", "true_particles", "decisions"])
tracks = result.long_tracks[result.long_tracks.particle >= 0]
print("Spread of p / true p:", ak.std(tracks.p / result.true_particles[tracks.particle].p))
print("Events that fired Hlt1TwoTrackMVA:", result.event[result.decisions.Hlt1TwoTrackMVA])

# Any expression of the cut language can be a field.
pairs = blau.Candidates("pairs", on="hadron_pair", cut="charge == 0", values={"mass": "mass(K, pi)"})
spectrum = hist.Hist.new.Regular(10, 1765, 1965, label="mass [MeV]").Double()
for events in blau.iterate("charm.mdf", keep=pairs, step_size=50):
    spectrum.fill(ak.flatten(events.pairs.mass))
print(spectrum)
