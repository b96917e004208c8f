"""A hook of MkDocs, which writes the reference pages from what the C++ and the Python declare."""

from collections.abc import Sequence
from typing import Any

from mkdocs.structure.files import File, Files

import blau
from blau.declarations import Algorithm, declared

# What users get from a configuration, and never make themselves.
PARTS_OF_A_CONFIGURATION = ["Lines", "Line", "CandidateLists", "CandidateList", "Definitions", "Networks"]


def table(titles: list[str], rows: list[list[object]]) -> str:
    lines: list[Sequence[object]] = [titles, ["---"] * len(titles), *rows]
    return "\n".join("| " + " | ".join(str(cell).replace("|", "\\|") for cell in line) + " |" for line in lines)


def algorithm_section(algorithm: Algorithm) -> str:
    ports = {
        "Reads": algorithm.raw_inputs + algorithm.inputs,
        "Reads if they exist": algorithm.optional_inputs,
        "Writes": algorithm.outputs,
    }
    parts = [f"## {algorithm.name}", f"{algorithm.purpose}."]
    parts.append("\n".join(f"- {title}: `{'`, `'.join(tables)}`" for title, tables in ports.items() if tables))
    rows: list[list[object]] = [
        [f"`{each.name}`", each.type.__name__, each.default, each.unit, each.meaning]
        for each in algorithm.parameters.values()
    ]
    if rows:
        parts.append(table(["Parameter", "Type", "Default", "Unit", "Meaning"], rows))
    rows = [
        [f"`{each.name}`", each.bins, each.lowest, each.highest, each.unit, each.meaning]
        for each in algorithm.histograms.values()
    ]
    if rows:
        parts.append(table(["Histogram", "Bins", "From", "To", "Unit", "Meaning"], rows))
    return "\n\n".join(parts)


def variable_sections() -> list[str]:
    rows: dict[str, list[list[object]]] = {}
    for each in declared()["variables"]:
        rows.setdefault(each["owner"], []).append([f"`{each['name']}`", each["unit"], each["meaning"]])
    return [f"## {owner}\n\n" + table(["Variable", "Unit", "Meaning"], rows[owner]) for owner in rows]


def on_files(files: Files, config: Any) -> Files:
    pages = {
        "python": [
            "# Python interface",
            *(f"::: blau.{name}" for name in blau.__all__ if not name.startswith("_")),
            *(
                f"::: blau.menu.{name}\n    options: {{inherited_members: [remove]}}"
                for name in PARTS_OF_A_CONFIGURATION
            ),
        ],
        "algorithms": ["# Algorithms", *map(algorithm_section, blau.algorithms().values())],
        "variables": [
            "# Variables of cuts",
            "Those of the event serve in every cut. Combinations have those of a pair, and downstream tracks those of "
            "a track. [The cut language](../lines.md) has the rest.",
            *variable_sections(),
        ],
    }
    for name, parts in pages.items():
        files.append(File.generated(config, f"reference/{name}.md", content="\n\n".join(parts)))
    return files
