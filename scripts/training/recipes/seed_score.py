"""The log-odds that a track in the SciFi alone is real."""

from training.scores import train_score

SAMPLES = {"minbias": 500}
SEQUENCES = ["hlt1_pp_default", "hlt1_pp_matching"]
train = train_score
