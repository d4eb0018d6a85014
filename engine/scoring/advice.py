"""Saying so when many of a system's errors are not errors of recognition."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise

from rapidfuzz.distance import Levenshtein

from hearwood.engine.formats.marks import is_optional
from hearwood.engine.formats.matching import Groups, some
from hearwood.engine.formats.transcript import Transcript
from hearwood.engine.hypotheses import Words
from hearwood.engine.scoring.alignment import ADDED, DELETED, INSERTED, OMITTED, WRONG
from hearwood.engine.scoring.results import Score

_NOTABLE_SHARE = 0.1
_ERRORS = re.compile(f"[{WRONG}]+")
# Thai, Lao, Burmese, Khmer, kana and Han
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u4e00-\u9fff]{5}")
_TALKING_OVER = 0.5  # seconds


def advise(score: Score) -> Iterator[str]:
    if score.options.characters or not (errors := score.counts.errors):
        return
    used, stretches = score.options.normalisation, list(_faulty_stretches(score))
    fuller = replace(used, keep_case=False, punctuation=True, numbers=True)
    explained = 0
    for said, heard in stretches if fuller != used else ():
        if used.keep_case or not "".join(said + heard).isalpha():
            after = Levenshtein.distance(fuller.keys(said), fuller.keys(heard))
            explained += max(0, max(len(said), len(heard)) - after)
    if explained >= _NOTABLE_SHARE * errors:
        advice = "--normalise all" + ", without --case-sensitive," * used.keep_case
        yield (
            f"Formatting alone (punctuation, numbers{', case' * used.keep_case}) explains about "
            f"{explained / errors:.0%} of the errors of {score.system}. {advice} leaves it out."
        )
    faulty = [word for said, _ in stretches for word in said]
    if (
        not score.options.optional_words
        and sum(map(is_optional, faulty)) >= _NOTABLE_SHARE * errors
    ):
        yield "Many errors are on (words in parentheses). --optional-words forgives their absence."
    words = " ".join([*faulty, *(word for _, heard in stretches for word in heard)])
    if len(_UNSPACED.findall(words)) >= _NOTABLE_SHARE * errors:
        yield "This script does not space its words. --characters counts errors in characters."
    missed, added = (_phrases(side) for side in zip(*stretches, strict=True))
    if (missed & added).total() >= max(2, _NOTABLE_SHARE * errors):
        yield (
            f"Many errors of {score.system} are the right words in the wrong place. Its lines, "
            "ids, channels or times may be out of step with the reference's."
        )


def on_inputs(score: Score, system: Transcript, ids: int) -> Iterator[str]:
    """Say what was not scored as it was meant to be. The reference has so many `ids`."""
    if score.missing:
        fate = "were left out" if score.options.skip_missing else "count as deleted"
        yield (
            f"{system.name} lacks {len(score.missing)} of {ids} ids ({some(score.missing)}), "
            f"whose words {fate}."
        )
    elif not system.has_words:
        yield f"{system.name} has no words."
    if score.extra:
        yield (
            f"{system.name} has {len(score.extra)} ids ({some(score.extra)}) that the reference "
            "lacks. They were not scored."
        )
    if not score.counts.errors and system.format in ("table", "json"):
        yield (
            f"{system.name} has no errors at all. If it also holds the references, call the "
            "system's column hypothesis."
        )


def on_overlaps(reference: Groups) -> Iterator[str]:
    spans = ([s.span for s in own if s.span and s.heard.words] for own in reference.values())
    if count := sum(a[1] - b[0] > _TALKING_OVER for own in spans for a, b in pairwise(own)):
        yield (
            f"Segments of the reference overlap in one channel ({count} in all). Speech in an "
            "overlap has no one order, so right words may count as errors, as in sclite."
        )


def _phrases(stretches: Iterable[Words]) -> Counter[Words]:
    return Counter(own[at : at + 3] for own in stretches for at in range(len(own) - 2))


def _faulty_stretches(score: Score) -> Iterator[tuple[Words, Words]]:
    for each in score.utterances:
        i = j = done = 0
        for run in _ERRORS.finditer(each.steps):
            right, wrong = each.steps[done : run.start()], run[0]
            i, j = i + len(right) - right.count(ADDED), j + len(right) - right.count(OMITTED)
            next_i, next_j = (
                i + len(wrong) - wrong.count(INSERTED),
                j + len(wrong) - wrong.count(DELETED),
            )
            yield each.reference[i:next_i], each.hypothesis[j:next_j]
            i, j, done = next_i, next_j, run.end()
