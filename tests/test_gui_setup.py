"""Setting up as a user does, against the real engine."""

import shutil
import threading
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from corpora import write_noise
from made_up import language_settings, write_systems
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QFileDialog, QLabel, QPushButton
from served import LEXICON, moved, serving
from travel import ETC, utterances

from hearwood.engine.experiment.kinds import load_settings
from hearwood.engine.setup.catalogue import ENGLISH_LEXICON
from hearwood.gui.setup.paths import Picker
from hearwood.gui.setup.welcome import WelcomePage
from hearwood.storage.runs import Status
from hearwood.storage.workspace import Workspace

PATIENCE_MS = 600_000


@pytest.fixture
def workspace(tmp_path):
    before = set(psutil.Process().children())
    yield Workspace(tmp_path / "workspace")
    for process in set(psutil.Process().children()) - before:
        with suppress(psutil.NoSuchProcess):  # An engine leaves when its queue is empty.
            process.kill()


@pytest.fixture
def window(open_main_window, workspace):
    return open_main_window(workspace)


@pytest.fixture
def settle(qtbot, window):
    def settled():
        qtbot.wait(400)
        page = window.setup_page
        qtbot.waitUntil(lambda: "Checking" not in page.state.text(), timeout=PATIENCE_MS)
        return page

    return settled


@pytest.fixture
def start(qtbot, window, workspace):
    """Press Start, and return the workspace's runs, oldest first, once none waits or runs."""

    def finished():
        page = window.setup_page
        with qtbot.waitSignal(page.submitted, timeout=PATIENCE_MS):
            page.refused.connect(lambda: page.submitted.emit(""))
            page.start_button.click()
        assert [each.toPlainText() for each in (page.alert, *page.form.problems())] == [""]
        working = (Status.QUEUED, Status.RUNNING)
        while any(run.status in working for run in workspace.runs.all()):
            qtbot.wait(200)
        runs = workspace.runs.all()[::-1]
        assert all(run.status is Status.FINISHED for run in runs), [run.error for run in runs]
        return runs

    return finished


def press(widget, text):
    (match,) = [x for x in widget.findChildren(QPushButton) if x.text() == text and x.isVisible()]
    match.click()


def drop(widget, *paths):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
    how = Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    for event in (QDragEnterEvent, QDropEvent):
        QApplication.sendEvent(widget, event(QPointF(5, 5), *how))


def test_from_a_folder_of_recordings_to_a_result_and_a_clone(
    window, settle, start, tmp_path, monkeypatch
):
    folder, chosen = tmp_path / "my takes", utterances("train")[::3]
    for each in chosen:
        (folder / each.speaker).mkdir(parents=True, exist_ok=True)
        audio = Path(shutil.copy(each.audio, folder / each.speaker))
        audio.with_suffix(".txt").write_text(f"{' '.join(each.words).capitalize()}.")
    audio.write_bytes(b"")
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(folder))
    press(window, "Choose a folder…")
    page = settle()
    assert page.corpus.report.utterances == len(chosen) - 1
    assert page.corpus.findings[0].texts[0].endswith(f"{audio.name}: the file is empty")

    press(page, "Leave out faulty utterances")
    drop(window, ETC / "travel.dic")
    press(page, "Quick")
    assert settle().state.text().startswith("Takes under a minute")
    (first,) = start()
    assert len(first.rounds) == 2
    assert first.result["wer"] < 40

    window.set_up(first.kind, first.settings | {"name": "copy"})
    page.form.rows["ensemble.rounds"].editor.field.setText("1")
    assert start()[1].rounds[0]["test"] == first.rounds[0]["test"]


