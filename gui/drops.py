"""Files and folders that are dropped on the window."""

from pathlib import Path

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QWidget

from hearwood.gui.widgets import label


def accept_as_copy(event: QDropEvent) -> list[str]:
    """Return a drag's files. Accepting a move would let the file manager delete them."""
    paths = [url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()]
    event.setDropAction(Qt.DropAction.CopyAction)
    event.setAccepted(bool(paths))
    return paths


class Drops(QObject):
    """Takes the drops that no field of the window does, and says so while one hovers."""

    dropped = Signal(object)

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self.hint = label("Drop a corpus, a text, a system’s output or a TOML file", "drop")
        self.hint.setParent(window)
        self.hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.hint.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.hint.hide()
        window.setAcceptDrops(True)
        window.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.DragLeave:
            self.hint.hide()
        if not isinstance(event, QDropEvent):
            return False
        paths = accept_as_copy(event)
        if paths and isinstance(event, QDragEnterEvent):
            # Only a strip, so that the fields which take a drop themselves stay in sight.
            self.hint.setGeometry(12, 12, self._window.width() - 24, 64)
            self.hint.raise_()
            self.hint.show()
        elif event.type() == QEvent.Type.Drop:
            self.hint.hide()
            for path in paths:
                self.dropped.emit(Path(path))
        return True
