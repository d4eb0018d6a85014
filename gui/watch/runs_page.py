"""The table of all runs: to find, name, compare, combine and delete them."""

import math

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QLineEdit, QWidget

from hearwood.gui import wording
from hearwood.gui.layout import Layout
from hearwood.gui.sorted_table import Column
from hearwood.gui.watch.orders import Orders, has_transcripts
from hearwood.gui.watch.run_table import NAME, STATUS, RunTable
from hearwood.gui.widgets import PAGE_MARGINS, Line, button, card, column, label, row
from hearwood.storage.runs import Kind, Run, Status
from hearwood.storage.workspace import DiskUse


class RunsPage(QWidget):
    def __init__(self, orders: Orders, remembered: Layout) -> None:
        super().__init__()
        self._orders = orders
        self._disk = DiskUse({}, {}, 0)
        self._measured: object = None
        self._measuring = False
        self.table = RunTable(orders, self._columns())
        self.table.selection_changed.connect(self._offer)
        header = self.table.horizontalHeader()
        if (number := remembered.text("sorted_by")).isdecimal():
            header.setSortIndicator(int(number), Qt.SortOrder(remembered.text("falling") == "1"))
        header.sortIndicatorChanged.connect(
            lambda number, order: remembered.remember(sorted_by=number, falling=order.value)
        )
        self.summary = Line(role="muted")
        self.filter = QLineEdit(placeholderText="Filter by name, design, status or notes")
        self.filter.setClearButtonEnabled(True)
        self.filter.setAccessibleName("Filter")
        self.filter.textChanged.connect(self.redraw)
        QShortcut(QKeySequence.StandardKey.Find, self).activated.connect(self.filter.setFocus)

        chosen = self.table.selected
        self.compare_button = button("Compare", self._compare)
        self.combine_button = button("Combine…", lambda: orders.combine(chosen()))
        self.combine_button.setToolTip("Two or more finished runs, trained or imported")
        self.rescore_button = button("Rescore…", lambda: orders.rescore(chosen()[0]))
        self.rescore_button.setToolTip("One imported run that has N-best lists")
        self.describe_button = button("Name and notes…", lambda: orders.describe(chosen()[0]))
        self.delete_button = button("Delete…", lambda: orders.delete(chosen()))
        making = self.compare_button, self.combine_button, self.rescore_button
        tools = row(self.filter, 12, *making, self.describe_button, self.delete_button)
        names = column(label("All runs", "title"), self.summary, spacing=2)
        layout = column(names, card(column(tools, self.table)), spacing=12)
        layout.setContentsMargins(*PAGE_MARGINS)
        self.setLayout(layout)

    def redraw(self) -> None:
        runs, words = self._orders.monitor.snapshot.runs, self.filter.text().casefold().split()
        shown = [run for run in runs.values() if not words or _matches(run, words)]
        empty = "No run matches the filter." if runs else "No runs yet. Try New experiment."
        self.table.show_rows(shown, empty)
        self._offer()
        # Sizes change with stages, not with every step of progress.
        state = [(run.id, run.status, len(run.rounds)) for run in runs.values()]
        if state != self._measured and not self._measuring:
            self._measured, self._measuring = state, True
            self._orders.measure_disk(self._show_disk)

    def _compare(self) -> None:
        # The first is the baseline.
        oldest_first = sorted(self.table.selected(), key=lambda run: run.created)
        self._orders.comparison_wanted.emit([run.id for run in oldest_first])

    def _show_disk(self, use: DiskUse | Exception) -> None:
        self._measuring = False
        if isinstance(use, DiskUse):
            self._disk = use
            self.redraw()
        else:
            self._orders.said.emit(wording.describe_error(use))

    def _offer(self) -> None:
        runs, total = self.table.selected(), len(self._orders.monitor.snapshot.runs)
        usable = all(map(has_transcripts, runs))
        self.compare_button.setEnabled(bool(runs))
        self.combine_button.setEnabled(len(runs) > 1 and usable)
        self.rescore_button.setEnabled([run.kind for run in runs] == [Kind.IMPORTED] and usable)
        self.describe_button.setEnabled(len(runs) == 1)
        self.delete_button.setEnabled(bool(runs))
        shown = f"{len(self.table.rows):,} of " if len(self.table.rows) < total else ""
        parts = [shown + wording.several(total, "run"), f"{wording.size(self._disk.total)} on disk"]
        parts.append(f"{len(runs):,} selected" if runs else "select several with Ctrl or Shift")
        self.summary.setText("  ·  ".join(parts) if total else "")

    def _columns(self) -> list[Column[Run]]:
        def own(run: Run) -> int:
            return self._disk.own.get(run.id, 0)

        def disk(run: Run) -> str:
            shared = wording.size(self._disk.shared.get(run.id, 0))
            return f"Deleting it frees {wording.size(own(run))}. It shares {shared} more."

        return [
            NAME,
            Column("Design", wording.design, sample="non-boosting, 10 rounds"),
            STATUS,
            Column("Result", wording.outcome, _figure, numeric=True, sample="00.0% WER"),
            Column(
                "Created",
                lambda run: wording.moment(run.created),
                lambda run: run.created,
                sample="00 Mar 00:00",
            ),
            Column("Disk", lambda run: wording.size(own(run)), own, numeric=True, tip=disk),
            Column("Notes", lambda run: run.notes, wide=True),
        ]


def _matches(run: Run, words: list[str]) -> bool:
    text = " ".join([run.name, wording.design(run), run.kind, run.status, run.notes, run.id])
    return all(word in text.casefold() for word in words)


def _figure(run: Run) -> tuple[int, float]:
    """Sort error rates before perplexities, and both before runs without a result."""
    result = (run.result if run.status is Status.FINISHED else None) or {}
    return (0, result["wer"]) if "wer" in result else (1, result.get("perplexity") or math.inf)
