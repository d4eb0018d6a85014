"""The window driving the real engine on the demo corpus."""

import subprocess
from functools import partial
from pathlib import Path

import pytest

from hearwood.engine.experiment.settings import load_experiment
from hearwood.resources import DEMO_EXPERIMENT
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


def test_a_run_survives_cancelling_a_crash_and_closing(engines, open_main_window, qtbot, tmp_path):
    workspace = Workspace(tmp_path)
    until = partial(qtbot.waitUntil, timeout=600_000)

    def reaches(window, status):
        def settled():
            runs = list(window.monitor.snapshot.runs.values())
            return bool(runs) and runs[0].status in (status, Status.FAILED, Status.FINISHED)

        until(lambda: settled() or window.trouble.isVisible())
        (run,) = window.monitor.snapshot.runs.values()
        assert run.status is status, workspace.engine_log.read_text()
        return run

    def press(button):
        until(lambda: button.isVisible() and button.isEnabled())
        button.click()

    window = open_main_window(workspace)
    window.new_button.click()
    window.setup_page.fill(load_experiment(DEMO_EXPERIMENT).as_dict())
    window.setup_page.form.rows["ensemble.rounds"].editor.field.setText("2")
    press(window.setup_page.start_button)
    reaches(window, Status.RUNNING)
    press(window.run_page.cancel_button)
    reaches(window, Status.CANCELLED)

    press(window.run_page.resume_button)
    reaches(window, Status.RUNNING)
    kill(engines)
    reaches(window, Status.INTERRUPTED)

    press(window.run_page.resume_button)
    reaches(window, Status.RUNNING)
    window.close()
    window = open_main_window(workspace)
    run = reaches(window, Status.FINISHED)

    page = window.run_page
    assert page.figure.text() == f"{run.result['wer']:.1f}%"
    assert Path(run.result["hypotheses"]).is_file()
    rounds, rates = page.plot.curves["rover"].getData()
    assert list(rounds) == [1, 2]
    assert list(rates) == [each["test"]["rover"] for each in run.rounds]
    until(lambda: all(engine.poll() is not None for engine in engines))
