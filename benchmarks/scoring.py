"""Scoring and combination beside NIST's SCTK: the same counts, fewer errors, less time.

    python benchmarks/scoring.py [nist] [crowdspeech] [earnings] [learned] [mbr] [long]

Hearwood's times are of whole commands, the best of three, and SCTK's of its programs alone.
"""

import random
import re
import shutil
import sys
import tempfile
from collections import Counter
from itertools import permutations
from pathlib import Path

from measure import DATA, HEARWOOD, PEERS, Cost, measure, require

TimedWord = tuple[str, float, str]

SCLITE_OPTIONS = {"-F": "--fragments", "-D": "--optional-words", "-c": "--characters"}
CROWDSPEECH, EARNINGS = DATA / "crowdspeech", DATA / "earnings21"


def nist(work: Path) -> None:
    folder = require(DATA / "formats/sclite")
    for case in (folder / "cases.tsv").read_text().splitlines():
        name, *words = case.split()
        files = [folder / words[words.index(flag) + 1] for flag in ("-r", "-h")]
        options = [ours for theirs, ours in SCLITE_OPTIONS.items() if theirs in words]
        found = measure(HEARWOOD, "score", *files, *options, "--json").json()
        names = "sentences", "words", "correct", "sub", "del", "ins", "errors", "sentence_errors"
        table = (folder / "expected" / f"{name}.raw").read_text()
        total = next(line for line in table.splitlines() if "| Sum" in line)
        same = [found[each] for each in names] == list(map(int, re.findall(r"\d+", total)))
        print(f"sclite {name}: {'the same totals' if same else f'DIFFERENT: {found}'}")

    inputs = sorted(require(DATA / "formats/rover").glob("sys*.ctm"))
    measure(HEARWOOD, "combine", *inputs, "-o", work / "ours.ctm", "--confidence", "average")
    ours, expected = (
        timed_words(work / "ours.ctm"),
        timed_words(inputs[0].with_name("expected-avgconf.ctm")),
    )
    disputed = set(ours - expected) | set(expected - ours)
    print(f"ROVER example: {len(disputed)} words differ from NIST's {expected.total()}")
    if has_sctk():
        settled = [word for word in sorted(disputed) if is_settled(word, inputs, expected, work)]
        print(f"  {len(settled)} of them are the same in every order of NIST's inputs", *settled)


def is_settled(
    word: TimedWord, inputs: list[Path], expected: Counter[TimedWord], work: Path
) -> bool:
    """Run NIST's rover on the word's recording alone: it crashes if its first input lacks one."""
    parts = []
    for path in inputs:
        if rows := [" ".join(row) + "\n" for row in rows_of(path) if row[0] == word[0]]:
            parts.append(work / path.name)
            parts[-1].write_text("".join(rows))
    for order in permutations(parts):
        named = [part for path in order for part in ("-h", path, "ctm")]
        measure("sctk", "rover", *named, "-o", work / "nist.ctm", "-m", "avgconf", "-f", 0)
        if timed_words(work / "nist.ctm")[word] != expected[word]:
            return False
    return True


def timed_words(path: Path) -> Counter[TimedWord]:
    rows = rows_of(path)
    return Counter((row[0], round(float(row[2]), 2), row[4]) for row in rows)


def crowdspeech(work: Path) -> None:
    beside_sctk(work, CROWDSPEECH / "test-clean", systems_in(CROWDSPEECH / "test-clean"))


def earnings(work: Path) -> None:
    names = "rev-kaldi.ctm", "speechmatics.ctm", "amazon.ctm", "google.ctm"
    beside_sctk(work, EARNINGS / "test", [require(EARNINGS / "test" / name) for name in names])


def beside_sctk(work: Path, folder: Path, systems: list[Path]) -> None:
    out, reference = work / "out.txt", folder / "ref.txt"
    combining = fastest("combine", *systems, "-o", out)
    scorings = [fastest("score", reference, system, "--json") for system in systems]
    print(f"{folder.parent.name}: ROVER {wer(reference, out)}% in {combining}")
    print("  scoring a system:", *(f"{each.wall:.2f} s" for each in scorings))
    if not has_sctk():
        return
    script = require(PEERS / "sctk_baseline.py")
    peer = measure(sys.executable, script, folder, *(each.name for each in systems)).json()
    seconds = peer["rover"]["rover_cpu_s"]
    print(f"  NIST's rover: {peer['rover']['wer']}% in {against(seconds, combining)}")
    for system, ours in zip(systems, scorings, strict=True):
        theirs, seconds = peer[system.name], peer[system.name]["sclite_cpu_s"]
        same = all(ours.json()[name] == theirs[name] for name in ("words", "sub", "del", "ins"))
        verdict = "the same counts" if same else "DIFFERENT COUNTS"
        print(f"  sclite, {system.name}: {verdict} in {against(seconds, ours)}")


