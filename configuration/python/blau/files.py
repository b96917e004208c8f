"""Writes files so that an older one of the same name survives a failure."""

import contextlib
import errno
import os
from collections.abc import Iterator
from pathlib import Path

from blau._core import Error
from blau.arguments import AnyPath, path_text


class DiskFull(Error):
    """The work was done, and its output is lost."""


def write_error(path: AnyPath, cause: OSError) -> Error:
    start = f"cannot write {path}: {cause.strerror or cause}."
    if cause.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return DiskFull(f"{start} Free some space, or write to another disk.")
    return Error(f"{start} Name a file in a folder that you can write to.")


@contextlib.contextmanager
def replacing(path: AnyPath) -> Iterator[Path]:
    """Gives another path to write to, and gives that file the name once all has gone well."""
    final = Path(path_text(path)).resolve()
    partial = final.with_name(f"{final.stem}.{os.getpid()}.partial{final.suffix}")
    try:
        yield partial
        partial.replace(final)
    except OSError as cause:
        raise write_error(path, cause) from None
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


def write_whole(path: AnyPath, content: bytes) -> None:
    with replacing(path) as partial:
        partial.write_bytes(content)
