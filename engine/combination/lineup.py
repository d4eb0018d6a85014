"""Transcripts as members over one list of utterances, and the way back."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from hearwood.engine.combination.members import SILENCE, abstains
from hearwood.engine.errors import InputError
from hearwood.engine.formats.marks import first_choices
from hearwood.engine.formats.matching import Groups, match, some
from hearwood.engine.formats.transcript import LINES, Segment, Transcript, joined
from hearwood.engine.hypotheses import Hypothesis, Words
from hearwood.engine.scoring.normalisation import Normalisation
from hearwood.engine.scoring.pairing import pair_up

_WORDS_TO_JUDGE_STYLE = 5000


class Lineup:
    """A member abstains from what it lacks. With a reference, only its utterances are taken."""

    def __init__(
        self,
        systems: Sequence[Transcript],
        normalisation: Normalisation,
        whole: bool,
        reference: Transcript | None = None,
    ) -> None:
        self._systems, self._normalisation = systems, normalisation
        self._matching = match([*systems, *filter(None, [reference])], whole)
        self._groups = groups = self._matching.groups[: len(systems)]
        self.names = [each.name for each in systems]
        self._keys = list(
            dict.fromkeys(k for own in sorted(groups, key=len, reverse=True) for k in own)
        )
        self._said = self._matching.groups[-1] if reference else {}
        self.references: list[Words] = []
        if reference:
            heard = set(self._keys)
            self._keys = [
                k
                for k, own in self._said.items()
                if k in heard and not all(s.excluded for s in own)
            ]
            said = (first_choices(joined(self._said[key])) for key in self._keys)
            self.references = [normalisation.keys(each.words) for each in said]
            if not any(self.references):
                raise InputError(f"{reference.name}: there are no words to tune on")
        if not self._keys:
            raise InputError(f"{some(self.names)}: there is nothing to combine")
        self.given = list(map(self._member, systems, groups))

    def _member(self, system: Transcript, groups: Groups) -> list[Hypothesis]:
        """An utterance without words is a vote for silence, unless the system has none at all."""
        alive = system.has_words
        # CTM has no way to write such an utterance but to leave it out.
        omits_silence = system.format == "ctm" and len(groups) >= 0.9 * len(self._keys)
        member = []
        for key in self._keys:
            own = groups.get(key, ())
            heard = (
                pair_up(key, self._said[key], own, False)[0].heard if self._said else joined(own)
            )
            heard = first_choices(heard)
            member.append(
                SILENCE if abstains(heard) and alive and (own or omits_silence) else heard
            )
        return member

    @cached_property
    def members(self) -> list[list[Hypothesis]]:
        return [list(map(self._normalisation.apply, own)) for own in self.given]

    @property
    def notes(self) -> Iterator[str]:
        yield from self._matching.notes
        for system, own in zip(self._systems, self._groups, strict=True):
            yield from system.notes
            if not system.has_words:
                yield f"{system.name} has no words, and did not vote."
            elif Path(system.name).stem.lower() in ("ref", "reference"):
                yield f"{system.name} voted as a system. Leave it out if it is the reference."
            elif self.names.count(system.name) > 1:
                yield f"{system.name} is named more than once, and votes each time."
            if system.has_words and (lacking := [key for key in self._keys if key not in own]):
                yield (
                    f"{system.name} lacks {len(lacking)} of {len(self._keys)} ids "
                    f"({some(lacking)})."
                )
        if (unused := len(self._said) - len(self._keys)) > 0:
            yield f"{unused} of the dev set's {len(self._said)} references were not used."
        shares = list(map(_punctuated_share, self.members))
        if max(shares) > 0.03 and min(shares) < max(shares) / 4:
            yield "Only some inputs are punctuated, which splits the votes. Try --normalise all."

    def transcript(self, heard: Sequence[Hypothesis], name: str) -> Transcript:
        """Give the utterances the ids, speakers and times that the inputs have for them."""
        segments = tuple(map(self._segment, self._keys, heard))
        if self._matching.by == "whole":
            named = [each for each in self._systems if not each.anonymous and each.format != LINES]
            names = {
                s.recording or s.id
                for each in named or self._systems
                if each.format != LINES
                for s in each.segments
            }
            only = names.pop() if len(names) == 1 else ""
            segment = Segment(heard[0], recording=only or "recording", channel=segments[0].channel)
            return Transcript(
                name, "combined" if only else LINES, (segment,), anonymous=not (named and only)
            )
        bare = all(each.format == LINES for each in self._systems)
        return Transcript(name, LINES if bare else "combined", segments)

    def _segment(self, key: str, heard: Hypothesis) -> Segment:
        parts = [segment for own in self._groups for segment in own.get(key, ())]
        speakers = {segment.speaker for segment in parts if segment.speaker}
        speaker = speakers.pop() if len(speakers) == 1 else ""
        homes = (each for each in parts if each.recording or each.span)
        home = max(homes, key=lambda each: (bool(each.channel), bool(each.span)), default=parts[0])
        name = next((each.id for each in parts if each.id), "")
        if self._matching.by == "recording" or not name:
            return Segment(heard, "", home.recording or key, home.channel, speaker)
        return Segment(heard, name, home.recording, home.channel, speaker, home.span)


def _punctuated_share(heard: Sequence[Hypothesis]) -> float:
    words = [word for each in heard[:200] for word in each.words[:_WORDS_TO_JUDGE_STYLE]]
    return sum(word[-1] in ".,?!\u3002\uff0c" for word in words) / max(1, len(words))
