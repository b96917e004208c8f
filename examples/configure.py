import blau

config = blau.sequence("hlt1_pp_default")
print(config["find_velo_tracks"])  # its parameters, with their units and meanings

config["find_velo_tracks"].max_miss = 0.4
config.lines["Hlt1TrackMVA"].prescale = 0.5
config.lines.remove("Hlt1D2KK", "Hlt1D2PiPi")
config.definitions["track_offset"] = "1*GeV"
print(blau.sequence("hlt1_pp_default").differences(config))

config.save("changed.json")
assert blau.sequence("changed.json") == config

# The VELO's algorithms are added, and all are put in order.
vertices = blau.compose(blau.step("find_primary_vertices", min_peak=0.5))
print(vertices)
