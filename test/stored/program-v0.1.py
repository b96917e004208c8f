"""Uses the Python interface of release 0.1. Never change it: later releases must still run it."""

import inspect

import awkward as ak

import blau

# Each function must still take these, by name.
for function, parameters in {
    "algorithms": "",
    "compose": "name",
    "cut_flow": "files config line signal",
    "generate_collisions": "path sample decay collisions seed",
    "draw_event": "files config lines",
    "iterate": "files config keep step_size",
    "iterate_output": "files config step_size progress",
    "read_output": "files config progress",
    "run": "files config keep",
    "scan": "config thresholds minbias signals lines",
    "sequence": "name",
    "simulate": "path sample events seed pileup collisions hepmc geometry format truth "
    "error_banks tae packing_factor progress",
    "step": "algorithm name inputs outputs",
    "write_report": "path check other names",
    "tis_tos": "files candidates config lines reference_lines bins weight progress",
    "write": "",
}.items():
    positional = [None, None] if function == "write" else []
    inspect.signature(getattr(blau, function)).bind(*positional, **dict.fromkeys(parameters.split()))
classes = "Algorithm Candidates Configuration CutFlow Result RunWarning Scan Step Table TisTos WorkingPoint"
for name in classes.split():
    assert isinstance(getattr(blau, name), type)
assert isinstance(blau.__version__, str)

config = blau.sequence("hlt1_pp_forward")
config["find_velo_tracks"].max_miss = 0.4
config.definitions.add("lowest_pt", "1*GeV")
config.definitions["lowest_pt"] = "100*MeV"
config.lines.add("Hlt1Mine", on="track", cut="pt > lowest_pt")
config.lines["Hlt1TrackMVA"].prescale = 0.5
config.lines.remove("Hlt1D2KK")
config.save("mine.json")
assert blau.sequence("mine.json") == config
assert blau.sequence("hlt1_pp_forward").hash != config.hash
assert "max_miss" in str(blau.sequence("hlt1_pp_forward").differences(config))
assert "find_velo_tracks" in str(blau.compose(blau.step("find_primary_vertices", min_peak=0.5)))

events = blau.simulate("charm.mdf", "d0_kpi", events=6, pileup=0.5, seed=3, progress=False)
tracks = blau.Candidates("tracks", on="track", cut="pt > lowest_pt", values={"in_gev": "pt/GeV"})
result = blau.run(events, config, keep=["long_tracks", "decisions", tracks], output_file="kept.mdf", backend="cpu")
fired = result.decisions.Hlt1Mine
assert result.is_complete and ak.any(fired)
assert ak.all(fired == ak.any(result.events.tracks.in_gev > 0.1, axis=1))
assert ak.all(result.long_tracks.p >= result.long_tracks.pt)
assert "Hlt1Mine" in str(result.rates)
assert [len(step) for step in blau.iterate(events, config, keep="decisions", step_size=4)] == [4, 2]
assert "lowest_pt" in str(blau.cut_flow(events, config, "Hlt1Mine"))

kept = blau.read_output("kept.mdf")
assert kept.event[kept.decisions.Hlt1Mine].tolist() == result.event[fired].tolist()
blau.write("kept.parquet", blau.iterate_output("kept.mdf"))
assert ak.from_parquet("kept.parquet").event.tolist() == kept.event.tolist()

try:
    blau.sequence("no_such_sequence")
except blau.Error:
    print("Done")
