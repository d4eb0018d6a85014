"""The errors that a workspace raises."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_NO_ROOM = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}


class WorkspaceError(Exception):
    """The workspace cannot do what was asked. The message says why."""


def disk_is_full(folder: Path) -> WorkspaceError:
    return WorkspaceError(
        f"{folder.resolve()}: the disk is full. Make room and start again; finished work is kept."
    )


def too_new(path: Path) -> WorkspaceError:
    return WorkspaceError(f"{path} was written by a newer Hearwood. Please upgrade.")


@contextmanager
def disk_errors_explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        raise disk_is_full(folder) from None
