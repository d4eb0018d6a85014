"""Two systems on one test set: the utterances, and the speakers and confusions."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QEvent, Qt, QTimer, Signal
from PySide6.QtWidgets import QLineEdit, QSplitter, QWidget

from hearwood.engine.comparison import changes, words
from hearwood.engine.comparison.overview import Field
from hearwood.engine.comparison.sheets import Sheet
from hearwood.engine.comparison.study import System
from hearwood.gui.background import Background
from hearwood.gui.compare.desk import Desk
from hearwood.gui.compare.detail import DetailCard
from hearwood.gui.compare.sheets import SheetCard, SheetView
from hearwood.gui.layout import Layout
from hearwood.gui.widgets import Choice, Line, button, column, label, panel, row

Pair = tuple[System, System]
_HINT = "Double-click a row for its utterances."
_MOST_ROWS = 6  # of systems under the reference


class PairChoice(QWidget):
    """Both lists hold the systems of one test set, so no other pair can be chosen."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._systems: Sequence[System] = ()
        self._kept: dict[Choice, str] = {}
        self.before, self.after = Choice(), Choice()
        self.setLayout(layout := row())
        for name, choice in (("Before", self.before), ("After", self.after)):
            choice.setAccessibleName(name)
            choice.activated.connect(partial(self._keep, choice))
            layout.addWidget(label(name, "muted"))
            layout.addWidget(choice, 1)

    def offer(self, field: Field | None) -> None:
        self._systems = field.systems if field else ()
        usual = (field.listed[0], field.contender) if field and field.contender else (None, None)
        for choice, system in zip((self.before, self.after), usual, strict=True):
            choice.clear()
            choice.addItems(labels := [each.label for each in self._systems])
            if system:
                wanted = self._kept.get(choice)
                choice.setCurrentIndex(labels.index(wanted if wanted in labels else system.label))

    def forget(self) -> None:
        """Let the next offer begin with the usual pair."""
        self._kept.clear()

    def pair(self) -> Pair | None:
        first, second = self.before.currentIndex(), self.after.currentIndex()
        return (self._systems[first], self._systems[second]) if self._systems else None

    def _keep(self, choice: Choice, _: int) -> None:
        self._kept[choice] = choice.currentText()
        self.changed.emit()


