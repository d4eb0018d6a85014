"""A form generated from a settings schema, which shows each problem at its field."""

from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import BaseModel
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from hearwood.gui.editors import editor_for
from hearwood.gui.schema import Kind, Section, Setting, flattened, lineage, sections_of
from hearwood.gui.widgets import Message, TickBox, button, card, column, label, panel, row, styled

_TITLE_WIDTH = 140


class SettingRow(QWidget):
    def __init__(self, setting: Setting) -> None:
        super().__init__()
        self.editor = editor_for(setting)
        self.problem = Message("problem")
        self.editor.edited.connect(self._forgive)
        title = label("" if setting.kind is Kind.FLAG else setting.title, wrap=True)
        title.setFixedWidth(_TITLE_WIDTH)
        title.setAlignment(Qt.AlignmentFlag.AlignTop)
        title.setContentsMargins(0, 6, 0, 0)
        body = column(self.editor, self.problem, spacing=3)
        if setting.help:
            body.addWidget(label(setting.help, "help", wrap=True))
        self.setLayout(row(title, body))

    def complain(self, text: str) -> None:
        self.problem.say(text)
        if bool(self.editor.property("invalid")) != bool(text):
            self.editor.setProperty("invalid", bool(text))
            # Qt does not look at a style sheet's conditions again by itself.
            for child in self.editor.findChildren(QWidget):
                self.style().polish(child)

    def _forgive(self) -> None:
        self.complain("")


class SettingsForm(QWidget):
    """`unfolded` carries the height in the form at which the user opened the advanced part."""

    edited = Signal()
    unfolded = Signal(int)

    def __init__(self, model: type[BaseModel]) -> None:
        super().__init__()
        self._sections = sections_of(model)
        self.rows: dict[str, SettingRow] = {}
        self.switches: dict[str, TickBox] = {}
        self.section_problems: dict[str, Message] = {}
        # Made in the order in which they are shown, which is then the Tab key's.
        basic = self._cards(advanced=False)
        self._fold = button("", self._toggle_advanced, "quiet")
        self._advanced = panel(column(*self._cards(advanced=True), spacing=12))
        self.setLayout(column(*basic, row(self._fold, None), self._advanced, None, spacing=12))
        self.set_values({})

    def values(self) -> dict[str, Any]:
        """Return what the form holds, nested as in the TOML file."""
        off = {key for key, switch in self.switches.items() if not switch.isChecked()}
        tables: dict[str, dict[str, Any]] = {"": {}}
        for section in self._sections:
            if not off.isdisjoint(lineage(section.key)):
                continue
            if section.key:
                parent, _, name = section.key.rpartition(".")
                tables[section.key] = tables[parent][name] = {}
            for setting in section.settings:
                if (value := self.rows[setting.key].editor.value()) is not None:
                    tables[section.key][setting.key.rpartition(".")[2]] = value
        return tables[""]

    def set_values(self, values: Mapping[str, Any]) -> None:
        """Fill the form; what is not given goes back to its default."""
        flat = flattened(values)
        for key, switch in self.switches.items():
            switch.setChecked(flat.get(key) is not None)
        unusual = False
        for key, each in self.rows.items():
            setting = each.editor.setting
            value = flat.get(key, setting.default)
            each.editor.set_value(value)
            unusual |= setting.advanced and value != setting.default
        self._unfold(unusual)
        self.show_problems([])

    def show_problems(self, lines: Iterable[str]) -> list[str]:
        """Show each "dotted.key: text" line at its field. Returns the lines that have none."""
        places = self.rows.keys() | self.section_problems.keys() - {""}
        placed: dict[str, list[str]] = {}
        others = []
        for line in lines:
            key, _, text = line.partition(": ")
            place = next((each for each in lineage(key) if each in places), None)
            if place and text:
                placed.setdefault(place, []).append(text)
            else:
                others.append(line)
        for key, message in self.section_problems.items():
            message.say("\n".join(placed.get(key, [])))
        for key, each in self.rows.items():
            each.complain("\n".join(placed.get(key, [])))
        if any(self._advanced.isAncestorOf(message) for message in self.problems()):
            self._unfold(True)
        return others

    def problems(self) -> list[Message]:
        """Return the messages that are showing, from the top down."""
        return [message for message in self.findChildren(Message) if not message.isHidden()]

    def _cards(self, *, advanced: bool) -> list[QWidget]:
        cards = []
        for section in self._sections:
            if settings := [each for each in section.settings if each.advanced == advanced]:
                cards.append(self._card(section, settings))
        return cards

    def _card(self, section: Section, settings: list[Setting]) -> QWidget:
        rows = {setting.key: SettingRow(setting) for setting in settings}
        self.rows |= rows
        body = panel(column(*rows.values(), spacing=12))
        layout = column(body, spacing=10)
        if section.key not in self.section_problems:
            self.section_problems[section.key] = Message("problem")
            layout.insertWidget(0, self.section_problems[section.key])
        if section.optional and section.key not in self.switches:
            self.switches[section.key] = styled(TickBox(section.title), "heading")
            layout.insertWidget(0, self.switches[section.key])
        elif section.title:
            layout.insertWidget(0, label(section.title, "heading"))
        if section.optional:
            body.hide()
            self.switches[section.key].toggled.connect(body.setVisible)
        for each in rows.values():
            each.editor.edited.connect(lambda: self._note_edit(section.key))
        return card(layout)

    def _note_edit(self, section_key: str) -> None:
        self.section_problems[section_key].say("")
        self.edited.emit()

    def _toggle_advanced(self) -> None:
        self._unfold(self._advanced.isHidden())
        if not self._advanced.isHidden():
            self.unfolded.emit(self._fold.y())

    def _unfold(self, shown: bool) -> None:
        self._advanced.setVisible(shown)
        self._fold.setText(f"{'Hide' if shown else 'Show'} advanced settings")
