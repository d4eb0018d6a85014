"""The runs under comparison, sorted by test set and gathered over seeds."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from hearwood.engine.comparison.outputs import OUTPUTS, Identity, Outputs
from hearwood.engine.errors import USER_ERRORS, InputError
from hearwood.storage.artefacts import fingerprint
from hearwood.storage.runs import Kind, Run, Status

MOST_RUNS = 50


class System(NamedTuple):
    """One member or combination of a finished run. `stamp` changes when its file does."""

    label: str
    run: str
    title: str
    folder: Path
    stamp: int

    @property
    def outputs(self) -> Outputs:
        return _opened(self.folder, self.stamp)


@dataclass(frozen=True)
class Entry:
    """A run under a name that no other has, with its systems if it has finished."""

    name: str
    run: Run
    identity: Identity
    systems: dict[str, System] = field(default_factory=dict)
    result: str = ""

    @property
    def sets(self) -> dict[str, Any]:
        return _sets(self.run)


@dataclass(frozen=True)
class Group:
    """Runs that differ in nothing but their seeds."""

    label: str
    entries: Sequence[Entry]

    @property
    def run(self) -> Run:
        return self.entries[0].run


@dataclass(frozen=True)
class Arena:
    """The groups that were measured on one test set. Nothing is compared across arenas."""

    title: str
    groups: Sequence[Group]

    @property
    def language(self) -> bool:
        return self.groups[0].run.kind is Kind.LANGUAGE

    @property
    def systems(self) -> list[System]:
        return [s for group in self.groups for each in group.entries for s in each.systems.values()]


@dataclass(frozen=True)
class Study:
    arenas: Sequence[Arena]
    notes: Sequence[str]


def study_of(runs: Sequence[tuple[Run, Path]]) -> Study:
    """Take runs with their folders. The first on each test set is its baseline."""
    if len(runs) > MOST_RUNS:
        raise InputError(f"At most {MOST_RUNS} runs can be compared, and {len(runs)} are chosen.")
    notes: list[str] = []
    names = _distinct(run.name for run, _ in runs)
    entries = [_entry(name, *pair, notes) for name, pair in zip(names, runs, strict=True)]
    fields = _by_test_set([each for each in entries if each])
    if sum(own[0].run.kind is Kind.LANGUAGE for own in fields) > 1:
        notes.append("Perplexities compare only with the same test text and the same vocabulary.")
    if len(fields) > 1:
        ids = [own[0].identity.ids for own in fields]
        alike = " Some share their ids, but not their recordings, references or normalisation."
        notes.append(
            f"These runs were measured on {len(fields)} different test sets. Each set is shown "
            f"apart, and no figure compares two of them.{alike * (len(set(ids)) < len(ids))}"
        )
    arenas = [
        Arena(_title(own[0], number if len(fields) > 1 else 0), _over_seeds(own, notes))
        for number, own in enumerate(fields, 1)
    ]
    return Study(arenas, notes)


def curve_of(run: Run) -> list[dict[str, Any]]:
    """Return a row for each round, or for each number of trees."""
    return run.rounds or run.figures.get("trees", [])


def isolated(name: str) -> str:
    """Keep a right-to-left name from carrying the words and numbers after it along."""
    return f"{name}\u200e" if re.search("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]", name) else name


@lru_cache(maxsize=8)
def _opened(folder: Path, stamp: int) -> Outputs:
    return Outputs(folder)


def _sets(run: Run) -> dict[str, Any]:
    return dict((run.rounds[0].get("details", {}) if run.rounds else run.figures).get("sets", {}))


def _entry(name: str, run: Run, folder: Path, notes: list[str]) -> Entry | None:
    name = isolated(name)
    if run.status is Status.FINISHED and run.kind is not Kind.LANGUAGE:
        try:
            stamp = (folder / OUTPUTS).stat().st_mtime_ns
            outputs = _opened(folder, stamp)
        except USER_ERRORS as error:
            why = "they are missing" if isinstance(error, FileNotFoundError) else error
            notes.append(f"The transcripts of {name} are left out: {why}.")
        else:
            if run.settings.get("scoring", {}).get("skip_missing"):
                notes.append(f"Here the utterances that {name} lacks count as deleted.")
            alone = len(outputs.titles) == 1
            systems = {
                t: System(name if alone else f"{name}: {isolated(t)}", name, t, folder, stamp)
                for t in outputs.titles
            }
            return Entry(name, run, outputs.identity, systems, outputs.result)
    if not curve_of(run):
        if run.status is not Status.FINISHED:
            notes.append(f"{name} has no results yet.")
        return None
    sets = _sets(run)
    if run.kind is Kind.ACOUSTIC and "test" in sets:
        return Entry(name, run, Identity(**sets["test"]))
    # Perplexities are alike only for one text and one vocabulary, which the training text decides.
    # Without a test text or a held-out one, the seed decides what is measured.
    fixed = run.settings.get("test") or run.settings.get("heldout")
    drawn = None if fixed else run.settings.get("seed")
    key = fingerprint(sets or run.id, run.settings.get("vocabulary"), drawn, _measured_on(run))
    return Entry(name, run, Identity(key, key, "", 0))


def _by_test_set(entries: Sequence[Entry]) -> list[list[Entry]]:
    homes: dict[Identity, list[Entry]] = {}
    heard = {each.identity for each in entries if each.identity.sound}
    for each in entries:
        # Transcripts without recordings join a set only if it is clear which.
        fitting = [other for other in heard if other.matches(each.identity)]
        homes.setdefault(fitting[0] if len(fitting) == 1 else each.identity, []).append(each)
    return list(homes.values())


def _measured_on(run: Run) -> str:
    if run.kind is not Kind.LANGUAGE:
        return "Test set"
    return "Test text" if run.settings.get("test") else "Held-out text"


def _title(entry: Entry, number: int) -> str:
    name = _measured_on(entry.run)
    size = f" ({count:,} utterances)" if (count := entry.identity.utterances) > 1 else ""
    return f"{name} {number}{size}" if number else f"{name}{size}"


def _over_seeds(entries: Sequence[Entry], notes: list[str]) -> list[Group]:
    alike: dict[str, list[Entry]] = {}
    firsts: dict[str, Entry] = {}
    for each in entries:
        run = each.run
        settings = {key: v for key, v in run.settings.items() if key not in ("name", "seed")}
        first = firsts.setdefault(fingerprint(run.kind, settings), each)
        if _files(first) != _files(each):
            notes.append(f"The files that {first.name} and {each.name} name changed between them.")
        # A run that lags behind its other seeds stands alone, or the mean would jump.
        state = len(curve_of(run)), bool(each.systems), _files(each)
        key = fingerprint(run.kind, settings, state) if run.kind is not Kind.IMPORTED else run.id
        alike.setdefault(key, []).append(each)
    groups = [sorted(own, key=lambda e: e.run.settings.get("seed", 0)) for own in alike.values()]
    return list(map(Group, _distinct(map(_label, groups)), groups))


def _files(entry: Entry) -> list[str | None]:
    return [entry.sets.get(part) for part in ("data", "language")]


def _label(entries: Sequence[Entry]) -> str:
    if len(entries) == 1:
        return entries[0].name
    names = [each.run.name for each in entries]
    shared = os.path.commonprefix(names)  # noqa: RUF071  Names are no paths.
    if shared not in names:
        shared = re.sub(r"(?i)[\s,;:·(_-]*(seed)?[\s=:]*\d*$", "", shared)
    stem = shared if shared and not names[0][len(shared) :][:1].isalpha() else names[0]
    return f"{isolated(stem)} ({len(entries)} seeds)"


def _distinct(names: Iterable[str]) -> Iterator[str]:
    seen = Counter[str]()
    for name in names:
        seen[name] += 1
        yield name if seen[name] == 1 else f"{isolated(name)} #{seen[name]}"
