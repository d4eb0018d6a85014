"""What an empty workspace shows: what Hearwood is for, and the ways to begin."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QLabel, QWidget

from hearwood.gui.widgets import PAGE_MARGINS, button, column, label, panel, row
from hearwood.resources import ICON

Action = Callable[[], None]


def logo(size: int) -> QLabel:
    picture = label()
    picture.setPixmap(QIcon(str(ICON)).pixmap(size))
    return picture


def welcome_page(run_demo: Action, set_up: Action, open_toml: Action) -> QWidget:
    offers = row(
        _offer(
            "See it work",
            "Train an ensemble on a small, synthetic travel-booking corpus. It takes a minute or "
            "two, and needs no download.",
            button("Run the demo", run_demo, "primary"),
        ),
        _offer(
            "Use your own speech",
            "Point at a training set and a test set. A lexicon and a language model are optional.",
            button("New experiment", set_up),
        ),
        _offer(
            "Open an experiment",
            "Fill in the form from a TOML file, the same one that the command line runs.",
            button("Open TOML…", open_toml),
        ),
        spacing=14,
    )
    title = label("Welcome to Hearwood", "title")
    purpose = label(
        "Train an ensemble of speech recognisers, and watch its word error rate round by round.",
        "muted",
        wrap=True,
    )
    picture = logo(64)
    for each in (picture, title, purpose):
        each.setAlignment(Qt.AlignmentFlag.AlignCenter)
    body = panel(column(None, picture, 6, title, purpose, 20, offers, None, 40))
    body.setMaximumWidth(820)
    centred = row(None, body, None)
    centred.setStretchFactor(body, 100)
    return panel(centred, margins=PAGE_MARGINS)


def _offer(title: str, text: str, action: QWidget) -> QWidget:
    words = label(text, "muted", wrap=True)
    words.setAlignment(Qt.AlignmentFlag.AlignTop)
    layout = column(label(title, "heading"), words, 8, action)
    layout.setStretchFactor(words, 1)
    return panel(layout, "card", (18, 16, 18, 18))
