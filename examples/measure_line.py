import blau

config = blau.sequence("my_menu.py")
line = "Hlt1Dp2KPiPi"

minbias = blau.simulate("minbias.mdf", events=1500, truth=False)
rate = blau.run(minbias, config).rates[line]
print(f"Rate: {rate.rate_hz / 1e3:.0f} kHz, from {rate.count} of 1500 events")

blau.generate_collisions("dplus.collisions", "dplus", decay="D+ -> K- pi+ pi+", collisions=150)
signal = blau.simulate("dplus.mdf", "dplus", collisions="dplus.collisions", events=150)
print(f"Efficiency: {blau.run(signal, config, check=True).efficiencies[line].efficiency:.1%}")

values = [f"{pt}*GeV" for pt in (1, 1.5, 2, 2.5, 3, 4, 5)]
scan = blau.scan(config, {"dplus_pt": values}, minbias=minbias, signals=signal)
print(scan)
tuned = scan.pick(rate_hz=20e3)
print(tuned)
tuned.config.save("my_menu.json")
