"""The one decoder: scores of states in, word lattices out."""

from collections.abc import Iterable
from dataclasses import dataclass
from queue import Empty, SimpleQueue

import numpy as np

from hearwood.engine.acoustic.dictionary import PAUSE
from hearwood.engine.acoustic.features import Features
from hearwood.engine.acoustic.mixtures import FRAMES_AT_ONCE
from hearwood.engine.acoustic.model import StateScorer
from hearwood.engine.acoustic.speech import Shard
from hearwood.engine.arrays import Floats, Ints, Records
from hearwood.engine.decoding import beam_search as search
from hearwood.engine.decoding.branches import Branches, empty_branches
from hearwood.engine.decoding.lattice import ARC, Lattice, Weights
from hearwood.engine.decoding.lexical_tree import LexicalTree
from hearwood.engine.decoding.links import prune_links, word_lattice
from hearwood.engine.decoding.segments import between_phones
from hearwood.engine.decoding.sites import PAUSE_SITE, build_sites
from hearwood.engine.language.ngram import END
from hearwood.engine.workers import Workers

# A new word is dearer to try than a new phone, so word ends get this share of the beam.
_WORD_BEAM_SHARE = 0.75
_LINKS = 2**20


@dataclass(frozen=True)
class Limits:
    """How much of the network is searched. Beams are in the language model's log units."""

    beam: float
    max_active: int
    lattice_beam: float


def usual_max_active(lexical: LexicalTree) -> int:
    """Return how many tokens a vocabulary needs. More mostly retell the same words."""
    return int(np.clip(25 * np.sqrt(len(lexical.dictionary.words)), 400, 6000))


