import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import h5py
import numpy as np
import pytest

import hearwood
from hearwood.engine.errors import InputError
from hearwood.engine.forest import growth, planting
from hearwood.engine.forest.pouring import pour
from hearwood.engine.forest.settings import ForestSettings, bytes_of
from hearwood.engine.forest.training import train_forest
from hearwood.engine.language.kneser_ney import train_kneser_ney
from hearwood.engine.language.ngram import START
from hearwood.engine.language.text import ngrams_of, tokens_of
from hearwood.storage.errors import WorkspaceError

BOTH = pytest.mark.parametrize("plain", [False, True])


def sentences(seed, count, words=60, dialect=0):
    """Words fall into classes that follow one another, which a forest can find and n-grams not."""
    rng, text = random.Random(seed), []
    for _ in range(count):
        before, kind, sentence = 0, 0, []
        for _ in range(rng.randrange(1, 12)):
            before, kind = kind, (kind + 2 * before + dialect + rng.choice([1] * 9 + [2])) % 5
            sentence.append(f"w{kind + 5 * int(rng.random() ** 2 * (words // 5))}")
        text.append(sentence)
    return text


def write(path, text):
    path.write_text("".join(" ".join(sentence) + "\n" for sentence in text))
    return path


@pytest.fixture
def train(tmp_path):
    def trained(name="model.lm", text=None, **settings):
        text = text or write(tmp_path / "train.txt", sentences(0, 1500))
        done = hearwood.train_language_model(text, tmp_path / name, **{"order": 3} | settings)
        return tmp_path / name, done

    return trained


def contents(path):
    found = {}
    with h5py.File(path) as file:
        for group in file.values():
            found |= {block.name: block[()].tobytes() for block in group.values()}
        return found, file.attrs["facts"]


@BOTH
@pytest.mark.parametrize("order", [2, 3, 4])
@pytest.mark.parametrize("texts", [1, 2])
def test_every_history_sums_to_one(train, tmp_path, plain, order, texts):
    paths = [write(tmp_path / f"{i}.txt", sentences(i, 300, 10 + 5 * i, i)) for i in range(texts)]
    path, _ = train(text=paths, order=order, trees=4, plain=plain, sample=0.8)
    model = hearwood.load_language_model(path)
    ngrams = np.array(list(product(range(len(model.words)), repeat=order)))
    probabilities = np.exp(model.score_ngrams(ngrams)).reshape(-1, len(model.words))
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, rtol=1e-9)
    assert (probabilities[:, START] == 0).all() and (probabilities[:, 1:] > 0).all()


@BOTH
@pytest.mark.parametrize("text", [[["a"]], [["a", "b"]] * 200, [["a"] * 500]])
def test_tiny_and_repetitive_text(train, tmp_path, plain, text):
    path, _ = train(text=write(tmp_path / "t.txt", text), order=6, trees=5, plain=plain)
    model = hearwood.load_language_model(path)
    ngrams = [[3] * 5 + [word] for word in range(len(model.words))]
    assert np.exp(model.score_ngrams(np.array(ngrams))).sum() == pytest.approx(1)


@BOTH
def test_any_budget_and_jobs_give_the_same_file(train, monkeypatch, tmp_path, plain):
    monkeypatch.setattr(growth, "LARGE", 600)
    roomy, done = train("roomy.lm", trees=4, plain=plain, jobs=3, memory="1G")
    assert done.swap_traffic == 0
    tight, done = train("tight.lm", trees=4, plain=plain, jobs=1, memory="64K")
    assert done.swap_peak > 0
    assert contents(tight) == contents(roomy)
    assert {path.name for path in tmp_path.iterdir()} == {"train.txt", "roomy.lm", "tight.lm"}


@BOTH
def test_streamed_nodes_split_as_those_in_memory_do(train, monkeypatch, plain):
    whole = hearwood.load_language_model(train("whole.lm", trees=2, plain=plain)[0])
    monkeypatch.setattr(growth, "LARGE", 200)
    pieces = hearwood.load_language_model(train("pieces.lm", trees=2, plain=plain)[0], "64K")
    assert len(pieces.forests[0].trees[0].pieces) > len(whole.forests[0].trees[0].pieces) == 1
    text = sentences(1, 900)
    np.testing.assert_array_equal(pieces.score_sentences(text), whole.score_sentences(text))


