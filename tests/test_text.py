"""Running text as people really bring it."""

import json
import textwrap
import warnings

import pandas as pd
import pytest

import morphlib as ml
from morphlib.data import corpus, reading
from morphlib.data.mining import Miner

pytestmark = pytest.mark.filterwarnings("ignore:the filter for")

VERBS = ["rewash", "repaint", "reheat", "repack", "retest", "recheck"]
LINES = [f"They tell me that one of us has to {verb} all of it by noon" for verb in VERBS]
SENTENCES = [f"{line}." for line in LINES]
COAT = "This old coat of mine is quite unwearable by now, as you can see."


@pytest.fixture
def saved(tmp_path):
    def write(text, name="text.txt"):
        (path := tmp_path / name).parent.mkdir(exist_ok=True, parents=True)
        path.write_text(text, "utf-8")
        return path

    return write


def read(corpus, **options):
    items = ml.mine(corpus, **options)
    return sorted(items.left + items.derivative + items.right)


def counts(corpus, out):
    return Miner(corpus).run(out).counts().set_index("word")["count"].to_dict()


@pytest.mark.parametrize(
    "lines",
    [
        SENTENCES,
        LINES,
        [line.lower() for line in LINES],
        ["Too bad :(", *SENTENCES, "We asked (twice) for it."],
        [*LINES[:3], "Fine. Or is it?", *LINES[3:], "That is all."],
        [f'An odd " mark. {line}' for line in LINES],
        [f"{'Here is a long review. ' * 12}{line}" for line in LINES],
    ],
)
def test_lines_that_stand_alone_are_as_paragraphs(saved, lines):
    expected = ml.mine(saved("\n\n".join(lines)))
    assert sorted(expected.derivative) == sorted(VERBS)
    pd.testing.assert_frame_equal(ml.mine(saved("\n".join(lines))), expected)
    assert read(pd.DataFrame({"text": ["\n".join(lines)]})) == read(saved("\n".join(lines)))


@pytest.mark.parametrize("width", [30, 45, 70, 120])
@pytest.mark.parametrize("ending", ["", " And then it broke off in the"])
def test_wrapped_prose_is_joined_and_its_heading_is_not(saved, width, ending):
    page = f"Chapter One\n{textwrap.fill(' '.join(SENTENCES) + ending, width)}"
    assert read(saved(page)) == sorted(SENTENCES)


@pytest.mark.parametrize("marks", ["“”", '""', "''", "()", "[]", "«»", ("(", " (so)"), ("``", "''")])
def test_quotes_and_brackets_do_not_stop_the_splitter(saved, marks):
    found = read(saved(f"{marks[0]}{' '.join(SENTENCES)}{marks[1]}"))
    assert len(found) == len(VERBS) and set(SENTENCES[1:-1]) < set(found)


def test_a_quotation_stays_with_who_said_it(saved):
    sentence = '"Is it really so unwearable?" she asked of Mr. Smith (the tailor) that day.'
    assert read(saved(f"{sentence} He said no.")) == [sentence]


@pytest.mark.parametrize(
    ("written", "seen"),
    [
        ("un-\nwearable", "unwearable"),
        ("unwear-\n   able", "unwearable"),
        ("un\u00ad\nwearable", "unwearable"),
        ("un-\n\n\funwearable".replace("\fun", "\f"), "unwearable"),
        ("un- wearable", "unwearable"),
        ("coffee-\nstained and unwearable", "coffee-stained and unwearable"),
        ("pre-\nand post-war unwearable", "pre- and post-war unwearable"),
        ("ﬂat, ﬁlthy, unwearable", "flat, filthy, unwearable"),
        ("un\u200cwear\u2060a\u00adb\ufeffl\u200ee", "unwearable"),
        ("$40 in 1999, 2nd-hand, @5 unwearable", "$40 in 1999, 2nd-hand, @5 unwearable"),
        ("R&amp;D&nothing&copy unwearable", "R&D&nothing&copy unwearable"),
        ("a `tick` 2 * 3 r/w #1 unwearable", "a `tick` 2 * 3 r/w #1 unwearable"),
        ("x <b and b> y unwearable", "x <b and b> y unwearable"),
        ('<w NN1>old <w c5="AJ0">worn</w> [[Coat|coat]] un@@ wearable', "old worn coat unwearable"),
        ("_so_ *un*wearable", "so unwearable"),
        ("well @-@ worn and 1 @,@ 000 times unwearable", "well-worn and 1,000 times unwearable"),
    ],
)
def test_plain_text_is_as_a_reader_sees_it(saved, written, seen):
    assert read(saved(COAT.replace("unwearable", written))) == [COAT.replace("unwearable", seen)]


