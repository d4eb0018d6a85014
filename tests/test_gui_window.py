"""The window over a real workspace, with the tests writing what the engine would."""

import sqlite3
import threading
from contextlib import closing
from functools import partial

import pytest
from corpora import write_sphinx
from PySide6.QtCore import Qt
from PySide6.QtGui import QTextDocument
from PySide6.QtWidgets import QApplication, QFileDialog, QLabel

from hearwood.engine.experiment import requests
from hearwood.engine.experiment.report import COMBINATIONS
from hearwood.engine.experiment.settings import parse_experiment
from hearwood.gui import monitor, theme
from hearwood.storage.errors import WorkspaceError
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
    values = {"corpus": {"train": "/a", "test": "/b"}, "ensemble": {"method": method}}
    workspace.runs.add(run_id, name, parse_experiment(values).as_dict(), status)
    if columns:
        workspace.runs.update(run_id, **columns)
    return run_id


def cells(table):
    columns = range(table.columnCount())
    return [[table.item(y, x).text() for x in columns] for y in range(table.rowCount())]


def curve(plot, key):
    return list(zip(*plot.curves[key].getData(), strict=True))


def test_an_empty_workspace_is_welcoming(open_main_window, workspace):
    window = open_main_window(workspace)
    assert window.pages.currentWidget() is window.welcome_page
    assert not window.compare_button.isEnabled()


def test_starting_queues_the_run_and_shows_it(open_main_window, workspace, corpus, until, wakes):
    window = open_main_window(workspace)
    window.new_button.click()
    page = window.setup_page
    page.fill({"name": "first", "corpus": corpus, "ensemble": {"rounds": 2}})
    page.start_button.click()
    assert page.state.text() == "Checking the files…"
    assert not page.start_button.isEnabled()

    until(lambda: window.pages.currentWidget() is window.run_page)
    (run,) = workspace.runs.all()
    assert (run.name, run.status, run.settings["ensemble"]["rounds"]) == ("first", "queued", 2)
    assert window.run_list.selected == run.id
    assert wakes


def test_bad_files_are_named_at_their_fields(open_main_window, workspace, corpus, tmp_path, until):
    window = open_main_window(workspace)
    window.show_setup()
    page, absent = window.setup_page, tmp_path / "absent.dic"
    page.fill({"name": "kept", "corpus": corpus | {"lexicon": str(absent)}})
    typed = page.form.values()
    page.start_button.click()

    until(page.start_button.isEnabled)
    assert str(absent) in page.form.rows["corpus.lexicon"].problem.toPlainText()
    assert page.state.text() == "One setting needs attention."
    assert page.form.values() == typed
    assert workspace.runs.all() == []


@pytest.mark.parametrize(
    ("error", "shown"),
    [
        (WorkspaceError("The disk is full."), "The disk is full."),
        (PermissionError(13, "Permission denied", "/x"), "/x: Permission denied"),
        (ZeroDivisionError("oops"), "This is a fault in Hearwood. ZeroDivisionError: oops"),
    ],
)
def test_other_errors_show_above_the_form(
    open_main_window, workspace, corpus, monkeypatch, until, error, shown
):
    threads = []

    def refuse(*_):
        threads.append(threading.current_thread())
        raise error

    monkeypatch.setattr(requests, "submit", refuse)
    page = open_main_window(workspace).setup_page
    page.fill({"corpus": corpus})
    page.start_button.click()
    until(page.start_button.isEnabled)
    assert page.alert.toPlainText() == shown
    assert threads != [threading.main_thread()]


def test_a_toml_file_fills_the_form(open_main_window, workspace, tmp_path, monkeypatch, until):
    path = tmp_path / "trial.toml"
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(path), ""))
    page = open_main_window(workspace).setup_page
    path.write_text('[corpus]\ntrain = "a"\ntest = "b"\n')
    page.pick_toml()
    until(lambda: page.form.values().get("name") == "trial")
    filled = page.form.values()
    assert filled["corpus"]["train"] == str(tmp_path.resolve() / "a")

    path.write_text("[corpus")
    page.pick_toml()
    until(lambda: "not valid TOML" in page.alert.toPlainText())
    assert page.form.values() == filled