def test_a_leaf_has_the_counts_of_the_training_tokens_that_reach_it(train, tmp_path):
    heldout = write(tmp_path / "held.txt", sentences(1, 300))
    model = hearwood.load_language_model(train(trees=1, plain=True, heldout=heldout)[0])
    tokens = next(ngrams_of([tokens_of(sentences(0, 1500), model.word_ids)], 3))
    tokens, size, tree = tokens[tokens[:, 0] != START], len(model.words), model.forests[0].trees[0]
    histories, which = np.unique(tokens[:, :2], axis=0, return_inverse=True)
    asked = np.column_stack([histories.repeat(size, 0), np.tile(np.arange(size), len(histories))])
    found, owners = pour(tree, asked.astype(np.uint32), size, folded=True)
    assert len(owners) == len(asked)
    leaves = [tuple(row) for row in found[np.argsort(owners), 0].reshape(-1, size).tolist()]
    reached = {leaf: Counter() for leaf in leaves}
    for history, word in zip(which.ravel(), tokens[:, 2], strict=True):
        reached[leaves[history]][word] += 1
    assert len(reached) > 2
    for leaf, counts in reached.items():
        # Two leaves can hold the same counts.
        copies = counts.total() // sum(leaf)
        assert [counts[word] for word in range(size)] == [copies * count for count in leaf]


@BOTH
def test_forest_beats_kneser_ney_and_reports_what_the_file_scores(train, tmp_path, plain):
    test, reports = write(tmp_path / "test.txt", sentences(2, 400)), []
    path, done = train(trees=12, plain=plain, test=test, watch=reports.append)
    assert [report.trees for report in reports] == list(range(13))
    assert reports[-1].test == done.last.test < 0.9 * done.last.kneser_ney_test
    assert hearwood.perplexity(path, test).perplexity == pytest.approx(done.last.test, rel=1e-5)
    assert contents(train("unwatched.lm", trees=12, plain=plain)[0]) == contents(path)


def test_only_a_slice_of_the_text_itself_is_folded_in(train, tmp_path):
    heldout, text = write(tmp_path / "held.txt", sentences(1, 300)), sentences(3, 50)
    expected = train_kneser_ney(sentences(0, 1500), 3)
    for name, settings in ("folded.lm", {}), ("strict.lm", {"heldout": heldout}):
        model = hearwood.load_language_model(train(name, trees=1, **settings)[0])
        object.__setattr__(model.forests[0], "trees", [])
        np.testing.assert_allclose(
            model.score_sentences(text), expected.score_sentences(text), rtol=1e-5
        )


def test_the_text_most_like_the_held_out_one_weighs_most(train, tmp_path):
    texts = [write(tmp_path / f"{i}.txt", sentences(i, 600, dialect=i)) for i in range(2)]
    heldout = write(tmp_path / "held.txt", sentences(5, 200, dialect=1))
    path, done = train(text=texts, heldout=heldout, trees=2)
    assert done.shares[1] > 0.9 and sum(done.shares) == pytest.approx(1)
    assert hearwood.perplexity(path, heldout).perplexity == pytest.approx(done.last.heldout, 1e-5)


@pytest.fixture
def grown(monkeypatch):
    calls, grow = [], planting.grow_tree
    monkeypatch.setattr(planting, "grow_tree", lambda *given: calls.append(1) or grow(*given))
    return calls


def test_trees_are_added_later_and_survive_a_stop(train, tmp_path, grown):
    at_once = contents(train("once.lm", trees=9)[0])
    train(trees=2)

    def stop(report):
        if report.trees == 5:
            raise hearwood.Cancelled

    with pytest.raises(hearwood.Cancelled):
        train(trees=9, watch=stop, jobs=1)
    kept = list((tmp_path / "model.lm.unfinished").glob("*.h5"))
    assert len(kept) >= 3
    kept[0].write_bytes(kept[0].read_bytes()[:-100])
    grown.clear()
    assert contents(train(trees=9)[0]) == at_once
    assert len(grown) == 9 - 2 - len(kept) + 1
    assert not (tmp_path / "model.lm.unfinished").exists()


