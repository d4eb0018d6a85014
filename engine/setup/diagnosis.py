"""What may spoil a run although every file can be read."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator

from hearwood.engine.corpus.problems import Fault, Problem
from hearwood.engine.corpus.utterance import Utterance
from hearwood.engine.experiment.gathering import WIDE_BAND, Gathering
from hearwood.engine.setup.report import amount_of_speech
from hearwood.engine.setup.wordstock import Wordstock

# A phone has three states, and each takes a frame at least.
_LEAST_SECONDS_A_PHONE = 0.03
_LITTLE_SECONDS = 5 * 60


def diagnose(found: Gathering, words: Wordstock) -> Iterator[Problem]:
    for name, split in found.splits.items():
        setting = f"corpus.{name if name in found.layouts else 'train'}"
        faults = _of_utterances(split, words.sentences[name], words.counts[name], words)
        yield from (Problem(fault, text, setting) for fault, text in faults)
        for rate, count in Counter(x.rate for x in split if x.rate < WIDE_BAND).most_common():
            text = f"{name}: {count:,} of {len(split):,} at {rate:,} Hz"
            yield Problem(Fault.NARROW_BAND, text, setting)
    yield from _of_words(found, words)
    yield from _of_sounds(words)
    yield from _of_speakers(found)
    yield from (Problem(Fault.LEAKED_SENTENCE, x, "corpus.test") for x in sorted(words.leaked))
    if 0 < (seconds := sum(each.seconds for each in found.splits["train"])) < _LITTLE_SECONDS:
        yield Problem(
            Fault.LITTLE_SPEECH, f"{amount_of_speech(seconds)} to train on", "corpus.train"
        )


def _of_utterances(
    split: list[Utterance], sentences: list[str], counts: Counter[str], words: Wordstock
) -> Iterator[tuple[Fault, str]]:
    # A guessed pronunciation has about three phones for four letters.
    phones = {x: min(map(len, words.sounds_of(x)), default=0.75 * len(x)) for x in counts}
    for each, sentence in zip(split, sentences, strict=True):
        needed = _LEAST_SECONDS_A_PHONE * sum(map(phones.__getitem__, sentence.split()))
        if not each.words:
            yield Fault.EMPTY_TRANSCRIPT, f"{each.id} ({each.audio})"
        elif needed > each.seconds:
            count = len(each.words)
            text = (
                f"{each.id}: {count} word{'s' * (count > 1)} in {each.seconds:.2f} s ({each.audio})"
            )
            yield Fault.LONG_TRANSCRIPT, text


def _of_words(found: Gathering, words: Wordstock) -> Iterator[Problem]:
    judged = words.counts["dev"] + words.counts["test"]
    for word, count in (words.counts["train"] + judged).most_common():
        listed = word in (found.lexicon or ())
        if not listed and any(map(str.isdigit, word)):
            yield Problem(Fault.DIGITS, _counted(word, count), "corpus.lexicon")
        elif not listed and not word.isalpha() and any(map(_is_symbol, word)):
            yield Problem(Fault.SYMBOLS, _counted(word, count), "corpus.lexicon")
        elif (
            found.lexicon and not listed and (word in words.known or word in words.counts["train"])
        ):
            yield Problem(Fault.GUESSED_WORD, _counted(word, count), "corpus.lexicon")
    for word, count in judged.most_common():
        if word not in words.known:
            yield Problem(Fault.UNKNOWN_WORD, _counted(word, count), "language_model")


def _of_sounds(words: Wordstock) -> Iterator[Problem]:
    trained, judged = words.counts["train"], words.counts["dev"] + words.counts["test"]
    heard = {phone for word in trained for sounds in words.sounds_of(word) for phone in sounds}
    needs = defaultdict(list)
    for word in judged:
        lacking = [set(sounds) - heard for sounds in words.sounds_of(word)]
        for phone in sorted(min(lacking, key=len, default=set[str]()) if heard else ()):
            needs[phone].append(word)
    for phone, needy in needs.items():
        yield Problem(Fault.UNSEEN_PHONE, f"{phone}, as in {', '.join(needy[:3])}", "corpus.train")
    alike = defaultdict(list)
    for word in sorted(words.known - words.in_context):
        if sounds := words.sounds_of(word):
            alike[frozenset(sounds)].append(word)
    for group in alike.values():
        if len(group) > 1 and any(word in judged for word in group):
            yield Problem(Fault.HOMOPHONES, ", ".join(group), "language_model")


def _of_speakers(found: Gathering) -> Iterator[Problem]:
    named = {
        name: Counter(each.speaker for each in split if each.speaker != each.id)
        for name, split in found.splits.items()
    }
    for name, layout in found.layouts.items():
        if found.splits[name] and not named[name]:
            yield Problem(Fault.UNKNOWN_SPEAKERS, f"{name}: {layout}", f"corpus.{name}")
    for speaker, count in named["test"].most_common():
        if speaker in named["train"]:
            text = f"{speaker}: {count:,} in test, {named['train'][speaker]:,} in train"
            yield Problem(Fault.LEAKED_SPEAKER, text, "corpus.test")


def _is_symbol(character: str) -> bool:
    category = unicodedata.category(character)
    return character in "%&#@*/\\[]{}" or category[0] == "S" or category == "Cc"


def _counted(word: str, count: int) -> str:
    return word if count == 1 else f"{word} ({count:,} times)"
