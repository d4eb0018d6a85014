"""The marks that transcripts and lexicons add to words."""

import re

_FILLER = re.compile(r"<[^<>]+>|\[[^\[\]]+\]|\+\+.+\+\+|!sil", re.IGNORECASE)
_LONG_TAG = re.compile(r"(?<!\S)\[[^\[\]]+\]")
_VARIANT = re.compile(r"(?<=.)\(\d+\)$")


def is_filler(token: str) -> bool:
    """Tell whether a token is a tag such as <s>, <UNK>, [noise], ++BREATH++ or !SIL."""
    return _FILLER.fullmatch(token) is not None


def without_variant(token: str) -> str:
    """Turn READ(2) into READ."""
    return _VARIANT.sub("", token) if token.endswith(")") else token


def spoken_words(text: str) -> tuple[str, ...]:
    """Return a transcript's words, without its tags, such as [door slams]."""
    text = _LONG_TAG.sub(" ", text.replace("\0", " "))
    return tuple(token for token in text.split() if token[0] not in "<[+!" or not is_filler(token))
