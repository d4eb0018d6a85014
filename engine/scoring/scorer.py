"""Scoring a system's transcript against the reference."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from hearwood.engine.errors import InputError
from hearwood.engine.formats import marks
from hearwood.engine.formats.lattices import as_lattice
from hearwood.engine.formats.matching import Groups, match
from hearwood.engine.formats.transcript import Transcript
from hearwood.engine.hypotheses import Words
from hearwood.engine.scoring import alignment as step
from hearwood.engine.scoring.advice import advise, on_inputs, on_overlaps
from hearwood.engine.scoring.pairing import Pair, pair_up, speaker_of
from hearwood.engine.scoring.results import Score, ScoredUtterance, ScoringOptions

# In a longer text, a stray "@" is simply dropped, though it could sway a tie in sclite.
_LONG = 1000


class _Side(NamedTuple):
    """The units that were compared, and the place of each among the written words."""

    units: Words
    places: Sequence[int]


def score_transcript(reference: Transcript, system: Transcript, options: ScoringOptions) -> Score:
    if not reference.segments:
        raise InputError(f"{reference.name}: the reference is empty")
    matching = match([reference, system], options.whole)
    said, heard = matching.groups
    missing, extra = _lacking(said, heard), _lacking(heard, said)
    pairs = [
        pair
        for key, own in said.items()
        if key in heard or not options.skip_missing
        for pair in pair_up(
            key, own, heard.get(key, ()), reference.format == "stm" and not options.whole
        )
    ]
    notes = [*reference.notes, *system.notes, *matching.notes, *on_overlaps(said)]
    untimed = any(pair.heard.words and not pair.heard.times for pair in pairs)
    if untimed and any(segment.excluded for segment in reference.segments):
        notes.append(f"{system.name} has no times, so its words in excluded regions were scored.")
    scorer = _Scorer(pairs, options)
    score = Score(system.name, tuple(scorer.utterances()), options, matching.by, missing, extra)
    if not score.counts.words:
        raise InputError(f"{reference.name}: there are no words to score against")
    oracle = scorer.oracle() if any(p.heard.nbest or p.heard.lattice for p in pairs) else None
    notes += [*on_inputs(score, system, len(said)), *advise(score)]
    return replace(score, oracle=oracle, notes=tuple(dict.fromkeys(notes)))


def _lacking(given: Groups, other: Groups) -> tuple[str, ...]:
    """Return the names that `other` lacks, as written unless a channel is part of them."""
    firsts = ((key, own[0]) for key, own in given.items() if key not in other)
    return tuple(first.id or (key if first.channel else first.name or key) for key, first in firsts)


class _Scorer:
    def __init__(self, pairs: Sequence[Pair], options: ScoringOptions) -> None:
        self._pairs, self._options, self._key = pairs, options, cache(options.normalisation.key)
        normalisation, spared = options.normalisation, (options.optional_words, options.fragments)
        self._said = [
            [normalisation.apply(s.heard, *spared).words for _, s in p.said] for p in pairs
        ]
        self._heard = [normalisation.apply(pair.heard, *spared) for pair in pairs]
        self._references = [self._keys(tuple(chain.from_iterable(own))) for own in self._said]

    def utterances(self) -> Iterator[ScoredUtterance]:
        texts = list(zip(self._references, [self._keys(h.words) for h in self._heard], strict=True))
        marked = [number for number, both in enumerate(texts) if any(map(self._is_marked, both))]
        aligned = dict(zip(marked, self._align_marked([texts[n] for n in marked]), strict=True))
        for number, both in enumerate(texts):
            if number not in aligned:
                said, heard = map(self._side, both)
                aligned[number] = step.align(said.units, heard.units), said, heard
            yield from self._cut(number, *aligned.pop(number))

    def oracle(self) -> float:
        """Return the least error rate that choosing within lists and lattices could give."""
        errors, words, graphs, keys = 0, 0, [], self._options.normalisation.keys
        for reference, heard in zip(self._references, self._heard, strict=True):
            choices = [self._keys(heard.words), *(self._keys(each.words) for each in heard.nbest)]
            if heard.lattice or any(map(self._is_marked, [reference, *choices])):
                lattice = [link[:3] for link in as_lattice(heard)]
                spelled, _ = marks.expanded(lattice, lambda word: keys((word,)))
                graphs.append((self._graph(reference)[0], marks.expanded(spelled, self._units)[0]))
            else:
                said = self._side(reference).units
                errors += min(Levenshtein.distance(said, self._side(c).units) for c in choices)
                words += len(said)
        for steps, _, _ in self._routes(graphs, unit_costs=True):
            errors += sum(map(steps.count, step.WRONG))
            words += len(steps) - steps.count(step.INSERTED)
        return 100 * errors / max(1, words)

    def _keys(self, words: Words) -> Words:
        return tuple(map(self._key, words))

    def _is_marked(self, words: Words) -> bool:
        return (
            marks.has_marks(
                words if len(words) < _LONG else tuple(w for w in words if w != marks.NULL)
            )
            or (self._options.optional_words and any(map(marks.is_optional, words)))
            or (self._options.fragments and any(map(marks.is_fragment, words)))
        )

    def _units(self, word: str) -> Sequence[str]:
        if not self._options.characters:
            return (word,)
        optional = self._options.optional_words and marks.is_optional(word)
        return [f"({letter})" for letter in word[1:-1]] if optional else word

    def _side(self, words: Words) -> _Side:
        if not self._options.characters and marks.NULL not in words:
            return _Side(words, range(len(words)))
        units = [() if word == marks.NULL else self._units(word) for word in words]
        return _Side(
            tuple(chain.from_iterable(units)), [n for n, own in enumerate(units) for _ in own]
        )

    def _graph(self, words: Words) -> tuple[marks.Graph, list[int]]:
        graph, places = marks.as_graph(words)
        graph, origins = marks.expanded(graph, self._units)
        return graph, [places[arc] for arc in origins]

    def _align_marked(self, texts: list[tuple[Words, Words]]) -> Iterator[tuple[str, _Side, _Side]]:
        graphs = [(self._graph(said), self._graph(heard)) for said, heard in texts]
        routes = self._routes([(said[0], heard[0]) for said, heard in graphs])
        for both, (steps, *taken) in zip(graphs, routes, strict=True):
            said, heard = (
                _Side(tuple(graph[arc][2] for arc in arcs), [places[arc] for arc in arcs])
                for (graph, places), arcs in zip(both, taken, strict=True)
            )
            yield steps, said, heard

    def _routes(
        self, graphs: list[tuple[marks.Graph, marks.Graph]], unit_costs: bool = False
    ) -> Iterator[tuple[str, list[int], list[int]]]:
        if graphs:
            # Only marked words need NumPy, which takes longer to load than most sets take to score.
            from hearwood.engine.scoring.graphs import Rules, align_graphs

            rules = Rules(self._options.optional_words, self._options.fragments)
            yield from align_graphs(
                graphs, replace(rules, substitution=1, gap=1, omission=0) if unit_costs else rules
            )

    def _cut(self, number: int, steps: str, said: _Side, heard: _Side) -> Iterator[ScoredUtterance]:
        """Share an alignment out among the segments. Insertions go with the word before them."""
        segments, known = self._pairs[number].said, self._heard[number]
        sure = known.confidences and tuple(map(known.confidences.__getitem__, heard.places))
        times = known.times and tuple(map(known.times.__getitem__, heard.places))
        bounds = pairwise(accumulate(map(len, self._said[number]), initial=0))
        at = i = j = 0
        for (name, segment), (first, end) in zip(segments, bounds, strict=True):
            begun, last = (at, i, j), bisect_right(said.places, end - 1)
            if last == len(said.places):
                at, i, j = len(steps), last, len(heard.units)
            while at < len(steps) and (i < last or steps[at] in (step.INSERTED, step.ADDED)):
                i += steps[at] not in (step.INSERTED, step.ADDED)
                j += steps[at] not in (step.DELETED, step.OMITTED)
                at += 1
            yield ScoredUtterance(
                name,
                speaker_of(segment, self._options.speakers),
                steps[begun[0] : at],
                said.units[begun[1] : i],
                heard.units[begun[2] : j],
                [place - first for place in said.places[begun[1] : i]],
                sure and sure[begun[2] : j],
                times and times[begun[2] : j],
            )
