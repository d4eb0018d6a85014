"""Choosing which runs are compared."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import QSortFilterProxyModel, Qt
from PySide6.QtGui import QColor, QPalette, QShortcut, QStandardItem, QStandardItemModel
from PySide6.QtWidgets import QDialog, QLineEdit, QListView, QWidget

from hearwood.engine.comparison.study import isolated
from hearwood.gui import theme, wording
from hearwood.gui.widgets import button, column, label, row
from hearwood.storage.runs import Run


class RunPicker(QDialog):
    """`chosen` keeps the order in which runs were ticked."""

    def __init__(self, runs: Mapping[str, Run], chosen: Sequence[str], parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Choose runs")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.chosen = [each for each in chosen if each in runs]
        self.model = QStandardItemModel(self)
        for run in map(runs.__getitem__, dict.fromkeys([*self.chosen, *runs])):
            facts = isolated(run.name), wording.standing(run), wording.moment(run.created)
            item = QStandardItem("\u200e" + "  ·  ".join(facts))
            item.setData(run.id)
            item.setFlags(Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable)
            item.setCheckState(Qt.CheckState(2 * (run.id in self.chosen)))
            self.model.appendRow(item)
        self.model.itemChanged.connect(self._tick)
        fitting = QSortFilterProxyModel(self)
        fitting.setFilterCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        fitting.setSourceModel(self.model)
        search = QLineEdit(placeholderText="Find a run", clearButtonEnabled=True)
        search.textChanged.connect(fitting.setFilterFixedString)
        view = QListView(spacing=3, uniformItemSizes=True)
        view.setModel(fitting)
        # Qt outlines a tick box in a shade of the window's colour, which is lost on a dark ground.
        palette = view.palette()
        palette.setColor(QPalette.ColorRole.Window, QColor(theme.LIGHT.outline))
        view.setPalette(palette)

        def toggle() -> None:
            if item := self.model.itemFromIndex(fitting.mapToSource(view.currentIndex())):
                item.setCheckState(Qt.CheckState(2 * (item.data() not in self.chosen)))

        view.clicked.connect(toggle)
        space = QShortcut(Qt.Key.Key_Space, view, context=Qt.ShortcutContext.WidgetShortcut)
        space.activated.connect(toggle)
        done, clear = button("Compare", self.accept, "primary"), button("Untick all", self._clear)
        done.setDefault(True)
        hint = label("The run that is ticked first is the baseline.", "help")
        layout = column(search, view, hint, row(clear, None, button("Cancel", self.reject), done))
        layout.setContentsMargins(16, 16, 16, 16)
        self.setLayout(layout)
        self.resize(560, 440)

    def _tick(self, item: QStandardItem) -> None:
        self.chosen = [each for each in self.chosen if each != item.data()]
        self.chosen += [item.data()] * (item.checkState() is Qt.CheckState.Checked)

    def _clear(self) -> None:
        for place in range(self.model.rowCount()):
            self.model.item(place).setCheckState(Qt.CheckState.Unchecked)
