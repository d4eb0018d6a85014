"""What models see of speech: a linear map of nine neighbouring frames of cepstra."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hearwood.engine.acoustic.mfcc import CEPSTRA
from hearwood.engine.acoustic.speech import Shard, Speech
from hearwood.engine.arrays import Floats
from hearwood.engine.workers import Memo, shared

REACH = 4
SPLICED = (2 * REACH + 1) * CEPSTRA
_CACHE_BYTES = 320 * 2**20


def delta_projection() -> Floats:
    """Return the (SPLICED, 3 × CEPSTRA) map to cepstra with their first and second differences."""
    # First differences over seven frames suit unseen speakers better than over the usual five.
    wide, narrow = np.arange(-3, 4) / 28, np.arange(-2, 3) / 10
    taps = [np.eye(2 * REACH + 1)[REACH], np.pad(wide, 1), np.convolve(narrow, narrow)]
    return np.kron(np.transpose(taps), np.eye(CEPSTRA)).astype(np.float32)


@shared
class Features:
    """A view of speech through a (SPLICED, dimensions) projection.

    `transforms`, if given, holds a (dimensions + 1, dimensions) affine map for each speaker, which
    follows the projection. With `cache`, shards stay in memory up to a fixed budget, unless
    that would hold too little of the speech to matter.
    """

    def __init__(
        self,
        speech: Speech,
        projection: Floats,
        transforms: Floats | None = None,
        cache: bool = True,
    ) -> None:
        self.speech, self.projection, self.transforms = speech, projection, transforms
        self.dimensions: int = projection.shape[1]
        self._cache = Memo[Shard, Floats]()
        sizes = np.cumsum([shard.frames * self.dimensions * 4 for shard in speech.shards])
        room = _CACHE_BYTES * (cache and sizes.max(initial=0) < 2 * _CACHE_BYTES)
        self._cacheable = set(speech.shards[: np.searchsorted(sizes, room)])

    def read(self, shard: Shard) -> Floats:
        """Return a shard's (frames, dimensions) features."""
        if shard in self._cache:
            return self._cache[shard]
        values = np.empty((shard.frames, self.dimensions), np.float32)
        for speaker, (start, end), spliced in zip(
            shard.speakers, pairwise(shard.first), splice(self.speech, shard), strict=True
        ):
            values[start:end] = spliced @ self.projection
            if self.transforms is not None:
                transform = self.transforms[speaker]
                values[start:end] = values[start:end] @ transform[:-1] + transform[-1]
        if shard in self._cacheable:
            self._cache[shard] = values
        return values

    def utterances(self, shard: Shard) -> list[Floats]:
        """Return the features of each of a shard's utterances. A silent one has no frames."""
        parts = np.split(self.read(shard), shard.first[1:-1])
        silent = self.speech.silent[shard.places]
        return [each[:0] if mute else each for each, mute in zip(parts, silent, strict=True)]

    def of(self, speech: Speech, cache: bool = False) -> "Features":
        """Return the same view of a selection from this speech."""
        return Features(speech, self.projection, self.transforms, cache)


def splice(speech: Speech, shard: Shard) -> Iterator[Floats]:
    """Yield each utterance's (frames, SPLICED) windows of cepstra, less its speaker's mean."""
    for speaker, frames in zip(shard.speakers, shard.load().split(), strict=True):
        if not len(frames):
            yield np.empty((0, SPLICED), np.float32)
            continue
        rows = np.arange(-REACH, len(frames) + REACH)
        padded = frames.take(rows, axis=0, mode="clip") - speech.means[speaker]
        yield np.ascontiguousarray(sliding_window_view(padded.ravel(), SPLICED)[::CEPSTRA])
