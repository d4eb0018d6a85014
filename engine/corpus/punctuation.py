"""Taking the punctuation out of transcripts that were written as prose."""

import unicodedata
from collections.abc import Container

from hearwood.engine.corpus.marks import is_filler
from hearwood.engine.textfiles import fold, plain_marks

# Unicode calls these punctuation, but they stand for words, tags or, in Buckwalter, letters.
_SPOKEN = "%&#@*_/\\[]{}"
_JOINERS = "'-·\u05be\u05f3\u05f4"


def unpunctuated(token: str, lexicon: Container[str]) -> tuple[str, ...]:
    """Return the words in a token. One that the lexicon has as it is written stays so."""
    if token.isalnum() or fold(token) in lexicon:
        return (plain_marks(token),)
    text = plain_marks(token).replace("--", "—").replace("...", "…")
    padded = f" {text} "
    kept = "".join(
        letter if _belongs(before, letter, after) else " "
        for before, letter, after in zip(padded, padded[1:], padded[2:], strict=False)
    )
    words = []
    for word in kept.split():
        # The last stop of "U.S." is the word's own.
        dotted, bare = f"{word}.", word.strip("'")
        if dotted in text and "." in word and word.replace(".", "").isalpha():
            word = dotted
        elif fold(word) not in lexicon and (word == f"'{bare}'" or _quoted(word, text)):
            word = bare
        if word.strip(_JOINERS) and not is_filler(word):
            words.append(word)
    return tuple(words)


def _quoted(word: str, text: str) -> bool:
    """Tell a quotation that opens and closes on the same word from a possessive."""
    return word.endswith("'") and text.startswith("\u2018")


def _belongs(before: str, letter: str, after: str) -> bool:
    if letter in _SPOKEN or letter in _JOINERS or unicodedata.category(letter)[0] != "P":
        return True
    if letter == ".":
        return before.isalnum() and after.isalnum()
    return letter in ",:" and before.isdigit() and after.isdigit()
