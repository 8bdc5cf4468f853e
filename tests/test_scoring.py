"""Word scores beside plain transformers, and the choices that rest on them."""

import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
import transformers

import morphlib as ml
from morphlib.check import random_model
from morphlib.engine import scoring
from morphlib.hub import BERT, GPT2, XLMR

VOTES = Path(__file__).parents[2] / "shared/data/wug/ity_ness_votes.csv"
STIMULI = pd.DataFrame(
    [
        ("Yesterday she ___ home.", "went"),
        ("Yesterday she ___ home.", "goed"),
        ("Yesterday she ___ home.", "goes"),
        ("We doubt the ___ of the text.", "readability"),
        ("We doubt the ___ of the text.", "readableness"),
        ("This paint is ___ and cheap.", "non-toxic"),
    ],
    columns=["sentence", "word"],
)
SMALL = {"num_key_value_heads": 2, "head_dim": 16}
CAUSAL = dict.fromkeys(scoring.BRANCHING, SMALL) | {
    "gptj": {"rotary_dim": 8},
    "opt": {"ffn_dim": 64, "word_embed_proj_dim": 16},
    "mistral": SMALL | {"sliding_window": 4},
    "bloom": {},
    "mamba": {},
    "lfm2": SMALL | {"layer_types": ["conv", "full_attention"]},
}
MASKED = {
    "eurobert": SMALL,
    "deberta-v2": {"legacy": False},
    "mobilebert": {"embedding_size": 16, "true_hidden_size": 16, "intra_bottleneck_size": 16},
    "modernbert": {"cls_token_id": 0, "sep_token_id": 2},
    "albert": {"embedding_size": 16},
    "electra": {"embedding_size": 16},
}


@pytest.fixture(scope="module")
def gpt2():
    return ml.load(GPT2)


