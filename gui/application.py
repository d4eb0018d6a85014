"""The Qt application around the window: its name, its look, and how it ends."""

import signal
import sys

from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from hearwood.engine.experiment.settings import Experiment
from hearwood.gui import theme
from hearwood.gui.main_window import MainWindow
from hearwood.resources import ICON
from hearwood.storage.workspace import Workspace


def create() -> QApplication:
    existing = QApplication.instance()
    app = existing if isinstance(existing, QApplication) else QApplication(["hearwood"])
    app.setApplicationName("Hearwood")
    app.setWindowIcon(QIcon(str(ICON)))
    theme.follow_system(app)
    return app


def run(app: QApplication, workspace: Workspace, start: Experiment | None) -> int:
    window = MainWindow(workspace, start)
    window.show()
    # Python sees a signal only when it runs; the window's polling makes sure that it does.
    previous = signal.signal(signal.SIGINT, lambda number, _: app.exit(128 + number))
    try:
        status = app.exec()
    finally:
        signal.signal(signal.SIGINT, previous)
        window.close()
    if window.has_work_in_hand():
        print("The engine is still working. Open the window again to watch it.", file=sys.stderr)
    return status
