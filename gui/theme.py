"""The window's colours, light and dark, and the style sheet made from them."""

from dataclasses import asdict, dataclass
from string import Template

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

from hearwood.storage.runs import Status


@dataclass(frozen=True)
class Colours:
    page: str
    sidebar: str
    card: str
    line: str
    outline: str
    text: str
    muted: str
    accent: str
    on_accent: str
    selected: str
    busy: str
    warning: str
    error: str
    error_ground: str
    # After Okabe and Ito's colour-blind-safe palette.
    curves: tuple[str, ...]

    def of_status(self, status: Status) -> str:
        return {
            Status.RUNNING: self.busy,
            Status.FINISHED: self.accent,
            Status.FAILED: self.error,
            Status.INTERRUPTED: self.warning,
        }.get(status, self.muted)


LIGHT = Colours(
    page="#f6f7f5",
    sidebar="#eceeea",
    card="#ffffff",
    line="#dfe2dd",
    outline="#bfc5be",
    text="#1d2421",
    muted="#5d6762",
    accent="#1f6f54",
    on_accent="#ffffff",
    selected="#d7e6dd",
    busy="#0a66a3",
    warning="#8f5a00",
    error="#b3261e",
    error_ground="#fcecea",
    curves=("#6b7470", "#e69f00", "#0072b2", "#c2437f", "#009e73", "#d55e00"),
)
DARK = Colours(
    page="#191d1c",
    sidebar="#131615",
    card="#222726",
    line="#323937",
    outline="#4d5753",
    text="#e5eae7",
    muted="#9ca8a2",
    accent="#62c59e",
    on_accent="#0c2119",
    selected="#26392f",
    busy="#6cbcf0",
    warning="#e8b75a",
    error="#ff958b",
    error_ground="#3a2321",
    curves=("#aab3ae", "#e69f00", "#56b4e9", "#e58bbd", "#2fc49b", "#f0e442"),
)
LOOKS = {"Light": LIGHT, "Dark": DARK}

# A rule that names no class is tried on every widget, which slows a change of theme.
_STYLE_SHEET = Template("""
QLabel[role=title] { font-size: ${title}pt; font-weight: 600; }
QLabel[role=figure] { font-size: ${figure}pt; font-weight: 600; color: $accent; }
QLabel[role=heading], QCheckBox[role=heading] { font-size: ${heading}pt; font-weight: 600; }
QLabel[role=muted] { color: $muted; }
QLabel[role=help] { color: $muted; font-size: ${small}pt; }
QFrame[role=sidebar] { background: $sidebar; border-right: 1px solid $line; }
QFrame[role=footer] { background: $card; border-top: 1px solid $line; }
QFrame[role=card] { background: $card; border: 1px solid $line; border-radius: 8px; }
QAbstractScrollArea[role] { background: transparent; border: none; }
QTextEdit[role=problem] { color: $error; }
QTextEdit[role=alert] { color: $error; background: $error_ground; border-radius: 6px; }
QTextEdit[role=notice] { background: $selected; border-radius: 6px; }

QPushButton {
    background: $card; border: 1px solid $outline; border-radius: 6px; padding: 6px 14px;
    outline: none;
}
QPushButton:hover, QPushButton:checked { background: $selected; }
QPushButton:focus { border-color: $accent; }
QPushButton[role=primary] {
    background: $accent; border-color: $accent; color: $on_accent; font-weight: 600;
}
QPushButton[role=primary]:hover, QPushButton[role=primary]:focus { border-color: $text; }
QPushButton[role=quiet], QPushButton[role=switch] {
    background: transparent; border-color: transparent; padding: 4px 10px;
}
QPushButton[role=quiet] { color: $accent; }
QPushButton[role=switch] { color: $muted; }
QPushButton[role=switch]:checked { background: $selected; color: $text; }
QPushButton[role=quiet]:hover, QPushButton[role=switch]:hover { border-color: $outline; }
QPushButton[role=quiet]:focus, QPushButton[role=switch]:focus { border-color: $accent; }
QPushButton:disabled, QPushButton[role=primary]:disabled {
    background: transparent; border-color: $line; color: $outline;
}

QPushButton[role=place] {
    background: transparent; border-color: transparent; text-align: left; padding: 6px 9px;
}
QPushButton[role=place]:hover { background: $page; }
QPushButton[role=place]:checked { background: $selected; font-weight: 600; }
QPushButton[role=place]:focus { border-color: $accent; }
QPushButton::menu-indicator { width: 0; }
QMenu { background: $card; border: 1px solid $outline; padding: 4px; }
QMenu::item { padding: 6px 18px; border-radius: 4px; }
QMenu::item:selected { background: $selected; color: $text; }
QMenu::item:disabled { color: $outline; }
QLabel[role=drop] {
    background: $selected; color: $accent; border: 2px dashed $accent; border-radius: 12px;
    font-size: ${title}pt;
}

QLineEdit, QComboBox, QDialog QPlainTextEdit {
    background: $card; border: 1px solid $outline; border-radius: 6px; padding: 5px 8px;
}
QLineEdit:focus, QComboBox:focus, QDialog QPlainTextEdit:focus { border-color: $accent; }
QLineEdit:disabled, QComboBox:disabled { border-color: $line; }
[invalid=true] QLineEdit, [invalid=true] QComboBox { border-color: $error; }
QComboBox[role=choice] { combobox-popup: 0; }
QComboBox[role=choice]::drop-down { border: none; width: 24px; }
QComboBox QAbstractItemView { background: $card; border: 1px solid $outline; outline: none; }
QComboBox QAbstractItemView::item { padding: 5px; }
QComboBox QAbstractItemView::item:selected { background: $selected; color: $text; }
QCheckBox::indicator {
    width: 14px; height: 14px; background: $card; border: 1px solid $muted; border-radius: 4px;
}
QCheckBox::indicator:checked { background: $accent; border-color: $accent; }

QProgressBar { background: $line; border: none; border-radius: 3px; max-height: 6px; }
QProgressBar::chunk { background: $busy; border-radius: 3px; }
QProgressBar::chunk:disabled { background: $outline; }
QTableView[role] { outline: none; }
QTableView[role]::item { border-bottom: 1px solid $line; padding: 0 6px; }
QTableView[role]::item:selected { background: $selected; color: $text; }
QTableView[role] QHeaderView { background: transparent; }
QTableView[role] QHeaderView::section {
    background: transparent; color: $muted; border: none; border-bottom: 1px solid $outline;
    padding: 5px 8px;
}
QSplitter::handle { background: transparent; }
QScrollBar { background: transparent; }
QScrollBar:vertical { width: 10px; }
QScrollBar:horizontal { height: 10px; }
QScrollBar::handle { background: $outline; border-radius: 3px; margin: 2px; }
QScrollBar::handle:vertical { min-height: 24px; }
QScrollBar::handle:horizontal { min-width: 24px; }
QScrollBar::add-line, QScrollBar::sub-line { width: 0; height: 0; }
QScrollBar::add-page, QScrollBar::sub-page { background: transparent; }
QToolTip { background: $card; color: $text; border: 1px solid $outline; padding: 4px; }
""")


