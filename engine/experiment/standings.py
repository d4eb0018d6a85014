"""The ensemble so far: its members' hypotheses, combined and scored on each split."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from hearwood.engine.arrays import Longs
from hearwood.engine.combination.members import Members
from hearwood.engine.combination.rover import RoverSettings, rover, tune_rover
from hearwood.engine.combination.voting import fit_vote_weights, vote
from hearwood.engine.hypotheses import Hypothesis, Words
from hearwood.engine.recognition.recogniser import Combination
from hearwood.engine.scoring.errors import ErrorCounts, count_all

# Standard errors, for a one-sided test at 5%.
_BEYOND_CHANCE = 1.645


class Standings:
    """Everything that is tuned or chosen here is tuned or chosen on dev."""

    def __init__(self, references: Mapping[str, Sequence[Words]]) -> None:
        self.references = references
        self._members: dict[str, list[Sequence[Hypothesis]]] = {split: [] for split in references}
        self._vote_weights: list[float] = []
        self._outputs: dict[str, dict[str, list[Hypothesis]]] = {}
        self._rover = RoverSettings()
        self.rounds: list[dict[str, Any]] = []

    def add(
        self,
        heard: Mapping[str, Sequence[Hypothesis]],
        joint: Mapping[str, list[Hypothesis]],
        vote_weight: float | None,
        details: dict[str, Any],
    ) -> None:
        """Take in a member. Without a `vote_weight`, all the votes' weights are fitted anew."""
        for split, hypotheses in heard.items():
            self._members[split].append(hypotheses)
        dev = self._members["dev"], self.references["dev"]
        fitted = (
            fit_vote_weights(*dev) if vote_weight is None else (*self._vote_weights, vote_weight)
        )
        self._vote_weights = list(fitted)
        self._rover = settings = tune_rover(*dev)
        row: dict[str, Any] = {"round": len(self.rounds) + 1}
        for split, members in self._members.items():
            outputs = {
                "vote": _as_heard(vote(members), members),
                "weighted_vote": _as_heard(vote(members, self._vote_weights), members),
                "rover": rover(members, settings),
                "joint": joint[split],
            }
            entrants = {"member": members[-1], **outputs}
            row[split] = {name: self._wer(split, each) for name, each in entrants.items()}
            self._outputs[split] = outputs
        tuned = {"vote_weights": self._vote_weights, "rover": asdict(settings)}
        self.rounds.append(row | {"details": details | tuned})

    def jointly(self, split: str) -> list[Hypothesis]:
        return self._outputs[split]["joint"]

    def add_last_pass(self, heard: Mapping[str, list[Hypothesis]]) -> None:
        for split, hypotheses in heard.items():
            self._outputs[split]["last_pass"] = hypotheses
            self.rounds[-1][split]["last_pass"] = self._wer(split, hypotheses)

    def winner(self) -> tuple[dict[str, Any], list[Words]]:
        """Return the best on dev of the whole ensemble's combinations, with its words for test.

        The first member alone wins only if it beats that by more than chance. On a small dev set
        it is often a little ahead by luck, and then behind on test.
        """
        row = self.rounds[-1]
        name = min(reversed(self._outputs["dev"]), key=row["dev"].__getitem__)
        heard = self._outputs["test"][name]
        lead = self._dev_errors(self._outputs["dev"][name]) - self._dev_errors(
            self._members["dev"][0]
        )
        if len(self.rounds) == 1 or lead.sum() > _BEYOND_CHANCE * np.linalg.norm(lead):
            row, name, heard = self.rounds[0], "member", list(self._members["test"][0])
        result = {"combination": name, "round": row["round"], "wer": row["test"][name]}
        return result, [hypothesis.words for hypothesis in heard]

    def test_outputs(self) -> tuple[list[Sequence[Hypothesis]], dict[str, list[Hypothesis]]]:
        """Return what each member heard in the test set, and each combination of them all."""
        return self._members["test"], self._outputs["test"] if len(self.rounds) > 1 else {}

    def combination(self, name: str) -> Combination:
        return Combination(name, np.array(self._vote_weights), self._rover)

    def _dev_errors(self, hypotheses: Sequence[Hypothesis]) -> Longs:
        counts = count_all(self.references["dev"], [each.words for each in hypotheses])
        return np.array([each.errors for each in counts])

    def _wer(self, split: str, hypotheses: Sequence[Hypothesis]) -> float:
        heard = [hypothesis.words for hypothesis in hypotheses]
        total = sum(count_all(self.references[split], heard), ErrorCounts())
        return round(100 * total.errors / max(1, total.words), 2)


def _as_heard(winners: Sequence[Words], members: Members) -> list[Hypothesis]:
    """A vote gives words alone. A member that heard just those lends its times."""
    return [
        next((each for each in heard if each.words == words), Hypothesis(words))
        for words, *heard in zip(winners, *members, strict=True)
    ]
