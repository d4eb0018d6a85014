"""One kind of experiment while it is being set up: its form, presets and sweep."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from PySide6.QtCore import QPoint, QTimer, Signal
from PySide6.QtWidgets import QFrame, QScrollArea, QWidget

from hearwood.engine.errors import InputError
from hearwood.engine.experiment.kinds import MODELS, AnyExperiment, parse_settings
from hearwood.engine.setup.catalogue import ENGLISH_LEXICON
from hearwood.engine.setup.nesting import changed, leaves
from hearwood.engine.setup.outlook import Guess
from hearwood.engine.setup.presets import Preset, presets
from hearwood.engine.setup.sweeps import expand
from hearwood.gui.schema import lineage
from hearwood.gui.setup.download_button import DownloadButton
from hearwood.gui.setup.form import SettingsForm
from hearwood.gui.setup.preset_card import PresetCard
from hearwood.gui.setup.sweep_card import SweepCard
from hearwood.gui.widgets import PAGE_MARGINS, column, panel, row
from hearwood.storage.runs import Kind
from hearwood.storage.workspace import Workspace

_WIDEST_FORM = 860
# Wrapped text finds its height, and the form its length, only after a few turns of the event loop.
_LAYOUT_SETTLES_MS = 50
# What the reading of each kind's files depends on, from all that is needed down to the least.
_READ = {
    Kind.ACOUSTIC: (
        {"corpus", "seed", "language_model", "forest.text", "forest.heldout"},
        {"corpus", "seed", "language_model"},
        {"corpus"},
    ),
    Kind.LANGUAGE: ({"text", "heldout", "test"},),
    Kind.IMPORTED: (MODELS[Kind.IMPORTED].model_fields.keys() - {"name"},),
}
_MAIN_FILES = {
    Kind.ACOUSTIC: {"corpus.train"},
    Kind.LANGUAGE: {"text"},
    Kind.IMPORTED: {"reference", "outputs"},
}


class Draft(QScrollArea):
    edited = Signal()

    def __init__(self, kind: Kind, parent: QWidget) -> None:
        # Qt styles a widget again for each new parent, so the large ones get theirs at once.
        super().__init__(parent, widgetResizable=True)
        self.kind = kind
        self.sweep = SweepCard(MODELS[kind])
        self.presets = PresetCard(presets(kind))
        extras: dict[str | None, QWidget] = {
            "corpus" if kind is Kind.ACOUSTIC else "": self.presets,
            None: self.sweep,
        }
        # Imported systems are only scored: there is nothing to preset or to sweep over.
        self.form = SettingsForm(MODELS[kind], {} if kind is Kind.IMPORTED else extras)
        self.form.setMaximumWidth(_WIDEST_FORM)
        self.form.unfolded.connect(self._scroll_to)
        self.form.edited.connect(self.edited)
        self.sweep.edited.connect(self.edited)
        self.presets.chosen.connect(self._apply)
        left, _, _, bottom = PAGE_MARGINS
        self.setFrameShape(QFrame.Shape.NoFrame)
        layout = column()
        self.setWidget(panel(layout, margins=(left, 0, 6, bottom)))
        layout.addWidget(self.form)

    def offer_lexicon(self, workspace: Workspace) -> DownloadButton:
        texts = ("Download an English one", "Use the English one")
        offer = DownloadButton(ENGLISH_LEXICON, workspace, texts, "quiet")
        offer.ready.connect(self.form.change)
        self.form.rows["corpus.lexicon"].body.addLayout(row(offer, None))
        return offer

    def fill(self, values: Mapping[str, Any]) -> None:
        self.form.set_values(values)
        self.sweep.stop_varying()
        self.verticalScrollBar().setValue(0)

    def take(self, guess: Guess) -> None:
        """Add what was dropped. Another corpus starts afresh: the last one's lexicon would stay."""
        held, settings = leaves(self.form.values()), guess.settings
        if guess.as_part and self.has_files():
            self.form.change(guess.as_part)
        elif guess.whole or ("corpus.train" in settings and self.has_files()):
            self.fill(changed({}, settings))
        else:
            lists = {k: [*held.get(k, ()), *v] for k, v in settings.items() if isinstance(v, list)}
            self.form.change(settings | lists | {"name": held.get("name", settings.get("name"))})

    def has_files(self) -> bool:
        """Tell whether the files that make this kind of experiment have been named."""
        given = leaves(self.form.values())
        return given.keys() >= _MAIN_FILES[self.kind] or bool(given.get("runs"))

    def experiments(self) -> list[AnyExperiment]:
        """Return what Start would queue, or raise an InputError with each problem's setting."""
        return expand(self.kind, self.form.values(), self.sweep.sweep())

    def files(self) -> AnyExperiment | None:
        """Return an experiment with just the files, which stays equal when the rest is edited."""
        given = leaves(self.form.values())
        for keys in _READ[self.kind] if self.has_files() else ():
            kept = {key: each for key, each in given.items() if not keys.isdisjoint(lineage(key))}
            with suppress(InputError):
                return parse_settings(changed({}, kept), self.kind)
        return None

    def show_state(self, problems: Iterable[str]) -> list[str]:
        """Show each problem at its setting, and return those that have none."""
        swept = self.sweep.sweep()
        for key, each in self.form.rows.items():
            each.editor.setEnabled(key not in swept)
        self.presets.show_match(self._matches)
        others = self.form.show_problems(problems)
        own = [line for line in others if line.startswith("sweep: ")]
        self.sweep.problem.say("\n".join(line.removeprefix("sweep: ") for line in own))
        return [line for line in others if line not in own]

    def scroll_to_first_problem(self) -> None:
        def scroll() -> None:
            if tops := [each.mapTo(self.form, QPoint()).y() for each in self.form.problems()]:
                self.ensureVisible(0, min(tops), 0, self.height() // 3)

        QTimer.singleShot(_LAYOUT_SETTLES_MS, self, scroll)

    def _apply(self, preset: Preset) -> None:
        self.form.change(preset.settings)
        for key in {key for each in self.presets.presets for key in each.sweep}:
            self.sweep.stop_varying(key)
        for key, values in preset.sweep.items():
            self.sweep.vary(key, ", ".join(map(str, values)))
        self.presets.show_match(self._matches)

    def _matches(self, preset: Preset) -> bool:
        swept = self.sweep.sweep()
        keys = swept.keys() & preset.settings.keys() | preset.sweep.keys()
        same_sweep = all(swept.get(key) == preset.sweep.get(key) for key in keys)
        return same_sweep and self.form.holds(preset.settings)

    def _scroll_to(self, y: int) -> None:
        QTimer.singleShot(_LAYOUT_SETTLES_MS, self, lambda: self.verticalScrollBar().setValue(y))
