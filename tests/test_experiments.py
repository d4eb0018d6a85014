"""Whole experiments, from audio to error rates."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile
from rapidfuzz.distance import Levenshtein
from travel import ETC, RATE, command, samples_of, small_experiment, table, utterances

import hearwood
from hearwood.engine.comparison.outputs import Outputs
from hearwood.engine.experiment.report import COMBINATIONS, SET_ASIDE, SPLITS, round_in_brief

# Guessing from the language model alone makes about 90% errors, and silence 100%.
WORKING = 60


def heard_in(run):
    return table(Path(run.result["hypotheses"]).read_text("utf-8"))


def test_the_demo(tmp_path):
    done = command("demo", "--json", "--workspace", tmp_path)
    report = json.loads(done.stdout)
    rounds, result = report["rounds"], report["result"]
    assert [row["round"] for row in rounds] == [1, 2, 3, 4, 5]
    names = COMBINATIONS.keys() - {"last_pass"}
    assert all(row[split].keys() == names for row in rounds for split in SPLITS)
    assert 10 <= rounds[0]["test"]["member"] <= 35
    assert rounds[-1]["train"]["rover"] < rounds[0]["train"]["member"]
    dev = rounds[-1]["dev"]
    assert dev[result["combination"]] == min(dev[name] for name in names - {"member"})
    heard, said = table(Path(result["hypotheses"]).read_text()), utterances("test")
    errors = sum(Levenshtein.distance(each.words, heard[each.id]) for each in said)
    # Scoring weighs errors as sclite does, which now and then costs one more than the fewest.
    assert 100 * errors / sum(len(each.words) for each in said) == pytest.approx(
        result["wer"], abs=0.25
    )
    assert "Round 5" in done.stderr
    assert "Best on dev" in command("demo", "--headless", "--workspace", tmp_path).stdout


def test_jobs_and_interruptions_change_nothing(tmp_path):
    settings = small_experiment(tmp_path, acoustic={}, ensemble={"method": "boosting", "rounds": 2})
    calm = hearwood.run(settings, tmp_path / "calm", jobs=1)

    def stop_after_round_one(run):
        if run.rounds and run.status == "running":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        hearwood.run(settings, tmp_path / "stopped", jobs=3, watch=stop_after_round_one)
    made = {path: path.stat().st_mtime_ns for path in tmp_path.glob("stopped/artefacts/*/*.h5")}
    resumed = hearwood.run(settings, tmp_path / "stopped", jobs=3)
    assert (resumed.id, resumed.rounds) == (calm.id, calm.rounds)
    assert heard_in(resumed) == heard_in(calm)
    assert made
    assert made == {path: path.stat().st_mtime_ns for path in made}


def test_methods_share_their_first_round_and_then_differ(tmp_path):
    firsts, seconds = [], []
    choices = [(m, literal) for m in ("boosting", "non-boosting", "bagging") for literal in (0, 1)]
    for method, literal in [*choices, ("best", 0)]:
        ensemble = {"method": method, "literal": literal, "rounds": 2}
        one, two = hearwood.run(small_experiment(tmp_path, ensemble=ensemble), tmp_path).rounds
        firsts.append(one["test"]["member"])
        seconds.append(json.dumps(two))
        assert (two["details"]["utterances"] < one["details"]["utterances"]) == literal
    assert len(set(firsts)) == 1
    assert firsts[0] < WORKING
    assert len(set(seconds)) == len(seconds)


def test_features_are_computed_once_however_the_speakers_are_split(tmp_path):
    settings = small_experiment(tmp_path)
    del settings["corpus"]["dev"]
    one = hearwood.run(settings, tmp_path)
    stored = set(tmp_path.glob("artefacts/cepstra/*"))
    other = hearwood.run(settings | {"seed": 2}, tmp_path)
    assert one.rounds[0]["details"]["sets"]["dev"] != other.rounds[0]["details"]["sets"]["dev"]
    assert set(tmp_path.glob("artefacts/cepstra/*")) == stored != set()


def test_the_test_transcripts_decide_nothing(tmp_path):
    settings = small_experiment(tmp_path, acoustic={}, ensemble={"rounds": 2})
    honest = hearwood.run(settings, tmp_path / "honest")
    lines = (f"yes ({name})\n" for name in heard_in(honest))
    (tmp_path / "etc/test.transcription").write_text("".join(lines))
    misled = hearwood.run(settings, tmp_path / "misled")

    def every_system(run):
        outputs = Outputs(Path(run.result["hypotheses"]).parent)
        return {t: [u.hypothesis for u in outputs.score(t).utterances] for t in outputs.titles}

    assert every_system(misled) == every_system(honest)
    assert "Last pass" in every_system(honest)
    assert misled.result["wer"] > 100 > WORKING > honest.result["wer"]


@pytest.mark.parametrize("speaker_of", [lambda u: "one", lambda u: u.id, lambda u: ""])
def test_adaptation_is_sound_with_one_speaker_brief_ones_or_none_known(tmp_path, speaker_of):
    def wer(recipe):
        settings = small_experiment(tmp_path, speaker_of=speaker_of, acoustic={"recipe": recipe})
        return hearwood.run(settings, tmp_path).result["wer"]

    assert wer("adapted") < min(WORKING, 1.2 * wer("triphone"))


def test_any_alphabet_works_without_a_lexicon(tmp_path):
    settings = small_experiment(tmp_path)
    del settings["corpus"]["lexicon"]
    latin = hearwood.run(settings, tmp_path)
    cyrillic = {ord("a") + i: 0x430 + (i if i < 9 else i + 1) for i in range(26)}
    for path in tmp_path.glob("etc/*.transcription"):
        halves = (line.split("(") for line in path.read_text().splitlines())
        path.write_text("".join(f"{a.translate(cyrillic)}({b}\n" for a, b in halves), "utf-8")
    assert latin.result["wer"] < WORKING
    assert heard_in(hearwood.run(settings, tmp_path)) == {
        name: tuple(word.translate(cyrillic) for word in words)
        for name, words in heard_in(latin).items()
    }


def test_a_word_that_the_lexicon_lacks_is_learned_and_recognised(tmp_path):
    settings = small_experiment(tmp_path)
    lines = (ETC / "travel.dic").read_text().splitlines(keepends=True)
    settings["corpus"]["lexicon"] = tmp_path / "short.dic"
    settings["corpus"]["lexicon"].write_text("".join(x for x in lines if x.split()[0] != "flight"))
    heard = heard_in(hearwood.run(settings, tmp_path))
    wanted = [each.id for each in utterances("test")[::4] if "flight" in each.words]
    assert np.mean(["flight" in heard[name] for name in wanted]) > 0.5


def test_what_cannot_be_aligned_is_listed_and_what_cannot_be_decoded_is_deleted(tmp_path):
    train = utterances("train")[::2]
    wrong, silent, short, empty = sorted(train, key=lambda each: -each.seconds)[:4]
    changes = {wrong.id: {"words": ("yes", "please")}}
    for each, samples in (
        (silent, np.zeros(RATE * 4)),
        (short, samples_of(short)[:1600]),
        (empty, []),
    ):
        soundfile.write(tmp_path / f"{each.id}.wav", samples, RATE)
        changes[each.id] = {"audio": tmp_path / f"{each.id}.wav"}
    settings = small_experiment(tmp_path, [replace(u, **changes.get(u.id, {})) for u in train])
    mute = utterances("test")[0]
    soundfile.write(tmp_path / "wav" / mute.speaker / f"{mute.id}.wav", np.zeros(RATE), RATE)
    run = hearwood.run(settings, tmp_path)

    listed = table(Path(run.result["hypotheses"]).with_name(SET_ASIDE).read_text())
    reasons = {name: " ".join(words) for name, words in listed.items()}
    assert len(reasons) == run.result["set_aside"]
    # A few sound utterances of odd voices lie at the limit, where rounding decides.
    assert len(reasons.keys() - changes.keys()) <= 0.025 * len(train)
    assert reasons[wrong.id] == "does not sound like its transcript"
    assert reasons[silent.id] == "is silent"
    assert reasons[short.id] == reasons[empty.id] == "is too short for its transcript"
    heard, said = heard_in(run), utterances("test")[::4]
    assert heard[mute.id] == ()
    errors = sum(Levenshtein.distance(each.words, heard[each.id]) for each in said)
    assert run.result["wer"] >= round(100 * errors / sum(len(each.words) for each in said), 2)


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ('lexicon = "absent.dic"', "absent.dic"),
        ('dev = "experiment.toml"', "corpus.dev"),
        ("[ensemble]\nrounds = 0", "ensemble.rounds"),
        ("[ensemble]\nmethd = 'bagging'", "ensemble.methd"),
        ("[language_model]\narpa = 'experiment.toml'", "not an ARPA model"),
        ("= 3", "line 4"),
        (r'dev = "C:\Users\dev"', "single quotes"),
        (r'dev = "data\test"', "single quotes"),
    ],
)
def test_a_mistake_is_named_before_any_work(tmp_path, line, named):
    train, test = (f"{s} = '{ETC / f'travel_{s}.fileids'}'" for s in ("train", "test"))
    (tmp_path / "experiment.toml").write_text(f"[corpus]\n{train}\n{test}\n{line}\n")
    done = command("run", "experiment.toml", "--workspace", "space", "--json", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (1, "")
    assert named in done.stderr
    assert "Traceback" not in done.stderr
    assert not any(tmp_path.glob("space/artefacts/*"))
    assert hearwood.Workspace(tmp_path / "space").runs.all() == []


def test_a_language_models_text_loses_its_punctuation_as_transcripts_do(tmp_path):
    rates = []
    for name, shape in ("plain", "{}"), ("prose", "({}),"):
        lines = (" ".join(map(shape.format, each.words)) for each in utterances("train"))
        (tmp_path / name).write_text("\n".join(lines))
        settings = small_experiment(tmp_path, language_model={"text": tmp_path / name})
        rates.append(hearwood.run(settings, tmp_path).result["wer"])
    assert rates[0] == rates[1]


def test_a_forest_from_better_text_mends_errors_here_and_in_the_exported_file(tmp_path):
    sentences = [" ".join(each.words) for each in utterances("train")]
    (tmp_path / "good.txt").write_text("\n".join(f'"{s.replace(" ", ", ")}!"' for s in sentences))
    (tmp_path / "backwards.txt").write_text("\n".join(" ".join(s.split()[::-1]) for s in sentences))
    runs = {}
    for text in (None, "good", "backwards"):
        forest = text and {"text": tmp_path / f"{text}.txt", "trees": 4}
        settings = small_experiment(tmp_path, language_model={"order": 2}, forest=forest)
        runs[text] = hearwood.run(settings, tmp_path)
    plain, good, backwards = (run.result["wer"] for run in runs.values())
    assert good < 0.9 * plain
    assert backwards < 1.1 * plain

    def errors(recogniser):
        heard = recogniser.transcribe_all(each.audio for each in utterances("test"))
        return sum(
            Levenshtein.distance(u.words, h.words)
            for u, h in zip(utterances("test"), heard, strict=True)
        )

    hearwood.Recogniser(runs["good"]).export(tmp_path / "exported")
    before = errors(hearwood.Recogniser(runs[None]))
    shutil.rmtree(tmp_path / "artefacts")
    assert errors(hearwood.Recogniser(tmp_path / "exported")) < 0.9 * before


@pytest.mark.parametrize(("loss", "idle"), [(0.08, False), (0.49, True)])
def test_the_log_says_when_boosting_has_nothing_to_go_on(loss, idle):
    details = dict.fromkeys(["states", "gaussians", "utterances", "lm_weight", "word_penalty"], 1)
    details |= {"unheard": 0, "pseudo_loss": loss, "c": loss / (1 - loss)}
    line = round_in_brief({"round": 1, "dev": {}, "details": details})
    assert ("weights almost equal" in line) == idle


def test_later_members_search_unless_told_to_rescore(tmp_path):
    def lattices_after(**ensemble):
        settings = small_experiment(tmp_path, ensemble={"method": "bagging", **ensemble})
        hearwood.run(settings, tmp_path)
        return len(list(tmp_path.glob("artefacts/lattices/*.h5")))

    one = lattices_after(rounds=1)
    assert lattices_after(rounds=2, searchers="first") == one
    assert lattices_after(rounds=2, searchers="First") == one
    # The training set is not searched again.
    assert one < lattices_after(rounds=2) < 2 * one
