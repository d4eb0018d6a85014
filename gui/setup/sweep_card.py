"""The card where one experiment becomes many runs."""

from functools import partial

from pydantic import BaseModel
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from hearwood.engine.setup.sweeps import Sweep, values_in
from hearwood.gui.schema import Kind, Setting, sections_of
from hearwood.gui.setup.form import Complaint
from hearwood.gui.widgets import Choice, button, card, column, label, row

_SHORTCUTS = {"ensemble.method": "Methods", "seed": "Seeds"}


class Axis(QWidget):
    """One setting, and the values to try."""

    edited = Signal()
    unwanted = Signal()

    def __init__(self, settings: dict[str, Setting], key: str, text: str | None) -> None:
        super().__init__()
        self._settings = list(settings.values())
        self.list = Choice()
        self.list.setAccessibleName("Setting to vary")
        self.list.addItems(list(settings))
        self.list.setMinimumWidth(190)
        self.list.setCurrentIndex([each.key for each in self._settings].index(key))
        self.list.currentIndexChanged.connect(self._suggest)
        self.field = QLineEdit(placeholderText="such as 2, 4, 8 or 1-5")
        self.field.setAccessibleName("Values to try")
        self.field.textChanged.connect(self.edited)
        self.setLayout(row(self.list, self.field, button("Remove", self.unwanted.emit)))
        if text is None:
            self._suggest()
        else:
            self.field.setText(text)

    @property
    def setting(self) -> Setting:
        return self._settings[self.list.currentIndex()]

    def _suggest(self) -> None:
        setting = self.setting
        usual = "1-3" if setting.key == "seed" else "no, yes" if setting.kind is Kind.FLAG else ""
        self.field.setText(", ".join(map(str, setting.choices)) or usual)
        self.edited.emit()


class SweepCard(QWidget):
    edited = Signal()

    def __init__(self, model: type[BaseModel]) -> None:
        super().__init__()
        self._settings = {
            f"{each.title} ({section.title.lower()})" if section.title else each.title: each
            for section in sections_of(model)
            for each in section.settings
            if each.kind in (Kind.NUMBER, Kind.CHOICE, Kind.FLAG)
        }
        self.axes: list[Axis] = []
        self._rows = column(spacing=6)
        keys = [each.key for each in self._settings.values()]
        offers = {key: title for key, title in _SHORTCUTS.items() if key in keys}
        adders = [button(title, partial(self.vary, key)) for key, title in offers.items()]
        other = next((key for key in ("ensemble.rounds", "order") if key in keys), keys[0])
        adders.append(button("Another setting", partial(self._add, other, None)))
        purpose = label("Queue a run for every combination of values.", "help", wrap=True)
        heading = column(label("Sweep", "heading"), purpose, spacing=2)
        layout = column(heading, self._rows, row(*adders, None))
        self.problem = Complaint(layout, 2)
        self.setLayout(column(card(layout)))

    def sweep(self) -> Sweep:
        """Return the values of each setting. A row without any counts for nothing."""
        texts: dict[str, str] = {}
        for axis in self.axes:
            texts[axis.setting.key] = f"{texts.get(axis.setting.key, '')} {axis.field.text()}"
        return {key: values for key, text in texts.items() if (values := values_in(text))}

    def vary(self, key: str, text: str | None = None) -> None:
        """Sweep over a setting's values, by default the usual ones."""
        self.stop_varying(key)
        self._add(key, text)

    def stop_varying(self, key: str | None = None) -> None:
        """Take a setting out of the sweep, or all of them."""
        for axis in [each for each in self.axes if key in (None, each.setting.key)]:
            self._remove(axis)

    def _add(self, key: str, text: str | None) -> None:
        axis = Axis(self._settings, key, text)
        axis.edited.connect(self.edited)
        axis.unwanted.connect(partial(self._remove, axis))
        self.axes.append(axis)
        self._rows.addWidget(axis)
        if text is None:
            axis.field.setFocus()
        self.edited.emit()

    def _remove(self, axis: Axis) -> None:
        self.axes.remove(axis)
        axis.hide()
        axis.deleteLater()
        self.edited.emit()