def test_only_the_paper_removes_numbers(saved):
    path = saved("It cost $40 in 1999, and after 2 washes it was unwearable for all of us.")
    assert read(path, numbers=False) == ["It cost in and after washes it was unwearable for all of us."]


def test_only_markdown_has_code_and_quotations(saved):
    text = f"    {COAT}\n\n> {SENTENCES[0]}\n\n```\n{SENTENCES[1]}\n\n```\n\n{SENTENCES[2]}"
    table = pd.DataFrame({"body": [text]})
    assert len(read(saved(text))) == len(read(table)) == len(read(saved(text, "a.md"), markdown=False)) == 4
    assert read(saved(text, "a.md")) == read(table, markdown=True) == [SENTENCES[2]]


@pytest.mark.parametrize("tag", ["/nn", "_NN1", "|N", "/NN/lemma"])
def test_tags_are_in_no_context_and_no_count(saved, tmp_path, tag):
    tokens = COAT.replace(",", " ,").replace(".", " .").split()
    path = saved(" ".join(token + tag for token in tokens) + f"\nYes{tag} .{tag}")
    assert read(path) == [COAT]
    assert counts(path, tmp_path) == counts(saved(f"{COAT} Yes."), tmp_path)


@pytest.mark.parametrize("gap", ["@ @ @ @ @ @ @ @ @ @", "<unk>"])
def test_a_sentence_with_a_gap_is_counted_but_is_no_item(saved, tmp_path, gap):
    path = saved(
        f"@@4000 <p> {LINES[0]} {gap} of it . <p> I do n't think that it is unwearable , or not yet ."
    )
    assert read(path) == ["I don't think that it is unwearable, or not yet."]
    found = counts(path, tmp_path)
    assert found["rewash"] == 1 and not {"p", "unk", "n't"} & set(found)


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("{0}\tNN\t{0}", "vertical format"),
        ("{0} NN B-NP O", "vertical format"),
        ("(S (NP (NN {0})))", "parse trees"),
        ("1\n00:00:01,000 --> 00:00:03,000\n{0}\n", "subtitles"),
        ("*CHI:\t{0} it .", "CHAT"),
    ],
)
def test_other_annotation_is_refused_by_name(saved, line, name):
    with pytest.raises(ValueError, match=name):
        ml.mine(saved("\n".join(map(line.format, COAT.split()))))


def test_a_hyphen_fixes_the_cut_of_its_own_token_alone(saved):
    lines = [f"We heard about the {word} from all of them today." for word in ("pretender", "pre-tender")]
    alone = [ml.mine(saved(f"{line}\n\n{COAT}")) for line in lines]
    expected = pd.concat(alone).drop_duplicates().sort_values(["derivative", "prefix"], ignore_index=True)
    together = ml.mine(saved("\n\n".join([*lines, COAT])))
    assert (together.prefix == "pre").sum() == 1
    assert together.sort_values(["derivative", "prefix"]).values.tolist() == expected.values.tolist()


