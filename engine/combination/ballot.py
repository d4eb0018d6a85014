"""Utterance voting among systems that spell differently, or that may be broken."""

import statistics
from collections.abc import Sequence
from dataclasses import replace

from hearwood.engine.combination.faults import trusted_members
from hearwood.engine.combination.members import Members, abstains
from hearwood.engine.combination.network import Key
from hearwood.engine.combination.voting import VoteTable
from hearwood.engine.hypotheses import Hypothesis, Words


class Ballot:
    """Votes are counted on the words' keys. A winner is returned as one of its voters gave it."""

    def __init__(self, members: Members, key: Key) -> None:
        self._members, self._key = members, key
        keyed = [[self._keyed(heard) for heard in own] for own in members]
        trusted = trusted_members([[heard.words for heard in own] for own in keyed])
        self._keyed_members = [
            [heard if heeded else Hypothesis(()) for heard, heeded in zip(own, flags, strict=True)]
            for own, flags in zip(keyed, trusted, strict=True)
        ]
        self.table = VoteTable(self._keyed_members)

    def winners(self, weights: Sequence[float] | None = None) -> list[Hypothesis]:
        """Words without confidences of their own get the utterance's share of the votes."""
        found = []
        for number, words in enumerate(self.table.vote(weights)):
            forms, shares = [], []
            for given, keyed in zip(self._members, self._keyed_members, strict=True):
                heard, counted = given[number], keyed[number]
                if counted.words == words:
                    forms.append(
                        Hypothesis(
                            heard.words,
                            heard.times,
                            heard.confidences,
                            rough_times=heard.rough_times,
                        )
                    )
                entries = [
                    pair
                    for pair in zip(heard.nbest, counted.nbest, strict=False)
                    if pair[1].words == words
                ]
                forms += [Hypothesis(entry.words) for entry, _ in entries]
                if not abstains(counted):
                    shares.append(
                        sum(e.posterior for e, _ in entries)
                        if heard.nbest
                        else counted.words == words
                    )
            best = min(forms, key=_fullness, default=Hypothesis(()))
            share = statistics.fmean(shares or [1])
            found.append(replace(best, confidences=best.confidences or (share,) * len(best.words)))
        return found

    def _keyed(self, heard: Hypothesis) -> Hypothesis:
        nbest = tuple(replace(each, words=self._keys(each.words)) for each in heard.nbest)
        return Hypothesis(self._keys(heard.words), nbest=nbest)

    def _keys(self, words: Words) -> Words:
        return tuple(map(self._key, words))


def _fullness(heard: Hypothesis) -> tuple[object, ...]:
    lacks = not heard.times, heard.rough_times, not heard.confidences
    return *lacks, heard.words, heard.times or (), heard.confidences or ()
