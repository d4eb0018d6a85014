"""A finished run's reference and result, as transcripts that can be scored and combined again."""

import math
from dataclasses import replace
from pathlib import Path

from hearwood.engine.comparison.outputs import Outputs
from hearwood.engine.formats.reading import read_transcripts
from hearwood.engine.formats.transcript import Segment, Transcript
from hearwood.engine.hypotheses import Hypothesis

# The files in an imported run's folder. The first two are as read, before any normalisation.
REFERENCE, SYSTEM, SCORE = "reference.json", "system.json", "score.json"


def system_in(folder: Path, name: str) -> Transcript:
    if (folder / SYSTEM).exists():
        return replace(read_transcripts([folder / SYSTEM])[0], name=name, notes=())
    outputs = Outputs(folder)
    ids = outputs.listing.ids
    segments = (Segment(outputs.hypothesis(outputs.result, n), key) for n, key in enumerate(ids))
    return Transcript(name, "run", tuple(segments))


def reference_in(folder: Path) -> Transcript:
    if (folder / REFERENCE).exists():
        return read_transcripts([folder / REFERENCE], first_is_reference=True)[0]
    outputs = Outputs(folder)
    listing, segments = outputs.listing, []
    scored = outputs.score(outputs.result).utterances
    places = zip(scored, listing.audio, listing.spans, listing.channels.tolist(), strict=True)
    for each, audio, (start, end), number in places:
        channel = str(number + 1) if number >= 0 else ""
        segment = Segment(Hypothesis(each.reference), each.id, "", channel, each.speaker)
        if not math.isnan(start):
            segment = replace(segment, recording=Path(audio).stem, span=(float(start), float(end)))
        segments.append(segment)
    return Transcript("the test set", "run", tuple(segments))


def audio_in(folder: Path) -> dict[str, Path]:
    """Return the recordings that a run knows: whole ones by id, and the others by their stems."""
    listing = Outputs(folder).listing
    places = zip(listing.ids, listing.audio, listing.spans[:, 0].tolist(), strict=True)
    return {
        key if math.isnan(start) else Path(audio).stem: Path(audio)
        for key, audio, start in places
        if audio
    }
