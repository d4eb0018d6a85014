"""A folder for tuning: references, and the same systems under the same names."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from hearwood.engine.errors import InputError
from hearwood.engine.formats.names import stem
from hearwood.engine.formats.nbest import is_nbest
from hearwood.engine.formats.reading import Source


def dev_files(folder: Path, systems: Sequence[Source]) -> tuple[Path, list[Path]]:
    """Find a folder's references, and each system's namesake in it, whatever its ending."""
    paths = [Path(each).absolute() for each in systems if isinstance(each, str | PathLike)]
    if len(paths) < len(systems):
        raise InputError("Systems that are not files need `tune` as a (reference, systems) pair.")
    if not folder.is_dir():
        raise InputError(f"{folder}: tuning needs a folder with ref.txt and the same systems")
    reference = _namesake(folder, Path("ref.txt"))
    # Systems whose files have one name, such as a/text and b/text, are told apart by their folders.
    depth = next(
        (n for n in range(1, 9) if len({p.parts[-n:] for p in paths}) == len(set(paths))), 1
    )
    if len(paths) == 1 and is_nbest(folder):
        found = [folder]
    else:
        found = [_namesake(folder, Path(*path.parts[-depth:])) for path in paths]
    for path, other in zip(paths, found, strict=True):
        if path.exists() and path.samefile(other):
            raise InputError(f"{path}: this is also the dev set. Tune on other recordings.")
    return reference, found


def _namesake(folder: Path, name: Path) -> Path:
    if (exact := folder / name).exists():
        return exact
    alike = [
        each for each in sorted(exact.parent.glob("*")) if stem(each).lower() == stem(name).lower()
    ]
    if len(alike) != 1:
        raise InputError(
            f"{exact}: no such file. tuning needs ref.txt and each system under its own name."
        )
    return alike[0]
