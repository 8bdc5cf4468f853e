import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import morphlib as ml
from morphlib.data.items import families_of
from morphlib.data.vectors import read_vectors
from morphlib.data.votes import read_votes
from morphlib.words import english

FAMILIES = [
    ["judge", "judged", "judging", "judges"],
    ["carry", "carried"],
    ["stop", "stopped"],
    ["write", "wrote"],
]
BASES = sorted(english().bases)


@given(seed=st.integers(0, 2**32), others=st.lists(st.sampled_from(BASES)))
def test_split_never_shares_a_family(seed, others):
    items = ml.split(
        pd.DataFrame({"base": [b for family in FAMILIES for b in family] + others}), "split", seed
    )
    assert all(items.part[items.base.isin(family)].nunique() == 1 for family in FAMILIES)
    assert items.groupby(families_of(items)).part.nunique().max() == 1


@pytest.mark.parametrize("setting", ["SHARED", "SPLIT"])
def test_parts_are_60_20_20_and_depend_on_the_item_and_the_seed_alone(setting):
    items = pd.DataFrame({"base": BASES, "derivative": BASES, "left": "a ", "right": "."})
    parts = ml.split(items, setting, seed=1).part
    assert parts.value_counts(normalize=True).to_dict() == pytest.approx(
        {"train": 0.6, "dev": 0.2, "test": 0.2}, abs=0.02
    )
    assert ml.split(items[::-7], setting, seed=1).part.equals(parts[::-7])
    assert (ml.split(items, setting, seed=2).part != parts).mean() > 0.5


def test_split_refuses_to_overwrite_and_unknown_settings(items):
    with pytest.raises(ValueError, match="already split"):
        ml.split(items)
    with pytest.raises(ValueError, match="SHARED or SPLIT"):
        ml.split(items.drop(columns="part"), "both")


def test_a_sample_is_even_over_affixes_and_derivatives(items):
    skewed = items[(items.prefix == "re") | (items.base < "count")]
    chosen = ml.sample(skewed, 25)
    assert chosen.groupby(["prefix", "suffix"]).size().tolist() == [5] * 5
    assert chosen.derivative.is_unique
    assert set(ml.sample(skewed[::-1], 25).index) == set(chosen.index)


def test_the_authors_files(tmp_path):
    lines = [
        "cars|||applicability|||applicable|||so .|||its ___ is low .|||ok .",
        "a|||impolite|||polite||||||how ___ !|||",
    ]
    (tmp_path / "sents_04_test_split.txt").write_text("\ufeff" + "\r\n".join(lines) + "\r\n\r\n", "utf-8")
    assert ml.read_items(tmp_path).drop(columns="attested").values.tolist() == [
        [
            "applicability",
            "applicable",
            "",
            "ity",
            "S",
            "its ",
            " is low .",
            "so .",
            "ok .",
            "cars",
            1,
            3,
            "test",
        ],
        ["impolite", "polite", "in", "", "P", "how ", " !", "", "", "a", 1, 3, "test"],
    ]
    (tmp_path / "sents_04_test.txt").write_text(lines[0] + "\nonly|||three|||fields\n")
    with pytest.raises(ValueError, match="mix SHARED and SPLIT"):
        ml.read_items(tmp_path)
    with pytest.raises(ValueError, match=r"sents_04_test\.txt, line 2"):
        ml.read_items(tmp_path / "sents_04_test.txt")


def test_vylomova_et_al_s_file(tmp_path):
    (tmp_path / "train.txt").write_text(
        "{ e n l a r g e } ||| { e n l a r g e m e n t } ||| { e n l a r g e m e n t s } ||| NNS"
        " ||| enlarge+ment ||| <s> two ||| followed . </s>\n"
        "{ r u n } ||| { r u n } ||| { r u n } ||| VB ||| NULL ||| <s> ||| home ! </s>\n"
    )
    assert ml.read_items(tmp_path)[["base", "suffix", "left", "right", "part"]].values.tolist() == [
        ["enlarge", "ment", "two ", " followed .", "train"],
        ["run", "null", " ", " home !", "train"],
    ]


def test_items_survive_csv_and_parquet_and_null_stays_a_word(items, tmp_path):
    items.loc[:2, "base"] = ["null", "none", "nan"]
    items.to_parquet(tmp_path / "a.parquet")
    items.rename(columns=str.upper).to_csv(tmp_path / "a.csv", sep=";", index=False, encoding="utf-8-sig")
    for name in "a.parquet", "a.csv":
        assert ml.read_items(tmp_path / name)[items.columns].values.tolist() == items.values.tolist()


def test_vectors_with_a_header_and_with_spaces(tmp_path):
    (path := tmp_path / "glove.txt").write_text("2 2\nthe 1 2 \n. . . 3 4\n")
    assert {word: list(v) for word, v in read_vectors(path).items()} == {"the": [1, 2], ". . .": [3, 4]}
    path.write_text("the 1 2\nof 3\n")
    with pytest.raises(ValueError, match="line 2"):
        read_vectors(path)


def test_votes(tmp_path):
    (path := tmp_path / "votes.csv").write_text(
        "NESS;-ity;Word\n2;;Null \n1;3.0;blick\n0;1;blick\n3;4;Total\n"
    )
    assert np.array_equal(read_votes(path, ["ity", "ness"]), [[0, 2], [4, 1]])
    path.write_text("word,ity,ness\nblick,many,1\n")
    with pytest.raises(ValueError, match="'many'"):
        read_votes(path, ["ity", "ness"])
