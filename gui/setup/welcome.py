"""The first screen: what Hearwood is for, and the ways to begin."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from hearwood.gui.welcome_page import logo as logo
from hearwood.gui.welcome_page import welcome_page
from hearwood.gui.widgets import column
from hearwood.storage.workspace import Workspace


class WelcomePage(QWidget):
    demo_wanted = Signal()
    chosen = Signal(str, object)
    path_chosen = Signal(object)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()

        def set_up() -> None:
            self.chosen.emit("acoustic", {})

        self.setLayout(column(welcome_page(self.demo_wanted.emit, set_up, set_up)))
