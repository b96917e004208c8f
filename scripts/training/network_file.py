"""Writes a network's file. docs/networks.md has the format."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np

from training.model import Model
from training.tables import Table


def rounded(values: np.ndarray) -> list[Any]:
    return np.vectorize(lambda value: float(f"{value:.6g}"))(values).tolist()


def write_network(path: Path, table: Table, model: Model, origin: dict[str, Any]) -> None:
    content = {
        "version": 1,
        "origin": origin,
        "kernel_inputs" if table.widths else "inputs": table.input_names,
        "means": rounded(model.means),
        "scales": rounded(model.scales),
        "residual": rounded(model.residual),
        "activation": model.activation,
        "output": model.output,
        "layers": [{"weights": rounded(weights), "biases": rounded(biases)} for weights, biases in model.layers],
    }
    # A list or an object that holds no other takes one line.
    innermost = re.compile(r"[\[{][^\[\]{}]*[\]}]")
    text = innermost.sub(lambda found: json.dumps(json.loads(found[0])), json.dumps(content, indent=1))
    path.write_text(text + "\n")