def test_the_opening_experiment_is_selected_even_if_it_is_old(
    open_main_window, workspace, corpus, until
):
    experiment = parse_experiment({"corpus": corpus})
    run_id = requests.submit(workspace, experiment)
    workspace.runs.update(run_id, status=Status.FINISHED)
    record(workspace, "newer", Status.CANCELLED)
    window = open_main_window(workspace, experiment)
    until(lambda: window.run_list.selected is not None)
    assert window.run_list.selected == run_id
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
    assert page.stage.text() == "Waiting for the engine…"

    with runs.claimed(run_id):
        runs.log(run_id, "one")
        runs.update(run_id, status=Status.RUNNING, stage="Round 2", progress=0.4, rounds=rounds(20))
        until(lambda: page.stage.text() == "Round 2")
        assert page.progress.value() == 400
        assert curve(page.plot, "member") == [(1, 20)]

        runs.log(run_id, "two")
        result = {"combination": "rover", "round": 2, "wer": 15.0, "hypotheses": "/x/test.txt"}
        runs.update(run_id, status=Status.FINISHED, rounds=rounds(20, 18), result=result)
    until(page.figure.isVisible)

    assert page.figure.text() == "15.0%"
    assert "ROVER at round 2" in page.verdict.text()
    assert not page.cancel_button.isVisible()
    assert [line.split()[1] for line in page.log.toPlainText().splitlines()] == ["one", "two"]
    assert curve(page.plot, "rover") == [(1, 17), (2, 15)]
    assert cells(page.table)[1] == ["2", "18.0", "17.0", "16.0", "15.0"]
    assert page.table.item(1, 4).font().bold()

    page.split.buttons["dev"].click()
    assert curve(page.plot, "rover") == [(1, 27), (2, 25)]
    assert page.plot.round_one.value() == 30
    assert cells(page.table)[0][1] == "30.0"
    page.legend.entries["vote"].click()
    assert not page.plot.curves["vote"].isVisible()


def test_missing_rates_leave_gaps(open_main_window, workspace):
    partial_rounds = [{"round": 1, "test": {"member": 9.0, "vote": None}}]
    record(workspace, "gaps", Status.CANCELLED, rounds=partial_rounds)
    page = open_main_window(workspace).run_page
    assert cells(page.table) == [["1", "9.0", "–", "–", "–"]]
    page.split.buttons["train"].click()
    assert not page.plot.round_one.isVisible()


def test_numbers_copy_as_a_table(open_main_window, workspace, qtbot):
    record(workspace, "copy", Status.CANCELLED, rounds=rounds(20, 18))
    table = open_main_window(workspace).run_page.table
    table.selectAll()
    qtbot.keyClick(table, "c", Qt.KeyboardModifier.ControlModifier)
    assert [line.split("\t") for line in QApplication.clipboard().text().split("\n")] == cells(
        table
    )


def test_cancel_and_resume(open_main_window, workspace, until):
    run_id = record(workspace, "stopped", Status.RUNNING)
    with workspace.runs.claimed(run_id):
        page = open_main_window(workspace).run_page
        page.cancel_button.click()
        until(lambda: page.stage.text() == "Stopping…")
        assert workspace.runs.get(run_id).cancelling
        assert not page.cancel_button.isEnabled()
        workspace.runs.update(run_id, status=Status.CANCELLED)
    until(lambda: page.resume_button.isVisible() and page.resume_button.isEnabled())

    page.resume_button.click()
    until(page.cancel_button.isVisible)
    assert workspace.runs.get(run_id).status is Status.QUEUED


def test_a_dead_engine_shows_as_interrupted(open_main_window, workspace, until):
    run_id = record(workspace, "orphan", Status.RUNNING)
    with workspace.runs.claimed(run_id):
        page = open_main_window(workspace).run_page
        assert page.subtitle.text().startswith("Running")
    until(page.resume_button.isVisible)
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
        window.run_page.cancel_button.click()
        assert window.run_page.title.text() == "older"
    until(window.run_page.resume_button.isVisible)


