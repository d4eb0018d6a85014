"""The questions that come before a request."""

from collections.abc import Mapping, Sequence
from typing import Any, get_args

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QFileDialog, QFormLayout, QLineEdit, QPlainTextEdit, QWidget

from hearwood.engine.imported.settings import CombinationSettings, NormalisationSettings
from hearwood.gui import wording
from hearwood.gui.widgets import Choice, Line, Message, TickBox, button, column, label, row
from hearwood.storage.runs import Kind, Run


class Question(QDialog):
    """Sends its `answer`, and stays open until it is told to `settle` or to `refuse`."""

    answered = Signal(object)

    def __init__(self, parent: QWidget, title: str, text: str, verb: str, other: str = "Cancel"):
        super().__init__(parent)
        self.setWindowTitle("Hearwood")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.form, self.alert = QFormLayout(), Message("alert")
        self.go_button = button(verb, self._answer, "primary")
        self.go_button.setDefault(True)
        buttons = row(None, button(other, self.reject), self.go_button)
        self._verb = verb
        self.form.setHorizontalSpacing(14)
        heading = Line(title, "heading"), label(text, "muted", wrap=True)
        layout = column(*heading, self.form, self.alert, None, buttons, spacing=12)
        layout.setContentsMargins(22, 18, 22, 18)
        self.setLayout(layout)
        self.setMinimumWidth(80 * self.fontMetrics().averageCharWidth())

    def answer(self) -> dict[str, Any]:
        return {}

    def settle(self) -> None:
        self.accept()

    def refuse(self, error: Exception) -> None:
        self.setEnabled(True)
        self.go_button.setText(self._verb)
        self.alert.say(wording.describe_error(error))

    def done(self, outcome: int) -> None:
        # A request that is under way reports back here, so the dialog must outlast it.
        if outcome or self.isEnabled():
            super().done(outcome)

    def _answer(self) -> None:
        try:
            answer = self.answer()
        except ValueError as error:
            self.alert.say(str(error))
            return
        self.setEnabled(False)
        self.go_button.setText("One moment…")
        self.answered.emit(answer)

    def _add(self, title: str, field: QWidget, *beside: QWidget) -> None:
        field.setAccessibleName(title)
        self.form.addRow(label(title), row(field, *beside))
        if self.form.rowCount() == 1:
            field.setFocus()

    def _add_dev_folder(self, hint: str) -> QLineEdit:
        field = QLineEdit(placeholderText=hint)

        def pick() -> None:
            field.setText(QFileDialog.getExistingDirectory(self, "Dev folder") or field.text())

        self._add("Dev folder", field, button("Browse…", pick))
        return field


class Describe(Question):
    def __init__(self, parent: QWidget, run: Run) -> None:
        super().__init__(parent, "Name and notes", "Both show in the table of runs.", "Save")
        self.name = QLineEdit(run.name, maxLength=200)
        self.notes = QPlainTextEdit(run.notes, tabChangesFocus=True)
        self.notes.setMaximumHeight(120)
        self._add("Name", self.name)
        self._add("Notes", self.notes)
        self.name.selectAll()

    def answer(self) -> dict[str, Any]:
        if not (name := self.name.text().strip()):
            raise ValueError("A run needs a name.")
        return {"name": name, "notes": self.notes.toPlainText().strip()}


class Extend(Question):
    def __init__(self, parent: QWidget, run: Run) -> None:
        self._planned, unit = wording.planned(run)
        text = (
            f"A new run goes on from this one's {self._planned} {unit} and trains only the rest. "
            "This one stays as it is."
        )
        super().__init__(parent, f"Add {unit}", text, "Start")
        self.more = QLineEdit(str(self._planned or 10))
        self._add(f"More {unit}", self.more)
        self.more.selectAll()

    def answer(self) -> dict[str, Any]:
        more = self.more.text().strip()
        if not (more.isdecimal() and int(more)):
            raise ValueError("Give a whole number, at least 1.")
        return {"total": self._planned + int(more)}


class Delete(Question):
    def __init__(self, parent: QWidget, runs: Sequence[Run]) -> None:
        text = (
            "Results, models and logs go for good. Your own files stay, "
            "and so does any stage that another run uses."
        )
        what = runs[0].name if len(runs) == 1 else f"{len(runs)} runs"
        super().__init__(parent, f"Delete {what}?", text, "Delete")
        self.go_button.setDefault(False)


class Closing(Question):
    def __init__(self, parent: QWidget) -> None:
        text = (
            "The engine works through the queue without the window, and leaves when that is "
            "empty. Open Hearwood again to see how far it has come."
        )
        super().__init__(parent, "The engine goes on", text, "Close", "Stay")
        self.pause, self.enough = TickBox("Pause the queue instead"), TickBox("Do not ask again")
        self.form.addRow(row(self.pause, 12, self.enough, None))
        self.go_button.setFocus()

    def answer(self) -> dict[str, Any]:
        return {"pause": self.pause.isChecked(), "enough": self.enough.isChecked()}


class Combine(Question):
    def __init__(self, parent: QWidget, runs: Sequence[Run]) -> None:
        method = CombinationSettings.model_fields["method"]
        super().__init__(parent, f"Combine {len(runs)} runs", method.description or "", "Combine")
        self._settings = _inherited(runs)
        self.method = Choice()
        self.method.addItems(get_args(method.annotation))
        self._add("Method", self.method)
        self.dev = self._add_dev_folder("ref.txt and each system under its own name")
        fields, usual = NormalisationSettings.model_fields, self._settings["normalisation"]
        self.steps = {key: TickBox(fields[key].title or key) for key in ("punctuation", "numbers")}
        for key, box in self.steps.items():
            box.setChecked(usual.get(key, False))
        self._add("Normalise", *self.steps.values())

    def answer(self) -> dict[str, Any]:
        steps = {key: box.isChecked() for key, box in self.steps.items()}
        combination = {"method": self.method.currentText(), "dev": self.dev.text().strip() or None}
        normalisation = self._settings["normalisation"] | steps
        return self._settings | {"combination": combination, "normalisation": normalisation}


class Rescore(Question):
    def __init__(self, parent: QWidget, run: Run, models: Mapping[str, str]) -> None:
        text = "A language model reorders its N-best lists. The result is a run of its own."
        super().__init__(parent, f"Rescore {run.name}", text, "Rescore")
        self._settings = _inherited([run])
        self.model = Choice()
        for path, name in models.items():
            self.model.addItem(name, path)
        self._add("Language model", self.model, button("From a file…", self._pick_model))
        self.dev = self._add_dev_folder("ref.txt and N-best lists, to tune the weights on")

    def answer(self) -> dict[str, Any]:
        if not (model := self.model.currentData()):
            raise ValueError("Choose a model's file, or train one under New experiment.")
        return self._settings | {
            "rescoring": {"model": model, "dev": self.dev.text().strip() or None}
        }

    def _pick_model(self) -> None:
        if path := QFileDialog.getOpenFileName(self, "A language model")[0]:
            self.model.insertItem(0, path, path)
            self.model.setCurrentIndex(0)


def _inherited(runs: Sequence[Run]) -> dict[str, Any]:
    """Score as the first imported run was scored, so that the figures can be compared."""
    first = next((run.settings for run in runs if run.kind is Kind.IMPORTED), {})
    alike = {key: first.get(key, {}) for key in ("normalisation", "scoring")}
    return alike | {"runs": [run.id for run in runs]}
