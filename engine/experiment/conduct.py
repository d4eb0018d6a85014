"""An experiment from its inputs to the files in its run's folder."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from itertools import chain
from pathlib import Path
from typing import Any, Protocol

from hearwood.engine.comparison.outputs import Identity
from hearwood.engine.comparison.recording import write_outputs
from hearwood.engine.corpus.spelling import Spelling
from hearwood.engine.corpus.utterance import Utterance
from hearwood.engine.experiment.inputs import Inputs
from hearwood.engine.experiment.pipeline import Pipeline, efforts
from hearwood.engine.experiment.preparation import Preparation
from hearwood.engine.experiment.report import (
    COMBINATIONS,
    HYPOTHESES,
    RECOGNISER,
    SET_ASIDE,
    round_in_brief,
    system_title,
)
from hearwood.engine.experiment.standings import Standings
from hearwood.engine.formats.transcript import Segment, Transcript
from hearwood.engine.hypotheses import Hypothesis
from hearwood.engine.recognition.recogniser import Recogniser
from hearwood.engine.setup.estimate import Workload, seconds_for, words_in
from hearwood.engine.textfiles import fold
from hearwood.engine.workers import Workers
from hearwood.storage.artefacts import fingerprint, written_whole
from hearwood.storage.workspace import Workspace


class Record(Protocol):
    def log(self, text: str) -> None: ...

    def show_rounds(self, rounds: list[dict[str, Any]]) -> None: ...


def conduct(
    workspace: Workspace, inputs: Inputs, workers: Workers, record: Record
) -> dict[str, Any]:
    """Run every stage, and return the run's result."""
    folder, stage = workspace.run_folder(inputs.run_id), workers.progress.stage
    for name, utterances in (("Train", inputs.train), ("Dev", inputs.dev), ("Test", inputs.test)):
        record.log(f"{name}: {_corpus_in_brief(utterances)}.")
    # The shares of the progress bar, beside the first round.
    preparing, adapting = (0.8, 0.3) if inputs.experiment.acoustic.recipe == "adapted" else (0.3, 0)
    growing = _forest_beside_the_rest(inputs, workers.jobs)
    whole = (preparing + adapting + sum(efforts(inputs.experiment.ensemble))) * (1 + growing)
    with stage("", preparing / whole):
        prepared = Preparation(inputs, workspace.artefacts, workers)
    if guessed := prepared.vocabulary.guessed:
        record.log(
            f"Training words that the lexicon lacks: {len(guessed):,}, such as {guessed[0]}."
        )
    if lost := prepared.vocabulary.unspeakable:
        record.log(f"Words left out for lack of a pronunciation: {len(lost):,}, such as {lost[0]}.")
    if inputs.experiment.forest:
        with stage("Forest", growing / (1 + growing)):
            forest = prepared.grow_forest(inputs.experiment.forest, inputs)
        record.log(f"The forest gets {forest.share:.0%} of the language model's weight.")
        for caution in forest.cautions:
            record.log(caution)
    if aside := prepared.set_aside():
        _write(folder / SET_ASIDE, (f"{each.id} {reason}" for each, reason in aside))
        record.log(f"Training utterances set aside: {len(aside):,}. See {folder / SET_ASIDE}")
    with stage("", adapting / whole):
        pipeline = Pipeline(prepared)
    sets = _sets(inputs, pipeline.standings)
    with stage("", 1):
        for _ in pipeline.rounds():
            pipeline.standings.rounds[0]["details"]["sets"] = sets
            record.show_rounds(pipeline.standings.rounds)
            record.log(round_in_brief(pipeline.standings.rounds[-1]))

    result, hypotheses = pipeline.standings.winner()
    written = Spelling(word for each in chain(inputs.train, inputs.dev) for word in each.words)
    heard = dict(zip((each.id for each in prepared.utterances["test"]), hypotheses, strict=True))
    _write(folder / HYPOTHESES, (" ".join([u.id, *map(written, heard[u.id])]) for u in inputs.test))
    _store_outputs(folder, prepared.utterances["test"], pipeline.standings, result)
    vocabulary, jury = prepared.vocabulary, pipeline.jury
    Recogniser(
        rate=inputs.rate,
        projection=prepared.foundation.projection,
        adapter=prepared.foundation.adapter,
        members=jury.tuned[: result["round"]],
        shares_lattices=inputs.experiment.ensemble.shares_lattices,
        combination=pipeline.standings.combination(result["combination"]),
        joint=jury.joint,
        last_pass=jury.last_pass,
        language_model=vocabulary.language.lexical.language_model,
        dictionary=vocabulary.dictionary,
        spellings=tuple(map(written, vocabulary.dictionary.words)),
        lexicon=vocabulary.whole_lexicon(),
        limits=jury.limits,
        nbest=inputs.experiment.decoding.nbest,
        forest_share=prepared.forest.share if prepared.forest else 0.0,
    ).save(folder / RECOGNISER, prepared.forest.file if prepared.forest else None)
    return result | {"hypotheses": str(folder / HYPOTHESES), "set_aside": len(aside)}


