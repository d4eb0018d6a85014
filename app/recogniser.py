"""A finished run at work on new recordings."""

import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

from hearwood.engine.errors import InputError
from hearwood.engine.experiment.report import RECOGNISER
from hearwood.engine.forest.files import load_model
from hearwood.engine.hypotheses import Hypothesis
from hearwood.engine.progress import Progress
from hearwood.engine.recognition import recogniser as stored
from hearwood.engine.recognition.forced import Aligner, TimedTranscript
from hearwood.engine.recognition.recordings import Excerpt
from hearwood.engine.recognition.transcription import Transcriber
from hearwood.engine.workers import local_workers
from hearwood.storage.artefacts import written_whole
from hearwood.storage.runs import Kind, Run, Status
from hearwood.storage.workspace import Workspace

Transcribed = tuple[str | Path | Excerpt, str | Sequence[str]]
Report = Callable[[str, float], None]


class Recogniser:
    """Opens a finished run, by its record, id or name, or a file that `export` wrote.

    `lm` names a language model that rescores the lattices, in place of the run's own models.
    `acoustics` names another run, whose first member rescores them. `progress` gets a stage and
    the share done.
    """

    def __init__(
        self,
        run: Run | str | Path,
        workspace: str | Path | None = None,
        *,
        lm: str | Path | None = None,
        acoustics: Run | str | Path | None = None,
        jobs: int | None = None,
        progress: Report = lambda stage, done: None,
    ) -> None:
        self._file = _file_of(run, workspace)
        self._parts = stored.Recogniser.load(self._file)
        self._lm = load_model(Path(lm)) if lm else None
        self._acoustics = other = (
            stored.Recogniser.load(_file_of(acoustics, workspace)) if acoustics else None
        )
        mine = self._parts.rate, self._parts.dictionary.phones
        if other and (other.rate, other.dictionary.phones) != mine:
            raise InputError("acoustics: that run has another sample rate or other phones")
        self._jobs, self._progress = jobs, progress

    def transcribe(self, audio: str | Path) -> Hypothesis:
        """Return a recording's words, with `times` in seconds and `confidences`."""
        [heard] = self.transcribe_all([audio])
        return heard

    def transcribe_all(self, audio: Iterable[str | Path]) -> Iterator[Hypothesis]:
        """Yield the words of each recording in turn.

        For short ones this beats `transcribe`: those of one voice are adapted to together.
        """
        with local_workers(self._jobs, Progress(self._progress)) as workers:
            yield from self._transcriber.transcribe([*map(Path, audio)], workers)

    def align(self, audio: str | Path, text: str | Sequence[str]) -> TimedTranscript:
        """Return when each word of a known transcript is spoken, and each phone."""
        [found] = self.align_all([(audio, text)])
        if isinstance(found, InputError):
            raise found
        return found

    def align_all(self, pairs: Iterable[Transcribed]) -> Iterator[TimedTranscript | InputError]:
        """Yield the alignment of each recording with its text, or why there is none."""
        aligner = self._aligner

        def attempt(pair: Transcribed) -> TimedTranscript | InputError:
            audio, text = pair
            excerpt = audio if isinstance(audio, Excerpt) else Excerpt(Path(audio))
            try:
                return aligner.align(excerpt, text.split() if isinstance(text, str) else text)
            except InputError as error:
                return error

        with (
            local_workers(self._jobs, Progress(self._progress)) as workers,
            workers.progress.stage("Aligning", 1),
        ):
            yield from workers.map(attempt, list(pairs))

    def export(self, path: str | Path) -> None:
        """Write the recogniser as one file, which needs nothing but Hearwood."""
        path = Path(path)
        if path.is_dir():
            raise InputError(f"{path}: this is a folder; give the recogniser a file name")
        if path.exists() and path.stat().st_size:
            try:
                stored.Recogniser.load(path)
            except InputError:
                raise InputError(
                    f"{path}: this is not a recogniser, so it is not replaced"
                ) from None
        with written_whole(path) as scratch:
            shutil.copyfile(self._file, scratch)

    @cached_property
    def _transcriber(self) -> Transcriber:
        model, share = self._lm, 1.0
        if model is None and self._parts.forest_share:
            model, share = load_model(self._file), self._parts.forest_share
        return Transcriber(self._parts, model, share, self._acoustics)

    @cached_property
    def _aligner(self) -> Aligner:
        return Aligner(self._parts)


def _file_of(run: Run | str | Path, workspace: str | Path | None) -> Path:
    if isinstance(run, Run):
        if workspace is None and run.result:
            return _file_in(run, Path(run.result.get("hypotheses", "")).parent)
        run = run.id
    if Path(run).is_file():
        return Path(run)
    if workspace is not None and not Path(workspace).expanduser().is_dir():
        raise InputError(f"{workspace}: there is no such workspace")
    opened = Workspace(workspace)
    named = [each for each in opened.runs.all() if str(run) in (each.id, each.name)]
    finished = [each for each in named if each.status is Status.FINISHED]
    if not named:
        raise InputError(f"{run}: there is no such file, and no such run in {opened.folder}")
    if not finished:
        raise InputError(f"{run}: this run has not finished; it is {named[0].status}")
    if len(finished) > 1:
        ids = ", ".join(each.id for each in finished)
        raise InputError(f"{run}: several runs have this name; give one of their ids: {ids}")
    return _file_in(finished[0], opened.run_folder(finished[0].id))


def _file_in(run: Run, folder: Path) -> Path:
    if run.kind is not Kind.ACOUSTIC:
        raise InputError(f"{run.name}: only a run that was trained on speech has a recogniser")
    if not (file := folder / RECOGNISER).is_file():
        raise InputError(f"{file}: the run's recogniser is missing; run the experiment again")
    return file
