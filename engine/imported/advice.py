"""The scorer's advice names options of `hearwood score`. A run has settings instead."""

_SETTINGS = {
    "--normalise all, without --case-sensitive,": "--normalise all and folding case",
    "Try --normalise all": "Try normalising punctuation and numbers",
    "--normalise all": "Normalising punctuation and numbers",
    "--optional-words": "The setting optional_words",
    "--characters": "The setting characters",
    "--no-ids": 'the setting ids = "no"',
    "--ids": 'the setting ids = "yes"',
    "--whole": "the setting whole",
}


def in_settings(advice: str) -> str:
    for option, setting in _SETTINGS.items():
        advice = advice.replace(option, setting)
    return advice
