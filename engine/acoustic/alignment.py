"""Forced alignment. It scores only the few states alive in each frame."""

from dataclasses import dataclass

import numpy as np

from hearwood.engine.acoustic.dictionary import PAUSE, STATES_PER_PHONE
from hearwood.engine.acoustic.mixtures import Scorer, score_frame, square
from hearwood.engine.acoustic.model import AcousticModel
from hearwood.engine.arrays import Doubles, Floats, Ints, Records
from hearwood.engine.kernels import kernel, tight_kernel

# In acoustic log-likelihood. The wider beam is tried only if the narrower loses the way.
BEAMS = (100.0, 400.0)
_USUAL_ROOM = 2**21


@dataclass(frozen=True)
class Alignment:
    """The PHONE_ARCs that were spoken, and the (phones, 3) frames that their states lasted."""

    phones: Records
    durations: Ints
    likelihood: float

    @property
    def contexts(self) -> Ints:
        """Each frame's flat index in a model's table of contexts."""
        states = self.phones["context"][:, None] + np.arange(STATES_PER_PHONE, dtype=np.int32)
        return np.repeat(states.ravel(), self.durations.ravel())


def align(
    model: AcousticModel,
    graph: Records,
    features: Floats,
    beams: tuple[float, ...] = BEAMS,
    anything: Floats | None = None,
) -> Alignment | None:
    """Find the best path of (frames, dimensions) features through a transcript's graph, if any.

    `anything` gives each frame a least log-likelihood in pauses, which can then pass over speech.
    """
    if anything is None:
        anything = np.full(len(features), -np.inf, np.float32)
    if features.shape != (len(anything), model.mixtures.means.shape[1]):
        raise ValueError("the features do not fit the model")
    states = model.tying.ravel()[graph["context"][:, None] + np.arange(STATES_PER_PHONE)]
    reach = np.zeros(graph["target"].max() + 1, np.int32)
    reach[graph["source"]] = np.arange(1, len(graph) + 1)
    for beam in beams:
        # A step is a state entered: the step before, the frame, the arc, and a spare number.
        room = min(16 * len(features), _USUAL_ROOM) + len(features) + 3 * len(graph)
        last = _OUT_OF_ROOM
        while last == _OUT_OF_ROOM:
            steps = np.empty((room, 4), np.int32)
            last, likelihood = _viterbi(
                model.mixtures.scorer, graph, states, reach, features, anything, beam, steps
            )
            room *= 4
        if last >= 0:
            path = np.empty(len(features), np.int32)
            taken = steps[path[_trace_back(steps, last, path) :]]
            durations = np.diff(taken[:, 1], append=len(features)).astype(np.int32)
            phones = graph[taken[::STATES_PER_PHONE, 2]]
            return Alignment(phones, durations.reshape(-1, STATES_PER_PHONE), likelihood)
    return None


_OUT_OF_ROOM = -2


@kernel
def _viterbi(
    scorer: Scorer,
    graph: Records,
    states: Ints,
    reach: Ints,
    features: Floats,
    anything: Floats,
    beam: float,
    steps: Ints,
) -> tuple[int, float]:
    """Return the best path's last step, or -1, and its score.

    `reach` is one past the last arc that leaves each junction.
    """
    scores, traces = _filled(states.size, -np.inf), np.empty(states.size, np.int32)
    waiting, waiting_traces = _filled(len(reach), -np.inf), np.empty(len(reach), np.int32)
    likelihoods, scored_at = _filled(len(scorer.first), 0.0), _filled(len(scorer.first), -1.0)
    squared = np.empty(scorer.slopes.shape[1], np.float32)
    posteriors = np.empty(len(scorer.slopes), np.float32)
    waiting[graph[0]["source"]], waiting_traces[graph[0]["source"]] = 0, -1
    low, high, used, floor = 0, reach[graph[0]["source"]], 0, -np.inf
    for frame in range(len(features)):
        if used + 3 * (high - low) > len(steps):
            used = _forget_dead_steps(steps[:used], scores, traces, waiting, waiting_traces)
            if 2 * (used + 3 * (high - low)) > len(steps):
                return _OUT_OF_ROOM, 0.0
        square(features[frame], squared)
        best, oldest = -np.inf, high
        for arc in range(low, high):
            source = graph[arc]["source"]
            least = anything[frame] if graph[arc]["pron"] == PAUSE else -np.inf
            for k in range(2, -1, -1):
                here, state = 3 * arc + k, states[arc, k]
                entering = scores[here - 1] if k else waiting[source]
                score = max(entering, scores[here])
                if score <= floor:
                    scores[here] = -np.inf
                    continue
                if entering > scores[here]:
                    steps[used, 0] = traces[here - 1] if k else waiting_traces[source]
                    steps[used, 1], steps[used, 2], traces[here] = frame, arc, used
                    used += 1
                if scored_at[state] != frame:
                    likelihoods[state] = score_frame(scorer, state, squared, posteriors)
                    scored_at[state] = frame
                scores[here] = score + max(least, likelihoods[state])
                best, oldest = max(best, scores[here]), min(oldest, arc)
        floor = best - beam
        for arc in range(low, high):
            waiting[graph[arc]["source"]] = waiting[graph[arc]["target"]] = -np.inf
        low = oldest
        for arc in range(low, high):
            target = graph[arc]["target"]
            if scores[3 * arc + 2] > max(floor, waiting[target]):
                waiting[target], waiting_traces[target] = scores[3 * arc + 2], traces[3 * arc + 2]
                high = max(high, reach[target])
    end = graph[-1]["target"]
    return int(waiting_traces[end]) if waiting[end] > -np.inf else -1, waiting[end]


@tight_kernel
def _forget_dead_steps(
    steps: Ints, scores: Doubles, traces: Ints, waiting: Doubles, waiting_traces: Ints
) -> int:
    """Close up the steps that a living path leads back to, renumber them, and count them."""
    for step in range(len(steps)):
        steps[step, 3] = -1
    for alive, held in (scores, traces), (waiting, waiting_traces):
        for i in range(len(held)):
            step = held[i] if alive[i] > -np.inf else -1
            while step >= 0 and steps[step, 3] < 0:
                steps[step, 3], step = 0, steps[step, 0]
    kept = 0
    for step in range(len(steps)):
        if steps[step, 3] == 0:
            before, steps[step, 3] = steps[step, 0], kept
            steps[kept, 0] = steps[before, 3] if before >= 0 else -1
            steps[kept, 1], steps[kept, 2] = steps[step, 1], steps[step, 2]
            kept += 1
    for alive, held in (scores, traces), (waiting, waiting_traces):
        for i in range(len(held)):
            if alive[i] > -np.inf and held[i] >= 0:
                held[i] = steps[held[i], 3]
    return kept


@kernel
def _filled(size: int, value: float) -> Doubles:
    array = np.empty(size)
    for i in range(size):
        array[i] = value
    return array


@tight_kernel
def _trace_back(steps: Ints, last: int, path: Ints) -> int:
    """Fill the end of `path` with the steps that led to `last`; return where they begin."""
    start = len(path)
    while last >= 0:
        start -= 1
        path[start], last = last, steps[last, 0]
    return start
