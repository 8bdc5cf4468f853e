"""Files that have been through a spreadsheet or pandas, and calls that are easy to get wrong."""

import csv
import io

import pandas as pd
import pytest

import morphlib as ml
from morphlib.files import project_folder

SENTENCE = 'After one wash, this "new" jacket was unwearable and I sent it back.'
TREEBANK = [
    [f"# text = {SENTENCE}"],
    ["1", '"this', "_", "_", "_", "N;SG", "_", "_", "_", "_"],
    ["2", ",", "_", "_", "_", "_", "_", "_", "_", "_"],
]


def sheet(path, rows, encoding="utf-8", **dialect):
    with open(path, "w", encoding=encoding, newline="") as file:
        csv.writer(file, **dialect).writerows(rows)
    return path


def through_csv(table):
    return pd.read_csv(io.StringIO(table.to_csv(index=False)))


def test_empty_cells_that_pandas_read_as_nan_change_nothing(items, tiny_bert):
    items.loc[::7, "left"] = ""
    options = {"model": tiny_bert, "affixes": ["re", "pre", "un", "able", "ness"], "epochs": 1, "rates": 1e-3}
    clean, holed = (ml.train("bert+", table, **options) for table in (items, through_csv(items)))
    predictions = clean.predict(items)
    assert holed.kinds == ["P", "S", "PS"]
    assert holed.predict(through_csv(items))["rank"].tolist() == predictions["rank"].tolist()
    assert ml.mrr(through_csv(predictions)) == ml.mrr(predictions)
    assert ml.sample(through_csv(items), 10).index.tolist() == ml.sample(items, 10).index.tolist()
    assert ml.split(through_csv(items).drop(columns="part"), "SHARED").part.equals(
        ml.split(items.drop(columns="part"), "SHARED").part
    )
    with pytest.raises(ValueError, match="a base is NaN"):
        clean.predict(through_csv(items.assign(base="null")))


@pytest.mark.parametrize(("encoding", "column"), [("utf-8", "Text"), ("utf-16", "essay")])
def test_a_table_saved_as_text_is_a_table(tmp_path, encoding, column):
    file = sheet(tmp_path / "a.txt", [["year", column], [1999, SENTENCE]], encoding, delimiter="\t")
    items = ml.mine(file, encoding=encoding, keep=["year"], text_column=None if column == "Text" else column)
    assert items[["left", "year"]].values.tolist() == [[SENTENCE.partition("unwearable")[0], 1999]]


def test_a_title_above_the_header_is_passed_over(tmp_path):
    file = sheet(tmp_path / "a.csv", [["Table 1", ""], ["title", "text"], [SENTENCE, SENTENCE]])
    assert ml.mine(file).derivative.tolist() == ["unwearable"]


def test_a_treebank_loses_the_quotes_that_a_spreadsheet_added(tmp_path):
    file = sheet(tmp_path / "a.conllu", TREEBANK, delimiter="\t")
    file.write_text(file.read_text().replace("\t,\t", '\t","\t').replace("N;SG", '"N;SG"'))
    [sentence] = ml.read_treebank(file)
    assert (sentence.words, sentence.tags) == (['"this', ","], ["N;SG", "_"])
    assert ml.mine(file).derivative.tolist() == ["unwearable"]


def mine_with_labels(tmp_path, dump, *rows):
    return ml.mine(dump(SENTENCE), overrides=sheet(tmp_path / "labels.csv", rows))


@pytest.mark.parametrize(
    "correction", ["re+paint", "un+wear", "un+waer+able", "un-wear-able", "un wear able", "#NAME?"]
)
def test_a_correction_must_make_its_word(tmp_path, dump, correction):
    with pytest.raises(ValueError, match="does not make unwearable"):
        mine_with_labels(tmp_path, dump, ["derivative", "correction"], ["unwearable", correction])


def test_an_analysis_edited_in_place_and_marked_right_counts(tmp_path, dump):
    rows = ["derivative", "prefix", "base", "suffix", "correct"], ["unwearable", "un", "wearable", "", "yes"]
    assert mine_with_labels(tmp_path, dump, *rows)[["base", "kind"]].values.tolist() == [["wearable", "P"]]


def test_a_misspelt_column_of_labels_is_named(tmp_path, dump):
    with pytest.raises(ValueError, match="did you mean correction"):
        mine_with_labels(tmp_path, dump, ["derivative", "correct", "corection"], ["unwearable", "", "x"])


def test_german_nouns_are_not_names(tmp_path, dump):
    (tmp_path / "de.toml").write_text('code = "de"\nsuffixes = "-heit"\nbases = "schön"', "utf-8")
    corpus = dump("Wir haben die Schönheit der alten Stadt erst am letzten Abend gesehen.")
    assert ml.mine(corpus, language=tmp_path / "de.toml").derivative.tolist() == ["schönheit"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda items, bert: ml.mine(""), "name of a file"),
        (lambda items, bert: ml.mine(3), "name of a file"),
        (lambda items, bert: ml.mine(SENTENCE * 9), "does not exist"),
        (lambda items, bert: ml.mine(items), "which column.*holds the text"),
        (lambda items, bert: ml.mine(language="german"), "language is a file"),
        (lambda items, bert: ml.mine(workers="2"), "workers must be"),
        (lambda items, bert: ml.read_treebank(__file__, encoding="ANSI"), "cp1252"),
        (lambda items, bert: ml.load(None), "name of a file"),
        (lambda items, bert: ml.sample(items, -1), "above 0"),
        (lambda items, bert: ml.accuracy(items), "predict adds it"),
        (lambda items, bert: ml.train(items, "pooled"), "the models to train"),
        (lambda items, bert: ml.train("bert+", items, model=bert), "name of a file"),
        (lambda items, bert: ml.train("bert+", items.assign(kind="s")), "P, S or PS"),
        (lambda items, bert: bert.predict(items.iloc[0]), "not a Series"),
        (lambda items, bert: bert.derive("It is ___.", ["wear"]), "one word"),
        (lambda items, bert: ml.load(affixes="ity ness").preferences("Its ___.", items), "list of"),
    ],
)
def test_a_wrong_call_says_what_is_wrong(items, bert, call, message):
    with pytest.raises((ValueError, FileNotFoundError), match=message):
        call(items, bert)


def test_a_users_own_folder_called_notebooks_is_not_left(tmp_path, monkeypatch):
    (thesis := tmp_path / "notebooks" / "thesis").mkdir(parents=True)
    monkeypatch.chdir(thesis)
    assert project_folder() == thesis
    (tmp_path / "notebooks" / "lessons").mkdir()
    assert project_folder() == tmp_path