def against(seconds: float, ours: Cost) -> str:
    return f"{seconds} s, {seconds / ours.wall:.1f} times as long"


def learned(work: Path) -> None:
    lm = require(DATA / "librispeech/trigram.arpa.gz")
    for dev, test, extra in [
        (CROWDSPEECH / "dev-clean", CROWDSPEECH / "test-clean", []),
        (CROWDSPEECH / "dev-clean", CROWDSPEECH / "test-clean", ["--lm", lm]),
        (EARNINGS / "dev", EARNINGS / "test", []),
    ]:
        options = ["--method", "learned", "--tune", dev, *extra]
        cost = measure(HEARWOOD, "combine", *systems_in(test), "-o", work / "out.txt", *options)
        title = f"{test.parent.name}, learned{' with a trigram' * bool(extra)}"
        print(f"{title}: {wer(test / 'ref.txt', work / 'out.txt')}% in {cost}")


def mbr(work: Path) -> None:
    dev, test = require(DATA / "nbest/dev-clean"), DATA / "nbest/test-clean"
    cost = measure(
        HEARWOOD, "combine", test, "-o", work / "out.txt", "--method", "mbr", "--tune", dev
    )
    first = measure(HEARWOOD, "score", test / "ref.txt", test, "--json").json()
    print(f"10-best lists: first {first['wer']}%, oracle {first['oracle_wer']}%")
    print(f"  minimum risk {wer(test / 'ref.txt', work / 'out.txt')}% in {cost}")


def long(work: Path) -> None:
    """Six systems on over ten hours: the Earnings calls in turn, with rarer words renamed."""
    sources = [EARNINGS / "test/ref.txt", *systems_in(EARNINGS / "test")]
    common = {w for w, n in Counter(sources[0].read_text().split()).items() if n > 3}
    calls = [line.split()[0] for line in sources[0].read_text().splitlines()] * 5
    random.Random(0).shuffle(calls)
    ends = {row[0]: float(row[2]) + 5 for row in rows_of(EARNINGS / "test/amazon.ctm")}
    for source in sources:
        lines, now = [], 0.0
        for number, call in enumerate(calls):
            for _, *rest in (row for row in rows_of(source) if row[0] == call):
                said = rest[3:] if source.suffix == ".ctm" else rest
                words = " ".join(w if w in common else w + "x" * number for w in said)
                timed = source.suffix == ".ctm"
                lines.append(
                    f"all A {now + float(rest[1]):.2f} {rest[2]} {words}\n"
                    if timed
                    else f" {words}"
                )
            now += ends[call]
        (work / source.name).write_text("all" * (source.suffix == ".txt") + "".join(lines))
    systems = [work / source.name for source in sources[1:]]
    cost = measure(HEARWOOD, "combine", *systems, "-o", work / "out.txt")
    scoring = measure(HEARWOOD, "score", work / "ref.txt", work / "out.txt", "--json")
    print(f"six transcripts of {now / 3600:.1f} hours, unsegmented: ROVER in {cost}")
    print(f"  {scoring.json()['wer']}% of {scoring.json()['words']:,} words, scored in {scoring}")


def rows_of(path: Path) -> list[list[str]]:
    return [line.split() for line in path.read_text().splitlines()]


def systems_in(folder: Path) -> list[Path]:
    return sorted(path for path in require(folder).iterdir() if path.name != "ref.txt")


def fastest(*arguments: object) -> Cost:
    return min((measure(HEARWOOD, *arguments) for _ in range(3)), key=lambda cost: cost.wall)


def wer(reference: Path, system: Path) -> float:
    return float(measure(HEARWOOD, "score", reference, system, "--json").json()["wer"])


def has_sctk() -> bool:
    if not shutil.which("sctk"):
        print("  NIST's SCTK is missing (apt-get install sctk), so there is nothing to compare.")
    return bool(shutil.which("sctk"))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (nist, crowdspeech, earnings, learned, mbr, long)}
    if not parts.keys() >= set(sys.argv[1:]):
        sys.exit(__doc__)
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(scratch))
