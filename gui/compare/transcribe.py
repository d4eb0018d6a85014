"""Transcribing new recordings with a finished run."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import (
    QApplication,
    QDialog,
    QFileDialog,
    QMenu,
    QProgressBar,
    QSplitter,
    QWidget,
)

from hearwood.engine.child import Child
from hearwood.engine.comparison import dictated
from hearwood.engine.comparison.sheets import COUNT, TEXT, Sheet
from hearwood.engine.corpus.audio import AUDIO_SUFFIXES
from hearwood.engine.experiment.report import RECOGNISER
from hearwood.engine.formats.writing import Format
from hearwood.engine.hypotheses import Hypothesis
from hearwood.engine.progress import Cancelled
from hearwood.gui.background import Background
from hearwood.gui.compare.desk import Desk
from hearwood.gui.compare.detail import DetailCard
from hearwood.gui.compare.exporting import ask_where
from hearwood.gui.compare.sheets import SheetView
from hearwood.gui.drops import accept_as_copy
from hearwood.gui.widgets import PAGE_MARGINS, Line, Message, button, column, panel, row
from hearwood.gui.wording import describe_error
from hearwood.storage.runs import Run
from hearwood.storage.workspace import Workspace

_FORMATS = {
    Format.TXT: "All as text",
    Format.CTM: "All as CTM",
    Format.JSON: "All as JSON",
    Format.SRT: "This one as SRT subtitles",
    Format.VTT: "This one as WebVTT subtitles",
    Format.TEXTGRID: "This one as a Praat TextGrid",
}


class TranscribeDialog(QDialog):
    _reported = Signal(str, float)

    def __init__(
        self, workspace: Workspace, background: Background, run: Run, parent: QWidget | None = None
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Transcribe")
        self.setAcceptDrops(True)
        self._background, self._file = background, workspace.run_folder(run.id) / RECOGNISER
        self._child, self._desk = Child(), Desk(self, background)
        self.heard: dict[Path, Hypothesis] = {}
        self._chosen: Path | None = None
        self.add_button = button("Add recordings…", self._pick, "primary")
        self.stop_button = button("Stop", self._child.stop)
        self.copy_button = button("Copy text", self._copy)
        menu = QMenu(self)
        for wanted, title in _FORMATS.items():
            menu.addAction(f"{title}…", partial(self._ask_where, wanted))
        self.save_button = button(
            "Save",
            lambda: menu.popup(self.save_button.mapToGlobal(self.save_button.rect().bottomLeft())),
        )
        self.status, self.alert = Line(role="muted"), Message("alert")
        self._bar = QProgressBar(textVisible=False, maximum=1000)
        self.list = SheetView("Recordings")
        self.card = DetailCard(self._desk, background, plain=True)
        self.card.sound.play_on_space(self.list)
        self.card.say("Drop recordings or a folder of them here: WAV, FLAC, Ogg, MP3 or SPHERE.")
        splitter = QSplitter(Qt.Orientation.Horizontal, childrenCollapsible=False, handleWidth=12)
        self._listing = panel(column(self.list), "card", (10, 12, 10, 10))
        splitter.addWidget(self._listing)
        splitter.addWidget(self.card)
        splitter.setSizes([2800, 6200])
        actions = self.add_button, self.stop_button, self.status, self.copy_button, self.save_button
        heading = Line(f"Transcribe with {run.name}", "title")
        layout = column(heading, row(*actions), self._bar, self.alert, spacing=10)
        layout.addWidget(splitter, 1)
        layout.setContentsMargins(*PAGE_MARGINS)
        self.setLayout(layout)
        self.resize(960, 560)
        self._reported.connect(self._show_progress)
        self.list.chosen.connect(self._choose)
        self.card.part_wanted.connect(self._show_part)
        self._desk.failed.connect(self.alert.say)
        self.finished.connect(self._end)
        self.destroyed.connect(partial(Child.stop, self._child))
        self._settle("")

    def transcribe(self, paths: Sequence[Path]) -> None:
        """Take recordings, and folders of them."""
        name = "hearwood.dictation:transcribe"
        call = self._child.job(name, self._file, paths, report=self._reported.emit)

        def job() -> dict[Path, Hypothesis | str]:
            with suppress(Cancelled):
                return dict(call())
            return {}

        def failed(error: Exception) -> None:
            self._settle("")
            self.alert.say(describe_error(error))

        self.alert.say("")
        self._settle("Starting…", busy=True)
        self._background.run(job, self._receive, failed)

    def save(self, wanted: Format, path: Path) -> None:
        alone = self._chosen if wanted.holds_one_recording else None
        heard = {alone: self.heard[alone]} if alone else self.heard
        saving = partial(dictated.write, heard, wanted, path)
        self._desk.ask(saving, lambda _: self.status.setText(f"Saved {path}"))

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if self.add_button.isEnabled():
            accept_as_copy(event)

    def dropEvent(self, event: QDropEvent) -> None:
        self.transcribe(list(map(Path, accept_as_copy(event))))

    def _pick(self) -> None:
        endings = " ".join(f"*{suffix}" for suffix in dict.fromkeys(AUDIO_SUFFIXES))
        kinds = f"Recordings ({endings});;All files (*)"
        if names := QFileDialog.getOpenFileNames(self, "Add recordings", "", kinds)[0]:
            self.transcribe(list(map(Path, names)))

    def _show_progress(self, stage: str, done: float) -> None:
        if self.stop_button.isVisibleTo(self):
            self.status.setText(f"{stage}…" if stage else self.status.text())
            self._bar.setValue(max(self._bar.value(), round(1000 * done)))

    def _receive(self, found: dict[Path, Hypothesis | str]) -> None:
        new = {path: each for path, each in found.items() if not isinstance(each, str)}
        self.heard |= new
        self.alert.say("\n".join(each for each in found.values() if isinstance(each, str)))
        self._settle(f"Transcribed {len(new):,} of {len(found):,}." if found else "Stopped.")
        if new:
            rows = [(path.name, len(each.words)) for path, each in self.heard.items()]
            self.list.show_sheet(Sheet.of("", [("Recording", TEXT), ("Words", COUNT)], rows))
            self.list.selectRow(list(self.heard).index(next(iter(new))))

    def _settle(self, news: str, busy: bool = False) -> None:
        self.status.setText(news)
        self.add_button.setEnabled(not busy)
        self._bar.setValue(0)
        self._listing.setVisible(bool(self.heard))
        for widget in (self.stop_button, self._bar):
            widget.setVisible(busy)
        for widget in (self.copy_button, self.save_button):
            widget.setEnabled(bool(self.heard))

    def _choose(self, place: int) -> None:
        self._chosen = list(self.heard)[place]
        self._show_part(0)

    def _show_part(self, part: int) -> None:
        if self._chosen:
            self.card.show_detail(dictated.detail_of(self._chosen, self.heard[self._chosen], part))

    def _copy(self) -> None:
        if self._chosen:
            QApplication.clipboard().setText(" ".join(self.heard[self._chosen].words))

    def _ask_where(self, wanted: Format) -> None:
        if self._chosen:
            alone = wanted.holds_one_recording or len(self.heard) == 1
            # The recording's own stem is where its true transcript lies.
            stem = self._chosen.stem if alone else "transcripts"
            usual = self._chosen.with_name(f"{stem}.heard.{wanted}")
            ask_where(self, _FORMATS[wanted], usual, partial(self.save, wanted))

    def _end(self) -> None:
        self._child.stop()
        self._desk.stop()
