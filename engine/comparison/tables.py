"""A comparison's tables: results, significance, and Tables 1 to 6 of Zhang and Rudnicky."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import combinations, cycle, islice
from statistics import fmean
from typing import NamedTuple

from hearwood.engine.comparison.curves import error_rate, perplexities, rates
from hearwood.engine.comparison.sheets import (
    CHANCE,
    COUNT,
    PERPLEXITY,
    POINTS,
    RATE,
    TEXT,
    Sheet,
    Value,
)
from hearwood.engine.comparison.study import Arena, Group, System
from hearwood.engine.experiment.report import COMBINATIONS, system_title
from hearwood.engine.scoring import alignment as step
from hearwood.engine.scoring.results import Score
from hearwood.engine.scoring.significance import Comparison, compare_scores
from hearwood.storage.runs import Kind

_MOST_FOR_ALL_PAIRS = 6
_ROUND_ONE = system_title("member", 1)
_PENDING = "…"


class Entrant(NamedTuple):
    """A row of the results: one system, or the same one for each seed."""

    label: str
    systems: Sequence[System]


def entrants_of(arena: Arena) -> list[Entrant]:
    """Return each run's result; or all its combinations, if it stands alone."""
    finished = [group for group in arena.groups if group.entries[0].systems]
    found = []
    for group in finished:
        titles, trained = list(group.entries[0].systems), group.run.kind is Kind.ACOUSTIC
        if len(finished) > 1:
            results = [each.systems[each.result] for each in group.entries]
            won = f": {results[0].title}" * (len({each.title for each in results}) == 1)
            found.append(Entrant(group.label + won * (trained and len(titles) > 1), results))
            continue
        if trained:
            titles = [title for title in titles if title in (_ROUND_ONE, *COMBINATIONS.values())]
        for title in titles:
            own = [each.systems[title] for each in group.entries]
            found.append(Entrant(own[0].label if len(own) == 1 else f"{group.label}: {title}", own))
    return found


def tables_of(arena: Arena, tested: bool = True) -> list[Sheet]:
    """Return one test set's tables. Unless `tested`, the slow significance tests are left out."""
    if arena.language:
        return [_perplexities(arena.groups)]
    entrants = entrants_of(arena)
    sheets = [_results(entrants), _differences(entrants, tested)]
    if trained := [group for group in arena.groups if group.run.kind is Kind.ACOUSTIC]:
        sheets += [*_paper(trained, False, tested), *_paper(trained, True, tested)]
    return [sheet for sheet in sheets if len(sheet)]


@lru_cache(maxsize=8)
def score_of(system: System) -> Score:
    return system.outputs.score(system.title)


@lru_cache(maxsize=1024)
def _compared(first: System, second: System) -> Comparison:
    return compare_scores(score_of(first), score_of(second))


def _by_seed(first: Sequence[System], second: Sequence[System]) -> list[Comparison]:
    pairs = zip(cycle(first), cycle(second), strict=False)
    return [_compared(*pair) for pair in islice(pairs, max(len(first), len(second)))]


def _verdict(tests: Sequence[Comparison]) -> str:
    better = sum(each.significant and each.difference < 0 for each in tests)
    worse = sum(each.significant and each.difference > 0 for each in tests)
    counts = {"better": better, "worse": worse}
    if len(tests) == 1:
        return next((f"yes, {way}" for way, count in counts.items() if count), "no")
    told = [f"{way} in {count} of {len(tests)}" for way, count in counts.items() if count]
    return ", ".join(told) or f"in none of {len(tests)}"


def _reduction(before: float | None, after: float | None) -> float | None:
    return 100 * (before - after) / before if before and after is not None else None


def _results(entrants: Sequence[Entrant]) -> Sheet:
    rows: list[list[Value]] = []
    means, unit = [], "WER"
    for label, systems in entrants:
        own = [error_rate(each.outputs, each.title) for each in systems]
        aligned = [each.outputs.aligned(each.title) for each in systems]
        shares = [
            fmean(100 * each.count(kind).sum() / max(1, each.words.sum()) for each in aligned)
            for kind in (step.SUBSTITUTED, step.DELETED, step.INSERTED)
        ]
        means.append(fmean(own))
        gain = _reduction(means[0], means[-1]) if rows else None
        rows.append([label, means[-1], gain, *shares, min(own), max(own)])
        unit = "CER" if systems[0].outputs.characters else unit
    titles = [f"{unit} (%)", "Relative reduction (%)", "Sub.", "Del.", "Ins."]
    titles += ["Best seed", "Worst seed"] * any(len(each.systems) > 1 for each in entrants)
    heads = [("System", TEXT), *((title, RATE) for title in titles)]
    note = "Reductions are from the first row. A trained run's result is what did best on dev."
    return Sheet.of("Results", heads, rows, note)


