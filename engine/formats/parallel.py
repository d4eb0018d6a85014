"""Lines without ids, which belong together by their order alone."""

from collections.abc import Mapping, Sequence

from hearwood.engine.errors import InputError
from hearwood.engine.formats.transcript import Segment, Transcript
from hearwood.engine.hypotheses import Hypothesis


def in_parallel(texts: Sequence[Transcript], others: Mapping[str, int]) -> list[Sequence[Segment]]:
    """Return equally many lines of each text, and as many as the `others` have utterances.

    A blank line is an utterance without words, unless only leaving them out makes the counts agree.
    """
    spoken = [[n for n, line in enumerate(each.segments) if line.heard.words] for each in texts]
    ends = [own[-1] + 1 if own else 0 for own in spoken]
    count = max(others.values(), default=max(ends))
    if any(spoken) != all(spoken) or (others and not any(spoken)):
        # A file without words has as many lines as are needed.
        said = [each for each, own in zip(texts, spoken, strict=True) if own]
        lines = in_parallel(said, others) if said else []
        blank, rest = [Segment(Hypothesis(()))] * (len(lines[0]) if lines else count), iter(lines)
        return [next(rest) if own else blank for own in spoken]
    if all(end <= count <= len(each.segments) for each, end in zip(texts, ends, strict=True)):
        return [each.segments[:count] for each in texts]
    if len({*map(len, spoken), *others.values()}) == 1:
        return [[each.segments[n] for n in own] for each, own in zip(texts, spoken, strict=True)]
    counts = {**others, **{each.name: len(each.segments) for each in texts}}
    raise InputError(
        "Lines without ids are matched in order, but they differ in number: "
        f"{', '.join(f'{count} in {name}' for name, count in counts.items())}. "
        "Give --ids if they begin with ids, or --whole if each file is one recording."
    )
