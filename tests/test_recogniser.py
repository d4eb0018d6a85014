"""A finished run at work: transcribing, aligning and exporting."""

import re
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr
from rapidfuzz.distance import Levenshtein
from travel import ETC, RATE, command, samples_of, small_experiment, table, utterances

import hearwood

GAP = 0.5


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    root = tmp_path_factory.mktemp("finished")
    sections = {"name": "travel", "acoustic": {}, "ensemble": {"rounds": 2}}
    return hearwood.run(small_experiment(root, utterances("train"), **sections), root), root


@pytest.fixture(scope="module")
def recogniser(finished):
    return hearwood.Recogniser(finished[0])


@pytest.fixture(scope="module")
def talk(tmp_path_factory):
    """One voice's utterances as one stereo recording at 44.1 kHz, and when each is spoken."""
    said = [each for each in utterances("test") if each.speaker == "voice55"] * 3
    # The corpus is noisy, so each gap is filled with the noise that opens the utterance.
    parts = [np.append(np.resize(x[:400], int(GAP * RATE)), x) for x in map(samples_of, said)]
    wide = soxr.resample(np.concatenate(parts), RATE, 44_100)
    path = tmp_path_factory.mktemp("talk") / "a talk.flac"
    soundfile.write(path, np.stack([wide, wide], axis=1) / 2, 44_100)
    return path, said, np.cumsum([0, *map(len, parts)]) / RATE


def wer(said, heard):
    return 100 * sum(map(Levenshtein.distance, said, heard)) / sum(map(len, said))


def test_an_exported_file_transcribes_by_itself(finished, tmp_path):
    run, root = finished
    said = utterances("test")[::4]
    audio = [each.audio for each in said]
    by_name = command("transcribe", "travel", *audio, "--workspace", root)
    assert (
        command("export", run.id, "-o", tmp_path / "m.hearwood", "--workspace", root).returncode
        == 0
    )
    by_file = command("transcribe", tmp_path / "m.hearwood", *audio, "--jobs", 1)
    assert by_file.stdout == by_name.stdout
    assert list(table(by_file.stdout)) == [each.id for each in said]
    assert wer([each.words for each in said], table(by_file.stdout).values()) < 35


def test_a_long_recording_gets_its_words_at_their_times(recogniser, talk):
    path, said, edges = talk
    heard = recogniser.transcribe(path)
    assert edges[-1] > 60
    assert all(one[0] < one[1] <= other[0] for one, other in pairwise(heard.times))
    assert all(0 <= sure <= 1 for sure in heard.confidences)
    owners = np.searchsorted(edges, np.mean(heard.times, axis=1)) - 1
    by_time = [np.array(heard.words)[owners == i].tolist() for i in range(len(said))]
    assert wer([each.words for each in said], by_time) < 35


def test_formats_tell_the_same_words(finished, recogniser, talk, tmp_path):
    words = list(recogniser.transcribe(talk[0]).words)
    for name in ("talk.ctm", "talk.srt"):
        command("transcribe", "travel", talk[0], "-o", tmp_path / name, "--workspace", finished[1])
    rows = [line.split() for line in (tmp_path / "talk.ctm").read_text().splitlines()]
    assert [(row[0], row[4], len(row)) for row in rows] == [("a_talk", w, 6) for w in words]
    cues = [cue.split("\n", 2) for cue in (tmp_path / "talk.srt").read_text().strip().split("\n\n")]
    assert [word for cue in cues for word in cue[2].split()] == words


def test_alignment_puts_each_word_in_its_own_utterance(recogniser, talk):
    path, said, edges = talk
    written = [f"{word.title()}," for each in said for word in each.words]
    found = recogniser.align(path, written)
    assert list(found.words.words) == written
    owners = np.searchsorted(edges, np.mean(found.words.times, axis=1)) - 1
    assert list(owners) == [i for i, each in enumerate(said) for _ in each.words]
    assert {start for start, _ in found.words.times} <= {start for start, _ in found.phones.times}


def test_alignment_passes_over_speech_that_the_transcript_lacks(recogniser, talk):
    path, said, edges = talk
    kept = [i for i in range(len(said)) if i not in (0, 7, 8, 9, 20)]
    found = recogniser.align(path, [word for i in kept for word in said[i].words])
    owners = np.searchsorted(edges, np.mean(found.words.times, axis=1)) - 1
    assert np.mean(owners == [i for i in kept for _ in said[i].words]) > 0.95


def test_alignment_refuses_another_text_and_unwritten_numbers(recogniser, talk):
    path, said, _ = talk
    backwards = [word for each in said for word in each.words][::-1]
    with pytest.raises(hearwood.InputError, match="does not fit its transcript"):
        recogniser.align(path, backwards)
    with pytest.raises(hearwood.InputError, match="'b52'"):
        recogniser.align(said[0].audio, "flight B52")
    text = "[noise], Is—there a direct flight...at six thirteen?"
    assert recogniser.align(said[0].audio, text).words.words == (
        *("Is", "there", "a", "direct", "flight", "at", "six", "thirteen?"),
    )


