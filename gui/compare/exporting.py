"""The Export button, and the file dialog that others use too."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFileDialog, QMenu, QPushButton, QWidget

from hearwood.engine.comparison.drawing import Drawing
from hearwood.engine.comparison.exports import Export, Shown, export, for_paper, save
from hearwood.gui.background import Background
from hearwood.gui.compare.desk import Desk
from hearwood.gui.compare.figures import as_pdf, as_png
from hearwood.gui.wording import describe_error

_PAINTERS = {Export.PNG: as_png, Export.PDF: as_pdf}


def ask_where(parent: QWidget, title: str, usual: Path, then: Callable[[Path], None]) -> None:
    """The dialog adds a missing ending itself, so that it asks before any file is replaced."""
    dialog = QFileDialog(parent, title, str(usual), f"*{usual.suffix}")
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(usual.suffix)
    dialog.fileSelected.connect(lambda name: then(Path(name)))
    dialog.open()


class ExportButton(QPushButton):
    news = Signal(str)
    failed = Signal(str)

    def __init__(self, background: Background, shown: Callable[[], Shown]) -> None:
        super().__init__("Export")
        self._background, self._shown = background, shown
        # A desk of its own, so that the page goes on while a long report is written.
        self.desk = Desk(self, background)
        self._folder = Path.home()
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setToolTip("Ctrl+E")
        menu = QMenu(self)
        for what in Export:
            if what in (Export.PNG, Export.LATEX, Export.UTTERANCES):
                menu.addSeparator()
            menu.addAction(f"{what.value[0]}…", partial(self._ask, what))
        self.clicked.connect(lambda: menu.popup(self.mapToGlobal(self.rect().bottomLeft())))

    def export(self, what: Export, path: Path) -> None:
        def done(_: None) -> None:
            self.news.emit(f"Saved {path}")

        def refused(why: str) -> None:
            self.news.emit("")
            self.failed.emit(why)

        def paint(drawing: Drawing) -> None:
            self._background.run(
                lambda: save(path, _PAINTERS[what](drawing)),
                done,
                lambda error: refused(describe_error(error)),
            )

        self._folder = path.parent
        self.failed.emit("")
        self.news.emit(f"Saving {path}…")
        if what in _PAINTERS:
            self.desk.ask(partial(for_paper, self._shown()), paint, refused)
        else:
            self.desk.ask(partial(export, self._shown(), what, path), done, refused)

    def _ask(self, what: Export) -> None:
        title, name = what.value
        ask_where(self, title, self._folder / name, partial(self.export, what))
