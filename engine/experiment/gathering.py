"""Reading all that an experiment names, and going on past every problem to find the next."""

from collections.abc import Callable
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import TypeVar

from hearwood.engine.acoustic.dictionary import MOST_PHONES
from hearwood.engine.corpus.layouts import survey_corpus
from hearwood.engine.corpus.lexicon import Lexicon, read_lexicon, spell
from hearwood.engine.corpus.problems import SKIPPABLE, Fault, Problem, Severity, capped
from hearwood.engine.corpus.punctuation import unpunctuated
from hearwood.engine.corpus.splits import hold_out, hold_out_test
from hearwood.engine.corpus.utterance import Utterance
from hearwood.engine.errors import InputError
from hearwood.engine.experiment.language_files import check_arpa, check_text, check_vocabulary
from hearwood.engine.experiment.settings import Experiment
from hearwood.engine.progress import Progress
from hearwood.engine.textfiles import fold

T = TypeVar("T")

WIDE_BAND, NARROW_BAND = 16_000, 8_000
MATERIAL_SHARE = 0.05
STRAY_DUPLICATES = 3
LEAST_COVERAGE = 0.1


class Gathering:
    """Making one does the reading. `splits` has the sound utterances of each set.

    Unless `whole`, the sets that the experiment leaves out are held out from its training set.
    """

    def __init__(
        self, experiment: Experiment, progress: Progress | None = None, whole: bool = False
    ) -> None:
        self.experiment = experiment
        corpus, language, forest = experiment.corpus, experiment.language_model, experiment.forest
        self.problems: list[Problem] = []
        self.layouts: dict[str, str] = {}
        self.splits: dict[str, list[Utterance]] = {"train": [], "dev": [], "test": []}
        self.lexicon: Lexicon | None = self.attempt("corpus.lexicon", read_lexicon, corpus.lexicon)

        progress = progress or Progress()
        given = {name: path for name in self.splits if (path := getattr(corpus, name))}
        for name, path in given.items():
            share = 1 - 0.1 * (len(given) - 1) if name == "train" else 0.1
            with progress.stage(f"Opening the recordings of {name}", share):
                self.attempt(f"corpus.{name}", self._read_split, path, name, progress)
        self._find_overlaps()
        if self.lexicon:
            self.attempt("corpus.lexicon", self._check_coverage, corpus.lexicon, self.lexicon)
        self.attempt("corpus.lexicon", self._check_phones, corpus.lexicon or corpus.train)

        digests = [self.attempt("language_model.arpa", check_arpa, language.arpa)]
        digests += [self.attempt("language_model.text", check_text, x) for x in language.text]
        self.language_digests = tuple(filter(None, digests))
        digests = []
        if forest:
            digests = [self.attempt("forest.text", check_text, path) for path in forest.text]
            digests.append(self.attempt("forest.heldout", check_text, forest.heldout))
        self.forest_digests = tuple(digest or "" for digest in digests)
        if self.splits["train"] and not whole:
            self.attempt("corpus.train", self._hold_out, set(given))

    @property
    def rate(self) -> int:
        """The sample rate that the experiment's models work at."""
        return NARROW_BAND if any(map(_is_narrow_band, self.splits.values())) else WIDE_BAND

    def errors(self) -> list[str]:
        """Return what stops the run, each line led by its setting."""
        texts: dict[str, list[str]] = {}
        for each in self.problems:
            if each.severity is Severity.ERROR:
                texts.setdefault(each.setting, []).append(each.text)
        return [f"{setting}: {line}" for setting, own in texts.items() for line in capped(own)]

    def attempt(
        self, setting: str, read: Callable[..., T], source: object, *more: object
    ) -> T | None:
        """Read a setting's source, if it has one. A refusal joins the problems."""
        try:
            return None if source is None else read(source, *more)
        except InputError as error:
            self.problems += [Problem(Fault.UNUSABLE, x, setting) for x in str(error).split("\n")]
            return None

    def _read_split(self, path: Path, name: str, progress: Progress) -> None:
        survey, setting = survey_corpus(path, progress), f"corpus.{name}"
        skipping = self.experiment.corpus.skip_faulty and bool(survey.utterances)
        self.problems += [
            replace(each, setting=setting, skipped=skipping and each.fault in SKIPPABLE)
            for each in survey.problems
        ]
        self.layouts[name] = survey.layout
        self.splits[name] = utterances = self._unpunctuated(survey.utterances, setting)
        explained = not utterances and any(each.fault in SKIPPABLE for each in survey.problems)
        if not explained and not any(each.words for each in utterances):
            self.splits[name] = []
            raise InputError(f"{path}: its transcripts hold no words")

    def _unpunctuated(self, utterances: list[Utterance], setting: str) -> list[Utterance]:
        tokens = dict.fromkeys(word for each in utterances for word in each.words)
        plain = {token: unpunctuated(token, self.lexicon or ()) for token in tokens}
        changed = [token for token, words in plain.items() if words != (token,)]
        if not changed:
            return utterances
        told = {each.text for each in self.problems}
        texts = (f"{token} → {' '.join(plain[token]) or 'nothing'}" for token in changed)
        self.problems += [Problem(Fault.PUNCTUATION, x, setting) for x in texts if x not in told]
        return [
            replace(each, words=tuple(word for token in each.words for word in plain[token]))
            for each in utterances
        ]

    def _find_overlaps(self) -> None:
        """Two sets may share a stray recording, but not enough to flatter the results."""
        spoken = {name: {u.digest: u for u in own if u.words} for name, own in self.splits.items()}
        for earlier, later in combinations(spoken, 2):
            shared = [each for digest, each in spoken[later].items() if digest in spoken[earlier]]
            size, setting = len(spoken[later]), f"corpus.{later}"
            if len(shared) > min(max(STRAY_DUPLICATES, MATERIAL_SHARE * size), size / 2):
                text = (
                    f"{len(shared):,} of its {size:,} recordings are also in corpus.{earlier}, "
                    f"such as {shared[0].audio}; the error rates would be too low"
                )
                self.problems.append(Problem(Fault.SHARED_AUDIO, text, setting))
            else:
                texts = (f"{each.audio} is also in {earlier}" for each in shared)
                self.problems += [Problem(Fault.LEAKED_AUDIO, text, setting) for text in texts]

    def _check_coverage(self, path: Path, lexicon: Lexicon) -> None:
        check_vocabulary(len(lexicon), path)
        words = [word for each in self.splits["train"] for word in each.words]
        missing = [word for word in words if fold(word) not in lexicon]
        if (covered := len(words) - len(missing)) < LEAST_COVERAGE * len(words):
            raise InputError(
                f"{path}: it covers only {covered:,} of the {len(words):,} training words "
                f"(it lacks {missing[0]!r}, and starts with {next(iter(lexicon))!r}); "
                "give another lexicon, or none to spell words as letters"
            )

    def _check_phones(self, path: Path) -> None:
        words = set(map(fold, {word for each in self.splits["train"] for word in each.words}))
        known = self.lexicon
        prons = (x for word in words for x in (known.get(word, ()) if known else [spell(word)]))
        if (count := len(set().union(*prons))) >= MOST_PHONES:
            raise InputError(
                f"{path}: the training words use {count} different phones or letters, past the "
                f"limit of {MOST_PHONES - 1}; give a lexicon with fewer, for example without tones"
            )

    def _hold_out(self, given: set[str]) -> None:
        splits = self.splits
        if "test" not in given:
            splits["train"], splits["test"] = hold_out_test(splits["train"])
        if "dev" not in given:
            splits["train"], splits["dev"] = hold_out(splits["train"], self.experiment.seed)


def _is_narrow_band(split: list[Utterance]) -> bool:
    narrow = sum(each.seconds for each in split if each.rate < WIDE_BAND)
    return narrow > MATERIAL_SHARE * sum(each.seconds for each in split)
