"""Compares the contents of two configurations."""

import hashlib
import json
from typing import Any

from blau.declarations import algorithms
from blau.document import Json
from blau.tables import Table


def _settings(content: Json) -> dict[str, dict[str, Any]]:
    """For each thing that a configuration has, its settings. The one without a name says that it exists."""
    things: dict[str, dict[str, Any]] = {}
    for step in content["algorithms"]:
        defaults = {name: each.default for name, each in algorithms()[step["algorithm"]].parameters.items()}
        connections = {key: step.get(key, {}) for key in ("inputs", "outputs")}
        things[f"step {step['name']}"] = {
            "": step["algorithm"],
            **defaults,
            **step.get("parameters", {}),
            **connections,
        }
    for line in content["lines"]:
        things[f"line {line['name']}"] = {"": f"on {line['on']}", "prescale": 1, "postscale": 1, **line, "on": None}
    for name, entry in content["candidates"].items():
        source = f"on {entry['on']}" if "on" in entry else f"of {entry['first']} and {entry['second']}"
        things[f"list {name}"] = {"": source, "cut": entry["cut"]}
    for name, text in content["definitions"].items():
        things[f"definition {name}"] = {"": text}
    for name, network in content["networks"].items():
        digest = hashlib.sha256(json.dumps(network).encode()).hexdigest()[:8]
        things[f"network {name}"] = {"": network if isinstance(network, str) else f"weights {digest}"}
    for routing in content["routing_bits"]:
        things[f"routing bit {routing['bit']} for {routing['pattern']}"] = {"": "set"}
    return things | {key: {"": content[key]} for key in ("tck", "encoding_key") if key in content}


def differences(this: Json, other: Json) -> Table:
    ours, theirs = _settings(this), _settings(other)
    rows = {}
    for thing in ours | theirs:
        left, right = ours.get(thing, {"": "(none)"}), theirs.get(thing, {"": "(none)"})
        for key in left:
            if key in right and left[key] != right[key]:
                rows[f"{thing}.{key}" if key else thing] = {"this": str(left[key]), "other": str(right[key])}
    for key in ("algorithms", "lines"):
        first, second = ([entry["name"] for entry in content[key]] for content in (this, other))
        shared = zip(filter(set(second).__contains__, first), filter(set(first).__contains__, second), strict=True)
        if moved := next(((left, right) for left, right in shared if left != right), None):
            rows[f"order of {key}"] = {"this": f"{moved[0]} comes earlier", "other": f"{moved[1]} comes earlier"}
    return Table("what", ["this", "other"], rows)
