#!/usr/bin/env bash
set -euo pipefail

# The same seed gives the same events on any machine, so only the reference needs to be in your repository.
blau simulate --sample bs_jpsiphi -n 100 --seed 1 -o signal.mdf
[[ -f reference.json ]] || blau check signal.mdf --write-reference reference.json

# It ends with status 1, and a table of what moved, if a figure has become worse.
blau check signal.mdf --reference reference.json --summary summary.json
