"""A scored system, and what can be read off it."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

from hearwood.engine.hypotheses import Words
from hearwood.engine.scoring import alignment as step
from hearwood.engine.scoring.errors import ErrorCounts
from hearwood.engine.scoring.normalisation import Normalisation

_LEAST_CHANCE = 1e-7  # sclite's bound on confidences of 0 and 1


@dataclass(frozen=True)
class ScoringOptions:
    """The defaults are sclite's, except that an utterance missing from a system counts as deleted.

    `speakers` maps ids to speakers, or is "prefix" (up to a - or _) or "wsj" (three characters).
    """

    normalisation: Normalisation = field(default_factory=Normalisation)
    optional_words: bool = False
    fragments: bool = False
    characters: bool = False
    skip_missing: bool = False
    whole: bool = False
    speakers: str | Mapping[str, str] = "prefix"


@dataclass(frozen=True, slots=True)
class ScoredUtterance:
    """The words are as compared, along the cheapest way through any alternations.

    `places` says where in the written reference each of its words stands.
    """

    id: str
    speaker: str
    steps: str
    reference: Words
    hypothesis: Words
    places: Sequence[int]
    confidences: tuple[float, ...] | None = None
    times: tuple[tuple[float, float], ...] | None = None

    @property
    def counts(self) -> ErrorCounts:
        return ErrorCounts.of(self.steps)

    def columns(self) -> Iterator[tuple[str, str, str]]:
        """Yield each step with its word in the reference and in the hypothesis, or ""."""
        said, heard = iter(self.reference), iter(self.hypothesis)
        for kind in self.steps:
            yield (
                kind,
                "" if kind in (step.INSERTED, step.ADDED) else next(said),
                "" if kind in (step.DELETED, step.OMITTED) else next(heard),
            )


@dataclass(frozen=True)
class Score:
    """One system against the reference. Rates are percentages, and None without words."""

    system: str
    utterances: tuple[ScoredUtterance, ...]
    options: ScoringOptions
    matched_by: str
    missing: tuple[str, ...] = ()  # ids that only the reference has
    extra: tuple[str, ...] = ()  # ids that only the system has
    oracle: float | None = None  # the least error rate within N-best lists or lattices
    notes: tuple[str, ...] = ()

    @cached_property
    def counts(self) -> ErrorCounts:
        return ErrorCounts.of("".join(each.steps for each in self.utterances))

    @property
    def wer(self) -> float | None:
        return self.counts.rate

    def speakers(self) -> dict[str, dict[str, Any]]:
        """Return each speaker's figures, named as in `summary`; nothing if none are known."""
        own: dict[str, list[ScoredUtterance]] = {}
        for each in self.utterances:
            own.setdefault(each.speaker, []).append(each)
        return {name: _figures(each) for name, each in own.items()} if any(own) else {}

    def confusions(self, kind: str = step.SUBSTITUTED) -> list[tuple[str, str, int]]:
        """Return (reference word, system's word, count) for "S", "D" or "I", commonest first."""
        faulty = (each for each in self.utterances if kind in each.steps)
        found = Counter(
            column[1:] for each in faulty for column in each.columns() if column[0] == kind
        )
        ranked = sorted(found.items(), key=lambda item: (-item[1], item[0]))
        return [(said, heard, count) for (said, heard), count in ranked]

    @cached_property
    def nce(self) -> float | None:
        """Normalised cross-entropy: 1 for perfect confidences, 0 for a constant that fits."""
        right, wrong = list[float](), list[float]()
        for each in self.utterances:
            if each.hypothesis and each.confidences is None:
                return None
            spoken = each.steps.replace(step.DELETED, "").replace(step.OMITTED, "")
            for kind, sure in zip(spoken, each.confidences or (), strict=True):
                if kind in (step.CORRECT, step.ADDED):
                    right.append(sure)
                else:
                    wrong.append(1 - sure)
        if not right or not wrong:
            return None
        words = len(right) + len(wrong)
        prior = sum(len(own) * math.log(len(own) / words) for own in (right, wrong))
        return 1 - sum(math.log(max(chance, _LEAST_CHANCE)) for chance in right + wrong) / prior

    def summary(self) -> dict[str, Any]:
        """Return the figures and how they came about, ready for JSON."""
        options = self.options
        return _figures(self.utterances) | {
            "unit": "character" if options.characters else "word",
            "oracle_wer": rounded(self.oracle),
            "nce": rounded(self.nce, 3),
            "normalisation": asdict(options.normalisation),
            "optional_words": options.optional_words,
            "fragments": options.fragments,
            "matched_by": self.matched_by,
            "missing": self.missing,
            "extra": self.extra,
            "notes": self.notes,
        }


def rounded(value: float | None, digits: int = 2) -> float | None:
    return None if value is None else round(value, digits)


def _figures(utterances: Sequence[ScoredUtterance]) -> dict[str, Any]:
    counts = ErrorCounts.of("".join(each.steps for each in utterances))
    right = step.CORRECT + step.OMITTED + step.ADDED
    faulty = sum(1 for each in utterances if each.steps.strip(right))
    return {
        "wer": rounded(counts.rate),
        "words": counts.words,
        "sub": counts.substitutions,
        "del": counts.deletions,
        "ins": counts.insertions,
        "errors": counts.errors,
        "correct": counts.words - counts.substitutions - counts.deletions,
        "sentences": len(utterances),
        "sentence_errors": faulty,
        "ser": rounded(100 * faulty / len(utterances) if utterances else None),
    }