def _forest_beside_the_rest(inputs: Inputs, cores: int) -> float:
    """Guess the time that growing the forest takes, as a multiple of all the other work's."""
    experiment = inputs.experiment
    if not experiment.forest:
        return 0
    splits = inputs.train, inputs.dev + inputs.test
    train, rest = (sum(each.seconds for each in split) / 3600 for split in splits)
    load = Workload(cores, train, rest, len(inputs.lexicon or ()))
    grown = replace(load, forest_words=sum(map(words_in, experiment.forest.text)))
    return seconds_for([experiment], grown) / seconds_for([experiment], load) - 1


def _sets(inputs: Inputs, standings: Standings) -> dict[str, Any]:
    """Say what the rates are measured on, so that only like is compared with like."""
    said = ((each.id, tuple(map(fold, each.words))) for each in inputs.test)
    data = sorted((each.digest, each.words) for each in chain(inputs.train, inputs.dev))
    return {
        "test": asdict(Identity.of(said, (each.digest for each in inputs.test))),
        "data": fingerprint(data),
        "language": fingerprint(inputs.lexicon, inputs.language_digests, inputs.forest_digests),
        **{split: fingerprint(sorted(standings.references[split])) for split in ("train", "dev")},
    }


def _store_outputs(
    folder: Path, test: Sequence[Utterance], standings: Standings, result: dict[str, Any]
) -> None:
    def transcript(heard: Sequence[Hypothesis]) -> Transcript:
        segments = (Segment(each, u.id) for each, u in zip(heard, test, strict=True))
        return Transcript("", "run", tuple(segments))

    members, combinations = standings.test_outputs()
    names = [f"recording of {u.id}" if u.span else u.id for u in test]
    channels = ("" if u.channel is None else str(u.channel + 1) for u in test)
    said = (
        Segment(Hypothesis(u.words), u.id, name, channel, u.speaker, u.span)
        for u, name, channel in zip(test, names, channels, strict=True)
    )
    write_outputs(
        folder,
        Transcript("the test set", "run", tuple(said)),
        {system_title("member", n): transcript(own) for n, own in enumerate(members, 1)},
        {COMBINATIONS[name]: transcript(own) for name, own in combinations.items()},
        system_title(result["combination"], result["round"]),
        audio={name: u.audio for name, u in zip(names, test, strict=True)},
        rover=standings.combination("rover").rover,
        sounds=(u.digest for u in test),
    )


def _corpus_in_brief(utterances: Sequence[Utterance]) -> str:
    minutes = sum(each.seconds for each in utterances) / 60
    speakers = len({each.speaker for each in utterances})
    return f"{len(utterances):,} utterances, {speakers:,} speakers, {minutes:,.1f} minutes"


def _write(path: Path, lines: Iterable[str]) -> None:
    with written_whole(path) as scratch:
        scratch.write_text("".join(f"{line}\n" for line in lines), "utf-8")
