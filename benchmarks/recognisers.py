"""Whole experiments beside Kaldi's recipe, on two cores. Name one or more cases."""

import argparse
import json
import os
import random
import sys
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from measure import DATA, HEARWOOD, PEERS, Cost, measure, require
from rapidfuzz.distance import Levenshtein

AN4, LIBRISPEECH = DATA / "an4/etc", DATA / "librispeech"
Transcripts = dict[str, list[str]]


@dataclass(frozen=True)
class Corpus:
    splits: Mapping[str, Path]
    lexicon: Path
    arpa: Path
    kaldi_options: str
    # Homophones with one LM score, between which only a tie decides.
    alike: Mapping[str, str]


CORPORA = {
    "an4": Corpus(
        {split: AN4 / f"an4_{split}.fileids" for split in ("train", "test")},
        AN4 / "an4.dic",
        AN4 / "an4.lm",
        "--leaves 200 --gaussians 1600 --lm-weight 12 --mono-utterances 1000",
        {"oh": "o"},
    ),
    "librispeech": Corpus(
        {split: LIBRISPEECH / split for split in ("train", "dev", "test")},
        LIBRISPEECH / "lexicon.txt",
        LIBRISPEECH / "trigram.arpa.gz",
        "--leaves 2500 --gaussians 15000",
        {},
    ),
}


@dataclass(frozen=True)
class Outcome:
    """`training` and `decoding` are seconds of the clock, each from audio."""

    cost: Cost
    training: float
    decoding: float
    heard: Transcripts


def run_hearwood(settings: Mapping[str, Any], scratch: Path) -> Outcome:
    timer = Path(__file__).with_name("stages.py")
    cost = measure(sys.executable, timer, json.dumps(settings, default=str), scratch / "workspace")
    stages = cost.json()["stages"]
    decoding = [name for name in stages if "test" in name or name == "Language model"]
    tuning = [name for name in stages if "dev" in name or "decoding train" in name]
    training = stages.keys() - {*decoding, *tuning}
    heard = _table(Path(cost.json()["hypotheses"]))
    return Outcome(cost, sum(map(stages.get, training)), sum(map(stages.get, decoding)), heard)


def run_kaldi(corpus: Corpus, stage: str, scratch: Path) -> Outcome:
    """Kaldi is given WAV copies of the audio, and making them is not timed."""
    train, test, work = scratch / "train", scratch / "test", scratch / "kaldi"
    measure(sys.executable, PEERS / "kaldi_dir.py", corpus.splits["train"], train)
    cost = measure(
        *(sys.executable, PEERS / "kaldi_baseline.py", train, test, corpus.lexicon, corpus.arpa),
        *("--work", work, "--jobs", 2, "--last-stage", stage, *corpus.kaldi_options.split()),
    )
    steps = {name: step["wall_s"] for name, step in cost.json()["steps"].items()}
    training = sum(seconds for name, seconds in steps.items() if "train" in name)
    words = {number: word for word, [number] in _table(work / "words.txt").items()}
    lines = (line for part in work.glob(f"{stage}.*.hyp") for line in _table(part).items())
    heard = {name: [words[number] for number in numbers] for name, numbers in lines}
    return Outcome(cost, training, sum(steps.values()) - training, heard)


def beside_kaldi(name: str, recipe: str, ensemble: Mapping[str, Any], scratch: Path) -> None:
    corpus = CORPORA[name]
    test = require(corpus.splits["test"])
    measure(sys.executable, require(PEERS / "kaldi_dir.py"), test, scratch / "test")
    said = _table(scratch / "test/text")

    def show(system: str, outcome: Outcome) -> None:
        errors = 0
        for utterance, words in said.items():
            # Kaldi's ids for a Sphinx corpus begin with the speaker.
            heard = outcome.heard.get(utterance) or outcome.heard.get(
                utterance.split("-", 1)[1], []
            )
            errors += Levenshtein.distance(
                *([*map(corpus.alike.get, w, w)] for w in (words, heard))
            )
        print(
            f"  {system}: WER {100 * errors / sum(map(len, said.values())):.2f}; {outcome.cost}; "
            f"training {outcome.training:.1f} s, decoding {outcome.decoding:.1f} s",
            flush=True,
        )

    settings = {
        "corpus": {**corpus.splits, "lexicon": corpus.lexicon},
        "language_model": {"arpa": corpus.arpa},
        "acoustic": {"recipe": recipe},
        "ensemble": ensemble,
    }
    show("Hearwood", ours := run_hearwood(settings, scratch))
    if "KALDI_BIN" not in os.environ:
        print("  Kaldi: MISSING, so there is no ratio. Set KALDI_BIN to its programs' folder.")
        return
    show("Kaldi", theirs := run_kaldi(corpus, "tri3" if recipe == "adapted" else "tri1", scratch))
    print(
        f"  Times faster: whole job {theirs.cost.wall / ours.cost.wall:.1f}, training "
        f"{theirs.training / ours.training:.1f}, decoding {theirs.decoding / ours.decoding:.1f}"
    )


