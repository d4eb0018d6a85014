"""HTK's Standard Lattice Format. A file may hold several lattices, one after another."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from hearwood.engine.errors import InputError
from hearwood.engine.formats.lattices import as_lattice, from_scores, scores_of
from hearwood.engine.formats.transcript import Segment, refuse_repeats
from hearwood.engine.hypotheses import Hypothesis, Link

_FIELD = re.compile(r'([^\s=]+)=("(?:\\.|[^"\\])*"(?=\s|$)|\S*)')
_SHORT = {"UTTERANCE": "U", "NODES": "N", "LINKS": "L", "START": "S", "END": "E", "WORD": "W"}
_SHORT |= {"time": "t", "acoustic": "a", "language": "l", "posterior": "p"}
_NUMBERS = {*"talpNL", "base", "lmscale", "acscale", "wdpenalty"}
_SILENT = {"!null", "!sent_start", "!sent_end", "!enter", "!exit", "<s>", "</s>", "<eps>", "<sil>"}
_ESCAPE = re.compile(rb"\\([0-3][0-7]{2}|.)")
_START, _END = "before", "after"  # no node's name has these letters


@dataclass
class _Item:
    texts: dict[str, str] = field(default_factory=dict)
    numbers: dict[str, float] = field(default_factory=dict)


@dataclass
class _Lattice:
    line: int
    header: _Item = field(default_factory=_Item)
    nodes: dict[str, _Item] = field(default_factory=dict)
    links: list[_Item] = field(default_factory=list)


def read_slf(path: Path, text: str) -> list[Segment]:
    lattices: list[_Lattice] = []
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip() or line.lstrip().startswith("#") or line.strip() == ".":
            continue
        try:
            item = _item_of(line)
        except ValueError as error:
            raise InputError(f"{path}, line {number}: {error}") from None
        is_header = item.texts.keys().isdisjoint("IJ")
        if not lattices or (is_header and (lattices[-1].links or lattices[-1].nodes)):
            lattices.append(_Lattice(number))
        if is_header:
            lattices[-1].header.texts |= item.texts
            lattices[-1].header.numbers |= item.numbers
        elif "J" in item.texts:
            lattices[-1].links.append(item)
        else:
            lattices[-1].nodes[item.texts["I"]] = item
    segments = []
    for lattice in lattices:
        try:
            segments.append(Segment(_hypothesis(lattice), lattice.header.texts.get("U", "")))
        except ValueError as error:
            raise InputError(f"{path}, the lattice from line {lattice.line}: {error}") from None
    refuse_repeats(path, ((a.line, b.id) for a, b in zip(lattices, segments, strict=True)))
    return segments


def as_slf(name: str, heard: Hypothesis) -> str:
    """Write a lattice, a confusion network, an N-best list or one path, with posteriors."""
    links = as_lattice(heard)
    nodes = links[-1].target + 1
    times = {link.source: link.span[0] for link in links if link.span}
    times |= {link.target: link.span[1] for link in links if link.span}
    lines, now = ["VERSION=1.0", f"UTTERANCE={_escaped(name)}", f"N={nodes} L={len(links)}"], 0.0
    for node in range(nodes):
        now = times.get(node, now)
        lines.append(f"I={node} t={now:.3f}" if times else f"I={node}")
    for number, (source, target, word, posterior, _) in enumerate(links):
        lines.append(
            f"J={number} S={source} E={target} W={_escaped(word) or '!NULL'} p={posterior:.6g}"
        )
    return "".join(f"{line}\n" for line in lines)


def _item_of(line: str) -> _Item:
    item = _Item()
    for name, value in _FIELD.findall(line):
        name = _SHORT.get(name, name)
        if name not in _NUMBERS:
            item.texts[name] = _unescaped(value)
        elif re.fullmatch(r"[-+]?\d*\.?\d+\.?(e[-+]?\d+)?", value, re.I) and math.isfinite(
            float(value)
        ):
            item.numbers[name] = float(value)
        else:
            raise ValueError(f"expected a number after {name}=, not '{value}'")
    if not item.texts and not item.numbers:
        raise ValueError("expected fields such as 'J=0 S=0 E=1 W=word'")
    if "J" in item.texts and not item.texts.keys() >= {"S", "E"}:
        raise ValueError("a link needs its start and end nodes, S= and E=")
    return item


def _hypothesis(lattice: _Lattice) -> Hypothesis:
    header, nodes = lattice.header, lattice.nodes
    if (declared := header.numbers.get("L", len(lattice.links))) != len(lattice.links):
        raise ValueError(f"it declares {declared:.0f} links but has {len(lattice.links)}")
    if not lattice.links:
        return Hypothesis(())
    arcs = [
        (link.texts["S"], link.texts["E"], link, score)
        for link, score in zip(lattice.links, _scores(lattice), strict=True)
    ]
    sources, targets = {arc[0] for arc in arcs}, {arc[1] for arc in arcs}
    if nodes and (unknown := (sources | targets) - nodes.keys()):
        raise ValueError(f"a link uses node {min(unknown)}, which is not listed")
    starts = [header.texts["start"]] if "start" in header.texts else sorted(sources - targets)
    ends = [header.texts["end"]] if "end" in header.texts else sorted(targets - sources)
    if nodes and all("t" in nodes.get(end, _Item()).numbers for end in ends):
        # A path that stops early is a dead end, not a cheap sentence.
        ends = [
            e for e in ends if nodes[e].numbers["t"] == max(nodes[o].numbers["t"] for o in ends)
        ]
    arcs += [(_START, node, _Item(), 0.0) for node in starts]
    arcs += [(node, _END, _Item(), 0.0) for node in ends]
    places = _number_nodes([arc[:2] for arc in arcs])
    scored = []
    for source, target, link, score in arcs:
        if source in places and target in places:
            ending = nodes.get(target, _Item())
            end = ending.numbers.get("t")
            start = nodes.get(source, _Item()).numbers.get("t", end)
            span = None if start is None or end is None else (start, max(start, end))
            word, posterior = _word(link, ending), link.numbers.get("p", 1)
            scored.append((Link(places[source], places[target], word, posterior, span), score))
    scored.sort(key=lambda each: each[0].target)
    links, scores = zip(*scored, strict=True)
    given = all("p" in link.numbers for link in lattice.links)
    return from_scores(links, scores_of(links) if given else scores)


def _word(link: _Item, ending: _Item) -> str:
    word = link.texts.get("W", ending.texts.get("W", ""))
    return "" if word.lower() in _SILENT else "_".join(word.split())


def _scores(lattice: _Lattice) -> list[float]:
    """Return the links' log scores, in the scale of the language model."""
    given = {"base": math.e, "lmscale": 1, "acscale": 1, "wdpenalty": 0} | lattice.header.numbers
    if given["base"] <= 1:
        raise ValueError("scores should be logarithms, to a base above 1")
    scores = []
    for link in lattice.links:
        spoken = bool(_word(link, lattice.nodes.get(link.texts["E"], _Item())))
        score = given["acscale"] * link.numbers.get("a", 0) + given["wdpenalty"] * spoken
        score += given["lmscale"] * link.numbers.get("l", 0)
        scores.append(score * math.log(given["base"]) / max(given["lmscale"], 1))
    return scores


def _number_nodes(arcs: list[tuple[str, str]]) -> dict[str, int]:
    """Number, in order, the nodes that lie on a way from the start to the end."""
    before = defaultdict(list)
    for source, target in arcs:
        before[target].append(source)
    try:
        order = list(TopologicalSorter(before).static_order())
    except CycleError:
        raise ValueError("its links run in a circle") from None
    reached, leading = {_START}, {_END}
    for node in order:
        if not reached.isdisjoint(before[node]):
            reached.add(node)
    if _END not in reached:
        raise ValueError("no path leads from its start to its end")
    for node in reversed(order):
        if node in leading:
            leading.update(before[node])
    useful = reached & leading
    return {node: place for place, node in enumerate(node for node in order if node in useful)}


def _escaped(text: str) -> str:
    return re.sub(r"""^['"]|\\""", r"\\\g<0>", text).replace(" ", r"\040")


def _unescaped(text: str) -> str:
    if len(text) > 1 and text[0] == text[-1] == '"':
        text = text[1:-1]
    if "\\" not in text:
        return text
    raw = _ESCAPE.sub(lambda m: bytes([int(m[1], 8)]) if len(m[1]) == 3 else m[1], text.encode())
    return raw.decode(errors="replace")