def test_the_selection_stays_when_runs_arrive(open_main_window, workspace, qtbot, until):
    older = record(workspace, "older", Status.CANCELLED)
    workspace.runs.log(older, "its own log")
    workspace.runs.log(record(workspace, "newer", Status.CANCELLED), "another log")
    window = open_main_window(workspace)
    qtbot.keyClick(window.run_list, Qt.Key.Key_Down)
    record(workspace, "newest", Status.CANCELLED)
    until(lambda: window.run_list.model().rowCount() == 3)
    assert [index.data() for index in window.run_list.selectedIndexes()] == ["older"]
    assert window.run_page.log.toPlainText().split(maxsplit=1)[1] == "its own log"


def test_new_from_this_run(open_main_window, workspace):
    record(workspace, "bags", Status.CANCELLED, "bagging")
    window = open_main_window(workspace)
    window.run_page.copy_button.click()
    values = window.pages.currentWidget().form.values()
    assert (values["name"], values["ensemble"]["method"]) == ("bags (2)", "bagging")


def test_two_runs_share_a_scale(open_main_window, workspace, until):
    record(workspace, "third", Status.CANCELLED, "non-boosting", rounds=rounds(70))
    bagging = record(workspace, "bags", Status.CANCELLED, "bagging", rounds=rounds(40))
    record(workspace, "boosts", Status.CANCELLED, rounds=rounds(10, 8))
    window = open_main_window(workspace)
    window.compare_button.click()
    page = window.pages.currentWidget()
    left, right = page.sides
    assert cells(page.differences) == [["Ensemble · Method", "boosting", "bagging"]]

    workspace.runs.update(bagging, rounds=rounds(40, 50))
    until(lambda: curve(right.plot, "member") == [(1, 40), (2, 50)])
    low, high = left.plot.plot.viewRange()[1]
    assert right.plot.plot.viewRange()[1] == [low, high]
    assert low < 5 < 50 < high < 70

    right.choice.setCurrentIndex(2)
    right.choice.activated.emit(2)
    assert cells(page.differences) == [["Ensemble · Method", "boosting", "non-boosting"]]
    assert left.plot.plot.viewRange()[1][1] > 70


def test_users_text_is_never_markup(open_main_window, workspace, until):
    record(workspace, "other", Status.CANCELLED)
    run_id = record(workspace, MARKUP, Status.FAILED, error=MARKUP)
    workspace.runs.log(run_id, MARKUP)
    window = open_main_window(workspace)
    page = window.run_page
    until(lambda: page.log.toPlainText().endswith(MARKUP))
    assert page.failure.isVisible()
    assert page.failure.toPlainText() == MARKUP

    tooltip = QTextDocument()
    tooltip.setHtml(window.run_list.model().index(0).data(Qt.ItemDataRole.ToolTipRole))
    assert tooltip.toPlainText().startswith(MARKUP)
    window.show_comparison()
    window.show_setup()
    assert {each.textFormat() for each in window.findChildren(QLabel)} == {Qt.TextFormat.PlainText}


def test_long_text_does_not_outgrow_a_small_screen(open_main_window, workspace):
    record(workspace, "other", Status.CANCELLED)
    record(workspace, "w" * 200, Status.FAILED, error=("/long" * 200 + "\n") * 50)
    window = open_main_window(workspace)
    window.show_comparison()
    window.show_setup()
    QApplication.processEvents()
    least = window.minimumSizeHint()
    assert least.width() <= 1280
    assert least.height() <= 680


def test_the_plot_follows_the_theme(open_main_window, workspace, qapp):
    record(workspace, "dark", Status.CANCELLED, rounds=rounds(10))
    member = open_main_window(workspace).run_page.plot.curves["member"]
    assert member.opts["pen"].color().name() == theme.LIGHT.curves[0]
    theme.apply(qapp, theme.DARK)
    assert member.opts["pen"].color().name() == theme.DARK.curves[0]
