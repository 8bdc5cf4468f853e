"""Wug tests and tokenisers, with other rivals than the notebooks' own."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from morphlib.analysis import wugs
from morphlib.engine.pretrained import Pretrained
from morphlib.runs import report
from morphlib.runs.run import Run
from morphlib.studies.inputs import Model
from morphlib.studies.parameters import Parameters
from morphlib.studies.tokenisers import cuts_at_boundary, with_foils
from morphlib.studies.wugs import Others, Stimuli, Wug, gather, read_bases, rivals_of
from morphlib.studies.wugs_real import Comparison
from morphlib.words import english


def test_agreement_worked_by_hand():
    votes = pd.DataFrame({"ity": [3, 1, 2], "ness": [1, 3, 2]}, list("abc"))
    model = pd.DataFrame({"ness": [0.1, 0.4, 0.3], "ity": [0.9, 0.6, 0.7]}, list("abc"))
    assert wugs.agreement(model, votes) == pytest.approx({"majority": 0.5, "votes": 0.5, "correlation": 1})


def test_a_chooser_without_a_favourite_gets_half_the_credit():
    votes = pd.DataFrame({"ity": [3, 4], "ness": [1, 0]})
    assert wugs.agreement(votes * 0 + 0.5, votes)["majority"] == 0.5


def test_the_ceiling_is_high_where_people_agree_and_low_where_they_guess():
    def ceiling(chances):
        first = np.random.default_rng(0).binomial(20, chances)
        return wugs.ceiling(pd.DataFrame({"ity": first, "ness": 20 - first}))["correlation"]

    assert ceiling(np.linspace(0, 1, 100)) > 0.9 and ceiling(np.full(100, 0.5)) < 0.5


def test_analogy_worked_by_hand():
    known = pd.DataFrame({"base": ["cat", "dog"], "affix": pd.Categorical(["a", "b"]), "frequency": [1, 100]})
    near, far = np.exp(-1 / 0.5), np.exp(-3 / 0.5)
    assert wugs.analogy(["bat"], known).a["bat"] == pytest.approx(near / (near + far))
    assert wugs.analogy(["bat"], known, by_token=True).a["bat"] == pytest.approx(near / (near + 100 * far))


@pytest.fixture
def wug_test(small_run):
    def wug_test(**given):
        p = (run := Run(**small_run | given)).parameters
        bases, votes = read_bases(p, ["blempable", "blempish"])
        run.obtain(Wug(Model.of(p, p.compare[0]), Stimuli.of(p, bases)))
        run.obtain(Others.of(p, bases, votes))
        return gather(run.results())

    return wug_test


def test_the_lexicon_prefers_ity_after_able_and_ness_after_ish(wug_test):
    found = wug_test()["ity/ness"].baselines
    assert found["analogy by type"].idxmax(axis=1).tolist() == ["ity", "ness"]
    assert found["ending alone"].idxmax(axis=1).tolist() == ["ity", "ness"]


def test_a_table_has_one_set_of_bases_and_other_rivals_have_their_own(wug_test, tiny_xlmr):
    wug_test(rivals="semi-,ultra-", wugs="blick", compare=tiny_xlmr)
    wug_test(rivals="semi-,ultra-", wugs="wug")
    tests = wug_test(rivals="semi-,mega-")
    assert set(tests) == {"semi/ultra", "semi/mega"}
    assert [table.base.tolist() for table in tests["semi/ultra"].answers.values()] == [["wug"]]


@pytest.mark.parametrize(
    ("rivals", "names"),
    [("im-,un-", ["in", "un"]), ("-ise,-ify", ["ize", "ify"]), ("en-,-en", ["en-", "-en"])],
)
def test_any_rivals_in_any_order_and_every_frame(rivals, names, wug_test):
    [table] = wug_test(rivals=rivals, frame=["It is ___.", "So ___!"])["/".join(names)].answers.values()
    assert list(table) == ["frame", "base", *names]
    assert table[names].sum(axis=1).tolist() == pytest.approx([1] * 4)


def test_two_spellings_are_not_rivals():
    with pytest.raises(ValueError, match="spellings of in-"):
        rivals_of(Parameters.read({"rivals": "im-,in-"}))


def test_votes_meet_their_bases_and_groups_and_reach_the_report(wug_test, small_run, tmp_path):
    (votes := tmp_path / "votes.csv").write_text("base,semi-,mega-\nPlisk,1,3\nblempish,0,3\n")
    (table := tmp_path / "wugs.csv").write_text("base,Origin\nPlisk,Latin\nblempish,native\nwug,native\n")
    given = {"rivals": "semi-,mega-", "votes": votes}
    [test] = wug_test(**given, wugs=table, group="Origin").values()
    assert test.means().loc["Latin", "people", "semi"].tolist() == [0.25, 1]
    assert set(test.long().base) == {"Plisk", "blempish"} and "wug" in test.choosers()["ending alone"].index
    assert "Latin" in report.write(Run(out=small_run["out"]).results()).read_text("utf-8")

    votes.write_text("base,semi-,mega-\nplisc,1,3\n")
    assert not gather(Run(out=small_run["out"]).results())
    with pytest.raises(ValueError, match=r"plisc: in the votes, but without a row in wugs\.csv"):
        Run(**given, wugs=table)
    assert list(read_bases(Parameters.read(given | {"wugs": "wug"}), [])[0].index) == ["wug", "plisc"]


def test_a_rival_without_real_words_gives_no_score(small_run):
    run = Run(**small_run, rivals="dis-,re-")
    result = run.obtain(Comparison.of(run.parameters, run.parameters.model))
    assert result.table("too_few").iloc[0].to_dict() == {"dis-": 0, "re-": 14}


@pytest.mark.parametrize(
    ("model", "word", "base", "prefix", "suffix", "is_right"),
    [
        ("google-bert/bert-base-uncased", "unallowed", "allowed", "un", "", False),  # una llo wed
        ("google-bert/bert-base-uncased", "nontoxic", "toxic", "non", "", True),
        ("google-bert/bert-base-uncased", "happiness", "happy", "", "ness", False),  # one token
        ("google-bert/bert-base-uncased", "tallness", "tall", "", "ness", True),
        ("FacebookAI/xlm-roberta-base", "tallness", "tall", "", "ness", True),
        ("openai-community/gpt2", "tallness", "tall", "", "ness", True),
    ],
)
def test_cuts_at_the_boundary(model, word, base, prefix, suffix, is_right):
    item = SimpleNamespace(word=word, base=base, prefix=prefix, affix=prefix + suffix)
    assert cuts_at_boundary(Pretrained.find(model), english(), item) == is_right


def test_a_foil_has_another_items_affix(items):
    found = with_foils(items[items.kind == "P"], english())
    assert set(zip(found.word.str[0], found.foil.str[0], strict=True)) == {("r", "p"), ("p", "r")}
