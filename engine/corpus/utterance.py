"""One recording and its transcript."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, slots=True)
class Utterance:
    """`id` is unique within its own corpus only. An unknown speaker takes the utterance's id.

    `words` are as written, without sentence marks and fillers. `rate` is the file's sample rate,
    and `digest` a hash of its contents.
    """

    id: str
    speaker: str
    audio: Path
    words: tuple[str, ...]
    seconds: float
    rate: int
    digest: str
