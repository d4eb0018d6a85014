"""A finished run as one self-contained file."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from hearwood.engine.acoustic.dictionary import Dictionary
from hearwood.engine.acoustic.model import AcousticModel
from hearwood.engine.acoustic.recipes import Adapter
from hearwood.engine.arrays import Doubles, Floats
from hearwood.engine.combination.rover import RoverSettings
from hearwood.engine.decoding.decoder import Limits
from hearwood.engine.decoding.joint import Joint
from hearwood.engine.decoding.lattice import Weights
from hearwood.engine.errors import InputError
from hearwood.engine.language.ngram import NgramModel
from hearwood.engine.neural.model import NeuralModel
from hearwood.engine.packing import pack, unpack
from hearwood.storage.artefacts import read_arrays, write_arrays

_KIND = "recogniser"
Model = AcousticModel | NeuralModel


@dataclass(frozen=True)
class TunedModel:
    model: Model
    weights: Weights


def first_of(members: Sequence[TunedModel]) -> AcousticModel:
    """Return the recipe's single model, which is the one that aligns."""
    return cast(AcousticModel, members[0].model)


@dataclass(frozen=True)
class LastPassSettings:
    """`searcher` is a member's place. `weights` are those by which the new lattices are read."""

    searcher: int
    adapts: bool
    weights: Weights


@dataclass(frozen=True)
class Combination:
    """How members' words become one. `name` is one of `report.COMBINATIONS`."""

    name: str
    vote_weights: Doubles
    rover: RoverSettings


@dataclass(frozen=True)
class Recogniser:
    """All that it takes to transcribe and to align.

    `dictionary` holds the words that can be recognised, and `spellings` how each is written.
    `lexicon` holds every known pronunciation; it is None if words are spelled out. With a
    `forest_share`, the recogniser's file is also the model file of the forest that rescores.
    """

    rate: int
    projection: Floats
    adapter: Adapter | None
    members: list[TunedModel]
    shares_lattices: bool
    combination: Combination
    joint: Joint
    last_pass: LastPassSettings | None
    language_model: NgramModel
    dictionary: Dictionary
    spellings: tuple[str, ...]
    lexicon: Dictionary | None
    limits: Limits
    nbest: int
    forest_share: float

    def save(self, path: Path, forest: Path | None) -> None:
        write_arrays(path, _KIND, pack(self), carrier=forest)

    @classmethod
    def load(cls, path: Path) -> "Recogniser":
        try:
            return unpack(cls, read_arrays(path, _KIND))
        except (OSError, KeyError):
            raise InputError(
                f"{path}: this is not a Hearwood recogniser, or it is damaged"
            ) from None
