"""The inner loops of the search: one frame after another through the network.

A token is a site under one history, with a score for each of its three states. Scores are in the
language model's units, include the look-ahead of `branches`, and are kept near zero by taking the
same amount off all of them in each frame. Every entry into a token is noted as a link, and so are
the near misses, which later become the lattice.
"""

from typing import NamedTuple

import numpy as np

from hearwood.engine.acoustic.dictionary import PAUSE
from hearwood.engine.arrays import Doubles, Floats, Index, Ints, Longs, Records
from hearwood.engine.decoding.branches import Branches, find_branch, make_room, scatter
from hearwood.engine.decoding.lexical_tree import ROOT, Grammar, Tree
from hearwood.engine.decoding.sites import PAUSE_SITE, Sites
from hearwood.engine.kernels import inner_kernel, tight_kernel


def _record(integers: str, reals: str) -> np.dtype[np.void]:
    fields = [(name, "i4") for name in integers.split()] + [(name, "f4") for name in reals.split()]
    return np.dtype(fields, align=True)


# a, b and c are tied states. `winner` is this frame's best link into the token, if any.
# `credit` is the look-ahead that a word's end has been given.
TOKEN = _record(
    "history site a b c link_a link_b link_c winner", "score_a score_b score_c peak credit"
)
EXIT = _record("history site link", "score credit")
# A link leaves the phone that was entered by link `previous`, with `history` and score `exit`,
# and enters the next at `frame` with score `arrival`. `entry` is the best link into that one.
# `pron` is the word's if the phone entered is its last, else -1.
LINK = _record("entry previous frame history pron", "exit arrival")
TOKENS, EXITS, LINKS, CANDIDATES, EPOCH = range(5)
_BINS = 64


class Network(NamedTuple):
    tree: Tree
    grammar: Grammar
    sites: Sites
    branches: Branches


class Pruning(NamedTuple):
    acoustic_scale: np.float32
    word_logp: np.float32
    pause_logp: np.float32
    beam: np.float32
    word_beam: np.float32
    lattice_beam: np.float32
    max_active: int


class Beam(NamedTuple):
    """A search in progress. `counts` says how much of each array is used.

    `places` is a hash table of tokens, in which only values from `counts[EPOCH]` up are current.
    `candidates` are this frame's links, each with its token in place of `entry`.
    `ceilings` holds each phone's best emission for a first state, whatever the context.
    """

    tokens: Records
    exits: Records
    candidates: Records
    links: Records
    places: Ints
    counts: Longs
    emissions: Floats
    ceilings: Floats
    histogram: Ints
    floor: Floats


@tight_kernel
def search_frames(
    network: Network, pruning: Pruning, beam: Beam, scores: Floats, start: int, offsets: Doubles
) -> int:
    """Take in (frames, states) scores that begin at frame `start`, while there is room for links.

    Returns how many were taken. `offsets[t]` becomes all that was taken off before frame t.
    """
    for place in range(len(beam.places)):
        beam.places[place] = -1
    beam.counts[EPOCH] = 0
    for row in range(len(scores)):
        if beam.counts[LINKS] + len(beam.candidates) > len(beam.links):
            return row
        shift = _scale_emissions(scores[row], pruning.acoustic_scale, network.sites, beam)
        best = _advance(beam)
        threshold = _prune(beam, pruning, best)
        beam.counts[CANDIDATES] = 0
        for i in range(beam.counts[EXITS]):
            make_room(network.branches)
            _leave(network, pruning, beam, beam.exits[i], threshold)
        beam.counts[EXITS] = 0
        _commit_links(beam, pruning.lattice_beam, start + row)
        _level(beam, best, threshold)
        offsets[start + row + 1] = offsets[start + row] + np.float64(shift) + np.float64(best)
    return len(scores)


@inner_kernel
def _scale_emissions(scores: Floats, scale: np.float32, sites: Sites, beam: Beam) -> np.float32:
    """Write this frame's emissions and ceilings, less the highest ceiling, which is returned."""
    peak = np.float32(-np.inf)
    for phone in range(len(beam.ceilings)):
        ceiling = np.float32(-np.inf)
        for i in range(sites.first_opening[phone], sites.first_opening[phone + 1]):
            score = scores[np.uint32(sites.openings[np.uint32(i)])]
            ceiling = ceiling if ceiling > score else score
        beam.ceilings[phone] = ceiling * scale
        peak = max(peak, beam.ceilings[phone])
    for phone in range(len(beam.ceilings)):
        beam.ceilings[phone] -= peak
    for state in range(len(scores)):
        beam.emissions[state] = scores[state] * scale - peak
    return peak


