"""The names under which a run reports its error rates and keeps its files."""

SPLITS = ("train", "dev", "test")
COMBINATIONS = {
    "member": "Member",
    "vote": "Vote",
    "weighted_vote": "Weighted vote",
    "rover": "ROVER",
    "joint": "Joint",
    "last_pass": "Last pass",
}


def system_title(combination: str, member: int) -> str:
    """Return the title under which a trained run stores a member or a combination."""
    return f"Member {member}" if combination == "member" else COMBINATIONS[combination]


# The files in a run's folder.
HYPOTHESES = "test.txt"
RECOGNISER = "recogniser.hearwood"
SET_ASIDE = "set_aside.txt"
