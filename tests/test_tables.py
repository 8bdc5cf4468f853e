"""Tables and treebanks as people save them."""

import gzip

import pandas as pd
import pytest

import morphlib as ml
from morphlib.data.reading import read_table
from morphlib.data.votes import read_votes

ROWS = [["It is ___, I think.", "null", 1], ['"Go ___," she said.', "home", 2]]
FIRST, SECOND = '"It is ___, I think.",null,1', '"""Go ___,"" she said.",home,2'
SAVED = {
    "clean.csv": f"sentence,word,Item\n{FIRST}\n{SECOND}\n",
    "titled.csv": f"Stimuli for study 2\nMade in May, 2020\n\nSentence,WORD ,Item\n{FIRST}\n,,\n{SECOND}",
    "padded.csv": f",,,\nStimuli,,,\nsentence,word,Item,\n{FIRST},\n{SECOND},\n",
    "joined.csv": f"\ufeffsentence,word,Item\r\n{FIRST}\r\n\ufeffsentence,word,Item\r\n{SECOND}\r\n",
    "typed.csv": f"```csv\nsentence, word, Item\n{FIRST[:-7]}, null, 1\n{SECOND[:-7]}, home, 2\n```",
    "hint.csv": 'sep=;\nsentence;word;Item\nIt is ___, I think.;null;1\n"""Go ___,"" she said.";home;2',
    "bare.tsv": 'sentence\tword\tItem\nIt is ___, I think.\tnull\t1\n"Go ___," she said.\thome\t2\n',
    "quoted.txt": 'sentence\tword\tItem\nIt is ___, I think.\tnull\t1\n"""Go ___,"" she said."\thome\t2\n',
}


@pytest.mark.parametrize("name", [*SAVED, "book.xlsx", "table.parquet"])
def test_a_table_is_the_same_however_it_is_saved(tmp_path, name):
    path, clean = tmp_path / name, pd.DataFrame(ROWS, columns=["sentence", "word", "Item"])
    if name in SAVED:
        path.write_bytes(SAVED[name].encode())
    elif name == "book.xlsx":
        pd.DataFrame([["Stimuli", "", ""], ["", "", ""], list(clean), *ROWS]).to_excel(
            path, header=False, index=False
        )
    else:
        clean.to_parquet(path)
    pd.testing.assert_frame_equal(read_table(path, ["sentence", "word"]), clean)


def test_a_file_with_no_header_loses_no_row(tmp_path):
    (path := tmp_path / "a.csv").write_text(f"{FIRST}\n{SECOND}\n")
    assert read_table(path, ["sentence", "word"], headerless=["sentence", "word"]).values.tolist() == ROWS
    with pytest.raises(ValueError, match="lacks sentence; it has column 1, column 2"):
        read_table(path, ["sentence"])


def test_quotes_never_merge_the_rows_of_a_tsv_but_may_wrap_lines(tmp_path):
    (path := tmp_path / "a.tsv").write_text('id\ttext\n1\t"It began\n2\tand went on\n3\tand ended."\n')
    assert read_table(path, ["text"]).text.tolist() == ['"It began', "and went on", 'and ended."']
    path.write_text('id\ttext\n1\t"Two\nlines"\n2\tOne\n')
    assert read_table(path, ["text"]).text.tolist() == ["Two\nlines", "One"]


