"""What one system fixed and broke of another's: by utterance, by speaker and by word."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from hearwood.engine.arrays import Longs
from hearwood.engine.comparison.sheets import COUNT, POINTS, RATE, TEXT, Column, Sheet, Value
from hearwood.engine.comparison.study import System
from hearwood.engine.comparison.tables import score_of
from hearwood.engine.errors import InputError
from hearwood.engine.scoring.alignment import WRONG
from hearwood.engine.scoring.spots import Spots
from hearwood.engine.textfiles import fold

ORDERS = {
    "fixed": "Most fixed first",
    "broken": "Most broken first",
    "errors": "Most errors first",
    "listed": "As in the test set",
}
_MOST_CONFUSIONS = 200


class Query(NamedTuple):
    """`text` is sought in ids, speakers and words. A confusion is a word said and one heard."""

    order: str = "fixed"
    text: str = ""
    speaker: str | None = None
    confusion: tuple[str, str] | None = None


@dataclass(frozen=True)
class Found:
    """`numbers` are the rows' places among the second system's utterances."""

    sheet: Sheet
    numbers: Longs
    summary: str


def utterances(first: System, second: System, query: Query, whole: bool = False) -> Found:
    """List the utterances that fit. With `whole`, each comes with its three transcripts."""
    fixed, broken = _fixed_and_broken(first, second)
    errors = second.outputs.aligned(second.title).errors
    keys = {
        "fixed": (-errors, -fixed, broken - fixed),
        "broken": (-errors, -broken, fixed - broken),
        "errors": (-errors,),
        "listed": (np.arange(len(errors)),),
    }
    order = np.lexsort(keys[query.order])
    numbers = order[np.array(_fitting(first, second, query))[order]]
    listing, places = second.outputs.listing, numbers.tolist()
    columns = [
        Column("Utterance", [listing.ids[i] for i in places]),
        Column("Fixed", fixed[numbers].tolist(), COUNT),
        Column("Broken", broken[numbers].tolist(), COUNT),
        Column("Errors", errors[numbers].tolist(), COUNT),
    ]
    if whole:
        before, (said, heard) = _texts(first)[1], _texts(second)
        columns.insert(1, Column("Speaker", [listing.speakers[i] for i in places]))
        columns.append(Column("Reference", [said[i] for i in places]))
        columns.append(Column(first.label, [before[i] for i in places_in(first, second)[numbers]]))
        columns.append(Column(second.label, [heard[i] for i in places]))
    count = f"{len(places):,} of " * (len(places) < len(order)) + f"{len(order):,} utterance"
    count += "s" * (len(order) != 1)
    summary = f"{count}: {fixed[numbers].sum():,} words fixed, {broken[numbers].sum():,} broken"
    return Found(Sheet("Utterances", columns), numbers, count if first == second else summary)


def speakers(first: System, second: System) -> Sheet:
    """Return each speaker's error rates, the most improved first."""
    _require_one_test_set(first, second)
    order, rows = places_in(first, second), list[list[Value]]()
    names, of = np.unique(np.array(second.outputs.listing.speakers, object), return_inverse=True)
    old, new = (each.outputs.aligned(each.title) for each in (first, second))
    counts = old.errors[order], old.words[order], new.errors, new.words
    totals = zip(names, *(np.bincount(of, each).tolist() for each in counts), strict=True)
    for name, *own in totals if any(names) else ():
        before, after = (100 * e / n if n else None for e, n in (own[:2], own[2:]))
        change = None if before is None or after is None else after - before
        rows.append([name, int(own[3]), before, after, change])
    rows.sort(key=lambda row: row[4] or 0)
    heads = [("Speaker", TEXT), ("Words", COUNT), ("Before", RATE), ("After", RATE)]
    note = "Error rates in percent." if rows else "The reference names no speakers."
    return Sheet.of("Speakers", [*heads, ("Change", POINTS)], rows, note)


