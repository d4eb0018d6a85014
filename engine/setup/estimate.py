"""About how long a run takes, from the size of its data.

The rates are seconds on two cores of an AMD EPYC, fitted to whole runs on AN4 and LibriSpeech.
"""

from dataclasses import dataclass
from pathlib import Path

from hearwood.engine.experiment.kinds import AnyExperiment, LanguageExperiment
from hearwood.engine.experiment.settings import Experiment

_STARTING = 3.0
_FEATURES_AN_HOUR = 1.25
# A fixed part, and a part for each hour of training speech.
_SHARED_TRAINING = {"adapted": (5.0, 5.1), "triphone": (1.0, 2.5)}
_TRAINING_AN_HOUR = {"mixtures": 2.5, "network": 10.0}
_SCORING_AN_HOUR = {"mixtures": 1.3, "network": 5.0}
# Decoding takes 3 s an hour with 130 words, and 30 s with 30,000.
_DECODING_AN_HOUR, _FEW_WORDS, _VOCABULARY_POWER = 3.0, 130, 0.423
_FIRST_PASS_SHARE = 0.22
_TRAIN_SAMPLE_HOURS = 1 / 6
_TREE_A_MILLION_WORDS = 0.2
_BYTES_A_WORD, _PACKED_BYTES_A_WORD = 5.5, 1.6
# Some of the work does not spread over cores.
_CORES_POWER = 0.8


@dataclass(frozen=True)
class Workload:
    """Hours of speech, the words that can be recognised, and the running words of a forest."""

    cores: int
    train: float = 0
    dev_and_test: float = 0
    vocabulary: int = 0
    forest_words: float = 0


def words_in(path: Path) -> float:
    """Guess a text's running words from its size."""
    packed = path.suffix.lower() in (".gz", ".bz2", ".xz", ".zst")
    return path.stat().st_size / (_PACKED_BYTES_A_WORD if packed else _BYTES_A_WORD)


def seconds_for(experiments: list[AnyExperiment], load: Workload) -> float:
    """Estimate runs on the same data. What they share counts once."""
    stages: dict[object, float] = {}
    for number, each in enumerate(experiments):
        stages["starting", number] = _STARTING
        if isinstance(each, Experiment):
            stages |= _acoustic_stages(each, load, number)
        elif isinstance(each, LanguageExperiment):
            repeats = 2 if each.learning_curve else 1
            stages["forest", number] = repeats * each.sample * _growing(each.trees, load)
    return float(sum(stages.values()) * (2 / load.cores) ** _CORES_POWER)


def roughly(seconds: float) -> str:
    """Put a time no more finely than it is known."""
    if seconds < 50:
        return "under a minute"
    if seconds < 90 * 60:
        minutes = round(seconds / 60)
        return f"about {minutes if minutes < 15 else 5 * round(minutes / 5)} min"
    hours = seconds / 3600
    return f"about {round(2 * hours) / 2:g} h" if hours < 10 else f"about {hours:,.0f} h"


def _acoustic_stages(experiment: Experiment, load: Workload, run: int) -> dict[object, float]:
    ensemble, recipe, seed = experiment.ensemble, experiment.acoustic.recipe, experiment.seed
    decoding = _DECODING_AN_HOUR * max(1, load.vocabulary / _FEW_WORDS) ** _VOCABULARY_POWER
    fixed, hourly = _SHARED_TRAINING[recipe]
    first_passes = _FIRST_PASS_SHARE * decoding * load.dev_and_test * (recipe == "adapted")
    train = load.train if ensemble.decodes_train else min(load.train, _TRAIN_SAMPLE_HOURS)
    searching, decoded = (experiment.decoding.beam / 12) ** 2 * decoding, load.dev_and_test + train
    kind = "network" if ensemble.adds_networks else "mixtures"
    searched = load.dev_and_test * (not ensemble.shares_lattices) + train * ensemble.follows_paper
    first = _TRAINING_AN_HOUR["mixtures"] * load.train + searching * decoded
    later = _TRAINING_AN_HOUR[kind] * load.train + _SCORING_AN_HOUR[kind] * decoded
    later += searching * searched
    last = ensemble.hears_again * (1.5 * searching + 6 * _SCORING_AN_HOUR[kind]) * load.dev_and_test
    forest = experiment.forest
    return {
        "features": _FEATURES_AN_HOUR * (load.train + load.dev_and_test),
        (recipe, seed): fixed + hourly * load.train + first_passes,
        (forest, seed): forest.sample * _growing(forest.trees, load) if forest else 0,
        ("rounds", run): first + (ensemble.rounds - 1) * later + last,
    }


def _growing(trees: int, load: Workload) -> float:
    # Counting the text costs about as much as two trees.
    return (trees + 2) * _TREE_A_MILLION_WORDS * load.forest_words / 1e6
