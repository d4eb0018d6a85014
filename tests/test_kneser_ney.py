import math
import random
from collections import Counter, defaultdict

import numpy as np
import pytest

from hearwood.engine.errors import InputError
from hearwood.engine.language.kneser_ney import read_sentences, train_kneser_ney
from hearwood.engine.language.ngram import MARKS
from hearwood.engine.packing import pack


def random_text(seed, sentences):
    rng = random.Random(seed)
    return [
        [f"w{int(rng.paretovariate(0.6)) % 150}" for _ in range(rng.randrange(9))]
        for _ in range(sentences)
    ]


class TextbookModel:
    """Chen and Goodman's formulas, over dictionaries."""

    def __init__(self, text, order, vocabulary):
        self.order, self.size = order, len(vocabulary)
        plain, before = Counter(), defaultdict(set)
        for sentence in text:
            words = ("<s>", *sentence, "</s>")
            for end in range(2, len(words) + 1):
                for begin in range(max(0, end - order), end):
                    plain[words[begin:end]] += 1
                    before[words[begin:end]].add(words[begin - 1])
        self.following, seen = defaultdict(dict), Counter()
        for ngram, count in plain.items():
            adjusted = count if len(ngram) == order or ngram[0] == "<s>" else len(before[ngram])
            self.following[ngram[:-1]][ngram[-1]] = adjusted
            seen[len(ngram), adjusted] += 1
        self.discounts = [
            self.fit_discounts(*(seen[n + 1, k] for k in (1, 2, 3, 4))) for n in range(order)
        ]

    @staticmethod
    def fit_discounts(n1, n2, n3, n4):
        if n1 and n2 and n3:
            y = n1 / (n1 + 2 * n2)
            fitted = [1 - 2 * y * n2 / n1, 2 - 3 * y * n3 / n2, 3 - 4 * y * n4 / n3]
            if min(fitted) > 1e-9:
                return [0, *fitted]
        return [0, 0.5, 1, 1.5]

    def probability(self, history, word):
        lower = self.probability(history[1:], word) if history else 1 / self.size
        if not (counts := self.following[history]):
            return lower
        discount = self.discounts[len(history)]
        freed = sum(discount[min(count, 3)] for count in counts.values())
        count = counts.get(word, 0)
        return (count - discount[min(count, 3)] + freed * lower) / sum(counts.values())

    def score(self, sentence):
        words = ("<s>", *sentence, "</s>")
        return sum(
            math.log(self.probability(words[max(0, i - self.order + 1) : i], words[i]))
            for i in range(1, len(words))
        )


@pytest.mark.parametrize("order", range(1, 7))
@pytest.mark.parametrize("size", [1, 12, 600])
def test_equals_the_textbook_formulas(order, size):
    text = random_text(order, size)
    vocabulary = {word for sentence in text for word in sentence} | {"spare", "</s>", "<unk>"}
    textbook = TextbookModel(text, order, vocabulary)
    sentences = [*text[:30], *random_text(99, 60), ["spare"]]
    scores = train_kneser_ney(iter(text), order, ["spare"]).score_sentences(sentences)
    np.testing.assert_allclose(scores, [textbook.score(s) for s in sentences], rtol=1e-5)


@pytest.mark.parametrize("order", range(1, 7))
@pytest.mark.parametrize(
    "text",
    [[], [[]], [["a"]], [["a", "b"]] * 50, [["a"] * 40], [["<unk>", "</s>"]], random_text(0, 150)],
)
def test_every_state_sums_to_one_and_rules_nothing_out(text, order):
    model = train_kneser_ney(text, order, ["spare"])
    states, words = np.mgrid[: len(model.backoff_state), : len(model.words)]
    logp = model.score(states.ravel(), words.ravel())[0].reshape(states.shape)
    np.testing.assert_allclose(np.exp(logp).sum(axis=1), 1, rtol=1e-5)
    assert np.isfinite(logp[:, 1:]).all()


def test_the_order_of_sentences_does_not_matter():
    text = random_text(0, 50)
    forward, backward = (train_kneser_ney(t, 3, {"y", "x"}) for t in (text, text[::-1]))
    assert forward.words == (*MARKS, *sorted(forward.words[3:]))
    for name, array in pack(forward).items():
        np.testing.assert_array_equal(array, pack(backward)[name])


@pytest.mark.parametrize("order", [0, 7])
def test_order_is_checked(order):
    with pytest.raises(InputError, match="from 1 to 6"):
        train_kneser_ney([["a"]], order)


def test_read_sentences(tmp_path):
    (tmp_path / "a.txt").write_bytes("<S> To ZÜRICH </s>\r\n\r\n<s> </s>\r\n".encode())
    (tmp_path / "b.txt").write_text("one\t<UNK>")
    (tmp_path / "empty.txt").write_text("\n")
    sentences = read_sentences([tmp_path / "a.txt", tmp_path / "b.txt"])
    assert list(sentences) == [["to", "zürich"], ["one", "<unk>"]]
    with pytest.raises(InputError, match=r"empty\.txt: there are no words"):
        list(read_sentences([tmp_path / "empty.txt"]))