def confusions(first: System, second: System) -> Sheet:
    """Return the commonest errors of either system. An empty word is a deletion or an insertion."""
    _require_one_test_set(first, second)
    counts, written = [Counter[tuple[str, str]](), Counter[tuple[str, str]]()], {}
    for own, system in zip(counts, (first, second), strict=True):
        key = system.outputs.key
        for kind in WRONG:
            for said, heard, count in score_of(system).confusions(kind):
                own[key(said), key(heard)] += count
                written[key(said), key(heard)] = said, heard
    ranked = (counts[0] | counts[1]).most_common(_MOST_CONFUSIONS)
    rows = [(*written[pair], counts[0][pair], counts[1][pair]) for pair, _ in ranked]
    heads = [("Said", TEXT), ("Heard", TEXT), ("Before", COUNT), ("After", COUNT)]
    note = "An empty cell marks a deletion or an insertion." if rows else "There are no errors."
    return Sheet.of("Top confusions", heads, rows, note)


@lru_cache(maxsize=16)
def places_in(other: System, system: System) -> Longs:
    """Return where each of a system's utterances is in another, which may list them otherwise."""
    _require_one_test_set(other, system)
    places = {name: place for place, name in enumerate(other.outputs.listing.ids)}
    return np.array([places[name] for name in system.outputs.listing.ids], np.int64)


def _require_one_test_set(first: System, second: System) -> None:
    if not first.outputs.identity.matches(second.outputs.identity):
        raise InputError(f"{first.label} and {second.label} were scored on different test sets.")


@lru_cache(maxsize=4)
def _fixed_and_broken(first: System, second: System) -> tuple[Longs, Longs]:
    """Count, for each utterance, the errors that only the first makes, and only the second."""
    order = places_in(first, second)
    old, old_spots = _errors(first)
    new, new_spots = _errors(second)
    keys = np.concatenate([np.argsort(order)[old] << 32 | old_spots, new << 32 | new_spots])
    spots, of = np.unique(keys, return_inverse=True)
    gain = np.bincount(of, np.repeat([1, -1], [len(old), len(new)]), len(spots))
    fixed, broken = (
        np.bincount(spots >> 32, np.maximum(each, 0), len(order)).astype(np.int64)
        for each in (gain, -gain)
    )
    return fixed, broken


def _errors(system: System) -> tuple[Longs, Longs]:
    """Return each error's utterance and its spot."""
    own = system.outputs.aligned(system.title)
    spots = Spots.of(own.steps, own.offsets[:, 0], own.places)
    return spots.utterance[spots.wrong], spots.spot[spots.wrong]


@lru_cache(maxsize=4)
def _texts(system: System) -> tuple[list[str], list[str]]:
    scored = score_of(system).utterances
    join = ("" if system.outputs.characters else " ").join
    return [join(each.reference) for each in scored], [join(each.hypothesis) for each in scored]


def _fitting(first: System, second: System, query: Query) -> list[bool]:
    listing, order = second.outputs.listing, places_in(first, second).tolist()
    fits = [query.speaker in (None, speaker) for speaker in listing.speakers]
    if sought := fold(query.text.strip()):
        before = _texts(first)[1]
        texts = zip(listing.ids, listing.speakers, *_texts(second), order, strict=True)
        found = (sought in fold("\n".join([*own, before[place]])) for *own, place in texts)
        fits = [a and b for a, b in zip(fits, found, strict=True)]
    if query.confusion:
        old, new = (_confused(each, *query.confusion) for each in (first, second))
        fits = [fit and (old[order[i]] or new[i]) for i, fit in enumerate(fits)]
    return fits


def _confused(system: System, said: str, heard: str) -> list[bool]:
    spelled = {system.outputs.key(word): word for word in system.outputs.listing.words}
    pair = tuple(word and spelled.get(system.outputs.key(word)) for word in (said, heard))
    return [
        (pair[0] in each.reference or not said)
        and any(column[0] in WRONG and column[1:] == pair for column in each.columns())
        for each in score_of(system).utterances
    ]
