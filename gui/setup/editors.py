"""Editors of single values. They pass on what was typed; the schema judges it."""

import json
from contextlib import suppress
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from hearwood.gui.schema import Setting
from hearwood.gui.widgets import Choice, TickBox, label, row

_SHORT_FIELD_WIDTH = 130


class Editor(QWidget):
    """Edits one setting. A value of None leaves the setting to its default."""

    edited = Signal()

    def __init__(self, setting: Setting) -> None:
        super().__init__()
        self.setting = setting

    def value(self) -> Any:
        raise NotImplementedError

    def set_value(self, value: Any) -> None:
        raise NotImplementedError


class TextEditor(Editor):
    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self.field = QLineEdit(placeholderText="required" if setting.required else "optional")
        self.field.setAccessibleName(setting.title)
        self.field.textChanged.connect(self.edited)
        self.setFocusProxy(self.field)
        self._row = row(self.field)
        self.setLayout(self._row)

    def value(self) -> Any:
        return self.field.text().strip() or None

    def set_value(self, value: Any) -> None:
        self.field.setText("" if value is None else str(value))


class NumberEditor(TextEditor):
    """Not a spin box, which would silently clamp or round what a TOML file says."""

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        if not setting.required:
            default = "automatic" if setting.default is None else str(setting.default)
            self.field.setPlaceholderText(default.removesuffix(".0"))
        self.field.setFixedWidth(_SHORT_FIELD_WIDTH)
        self._row.addWidget(label(setting.limits, "help"), 1)

    def value(self) -> Any:
        text = super().value()
        for number in (int, float):
            with suppress(TypeError, ValueError):
                return number(text)
        return text

    def set_value(self, value: Any) -> None:
        super().set_value(None if value is None else str(value).removesuffix(".0"))


class JsonEditor(TextEditor):
    """For a type with no editor of its own, such as a list of numbers."""

    def value(self) -> Any:
        text = super().value()
        try:
            return text and json.loads(text)
        except ValueError:
            return text

    def set_value(self, value: Any) -> None:
        super().set_value(None if value is None else json.dumps(value, ensure_ascii=False))


class FlagEditor(Editor):
    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self.box = TickBox(setting.title)
        self.box.toggled.connect(self.edited)
        self.setFocusProxy(self.box)
        self.setLayout(row(self.box))

    def value(self) -> Any:
        return self.box.isChecked()

    def set_value(self, value: Any) -> None:
        self.box.setChecked(bool(value))


class ChoiceEditor(Editor):
    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._values = [*([None] if setting.nullable else []), *setting.choices]
        self.list = Choice()
        self.list.setAccessibleName(setting.title)
        self.list.setMinimumWidth(_SHORT_FIELD_WIDTH)
        self.list.addItems(["automatic" if each is None else str(each) for each in self._values])
        self.list.currentIndexChanged.connect(self.edited)
        self.setFocusProxy(self.list)
        self.setLayout(row(self.list, None))

    def value(self) -> Any:
        return self._values[self.list.currentIndex()]

    def set_value(self, value: Any) -> None:
        if value is not None and value not in self._values:
            # Another version's choice is kept, to be refused by name and not swapped unseen.
            self._values.append(value)
            self.list.addItem(str(value))
        self.list.setCurrentIndex(self._values.index(value) if value in self._values else 0)
