import random
import re
from itertools import chain, product

import numpy as np
import pytest
from corpora import SHARED_DATA
from hypothesis import given, settings
from hypothesis import strategies as st

from hearwood.engine.corpus.lexicon import read_lexicon
from hearwood.engine.errors import InputError
from hearwood.engine.packing import pack, unpack
from hearwood.engine.pronunciation import search
from hearwood.engine.pronunciation.alignment import Entry, align
from hearwood.engine.pronunciation.letter_to_sound import LetterToSound, learn_letter_to_sound

# A digraph, a letter of two phones, a sound that the next letter decides, and a silent ending.
RULES = {"sh": "SH", "x": "K S", "c(?=[ei])": "S", "c": "K", "e$": ""}
ONSETS = ["b", "c", "l", "m", "s", "sh", "t", "x"]


def by_rule(word):
    phones = []
    while word:
        rules = [*RULES.items(), (".", word[0].upper())]
        match, said = next((m, said) for rule, said in rules if (m := re.match(rule, word)))
        phones += said.split()
        word = word[match.end() :]
    return (tuple(phones),)


def invented_words(count, seed):
    pick = random.Random(seed)
    syllables = [onset + vowel for onset in ONSETS for vowel in "aeiou"]
    return ["".join(pick.choices(syllables, k=pick.randint(2, 4))) for _ in range(count)]


def lexicon_of(**words):
    return {word: (tuple(phones.split()),) for word, phones in words.items()}


TINY = lexicon_of(cat="K AE T", bat="B AE T", tab="T AE B", cab="K AE B", bate="B AE T")


@pytest.fixture(scope="module")
def regular():
    return learn_letter_to_sound({word: by_rule(word) for word in invented_words(2000, 0)})


def test_learns_a_regular_orthography(regular):
    words = sorted({*invented_words(2500, 1)} - {*invented_words(2000, 0)})
    guessed = regular.pronounce(words)
    assert list(guessed) == words
    assert sum(guessed[word] == by_rule(word) for word in words) > 0.99 * len(words)


def test_a_word_is_said_the_same_in_any_company(regular):
    words = invented_words(30, 2)
    together = regular.pronounce([*invented_words(5000, 3), *words])
    assert all(regular.pronounce([word]) == {word: together[word]} for word in words)


def test_survives_packing(regular):
    words = invented_words(50, 4)
    assert unpack(LetterToSound, pack(regular)).pronounce(words) == regular.pronounce(words)


def test_the_order_of_entries_does_not_matter():
    entries = [(word, by_rule(word)) for word in invented_words(100, 5)]
    one, other = (pack(learn_letter_to_sound(dict(e))) for e in (entries, entries[::-1]))
    assert all(np.array_equal(one[name], other[name]) for name in one)


def test_a_wide_beam_finds_what_brute_force_finds(monkeypatch):
    monkeypatch.setattr(search, "_BEAM_SIZE", 500)
    monkeypatch.setattr(search, "_BEAM_WIDTH", 1000.0)
    pick = random.Random(6)
    words = ["".join(letters) for n in (1, 2, 3) for letters in product("abc", repeat=n)]
    model = learn_letter_to_sound(
        {word: (tuple(pick.choices("PQ", k=pick.randint(1, len(word) + 1))),) for word in words}
    )
    for word, (guess,) in model.pronounce([*words, "abca", "ccba"]).items():
        choices = [[name for name in model.graphones.words if name[0] == c] for c in word]
        paths = list(product(*choices))
        scores = model.graphones.score_sentences([path[::-1] for path in paths])
        said = [tuple(chain.from_iterable(name.split()[1:] for name in path)) for path in paths]
        best = max(score for score, phones in zip(scores, said, strict=True) if phones)
        assert guess in [p for score, p in zip(scores, said, strict=True) if score > best - 1e-4]


def test_five_words_are_enough():
    guessed = learn_letter_to_sound(TINY).pronounce(["act", "tact", "tabe"])
    assert guessed == lexicon_of(act="AE K T", tact="T AE K T", tabe="T AE B")


