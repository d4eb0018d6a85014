"""The page where an experiment of any kind is set up, saved and started."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QCloseEvent, QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from hearwood.engine.errors import InputError
from hearwood.engine.experiment import requests
from hearwood.engine.experiment.kinds import AnyExperiment
from hearwood.engine.setup.outlook import Guess
from hearwood.engine.setup.saving import save_experiments
from hearwood.gui.background import Background
from hearwood.gui.setup.bars import Footer, Header, prospect
from hearwood.gui.setup.corpus_page import CorpusPage
from hearwood.gui.setup.draft import Draft
from hearwood.gui.setup.drops import Drops
from hearwood.gui.setup.errands import Errands
from hearwood.gui.setup.form import SettingsForm
from hearwood.gui.setup.lookout import Lookout
from hearwood.gui.setup.paths import Picker
from hearwood.gui.widgets import (
    column,
    row,
)
from hearwood.gui.wording import describe_error
from hearwood.storage.runs import Kind
from hearwood.storage.workspace import Workspace

# Long enough that the 1 on the way to 100 is not refused.
_TYPING_PAUSE_MS = 300
_BLANK = "this setting is required"


class SetupPage(QWidget):
    """`submitted` carries the id of the first queued run; `refused` means that problems show."""

    submitted = Signal(str)
    refused = Signal()

    def __init__(self, workspace: Workspace, background: Background) -> None:
        super().__init__()
        self._workspace, self._background = workspace, background
        self._drafts: dict[Kind, Draft] = {}
        # Until Start is pressed, a field that is still empty is no fault.
        self._strict = False
        self._refusal: list[str] = []
        self._pause = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MS)
        self._pause.timeout.connect(self._review)

        self.corpus = CorpusPage(self._look_again, self._pick_corpus)
        self.corpus.skip_wanted.connect(self._skip_faulty)
        self.lookout = Lookout(workspace, self.corpus, self)
        self.lookout.changed.connect(self._show_state)
        self._header = Header(self.pick_toml, lambda: self.fill(self.draft.kind, {}))
        self.kinds, self.alert, self.notice = (
            self._header.kinds,
            self._header.alert,
            self._header.notice,
        )
        self.kinds.changed.connect(self._turn_to_kind)
        self.footer = Footer(self._start, self._save)
        self.start_button, self.state = self.footer.start_button, self.footer.state
        self._drops = Drops(self)
        self._drops.guessed.connect(self._take)
        self._drops.failed.connect(self.alert.say)
        self._drops.failed.connect(self._show_state)

        self._stack = QStackedWidget()
        body = row(self._stack, self.corpus, spacing=0)
        body.setStretch(0, 3)
        body.setStretch(1, 2)
        layout = column(self._header, body, self.footer, spacing=0)
        layout.setStretchFactor(body, 1)
        self.setLayout(layout)

    @property
    def draft(self) -> Draft:
        """The chosen kind's, which is made when it is first needed."""
        kind = Kind(self.kinds.chosen())
        if kind not in self._drafts:
            self._drafts[kind] = draft = Draft(kind, self._stack)
            draft.edited.connect(self._note_edit)
            self._stack.addWidget(draft)
            if kind is Kind.ACOUSTIC:
                draft.offer_lexicon(self._workspace).failed.connect(self.alert.say)
        return self._drafts[kind]

    @property
    def form(self) -> SettingsForm:
        return self.draft.form

    def fill(self, kind: str, settings: Mapping[str, Any]) -> None:
        """Show a kind's form with these settings, and the defaults for the rest."""
        self._show_kind(Kind(kind))
        self.draft.fill(settings)
        self._strict = False
        self.alert.say("")
        self.lookout.follow(None)
        self._review()

    def open_path(self, path: Path) -> None:
        """Fill in the form that a file or folder is for. Several are taken one after another."""
        self._drops.add(path)
        self.alert.say("")
        self._show_state()

    def pick_toml(self) -> None:
        for path in Picker.experiment(self):
            self.open_path(Path(path))

    def showEvent(self, event: QShowEvent) -> None:
        self._review()

    def closeEvent(self, event: QCloseEvent) -> None:
        self._pause.stop()
        for errands in self.findChildren(Errands):
            errands.cancel()

    def _pick_corpus(self) -> None:
        for path in Picker.folder(self, "Choose a folder of recordings"):
            self.open_path(Path(path))

    def _take(self, guess: Guess) -> None:
        # Plain text that is dropped on a form of imported systems is one more of them.
        if "text" in guess.settings and not guess.whole and self.draft.kind is Kind.IMPORTED:
            guess = Guess(Kind.IMPORTED, {"outputs": guess.settings["text"]})
        self._show_kind(guess.kind)
        self.draft.take(guess)
        self._review()

    def _skip_faulty(self) -> None:
        self.form.change({"corpus.skip_faulty": True})
        self._review()

    def _show_kind(self, kind: Kind) -> None:
        self.kinds.buttons[kind].setChecked(True)
        self._turn_to_kind()

    def _turn_to_kind(self) -> None:
        self._stack.setCurrentWidget(self.draft)
        self.corpus.setVisible(self.draft.kind is Kind.ACOUSTIC)
        self._strict = False
        self._note_edit()

    def _note_edit(self) -> None:
        self._refusal = []
        self.notice.say("")
        self._pause.start()

    def _look_again(self) -> None:
        self._refusal = []
        self.lookout.look_again()

    def _review(self) -> None:
        self._pause.stop()
        self.lookout.follow(self.draft.files())
        self._show_state()

    def _show_state(self) -> list[AnyExperiment]:
        """Show the problems and the estimate. Returns the experiments, if they are sound."""
        try:
            experiments, problems = self.draft.experiments(), []
        except InputError as error:
            lines = str(error).split("\n")
            experiments, problems = [], [x for x in lines if self._strict or not x.endswith(_BLANK)]
        outlook = self.lookout.outlook
        if homeless := self.draft.show_state([*problems, *(self._refusal or outlook.errors)]):
            self.alert.say("\n".join(homeless))
        busy = self.lookout.registering or self._drops.busy or self.lookout.errands.busy
        self.state.setText(prospect(experiments, outlook, len(self.form.problems()), busy))
        self.footer.offer(len(experiments), self.lookout.registering)
        return experiments

    def _insist(self) -> list[AnyExperiment]:
        self._strict, self._refusal = True, []
        self.alert.say("")
        self._review()
        if not (experiments := self._show_state()):
            self._refuse("")
        return experiments

    def _start(self) -> None:
        def wake(run_ids: list[str]) -> None:
            self._background.run(
                partial(requests.resume, self._workspace, *run_ids),
                lambda _: self._accept(run_ids[0]),
                lambda error: self._refuse(describe_error(error)),
            )

        if self.lookout.registering:
            self.lookout.give_up()
            self._set_starting(False)
        elif experiments := self._insist():
            self._set_starting(True)
            self.lookout.register(experiments, wake, self._refuse)

    def _accept(self, run_id: str) -> None:
        self._set_starting(False)
        self.submitted.emit(run_id)

    def _refuse(self, cause: str) -> None:
        self._refusal = cause.splitlines()
        self._set_starting(False)
        self.refused.emit()
        self.draft.scroll_to_first_problem()

    def _set_starting(self, starting: bool) -> None:
        self.lookout.registering = starting
        # Without this the focus would wander to whatever is still enabled.
        self.draft.setFocus()
        for widget in (self.form, self._header):
            widget.setEnabled(not starting)
        self._review()

    def _save(self) -> None:
        def tell(paths: list[Path]) -> None:
            rest = f", and {len(paths) - 1} more for the sweep" if paths[1:] else ""
            self.notice.say(f"Saved {paths[0]}{rest}. Open it here, or give it to hearwood run.")

        if (experiments := self._insist()) and (path := Picker.new_experiment(self)):
            self._background.run(
                partial(save_experiments, experiments, path),
                tell,
                lambda error: self.alert.say(describe_error(error)),
            )
