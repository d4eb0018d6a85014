"""Combining any recognisers' outputs into a better one."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from hearwood.engine.combination.members import Method, Pooling
from hearwood.engine.combination.rover import RoverSettings
from hearwood.engine.combination.systems import (
    Combined,
    CombiningOptions,
    DevSet,
    combine_transcripts,
)
from hearwood.engine.errors import InputError
from hearwood.engine.formats.dev_folder import dev_files as dev_files
from hearwood.engine.formats.reading import Source, read_transcripts
from hearwood.engine.progress import Progress
from hearwood.engine.scoring.normalisation import Normalisation


def combine(
    systems: Sequence[Source],
    method: str = Method.ROVER,
    *,
    tune: str | PathLike[str] | tuple[Source, Sequence[Source]] | None = None,
    lm: str | PathLike[str] | None = None,
    normalisation: Normalisation | None = None,
    alpha: float | None = None,
    null_confidence: float | None = None,
    confidence: str | None = None,
    scale: float | None = None,
    ids: bool | None = None,
    whole: bool = False,
    lattices: bool = False,
    progress: Progress | None = None,
) -> Combined:
    """Combine by "vote", "rover", "mbr" or "learned". See docs/combining.md.

    `tune` is a folder with a ref.txt and the same systems, or a (reference, systems) pair.
    """
    if isinstance(systems, str | PathLike):
        raise InputError("Give the systems to combine as a list.")
    weights = {"alpha": alpha, "null_confidence": null_confidence}
    given = {name: value for name, value in weights.items() if value is not None}
    try:
        chosen, pooling, rover = (
            Method(method),
            Pooling(confidence or Pooling.SUM),
            RoverSettings(**given),
        )
    except ValueError as error:
        raise InputError(str(error)) from None
    if (given or confidence) and chosen is not Method.ROVER:
        raise InputError("--alpha, --null-confidence and --confidence are for --method rover.")
    if scale is not None and (chosen is not Method.MBR or not 0 < scale <= 1000):
        raise InputError("--scale is for --method mbr, and should be above 0 and at most 1000.")
    if tune and (given or scale):
        raise InputError("--tune fits --alpha, --null-confidence and --scale; give it or them.")
    options = CombiningOptions(
        chosen, normalisation or Normalisation(), rover, pooling, scale or 1, whole, lattices
    )
    transcripts, dev, scorer = read_transcripts(systems, ids), None, None
    if tune:
        reference, others = tune if isinstance(tune, tuple) else dev_files(Path(tune), systems)
        said, *heard = read_transcripts([reference, *others], ids, first_is_reference=True)
        dev = DevSet(said, heard)
    if lm:
        from hearwood.engine.combination.modelled import row_scorer
        from hearwood.engine.forest.files import load_model

        scorer = row_scorer(load_model(Path(lm)))
    return combine_transcripts(transcripts, options, dev, scorer, progress)
