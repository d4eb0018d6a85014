"""Small experiments cut from the demo corpus, and the command line as users call it."""

import subprocess
import sys
from functools import cache
from pathlib import Path

from hearwood.engine.corpus.audio import read_audio
from hearwood.engine.corpus.layouts import read_corpus
from hearwood.resources import DEMO_EXPERIMENT

ETC = DEMO_EXPERIMENT.parent / "etc"
RATE = 8000


@cache
def utterances(split):
    return read_corpus(ETC / f"travel_{split}.fileids")


def samples_of(utterance):
    return read_audio(utterance.audio, RATE)


def write_split(root, name, chosen, speaker_of=lambda each: each.speaker):
    """Copy utterances into SphinxTrain's layout, and return the .fileids path."""
    fileids = root / "etc" / f"{name}.fileids"
    fileids.parent.mkdir(parents=True, exist_ok=True)
    stems = [Path(speaker_of(each), each.id) for each in chosen]
    for each, stem in zip(chosen, stems, strict=True):
        copy = root / "wav" / stem.with_suffix(each.audio.suffix)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(each.audio.read_bytes())
    fileids.write_text("".join(f"{stem.as_posix()}\n" for stem in stems))
    lines = (f"{' '.join(each.words)} ({each.id})\n" for each in chosen)
    fileids.with_suffix(".transcription").write_text("".join(lines), "utf-8")
    return fileids


def small_experiment(root, train=None, speaker_of=lambda each: each.speaker, **sections):
    """Return the settings of one round on a quarter of the demo, unless told otherwise."""
    splits = {
        "train": utterances("train")[::4] if train is None else train,
        "dev": utterances("dev")[::8],
        "test": utterances("test")[::4],
    }
    corpus = {name: write_split(root, name, each, speaker_of) for name, each in splits.items()}
    usual = {"acoustic": {"recipe": "triphone"}, "ensemble": {"rounds": 1}}
    return {"corpus": corpus | {"lexicon": ETC / "travel.dic"}, **usual, **sections}


def command(*arguments, **options):
    words = [Path(sys.executable).with_name("hearwood"), *map(str, arguments)]
    return subprocess.run(words, capture_output=True, encoding="utf-8", check=False, **options)


def table(text):
    return {name: tuple(words) for name, *words in map(str.split, text.splitlines())}
