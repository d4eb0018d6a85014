"""Reading and checking all that imported systems name, before they join the queue."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from hearwood.engine.combination.systems import DevSet
from hearwood.engine.errors import InputError
from hearwood.engine.formats.dev_folder import dev_files
from hearwood.engine.formats.matching import match
from hearwood.engine.formats.names import stem
from hearwood.engine.formats.reading import Source, read_transcripts
from hearwood.engine.formats.stored import as_json
from hearwood.engine.formats.transcript import Transcript
from hearwood.engine.imported import stored
from hearwood.engine.imported.advice import in_settings
from hearwood.engine.imported.settings import ImportedSystems
from hearwood.engine.scoring.normalisation import Normalisation, read_equivalents
from hearwood.engine.scoring.results import ScoringOptions
from hearwood.engine.textfiles import file_digest
from hearwood.storage.artefacts import fingerprint
from hearwood.storage.runs import Kind, Run, Status
from hearwood.storage.workspace import Workspace

_IDS = {"detect": None, "yes": True, "no": False}


@dataclass(frozen=True)
class System:
    """The transcript's name is its title. `origin` is the file that it came from, if any."""

    transcript: Transcript
    origin: Path | None
    digest: str

    @property
    def has_lists(self) -> bool:
        return any(segment.heard.nbest for segment in self.transcript.segments)


@dataclass(frozen=True)
class Systems:
    """Checked settings, with the systems of its outputs and then those of its runs."""

    experiment: ImportedSystems
    reference: Transcript
    systems: Sequence[System]
    options: ScoringOptions
    dev: DevSet | None
    digest: str  # of all but the systems

    @property
    def run_id(self) -> str:
        return fingerprint(self.digest, sorted(each.digest for each in self.systems))[:12]

    @property
    def name(self) -> str:
        settings, titles = self.experiment, [each.transcript.name for each in self.systems]
        name = " + ".join(titles) if len(titles) < 4 else f"{len(titles)} systems"
        steps = [
            "rescored" if settings.rescoring else "",
            settings.combination.method if settings.combination else "",
        ]
        return settings.name or ", ".join([name[:170], *filter(None, steps)])

    def apart(self) -> list[ImportedSystems]:
        """Return settings for each system as a run of its own, or none if they make one run."""
        settings = self.experiment
        if settings.combination or len(self.systems) == 1:
            return []
        sources: list[dict[str, object]] = [{"outputs": (p,), "runs": ()} for p in settings.outputs]
        sources += [{"outputs": (), "runs": (run_id,)} for run_id in settings.runs]
        lead = f"{settings.name}: " if settings.name else ""
        return [
            settings.model_copy(update={**source, "name": f"{lead}{each.transcript.name}"[:200]})
            for source, each in zip(sources, self.systems, strict=True)
        ]


def read_systems(workspace: Workspace, settings: ImportedSystems) -> Systems:
    """Each line of an InputError is led by its setting."""
    _check_choices(settings)
    with _blaming("runs"):
        runs = [_finished(workspace, run_id) for run_id in settings.runs]
    reference, systems = _read_transcripts(workspace, settings, runs)
    normalisation = settings.normalisation
    with _blaming("normalisation.equivalents"):
        groups = read_equivalents(normalisation.equivalents) if normalisation.equivalents else ()
    options = ScoringOptions(
        Normalisation(**normalisation.model_dump(exclude={"equivalents"}), equivalents=groups),
        **settings.scoring.model_dump(exclude={"ids"}),
    )
    parts: list[object] = [_digest(reference), repr(options), str(settings.audio), None, None]
    dev = None
    if combination := settings.combination:
        with _blaming("combination.dev"):
            if combination.dev:
                dev = _read_dev(combination.dev, systems, settings)
                _check_unlike(dev.reference, reference)
        tuning = dev and sorted(map(_digest, [dev.reference, *dev.systems]))
        parts[-2] = combination.method, tuning
    if rescoring := settings.rescoring:
        with _blaming("rescoring.model"):
            _check_lists(systems, settings)
            model = file_digest(rescoring.model)
        with _blaming("rescoring.dev"):
            parts[-1] = model, rescoring.dev and _digest_of_lists(rescoring.dev, reference)
    return Systems(settings, reference, systems, options, dev, fingerprint(parts))


