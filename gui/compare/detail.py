"""One utterance: its sound, its words and the members' votes."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QScrollArea

from hearwood.engine.comparison.words import Cell, Detail, Grid
from hearwood.engine.scoring.alignment import DELETED, INSERTED, SUBSTITUTED
from hearwood.gui.background import Background
from hearwood.gui.compare.desk import Desk
from hearwood.gui.compare.grid import MEANINGS, WordGrid
from hearwood.gui.compare.sound import Sound
from hearwood.gui.widgets import Line, button, column, label, panel, row, styled


class DetailCard(QFrame):
    """With `plain`, the words are one system's, with their confidences and no reference."""

    part_wanted = Signal(int)

    def __init__(self, desk: Desk, background: Background, plain: bool = False) -> None:
        super().__init__()
        styled(self, "card")
        self.detail: Detail | None = None
        self.title, self._place = Line(role="heading"), label(role="muted")
        self.earlier = button("Earlier", lambda: self._turn(-1), "quiet")
        self.later = button("Later", lambda: self._turn(1), "quiet")
        self._pager = panel(row(self.earlier, self._place, self.later))
        self.transcripts = WordGrid("Transcripts", confidences=plain)
        self.votes = WordGrid("Votes", confidences=True)
        self._votes_title = Line(role="heading")
        key = WordGrid("Key to the colours")
        kinds = (SUBSTITUTED, DELETED, INSERTED)
        key.show_grid(Grid([""], [[Cell(MEANINGS[kind], kind)] for kind in kinds], False))
        key.setEnabled(False)
        key.setFixedWidth(key.fontMetrics().horizontalAdvance("substituted deleted inserted") + 56)
        self.sound = Sound(desk, background, key)
        key.setVisible(not plain)
        about = (
            "Tinted votes won. A bar shows a member’s confidence, and a dash a vote for no word."
        )
        self._voting = panel(
            column(6, self._votes_title, self.votes, Line(about, "help"), spacing=4)
        )
        self._words = styled(QScrollArea(widgetResizable=True), "words")
        words = panel(column(self.transcripts, self._voting, None))
        self._words.setWidget(words)
        words.setAutoFillBackground(False)
        self._body = panel(column(self.sound, self._words, spacing=4))
        self._problem = label(role="muted", wrap=True)
        layout = column(row(self.title, self._pager), self._problem, spacing=4)
        layout.addWidget(self._body, 1000)
        layout.addStretch(1)
        layout.setContentsMargins(16, 12, 16, 12)
        self.setLayout(layout)
        for grid in (self.transcripts, self.votes):
            grid.picked.connect(self.sound.play_word)
            self.sound.play_on_space(grid)
        self.say("")

    def say(self, text: str) -> None:
        """Show a message in place of an utterance."""
        self.detail = None
        self._problem.setText(text)
        self._problem.show()
        for each in (self.title, self._pager, self._body):
            each.hide()

    def show_detail(self, detail: Detail) -> None:
        self.detail = detail
        speaker = detail.speaker not in ("", detail.id) and f"\u200e  ·  speaker {detail.speaker}"
        self.title.setText(detail.id + (speaker or ""))
        self._place.setText(f"Part {detail.part + 1} of {detail.parts}")
        self.earlier.setEnabled(detail.part > 0)
        self.later.setEnabled(detail.part < detail.parts - 1)
        self._pager.setVisible(detail.parts > 1)
        self._problem.hide()
        self.title.show()
        self._body.show()
        self.transcripts.show_grid(detail.transcripts)
        self._voting.setVisible(detail.votes is not None)
        if detail.votes:
            self._votes_title.setText(f"Votes in the ROVER network of {detail.run}")
            self.votes.show_grid(detail.votes)
        self._words.verticalScrollBar().setValue(0)
        starts = (own[0].span[0] for own in detail.transcripts.columns if own[0].span)
        self.sound.show_source(detail.source, next(starts, 0) if detail.part else 0)

    def _turn(self, way: int) -> None:
        if self.detail:
            self.part_wanted.emit(self.detail.part + way)
