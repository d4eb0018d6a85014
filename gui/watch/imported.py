"""An imported run's views: its counts and notes, by speaker and by system."""

import json
from typing import Any

from hearwood.engine.imported.stored import SCORE
from hearwood.gui import wording
from hearwood.gui.background import Background
from hearwood.gui.sorted_table import Column, SortedTable
from hearwood.gui.watch.views import View
from hearwood.gui.widgets import Line, Message, column, label, row
from hearwood.storage.runs import Run, Status
from hearwood.storage.workspace import Workspace

_Row = tuple[str, dict[str, Any]]
_COUNTS = {
    "sentences": "Utterances",
    "words": "Words",
    "sub": "Substituted",
    "del": "Deleted",
    "ins": "Inserted",
}
_RATES = {"ser": "Wrong utterances", "oracle_wer": "Oracle", "dev_wer": "On dev"}


class Scores(View):
    """The run's totals above one of the tables in its score file: "speakers" or "systems"."""

    def __init__(self, workspace: Workspace, background: Background, part: str) -> None:
        super().__init__()
        self._workspace, self._background, self._part = workspace, background, part
        self._loaded: object = None
        self.notes, self.hint = Message("notice"), Line(role="muted")
        titles = _COUNTS | _RATES | {"nce": "Confidence (NCE)"}
        self.totals = {key: label(role="heading") for key in titles}
        self._captions = {key: label(title, "help") for key, title in titles.items()}
        tiles = (column(self.totals[key], self._captions[key], spacing=0) for key in titles)
        named = Column[_Row](part[:-1].capitalize(), lambda each: each[0], wide=True)
        counts = (_number(title, key, "{:,}") for key, title in _COUNTS.items())
        self.table = SortedTable([named, *counts, _number("Error rate", "wer", "{:.2f}%")])
        self.tools.setLayout(row(self.hint))
        self.setLayout(column(row(6, *tiles, None, spacing=28), self.notes, self.table))

    def show_run(self, run: Run) -> None:
        result = (run.result if run.status is Status.FINISHED else None) or {}
        if self._loaded == (state := (run.id, result)):
            return
        self._loaded = state
        for key, total in self.totals.items():
            value = result.get(key)
            form = "{:,}" if key in _COUNTS else "{:.1f}%" if key in _RATES else "{:.2f}"
            total.setText("–" if value is None else form.format(value))
            for each in (total, self._captions[key]):
                each.setVisible(value is not None or key in _COUNTS)
        self._captions["words"].setText(f"{result.get('unit', 'word').capitalize()}s")
        self.hint.setText(f"Compared with {result['normalisation']}." if result else "")
        self.notes.say("\n".join(result.get("notes", ())))
        self.table.show_rows([], "" if result else "The counts appear when it is scored.")
        if result:
            self._load(run.id, state)

    def _load(self, run_id: str, state: object) -> None:
        def show(rows: list[_Row], if_empty: str = "The files name no speakers.") -> None:
            if state == self._loaded:
                self.table.show_rows(rows, if_empty)

        path, part = self._workspace.run_folder(run_id) / SCORE, self._part
        self._background.run(
            # A hook in Python lets the main thread in while a long table is parsed.
            lambda: list(json.loads(path.read_bytes(), object_hook=lambda own: own)[part].items()),
            show,
            lambda error: show([], wording.describe_error(error)),
        )


def _number(title: str, key: str, form: str) -> Column[_Row]:
    return Column(
        title,
        lambda each: "–" if each[1][key] is None else form.format(each[1][key]),
        lambda each: each[1][key] or 0,
        numeric=True,
    )
