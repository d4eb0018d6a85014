"""The sidebar, the queue and the table of all runs."""

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication
from recorded import MARKUP, finished, record

from hearwood.engine.cluster import preference
from hearwood.gui.watch import dialogs
from hearwood.storage.runs import Status

pytestmark = pytest.mark.usefixtures("wakes")


def test_the_selection_stays_when_runs_arrive(open_main_window, workspace, qtbot, until):
    older = record(workspace, "older", Status.CANCELLED)
    workspace.runs.log(older, "its own log")
    workspace.runs.log(record(workspace, "newer", Status.CANCELLED), "another log")
    window = open_main_window(workspace)
    qtbot.keyClick(window.sidebar.run_list, Qt.Key.Key_Down)
    record(workspace, "newest", Status.CANCELLED)
    until(lambda: window.sidebar.run_list.model().rowCount() == 3)
    assert [index.data() for index in window.sidebar.run_list.selectedIndexes()] == ["older"]
    assert window.run_page.details["Log"].text.toPlainText().split(maxsplit=1)[1] == "its own log"


def test_the_queue_is_reordered_paused_and_started(open_main_window, workspace, until):
    first, second = (record(workspace, name, Status.QUEUED) for name in ("first", "second"))
    window = open_main_window(workspace)
    window.sidebar.places["Queue"].click()
    page = window.queue_page
    page.table.select({second})
    page.first_button.click()
    until(lambda: [run.id for run in page.table.rows] == [second, first])
    page.pause_button.click()
    until(page.start_button.isVisible)
    assert workspace.runs.next_queued() is None
    page.cancel_button.click()
    page.start_button.click()
    until(lambda: page.pause_button.isVisible() and page.resume_button.isEnabled())
    assert workspace.runs.next_queued().id == first


def test_the_queue_keeps_a_scheduler_for_this_user(
    open_main_window, workspace, until, tmp_path, monkeypatch
):
    monkeypatch.setattr(preference, "user_config_path", lambda name: tmp_path / "config")
    for typed, kept in (" tcp://127.0.0.1:8786 ", "tcp://127.0.0.1:8786"), ("", ""):
        before, window = preference.queue_scheduler(workspace), open_main_window(workspace)
        window.sidebar.places["Queue"].click()
        page = window.queue_page
        assert page.scheduler.text() == before
        page.scheduler.setText(typed)
        page.apply_button.click()
        until(lambda page=page: not page.apply_button.isEnabled())
        assert preference.queue_scheduler(workspace) == kept
        assert (kept or "this machine") in page.place.text()


def test_runs_are_sorted_filtered_named_and_deleted(open_main_window, workspace, qtbot, until):
    ids = {
        wer: record(workspace, f"run {wer}", Status.FINISHED, method, result=finished(wer))
        for wer, method in ((9.0, "boosting"), (30.0, "bagging"), (10.0, "bagging"))
    }
    workspace.used_by(ids[10]).artefacts.obtain("kind", "key", lambda: {"a": np.zeros(2**18)})
    window = open_main_window(workspace)
    window.sidebar.places["All runs"].click()
    page, table = window.runs_page, window.runs_page.table
    table.select({ids[10]})
    table.horizontalHeader().setSortIndicator(3, Qt.SortOrder.AscendingOrder)
    assert [run.name for run in table.rows] == ["run 9.0", "run 10.0", "run 30.0"]
    page.filter.setText("BAGG run")
    assert [run.name for run in table.rows] == ["run 10.0", "run 30.0"]
    until(lambda: table.model().index(0, 5).data() == "2.0 MB")

    qtbot.keyClick(table, Qt.Key.Key_F2)
    dialog = window.findChild(dialogs.Describe)
    dialog.name.setText(" ")
    dialog.go_button.click()
    assert dialog.alert.toPlainText() == "A run needs a name."
    dialog.name.setText("=1+1 run")
    dialog.notes.setPlainText(MARKUP)
    dialog.go_button.click()
    until(lambda: table.model().index(0, 6).data() == MARKUP)
    qtbot.keyClick(table, "c", Qt.KeyboardModifier.ControlModifier)
    assert QApplication.clipboard().text().startswith("'=1+1 run\t")

    page.delete_button.click()
    window.findChild(dialogs.Delete).go_button.click()
    until(lambda: page.summary.text().startswith("1 of 2 runs  ·  0 KB"))
    assert {run.id for run in workspace.runs.all()} == {ids[9], ids[30]}


def test_a_running_run_is_not_deleted(open_main_window, workspace, until):
    run_id = record(workspace, "going", Status.RUNNING)
    with workspace.runs.claimed(run_id):
        window = open_main_window(workspace)
        window.run_page.actions_by_name["delete"].trigger()
        dialog = window.findChild(dialogs.Delete)
        dialog.go_button.click()
        until(lambda: "Cancel it before" in dialog.alert.toPlainText())
    dialog.go_button.click()
    until(lambda: window.pages.currentWidget() is window.welcome_page)
