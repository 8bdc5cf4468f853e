"""A student's own texts, votes and pairs: the right result, or one line that works when followed."""

import pytest

import morphlib as ml
from morphlib.teaching import at_equal_size, classroom, learn, lesson_file, wug_test

SENTENCE = "They were surprised by its ___."


@pytest.fixture(autouse=True)
def beside(tmp_path, monkeypatch):
    """Writes a file beside the lessons."""
    monkeypatch.chdir(tmp_path)
    lesson_file("any").parent.mkdir(parents=True)
    return lambda name, text, encoding="utf-8": lesson_file(name).write_text(text, encoding)


def test_a_short_text_is_counted_and_a_missing_affix_is_named(beside):
    beside("short.txt", "Such sadness! Such weaknesses.")
    corpus = classroom("short.txt").corpus
    assert corpus.measures(["-ness", "-ity"]).tokens.tolist() == [2, 0]
    with pytest.raises(ValueError, match="no word with -ity"):
        at_equal_size(corpus, ["-ness", "-ity"])


def test_a_windows_text_fails_at_every_use_until_the_advice_is_followed(beside):
    beside("windows.txt", "The café’s darkness was total.", "cp1252")
    text = classroom("windows.txt", encoding="utf-8")
    for _ in range(2):
        with pytest.raises(ValueError, match="encoding="):
            text.corpus.measures(["-ness"])
    assert classroom("windows.txt", encoding="cp1252").corpus.words("-ness").to_dict() == {"darkness": 1}


@pytest.mark.parametrize("rivals", [["un-", "in-"], ["in-", "un-"], ["un-", "dis-"], ["-ify", "en-"]])
def test_the_models_share_and_peoples_are_for_the_same_affix(beside, tiny_bert, rivals):
    beside("votes.csv", f"base,{rivals[1]},{rivals[0]}\nblick,1,3\nsnarf,5,0\n")
    table = wug_test(SENTENCE, rivals, "ignored", "votes.csv", model=str(tiny_bert))
    model, people = table.filter(like=f"share for {rivals[0]}").T.values
    expected = ml.load(tiny_bert, affixes=rivals).preferences(SENTENCE, ["blick", "snarf"])
    assert model == pytest.approx(expected[rivals[0].strip("-")].to_numpy())
    assert people.tolist() == [0.75, 0]
    assert rivals[0].strip("-") in table.loc["snarf", rivals[0]]


@pytest.mark.parametrize("rivals", [["-ity"], ["in-", "im-"], ["-ity", "-ness", "-dom"]])
def test_a_wug_test_needs_two_rivals(rivals):
    with pytest.raises(ValueError, match="two different affixes"):
        wug_test(SENTENCE, rivals, "blick")


def test_pairs_may_be_typed_or_saved_on_windows(beside):
    typed = "Base, Derivative, Affix\ncrear, creación, -ción\n\nformar\tformación -ción"
    assert learn(typed, "es").spell("animar", suffix="ción") == "animación"
    beside("pares.csv", "base;derivative;affix\ncrear;creación;ción\n", "cp1252")
    with pytest.raises(ValueError, match="encoding="):
        learn("pares.csv", "es")
    assert learn("pares.csv", "es", encoding="cp1252").spell("animar", suffix="ción") == "animación"


@pytest.mark.parametrize("line", ["formar formación", "darse cuenta dación -ción", "formar formar -ción"])
def test_a_bad_pair_is_quoted(line):
    with pytest.raises(ValueError, match=f"not {line!r}"):
        learn(f"crear creación -ción\n{line}", "es")


@pytest.mark.parametrize("affix", ["-cion", "-coin", "ción-", "-miento"])
def test_a_mistyped_affix_is_named(affix):
    with pytest.warns(UserWarning, match=f"found no {affix} in formación: check"):
        learn(f"crear creación -ción\nformar formación {affix}\nmover movimiento -miento", "es")


@pytest.mark.filterwarnings("error")
def test_a_public_file_may_write_an_affix_otherwise(beside):
    beside("spa.tsv", "posible\timposible\tJ\tJ\tin\tprefix\nútil\tinútil\tJ\tJ\tin\tprefix\n")
    assert learn("spa.tsv", "es").spell("probable", prefix="in") == "improbable"


def test_rivals_must_be_among_the_pairs_and_on_their_side():
    with pytest.raises(ValueError, match="no pair has -ción: choose rivals among -ość"):
        wug_test(SENTENCE, ["-ción", "-ość"], "ciekawy", language=learn("młody młodość -ość\n", "PL"))
    for rivals, advice in [(["-un", "-in"], "write un-"), (["ness-", "-ity"], "write -ness")]:
        with pytest.raises(ValueError, match=advice):
            at_equal_size(ml.Productivity(["sadness"]), rivals)
