"""What speaks for a candidate within its own network: its voters, their record, its spelling."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cpdist

from hearwood.engine.arrays import Doubles, Floats, Ints, Longs
from hearwood.engine.combination.candidates import Candidates
from hearwood.engine.combination.gaps import NOTHING
from hearwood.engine.combination.members import RowScorer

Feature = Floats | Doubles | Longs | Ints | np.ndarray[tuple[int, ...], np.dtype[np.bool_]]

_REACHES = (2, 8, 60)  # slots on each side, over which a member's record is taken
_SHAPES: tuple[Callable[[str], float], ...] = (
    lambda word: np.log1p(len(word)),
    lambda word: any(map(str.isdigit, word)),
    lambda word: not word.isalnum(),
    lambda word: word.isdigit(),
)


def votes(found: Candidates) -> Iterator[Feature]:
    """Who votes for it, and how sure they are."""
    network, voters = found.network, found.votes > 0
    yield from (found.word == NOTHING, found.share, found.share == 0, np.log(found.share + 0.05))
    yield found.share[found.word == NOTHING][found.group]
    yield np.log(np.diff(found.offsets))[found.group]
    columns = np.argsort(network.members, axis=1)[network.utterance_of[found.slot]]
    yield from np.take_along_axis(voters, columns, axis=1).T
    yield from np.take_along_axis(network.words[found.slot] == NOTHING, columns, axis=1).T
    sure = network.confidences[network.tokens[found.slot]]
    yield from np.take_along_axis(np.nan_to_num(sure - 0.5) * voters, columns, axis=1).T
    yield (np.nan_to_num(sure) * voters).max(axis=1)
    yield (np.nan_to_num(sure) * found.votes).sum(axis=1)
    lengths = np.diff(network.spans[network.tokens[found.slot]], axis=2)[..., 0]
    yield np.log1p((np.nan_to_num(lengths) * voters).max(axis=1).clip(0, 2) * 10)


def spelling(found: Candidates) -> Iterator[Feature]:
    """What kind of word it is, and how like the other members' words."""
    words, weights = found.network.words[found.slot], found.weights[found.slot]
    for shape in _SHAPES:
        values = np.array([shape(word) if word else 0 for word in found.vocabulary], np.float32)
        yield values[found.word]
        yield (values[words] * weights).sum(axis=1)
    rivals = (words != found.word[:, None]) & (words != NOTHING) & (found.word[:, None] != NOTHING)
    likeness = np.zeros(words.shape, np.float32)
    likeness[rivals] = _likeness(found, [found.word[np.nonzero(rivals)[0]]], [words[rivals]])
    yield from (likeness.max(axis=1), (likeness * weights).sum(axis=1))
    yield (likeness**4 * weights).sum(axis=1)


def records(found: Candidates, chances: Floats) -> Iterator[Feature]:
    """How far its voters are believed nearby, given a first guess at each candidate's chance."""
    network, slot, voters = found.network, found.slot, found.votes > 0
    believed = np.ones(network.words.shape, np.float32)
    believed[found.disputed] = np.add.reduceat(voters * chances[:, None], found.offsets[:-1])
    silent = network.words == NOTHING
    first, end = (network.offsets[network.utterance_of[slot] + n] for n in (0, 1))
    count = np.maximum(voters.sum(axis=1), 1)

    for reach in _REACHES:
        record = found.nearby(believed, reach, 0.8)
        everyone = (record * found.weights[slot]).sum(axis=1)
        yield from (everyone, (record * voters).sum(axis=1) / count, (record * voters).max(axis=1))
        trust = found.weights[slot] / (1.05 - record)
        yield (trust * voters).sum(axis=1) / trust.sum(axis=1)
        yield (found.nearby(silent * (1 - believed), reach, 0) * voters).sum(axis=1) / count
    for step in (-2, -1, 1, 2):
        other = np.clip(slot + step, first, end - 1)
        inside = (other == slot + step)[:, None] & voters
        yield (believed[other] * inside).sum(axis=1) / count
        if abs(step) == 1:
            yield from ((believed[other] * inside).max(axis=1), other != slot + step)
            yield (silent[other] * inside).sum(axis=1) / count
            yield (silent[other] * believed[other]).max(axis=1)
    yield np.log(end - first).clip(max=5)


def fit_with_neighbours(found: Candidates, path: Ints) -> Iterator[Feature]:
    """Whether the path, with this candidate in it, spells what the members spell around here."""
    network, slot = found.network, found.slot
    before, after = found.neighbours(path, slot, (-1, 1)).T
    yield from (before == found.word, after == found.word)
    first, end = (network.offsets[network.utterance_of[slot] + n] for n in (0, 1))
    window = [np.clip(slot + step, first, end - 1) for step in (-1, 1)]
    left, right = (np.where(other == slot, NOTHING, path[other]) for other in window)
    likeness = np.zeros(found.votes.shape, np.float32)
    for column, own in enumerate(network.words.T):
        theirs = [np.where(other == slot, NOTHING, own[other]) for other in window]
        likeness[:, column] = _likeness(
            found, [left, found.word, right], [theirs[0], own[slot], theirs[1]]
        )
    yield from ((likeness**power * found.weights[slot]).sum(axis=1) for power in (1, 4, 50))


def language(found: Candidates, path: Ints, scorer: RowScorer) -> Iterator[Feature]:
    """How likely a language model finds it: within the path, and among its first voter's words."""
    steps = (-3, -2, -1, 1, 2, 3)
    contexts = [found.neighbours(path, found.slot, steps) for _ in range(2)]
    voter = np.where(found.share > 0, found.votes.argmax(axis=1), -1)
    for column, own in enumerate(found.network.words.T):
        contexts[1][voter == column] = found.neighbours(own, found.slot[voter == column], steps)
    for context in contexts:
        scores = scorer(found.vocabulary, np.insert(context, 3, found.word, axis=1)).clip(-25)
        total = scores[:, 0 if context is contexts[1] else 3 :].sum(axis=1)
        yield from (scores[:, 3], scores[:, 4])
        yield (total - np.maximum.reduceat(total, found.offsets[:-1])[found.group]).clip(-25)
    yield scorer(found.vocabulary, found.word[:, None])[:, 0].clip(-25)


def _likeness(found: Candidates, firsts: Sequence[Ints], seconds: Sequence[Ints]) -> Floats:
    """Compare, letter by letter, what two rows of words spell without their spaces."""
    spelled = np.array(found.vocabulary, object)
    texts = (
        sum((spelled[ids] for ids in side[1:]), spelled[side[0]]) for side in (firsts, seconds)
    )
    return np.asarray(cpdist(*texts, scorer=Indel.normalized_similarity), np.float32)
