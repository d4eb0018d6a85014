"""Writing any corpus as a Kaldi data folder."""

import shlex
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from hearwood.engine.corpus.utterance import Utterance
from hearwood.engine.errors import InputError
from hearwood.storage.errors import disk_errors_explained

_HIGHEST_SHARED_RATE = 16_000
# SoX is often built without these.
_FOR_FFMPEG = (".mp3", ".opus")


def write_kaldi(utterances: Sequence[Utterance], folder: Path) -> None:
    """Write a new data folder whose wav.scp points at the recordings where they are."""
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder}: it exists already; name a new or empty folder")
    tables = _tables(utterances)
    try:
        with disk_errors_explained(folder):
            folder.mkdir(parents=True, exist_ok=True)
            for file, table in tables.items():
                rows = "".join(f"{key} {table[key]}\n" for key in sorted(table))
                (folder / file).write_text(rows, "utf-8", "surrogateescape", "\n")
    except BaseException:
        for path in filter(Path.exists, map(folder.joinpath, tables)):
            path.unlink()
        raise


def _tables(utterances: Sequence[Utterance]) -> dict[str, dict[str, str]]:
    spans, rates = any(each.span for each in utterances), {each.rate for each in utterances}
    # Kaldi wants one sample rate in a folder.
    rate = min(*rates, _HIGHEST_SHARED_RATE) if len(rates) > 1 else None
    tables: dict[str, dict[str, str]] = defaultdict(dict)
    recordings: dict[tuple[Path, int | None], str] = {}
    spoken_by = defaultdict(list)
    for name, each in zip(_ids(utterances), utterances, strict=True):
        recording = name
        if spans:
            recording = recordings.setdefault((each.audio, each.channel), name)
            start, end = each.span or (0, each.seconds)
            tables["segments"][name] = f"{recording} {round(start, 6)} {round(end, 6)}"
        tables["wav.scp"][recording] = _decoder_of(each, rate)
        tables["text"][name], tables["utt2spk"][name] = " ".join(each.words), each.speaker
        spoken_by[each.speaker].append(name)
    tables["spk2utt"] = {speaker: " ".join(sorted(names)) for speaker, names in spoken_by.items()}
    return tables


def _ids(utterances: Sequence[Utterance]) -> list[str]:
    """Kaldi needs utterances to sort as their speakers do. "!" sorts before any letter or sign."""
    for form in "{0.id}", "{0.speaker}-{0.id}", "{0.speaker}!{0.id}":
        ids = list(map(form.format, utterances))
        speakers = dict(zip(ids, (each.speaker for each in utterances), strict=True))
        order = [speakers[name] for name in sorted(speakers)]
        if len(order) == len(ids) and order == sorted(order):
            break
    return ids


def _decoder_of(utterance: Utterance, rate: int | None) -> str:
    """Kaldi itself reads only 16-bit WAV, so a decoder stands before every file."""
    file, channel = shlex.quote(str(utterance.audio.absolute())), utterance.channel
    if utterance.audio.suffix.lower() in _FOR_FFMPEG:
        pick = "-ac 1" if channel is None else f"-af 'pan=mono|c0=c{channel}'"
        resample = f" -ar {rate or utterance.rate}"
        return f"ffmpeg -nostdin -v error -i {file} {pick}{resample} -f wav -c:a pcm_s16le - |"
    pick = "" if channel is None else f" remix {channel + 1}"
    return f"sox {file} -t wav -e signed -b 16 -c 1{f' -r {rate}' if rate else ''} -{pick} |"