@inner_kernel
def _advance(beam: Beam) -> np.float32:
    """List the tokens that can be left, move the others' states on, and return the best score."""
    emissions, floor = beam.emissions, beam.floor[0]
    best, exits = np.float32(-np.inf), beam.counts[EXITS]
    for i in range(beam.counts[TOKENS]):
        token, leaving = beam.tokens[i], beam.exits[exits]
        a, b, c = token["score_a"], token["score_b"], token["score_c"]
        leaving["history"], leaving["site"] = token["history"], token["site"]
        leaving["link"], leaving["score"], leaving["credit"] = token["link_c"], c, token["credit"]
        exits += c > floor
        link_a, link_b, link_c = token["link_a"], token["link_b"], token["link_c"]
        token["link_c"], token["link_b"] = link_b if b > c else link_c, link_a if a > b else link_b
        c = (b if b > c else c) + emissions[np.uint32(token["c"])]
        b = (a if a > b else b) + emissions[np.uint32(token["b"])]
        a += emissions[np.uint32(token["a"])]
        peak = a if a > b else b
        peak = peak if peak > c else c
        token["score_a"], token["score_b"], token["score_c"], token["peak"] = a, b, c, peak
        best = best if best > peak else peak
    beam.counts[EXITS] = exits
    return best if best > -np.inf else np.float32(0)


@inner_kernel
def _prune(beam: Beam, pruning: Pruning, best: np.float32) -> np.float32:
    """Drop the tokens outside the beam, index the rest, and return the beam's edge."""
    tokens, size, width = beam.tokens, beam.counts[TOKENS], pruning.beam
    if size > pruning.max_active:
        for step in range(_BINS + 1):
            beam.histogram[step] = 0
        steps = np.float32(_BINS) / width
        for i in range(size):
            beam.histogram[int(min((best - tokens[i]["peak"]) * steps, np.float32(_BINS)))] += 1
        step = seen = 0
        while step < _BINS and seen <= pruning.max_active:
            seen += beam.histogram[step]
            step += 1
        width = np.float32(step / steps)
    threshold, kept = np.float32(best - width), 0
    for i in range(size):
        tokens[kept] = tokens[i]
        kept += tokens[i]["peak"] > threshold
    beam.counts[EPOCH] += size
    beam.counts[TOKENS] = kept
    epoch, mask = beam.counts[EPOCH], len(beam.places) - 1
    for i in range(kept):
        place = scatter(tokens[i]["history"], tokens[i]["site"]) & mask
        while beam.places[place] >= epoch:
            place = (place + 1) & mask
        beam.places[place] = epoch + i
    return threshold


@inner_kernel
def _leave(
    network: Network, pruning: Pruning, beam: Beam, leaving: np.void, threshold: np.float32
) -> None:
    """Offer a finished phone's score to all that may follow it."""
    tree, grammar, sites, branches = network
    site, history, score = sites.table[leaving["site"]], leaving["history"], leaving["score"]
    if site["node"] >= 0:
        if score + beam.ceilings[tree.phone[site["node"]]] > threshold:
            node, phone = site["node"], site["phone"]
            _descend(network, pruning, beam, leaving, history, node, phone, score, threshold)
        return
    if score <= -pruning.word_beam:
        return
    root = find_branch(branches, tree, grammar, history, np.int32(ROOT))
    bound = branches.rows[root]["logp"]
    score += bound - leaving["credit"]
    for i in range(site["first_right"], site["last_right"]):
        right = sites.rights[i]
        if right == PAUSE:
            arrival, pause = score + pruning.pause_logp, np.int32(PAUSE_SITE)
            _enter(
                network, pruning, beam, leaving, history, pause, pause, arrival, bound, threshold
            )
            continue
        row = branches.rows[root + 1 + right]
        start = score + row["logp"] + pruning.word_logp
        if start + beam.ceilings[right] > threshold:
            node, phone = np.int32(1 + right), site["phone"]
            _descend(network, pruning, beam, leaving, row["history"], node, phone, start, threshold)


