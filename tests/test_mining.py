import bz2
import gzip
import json
import lzma
import subprocess
import sys
import textwrap
from compression import zstd
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import morphlib as ml
from morphlib.data import labels, passes, reading
from morphlib.data.items import COLUMNS
from morphlib.data.mining import Miner

JACKET = "After a single wash this jacket is unwearable and I want my money back."
PAINT = "The paint that we bought for the café is non-toxic, or so they say."
WORDS = ["rewash", "unwashable", "prewash", "greenness", "superbizarre", "antimusic"]


def about(word, when="today"):
    return f"We talked about the {word} thing for a very long time {when}."


def sentences(items):
    return sorted(items.left + "_" + items.right)


def removed(path, out, **options):
    mined = Miner(path, **options).run(out, workers=1)
    return mined, mined.funnel().removed.droplevel(0)


def test_an_item_has_its_analysis_contexts_and_neighbours(dump):
    items = ml.mine(dump({"body": f"Hello there. {JACKET} So sad.", "subreddit": "coats"}))
    assert tuple(items.columns) == COLUMNS
    assert items.values.tolist() == [
        [
            *["unwearable", "wear", "un", "able", "PS", "After a single wash this jacket is "],
            *[" and I want my money back.", "Hello there.", "So sad.", "coats", 1, 1, True],
        ]
    ]


def test_bins_double(dump):
    counts = dict(zip(WORDS, [1, 3, 4, 63, 127, 128], strict=True))
    posts = [
        about(w, f"and {'very ' * (i // 12)}long and {'so ' * (i % 12)}on")
        for w, n in counts.items()
        for i in range(n)
    ]
    found = ml.mine(dump(*posts)).groupby("derivative")[["frequency", "bin"]].first()
    assert found.loc[WORDS].values.tolist() == [[1, 1], [3, 2], [4, 3], [63, 6], [127, 7], [128, 8]]


def test_a_sentence_has_10_to_100_words_and_the_derivative_once(dump):
    posts = [f"{'and ' * (n - 1)}rewash." for n in (9, 10, 100, 101)]
    items = ml.mine(dump(*posts, "You prewash it and then you have to Pre-wash it all again."))
    assert sorted(len(left.split()) + 1 for left in items.left) == [10, 100]


def test_what_nobody_wrote_is_counted_and_raises_no_frequency(dump, tmp_path):
    posts = [
        *[JACKET] * 500,
        f"Another opening. {JACKET}",
        "[deleted]",
        "[removed]",
        {"body": about("unwearable"), "author": "AutoModerator"},
        {"body": about("unwearable", "again"), "author": "SpamBot"},
        f"&gt; {about('unwearable', 'once')}\n\nI agree.",
        "Je trouve que cette veste est unwearable et je voudrais bien être remboursé demain matin.",
    ]
    mined, funnel = removed(dump(*posts), tmp_path, bots=["spambot"])
    expected = {"duplicate posts": 499, "duplicate sentences": 1, "deleted": 2, "bots": 2}
    assert funnel[funnel > 0].to_dict() == expected | {"quotations": 65, "other languages": 1}
    assert mined.items().frequency.tolist() == [1]
    assert mined.counts().set_index("word")["count"][["unwearable", "jacket"]].tolist() == [2, 2]


@pytest.mark.parametrize(
    ("written", "seen"),
    [
        ("R&amp;D", "R&D"),
        ("R&amp;amp;D", "R&D"),
        ("<i>fine</i>", "fine"),
        ("[some text](http://example.com/a_(b))", "some text"),
        ("**bold** _slanted_ ~~struck~~", "bold slanted struck"),
        ("Ann’s cafe\u0301", "Ann's café"),
        ("see https://example.com/rewash u/name /u/name @name `rewash()` so", "see so"),
        ("a ___ [MASK] ||| b", "a ___ [MASK] ||| b"),
        ("bell\x07ring", "bell\x07ring"),
    ],
)
def test_text_is_as_a_reader_sees_it(dump, written, seen):
    items = ml.mine(dump(f"They said {written} and that this old jacket is *un*wearable now."))
    assert items.left.tolist() == [f"They said {seen} and that this old jacket is "]