QUOTED = ['"Go home," she said with a bluntness that was new to all of us.', f'"{COAT}', f'{SENTENCES[0]}"']
TABLES = {
    "bare.tsv": "id\tsentence\n" + "".join(f"{n}\t{text}\n" for n, text in enumerate(QUOTED)),
    "titled.txt": "My corpus\n\nid\tText\n" + "".join(f"{n}\t{text}\n" for n, text in enumerate(QUOTED)),
    "numbered.txt": "".join(f"{n}\t{text}\n" for n, text in enumerate(QUOTED)),
    "headless.csv": pd.DataFrame({"genre": "news", "text": QUOTED}).to_csv(header=False),
    "one column.csv": pd.Series(QUOTED).to_csv(header=False, index=False),
    "list.json": json.dumps([{"text": text} for text in QUOTED], indent=1),
    "AA/wiki_00": "".join(json.dumps({"title": "T", "text": text}) + "\n" for text in QUOTED),
    "AB/wiki_01": "".join(f'<doc id="1" title="Rewash">\nT\n\n{text}\n</doc>\n' for text in QUOTED),
}


@pytest.mark.parametrize("name", [*TABLES, "book.xlsx"])
def test_no_row_is_lost_or_merged(saved, tmp_path, name):
    if name in TABLES:
        saved(TABLES[name], name)
    else:
        pd.DataFrame({"year": 1999, "text": QUOTED}).to_excel(tmp_path / name)
    assert read(tmp_path) == sorted(QUOTED)


def test_a_folder_s_other_files_are_named_and_not_mined(saved, tmp_path):
    others = {"a.xml": "", "README.txt": LINES[0], "metadata.csv": "", "authors.csv": "name,born\nAnn,1950"}
    for name, text in (others | {"info.json": '{\n"a": 1\n}'}).items():
        saved(text, name)
    with pytest.raises(ValueError, match=r"authors\.csv"):
        ml.mine(tmp_path)
    saved(COAT)
    with pytest.warns(UserWarning, match=r"authors.csv.*info.json.*README.txt, a.xml, metadata.csv"):
        assert read(tmp_path) == [COAT]
    with pytest.raises(FileNotFoundError, match=r"only a\.xml"):
        ml.mine(tmp_path / "a.*")
    assert read(tmp_path / "README.txt") == [LINES[0]]


@pytest.mark.parametrize("out", [".", "outputs/quick"])
def test_morphlib_s_own_outputs_are_not_mined(saved, tmp_path, out):
    saved(COAT)
    ml.mine(tmp_path, out=tmp_path / out)
    saved(f"sentence\n{SENTENCES[0]}", f"{out}/tables/scores.csv")
    saved("derivative,correct\nrewash,", f"{out}/analyses.csv")
    with warnings.catch_warnings(action="error"):
        assert read(tmp_path, out=tmp_path / out) == [COAT]


@pytest.mark.parametrize("space", [" ", "\n"])
def test_a_whole_book_is_read_in_pieces(saved, monkeypatch, space):
    monkeypatch.setattr(reading, "MAX_LINE", 1000)
    monkeypatch.setattr(corpus, "PIECE", 500)
    book = [f"{line} on day {day}." for day in range(30) for line in LINES]
    assert read(saved(space.join(book))) == sorted(book)


def test_many_small_files_are_one_chunk_and_keep_their_names(saved, tmp_path):
    for number, sentence in enumerate(SENTENCES):
        saved(sentence, f"{'ab'[number % 2]}/no.{number}.txt")
    items = ml.mine(tmp_path, keep="folder").set_index("derivative")
    assert items.loc[VERBS[:2], ["source", "folder"]].values.tolist() == [["no.0", "a"], ["no.1", "b"]]


@pytest.mark.parametrize(
    ("post", "told"),
    [
        (
            "Je trouve que cette veste est vraiment affreuse et je la rends demain.",
            "other languages.*Je trouve",
        ),
        ("> All that was said before this", "quotations.*All that was said"),
        ("So rewash it.", "wrong length removed 1 of 2 derivatives.*So rewash it"),
        (COAT, "duplicate posts removed 1 of 2 posts.*This old coat"),
    ],
)
def test_a_filter_that_removes_much_is_named_with_an_example(dump, tmp_path, post, told):
    for _ in "first time", "from the store":
        with pytest.warns(UserWarning, match=told):
            ml.mine(dump(COAT, post), out=tmp_path / "out")
