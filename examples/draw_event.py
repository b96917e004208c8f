import blau

blau.simulate("bs.mdf", "bs_jpsiphi", events=20, pileup=1, seed=3)

figure = blau.draw_event("bs.mdf", only=(3, 15), lines=["Hlt1DiMuonHighMass", "Hlt1TwoTrackMVA"])
figure.savefig("event.png", dpi=100)
