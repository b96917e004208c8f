import awkward as ak

import blau

blau.simulate("minbias.mdf", events=100)

config = blau.sequence("hlt1_pp_default")
config.lines.add(
    "Hlt1MyD0",
    on="hadron_pair",
    cut="abs(mass(K, pi) - 1865*MeV) < 60*MeV and pt > 2*GeV and min(ip) > 0.06*mm",
)
config.save("my_menu.json")

result = blau.run("minbias.mdf", config, keep=["long_tracks"])
print(result.rates)
print("Tracks over 1 GeV in an event:", ak.mean(ak.sum(result.long_tracks.pt > 1000, axis=1)))