def test_a_sweep_of_language_models_is_saved_and_run(
    window, settle, start, tmp_path, monkeypatch, qtbot
):
    window.set_up("language", language_settings(tmp_path, learning_curve=False))
    page = window.setup_page
    press(page, "Seeds")
    page.draft.sweep.axes[0].field.setText("1, x")
    settle()
    assert "'x'" in page.draft.sweep.problem.text
    page.draft.sweep.axes[0].field.setText("4-5")
    assert settle().start_button.text() == "Queue 2 runs"
    monkeypatch.setattr(Picker, "new_experiment", lambda _: tmp_path / "sweep.toml")
    press(page, "Save TOML…")
    qtbot.waitUntil(page.notice.isVisible)
    assert load_settings(tmp_path / "sweep-2.toml").seed == 5
    assert [run.settings["seed"] for run in start()] == [4, 5]


def test_dropped_outputs_are_imported_and_combined(window, settle, start, tmp_path):
    systems = write_systems(tmp_path / "systems")
    drop(window, systems["reference"], *systems["outputs"])
    page = settle()
    assert page.state.text() == "3 systems and a reference of 150 words"
    page.form.switches["combination"].click()
    page.start_button.click()
    press(page, "Cancel")
    assert settle().form.isEnabled()
    assert start()[0].result["wer"] == 0


def test_settings_are_checked_as_they_are_typed(window, settle, workspace, tmp_path):
    press(window, "Blank form")
    page = settle()
    rows = page.form.rows
    assert page.form.problems() == []
    rows["ensemble.rounds"].editor.field.setText("500")
    settle()
    assert "100" in rows["ensemble.rounds"].problem.text
    assert not any(each.isChecked() for each in page.draft.presets.buttons)
    page.start_button.click()
    assert "required" in rows["corpus.train"].problem.text

    press(page, "The paper's comparison")
    rows["corpus.train"].editor.field.setText(str(tmp_path / "absent"))
    settle()
    assert "no such file" in rows["corpus.train"].problem.text
    assert (page.start_button.text(), len(page.form.problems())) == ("Queue 3 runs", 1)
    page.start_button.click()
    assert settle().start_button.isEnabled()
    assert workspace.runs.all() == []
    press(page, "Standard")
    assert page.draft.sweep.sweep() == {}


def test_drops_fill_their_field_and_users_text_stays_text(window, settle, qtbot, tmp_path):
    audio = write_noise(tmp_path / "takes/<b>bold.wav")
    write_noise(audio.with_name("a.wav")).with_suffix(".txt").write_text("yes")
    drop(window, audio.parent)
    page = settle()
    (shown,) = [each for each in page.corpus.findChildren(QLabel) if "<b>" in each.text()]
    assert shown.textFormat() == Qt.TextFormat.PlainText
    drop(page.form.rows["corpus.dev"].editor, ETC)
    assert page.form.values()["corpus"]["dev"] == str(ETC)
    assert page.form.values()["corpus"]["train"] == str(audio.parent)

    (tmp_path / "bad.toml").write_text("[corpus]\ntrian = 1")
    drop(window, tmp_path / "bad.toml")
    qtbot.waitUntil(page.alert.isVisible, timeout=PATIENCE_MS)
    assert "corpus.trian: there is no such setting" in page.alert.toPlainText()


def test_a_download_can_fail_be_cancelled_and_succeed(qtbot, workspace, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    files, asked, released = {}, [], threading.Event()
    with serving(files, asked) as address:
        page = WelcomePage(workspace, [moved(ENGLISH_LEXICON, address, files)])
        qtbot.addWidget(page)
        page.show()
        press(page, "Download (4 MB)")
        qtbot.waitUntil(lambda: "404" in page.alert.toPlainText(), timeout=60_000)

        files["cmudict.dict"] = lambda: b"" if released.wait(60) else None
        press(page, "Download (4 MB)")
        qtbot.waitUntil(lambda: len(asked) == 2, timeout=60_000)
        press(page, "Cancel")
        released.set()

        files["cmudict.dict"] = LEXICON
        with qtbot.waitSignal(page.chosen, timeout=60_000) as chosen:
            press(page, "Download (4 MB)")
        assert Path(chosen.args[1]["corpus"]["lexicon"]).read_bytes() == LEXICON
        with qtbot.waitSignal(page.chosen):
            press(page, "Use it")
        assert len(asked) == 3
