"""Beam search for the likeliest graphones of many words at once."""

import numpy as np

from hearwood.engine.arrays import Flags, Floats, Ints, Longs, offsets_of
from hearwood.engine.kernels import tight_kernel
from hearwood.engine.language.ngram import END, NgramModel

_BEAM_SIZE = 12
_BEAM_WIDTH = 8.0  # in natural logarithms


def best_graphones(model: NgramModel, first: Ints, count: Ints, sounding: Flags) -> Ints:
    """Return the best path that is not all silent, for each of some words of one length.

    A word's letter may be any of `count` graphones, from `first` on. These two and the result are
    (words, letters). `sounding` says which of the model's graphones have phones.
    """
    sounding_before = offsets_of(sounding)
    can_sound = sounding_before[first + count] > sounding_before[first]
    if not can_sound.any(axis=1).all():
        raise ValueError("Every word needs a letter that can be sounded.")
    words, length = first.shape
    last_chance = length - 1 - can_sound[:, ::-1].argmax(axis=1)

    # The paths in all the beams, word after word.
    word, states = np.arange(words), np.full(words, model.start, np.int32)
    scores, heard = np.zeros(words, np.float32), np.zeros(words, np.bool_)
    trail = []
    for place in range(length):
        choices = count[word, place]
        offsets = offsets_of(choices)
        parents = np.repeat(np.arange(len(word)), choices)
        graphones = np.arange(len(parents)) + (first[word, place] - offsets[:-1])[parents]
        logp, states = model.score(states[parents], graphones.astype(np.int32))
        word, scores = word[parents], scores[parents] + logp
        heard = heard[parents] | sounding[graphones]
        mute = np.flatnonzero(~heard)
        scores[mute[last_chance[word[mute]] == place]] = -np.inf
        kept = np.empty(words * _BEAM_SIZE, np.int64)
        bounds = np.searchsorted(word, np.arange(words + 1))
        kept = kept[: _prune(bounds, scores, states, heard, _BEAM_SIZE, _BEAM_WIDTH, kept)]
        word, states, scores, heard = word[kept], states[kept], scores[kept], heard[kept]
        trail.append((parents[kept], graphones[kept]))

    scores += model.score(states, np.full(len(states), END, np.int32))[0]
    paths = np.lexsort((-scores, word))[np.searchsorted(word, np.arange(words))]
    best = np.empty((words, length), np.int32)
    for place, (parents, graphones) in reversed(list(enumerate(trail))):
        best[:, place], paths = graphones[paths], parents[paths]
    return best


@tight_kernel
def _prune(
    bounds: Longs, scores: Floats, states: Ints, heard: Flags, size: int, width: float, kept: Longs
) -> int:
    """List each word's best paths in `kept`, one for each future, and return how many in all."""
    end = 0
    for word in range(len(bounds) - 1):
        begin, floor = end, -np.inf
        for path in range(bounds[word], bounds[word + 1]):
            if scores[path] - width > floor:
                floor = scores[path] - width
        for path in range(bounds[word], bounds[word + 1]):
            if scores[path] < floor:
                continue
            # The path must beat one with the same future or, in a full beam, the worst.
            place = begin
            while place < end and (
                states[kept[place]] != states[path] or heard[kept[place]] != heard[path]
            ):
                place += 1
            if place == begin + size:
                place -= 1
            if place == end:
                end += 1
            elif scores[path] <= scores[kept[place]]:
                continue
            while place > begin and scores[kept[place - 1]] < scores[path]:
                kept[place] = kept[place - 1]
                place -= 1
            kept[place] = path
    return end
