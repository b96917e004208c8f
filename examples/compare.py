import blau

blau.simulate("minbias.mdf", events=30)

config = blau.sequence("hlt1_pp_forward")
before = blau.run("minbias.mdf", config, check=True, profile=True)
config["find_velo_tracks"].max_miss = 0.05
after = blau.run("minbias.mdf", config, check=True, profile=True)

blau.write_report("report.html", before, after, names=["as shipped", "narrow window"])
