import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
import transformers

import morphlib as ml
from morphlib.analysis.metrics import gold_labels
from morphlib.check import random_model
from morphlib.models.cloze import Cloze
from morphlib.models.evidence import fit_amounts
from morphlib.models.pooled import Pooled
from morphlib.models.predictor import order_of, rank
from morphlib.models.wellformedness import cuts_after_prefix, train_judge, with_negatives
from morphlib.words import english

BERT = "google-bert/bert-base-uncased"


def one(left, base, right):
    return pd.DataFrame({"left": [left], "base": base, "right": right})


def stock(name, auto=transformers.AutoModelForMaskedLM):
    return transformers.AutoTokenizer.from_pretrained(name), auto.from_pretrained(name).requires_grad_(False)


def at_masks(tokenizer, model, ids):
    ids = torch.tensor([ids])
    return model(ids).logits[ids == tokenizer.mask_token_id].log_softmax(1)


@pytest.mark.parametrize("name", [BERT, "distilbert/distilbert-base-uncased"])
def test_batched_scores_are_those_of_plain_transformers_one_sentence_at_a_time(items, name):
    tokenizer, model = stock(name)
    predictions = ml.load(name, precision="fp32").predict(items[::7])
    prefixes = tokenizer.convert_tokens_to_ids(english().prefixes)
    suffixes = tokenizer.convert_tokens_to_ids([f"##{suffix}" for suffix in english().suffixes])
    for row, gold in zip(predictions.itertuples(), gold_labels(predictions), strict=True):
        word = f"{'[MASK] - ' * bool(row.prefix)}{row.base}{' [MASK]' * bool(row.suffix)}"
        masks = at_masks(tokenizer, model, tokenizer(row.left + word + row.right).input_ids)
        before = dict(zip(english().prefixes, masks[0, prefixes].softmax(0).tolist(), strict=True))
        after = dict(zip(english().suffixes, masks[-1, suffixes].softmax(0).tolist(), strict=True))
        both = {f"{p}##{s}": before[p] * after[s] for p in before for s in after}
        chances = {"P": before, "S": after, "PS": both}[row.kind]
        ranking = sorted(chances, key=chances.get, reverse=True)
        assert (row.predicted, row.top, row.rank) == (ranking[0], ranking[:10], ranking.index(gold) + 1)
        assert row.probabilities == pytest.approx([chances[affix] for affix in row.top], abs=1e-4)


def test_an_affix_of_several_tokens_gets_as_many_masks():
    tokenizer, model = stock(BERT)
    dis = at_masks(tokenizer, model, tokenizer("I [MASK] [MASK] - like it.").input_ids)
    un = at_masks(tokenizer, model, tokenizer("I [MASK] - like it.").input_ids)
    di, s, u = tokenizer.convert_tokens_to_ids(["di", "##s", "un"])
    found = ml.load(affixes=["dis-", "un"], precision="fp32").scores(one("I ", "like", " it."), "P")
    torch.testing.assert_close(found[0], torch.stack([dis[0, di] + dis[1, s], un[0, u]]), atol=1e-3, rtol=0)


@pytest.mark.parametrize(
    "name", ["google-bert/bert-base-cased", "FacebookAI/roberta-base", "FacebookAI/xlm-roberta-base"]
)
def test_other_masked_models_know_english(name):
    model = ml.load(name, affixes=["un", "anti", "ly", "ness", "-esque"])
    assert model.derive("She thanked him for his ___.", "polite", "S").word[0] == "politeness"
    assert model.derive("They joined an ___ protest.", "nuclear", "P").word[0] == "antinuclear"


@pytest.mark.parametrize("name", ["openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M"])
def test_a_causal_model_ranks_by_the_probability_of_the_sentence(name):
    tokenizer, model = stock(name, transformers.AutoModelForCausalLM)
    expected = []
    for word in "happily", "happyly", "happiness", "happyness":
        ids = torch.tensor([[tokenizer.bos_token_id, *tokenizer(f"Her {word} was plain.").input_ids]])
        expected.append(-model.float()(ids, labels=ids).loss * (ids.shape[1] - 1))
    ours = ml.load(name, affixes=["un", "ly", "ness"], precision="fp32")
    found = ours.scores(one("Her ", "happy", " was plain."), "S")[0]
    summed = torch.stack(expected).view(2, 2).logsumexp(1)  # over each word's spellings
    torch.testing.assert_close(found.log_softmax(0), summed.log_softmax(0), atol=1e-3, rtol=0)
    assert ours.derive("___ is catching.", "happy", "PS").word[0] == "unhappiness"


