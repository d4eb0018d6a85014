"""What users choose about imported systems."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from hearwood.engine.experiment.schema import Location, Locations, Section

Method = Annotated[
    Literal["rover", "vote", "mbr", "learned"],
    BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value),
]


class NormalisationSettings(Section):
    keep_case: bool = Field(
        False, title="Keep letter case", description="Count a difference of case as an error."
    )
    punctuation: bool = Field(
        False, title="Drop punctuation", description="In any script, on both sides."
    )
    numbers: bool = Field(
        False, title="Spell out numbers", description="English only: 21 becomes twenty one."
    )
    equivalents: Location | None = Field(
        None, title="Equivalent spellings", description="A file with a group of them on each line."
    )


class ScoringSettings(Section):
    characters: bool = Field(
        False, title="Count characters", description="For scripts that are written without spaces."
    )
    optional_words: bool = Field(
        False, title="Optional words", description="A word in parentheses may be left out."
    )
    fragments: bool = Field(
        False, title="Fragments", description="A word cut short by a hyphen matches the whole word."
    )
    skip_missing: bool = Field(
        False,
        title="Skip missing utterances",
        description="Leave out those that a system lacks, instead of counting them as deleted.",
    )
    whole: bool = Field(
        False, title="Whole files", description="Take each file as one recording, whatever its ids."
    )
    ids: Literal["detect", "yes", "no"] = Field(
        "detect", title="Ids in plain text", description="Whether each line starts with an id."
    )


class CombinationSettings(Section):
    method: Method = Field(
        "rover",
        title="Method",
        description="rover votes word by word, and vote on whole utterances. mbr uses N-best lists "
        "and lattices. learned is the most accurate, and needs a dev folder.",
    )
    dev: Location | None = Field(
        None,
        title="Dev folder",
        description="A ref.txt and the same systems' output, under the same names, for other "
        "recordings. The method is tuned on it.",
    )

    @model_validator(mode="after")
    def _can_learn(self) -> Self:
        if self.method == "learned" and not self.dev:
            raise ValueError("the learned method needs a dev folder to learn from")
        return self


class RescoringSettings(Section):
    model: Location = Field(
        title="Language model", description="One of Hearwood's, or an ARPA file."
    )
    dev: Location | None = Field(
        None,
        title="Dev folder",
        description="A ref.txt and N-best lists for other recordings. The weights are tuned on it.",
    )


class ImportedSystems(Section):
    """Without a combination, each output or run makes a run of its own."""

    name: str = Field("", max_length=200, title="Name", description="What the run is called.")
    reference: Location | None = Field(
        None, title="Reference", description="What was said: a file or a folder, in any format."
    )
    outputs: Locations = Field(
        (), title="Outputs", description="What each system heard: files or folders, in any format."
    )
    runs: tuple[str, ...] = Field(
        (),
        title="Runs",
        description="The ids of finished runs whose output is taken too. The first one's "
        "reference serves if none is given.",
    )
    audio: Location | None = Field(
        None, title="Recordings", description="A folder of them, named by id, to listen to errors."
    )
    normalisation: NormalisationSettings = Field(NormalisationSettings(), title="Normalisation")
    scoring: ScoringSettings = Field(ScoringSettings(), title="Scoring")
    combination: CombinationSettings | None = Field(
        None, title="Combination", description="Combine the systems into one."
    )
    rescoring: RescoringSettings | None = Field(
        None, title="Rescoring", description="Reorder N-best lists with a language model."
    )
