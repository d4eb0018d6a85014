"""Tiny corpora of noise, for the tests of what reads them."""

import zlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import soundfile

SHARED_DATA = Path(__file__).parents[2] / "shared/data"


def write_noise(path: Path, seconds: float = 0.1, rate: int = 16_000) -> Path:
    """Write a recording whose samples follow from its name and its folder's."""
    path.parent.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(zlib.crc32(f"{path.parent.name}/{path.stem}".encode()))
    soundfile.write(path, random.uniform(-0.5, 0.5, round(seconds * rate)), rate)
    return path


def write_sphinx(root: Path, name: str, texts: Mapping[str, str], rate: int = 16_000) -> Path:
    """Write a corpus from each fileid's text, and return its .fileids path."""
    for fileid in texts:
        write_noise(root / "wav" / f"{fileid}.wav", rate=rate)
    fileids = root / "etc" / f"{name}.fileids"
    fileids.parent.mkdir(parents=True, exist_ok=True)
    fileids.write_text("".join(f"{fileid}\n" for fileid in texts), "utf-8")
    lines = (f"<s> {text} </s> ({Path(fileid).name})\n" for fileid, text in texts.items())
    fileids.with_suffix(".transcription").write_text("".join(lines), "utf-8")
    return fileids
