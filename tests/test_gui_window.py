"""The window as a whole: opening, closing, its looks, and what is dropped on it."""

import sqlite3
from contextlib import closing

import pytest
from corpora import write_sphinx
from made_up import write_systems
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication
from recorded import record, rounds

import hearwood
from hearwood.engine.experiment.kinds import parse_settings
from hearwood.engine.experiment.settings import parse_experiment
from hearwood.gui import monitor, theme
from hearwood.gui.watch import dialogs
from hearwood.storage.runs import Status

pytestmark = pytest.mark.usefixtures("wakes")


@pytest.fixture
def corpus(tmp_path):
    return {
        split: str(write_sphinx(tmp_path, split, {f"{split}{n}-a": "yes no" for n in range(3)}))
        for split in ("train", "dev", "test")
    }


def test_an_empty_workspace_is_welcoming(open_main_window, workspace):
    window = open_main_window(workspace)
    assert window.pages.currentWidget() is window.welcome_page
    for place in window.sidebar.places.values():
        place.click()
        assert window.pages.currentWidget().isVisible()
    assert window.runs_page.table.rows == window.queue_page.table.rows == []


def test_the_opening_experiment_is_selected_even_if_it_is_old(
    open_main_window, workspace, tmp_path, until
):
    settings = write_systems(tmp_path) | {"outputs": tmp_path / "a.txt"}
    run_id, experiment = hearwood.run(settings, workspace.folder).id, parse_settings(settings)
    record(workspace, "newer", Status.CANCELLED)
    window = open_main_window(workspace, experiment)
    until(lambda: window.sidebar.run_list.selected is not None)
    assert window.sidebar.run_list.selected == run_id
    assert "run before" in window.run_page.notice.toPlainText()


def test_a_bad_opening_experiment_is_explained(open_main_window, workspace, corpus, until):
    experiment = parse_experiment({"corpus": corpus | {"test": "/absent"}})
    window = open_main_window(workspace, experiment)
    until(window.alert.isVisible)
    assert "absent" in window.alert.toPlainText()
    assert window.pages.currentWidget() is window.welcome_page


def test_closing_leaves_the_run_alone(open_main_window, workspace):
    run_id = record(workspace, "going", Status.RUNNING)
    with workspace.runs.claimed(run_id):
        before = workspace.runs.get(run_id)
        window = open_main_window(workspace)
        assert window.close()
        assert workspace.runs.get(run_id) == before


def test_an_engine_that_never_starts_is_reported(
    open_main_window, workspace, monkeypatch, wakes, until
):
    monkeypatch.setattr(monitor, "WAKE_INTERVAL_S", 0)
    run_id = record(workspace, "waiting", Status.QUEUED)
    window = open_main_window(workspace)
    until(window.trouble.isVisible)
    assert str(workspace.engine_log) in window.trouble.toPlainText()
    assert len(wakes) > 1
    workspace.runs.cancel(run_id)
    until(window.trouble.isHidden)


def test_the_window_works_while_the_database_is_locked(open_main_window, workspace, until):
    older = record(workspace, "older", Status.QUEUED)
    record(workspace, "newer", Status.CANCELLED)
    window = open_main_window(workspace)
    with closing(sqlite3.connect(workspace.folder / "hearwood.sqlite", timeout=30)) as db:
        db.execute("BEGIN EXCLUSIVE")
        window.show_run(older)
        window.run_page.standing.cancel_button.click()
        assert window.run_page.title.text() == "older"
    until(window.run_page.standing.resume_button.isVisible)


def test_long_text_does_not_outgrow_a_small_screen(open_main_window, workspace):
    record(workspace, "other", Status.CANCELLED)
    record(workspace, "w" * 200, Status.FAILED, error=("/long" * 200 + "\n") * 50)
    window = open_main_window(workspace)
    for place in window.sidebar.places.values():
        place.click()
    window.set_up("acoustic", {})
    QApplication.processEvents()
    least = window.minimumSizeHint()
    assert least.width() <= 1280
    assert least.height() <= 680


def test_the_plot_follows_the_theme(open_main_window, workspace, qapp):
    record(workspace, "dark", Status.CANCELLED, rounds=rounds(10))
    member = open_main_window(workspace).run_page.views["Error rate"].plot.curves["member"]
    assert member.opts["pen"].color().name() == theme.LIGHT.curves[0]
    theme.apply(qapp, theme.DARK)
    assert member.opts["pen"].color().name() == theme.DARK.curves[0]


def test_closing_says_that_the_engine_goes_on(open_main_window, workspace):
    record(workspace, "waiting", Status.QUEUED)
    window = open_main_window(workspace)
    window.ask_to_close()
    dialog = window.findChild(dialogs.Closing)
    assert window.isVisible()
    dialog.pause.setChecked(True)
    dialog.go_button.click()
    assert not window.isVisible()
    assert workspace.runs.is_paused()


def test_the_layout_and_the_look_are_remembered(open_main_window, workspace):
    record(workspace, "any", Status.CANCELLED)
    window = open_main_window(workspace)
    window.resize(window.width(), 610)
    window.runs_page.table.horizontalHeader().setSortIndicator(0, Qt.SortOrder.DescendingOrder)
    window.sidebar.looks.actions()[-1].trigger()
    assert theme.current() is theme.DARK
    window.close()
    window = open_main_window(workspace)
    assert window.height() == 610
    assert window.runs_page.table.model().headerData(0, Qt.Orientation.Horizontal) == "Name ↓"
    assert window.sidebar.looks.checkedAction().text() == "Dark"


def test_a_dropped_file_is_set_up(open_main_window, workspace, tmp_path, until):
    (path := tmp_path / "trial.toml").write_text('[corpus]\ntrain = "a"\ntest = "b"\n')
    window, carried = open_main_window(workspace), QMimeData()
    carried.setUrls([QUrl.fromLocalFile(path)])
    moved = Qt.DropAction.MoveAction | Qt.DropAction.CopyAction
    how = moved, carried, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ShiftModifier
    QApplication.sendEvent(window, QDragEnterEvent(QPointF(9, 9), *how))
    QApplication.sendEvent(window, drop := QDropEvent(QPointF(9, 9), *how))
    assert drop.dropAction() is Qt.DropAction.CopyAction
    assert window.pages.currentWidget() is window.setup_page
    until(lambda: window.setup_page.form.values().get("name") == "trial")


def test_a_change_of_theme_ends_with_a_styled_window_that_draws(
    open_main_window, workspace, qapp, until
):
    window = open_main_window(workspace)
    theme.choose(qapp, "Dark")
    until(lambda: window.updatesEnabled() and theme.DARK.sidebar in qapp.styleSheet())
