"""The manual's Python examples, run as they are written."""

import re
from pathlib import Path

import pytest
from made_up import sentences, write_lines, write_text
from travel import command

import hearwood

ROOT = Path(__file__).parents[1]
PAGES = {
    page.name: code
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
    if (code := re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.M | re.S))
}


def write_timed(path, said, wrong=None):
    """Write one recording, in the format that the name asks for, with every tenth word wrong."""
    words = ["oops" if place % 10 == wrong else word for place, word in enumerate(said)]
    timed = Path("timed.ctm")
    timed.write_text("".join(f"talk 1 {place} 0.9 {word}\n" for place, word in enumerate(words)))
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    hearwood.write_transcript(hearwood.read_transcript(timed), path)


@pytest.fixture
def users_files(tmp_path, monkeypatch):
    """Work in a folder that has the files which the examples name."""
    monkeypatch.chdir(tmp_path)
    said = [word for words in sentences(40, 1) for word in words]
    for folder in "dev", "test":
        for wrong, name in enumerate(("kaldi.ctm", "whisper/talk.json", "cloud.srt")):
            write_timed(f"{folder}/{name}", said, wrong)
    for wrong, name in enumerate(("whisper_output/talk.json", "old.ctm", "new.json", "talk.json")):
        write_timed(name, said, wrong)
    for name in "ref.txt", "dev/ref.txt":
        write_lines(Path(name), {"talk": said})
    Path("ref.stm").write_text(f"talk 1 speaker 0 {len(said)} {' '.join(said)}\n")
    write_text(Path("train.txt"), 300, 1)
    write_text(Path("test.txt"), 30, 2)
    for seed, split in enumerate(("dev", "test"), 3):
        spoken = {f"{split}{n}": words for n, words in enumerate(sentences(40, seed))}
        for rank, arrange in (1, sorted), (2, list):
            (folder := Path(f"nbest/{split}/{rank}best_recog")).mkdir(parents=True)
            write_lines(folder / "text", {key: arrange(words) for key, words in spoken.items()})
            write_lines(folder / "score", dict.fromkeys(spoken, (f"-1.{rank}",)))
        write_lines(Path(f"nbest/{split}/ref.txt"), spoken)


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_run(page, users_files):
    exec(compile("\n".join(PAGES[page]), page, "exec"), {})


def test_every_public_name_is_in_the_manual():
    text = (ROOT / "docs/api.md").read_text("utf-8")
    assert [name for name in hearwood.__all__ if not re.search(rf"[`.]{name}\b", text)] == []


def test_output_is_utf8_whatever_the_systems_code_page(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    files = [write_lines(tmp_path / f"{name}.txt", {"u1": ["नमस्ते", "мир"]}) for name in "ab"]
    assert command("combine", *files).stdout == "u1 नमस्ते мир\n"
