"""A folder for tuning: references, and the same systems under the same names."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from hearwood.engine.errors import InputError
from hearwood.engine.formats.matching import some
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
    if len(paths) == 1 and is_nbest(folder):
        found = [folder]
    else:
        found = [_namesake(folder, _own_name(path, paths)) for path in paths]
    owners = dict(zip(found, paths, strict=True))
    for path, other in zip(paths, found, strict=True):
        if path.exists() and path.samefile(other):
            raise InputError(f"{path}: this is also the dev set. Tune on other recordings.")
        if other == reference:
            raise InputError(f"{path}: these are references. Leave them out of the systems.")
        if owners[other] != path:
            raise InputError(f"{other} would stand for both {path} and {owners[other]}")
    return reference, found


def _own_name(path: Path, paths: Sequence[Path]) -> Path:
    """Systems whose files have one name, such as a/text and b/text, keep their folders."""
    ends = (path.parts[-depth:] for depth in range(1, len(path.parts) + 1))
    others = [each.parts for each in paths if each != path]
    return Path(*next(end for end in ends if all(own[-len(end) :] != end for own in others)))


def _namesake(folder: Path, name: Path) -> Path:
    if (exact := folder / name).exists():
        return exact
    present = sorted(exact.parent.glob("[!.]*"))
    alike = [each for each in present if stem(each).lower() == stem(name).lower()]
    if len(alike) > 1:
        raise InputError(f"{exact}: no such file, and {alike[0]} or {alike[1]} could stand for it")
    if not alike:
        raise InputError(
            f"{exact}: no such file. Tuning needs ref.txt and each system under its own name, "
            f"and the folder has {some([each.name for each in present]) or 'nothing'}"
        )
    return alike[0]
