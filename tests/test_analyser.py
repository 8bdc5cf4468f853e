import os
import pickle
import subprocess
import sys
from itertools import product
from pathlib import Path

import pandas as pd
import pytest

import morphlib as ml
from morphlib.data.mining import Miner
from morphlib.data.pairs import read_pairs
from morphlib.words import english
from morphlib.words.learning import Pair
from morphlib.words.lexicon import Lexicon

GERMAN = [
    ("entwickeln", "Entwicklung", "-ung"),
    ("handeln", "Handlung", "-ung"),
    ("regieren", "Regierung", "-ung"),
    ("leiten", "Leitung", "-ung"),
    ("teilen", "Teilung", "-ung"),
    ("Glück", "Unglück", "un-"),
    ("klar", "unklar", "un-"),
    ("frei", "Freiheit", "-heit"),
]


@pytest.fixture(scope="module")
def german():
    return ml.learn_language(pd.DataFrame(GERMAN, columns=Pair._fields), code="de")


def corpus(*words):
    text = "We talked about the {} thing for a very long time today."
    return pd.DataFrame({"text": [text.format(word) for word in words]})


def cuts(items):
    return {row.derivative: (row.prefix, row.base, row.suffix) for row in items.itertuples()}


@pytest.mark.parametrize(
    ("word", "tree"),
    {
        "sadness": "[sad -ness]",
        "dislike": "[dis- like]",
        "runner": "[run -er]",
        "undo": "[un- do]",
        "government": "[govern -ment]",
        "teachers": "[[teach -er] -s]",
        "readability": "[[read -able] -ity]",
        "unhappiness": "[[un- happy] -ness]",
        "enlarge": "[en- large]",
        "decision": "[decide -ion]",
        "Kafkaesque": "[Kafka -esque]",
        "blackbirds": "[[black bird] -s]",
        "went": "[go -ed]",
        "rewrote": "[[re- write] -ed]",
        "non-toxic": "[non- toxic]",
        "new-ish": "[new -ish]",
        "anti-age": "[anti- age]",
        "30ish": "[30 -ish]",
        "rizzless": "[rizz -less]",
        "curiosity": "[curious -ity]",
        "identify": "[identity -ify]",
        "verify": "[verity -ify]",
        "specify": "[specific -ify]",
        "schoolgirls": "[[school girl] -s]",
        "courtyard": "[court yard]",
    }.items(),
)
def test_trees(word, tree):
    assert repr(ml.analyse(word)) == tree


@pytest.mark.parametrize(
    "word",
    ["finish", "corner", "mother", "summer", "king", "news", "mister", "figment", "clumsy", "", "un" * 100],
)
def test_simple_words_stay_whole(word):
    tree = ml.analyse(word)
    assert (tree.morphemes, tree.base, tree.affix, tree.kind) == ((word,), None, None, None)


def test_each_step_has_its_kind():
    kinds = [step.kind for step in ml.analyse("goalkeepers").steps()]
    assert kinds[0] == "inflection" and sorted(kinds[1:]) == ["compounding", "derivation"]
    assert (ml.analyse("taller").kind, ml.analyse("teacher").kind) == ("inflection", "derivation")
    assert (ml.analyse("weaknesses").lemma, ml.analyse("dogs").derivation) == ("weakness", None)


def test_readings_and_confidence():
    tree = ml.analyse("unlockable")
    assert {repr(reading) for reading in tree.readings} >= {"[[un- lock] -able]", "[un- [lock -able]]"}
    assert tree.readings[0] == tree and 0 < sum(reading.confidence for reading in tree.readings) <= 1.0001


def test_opaque_steps_are_marked():
    words = ["business", "witness", "darkness", "childish"]
    assert [ml.analyse(word).opaque for word in words] == [True, True, False, False]


def test_a_drawn_tree_keeps_text_as_text():
    page = ml.analyse("<b>x-ish")._repr_html_()
    assert "&lt;b&gt;x" in page and "<b>x" not in page and "derivation" in page