@inner_kernel
def _descend(
    network: Network,
    pruning: Pruning,
    beam: Beam,
    leaving: np.void,
    history: int,
    node: Index,
    left: int,
    score: np.float32,
    threshold: np.float32,
) -> None:
    """Enter the sites of the phone at a node: one for each way in which the word can go on."""
    tree, grammar, sites, branches = network
    phones, first = len(sites.second), tree.first_child[node]
    head, opens = find_branch(branches, tree, grammar, history, node), node <= phones
    least = threshold - beam.ceilings[tree.phone[node]]
    for k in range(tree.first_child[node + 1] - first):
        arrival = score + branches.rows[head + 1 + k]["logp"]
        if arrival <= least:
            continue
        after, pron = branches.rows[head + 1 + k]["history"], tree.pron[first + k]
        if pron < 0:
            site, none = (
                np.int32(sites.second[left, first + k] if opens else first + k),
                np.float32(0),
            )
            _enter(network, pruning, beam, leaving, after, site, pron, arrival, none, threshold)
            continue
        root = find_branch(branches, tree, grammar, after, np.int32(ROOT))
        bound = branches.rows[root]["logp"]
        if arrival + bound <= least:
            continue
        group = (opens * phones + tree.phone[node]) * phones + left
        for end in range(sites.first_end[group], sites.first_end[group + 1]):
            site, ahead = sites.ends[end], np.float32(-np.inf)
            for i in range(sites.table[site]["first_right"], sites.table[site]["last_right"]):
                right = sites.rights[i]
                logp = branches.rows[root + 1 + right]["logp"] if right else np.float32(0)
                ahead = ahead if ahead > logp else logp
            ahead += bound
            total = arrival + ahead
            _enter(network, pruning, beam, leaving, after, site, pron, total, ahead, threshold)


@inner_kernel
def _enter(
    network: Network,
    pruning: Pruning,
    beam: Beam,
    leaving: np.void,
    history: int,
    site: Index,
    pron: Index,
    arrival: np.float32,
    credit: np.float32,
    threshold: np.float32,
) -> None:
    """Offer a score to a token's first state, and make the token if it is new."""
    states, counts = network.sites.table[site], beam.counts
    score = arrival + beam.emissions[states["a"]]
    if score <= threshold or counts[CANDIDATES] == len(beam.candidates):
        return
    epoch, mask = counts[EPOCH], len(beam.places) - 1
    place = scatter(history, site) & mask
    while beam.places[place] >= epoch:
        token = beam.tokens[beam.places[place] - epoch]
        if token["site"] == site and token["history"] == history:
            break
        place = (place + 1) & mask
    if beam.places[place] < epoch:
        if counts[TOKENS] == len(beam.tokens):
            return
        beam.places[place] = epoch + counts[TOKENS]
        token = beam.tokens[counts[TOKENS]]
        counts[TOKENS] += 1
        token["history"], token["site"], token["credit"] = history, site, credit
        token["a"], token["b"], token["c"] = states["a"], states["b"], states["c"]
        token["score_a"] = token["score_b"] = token["score_c"] = -np.inf
        token["link_a"] = token["link_b"] = token["link_c"] = token["winner"] = -1
    number = beam.places[place] - epoch
    token = beam.tokens[number]
    if score > token["score_a"]:
        token["score_a"], token["winner"] = score, counts[CANDIDATES]
    elif score <= token["score_a"] - pruning.lattice_beam:
        return
    link = beam.candidates[counts[CANDIDATES]]
    counts[CANDIDATES] += 1
    link["entry"], link["previous"], link["history"] = number, leaving["link"], leaving["history"]
    link["pron"], link["exit"], link["arrival"] = pron, leaving["score"], arrival


@inner_kernel
def _commit_links(beam: Beam, lattice_beam: np.float32, frame: int) -> None:
    """Keep the links into those tokens whose first state was won by a newcomer."""
    used, tokens, links = beam.counts[LINKS], beam.tokens, beam.links
    start = used
    for i in range(beam.counts[CANDIDATES]):
        token = tokens[beam.candidates[i]["entry"]]
        winner = token["winner"]
        least = beam.candidates[max(winner, 0)]["arrival"] - lattice_beam
        links[used] = beam.candidates[i]
        token["link_a"] = used if winner == i else token["link_a"]
        used += (winner >= 0) & (beam.candidates[i]["arrival"] > least)
    for i in range(start, used):
        links[i]["entry"], links[i]["frame"] = tokens[links[i]["entry"]]["link_a"], frame
    beam.counts[LINKS] = used


@inner_kernel
def _level(beam: Beam, best: np.float32, threshold: np.float32) -> None:
    for i in range(beam.counts[TOKENS]):
        token = beam.tokens[i]
        token["score_a"] -= best
        token["score_b"] -= best
        token["score_c"] -= best
        token["winner"] = -1
    beam.floor[0] = threshold - best