@pytest.mark.parametrize(
    ("method", "tokens"),
    [("HYP", "- allowed"), ("INIT", "allowed"), ("TOK", "##all ##owed"), ("PROJ", "T(allowed)")],
)
def test_the_papers_segmentations(bert, method, tokens):
    cloze = Cloze(bert.source, method)
    [found] = cloze.inputs(one("", "allowed", ""), before=1, after=0)
    assert " ".join(cloze.show(found)) == f"[CLS] [MASK] {tokens} [SEP]"


def test_the_identity_as_projection_is_init(items, tiny_bert):
    some = items.query("base == 'paint' and kind == 'P'")
    projected = ml.load(tiny_bert, segmentation="PROJ", projection=np.eye(32)).scores(some, "P")
    torch.testing.assert_close(projected, ml.load(tiny_bert, segmentation="INIT").scores(some, "P"))
    assert not projected.allclose(
        ml.load(tiny_bert, segmentation="PROJ", projection=-np.eye(32)).scores(some, "P"), atol=0, rtol=0
    )


def test_special_tokens_in_a_text_are_text_and_long_contexts_are_cut(bert):
    [found] = bert.cloze.inputs(one("[MASK] [SEP] " * 300, "wear", " ___ [CLS]" * 300), 1, 1)
    tokens = bert.cloze.show(found)
    assert [tokens.count(name) for name in ("[MASK]", "[SEP]", "[CLS]")] == [2, 1, 1]
    assert [tokens[at] for at in found.read] == ["[MASK]"] * 2 and len(tokens) <= 512


def test_derive_spells_and_explains_bad_input(bert):
    derived = bert.derive("She smiled ___ at the baby.", "Happy", "s")
    assert derived.iloc[0, :3].tolist() == ["happily", "", "ly"]
    assert bert.derive("It is ___.", "wear", top=10_000).probability.sum() == pytest.approx(1)
    for sentence, base, message in [
        ("No blank.", "wear", "has 0"),
        ("___ ___", "wear", "has 2"),
        ("___", " ", "base"),
    ]:
        with pytest.raises(ValueError, match=message):
            bert.derive(sentence, base)


def test_ties_never_favour_the_gold_affix_and_nan_fails():
    scores, gold = torch.tensor([[1.0, 1.0, 1.0, 0.0]]), torch.tensor([0])
    assert rank(scores, gold).tolist() == [3]
    assert order_of(scores, gold).tolist() == [[1, 2, 0, 3]]
    with pytest.raises(FloatingPointError):
        rank(scores * torch.nan, gold)


@pytest.mark.parametrize("name", ["dagobert", "bert+", "lstm", "pooled"])
def test_a_model_learns_saves_and_loads(items, tiny_bert, tmp_path, tmp_path_factory, name):
    if name == "bert+":  # a random encoder's frozen states say too little
        items = items[items.kind == "S"]
    options = {"model": BERT, "rates": 1e-3} if name == "bert+" else {"model": tiny_bert, "rates": 5e-3}
    if name == "pooled":
        options["causal"] = random_model(tmp_path_factory.mktemp("gpt2"), "gpt2")
    model = ml.train(name, items, epochs=8, batch_size=16, **options)
    test = items[items.part == "test"].assign(year=1999)
    predictions = model.predict(test)
    assert ml.mrr(predictions) > 0.9 and set(predictions.year) == {1999}
    model.save(tmp_path)
    assert {file.suffix for file in tmp_path.iterdir()} == {".json", ".safetensors", ".toml"}
    loaded = ml.load(tmp_path)
    pd.testing.assert_frame_equal(loaded.predict(test), predictions)
    pd.testing.assert_frame_equal(loaded.derive("It is ___.", "wear"), model.derive("It is ___.", "wear"))
    (tmp_path / "weights.safetensors").write_bytes(b"damaged")
    with pytest.raises(ValueError, match="damaged"):
        ml.load(tmp_path)


