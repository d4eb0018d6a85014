"""The card of presets, which shows the one that the form matches."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from hearwood.engine.setup.presets import Preset
from hearwood.gui.widgets import button, card, column, label, row


class PresetCard(QWidget):
    chosen = Signal(Preset)

    def __init__(self, presets: Sequence[Preset]) -> None:
        super().__init__()
        self.presets = presets
        self.buttons = [button(each.title, partial(self.chosen.emit, each)) for each in presets]
        for each in self.buttons:
            each.setCheckable(True)
        self.description = label("", "help", wrap=True)
        layout = column(label("Preset", "heading"), row(*self.buttons, spacing=6), self.description)
        self.setLayout(column(card(layout)))

    def show_match(self, matches: Callable[[Preset], bool]) -> None:
        match = next(filter(matches, self.presets), None)
        for preset, each in zip(self.presets, self.buttons, strict=True):
            each.setChecked(preset is match)
        self.description.setText(match.description if match else "Settings of your own.")
