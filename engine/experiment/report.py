"""The names under which a run reports its error rates."""

SPLITS = ("train", "dev", "test")
COMBINATIONS = {
    "member": "Member",
    "vote": "Vote",
    "weighted_vote": "Weighted vote",
    "rover": "ROVER",
}
