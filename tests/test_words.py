import doctest
import os
import subprocess
import sys
import time
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import morphlib.words
from morphlib.words import Analysis, Language, english, lexicon, segment, spell

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=500)
bases = st.deferred(lambda: st.sampled_from(sorted(english().bases)))
prefixes = st.deferred(lambda: st.sampled_from(["", *english().prefixes]))
suffixes = st.deferred(lambda: st.sampled_from(english().suffixes))

SPANISH = """
prefixes = "des in"
suffixes = "ble idad mente"
bases = "posible feliz rápida hacer"

[allomorphs]
im = { of = "in", base = "^[bp]" }

[[rules]]
suffix = "^idad$"
change = { ble = "bil", z = "c" }
"""


def analysis(text):
    """Read "un- wear -able"."""
    parts = text.split()
    return Analysis(
        tuple(part[:-1] for part in parts if part.endswith("-")),
        next(part for part in parts if "-" not in part),
        tuple(part[1:] for part in parts if part.startswith("-")),
    )


def test_the_inventory_is_the_papers():
    language = english()
    assert (len(language.prefixes), len(language.suffixes)) == (45, 43)
    assert len(language.bases) == 20_108
    forms = ["im", "il", "ir", "ise", "esque"]
    assert [language.canonical(form) for form in forms] == ["in", "in", "in", "ize", "esque"]


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("unwearable", "un- wear -able"),
        ("applicability", "applicable -ity"),
        ("unallowed", "un- allowed"),
        ("unfriendliness", "un- friendly -ness"),
        ("NON-TOXIC", "non- toxic"),
        ("nontoxic", "non- toxic"),
        ("re-member", "re- member"),
        ("anti-non-toxic", "anti- non- toxic"),
        ("impolitely", "in- politely"),
        ("vampirise", "vampire -ize"),
        ("celebrityness", "celebrity -ness"),
        ("unhappy", "un- happy"),
        ("teacher", "teach -er"),
        ("weaponization", "weapon -ize -ation"),
        ("ungooglable", "un- google -able"),
        ("newtonian", "newton -ian"),
        ("changer", "change -er"),
    ],
)
def test_segment(word, expected):
    assert segment(word) == english().candidates(word)[0] == analysis(expected)


@pytest.mark.parametrize(
    "word", ["corner", "table", "mother", "daven", "deoderant", "imtired", "non-xyzzy", "un-", "", "ñ 3"]
)
def test_other_words_stay_whole(word):
    assert segment(word) == Analysis((), word, ())


def test_a_hyphen_fixes_the_cut():
    assert analysis("pretend -er") in english().candidates("pretender")
    assert {found.prefixes for found in english().candidates("pre-tender")} == {("pre",)}


def test_candidates_keep_what_segment_turns_down():
    assert analysis("corn -er") in english().candidates("corner")


@pytest.mark.parametrize("word", ["un" * 10_000, "re-" * 20 + "wear", "y" * 64, "al" * 32])
def test_long_words_are_quick(word):
    language = english()
    start = time.process_time()
    language.candidates(word)
    assert time.process_time() - start < 0.2


def test_words_over_the_limit_stay_whole():
    assert segment("re-" * 21 + "wear").prefixes == ()


@pytest.mark.parametrize(
    ("base", "prefix", "suffix", "word"),
    [
        ("happy", "", "ness", "happiness"),
        ("applicable", "", "ity", "applicability"),
        ("stop", "", "able", "stoppable"),
        ("possible", "in", "", "impossible"),
        ("regular", "in", "", "irregular"),
        ("notice", "", "able", "noticeable"),
        ("basic", "", "ly", "basically"),
        ("purify", "", "ation", "purification"),
        ("create", "", "ation", "creation"),
        ("residence", "", "ial", "residential"),
        ("humour", "", "ous", "humorous"),
        ("refer", "", "al", "referral"),
        ("spontaneous", "", "ity", "spontaneity"),
        ("lobby", "", "ist", "lobbyist"),
        ("baby", "", "hood", "babyhood"),
        ("unzip", "", "able", "unzippable"),
        ("piano", "", "ist", "pianist"),
        ("anger", "", "y", "angry"),
        ("wonder", "", "y", "wondery"),
        ("space", "", "ous", "spacious"),
        ("happy ", "", "ness", "happiness"),
        ("agree", "dis", "able", "disagreeable"),
        ("render", "", "er", "renderer"),
        ("vague", "", "ly", "vaguely"),
        ("wug", "", "ish", "wuggish"),
        ("statue", "", "esque", "statuesque"),
        ("real", "", "ise", "realise"),
        ("Wear", "", "", "wear"),
    ],
)
def test_spell(base, prefix, suffix, word):
    assert spell(base, prefix, suffix) == word


