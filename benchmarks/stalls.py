"""How long something that a user does blocks the window."""

import time
from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QEventLoop, QTimer

_LEAST_S = 0.7  # some work begins only after a pause
_DRAWING_MS = 200


def longest_stall(title: str, action: Callable[[], object], done: Callable[[], bool]) -> float:
    """Act, wait until `done`, and print and return the longest gap in the main loop, in ms."""
    loop, timer, began = QEventLoop(), QTimer(interval=2), time.perf_counter()
    marks, ready = [(began, time.thread_time())], began

    def turn() -> None:
        nonlocal ready
        marks.append((now := time.perf_counter(), time.thread_time()))
        if not done():
            ready = now
        elif now > began + _LEAST_S:
            QTimer.singleShot(_DRAWING_MS, loop.quit)

    timer.timeout.connect(turn)
    timer.start()
    QTimer.singleShot(0, action)
    loop.exec()
    timer.stop()
    wall, cpu = 1000 * np.diff(marks, axis=0).max(axis=0)
    print(
        f"{wall:6.0f} ms ({cpu:4.0f} of CPU), ready in {ready - began:5.1f} s: {title}", flush=True
    )
    return float(wall)