def test_breaks_end_sentences_and_code_is_dropped(dump):
    code = about("rewash")
    items = ml.mine(dump(f"Title<br /><br />{JACKET}\n\n    {code}\n\n```\n{code}\n```"))
    assert items[["derivative", "previous", "next"]].values.tolist() == [["unwearable", "Title", ""]]


def test_case_and_hyphen_make_one_derivative(dump):
    posts = [about("NON-TOXIC"), about("non-toxic", "then"), about("Nontoxic", "again"), about("ex-wife")]
    assert ml.mine(dump(*posts)).derivative.value_counts().to_dict() == {"nontoxic": 3, "exwife": 1}


def test_typos_names_and_comparatives_are_set_aside_unless_screening_is_off(dump, tmp_path):
    posts = [about("Ivanovic"), about("rarer"), about("disolved"), about("actualy"), "The rarest.", JACKET]
    mined, funnel = removed(dump(*posts), tmp_path)
    assert mined.items().derivative.tolist() == ["unwearable"]
    assert funnel[["typos", "names", "comparatives"]].tolist() == [2, 1, 1]
    assert {"ivanovic", "rarer", "disolved", "actualy"} <= set(ml.mine(dump(*posts), screen=False).derivative)


def test_affixes_restrict_mining_and_may_be_new(dump):
    path = dump(*map(about, ["greenness", "applicability", "rewash", "disinvite", "happiness"]))
    assert set(ml.mine(path, affixes=["ity", "-ness"]).derivative) == {"greenness", "applicability"}
    assert ml.mine(path, affixes=["dis-"]).base.tolist() == ["invite"]
    assert "happiness" in set(ml.mine(path, in_vocabulary=True).derivative)
    with pytest.raises(ValueError, match="not in the inventory"):
        ml.mine(path, affixes=["nes"])


def test_outermost_affix_on_any_base(dump):
    posts = [about("compulsiveness"), about("unwearable"), "Compulsive, compulsive, compulsive and wearable."]
    items = ml.mine(dump(*posts), outermost=True)
    assert items[["prefix", "base", "suffix", "base_suffix"]].values.tolist() == [
        ["", "compulsive", "ness", "ive"],
        ["un", "wearable", "", "able"],
    ]


def test_labels_give_precision_and_overrides(dump, tmp_path):
    path, sheet = dump(*map(about, ["rewash", "repaint", "unlockable"])), tmp_path / "sheet.csv"
    labels.write_sheet(ml.mine(path), sheet)
    assert labels.precision(sheet).empty
    rows = [
        "derivative;prefix;suffix;correct;correction",
        "rewash;re;;Yes;",
        "repaint;re;;no;",
        "unlockable;;;;unlock+able",
    ]
    sheet.write_text("\n".join(rows))
    labels.write_sheet(ml.mine(path), sheet)
    assert labels.precision(sheet).values.tolist() == [[2, 0.5]]
    assert ml.mine(path, overrides=sheet).base.tolist() == ["wash", "unlock"]


def test_a_label_sheet_may_be_a_workbook(dump, tmp_path):
    labels.write_sheet(ml.mine(dump(about("rewash"))), tmp_path / "sheet.xlsx")
    assert labels.read_sheet(tmp_path / "sheet.xlsx").base.tolist() == ["wash"]


def test_kept_columns_keep_their_values(dump):
    path = dump({"body": JACKET, "Year": 1999, "id": "007", "genre": "null"})
    assert ml.mine(path, keep=["year", "id", "genre"]).iloc[0, -3:].tolist() == [1999, "007", "null"]
    with pytest.raises(ValueError, match=r"'yaer'.*year"):
        ml.mine(path, keep="yaer")


PACKERS = {".zst": zstd.compress, ".gz": gzip.compress, ".bz2": bz2.compress, ".xz": lzma.compress}


