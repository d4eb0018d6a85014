"""Where in the written reference each step of many alignments stands."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple, Self

import numpy as np

from hearwood.engine.arrays import Flags, Ints, Longs, offsets_of
from hearwood.engine.scoring import alignment as step
from hearwood.engine.scoring.results import ScoredUtterance


class Spots(NamedTuple):
    """A row for each step. A spot is odd at a word of the reference, and even between two."""

    steps: str
    utterance: Longs
    spot: Longs

    @classmethod
    def of(cls, steps: str, offsets: Longs, places: Ints) -> Self:
        """Take the utterances' steps and `places` end to end, and their offsets into the steps."""
        utterance = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
        between = among(steps, step.INSERTED + step.ADDED)
        passed = offsets_of(~between)
        begun = passed[1:] > passed[offsets[utterance]]
        place = np.where(begun, np.append(-1, places)[passed[1:]], -1)
        return cls(steps, utterance, 2 * place + 1 + between)

    @classmethod
    def within(cls, utterances: Sequence[ScoredUtterance]) -> Self:
        steps = [each.steps for each in utterances]
        places = np.fromiter(chain.from_iterable(each.places for each in utterances), np.int32)
        return cls.of("".join(steps), offsets_of([*map(len, steps)]), places)

    @property
    def wrong(self) -> Flags:
        return among(self.steps, step.WRONG)

    @property
    def keys(self) -> Longs:
        """Numbers that sort by utterance and then by spot. Their upper half is the utterance."""
        return self.utterance << 32 | self.spot


def among(steps: str, kinds: str) -> Flags:
    return np.isin(np.frombuffer(steps.encode(), np.uint8), [*kinds.encode()])
