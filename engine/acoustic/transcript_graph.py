"""All the ways to say one transcript: each pronunciation, with or without pauses."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import count

import numpy as np

from hearwood.engine.acoustic.dictionary import FIRST, LAST, PAUSE, Dictionary, context_of
from hearwood.engine.arrays import Records

# An arc is one phone in context between two junctions. `pron` marks a word's first phone.
PHONE_ARC = np.dtype(
    [("source", "i4"), ("target", "i4"), ("context", "i4"), ("pron", "i4")], align=True
)


def transcript_graph(words: Sequence[int], dictionary: Dictionary) -> Records:
    """Return PHONE_ARCs in spoken order. Paths go from the first's source to the last's target."""
    size = len(dictionary.phones)
    junctions: dict[Hashable, int] = defaultdict(count().__next__)
    options = [[(p, dictionary.prons[p]) for p in dictionary.prons_of(word)] for word in words]
    pause = context_of(size, PAUSE, FIRST + LAST, PAUSE, PAUSE)
    arcs = []

    def between(gap: int, left: int, right: int) -> int:
        # At the ends a pause is optional even where a phone has it as its context.
        if left == PAUSE or gap == len(words):
            return junctions[gap, "after a pause"]
        return junctions[(gap, "before a pause") if right == PAUSE else (gap, left, right)]

    for gap in range(len(words) + 1):
        after = between(gap, PAUSE, PAUSE)
        if 0 < gap < len(words):
            arcs.append((junctions[gap, "before a pause"], after, pause, PAUSE))
        arcs.append((after, after, pause, PAUSE))
        if gap == len(words):
            break
        before = {PAUSE, *(phones[-1] for _, phones in (options[gap - 1] if gap else ()))}
        behind = {
            PAUSE,
            *(phones[0] for prons in options[gap + 1 : gap + 2] for _, phones in prons),
        }
        for pron, phones in options[gap]:
            for i, phone in enumerate(phones):
                opens, closes = i == 0, i == len(phones) - 1
                for left in sorted(before) if opens else phones[i - 1 : i]:
                    source = between(gap, left, phone) if opens else junctions[gap, pron, i, None]
                    for right in sorted(behind) if closes else phones[i + 1 : i + 2]:
                        inner = gap, pron, i + 1, None
                        target = between(gap + 1, phone, right) if closes else junctions[inner]
                        context = context_of(
                            size, phone, FIRST * opens + LAST * closes, left, right
                        )
                        arcs.append((source, target, context, pron if opens else -1))
    return np.array(arcs, PHONE_ARC)
