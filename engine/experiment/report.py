"""How a run reports its rounds, and the names of its error rates and files."""

from typing import Any

SPLITS = ("train", "dev", "test")
COMBINATIONS = {
    "member": "Member",
    "vote": "Vote",
    "weighted_vote": "Weighted vote",
    "rover": "ROVER",
    "joint": "Joint",
    "last_pass": "Last pass",
}
# The files in a run's folder.
HYPOTHESES = "test.txt"
RECOGNISER = "recogniser.hearwood"
SET_ASIDE = "set_aside.txt"
_IDLE_BOOSTING_C = 0.9


def system_title(combination: str, member: int) -> str:
    """Return the title under which a trained run stores a member or a combination."""
    return f"Member {member}" if combination == "member" else COMBINATIONS[combination]


def round_in_brief(row: dict[str, Any]) -> str:
    if "last_pass" in row["dev"]:
        return "The last pass takes dev WER from {joint:.2f} to {last_pass:.2f}.".format(
            **row["dev"]
        )
    neural = "parameters" in row["details"]
    size = "a network of {parameters:,} weights" if neural else "{gaussians:,} Gaussians"
    text = (
        "Round {round}: {states:,} states and " + size + " from {utterances:,} utterances. "
        "LM weight {lm_weight:g}, word penalty {word_penalty:g}."
    )
    if row["details"]["unheard"]:
        text += " Dev and test utterances that were silent or not decoded: {unheard:,}."
    if "c" in row["details"]:
        text += " Pseudo-loss {pseudo_loss:.2f}, c = {c:.2f}."
    if row["details"].get("c", 0) > _IDLE_BOOSTING_C:
        text += " Few utterances are wholly right, so Boosting leaves the weights almost equal."
    return text.format(round=row["round"], **row["details"])
