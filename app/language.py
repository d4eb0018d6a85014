"""Training language models, and putting them to work."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from hearwood.engine.errors import InputError
from hearwood.engine.forest.files import load_model
from hearwood.engine.forest.reports import Training, TreeReport
from hearwood.engine.forest.settings import ForestSettings, bytes_of
from hearwood.engine.formats.nbest import read_nbest, read_tuning_folder
from hearwood.engine.hypotheses import Hypothesis
from hearwood.engine.language.model import LanguageModel, Perplexity, measure_perplexity
from hearwood.engine.progress import Progress
from hearwood.engine.rescoring.lists import ListWeights, ScoredLists, Tuning

Place = str | Path

_SUSPECT_UNKNOWN = 0.2  # as with word pieces, or a model of another language


def train_language_model(
    text: Place | Sequence[Place],
    output: Place,
    *,
    test: Place | None = None,
    prose: bool = False,
    seed: int = 1,
    jobs: int | None = None,
    scheduler: str | None = None,
    watch: Callable[[TreeReport], None] | None = None,
    report: Callable[[str, float], None] = lambda stage, done: None,
    **settings: Any,
) -> Training:
    """Train a forest, or pick one up where it stopped, or add trees to one.

    The settings are heldout, order, trees, plain, sample, vocabulary and memory. `watch` gets the
    perplexities after each tree, and `report` the stage and the share done. With `prose`, all
    texts lose their punctuation, as transcripts do. A Dask `scheduler`'s workers grow the trees.
    """
    from hearwood.engine.forest.training import train_forest

    try:
        checked = ForestSettings(text=text, **settings)
    except ValidationError as error:
        problems = (f"{each['loc'][0]}: {each['msg']}" for each in error.errors())
        raise InputError("\n".join(problems).replace("Value error, ", "")) from None
    tested, progress = Path(test) if test else None, Progress(report)
    return train_forest(
        checked,
        Path(output),
        seed=seed,
        test=tested,
        jobs=jobs,
        scheduler=scheduler,
        progress=progress,
        watch=watch,
        prose=() if prose else None,
    )


def load_language_model(path: Place, memory: str | None = None) -> LanguageModel:
    """Open a model of Hearwood's or an ARPA file. `memory` is a budget such as "512M"."""
    try:
        budget = bytes_of(memory) if memory else None
    except ValueError as error:
        raise InputError(f"memory: {error}") from None
    return load_model(Path(path), budget)


def perplexity(model: LanguageModel | Place, text: Place, prose: bool = False) -> Perplexity:
    """Measure a model on a text with a sentence on each line. `prose` loses its punctuation."""
    return measure_perplexity(_loaded(model), Path(text), prose)


@dataclass(frozen=True)
class Rescored:
    """The lists in their new order, how many have a new best entry, and how that was chosen."""

    hypotheses: dict[str, Hypothesis]
    changed: int
    weights: ListWeights
    tuning: Tuning | None
    cautions: list[str]


def rescore(model: LanguageModel | Place, nbest: Place, tune: Place | None = None) -> Rescored:
    """Rescore N-best lists. `tune` is a folder laid out like them, with a ref.txt."""
    lists = read_nbest(Path(nbest))
    tuning_set = read_tuning_folder(Path(tune), Path(nbest)) if tune else None
    model = _loaded(model)
    tuning = ScoredLists(model, tuning_set[0]).tune(tuning_set[1]) if tuning_set else None
    weights = tuning.weights if tuning else ListWeights()
    scored = ScoredLists(model, lists)
    rescored = scored.rescored(weights)
    changed = sum(rescored[name].words != old.words for name, old in lists.items())
    cautions = [] if tuning else ["The weights are the usual ones; --tune would fit them."]
    if scored.unknown_share > _SUSPECT_UNKNOWN:
        cautions.append(f"The model lacks {scored.unknown_share:.0%} of the lists' words.")
    if tuning_set and any(lists.get(name) == each for name, each in tuning_set[0].items()):
        cautions.append("The weights were tuned on these very lists, which flatters their WER.")
    return Rescored(rescored, changed, weights, tuning, cautions)


def _loaded(model: LanguageModel | Place) -> LanguageModel:
    return load_language_model(model) if isinstance(model, str | Path) else model