def test_variants():
    assert english().spellings("google", "un", "able") == ["ungooglable", "ungoogleable"]
    assert english().spellings("real", suffix="ize")[:2] == ["realize", "realise"]


@seeded
@given(bases, prefixes, suffixes)
def test_what_is_spelt_can_be_read_back(base, prefix, suffix):
    expected = Analysis((prefix,) if prefix else (), base, (suffix,))
    for word in english().spellings(base, prefix, suffix):
        assert expected in english().candidates(word)


@seeded
@given(st.text("aeiouybcdglmnprstz", min_size=3, max_size=10), prefixes, suffixes)
def test_nonce_bases_are_recovered(base, prefix, suffix):
    assert english().recover(spell(base, prefix, suffix), base).base == base


def test_recover():
    recover = english().recover
    assert recover("unwuggable", "wug") == analysis("un- wug -able")
    assert recover("unhappiness", "happy") == analysis("un- happy -ness")
    assert recover("unstopable", "stop") == analysis("un- stop -able")
    assert recover("imtired", "tired") == analysis("in- tired")
    assert recover("wear", "wear") == analysis("wear")
    assert recover("unwearable", "table") is None


def test_a_family_has_one_key_and_families_differ():
    families = [
        "judge judged judging judges",
        "carry carried carries carrying",
        "stop stopped stops",
        "speed speeding speeds sped",
        "agree agreed agreeing",
        "write wrote written writing",
        "feel felt feeling",
        "woman women",
        "wolf wolves",
        "panic panicked",
    ]
    keys = [{english().family(word) for word in family.split()} for family in families]
    assert all(len(key) == 1 for key in keys)
    assert len(set.union(*keys)) == len(families)


def test_another_language_needs_only_a_file(tmp_path):
    (tmp_path / "spanish.toml").write_text(SPANISH, "utf-8")
    spanish = Language(tmp_path / "spanish.toml")
    assert spanish.spell("posible", "in", "idad") == "imposibilidad"
    assert spanish.segment("infelicidad") == analysis("in- feliz -idad")
    assert spanish.segment("Rápidamente") == analysis("rápida -mente")


@pytest.mark.parametrize("written", ['"des- in-"', '"des, in"', '["des-", "In"]'])
def test_a_language_file_may_list_its_affixes_in_any_usual_way(tmp_path, written):
    text = unicodedata.normalize("NFD", SPANISH.replace('"des in"', written))
    (tmp_path / "spanish.toml").write_text(text, "utf-8")
    assert Language(tmp_path / "spanish.toml").segment("desrápida") == analysis("des- rápida")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("prefixes =", "prefices =", "did you mean prefixes"),
        ("bases =", "# bases =", "either `bases` or `model`"),
        ('of = "in"', 'of = "un"', "'un' is not among"),
        ("change =", 'use = "never"\nchange =', "never"),
        ("^idad$", "(", "does not describe"),
        ("prefixes =", 'code = "spanish"\nprefixes =', "short code"),
        ("[[rules]]", "[[rules", "does not describe"),
    ],
)
def test_a_bad_language_file_is_explained(tmp_path, old, new, message):
    (tmp_path / "bad.toml").write_text(SPANISH.replace(old, new), "utf-8")
    with pytest.raises(ValueError, match=message):
        Language(tmp_path / "bad.toml")


def test_bad_input_is_refused():
    with pytest.raises(ValueError, match="without a base"):
        spell("", suffix="ness")
    with pytest.raises(ValueError, match="expected a string"):
        segment(None)


def test_cached_use_is_offline_and_light():
    segment("unhappy")  # fill the cache
    script = """
import sys
from morphlib.words import segment
assert segment("unwearable").base == "wear" and "safetensors" not in sys.modules
assert segment("unhappy").base == "happy"
assert not {"torch", "transformers", "sklearn"} & set(sys.modules)
"""
    environment = {**os.environ, "HF_HUB_OFFLINE": "1"}
    subprocess.run([sys.executable, "-c", script], check=True, env=environment)


def test_a_file_that_is_missing_offline_is_named(tmp_path):
    environment = {**os.environ, "HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    command = [sys.executable, "-c", "import morphlib; morphlib.segment('unwearable')"]
    error = subprocess.run(command, env=environment, capture_output=True, text=True).stderr
    assert "vocab.txt of google-bert/bert-base-uncased is not in the cache" in error


@pytest.mark.parametrize("module", [morphlib.words, lexicon])
def test_examples_in_docstrings(module):
    failed, attempted = doctest.testmod(module)
    assert attempted and not failed
