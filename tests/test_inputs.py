import gzip
import shutil
import subprocess
import sys

import pytest
from corpora import write_noise, write_sphinx

from hearwood.engine.errors import InputError
from hearwood.engine.experiment.inputs import read_inputs
from hearwood.engine.experiment.settings import parse_experiment

ARPA = b"a remark\n\\data\\\nngram 1=1\n\n\\1-grams:\n-1 yes\n\\end\\\n"
TRAIN = {f"s{speaker}/u{speaker}{n}": "YES NO" for speaker in range(10) for n in range(2)}
TEST = {f"t/t{n}": "NO" for n in range(10)}


@pytest.fixture
def root(tmp_path):
    root = tmp_path / "toy"
    write_sphinx(root, "train", TRAIN)
    write_sphinx(root, "test", TEST)
    (root / "toy.dic").write_text("yes Y EH S\nno N OW\n")
    (root / "toy.arpa.gz").write_bytes(gzip.compress(ARPA))
    return root


def inputs_of(root, corpus=(), **settings):
    files = {"train": "etc/train.fileids", "test": "etc/test.fileids", "lexicon": "toy.dic"}
    values = {"corpus": files | dict(corpus), "language_model": {"arpa": "toy.arpa.gz"}}
    return read_inputs(parse_experiment(values | settings, root / "toy.toml"))


def test_dev_is_held_out_unless_given(root):
    inputs = inputs_of(root)
    assert (len(inputs.train), len(inputs.dev), len(inputs.test)) == (18, 2, 10)
    assert (inputs.rate, len(inputs.language_digests), len(inputs.run_id)) == (16_000, 1, 12)
    write_sphinx(root, "dev", {"d/d1": "YES"})
    inputs = inputs_of(root, {"dev": "etc/dev.fileids", "lexicon": None}, language_model={})
    assert (len(inputs.train), len(inputs.dev)) == (20, 1)
    assert (inputs.lexicon, inputs.language_digests) == (None, ())


def test_run_id_ignores_names_and_places(root):
    copy = shutil.copytree(root, root.with_name("copy"))
    (copy / "toy.dic").rename(copy / "other.dic")
    assert inputs_of(copy, {"lexicon": "other.dic"}, name="x").run_id == inputs_of(root).run_id


def test_run_id_follows_settings_and_contents(root):
    ids = [inputs_of(root).run_id, inputs_of(root, ensemble={"rounds": 2}).run_id]
    for change in (
        lambda: write_sphinx(root, "test", TEST | {"t/t0": "YES"}),
        lambda: write_noise(root / "wav/t/t0.wav", seconds=0.2),
        lambda: (root / "toy.dic").write_text("yes Y AE\nno N OW\n"),
        lambda: (root / "toy.arpa.gz").write_bytes(gzip.compress(ARPA + b"\n")),
    ):
        change()
        ids.append(inputs_of(root).run_id)
    assert len(set(ids)) == 6


def test_rate_drops_only_for_a_material_share_of_narrow_band(root):
    write_noise(root / "wav/t/t0.wav", seconds=0.01, rate=8000)
    write_noise(root / "wav/t/t1.wav", rate=44_100)
    assert inputs_of(root).rate == 16_000
    write_noise(root / "wav/t/t0.wav", rate=11_025)
    assert inputs_of(root).rate == 8000


def test_problems_of_all_settings_come_together(root):
    write_sphinx(root, "test", dict.fromkeys(TEST, ""))
    (root / "toy.dic").write_text("ja J A\n")
    with pytest.raises(InputError) as caught:
        inputs_of(root, {"dev": "absent"}, language_model={"text": ["absent.txt"]})
    problems = dict(line.split(": ", 1) for line in str(caught.value).split("\n"))
    assert "no such file" in problems["corpus.dev"]
    assert "no words" in problems["corpus.test"]
    assert "only 0 of the 40 training words" in problems["corpus.lexicon"]
    assert "absent.txt: no such file" in problems["language_model.text"]


@pytest.mark.parametrize(
    ("setting", "data", "cause"),
    [
        ("arpa", b"", "empty"),
        ("arpa", b"yes no\n", "not an ARPA model"),
        ("arpa", b"mmap lm http://kheafield.com/code format version 5\n\0", "binary KenLM"),
        ("arpa", b"Trie Language Model\3", "binary Sphinx"),
        ("text", b" \n", "empty"),
        ("text", b"caf\xe9\n", "UTF-8"),
        ("text", ARPA, "is an ARPA model"),
    ],
)
def test_bad_language_files(root, setting, data, cause):
    (root / "model").write_bytes(data)
    with pytest.raises(InputError, match=f"^language_model.{setting}: .*{cause}"):
        inputs_of(root, language_model={setting: "model"})


def test_shared_recordings_are_refused_unless_stray(root):
    for n in range(3):
        shutil.copy(root / f"wav/s{n}/u{n}0.wav", root / f"wav/t/t{n}.wav")
    assert len(inputs_of(root).test) == 10
    shutil.copy(root / "wav/s3/u30.wav", root / "wav/t/t3.wav")
    with pytest.raises(InputError, match=r"corpus.test: 4 of its 10 .* also in corpus.train"):
        inputs_of(root)


@pytest.mark.parametrize("twin", ["train", "test"])
def test_dev_must_be_its_own_set(root, twin):
    with pytest.raises(InputError, match="recordings are also in"):
        inputs_of(root, {"dev": f"etc/{twin}.fileids"})


def test_numba_is_not_loaded():
    code = "import sys, hearwood.engine.experiment.inputs; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-P", "-c", code], check=False).returncode == 0
