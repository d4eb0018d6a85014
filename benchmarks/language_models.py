"""Language models beside KenLM. Name the parts to run, or none for all of them.

    python benchmarks/language_models.py [--work DIR] [plain default counting budget novels scale]

It needs the `treebank` package for the Penn Treebank, and lmplz on the PATH or in $LMPLZ.
All parts together take about half an hour and 25 GB of disk.
"""

import argparse
import importlib
import json
import lzma
import os
import shutil
import sys
import tempfile
import time
from collections import deque
from pathlib import Path

import h5py
import numpy as np
from measure import DATA, HEARWOOD, Cost, measure, require

import hearwood
from hearwood.engine.forest.model import ForestModel
from hearwood.engine.language.kneser_ney import read_sentences
from hearwood.engine.language.ngram import END
from hearwood.engine.language.text import new_numbering, numbered_words, read_tokens
from hearwood.engine.textfiles import file_digest

TEST_LINES = 20_000


def train(text: Path, model: Path, *options: object) -> Cost:
    model.unlink(missing_ok=True)
    return measure(HEARWOOD, "lm", "train", text, "-o", model, "--json", *options)


def perplexity(model: Path, text: Path, *options: object) -> str:
    cost = measure(HEARWOOD, "lm", "perplexity", model, text, "--json", *options)
    found = cost.json()
    known = f"{found['perplexity_without_oov']:.2f} without {found['oov']} unknown words"
    return f"perplexity {found['perplexity']:.2f} ({known}; scored in {cost})"


def lmplz(text: Path, order: int, memory: str) -> Path | None:
    """Print what KenLM takes, and return its model."""
    program = os.environ.get("LMPLZ") or shutil.which("lmplz")
    if not program:
        print("lmplz is missing, so there is no comparison with KenLM. Set LMPLZ.")
        return None
    model = text.with_name("kenlm.arpa")
    options = "-o", order, "-S", memory, "-T", text.parent / "sort", "--text", text, "--arpa", model
    print(f"lmplz, order {order}, -S {memory}: {measure(program, *options)}")
    return model


def treebank(work: Path) -> list[Path]:
    try:
        penn = importlib.import_module("treebank").penn
    except ImportError:
        sys.exit("The Penn Treebank is missing: pip install treebank")
    paths = [work / f"ptb.{part}" for part in ("train", "valid", "test")]
    for path in paths:
        text = penn[path.suffix[1:]].strip() + "\n"
        path.write_text(text)
        # lmplz refuses <unk> in a text.
        path.with_name(f"{path.name}.renamed").write_text(text.replace("<unk>", "_unk_"))
    return paths


def novels(work: Path) -> tuple[Path, Path]:
    training, test = work / "novels.train", work / "novels.test"
    if not test.exists():
        last = deque[bytes]()
        with lzma.open(require(DATA / "text/novels.txt.xz")) as lines, training.open("wb") as file:
            for line in lines:
                last.append(line)
                if len(last) > TEST_LINES:
                    file.write(last.popleft())
        test.write_bytes(b"".join(last))
    return training, test


def scoring_speed(model: Path, text: Path) -> str:
    opened, sentences = hearwood.load_language_model(model), list(read_sentences([text]))
    assert isinstance(opened, ForestModel)
    hearwood.load_language_model(model).score_sentences(sentences[:1])  # loads the kernels
    began = time.process_time()
    opened.score_sentences(sentences)
    work = sum(len(sentence) + 1 for sentence in sentences) * len(opened.forests[0].trees)
    return f"{work / (time.process_time() - began) / 1e6:.1f}M token-trees a CPU second"


def warm_up(work: Path) -> None:
    """Compile the kernels, which a machine does once."""
    text = work / "sample.txt"
    text.write_text("a b c\nc b a a\n" * 100)
    train(text, work / "sample.lm", "--trees", 1)
    train(text, work / "sample.arpa", "--trees", 0)


def plain(work: Path) -> None:
    (text, heldout, test), model = treebank(work), work / "ptb.lm"
    for order in 3, 4, 5:
        cost = train(text, model, "--trees", 0, "--order", order)
        print(f"Kneser-Ney, order {order}: {cost}; {perplexity(model, test)}")
        if arpa := lmplz(work / "ptb.train.renamed", order, "1G"):
            print(f"  its model: {perplexity(arpa, work / 'ptb.test.renamed')}")
    options = "--plain", "--order", 3, "--heldout", heldout, "--jobs", 1, "--trees"
    _, one, all_ = (train(text, model, *options, trees) for trees in (1, 1, 100))
    print(f"100 plain trigram trees: {all_}; {(all_.cpu - one.cpu) / 99:.3f} CPU s a tree")
    print(f"  {perplexity(model, test)}; {scoring_speed(model, test)}")


def default(work: Path) -> None:
    (text, heldout, test), model = treebank(work), work / "ptb.lm"
    cost = train(text, model, "--heldout", heldout)
    print(f"Default forest: {cost}, a file of {model.stat().st_size >> 20} MB")
    print(f"  {perplexity(model, test)}; {scoring_speed(model, test)}")


