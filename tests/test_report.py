"""The report's page and files."""

import csv
import io
import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
import statsmodels.formula.api as smf
from PIL import Image

from morphlib.analysis import plots, published
from morphlib.analysis.page import Page
from morphlib.analysis.tables import Table
from morphlib.analysis.tagging import accuracy_by_tokens, by_tokens
from morphlib.runs import report
from morphlib.runs.run import Run
from morphlib.studies.parameters import Parameters

AWKWARD = ["<script>alert(1)</script>", "$5 or $6", "100%", "a_b", "=1+1"]
needs_tex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs TeX")


def test_an_empty_folder_gives_every_case_as_not_run_and_no_wall_of_them(tmp_path):
    page = report.write(Run(out=tmp_path).results()).read_text("utf-8")
    cases = pd.read_csv(tmp_path / "report/verdicts.csv")
    assert set(cases.verdict) == {"not run"} and cases.claim.nunique() == 15
    assert set(cases.words) == {"all", "new"} and not cases.duplicated(["claim", "case", "words"]).any()
    assert "No current result" in page and page.lower().count("not run") < 3
    assert "Mean reciprocal rank" in page and '<a href="#section0">' in page


def test_departures_follow_the_parameters():
    def numbers(profile):
        record = SimpleNamespace(parameters=Parameters.read({"profile": profile}).model_dump(mode="json"))
        return {*report.departures(SimpleNamespace(records=[record])).index}

    assert numbers("quick") & numbers("paper") == {*published.departures().query("When == 'always'").index}
    assert numbers("quick") | numbers("paper") == {*published.departures().index}


@pytest.fixture
def awkward(tmp_path):
    """A report with awkward text in every place."""
    page, words = Page(tmp_path, published.departures()), " ".join(AWKWARD)
    page.section(words, words)
    page.table("t", pd.DataFrame([AWKWARD] * 5, pd.Index(AWKWARD, name=words), AWKWARD), words, fold=True)
    figure, [axes] = plots.panels(title=r"$\nonsense$")
    axes.set_yticks(range(5), AWKWARD)
    page.figure("f", figure, f'"{words}')
    page.write(words, AWKWARD)
    return tmp_path / "report"


def test_text_stays_text_in_html_and_csv(awkward):
    html = awkward.with_suffix(".html").read_text("utf-8")
    assert "<script" not in html and "<td>&lt;script&gt;alert(1)&lt;/script&gt;</td>" in html
    assert 'href="report/t.csv"' in html and 'href="report/t.tex"' in html
    rows = list(csv.reader(io.StringIO((awkward / "t.csv").read_text("utf-8-sig"))))
    assert rows[-1] == ["'=1+1", *AWKWARD[:-1], "'=1+1"]


def test_a_csv_holds_numbers():
    table = Table(pd.DataFrame({"value": [0.41, -0.5, None], "items": [13303, 0, 1]}))
    assert table.csv() == ",value,items\n0,0.41,13303\n1,-0.5,0\n2,,1\n"


def test_figures_suit_a_paper(awkward):
    assert b"/Type3" not in (pdf := (awkward / "f.pdf").read_bytes()) and b"/FontFile2" in pdf
    assert Image.open(awkward / "f.png").info["dpi"] == pytest.approx((300, 300), abs=0.1)


@pytest.mark.parametrize("count", [3, 10, 11, 25])
def test_no_two_names_share_a_colour(count):
    assert len(set(plots.colours([f"model {n}" for n in range(count)]).values())) == count


@pytest.mark.parametrize(("models", "compares"), [(["rnn", "rnn"], False), (["rnn", "sum"], True)])
def test_a_figure_gives_a_gap_only_between_several_compositions(models, compares):
    words = pd.DataFrame(
        {"model": models, "correct": [True, False], "tokens": 1, "part": "bank", "sentence": 0}
    )
    title = by_tokens(words, pd.Series({"bank": "fusional"})).get_suptitle()
    assert ("differ" in title) == compares


def test_a_treebank_of_unknown_typology_has_a_panel_in_its_name():
    words = pd.DataFrame(
        {"model": "rnn", "correct": True, "tokens": 1, "part": ["bank", "mine"], "sentence": 0}
    )
    panels = by_tokens(words, pd.Series({"bank": "fusional", "mine": None})).axes
    assert [axes.get_title() for axes in panels] == ["fusional languages", "mine"]


def test_accuracy_by_tokens_has_intervals_over_sentences_and_none_for_a_few():
    sentences = pd.DataFrame(
        {"sentence": range(40), "correct": [True, False] * 20, "tokens": 1, "part": "bank"}
    )
    words = pd.concat([sentences] * 25 + [sentences.head(4).assign(tokens=2)], ignore_index=True)
    line = accuracy_by_tokens(words)
    assert line.value.tolist() == [0.5, 0.5]
    assert line.high[1] - line.low[1] == pytest.approx(2 * 1.96 * 0.5 / 40**0.5, rel=0.15)
    assert line.low.isna().tolist() == [False, True]


def test_a_regression_has_a_band_of_possible_scores_and_labels_that_stand_apart():
    affixes = pd.DataFrame(
        {"hapaxes": [100, 52, 50, 49], "MRR": [1, 0.5, 0.51, 0.1]}, ["non", "un", "re", "de"]
    )
    [axes] = plots.regressions({"BERT": smf.ols("MRR ~ hapaxes", affixes).fit()}).axes
    heights = axes.collections[0].get_paths()[0].vertices[:, 1]
    assert (heights.min(), heights.max()) == (0, 1)
    assert [label.get_text() for label in axes.texts] == ["non", "un", "de"]


def test_a_new_report_removes_only_the_old_one(awkward):
    (awkward / "mine.tex").touch()
    Page(awkward.parent, published.departures()).write("", [])
    assert {file.name for file in awkward.iterdir()} == {"contents.json", "mine.tex"}


def overflows(files, folder):
    """What TeX says does not fit, with these tables in an A4 article."""
    body = "".join(file.read_text("utf-8") for file in files)
    preamble = r"\documentclass[a4paper]{article}\usepackage{booktabs}\begin{document}"
    (folder / "all.tex").write_text(f"{preamble}\n{body}\\end{{document}}", "utf-8")
    command = ["pdflatex", "-halt-on-error", "all.tex"]
    log = subprocess.run(command, cwd=folder, check=True, capture_output=True, input=b"").stdout
    return [line for line in log.decode("latin-1").splitlines() if line.startswith("Overfull")]


@needs_tex
def test_every_table_fits_an_a4_page(awkward, tmp_path):
    for name in published.TABLES:
        Table(published.table(name)).save(awkward / name)
    Table(published.departures()).save(awkward / "departures")
    reference = Path(__file__).parents[1].glob("outputs/reference/report/*.tex")
    assert overflows([*awkward.glob("*.tex"), *reference], tmp_path) == []


def test_text_stays_text_in_latex(awkward):
    latex = (awkward / "t.tex").read_text("utf-8").replace(r"\allowbreak{}", "")
    assert all(text in latex for text in (r"\textless{}/script", r"\$5 or \$6", r"100\%", r"a\_b"))


def test_plots_show_dollars_and_log_scales_as_text():
    figure, [axes] = plots.panels(title=r"$\nonsense$ 100% a_b")
    axes.set(xscale="log", xlim=(1, 1000))
    figure.savefig(io.BytesIO())  # as math, the title would not parse
    assert {"1", "10", "1,000"} <= {label.get_text() for label in axes.get_xticklabels()}
