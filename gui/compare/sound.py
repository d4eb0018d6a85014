"""A recording's waveform and spectrogram, and playing it where there is a sound device."""

import threading
from functools import partial

import numpy as np
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent, QPen, QShortcut
from PySide6.QtWidgets import QWidget

from hearwood.engine.arrays import Floats
from hearwood.engine.comparison.clips import Clip, Source, clip_of
from hearwood.engine.comparison.words import Cell
from hearwood.engine.formats.transcript import Span
from hearwood.gui import theme
from hearwood.gui.background import Background
from hearwood.gui.compare.desk import Desk
from hearwood.gui.widgets import Line, button, column, row

_MARGIN_S = 0.04  # around a word, since its edges are only roughly known
_LEAD_IN_S = 1.0
_WAVE, _SPECTRUM = 40, 72  # pixels
_DEVICE = threading.Lock()


def play(samples: Floats, rate: int) -> None:
    """Start a sound, in place of any other. Raises OSError if there is no way to."""
    try:
        import sounddevice  # type: ignore[import-untyped]  # It raises without PortAudio.
    except OSError:
        raise OSError("No sound: PortAudio is missing (on Debian, libportaudio2).") from None
    try:
        with _DEVICE:
            sounddevice.play(samples, rate)
    except sounddevice.PortAudioError:
        raise OSError("No sound: no device can play this.") from None


class _Picture(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setFixedHeight(_WAVE + _SPECTRUM)
        self.clip: Clip | None = None
        self.marked: Span | None = None

    def paintEvent(self, event: QPaintEvent) -> None:
        if not (clip := self.clip):
            return
        colours, width = theme.current(), self.width()
        height, frames = clip.spectrogram.shape
        image = QImage(clip.spectrogram.data, frames, height, frames, QImage.Format.Format_Indexed8)
        faint, strong = (list(bytes.fromhex(c[1:])) for c in (colours.page, colours.text))
        shades = np.linspace(faint, strong, 256).astype(int) @ [1 << 16, 1 << 8, 1] | 0xFF << 24
        image.setColorTable(shades.tolist())
        starts = np.arange(width) * len(clip.envelope) // width
        lows, highs = (
            (_WAVE / 2 * (1 - 0.9 * pick.reduceat(edge, starts))).tolist()
            for pick, edge in zip((np.minimum, np.maximum), clip.envelope.T, strict=True)
        )
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(QRectF(0, _WAVE, width, _SPECTRUM), image)
            painter.setPen(QPen(QColor(colours.accent), 1))
            painter.drawLines(list(map(QLineF, range(width), lows, range(width), highs)))
            if self.marked and clip.end > clip.start:
                left, right = (
                    width * (t - clip.start) / (clip.end - clip.start) for t in self.marked
                )
                tint = QColor(colours.busy)
                painter.setPen(tint)
                tint.setAlphaF(0.2)
                painter.setBrush(tint)
                painter.drawRect(QRectF(left, 0, right - left, self.height() - 1))


class Sound(QWidget):
    def __init__(self, desk: Desk, background: Background, beside: QWidget) -> None:
        super().__init__()
        self._desk, self._background = desk, background
        self._source: Source | None = None
        self.picture, self.status = _Picture(), Line(role="help")
        self.play_button = button("Play", self.play_all, "quiet")
        self.play_button.setToolTip("Space")
        self.setLayout(column(self.picture, row(self.play_button, self.status, beside), spacing=2))

    def play_on_space(self, widget: QWidget) -> None:
        key = QShortcut(Qt.Key.Key_Space, widget, context=Qt.ShortcutContext.WidgetShortcut)
        key.activated.connect(self.play_all)

    def show_source(self, source: Source | None, start: float = 0) -> None:
        self._source, self.picture.marked = source, None
        self._desk.forget(self._show)
        self.play_button.setEnabled(False)
        if source:
            self._desk.ask(partial(clip_of, source, start - _LEAD_IN_S), self._show, self._lack)
        else:
            self._lack("No recording is known for this utterance.")

    def play_all(self) -> None:
        if (clip := self.picture.clip) and self.play_button.isEnabled():
            self._play(clip.samples, clip.rate)

    def play_word(self, cell: Cell) -> None:
        clip = self.picture.clip
        if not (clip and self._source):
            return
        if not cell.span:
            self.status.setText("No system gave a time for this word.")
            return
        ready = self.play_button.isEnabled()
        if not (ready and clip.start <= cell.span[0] and min(cell.span[1], clip.whole) <= clip.end):
            self.show_source(self._source, cell.span[0])
            self.picture.marked = cell.span
            return
        self.picture.marked = cell.span
        self._show(clip)

    def _show(self, clip: Clip) -> None:
        self.picture.clip = clip
        self.picture.show()
        self.picture.update()
        self.play_button.show()
        self.play_button.setEnabled(True)
        whole = f"{clip.whole:.1f} s"
        if clip.end - clip.start < clip.whole - 0.1:
            whole = f"{clip.start:.0f} to {clip.end:.0f} s of {whole}"
        self.status.setText(f"{whole}, up to {clip.rate / 2000:g} kHz. Click a word to hear it.")
        if span := self.picture.marked:
            self._play(clip.between(span[0] - _MARGIN_S, span[1] + _MARGIN_S), clip.rate)

    def _lack(self, why: str) -> None:
        self.picture.clip = None
        self.picture.hide()
        self.play_button.hide()
        self.status.setText(why)

    def _play(self, samples: Floats, rate: int) -> None:
        def failed(error: Exception) -> None:
            self.status.setText(str(error))

        if len(samples):
            self._background.run(partial(play, samples, rate), lambda _: None, failed)
