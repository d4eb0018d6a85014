"""Transcribing for the window, in a process of its own, since it loads Numba."""

from collections.abc import Sequence
from pathlib import Path

from hearwood.engine.comparison.recording import audio_under
from hearwood.engine.errors import InputError
from hearwood.engine.hypotheses import Hypothesis
from hearwood.engine.kernels import watch_compilation
from hearwood.engine.recognition.recordings import check_recording
from hearwood.recogniser import Recogniser, Report


def transcribe(file: Path, paths: Sequence[Path], report: Report) -> dict[Path, Hypothesis | str]:
    """Take recordings and folders of them. Return each one's words, or why it cannot be read."""
    if not file.is_file():
        raise InputError(f"{file}: the run's recogniser is missing; run the experiment again")
    audio = [each for path in paths for each in (path.is_dir() and audio_under(path)) or [path]]
    found: dict[Path, Hypothesis | str] = {}
    for path in audio:
        try:
            if path.is_dir():
                raise InputError(f"{path}: this folder holds no recordings")
            check_recording(path)
        except InputError as error:
            found[path] = str(error)
    if sound := [path for path in audio if path not in found]:
        with watch_compilation(lambda _: report("Compiling (first time only)", 0)):
            heard = Recogniser(file, progress=report).transcribe_all(sound)
            found.update(zip(sound, heard, strict=True))
    return found
