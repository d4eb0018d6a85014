"""One utterance, word by word: systems under the reference, and the members' votes."""

import math
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from hearwood.engine.combination.gaps import NOTHING
from hearwood.engine.combination.network import build_network
from hearwood.engine.combination.rover import Tally
from hearwood.engine.comparison.changes import places_in
from hearwood.engine.comparison.clips import Source
from hearwood.engine.comparison.study import System
from hearwood.engine.formats.transcript import Span
from hearwood.engine.scoring import alignment as step

# Beside the steps of an alignment, a cell can be one of these.
SAID, GAP, WON, LOST = "reference", "gap", "won", "lost"
_COLUMNS_IN_A_PART = 80
_USUAL_WORD_S = 0.3


class Cell(NamedTuple):
    """`span` is in seconds into the utterance."""

    word: str = ""
    kind: str = GAP
    span: Span | None = None
    confidence: float | None = None


@dataclass(frozen=True)
class Grid:
    """Columns of cells, with a cell for each title."""

    titles: Sequence[str]
    columns: Sequence[Sequence[Cell]]
    right_to_left: bool

    def part(self, number: int, parts: int) -> "Grid":
        size = math.ceil(len(self.columns) / parts)
        return replace(self, columns=self.columns[number * size : (number + 1) * size])


@dataclass(frozen=True)
class Detail:
    """A long utterance comes in `parts`. `votes` are those within `run`, if it has any."""

    id: str
    speaker: str
    run: str
    source: Source | None
    transcripts: Grid
    votes: Grid | None
    part: int
    parts: int


def detail_of(systems: Sequence[System], lead: System, number: int, part: int = 0) -> Detail:
    """Set systems under the reference of an utterance of `lead`, and add a run's votes."""
    transcripts = aligned(tuple(systems), lead, number)
    voter = next((each for each in (lead, *systems) if len(each.outputs.members) > 1), lead)
    votes = _votes(voter, int(places_in(voter, lead)[number]))
    parts = max(1, math.ceil(len(transcripts.columns) / _COLUMNS_IN_A_PART))
    listing = lead.outputs.listing
    # A run without recordings borrows those of another on the same test set.
    sources = (_source(each, int(places_in(each, lead)[number])) for each in (lead, *systems))
    return Detail(
        listing.ids[number],
        listing.speakers[number],
        voter.run,
        next(filter(None, sources), None),
        transcripts.part(part, parts),
        votes and votes.part(part, parts),
        part,
        parts,
    )


@lru_cache(maxsize=2)
def aligned(systems: tuple[System, ...], lead: System, number: int) -> Grid:
    """Return the reference and the systems in columns, with every word timed if any is."""
    # A vote's words may have no times, so each run's first member is asked for its own.
    lenders = (each._replace(title=each.outputs.titles[0]) for each in systems)
    said: dict[tuple[int, int, int], str] = {}
    rows = []
    for system in (*systems, *lenders):
        own = int(places_in(system, lead)[number])
        scored = system.outputs.utterance(system.title, own)
        heard = system.outputs.hypothesis(system.title, own)
        places, times, sure = (
            iter(scored.places),
            iter(heard.times or ()),
            iter(heard.confidences or ()),
        )
        # A spot is a written word's place, a letter within it, and an insertion after that.
        row, spot = {}, (-1, 0, 0)
        for kind, wanted, word in scored.columns():
            if kind in (step.INSERTED, step.ADDED):
                spot = *spot[:2], spot[2] + 1
            else:
                place = next(places)
                spot = place, (spot[1] + 1) * (place == spot[0]), 0
                said[spot] = wanted
            row[spot] = Cell(word, kind, *((next(times, None), next(sure, None)) if word else ()))
        rows.append(row)
    columns = []
    for spot in sorted(set[tuple[int, int, int]]().union(*rows[: len(systems)])):
        cells = [row.get(spot, Cell()) for row in rows]
        reference = Cell(said[spot], SAID) if spot in said else Cell()
        columns.append(_timed([reference, *cells])[: 1 + len(systems)])
    _time_the_gaps(columns)
    one_run = len(systems) > 1 and len({each.folder for each in systems}) == 1
    titles = ["Reference", *(each.title if one_run else each.label for each in systems)]
    return Grid(titles, columns, runs_right_to_left(cell.word for own in columns for cell in own))


def runs_right_to_left(words: Iterable[str]) -> bool:
    letters = (letter for word in words if not word.startswith("<") for letter in word)
    ways = Counter(map(unicodedata.bidirectional, letters))
    return ways["R"] + ways["AL"] > ways["L"]


@lru_cache(maxsize=2)
def _votes(system: System, number: int) -> Grid | None:
    outputs = system.outputs
    if len(outputs.members) < 2:
        return None
    network = build_network([[outputs.hypothesis(title, number)] for title in outputs.members])
    winners = Tally(network).winners(outputs.rover).tolist()
    weights, columns = network.weights[0], []
    seats = network.members[0].argsort().tolist()
    for tokens, words, winner in zip(network.tokens, network.words, winners, strict=True):
        cells = []
        for seat in seats:
            token, kind = int(tokens[seat]), WON if words[seat] == winner else LOST
            if token == NOTHING:
                cells.append(Cell("", kind if weights[seat] else GAP))
                continue
            (start, end), sure = network.spans[token].tolist(), float(network.confidences[token])
            span = None if math.isnan(start) else (start, end)
            cells.append(
                Cell(network.spellings[token], kind, span, None if math.isnan(sure) else sure)
            )
        chosen = "" if winner == NOTHING else network.encoder.words[winner]
        columns.append(_timed([*cells, Cell(chosen, SAID)]))
    return Grid([*outputs.members, "ROVER"], columns, runs_right_to_left(network.spellings))


def _timed(cells: Sequence[Cell]) -> list[Cell]:
    surest = sorted(cells, key=lambda cell: cell.kind not in (step.CORRECT, WON))
    span = next((cell.span for cell in surest if cell.span), None)
    return [cell._replace(span=cell.span or span) for cell in cells]


def _time_the_gaps(columns: list[list[Cell]]) -> None:
    """Words that no system heard lie between their neighbours, and are given a margin."""
    spans = [own[0].span for own in columns]
    for untimed, run in groupby(range(len(spans)), lambda place: spans[place] is None):
        places = list(run)
        before = spans[places[0] - 1] if places[0] else None
        after = spans[places[-1] + 1] if places[-1] + 1 < len(spans) else None
        if untimed and (before or after):
            start = before[1] if before else 0.0
            end = after[0] if after else start + _USUAL_WORD_S * len(places)
            span = max(0.0, start - _USUAL_WORD_S / 2), max(start, end) + _USUAL_WORD_S / 2
            for place in places:
                columns[place] = [cell._replace(span=span) for cell in columns[place]]


def _source(system: System, number: int) -> Source | None:
    listing = system.outputs.listing
    start, end = listing.spans[number].tolist()
    span = None if math.isnan(start) else (start, end)
    path, channel = listing.audio[number], int(listing.channels[number])
    return Source(Path(path), span, None if channel < 0 else channel) if path else None
