"""What every way of combining assumes about the members' outputs."""

from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import TYPE_CHECKING

from hearwood.engine.hypotheses import Alternative, Hypothesis, Words

if TYPE_CHECKING:
    from hearwood.engine.arrays import Floats, Ints

Members = Sequence[Sequence[Hypothesis]]  # indexed [member][utterance]
# Takes a vocabulary and rows of places in it, and gives each word's log probability after those
# before it in its row. EDGE begins or ends a sentence, and NOTHING is passed over.
RowScorer = Callable[[Sequence[str], "Ints"], "Floats"]


SILENCE = Hypothesis((), nbest=(Alternative((), 0, 0, 1),))


class Method(StrEnum):
    VOTE = "vote"
    ROVER = "rover"
    MBR = "mbr"
    LEARNED = "learned"


class Pooling(StrEnum):
    """How the confidences of those who vote for a word become one."""

    SUM = "sum"  # divided by the number of members
    AVERAGE = "average"
    MAXIMUM = "maximum"


def abstains(hypothesis: Hypothesis) -> bool:
    """A failed decode has no words and no list. Hearing silence is a list with an empty entry."""
    return not (hypothesis.words or hypothesis.nbest or hypothesis.lattice)


def check_members(members: Members, references: Sequence[Words] | None = None) -> None:
    if not members:
        raise ValueError("There are no members to combine.")
    lengths = [len(member) for member in members]
    if len(set(lengths)) > 1:
        raise ValueError(f"The members' numbers of utterances differ: {lengths}.")
    if references is not None and len(references) != lengths[0]:
        raise ValueError(f"Got {len(references)} references for {lengths[0]} utterances.")
