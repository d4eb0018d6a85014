"""Reading and checking all that an experiment names, before any long work."""

from dataclasses import dataclass

from hearwood.engine.corpus.lexicon import Lexicon
from hearwood.engine.corpus.utterance import Utterance
from hearwood.engine.errors import InputError
from hearwood.engine.experiment.gathering import Gathering
from hearwood.engine.experiment.settings import Experiment
from hearwood.storage.artefacts import fingerprint


@dataclass(frozen=True)
class Inputs:
    """An experiment's checked data. `rate` is the sample rate that its models work at.

    `run_id` follows from the settings and the files' contents, whatever their names and places.
    """

    experiment: Experiment
    train: list[Utterance]
    dev: list[Utterance]
    test: list[Utterance]
    lexicon: Lexicon | None
    rate: int
    language_digests: tuple[str, ...]
    forest_digests: tuple[str, ...]
    run_id: str


def read_inputs(experiment: Experiment) -> Inputs:
    """Read every file. One InputError lists all problems, each line led by its setting."""
    found = Gathering(experiment)
    if errors := found.errors():
        raise InputError("\n".join(errors))
    train, dev, test = splits = found.splits.values()
    contents = [[(u.id, u.speaker, u.words, u.digest) for u in split] for split in splits]
    texts = found.language_digests, found.forest_digests
    run_id = fingerprint(_without_names(experiment), contents, found.lexicon, texts)[:12]
    return Inputs(experiment, train, dev, test, found.lexicon, found.rate, *texts, run_id)


def _without_names(experiment: Experiment) -> dict[str, object]:
    return experiment.model_dump(
        mode="json",
        exclude={
            "name": True,
            "corpus": {"train", "dev", "test", "lexicon", "skip_faulty"},
            "language_model": {"arpa", "text"},
            "forest": {"text", "heldout", "memory"},
        },
    )
