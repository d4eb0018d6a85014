"""What the window remembers of itself, in a file in the workspace."""

from typing import Any

from PySide6.QtCore import QByteArray, QSettings

from hearwood.storage.workspace import Workspace


class Layout:
    """Anything that is absent or damaged reads as empty, and Qt then keeps its default."""

    def __init__(self, workspace: Workspace) -> None:
        self._file = QSettings(str(workspace.folder / "window.ini"), QSettings.Format.IniFormat)

    @property
    def look(self) -> str:
        return self.text("look")

    def text(self, key: str) -> str:
        return str(self._file.value(key, ""))

    def state(self, key: str) -> QByteArray:
        value = self._file.value(key)
        return value if isinstance(value, QByteArray) else QByteArray()

    def remember(self, **values: Any) -> None:
        for key, value in values.items():
            self._file.setValue(key, value)
        self._file.sync()
