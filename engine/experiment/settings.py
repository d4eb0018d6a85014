"""The one schema of an experiment. It gives the TOML file, the forms, their help and the checks."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    model_validator,
)

from hearwood.engine.experiment.schema import Location, Locations, Section, parse_section
from hearwood.engine.experiment.schema import SettingsError as SettingsError
from hearwood.engine.forest.settings import ForestSettings


def _lowered(value: object) -> object:
    return value.lower() if isinstance(value, str) else value


Recipe = Annotated[Literal["adapted", "triphone"], BeforeValidator(_lowered)]
Method = Annotated[
    Literal["best", "boosting", "non-boosting", "bagging"], BeforeValidator(_lowered)
]
LastPassKind = Annotated[Literal["adapted", "plain", "none"], BeforeValidator(_lowered)]
Searchers = Annotated[Literal["automatic", "first", "all"], BeforeValidator(_lowered)]


class CorpusSettings(Section):
    train: Location = Field(title="Training set", description="The speech to learn from.")
    test: Location | None = Field(
        None,
        title="Test set",
        description="Scored, and never used for tuning. Without it, some speakers are held out, "
        "the same ones for every seed.",
    )
    dev: Location | None = Field(
        None,
        title="Dev set",
        description="Used for tuning. Without it, some training speakers are held out.",
    )
    lexicon: Location | None = Field(
        None,
        title="Lexicon",
        description="A word and its phones on each line. Without it, words are spelled as letters.",
    )
    skip_faulty: bool = Field(
        False,
        title="Leave out faulty utterances",
        description="Go on without those whose recording or transcript is missing or damaged, "
        "instead of refusing to start.",
    )


class LanguageModelSettings(Section):
    arpa: Location | None = Field(
        None, title="ARPA model", description="A ready n-gram model, plain or compressed."
    )
    text: Locations = Field(
        (),
        title="Text",
        description="A sentence a line, for a Kneser-Ney model. With neither an ARPA model nor "
        "text, the training transcripts are used.",
    )
    order: int = Field(
        3, ge=1, le=6, title="Order", description="The order of the Kneser-Ney model."
    )

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.arpa and self.text:
            raise ValueError("give an ARPA model or text, not both")
        return self


class AcousticSettings(Section):
    recipe: Recipe = Field(
        "adapted",
        title="Recipe",
        description="adapted: LDA, MLLT and speaker adaptation, the more accurate. triphone: "
        "speaker-independent triphones, as in the paper.",
    )
    states: int | None = Field(
        None,
        ge=10,
        le=20_000,
        title="Tied states",
        description="The most leaves of the phonetic tree. By default it follows from the data.",
    )
    gaussians: int | None = Field(
        None,
        ge=10,
        le=500_000,
        title="Gaussians",
        description="The most Gaussians in a model. By default it follows from the data.",
    )


class EnsembleSettings(Section):
    method: Method = Field(
        "best",
        title="Method",
        description="Boosting stresses utterances whose rivals score well, non-Boosting those "
        "with word errors, and bagging draws at random. best adds neural networks to the first "
        "model, and makes by far the fewest errors.",
    )
    rounds: int = Field(
        5, ge=1, le=100, title="Rounds", description="One acoustic model is trained each round."
    )
    emphasis: float = Field(
        2.0,
        gt=0,
        le=100,
        alias="lambda",
        title="λ",
        description="Non-Boosting multiplies an utterance's weight by 1 + λ × its error rate.",
    )
    literal: bool = Field(
        False,
        title="Follow the paper to the letter",
        description="Resample as published, with no safeguards. Boosting then loses most of the "
        "training set within a few rounds.",
    )
    networks: bool = Field(
        True,
        title="Neural members",
        description="With best, members after the first are small networks. Otherwise they are "
        "mixtures of Gaussians, each with a random phonetic tree.",
    )
    last_pass: LastPassKind = Field(
        "adapted",
        title="Last pass",
        description="With best, the strongest member searches again and all score what it finds. "
        "adapted: they first learn each speaker from the words that they were sure of.",
    )
    searchers: Searchers = Field(
        "automatic",
        title="Members that search",
        description="Members that do not search rescore the first one's lattices, which is much "
        "quicker but leaves ROVER less to gain. automatic: the first with best, and else all.",
    )

    @property
    def follows_paper(self) -> bool:
        return self.literal and self.method != "best"

    @property
    def shares_lattices(self) -> bool:
        if self.searchers == "automatic":
            return self.method == "best"
        return self.searchers == "first" and not self.follows_paper

    @property
    def adds_networks(self) -> bool:
        return self.networks and self.method == "best"

    @property
    def hears_again(self) -> bool:
        return self.last_pass != "none" and self.method == "best" and self.rounds > 1

    @property
    def decodes_train(self) -> bool:
        """Only a method that learns from errors pays for decoding the whole training set."""
        return self.method in ("boosting", "non-boosting") and self.rounds > 1


class DecodingSettings(Section):
    beam: float = Field(
        12.0,
        ge=1,
        le=100,
        title="Beam",
        description="Paths this far below the best are dropped, in natural-log units of the "
        "language model. Wider is slower and may be more accurate.",
    )
    max_active: int | None = Field(
        None,
        ge=50,
        le=200_000,
        title="Most active phones",
        description="The beam narrows when more phones than this are alive in one frame. By "
        "default it follows from the size of the vocabulary.",
    )
    lattice_beam: float = Field(
        9.0,
        ge=0.5,
        le=15,
        title="Lattice beam",
        description="Lattices keep the paths within this distance of the best.",
    )
    nbest: int = Field(
        20, ge=2, le=200, title="N-best size", description="The longest N-best list."
    )


class Experiment(Section):
    """Everything that decides an experiment's numbers."""

    name: str = Field("", max_length=200, title="Name", description="What the run is called.")
    seed: int = Field(1, ge=0, lt=2**31, title="Seed", description="Fixes every random choice.")
    corpus: CorpusSettings = Field(title="Corpus")
    language_model: LanguageModelSettings = Field(LanguageModelSettings(), title="Language model")
    forest: ForestSettings | None = Field(
        None, title="Forest", description="A random forest that rescores every member's lattices."
    )
    acoustic: AcousticSettings = Field(AcousticSettings(), title="Acoustic model")
    ensemble: EnsembleSettings = Field(EnsembleSettings(), title="Ensemble")
    decoding: DecodingSettings = Field(DecodingSettings(), title="Decoding")

    def as_dict(self) -> dict[str, Any]:
        """Return the settings under their TOML keys, as `parse_experiment` takes them."""
        return self.model_dump(mode="json", by_alias=True, exclude_none=True)


def parse_experiment(values: Mapping[str, Any], source: Path | None = None) -> Experiment:
    return parse_section(Experiment, values, source)
