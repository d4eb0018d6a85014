"""The form that is generated from the settings schema."""

from typing import Literal

import pytest
from pydantic import BaseModel, Field
from PySide6.QtWidgets import QFileDialog, QPushButton

from hearwood.engine.experiment.requests import unused_name
from hearwood.engine.experiment.schema import Locations, SettingsError
from hearwood.engine.experiment.settings import Experiment, parse_experiment
from hearwood.gui.schema import tabulate
from hearwood.gui.setup.form import SettingsForm
from hearwood.gui.wording import duration

CORPUS = {"corpus": {"train": "/data/train", "test": "/data/test"}}


@pytest.fixture
def form(qtbot):
    form = SettingsForm(Experiment)
    qtbot.addWidget(form)
    form.show()
    return form


def press(widget, text):
    (match,) = [each for each in widget.findChildren(QPushButton) if each.text() == text]
    match.click()


def test_an_untouched_form_gives_the_defaults(form):
    assert parse_experiment(form.values() | CORPUS) == parse_experiment(CORPUS)
    assert form.rows["acoustic.states"].editor.field.placeholderText() == "automatic"


def test_settings_pass_through_the_form_unchanged(form):
    experiment = parse_experiment(
        {
            "name": "1984",
            "seed": 0,
            "corpus": {"train": "/data/språk", "test": "/data/a b", "lexicon": "/data/x.dic"},
            "language_model": {"text": ["/data/one.txt", "/data/two.txt"], "order": 2},
            "acoustic": {"states": 200},
            "ensemble": {"method": "bagging", "lambda": 0.000123456789, "literal": True},
            "decoding": {"beam": 10.0},
        }
    )
    form.set_values(experiment.as_dict())
    assert parse_experiment(form.values()) == experiment

    form.set_values(CORPUS)
    assert parse_experiment(form.values()) == parse_experiment(CORPUS)


def test_advanced_settings_are_folded_unless_they_matter(form):
    beam = form.rows["decoding.beam"]
    assert not beam.isVisible()
    assert not form.rows["acoustic.gaussians"].isVisible()
    press(form, "Show advanced settings")
    assert beam.isVisible()

    form.set_values({})
    assert not beam.isVisible()
    form.show_problems(["decoding.beam: too wide"])
    assert beam.isVisible()

    form.set_values({"decoding": {"beam": 20}})
    assert beam.isVisible()


@pytest.mark.parametrize("typed", ["0", "2.5", "many", "nan", "1e999"])
def test_a_bad_number_is_refused_at_its_field_and_not_mended(form, typed):
    form.set_values(CORPUS)
    rounds = form.rows["ensemble.rounds"]
    rounds.editor.field.setText(typed)
    with pytest.raises(SettingsError) as refusal:
        parse_experiment(form.values())

    assert form.show_problems(str(refusal.value).splitlines()) == []
    assert rounds.problem.text == refusal.value.problems["ensemble.rounds"]
    assert rounds.editor.field.text() == typed
    form.show_problems([])
    assert form.problems() == []


def test_problems_go_to_the_nearest_field_or_section(form):
    others = form.show_problems(
        [
            "language_model.text.1: first",
            "language_model.text: /a: second",
            "language_model: not both",
            "/somewhere: disk full",
            "no colon",
        ]
    )
    assert form.rows["language_model.text"].problem.text == "first\n/a: second"
    assert form.section_problems["language_model"].text == "not both"
    assert others == ["/somewhere: disk full", "no colon"]


def test_pickers_fill_paths(form, monkeypatch):
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: ("/c/train.fileids", ""))
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: "/c/test-clean")
    monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: (["/c/a", "/c/b"], ""))
    press(form.rows["corpus.train"], "File…")
    press(form.rows["corpus.test"], "Folder…")
    texts = form.rows["language_model.text"]
    press(texts, "Add files…")
    press(texts, "Add files…")
    assert form.values()["language_model"]["text"] == ["/c/a", "/c/b"]
    next(each for each in texts.findChildren(QPushButton) if each.text() == "Remove").click()
    assert form.values()["language_model"]["text"] == ["/c/b"]

    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: ("", ""))
    press(form.rows["corpus.train"], "File…")
    corpus = form.values()["corpus"]
    assert (corpus["train"], corpus["test"]) == ("/c/train.fileids", "/c/test-clean")


def test_a_choice_that_this_version_lacks_is_not_swapped_for_another(form):
    form.set_values({"ensemble": {"method": "stacking"}})
    assert form.values()["ensemble"]["method"] == "stacking"


class Forest(BaseModel):
    text: Locations = ()
    trees: int = 50


class Future(BaseModel):
    forest: Forest | None = Field(None, title="Forest")
    device: Literal["cpu", "gpu"] | None = None
    layers: tuple[int, ...] = (256, 256)


def test_new_kinds_of_setting_appear_by_themselves(qtbot):
    form = SettingsForm(Future)
    qtbot.addWidget(form)
    assert Future(**form.values()) == Future()

    form.switches["forest"].setChecked(True)
    assert Future(**form.values()) == Future(forest=Forest())

    wanted = Future(forest=Forest(trees=3), device="gpu", layers=(8,))
    form.set_values(wanted.model_dump(mode="json"))
    assert Future(**form.values()) == wanted


def test_settings_are_tabulated_under_their_titles():
    rows = tabulate({"acoustic": {"states": 50}, "gone": {"key": True}}, {})
    assert ("Acoustic model · Tied states", "50", "automatic") in rows
    assert ("gone.key", "yes", "none") in rows


def test_copies_are_numbered():
    assert unused_name("an4", {"an4"}) == "an4 (2)"
    assert unused_name("an4 (2)", {"an4", "an4 (2)", "an4 (3)"}) == "an4 (4)"
    assert unused_name("an4 (noisy)", {"an4 (noisy)"}) == "an4 (noisy) (2)"


def test_durations():
    assert [duration(each) for each in (59.9, 65, 3720)] == ["59 s", "1 min 05 s", "1 h 02 min"]
