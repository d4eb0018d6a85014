"""Errors that users can act on. Their text is shown as it is, without a traceback."""

from pathlib import Path

from hearwood.storage.errors import WorkspaceError


class InputError(Exception):
    """A file or setting is wrong. The message names it, one problem to a line."""


class ClusterError(Exception):
    """A scheduler or its workers cannot do the work. The message says how to mend that."""


def changed_meanwhile(path: Path) -> InputError:
    return InputError(
        f"{path}: it changed while the run was at work. Start the experiment again; "
        "the stages that are unchanged will be reused."
    )


# What a user can mend; anything else is a fault in Hearwood.
USER_ERRORS = (InputError, ClusterError, WorkspaceError, OSError, MemoryError)


def describe_error(error: BaseException) -> str:
    if isinstance(error, MemoryError):
        return "There is not enough memory. Close other programs, or use fewer jobs or less data."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    if isinstance(error, USER_ERRORS):
        return str(error)
    return f"This is a fault in Hearwood. {type(error).__name__}: {error}"
