"""A process that does work for the window, which a thread would starve of the interpreter."""

import gc
import os
import pickle
import pkgutil
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from typing import IO, Any

from hearwood.engine.errors import USER_ERRORS
from hearwood.engine.progress import Cancelled

# Keeps the terminal's Ctrl-C and its closing from a new process. Each system ignores the other's.
ON_ITS_OWN: dict[str, Any] = {
    "start_new_session": True,
    "creationflags": getattr(subprocess, "CREATE_NO_WINDOW", 0),
}


class Child:
    """Starts at the first call, and ends with `stop` or with its parent. Calls take turns."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._turn, self._state = threading.Lock(), threading.Lock()
        self._stops = 0

    def call(self, name: str, *arguments: object, report: Callable[..., None] | None = None) -> Any:
        """Return what "module:function" returns. A `report` is passed on to it under that name."""
        return self.job(name, *arguments, report=report)()

    def job(
        self, name: str, *arguments: object, report: Callable[..., None] | None = None
    ) -> Callable[[], Any]:
        """Return a call for a thread to make. `stop` cancels it even before it has begun."""
        return partial(self._call, self._stops, name, arguments, report)

    def stop(self) -> None:
        """Cancel the calls made so far. A later one starts a new process."""
        with self._state:
            self._stops += 1
            if self._process:
                self._process.kill()
                threading.Thread(target=self._clear_away, args=[self._process], daemon=True).start()
            self._process = None

    def _call(
        self, stops: int, name: str, arguments: object, report: Callable[..., None] | None
    ) -> Any:
        with self._turn:
            process = self._started(stops)
            assert process.stdin and process.stdout
            while True:
                try:
                    if name:
                        _send(process.stdin, (name, arguments, report is not None))
                    name, (kind, value) = "", pickle.load(process.stdout)
                except (EOFError, OSError, pickle.UnpicklingError):
                    if stops != self._stops:
                        raise Cancelled from None
                    process.wait()
                    raise OSError("The work stopped short, perhaps for lack of memory.") from None
                if kind == "error":
                    raise value
                if kind == "result":
                    return value
                if report:
                    report(*value)

    def _started(self, stops: int) -> "subprocess.Popen[bytes]":
        with self._state:
            if stops != self._stops:
                raise Cancelled
            if self._process is None or self._process.poll() is not None:
                # -P keeps the current folder's files from shadowing libraries.
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-m", __name__],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    **ON_ITS_OWN,
                )
            return self._process

    def _clear_away(self, process: "subprocess.Popen[bytes]") -> None:
        with self._turn, suppress(OSError), process:
            pass


def _send(pipe: IO[bytes], message: object) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


def _serve() -> None:
    replies, lock = os.fdopen(os.dup(1), "wb"), threading.Lock()
    os.dup2(2, 1)  # a stray print must not garble the replies
    # On Windows, loading a library would wait for the read that is pending on standard input.
    orders = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    requests = SimpleQueue[Any]()
    # Jobs build millions of small objects, which the collector would walk again and again.
    gc.set_threshold(200_000)

    def reply(kind: str, value: object) -> None:
        with lock:
            _send(replies, (kind, value))

    def listen() -> None:
        # On a thread of its own, so that the parent's end is noticed in the middle of a job.
        try:
            while True:
                requests.put(pickle.load(orders))
        finally:
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    for name, arguments, reports in iter(requests.get, None):
        options = {"report": lambda *news: reply("report", news)} if reports else {}
        try:
            reply("result", pkgutil.resolve_name(name)(*arguments, **options))
        except USER_ERRORS as error:
            reply("error", error)
        except Exception as error:
            traceback.print_exc()
            reply("error", RuntimeError(repr(error)))


if __name__ == "__main__":
    _serve()