def test_analysing_needs_no_download_and_no_torch(tmp_path):
    script = """
import sys, morphlib
assert morphlib.analyse("sadness").morphemes == ("sad", "ness")
assert not {"torch", "transformers", "sklearn"} & set(sys.modules)
"""
    environment = {**os.environ, "HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    subprocess.run([sys.executable, "-c", script], check=True, env=environment)


@pytest.mark.parametrize(
    ("base", "suffix", "word"),
    [("go", "ed", "went"), ("die", "ing", "dying"), ("dye", "ing", "dyeing"), ("decide", "ion", "decision")],
)
def test_irregular_spellings(base, suffix, word):
    assert ml.spell(base, suffix=suffix) == word


def test_a_suffix_given_as_the_prefix_is_refused():
    with pytest.raises(ValueError, match="one prefix and one suffix"):
        ml.spell("happy", "-ness")


def test_corrections_override_everywhere(tmp_path):
    corrections = {"unlockable": "un+lockable", "rewash": "rewash", "infotainment": "info+-tainment"}
    ml.correct(corrections).save(tmp_path / "mine")
    assert repr(ml.analyse("unlockables", tmp_path / "mine")) == "[[un- [lock -able]] -s]"
    assert ml.analyse("infotainment", tmp_path / "mine").affix == "-tainment"
    items = ml.mine(corpus("unlockable", "rewash", "repaint"), language=tmp_path / "mine")
    assert cuts(items) == {"unlockable": ("un", "lockable", ""), "repaint": ("re", "paint", "")}
    assert ml.analyse("rewash").affix == "re-"


def test_a_correction_may_be_irregular_but_must_make_its_word():
    assert ml.correct({"breadth": "broad+th"}).analyse("breadth").morphemes == ("broad", "th")
    with pytest.raises(ValueError, match="does not make rewash"):
        ml.correct({"rewash": "re+paint"})


def test_mining_makes_no_keys_of_accidents_and_counts_stacked_affixes(tmp_path):
    words = corpus("montage", "banal", "retina", "trifling", "weaponization", "unwearable")
    mined = Miner(words).run(tmp_path, workers=1)
    assert cuts(mined.items()) == {"unwearable": ("un", "wear", "able")}
    assert mined.funnel().removed["derivatives", "stacked affixes"] == 1


@pytest.mark.parametrize(
    ("kept", "left"),
    [
        ("viewership", "stealthship"),
        ("pro-feminist", "prolink"),
        ("illiquid", "in-person"),
        ("vice-principal", "vice-like"),
        ("extra-stiff", "extra-money"),
        ("pan-slavic", "panhandles"),
        ("hatchling", "labelling"),
        ("shakiness", "shakyness"),
        ("Paganism", "Broadcastify"),
    ],
)
def test_mining_tells_a_derivative_from_its_lookalike(kept, left):
    words = corpus(kept, left)
    assert list(ml.mine(words).derivative) == [kept.lower().replace("-", "")]
    assert len(ml.mine(words, screen=False)) == 2


def test_the_full_lexicon_gives_lemmas_on_any_base():
    items = ml.mine(corpus("sadnesses", "rewashed", "readability", "business"), full_lexicon=True)
    expected = {"sadness": ("", "sad", "ness"), "rewash": ("re", "wash", "")}
    assert cuts(items) == expected | {"readability": ("", "readable", "ity")}


def test_a_learnt_language_spells_by_analogy(german):
    assert (german.prefixes, german.suffixes) == (("un",), ("heit", "ung"))
    assert german.spell("sammeln", suffix="ung") == "Sammlung"
    assert (german.spell("Sinn", "un"), german.spell("schön", "un")) == ("Unsinn", "unschön")
    assert german.spell("-sinnig", "un") == "unsinnig"
    assert (german.stem("entwickeln"), english().stem("create")) == ("entwickl", "create")


def learnt(text, code=""):
    return ml.learn_language(pd.DataFrame(map(str.split, text.split(",")), columns=Pair._fields), code)


def test_a_rare_suffix_borrows_the_stems_of_others():
    french = learnt("mer marin -in, banc banquier -ier, roc roquier -ier, truc truquiste -iste")
    assert french.spell("parc", suffix="in") == "parquin"


def test_a_kind_of_form_that_the_pairs_derive_is_no_inflection():
    lexicon = Lexicon("pl", {})
    nouns = [word for word in lexicon.zipf if word.endswith("anie") and word != "czytanie"]
    rows = [f"{noun[:-3]}ć {noun} -nie" for noun in nouns if lexicon.lemma(noun) == f"{noun[:-3]}ć"]
    polish = learnt(",".join([*rows[:400], "czytać czytanka -nka"]), "pl")
    assert [polish.analyse(word).kind for word in ("czytanie", "czytamy")] == ["derivation", "inflection"]


def test_a_learnt_language_finds_inflected_forms_and_capitals(german):
    text = "Die beiden Regierungen haben das große Unglück gestern noch einmal lange miteinander besprochen."
    items = ml.mine(pd.DataFrame({"text": [text]}), language=german)
    assert cuts(items) == {"Regierung": ("", "regieren", "ung"), "Unglück": ("un", "Glück", "")}


def test_a_learnt_language_is_one_file_and_pickles(german, tmp_path):
    german.save(tmp_path / "german")
    assert repr(ml.analyse("Regierungen", tmp_path / "german")) == "[[regieren -ung] -en]"
    assert pickle.loads(pickle.dumps(german)).fingerprint == german.fingerprint != english().fingerprint


def test_a_large_table_trains_a_ranker_that_reads_new_words(tmp_path):
    bases = ["".join(letters) for letters in product("bdgkl", "aeiou", "mnpt", "aeiou")]
    pairs = [(base, base[:-1] + "ist", "-ist") for base in bases if base.endswith("a")]
    pairs += [(base, "mal" + base, "mal-") for base in bases if base != "kumo"]
    pairs.append(("kumo", "kumoj", "-j"))
    ml.learn_language(pd.DataFrame(pairs, columns=Pair._fields)).save(tmp_path / "made-up")
    assert "ranker = " in (tmp_path / "made-up").read_text("utf-8")
    assert ml.analyse("malkumo", tmp_path / "made-up").morphemes == ("mal", "kumo")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("morphynet.tsv", "frei\tFreiheit\tJ\tN\theit\tsuffix\nklar\tunklar\tJ\tJ\tun\tprefix\n"),
        ("saved.csv", '"frei";"Freiheit";"J";"N";"heit";"suffix";\n"klar";"unklar";"J";"J";"un";"prefix";\n'),
        ("deu.derivations", "frei\tFreiheit\tADJ:N\t-heit\nklar\tunklar\tADJ:ADJ\tun-\n"),
        (
            "own.csv",
            "\ufeffMy words\r\n\r\nAffix;Base;Derivative\r\nheit;frei;Freiheit\r\nun;klar;unklar\r\n",
        ),
        ("own.tsv", "frei\tFreiheit\t-heit\nklar\tunklar\tun-"),
    ],
)
def test_every_layout_gives_the_same_pairs(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert read_pairs(tmp_path / name) == [("frei", "Freiheit", "-heit"), ("klar", "unklar", "un-")]


def test_a_damaged_table_is_explained():
    table = pd.DataFrame(GERMAN, columns=Pair._fields)
    with pytest.raises(ValueError, match="swapped"):
        ml.learn_language(table.rename(columns={"base": "derivative", "derivative": "base"}))
    with pytest.warns(UserWarning, match="skipped 1 of 8 rows"):
        assert ml.learn_language(table.replace("-heit", "#NAME?")).suffixes == ("ung",)
    with pytest.raises(ValueError, match="short code"):
        ml.learn_language(table, code="German")


def test_an_inflection_is_no_spelling_of_a_derivational_suffix():
    assert "worn" not in english().spellings("wear", suffix="en")
    assert ml.spell("good", suffix="er") == "gooder" and ml.spell("go", suffix="ed") == "went"


def test_the_forms_of_be_have_and_this():
    forms = "am are is was were been has these those".split()
    assert [ml.analyse(form).lemma for form in forms] == [*["be"] * 6, "have", "this", "that"]
    assert [ml.spell("be", suffix="s"), ml.spell("be", suffix="ed"), ml.spell("have", suffix="s")] == [
        "is",
        "was",
        "has",
    ]


def test_segment_and_spell_take_a_language():
    assert not ml.segment("unwearable", language=ml.correct({"unwearable": "unwearable"})).affixes
    assert (
        ml.spell("posible", prefix="in", language=Path(__file__).parents[1] / "docs" / "spanish.toml")
        == "imposible"
    )
