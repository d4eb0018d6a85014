"""Errors that users can act on. Their text is shown as it is, without a traceback."""

from hearwood.storage.errors import WorkspaceError


class InputError(Exception):
    """A file or setting is wrong. The message names it, one problem to a line."""


# What a user can mend; anything else is a fault in Hearwood.
USER_ERRORS = (InputError, WorkspaceError, OSError)
