"""Imported systems, from their transcripts to the files in their run's folder."""

import json
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from hearwood.engine.combination.members import Method
from hearwood.engine.combination.rover import RoverSettings
from hearwood.engine.combination.systems import CombiningOptions, combine_transcripts
from hearwood.engine.comparison.outputs import Outputs
from hearwood.engine.comparison.recording import recordings_under, write_outputs
from hearwood.engine.experiment.report import HYPOTHESES
from hearwood.engine.formats.stored import as_json
from hearwood.engine.formats.transcript import Transcript
from hearwood.engine.formats.writing import Format, render
from hearwood.engine.imported import stored
from hearwood.engine.imported.advice import in_settings
from hearwood.engine.imported.systems import Systems
from hearwood.engine.progress import Progress
from hearwood.engine.scoring.scorer import score_transcript
from hearwood.storage.artefacts import written_whole
from hearwood.storage.workspace import Workspace

_KIND, _VERSION = "hearwood-score", 1
_TOO_LONG_FOR_A_RECORD = ("missing", "extra", "normalisation")


def conduct_imported(
    workspace: Workspace, inputs: Systems, progress: Progress, log: Callable[[str], None]
) -> dict[str, Any]:
    """Rescore, combine and score, as far as the settings ask, and return the run's result."""
    settings, folder = inputs.experiment, workspace.run_folder(inputs.run_id)
    members = {each.transcript.name: each.transcript for each in inputs.systems}
    systems, dev, scorer = list(members.values()), inputs.dev, None
    facts: dict[str, Any] = {"combination": None}
    if settings.rescoring:
        from hearwood.engine.imported.rescoring import rescore_systems

        with progress.stage("Rescoring", 0.4):
            systems, dev, scorer = rescore_systems(inputs, settings.rescoring, progress, log)
    made = {each.name: each for each in systems if each.name not in members}
    result, rover = systems[0], None
    if combination := settings.combination:
        options = CombiningOptions(
            Method(combination.method), inputs.options.normalisation, whole=inputs.options.whole
        )
        with progress.stage("Combining", 0.4):
            scorer = scorer if options.method is Method.LEARNED else None
            combined = combine_transcripts(systems, options, dev, scorer, progress)
        result = replace(combined.transcript, name=f"{options.method} of {len(systems)} systems")
        made[result.name] = result
        facts = {"combination": combination.method, "dev_wer": combined.summary()["dev_wer"]}
        if options.method is Method.ROVER:
            tuned: dict[str, Any] = combined.settings
            rover = RoverSettings(tuned["alpha"], tuned["null_confidence"])
        log(f"Combined {len(systems)} systems by {options.method}, {'' if dev else 'un'}tuned.")

    with progress.stage("Scoring", 0.8):
        scores = write_outputs(
            folder, inputs.reference, members, made, result.name, inputs.options,
            audio=_audio(workspace, inputs), rover=rover, progress=progress,
        )  # fmt: skip
        for name, system in (members | made).items():
            if inputs.options.skip_missing and scores[name].missing:
                scores[name] = score_transcript(inputs.reference, system, inputs.options)
    own = scores[result.name]
    notes = [*_other_references(workspace, inputs), *own.notes]
    mismatched = (each for each in map(scores.__getitem__, members) if each.missing or each.extra)
    notes += [note for each in mismatched for note in each.notes]
    summary = own.summary() | facts | {"notes": list(dict.fromkeys(map(in_settings, notes)))}
    log(f"Scored {summary['sentences']:,} utterances: {inputs.options.normalisation}.")
    with progress.stage("Saving", 1):
        tables = {
            "speakers": own.speakers(),
            "systems": {n: s.summary() for n, s in scores.items()},
        }
        _save(folder, inputs.reference, result, summary | tables)
    brief = {name: each for name, each in summary.items() if name not in _TOO_LONG_FOR_A_RECORD}
    described = str(inputs.options.normalisation)
    return brief | {"normalisation": described, "hypotheses": str(folder / HYPOTHESES)}


def _audio(workspace: Workspace, inputs: Systems) -> dict[str, Path]:
    if inputs.experiment.audio:
        return recordings_under(inputs.experiment.audio)
    known = (stored.audio_in(workspace.run_folder(each)) for each in inputs.experiment.runs)
    return next(filter(None, known), {})


def _other_references(workspace: Workspace, inputs: Systems) -> list[str]:
    said = {Outputs(workspace.run_folder(each)).identity.words for each in inputs.experiment.runs}
    if len(said) < 2:
        return []
    return [
        "These runs were scored with different references or normalisations. "
        f"Here all are scored alike, against {inputs.reference.name}."
    ]


def _save(folder: Path, reference: Transcript, result: Transcript, score: dict[str, Any]) -> None:
    files = {
        stored.REFERENCE: as_json(reference),
        stored.SYSTEM: as_json(result),
        stored.SCORE: json.dumps({"kind": _KIND, "version": _VERSION} | score, ensure_ascii=False),
        HYPOTHESES: render(result, Format.TXT),
    }
    for name, text in files.items():
        with written_whole(folder / name) as scratch:
            scratch.write_text(text, "utf-8")
