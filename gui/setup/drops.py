"""Turning dropped paths into guesses at their settings, one after another."""

from pathlib import Path

from PySide6.QtCore import QObject, Signal

from hearwood.engine.setup.outlook import Guess
from hearwood.gui.setup.errands import Errands


class Drops(QObject):
    guessed = Signal(Guess)
    failed = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._errands = Errands(self)
        self._waiting: list[Path] = []

    @property
    def busy(self) -> bool:
        return bool(self._waiting)

    def add(self, path: Path) -> None:
        self._waiting.append(path)
        if len(self._waiting) == 1:
            self._ask()

    def _ask(self) -> None:
        path, send = self._waiting[0], self._errands.send
        send("guessing:guess", path, done=self._settle, failed=self._settle, reports=False)

    def _settle(self, outcome: Guess | str) -> None:
        del self._waiting[0]
        if self._waiting:
            self._ask()
        else:
            self._errands.cancel()
        (self.failed if isinstance(outcome, str) else self.guessed).emit(outcome)
