"""Comparing runs: curves, tables and exports."""

import csv
import io
import shutil
import subprocess
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import made_up
import numpy as np
import pytest
import travel
from compared import (
    ODD_HEARD,
    ODD_NAME,
    ODD_SAID,
    chosen,
    imported,
    recorded,
    results,
    rows,
    study,
    trained,
)

import hearwood
from hearwood.engine.comparison import changes
from hearwood.engine.comparison.curves import View, figure_of
from hearwood.engine.comparison.differences import differing_settings
from hearwood.engine.comparison.drawing import Inks, draw
from hearwood.engine.comparison.exports import Export, Shown, export
from hearwood.engine.comparison.outputs import OUTPUTS
from hearwood.engine.comparison.tables import tables_of
from hearwood.engine.errors import InputError
from hearwood.storage.workspace import Workspace


def tables(workspace, *runs):
    [arena] = study(workspace, *runs).arenas
    return {sheet.title.split(".")[0]: sheet for sheet in tables_of(arena)}


def test_the_papers_rates_give_the_papers_tables(workspace):
    def rates(key, voted, rover):
        return dict.fromkeys(["member", "vote", "weighted_vote"], [voted[0]] * 5) | {
            key: voted,
            "rover": rover,
        }

    boosting = recorded(
        workspace,
        "Boosting",
        {"ensemble": {"method": "boosting"}},
        rates(
            "weighted_vote", [33.31, 30.89, 29.97, 29.46, 28.77], [33.31, 32.24, 29.2, 27.11, 26.78]
        ),
        rates(
            "weighted_vote", [28.18, 27.08, 26.54, 26.15, 25.93], [28.18, 25.3, 24.32, 22.31, 22.23]
        ),
    )
    other = recorded(
        workspace,
        "Non-B.",
        {"ensemble": {"method": "non-boosting"}},
        rates("vote", [33.31, 31.57, 31.38, 30.01, 29.58], [33.31, 32.75, 29.22, 27.08, 27.34]),
        rates("vote", [28.18, 27.78, 27.51, 27.03, 26.41], [28.18, 26.53, 24.98, 22.88, 22.79]),
    )
    shown = {name: list(each.shown()) for name, each in tables(workspace, boosting, other).items()}
    assert [row[2:6] for row in shown["Table 1"] + shown["Table 4"]] == [
        ["25.93", "7.98", "28.77", "13.63"],
        ["26.41", "6.28", "29.58", "11.20"],
        ["22.23", "21.11", "26.78", "19.60"],
        ["22.79", "19.13", "27.34", "17.92"],
    ]
    assert [shown[f"Table {n}"][1][2] for n in (2, 3, 5, 6)] == ["27.78", "31.57", "26.53", "32.75"]


def test_seeds_make_a_band_and_one_that_lags_stands_alone(workspace):
    curves = {1: [10, 8], 2: [12, 5], 10: [14, 8], 4: [30]}
    runs = [
        recorded(workspace, f"Bagging, seed {seed}", {"seed": seed}, {"member": own})
        for seed, own in curves.items()
    ]
    [panel] = figure_of(study(workspace, *runs), View()).panels
    assert {each.label: each.points for each in panel.series} == {
        "Bagging (3 seeds): Member": [(1, 12, 10, 14), (2, 7, 5, 8)],
        "Bagging, seed 4: Member": [(1, 30, 30, 30)],
    }
    left, right = figure_of(study(workspace, *runs), View(apart=True)).panels
    assert left.extent == right.extent == (5, 30)


def test_runs_on_a_mended_lexicon_are_no_seeds_of_the_old_ones(workspace, tmp_path):
    settings = travel.small_experiment(tmp_path, travel.utterances("train")[::16])
    lexicon = Path(shutil.copy(settings["corpus"]["lexicon"], tmp_path / "own.dic"))
    settings["corpus"]["lexicon"] = str(lexicon)
    before = hearwood.run(settings | {"name": "before"}, workspace.folder)
    with lexicon.open("a") as file:
        print("zzz", lexicon.read_text().split()[1], file=file)
    after = hearwood.run(settings | {"name": "after"}, workspace.folder)
    both = study(workspace, before, after)
    assert [group.label for group in both.arenas[0].groups] == ["before", "after"]
    assert both.notes == ["The files that before and after name changed between them."]


def test_a_combination_beside_its_systems_lists_each_once(workspace):
    said, heard = {"u": "a b c d"}, [{"u": "x b c d"}, {"u": "a x x d"}, {"u": "a b c x"}]
    runs = [imported(workspace, f"s{n}", said, each) for n, each in enumerate(heard)]
    runs.append(imported(workspace, "all", said, *heard))
    found, expected = tables(workspace, *runs), [["s0", 25], ["s1", 50], ["s2", 25], ["all", 0]]
    assert [row[:2] for row in rows(found["Results"])] == expected
    assert len(found["Significance"]) == 6
    figure = figure_of(study(workspace, *runs), View())
    assert [[each.label, each.points[0].mean] for each in figure.panels[0].series] == expected
    assert ">all</text>" in draw(figure, 640, 420, Inks()).svg()
    assert len(tables(workspace, runs[-1])["Results"]) == 4


