"""The Qt application around the window: its name, its look, and how it ends."""

import gc
import signal
import sys

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from hearwood.engine.experiment.kinds import AnyExperiment
from hearwood.gui import theme
from hearwood.gui.layout import Layout
from hearwood.gui.main_window import MainWindow
from hearwood.resources import ICON
from hearwood.storage.workspace import Workspace

_IDLE_MS = 400
_OBJECTS_A_COLLECTION = 700  # Python's default, which the command line raises


def create() -> QApplication:
    existing = QApplication.instance()
    app = existing if isinstance(existing, QApplication) else QApplication(["hearwood"])
    app.setApplicationName("Hearwood")
    app.setWindowIcon(QIcon(str(ICON)))
    app.setStyle("Fusion")
    app.styleHints().colorSchemeChanged.connect(lambda: theme.choose(app, app.property("look")))
    # Qt takes the interpreter lock for each cell that it paints, and must not wait long for it.
    sys.setswitchinterval(0.0002)
    return app


def make_window(app: QApplication, workspace: Workspace, start: AnyExperiment | None) -> MainWindow:
    theme.choose(app, Layout(workspace).look)
    # A full collection would otherwise stall the window, to walk every module and every run.
    gc.freeze()
    gc.set_threshold(_OBJECTS_A_COLLECTION)
    window = MainWindow(workspace, start)

    def settle() -> None:
        gc.freeze()
        # Making the largest form and drawing it are too much for one step.
        QTimer.singleShot(_IDLE_MS, window, lambda: window.setup_page.form)

    window.monitor.changed.connect(settle, Qt.ConnectionType.SingleShotConnection)
    return window


def run(app: QApplication, workspace: Workspace, start: AnyExperiment | None) -> int:
    window = make_window(app, workspace, start)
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
