"""Holding out dev and test sets from the training set."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable
from operator import attrgetter

from hearwood.engine.corpus.utterance import Utterance
from hearwood.engine.errors import InputError

AIMED_SHARE, AIMED_SECONDS = 0.1, 30 * 60
# Speakers come whole, so the aim may be overshot, but only this far.
LARGEST_SHARE, LARGEST_SECONDS = 0.4, 40 * 60

Halves = tuple[list[Utterance], list[Utterance]]


def hold_out_test(utterances: Iterable[Utterance]) -> Halves:
    """Hold out a test set that is the same for every seed, so that runs can be compared."""
    return hold_out(utterances, -1, "test")


def hold_out(utterances: Iterable[Utterance], seed: int, name: str = "dev") -> Halves:
    """Return the rest and the held-out set, each sorted by id.

    Whole speakers are held out. Single utterances are when there are fewer than three speakers,
    or when no choice of speakers has a fitting size.
    """
    ordered = sorted(utterances, key=attrgetter("id"))
    by_speaker, by_utterance = attrgetter("speaker"), attrgetter("id")
    for group_of in (by_speaker, by_utterance):
        if held := _choose(_speech_by_group(ordered, group_of), seed):
            return (
                [each for each in ordered if group_of(each) not in held],
                [each for each in ordered if group_of(each) in held],
            )
    spoken = sum(bool(each.words) for each in ordered)
    raise InputError(
        f"too little speech to hold out a {name} set (utterances with words: {spoken}); "
        f"add recordings, or give corpus.{name}"
    )


def _speech_by_group(
    utterances: list[Utterance], group_of: Callable[[Utterance], str]
) -> dict[str, float]:
    seconds: dict[str, float] = defaultdict(float)
    for each in utterances:
        if each.words and each.seconds:
            seconds[group_of(each)] += each.seconds
    return seconds


def _choose(seconds: dict[str, float], seed: int) -> set[str]:
    """Pick groups at random whose lengths add up to about the aim, or none if that cannot be."""
    if len(seconds) < 3:
        return set()
    total = sum(seconds.values())
    aim = min(AIMED_SHARE * total, AIMED_SECONDS)
    ceiling = min(LARGEST_SHARE * total, LARGEST_SECONDS)
    # Ordering by a hash gives the same draw in every version of Python and NumPy.
    shuffled = sorted(
        seconds, key=lambda name: hashlib.sha256(f"{seed} {name!a}".encode()).digest()
    )
    held, taken = set(), 0.0
    for name in shuffled:
        if taken + seconds[name] / 2 < aim and taken + seconds[name] <= ceiling:
            held.add(name)
            taken += seconds[name]
    if taken < aim / 2:
        smallest = min((name for name in shuffled if name not in held), key=seconds.__getitem__)
        return held | {smallest} if taken + seconds[smallest] <= ceiling else set()
    return held