class UtterancesTab(QWidget):
    def __init__(self, desk: Desk, background: Background, memory: Layout) -> None:
        super().__init__()
        self._desk = desk
        self._pair: Pair | None = None
        self._others: Sequence[System] = ()
        self._narrowed = changes.Query()
        self._asked: object = None
        self._found: changes.Found | None = None
        self._number = 0
        self.search = QLineEdit(placeholderText="Find a word or id", clearButtonEnabled=True)
        self.search.setAccessibleName("Find a word, id or speaker")
        self.order = Choice()
        self.order.setAccessibleName("Order")
        self.order.setMinimumWidth(self.fontMetrics().horizontalAdvance("Most broken first") + 48)
        for key, title in changes.ORDERS.items():
            self.order.addItem(title, key)
        self._filter = Line(role="muted")
        self.widen = button("Show all", lambda: self.narrow(changes.Query(), ""), "quiet")
        self._filtering = panel(row(self._filter, self.widen))
        self._filtering.hide()
        self.list, self.summary = SheetView("Utterances"), Line(role="help")
        self.card = DetailCard(desk, background)
        self.card.sound.play_on_space(self.list)
        listing = column(row(self.search, self.order), self._filtering, self.list, self.summary)
        splitter = QSplitter(Qt.Orientation.Horizontal, childrenCollapsible=False, handleWidth=12)
        splitter.addWidget(panel(listing, "card", (10, 12, 10, 10)))
        splitter.addWidget(self.card)
        splitter.setSizes([3200, 6500])
        splitter.restoreState(memory.state("utterances"))
        settled = QTimer(self, singleShot=True, interval=500)
        settled.timeout.connect(lambda: memory.remember(utterances=splitter.saveState()))
        splitter.splitterMoved.connect(lambda: settled.start())
        self.setLayout(column(splitter))
        self.search.textChanged.connect(self._refresh)
        self.order.currentIndexChanged.connect(self._refresh)
        self.list.chosen.connect(self._choose)
        self.card.part_wanted.connect(self._fetch)

    def query(self) -> changes.Query:
        return self._narrowed._replace(order=self.order.currentData(), text=self.search.text())

    def show_pair(self, pair: Pair | None, others: Sequence[System]) -> None:
        old, self._pair, self._others = self._pair, pair, others
        if not (old and pair and {each.folder for each in old} & {each.folder for each in pair}):
            self.narrow(changes.Query(), "")
        self._refresh()

    def narrow(self, query: changes.Query, description: str) -> None:
        self._narrowed = query
        self._filter.setText(description)
        self._filtering.setVisible(bool(description))
        self.search.clear()
        self._refresh()

    def showEvent(self, event: QEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        if not self.isVisible() or self._asked == (
            asked := (self._pair, self._others, self.query())
        ):
            return
        self._asked, self._found = asked, None
        self._desk.forget(self._list, self.card.show_detail)
        if self._pair:
            self.summary.setText("Working…")
            self._desk.ask(partial(changes.utterances, *self._pair, self.query()), self._list)
        else:
            self.list.show_sheet(Sheet("", []))
            self.summary.setText("")
            self.card.say("Transcripts appear when a trained or imported run has finished.")

    def _list(self, found: changes.Found) -> None:
        self._found = found
        self.list.show_sheet(found.sheet)
        self.summary.setText(found.summary)
        if len(found.numbers):
            self.list.setCurrentIndex(self.list.model().index(0, 0))
        else:
            self.card.say("No utterance fits.")

    def _choose(self, place: int) -> None:
        if self._found:
            self._number = int(self._found.numbers[place])
            self._fetch(0)

    def _fetch(self, part: int) -> None:
        if self._pair and self._found:
            systems = list(dict.fromkeys([*self._pair, *self._others]))[:_MOST_ROWS]
            question = partial(words.detail_of, systems, self._pair[1], self._number, part)
            self._desk.ask(question, self.card.show_detail, self.card.say)


class ErrorsTab(QWidget):
    """`wanted` carries a query for the utterances behind a row, and its description."""

    wanted = Signal(object, str)

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk = desk
        self._pair: Pair | None = None
        self._asked: Pair | None = None
        self.speakers = SheetCard("Speakers", sortable=True)
        self.confusions = SheetCard("Top confusions", sortable=True)
        self.setLayout(row(self.speakers, self.confusions, spacing=12))
        self.speakers.view.opened.connect(self._open_speaker)
        self.confusions.view.opened.connect(self._open_confusion)

    def show_pair(self, pair: Pair | None) -> None:
        self._pair = pair
        if not self.isVisible() or (pair and pair == self._asked):
            return
        self._asked = pair
        self._desk.forget(self._show_speakers, self._show_confusions)
        note = "Working…" if pair else "These appear when a trained or imported run has finished."
        self.speakers.show_sheet(Sheet("Speakers", [], note))
        self.confusions.show_sheet(Sheet("Top confusions", [], note))
        if pair:
            self._desk.ask(partial(changes.speakers, *pair), self._show_speakers)
            self._desk.ask(partial(changes.confusions, *pair), self._show_confusions)

    def showEvent(self, event: QEvent) -> None:
        self.show_pair(self._pair)

    def _show_speakers(self, sheet: Sheet) -> None:
        self.speakers.show_sheet(sheet, _HINT * bool(len(sheet)))

    def _show_confusions(self, sheet: Sheet) -> None:
        self.confusions.show_sheet(sheet, _HINT * bool(len(sheet)))

    def _open_speaker(self, place: int) -> None:
        name = self.speakers.view.sheet.columns[0].shown(place)
        self.wanted.emit(changes.Query(speaker=name), f"Speaker {name}")

    def _open_confusion(self, place: int) -> None:
        said, heard = (each.shown(place) for each in self.confusions.view.sheet.columns[:2])
        both = f"“{said}” heard as “{heard}”"
        told = both if said and heard else f"“{said}” deleted" if said else f"“{heard}” inserted"
        self.wanted.emit(changes.Query(confusion=(said, heard)), f"\u200e{told}")
