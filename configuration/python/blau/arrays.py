"""Makes Awkward arrays of the flat columns that the compiled part delivers."""

from collections.abc import Iterator
from typing import Any

import awkward as ak
import numpy as np
from numpy.typing import NDArray

Columns = dict[str, NDArray[Any]]


def nested(columns: Columns) -> ak.Array:
    """One record for each event, from columns that are named as in main/arrays/columns.hpp."""
    tree: dict[str, Any] = {}
    for path, values in columns.items():
        *folders, leaf = path.split("/")
        node = tree
        for folder in folders:
            node = node.setdefault(folder, {})
        node[leaf] = values
    return ak.Array(_layout(tree)) if tree else ak.Array([])


def _layout(node: Any) -> Any:
    if not isinstance(node, dict):
        is_text = node.dtype == np.uint8
        return ak.contents.NumpyArray(node, parameters={"__array__": "char"} if is_text else None)
    fields = {name: _layout(child) for name, child in node.items() if name != "#"}
    if "#" not in node:
        return ak.contents.RecordArray(list(fields.values()), list(fields))
    offsets = np.concatenate([[0], np.cumsum(node["#"], dtype=np.int64)])
    content = fields.get("")
    if content is None:
        content = ak.contents.RecordArray(list(fields.values()), list(fields), length=int(offsets[-1]))
    parameters = {"__array__": "string"} if content.parameter("__array__") == "char" else None
    return ak.contents.ListOffsetArray(ak.index.Index64(offsets), content, parameters=parameters)


def decision_flags(fired: ak.Array, names: list[str]) -> ak.Array:
    """From the numbers of the lines that each event fired, a record with a flag for every line."""
    return by_line(fired, names, np.array(True))


def by_line(fired: ak.Array, names: list[str], values: NDArray[Any]) -> ak.Array:
    """The same with other `values`, for one fired line after another. The other lines get 0."""
    table = np.zeros((len(names), len(fired)), dtype=values.dtype)
    table[ak.to_numpy(ak.flatten(fired)), np.repeat(np.arange(len(fired)), ak.to_numpy(ak.num(fired)))] = values
    return ak.Array(ak.contents.RecordArray([ak.contents.NumpyArray(row) for row in table], names, length=len(fired)))


def in_steps(chunks: Iterator[ak.Array], size: int) -> Iterator[ak.Array]:
    """Cuts arrays of any lengths anew, so that all but the last have that one."""
    rest: ak.Array = ak.Array([])
    for chunk in chunks:
        rest = ak.concatenate([rest, chunk]) if len(rest) else chunk
        while len(rest) >= size:
            yield rest[:size]
            rest = rest[size:]
    if len(rest):
        yield rest
