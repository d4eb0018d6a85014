"""Which channels of a recording are kept apart, and under which names."""

from collections import defaultdict
from collections.abc import Sequence

from hearwood.engine.formats.names import loose
from hearwood.engine.formats.transcript import Transcript


def track_names(transcripts: Sequence[Transcript]) -> list[dict[tuple[str, str], str]]:
    """Return, for each transcript, a name for each (recording, channel) that all would use.

    A recording's channels are one track, unless some input has several and none has them mixed.
    """
    tracks = [{(s.recording, s.channel) for s in each.segments} for each in transcripts]
    channels = defaultdict(set)
    for number, own in enumerate(tracks):
        for recording, channel in own:
            if channel:
                channels[number, loose(recording)].add(channel.lower())
    if stereo := {recording for (_, recording), own in channels.items() if len(own) > 1}:
        segments = (segment for each in transcripts for segment in each.segments)
        stereo -= {loose(s.recording or s.id) for s in segments if not s.channel}
    return [_named(own, stereo) for own in tracks]


def _named(tracks: set[tuple[str, str]], stereo: set[str]) -> dict[tuple[str, str], str]:
    from_zero = any(channel == "0" for _, channel in tracks)
    letters = dict(zip("01" if from_zero else "12", "ab", strict=True))
    return {
        (recording, channel): f"{recording}-{letters.get(channel, channel.lower())}"
        if loose(recording) in stereo
        else recording
        for recording, channel in tracks
    }
