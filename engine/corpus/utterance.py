"""One stretch of speech and its transcript."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True, slots=True)
class Utterance:
    """`id` is unique within its own corpus only. An unknown speaker takes the utterance's id.

    `words` are as written, without sentence marks and fillers. `rate` is the file's sample rate.
    `span` gives the start and end in seconds, and `channel` counts from 0; without them it is the
    whole file, with its channels averaged. `digest` is a hash of the file, span and channel, and
    `stamp` is the file's size and time of change when it was hashed.
    """

    id: str
    speaker: str
    audio: Path
    words: tuple[str, ...]
    seconds: float
    rate: int
    digest: str
    span: tuple[float, float] | None = None
    channel: int | None = None
    stamp: tuple[int, int] | None = field(default=None, compare=False)
