"""What is made alike before words are compared or combined."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path

from hearwood.engine.errors import InputError
from hearwood.engine.formats.marks import is_optional, mark_places
from hearwood.engine.formats.transcript import spread
from hearwood.engine.hypotheses import Hypothesis, Words
from hearwood.engine.scoring.numbers import Rewrite, respell_numbers, spell_digits
from hearwood.engine.textfiles import fold, read_text

_SPOKEN = "%&#@‰§"  # Unicode files these under punctuation, but they stand for words
# Soft hyphens and marks of direction. Joiners are part of the spelling in many scripts, and stay.
_UNSEEN = "\xad\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060\u2066\u2067\u2068\u2069"
_PLAINER = str.maketrans("\u2019\u02bc\u2018\u200b", "''' ", _UNSEEN)
_PART_OF_A_WORD = "'·\u05f3\u05f4"  # between letters, as in Catalan and Hebrew
_NO_BREAK = ".\u055b\u055c\u055e"  # as in U.S., and Armenian's stress marks


@dataclass(frozen=True)
class Normalisation:
    """By default only letter case is ignored, as in sclite.

    In each group of `equivalents`, the first word or phrase stands for the others.
    """

    keep_case: bool = False
    punctuation: bool = False
    numbers: bool = False
    equivalents: tuple[tuple[str, ...], ...] = ()

    @property
    def key(self) -> Callable[[str], str]:
        """The function under which two words are the same."""
        return _composed if self.keep_case else fold

    def apply(
        self, heard: Hypothesis, optional: bool = False, fragments: bool = False
    ) -> Hypothesis:
        """Rewrite the words, and those of any N-best list, but leave their case to `key`.

        The marks of `optional` words and of `fragments` can be spared.
        """
        if not (self.punctuation or self.numbers or self.equivalents):
            return heard
        if self.punctuation:
            heard = _rewritten(heard, _unpunctuated(heard.words, optional, fragments))
        stages: list[Callable[[Sequence[str]], Iterator[Rewrite]]] = []
        stages += [spell_digits, respell_numbers] if self.numbers else []
        stages += [self._respell] if self.equivalents else []
        for stage in stages:
            heard = _rewritten(heard, stage(list(map(fold, heard.words))))
        nbest = tuple(replace(each, words=self.words(each.words)) for each in heard.nbest)
        return replace(heard, nbest=nbest) if nbest else heard

    def words(self, words: Words) -> Words:
        return self.apply(Hypothesis(words)).words

    def keys(self, words: Words) -> Words:
        return tuple(map(self.key, self.words(words)))

    def __str__(self) -> str:
        parts = ["case kept" if self.keep_case else "case folded"]
        parts.append("punctuation dropped" if self.punctuation else "punctuation kept")
        parts += ["numbers spelled out"] * self.numbers
        parts += [f"{len(self.equivalents)} groups of equivalents"] * bool(self.equivalents)
        return ", ".join(parts)

    @cached_property
    def _phrases(self) -> dict[str, list[tuple[Words, Words]]]:
        """Each phrase with what it becomes, longest first, under its first word."""
        earlier, phrases = replace(self, equivalents=()), dict[str, list[tuple[Words, Words]]]()
        for group in self.equivalents:
            forms = [earlier.words(tuple(form.split())) for form in group]
            for form in filter(None, forms):
                phrases.setdefault(fold(form[0]), []).append((tuple(map(fold, form)), forms[0]))
        return {
            first: sorted(own, key=lambda each: -len(each[0])) for first, own in phrases.items()
        }

    def _respell(self, words: Sequence[str]) -> Iterator[Rewrite]:
        done = 0
        for place, word in enumerate(words):
            for phrase, preferred in self._phrases.get(word, ()):
                if place >= done and tuple(words[place : place + len(phrase)]) == phrase:
                    done = place + len(phrase)
                    if phrase != tuple(map(fold, preferred)):
                        yield place, done, preferred


def read_equivalents(path: Path) -> tuple[tuple[str, ...], ...]:
    """Read a group a line: "okay, ok, o k", or "colour color", or "gonna => going to"."""
    groups, homes = [], dict[str, tuple[int, str]]()
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not line.strip(" \t,;") or line.lstrip().startswith(("#", ";;")):
            continue
        old, arrow, new = line.partition("=>")
        forms = [" ".join(form.strip(' "').split()) for form in re.split(r"[\t,;|=]", old)]
        forms = list(filter(None, forms))
        if arrow:
            forms.insert(0, " ".join(new.split()))
        elif len(forms) == 1:
            forms = forms[0].split()
        if len(forms) < 2:
            raise InputError(f"{path}, line {number}: expected two or more spellings: okay, ok")
        for form in forms:
            first, preferred = homes.setdefault(fold(form), (number, fold(forms[0])))
            if preferred != fold(forms[0]):
                raise InputError(
                    f"{path}, line {number}: '{form}' is also on line {first}; join them"
                )
        groups.append(tuple(forms))
    return tuple(groups)


def _composed(word: str) -> str:
    return unicodedata.normalize("NFC", word)


def _unpunctuated(words: Words, optional: bool, fragments: bool) -> Iterator[Rewrite]:
    marks = mark_places(words)
    for place, word in enumerate(words):
        if word.isalnum() or place in marks:
            continue
        bracketed = optional and is_optional(word)
        bare = word[1:-1] if bracketed else word
        parts = list(_pieces(bare))
        if fragments and parts:
            parts[0] = "-" * (bare[0] == "-" != parts[0][0]) + parts[0]
            parts[-1] += "-" * (bare[-1] == "-")
        yield place, place + 1, tuple(f"({part})" if bracketed else part for part in parts)


@lru_cache(maxsize=2**16)
def _pieces(word: str) -> Words:
    """Drop punctuation. Letters, digits, symbols and combining marks of every script are kept."""
    word, kept = f" {word.translate(_PLAINER)} ", []
    for before, letter, after in zip(word, word[1:], word[2:], strict=False):
        inside = all(unicodedata.category(side)[0] in "LMN" for side in (before, after))
        numeric = after.isdigit() and (
            (before.isdigit() and letter in ".,:") or (before == " " and letter in "-.")
        )
        spared = letter in _SPOKEN or numeric or (inside and letter in _PART_OF_A_WORD)
        if spared or unicodedata.category(letter)[0] != "P":
            kept.append(letter)
        elif letter not in _NO_BREAK:
            kept.append(" ")
    return tuple("".join(kept).split())


def _rewritten(heard: Hypothesis, rewrites: Iterable[Rewrite]) -> Hypothesis:
    """New words share the time of those they replace, and take the lowest of their confidences."""
    words, times, sure = list[str](), list[tuple[float, float]](), list[float]()
    done = 0
    for begin, end, new in [*rewrites, (len(heard.words), len(heard.words), ())]:
        words += heard.words[done:begin] + new
        if heard.times:
            times += heard.times[done:begin]
            times += spread(new, (heard.times[begin][0], heard.times[end - 1][1])) if new else ()
        if heard.confidences:
            sure += heard.confidences[done:begin]
            sure += [min(heard.confidences[begin:end], default=0)] * len(new)
        done = end
    return replace(
        heard,
        words=tuple(words),
        times=heard.times and tuple(times),
        confidences=heard.confidences and tuple(sure),
    )
