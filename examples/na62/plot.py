#!/usr/bin/env python3
"""Usage: plot.py SPEED.csv PLOT.png. Draws what `blau-rings benchmark` printed."""

import sys

import matplotlib.pyplot as plt
import numpy as np

LATENCIES = {"median_us": "Median", "percentile_99_us": "99%", "percentile_99_9_us": "99.9%"}
RATES = {"memory_mhz": "From memory", "loopback_mhz": "Sent over loopback"}

if __name__ == "__main__":
    table = np.genfromtxt(sys.argv[1], delimiter=",", names=True)
    figure, panels = plt.subplots(1, 2, figsize=(8, 3), layout="constrained")
    for panel, columns, title in zip(panels, (LATENCIES, RATES), ("Latency, µs", "Throughput, MHz"), strict=True):
        for column, label in columns.items():
            panel.loglog(table["events_per_batch"], table[column], "o-", label=label)
        panel.set(xlabel="Most events in a batch", ylabel=title)
        panel.legend()
    figure.savefig(sys.argv[2], dpi=80)
