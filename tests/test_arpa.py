import gzip
import itertools
import math
import random
from pathlib import Path

import numpy as np
import pytest

from hearwood.engine.errors import InputError
from hearwood.engine.language import arpa
from hearwood.engine.language.arpa import read_arpa
from hearwood.engine.language.ngram import MARKS, UNKNOWN

DATA = Path(__file__).parents[2] / "shared/data"
LN_10 = math.log(10)

SMALL = """\\data\\
ngram 1=5
ngram 2=3

\\1-grams:
-99\t<s>\t-0.5
-0.7\t</s>
-2\t<unk>
-0.4\tcafé\t-0.25
-0.6\t2\t0

\\2-grams:
-0.1\t<s> café
-0.2\tcafé 2
-0.3\tcafé </s>

\\end\\
"""


def read(folder, content, name="model.arpa"):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_arpa(path)


def as_arpa(entries, order):
    """Write {n-gram: (log10 probability, log10 back-off weight)}."""
    sections = [[ngram for ngram in entries if len(ngram) == n + 1] for n in range(order)]
    lines = ["\\data\\", *(f"ngram {n}={len(ngrams)}" for n, ngrams in enumerate(sections, 1))]
    for n, ngrams in enumerate(sections, 1):
        lines.append(f"\\{n}-grams:")
        lines += [f"{entries[g][0]} {' '.join(g)} {entries[g][1] or ''}" for g in ngrams]
    return "\n".join([*lines, "\\end\\"])


def by_formula(entries, history, word):
    if (*history, word) in entries:
        return entries[*history, word][0]
    return entries.get(history, (0, 0))[1] + by_formula(entries, history[1:], word)


def sentence_by_formula(entries, order, sentence):
    words = ("<s>", *sentence, "</s>")
    return LN_10 * sum(
        by_formula(entries, words[max(0, i - order + 1) : i], words[i])
        for i in range(1, len(words))
    )


@pytest.mark.parametrize("seed", range(40))
def test_scores_follow_the_back_off_formula_whatever_was_pruned(tmp_path, seed):
    rng = random.Random(seed)
    order, words = 1 + seed % 5, ["<s>", "</s>", "a", "b", "c"]
    ngrams = [(word,) for word in words]
    for n in range(2, order + 1):
        share = rng.choice([0, 0.05, 0.3, 0.9])
        ngrams += [g for g in itertools.product(words, repeat=n) if rng.random() < share]
    rng.shuffle(ngrams)
    entries = {
        ngram: (round(rng.uniform(-3, 0), 4), rng.choice([0, round(rng.uniform(-2, 1), 4)]))
        for ngram in ngrams
    }
    sentences = [s for n in range(6) for s in itertools.product("abc", repeat=n)]

    model = read(tmp_path, as_arpa(entries, order))

    expected = [sentence_by_formula(entries, order, sentence) for sentence in sentences]
    np.testing.assert_allclose(model.score_sentences(sentences), expected, atol=1e-4)
    assert (model.backoff_state < np.arange(len(model.backoff_state))).all()
    assert not np.isnan(model.arc_logp).any()


def test_only_histories_that_matter_get_a_state(tmp_path):
    assert len(read(tmp_path, SMALL).backoff_state) == 3  # none, <s> and café


@pytest.mark.parametrize(
    "content",
    [
        SMALL,
        SMALL.replace("\t", "  ").replace("\n", " \n\n"),
        SMALL.replace("\n", "\r\n"),
        SMALL.replace("\n", "\r"),
        SMALL.rstrip(),
        SMALL.upper(),
        SMALL.replace("é", "e\u0301"),
        SMALL.replace("-0.2\t", "-2e-1\t").replace("-0.1\t", "-.1\t").replace("-99", "-inf"),
        SMALL.replace("ngram 2=3", "ngram  2 = 3\nngram 3=0"),
        SMALL.encode("utf-8-sig"),
        SMALL.encode("utf-16"),
        "Modèle, from \\data\\ on:\n\\1-grams:\n".encode("latin-1") + SMALL.encode(),
        gzip.compress(SMALL.encode(), mtime=0),
    ],
    ids=itertools.count(),
)
@pytest.mark.parametrize("block_bytes", [7, 1 << 20])
def test_ways_of_saving_give_the_same_model(tmp_path, monkeypatch, content, block_bytes):
    monkeypatch.setattr(arpa, "_BLOCK_BYTES", block_bytes)
    model = read(tmp_path, content)
    assert model.words == (*MARKS, "café", "2")
    scores = model.score_sentences([["café", "2"], ["café", "tea"], []]) / LN_10
    assert scores == pytest.approx([-0.1 - 0.2 - 0.7, -0.1 - 2.25 - 0.7, -0.5 - 0.7])


