"""Reordering imported systems' N-best lists with a language model."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from hearwood.engine.combination.members import RowScorer
from hearwood.engine.combination.modelled import row_scorer
from hearwood.engine.combination.systems import DevSet
from hearwood.engine.forest.files import load_model
from hearwood.engine.formats.nbest import read_tuning_folder
from hearwood.engine.formats.transcript import Transcript
from hearwood.engine.imported.settings import RescoringSettings
from hearwood.engine.imported.systems import Systems
from hearwood.engine.language.model import LanguageModel
from hearwood.engine.progress import Progress
from hearwood.engine.rescoring.lists import ListWeights, ScoredLists


def rescore_systems(
    inputs: Systems, settings: RescoringSettings, progress: Progress, log: Callable[[str], None]
) -> tuple[list[Transcript], DevSet | None, RowScorer]:
    """Return the systems and the combination's dev set, rescored alike, and the model's scorer."""
    model = load_model(settings.model)
    systems = [each.transcript for each in inputs.systems]
    dev = list(inputs.dev.systems) if inputs.dev else []
    for number, system in progress.steps(list(enumerate(inputs.systems))):
        if not system.has_lists:
            continue
        title, weights = system.transcript.name, ListWeights()
        if settings.dev:
            lists, references = read_tuning_folder(settings.dev, system.origin or Path(title))
            tuning = ScoredLists(model, lists).tune(references)
            weights = tuning.weights
            log(f"{title}: on dev, WER goes from {tuning.before:.2f}% to {tuning.after:.2f}%.")
        else:
            log(f"{title}: without a dev folder, the usual weights are used.")
        systems[number] = _rescored(systems[number], model, weights)
        if dev:
            dev[number] = _rescored(dev[number], model, weights)
    return systems, inputs.dev and replace(inputs.dev, systems=dev), row_scorer(model)


def _rescored(system: Transcript, model: LanguageModel, weights: ListWeights) -> Transcript:
    lists = {str(n): each.heard for n, each in enumerate(system.segments) if each.heard.nbest}
    better = ScoredLists(model, lists).rescored(weights) if lists else {}
    segments = (
        replace(s, heard=better.get(str(n), s.heard)) for n, s in enumerate(system.segments)
    )
    return replace(system, name=f"{system.name}, rescored", segments=tuple(segments))
