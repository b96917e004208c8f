"""Writes arrays, tables and histograms to ROOT and Parquet files."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

import awkward as ak
import hist
import numpy as np
import pyarrow.parquet
import uproot
from numpy.typing import NDArray

from blau._core import Error
from blau.arguments import AnyPath, path_text
from blau.files import replacing
from blau.tables import Table

Content: TypeAlias = "ak.Array | Iterator[ak.Array] | Table | hist.BaseHist[Any]"


def write(path: AnyPath, content: "Content | None" = None, /, **named: Content) -> None:
    """Writes a ROOT or a Parquet file, as the name ends in ".root" or ".parquet".

    An older file of that name is replaced only once the new one is whole.

    Args:
        path: Where to write.
        content: An Awkward array of records, the steps that `iterate` or `iterate_output` gives, a `Table`, or a
            `hist.Hist`. In a ROOT file it is called "data".
        named: The same, each under a name of your choice. A Parquet file holds only one thing.
    """
    name = path_text(path)
    writer = {".root": _write_root, ".parquet": _write_parquet}.get(Path(name).suffix)
    if writer is None:
        raise Error(f"{name}: the name does not tell the format. End it in .root or .parquet.")
    if content is not None and named:
        raise Error(f"{name}: one of several things has no name. Give each as a keyword, as in rates=result.rates.")
    if content is None and not named:
        raise Error(f"{name}: there is nothing to write. Give an array, a table or a histogram.")
    with replacing(name) as partial, partial.open("w+b") as file:
        try:
            writer(file, named or {"data": content})
        except _Unwritable as cause:
            raise Error(f"cannot write {name}: {cause}") from None


class _Unwritable(Exception):
    """Its message lacks only the file's name."""


def _write_root(file: BinaryIO, contents: dict[str, Any]) -> None:
    with uproot.recreate(file) as folder:
        for name, content in contents.items():
            if not name.isidentifier():
                raise _Unwritable(f"nothing in it can be called {name!r}. Use letters, digits and underscores.")
            if isinstance(content, hist.BaseHist):
                _store(folder.__setitem__, name, name, content)
                continue
            steps = _steps_of(name, content)
            table = _store(folder.mkrntuple, name, name, next(steps))
            for step in steps:
                _store(table.extend, name, step)


def _write_parquet(file: BinaryIO, contents: dict[str, Any]) -> None:
    if len(contents) > 1:
        raise _Unwritable("a Parquet file holds one thing. Write a file for each, or a ROOT file.")
    ((name, content),) = contents.items()
    steps = _steps_of(name, _bins_of(content) if isinstance(content, hist.BaseHist) else content)
    # Without Awkward's own types, which other readers of Parquet do not know.
    tables = (_store(lambda step: ak.to_arrow_table(step, extensionarray=False), name, step) for step in steps)
    first = next(tables)
    with _store(pyarrow.parquet.ParquetWriter, name, file, first.schema) as writer:
        for table in chain([first], tables):
            _store(writer.write_table, name, table)


def _store(function: Any, name: str, *arguments: Any) -> Any:
    """Calls a library, which has its own reasons to refuse a type."""
    try:
        return function(*arguments)
    except (TypeError, ValueError, NotImplementedError) as cause:
        reason = str(cause).strip().partition("\n")[0]
        raise _Unwritable(f"the format cannot hold {name} ({reason}). Try the other format.") from cause


def _steps_of(name: str, content: object) -> Iterator[ak.Array]:
    """At least one array of records, and all of one type."""
    if isinstance(content, Table):
        content = ak.Array({title: _column(values) for title, values in content.to_columns().items()})
    first_type = None
    for step in content if isinstance(content, Iterator) else [content]:
        if not isinstance(step, ak.Array):
            raise _Unwritable(f"{name} is a {type(step).__name__}. Give an Awkward array, a Table or a hist.Hist.")
        if not step.fields or step.layout.is_tuple:
            raise _Unwritable(f"{name} has no named fields. Give it some, as in ak.Array({{'pt': values}}).")
        # A list of records for each event becomes a record of lists.
        step = ak.to_packed(ak.zip({field: step[field] for field in step.fields}, depth_limit=1))
        first_type = first_type or step.type.content
        if step.type.content != first_type:
            raise _Unwritable(f"the steps of {name} differ in type. Give all the same fields, of the same types.")
        yield step
    if first_type is None:
        raise _Unwritable(f"{name} has no steps, and so no fields. Check that it has events, and was not used before.")


def _column(values: list[Any]) -> Any:
    """A column has one type, so texts among numbers make texts of all."""
    if any(isinstance(value, str) for value in values):
        return [str(value) for value in values]
    return values or np.zeros(0)


def _bins_of(histogram: "hist.BaseHist[Any]") -> ak.Array:
    """A row for each bin, with those of underflow and overflow."""
    contents = histogram.view(flow=True)
    places = np.indices(contents.shape).reshape(histogram.ndim, -1)
    columns = {}
    for number, axis in enumerate(histogram.axes):
        for title, values in _axis_columns(axis.name or f"axis_{number}", axis).items():
            columns[title] = values[places[number]]
    fields = contents.dtype.names or ()
    values = {field: contents[field] for field in fields} if fields else {"value": contents}
    if columns.keys() & values.keys():
        raise _Unwritable(f"an axis is called as one of the columns {', '.join(values)}. Give it another name.")
    return ak.Array(columns | {title: np.ravel(each) for title, each in values.items()})


def _axis_columns(name: str, axis: Any) -> dict[str, ak.Array | NDArray[Any]]:
    traits = axis.traits
    if not traits.ordered or isinstance(axis, hist.axis.Boolean):
        return {name: ak.Array([*axis] + [None] * traits.overflow)}
    edges = np.concatenate([[-np.inf] * traits.underflow, axis.edges, [np.inf] * traits.overflow])
    return {f"{name}_low": edges[:-1], f"{name}_high": edges[1:]}
