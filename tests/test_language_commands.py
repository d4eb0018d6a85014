import gzip
import json
import math
import random

import numpy as np
import pytest
from typer.testing import CliRunner

import hearwood
from hearwood.commands.language import commands
from hearwood.engine.errors import InputError
from hearwood.engine.formats.nbest import as_json_lines, is_nbest, read_nbest
from hearwood.engine.language import text as reading
from hearwood.engine.language.kneser_ney import train_kneser_ney
from hearwood.engine.rescoring.lists import ListWeights, ScoredLists

TEXT = "the cat sat on the mat\nthe dog sat on the log\nthe cat saw a dog\nzürich is far\n"
SENTENCES = [line.split() for line in TEXT.splitlines()]
LISTS = {
    "a-1": [("THE CAT SAT ON THE MAD", -1.0), ("THE CAT SAT ON THE MAT", -1.5)],
    "b": [("THE DOG SAT", -0.5), ("", -9.0)],
}
COSTS = "\n".join(json.dumps({"id": n // 9, "text": f"w{n}", "score": n}) for n in range(18))
PROSE = (
    "“The cat sat on the mat.”\nThe dog—sat, on the log!\nThe cat saw (a dog)?\n…\nZürich is far.\n"
)


def lm(*words):
    result = CliRunner().invoke(commands, [*map(str, words), "--json"], catch_exceptions=False)
    return json.loads(result.stdout)


@pytest.fixture
def text(tmp_path):
    (tmp_path / "text.txt").write_text(TEXT, "utf-8")
    return tmp_path / "text.txt"


def write_lists(folder, layout):
    entries = [(name, i, *each) for name, own in LISTS.items() for i, each in enumerate(own, 1)]
    files = {"ref.txt": ["a-1 the cat sat on the mat", "b the dog sat"]}
    for name, rank, words, score in entries:
        lines = {
            "espnet": {
                f"{rank}best_recog/text": f"{name} {words}",
                f"{rank}best_recog/score": f"{name} tensor({score}, device='cuda:0')",
            },
            "kaldi": {
                "text": f"{name}-{rank} {words}",
                "ac_cost": f"{name}-{rank} {-10 * score}",
                "lm_cost": f"{name}-{rank} 7",
            },
            "json": {"lists.jsonl": json.dumps({"id": name, "text": words, "score": score})},
        }
        for file, line in lines[layout].items():
            files.setdefault(file, []).append(line)
    for file, lines in files.items():
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / file).write_text("\n".join(lines))
    return folder / "lists.jsonl" if layout == "json" else folder


@pytest.mark.parametrize("name", ["model.lm", "model.arpa", "model.ARPA.gz"])
@pytest.mark.parametrize("order", [2, 4, 6])
def test_a_saved_model_scores_as_the_one_in_memory(tmp_path, text, name, order):
    lm("train", text, "-o", tmp_path / name, "--trees", 0, "--order", order)
    expected, model = (
        train_kneser_ney(SENTENCES, order),
        hearwood.load_language_model(tmp_path / name),
    )
    rng = random.Random(order)
    asked = SENTENCES + [rng.choices([*TEXT.split(), "new"], k=size) for size in range(20)]
    scores = model.score_sentences(asked)
    np.testing.assert_allclose(scores, expected.score_sentences(asked), atol=1e-4)
    assert model.order == order
    found = lm("perplexity", tmp_path / name, text)
    assert found["perplexity"] == pytest.approx(math.exp(-scores[:4].sum() / 24), 1e-5)
    assert (found["tokens"], found["oov"]) == (24, 0)


def test_unknown_words_are_counted(tmp_path, text):
    done = lm("train", text, "-o", tmp_path / "model.lm", "--trees", 0, "--vocabulary", 3)
    assert (done["words"], done["vocabulary"], done["unknown"]) == (20, 3, 11)
    assert lm("perplexity", tmp_path / "model.lm", text)["oov"] == 11


@pytest.mark.parametrize(
    "saved",
    [
        gzip.compress(TEXT.encode()),
        TEXT.upper().replace("\n", "\r\n\r\n").encode("utf-16"),
        ("<s> " + TEXT.strip().replace("\n", " </s>\r<s>\t")).encode("utf-8-sig"),
    ],
)
def test_text_as_people_save_it_and_in_small_blocks(tmp_path, text, monkeypatch, saved):
    def tokens(path):
        return np.concatenate(list(reading.read_tokens(path, reading.new_numbering(), learn=True)))

    expected = tokens(text)
    monkeypatch.setattr("hearwood.engine.textfiles._BLOCK_BYTES", 5)
    (tmp_path / "saved").write_bytes(saved)
    np.testing.assert_array_equal(tokens(tmp_path / "saved"), expected)


def test_text_in_another_encoding_is_named_with_its_line(tmp_path, text):
    text.write_bytes(TEXT.encode("latin-1"))
    with pytest.raises(InputError, match=r"text\.txt, line 4: this is not UTF-8"):
        lm("train", text, "-o", tmp_path / "model.lm")


@pytest.mark.parametrize("layout", ["espnet", "kaldi", "json"])
def test_rescoring_mends_what_the_model_knows_better(tmp_path, text, layout):
    lists, model = write_lists(tmp_path / "dev", layout), tmp_path / "model.lm"
    assert is_nbest(lists) and not is_nbest(text)
    posteriors = [entry.posterior for entry in read_nbest(lists)["a-1"].nbest]
    assert posteriors[0] / posteriors[1] == pytest.approx(math.exp(0.5))
    lm("train", text, "-o", model, "--trees", 0)
    done = lm("rescore", model, lists, "-o", tmp_path / "out.txt", "--tune", tmp_path / "dev")
    assert done["tuning"] == {"before": pytest.approx(100 / 9), "after": 0}
    assert (tmp_path / "out.txt").read_text() == "a-1 THE CAT SAT ON THE MAT\nb THE DOG SAT\n"
    lm("rescore", model, lists, "-o", tmp_path / "out.jsonl")
    assert read_nbest(tmp_path / "out.jsonl")["a-1"].words[-1] == "MAT"
    with pytest.raises(InputError, match="this is an input"):
        lm("rescore", model, lists, "-o", tmp_path / "dev/ref.txt", "--tune", tmp_path / "dev")


@pytest.mark.parametrize(
    ("layout", "file", "line", "message"),
    [
        ("espnet", "2best_recog/score", "a-1 high", "score, line 1: expected a score"),
        ("espnet", "2best_recog/score", "a-1 -1", "no score for b"),
        ("kaldi", "text", "a-1-1 x\na-1-1 y", "line 2: a-1-1 is listed twice"),
        ("json", "lists.jsonl", '\n{"id": "a", "text": "x"}', 'line 2: "acoustic" or "score"'),
        ("json", "lists.jsonl", "a x", "line 1: this is not JSON"),
        ("json", "lists.jsonl", '{"id": "a", "nbest": []}\n' * 2, "line 2: a is listed twice"),
        ("json", "lists.jsonl", COSTS, "if these are costs, change their sign"),
    ],
)
def test_bad_lists_are_named(tmp_path, layout, file, line, message):
    lists = write_lists(tmp_path, layout)
    (tmp_path / file).write_text(line)
    with pytest.raises(InputError, match=message):
        read_nbest(lists)


def test_prose_gives_the_model_of_its_words_or_a_caution(tmp_path, text):
    prose, model = tmp_path / "prose.txt", tmp_path / "model.lm"
    prose.write_text(PROSE, "utf-8")
    assert "--prose" in lm("train", prose, "-o", model, "--trees", 0)["cautions"][0]
    assert lm("train", text, "-o", model, "--trees", 0)["cautions"] == []
    expected = lm("perplexity", model, text)
    assert lm("train", prose, "-o", model, "--trees", 0, "--prose")["cautions"] == []
    assert lm("perplexity", model, text) == lm("perplexity", model, prose, "--prose") == expected


def test_prose_keeps_marks_and_the_words_that_are_to_stay():
    plain = reading.punctuation_remover({"mr."})
    assert plain("<s> mr. <unk> isn't, [noise] dr.").split() == [
        "<s>",
        "mr.",
        "<unk>",
        "isn't",
        "dr",
    ]


def json_lists(path, lists):
    lines = (
        json.dumps({"id": name, "nbest": [{"text": text, "score": score} for text, score in own]})
        for name, own in lists.items()
    )
    path.write_text("\n".join(lines))
    return path


def test_punctuated_lists_are_scored_by_their_words_and_keep_their_posteriors(tmp_path):
    model = train_kneser_ney(SENTENCES, 3)
    plain = hearwood.rescore(model, json_lists(tmp_path / "plain.jsonl", LISTS))
    lists = {name: [(f"{text}.", score) for text, score in own] for name, own in LISTS.items()}
    done = hearwood.rescore(model, json_lists(tmp_path / "prose.jsonl", lists))
    (tmp_path / "out.jsonl").write_text(as_json_lines(done.hypotheses))
    for result in done.hypotheses, read_nbest(tmp_path / "out.jsonl"):
        assert result["a-1"].words[-1] == "MAT."
        assert result["a-1"].nbest[0].posterior == pytest.approx(
            plain.hypotheses["a-1"].nbest[0].posterior
        )


def test_words_out_of_context_are_scored_by_the_unigrams(tmp_path):
    model, lists = train_kneser_ney(SENTENCES, 3), {"a": [("the cat", 0), ("the mat", 0)]}
    scored = ScoredLists(model, read_nbest(json_lists(tmp_path / "lists.jsonl", lists)))
    first, second = scored.rescored(ListWeights(0, 0, 0, 0, 0, without_context=-1))["a"].nbest
    # Each follows one kind of word, whereas "dog" follows two.
    assert first.posterior == pytest.approx(second.posterior)
    lists = {"a": [("the dog", 0), ("the mat", 0)]}
    scored = ScoredLists(model, read_nbest(json_lists(tmp_path / "lists.jsonl", lists)))
    assert scored.rescored(ListWeights(0, 0, 0, 0, 0, -1))["a"].words == ("the", "mat")


def test_lists_that_do_not_suit_the_model_or_the_tuning_folder(tmp_path):
    model, lists = train_kneser_ney([["other", "words"]], 2), write_lists(tmp_path / "a", "espnet")
    assert "The model lacks 100% of the lists' words." in hearwood.rescore(model, lists).cautions
    assert "these very lists" in hearwood.rescore(model, lists, lists).cautions[-1]
    with pytest.raises(InputError, match=r"these are Kaldi's lists, but .* has ESPnet's"):
        hearwood.rescore(model, lists, write_lists(tmp_path / "b", "kaldi"))
    json_lists(write_lists(tmp_path / "c", "json").with_name("more.jsonl"), LISTS)
    with pytest.raises(InputError, match=r"which lists are meant: lists\.jsonl, more\.jsonl"):
        hearwood.rescore(model, lists, tmp_path / "c")


def test_a_result_is_written_only_where_it_can_be_read_back(tmp_path, text):
    model, lists = tmp_path / "model.lm", write_lists(tmp_path / "a", "espnet")
    lm("train", text, "-o", model, "--trees", 0)
    for _ in range(2):
        assert lm("rescore", model, lists, "-o", lists / "out.jsonl")["utterances"] == 2
    with pytest.raises(InputError, match=r"ends in \.txt or \.jsonl"):
        lm("rescore", model, lists, "-o", tmp_path / "out.ctm")
    with pytest.raises(InputError, match="this is an input"):
        lm("rescore", model, write_lists(tmp_path, "json"), "-o", tmp_path / "ref.txt")
    spaced = json_lists(tmp_path / "spaced.jsonl", {"my call": LISTS["b"]})
    with pytest.raises(InputError, match="cannot hold the id 'my call'"):
        lm("rescore", model, spaced, "-o", tmp_path / "out.txt")
