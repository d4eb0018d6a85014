"""Writing recognised words the way the transcripts do."""

from collections import Counter
from collections.abc import Iterable

from hearwood.engine.textfiles import fold


class Spelling:
    """Turns a folded word into its most common spelling in the transcripts."""

    def __init__(self, transcript_words: Iterable[str]) -> None:
        counts = Counter(transcript_words)
        rarest_first = sorted(counts, key=lambda word: (counts[word], word))
        self._written = {fold(word): word for word in rarest_first}
        upper = sum(count for word, count in counts.items() if word.isupper())
        cased = sum(count for word, count in counts.items() if word.upper() != word.lower())
        self._upper_case = upper > cased / 2

    def __call__(self, word: str) -> str:
        return self._written.get(word) or (word.upper() if self._upper_case else word)
