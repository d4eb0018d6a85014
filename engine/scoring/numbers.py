"""English numbers in one spelled-out form, whether they came as digits or as words."""

import re
from collections.abc import Iterator, Sequence

from hearwood.engine.hypotheses import Words

# The words from `begin` up to `end` become others.
Rewrite = tuple[int, int, Words]

_SMALL = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"),
    *("eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen"),
    *("eighteen", "nineteen"),
)
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_VALUES = {word: n for n, word in enumerate(_SMALL)} | {w: 10 * n for n, w in enumerate(_TENS, 2)}
_SCALES = {"trillion": 10**12, "billion": 10**9, "million": 10**6, "thousand": 1000, "hundred": 100}
_ORDINALS = {"one": "first", "two": "second", "three": "third", "five": "fifth"}
_ORDINALS |= {"eight": "eighth", "nine": "ninth", "twelve": "twelfth"}
_CURRENCIES = {"$": "dollar", "€": "euro", "£": "pound"}
_WRITTEN = re.compile(
    r"(?P<minus>[-−])?(?P<currency>[$€£])?(?P<whole>[0-9]{1,3}(?:,[0-9]{3})+|[0-9]+)?"
    r"(?:\.(?P<fraction>[0-9]+)|:(?P<minutes>[0-5][0-9]))?(?P<ending>%|st|nd|rd|th|'?s)?"
    r"(?P<after>[.,;:!?]*)"
)


def spell_digits(words: Sequence[str]) -> Iterator[Rewrite]:
    """Spell out 1,250, 3.5%, $4 million, 21st, 1990s and 9:30. Words are in lower case."""
    for place, word in enumerate(words):
        if word.isalpha():
            continue
        if word == "%":
            yield place, place + 1, ("percent",)
        elif "-" in word and all(map(_is_number_word, word.split("-"))):
            yield place, place + 1, tuple(word.split("-"))
        elif (found := _WRITTEN.fullmatch(word)) and (found["whole"] or found["fraction"]):
            following = "".join(words[place + 1 : place + 2])
            scale = [following] if found["currency"] and following in _SCALES else []
            *spoken, last = _spoken(found, scale)
            yield place, place + 1 + len(scale), (*spoken, last + found["after"])


def respell_numbers(words: Sequence[str]) -> Iterator[Rewrite]:
    """Bring "a hundred and five" and "two thousand twenty" to the form that digits are given."""
    place = 0
    while place < len(words):
        value, end = _cardinal(words, place)
        if end > place and (spelled := _spell(value)) != tuple(words[place:end]):
            yield place, end, spelled
        elif tuple(words[place : place + 2]) == ("per", "cent"):
            yield place, place + 2, ("percent",)
        elif _joins_dollars_and_cents(words, place):
            yield place, place + 1, ()
        place = max(end, place + 1)


def _joins_dollars_and_cents(words: Sequence[str], place: int) -> bool:
    after_dollars = words[place] == "and" and place > 0 and words[place - 1].startswith("dollar")
    return after_dollars and not {"cent", "cents"}.isdisjoint(words[place + 2 : place + 4])


def _is_number_word(word: str) -> bool:
    return word in _VALUES or word in _SCALES or word in map(_ordinal, _SMALL[1:10])


def _spoken(found: re.Match[str], scale: list[str]) -> list[str]:
    digits, fraction = (found["whole"] or "0").replace(",", ""), found["fraction"] or ""
    one_by_one = len(digits) > 15 or (len(digits) > 1 and digits[0] == "0" and not found["minutes"])
    words = [_SMALL[int(digit)] for digit in digits] if one_by_one else list(_spell(int(digits)))
    cents = found["currency"] and len(fraction) == 2 and not scale
    if fraction and not cents:
        words += ["point", *(_SMALL[int(digit)] for digit in fraction)]
    if found["minutes"] and (minutes := int(found["minutes"])):
        words += ["oh"] * (minutes < 10) + list(_spell(minutes))
    if found["currency"]:
        words += [*scale, _CURRENCIES[found["currency"]] + "s" * (words + scale != ["one"])]
    if cents and int(fraction):
        words = [] if digits == "0" else words
        words += [*_spell(int(fraction)), "cent" + "s" * (int(fraction) != 1)]
    if found["ending"] == "%":
        words.append("percent")
    elif found["ending"] in ("s", "'s"):
        words[-1] = re.sub("y$", "ie", words[-1]) + "s"
    elif found["ending"]:
        words[-1] = _ordinal(words[-1])
    return ["minus"] * bool(found["minus"]) + words


def _ordinal(word: str) -> str:
    return _ORDINALS.get(word) or re.sub("y$", "ie", word) + "th"


def _spell(value: int) -> Words:
    """Numbers that could be years are read as years."""
    if 1100 <= value < 2000 or 2010 <= value < 2100:
        century, year = divmod(value, 100)
        return _in_full(century) + (
            (("oh",) * (year < 10) + _in_full(year)) if year else ("hundred",)
        )
    return _in_full(value)


def _in_full(value: int) -> Words:
    for name, scale in _SCALES.items():
        if value >= scale:
            return (
                *_in_full(value // scale),
                name,
                *(_in_full(value % scale) if value % scale else ()),
            )
    if value < 20:
        return (_SMALL[value],)
    return (_TENS[value // 10 - 2], *(_in_full(value % 10) if value % 10 else ()))


def _cardinal(words: Sequence[str], begin: int, limit: int = 10**15) -> tuple[int, int]:
    """Return the longest number below `limit` that starts at `begin`, and where it ends."""
    first, second = [*words[begin : begin + 2], "", ""][:2]
    value, end = 1 if first == "a" and second in _SCALES else _VALUES.get(first, 0), begin + 1
    if not value:
        return 0, begin
    if value >= 20 and 0 < _VALUES.get(second, 0) < 10:
        value, end = value + _VALUES[second], end + 1
    while (
        end < len(words) and value < (scale := _SCALES.get(words[end], 0)) <= (limit - 1) // value
    ):
        value, end = value * scale, end + 1
        after = end + ("".join(words[end : end + 1]) == "and")
        rest, rest_end = _cardinal(words, after, scale)
        # In "one hundred and two hundred", the second number is not part of the first.
        if rest and _SCALES.get("".join(words[rest_end : rest_end + 1])) != scale:
            value, end = value + rest, rest_end
    return value, end
