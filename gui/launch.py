"""The way into the window. Importing this module does not load Qt."""

from hearwood.engine.experiment.kinds import AnyExperiment
from hearwood.gui.desktop import checked_desktop, missing_libraries_explained
from hearwood.storage.workspace import Workspace


def open_window(workspace: Workspace, start: AnyExperiment | None = None) -> int:
    """Show the window until it is closed, and return the exit status.

    `start` is submitted and selected. Raises InputError if this machine cannot show a window.
    """
    with checked_desktop():
        with missing_libraries_explained():
            from hearwood.gui import application
        app = application.create()
    return application.run(app, workspace, start)
