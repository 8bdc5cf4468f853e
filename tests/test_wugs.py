"""Wug tests and tokenisers, with other rivals than the notebooks' own."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from morphlib.analysis import wugs
from morphlib.engine.pretrained import Pretrained
from morphlib.runs.run import Run
from morphlib.studies.parameters import Parameters
from morphlib.studies.tokenisers import cuts_at_boundary, with_foils
from morphlib.studies.wugs import Comparison, Wug, baselines, bases_of, rivals_of, votes_of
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


def test_the_lexicon_prefers_ity_after_able_and_ness_after_ish():
    found = baselines(Parameters.read({}), ["blempable", "blempish"])
    assert [found[name].idxmax(axis=1).tolist() for name in ("analogy by type", "ending alone")] == [
        ["ity", "ness"]
    ] * 2


@pytest.mark.parametrize(
    ("rivals", "names"),
    [("im-,un-", ["in", "un"]), ("-ise,-ify", ["ize", "ify"]), ("en-,-en", ["en-", "-en"])],
)
def test_any_rivals_in_any_order_and_every_frame(rivals, names, small_run):
    run = Run(**small_run, rivals=rivals, frame=["It is ___.", "So ___!"])
    table = run.obtain(Wug.of(run.parameters, run.parameters.model, ["plisk", "blemp"])).table("preferences")
    assert list(table) == ["frame", "base", *names] == ["frame", "base", *rivals_of(run.parameters)]
    assert table[names].sum(axis=1).tolist() == pytest.approx([1] * 4)


def test_two_spellings_are_not_rivals():
    with pytest.raises(ValueError, match="spellings of in-"):
        rivals_of(Parameters.read({"rivals": "im-,in-"}))


def test_the_users_bases_and_groups_are_kept_beside_the_votes(tmp_path):
    (tmp_path / "votes.csv").write_text("base,im-,un-\nplisk,1,2\nblempish,0,3\n")
    (tmp_path / "wugs.csv").write_text("base,Origin\nplisk,Latin\nwug,native\n")
    files = {"votes": tmp_path / "votes.csv", "wugs": tmp_path / "wugs.csv"}
    p = Parameters.read({"rivals": "im-,un-", "group": "Origin", **files})
    assert bases_of(p, []).Origin.to_dict() == {"plisk": "Latin", "wug": "native", "blempish": "other"}
    assert bases_of(p, []).ending["blempish"] == "-ish" and list(votes_of(p)) == ["in", "un"]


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
