"""Train a language model from texts to a file."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from hearwood.engine.cluster.choice import open_workers
from hearwood.engine.errors import InputError
from hearwood.engine.forest.corpus import Corpus, read_corpus
from hearwood.engine.forest.files import Planted, check_replaceable, open_nursery
from hearwood.engine.forest.growth import WORKING_BYTES
from hearwood.engine.forest.planting import Planting
from hearwood.engine.forest.reports import Training, TreeReport
from hearwood.engine.forest.settings import ForestSettings
from hearwood.engine.forest.tuning import Tuner
from hearwood.engine.language.arpa_writer import is_arpa_name, write_arpa
from hearwood.engine.language.ngram import MARKS
from hearwood.engine.language.tables import length_of
from hearwood.engine.language.text import Prose
from hearwood.engine.progress import Progress
from hearwood.engine.textfiles import open_bytes
from hearwood.engine.workers import usable_cores
from hearwood.storage.swap import Swap, default_budget, memory_in_use, open_swap


def train_forest(
    settings: ForestSettings,
    output: Path,
    *,
    seed: int = 1,
    test: Path | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    watch: Callable[[TreeReport], None] | None = None,
    share: float = 1.0,
    prose: Prose = None,
) -> Training:
    """Write the model of `share` of the text, reusing trees from `output` or from a stopped run.

    `watch` is called before the first tree and after each. `test` is only measured. A name that
    ends in .arpa gets Kneser-Ney in that format. With `prose`, all texts lose their punctuation.
    With a `scheduler`, its workers grow the trees.
    """
    _check_paths(settings, output, test)
    progress, budget = progress or Progress(), settings.budget or default_budget()
    jobs = min(usable_cores() if jobs is None else jobs, max(budget // (4 * WORKING_BYTES), 1))
    with ExitStack() as stack:
        nursery = stack.enter_context(open_nursery(output.absolute()))
        swap = stack.enter_context(open_swap(budget, max(jobs, 1), output.parent))
        workers = stack.enter_context(open_workers(jobs, progress, scheduler, nursery.folder))
        with progress.stage("", 2 / (settings.trees + 2.5)):
            corpus = read_corpus(settings, test, share, prose, swap, progress)
            plantings = [Planting(text, corpus.held, settings, seed, swap) for text in corpus.texts]
            tuner = Tuner(corpus, settings.trees > 0 and not settings.plain, swap)
            for text, planting in enumerate(plantings if scheduler else ()):
                planting.move_to(nursery.folder / f"events-{text}.partial")
        if watch:
            watch(_report(0, tuner, swap))

        def provide(task: tuple[int, int]) -> Path:
            number, text = task
            return plantings[text].provide(number, nursery, workers.pulse)

        numbers, began = range(settings.trees), time.monotonic()
        tasks = [(number, text) for number in numbers for text in range(len(plantings))]
        with progress.stage("Growing trees", settings.trees / (settings.trees + 2.5)):
            for (number, text), home in zip(tasks, workers.map(provide, tasks), strict=True):
                key, order = plantings[text].name(number)
                nursery.homes[key] = home
                with nursery.tree(key, order) as tree:
                    tuner.add(text, tree)
                final = number == numbers[-1]
                if text == len(plantings) - 1 and (watch or final):
                    tuner.fit(final)
                    if watch:
                        watch(_report(number + 1, tuner, swap))
        seconds = time.monotonic() - began
        with progress.stage("Saving the model", 1):
            models = [text.folded for text in corpus.texts]
            if is_arpa_name(output):
                write_arpa(output, models[0], corpus.words, swap, workers.nearby)
            else:
                names = ([each.name(number) for number in numbers] for each in plantings)
                weights = map(tuner.weights, range(len(models)))
                nursery.save(corpus.words, list(map(Planted, models, names, weights)), tuner.shares)
        return _summary(corpus, tuner.shares, _report(settings.trees, tuner, swap), seconds, swap)


def _check_paths(settings: ForestSettings, output: Path, test: Path | None) -> None:
    inputs = [path for path in (*settings.text, settings.heldout, test) if path]
    for path in inputs:
        with open_bytes(path):
            if output.exists() and output.samefile(path):
                raise InputError(f"{path}: this is an input, and the model would replace it")
    if settings.heldout and any(map(settings.heldout.samefile, settings.text)):
        raise InputError(f"{settings.heldout}: held-out text must not be training text as well")
    if not is_arpa_name(output) or output.is_dir():
        check_replaceable(output)
    elif settings.trees or len(settings.text) > 1:
        raise InputError(
            f"{output}: the ARPA format holds only Kneser-Ney of one text. "
            "Ask for 0 trees, or give the model another name."
        )


def _report(trees: int, tuner: Tuner, swap: Swap) -> TreeReport:
    (held, test), (held_line, test_line) = tuner.forest, tuner.kneser_ney
    memory = memory_in_use(), swap.budget, swap.use.size
    return TreeReport(trees, held, test, held_line, test_line, *memory)


def _summary(
    corpus: Corpus, shares: list[float], last: TreeReport, seconds: float, swap: Swap
) -> Training:
    sizes = [[length_of(level.blocks) for level in text.folded.levels] for text in corpus.texts]
    return Training(
        words=corpus.size,
        vocabulary=len(corpus.words) - len(MARKS),
        unknown=corpus.unknown,
        ngrams=[sum(level) for level in zip(*sizes, strict=True)],
        shares=shares,
        last=last,
        tree_seconds=seconds,
        swap_peak=swap.use.peak,
        swap_traffic=swap.use.written + swap.use.read,
        cautions=corpus.cautions,
    )
