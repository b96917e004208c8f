"""The log-odds that a candidate of the forward tracking is real."""

from training.scores import train_score

SAMPLES = {"minbias": 500, "bs_phiphi": 500, "b0_kstmumu": 500}
SEQUENCES = ["hlt1_pp_default", "hlt1_pp_no_ut"]
train = train_score
