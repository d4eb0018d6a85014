"""The comparison page and the transcription dialog, on runs of the real engine."""

import sys

import numpy as np
import pytest
import travel
from compared import ODD_HEARD, ODD_NAME, ODD_SAID, imported, recorded, rows, trained
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent, QImage
from PySide6.QtWidgets import QApplication, QFileDialog, QMenu, QWidget

import hearwood
from hearwood.engine.comparison.exports import Export
from hearwood.engine.corpus.audio import read_audio
from hearwood.engine.experiment.settings import Experiment
from hearwood.engine.formats.writing import Format
from hearwood.gui import theme
from hearwood.gui.background import Background
from hearwood.gui.compare import sound
from hearwood.gui.compare.page import ComparePage
from hearwood.gui.compare.picker import RunPicker
from hearwood.gui.compare.transcribe import TranscribeDialog
from hearwood.gui.monitor import Monitor
from hearwood.gui.setup.form import SettingsForm
from hearwood.storage.workspace import Workspace

PATIENCE_MS = 120_000


@pytest.fixture
def background(qapp):
    theme.apply(qapp, theme.LIGHT)
    owner = QWidget()
    yield (background := Background(owner))
    background.close()


@pytest.fixture
def compare(qtbot, background):
    """Return a function that opens the page on a tab. The page's `settle` waits for its answers."""

    def opened(workspace, runs, tab="curves"):
        monitor = Monitor(workspace, background)
        page = ComparePage(workspace, background, monitor)
        qtbot.addWidget(page, before_close_func=lambda _: monitor.stop())

        def settle():
            qtbot.wait(20)
            qtbot.waitUntil(lambda: page.idle, timeout=PATIENCE_MS)

        with qtbot.waitSignal(monitor.changed, timeout=PATIENCE_MS):
            monitor.start()
        page.settle = settle
        page.resize(1030, 720)
        page.compare([run.id for run in runs])
        page.show()
        page.tabs.buttons[tab].click()
        settle()
        return page

    return opened


def click_word(qtbot, grid, column, row):
    place = grid.box_of(column, row).center().toPoint()
    qtbot.mouseClick(grid, Qt.MouseButton.LeftButton, pos=place)


def test_curves_tables_and_settings_of_trained_runs(compare, tmp_path_factory):
    workspace, runs = trained(tmp_path_factory)
    page = compare(workspace, runs)
    told = [text for _, _, text in page.curves.picture.drawing.marks]
    assert len(told) == 4
    assert f"bagging: ROVER, at 2: {runs[1].rounds[1]['test']['rover']:.2f}" in told

    page.curves.layout_switch.buttons["apart"].click()
    page.curves.split.buttons["dev"].click()
    page.settle()
    marks = page.curves.picture.drawing.marks
    assert marks[3][2] == f"ROVER, at 2: {runs[1].rounds[1]['dev']['rover']:.2f}"
    assert [x < page.curves.picture.width() / 2 for x, _, _ in marks] == [True, True, False, False]

    page.tabs.buttons["tables"].click()
    page.settle()
    listed, tested, *paper = page.tables.sheets
    assert [round(row[1], 2) for row in rows(listed)] == [run.result["wer"] for run in runs]
    assert rows(tested)[0][2] in ("no", "yes, better", "yes, worse")
    assert [each.title[:7] for each in paper] == [f"Table {n}" for n in range(1, 7)]
    assert rows(page.settings.sheets[0]) == [["Ensemble · method", "boosting", "bagging"]]


