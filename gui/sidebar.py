"""The side of the window: the ways to its pages, and the list of runs."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import Signal
from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QFrame, QMenu

from hearwood.gui import theme
from hearwood.gui.monitor import Snapshot
from hearwood.gui.run_list import RunList
from hearwood.gui.setup.welcome import logo
from hearwood.gui.watch.orders import IN_HAND
from hearwood.gui.widgets import Line, button, column, label, row, styled
from hearwood.storage.workspace import Workspace

_FOLLOWING = "As the desktop"


class Sidebar(QFrame):
    """`places` gives each page's title its shortcut and what shows it. The first stands out."""

    look_chosen = Signal(str)

    def __init__(
        self, workspace: Workspace, look: str, places: Mapping[str, tuple[str, Callable[[], None]]]
    ) -> None:
        super().__init__()
        styled(self, "sidebar")
        self.places = {}
        for number, (title, (keys, show)) in enumerate(places.items()):
            self.places[title] = each = button(title, show, "place" if number else "primary")
            each.setCheckable(number > 0)
            each.setToolTip(keys)
        new, *others = self.places.values()
        self.run_list = RunList()
        self.reassurance = label("Runs go on when the window is closed.", "help", wrap=True)
        self.reassurance.hide()
        self.looks = QActionGroup(self)
        menu = QMenu(self)
        for title in (_FOLLOWING, *theme.LOOKS):
            action = self.looks.addAction(menu.addAction(title))
            action.setCheckable(True)
            action.setChecked(title in (look, _FOLLOWING))
        self.looks.triggered.connect(lambda action: self.look_chosen.emit(action.text()))
        theme_button = button("Theme", lambda: None, "quiet")
        theme_button.setMenu(menu)
        layout = column(
            row(logo(26), label("Hearwood", "heading"), None),
            8,
            new,
            column(*others, spacing=1),
            4,
            row(10, label("Runs", "help")),
            self.run_list,
            self.reassurance,
            row(Line(str(workspace.folder), "help"), theme_button),
        )
        layout.setContentsMargins(14, 18, 14, 10)
        self.setLayout(layout)
        self.setFixedWidth(max(236, 33 * self.fontMetrics().averageCharWidth()))

    def show_snapshot(self, snapshot: Snapshot) -> None:
        runs = list(snapshot.runs.values())
        in_hand = sum(run.status in IN_HAND for run in runs)
        self.run_list.show_runs(runs)
        self.reassurance.setVisible(bool(in_hand) and not snapshot.paused)
        state = ["Queue", str(in_hand or ""), "paused" if snapshot.paused else ""]
        self.places["Queue"].setText("  ·  ".join(filter(None, state)))

    def mark(self, place: str = "", run_id: str | None = None) -> None:
        for title, each in self.places.items():
            each.setChecked(title == place)
        self.run_list.select(run_id)
