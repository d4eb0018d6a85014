"""The window over a real workspace, with the tests writing what the engine would."""

import sqlite3
from contextlib import closing
from functools import partial

import numpy as np
import pytest
from corpora import write_sphinx
from made_up import write_systems
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QTextDocument
from PySide6.QtWidgets import QApplication, QLabel, QMenu

import hearwood
from hearwood.engine.cluster import preference
from hearwood.engine.experiment import requests
from hearwood.engine.experiment.kinds import parse_settings
from hearwood.engine.experiment.report import COMBINATIONS
from hearwood.engine.experiment.settings import parse_experiment
from hearwood.gui import monitor, theme
from hearwood.gui.watch import dialogs
from hearwood.storage.runs import Status
from hearwood.storage.workspace import Workspace

MARKUP = "<b>bold</b> & <img src=x>"


@pytest.fixture(autouse=True)
def wakes(monkeypatch):
    """Record each call on the engine, and start none."""
    calls = []
    monkeypatch.setattr(requests, "wake_engine", calls.append)
    monkeypatch.setattr(monitor, "POLL_INTERVAL_MS", 20)
    return calls


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "workspace")


@pytest.fixture
def until(qtbot):
    return partial(qtbot.waitUntil, timeout=30_000)


@pytest.fixture
def corpus(tmp_path):
    return {
        split: str(write_sphinx(tmp_path, split, {f"{split}{n}-a": "yes no" for n in range(3)}))
        for split in ("train", "dev", "test")
    }


def rounds(*member_rates):
    """Each combination is a point better than the one before; dev is 10 worse, train 5 better."""
    return [
        {"round": number, "weights": {"anything": "else"}}
        | {
            split: {key: wer + shift - rank for rank, key in enumerate(COMBINATIONS)}
            for split, shift in (("train", -5), ("dev", 10), ("test", 0))
        }
        for number, wer in enumerate(member_rates, 1)
    ]


def record(workspace, name, status, method="boosting", **columns):
    run_id = f"run{len(workspace.runs.all())}"
    values = {"name": name, "corpus": {"train": "/a", "test": "/b"}, "ensemble": {"method": method}}
    workspace.runs.add(run_id, name, parse_experiment(values).as_dict(), status)
    if columns:
        workspace.runs.update(run_id, **columns)
    return run_id


def finished(wer):
    return {"combination": "rover", "round": 2, "wer": wer, "hypotheses": "/x/test.txt"}


def cells(table):
    columns = range(table.columnCount())
    return [[table.item(y, x).text() for x in columns] for y in range(table.rowCount())]


def curve(plot, key):
    x, y = plot.curves[key].getData()
    return [] if x is None else list(zip(x, y, strict=True))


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


def test_a_run_is_followed_to_its_result(open_main_window, workspace, until):
    runs, run_id = workspace.runs, record(workspace, "live", Status.QUEUED)
    page = open_main_window(workspace).run_page
    assert page.standing.stage.text() == "Waiting for the engine…"

    with runs.claimed(run_id):
        runs.log(run_id, "one")
        runs.update(run_id, status=Status.RUNNING, stage="Round 2", progress=0.4, rounds=rounds(20))
        until(lambda: page.standing.stage.text() == "Round 2")
        assert page.standing.progress.value() == 400
        assert curve(page.views["Error rate"].plot, "member") == [(1, 20)]

        runs.log(run_id, "two")
        result = finished(15.0)
        runs.update(run_id, status=Status.FINISHED, rounds=rounds(20, 18), result=result)
    until(page.standing.figure.isVisible)

    assert page.standing.figure.text() == "15.0%"
    assert "ROVER at round 2" in page.standing.verdict.text()
    assert not page.standing.cancel_button.isVisible()
    assert [line.split()[1] for line in page.details["Log"].text.toPlainText().splitlines()] == [
        "one",
        "two",
    ]
    assert curve(page.views["Error rate"].plot, "rover") == [(1, 17), (2, 15)]
    assert cells(page.views["Error rate"].table)[1] == ["2", *(f"{n}.0" for n in range(18, 12, -1))]
    assert page.views["Error rate"].table.item(1, 4).font().bold()

    page.views["Error rate"].split.buttons["dev"].click()
    assert curve(page.views["Error rate"].plot, "rover") == [(1, 27), (2, 25)]
    assert {y for _, y in curve(page.views["Error rate"].plot, "round_one")} == {30}
    assert cells(page.views["Error rate"].table)[0][1] == "30.0"
    page.views["Error rate"].plot.legend["vote"].click()
    assert not page.views["Error rate"].plot.curves["vote"].isVisible()


def test_missing_rates_leave_gaps(open_main_window, workspace):
    partial_rounds = [{"round": 1, "test": {"member": 9.0, "vote": None}}]
    record(workspace, "gaps", Status.CANCELLED, rounds=partial_rounds)
    page = open_main_window(workspace).run_page
    assert cells(page.views["Error rate"].table) == [["1", "9.0", *"–––––"]]
    page.views["Error rate"].split.buttons["train"].click()
    assert curve(page.views["Error rate"].plot, "round_one") == []


