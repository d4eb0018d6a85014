"""What a corpus holds and what is wrong with it: one report for the window and `hearwood check`."""

from dataclasses import asdict, dataclass, replace
from typing import Any, Self

from hearwood.engine.corpus.problems import Fault, Problem, Severity


@dataclass(frozen=True)
class SetFigures:
    """`layout` is None for a set that is held out from training.

    The rates are percentages of the running words, and None where there is nothing to miss:
    `unknown` for those the language model lacks, `guessed` for those the lexicon lacks.
    """

    name: str
    layout: str | None
    utterances: int
    speakers: int
    words: int
    seconds: float
    unknown: float | None
    guessed: float | None


@dataclass(frozen=True)
class Lengths:
    """Utterances' lengths in seconds. `counts` are of bins of `step`; the last takes the rest."""

    shortest: float = 0
    median: float = 0
    longest: float = 0
    step: float = 1
    counts: tuple[int, ...] = ()


@dataclass(frozen=True)
class Finding:
    """All problems of one kind. `problems` may have been cut to fewer than `count`."""

    fault: Fault
    severity: Severity
    count: int
    problems: tuple[Problem, ...]

    @property
    def advice(self) -> str:
        return "They are left out." if self.problems[0].skipped else self.fault.advice


@dataclass(frozen=True)
class Report:
    """`vocabulary` counts the words that can be recognised. The gravest findings come first."""

    sets: tuple[SetFigures, ...]
    speakers: int
    distinct_words: int
    vocabulary: int
    lengths: Lengths
    rate: int
    findings: tuple[Finding, ...]

    @property
    def utterances(self) -> int:
        return sum(each.utterances for each in self.sets)

    @property
    def words(self) -> int:
        return sum(each.words for each in self.sets)

    @property
    def seconds(self) -> float:
        return sum(each.seconds for each in self.sets)

    def count(self, severity: Severity) -> int:
        return sum(each.count for each in self.findings if each.severity is severity)

    def abridged(self, most: int) -> Self:
        """Keep the first problems of each kind."""
        findings = (replace(each, problems=each.problems[:most]) for each in self.findings)
        return replace(self, findings=tuple(findings))

    def as_dict(self) -> dict[str, Any]:
        """Return the report as JSON holds it, with an entry for each problem and each note."""
        entries = [
            {
                "kind": finding.fault.name.lower(),
                "severity": finding.severity.value,
                "setting": each.setting,
                "title": finding.fault.title,
                "message": each.text,
                "advice": finding.advice,
            }
            for finding in self.findings
            for each in finding.problems
        ]
        return {
            "utterances": self.utterances,
            "speakers": self.speakers,
            "words": self.words,
            "hours": self.seconds / 3600,
            "distinct_words": self.distinct_words,
            "rate": self.rate,
            "seconds": {x: getattr(self.lengths, x) for x in ("shortest", "median", "longest")},
            "sets": list(map(asdict, self.sets)),
            "problems": [each for each in entries if each["severity"] != Severity.NOTE],
            "notes": [each for each in entries if each["severity"] == Severity.NOTE],
        }


def amount_of_speech(seconds: float) -> str:
    if seconds >= 3600:
        return f"{seconds / 3600:,.1f} h"
    return f"{seconds / 60:.0f} min" if seconds >= 120 else f"{seconds:.0f} s"


def percentage(rate: float | None) -> str:
    return "–" if rate is None else f"{rate:.1f}%"
