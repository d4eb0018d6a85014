"""Opening a corpus's recordings to see what they hold."""

import hashlib
import math
import re
import time
from dataclasses import dataclass
from functools import lru_cache
from itertools import count
from pathlib import Path

import soundfile

from hearwood.engine.corpus.audio import checked_length, opened, stamp_of
from hearwood.engine.corpus.listing import Entry
from hearwood.engine.corpus.utterance import Utterance
from hearwood.engine.errors import InputError
from hearwood.engine.textfiles import file_digest

LONGEST_MINUTES = 10
# Kaldi lets a segment overshoot its recording by as much.
_OVERSHOOT_SECONDS = 0.5
_SILENT_PEAK = 10 ** (-66 / 20)
_BLOCK = 4096
# File systems keep coarse times, so a file this fresh could change again and keep its stamp.
_SETTLED_SECONDS = 3
# How libsndfile logs a WAV or AIFF file that lacks its end. Streamed ones claim 2 GB or more.
_SHORTFALL = re.compile(r"^ ?(?:data|SSND) : (\d{1,9}) \(should be (\d+)\)", re.MULTILINE)
_UNFINISHED = re.compile(r"Junk after the last page|does not match value from 'ds64'")


@dataclass(frozen=True, slots=True)
class Recording:
    path: Path
    seconds: float
    rate: int
    channels: int
    digest: str
    silent: bool
    cut_short: bool
    stamp: tuple[int, int]


def examine(path: Path) -> Recording:
    """Describe a recording. This process opens it again only if the file has changed."""
    try:
        status = path.stat()
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    settled = time.time() - max(status.st_mtime, status.st_ctime) > _SETTLED_SECONDS
    return (
        _remembered(path, stamp_of(status), status.st_ino, status.st_ctime_ns)
        if settled
        else _examine(path, stamp_of(status))
    )


def utterance_of(entry: Entry, recording: Recording) -> Utterance:
    """Join what is listed to what was found, or raise InputError if they do not fit."""
    path, whole = recording.path, recording.seconds
    span, channel, digest = entry.span, entry.channel, recording.digest
    if span:
        start, end = span
        if not 0 <= start < min(end, whole) or whole + _OVERSHOOT_SECONDS < end < math.inf:
            raise InputError(f"{path}: has no part from {start:g} to {end:g} s in its {whole:g} s")
        span = (start, min(end, whole)) if start or end < whole else None
    if channel is not None and not 0 <= channel < recording.channels:
        raise InputError(f"{path}: has no channel {channel + 1}, only {recording.channels}")
    if recording.channels == 1:
        channel = None
    seconds = span[1] - span[0] if span else whole
    if seconds > LONGEST_MINUTES * 60:
        raise InputError(
            f"{path}: {seconds / 60:.1f} minutes long, past the limit of "
            f"{LONGEST_MINUTES} for an utterance; cut it into sentences"
        )
    if span or channel is not None:
        digest = hashlib.sha256(f"{digest} {span} {channel}".encode()).hexdigest()
    speaker, rate = entry.speaker or entry.id, recording.rate
    return Utterance(
        entry.id, speaker, path, entry.words, seconds, rate, digest, span, channel, recording.stamp
    )


@lru_cache(maxsize=2**18)
def _remembered(path: Path, stamp: tuple[int, int], *identity: int) -> Recording:
    return _examine(path, stamp)


def _examine(path: Path, stamp: tuple[int, int]) -> Recording:
    with opened(path) as sound:
        # Speech ends the search within a block or two; only silence is read to its end.
        blocks = (sound.read(_BLOCK, dtype="float32") for _ in count())
        heard = next(x for x in blocks if not len(x) or abs(x).max() > _SILENT_PEAK)
        cut_short = _is_cut_short(sound, path)
        seconds, rate, channels = checked_length(sound, path), sound.samplerate, sound.channels
    digest = file_digest(path)
    return Recording(path, seconds, rate, channels, digest, not len(heard), cut_short, stamp)


def _is_cut_short(sound: soundfile.SoundFile, path: Path) -> bool:
    if sound.format == "MP3":
        return _stated_bytes_of_mp3(path) > path.stat().st_size
    if sound.format == "NIST":
        with path.open("rb") as file:
            stated = re.search(rb"sample_count -i (\d{1,18})", file.read(1024))
        # Some corpora count the samples of both channels together.
        whole = (sound.frames, sound.frames * sound.channels)
        return bool(stated and int(stated[1]) > sound.frames and int(stated[1]) not in whole)
    if sizes := _SHORTFALL.search(sound.extra_info):
        return int(sizes[1]) > int(sizes[2]) + _BLOCK
    return bool(_UNFINISHED.search(sound.extra_info))


def _stated_bytes_of_mp3(path: Path) -> int:
    """Read the size in the first frame's Xing header, or 0. Seeking would make the decoder talk."""
    with path.open("rb") as file:
        head, start = file.read(10), 0
        if head.startswith(b"ID3"):
            start = 10 + sum(byte << 7 * place for place, byte in enumerate(head[:5:-1]))
        file.seek(start)
        found = re.search(rb"(?s)(?:Xing|Info)\0\0\0[\3\7\x0b\x0f].{4}(.{4})", file.read(64))
    return int.from_bytes(found[1]) if found else 0
