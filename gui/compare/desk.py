"""Questions for the engine, answered in a child process."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Signal

from hearwood.engine.child import Child
from hearwood.engine.progress import Cancelled
from hearwood.gui.background import Background
from hearwood.gui.wording import describe_error

T = TypeVar("T")


class Desk(QObject):
    """Of the questions that have one receiver, only the latest is answered."""

    failed = Signal(str)

    def __init__(self, parent: QObject, background: Background) -> None:
        super().__init__(parent)
        self._background, self._child = background, Child()
        self._waiting: dict[Callable[[Any], None], tuple[partial[Any], Callable[[str], None]]] = {}
        self._asking: Callable[[Any], None] | None = None
        self._busy = False
        self.destroyed.connect(partial(Child.stop, self._child))

    @property
    def idle(self) -> bool:
        return not self._busy

    def ask(
        self,
        question: partial[T],
        receiver: Callable[[T], None],
        refused: Callable[[str], None] | None = None,
    ) -> None:
        self._waiting[receiver] = question, refused or self.failed.emit
        self._next()

    def forget(self, *receivers: Callable[[Any], None]) -> None:
        for receiver in receivers:
            self._waiting.pop(receiver, None)
        if self._asking in receivers:
            self._asking = None

    def stop(self) -> None:
        """Drop every question and end the process. A later question starts another."""
        self._waiting.clear()
        self._asking = None
        self._child.stop()

    def _next(self) -> None:
        if self._busy or not self._waiting:
            return
        self._asking = receiver = next(iter(self._waiting))
        (question, refused), self._busy = self._waiting.pop(receiver), True

        def settle(deliver: Callable[[Any], None], outcome: object) -> None:
            wanted, self._busy = self._asking and receiver not in self._waiting, False
            if wanted:
                deliver(outcome)
            self._next()

        def fail(error: Exception) -> None:
            settle(refused, describe_error(error))

        call = self._child.job("operator:call", question)

        def job() -> Any:
            with suppress(Cancelled):
                return call()

        self._background.run(job, partial(settle, receiver), fail)
