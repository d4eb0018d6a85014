"""The queue: what runs, what waits and in which order, and what stopped short."""

from PySide6.QtWidgets import QLineEdit, QWidget

from hearwood.gui import wording
from hearwood.gui.sorted_table import Column
from hearwood.gui.watch.orders import IN_HAND, RESUMABLE, Orders
from hearwood.gui.watch.run_table import NAME, STATUS, RunTable
from hearwood.gui.widgets import PAGE_MARGINS, Line, button, card, column, label, row
from hearwood.storage.runs import Run, Status


class QueuePage(QWidget):
    def __init__(self, orders: Orders) -> None:
        super().__init__()
        self._monitor = orders.monitor
        effort = Column(
            " ", wording.effort, numeric=True, sample="00 min 00 s · about 00 min left · 000 MB"
        )
        self.table = RunTable(orders, [NAME, STATUS, Column("Stage", _stage, wide=True), effort])
        self.table.horizontalHeader().setSectionsClickable(False)
        self.table.selection_changed.connect(self._offer)
        self.state = Line(role="muted")
        self.pause_button = button("Pause the queue", orders.pause_queue)
        self.start_button = button("Start the queue", orders.start_queue, "primary")
        self.first_button = button("Run next", lambda: orders.put_first(self.table.selected()[0]))
        self.cancel_button = button("Cancel", lambda: orders.cancel(self.table.selected()))
        self.resume_button = button("Resume", lambda: orders.resume(self.table.selected()))
        self._address = ""
        self.scheduler = QLineEdit(placeholderText="None, or an address such as tcp://node1:8786")
        self.apply_button = button("Apply", lambda: orders.use_scheduler(self.scheduler.text()))
        self.scheduler.returnPressed.connect(self.apply_button.click)
        self.scheduler.textChanged.connect(self._offer)
        self.place = Line(role="muted")

        names = column(label("Queue", "title"), self.state, spacing=2)
        buttons = row(self.first_button, self.cancel_button, self.resume_button, None)
        header = row(names, self.pause_button, self.start_button)
        address = row(label("Dask scheduler"), self.scheduler, self.apply_button)
        cluster = card(column(address, self.place))
        layout = column(header, card(column(buttons, self.table)), cluster, spacing=12)
        layout.setContentsMargins(*PAGE_MARGINS)
        self.setLayout(layout)

    def redraw(self) -> None:
        snapshot = self._monitor.snapshot
        runs = [run for run in snapshot.runs.values() if run.status is not Status.FINISHED]
        empty = "Nothing is waiting. Experiments join the queue when you start them."
        self.table.show_rows(sorted(runs, key=_place), empty)
        self.pause_button.setVisible(not snapshot.paused)
        self.start_button.setVisible(snapshot.paused)
        self.state.setText(
            "Paused. Nothing is trained until you start it; imported systems are still scored."
            if snapshot.paused
            else "One run is trained at a time, and goes on when the window is closed."
        )
        if snapshot.scheduler != self._address:
            self._address = snapshot.scheduler
            self.scheduler.setText(self._address)
        self.place.setText(
            f"Runs that start from now on are trained by the workers of {self._address}."
            if self._address
            else "Runs are trained on this machine. A cluster's workers must see the same files."
        )
        self._offer()

    def _offer(self) -> None:
        self.apply_button.setEnabled(self.scheduler.text().strip() != self._address)
        statuses = [run.status for run in self.table.selected()]
        self.first_button.setEnabled(statuses == [Status.QUEUED])
        self.cancel_button.setEnabled(any(each in IN_HAND for each in statuses))
        self.resume_button.setEnabled(any(each in RESUMABLE for each in statuses))


def _place(run: Run) -> tuple[bool, bool, float]:
    return run.status not in IN_HAND, run.status is not Status.RUNNING, run.queued


def _stage(run: Run) -> str:
    return {Status.RUNNING: run.stage, Status.FAILED: run.error}.get(run.status, "")
