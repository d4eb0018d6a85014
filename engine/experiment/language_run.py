"""A language-model experiment, from its texts to the model in its run's folder."""

import shutil
from dataclasses import asdict
from pathlib import Path
from typing import Any

from hearwood.engine.errors import InputError
from hearwood.engine.experiment.recorder import Recorder
from hearwood.engine.experiment.texts import LANGUAGE_MODEL, Texts
from hearwood.engine.forest.files import load_model
from hearwood.engine.forest.reports import TreeReport
from hearwood.engine.forest.training import train_forest
from hearwood.engine.language.model import measure_perplexity
from hearwood.engine.textfiles import check_unchanged
from hearwood.engine.workers import Workers
from hearwood.storage.artefacts import written_whole
from hearwood.storage.blockfiles import is_sound
from hearwood.storage.runs import Status
from hearwood.storage.workspace import Workspace

_CURVE_SHARES = (1 / 16, 1 / 8, 1 / 4, 1 / 2)


def conduct_language(
    workspace: Workspace, texts: Texts, workers: Workers, record: Recorder
) -> dict[str, Any]:
    """Grow the forest and then the learning curve's smaller ones, and return the run's result."""
    return _Growing(workspace, texts, workers, record).result()


class _Growing:
    """`figures` has a row for each number of "trees", and one for each of the finished "sizes"."""

    def __init__(
        self, workspace: Workspace, texts: Texts, workers: Workers, record: Recorder
    ) -> None:
        self._workspace, self._texts, self._settings = workspace, texts, texts.experiment
        self._workers, self._record = workers, record
        self._folder = workspace.run_folder(texts.run_id)
        figures = workspace.runs.get(texts.run_id).figures
        self._trees = {row["trees"]: row for row in figures.get("trees", [])}
        self._sizes = {row["share"]: row for row in figures.get("sizes", [])}

    def result(self) -> dict[str, Any]:
        settings, stage = self._settings, self._workers.progress.stage
        shares = _CURVE_SHARES if settings.learning_curve else ()
        total, model = 1.05 + sum(shares), self._folder / LANGUAGE_MODEL
        self._show()
        with stage("", 1 / total):
            self._train(1.0, model)
        for share in shares:
            with stage(f"Learning curve, 1/{1 / share:g} of the text", share / total):
                try:
                    self._train(share, self._folder / "curve" / f"share-{share:g}.lm")
                except InputError as error:
                    self._record.log(f"The learning curve lacks 1/{1 / share:g}: {error}")
        result = self._sizes[1.0] | {"trees": settings.trees, "model": str(model)}
        result["measured_on"] = "test" if settings.test else "heldout"
        if settings.test:
            with stage("Measuring the whole test text", 1):
                whole = measure_perplexity(load_model(model, settings.budget), settings.test)
            result["test"] = asdict(whole)
        check_unchanged(self._texts.digests.items())
        return {name: value for name, value in result.items() if name != "share"}

    def _train(self, share: float, model: Path) -> None:
        if not is_sound(model):
            model.unlink(missing_ok=True)
        elif share in self._sizes:
            return
        self._borrow_trees(model)
        done = train_forest(
            self._settings,
            model,
            seed=self._settings.seed,
            test=self._settings.test,
            jobs=self._workers.jobs,
            scheduler=self._workers.scheduler,
            progress=self._workers.progress,
            watch=self._add_tree if share == 1 else None,
            share=share,
        )
        check_unchanged(self._texts.digests.items())
        forest = done.last.test or done.last.heldout
        kneser_ney = done.last.kneser_ney_test or done.last.kneser_ney_heldout
        facts = ("words", "vocabulary", "unknown", "swap_peak")
        row = {"share": share, "perplexity": forest, "kneser_ney": kneser_ney}
        self._sizes[share] = row | {name: getattr(done, name) for name in facts}
        self._show()
        text = f"{done.words:,} words, of which {done.unknown:,} are unknown."
        if forest and kneser_ney:
            text += f" Perplexity {forest:.1f}, against {kneser_ney:.1f} for Kneser-Ney."
        for line in text, *(done.cautions if share == 1 else ()):
            self._record.log(line)

    def _borrow_trees(self, model: Path) -> None:
        """Start from the family's largest finished forest. Training keeps the trees it needs."""
        family = (
            run
            for run in self._workspace.runs.all()
            if run.status is Status.FINISHED and run.figures.get("family") == self._texts.family
        )
        for run in sorted(family, key=lambda run: -run.settings["trees"]):
            theirs = self._workspace.run_folder(run.id) / model.relative_to(self._folder)
            if not model.exists() and is_sound(theirs):
                with written_whole(model) as scratch:
                    shutil.copyfile(theirs, scratch)
                if model.name == LANGUAGE_MODEL:
                    self._record.log(f"Reusing the trees of {run.name}.")

    def _add_tree(self, report: TreeReport) -> None:
        self._trees[report.trees] = asdict(report)
        self._show()

    def _show(self) -> None:
        rows = {"trees": self._trees, "sizes": self._sizes}
        curves = {name: [own[key] for key in sorted(own)] for name, own in rows.items()}
        self._record.show_figures(curves | {"family": self._texts.family, "sets": self._texts.sets})
