"""From the links that a search leaves behind to a word lattice."""

import numpy as np

from hearwood.engine.acoustic.dictionary import PAUSE
from hearwood.engine.arrays import Doubles, Floats, Ints, Longs, Records
from hearwood.engine.decoding.lattice import ARC, Lattice
from hearwood.engine.decoding.lexical_tree import LexicalTree
from hearwood.engine.kernels import tight_kernel
from hearwood.engine.language.ngram import END


def prune_links(links: Records, alive: Ints, beam: float) -> tuple[Records, Longs, Floats]:
    """Keep the links on paths within `beam` of the best way to any of the entries in `alive`.

    Returns them renumbered, their old numbers, and how far below the best each one's path is.
    """
    slack = np.full(len(links), -np.inf, np.float32)
    slack[alive] = 0
    own = np.empty(len(links), np.float32)
    _spread_slack(links, np.float32(-beam), slack, own)
    kept = np.flatnonzero(own > -beam)
    pruned = links[kept]
    pruned["entry"] = np.searchsorted(kept, pruned["entry"])
    pruned["previous"] = np.searchsorted(kept, pruned["previous"])
    return pruned, kept, own[kept]


@tight_kernel
def _spread_slack(links: Records, least: np.float32, slack: Floats, own: Floats) -> None:
    for i in range(len(links) - 1, -1, -1):
        link = links[i]
        own[i] = slack[link["entry"]]
        if own[i] > least:
            own[i] += link["arrival"] - links[link["entry"]]["arrival"]
            if own[i] > least:
                slack[link["previous"]] = max(slack[link["previous"]], own[i])


def word_lattice(
    links: Records, offsets: Doubles, lexical: LexicalTree, acoustic_scale: float, beam: float
) -> Lattice:
    """Join phones into words. Link 0 opens the utterance, and the last link's entry closes it."""
    links, _, slack = prune_links(links, links["entry"][-1:], beam)
    before = links[links["previous"]]
    gained = offsets[links["frame"]] - offsets[before["frame"]] + links["exit"] - before["arrival"]
    acoustic = gained / acoustic_scale

    # A node is the end of a word's last phone: one entry into that phone, left at one frame.
    boundaries = np.flatnonzero(before["pron"] >= 0)[1:]
    keys = links["frame"][boundaries].astype(np.int64) << 32 | links["previous"][boundaries]
    _, examples, numbers = np.unique(keys, return_index=True, return_inverse=True)
    examples = boundaries[examples]
    nodes = np.full(len(links), -1, np.int32)
    nodes[boundaries] = numbers
    node_slack = np.full(len(examples), -np.inf, np.float32)
    np.maximum.at(node_slack, numbers, slack[boundaries])

    by_entry = np.argsort(links["entry"], kind="stable")
    first = np.searchsorted(links["entry"][by_entry], np.arange(len(links) + 1))
    arguments = links, acoustic, nodes, examples, node_slack + beam, by_entry, first
    stack = np.empty((len(links), 4))
    words = np.empty(_walk_words(*arguments, stack, np.empty(0, ARC)), ARC)
    _walk_words(*arguments, stack, words)

    closing = np.zeros(np.count_nonzero(links["entry"] == links["entry"][-1]), ARC)
    closing["source"], closing["target"] = nodes[-len(closing) :], len(examples)
    arcs = np.concatenate([words, closing])
    frames = np.append(links["frame"][examples], len(offsets) - 1)
    arcs["start"], arcs["end"] = frames[arcs["source"]], frames[arcs["target"]]
    arcs["word"] = lexical.dictionary.pron_words[arcs["pron"]]
    arcs["lexical"][: len(words)] = lexical.dictionary.pron_logp[words["pron"]]
    lm_words = lexical.lm_words[arcs["pron"]]
    lm_words[len(words) :] = END
    spoken = (arcs["pron"] != PAUSE) | (lm_words == END)
    histories = links["history"][examples][arcs["source"][spoken]]
    arcs["language"][spoken] = lexical.language_model.score(histories, lm_words[spoken])[0]
    return arcs


@tight_kernel
def _walk_words(
    links: Records,
    acoustic: Doubles,
    nodes: Ints,
    examples: Longs,
    allowance: Floats,
    by_entry: Longs,
    first: Longs,
    stack: Doubles,
    arcs: Records,
) -> int:
    """Walk back from each node to the starts of its words. Counts arcs, and writes what fits."""
    count = 0
    for node in range(1, len(examples)):
        stack[0, 0], stack[0, 1] = links[examples[node]]["previous"], acoustic[examples[node]]
        stack[0, 2], stack[0, 3] = allowance[node] + 1e-3, -1
        depth = 1
        while depth:
            depth -= 1
            entry, so_far = int(stack[depth, 0]), stack[depth, 1]
            spare, word = stack[depth, 2], int(stack[depth, 3])
            for i in range(first[entry], first[entry + 1]):
                number = by_entry[i]
                link = links[number]
                left = spare + link["arrival"] - links[entry]["arrival"]
                pron = max(word, link["pron"])
                if left > 0 and nodes[number] < 0:
                    stack[depth, 0], stack[depth, 1] = link["previous"], so_far + acoustic[number]
                    stack[depth, 2], stack[depth, 3] = left, pron
                    depth += 1
                elif left > 0:
                    if count < len(arcs):
                        arc = arcs[count]
                        arc["source"], arc["target"], arc["pron"] = nodes[number], node, pron
                        arc["acoustic"], arc["language"] = so_far, 0
                    count += 1
    return count
