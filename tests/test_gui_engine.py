"""The window driving the real engine."""

import subprocess
from functools import partial
from pathlib import Path

import pytest
from made_up import language_settings, write_lists, write_systems
from travel import small_experiment

from hearwood.engine.experiment.kinds import parse_settings
from hearwood.gui.watch import dialogs
from hearwood.storage.runs import Status
from hearwood.storage.workspace import Workspace


@pytest.fixture
def engines(monkeypatch):
    """Collect the processes that the window starts, and end any that outlive the test."""
    started = []

    class Recorded(subprocess.Popen):
        def __init__(self, *arguments, **options):
            super().__init__(*arguments, **options)
            started.append(self)

    monkeypatch.setattr(subprocess, "Popen", Recorded)
    yield started
    kill(started)


def kill(processes):
    for process in processes:
        process.kill()
        process.wait()


@pytest.fixture
def workspace(tmp_path, engines):
    return Workspace(tmp_path / "workspace")


@pytest.fixture
def until(qtbot):
    return partial(qtbot.waitUntil, timeout=600_000)


@pytest.fixture
def reaches(workspace, until):
    """Wait until the newest of so many runs is on show and has a status, and return it."""

    def wait(window, status, count=1):
        def settled():
            runs = list(window.monitor.snapshot.runs.values())
            shown = len(runs) == count and window.sidebar.run_list.selected == runs[0].id
            return shown and runs[0].status in (status, Status.FAILED, Status.FINISHED)

        until(lambda: settled() or window.trouble.isVisible() or window.alert.isVisible())
        assert window.run_page.run.status is status, workspace.engine_log.read_text()
        return window.run_page.run

    return wait


def test_a_run_survives_a_pause_cancelling_a_crash_and_closing(
    engines, open_main_window, workspace, reaches, until, tmp_path
):
    def press(button):
        until(lambda: button.isVisible() and button.isEnabled())
        button.click()

    settings = small_experiment(tmp_path, ensemble={"method": "boosting", "rounds": 2})
    window = open_main_window(workspace, parse_settings(settings))
    standing = window.run_page.standing
    reaches(window, Status.RUNNING)
    press(standing.pause_button)
    reaches(window, Status.QUEUED)
    press(standing.start_button)
    reaches(window, Status.RUNNING)
    press(standing.cancel_button)
    reaches(window, Status.CANCELLED)

    press(standing.resume_button)
    reaches(window, Status.RUNNING)
    kill(engines)
    reaches(window, Status.INTERRUPTED)

    press(standing.resume_button)
    reaches(window, Status.RUNNING)
    window.close()
    window = open_main_window(workspace)
    run = reaches(window, Status.FINISHED)

    page = window.run_page
    assert page.standing.figure.text() == f"{run.result['wer']:.1f}%"
    assert Path(run.result["hypotheses"]).is_file()
    _, rates = page.views["Error rate"].plot.curves["rover"].getData()
    assert list(rates) == [each["test"]["rover"] for each in run.rounds]
    page.views.switch.buttons["Weights"].click()
    assert page.views["Weights"].table.item(0, 0).text().startswith("voice")
    until(lambda: all(engine.poll() is not None for engine in engines))


def test_a_forest_is_grown_extended_and_put_to_work(open_main_window, workspace, reaches, tmp_path):
    window = open_main_window(workspace, parse_settings(language_settings(tmp_path)))
    reaches(window, Status.FINISHED)
    window.run_page.extend_button.click()
    window.findChild(dialogs.Extend).go_button.click()
    run = reaches(window, Status.FINISHED, 2)
    views = window.run_page.views
    trees, perplexities = views["Per tree"].plot.curves["forest"].getData()
    assert (list(trees), perplexities[-1]) == ([1, 2, 3, 4, 5, 6], run.result["perplexity"])
    for title, rows in (("Learning curve", 5), ("Memory and swap", 7)):
        views.switch.buttons[title].click()
        assert views[title].table.rowCount() == rows

    window.orders.submit(parse_settings(write_lists(tmp_path / "lists", 5)), pytest.fail)
    plain = reaches(window, Status.FINISHED, 3)
    window.run_page.actions_by_name["rescore"].trigger()
    window.findChild(dialogs.Rescore).go_button.click()
    assert reaches(window, Status.FINISHED, 4).result["wer"] < plain.result["wer"] / 2


def test_imported_systems_are_scored_and_combined(
    open_main_window, workspace, reaches, until, tmp_path
):
    window = open_main_window(workspace, parse_settings(write_systems(tmp_path)))
    until(lambda: sum(bool(run.result) for run in window.monitor.snapshot.runs.values()) == 3)
    speakers = window.run_page.views["Speakers"]
    until(lambda: len(speakers.table.rows) == 3)
    assert speakers.totals["sub"].text() == "30"

    window.sidebar.places["All runs"].click()
    window.runs_page.table.selectAll()
    window.runs_page.combine_button.click()
    dialog = window.findChild(dialogs.Combine)
    dialog.method.setCurrentText("learned")
    dialog.go_button.click()
    until(lambda: "needs a dev folder" in dialog.alert.toPlainText())
    dialog.method.setCurrentText("rover")
    dialog.go_button.click()
    reaches(window, Status.FINISHED, 4)
    assert window.run_page.standing.figure.text() == "0.0%"
    window.run_page.standing.explore_button.click()
    assert window.pages.currentWidget() is window.compare_page