class Decoder:
    """Searches with one model's tying of states. Any number of threads may share it."""

    def __init__(self, lexical: LexicalTree, tying: Ints, weights: Weights, limits: Limits) -> None:
        self._lexical, self._states = lexical, int(tying.max()) + 1
        self._sites = build_sites(lexical.tree, tying)
        self._pruning = search.Pruning(
            np.float32(1 / weights.lm_weight),
            np.float32(-weights.word_penalty),
            lexical.dictionary.pron_logp[PAUSE],
            np.float32(limits.beam),
            np.float32(limits.beam * _WORD_BEAM_SHARE),
            np.float32(limits.lattice_beam),
            limits.max_active,
        )
        self._idle: SimpleQueue[tuple[Branches, search.Beam]] = SimpleQueue()

    def recognise_shard(
        self, model: StateScorer, features: Features, shard: Shard, workers: Workers
    ) -> list[Lattice]:
        """Decode a shard's utterances. A silent one is not searched, and gets an empty lattice."""
        lattices = []
        for frames in features.utterances(shard):
            workers.pulse()
            lattices.append(self.recognise(model, frames))
        return lattices

    def recognise(self, model: StateScorer, frames: Floats) -> Lattice:
        """Return a lattice of (frames, dimensions) features, which any other model can rescore."""
        blocks = np.split(model.encode(frames), range(FRAMES_AT_ONCE, len(frames), FRAMES_AT_ONCE))
        lattice = self.decode(map(model.score, blocks), len(frames))
        return between_phones(lattice, self._lexical.dictionary)

    def decode(self, blocks: Iterable[Floats], frames: int) -> Lattice:
        """Search consecutive (frames, states) blocks of log-likelihoods, `frames` in all."""
        try:
            branches, beam = self._idle.get_nowait()
        except Empty:
            branches, beam = empty_branches(self._lexical), self._empty_beam()
        network = search.Network(self._lexical.tree, self._lexical.grammar, self._sites, branches)
        start = self._lexical.language_model.start
        beam.counts[:] = 0
        beam.counts[[search.EXITS, search.LINKS]] = 1
        beam.links[0], beam.exits[0] = (0, 0, 0, start, PAUSE, 0, 0), (start, PAUSE_SITE, 0, 0, 0)
        offsets, done = np.zeros(frames + 1), 0
        for scores in blocks:
            if scores.shape[1] != self._states or done + len(scores) > frames:
                raise ValueError(f"scores {scores.shape} do not fit {frames} × {self._states}")
            while len(scores):
                taken = search.search_frames(network, self._pruning, beam, scores, done, offsets)
                done, scores = done + taken, scores[taken:]
                if len(scores):
                    beam = self._with_room_for_links(beam)
        links = self._closed(beam, frames)
        lattice = np.empty(0, ARC)
        if links is not None:
            scale, width = float(self._pruning.acoustic_scale), float(self._pruning.lattice_beam)
            lattice = word_lattice(links, offsets, self._lexical, scale, width)
        self._idle.put((branches, beam))
        return lattice

    def _empty_beam(self) -> search.Beam:
        tokens = 4 * self._pruning.max_active + 8000
        return search.Beam(
            np.empty(tokens, search.TOKEN),
            np.empty(tokens + 1, search.EXIT),
            np.empty(4 * tokens, search.LINK),
            np.empty(_LINKS + 8 * tokens, search.LINK),
            np.empty(1 << (2 * tokens).bit_length(), np.int32),
            np.zeros(5, np.int64),
            np.empty(self._states, np.float32),
            np.empty(len(self._sites.second), np.float32),
            np.empty(256, np.int32),
            np.zeros(1, np.float32),
        )

    def _with_room_for_links(self, beam: search.Beam) -> search.Beam:
        """Forget the links that no live token can use, so that long utterances fit."""
        tokens = beam.tokens[: beam.counts[search.TOKENS]]
        held = [tokens[f"link_{state}"] for state in "abc"]
        alive = np.concatenate([[0], *held]).clip(0)
        links = beam.links[: beam.counts[search.LINKS]]
        links, kept, _ = prune_links(links, alive, float(self._pruning.lattice_beam))
        for numbers in held:
            numbers[:] = np.searchsorted(kept, numbers)
        if 2 * (len(links) + len(beam.candidates)) > len(beam.links):
            beam = beam._replace(links=np.empty(2 * len(beam.links), search.LINK))
        beam.links[: len(links)], beam.counts[search.LINKS] = links, len(links)
        return beam

    def _closed(self, beam: search.Beam, frames: int) -> Records | None:
        """Return all links, with one more for each way to end the sentence here."""
        tokens = beam.tokens[: beam.counts[search.TOKENS]]
        sites = self._sites.table[tokens["site"]]
        ends = (sites["node"] < 0) & (tokens["score_c"] > -np.inf)
        before_pause = ends & (self._sites.rights[sites["first_right"]] == PAUSE)
        tokens = tokens[before_pause if before_pause.any() else ends]
        closing = np.zeros(len(tokens), search.LINK)
        closing["previous"], closing["history"] = tokens["link_c"], tokens["history"]
        closing["exit"], closing["arrival"] = (
            tokens["score_c"],
            tokens["score_c"] - tokens["credit"],
        )
        closing["frame"], closing["pron"] = frames, -1
        if not len(closing):
            closing = self._last_word_end(beam)
        if not len(closing):
            return None
        ending = np.full(len(closing), END, np.int32)
        logp, _ = self._lexical.language_model.score(closing["history"].copy(), ending)
        closing["arrival"] += np.maximum(logp, -1000)
        used = beam.counts[search.LINKS]
        closing["entry"] = used + closing["arrival"].argmax()
        if used + len(closing) > len(beam.links):
            return np.concatenate([beam.links[:used], closing])
        beam.links[used : used + len(closing)] = closing
        return beam.links[: used + len(closing)]

    def _last_word_end(self, beam: search.Beam) -> Records:
        """Close a recording that stops within a word after the best path's last whole word."""
        tokens = beam.tokens[: beam.counts[search.TOKENS]]
        if not len(tokens):
            return np.zeros(0, search.LINK)
        scores = np.stack([tokens[f"score_{state}"] for state in "abc"])
        link = np.stack([tokens[f"link_{state}"] for state in "abc"]).ravel()[scores.argmax()]
        while beam.links[beam.links[link]["previous"]]["pron"] < 0:
            link = beam.links[link]["previous"]
        return beam.links[link : link + 1].copy()
