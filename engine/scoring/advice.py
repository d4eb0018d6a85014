"""Saying so when many of a system's errors are not errors of recognition."""

import re
from collections.abc import Iterator
from dataclasses import replace

from rapidfuzz.distance import Levenshtein

from hearwood.engine.formats.marks import is_optional
from hearwood.engine.hypotheses import Words
from hearwood.engine.scoring.alignment import ADDED, DELETED, INSERTED, OMITTED, SUBSTITUTED
from hearwood.engine.scoring.results import Score

_NOTABLE_SHARE = 0.1
_ERRORS = re.compile(f"[{SUBSTITUTED}{DELETED}{INSERTED}]+")
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u4e00-\u9fff]{8}")  # Thai, Lao, kana and Han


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
    if len(_UNSPACED.findall(" ".join(faulty))) >= _NOTABLE_SHARE * errors:
        yield "This script does not space its words. --characters counts errors in characters."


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