def plain_causal(name):
    """Pimentel and Meister's word probability, from one pass of plain transformers for each stimulus."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModelForCausalLM.from_pretrained(name).requires_grad_(False)
    texts = tokenizer.batch_decode([[5, token] for token in range(len(tokenizer))])
    ends = [scoring.ends_word(text[len(tokenizer.decode([5])) :][:1]) for text in texts]
    for special in tokenizer.all_special_ids:
        ends[special] = special == tokenizer.eos_token_id
    for sentence, word in zip(STIMULI.sentence, STIMULI.word, strict=True):
        left = sentence.partition(" ___")[0]
        start = len(tokenizer(left).input_ids)
        ids = torch.tensor([tokenizer.bos_token_id, *tokenizer(f"{left} {word}").input_ids])
        logprobs = model(ids[None]).logits[0].log_softmax(1)
        boundary = logprobs[:, ends].logsumexp(1)
        tokens = logprobs[start:-1].gather(1, ids[start + 1 :, None]).sum()
        yield (tokens + boundary[-1] - boundary[start]).item()


@pytest.mark.parametrize("name", [BERT, "FacebookAI/roberta-base"])
def test_masked_scores_hide_each_token_and_the_later_ones_of_its_word(name):
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModelForMaskedLM.from_pretrained(name).requires_grad_(False)
    for row in ml.load(name).score(STIMULI).itertuples():
        ids = torch.tensor(tokenizer(row.sentence.replace("___", row.word)).input_ids)
        start = 1 + len(tokenizer.tokenize(row.sentence.partition(" ___")[0]))
        end, total = start + len(tokenizer.tokenize(f" {row.word}")), 0.0
        for at in range(start, end):
            hidden = ids.clone()
            hidden[at:end] = tokenizer.mask_token_id
            total += model(hidden[None]).logits[0, at].log_softmax(0)[ids[at]].item()
        assert (row.tokens, row.logprob) == (end - start, pytest.approx(total, abs=2e-3))


def test_causal_scores_are_corrected_for_boundaries(gpt2):
    found = gpt2.score(STIMULI)
    assert found.logprob.tolist() == pytest.approx(list(plain_causal(GPT2)), abs=2e-3)
    assert found.surprisal.tolist() == pytest.approx((-found.logprob / math.log(2)).tolist())
    ends = gpt2.decoder.is_boundary[
        gpt2.source.tokenizer.convert_tokens_to_ids(["Ġthe", ".", "Ċ", "ly", "7"])
    ]
    assert ends.tolist() == [1, 1, 1, 0, 0]


@pytest.mark.parametrize("architecture", CAUSAL)
def test_any_causal_model_scores_as_plain_transformers_does(tmp_path, architecture):
    random_model(tmp_path, architecture, **CAUSAL[architecture])
    found = ml.load(tmp_path).score(STIMULI).logprob
    assert found.tolist() == pytest.approx(list(plain_causal(tmp_path)), abs=2e-3)


@pytest.mark.parametrize("architecture", MASKED)
def test_any_masked_model_scores_as_plain_transformers_does_and_trains(tmp_path, items, architecture):
    random_model(tmp_path, architecture, **MASKED[architecture])
    tokenizer = transformers.AutoTokenizer.from_pretrained(tmp_path)
    ids = torch.tensor([tokenizer("[CLS] a read [MASK] b [SEP]").input_ids])
    plain = transformers.AutoModelForMaskedLM.from_pretrained(tmp_path)(ids).logits[0, 3].detach()
    expected = plain[tokenizer.convert_tokens_to_ids(["##able", "##ness"])].softmax(0)
    model = ml.load(tmp_path, affixes=["able", "ness"])
    probed = model.scores(pd.DataFrame({"left": ["a "], "base": "read", "right": " b"}), "S")[0].softmax(0)
    assert probed.tolist() == pytest.approx(expected.tolist(), abs=1e-3)
    spelt = model.preferences("b ___ b", ["read"]).to_numpy()[0]
    assert spelt.sum() == pytest.approx(1) and spelt.min() > 0
    history = ml.train("dagobert", items, model=tmp_path, rates=1e-3, epochs=2).history
    assert history.loss[1] < history.loss[0]


def test_a_score_does_not_depend_on_its_company(gpt2, monkeypatch):
    together = gpt2.score(STIMULI).logprob
    monkeypatch.setattr(scoring, "TREE_SIZE", 8)
    assert gpt2.score(STIMULI[::-1]).logprob.sort_index().tolist() == pytest.approx(together, abs=1e-3)


def test_stimuli_keep_their_columns_and_bad_ones_are_named(gpt2, tmp_path):
    stimuli = pd.DataFrame({"id": ["007", "010"], "sentence": "It is ___.", "word": ["null", "NA"]})
    stimuli.to_csv(tmp_path / "stimuli.csv", index=False, sep=";", encoding="utf-8-sig")
    from_file, from_frame = gpt2.score(tmp_path / "stimuli.csv"), gpt2.score(stimuli.set_axis([5, 5]))
    assert from_file[stimuli.columns].values.tolist() == stimuli.values.tolist()
    assert from_frame.logprob.tolist() == from_file.logprob.tolist() and from_frame.index.tolist() == [5, 5]
    for change, message in [({"word": ["a", None]}, "row 2 has no word"), ({"sentence": "No."}, "one blank")]:
        with pytest.raises(ValueError, match=message):
            gpt2.score(stimuli.assign(**change))


def test_what_cannot_be_scored_is_never_given_a_number(gpt2, bert):
    def stimulus(sentence, word):
        return pd.DataFrame({"sentence": [sentence], "word": word})

    for sentence, word in ("His kind___.", "ness"), ("The ___s ran.", "dog"):
        with pytest.raises(ValueError, match="row 1's blank cuts"):
            gpt2.score(stimulus(sentence, word))
    scored = gpt2.score(stimulus("It was un___.", "kind"))
    with pytest.raises(ValueError, match="already have logprob"):
        bert.score(scored)
    assert scored.logprob.notna().all() and bert.score(stimulus("It was ___.", "😀")).logprob.isna().all()
    with pytest.raises(ValueError, match="two rivals or more"):
        ml.load(GPT2, affixes=["im-", "in-"]).preferences("It is ___.", ["possible"])
    with pytest.warns(UserWarning, match="one word of admirable,"):
        ml.load(GPT2, affixes=["ly", "y"]).preferences("She sang ___.", ["admirable", "loud"])


def test_a_context_has_the_tokens_of_the_whole_sentence(tiny_xlmr):
    model = ml.load(tiny_xlmr)
    [cloze] = model.cloze.inputs(pd.DataFrame({"left": ["So "], "base": "polite", "right": "."}), 0, 1)
    assert model.cloze.show(cloze)[-3:] == ["<mask>", ".", "</s>"]
    [phrase] = scoring.phrases(model.source, [("So ", "politely", ".")])
    whole = transformers.AutoTokenizer.from_pretrained(XLMR)("So politely.").input_ids[1:-1]
    assert [*phrase.left, *phrase.word, *phrase.right] == whole and len(phrase.right) == 1


def test_a_choice_sums_spellings_keeps_capitals_and_lets_the_article_agree(bert):
    def written(left, base, *affix):
        return {left + word for left, word in bert.writings(left, base, affix, agree=True)}

    assert {"so impossible", "so in-possible"} <= written("so ", "possible", "in", "")
    assert written("It is a ", "kind", "un", "") == {
        f"It is {article} un{hyphen}kind" for article in ("a", "an") for hyphen in ("", "-")
    }
    assert written("", "kind", "", "ness") == {"Kindness"}
    assert "so Trumpian" in written("so ", "Trump", "", "ian")
    assert "so anti-Trump" in written("so ", "Trump", "anti", "")
    assert "so legally" in written("so ", "legal", "", "ly") - written("so ", "legal", "", "y")


@pytest.mark.parametrize("name", [BERT, GPT2])
def test_models_choose_in_for_bases_that_take_it_and_a_prefix_competes_with_a_suffix(name):
    bases = "possible legal regular accurate complete correct mature logical relevant visible".split()
    chosen = ml.load(name, affixes=["in", "un", "non"]).preferences("It was completely ___.", bases)
    assert (chosen.idxmax(axis=1) == "in").sum() >= 8
    rivals = ml.load(name, affixes=["un", "ness"])
    assert rivals.preferences("It was very ___ of him to laugh.", ["kind"]).un.item() > 0.9
    assert rivals.preferences("I thanked him for his ___.", ["kind"]).ness.item() > 0.9


def test_derive_finds_hyphenated_words_and_says_which_are_attested(gpt2):
    derived = gpt2.derive("The paint is ___, so children can use it.", "toxic", "P", top=49)
    assert derived.prefix[0] == "non" and derived.probability[0] > 0.9
    assert derived.set_index("word").attested[["nontoxic", "vicetoxic"]].tolist() == [True, False]
    adverbs = gpt2.derive("She sang ___.", "admirable", "S", top=43).query("word == 'admirably'")
    assert adverbs.suffix.tolist() == ["ly"] and adverbs.probability.item() > 0.9


def test_predict_keeps_the_mask_probe_unless_asked_for_spelt_words():
    model = ml.load(affixes=["in", "un", "non"])
    item = {"left": "That is ", "base": "legal", "right": " here.", "prefix": "in", "suffix": "", "kind": "P"}
    ranks = [model.predict(pd.DataFrame([item]), spelt=spelt)["rank"].item() for spelt in (False, True)]
    assert ranks[0] > ranks[1] == 1


def test_default_precision_gives_the_probabilities_of_fp32(monkeypatch):
    monkeypatch.delenv("MORPHLIB_PRECISION", raising=False)
    monkeypatch.setattr("morphlib.engine.hardware.has_bf16", lambda device: True)
    default, exact = (
        ml.load(GPT2, affixes=["un", "non"], **given).preferences("It was completely ___.", ["toxic", "odd"])
        for given in ({}, {"precision": "fp32"})
    )
    assert np.abs(default - exact).max(axis=None) < 1e-4


@pytest.mark.skipif(not VOTES.exists(), reason="needs the votes of Hofmann et al.")
def test_bert_picks_the_majority_of_people():
    votes = pd.read_csv(VOTES)
    model = ml.load(affixes=["ity", "ness"])
    shares = model.preferences("They were surprised by its ___.", votes.adjective).ity.to_numpy()
    assert ((shares > 0.5) == (votes.ity > votes.ness)).mean() >= 0.6


def test_a_learnt_language_gives_the_probe_its_stem_and_is_saved_with_the_model(tiny_bert, tmp_path):
    verbs = "bild send plan prüf halt rett meld lenk".split()
    pairs = [(f"{stem}en", f"{stem.capitalize()}ung", "V", "N", "ung", "suffix") for stem in verbs]
    pd.DataFrame(pairs).to_csv(tmp_path / "pairs.tsv", sep="\t", header=False, index=False)
    ml.load(tiny_bert, language=ml.learn_language(tmp_path / "pairs.tsv", code="de")).save(tmp_path / "model")
    model = ml.load(tmp_path / "model")
    [cloze] = model.cloze.inputs(pd.DataFrame({"left": ["die "], "base": "landen", "right": "."}), 0, 1)
    assert model.cloze.show(cloze)[2:4] == ["land", "[MASK]"]
    assert model.writings("die ", "landen", ("", "ung"), agree=True) == [("die ", "Landung")]
