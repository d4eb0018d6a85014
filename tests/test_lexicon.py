import pytest
from hypothesis import given
from hypothesis import strategies as st

from hearwood.engine.corpus.lexicon import read_lexicon, spell
from hearwood.engine.corpus.spelling import Spelling
from hearwood.engine.errors import InputError

_PHONES = str.maketrans("0123456789", "BDFGKLMNPR")


@pytest.fixture
def lexicon_of(tmp_path):
    def read(text):
        (tmp_path / "words.dic").write_text(text, "utf-8")
        return read_lexicon(tmp_path / "words.dic")

    return read


@pytest.mark.parametrize(
    "text",
    [
        "## Sphinx\nA    AH\nA(2) EY\n\nTHE  DH AH\n<s> SIL\n++UM++ +UM+\n",
        ";;; CMUdict\na AH0\na(2) EY1 # letter\nthe DH AH0\nthe(2) DH AH1\n",
        "<eps>\n!SIL SIL\n<UNK> SPN\nPAUSE SIL\nA\tAH\nA\tEY\nTHE\tDH AH\n",
        "!SIL 1 SIL\nA 1 AH\nA 0.5 EY\nTHE 1e-3 DH AH\n",
        "a\t0.99\t0.1\t1.2\t0.9\tAH0\na\tEY1\nthe\tDH AH0\nthe a\tDH AH EY\n",
        "word\tpronunciation\na\tAH\na\tEY\nthe\tDH AH\n",
        "My words;;\nPhones;Notes;Word\nAH;weak;a\n;;\nEY;;a\nDH AH;;the\nDH AH EY;;the a\n",
        'sep=,\na,AH\n"a","EY",\nthe,DH,AH\n',
        '"a"\t"AH"\n"a"\t"EY"\n"the"\t"DH AH"\n',
    ],
)
def test_forms(lexicon_of, text):
    assert lexicon_of(text) == {"a": (("AH",), ("EY",)), "the": (("DH", "AH"),)}


def test_digits_are_kept_outside_arpabet(lexicon_of):
    assert lexicon_of("好 h ao3\n奥 ao4\n二 er2\n")["二"] == (("er2",),)
    assert lexicon_of("ы 1\neux 2\nda d a\n") == {
        "ы": (("1",),),
        "eux": (("2",),),
        "da": (("d", "a"),),
    }


def test_words_that_hold_separators_make_no_table(lexicon_of):
    words = [",comma", ";semi-colon", '"quote', "1,000", "word"]
    assert list(lexicon_of("".join(f"{word}\tAH\n" for word in words))) == words


def test_every_word_without_phones_is_named(lexicon_of):
    with pytest.raises(InputError, match=r"(?s)line 2: B has no phones.*line 4: D has no"):
        lexicon_of("A AH\nB\nC S IY\nD # later\n")


def test_a_column_of_notes_needs_a_header(lexicon_of):
    with pytest.raises(InputError, match="line 1: several columns could hold the phones"):
        lexicon_of("read\tverb\tR IY D\nyes\tadverb\tY EH S\n")
    assert lexicon_of("yes\t0.5\t2.1\tY EH S\t# common\n") == {"yes": (("Y", "EH", "S"),)}


def test_no_words(lexicon_of):
    with pytest.raises(InputError, match=r"words\.dic: no pronunciations"):
        lexicon_of(";;; nothing\n<s> SIL\n")


def test_spell():
    assert spell("don't") == ("d", "o", "n", "t")
    assert spell("né") == ("n", "e", "\u0301")
    assert spell("한") == ("\u1112", "\u1161", "\u11ab")
    assert spell("かな") == spell("カナ") == ("k", "a", "n", "a")


@pytest.mark.parametrize(
    ("first", "last", "most"),
    [(0x4E00, 0x9FFF, 28), (0xAC00, 0xD7A3, 67), (0x1200, 0x135A, 26), (0xA000, 0xA48C, 26)],
)
def test_large_scripts_need_few_units(first, last, most):
    spellings = [spell(chr(code)) for code in range(first, last + 1) if chr(code).isalpha()]
    assert len(set().union(*spellings)) <= most
    assert len(set(spellings)) > 0.95 * len(spellings)


@given(st.text())
def test_any_word_has_units(word):
    assert spell(word)
    assert all(unit.split() == [unit] for unit in spell(word))


def test_spelling_follows_the_transcripts():
    mixed = Spelling(["the", "The", "the", "Straße", "I"])
    assert [mixed(word) for word in ("the", "strasse", "i", "new")] == ["the", "Straße", "I", "new"]
    assert Spelling(["YES", "1", "2", "3"])("new") == "NEW"
    assert Spelling(["語"])("new") == "new"


@pytest.mark.parametrize("separator", [" ", "\t", ","])
@pytest.mark.parametrize("title", ["My lexicon, version 2", "Pronouncing dictionary"])
def test_a_title_is_no_word(lexicon_of, title, separator):
    clean = "".join(f"w{n}{separator}{' '.join(str(n).translate(_PHONES))}\n" for n in range(60))
    assert lexicon_of(f"{title}\n\n{clean}") == lexicon_of(clean)
    assert len(lexicon_of(clean)) == 60


def test_a_first_word_with_a_syllable_of_its_own_is_no_title(lexicon_of):
    assert len(lexicon_of("".join(f"w{n} syllable{n}\n" for n in range(60)))) == 60
