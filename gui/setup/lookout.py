"""Keeping what is known of an experiment's files in step with its form."""

import os
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from hearwood.engine.experiment.kinds import AnyExperiment
from hearwood.engine.experiment.settings import Experiment
from hearwood.engine.setup.outlook import Outlook
from hearwood.gui.setup.corpus_page import CorpusPage
from hearwood.gui.setup.errands import Errands
from hearwood.storage.workspace import Workspace


class Lookout(QObject):
    """Has the files read whenever they are others than before, and keeps the corpus page."""

    changed = Signal()

    def __init__(self, workspace: Workspace, page: CorpusPage, parent: QObject) -> None:
        super().__init__(parent)
        self._workspace, self._page = workspace, page
        self.errands = Errands(self)
        self.errands.progressed.connect(page.show_progress)
        self.outlook = Outlook()
        self.registering = False
        self.files: AnyExperiment | None = None
        self._afterwards: Callable[[], None] | None = None

    def follow(self, files: AnyExperiment | None) -> None:
        if files != self.files and not self.registering:
            # The child remembers the recordings that it has opened, so it is kept if they stay.
            if self.errands.busy and (not files or _sets(files) != _sets(self.files)):
                self.errands.cancel()
            self.files = files
            self.look_again()

    def look_again(self) -> None:
        if self.registering:
            return
        self.outlook = Outlook()
        if self.files is None:
            self._page.show_nothing()
        else:
            self._page.show_progress("Listing the recordings", 0)
            arguments = self._workspace, self.files
            self.errands.send("errands:look_over", *arguments, done=self._take, failed=self._fail)
        self.changed.emit()

    def register(
        self,
        experiments: list[AnyExperiment],
        done: Callable[[list[str]], None],
        failed: Callable[[str], None],
    ) -> None:
        """Record runs as queued, in the child that has already opened their recordings."""

        def send() -> None:
            arguments = self._workspace, experiments
            self.errands.send(
                "errands:register_all", *arguments, done=done, failed=failed, reports=False
            )

        if self.errands.busy:
            self._afterwards = send
        else:
            send()

    def give_up(self) -> None:
        """Stop registering, and forget a reading of the files that was cut short with it."""
        if self._afterwards:
            self.files = self._afterwards = None
        self.errands.cancel()

    def _take(self, outlook: Outlook) -> None:
        self.outlook = outlook
        if outlook.report:
            self._page.show_report(outlook.report, _home_of(_sets(self.files)[0]))
        self._settle()

    def _fail(self, cause: str) -> None:
        self._page.show_failure(cause)
        self._settle()

    def _settle(self) -> None:
        afterwards, self._afterwards = self._afterwards, None
        if afterwards:
            afterwards()
        self.changed.emit()


def _sets(files: AnyExperiment | None) -> list[Path]:
    if not isinstance(files, Experiment):
        return []
    return list(filter(None, [files.corpus.train, files.corpus.dev, files.corpus.test]))


def _home_of(train: Path) -> str:
    """Return the folder above a corpus, unless it is too short to tell from other text."""
    home = train.parent.parent if train.suffix else train.parent
    return f"{home}{os.sep}" if len(home.parts) > 2 else "\0"