def demo(scratch: Path) -> None:
    for title in ("first time", "afterwards"):
        command = HEARWOOD, "demo", "--json", "--jobs", 2, "--workspace", scratch / title
        cost = measure(*command, XDG_CACHE_HOME=str(scratch / "cache"))
        first, result = cost.json()["rounds"][0]["test"]["member"], cost.json()["result"]["wer"]
        print(f"  {title}: {cost}; WER {first} in round one, and {result} in the end")


def scaling(scratch: Path) -> None:
    """Train on one copy and on ten. Dev and test are a chapter each, so training sets the peak."""
    chapters = {s: min(require(LIBRISPEECH / s).glob("*/*/")) for s in ("dev", "test")}
    outcomes = []
    for copies in (1, 10):
        train = scratch / str(copies) / "train"
        for copy in range(1, copies + 1):
            _copy_under_new_names(LIBRISPEECH / "train", train, str(100 + copy))
        corpus = {"train": train, **chapters, "lexicon": LIBRISPEECH / "lexicon.txt"}
        ours = run_hearwood({"corpus": corpus, "ensemble": {"rounds": 1}}, train.parent)
        print(f"  {copies} ×: training {ours.training:.1f} s; whole job {ours.cost}", flush=True)
        outcomes.append(ours)
    one, ten = outcomes
    time, memory = ten.training / one.training, ten.cost.megabytes / one.cost.megabytes
    cpu = ten.cost.cpu / one.cost.cpu
    print(f"  Growth: training time {time:.1f} ×, CPU time {cpu:.1f} ×, memory {memory:.2f} ×")


def large(scratch: Path) -> None:
    """Decode with an unpruned 4-gram of the novels, and 200,000 words.

    The novels have 98,000. Compounds of two of the lexicon's words make up the rest.
    """
    corpus, chance = CORPORA["librispeech"], random.Random(1)
    entries = [line.split() for line in require(corpus.lexicon).read_text().splitlines()]
    pairs = (chance.sample(entries, 2) for _ in range(102_000))
    entries += [[f"{a[0]}-{b[0]}", *a[1:], *b[1:]] for a, b in pairs]
    (scratch / "lexicon.txt").write_text("".join(f"{' '.join(each)}\n" for each in entries))
    settings = {
        "corpus": {**corpus.splits, "lexicon": scratch / "lexicon.txt"},
        "language_model": {"text": DATA / "text/novels.txt.xz", "order": 4},
        "ensemble": {"rounds": 1},
    }
    ours = run_hearwood(settings, scratch)
    print(f"  WER {ours.cost.json()['wer']}; {ours.cost}; decoding {ours.decoding:.1f} s")


def _copy_under_new_names(source: Path, target: Path, prefix: str) -> None:
    for listing in source.rglob("*.trans.txt"):
        folder = target / f"{prefix}{listing.parent.relative_to(source)}"
        folder.mkdir(parents=True)
        lines = (f"{prefix}{line}\n" for line in listing.read_text().splitlines())
        (folder / f"{prefix}{listing.name}").write_text("".join(lines))
        for audio in listing.parent.glob("*.ogg"):
            # A byte or two after the stream makes a new file of it, which no cache has seen.
            (folder / f"{prefix}{audio.name}").write_bytes(audio.read_bytes() + prefix.encode())


def _table(path: Path) -> Transcripts:
    return {name: rest for name, *rest in map(str.split, path.read_text().lower().splitlines())}


CASES: dict[str, Callable[[Path], None]] = {
    "demo": demo,
    "an4-boosting": lambda at: beside_kaldi("an4", "triphone", {"method": "boosting"}, at),
    "an4": lambda at: beside_kaldi("an4", "adapted", {"rounds": 1}, at),
    "librispeech": lambda at: beside_kaldi("librispeech", "adapted", {"rounds": 1}, at),
    "an4-best": lambda at: beside_kaldi("an4", "adapted", {}, at),
    "librispeech-best": lambda at: beside_kaldi("librispeech", "adapted", {}, at),
    "scaling": scaling,
    "large": large,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", choices=CASES)
    for case in parser.parse_args().cases:
        print(case, flush=True)
        with tempfile.TemporaryDirectory() as folder:
            CASES[case](Path(folder))