@pytest.mark.parametrize(
    "text",
    [
        "word,ity,ness\nwuggish,1,5\nblickish,0,6\nfepive,4,2\ntorive,3,3",
        "ending,adj,ity,ness\nish,wuggish,1,5\nish,blickish,0,6\nive,fepive,4,2\nive,torive,3,3",
        ",,-ity,-ness\n1,wuggish,1,5\n2,blickish,,6\n3,fepive,4,2\n4,torive,3,3\n,Totals:,8,16",
        "Votes\n,ity,ness,Total\nwuggish,1,5,6\nblickish,0,6,6\nfepive,4,2,6\ntorive,3,3,6\nGesamt,8,16,24",
        "set,word,ity,ness\nA,wuggish,1,5\n,blickish,0,6\nA total,,1,11\nB,fepive,4,2\n,torive,3,3\nBy Ann",
    ],
)
@pytest.mark.filterwarnings("error", "ignore:.*for the totals")
def test_votes_give_the_clean_file_s_counts(tmp_path, text):
    (path := tmp_path / "votes.csv").write_text(text)
    assert read_votes(path, ["-ity", "-ness"]).T.to_dict("list") == {
        "wuggish": [1, 5],
        "blickish": [0, 6],
        "fepive": [4, 2],
        "torive": [3, 3],
    }


def test_a_base_without_votes_is_named(tmp_path):
    rows = "wuggish,1,5\nblickish,,\nfepive,0,0\nwuggish,,\nTotal,,\nCounted by Ann"
    (path := tmp_path / "votes.csv").write_text(f"word,ity,ness\n{rows}")
    with pytest.warns(UserWarning, match="left out blickish, fepive, for which there are no votes"):
        assert read_votes(path, ["ity", "ness"]).T.to_dict("list") == {"wuggish": [1, 5]}


def test_a_base_s_accents_may_be_decomposed():
    sheet = pd.DataFrame({"word": ["n\u00e9pive", "ne\u0301pive"], "ity": 1, "ness": 2})
    assert read_votes(sheet, ["ity", "ness"]).T.to_dict("list") == {"n\u00e9pive": [2, 4]}


def test_votes_with_two_columns_that_could_be_the_bases():
    sheet = pd.DataFrame({"who": ["ann", "bo"], "what": ["wug", "fep"], "ity": 1, "ness": 2})
    with pytest.raises(ValueError, match="'who' or 'what' could be the bases"):
        read_votes(sheet, ["ity", "ness"])


def test_items_without_attested_gain_it_and_those_with_it_keep_it(tmp_path):
    words = {"derivative": ["nontoxic", "superbizarre"], "base": ["toxic", "bizarre"]}
    items = pd.DataFrame(words).assign(left="a ", right=".")
    items.to_parquet(tmp_path / "old.parquet")
    assert ml.read_items(tmp_path / "old.parquet").attested.tolist() == [True, False]
    items.assign(attested=[False, True]).to_excel(tmp_path / "own.xlsx", index=False)
    assert ml.read_items(tmp_path / "own.xlsx").attested.tolist() == [False, True]


def conllu(word, tag):
    return f"# text = {word}\n1\t{word}\t_\t_\t_\t{tag}\t_\t_\t_\t_\n\n"


def test_the_test_set_is_read_once_and_never_without_its_tags(tmp_path):
    for part in "train", "dev", "test":
        (tmp_path / f"tr-um-{part}.conllu").write_text(conllu(part, "N") * 10)
    (tmp_path / "tr-um-test.conllu.gz").write_bytes(gzip.compress(conllu("test", "N").encode() * 10))
    (tmp_path / "tr-um-covered-test.conllu").write_text(conllu("test", "_") * 10)
    assert [sentence.tags for sentence in ml.load_treebank(tmp_path).test] == [["N"]] * 10
    for gold in tmp_path.glob("tr-um-test*"):
        gold.unlink()
    bank = ml.load_treebank(tmp_path)
    assert bank.test[0].words == ["dev"] and "covered-test.conllu has no tags" in bank.note
    with pytest.raises(ValueError, match="no tags"):
        ml.load_treebank(tmp_path / "tr-um-covered-test.conllu")


def test_treebanks_joined_by_cat(tmp_path):
    (path := tmp_path / "a.conllu").write_text(f"\ufeff{conllu('a', 'N')}\ufeff{conllu('b', 'V')}", "utf-8")
    assert [sentence.words for sentence in ml.read_treebank(path)] == [["a"], ["b"]]
