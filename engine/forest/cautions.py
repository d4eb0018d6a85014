"""What users should know about texts that make a poor model, though they are valid."""

import re
from collections.abc import Sequence

from hearwood.engine.arrays import Longs
from hearwood.engine.forest.overlap import Overlap

# A full stop tells nothing, since clean texts have "mr." and "u.s.".
_PUNCTUATED = re.compile('[,;:!?"\u201d\u00bb\u060c\u0964\u3001\u3002\uff0c]$')
_PROSE_SHARE = 0.005
_FEWEST_TOKENS = 500  # with far fewer, the forest can do worse than Kneser-Ney


def punctuation_cautions(spellings: Sequence[str], frequencies: Longs) -> list[str]:
    marked = [number for number, word in enumerate(spellings) if _PUNCTUATED.match(word[-1])]
    if frequencies[marked].sum() <= _PROSE_SHARE * frequencies.sum():
        return []
    example = spellings[marked[frequencies[marked].argmax()]]
    return [
        f"The text has punctuation, so that {example!r} is a word. For a model of speech, "
        "remove it, or use `hearwood lm train --prose`."
    ]


def tuning_cautions(overlap: Overlap, tokens: int) -> list[str]:
    """`tokens` is the amount of held-out text that the weights are fitted on."""
    cautions = []
    recurring = f"{overlap.share:.0%} of the longer held-out sentences recur in the training text"
    if overlap.is_partial:
        cautions.append(f"{recurring}, so the weights are fitted on the others.")
    if overlap.is_total:
        cautions.append(
            f"{recurring}. If that holds copies of itself, remove them: "
            "the model will be poor at new sentences."
        )
    if tokens < _FEWEST_TOKENS:
        cautions.append(
            f"Only {tokens} tokens are held out, too few to tune the model well. "
            "Kneser-Ney alone, with 0 trees, may do better."
        )
    return cautions
