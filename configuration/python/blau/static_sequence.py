"""Writes a configuration as C++, which cmake/sequences.cmake builds in.

Files that were written must keep building, so the three names that they define stay as they are.
"""

import json
import re
from pathlib import Path

from blau._core import Error
from blau.arguments import AnyPath, path_text
from blau.declarations import declared, is_of_plugin, sequences_of_every_build
from blau.document import Document, Json
from blau.files import write_whole

TEMPLATE = """\
// A sequence for Blau, which takes the name of this file. Build it in with -DBLAU_SEQUENCES=/path/to/{file}

#include "all_algorithms.hpp"
#include "stream/static_sequence.hpp"

namespace blau::built_in {{

using namespace std::string_view_literals;

constexpr auto purpose = {purpose};

constexpr auto list = steps(
    {steps});

// The parameters and the menu, with the keys of a sequence file.
constexpr auto settings = {settings};

}}  // namespace blau::built_in
"""


def write_cpp(document: Document, path: AnyPath) -> None:
    file = Path(path_text(path))
    if not re.fullmatch(r"\w+\.[hc]pp", file.name, re.ASCII):
        raise Error(f"{file}: this names a sequence and its C++. Use letters, digits and underscores, then .hpp.")
    if file.stem in sequences_of_every_build():
        raise Error(f"{file}: a shipped sequence is called {file.stem}. Give the file another name.")
    text = TEMPLATE.format(
        file=file.name,
        purpose=_literal(f"Built in, from {document.name}"),
        steps=",\n    ".join(_step(entry) for entry in document.content["algorithms"]),
        settings=_raw_literal(json.dumps(_settings(document.content), indent=1)),
    )
    write_whole(path, text.encode())


def _step(entry: Json) -> str:
    if is_of_plugin(entry["algorithm"]):
        raise Error(f"{entry['algorithm']} is a plugin's, so it cannot be built in. Use `save`, or move it to device/.")
    name = "" if entry["name"] == entry["algorithm"] else _literal(entry["name"])
    calls = [f"step<{declared()['algorithm_structs'][entry['algorithm']]}>({name})"]
    for key, verb in (("inputs", "reads"), ("outputs", "writes")):
        for port, table in entry.get(key, {}).items():
            calls.append(f"{verb}<{declared()['table_structs'][port]}>({_literal(table)})")
    return ".".join(calls)


def _settings(content: Json) -> Json:
    parameters = {entry["name"]: entry["parameters"] for entry in content["algorithms"] if "parameters" in entry}
    rest = {key: value for key, value in content.items() if key != "algorithms"}
    return {"version": content["version"], "parameters": parameters, **rest}


def _literal(text: str) -> str:
    """Any text stays text. An octal escape ends after three digits, where a hexadecimal one would run on."""
    plain = re.sub(rb'[^ -~]|["\\?]', lambda found: b"\\%03o" % ord(found[0]), text.encode(errors="replace"))
    return f'"{plain.decode()}"sv'


def _raw_literal(text: str) -> str:
    """For JSON, which is all printable ASCII. Only its closing mark could end it, so it has one that the text lacks."""
    mark, number = "json", 0
    while f'){mark}"' in text:
        number += 1
        mark = f"json{number}"
    return f'R"{mark}({text}){mark}"sv'