def test_digital_silence_only_moves_the_words(recogniser, tmp_path):
    said = utterances("test")[::6]
    for each in said:
        soundfile.write(tmp_path / f"{each.id}.wav", np.pad(samples_of(each), RATE), RATE)
    plain = list(recogniser.transcribe_all(each.audio for each in said))
    padded = list(recogniser.transcribe_all(tmp_path / f"{each.id}.wav" for each in said))
    assert wer([each.words for each in plain], [each.words for each in padded]) < 10
    shifts = [b.times[0][1] - a.times[0][1] for a, b in zip(plain, padded, strict=True)]
    assert np.median(shifts) == pytest.approx(1)


def test_export_replaces_only_a_recogniser(recogniser, tmp_path):
    (tmp_path / "notes").write_text("mine")
    for path in tmp_path, tmp_path / "notes":
        with pytest.raises(hearwood.InputError, match=path.name):
            recogniser.export(path)
    assert (tmp_path / "notes").read_text() == "mine"
    recogniser.export(tmp_path / "model")
    recogniser.export(tmp_path / "model")


def test_a_corpus_aligns_to_textgrids(finished, tmp_path):
    corpus, space = finished[1] / "etc/dev.fileids", ("--workspace", finished[1])
    done = command("align", "travel", corpus, "-o", tmp_path, "--format", "textgrid", *space)
    listed = [each for each in utterances("dev")[::8] if each.id in done.stderr]
    assert (done.returncode, len(listed) <= 2) == (bool(listed), True), done.stderr
    for each in set(utterances("dev")[::8]) - set(listed):
        words, _ = (tmp_path / f"{each.id}.TextGrid").read_text().split('name = "phones"')
        assert tuple(re.findall(r'text = "(.+)"', words)) == each.words
        times = [float(time) for time in re.findall(r"xm.. = (.+)", words)[4:]]
        assert times[1:-1:2] == times[2::2]


def test_another_language_model_has_the_last_word(finished, recogniser, tmp_path):
    each = next(u for u in utterances("test") if "to" in recogniser.transcribe(u.audio).words)
    words = {line.split()[0] for line in (ETC / "travel.dic").read_text().splitlines()}
    lines = [f"{-30 if word == 'to' else -2} {word}" for word in ("<s>", "</s>", *words)]
    arpa = "\n".join(["\\data\\", f"ngram 1={len(lines)}", "", "\\1-grams:", *lines, "", "\\end\\"])
    (tmp_path / "lm.arpa").write_text(arpa)
    rescoring = hearwood.Recogniser(finished[0], lm=tmp_path / "lm.arpa")
    chosen = [u for u in utterances("test")[::3] if "to" in u.words] + [each]
    before, after = (
        sum(one.transcribe(u.audio).words.count("to") for u in chosen)
        for one in (recogniser, rescoring)
    )
    assert after < before


def test_a_better_acoustic_model_mends_a_weak_ones_lattices(finished, talk):
    run, root = finished
    size = {"recipe": "triphone", "gaussians": 130}
    weak = hearwood.run(small_experiment(root, utterances("train"), acoustic=size), root)
    said = [word for each in talk[1] for word in each.words]
    before, after = (
        wer([said], [hearwood.Recogniser(weak, acoustics=other).transcribe(talk[0]).words])
        for other in (None, run)
    )
    assert after < before


@pytest.mark.parametrize("samples", [[], np.zeros(80), np.zeros(40 * RATE), np.full(RATE, 0.3)])
def test_no_speech_gives_no_words(recogniser, tmp_path, samples):
    soundfile.write(tmp_path / "quiet.wav", samples, RATE)
    assert recogniser.transcribe(tmp_path / "quiet.wav").words == ()
    with pytest.raises(hearwood.InputError, match="does not fit its transcript"):
        recogniser.align(tmp_path / "quiet.wav", "yes please")


def test_mistakes_are_named(finished, tmp_path):
    run, root = finished
    audio, damaged = utterances("test")[0].audio, tmp_path / "cut.hearwood"
    whole = Path(run.result["hypotheses"]).with_name("recogniser.hearwood").read_bytes()
    damaged.write_bytes(whole[: len(whole) // 2])
    for arguments, named in [
        (("transcribe", "nobody", audio), "nobody"),
        (("transcribe", "travel", tmp_path / "absent.wav"), "absent.wav"),
        (("transcribe", damaged, audio), "damaged"),
        (("transcribe", "travel", audio, "-o", tmp_path / "out.doc"), "out.doc"),
        (("align", "travel", audio), "transcript"),
    ]:
        done = command(*arguments, "--workspace", root)
        assert (done.returncode, done.stdout) == (1, "")
        assert named in done.stderr
        assert "Traceback" not in done.stderr
