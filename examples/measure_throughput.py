import statistics

import blau

blau.simulate("minbias.mdf", events=20, truth=False)

# On a GPU, take 2,000 events to fill a batch, and enough repetitions to last a few seconds.
runs = [blau.run("minbias.mdf", "hlt1_pp_default", repetitions=3) for _ in range(3)]
speed = statistics.median(run.summary["events_per_second"] for run in runs)
print(f"{speed:,.0f} events a second on {runs[0].summary['device']}")

seconds = blau.run("minbias.mdf", profile=True).summary["step_seconds"]
print("The slowest steps:", *sorted(seconds, key=seconds.get, reverse=True)[:3])
