"""Lattices of words with posteriors: making them from scores, and drawing paths from them."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import accumulate

from hearwood.engine.hypotheses import Hypothesis, Link

_LEAST = 1e-30
_GOLDEN = (5**0.5 - 1) / 2


def from_scores(links: Sequence[Link], scores: Sequence[float]) -> Hypothesis:
    """Return the best path and the lattice, given links in order and a log score for each."""
    last = links[-1].target
    forward, backward, best = ([-math.inf] * (last + 1) for _ in range(3))
    forward[0] = backward[last] = best[0] = 0
    entered_by = [0] * (last + 1)
    for number, ((source, target, *_), score) in enumerate(zip(links, scores, strict=True)):
        forward[target] = _log_add(forward[target], forward[source] + score)
        if best[source] + score > best[target]:
            best[target], entered_by[target] = best[source] + score, number
    for (source, target, *_), score in zip(reversed(links), reversed(scores), strict=True):
        backward[source] = _log_add(backward[source], backward[target] + score)
    lattice = tuple(
        link._replace(
            posterior=math.exp(forward[link.source] + score + backward[link.target] - forward[last])
        )
        for link, score in zip(links, scores, strict=True)
    )
    path, node = [], last
    while node:
        path.append(lattice[entered_by[node]])
        node = path[-1].source
    spoken = [link for link in reversed(path) if link.word]
    by_word = defaultdict(list)
    for link in lattice:
        by_word[link.word].append(link)
    confidences = tuple(min(1.0, _word_posterior(link, by_word[link.word])) for link in spoken)
    heard = _along(spoken)
    return Hypothesis(heard.words, heard.times, confidences, lattice=lattice)


def scores_of(links: Sequence[Link]) -> list[float]:
    """Return log scores that give these posteriors: each link's share of what leaves its source."""
    leaving: dict[int, float] = defaultdict(float)
    for link in links:
        leaving[link.source] += max(link.posterior, _LEAST)
    return [math.log(max(link.posterior, _LEAST) / leaving[link.source]) for link in links]


def as_lattice(heard: Hypothesis) -> tuple[Link, ...]:
    """Return a hypothesis's own lattice, or else its N best side by side, or else its one path."""
    if heard.lattice:
        return heard.lattice
    paths = [(each.words, each.posterior) for each in heard.nbest] or [(heard.words, 1.0)]
    last = 1 + sum(max(0, len(words) - 1) for words, _ in paths)
    links, nodes = [], 0
    for words, posterior in paths:
        spans, source = heard.times if words == heard.words else None, 0
        for place, word in enumerate(words or [""]):
            inner = place < len(words) - 1
            nodes += inner
            target = nodes if inner else last
            links.append(Link(source, target, word, posterior, spans[place] if spans else None))
            source = target
    return tuple(sorted(links, key=lambda link: link.target))


def in_a_row(parts: Sequence[Hypothesis]) -> tuple[Link, ...]:
    links: list[Link] = []
    for part in parts:
        first = links[-1].target if links else 0
        links += [
            own._replace(source=first + own.source, target=first + own.target)
            for own in as_lattice(part)
        ]
    return tuple(links)


def weighted_paths(
    lattice: Sequence[Link], count: int, scale: float = 1
) -> list[tuple[Hypothesis, float]]:
    """Return at most `count` paths, whose weights add up to about each link's posterior.

    That many walkers leave the start, and at each node they split as the posteriors do. Unlike the
    N best, such paths differ all along a lattice of any length. Paths' posteriors are
    first raised to the power of `scale`.
    """
    if scale != 1:
        lattice = from_scores(lattice, [scale * score for score in scores_of(lattice)]).lattice
    leaving = defaultdict(list)
    for number, link in enumerate(lattice):
        leaving[link.source].append(number)
    waiting: dict[int, list[int]] = defaultdict(list, {0: list(range(count))})
    walks: list[list[int]] = [[] for _ in range(count)]
    for node in sorted(leaving):
        if not (walkers := waiting.pop(node, None)):
            continue
        bounds = list(accumulate(lattice[number].posterior or _LEAST for number in leaving[node]))
        # Turning the queue, and the rounding, keeps the same walkers from taking every odd way.
        phase = (node + 1) * _GOLDEN % 1
        turn, taken = int(phase * len(walkers)), 0
        walkers = walkers[turn:] + walkers[:turn]
        for number, bound in zip(leaving[node], bounds, strict=True):
            end = int(bound / bounds[-1] * len(walkers) + phase)
            waiting[lattice[number].target] += walkers[taken:end]
            for walker in walkers[taken:end] if lattice[number].word else ():
                walks[walker].append(number)
            taken = end
    paths = [_along([lattice[number] for number in walk]) for walk in walks]
    first = {path.words: path for path in reversed(paths)}
    walked = Counter(path.words for path in paths)
    return [(first[words], walkers / count) for words, walkers in walked.items()]


def _along(links: Sequence[Link]) -> Hypothesis:
    spans = tuple(link.span for link in links if link.span)
    return Hypothesis(
        tuple(link.word for link in links), spans if len(spans) == len(links) else None
    )


def _word_posterior(link: Link, namesakes: Sequence[Link]) -> float:
    if not link.span or link.span[0] >= link.span[1]:
        return link.posterior
    middle = sum(link.span) / 2
    return sum(
        each.posterior for each in namesakes if each.span and each.span[0] <= middle < each.span[1]
    )


def _log_add(a: float, b: float) -> float:
    high = max(a, b)
    return high if min(a, b) == -math.inf else high + math.log1p(math.exp(-abs(a - b)))
