"""The public corpora and lexicons that the window offers to download."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Download:
    """Files that end up in one folder. A .tar.gz is unpacked there, without its top folder.

    `urls` maps each to its MD5, where its publisher gives one. What is unpacked must match
    `sha256` and hold so many `recordings`. `files` maps settings to paths in the folder.
    """

    name: str
    title: str
    description: str
    megabytes: int
    urls: Mapping[str, str | None]
    files: Mapping[str, str]
    sha256: Mapping[str, str] = field(default_factory=dict)
    recordings: int | None = None

    def folder(self, workspace: Path) -> Path:
        """Return where it is kept. The folder appears only once all of it has been verified."""
        return workspace / "downloads" / self.name

    def settings(self, workspace: Path) -> dict[str, str]:
        """Return its settings by dotted keys."""
        paths = {key: str(self.folder(workspace) / name) for key, name in self.files.items()}
        return ({"name": self.title} if "corpus.train" in paths else {}) | paths


_AN4_COMMIT = "b567d132f43304e70a2b2eca6077f22255311812"
_OPENSLR = "https://www.openslr.org/resources"

# GitHub's archives have no stable checksum, so what is in this one is verified instead.
AN4 = Download(
    name="an4",
    title="AN4",
    description="48 minutes of spelled names and numbers, from Carnegie Mellon University.",
    megabytes=65,
    urls={f"https://github.com/cmusphinx/an4/archive/{_AN4_COMMIT}.tar.gz": None},
    files={
        "corpus.train": "etc/an4_train.fileids",
        "corpus.test": "etc/an4_test.fileids",
        "corpus.lexicon": "etc/an4.dic",
        "language_model.arpa": "etc/an4.lm",
    },
    sha256={
        "etc/an4.dic": ("fc9bdde3129339f4cb7c0f8938e2dc569b640155cad994c8aab032b25fcccd5d"),
        "etc/an4.filler": ("f9f30e70167dfb43605a1d68f86e15c0874655055e0488e34251789b668cf819"),
        "etc/an4.lm": ("92f6119aed83271a10307d127b4c87f08dbf3f80ca96e43a83598eb358faa739"),
        "etc/an4.phone": ("30955489c2cc1c954a611fb2edae424ab9e968647bd744b9ab6535e7c7065db1"),
        "etc/an4_test.fileids": (
            "6860eb5ead0e3219b8aa6510fd1a0f1c0717c560bb18928329728ab2614261ce"
        ),
        "etc/an4_test.transcription": (
            "a36c14d7473eeba948ea64aa95be1e4fa42321ae6d535ea91e2381cb16faacfd"
        ),
        "etc/an4_train.fileids": (
            "a8a4c7f10776bb7d6804b9f1acd0bb6eedd9978490b514c185cebc216a0efed6"
        ),
        "etc/an4_train.transcription": (
            "6773e208c26be55101aac7a982983706bc6fcae1375fcff938008bddb7f9a286"
        ),
    },
    recordings=1078,
)
MINI_LIBRISPEECH = Download(
    name="mini-librispeech",
    title="Mini LibriSpeech",
    description="Seven hours of audiobooks, by Panayotov, Chen, Povey and Khudanpur (CC BY 4.0).",
    megabytes=480,
    urls={
        f"{_OPENSLR}/11/librispeech-lexicon.txt": None,
        f"{_OPENSLR}/11/3-gram.pruned.3e-7.arpa.gz": None,
        f"{_OPENSLR}/31/dev-clean-2.tar.gz": "6d7ab67ac6a1d2c993d050e16d61080d",
        f"{_OPENSLR}/31/train-clean-5.tar.gz": "5df7d4e78065366204ca6845bb08f490",
    },
    files={
        "corpus.train": "train-clean-5",
        "corpus.test": "dev-clean-2",
        "corpus.lexicon": "librispeech-lexicon.txt",
        "language_model.arpa": "3-gram.pruned.3e-7.arpa.gz",
    },
)
ENGLISH_LEXICON = Download(
    name="cmudict",
    title="English lexicon",
    description="CMUdict's American pronunciations, for English recordings of your own.",
    megabytes=4,
    urls={"https://raw.githubusercontent.com/cmusphinx/cmudict/master/cmudict.dict": None},
    files={"corpus.lexicon": "cmudict.dict"},
)
