"""The lessons' examples and answer key agree with what the tools give."""

from itertools import pairwise

import pandas as pd
import pytest
from tokenizers.models import WordPiece

import morphlib as ml
from morphlib.analysis.confusion import Confusion
from morphlib.analysis.productivity import Productivity
from morphlib.teaching import at_equal_size, check, classroom, learn, tokens, wug_test
from morphlib.teaching.exercises import answer_key
from morphlib.teaching.pieces import joins, spans
from morphlib.words import english

SENTENCE, RIVALS = "They were surprised by its ___.", ["-ity", "-ness"]


def key(exercise):
    return {name: question.right[0] for name, question in answer_key()[exercise].items()}


def test_kinds_bases_and_roots():
    check("1.1", **{word: ml.analyse(word).kind for word in key("1.1")})
    words = {"base_of_ness": "hopelessness", "base_of_un": "unhelpful", "base_of_ation": "modernization"}
    bases = {name: ml.analyse(word).base.word for name, word in words.items()}
    check("1.2", root=ml.analyse("hopelessness").morphemes[0], **bases)
    assert ml.analyse("teachers").morphemes == ("teach", "er", "s")
    assert ml.analyse("unmicrowaveable").base.base.word == "microwave"
    steps = [step.word for step in ml.analyse("unfriendliness").steps()]
    assert steps == ["unfriendliness", "unfriendly", "friendly"]


def test_spellings():
    check("1.3", **{base: ml.spell(base, prefix="in") for base in key("1.3")})
    suffixes = {"lazy": "ness", "readable": "ity"}
    check("1.4", **{base: ml.spell(base, suffix=suffixes.get(base, "able")) for base in key("1.4")})


def test_last_affixes():
    assert {tree.affix for tree in ml.analyse("unlockable").readings[:2]} == {"un-", "-able"}
    check("1.5", **{word: ml.analyse(word).affix for word in ("refillable", "unkindness")})


def test_the_analyser_errs_as_the_lesson_says():
    found = {word: ml.analyse(word).morphemes for word in key("1.6")}
    split = {"painter": ("paint", "er"), "shimmer": ("shim", "er"), "rampant": ("ramp", "ant")}
    assert found == {**split, "theft": ("theft",), "corner": ("corner",)}


def test_the_made_up_sample():
    sample = "kindness darkness kindness sadness kindness oddness darkness aloofness".split()
    check("2.1", **Productivity(sample).measures(["-ness"]).drop(columns="P*").iloc[0])
    assert Productivity([*sample, "kindnesses", "witness"]).words("-ness").sum() == 9


def test_which_hapaxes_count():
    counted = Productivity({"happiness": 50, **dict.fromkeys(key("2.5"), 1)}).words("-ness")
    check("2.5", **{word: counted.get(word) == 1 for word in key("2.5")})


def test_the_race_in_the_reviews():
    corpus = classroom().corpus
    whole, fair = corpus.measures(RIVALS), at_equal_size(corpus, RIVALS)
    assert whole.tokens["-ity"] > whole.tokens["-ness"] and "business" not in corpus.words("-ness")
    assert 0 < fair.P.diff().iloc[1] < whole.P.diff().iloc[1]
    check("2.4", winner=fair.P.idxmax(), gap="narrows")


@pytest.mark.parametrize("pair", ["un- non-", "-ize -ify", "un- dis-", "-ment -ion", "-er -ist", "-ful -ous"])
def test_the_projects_pairs_can_be_counted(pair):
    assert at_equal_size(classroom().corpus, pair).types.min() > 20


def test_the_toy_vocabulary():
    pieces = "re red read un under do draw ##able ##d ##derive ##do ##draw ##ive ##raw".split()
    toy = WordPiece({piece: number for number, piece in enumerate(pieces)})
    check("3.1", **{word: [token.value for token in toy.tokenize(word)] for word in key("3.1")})


def test_cuts_and_tokens():
    def cuts(word):
        return {start for _, start in spans(word, "BERT")[1:]}, joins(ml.analyse(word), english())

    quoted = {
        "unallowed": "una ##llo ##wed",
        "overthink": "over ##thi ##nk",
        "hopelessness": "hopeless ##ness",
    }
    assert {word: " ".join(tokens(word)) for word in quoted} == quoted
    made, right = cuts("hopelessness")
    wrong = {word: len(set.difference(*cuts(word))) for word in ("unallowed", "overthink")}
    check("3.2", **wrong, hopelessness_wrong=len(made - right), hopelessness_missed=len(right - made))
    check("3.3", false_friend=tokens("superbizarre")[0])
    check("3.4", last_token=tokens("un-allowed")[-1])
    assert tokens("evlerimizden", "XLM-R") == ["▁ev", "lerimiz", "den"]
    assert [tokens(word, "XLM-R") for word in ("evler", "evden")] == [["▁ev", "ler"], ["▁ev", "den"]]


def test_ranks_and_confusions():
    ranks = pd.DataFrame({"prefix": "", "suffix": ["ness"] * 4 + ["ity"] * 2, "rank": [1, 2, 1, 2, 4, 12]})
    check("4.2", overall=ml.mrr(ranks), **{suffix: ml.mrr(rows) for suffix, rows in ranks.groupby("suffix")})
    counts = {"ity": [30, 18, 2, 0], "ness": [5, 95, 0, 0], "ize": [0, 0, 40, 10], "ify": [0, 1, 9, 10]}
    rows = [(gold, said) for gold in counts for said in pd.Index(counts).repeat(counts[gold])]
    arrows = Confusion(pd.DataFrame(rows, columns=["suffix", "predicted"]).assign(prefix="")).arrows
    check("4.3", share=arrows["ity", "ness"], arrow_back=("ness", "ity") in arrows, arrows=len(arrows))


def test_the_model_remembers_and_the_shortcut_misleads():
    shares = wug_test(SENTENCE, RIVALS, "generous nervous active effective").iloc[:, -1]
    assert all((one > 0.5) != (other > 0.5) for one, other in pairwise(shares))
    table = wug_test(SENTENCE, RIVALS, "snorvable croltive active", model="BERT", probe=True)
    spelt, masked = table.filter(like="share").T.values
    assert (masked < 0.5).all() and (spelt > 0.5).all()


def test_the_german_speller(monkeypatch, request):
    monkeypatch.chdir(request.config.rootpath)
    german = learn("german_pairs.csv", "de")
    asked = {"solve": "lösen ung", "develop": "entwickeln ung", "scroll": "scrollen bar", "leg": "Bein chen"}
    check("6.1", **{name: german.spell(text.split()[0], "", text.split()[1]) for name, text in asked.items()})
    said = {"Tisch": "Tischchen", "Tatze": "Tätzchen", "Baum": "Bäumchen", "Hund": "Hündchen"}
    wrong = [base for base, word in said.items() if german.spell(base, suffix="chen") != word]
    assert wrong == ["Baum", "Hund"] and len(wrong) == key("6.2")["mistakes"]
    found = [german.analyse(word) for word in ("Unfreundlichkeit", "Lesbarkeit", "Heizungen", "Entwicklung")]
    assert [len(tree.morphemes) for tree in found] == [3, 3, 3, 1]
