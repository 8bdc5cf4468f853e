"""Productivity, against counts made by reading the texts."""

from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import morphlib as ml
from morphlib.analysis.productivity import Productivity
from morphlib.analysis.productivity_samples import at_size

pytestmark = pytest.mark.filterwarnings("ignore:the filter for")

STORY = Path(__file__).parents[2] / "shared" / "inputs" / "story.txt"
LETTER = """Our business is to finish the greenish wall by 7:30ish, though the witness says it is green-ish,
normal-ish and foolish. Her kindness, her weaknesses and one more weakness, her self-awareness and her
HAPPINESS were in the harness. The city has a purity, an oddity and more oddities; such stupidity!

It was Kafka-esque, even kafkaesque, and grotesque, in a dream-esque way. My uncle was unhappy, un-happy and
unkind under the unwashed blanket, and his unkindness foolishly spoilt the hopelessness of the hopeless.
"""
COUNTED = {
    "-ish": {"greenish": 2, "7:30ish": 1, "foolish": 1, "normal-ish": 1},
    "-ness": {"weakness": 2}
    | dict.fromkeys(["happiness", "hopelessness", "kindness", "awareness", "unkindness"], 1),
    "-ity": {"oddity": 2, "purity": 1, "stupidity": 1},
    "-esque": {"kafkaesque": 2, "dream-esque": 1},
    "un-": {"unhappy": 2, "unkind": 1, "unwashed": 1},
}
TEXTS = pd.DataFrame(
    [
        ("news", 1999, "Such darkness! The darkness was newish, like our sadness."),
        ("news", 2000, "We saw the kindness of the business."),
        ("blog", 2000, "It is 30ish and new-ish, with all its darkness."),
        ("blog", 2000, "It is 30ish and new-ish, with all its darkness."),
        ("blog", None, "Nothing of the kind."),
    ],
    columns=["genre", "Year", "text"],
)


@pytest.fixture(scope="module")
def letter():
    return ml.Productivity.read(pd.DataFrame({"text": [LETTER]}))


@pytest.fixture
def texts():
    return ml.Productivity.read(TEXTS, ["genre", "year"])


@pytest.mark.parametrize("affix", COUNTED)
def test_counts_are_those_of_a_reader(letter, affix):
    assert letter.words(affix).to_dict() == COUNTED[affix]
    counts = list(COUNTED[affix].values())
    [row] = letter.compare([affix]).itertuples()
    assert (row.tokens, row.types, row.hapaxes) == (sum(counts), len(counts), counts.count(1))
    assert letter.sentences(affix).word.value_counts().to_dict() == COUNTED[affix]


@pytest.mark.skipif(not STORY.exists(), reason="needs ../shared")
def test_the_story():
    table = ml.productivity(STORY, ["-ness", "-ity", "-ish", "-ment", "un-"])
    expected = [[12, 9, 6], [7, 7, 7], [2, 2, 2], [4, 4, 4], [3, 3, 3]]
    assert table[["tokens", "types", "hapaxes"]].values.tolist() == expected


def test_every_group_has_a_row_for_every_affix(texts):
    table = texts.compare(["ness", "-ish"]).fillna({"year": 0})
    assert table[["genre", "year", "affix", "tokens", "types", "hapaxes", "words"]].values.tolist() == [
        ["blog", 2000, "-ness", 1, 1, 1, 9],
        ["blog", 2000, "-ish", 2, 2, 2, 9],
        ["blog", 0, "-ness", 0, 0, 0, 4],
        ["blog", 0, "-ish", 0, 0, 0, 4],
        ["news", 1999, "-ness", 3, 2, 1, 9],
        ["news", 1999, "-ish", 1, 1, 1, 9],
        ["news", 2000, "-ness", 1, 1, 1, 7],
        ["news", 2000, "-ish", 0, 0, 0, 7],
    ]
    assert table.loc[4, ["P", "P*"]].tolist() == [1 / 3, 1 / 7]


