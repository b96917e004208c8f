import blau

minbias = blau.simulate("minbias.mdf", events=300)
signals = {name: blau.simulate(f"{name}.mdf", name, events=100, pileup=1) for name in ("bs_phiphi", "b0_kstmumu")}
config = blau.sequence("hlt1_pp_default")

# One threshold: the rate and efficiency of the line that uses it, and the value for 2 MHz.
scan = blau.scan(config, {"two_track_threshold": [0.3, 0.5, 0.7, 0.8, 0.9, 0.95]}, minbias=minbias, signals=signals)
print(scan)
scan.plot("scan.png")
print(scan.pick(rate_hz=2e6))

# Three thresholds, which share what the other lines leave of 3 MHz.
offsets = [f"{offset}*MeV" for offset in range(-1500, 1501, 500)]
thresholds = {"track_offset": offsets, "muon_offset": offsets, "two_track_threshold": [0.5, 0.7, 0.8, 0.9, 0.95]}
scan = blau.scan(config, thresholds, minbias=minbias, signals=signals, lines=config.lines)
best = scan.share(rate_hz=3e6)
print(best)
best.config.save("tuned.json")