def _check_choices(settings: ImportedSystems) -> None:
    count, problems = len(settings.outputs) + len(settings.runs), []
    if not (settings.reference or settings.runs):
        problems.append("reference: this setting is required")
    if not count:
        problems.append("outputs: give at least one system's output")
    elif count < 2 and settings.combination:
        problems.append("outputs: a combination needs at least two systems")
    if settings.audio and not settings.audio.is_dir():
        problems.append(f"audio: {settings.audio}: no such folder")
    if problems:
        raise InputError("\n".join(problems))


def _finished(workspace: Workspace, run_id: str) -> Run:
    run = next((each for each in workspace.runs.all() if each.id == run_id), None)
    if run is None:
        raise InputError(f"there is no run {run_id} in this workspace; it may have been deleted")
    if run.kind is Kind.LANGUAGE:
        raise InputError(f"{run.name} is a language model, and has no transcripts")
    if run.status is not Status.FINISHED:
        raise InputError(f"{run.name} has not finished")
    return run


def _read_transcripts(
    workspace: Workspace, settings: ImportedSystems, runs: Sequence[Run]
) -> tuple[Transcript, list[System]]:
    sources: list[Source] = [
        settings.reference or stored.reference_in(workspace.run_folder(runs[0].id)),
        *settings.outputs,
        *(stored.system_in(workspace.run_folder(run.id), run.name) for run in runs),
    ]
    try:
        reference, *heard = read_transcripts(sources, _IDS[settings.scoring.ids], True)
        if not any(segment.heard.words for segment in reference.segments):
            raise InputError(f"{reference.name}: there are no words to score against")
        for system in heard:
            match([reference, system], settings.scoring.whole)
    except InputError as error:
        own = str(error).startswith(str(settings.reference))
        raise InputError(
            f"{'reference' if own else 'outputs'}: {in_settings(str(error))}"
        ) from None
    titles = _distinct([*_titles(settings.outputs), *(run.name for run in runs)])
    origins = [*settings.outputs, *map(_origin, runs)]
    return reference, [
        System(replace(each, name=title), origin, _digest(each))
        for each, title, origin in zip(heard, titles, origins, strict=True)
    ]


def _origin(run: Run) -> Path | None:
    outputs = run.settings.get("outputs", ())
    return Path(outputs[0]) if len(outputs) == 1 and not run.settings["runs"] else None


def _titles(paths: Sequence[Path]) -> list[str]:
    """Name files by their stems, and by their folders too where that tells them apart."""
    stems = Counter(map(stem, paths))
    return [stem(p) if stems[stem(p)] == 1 else f"{p.parent.name}/{p.name}" for p in paths]


def _distinct(titles: Sequence[str]) -> list[str]:
    counts = Counter(titles)
    return [t if counts[t] == 1 else f"{t} #{number}" for number, t in enumerate(titles, 1)]


def _read_dev(folder: Path, systems: Sequence[System], settings: ImportedSystems) -> DevSet:
    # A system that came from no file goes by its run's name.
    paths = [each.origin or Path(each.transcript.name) for each in systems]
    reference, others = dev_files(folder, paths)
    said, *heard = read_transcripts([reference, *others], _IDS[settings.scoring.ids], True)
    return DevSet(said, heard)


def _check_unlike(dev: Transcript, test: Transcript) -> None:
    if dev.texts() == test.texts():
        raise InputError(f"{dev.name}: this is the test set. Tune on other recordings.")


def _check_lists(systems: Sequence[System], settings: ImportedSystems) -> None:
    without = [each.transcript.name for each in systems if not each.has_lists]
    combination = settings.combination
    # The learned method has its own use for a model.
    useful = combination and (combination.method == "learned" or len(without) < len(systems))
    if without and not useful:
        raise InputError(
            f"{without[0]} has no N-best lists to rescore. For a trained run, give its "
            "experiment a forest, which rescores its lattices."
        )


def _digest(transcript: Transcript) -> str:
    return fingerprint(as_json(replace(transcript, name="", notes=())))


def _digest_of_lists(folder: Path, reference: Transcript) -> str:
    if not (folder / "ref.txt").is_file():
        raise InputError(f"{folder}: expected a folder with N-best lists and a ref.txt")
    _check_unlike(read_transcripts([folder / "ref.txt"], ids=True)[0], reference)
    return fingerprint([file_digest(p) for p in sorted(folder.rglob("*")) if p.is_file()])


@contextmanager
def _blaming(setting: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        lines = (f"{setting}: {line}" for line in in_settings(str(error)).splitlines())
        raise InputError("\n".join(lines)) from None