def test_the_learning_curve_is_drawn_on_a_logarithmic_axis(workspace, tmp_path):
    run = hearwood.run(made_up.language_settings(tmp_path, trees=1), workspace.folder)
    figure, sizes = figure_of(study(workspace, run), View(by_size=True)), run.figures["sizes"]
    for series, key in zip(figure.panels[0].series, ("perplexity", "kneser_ney"), strict=True):
        assert [p[:2] for p in series.points] == [(each["words"], each[key]) for each in sizes]
    places = [x for x, _, _ in draw(figure, 640, 420, Inks()).marks[:5]]
    assert np.corrcoef(places, np.log([each["words"] for each in sizes]))[0, 1] > 0.9999


def test_only_the_settings_that_differ_are_listed(workspace):
    first = {"name": "a", "seed": 1, "ensemble": {"rounds": 2, "lambda": 2.0}}
    second = {
        "name": "b",
        "seed": 1,
        "ensemble": {"rounds": 2, "lambda": 0.5},
        "forest": {"trees": 3},
    }
    runs = [recorded(workspace, each["name"], each, {"member": [9]}) for each in (first, second)]
    [sheet] = differing_settings(study(workspace, *runs))
    assert rows(sheet) == [["Ensemble · lambda", "2", "0.5"], ["Forest · trees", "not set", "3"]]


@pytest.mark.parametrize(
    "other", [{"u1": "a b", "u2": "c e"}, {"u1": "a b"}, {"v1": "a b", "v2": "c d"}]
)
def test_different_test_sets_are_kept_apart(workspace, other):
    said = {"u1": "a b", "u2": "c d"}
    runs = imported(workspace, "one", said, said), imported(workspace, "two", other, other)
    both = study(workspace, *runs)
    assert "2 different test sets" in both.notes[0]
    assert [len(panel.series) for panel in figure_of(both, View()).panels] == [1, 1]
    assert [[len(each) for each in tables_of(arena)] for arena in both.arenas] == [[1], [1]]
    for ask in (changes.speakers, changes.confusions):
        with pytest.raises(InputError, match="different test sets"):
            ask(*results(workspace, *runs))


def test_other_recordings_or_other_training_data_are_kept_apart(workspace):
    clean = recorded(workspace, "clean", {}, {"member": [5]})
    noisy = recorded(workspace, "noisy", {}, {"member": [9]}, identity={"sound": "other"})
    assert "share their ids" in study(workspace, clean, noisy).notes[0]
    larger = recorded(workspace, "larger", {}, {"member": [4]}, data="other")
    both = study(workspace, clean, larger)
    assert [len(figure_of(both, View(split)).panels) for split in ("test", "train")] == [1, 2]


def test_significance_is_that_of_the_compare_command(workspace):
    said = {f"s{n % 12}-{n}": " ".join(own) for n, own in enumerate(made_up.sentences(120, 1))}
    poor, fair, twin = (
        {
            key: f"x {text}" if n % step == start else text
            for n, (key, text) in enumerate(said.items())
        }
        for step, start in ((1, 0), (11, 0), (11, 1))
    )
    systems = {"poor": poor, "fair": fair, "twin": twin}
    found = tables(workspace, *(imported(workspace, k, said, v) for k, v in systems.items()))
    tested, expected = rows(found["Significance"]), hearwood.compare(said, poor, fair)
    assert [row[:3] for row in tested] == [
        ["fair", "poor", "yes, better"],
        ["twin", "poor", "yes, better"],
        ["twin", "fair", "no"],
    ]
    assert tested[0][3:] == [expected.difference, *expected.interval, expected.matched_pairs.p]
    assert rows(found["Results"])[1][2] == pytest.approx(100 * (120 - 11) / 120)


def test_trained_and_imported_runs_meet_on_one_test_set(tmp_path_factory, workspace):
    own, runs = trained(tmp_path_factory)
    listed = rows(tables(own, *runs)["Results"])
    assert [round(row[1], 2) for row in listed] == [run.result["wer"] for run in runs]
    reference = runs[0].settings["corpus"]["test"].replace(".fileids", ".transcription")
    again = {"reference": reference, "outputs": runs[0].result["hypotheses"], "name": "again"}
    copy = hearwood.run(again, workspace.folder)
    pair = *results(own, runs[0]), *results(workspace, copy)
    assert changes.utterances(*pair, changes.Query()).summary.endswith("0 words fixed, 0 broken")


