"""Making the corpus report."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable

import numpy as np

from hearwood.engine.corpus.problems import Fault, Problem, Severity
from hearwood.engine.experiment.gathering import Gathering
from hearwood.engine.setup.diagnosis import diagnose
from hearwood.engine.setup.report import Finding, Lengths, Report, SetFigures
from hearwood.engine.setup.wordstock import Wordstock

_MOST_BINS = 40
_STEPS = (0.05, 0.1, 0.2, 0.25, 0.5, 1, 2, 5, 10, 20)


def report_on(found: Gathering) -> Report:
    words = Wordstock(found)
    sets = [
        SetFigures(
            name=name,
            layout=found.layouts.get(name),
            utterances=len(split),
            speakers=len({each.speaker for each in split}),
            words=words.counts[name].total(),
            seconds=sum(each.seconds for each in split),
            unknown=None if name == "train" else _share_outside(words.known, words.counts[name]),
            guessed=_share_outside(found.lexicon, words.counts[name]) if found.lexicon else None,
        )
        for name, split in found.splits.items()
        if split
    ]
    utterances = [each for split in found.splits.values() for each in split]
    return Report(
        sets=tuple(sets),
        speakers=len({each.speaker for each in utterances}),
        distinct_words=len(set().union(*words.counts.values())),
        vocabulary=len(words.known),
        lengths=_lengths([each.seconds for each in utterances]),
        rate=found.rate,
        findings=_grouped([*found.problems, *diagnose(found, words)]),
    )


def _share_outside(known: Container[str], counts: Counter[str]) -> float:
    return 100 * sum(n for word, n in counts.items() if word not in known) / max(1, counts.total())


def _lengths(seconds: list[float]) -> Lengths:
    if not seconds:
        return Lengths()
    shortest, median, nearly_all, longest = np.percentile(seconds, [0, 50, 99.5, 100]).tolist()
    step = next(each for each in _STEPS if nearly_all < each * _MOST_BINS)
    bins = np.minimum(np.array(seconds) // step, nearly_all // step).astype(int)
    return Lengths(shortest, median, longest, step, tuple(np.bincount(bins).tolist()))


def _grouped(problems: Iterable[Problem]) -> tuple[Finding, ...]:
    groups = defaultdict(list)
    for each in problems:
        groups[each.severity, each.fault].append(each)
    return tuple(
        Finding(fault, severity, len(own), tuple(own))
        for severity in Severity
        for fault in Fault
        if (own := groups.get((severity, fault)))
    )