def test_numbers_copy_as_a_table(open_main_window, workspace, qtbot):
    record(workspace, "copy", Status.CANCELLED, rounds=rounds(20, 18))
    table = open_main_window(workspace).run_page.views["Error rate"].table
    table.selectAll()
    qtbot.keyClick(table, "c", Qt.KeyboardModifier.ControlModifier)
    assert [line.split("\t") for line in QApplication.clipboard().text().split("\n")] == cells(
        table
    )


def test_cancel_and_resume(open_main_window, workspace, until):
    run_id = record(workspace, "stopped", Status.RUNNING)
    with workspace.runs.claimed(run_id):
        page = open_main_window(workspace).run_page
        page.standing.cancel_button.click()
        until(lambda: page.standing.stage.text() == "Stopping…")
        assert workspace.runs.get(run_id).cancelling
        assert not page.standing.cancel_button.isEnabled()
        workspace.runs.update(run_id, status=Status.CANCELLED)
    until(
        lambda: page.standing.resume_button.isVisible() and page.standing.resume_button.isEnabled()
    )

    page.standing.resume_button.click()
    until(page.standing.cancel_button.isVisible)
    assert workspace.runs.get(run_id).status is Status.QUEUED


def test_a_dead_engine_shows_as_interrupted(open_main_window, workspace, until):
    run_id = record(workspace, "orphan", Status.RUNNING)
    with workspace.runs.claimed(run_id):
        page = open_main_window(workspace).run_page
        assert page.subtitle.text().startswith("Running")
    until(page.standing.resume_button.isVisible)
    assert page.subtitle.text().startswith("Interrupted")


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


def test_new_from_this_run(open_main_window, workspace):
    record(workspace, "bags", Status.CANCELLED, "bagging")
    window = open_main_window(workspace)
    window.run_page.copy_button.click()
    assert window.pages.currentWidget() is window.setup_page
    values = window.setup_page.form.values()
    assert (values["name"], values["ensemble"]["method"]) == ("bags (2)", "bagging")


def test_a_copy_does_not_inherit_an_automatic_name(open_main_window, workspace):
    settings = parse_experiment({"corpus": {"train": "/a"}}).as_dict()
    workspace.runs.add("id", "a, best", settings, Status.CANCELLED)
    window = open_main_window(workspace)
    window.run_page.copy_button.click()
    assert "name" not in window.setup_page.form.values()


def test_a_finished_run_leads_to_its_exports(open_main_window, workspace, until):
    run_id = record(workspace, "done", Status.FINISHED, rounds=rounds(9, 8), result=finished(5))
    window = open_main_window(workspace)
    window.run_page.standing.export_button.click()
    menu = window.compare_page.export_button.findChild(QMenu)
    until(menu.isVisible)
    menu.close()
    assert window.compare_page.run_ids == [run_id]


def test_users_text_is_never_markup(open_main_window, workspace, until):
    record(workspace, "other", Status.CANCELLED)
    run_id = record(workspace, MARKUP, Status.FAILED, error=MARKUP)
    workspace.runs.log(run_id, MARKUP)
    window = open_main_window(workspace)
    page = window.run_page
    until(lambda: page.details["Log"].text.toPlainText().endswith(MARKUP))
    assert page.failure.isVisible()
    assert page.failure.toPlainText() == MARKUP

    tooltip = QTextDocument()
    tooltip.setHtml(window.sidebar.run_list.model().index(0).data(Qt.ItemDataRole.ToolTipRole))
    assert tooltip.toPlainText().startswith(MARKUP)
    for place in window.sidebar.places.values():
        place.click()
    window.set_up("acoustic", {})
    assert {each.textFormat() for each in window.findChildren(QLabel)} == {Qt.TextFormat.PlainText}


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


def test_the_weights_of_the_newest_round_show(open_main_window, workspace, until):
    def weighed(*heaviest):
        listed = ({"id": "u", "weight": top, "said": MARKUP, "heard": None} for top in heaviest)
        spreads = [{"deciles": [*[0.5] * 10, u["weight"]], "heaviest": [u]} for u in listed]
        rows = zip(rounds(*heaviest), spreads, strict=True)
        return [row | {"details": {"weights": spread}} for row, spread in rows]

    run_id = record(workspace, "heavy", Status.CANCELLED, rounds=weighed(2))
    views = open_main_window(workspace).run_page.views
    views.switch.buttons["Weights"].click()
    workspace.runs.update(run_id, rounds=weighed(2, 3))
    until(lambda: cells(views["Weights"].table) == [["u", "3.00", MARKUP, ""]])
    assert curve(views["Weights"].plot, "Heaviest") == [(1, 2), (2, 3)]


def test_time_left_and_memory_show_while_it_runs(open_main_window, workspace):
    state = {"seconds": 70, "seconds_left": 150, "memory": 300 * 2**20}
    with workspace.runs.claimed(record(workspace, "going", Status.RUNNING, **state)):
        standing = open_main_window(workspace).run_page.standing
    assert standing.effort.text() == "1 min 10 s · about 3 min left · 300 MB"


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
