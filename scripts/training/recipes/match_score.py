"""The log-odds that a SciFi seed and a VELO track belong together."""

from training.scores import train_score

SAMPLES = {"minbias": 300, "bs_phiphi": 300, "b0_kstmumu": 200}
SEQUENCES = ["hlt1_pp_default", "hlt1_pp_no_ut", "hlt1_pp_matching"]
train = train_score