def test_a_clicked_word_is_heard(compare, qtbot, tmp_path_factory, monkeypatch):
    played = []
    monkeypatch.setattr(sound, "play", lambda *sounded: played.append(sounded))
    page = compare(*trained(tmp_path_factory), "utterances")
    page.utterances.list.selectRow(3)
    page.settle()
    card = page.utterances.card
    assert card.detail.id == rows(page.utterances.list.sheet)[3][0]
    assert card.votes.grid.titles == ["Member 1", "Member 2", "ROVER"]
    click_word(qtbot, card.transcripts, 1, 1)
    qtbot.waitUntil(lambda: bool(played))
    [(samples, rate)], (start, end) = played, card.detail.transcripts.columns[1][1].span
    utterance = next(each for each in travel.utterances("test") if each.id == card.detail.id)
    expected = read_audio(utterance.audio, rate)[
        round(max(0, start - 0.04) * rate) : round((end + 0.04) * rate)
    ]
    assert len(expected) and np.allclose(samples, expected)

    monkeypatch.undo()
    monkeypatch.setattr(sys, "meta_path", [NoPortAudio, *sys.meta_path])
    monkeypatch.delitem(sys.modules, "sounddevice", raising=False)
    qtbot.keyClick(card.transcripts, Qt.Key.Key_Left)
    card.sound.play_button.click()
    qtbot.waitUntil(lambda: card.sound.status.text().startswith("No sound"))
    assert card.sound.picture.isVisible() and not page.alert.isVisible()


class NoPortAudio:
    @staticmethod
    def find_spec(name, *_):
        if name == "sounddevice":
            raise OSError("PortAudio library not found")


