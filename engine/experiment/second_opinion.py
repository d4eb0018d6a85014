"""An experiment's forest: grown once, and mixed with the search's model as far as dev supports."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from hearwood.engine.arrays import Doubles
from hearwood.engine.experiment.inputs import Inputs
from hearwood.engine.forest.files import load_model
from hearwood.engine.forest.settings import ForestSettings
from hearwood.engine.forest.training import train_forest
from hearwood.engine.hypotheses import Words
from hearwood.engine.language.model import LanguageModel
from hearwood.engine.language.ngram import UNKNOWN
from hearwood.engine.language.text import ngrams_of, tokens_of
from hearwood.engine.textfiles import check_unchanged
from hearwood.engine.workers import Workers
from hearwood.storage.artefacts import Artefacts, fingerprint
from hearwood.storage.blockfiles import provide_file

_VERSION = 1
_SHARES = np.arange(1, 20) / 20


@dataclass(frozen=True)
class SecondOpinion:
    """`share` is the forest's in each word's probability; the first pass's model has the rest."""

    file: Path
    model: LanguageModel
    share: float
    cautions: list[str]


def second_opinion(
    settings: ForestSettings,
    inputs: Inputs,
    first: LanguageModel,
    dev: Sequence[Words],
    artefacts: Artefacts,
    workers: Workers,
) -> SecondOpinion:
    seed, shape = inputs.experiment.seed, settings.model_dump(exclude={"text", "heldout", "memory"})
    kept = {word for word in inputs.lexicon or () if not word.isalnum()}
    key = fingerprint(_VERSION, inputs.forest_digests, shape, seed, sorted(kept))
    file = artefacts.path_of("forest", key)

    cautions: list[str] = []

    def grow() -> None:
        where: dict[str, Any] = {"jobs": workers.jobs, "scheduler": workers.scheduler}
        where |= {"seed": seed, "progress": workers.progress, "prose": kept}
        cautions.extend(train_forest(settings, file, **where).cautions)
        check_unchanged(zip((*settings.text, settings.heldout), inputs.forest_digests, strict=True))

    provide_file(file, grow, workers.progress.pulse)
    forest = load_model(file, settings.budget)
    old, new = _probabilities(first, dev), _probabilities(forest, dev)
    mixed = np.outer(1 - _SHARES, old[old > 0]) + np.outer(_SHARES, new[old > 0])
    share = float(_SHARES[np.log(mixed).sum(axis=1).argmax()])
    return SecondOpinion(file, forest, share, cautions)


def _probabilities(model: LanguageModel, sentences: Sequence[Words]) -> Doubles:
    """Return each token's probability, or zero for a word that the model lacks."""
    [ngrams] = ngrams_of([tokens_of(sentences, model.word_ids)], model.order)
    return np.where(ngrams[:, -1] == UNKNOWN, 0, np.exp(model.score_ngrams(ngrams)))