def current() -> Colours:
    """Return the colours in use, for widgets that paint themselves."""
    return DARK if QApplication.palette().window().color().lightness() < 128 else LIGHT


def choose(app: QApplication, look: str) -> None:
    """Take one of `LOOKS`. Any other name follows the desktop, now and whenever that changes."""
    app.setProperty("look", look)
    dark = app.styleHints().colorScheme() is Qt.ColorScheme.Dark
    colours = LOOKS.get(look, DARK if dark else LIGHT)
    if not app.styleSheet():
        apply(app, colours)
    elif colours is not current():
        # Two short steps, with nothing drawn between them, leave the window free to answer.
        _allow_drawing(app, False)
        _unstyle(app, colours)
        QTimer.singleShot(5, app, lambda: _restyle(app))


def apply(app: QApplication, colours: Colours) -> None:
    _unstyle(app, colours)
    _restyle(app)


def _unstyle(app: QApplication, colours: Colours) -> None:
    role = QPalette.ColorRole
    palette = QPalette(QColor(colours.card), QColor(colours.page))
    for colour, roles in (
        (colours.card, [role.Base]),
        (colours.page, [role.AlternateBase]),
        (colours.muted, [role.PlaceholderText]),
        (colours.accent, [role.Highlight, role.Accent]),
        (colours.on_accent, [role.HighlightedText]),
        (colours.text, [role.WindowText, role.Text, role.ButtonText]),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(colours.muted))
    app.setPalette(palette)
    # Replacing one style sheet by another takes five times as long as going by way of none.
    app.setStyleSheet("")


def _restyle(app: QApplication) -> None:
    scales = {"small": 0.92, "heading": 1.12, "title": 1.6, "figure": 2.2}
    sizes = {name: round(scale * app.font().pointSizeF(), 1) for name, scale in scales.items()}
    app.setStyleSheet(_STYLE_SHEET.substitute(asdict(current()) | sizes))
    QTimer.singleShot(5, app, lambda: _allow_drawing(app, True))


def _allow_drawing(app: QApplication, allowed: bool) -> None:
    for window in app.topLevelWidgets():
        window.setUpdatesEnabled(allowed)