def test_a_model_without_unk_rules_unknown_words_out(tmp_path):
    model = read(tmp_path, SMALL.replace("-2\t<unk>\n", "").replace("1=5", "1=4"))
    assert model.arc_logp[UNKNOWN] == model.score_sentences([["tea"]])[0] == -np.inf


def test_spellings_add_up_and_the_likeliest_goes_on(tmp_path):
    chances = {
        "<s>": 1, "</s>": 0.1, "the": 0.5, "The": 0.1, "end": 0.3,
        "<s> The": 0.6, "<s> the": 0.1, "the end": 0.8, "The end": 0.2,
        "<s> The end": 0.9, "<s> the end": 0.4, "end THE end": 0.7, "THE": 0.05,
    }  # fmt: skip
    entries = {tuple(ngram.split()): (math.log10(p), 0) for ngram, p in chances.items()}
    model = read(tmp_path, as_arpa(entries, 3))
    assert model.words == (*MARKS, "the", "end")
    scores = model.score_sentences([["the", "end"], ["the", "the", "end"], ["end", "the", "end"]])
    expected = [0.7 * 0.9 * 0.1, 0.7 * 0.65 * 0.8 * 0.1, 0.3 * 0.65 * 0.7 * 0.1]
    assert np.exp(scores) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("1=5", "1=6", "line 12: .* declares 6 1-grams, but there are 5"),
        ("2=3", "2=4", "line 17: .* declares 4 2-grams, but there are 3"),
        ("2=3", "2=2", "line 15: more 2-grams than the 2"),
        ("2=3", "2=three", "line 3: expected 'ngram 2=COUNT'"),
        ("2=3", "2=99999999999", "line 3: .* two billion"),
        ("ngram 2=3\n", "", "line 11: expected .end., but found '.2-grams:'"),
        ("-0.2\t", "-0,2\t", "line 14: expected a log probability, 2 words"),
        ("-0.2\t", "nan\t", "line 14: expected a log probability"),
        ("-0.2\t", "-\t", "line 14: expected a log probability"),
        ("-0.4\t", "", "line 9: expected a log probability, a word"),
        ("café 2", "café", "line 14: expected a log probability"),
        ("café 2", "café 2 2 2", "line 14: expected a log probability"),
        ("café 2", "café tea", "line 14: .* lack 'tea'"),
        ("café 2", "café </s>", "line 12: .* 'café </s>' twice"),
        ("<unk>", "café", "line 9: .* 'café' twice"),
        ("</s>", "stop", "lack </s>"),
        ("\\data\\", "", "not an ARPA language model"),
    ],
)
def test_faults_are_named_with_file_and_line(tmp_path, old, new, message):
    with pytest.raises(InputError, match=rf"model\.arpa.*{message}"):
        read(tmp_path, SMALL.replace(old, new))


def test_another_encoding_is_named(tmp_path):
    with pytest.raises(InputError, match="line 9: this is not UTF-8"):
        read(tmp_path, SMALL.encode("latin-1"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_file_cut_anywhere_is_refused(tmp_path, encoding):
    for length in range(len(SMALL.rstrip().encode(encoding))):
        with pytest.raises(InputError, match=r"model\.arpa"):
            read(tmp_path, SMALL.encode(encoding)[:length])


def test_a_cut_is_called_a_cut(tmp_path):
    with pytest.raises(InputError, match=r"line 14: .* cut short"):
        read(tmp_path, SMALL[: SMALL.index("fé 2")])


@pytest.mark.skipif(not DATA.exists(), reason="needs the shared data")
@pytest.mark.parametrize(
    ("name", "order"),
    [("formats/arpa/test.arpa", 5), ("formats/arpa/test_nounk.arpa", 5), ("an4/etc/an4.lm", 2)],
)
def test_other_toolkits_files(name, order):
    entries, n = {}, 0
    for line in (DATA / name).read_text().lower().rpartition("\n\\data\\\n")[2].splitlines():
        if line.endswith("-grams:"):
            n += 1
        elif n and len(fields := line.split()) > n:
            entries[tuple(fields[1 : n + 1])] = float(fields[0]), float((*fields, 0)[n + 1])
    rng = random.Random(0)
    sentences = [sum(rng.choices(list(entries), k=3), ()) for _ in range(500)]
    expected = [sentence_by_formula(entries, order, sentence) for sentence in sentences]
    scores = read_arpa(DATA / name).score_sentences(sentences)
    np.testing.assert_allclose(scores, expected, rtol=1e-5)