def test_the_words_behind_a_figure_come_with_their_sentences(texts):
    assert texts.words("-ness", genre="news").to_dict() == {"darkness": 2, "kindness": 1, "sadness": 1}
    assert texts.sentences("-ish", "newish", year=2000).values.tolist() == [
        ["blog", 2000, "new-ish", "It is 30ish and ", "new-ish", ", with all its darkness."]
    ]
    assert len(texts.sentences("-ness", most=1)) == 3
    assert texts.sentences("-esque").empty
    with pytest.raises(ValueError, match="no genre is 'fiction'"):
        texts.words("-ness", genre="fiction")


@pytest.mark.parametrize("name", ["words.csv", "words.xlsx"])
def test_a_sheet_strikes_out_and_adds_words(texts, tmp_path, name):
    texts.write_sheet(path := tmp_path / name, ["-ness", "-ish"])
    before = texts.compare(["-ness", "-ish"])
    texts.correct(path)
    pd.testing.assert_frame_equal(texts.compare(["-ness", "-ish"]), before)
    sheet = pd.read_csv(path) if name == "words.csv" else pd.read_excel(path)
    assert sheet.set_index("word").reason["business"] == "opaque"
    sheet["counted"] = sheet.word.map({"business": "Yes", "darkness": "no"}).fillna(sheet.counted)
    sheet.loc[len(sheet), ["affix", "word"]] = "ish", "nothing"
    texts.correct(sheet)
    assert texts.words("-ness").to_dict() == {"business": 1, "kindness": 1, "sadness": 1}
    assert texts.compare(["-ish"]).tokens.tolist() == [2, 1, 1, 0]


def test_files_are_groups_and_a_stored_corpus_is_not_read_again(tmp_path, monkeypatch):
    for name, text in {"old/a.txt": "Darkness fell. It was late.", "new/b.txt": "It rained."}.items():
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(text)
    table = ml.productivity(tmp_path, ["-ness"], by=["folder", "source"], out=tmp_path / "by=3")
    assert table[["folder", "source", "tokens"]].values.tolist() == [["new", "b", 0], ["old", "a", 1]]
    monkeypatch.delattr("morphlib.data.passes.tokenise")
    again = ml.productivity(tmp_path, ["-esque"], by=["folder", "source"], out=tmp_path / "by=3")
    assert again.tokens.tolist() == [0, 0] and again.P.isna().all()
    monkeypatch.undo()
    with pytest.raises(ValueError, match="no column 'yaer'"):
        ml.productivity(TEXTS, ["-ness"], by="yaer")


def test_counts_alone_give_each_word_to_its_outermost_affix():
    counts = {"hopelessness": 1, "hopeless": 2, "impossible": 3, "unkindness": 1, "unkind": 1, "table": 1}
    corpus = ml.Productivity(pd.DataFrame({"word": list(counts), "count": list(counts.values())}))
    table = corpus.measures(["-ness", "-less", "in-", "un-", "-ity"])
    assert table.tokens.tolist() == [2, 2, 3, 1, 0]
    assert table.loc["-ness", ["P", "P*"]].tolist() == [1, 0.5]


def test_typos_opaque_words_and_new_affixes():
    counts = {"awkwardness": 20, "awkardness": 1, "business": 9, "buisness": 1, "catzilla": 1}
    assert ml.Productivity(counts).words("-ness").to_dict() == {"awkwardness": 21}
    near = ml.Productivity({"darkness": 500, "dorkness": 1, "ugliness": 1, "uglyness": 1})
    assert near.words("-ness").to_dict() == {"darkness": 500, "ugliness": 2, "dorkness": 1}
    assert ml.Productivity(counts, opaque=True).words("-ness")["business"] == 10
    assert ml.Productivity(counts).words("-zilla").to_dict() == {"catzilla": 1}


def test_inflections_and_allomorphs():
    corpus = ml.Productivity("Undo, undid undoing taller smaller baker impolite inactive creation".split())
    assert corpus.words("un-").to_dict() == {"undo": 3}
    assert corpus.words("–er").to_dict() == {"baker": 1}
    assert corpus.words("im-").to_dict() == {"impolite": 1, "inactive": 1}
    assert corpus.words("-ion").to_dict() == {"creation": 1}
    with pytest.warns(UserWarning, match="creation is made with -(at)?ion"):
        assert corpus.words("-eation").empty


