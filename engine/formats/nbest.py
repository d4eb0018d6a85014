"""N-best lists as other recognisers write them: ESPnet's folders, Kaldi's, and JSON lines."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from hearwood.engine.errors import InputError
from hearwood.engine.hypotheses import Alternative, Hypothesis, Words
from hearwood.engine.textfiles import read_text

# An utterance, its words, their acoustic and language scores, and the total that their posterior
# follows from. Better entries come first.
_Entry = tuple[str, Words, float, float, float]

_ESPNET_FOLDERS = ("*best_recog", "output.*/*best_recog", "logdir/output.*/*best_recog")
_KALDI_WORDS = ("words_text", "text", "words")
_KALDI_ACOUSTIC = ("ac_cost", "acwt")
_KALDI_LANGUAGE = ("lm_cost", "lmwt", "lmwt.withlm")
_KALDI_ACOUSTIC_SCALE = 0.1  # Kaldi's usual one; it only shapes the posteriors
_JSON_SUFFIXES = {".jsonl", ".ndjson"}
_TELLING_STEPS = 10  # from one entry to the next, so many of which do not all rise by chance
_TENSOR = re.compile(r"tensor\(([^,)]*).*\)")


def is_nbest(path: Path) -> bool:
    """Tell from names alone whether a path is laid out as N-best lists."""
    if path.is_dir():
        return bool(_espnet_folders(path) or _file_among(path, _KALDI_ACOUSTIC))
    return not _JSON_SUFFIXES.isdisjoint(suffix.lower() for suffix in path.suffixes)


def is_part_of(path: Path, source: Path) -> bool:
    """Tell whether a file is `source` itself, or one of the lists or references in that folder."""
    names = {*_KALDI_WORDS, *_KALDI_ACOUSTIC, *_KALDI_LANGUAGE, "score", "ref"}
    is_read = path.name.removesuffix(".txt").removesuffix(".gz") in names
    is_read |= is_nbest(path) and not is_nbest(source)
    inside = is_read and path.resolve().is_relative_to(source.resolve())
    return path.exists() and source.exists() and (inside or path.samefile(source))


def read_nbest(path: Path) -> dict[str, Hypothesis]:
    """Return each utterance's list, in the recogniser's order and spelling.

    Where a recogniser gives one total score, it is kept as the acoustic score.
    """
    if not path.is_dir():
        return _gathered(path, _json_entries(path))
    if folders := _espnet_folders(path):
        return _gathered(path, _espnet_entries(folders))
    if acoustic := _file_among(path, _KALDI_ACOUSTIC):
        return _gathered(path, _kaldi_entries(path, acoustic))
    raise InputError(
        f"{path}: no N-best lists here. Expected ESPnet's 1best_recog/, 2best_recog/ and so on, "
        "Kaldi's text, ac_cost and lm_cost, or a file of JSON lines."
    )


def read_tuning_folder(folder: Path, like: Path) -> tuple[dict[str, Hypothesis], dict[str, Words]]:
    """Return the lists of a folder that is laid out like an input, and its ref.txt."""
    if not folder.is_dir():
        raise InputError(f"{folder}: expected a folder with N-best lists and a ref.txt")
    texts = _table(folder / "ref.txt")
    inside = [path for path in folder.iterdir() if is_nbest(path)]
    named = [path for path in inside if path.name == like.name] or inside
    if len(named) > 1 and not is_nbest(folder):
        names = ", ".join(sorted(path.name for path in named))
        raise InputError(f"{folder}: which lists are meant: {names}? Name them {like.name}.")
    source = folder if is_nbest(folder) or not named else named[0]
    lists = read_nbest(source)
    if is_nbest(like) and _layout(source) != _layout(like):
        raise InputError(
            f"{source}: these are {_layout(source)}, but {like} has {_layout(like)}. "
            "Weights must be tuned on lists from the same recogniser."
        )
    if missing := next((name for name in lists if name not in texts), None):
        raise InputError(f"{folder / 'ref.txt'}: there is no reference for {missing}")
    return lists, {name: tuple(text.split()) for name, (_, text) in texts.items()}


def as_json_lines(lists: Mapping[str, Hypothesis]) -> str:
    """Return lists in the form that `read_nbest` reads back."""
    lines = []
    for name, hypothesis in lists.items():
        entries = [
            {"text": " ".join(each.words), "acoustic": each.acoustic, "language": each.language}
            | {"posterior": each.posterior}
            for each in hypothesis.nbest
        ]
        line = {"id": name, "text": " ".join(hypothesis.words), "nbest": entries}
        lines.append(json.dumps(line, ensure_ascii=False) + "\n")
    return "".join(lines)


def ranked(entries: Sequence[tuple[Words, float, float]], totals: Sequence[float]) -> Hypothesis:
    """Make a list of (words, acoustic, language), with posteriors in proportion to exp(total).

    The first entry of a word sequence stands for any later ones.
    """
    distinct: dict[Words, tuple[float, float, float]] = {}
    for (words, acoustic, language), total in zip(entries, totals, strict=True):
        distinct.setdefault(words, (acoustic, language, total))
    best = max(total for _, _, total in distinct.values())
    mass = sum(math.exp(total - best) for _, _, total in distinct.values())
    nbest = tuple(
        Alternative(words, acoustic, language, math.exp(total - best) / mass)
        for words, (acoustic, language, total) in distinct.items()
    )
    return Hypothesis(nbest[0].words, nbest=nbest)


def _layout(path: Path) -> str:
    if not path.is_dir():
        return "JSON lines"
    return "ESPnet's lists" if _espnet_folders(path) else "Kaldi's lists"


def _gathered(path: Path, entries: Iterator[_Entry]) -> dict[str, Hypothesis]:
    lists, totals = defaultdict(list), defaultdict(list)
    for name, words, acoustic, language, total in entries:
        lists[name].append((words, acoustic, language))
        totals[name].append(total)
    if not lists:
        raise InputError(f"{path}: the N-best lists are empty")
    steps = [after - before for own in totals.values() for before, after in pairwise(own)]
    if len(steps) >= _TELLING_STEPS and min(steps) >= 0 < max(steps):
        raise InputError(
            f"{path}: the scores rise down every list. Put the best entry first, with the highest "
            "score; if these are costs, change their sign."
        )
    return {name: ranked(each, totals[name]) for name, each in lists.items()}


def _espnet_folders(path: Path) -> list[Path]:
    for pattern in _ESPNET_FOLDERS:
        ranks = ((each.name.removesuffix("best_recog"), each) for each in path.glob(pattern))
        if found := sorted((int(rank), each) for rank, each in ranks if rank.isdecimal()):
            return [folder for _, folder in found]
    return []


def _espnet_entries(folders: Sequence[Path]) -> Iterator[_Entry]:
    begun = set[str]()
    for folder in folders:
        texts = _table(folder / "text")
        if folder.name == folders[0].name:
            begun.update(texts)
        elif lost := next((name for name in texts if name not in begun), None):
            raise InputError(
                f"{folder.with_name(folders[0].name) / 'text'}: it lacks {lost}, which "
                f"{folder.name} has; the file may be cut short"
            )
        scores = _numbers(folder / "score", texts)
        for name, (_, text) in texts.items():
            yield name, tuple(text.split()), scores[name], 0.0, scores[name]


def _kaldi_entries(folder: Path, acoustic_file: Path) -> Iterator[_Entry]:
    words_file = _file_among(folder, _KALDI_WORDS) or folder / "text"
    language_file = _file_among(folder, _KALDI_LANGUAGE) or folder / "lm_cost"
    texts = _table(words_file)
    acoustic, language = _numbers(acoustic_file, texts), _numbers(language_file, texts)
    spoken = [word for _, text in texts.values() for word in text.split()]
    if words_file.name == "words" and spoken and all(map(str.isdecimal, spoken)):
        raise InputError(f"{words_file}: these are word numbers; spell them with int2sym.pl")
    ranks: dict[str, list[tuple[int, str]]] = defaultdict(list)
    for key, (number, _) in texts.items():
        name, _, rank = key.rpartition("-")
        if not name or not rank.isdecimal():
            raise InputError(f"{words_file}, line {number}: expected an id such as {key}-1")
        ranks[name].append((int(rank), key))
    for name, keys in ranks.items():
        for _, key in sorted(keys):
            cost = _KALDI_ACOUSTIC_SCALE * acoustic[key] + language[key]
            yield name, tuple(texts[key][1].split()), -acoustic[key], -language[key], -cost


def _json_entries(path: Path) -> Iterator[_Entry]:
    seen, text = set(), read_text(path)
    if text.lstrip().startswith("["):
        raise InputError(f"{path}: this is one JSON array; write an utterance's object a line")
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
            name = str(_field(record, "id", "utt_id", "utt", "utterance", "key"))
            entries = _field(record, "nbest", "hyps", "hypotheses", default=[record])
            if name in seen and entries != [record]:
                raise InputError(f"{path}, line {number}: {name} is listed twice")
            seen.add(name)
            for entry in entries or [{"text": "", "score": 0}]:
                words = _field(entry, "text", "words")
                words = words if isinstance(words, str) else " ".join(words)
                acoustic = _finite(_field(entry, "acoustic", "score"))
                language = _finite(entry.get("language", 0))
                total = acoustic + language
                if "posterior" in entry:
                    total = math.log(max(_finite(entry["posterior"]), 1e-300))
                yield name, tuple(words.split()), acoustic, language, total
        except (ValueError, TypeError, OverflowError, RecursionError) as error:
            cause = "this is not JSON" if isinstance(error, json.JSONDecodeError) else error
            raise InputError(
                f"{path}, line {number}: {cause}. A line should look like "
                '{"id": "a1", "nbest": [{"text": "some words", "score": -1.5}]}'
            ) from None


def _field(record: object, *names: str, default: object = None) -> Any:
    if not isinstance(record, dict):
        raise ValueError("expected an object")
    found = next((record[name] for name in names if record.get(name) is not None), default)
    if found is None:
        raise ValueError(f'"{names[0]}" or "{names[1]}" is missing')
    return found


def _finite(value: Any) -> float:
    if not math.isfinite(number := float(value)):
        raise ValueError(f"the score {value} is not a finite number")
    return number


def _file_among(folder: Path, names: Sequence[str]) -> Path | None:
    paths = (folder / f"{name}{suffix}" for name in names for suffix in ("", ".txt", ".gz"))
    return next((path for path in paths if path.is_file()), None)


def _table(path: Path) -> dict[str, tuple[int, str]]:
    """Return the number and the rest of each line, by its first field."""
    table: dict[str, tuple[int, str]] = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if fields := line.split(None, 1):
            if fields[0] in table:
                raise InputError(f"{path}, line {number}: {fields[0]} is listed twice")
            table[fields[0]] = number, "".join(fields[1:]).strip()
    return table


def _numbers(path: Path, wanted: Mapping[str, object]) -> dict[str, float]:
    numbers = {}
    for name, (number, text) in _table(path).items():
        try:
            numbers[name] = _finite(match[1] if (match := _TENSOR.fullmatch(text)) else text)
        except ValueError:
            raise InputError(f"{path}, line {number}: expected a score, not '{text}'") from None
    if missing := next((name for name in wanted if name not in numbers), None):
        raise InputError(f"{path}: there is no score for {missing}")
    return numbers
