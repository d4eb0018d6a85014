"""How likely each of a word's pronunciations is, learned from the aligned training set."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from hearwood.engine.acoustic.dictionary import FIRST, PAUSE, Dictionary, context_shape
from hearwood.engine.acoustic.transcribed import Aligned
from hearwood.engine.arrays import Ints

Variant = tuple[str, tuple[int, ...]]


def count_variants(data: Aligned) -> Counter[Variant]:
    """Count how often each word was said with each sequence of phones."""
    dictionary, counts = data.transcripts.dictionary, Counter[Variant]()
    for shard, contexts in zip(data.features.speech.shards, data.contexts, strict=True):
        for place, (start, end) in zip(shard.places, pairwise(shard.first), strict=True):
            if start < end and contexts[start] >= 0:
                words = (dictionary.words[word] for word in data.transcripts.words[place] or ())
                said = _pronunciations(contexts[start:end], len(dictionary.phones))
                counts.update(zip(words, said, strict=True))
    return counts


def weigh_variants(dictionary: Dictionary, counts: Counter[Variant]) -> Dictionary:
    """Give each pronunciation its count plus one, as a share of its word's commonest."""
    variants = zip(dictionary.pron_words.tolist(), dictionary.prons, strict=True)
    logs = np.log1p([counts[dictionary.words[word], pron] for word, pron in variants])
    logs -= np.maximum.reduceat(logs, dictionary.first_pron[:-1])[dictionary.pron_words]
    return replace(dictionary, pron_logp=(dictionary.pron_logp + logs).astype(np.float32))


def _pronunciations(contexts: Ints, phones: int) -> Iterator[tuple[int, ...]]:
    entered = contexts[np.diff(contexts, prepend=-1) != 0]
    phone, position, _, _, state = np.unravel_index(entered, context_shape(phones))
    spoken = (state == 0) & (phone != PAUSE)
    sequence = phone[spoken].tolist()
    starts = np.flatnonzero(position[spoken] & FIRST).tolist()
    return (tuple(sequence[start:end]) for start, end in pairwise([*starts, len(sequence)]))
