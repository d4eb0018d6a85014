"""Choosing a run's result on dev."""

import pytest

from hearwood.engine.experiment.standings import Standings
from hearwood.engine.hypotheses import Hypothesis


@pytest.mark.parametrize(("worse_by", "alone"), [(0, False), (2, False), (12, True)])
def test_the_first_member_must_beat_the_ensemble_by_more_than_chance(worse_by, alone):
    said = [("yes",)] * 40
    standings = Standings({"dev": said, "test": said})
    for wrong in (0, worse_by, worse_by):
        heard = [Hypothesis(("no" if i < wrong else "yes",)) for i in range(len(said))]
        sets = {"dev": heard, "test": heard}
        standings.add(sets, sets, 1.0, {})
    result, words = standings.winner()
    assert (result["combination"] == "member", result["round"]) == (alone, 1 if alone else 3)
    assert words.count(("no",)) == (0 if alone else worse_by)
