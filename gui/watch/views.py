"""A card of several views of a run, of which one shows."""

from collections.abc import Callable, Mapping
from typing import Any

from PySide6.QtWidgets import QStackedWidget, QWidget

from hearwood.gui.widgets import Switch, card, column, row
from hearwood.storage.runs import Run


class View(QWidget):
    """One aspect of a run. Its `tools` stand at the card's top right."""

    def __init__(self) -> None:
        super().__init__()
        self.tools = QWidget()

    def show_run(self, run: Run) -> None:
        raise NotImplementedError


class Views(QWidget):
    """Takes a maker for each title. A view is made when it is first shown."""

    def __init__(self, makers: Mapping[str, Callable[[], View]]) -> None:
        super().__init__()
        self._makers = makers
        self._made: dict[str, View] = {}
        self._run: Run | None = None
        self.switch = Switch({title: title for title in makers}, next(iter(makers)))
        self.switch.changed.connect(self._redraw)
        self._stack, self._heading = QStackedWidget(), row(self.switch, 12)
        body = column(self._heading, spacing=6)
        body.addWidget(self._stack, 1)
        self.setLayout(column(card(body)))

    def __getitem__(self, title: str) -> Any:
        if title not in self._made:
            self._made[title] = view = self._makers[title]()
            self._stack.addWidget(view)
            self._heading.addWidget(view.tools, 1)
        return self._made[title]

    def show_run(self, run: Run) -> None:
        self._run = run
        self._redraw()

    def _redraw(self) -> None:
        view = self[self.switch.chosen()]
        for each in self._made.values():
            each.tools.setVisible(each is view)
        self._stack.setCurrentWidget(view)
        if self._run:
            view.show_run(self._run)
