"""One module for each network, named as its table in training/ is. It defines

SAMPLES    how many events of each sample to learn from
SEQUENCES  those that reconstruct them; ["hlt1_pp_default"] if it is left out
train      a function from the Table to the Model and its figures
"""
