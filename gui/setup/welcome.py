"""The first screen: what Hearwood is for, and the ways to begin."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QFrame, QLabel, QScrollArea, QSizePolicy, QWidget

from hearwood.engine.experiment.settings import Experiment
from hearwood.engine.setup.catalogue import AN4, ENGLISH_LEXICON, MINI_LIBRISPEECH, Download
from hearwood.engine.setup.nesting import changed
from hearwood.gui.schema import sections_of
from hearwood.gui.setup.download_button import DownloadButton
from hearwood.gui.setup.paths import Picker
from hearwood.gui.widgets import PAGE_MARGINS, Message, button, column, label, panel, row
from hearwood.resources import ICON
from hearwood.storage.runs import Kind
from hearwood.storage.workspace import Workspace

_WIDEST = 1040
_IDLE_MS = 300


def logo(size: int) -> QLabel:
    picture = label()
    picture.setPixmap(QIcon(str(ICON)).pixmap(size))
    return picture


class WelcomePage(QScrollArea):
    """`chosen` carries a kind and its settings, and `path_chosen` a path that tells its own."""

    demo_wanted = Signal()
    chosen = Signal(str, object)
    path_chosen = Signal(object)

    def __init__(
        self,
        workspace: Workspace,
        downloads: Sequence[Download] = (AN4, MINI_LIBRISPEECH, ENGLISH_LEXICON),
    ) -> None:
        super().__init__(widgetResizable=True)
        self.alert = Message("alert")
        self.downloads = {
            each.name: DownloadButton(each, workspace, ("Download", "Use it")) for each in downloads
        }
        for each in self.downloads.values():
            each.ready.connect(self._set_up)
            each.failed.connect(self.alert.say)
        demo = _offer(
            "The demo",
            "Synthetic travel bookings. It needs no download, and takes a minute or two.",
            button("Run the demo", self.demo_wanted.emit, "primary"),
        )
        public = (_offer(x.title, x.description, self.downloads[x.name]) for x in downloads)
        purpose = "Train ensembles of speech recognisers, watch them learn, and compare them."
        words = column(label("Welcome to Hearwood", "title"), label(purpose, "muted"), spacing=2)
        others = row(
            label("You can also drop a folder or a file anywhere on this window.", "muted"),
            None,
            button("Open TOML…", lambda: self._open(Picker.experiment(self)), "quiet"),
            button("Blank form", lambda: self._set_up({}), "quiet"),
        )
        layout = column(
            *(None, row(logo(52), words, None, spacing=14), 18),
            *(label("Start with your own data", "heading"), row(*self._own(), spacing=12), others),
            *(14, label("Or with data that is ready", "heading"), row(demo, *public, spacing=12)),
            *(self.alert, None),
        )
        body = panel(layout)
        body.setMaximumWidth(_WIDEST)
        centred = row(None, body, None, spacing=0)
        centred.setStretchFactor(body, 1000)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setWidget(panel(centred, margins=PAGE_MARGINS))
        # Reading the schema while this page is being read lets the form open sooner.
        QTimer.singleShot(_IDLE_MS, self, lambda: sections_of(Experiment))

    def _own(self) -> list[QWidget]:
        return [
            _offer(
                "Recordings",
                "A folder of audio files, each with its words in a .txt file of the same name. "
                "Kaldi, Common Voice and other corpora work too.",
                button("Choose a folder…", self._pick_recordings, "primary"),
            ),
            _offer(
                "A text",
                "Grow a random forest language model from a sentence a line, and see its "
                "perplexity beside Kneser-Ney's.",
                button("Choose a text…", self._pick_text),
            ),
            _offer(
                "Other recognisers' output",
                "Score, compare and combine transcripts from Whisper, Kaldi, ESPnet or any other "
                "system.",
                button("Import…", lambda: self.chosen.emit(Kind.IMPORTED, {})),
            ),
        ]

    def _set_up(self, settings: Mapping[str, str]) -> None:
        self.chosen.emit(Kind.ACOUSTIC, changed({}, settings))

    def _pick_recordings(self) -> None:
        self._open(Picker.folder(self, "Choose a folder of recordings"))

    def _pick_text(self) -> None:
        if paths := Picker.files(self, "Choose a text"):
            self.chosen.emit(Kind.LANGUAGE, {"text": paths})

    def _open(self, paths: list[str]) -> None:
        for path in paths:
            self.path_chosen.emit(Path(path))


def _offer(title: str, text: str, action: QWidget) -> QWidget:
    words = label(text, "muted", wrap=True)
    words.setAlignment(Qt.AlignmentFlag.AlignTop)
    layout = column(label(title, "heading"), words, 4, action, spacing=6)
    layout.setStretchFactor(words, 1)
    offer = panel(layout, "card", (16, 14, 16, 16))
    # Cards share their row equally, whatever their words.
    offer.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    offer.setMinimumWidth(170)
    return offer
