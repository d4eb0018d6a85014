"""A run's outputs on its test set, already aligned with the reference, in one file."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from hearwood.engine.arrays import Doubles, Flags, Floats, Ints, Longs, offsets_of
from hearwood.engine.combination.members import SILENCE
from hearwood.engine.combination.rover import RoverSettings
from hearwood.engine.hypotheses import Hypothesis, Words
from hearwood.engine.packing import pack, unpack
from hearwood.engine.scoring import alignment as step
from hearwood.engine.scoring.normalisation import Normalisation
from hearwood.engine.scoring.results import Score, ScoredUtterance, ScoringOptions
from hearwood.engine.scoring.spots import among
from hearwood.storage.artefacts import fingerprint
from hearwood.storage.blockfiles import BlockFile, write_blocks
from hearwood.storage.paths import anchored, portable

OUTPUTS = "outputs.h5"
_KIND = "outputs"


@dataclass(frozen=True)
class Identity:
    """What tells one test set from another. `sound` is empty if the recordings are unknown."""

    ids: str
    words: str
    sound: str
    utterances: int

    @classmethod
    def of(cls, said: Iterable[tuple[str, Words]], sounds: Iterable[str] = ()) -> "Identity":
        """Take ids with their words as compared, and the recordings' digests, in any order."""
        ordered, digests = sorted(said), sorted(sounds)
        ids = fingerprint([name for name, _ in ordered])
        return cls(ids, fingerprint(ordered), fingerprint(digests) if digests else "", len(ordered))

    def matches(self, other: "Identity") -> bool:
        return self.words == other.words and len({self.sound, other.sound} - {""}) < 2


@dataclass(frozen=True)
class Listing:
    """The utterances, and the words that the systems' arrays number."""

    ids: tuple[str, ...]
    speakers: tuple[str, ...]
    audio: tuple[str, ...]  # paths, or ""
    spans: Doubles  # (utterances, 2): seconds into the audio, or NaN for all of it
    channels: Ints  # from 0, or -1 for all of them
    words: tuple[str, ...]


@dataclass(frozen=True)
class Aligned:
    """One system's `ScoredUtterance`s, end to end."""

    steps: str
    offsets: Longs  # (utterances + 1, 3), into the steps, the words said and the words heard
    said: Ints
    places: Ints
    heard: Ints
    times: Floats  # (words heard, 2): seconds into the utterance, or NaN
    confidences: Floats  # or NaN
    silent: Flags  # (utterances,): no words were heard, and not for want of an answer

    def count(self, kinds: str) -> Longs:
        """Return each utterance's number of steps of these kinds."""
        return np.diff(offsets_of(among(self.steps, kinds))[self.offsets[:, 0]])

    @cached_property
    def errors(self) -> Longs:
        return self.count(step.WRONG)

    @cached_property
    def words(self) -> Longs:
        return np.diff(self.offsets[:, 0]) - self.count(step.INSERTED)


def save(
    folder: Path, facts: Mapping[str, Any], listing: Listing, systems: Sequence[Aligned]
) -> None:
    listing = replace(listing, audio=tuple(portable([*listing.audio], folder.parent.parent)))
    parts = [pack(listing, "listing"), *(pack(each, str(i)) for i, each in enumerate(systems))]
    tables = {name: [array] for name, array in chain.from_iterable(p.items() for p in parts)}
    write_blocks(folder / OUTPUTS, _KIND, {**facts, "tables": list(tables)}, tables)


class Outputs:
    """Reads a run's file, each system when it is first wanted. Systems go by their titles."""

    def __init__(self, folder: Path) -> None:
        self._file = BlockFile(folder / OUTPUTS, _KIND)
        self._file.close()
        self._workspace = folder.parent.parent
        facts = self._file.facts
        self.members: list[str] = facts["members"]
        self.titles: list[str] = facts["members"] + facts["combinations"]
        self.result: str = facts["result"]
        self.identity = Identity(**facts["identity"])
        self.rover = RoverSettings(**facts["rover"])
        self.characters: bool = facts["characters"]
        self.key = Normalisation(facts["keep_case"]).key
        self._read: dict[str, Aligned] = {}

    @cached_property
    def listing(self) -> Listing:
        listing = unpack(Listing, self._arrays("listing"))
        return replace(listing, audio=tuple(anchored([*listing.audio], self._workspace)))

    def aligned(self, title: str) -> Aligned:
        if title not in self._read:
            self._read[title] = unpack(Aligned, self._arrays(str(self.titles.index(title))))
        return self._read[title]

    def utterance(self, title: str, number: int) -> ScoredUtterance:
        listing, own = self.listing, self.aligned(title)
        steps, said, heard = map(slice, *own.offsets[number : number + 2].tolist())
        words = (
            tuple(listing.words[i] for i in ids.tolist())
            for ids in (own.said[said], own.heard[heard])
        )
        return ScoredUtterance(
            listing.ids[number],
            listing.speakers[number],
            own.steps[steps],
            next(words),
            next(words),
            own.places[said].tolist(),
        )

    def hypothesis(self, title: str, number: int) -> Hypothesis:
        own = self.aligned(title)
        part = slice(*own.offsets[number : number + 2, 2].tolist())
        times, sure = own.times[part].astype(float), own.confidences[part].astype(float)
        return Hypothesis(
            self.utterance(title, number).hypothesis,
            None if np.isnan(times).any() else tuple((a, b) for a, b in times.round(3).tolist()),
            None if np.isnan(sure).any() else tuple(sure.tolist()),
            SILENCE.nbest if own.silent[number] else (),
        )

    def score(self, title: str) -> Score:
        listing, own = self.listing, self.aligned(title)
        spelled = np.array(listing.words, object)
        said, heard, places = (
            tuple(spelled[own.said]),
            tuple(spelled[own.heard]),
            own.places.tolist(),
        )
        utterances = (
            ScoredUtterance(name, speaker, own.steps[a:x], said[b:y], heard[c:z], places[b:y])
            for name, speaker, ((a, b, c), (x, y, z)) in zip(
                listing.ids, listing.speakers, pairwise(own.offsets.tolist()), strict=True
            )
        )
        return Score(title, tuple(utterances), ScoringOptions(characters=self.characters), "id")

    def _arrays(self, part: str) -> dict[str, Any]:
        names = [name for name in self._file.facts["tables"] if name.startswith(f"{part}.")]
        try:
            return {name.partition(".")[2]: self._file.read(f"{name}/0") for name in names}
        finally:
            self._file.close()
