"""sclite's alternations, "{ um / uh / @ }", where "@" is no word, and its other marks.

Hypotheses keep the marks among their words. Braces that do not pair up are words like any other.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from hearwood.engine.hypotheses import Hypothesis, Words

OPEN, OR, CLOSE, NULL = "{/}@"
# Arcs of (source, target, word), sorted by target, from node 0 to the last. A word may be empty.
Graph = list[tuple[int, int, str]]

_BRACES = re.compile(r"([{}])")
_TAG = re.compile(r"(?<=[^\\]);.*")


def split_marked(text: str) -> Words:
    """Split a line of trn or STM, where marks need no spaces around them and words bear ;tags."""
    if OPEN in text or CLOSE in text:
        pieces, depth = [], 0
        for piece in _BRACES.split(text):
            depth += (piece == OPEN) - (piece == CLOSE)
            pieces.append(piece.replace(OR, f" {OR} ") if depth else piece)
        text = " ".join(pieces)
        if not _paired(text.split()):
            raise ValueError("the braces of an alternation do not pair up")
    return tuple(map(untagged, text.split()) if ";" in text else text.split())


def untagged(word: str) -> str:
    return _TAG.sub("", word).replace("\\;", ";") if ";" in word else word


def is_optional(word: str) -> bool:
    return len(word) > 2 and word[0] == "(" and word[-1] == ")"


def is_fragment(word: str) -> bool:
    return len(word) > 1 and "-" in (word[0], word[-1])


def has_marks(words: Words) -> bool:
    return NULL in words or (OPEN in words and _paired(words))


def mark_places(words: Words) -> set[int]:
    return (
        {place for place, mark in enumerate(_marks(words)) if mark} if has_marks(words) else set()
    )


def first_choices(heard: Hypothesis) -> Hypothesis:
    """Resolve each alternation to its first choice."""
    if not has_marks(heard.words):
        return heard
    kept, passed = [], list[bool]()
    for place, mark in enumerate(_marks(heard.words)):
        if mark == OPEN:
            passed.append(False)
        elif mark == OR:
            passed[-1] = True
        elif mark == CLOSE:
            passed.pop()
        elif not mark and not any(passed):
            kept.append(place)
    return picked(heard, kept)


def picked(heard: Hypothesis, places: Sequence[int]) -> Hypothesis:
    """Keep the words at these places, with their times and confidences."""
    times, sure = heard.times, heard.confidences
    return replace(
        heard,
        words=tuple(heard.words[place] for place in places),
        times=times and tuple(times[place] for place in places),
        confidences=sure and tuple(sure[place] for place in places),
    )


def as_graph(words: Words) -> tuple[Graph, list[int]]:
    """Return the graph that the words and marks describe, and each arc's place among the words."""
    # An arc's target is not known until the next word or the end of its alternation.
    arcs: list[tuple[int, int, str, int]] = []
    loose: list[tuple[int, str, int]] = []
    groups: list[tuple[int, list[tuple[int, str, int]]]] = []
    node = nodes = 0
    for place, mark in enumerate([*_marks(words), OPEN]):
        if mark in (OR, CLOSE):
            node, ends = groups[-1]
            ends += loose or [(node, "", place)]
            loose = groups.pop()[1] if mark == CLOSE else []
            continue
        if loose:
            node = nodes = nodes + 1
            arcs += [(source, node, word, origin) for source, word, origin in loose]
        loose = [] if mark == OPEN else [(node, "" if mark else words[place], place)]
        if mark == OPEN:
            groups.append((node, []))
    return [arc[:3] for arc in arcs], [arc[3] for arc in arcs]


def expanded(graph: Graph, parts: Callable[[str], Sequence[str]]) -> tuple[Graph, list[int]]:
    """Replace each word by a row of its parts. Return also the arc that each new arc comes from."""
    arcs, renamed, nodes = [], {0: 0}, 0
    by_target: dict[int, list[int]] = {}
    for arc, (_, target, _) in enumerate(graph):
        by_target.setdefault(target, []).append(arc)
    for target, entering in by_target.items():
        lasts = []
        for arc in entering:
            source, _, word = graph[arc]
            *inner, last = (parts(word) if word else ()) or [""]
            source = renamed[source]
            for part in inner:
                nodes += 1
                arcs.append((source, nodes, part, arc))
                source = nodes
            lasts.append((source, last, arc))
        renamed[target] = nodes = nodes + 1
        arcs += [(source, nodes, last, arc) for source, last, arc in lasts]
    return [arc[:3] for arc in arcs], [arc[3] for arc in arcs]


def _marks(words: Words) -> Iterator[str]:
    """Yield each word's meaning as a mark, or "" for a plain word."""
    paired, depth = _paired(words), 0
    for word in words:
        depth += paired and word == OPEN
        yield word if word == NULL or (depth and word in (OPEN, OR, CLOSE)) else ""
        depth -= paired and word == CLOSE


def _paired(words: Sequence[str]) -> bool:
    depth = 0
    for word in words:
        depth += (word == OPEN) - (word == CLOSE)
        if depth < 0:
            return False
    return not depth