@pytest.mark.parametrize("memory", ["64K", "1G"])
def test_a_full_disk_is_a_clear_error_that_loses_no_tree(train, grown, memory):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)

    def fill_up(report):
        if report.trees == 2:
            resource.setrlimit(resource.RLIMIT_FSIZE, (5000, limits[1]))

    with pytest.raises(WorkspaceError, match="the disk is full"):
        try:
            train(trees=6, memory=memory, watch=fill_up)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    grown.clear()
    train(trees=6)
    assert len(grown) <= 4


def test_threads_share_a_model(train):
    model = hearwood.load_language_model(train(trees=4)[0], "64K")
    texts = [sentences(seed, 200) for seed in range(8)]
    with ThreadPoolExecutor(4) as pool:
        for text, scores in zip(texts, list(pool.map(model.score_sentences, texts)), strict=True):
            np.testing.assert_array_equal(scores, model.score_sentences(text))


def test_learning_curve_falls(tmp_path):
    settings = ForestSettings(text=write(tmp_path / "t.txt", sentences(0, 3000)), order=3, trees=2)
    small, large = (train_forest(settings, tmp_path / f"{s}.lm", share=s) for s in (0.1, 1))
    assert small.words < large.words / 4 and small.vocabulary == large.vocabulary
    assert small.last.heldout > large.last.heldout
    assert large.words == sum(map(len, sentences(0, 3000)))


def test_a_damaged_or_newer_model_is_refused(train):
    path, _ = train(trees=1)
    whole = path.read_bytes()
    with h5py.File(path, "r+") as file:
        file.attrs["format_version"] = 99
    with pytest.raises(WorkspaceError, match="newer Hearwood"):
        hearwood.load_language_model(path)
    middle = len(whole) // 2
    for damaged in whole[:middle], whole[:middle] + bytes(5000) + whole[middle + 5000 :]:
        path.unlink()
        path.write_bytes(damaged)
        with pytest.raises(WorkspaceError, match="damaged"):
            hearwood.load_language_model(path).score_sentences(sentences(0, 100))


def test_mistakes_are_named_and_replace_nothing(train, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for name, settings, message in [
        ("notes.txt", {}, "will not be replaced"),
        ("train.txt", {}, "this is an input"),
        ("model.arpa", {}, "Ask for 0 trees"),
        ("model.lm", {"heldout": tmp_path / "train.txt"}, "must not be training text"),
        ("model.lm", {"memory": "512"}, "memory: 512 is only 512 bytes"),
        ("model.lm", {"order": 7}, "order: "),
    ]:
        with pytest.raises(InputError, match=message):
            train(name, **settings)
    assert {path.name for path in tmp_path.iterdir()} == {"notes.txt", "train.txt"}
    assert [bytes_of(size) for size in ("1.5G", "512 MiB", "64kb")] == [3 << 29, 1 << 29, 1 << 16]


def test_held_out_sentences_that_were_counted_never_tune_the_weights(tmp_path, train):
    new, old = sentences(1, 300), sentences(0, 1500)
    test = write(tmp_path / "test.txt", sentences(2, 500))
    with pytest.raises(InputError, match="100% of its longer sentences are in the training text"):
        train(heldout=write(tmp_path / "held.txt", old[:300]), trees=4)
    _, clean = train(heldout=write(tmp_path / "held.txt", new), trees=4, test=test)
    _, mixed = train(heldout=write(tmp_path / "held.txt", new + old[:600]), trees=4, test=test)
    assert clean.cautions == [] and "fitted on the others" in mixed.cautions[0]
    assert mixed.last.test == pytest.approx(clean.last.test, rel=0.02)


@pytest.mark.parametrize(
    ("text", "caution"),
    [(sentences(0, 1500) * 3, "copies of itself"), (sentences(0, 100), "too few to tune")],
)
def test_texts_that_cannot_tune_a_forest_are_pointed_out(tmp_path, train, text, caution):
    _, done = train(text=write(tmp_path / "text.txt", text), trees=1)
    assert len(done.cautions) == 1 and caution in done.cautions[0]
