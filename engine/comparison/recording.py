"""Aligning a run's systems with the reference, once, for its file of outputs."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from itertools import chain, count, pairwise
from pathlib import Path

import numpy as np

from hearwood.engine.arrays import Ints, offsets_of
from hearwood.engine.combination.members import abstains
from hearwood.engine.combination.rover import RoverSettings
from hearwood.engine.comparison.outputs import Aligned, Identity, Listing, save
from hearwood.engine.corpus.audio import AUDIO_SUFFIXES
from hearwood.engine.corpus.spelling import Spelling
from hearwood.engine.formats.marks import first_choices
from hearwood.engine.formats.matching import match
from hearwood.engine.formats.names import loose
from hearwood.engine.formats.transcript import Segment, Transcript
from hearwood.engine.progress import Progress
from hearwood.engine.scoring.encoding import Encoder
from hearwood.engine.scoring.pairing import speaker_of
from hearwood.engine.scoring.results import Score, ScoredUtterance, ScoringOptions
from hearwood.engine.scoring.scorer import score_transcript
from hearwood.engine.textfiles import fold

_UNKNOWN = (math.nan, math.nan)
_BLANK_LINE = ScoredUtterance("", "", "", (), (), ())  # which matching may leave out


def write_outputs(
    folder: Path,
    reference: Transcript,
    members: Mapping[str, Transcript],
    combinations: Mapping[str, Transcript],
    result: str,
    options: ScoringOptions | None = None,
    *,
    audio: Mapping[str, Path] | None = None,
    rover: RoverSettings | None = None,
    sounds: Iterable[str] = (),
    progress: Progress | None = None,
) -> dict[str, Score]:
    """Store systems under titles that all differ, and return their scores.

    `result` is the title of the run's own. `audio` holds files by utterance id or recording name,
    and `sounds` their digests. An utterance that a system lacks counts as deleted.
    """
    if result not in {*members, *combinations} or not members.keys().isdisjoint(combinations):
        raise ValueError(f"Expected distinct titles, with {result!r} among them.")
    options = replace(options or ScoringOptions(), skip_missing=False)
    given = {**members, **combinations}
    reference = _with_channels_as_matched(reference, given.values(), options.whole)
    segments = [each for each in reference.segments if not each.excluded]
    files = {loose(name): path for name, path in (audio or {}).items()}
    sources = [_source(each, files) for each in segments]
    speakers = [speaker_of(each, options.speakers) for each in segments]
    # The scorer may reorder segments. A number in a field that it carries finds them.
    numbers = map(str, count())
    tagged = (s if s.excluded else replace(s, speaker=next(numbers)) for s in reference.segments)
    numbered, encoder = replace(reference, segments=tuple(tagged)), Encoder()
    scores, systems = {}, []
    for title, system in (progress or Progress()).steps(list(given.items())):
        score = score_transcript(numbered, system, replace(options, speakers="prefix"))
        found = {int(each.speaker): each for each in score.utterances}
        named = (replace(each, speaker=speakers[number]) for number, each in found.items())
        scores[title] = replace(score, utterances=tuple(named), options=options)
        ordered = [found.get(number, _BLANK_LINE) for number in range(len(segments))]
        systems.append(_aligned(segments, system, ordered, encoder))
    ids, normalisation = _ids(segments), options.normalisation
    said = [normalisation.keys(first_choices(each.heard).words) for each in segments]
    if options.characters:
        said = [tuple("".join(words)) for words in said]
    written = _spelling(reference, [*members.values()])
    listing = Listing(
        ids,
        tuple(map(_one_line, speakers)),
        tuple(_one_line(path) for path, _ in sources),
        np.array([span for _, span in sources], np.float64).reshape(-1, 2),
        _channels(segments),
        tuple(encoder.words if normalisation.keep_case else map(written, encoder.words)),
    )
    facts = {
        "members": list(members),
        "combinations": list(combinations),
        "result": result,
        "identity": asdict(Identity.of(zip(ids, said, strict=True), sounds)),
        "rover": asdict(rover or RoverSettings()),
        "characters": options.characters,
        "keep_case": normalisation.keep_case,
    }
    save(folder, facts, listing, systems)
    return scores


def audio_under(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.suffix.lower() in AUDIO_SUFFIXES)


def recordings_under(folder: Path) -> dict[str, Path]:
    """Return the audio files in and below a folder, by their stems."""
    ranked = sorted(
        audio_under(folder), key=lambda path: -AUDIO_SUFFIXES.index(path.suffix.lower())
    )
    return {path.stem: path.resolve() for path in ranked}


def _with_channels_as_matched(
    reference: Transcript, systems: Iterable[Transcript], whole: bool
) -> Transcript:
    """Matching merges whole channels word by word, if any system has no channels."""
    if len({each.channel for each in reference.segments if not each.span}) < 2:
        return reference
    said = match([reference, *systems], whole).groups[0]
    return replace(reference, segments=tuple(chain.from_iterable(said.values())))


def _aligned(
    spoken: Sequence[Segment],
    system: Transcript,
    scored: Sequence[ScoredUtterance],
    encoder: Encoder,
) -> Aligned:
    said = encoder.encode([each.reference for each in scored])
    words = encoder.encode([each.hypothesis for each in scored])
    times, sure = np.full((len(words.ids), 2), math.nan), np.full(len(words.ids), math.nan, "f4")
    # Without a place in a recording, an utterance's times count from its own start.
    unplaced = {loose(each.name) for each in system.segments if not (each.span or system.anonymous)}
    for segment, each, bounds in zip(spoken, scored, pairwise(words.offsets.tolist()), strict=True):
        own = slice(*bounds)
        if each.confidences:
            sure[own] = each.confidences
        if each.times:
            times[own] = each.times
            if segment.span and (
                segment.id == segment.recording or loose(segment.id) not in unplaced
            ):
                times[own] -= segment.span[0]
    quiet = {s.name for s in system.segments if not (s.heard.words or abstains(s.heard))}
    return Aligned(
        "".join(each.steps for each in scored),
        np.stack([offsets_of([len(u.steps) for u in scored]), said.offsets, words.offsets], axis=1),
        said.ids,
        np.fromiter(chain.from_iterable(each.places for each in scored), np.int32),
        words.ids,
        times.astype(np.float32),
        sure,
        np.array([each.name in quiet for each in spoken], np.bool_),
    )


def _ids(segments: Sequence[Segment]) -> tuple[str, ...]:
    """Number the segments that have only their recording's name."""
    totals, seen, ids = Counter(each.name for each in segments), Counter[str](), []
    for each in segments:
        seen[each.name] += 1
        name = f"{each.name}-{seen[each.name]:04}" if totals[each.name] > 1 else each.name
        ids.append(_one_line(name))
    return tuple(ids)


def _channels(segments: Sequence[Segment]) -> Ints:
    first = 0 if any(each.channel == "0" for each in segments) else 1
    places = {"a": 0, "b": 1} | {str(first + place): place for place in range(64)}
    return np.array([places.get(each.channel.lower(), -1) for each in segments], np.int32)


def _source(segment: Segment, files: Mapping[str, Path]) -> tuple[str, tuple[float, float]]:
    if segment.id != segment.recording and (own := files.get(loose(segment.id))):
        return str(own), _UNKNOWN
    whole = files.get(loose(segment.recording))
    return (str(whole), segment.span or _UNKNOWN) if whole else ("", _UNKNOWN)


def _spelling(reference: Transcript, members: Sequence[Transcript]) -> Spelling:
    said = [word for each in reference.segments for word in each.heard.words]
    known = set(map(fold, set(said)))
    heard = {word for own in members for each in own.segments for word in each.heard.words}
    # Folding does more than lower the case of some scripts, so their own spelling is kept.
    return Spelling(
        [*said, *(word for word in heard if not word.isascii() and fold(word) not in known)]
    )


def _one_line(text: str) -> str:
    return text.replace("\n", " ")
