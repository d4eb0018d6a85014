"""A button that fetches a download, shows how far it is, and then offers it."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QProgressBar, QWidget

from hearwood.engine.setup.catalogue import Download
from hearwood.gui.setup.errands import Errands
from hearwood.gui.widgets import Line, button, column
from hearwood.storage.workspace import Workspace


class DownloadButton(QWidget):
    """`ready` carries the download's settings by dotted keys, and `failed` the cause."""

    ready = Signal(object)
    failed = Signal(str)

    def __init__(
        self, download: Download, workspace: Workspace, texts: tuple[str, str], role: str = ""
    ) -> None:
        """`texts` are the button's before the download and after it."""
        super().__init__()
        self._download, self._home, self._texts = download, workspace.folder, texts
        self._errands = Errands(self)
        self._errands.progressed.connect(self._show_progress)
        self.button = button("", self._press, role)
        self._bar, self._stage = QProgressBar(textVisible=False), Line(role="help")
        self.setLayout(column(self._stage, self._bar, self.button, spacing=4))
        self._show_state()

    def showEvent(self, event: object) -> None:
        self._show_state()

    def _press(self) -> None:
        self.failed.emit("")
        if self._errands.busy:
            self._errands.cancel()
        elif self._download.folder(self._home).exists():
            self._finish(None)
        else:
            arguments = self._download, self._home
            self._errands.send("downloads:fetch", *arguments, done=self._finish, failed=self._fail)
            self._show_progress("Connecting…", 0)
        self._show_state()

    def _finish(self, _: None) -> None:
        self._show_state()
        # Whoever went elsewhere in the meantime is not pulled back.
        if self.isVisible():
            self.ready.emit(self._download.settings(self._home))

    def _fail(self, cause: str) -> None:
        self._show_state()
        self.failed.emit(cause)

    def _show_progress(self, stage: str, share: float) -> None:
        self._stage.setText(stage)
        self._bar.setValue(round(100 * share))

    def _show_state(self) -> None:
        busy, (before, after) = self._errands.busy, self._texts
        self._bar.setVisible(busy)
        self._stage.setVisible(busy)
        if self._download.folder(self._home).exists() and not busy:
            self.button.setText(after)
        else:
            self.button.setText("Cancel" if busy else f"{before} ({self._download.megabytes} MB)")