@pytest.mark.parametrize("extension", PACKERS)
def test_compressed_submissions_are_read_and_never_silently_short(tmp_path, extension):
    packed = PACKERS[extension](json.dumps({"title": JACKET, "selftext": PAINT}, ensure_ascii=False).encode())
    path = tmp_path / f"RS_2019-01{extension}"
    path.write_bytes(packed)
    assert ml.mine(tmp_path).derivative.tolist() == ["nontoxic", "unwearable"]
    path.write_bytes(packed[:-3])
    with pytest.raises(ValueError, match=r"RS_2019-01.*cut short"):
        ml.mine(tmp_path)


def test_a_long_zstd_window(tmp_path):
    with zstd.open(tmp_path / "RC.zst", "wt", options={zstd.CompressionParameter.window_log: 31}) as file:
        file.write(json.dumps({"body": JACKET}))
    assert len(ml.mine(tmp_path)) == 1


FILES = {
    "wrapped.txt": textwrap.fill(f"    {JACKET}", 30) + "\r\n\r\n" + textwrap.fill(PAINT, 30),
    "notes.md": f"# Notes\n\n{JACKET}\n\n```\nx\n\n{about('rewash')}\n```\n- {PAINT}\n",
    "plain.csv": f'id,text\n1,{JACKET}\n2,"{PAINT}"\n',
    "excel.CSV": f"\ufeffID;Text\r\n;\r\n1;{JACKET}\r\n\r\n2;{PAINT}\r\n",
    "tabs.tsv": f'text\tid\n"{JACKET}"\t1\n{PAINT}\t2',
    "one column.csv": f'Essay\n{JACKET}\n"{PAINT}"\n',
    "lines.jsonl": f'\ufeff{{"Text": "{JACKET}"}}\r\n\r\n{{"Text": "{PAINT}"}}',
}


@pytest.mark.parametrize("name", [*FILES, "table.parquet"])
def test_every_format_gives_the_same_items(tmp_path, dump, name):
    path = tmp_path / "é [1] ü" / name
    path.parent.mkdir()
    if name in FILES:
        path.write_bytes(FILES[name].encode())
    else:
        pd.DataFrame({"text": [JACKET, PAINT]}).to_parquet(path)
    expected = sentences(ml.mine(dump(JACKET, PAINT)))
    assert sentences(ml.mine(path.parent, out=path.parent / "mined")) == expected
    assert sentences(ml.mine([path.parent, path], out=path.parent / "mined")) == expected


def test_unclear_columns_are_listed(tmp_path):
    (path := tmp_path / "a.csv").write_text(f"question,answer\nWhy?,{JACKET}\n")
    with pytest.raises(ValueError, match="text_column to one of: question, answer"):
        ml.mine(tmp_path / "*.csv")
    assert len(ml.mine(path, text_column="Answer")) == 1


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_are_named(tmp_path, encoding):
    (path := tmp_path / "old.txt").write_text(PAINT, encoding)
    with pytest.raises(ValueError, match=r"old\.txt.*encoding="):
        ml.mine(path)
    assert "café" in ml.mine(path, encoding=encoding).left[0]


def test_the_locale_does_not_matter(tmp_path):
    (tmp_path / "a.txt").write_text("é" * 9000 + "\n\n" + PAINT, "utf-8")
    script = "import morphlib, sys; print(ascii(morphlib.mine(sys.argv[1]).left[0]))"
    with pytest.MonkeyPatch.context() as patch:
        for name, value in {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}.items():
            patch.setenv(name, value)
        assert b"caf\\xe9" in subprocess.check_output([sys.executable, "-c", script, tmp_path])


def test_bad_and_huge_lines_are_skipped_and_counted(dump, tmp_path):
    path = dump({"body": None}, "a\0b", "[" * 1_000_000, "[" * 400_000, "un" * 10_000, JACKET)
    path.write_text("not json\n\0\0\n[1]\n" + "x" * (3 * reading.MAX_LINE) + "\n" + path.read_text())
    with pytest.warns(UserWarning, match="skipped 6 unreadable"):
        assert ml.mine(path, workers=1).derivative.tolist() == ["unwearable"]
    (tmp_path / "junk.jsonl").write_text("nothing\nbut this\n")
    with pytest.raises(ValueError, match=r"none of the 2 records of .*junk"):
        ml.mine(tmp_path / "junk.jsonl")


