"""The names under which a run reports its error rates and keeps its files."""

SPLITS = ("train", "dev", "test")
COMBINATIONS = {
    "member": "Member",
    "vote": "Vote",
    "weighted_vote": "Weighted vote",
    "rover": "ROVER",
}

# The files in a run's folder.
HYPOTHESES = "test.txt"
RECOGNISER = "recogniser.hearwood"
SET_ASIDE = "set_aside.txt"