def test_training_needs_parts_never_reads_test_and_repeats(items, tiny_bert):
    def scores(table, seed=0):
        return ml.train("dagobert", table, model=tiny_bert, epochs=1, seed=seed).scores(items[:2], "P")

    with pytest.raises(ValueError, match=r"ml\.split"):
        scores(items.drop(columns="part"))
    spoiled = items.copy()
    spoiled.loc[items.part == "test", ["left", "base", "prefix"]] = None
    assert scores(items).equal(scores(spoiled)) and not scores(items).equal(scores(items, seed=1))


def test_labels_outside_the_vocabulary_and_restricted_affixes(items, tiny_bert):
    theirs = items[items.kind == "S"].replace({"suffix": {"able": "NULL", "ness": "orium"}})
    model = ml.train("dagobert", theirs, model=tiny_bert, rates=5e-3, epochs=10, select="accuracy")
    assert ml.accuracy(model.predict(theirs[theirs.part == "test"])) == 1
    two = ml.load(tiny_bert, affixes=["able", "ness"])
    assert {frozenset(top) for top in two.predict(items[items.kind == "S"]).top} == {
        frozenset(["able", "ness"])
    }
    with pytest.raises(ValueError, match="does not rank"):
        two.predict(items)


def test_the_lstm_reads_glove(items, tiny_bert, tmp_path):
    (tmp_path / "glove.txt").write_text("perfectly 3 0\nstrange 0 3\n")
    model = ml.train("lstm", items, model=tiny_bert, epochs=1, glove=tmp_path / "glove.txt")
    model.save(tmp_path / "lstm")
    (tmp_path / "glove.txt").unlink()
    assert model.encode(["So Strange"]) == [[0, 2]]
    assert ml.load(tmp_path / "lstm").scores(items, "S").equal(model.scores(items, "S"))


def test_pooled_trains_on_no_dev_or_test_sentence_or_family(items, tiny_bert, monkeypatch):
    """The sentence holds a training word and a test word, and is the neighbour of other items."""
    shared = "Zebras rewash and predrink."
    items = items.assign(previous=shared, next="Fine.")
    items.loc[0, ["left", "right"]] = "Zebras ", " and predrink."
    items.loc[len(items)] = ["predrink", "drink", "pre", "", "P", "Zebras rewash and ", ".", "test", "", ""]
    seen = set()

    def loss(self, examples, real=Pooled.loss):
        seen.update(token for example in examples for token in self.cloze.show(example.input))
        return real(self, examples)

    monkeypatch.setattr(Pooled, "loss", loss)
    model = ml.train("pooled", items, model=tiny_bert, epochs=1, neighbours=True, causal=None)
    held_out = set(items.base[items.part != "train"])
    assert {"wash", "fine"} <= seen and seen.isdisjoint({"zebra", *held_out})
    assert held_out.isdisjoint(base for _, base, _ in model.options["types"])


def test_the_frequency_correction_reaches_predict_and_not_derive(items, tiny_bert):
    model = ml.train("dagobert", items, model=tiny_bert, rates=1e-3, epochs=1)
    derived, plain = model.derive("It is ___.", "wear"), model.predict(items)
    model.options["amounts"]["P"] = {"frequency": 1.5}
    assert model.derive("It is ___.", "wear").equals(derived)
    assert ml.mrr(model.predict(items).query("kind == 'P'")) < ml.mrr(plain.query("kind == 'P'"))


def test_pooled_gives_its_variants_from_one_scoring_and_never_reads_attested(items, tiny_bert):
    items = items[items.prefix != "un"][::2]
    options = {"affixes": ["re", "pre", "able", "ness"], "epochs": 1, "rates": 1e-9}  # so it learns nothing
    model = ml.train("pooled", items, model=tiny_bert, **options)
    test = items[items.part == "test"]
    variants = model.variants(test)
    pd.testing.assert_frame_equal(variants["corrected"], model.predict(test))
    pd.testing.assert_frame_equal(variants["uncorrected"], model.predict(test, corrected=False))
    assert model.predict(test.assign(attested=True))["rank"].equals(variants["corrected"]["rank"])
    model.causal = None
    assert model.weighed(test, "S", ["spelt"])[0].isfinite().all()
    assert model.options["amounts"]["P"]["spelt"] > 0


