"""Small parts that the pages share. None of them reads its text as HTML."""

import html
from collections.abc import Callable, Mapping
from typing import TypeVar

from PySide6.QtCore import QEvent, QPointF, QSize, QSizeF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen, QWheelEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QButtonGroup,
    QCheckBox,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QSizePolicy,
    QStyledItemDelegate,
    QTextEdit,
    QVBoxLayout,
    QWidget,
)

from hearwood.gui import theme

W = TypeVar("W", bound=QWidget)
# In a row or a column, None is a gap that takes up the spare room, and a number is a fixed gap.
Part = QWidget | QLayout | int | None
PAGE_MARGINS = (24, 18, 24, 20)


def styled(widget: W, role: str) -> W:
    """Give a widget one of the style sheet's roles."""
    widget.setProperty("role", role)
    return widget


def label(text: str = "", role: str = "", *, wrap: bool = False) -> QLabel:
    return styled(QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap), role)


def button(text: str, pressed: Callable[[], object], role: str = "") -> QPushButton:
    widget = styled(QPushButton(text), role)
    # The focus ring is for those who steer by keyboard.
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    widget.setAutoDefault(False)
    widget.clicked.connect(lambda: pressed())
    return widget


def plain_tooltip(text: str) -> str:
    """Escape text for a tooltip, which has no plain mode and would guess at markup."""
    return f'<p style="white-space: pre">{html.escape(text)}</p>' if text else ""


def row(*parts: Part, spacing: int = 8) -> QBoxLayout:
    return _filled(QHBoxLayout(), parts, spacing)


def column(*parts: Part, spacing: int = 8) -> QBoxLayout:
    return _filled(QVBoxLayout(), parts, spacing)


def panel(
    layout: QLayout, role: str = "", margins: tuple[int, int, int, int] = (0, 0, 0, 0)
) -> QFrame:
    frame = styled(QFrame(), role)
    layout.setContentsMargins(*margins)
    frame.setLayout(layout)
    return frame


def card(layout: QLayout) -> QFrame:
    return panel(layout, "card", (16, 12, 16, 12))


def paint_empty(viewport: QWidget, text: str) -> None:
    """Say, in a list or a table, why it has no rows."""
    with QPainter(viewport) as painter:
        painter.setPen(QColor(theme.current().muted))
        placing = Qt.AlignmentFlag.AlignHCenter | Qt.TextFlag.TextWordWrap
        painter.drawText(viewport.rect().adjusted(10, 24, -10, 0), placing, text)


def _stroke(widget: QWidget, colour: str, width: float, *points: tuple[float, float]) -> None:
    with QPainter(widget) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(QColor(colour), width))
        painter.drawPolyline([QPointF(*each) for each in points])


def _filled(layout: QBoxLayout, parts: tuple[Part, ...], spacing: int) -> QBoxLayout:
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(spacing)
    for part in parts:
        match part:
            case QWidget():
                layout.addWidget(part)
            case QLayout():
                layout.addLayout(part)
            case int():
                layout.addSpacing(part)
            case None:
                layout.addStretch(1)
    return layout


class Line(QLabel):
    """One line that gives way when room is short. The whole of it is then in its tooltip."""

    def __init__(self, text: str = "", role: str = "") -> None:
        super().__init__(text, textFormat=Qt.TextFormat.PlainText)
        styled(self, role)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    def sizeHint(self) -> QSize:
        return QSize(40, self.fontMetrics().height() + 2)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def paintEvent(self, event: QPaintEvent) -> None:
        whole = " ".join(self.text().splitlines())
        shown = self.fontMetrics().elidedText(whole, Qt.TextElideMode.ElideMiddle, self.width())
        self.setToolTip("" if shown == whole else plain_tooltip(self.text()))
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), shown)


class Message(QTextEdit):
    """Text to read and copy. It wraps even inside a path, and hides while it has nothing to say."""

    _MOST_LINES = 7

    def __init__(self, role: str) -> None:
        super().__init__(readOnly=True)
        styled(self, role)
        self._text = ""
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.document().setDocumentMargin(0 if role == "problem" else 10)
        self.document().documentLayout().documentSizeChanged.connect(self._fit)
        # The text is measured only once it shows, and the page should not jump meanwhile.
        self._fit(QSizeF(0, self.fontMetrics().height() + 2 * self.document().documentMargin()))
        self.hide()

    def say(self, text: str) -> None:
        if text != self._text:
            self._text = text
            self.setPlainText(text)
            self.setVisible(bool(text))

    def _fit(self, size: QSizeF) -> None:
        most = self._MOST_LINES * self.fontMetrics().height() + 2 * self.document().documentMargin()
        scrolls, policy = size.height() > most, Qt.ScrollBarPolicy
        self.setVerticalScrollBarPolicy(
            policy.ScrollBarAsNeeded if scrolls else policy.ScrollBarAlwaysOff
        )
        self.setFixedHeight(round(min(size.height(), most)))


class Choice(QComboBox):
    """A drop-down list that does not change when the page scrolls under the pointer."""

    def __init__(self) -> None:
        super().__init__()
        styled(self, "choice")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        # The default delegate ignores the style sheet.
        self.setItemDelegate(QStyledItemDelegate(self))

    def showPopup(self) -> None:
        # Otherwise the list keeps the margins of an unstyled menu, which cut its last row.
        self.changeEvent(QEvent(QEvent.Type.StyleChange))
        super().showPopup()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        x, y = self.width() - 15, self.height() / 2
        _stroke(self, theme.current().muted, 1.5, (x - 4, y - 2), (x, y + 2), (x + 4, y - 2))


class TickBox(QCheckBox):
    """The style sheet draws the box, as Qt's own is lost on a dark ground; this adds the tick."""

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.isChecked():
            y = self.height() / 2
            _stroke(self, theme.current().on_accent, 2, (4, y), (7, y + 3), (12, y - 3))


class Switch(QWidget):
    """A row of buttons, of which one is down."""

    changed = Signal()

    def __init__(self, labels: Mapping[str, str], chosen: str) -> None:
        super().__init__()
        self.buttons = {
            key: button(text, self.changed.emit, "switch") for key, text in labels.items()
        }
        group = QButtonGroup(self)
        for key, each in self.buttons.items():
            each.setCheckable(True)
            each.setChecked(key == chosen)
            group.addButton(each)
        self.setLayout(row(*self.buttons.values(), spacing=2))

    def chosen(self) -> str:
        return next(key for key, each in self.buttons.items() if each.isChecked())
