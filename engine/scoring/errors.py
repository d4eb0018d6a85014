"""Count word errors as NIST's sclite does."""

from collections.abc import Sequence
from dataclasses import dataclass

from hearwood.engine.hypotheses import Words
from hearwood.engine.scoring.alignment import DELETED, INSERTED, SUBSTITUTED, align


@dataclass(frozen=True, slots=True)
class ErrorCounts:
    """Errors against `words` reference words. Total them with `sum(counts, ErrorCounts())`."""

    words: int = 0
    substitutions: int = 0
    deletions: int = 0
    insertions: int = 0

    @classmethod
    def of(cls, steps: str) -> "ErrorCounts":
        """Count an alignment's steps."""
        inserted = steps.count(INSERTED)
        return cls(len(steps) - inserted, steps.count(SUBSTITUTED), steps.count(DELETED), inserted)

    def __add__(self, other: "ErrorCounts") -> "ErrorCounts":
        return ErrorCounts(
            self.words + other.words,
            self.substitutions + other.substitutions,
            self.deletions + other.deletions,
            self.insertions + other.insertions,
        )

    @property
    def errors(self) -> int:
        return self.substitutions + self.deletions + self.insertions

    @property
    def rate(self) -> float | None:
        """The word error rate in percent, which can pass 100. None if there are no words."""
        return 100 * self.errors / self.words if self.words else None


def count_errors(reference: Words, hypothesis: Words) -> ErrorCounts:
    """Count the errors of the cheapest alignment. Words are compared as they are given."""
    return ErrorCounts.of(align(reference, hypothesis))


def count_all(references: Sequence[Words], hypotheses: Sequence[Words]) -> list[ErrorCounts]:
    """Count the errors of each hypothesis against the reference at the same index."""
    if len(references) != len(hypotheses):
        raise ValueError(f"Got {len(references)} references for {len(hypotheses)} hypotheses.")
    return list(map(count_errors, references, hypotheses))
