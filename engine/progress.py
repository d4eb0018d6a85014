"""How far a job has come, and the way to stop it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")


class Cancelled(Exception):
    """The user stopped the job."""


class Progress:
    """Splits the span from 0 to 1 among nested stages and loops.

    `report` gets the stage's title and the fraction done, from any thread, and often. It stops the
    job by raising `Cancelled`.
    """

    def __init__(self, report: Callable[[str, float], None] = lambda title, done: None) -> None:
        self._report = report
        self._title = ""
        self._done = 0.0
        self._end = self._width = 1.0

    @contextmanager
    def stage(self, title: str, share: float) -> Iterator[None]:
        """Enter a stage that takes about `share` of the enclosing one. Titles nest."""
        outer = self._title, self._end, self._width
        self._title = ": ".join(filter(None, (self._title, title)))
        self._end = min(self._end, self._done + share * self._width)
        self._width = self._end - self._done
        try:
            self.pulse()
            yield
            self._done = self._end
        finally:
            self._title, self._end, self._width = outer

    def steps(self, items: Sequence[T]) -> Iterator[T]:
        """Go through items that share the rest of the current stage equally."""
        start, end = self._done, self._end
        try:
            for number, item in enumerate(items, 1):
                self._end = start + (end - start) * number / len(items)
                self.pulse()
                yield item
                self._done = self._end
        finally:
            self._end = end

    def pulse(self) -> None:
        """Report again, which gives a long task the chance to be cancelled."""
        self._report(self._title, self._done)
