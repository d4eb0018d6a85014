import pytest

import hearwood
from hearwood.engine.errors import InputError
from hearwood.engine.hypotheses import Hypothesis
from hearwood.engine.scoring.normalisation import Normalisation, read_equivalents

ALL = Normalisation(punctuation=True, numbers=True)


def normalised(text, normalisation=ALL):
    return " ".join(normalisation.keys(tuple(text.split())))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("“Well-known,” she said — isn’t it?", "well known she said isn't it"),
        ("The U.S. and R&D...", "the us and r&d"),
        ("नमस्ते, दुनिया।", "नमस्ते दुनिया"),
        ("مَرْحَبًا، كيف؟", "مَرْحَبًا كيف"),
        ("ΟΔΌΣ Straße col·lega", "οδόσ strasse col·lega"),
        ("你好。世界", "你好 世界"),
        ("3.5% of 1,000.", "3.5% of 1,000"),
    ],
)
def test_punctuation_goes_and_scripts_stay_whole(text, expected):
    assert normalised(text, Normalisation(punctuation=True)) == expected


@pytest.mark.parametrize(
    "forms",
    [
        ("twenty twenty", "2020", "two thousand and twenty"),
        ("one hundred five", "105", "a hundred and five"),
        ("fifteen hundred", "1,500", "one thousand five hundred"),
        ("two thousand five hundred", "2500", "twenty-five hundred"),
        ("three point five percent", "3.5%", "3.5 per cent"),
        ("four point two million dollars", "$4.2 million", "4.2 million dollars"),
        ("five dollars fifty cents", "$5.50", "five dollars and fifty cents"),
        ("twenty first", "21st", "Twenty-first"),
        ("nineteen nineties", "1990s"),
        ("nine oh five", "9:05"),
        ("zero zero seven", "007"),
        ("one two three and a cat",),
        ("one hundred and two hundred", "100 and 200"),
        ("one million two hundred thousand three", "1,200,003"),
    ],
)
def test_numbers_meet_in_one_form(forms):
    assert {normalised(form) for form in forms} == {forms[0]}


def test_times_and_confidences_follow_the_words():
    heard = ALL.apply(Hypothesis(("-", "66", "a"), ((0, 1), (1, 2), (2, 3)), (0.1, 0.2, 0.3)))
    assert heard == Hypothesis(("sixty", "six", "a"), ((1, 1.6), (1.6, 2), (2, 3)), (0.2, 0.2, 0.3))


def test_equivalents_are_words_or_phrases(tmp_path):
    path = tmp_path / "same.txt"
    path.write_text("# mine\nokay, OK, o k\ncolour color\ngonna => going to\num =>\n")
    same = Normalisation(equivalents=read_equivalents(path))
    assert normalised("O K um gonna Color o", same) == "okay going to colour o"
    path.write_text("a, b\nc, b\n")
    with pytest.raises(InputError, match="line 2: 'b' is also on line 1"):
        read_equivalents(path)


def test_marks_outlive_punctuation():
    reference = ["{ Yes, / no } (um,) it wor- works."]
    options = {"normalisation": ALL, "optional_words": True, "fragments": True}
    assert hearwood.score(reference, ["yes it word works"], **options).wer == 0


def test_formatting_errors_are_pointed_out():
    texts = ["in twenty twenty we grew"], ["In 2020, we grew."]
    assert "100% of the errors" in hearwood.score(*texts).notes[0]
    score = hearwood.score(*texts, normalisation=ALL)
    assert (score.wer, score.notes, score.summary()["normalisation"]["numbers"]) == (0, (), True)
    assert not hearwood.score(texts[0], ["on twenty twenty we flew"]).notes