def test_files_and_folders_of_one_name_stay_apart(tmp_path):
    for year in "1990", "2020":
        (tmp_path / year / "news").mkdir(parents=True)
        (tmp_path / year / "news" / "a.txt").write_text(
            "Darkness.\n\nDarkness.\n\nIt was all in the same old darkness."
        )
    table = ml.productivity(tmp_path, "-ness", by=["folder", "source"], repeats=True)
    assert table[["folder", "source", "tokens"]].values.tolist() == [
        ["1990/news", "1990/news/a", 3],
        ["2020/news", "2020/news/a", 3],
    ]
    assert ml.productivity(tmp_path, "-ness", by="file").tokens.tolist() == [3, 2]


def test_footnote_marks_and_mojibake_hide_no_word():
    text = "Its chewiness1 and crispness² and blandnessâ€”and its dampness.12 The end."
    corpus = ml.Productivity.read(pd.Series([text]))
    assert sorted(corpus.words("-ness").index) == ["blandness", "chewiness", "crispness", "dampness"]
    assert corpus.sentences("-ness", "dampness").right.tolist() == ["."]


def test_growth_is_the_mean_over_all_samples():
    corpus = ml.Productivity({"happiness": 4, "darkness": 2, "tallness": 1, "kindness": 1})
    for size, row in corpus.growth("-ness").iterrows():
        samples = [pd.Series(sample).value_counts() for sample in combinations("hhhhddtk", size)]
        assert row.types == pytest.approx(sum(map(len, samples)) / len(samples))
        assert row.hapaxes == pytest.approx(sum((s == 1).sum() for s in samples) / len(samples))
    with pytest.raises(ValueError, match="from 1 to 8"):
        corpus.growth("-ness", [9])


def posts(number, random):
    """Words by Zipf's law, each used up to three times by its post."""
    document = np.repeat(np.arange(number), random.integers(1, 4, number))
    return random.zipf(1.4, number)[document], document, np.zeros_like(document)


@pytest.mark.parametrize("number", [100, 1000])
def test_small_and_large_groups_estimate_the_same_and_their_intervals_cover_it(number):
    random = np.random.default_rng(0)
    samples = [np.unique(posts(150, random)[0][:180], return_counts=True)[1] for _ in range(1000)]
    V, P = np.mean([len(s) for s in samples]), np.mean([(s == 1).sum() / 180 for s in samples])
    found = np.array([at_size(*posts(number, random), 10**6, 180) for _ in range(200)])
    assert found[:, [0, 3]].mean(0) == pytest.approx([V, P], rel=0.06)
    for truth, low, high in (V, *found.T[1:3]), (P, *found.T[4:6]):
        assert ((low <= truth) & (truth <= high)).mean() >= 0.92
        assert (high - low).mean() < 7 * found[:, 0 if truth == V else 3].std()


def test_a_learnt_language_s_capitals_and_inflections():
    pairs = [(f"{stem}en", f"{stem.title()}ung", "-ung") for stem in ["leit", "zahl", "meld", "send"]]
    german = ml.learn_language(pd.DataFrame(pairs, columns=["base", "derivative", "affix"]), code="de")
    corpus = ml.Productivity(["Leitung", "Leitungen", "Meldung", "Wettermeldung", "jung"], german)
    assert corpus.words("-ung").to_dict() == {"leitung": 2, "meldung": 2}


def test_a_common_word_on_a_changed_stem_counts_with_its_inflections():
    corpus = ml.Productivity(["identify", "identified", "identifies", "into", "informal"])
    assert corpus.words("-ify").to_dict() == {"identify": 3}
    assert corpus.words("in-").to_dict() == {"informal": 1}


def test_counts_and_the_analyser_agree_on_common_words():
    corpus = Productivity(dict.fromkeys(["clarity", "community", "unless", "unspoken", "into", "insane"], 20))
    counted = {affix: list(corpus.words(affix).index) for affix in ("-ity", "un-", "in-")}
    assert counted == {"-ity": ["clarity"], "un-": ["unspoken"], "in-": ["insane"]}
    assert list(Productivity({"truthiness": 20, "witness": 20}).words("-ness").index) == ["truthiness"]
    assert ml.analyse("clarity").morphemes == ("clear", "ity") and ml.analyse("community").opaque
