"""The widgets, through their controls."""

from itertools import accumulate, permutations
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import morphlib as ml
from morphlib import teaching
from morphlib.analysis.confusion import Confusion
from morphlib.analysis.confusion_plots import curve, ring
from morphlib.engine.pretrained import Pretrained
from morphlib.teaching.pieces import joins
from morphlib.words import english

TEXT = """Her happiness at the purity of the water was plain for all of us to see.

The tallness of the <zebra> & the giraffe surprised nobody in the whole village.

We spoke for an hour about the blandness of the soup and about our happiness.
"""


def enter(explorer, **values):
    for name, value in values.items():
        explorer.controls[name].value = value
    return explorer.unsaved.value + explorer.answer


def still(explorer):
    bundle = explorer.still()
    return bundle["text/html"] + bundle["text/plain"]


@pytest.fixture
def hide(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    file = teaching.lesson_file("hidden_words.txt")
    file.parent.mkdir(parents=True)
    return file.write_text


@pytest.mark.parametrize(
    "word, wrong",
    [("unwearable", 1), ("unallowed", 3), ("un + allow + ed", 3), ("table", 0), ("Wearable ", 0)],
)
def test_wrong_cuts_are_marked(word, wrong):
    assert enter(teaching.explore_word(), entry=word).count("> ✗ <") == wrong


@pytest.mark.parametrize(
    "cut",
    """un|zip sad|ness dis|like think|ing lazi|ness bake|d bak|ed cit|ies clip|p|able non|-|toxic im|possible
    black|bird|s modern|is|ation""".split(),
)
def test_a_right_cut_is_not_marked(cut):
    parts = cut.split("|")
    assert set(accumulate(map(len, parts[:-1]))) <= joins(ml.analyse("".join(parts)), english())


@pytest.mark.parametrize("cut", ["una|llowed", "sadn|ess", "readab|ility", "modernis|e", "w|ent", "mi|ce"])
def test_a_cut_inside_a_morpheme_is_wrong(cut):
    assert cut.index("|") not in joins(ml.analyse(cut.replace("|", "")), english())


def test_a_word_has_its_readings_or_no_affix():
    explorer = teaching.explore_word("unlockable", tokenizers=False)
    assert {"lockable", "unlock"} <= set(repr(explorer).splitlines()) and "no affix" not in explorer.answer
    assert "no affix in table" in enter(explorer, entry="table")


def test_a_word_of_an_unknown_language_is_cut_by_hand():
    explorer = teaching.explore_word("ev-ler-de", ["BERT"], by_hand=True)
    assert "ev | ##ler | ##de" in repr(explorer) and "with +" in enter(explorer, entry="evlerde")


def test_any_tokenizer_may_be_named(tiny_xlmr):
    explorer = teaching.explore_word("sadness", [str(tiny_xlmr), "bert"])
    assert "▁sad | ness" in repr(explorer) and "bert sadness" in repr(explorer)
    assert "found no tokenizer.json for &#x27;no such model" in enter(explorer, names="no such model")


@pytest.mark.parametrize("word", ["", "two words", "<b>x</b>", "un++do", "a" * 65])
def test_a_bad_word_gets_a_message(word):
    explorer = teaching.explore_word(word)
    assert "type one word" in explorer.answer and "<b>x" not in explorer.still()["text/html"]


@pytest.mark.parametrize(
    "entry, message",
    [
        ({"sentence": "No blank."}, "has 0"),
        ({"sentence": "___ and ___"}, "has 2"),
        ({"sentence": "___" + " long" * 99}, "300 characters"),
        ({"base": " "}, "one word"),
        ({"base": "<i>wear</i>"}, "one word"),
    ],
)
def test_a_bad_cloze_gets_a_message(bert, entry, message):
    assert message in enter(teaching.explore_derivation({"BERT": bert}), **entry)


def test_models_stand_side_by_side(bert, hide):
    explorer = teaching.explore_derivation({"one": bert, "two": ml.load(affixes=["un", "re"])}, base="lock")
    answer = enter(explorer, side="a suffix")
    assert "lockable" in answer and "not trained to add a suffix" in answer
    hide("relock")
    answer = enter(explorer, side="a prefix")
    assert answer.count(">unlock<") == 2 and ">relock<" not in answer


def test_confusion_follows_its_sliders_and_shows_sentences_only_on_request(hide):
    pairs = [("ity", "ness"), ("ity", "ity"), ("ness", "ness"), ("ness", "ness"), ("ness", "ity")] * 9
    rows = pd.DataFrame(pairs, columns=["suffix", "predicted"])
    explorer = teaching.explore_confusion(
        rows.assign(prefix="", left="A <zebra> ", derivative="word", right="."), splits=0
    )
    assert "ity, ness" in explorer.answer and "zebra" not in explorer.answer
    assert "Cluster" not in enter(explorer, splits=1)
    assert "Cluster" not in enter(explorer, splits=0, theta=0.5)
    assert "&lt;zebra&gt;" in enter(explorer, theta=0.08, pair=("ity", "ness"))
    assert "image/png" in still(explorer) and "zebra" not in still(explorer)
    hide("# animals\nZeb*")
    assert "no sentence" in enter(explorer, pair=("ness", "ity"))
    assert "too few" in teaching.explore_confusion(rows.assign(prefix="").head(2)).answer


def errors(**answers):
    rows = [(affix, answer) for affix, given in answers.items() for answer in given.split()]
    return pd.DataFrame(rows, columns=["suffix", "predicted"]).assign(prefix="")


def test_theta_is_the_same_dragged_or_given():
    rows = errors(ity="ity " * 4 + "ness", ness="ness " * 5, ify="ize " * 5, ize="ize " * 5)
    dragged = teaching.explore_confusion({"BERT": rows}, splits=0)
    shown = enter(dragged, theta=0.19999999999999998)
    assert shown == teaching.explore_confusion({"BERT": rows}, 0.2, 0).answer
    assert "ify, ize" in shown and "ity, ness" not in shown
    assert Confusion(rows, 0.2, 0).groups == [["ify", "ize"]]


def test_the_arrows_on_offer_follow_theta_the_model_and_the_side():
    suffixes = errors(ity="ity ity ness", ness="ness", ify="ize", ize="ize")
    prefixes = errors(un="non", non="non").rename(columns={"suffix": "prefix", "prefix": "suffix"})
    explorer = teaching.explore_confusion({"A": pd.concat([suffixes, prefixes]), "B": suffixes}, min_items=1)

    def offered(**values):
        enter(explorer, **values)
        return [label for label, _ in explorer.controls["pair"].options[1:]]

    assert explorer.controls["errors"].options == ("A on prefixes", "A on suffixes", "B on suffixes")
    assert offered() == ["un → non (100%)"]
    assert offered(errors="B on suffixes") == ["ify → ize (100%)", "ity → ness (33%)"]
    assert offered(theta=0.4) == ["ify → ize (100%)"]


@pytest.mark.parametrize("count", [2, 3, 12, 48])
def test_no_arrow_runs_through_another_affix(count):
    names = [f"a{number}" for number in range(count)]
    places = ring(Confusion(errors(**dict.fromkeys(names, " ".join(names))), 0, 0))
    t = np.linspace(0, 1, 100)[:, None]
    for gold, predicted in permutations(names, 2):
        start, bend, end = curve(places[gold], places[predicted])
        line = (1 - t) ** 2 * start + 2 * t * (1 - t) * bend + t**2 * end
        others = [place for name, place in places.items() if name not in (gold, predicted)]
        assert all(np.hypot(*(line - place).T).min() > 0.08 for place in others)  # three times a dot's radius


def test_an_affix_in_a_text_of_ones_own(tmp_path, hide):
    (tmp_path / "own.txt").write_text(TEXT)
    explorer = teaching.explore_affix(teaching.classroom(tmp_path / "own.txt").corpus)
    assert "happiness (2)" in explorer.answer and "giraffe" not in explorer.answer
    assert "giraffe" in enter(explorer, sentences=True) and "giraffe" not in still(explorer)
    assert "purity (1)" in enter(explorer, affix="-ity")
    assert "no word with anti-" in enter(explorer, affix="anti-")
    assert "with its hyphen" in enter(explorer, affix="<b>")
    hide("tallness")
    answer = enter(explorer, affix="-ness")
    assert "tallness" not in answer and "blandness" in answer


def test_tagging_groups_tokens_and_shows_html_as_text():
    source = Pretrained.find("google-bert/bert-base-uncased")
    tagger = SimpleNamespace(source=source, tag=lambda sentences: [["Case=Nom;NOUN"] * len(sentences[0])])
    explorer = teaching.explore_tagging(tagger, "unallowed <script>")
    assert "unallowed una | ##llo | ##wed NOUN, Case=Nom" in " ".join(repr(explorer).split())
    assert "<script" not in explorer.answer
    assert "type a sentence" in enter(explorer, sentence="  ")
