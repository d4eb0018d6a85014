"""Editors of paths, which are typed, picked or dropped."""

from pathlib import Path
from typing import Any

from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QFileDialog, QLineEdit, QPushButton, QWidget

from hearwood.gui.drops import accept_as_copy
from hearwood.gui.schema import FOLDERS, MAY_BE_FOLDERS, Setting
from hearwood.gui.setup.editors import Editor, TextEditor
from hearwood.gui.widgets import button, column, panel, row


class Picker:
    """File dialogs that open where the last one ended, as an experiment's files lie together."""

    last_folder = ""

    @classmethod
    def file(cls, parent: QWidget, title: str, kinds: str = "") -> list[str]:
        return cls._taken([QFileDialog.getOpenFileName(parent, title, cls.last_folder, kinds)[0]])

    @classmethod
    def files(cls, parent: QWidget, title: str) -> list[str]:
        return cls._taken(QFileDialog.getOpenFileNames(parent, title, cls.last_folder)[0])

    @classmethod
    def folder(cls, parent: QWidget, title: str) -> list[str]:
        return cls._taken([QFileDialog.getExistingDirectory(parent, title, cls.last_folder)])

    @classmethod
    def experiment(cls, parent: QWidget) -> list[str]:
        return cls.file(parent, "Open an experiment", "Experiments (*.toml);;All files (*)")

    @classmethod
    def new_experiment(cls, parent: QWidget) -> Path | None:
        dialog = QFileDialog(parent, "Save the experiment", cls.last_folder, "Experiments (*.toml)")
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        # The dialog adds the ending itself, so that it asks before replacing that very file.
        dialog.setDefaultSuffix("toml")
        dialog.selectFile("experiment.toml")
        paths = cls._taken(dialog.selectedFiles() if dialog.exec() else [])
        dialog.deleteLater()
        return Path(paths[0]) if paths else None

    @classmethod
    def _taken(cls, paths: list[str]) -> list[str]:
        if paths := list(filter(None, paths)):
            cls.last_folder = str(Path(paths[-1]).parent)
        return paths


class _DropTarget(Editor):
    """Takes what is dropped on it for its own setting, before the window can guess otherwise."""

    def take(self, paths: list[str]) -> None:
        raise NotImplementedError

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        accept_as_copy(event)

    def dropEvent(self, event: QDropEvent) -> None:
        self.take(accept_as_copy(event))

    def _folder_button(self, text: str) -> QPushButton:
        return button(text, lambda: self.take(Picker.folder(self, self.setting.title)))


class PathEditor(TextEditor, _DropTarget):
    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self.setAcceptDrops(True)
        self.field.setAcceptDrops(False)
        if setting.key in FOLDERS or setting.key in MAY_BE_FOLDERS:
            self._row.addWidget(self._folder_button("Folder…"))
        if setting.key not in FOLDERS:
            self._row.addWidget(
                button("File…", lambda: self.take(Picker.file(self, setting.title)))
            )

    def take(self, paths: list[str]) -> None:
        if paths:
            self.set_value(paths[0])

    def value(self) -> Any:
        # Windows copies a path with quotation marks around it.
        return (super().value() or "").strip('"') or None


class PathsEditor(_DropTarget):
    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self.setAcceptDrops(True)
        self._fields: list[QLineEdit] = []
        self._rows = column(spacing=6)
        adders = [button("Add files…", lambda: self.take(Picker.files(self, setting.title)))]
        if setting.key in MAY_BE_FOLDERS:
            adders.append(self._folder_button("Add a folder…"))
        self.setFocusProxy(adders[0])
        layout = column(self._rows, row(*adders, None), spacing=0)
        self.setLayout(layout)

    def value(self) -> Any:
        return [path for field in self._fields if (path := field.text().strip())] or None

    def set_value(self, value: Any) -> None:
        for field in list(self._fields):
            self._remove(field)
        self.take([str(value)] if isinstance(value, str | Path) else list(map(str, value or ())))

    def take(self, paths: list[str]) -> None:
        for path in paths:
            if path not in (self.value() or ()):
                self._add(path)

    def _add(self, path: str) -> None:
        field = QLineEdit(path)
        field.setAcceptDrops(False)
        field.setAccessibleName(self.setting.title)
        field.textChanged.connect(self.edited)
        self._fields.append(field)
        line = row(field, button("Remove", lambda: self._remove(field)))
        self._rows.addWidget(panel(line, margins=(0, 0, 0, 6)))
        self.edited.emit()

    def _remove(self, field: QLineEdit) -> None:
        self._fields.remove(field)
        if line := field.parentWidget():
            line.hide()
            line.deleteLater()
        self.edited.emit()
