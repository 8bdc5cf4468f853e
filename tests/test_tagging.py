import gzip

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import morphlib as ml
from morphlib.data.treebanks import Sentence, most_frequent_tags, write_tags
from morphlib.models.alignment import align
from morphlib.models.composition import COMPOSITIONS, RNN

UD = """# text = del 10 000
1-2\tdel\t_\t_\t_\t_\t_\t_\t_\t_
1\t_\tde\tADP\tx\t_\t2\tcase\t_\t_
2\t#\tel\tDET\tx\tNumber=Sing|Case=Nom\t0\troot\t_\tA=b
2.1\tgone\t_\tVERB\t_\t_\t_\t_\t_\t_
3\t10 000\t_\tNUM\t_\t_\t2\tdep\t_\t_
"""
SENTENCES = [
    Sentence([stem + ending, "geldi"], [tag, "PST;V"])
    for stem in ("ev", "kedi", "defter")
    for ending, tag in (("", "N;SG"), ("lerimizden", "ABL;N;PL"))
]


def row(number, form, feats, relation="_", upos="_"):
    return f"{number}\t{form}\t_\t{upos}\t_\t{feats}\t_\t{relation}\t_\t_\n"


@pytest.fixture(scope="module")
def tagger(tiny_xlmr):
    return ml.train_tagger(
        SENTENCES * 8, SENTENCES, model=tiny_xlmr, epochs=6, batch_size=8, precision="fp32"
    )


@pytest.mark.parametrize("name", ["a.conllu", "a.conllu.gz"])
def test_forms_stay_literal_and_only_words_count(tmp_path, name):
    saved = ("\ufeff" + UD.rstrip("\n").replace("\n", "\r\n")).encode()
    (tmp_path / name).write_bytes(gzip.compress(saved) if name.endswith("gz") else saved)
    assert ml.read_treebank(tmp_path / name) == [
        Sentence(["_", "#", "10 000"], ["ADP", "Case=Nom;DET;Number=Sing", "NUM"])
    ]


def test_features_have_no_order_and_pieces_are_joined(tmp_path):
    pieces = row(1, "açık", "A=x", "ig", "NOUN") + row(2, "lar", "P=b|P=a", upos="VERB")
    (tmp_path / "a.conllu").write_text(row(1, "a", "N;SG") + row(2, "b", "SG;N") + "\n" + pieces, "utf-8")
    assert ml.read_treebank(tmp_path / "a.conllu") == [
        Sentence(["a", "b"], ["N;SG"] * 2),
        Sentence(["açıklar"], ["P=a;P=b;VERB"]),
    ]


@pytest.mark.parametrize("bad", ["2\tshort\t_\n", row(1, "again", "N")])
def test_a_bad_line_is_named(tmp_path, bad):
    (tmp_path / "a.conllu").write_text(row(1, "a", "N") + bad)
    with pytest.raises(ValueError, match=r"a\.conllu, line 2"):
        ml.read_treebank(tmp_path / "a.conllu")


FORMS = st.text(st.characters(codec="utf-8", exclude_characters="\t\n\r"), min_size=1)


@settings(max_examples=40)
@given(st.lists(st.lists(st.tuples(FORMS, st.sampled_from(["_", "N;SG", "V"])), min_size=1), min_size=1))
def test_conllu_survives_a_round_trip(tmp_path_factory, sentences):
    path = tmp_path_factory.mktemp("round") / "a.conllu"
    text = "".join(
        "# note\n" + "".join(row(i, *word) for i, word in enumerate(s, 1)) + "\n" for s in sentences
    )
    path.write_bytes(text.encode())
    read = ml.read_treebank(path)
    assert [list(zip(s.words, s.tags, strict=True)) for s in read] == sentences
    write_tags(path, path, [s.tags for s in read], ud=False)
    assert path.read_bytes() == text.encode()


def test_writing_tags_leaves_all_else_alone(tmp_path, tagger):
    (source := tmp_path / "a.conllu").write_text(UD)
    write_tags(source, tmp_path / "ud.conllu", [["ADP", "Case=Acc;NOUN;Number=Plur", "NUM"]], ud=True)
    expected = UD.replace("DET\tx\tNumber=Sing|Case=Nom", "NOUN\tx\tCase=Acc|Number=Plur")
    assert (tmp_path / "ud.conllu").read_text() == expected
    source.write_text("# a\n" + row(1, "ev", "_") + row(2, "geldi", "_"))
    tagger.tag_file(source, tmp_path / "b.conllu")
    assert (tmp_path / "b.conllu").read_text() == "# a\n" + row(1, "ev", "N;SG") + row(2, "geldi", "PST;V")