def test_unknown_letters_fall_back_to_their_base_or_are_skipped():
    model = learn_letter_to_sound(TINY)
    words = ["çât", "c-a-t", "cat9", "\N{DOUBLE-STRUCK CAPITAL C}at"]
    assert model.pronounce(words) == dict.fromkeys(words, TINY["cat"])
    assert model.pronounce(["1984", "жук", "", "e"]) == model.pronounce([]) == {}


def test_a_letter_that_is_mostly_silent_is_sounded_if_it_must_be(regular):
    assert regular.pronounce(["e"]) == lexicon_of(e="E")


def test_abbreviations_teach_only_letters_that_nothing_else_shows():
    lexicon = {word: by_rule(word) for word in invented_words(100, 7)}
    double_u = lexicon_of(w="D A B L Y U")
    model = learn_letter_to_sound(lexicon | lexicon_of(mt="M A U N T E N", b="B I") | double_u)
    assert model.pronounce(["mt", "b", "w"]) == lexicon_of(mt="M T", b="B") | double_u


def test_thousands_of_ideographs():
    pick = random.Random(8)
    sounds = {
        chr(0x4E00 + i): (f"c{pick.randrange(20)}", f"v{pick.randrange(9)}", "n")[: 2 + i % 2]
        for i in range(2000)
    }

    def words(count):
        made = ["".join(pick.choices(list(sounds), k=2)) for _ in range(count)]
        return {word: (sounds[word[0]] + sounds[word[1]],) for word in made}

    model, unseen = learn_letter_to_sound(words(12_000)), words(200)
    assert model.pronounce(list(unseen)) == unseen


def test_hangul_syllables_that_the_lexicon_lacks():
    lexicon = lexicon_of(가="k a", 나="n a", 노="n o", 간="k a n", 미="m i")
    assert learn_letter_to_sound(lexicon).pronounce(["곤", "마"]) == lexicon_of(
        곤="k o n", 마="m a"
    )


def test_very_long_words(regular):
    word = "bama" * 100
    assert regular.pronounce([word]) == {word: by_rule(word)}
    assert learn_letter_to_sound(TINY | {word: by_rule(word)}).pronounce(list(TINY)) == TINY


def test_nothing_to_learn_from():
    with pytest.raises(InputError, match="no pronunciations"):
        learn_letter_to_sound({})
    with pytest.raises(ValueError, match="enough letters"):
        align([Entry("a", ("P", "Q", "R"), 2)])


PHONES = st.lists(st.sampled_from(["P", "Q", "ʃ", "</s>"]), min_size=1, max_size=9).map(tuple)
WORDS = st.text("abé<ж'", min_size=1, max_size=6)


@settings(deadline=None, max_examples=50)
@given(st.lists(st.tuples(WORDS, PHONES), min_size=1, max_size=6))
def test_alignments_spell_and_say_their_entries(pairs):
    entries = [Entry(word, phones, -(-len(phones) // len(word))) for word, phones in pairs]
    graphones, paths = align(entries)
    for entry, path in zip(entries, paths, strict=True):
        assert "".join(graphones[g].letter for g in path) == entry.letters
        assert sum((graphones[g].phones for g in path), ()) == entry.phones


@settings(deadline=None, max_examples=50)
@given(st.dictionaries(WORDS, st.tuples(PHONES), min_size=1, max_size=6), st.lists(WORDS))
def test_any_lexicon_gives_usable_pronunciations(lexicon, words):
    known = {phone for (phones,) in lexicon.values() for phone in phones}
    guessed = learn_letter_to_sound(lexicon).pronounce([*lexicon, *words])
    assert guessed
    assert all(phones and known.issuperset(phones) for (phones,) in guessed.values())


@pytest.mark.skipif(not SHARED_DATA.exists(), reason="needs the shared data")
@pytest.mark.parametrize(
    ("name", "least_right"), [("librispeech/lexicon.txt", 0.75), ("an4/etc/an4.dic", 0.0)]
)
def test_english(name, least_right):
    lexicon = read_lexicon(SHARED_DATA / name)
    held_out = {word: lexicon.pop(word) for word in sorted(lexicon)[5::10]}
    guessed = learn_letter_to_sound(lexicon).pronounce(list(held_out))
    right = sum(guessed[word][0] in truth for word, truth in held_out.items())
    assert right > least_right * len(held_out)
