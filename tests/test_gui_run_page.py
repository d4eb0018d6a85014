"""A run's page, with the tests writing what the engine would."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QTextDocument
from PySide6.QtWidgets import QApplication, QLabel, QMenu
from recorded import MARKUP, cells, curve, finished, record, rounds

from hearwood.engine.experiment.settings import parse_experiment
from hearwood.storage.runs import Status

pytestmark = pytest.mark.usefixtures("wakes")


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