def test_parts_of_a_treebank(tmp_path):
    for part in "dev", "test":
        (tmp_path / f"x-um-{part}.conllu").write_text("\n".join(row(1, f"{part}{i}", "N") for i in range(20)))
    found = ml.load_treebank(tmp_path)
    assert [s.words for s in found.dev] == [["dev9"], ["dev19"]] and (len(found.train), len(found.test)) == (
        18,
        20,
    )
    assert "90/10" in found.note
    default = ml.load_treebank()
    assert [len(default.train), len(default.dev), len(default.test)] == [3881, 485, 485]
    assert "Açıklanmayan" in default.train[1].words


def test_alignment_is_the_tokenizers_own(tagger):
    words = ["evlerimizden", ",", ".", "10 000"]
    [aligned], encoded = (
        align(tagger.source, [words]),
        tagger.source.tokenizer(words, is_split_into_words=True),
    )
    assert list(aligned.windows[0].ids) == encoded.input_ids
    assert aligned.pieces == [encoded.word_ids().count(i) for i in range(4)]


@settings(max_examples=30)
@given(st.lists(st.lists(st.text(st.characters()), max_size=6), max_size=4))
def test_any_words_get_as_many_tags(tagger, sentences):
    assert list(map(len, tagger.tag(sentences))) == list(map(len, sentences))


def test_hard_sentences_get_a_tag_for_every_word_whatever_the_batch(tagger):
    hard = [["ev", "\u200b", "\u00ad", "de"], ["<s>", "<mask>"], ["evlerimizden"] * 600, ["zq" * 600], []]
    tags = tagger.tag(hard)
    assert list(map(len, tags)) == [4, 2, 600, 1, 0] and tags == [tagger.tag([s])[0] for s in hard]
    with pytest.raises(ValueError, match="list of words"):
        tagger.tag(["ev geldi"])


def test_a_tagger_learns_and_an_unseen_tag_is_an_error(tagger):
    assert tagger.predict([*SENTENCES, Sentence(["ev"], ["NEW"])]).correct.tolist() == [True] * 12 + [False]
    assert most_frequent_tags(SENTENCES, ["ev", "new"]) == ["N;SG", "PST;V"]


@pytest.mark.parametrize("name", COMPOSITIONS)
def test_only_some_compositions_see_order(name):
    compose, tokens = COMPOSITIONS[name](8), torch.randn(5, 3, 8)
    for parameter in compose.parameters():
        torch.nn.init.normal_(parameter)
    assert compose(tokens).shape == (5, 8)
    blind = compose(tokens).allclose(compose(tokens.flip(1)), atol=1e-5)
    assert blind == name.startswith(("sum", "mean", "max"))


def test_the_rnn_is_torchs_lstm():
    ours, theirs, tokens = (
        RNN(8),
        torch.nn.LSTM(8, 4, batch_first=True, bidirectional=True),
        torch.randn(5, 3, 8),
    )
    halves = zip(
        ("", "_reverse"),
        ours.gates.weight.chunk(2),
        ours.gates.bias.chunk(2),
        (ours.ahead, ours.back),
        strict=True,
    )
    for side, weight, bias, recurrence in halves:
        values = {"weight_ih": weight, "bias_ih": bias, "weight_hh": recurrence.weight, "bias_hh": bias * 0}
        theirs.load_state_dict({f"{name}_l0{side}": value for name, value in values.items()}, strict=False)
    torch.testing.assert_close(ours(tokens), torch.cat(list(theirs(tokens)[1][0]), 1))


class Ends(ml.Composition):
    def forward(self, tokens):
        return tokens[:, 0] + tokens[:, -1]


@pytest.mark.parametrize(
    ("composition", "regime", "recipe"), [("rnn", "finetuned", "tuned"), (Ends, "frozen", "paper")]
)
def test_a_tagger_saves_and_loads(tiny_xlmr, tmp_path, composition, regime, recipe):
    trained = ml.train_tagger(SENTENCES, SENTENCES, composition, regime, recipe, model=tiny_xlmr, epochs=2)
    trained.save(tmp_path)
    if composition is Ends:
        with pytest.raises(ValueError, match="pass that class"):
            ml.load(tmp_path)
    loaded = ml.load(tmp_path, composition=Ends if composition is Ends else None)
    aligned = align(trained.source, [["evde", "kaldık"]])
    with torch.no_grad(), trained.hardware.autocast():
        assert loaded(aligned).equal(trained(aligned))


def test_the_papers_recipe_freezes_the_encoder_for_the_first_epoch(tiny_xlmr, tagger):
    def moved(recipe):
        trained = ml.train_tagger(SENTENCES, SENTENCES, "sum", "finetuned", recipe, model=tiny_xlmr, epochs=1)
        weights = (one.encoder.body.parameters() for one in (trained, tagger))
        return not all(map(torch.equal, *weights, strict=True))

    assert moved("tuned") and not moved("paper")
