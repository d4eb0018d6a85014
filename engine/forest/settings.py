"""What users choose about a language model. The window can import this: it loads no kernels."""

import re
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from hearwood.engine.experiment.schema import Location, Locations, Section

_SIZE = re.compile(r"(\d+\.?\d*|\.\d+)\s*(?:([kmgt])i?)?b?", re.IGNORECASE)
_LEAST_MEMORY = 64 << 10


def bytes_of(size: str) -> int:
    """Read a size such as 512M or 1.5G, whose units are powers of 1,024."""
    if not (match := _SIZE.fullmatch(size.strip())):
        raise ValueError(f"expected a size such as 512M or 2G, not '{size}'")
    number = int(float(match[1]) * 1024 ** " kmgt".index((match[2] or " ").lower()))
    if number < _LEAST_MEMORY:
        raise ValueError(f"{size} is only {number:,} bytes; give a size such as 512M or 2G")
    return number


def _checked_size(size: str) -> str:
    bytes_of(size)
    return size


def _as_text(value: object) -> object:
    return str(value) if isinstance(value, int) else value


Size = Annotated[str, BeforeValidator(_as_text), AfterValidator(_checked_size)]


class ForestSettings(Section):
    text: Locations = Field(
        min_length=1,
        title="Text",
        description="A sentence a line, plain or compressed. Each file gets a forest of its own, "
        "and the forests are interpolated.",
    )
    heldout: Location | None = Field(
        None,
        title="Held-out text",
        description="Text like that to come, which tunes the forest and never enters its counts. "
        "Without it, a slice of the text is held out and then folded back in.",
    )
    order: int = Field(5, ge=2, le=6, title="Order", description="The words of history, plus one.")
    trees: int = Field(
        48,
        ge=0,
        le=10_000,
        title="Trees",
        description="More trees predict better and can be added later. 0 is Kneser-Ney alone.",
    )
    plain: bool = Field(
        False,
        title="Published forest",
        description="Prune on held-out text and average the leaves, as in the paper. The default "
        "blends trees of every order along their paths, and predicts better.",
    )
    sample: float = Field(
        1.0,
        gt=0,
        le=1,
        title="Sample",
        description="The share of the n-grams that each tree is grown on, drawn at random. Less is "
        "faster and smaller, but predicts worse.",
    )
    vocabulary: int | None = Field(
        None,
        ge=1,
        title="Vocabulary",
        description="Keep this many of the commonest words, and count the rest as <unk>.",
    )
    memory: Size | None = Field(
        None,
        title="Memory",
        description="A budget such as 512M or 2G; the rest is swapped to disk. It never changes "
        "the result. By default, half of the free memory.",
    )

    @property
    def budget(self) -> int | None:
        return bytes_of(self.memory) if self.memory else None