def test_perplexities_are_overlaid_only_for_one_text(workspace, tmp_path):
    settings = made_up.language_settings(tmp_path, learning_curve=False)
    elsewhere = made_up.write_text(tmp_path / "other.txt", 100, 9)
    variants = [{"name": "a"}, {"name": "b", "order": 2}, {"name": "c", "test": elsewhere}]
    runs = [hearwood.run(settings | each, workspace.folder) for each in variants]
    together, alone = figure_of(study(workspace, *runs), View()).panels
    assert (len(together.series), len(alone.series)) == (4, 2)
    assert together.series[0].points[-1][:2] == (3, runs[0].result["perplexity"])
    row = rows(tables(workspace, runs[0])["Perplexity"])[0]
    assert row[2:4] == [runs[0].result["kneser_ney"], runs[0].result["perplexity"]]


def test_text_that_tuned_a_forest_is_never_shown_as_test_text(workspace, tmp_path):
    tested = made_up.language_settings(tmp_path, learning_curve=False, trees=1)
    tuned = tested | {"heldout": tested["test"], "test": None}
    runs = [hearwood.run(each, workspace.folder) for each in (tested, tuned)]
    titles = [arena.title for arena in study(workspace, *runs).arenas]
    assert titles == ["Test text 1", "Held-out text 2"]


def test_a_damaged_run_is_named_and_the_others_go_on(workspace):
    runs = [
        imported(workspace, name, {"u": "a b"}, {"u": name}) for name in ("whole", "cut", "gone")
    ]
    (workspace.run_folder(runs[1].id) / OUTPUTS).write_bytes(b"cut short")
    (workspace.run_folder(runs[2].id) / OUTPUTS).unlink()
    found = study(workspace, *runs)
    assert [group.label for arena in found.arenas for group in arena.groups] == ["whole"]
    assert "damaged" in found.notes[0] and "gone are left out: they are missing" in found.notes[1]


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("odd"))
    runs = [
        imported(workspace, ODD_NAME, ODD_SAID, ODD_HEARD),
        imported(workspace, "[x] \\input{y} ~^\x07", ODD_SAID, ODD_SAID),
    ]
    shown = Shown(chosen(workspace, *runs), pair=tuple(results(workspace, *runs)))

    def text(what):
        export(shown, what, workspace.folder / what.value[1])
        return (workspace.folder / what.value[1]).read_text("utf-8-sig")

    return text


@pytest.mark.parametrize("what", [Export.CURVES, Export.TABLES, Export.UTTERANCES, Export.ERRORS])
def test_no_cell_of_a_csv_is_a_formula(exported, what):
    cells = [cell for row in csv.reader(io.StringIO(exported(what))) for cell in row]
    assert any(cell.startswith("'=1+1") for cell in cells)
    for cell in cells:
        if cell.startswith(("=", "+", "-", "@")):
            assert float(cell) < 0


def test_markup_stays_text_in_svg_and_html(exported):
    assert "=1+1 <b>&_%#</b>" in "".join(ElementTree.fromstring(exported(Export.SVG)).itertext())
    tags, texts, page = [], [], HTMLParser()
    page.handle_starttag = lambda tag, attributes: tags.extend([tag, *dict(attributes)])
    page.handle_data = texts.append
    page.feed(exported(Export.REPORT))
    assert "svg" in tags and not {"script", "img", "unk", "b", "link", "src", "href"} & set(tags)
    assert {"<unk>", "<script>x</script>", "الولد", "天气"} <= set(texts)


def test_latex_prints_names_as_they_are(exported, tmp_path):
    text = exported(Export.LATEX)
    assert r"{[}x{]} \textbackslash{}input\{y\} \textasciitilde{}" in text
    assert r"=1+1 \textless{}b\textgreater{}\&\_\%\#" in text
    if shutil.which("pdflatex"):
        latin = "".join(letter for letter in text if letter.isascii() or letter == "–")
        paper = rf"\documentclass{{article}}\begin{{document}}{latin}\end{{document}}"
        (tmp_path / "paper.tex").write_text(paper, "utf-8")
        command = ["pdflatex", "-halt-on-error", "-interaction=batchmode", "paper.tex"]
        assert subprocess.run(command, cwd=tmp_path, capture_output=True).returncode == 0


def test_a_crowded_figure_grows_and_keeps_its_points_inside(workspace):
    runs = [recorded(workspace, "r" * n, {"n": n}, {"member": [n, 0]}) for n in range(1, 30)]
    for view in (View(), View(apart=True)):
        drawing = draw(figure_of(study(workspace, *runs), view), 700, 300, Inks())
        assert drawing.height > 300 and len(drawing.marks) == 58
        assert all(0 < x < 700 and 0 < y < drawing.height for x, y, _ in drawing.marks)
