"""Runs whatever may wait on a disk or a lock away from the main thread."""

import threading
import time
import traceback
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from hearwood.engine.errors import USER_ERRORS

T = TypeVar("T")
# Long enough for a last click on Cancel to be written, short enough that closing never hangs.
_CLOSING_PATIENCE_S = 2.0


class Background(QObject):
    """Gives each job a thread, and hands its outcome back on the main thread."""

    _finished = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._threads: list[threading.Thread] = []
        self._closed = False
        self._finished.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def run(
        self, job: Callable[[], T], done: Callable[[T], None], failed: Callable[[Exception], None]
    ) -> None:
        def work() -> None:
            try:
                outcome = partial(done, job())
            except Exception as error:
                if not isinstance(error, USER_ERRORS):
                    traceback.print_exc()
                outcome = partial(failed, error)
            if not self._closed:
                self._finished.emit(outcome)

        # A daemon thread, unlike a pool's, cannot keep the process alive after the window.
        thread = threading.Thread(target=work, daemon=True)
        self._threads = [*filter(threading.Thread.is_alive, self._threads), thread]
        thread.start()

    def close(self) -> None:
        """Deliver nothing more, and give the jobs in hand a moment to end."""
        self._closed = True
        deadline = time.monotonic() + _CLOSING_PATIENCE_S
        while self._threads:
            self._threads.pop().join(max(0.0, deadline - time.monotonic()))

    def _deliver(self, outcome: Callable[[], None]) -> None:
        if not self._closed:
            outcome()
