"""NeMo's and Lhotse's manifests, in JSON lines."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hearwood.engine.corpus.discovery import MANIFESTS, beside
from hearwood.engine.corpus.listing import Entry, Line, Listing, filled_lines, seconds_of
from hearwood.engine.corpus.marks import spoken_words
from hearwood.engine.corpus.naming import unspaced
from hearwood.engine.corpus.pipes import file_of_command
from hearwood.engine.corpus.problems import Fault
from hearwood.engine.corpus.rows import list_rows
from hearwood.engine.errors import InputError
from hearwood.engine.formats.names import ending

_Object = dict[str, Any]


def list_manifest(path: Path) -> Listing | None:
    """List NeMo's manifest, or Lhotse's cuts or supervisions. None for any other layout."""
    if ending(path) not in MANIFESTS or path.is_dir():
        return None
    listing = Listing("NeMo manifest")
    rows = list(_objects(path, listing))
    keys = rows[0][1] if rows else {}
    if "sources" in keys:
        raise InputError(f"{path}: these are Lhotse's recordings; give its supervisions or cuts")
    if "recording_id" in keys and "audio_filepath" not in keys:
        twin = beside(path, path.name.replace("supervisions", "recordings"))
        if twin == path or not twin.exists():
            raise InputError(
                f"{path}: Lhotse's supervisions need their recordings file beside them"
            )
        recordings = {str(each.get("id")): each for _, each in _objects(twin, listing)}
        rows = [
            (line, {"recording": recordings.get(str(x.get("recording_id"))), "supervisions": [x]})
            for line, x in rows
        ]
    elif "supervisions" not in keys:
        return list_rows(listing, rows)
    listing.layout = "Lhotse manifest"
    for line, cut in rows:
        try:
            for each in cut["supervisions"]:
                if each.get("text") is None:
                    listing.complain(f"{line}: {each['id']} has no text", Fault.NO_TRANSCRIPT)
                else:
                    listing.entries.append(_entry(listing, line, cut, each))
        except ValueError as error:
            listing.complain(f"{line}: {error}", Fault.BAD_AUDIO)
        except (LookupError, TypeError, AttributeError):
            listing.complain(f"{line}: not a supervision or a plain cut with its recording")
    return listing


def _objects(path: Path, listing: Listing) -> Iterator[tuple[Line, _Object]]:
    lines = list(filled_lines(path))
    if lines and lines[0].text.startswith("["):
        # One array over many lines is numbered by its items.
        whole = _parsed("\n".join(line.text for line in lines))
        if not isinstance(whole, list):
            raise InputError(f"{path}: not valid JSON")
        values = [(Line(path, number, ""), each) for number, each in enumerate(whole, 1)]
    else:
        values = [(line, _parsed(line.text)) for line in lines]
    for line, value in values:
        if isinstance(value, dict):
            yield line, value
        else:
            listing.complain(f"{line}: expected one JSON object, from {{ to }}")


def _parsed(text: str) -> object:
    try:
        value = json.loads(text)
        # Half of a surrogate pair is valid JSON, but no text.
        if "\\ud" in text.lower():
            json.dumps(value, ensure_ascii=False).encode()
        return value
    except (ValueError, RecursionError):
        return None


def _entry(listing: Listing, line: Line, cut: _Object, supervision: _Object) -> Entry:
    recording, wanted = cut["recording"], supervision.get("channel", 0)
    if recording is None:
        raise ValueError(f"the recordings file lacks {supervision.get('recording_id')}")
    if recording.get("transforms"):
        raise ValueError("Lhotse's transforms are not applied; write the audio to files")
    channels = wanted if isinstance(wanted, list) else [wanted]
    source = [each for each in recording["sources"] if channels[0] in each["channels"]][:1][0]
    file, channel = source["source"], None
    if source["type"] == "command":
        file, channel = file_of_command(file)
    elif source["type"] != "file":
        raise ValueError(f"only files are read, not a source of type {source['type']}")
    if channel is None and len(channels) == 1 and len(source["channels"]) > 1:
        channel = source["channels"].index(channels[0])
    start = seconds_of(cut.get("start", 0)) + seconds_of(supervision["start"])
    span = start, start + seconds_of(supervision["duration"])
    name, speaker = str(supervision["id"]), str(supervision.get("speaker") or "")
    audio, words = listing.locate(file, line.path.parent), spoken_words(supervision["text"])
    return Entry(unspaced(name), listing.speaker(speaker), audio, words, line, span, channel)