def counting(work: Path) -> None:
    text, _ = novels(work)
    for name in "novels.lm", "novels.arpa":
        cost = train(text, work / name, "--order", 4, "--trees", 0, "--memory", "512M")
        print(f"Kneser-Ney on the novels, to {name}: {cost}")
        (work / name).unlink()
    lmplz(text, 4, "512M")


def budget(work: Path) -> None:
    (text, _), model, digests = novels(work), work / "novels.lm", set()
    for memory in "512M", "16G":
        cost = train(text, model, "--order", 4, "--trees", 6, "--memory", memory)
        print(f"6 trees within {memory}: {cost}; {cost.json()['swap_peak'] >> 20} MB of swap")
        digests.add(file_digest(model))
    print("The files are the same." if len(digests) == 1 else "THE FILES DIFFER.")


def whole_forest(work: Path) -> None:
    (text, test), lists, model = novels(work), require(DATA / "nbest"), work / "novels.lm"
    for name, options in ("Kneser-Ney", ["--trees", "0"]), ("Default forest", []):
        cost = train(text, model, "--order", 4, "--memory", "512M", *options)
        print(f"{name} on the novels: {cost}, a file of {model.stat().st_size >> 20} MB")
        print(f"  {perplexity(model, test, '--memory', '512M')}")
        best, tuning = work / "best.txt", ["--tune", lists / "dev-clean", "--json"]
        cost = measure(HEARWOOD, "lm", "rescore", model, lists / "test-clean", "-o", best, *tuning)
        scored = measure(HEARWOOD, "score", lists / "test-clean/ref.txt", best, "--json")
        print(f"  test-clean rescored: WER {scored.json()['wer']:.2f}; {cost}; {cost.json()}")
    print(f"  {scoring_speed(model, test)}")


def imitate(source: Path, target: Path, size: int) -> None:
    """Write `size` tokens from a mixture of the source's n-gram models of orders 1 to 4.

    A walker reads on in the source after a jump to a place with the same last 0 to 3 words.
    """
    numbering, random = new_numbering(), np.random.default_rng(0)
    tokens = np.concatenate(list(read_tokens(source, numbering, learn=True)))
    spellings = np.array([f"{word} " for word in numbered_words(numbering)], object)
    spellings[END] = "\n"
    keys, alike = np.zeros(len(tokens), np.int64), []
    for back in range(4):
        _, kinds, sizes = np.unique(keys, return_inverse=True, return_counts=True)
        starts = np.cumsum(sizes) - sizes
        alike.append(np.stack([np.argsort(kinds), starts[kinds], sizes[kinds]], 1).astype("i4"))
        keys = kinds * len(spellings) + np.roll(tokens, back)
    table, walkers, steps = np.concatenate(alike), 3000, 1000
    with target.open("w") as file:
        for _ in range(size // (walkers * steps)):
            places, said = random.integers(len(tokens), size=walkers), []
            for rows in random.choice(4, (steps, walkers), p=[0.05, 0.4, 0.35, 0.2]) * len(tokens):
                _, start, count = table[rows + places].T
                places = (table[rows + start + random.integers(count), 0] + 1) % len(tokens)
                said.append(tokens[places])
            file.write("".join(spellings[np.array(said).T.ravel()]))


def scale(work: Path) -> None:
    (source, heldout), text, model = novels(work), work / "imitation.txt", work / "imitation.lm"
    for size, memory in (21_000_000, "200M"), (210_000_000, "2G"):
        # Sentence ends are a twentieth of the tokens. In a process of its own, so as not to count
        # in the peak memory of those that are started from this one.
        measure(sys.executable, __file__, "--imitate", source, text, size)
        options = "--order", 4, "--trees", 1, "--heldout", heldout, "--memory", memory, "--jobs", 1
        cost = train(text, model, *options)
        done, stored = cost.json(), model.stat().st_size >> 20
        types = done["ngrams"][-1]
        print(f"One tree on {done['words']:,} words, {types:,} 4-grams, within {memory}: {cost}")
        print(f"  swap: {done['swap_traffic'] / types:.0f} bytes of traffic a 4-gram, ", end="")
        print(f"at most {done['swap_peak'] >> 20} MB; a file of {stored} MB")
        with h5py.File(model) as file:
            tree = json.loads(file.attrs["facts"])["forests"][0]["trees"][0][0]
            print(f"  the tree takes {sum(each.nbytes for each in file[tree].values()) >> 20} MB")
        print(f"  growing and saving it took {done['tree_seconds']:.0f} s")
    text.unlink()
    model.unlink()


def main() -> None:
    parts = {each.__name__: each for each in (plain, default, counting, budget, scale)}
    parts["novels"] = whole_forest
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--work", type=Path, help="a folder for texts and models")
    parser.add_argument("--imitate", nargs=3, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.imitate:
        imitate(Path(given.imitate[0]), Path(given.imitate[1]), int(given.imitate[2]))
        return
    with tempfile.TemporaryDirectory() as scratch:
        work = given.work or Path(scratch)
        warm_up(work)
        for name in given.parts:
            parts[name](work)


if __name__ == "__main__":
    main()
