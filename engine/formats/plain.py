"""Plain text, whose lines may or may not begin with an id."""

import re
from collections.abc import Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from hearwood.engine.formats.names import loose
from hearwood.engine.formats.transcript import LINES, Segment, Transcript, refuse_repeats
from hearwood.engine.hypotheses import Hypothesis

_LIKE_AN_ID = re.compile(r"[\d_]")
_ONLY_AN_ID = re.compile(r"_|^[^\W\d][\w-]{2,}\d$|\d{5}")


@dataclass(frozen=True)
class PlainText:
    path: Path
    rows: list[list[str]]

    @classmethod
    def of(cls, path: Path, text: str) -> "PlainText":
        return cls(path, [line.split() for line in text.removesuffix("\n").split("\n")])

    @cached_property
    def firsts(self) -> list[str]:
        return [row[0] for row in self.rows if row]

    @cached_property
    def distinct(self) -> set[str]:
        return set(self.firsts)

    @property
    def unique(self) -> bool:
        return len(self.distinct) == len(self.firsts)

    @cached_property
    def id_like(self) -> bool:
        """Whether the first fields look like ids, even if a few come twice."""
        like = sum(1 for first in self.distinct if _LIKE_AN_ID.search(first))
        digits = all(len(first) == 1 for first in self.distinct) and not self.unique
        varied = len(self.distinct) >= len(self.firsts) / 2 and not digits
        return bool(like) and like >= 0.9 * len(self.distinct) and varied

    def transcript(self, ids: bool) -> Transcript:
        if not ids:
            lines = (Segment(Hypothesis(tuple(row)), str(n)) for n, row in enumerate(self.rows, 1))
            return Transcript(str(self.path), LINES, tuple(lines))
        if not self.unique:
            numbered = ((number, row[0]) for number, row in enumerate(self.rows, 1) if row)
            refuse_repeats(self.path, numbered, ". If the lines have no ids, give --no-ids.")
        segments = (Segment(Hypothesis(tuple(row[1:])), row[0]) for row in self.rows if row)
        return Transcript(str(self.path), "text", tuple(segments))


def have_ids(texts: Sequence[PlainText], known: Set[str]) -> list[bool]:
    """Tell which texts have ids, given the names that inputs of other formats use.

    They do if their first fields are unique and shared. Ids that are repeated, or that no other
    input has, still count if they look like ids, so that the mistake is reported and not scored.
    """
    spoken = [text for text in texts if text.firsts]
    if known:
        names = set(map(loose, known))
        shared = [_share(set(map(loose, text.distinct)), names) for text in texts]
    elif len(spoken) > 1 and all(text.unique for text in spoken) and _agree(spoken):
        return [True] * len(texts)
    else:
        keyed = [text.distinct for text in spoken if text.id_like and len(text.firsts) > 2]
        shared = [any(_share(text.distinct, other) for other in keyed) for text in texts]
    several = len(spoken) > 1 or (not known and any(len(text.firsts) > 1 for text in spoken))
    all_alike = several and all(text.id_like for text in spoken)
    found = [
        is_shared or (text.id_like and (all_alike or _plainly_ids(text)))
        for text, is_shared in zip(texts, shared, strict=True)
    ]
    return [
        has or (not text.firsts and (any(found) or bool(known)))
        for text, has in zip(texts, found, strict=True)
    ]


def _agree(texts: Sequence[PlainText]) -> bool:
    longest = max(texts, key=lambda text: len(text.firsts))
    if all(text.distinct == longest.distinct for text in texts):
        return True
    # Parallel lines often begin alike, but then they are equally many.
    return len({len(text.rows) for text in texts}) > 1 and all(
        len(text.distinct & longest.distinct) >= max(2, 0.9 * len(text.distinct)) for text in texts
    )


def _share(firsts: Set[str], names: Set[str]) -> bool:
    return 2 * len(firsts & names) > min(len(firsts), len(names))


def _plainly_ids(text: PlainText) -> bool:
    return len(text.firsts) > 2 or all(_ONLY_AN_ID.search(first) for first in text.firsts)
