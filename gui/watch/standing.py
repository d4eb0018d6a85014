"""The card at the top of a run's page: its progress, and in the end its result."""

from PySide6.QtWidgets import QProgressBar, QWidget

from hearwood.engine.experiment.report import HYPOTHESES
from hearwood.engine.experiment.texts import LANGUAGE_MODEL
from hearwood.gui import wording
from hearwood.gui.watch.orders import IN_HAND, RESUMABLE, Orders
from hearwood.gui.widgets import Line, button, card, column, label, row
from hearwood.storage.runs import Kind, Lane, Run, Status


class Standing(QWidget):
    def __init__(self, orders: Orders) -> None:
        super().__init__()
        self._monitor, self._workspace = orders.monitor, orders.workspace
        self.stage, self.effort = Line(), label(role="muted")
        self.progress = QProgressBar(maximum=1000, textVisible=False)
        self.progress.setAccessibleName("Progress")
        self.pause_button = button("Pause", orders.pause_queue)
        self.pause_button.setToolTip("Hold the queue. Finished stages are kept.")
        self.start_button = button("Start the queue", orders.start_queue, "primary")
        self.cancel_button = button("Cancel", lambda: orders.cancel([self._run]))
        self.resume_button = button("Resume", lambda: orders.resume([self._run]), "primary")
        buttons = self.pause_button, self.start_button, self.cancel_button, self.resume_button
        self._working = card(row(column(row(self.stage, self.effort), self.progress), 8, *buttons))

        self.figure, self.verdict, self.detail = label(role="figure"), Line(), Line(role="help")
        self.explore_button = button(
            "Explore errors", lambda: orders.errors_wanted.emit(self._run.id)
        )
        self.export_button = button("Export…", lambda: orders.export_wanted.emit(self._run.id))
        self.export_button.setToolTip("A figure, tables or a whole report")
        words = column(None, self.verdict, self.detail, None, spacing=2)
        self._finished = card(row(self.figure, 8, words, self.explore_button, self.export_button))
        # One takes the other's place, and the plot should not jump when it does.
        for each in (self._working, self._finished):
            each.setFixedHeight(3 * self.fontMetrics().height() + 24)
        self.setLayout(column(self._working, self._finished))

    def show_run(self, run: Run) -> None:
        self._run = run
        finished = run.status is Status.FINISHED and run.result is not None
        self._working.setVisible(not finished)
        self._finished.setVisible(finished)
        if finished:
            self._show_result(run)
            return
        training, running = run.lane is Lane.TRAINING, run.status is Status.RUNNING
        paused = training and self._monitor.snapshot.paused and run.status in IN_HAND
        self.stage.setText(wording.activity(run, paused))
        self.effort.setText(wording.effort(run))
        self.progress.setValue(round(run.progress * self.progress.maximum()))
        self.progress.setEnabled(running)
        self.pause_button.setVisible(training and running and not paused)
        self.start_button.setVisible(paused)
        self.cancel_button.setVisible(run.status in IN_HAND)
        self.cancel_button.setEnabled(not run.cancelling)
        self.resume_button.setVisible(run.status in RESUMABLE)

    def _show_result(self, run: Run) -> None:
        result, folder = run.result or {}, self._workspace.run_folder(run.id)
        self.explore_button.setVisible(run.kind is not Kind.LANGUAGE)
        if run.kind is not Kind.LANGUAGE:
            self.figure.setText(f"{wording.rate(result['wer'])}%")
            how = f"{wording.winner(run)} did best on dev." if run.kind is Kind.ACOUSTIC else ""
            self.verdict.setText(f"{wording.measure(run)} on the test set. {how}")
            self.detail.setText(f"Hypotheses: {folder / HYPOTHESES}")
            return
        forest, line = result["perplexity"], result["kneser_ney"]
        self.figure.setText(wording.rate(forest))
        verdict = f"Perplexity of {'test' if 'test' in result else 'held-out'} text"
        if result["trees"] and forest:
            verdict += f", {wording.change(forest, line)} against Kneser-Ney’s {wording.rate(line)}"
        self.verdict.setText(f"{verdict}." if forest else "The text is too short to hold any out.")
        whole = "All {tokens:,} test tokens: {perplexity:.1f}, with {oov:,} unknown.  "
        measured = whole.format(**result["test"]) if "test" in result else ""
        self.detail.setText(f"{measured}Model: {folder / LANGUAGE_MODEL}")
