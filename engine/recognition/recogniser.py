"""A finished run as one self-contained file."""

from dataclasses import dataclass
from pathlib import Path

from hearwood.engine.acoustic.dictionary import Dictionary
from hearwood.engine.acoustic.model import AcousticModel
from hearwood.engine.acoustic.recipes import Adapter
from hearwood.engine.arrays import Doubles, Floats
from hearwood.engine.combination.rover import RoverSettings
from hearwood.engine.decoding.decoder import Limits
from hearwood.engine.decoding.lattice import Weights
from hearwood.engine.errors import InputError
from hearwood.engine.language.ngram import NgramModel
from hearwood.engine.packing import pack, unpack
from hearwood.storage.artefacts import read_arrays, write_arrays

_KIND = "recogniser"


@dataclass(frozen=True)
class TunedModel:
    model: AcousticModel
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
    combination: Combination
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
