"""Plain text, whose lines may or may not begin with an id."""

import re
from collections.abc import Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile
from operator import eq
from pathlib import Path

from hearwood.engine.formats.names import is_like_an_id, loose
from hearwood.engine.formats.records import is_header
from hearwood.engine.formats.transcript import LINES, Segment, Transcript, refuse_repeats
from hearwood.engine.hypotheses import Hypothesis

_ONLY_AN_ID = re.compile(r"_|^[^\W\d][\w-]{2,}\d$|\d{5}|\.\w{3,4}$")
_COMMENT = ("#", ";;", "//")
_MOST_TITLES = 10


@dataclass(frozen=True)
class PlainText:
    path: Path
    rows: list[list[str]]
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, path: Path, text: str) -> "PlainText":
        lines = text.removesuffix("\n").split("\n")
        spaced = cls(path, [line.split() for line in lines])
        # Where every line has a tab after its id, the id may hold spaces.
        tabbed = all("\t" in line for line in lines if line.strip())
        if not tabbed or (spaced.unique and spaced.id_like):
            return spaced
        cells = (line.strip().partition("\t") for line in lines)
        named = cls(
            path, [[name.strip(), *rest.split()] if name else [] for name, _, rest in cells]
        )
        return named if named.id_like and any(row[1:] for row in named.rows) else spaced

    @cached_property
    def firsts(self) -> list[str]:
        return [row[0] for row in self.rows if row]

    @cached_property
    def distinct(self) -> set[str]:
        return set(self.firsts)

    @cached_property
    def names(self) -> set[str]:
        return set(map(loose, self.distinct))

    @property
    def unique(self) -> bool:
        return len(self.distinct) == len(self.firsts)

    @cached_property
    def id_like(self) -> bool:
        """Whether the first fields look like ids, even if a few come twice."""
        like = sum(map(is_like_an_id, self.distinct))
        digits = all(len(first) == 1 for first in self.distinct) and not self.unique
        varied = len(self.distinct) >= len(self.firsts) / 2 and not digits
        return bool(like) and like >= 0.9 * len(self.distinct) and varied

    def untitled(self, shared: Set[str]) -> "PlainText":
        """Blank the comments, header and titles above lines with ids, but not `shared` ids."""
        above = list(takewhile(lambda row: not (row and is_like_an_id(row[0])), self.rows))
        rest = replace(self, rows=self.rows[len(above) :])
        titles = sum(map(bool, above))
        if not 0 < titles <= min(_MOST_TITLES, len(rest.firsts) - 1) or not rest.id_like:
            return self
        notes = []
        for place, row in enumerate(above):
            where = f"{self.path}, line {place + 1}"
            if not row or row[0].startswith(_COMMENT) or is_header(row):
                above[place] = []
            elif loose(row[0]) in shared:
                notes.append(f"{where}: '{row[0]}' was taken as an id. Remove it if it is a title.")
            else:
                notes.append(f"{where} was left out as a title. If it is none, give --ids.")
                above[place] = []
        return PlainText(self.path, above + rest.rows, tuple(notes))

    def transcript(self, ids: bool) -> Transcript:
        if not ids:
            heard = (Hypothesis(tuple(" ".join(row).split())) for row in self.rows)
            lines = (Segment(each, str(number)) for number, each in enumerate(heard, 1))
            return Transcript(str(self.path), LINES, tuple(lines))
        if not self.unique:
            numbered = ((number, row[0]) for number, row in enumerate(self.rows, 1) if row)
            refuse_repeats(self.path, numbered, ". If the lines have no ids, give --no-ids.")
        segments = (Segment(Hypothesis(tuple(row[1:])), row[0]) for row in self.rows if row)
        return Transcript(str(self.path), "text", tuple(segments), notes=self.notes)


def as_transcripts(texts: Sequence[PlainText], known: Set[str]) -> list[Transcript]:
    """Read texts with or without ids, given the names that inputs of other formats use."""
    names = set(map(loose, known)) if texts else set()
    bodies = [
        text.untitled(names.union(*(other.names for other in texts if other is not text)))
        if text.firsts and not is_like_an_id(text.firsts[0])
        else text
        for text in texts
    ]
    choices = _have_ids(bodies, names)
    found = [
        body.transcript(True) if ids else text.transcript(False)
        for text, body, ids in zip(texts, bodies, choices, strict=True)
    ]
    spoken = [body for body in bodies if body.firsts]
    if known or not spoken or any(body.id_like for body in spoken):
        return found
    firsts = f"The lines' first words, such as '{spoken[0].firsts[0]}', were taken as"
    if all(choices):
        doubt = f"{firsts} ids. If they were spoken, give --no-ids."
    elif len(spoken) > 1 and all(t.unique and t.names == spoken[0].names for t in spoken):
        doubt = f"{firsts} spoken. If they are ids, give --ids."
    else:
        return found
    return [replace(each, notes=(*each.notes, doubt)) for each in found]


def _have_ids(texts: Sequence[PlainText], known: Set[str]) -> list[bool]:
    """Tell which texts have ids.

    They do if their first fields are unique and shared. Ids that are repeated, or that no other
    input has, still count if they look like ids, so that the mistake is reported and not scored.
    """
    spoken = [text for text in texts if text.firsts]
    if known:
        shared = [_share(text.names, known) for text in texts]
    elif all(len(row) < 2 for text in texts for row in text.rows):
        return [False] * len(texts)  # isolated words
    elif len(spoken) > 1 and (_agree(spoken) or _are_shuffled(spoken)):
        return [True] * len(texts)
    else:
        keyed = [text.names for text in spoken if text.id_like and _plainly_ids(text)]
        shared = [any(_share(text.names, other) for other in keyed) for text in texts]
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
    if not all(text.unique for text in texts):
        return False
    longest = max(texts, key=lambda text: len(text.firsts))
    if all(text.distinct == longest.distinct for text in texts):
        return True
    # Parallel lines often begin alike, but then they are equally many.
    return len({len(text.rows) for text in texts}) > 1 and all(
        len(text.distinct & longest.distinct) >= max(2, 0.9 * len(text.distinct)) for text in texts
    )


def _are_shuffled(texts: Sequence[PlainText]) -> bool:
    """Whether nearly the same, nearly unique first fields stand on other lines in some text."""
    if any(len(text.names) < 0.8 * len(text.firsts) for text in texts):
        return False
    longest = max(texts, key=lambda text: len(text.names))
    common = [len(text.names & longest.names) for text in texts]
    in_place = [sum(map(eq, map(loose, t.firsts), map(loose, longest.firsts))) for t in texts]
    return all(
        count >= max(2, 0.75 * len(text.names)) for text, count in zip(texts, common, strict=True)
    ) and any(2 * same < count for same, count in zip(in_place, common, strict=True))


def _share(firsts: Set[str], names: Set[str]) -> bool:
    return 2 * len(firsts & names) > min(len(firsts), len(names))


def _plainly_ids(text: PlainText) -> bool:
    return len(text.firsts) > 2 or all(_ONLY_AN_ID.search(first) for first in text.firsts)
