"""Writes files so that an older one of the same name survives a failure."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from blau._core import Error
from blau.arguments import AnyPath, path_text


@contextlib.contextmanager
def replacing(path: AnyPath) -> Iterator[Path]:
    """Gives another path to write to, and gives that file the name once all has gone well."""
    final = Path(path_text(path)).resolve()
    partial = final.with_name(f"{final.stem}.{os.getpid()}.partial{final.suffix}")
    try:
        yield partial
        partial.replace(final)
    except OSError as cause:
        reason = cause.strerror or cause
        raise Error(f"cannot write {path}: {reason}. Name a file in a folder that you can write to.") from None
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


def write_whole(path: AnyPath, content: bytes) -> None:
    with replacing(path) as partial:
        partial.write_bytes(content)
