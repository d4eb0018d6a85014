"""The error that a workspace raises."""


class WorkspaceError(Exception):
    """The workspace cannot do what was asked. The message says why."""