def test_a_speaker_or_a_confusion_leads_to_its_utterances(compare, qtbot, tmp_path):
    workspace = Workspace(tmp_path)
    runs = [imported(workspace, ODD_NAME, ODD_SAID, own) for own in (ODD_HEARD, ODD_SAID)]
    page = compare(workspace, runs, "errors")
    tab, speakers = page.utterances, page.errors.speakers.view
    speakers.sortByColumn(0, Qt.SortOrder.DescendingOrder)
    speakers.selectRow(1)
    qtbot.keyClick(speakers, Qt.Key.Key_Return)
    page.settle()
    assert tab.isVisible() and rows(tab.list.sheet) == [["ar-1", 2, 0, 0]]
    assert tab.card.transcripts.box_of(0, 0).x() > tab.card.transcripts.box_of(1, 0).x()
    assert "No recording" in tab.card.sound.status.text()

    confusions = page.errors.confusions.view
    confusions.opened.emit(rows(confusions.sheet).index(["=1+1", "@sum", 1, 0]))
    page.settle()
    assert [column[0].word for column in tab.card.transcripts.grid.columns][:2] == ["=1+1", "<unk>"]
    qtbot.keyClick(tab.list, Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    assert QApplication.clipboard().text().endswith("\n'=en-1\t2\t0\t0")

    tab.widen.click()
    tab.search.setText("天气")
    page.settle()
    assert rows(tab.list.sheet) == [["zh-1", 1, 0, 0]]


def test_long_tables_give_way_to_empty_ones(compare, tmp_path):
    workspace = Workspace(tmp_path)
    said = {f"s{n}-1": f"word{n}" for n in range(80)}
    page = compare(workspace, [imported(workspace, "a", said, dict.fromkeys(said, "x"))], "errors")
    assert len(page.errors.speakers.view.sheet) == 80
    page.compare([])
    page.settle()
    assert not page.errors.speakers.view.sheet.columns


def test_only_systems_of_one_test_set_can_be_paired(compare, tmp_path):
    workspace = Workspace(tmp_path)
    sets = {"one": {"u": "a b"}, "two": {"u": "a c"}, "three": {"u": "A B"}}
    runs = [imported(workspace, name, said, {"u": "a"}) for name, said in sets.items()]
    page = compare(workspace, runs, "utterances")
    assert "2 different test sets" in page.notice.toPlainText()
    assert [page.pair.after.itemText(n) for n in range(page.pair.after.count())] == ["one", "three"]
    page.field.setCurrentIndex(1)
    page.field.activated.emit(1)
    page.settle()
    assert page.utterances.card.transcripts.grid.titles == ["Reference", "two"]


def test_the_page_follows_its_runs(compare, qtbot, tmp_path):
    workspace = Workspace(tmp_path)
    runs = [recorded(workspace, name, {"n": name}, {"member": [9]}) for name in "ab"]
    page = compare(workspace, runs[:1])
    picture = page.curves.picture

    def shows(count):
        qtbot.waitUntil(lambda: len(picture.drawing.marks) == count, timeout=PATIENCE_MS)

    recorded(workspace, "a", {"n": "a"}, {"member": [9, 8, 7]})
    shows(3)
    page.pick_button.click()
    picker = page.findChild(RunPicker)
    picker.model.item(1).setCheckState(Qt.CheckState.Checked)
    picker.accept()
    page.curves.combination.setCurrentText("Member")
    shows(4)
    assert page.run_ids == ["a", "b"]
    page.compare(["deleted meanwhile"])
    page.settle()
    assert picture.drawing is None and not page.export_button.isEnabled()


def test_every_export_is_written_or_says_why_not(compare, qtbot, tmp_path_factory, tmp_path):
    page = compare(*trained(tmp_path_factory))
    actions = [each for each in page.export_button.findChild(QMenu).actions() if each.text()]
    for action, what in zip(actions, Export, strict=True):
        action.trigger()
        dialog = page.export_button.findChildren(QFileDialog)[-1]
        path = tmp_path / what.value[1]
        dialog.fileSelected.emit(str(path))
        dialog.reject()
        qtbot.waitUntil(lambda p=path: page.news.text() == f"Saved {p}", timeout=PATIENCE_MS)
    image = QImage(str(tmp_path / "curves.png"))
    assert image.width() == 1920
    assert "#0072b2" in {image.pixelColor(900, y).name() for y in range(image.height())}
    pdf = (tmp_path / "curves.pdf").read_bytes()
    assert pdf.startswith(b"%PDF") and pdf.rstrip().endswith(b"%%EOF")
    assert len((tmp_path / "utterances.csv").read_text("utf-8").splitlines()) == 1 + 33
    page.export_button.export(Export.SVG, tmp_path / "curves.png" / "inside.svg")
    page.settle()
    assert "inside.svg: cannot be written" in page.alert.toPlainText()


def test_dropped_files_are_never_moved(qtbot, background, tmp_path):
    workspace = Workspace(tmp_path)
    dialog = TranscribeDialog(workspace, background, recorded(workspace, "a", {}, {"member": [9]}))
    form = SettingsForm(Experiment)
    data, actions = QMimeData(), Qt.DropAction
    data.setUrls([QUrl.fromLocalFile(tmp_path / "take.wav")])
    for target in (dialog, form.rows["corpus.train"].editor):
        held = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ShiftModifier
        event = QDropEvent(QPointF(), actions.MoveAction | actions.CopyAction, data, *held)
        assert event.proposedAction() is actions.MoveAction
        target.dropEvent(event)
        assert event.isAccepted() and event.dropAction() is actions.CopyAction
    dialog.stop_button.click()
    qtbot.waitUntil(dialog.add_button.isEnabled, timeout=PATIENCE_MS)


def test_new_audio_is_transcribed_and_saved(qtbot, background, tmp_path_factory, tmp_path):
    workspace, (run, _) = trained(tmp_path_factory)
    audio = travel.utterances("test")[1].audio
    (tmp_path / "broken.wav").write_text("not sound")
    dialog = TranscribeDialog(workspace, background, run)
    qtbot.addWidget(dialog)
    dialog.show()
    dialog.transcribe([audio])
    dialog.stop_button.click()
    qtbot.waitUntil(dialog.add_button.isEnabled, timeout=PATIENCE_MS)
    assert dialog.status.text() == "Stopped."

    dialog.transcribe([tmp_path, audio])
    qtbot.waitUntil(dialog.add_button.isEnabled, timeout=PATIENCE_MS)
    words = hearwood.Recogniser(run, workspace.folder).transcribe(audio).words
    assert words and tuple(own[0].word for own in dialog.card.transcripts.grid.columns) == words
    assert "broken.wav: cannot be decoded" in dialog.alert.toPlainText()
    dialog.save(Format.TXT, tmp_path / "words.txt")
    qtbot.waitUntil(lambda: dialog.status.text().startswith("Saved"), timeout=PATIENCE_MS)
    assert (tmp_path / "words.txt").read_text().split() == [audio.stem, *words]
