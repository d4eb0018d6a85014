"""Slow steps, done in a child process so that the window keeps its interpreter to itself."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal

from hearwood.engine.child import Child
from hearwood.engine.progress import Cancelled
from hearwood.gui.background import Background
from hearwood.gui.wording import describe_error


class Errands(QObject):
    """Only the latest errand is answered. `progressed` carries its stage and the share done."""

    progressed = Signal(str, float)
    _heard = Signal(int, str, float)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._child, self._background = Child(), Background(self)
        self._latest = 0
        self.busy = False
        self._heard.connect(self._pass_on)
        parent.destroyed.connect(partial(_end, self._child, self._background))

    def send(
        self,
        function: str,
        *arguments: object,
        done: Callable[[Any], None],
        failed: Callable[[str], None],
        reports: bool = True,
    ) -> None:
        """Call "module:function" of engine.setup, once the errands before it have ended."""
        self._latest = number = self._latest + 1
        self.busy = True
        call = partial(
            self._child.call,
            f"hearwood.engine.setup.{function}",
            *arguments,
            report=partial(self._heard.emit, number) if reports else None,
        )

        def settle(answer: Callable[[Any], None], outcome: object) -> None:
            if number == self._latest:
                self.busy = False
                answer(outcome)

        def job() -> object:
            try:
                return call() if number == self._latest else None
            except Cancelled:
                return None

        self._background.run(
            job, partial(settle, done), lambda error: settle(failed, describe_error(error))
        )

    def cancel(self) -> None:
        self._latest += 1
        self.busy = False
        self._child.stop()

    def _pass_on(self, number: int, stage: str, share: float) -> None:
        if number == self._latest:
            self.progressed.emit(stage, share)


def _end(child: Child, background: Background) -> None:
    child.stop()
    background.close()
