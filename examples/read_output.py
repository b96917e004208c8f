import awkward as ak
import hist

import blau

config = blau.sequence("hlt1_pp_default")
signal = blau.simulate("signal.mdf", "bs_jpsiphi", events=20)
result = blau.run(signal, config, output_file="kept.mdf")

events = blau.read_output("kept.mdf")
print(ak.sum(events.decisions.Hlt1TrackMVA), "of", len(events), "kept events fired Hlt1TrackMVA")

pairs = events.candidates[events.candidates.line == "Hlt1TwoTrackMVA"]
faster_tracks = events.tracks[pairs.tracks[:, :, 0]]
momentum = hist.Hist.new.Regular(50, 0, 200_000, name="p", label="p [MeV]").Double()
momentum.fill(ak.flatten(1 / abs(faster_tracks.q_over_p)))

blau.write("kept.root", events=events, momentum=momentum, rates=result.rates)
blau.write("kept.parquet", blau.iterate_output("kept.mdf"))