def test_nothing_to_find_is_explained(dump, tmp_path):
    with pytest.raises(ValueError, match="posts: 2, derivatives: 1, wrong length: 1"):
        ml.mine(dump("They say that many of them were here.", "So unwearable."))
    with pytest.raises(ValueError, match="deleted: 1"):
        ml.mine(dump("[deleted]"))
    with pytest.raises(ValueError, match="0 posts"):
        ml.mine(dump())
    with pytest.raises(FileNotFoundError, match="missing"):
        ml.mine(tmp_path / "missing")


POSTS = [{"body": f"Hi {a}. {about(a)} {about(b, 'too')}", "subreddit": b} for a in WORDS for b in WORDS[:2]]


@settings(max_examples=8)
@given(
    posts=st.permutations(POSTS * 2),
    cut=st.integers(1, 20),
    workers=st.integers(1, 3),
    chunk=st.integers(1, 900),
)
def test_results_do_not_depend_on_order_workers_or_chunks(tmp_path_factory, posts, cut, workers, chunk):
    def mined(parts, workers):
        folder = tmp_path_factory.mktemp("corpus")
        for number, part in enumerate(parts):
            (folder / f"{number}.jsonl").write_text("\n".join(map(json.dumps, part)))
        with ThreadPoolExecutor(workers) as executor:
            found = Miner(folder).run(folder / "out", workers, executor)
        return found.items(), found.counts()

    expected = mined([POSTS], 1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(passes, "CHUNK", chunk)
        for table, reference in zip(mined([posts[:cut], posts[cut:]], workers), expected, strict=True):
            pd.testing.assert_frame_equal(table, reference)


def test_mining_resumes_file_by_file_and_notices_new_content(dump, tmp_path, monkeypatch):
    files, read = [dump(JACKET, name="a.jsonl"), dump(PAINT, name="b.jsonl")], []

    def reader(path, *options, real=passes.read_records):
        read.append(path.name)
        if len(read) == 2:
            raise KeyboardInterrupt
        return real(path, *options)

    monkeypatch.setattr(passes, "CHUNK", 100)
    monkeypatch.setattr(passes, "read_records", reader)
    with pytest.raises(KeyboardInterrupt):
        ml.mine(files, out=tmp_path, workers=1)
    assert len(ml.mine(files, out=tmp_path)) == len(ml.mine(files[::-1], out=tmp_path)) == 2
    assert read == ["a.jsonl", "b.jsonl", "b.jsonl"]
    dump(about("rewash"), name="b.jsonl")
    assert ml.mine(files, out=tmp_path).derivative.tolist() == ["rewash", "unwearable"]


def test_another_language_needs_only_a_file(tmp_path):
    text = "# text = La rapidez con la que el gobierno tomó la decisión fue inaceptable para todos.\n"
    (tmp_path / "es.conllu").write_text(text + "# text = " + JACKET, "utf-8")
    items = ml.mine(tmp_path, language=Path(__file__).parents[1] / "docs" / "spanish.toml")
    assert items[["prefix", "base", "suffix"]].values.tolist() == [
        ["in", "aceptar", "ble"],
        ["", "rápido", "ez"],
    ]


@pytest.mark.parametrize("name", ["bin=3", "source=x/count=0", "run[1]", "a*b?", "it's {a,b}"])
def test_the_output_folder_s_name_changes_nothing(dump, tmp_path, name):
    path = dump(JACKET, JACKET, PAINT)
    for decoy in ["run1", "aXbY"]:  # which the name would match as a pattern
        ml.mine(path, out=tmp_path / decoy)
    mined, funnel = removed(path, tmp_path / name)
    assert mined.items()[["derivative", "source", "bin"]].values.tolist() == [
        ["nontoxic", "RC_2019-01", 1],
        ["unwearable", "RC_2019-01", 1],
    ]
    assert funnel["duplicate posts"] == 1
    assert mined.counts().set_index("word")["count"]["jacket"] == 1


def test_items_say_whether_their_word_is_attested(dump):
    items = ml.mine(dump(about("non-toxic"), about("superbizarre")))
    assert items.attested.dtype == bool
    assert items.set_index("derivative").attested.to_dict() == {"nontoxic": True, "superbizarre": False}