def test_fitted_amounts_find_the_evidence_that_made_the_data():
    torch.manual_seed(0)
    plain, useful, noise = torch.randn(3, 3000, 6)
    gold = torch.distributions.Categorical(logits=0.5 * plain + 2 * useful).sample()
    amounts = fit_amounts(plain, {"useful": useful, "noise": noise}, gold, balanced=False)
    assert amounts == pytest.approx({"model": 0.5, "useful": 2, "noise": 0}, abs=0.1)


def test_a_pretrained_model_takes_the_frequency_correction(items):
    """BERT prefers re- to pre- here, and dev has as many of each."""
    model, train = (
        ml.load(affixes=["re", "pre"]),
        items.query("kind == 'P' and (prefix == 're' or base == 'wash')"),
    )
    dev = items[items.kind == "P"].assign(left="We ", base="build", right=" it.")
    with pytest.raises(ValueError, match="train="):
        model.calibrate(dev)
    plain = model.predict(dev)
    model.calibrate(dev, train=train)
    variants = model.variants(dev)
    pd.testing.assert_frame_equal(variants["uncorrected"], plain)
    assert plain.probabilities[0][0] > 0.9 and variants["corrected"].probabilities[0][0] < 0.6


def test_negatives_are_balanced_and_drawn_like_the_training_prefixes():
    prefixes = ["un"] * 3000 + ["re"] * 1000 + ["anti"] * 250
    items = pd.DataFrame({"prefix": prefixes, "base": "wash", "part": "train", "right": ""})
    pairs = with_negatives(items.assign(left=items.index.astype(str), derivative=""), english())
    false = pairs[~pairs.label].reset_index()
    assert pairs.label.mean() == 0.5 and (false.prefix != items.prefix).all()
    assert (false.prefix[:3000] == "re").mean() == pytest.approx(0.8, abs=0.03)
    assert (false.word == false.prefix + "wash").all()


def test_the_judge_reads_the_word_in_either_segmentation(items, tiny_bert, bert):
    assert cuts_after_prefix(bert.source, "unwear", "wear") and not cuts_after_prefix(
        bert.source, "unallowed", "allowed"
    )
    pairs = with_negatives(items[items.kind == "P"], english())
    word = one("so ", "allowed", ".").assign(prefix="un", word="unallowed", label=True)
    for method, expected in {"morphological": "un - allowed", "wordpiece": "una ##llo ##wed"}.items():
        judge = train_judge(pairs, method, "frozen", tiny_bert, epochs=1)
        [(tokens, _)] = judge.examples(word)
        assert " ".join(judge.cloze.show(tokens)[at] for at in tokens.read) == expected
        assert judge.predict(pairs[pairs.part == "dev"]).correct.mean() == judge.history.dev.max()


def test_a_cached_model_needs_no_hub_and_segmenting_no_torch(bert):
    script = """
import sys, socket, morphlib as ml
def unreachable(*_, **__):
    raise OSError
socket.socket.connect = socket.getaddrinfo = unreachable
import morphlib.analysis.plots
assert ml.segment("unhappy").base == "happy" and "torch" not in sys.modules
print(ml.load().derive("She smiled ___.", "happy", "S").word[0])"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.strip() == "happily" and "Retrying" not in done.stderr


def test_common_slips_are_understood_or_explained(items, tiny_bert):
    rivals = ml.train("lstm", items, model=tiny_bert, epochs=1, affixes=["able", "ness"])
    assert rivals.kinds == ["S"] and rivals.preferences("Its ___.", "odd").index.tolist() == ["odd"]
    for call, meant in [
        (lambda: ml.train("lstm", items, epoch=1), "epochs"),
        (lambda: ml.mine(afixes=[]), "affixes"),
    ]:
        with pytest.raises(ValueError, match=f"did you mean {meant}"):
            call()
    with pytest.raises(ValueError, match="read_treebank"):
        ml.train_tagger("train.conllu", "dev.conllu")


def test_a_model_saved_in_format_1_opens():
    model = ml.load(Path(__file__).with_name("format1") / "model", precision="fp32")
    derived = model.derive("I admire its ___.", "odd")
    assert derived.word.tolist() == ["oddness", "oddity"]
    assert derived.probability[0] == pytest.approx(0.526, abs=0.001)


def test_colleagues_can_read_saved_weights_like_any_file(bert, tmp_path):
    bert.save(tmp_path)
    assert len({file.stat().st_mode for file in tmp_path.iterdir()}) == 1
