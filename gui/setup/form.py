"""A form generated from a settings schema, which shows each problem at its field."""

from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import BaseModel
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QBoxLayout, QWidget

from hearwood.engine.setup.nesting import flattened
from hearwood.gui.schema import Kind, Section, Setting, lineage, sections_of
from hearwood.gui.setup import editors, paths
from hearwood.gui.widgets import Message, TickBox, button, card, column, label, panel, row, styled

_TITLE_WIDTH = 104
_EDITORS: dict[Kind, type[editors.Editor]] = {
    Kind.TEXT: editors.TextEditor,
    Kind.NUMBER: editors.NumberEditor,
    Kind.FLAG: editors.FlagEditor,
    Kind.CHOICE: editors.ChoiceEditor,
    Kind.PATH: paths.PathEditor,
    Kind.PATHS: paths.PathsEditor,
    Kind.OTHER: editors.JsonEditor,
}


class Complaint:
    """The place of a problem in a layout. Its widget is made when needed, as few ever are."""

    def __init__(self, layout: QBoxLayout, place: int) -> None:
        self._layout, self._place = layout, place
        self.text = ""
        self.message: Message | None = None

    def say(self, text: str) -> None:
        self.text = text
        if text and not self.message:
            self.message = Message("problem")
            self._layout.insertWidget(self._place, self.message)
        if self.message:
            self.message.say(text)


class SettingRow(QWidget):
    def __init__(self, setting: Setting) -> None:
        super().__init__()
        self.editor = _EDITORS[setting.kind](setting)
        title = label("" if setting.kind is Kind.FLAG else setting.title, wrap=True)
        title.setFixedWidth(_TITLE_WIDTH)
        title.setAlignment(Qt.AlignmentFlag.AlignTop)
        title.setContentsMargins(0, 6, 0, 0)
        self.body = column(self.editor, spacing=3)
        self.problem = Complaint(self.body, 1)
        if setting.help and setting.key != "name":
            self.body.addWidget(label(setting.help, "help", wrap=True))
        self.setLayout(row(title, self.body))

    def complain(self, text: str) -> None:
        self.problem.say(text)
        if bool(self.editor.property("invalid")) != bool(text):
            self.editor.setProperty("invalid", bool(text))
            # Qt does not look at a style sheet's conditions again by itself.
            for child in self.editor.findChildren(QWidget):
                self.style().polish(child)


class SettingsForm(QWidget):
    """`extras` are shown after the card of their section, or under None after all of them.

    `unfolded` carries the height in the form at which the user opened the advanced part.
    """

    edited = Signal()
    unfolded = Signal(int)

    def __init__(
        self, model: type[BaseModel], extras: Mapping[str | None, QWidget] | None = None
    ) -> None:
        super().__init__()
        self._sections, extras = sections_of(model), extras or {}
        self.rows: dict[str, SettingRow] = {}
        self.switches: dict[str, TickBox] = {}
        self.section_problems: dict[str, Complaint] = {}
        basic = [
            part
            for section in self._sections
            for part in (self._card(section, advanced=False), extras.get(section.key))
            if part
        ]
        self._fold = button("", self._toggle_advanced, "quiet")
        folded = filter(None, [self._card(each, advanced=True) for each in self._sections])
        self._advanced = panel(column(*folded, spacing=12))
        last = filter(None, [extras.get(None)])
        parts = (*basic, *last, row(self._fold, None), self._advanced, None)
        self.setLayout(column(*parts, spacing=12))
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
        self.change({key: flat.get(key) for key in self.rows})
        settings = (each.editor.setting for each in self.rows.values())
        self._unfold(any(x.advanced and flat.get(x.key, x.default) != x.default for x in settings))
        self.show_problems([])

    def change(self, changes: Mapping[str, Any]) -> None:
        """Set some settings by their dotted keys. None is the default."""
        for key, value in changes.items():
            editor = self.rows[key].editor
            editor.set_value(editor.setting.default if value is None else value)

    def holds(self, wanted: Mapping[str, Any]) -> bool:
        """Tell whether `change` would leave the form as it is."""

        def filled(key: str, value: Any) -> Any:
            return self.rows[key].editor.setting.default if value is None else value

        return all(
            filled(k, self.rows[k].editor.value()) == filled(k, v) for k, v in wanted.items()
        )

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
        for key, complaint in self.section_problems.items():
            complaint.say("\n".join(placed.get(key, [])))
        for key, each in self.rows.items():
            each.complain("\n".join(placed.get(key, [])))
        if any(self._advanced.isAncestorOf(message) for message in self.problems()):
            self._unfold(True)
        return others

    def problems(self) -> list[Message]:
        """Return the problems that are showing, those of the extras too."""
        messages = self.findChildren(Message)
        return [
            each for each in messages if each.property("role") == "problem" and each.toPlainText()
        ]

    def _card(self, section: Section, *, advanced: bool) -> QWidget | None:
        rows = {x.key: SettingRow(x) for x in section.settings if x.advanced == advanced}
        if not rows:
            return None
        self.rows |= rows
        for each in rows.values():
            each.editor.edited.connect(self.edited)
        body = panel(column(*rows.values(), spacing=10))
        layout = column(body, spacing=8)
        whole = hidden_when_off = card(layout)
        if section.optional and section.key not in self.switches:
            self.switches[section.key] = switch = styled(TickBox(section.title), "heading")
            switch.toggled.connect(self.edited)
            layout.insertLayout(
                0, column(switch, label(section.help, "help", wrap=True), spacing=2)
            )
            hidden_when_off = body
        elif section.title:
            layout.insertWidget(0, label(section.title, "heading"))
        self.section_problems.setdefault(section.key, Complaint(layout, layout.count() - 1))
        if section.optional:
            hidden_when_off.hide()
            self.switches[section.key].toggled.connect(hidden_when_off.setVisible)
        return whole

    def _toggle_advanced(self) -> None:
        self._unfold(self._advanced.isHidden())
        if not self._advanced.isHidden():
            self.unfolded.emit(self._fold.y())

    def _unfold(self, shown: bool) -> None:
        self._advanced.setVisible(shown)
        self._fold.setText(f"{'Hide' if shown else 'Show'} advanced settings")