def _differences(entrants: Sequence[Entrant], tested: bool) -> Sheet:
    pairs = list(combinations(entrants, 2))
    pairs = pairs if len(entrants) <= _MOST_FOR_ALL_PAIRS else pairs[: len(entrants) - 1]
    rows: list[list[Value]] = []
    for first, second in pairs:
        found: list[Value] = [_PENDING] * 5
        if tested:
            tests = _by_seed(first.systems, second.systems)
            ends = [end for each in tests for end in each.interval or ()]
            found = [_verdict(tests), fmean(each.difference for each in tests)]
            found += [min(ends, default=None), max(ends, default=None)]
            found.append(max(each.matched_pairs.p for each in tests))
        rows.append([second.label, first.label, *found])
    heads = [("System", TEXT), ("Against", TEXT), ("Significant", TEXT), ("Change", POINTS)]
    heads += [("95% from", POINTS), ("to", POINTS), ("p", CHANCE)]
    note = (
        "A change, in points of error rate, is significant if its bootstrap interval leaves out "
        "zero and the matched-pairs test gives p below 0.05. Each pair is tested by itself."
    )
    if any(len(each.systems) > 1 for each in entrants):
        note += " Seeds are tested in pairs; the interval spans theirs, and p is the largest."
    return Sheet.of("Significance", heads, rows, note)


def _paper(groups: Sequence[Group], rover: bool, tested: bool) -> Iterator[Sheet]:
    # The paper weights the votes of Boosting alone.
    boosted = [g.run.settings.get("ensemble", {}).get("method") == "boosting" for g in groups]
    keys = ["rover" if rover else "weighted_vote" if each else "vote" for each in boosted]
    first, how = (4, " with ROVER") if rover else (1, "")
    note = "" if rover else "Boosting votes with weights, and the other methods without. "
    unlike = len({each.sets.get("train") for group in groups for each in group.entries}) > 1
    caution = "The runs' training errors are not all on the same utterances." * unlike

    rows = [_final(group, key, tested) for group, key in zip(groups, keys, strict=True)]
    heads = [("Run", TEXT), ("T", COUNT), ("Training error", RATE), ("Rel. reduction", RATE)]
    heads += [("Test error", RATE), ("Rel. reduction", RATE), ("Significant on test", TEXT)]
    about = f"In percent. Reductions are from the run's own T=1. {note}{caution}".strip()
    yield Sheet.of(f"Table {first}. Final performance of ensembles{how}", heads, rows, about)

    rounds = range(1, max(len(group.run.rounds) for group in groups) + 1)
    heads = [("Run", TEXT), *((f"T={number}", RATE) for number in rounds)]
    for number, split, name in ((first + 1, "train", "training"), (first + 2, "test", "test")):
        rows = []
        for group, key in zip(groups, keys, strict=True):
            means = {point.x: point.mean for point in rates(group, split, key)}
            rows.append([group.label, *map(means.get, rounds)])
        title = f"Table {number}. Performance{how} on the {name} set"
        yield Sheet.of(title, heads, rows, caution * (split == "train"))


def _final(group: Group, key: str, tested: bool) -> list[Value]:
    row: list[Value] = [group.label, len(group.run.rounds)]
    for split in ("train", "test"):
        alone, together = rates(group, split, "member"), rates(group, split, key)
        last = together[-1].mean if together else None
        row += [last, _reduction(alone[0].mean if alone else None, last)]
    if COMBINATIONS[key] not in group.entries[0].systems:
        return [*row, None]
    before, after = ([e.systems[t] for e in group.entries] for t in (_ROUND_ONE, COMBINATIONS[key]))
    return [*row, _verdict(_by_seed(before, after)) if tested else _PENDING]


def _perplexities(groups: Sequence[Group]) -> Sheet:
    rows: list[list[Value]] = []
    for group in groups:
        forest, plain = perplexities(group), perplexities(group, "kneser_ney_")
        if forest and plain:
            before, after = plain[-1].mean, forest[-1].mean
            rows.append([group.label, forest[-1].x, before, after, _reduction(before, after)])
    heads = [("Run", TEXT), ("Trees", COUNT), ("Kneser-Ney", PERPLEXITY), ("Forest", PERPLEXITY)]
    held_out = any(not group.run.settings.get("test") for group in groups)
    note = "With no test text, this is on the held-out text, which flatters the forest." * held_out
    return Sheet.of("Perplexity", [*heads, ("Relative reduction (%)", RATE)], rows, note)
