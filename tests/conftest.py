"""Small corpora, and small models with real tokenizers, for tests that need no pretrained knowledge."""

import json
from itertools import product

import pandas as pd
import pytest
import torch
import transformers

import morphlib as ml

BERT, XLMR = "google-bert/bert-base-uncased", "FacebookAI/xlm-roberta-base"
BASES = "wash paint wear read build count print break teach cook clean judge climb drink".split()
FRAMES = {
    ("re", ""): "We were told that somebody would have to {} the whole thing {}.",
    ("pre", ""): "It is wise to {} it a day ahead, they tell me, {}.",
    ("", "able"): "The old one is perfectly {} if you ask me about it {}.",
    ("", "ness"): "Nobody could explain the strange {} of that place at all {}.",
    ("un", "able"): "After the flood the thing was completely {} and we gave up {}.",
}


def tiny(name, folder):
    config = transformers.AutoConfig.from_pretrained(name)
    config.update(
        {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
    )
    torch.manual_seed(0)
    transformers.AutoModelForMaskedLM.from_config(config).save_pretrained(folder)
    transformers.AutoTokenizer.from_pretrained(name).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    return tiny(BERT, tmp_path_factory.mktemp("bert"))


@pytest.fixture(scope="session")
def tiny_xlmr(tmp_path_factory):
    return tiny(XLMR, tmp_path_factory.mktemp("xlmr"))


@pytest.fixture(scope="session")
def bert():
    return ml.load(BERT, precision="fp32")


@pytest.fixture
def items():
    """Items in which the sentence gives the affix away, split by base."""
    rows = []
    for (number, base), ((prefix, suffix), frame), when in product(
        enumerate(BASES), FRAMES.items(), ["today", "before the winter came back"]
    ):
        left, right = frame.format("|", when).split("|")
        part = "train" if number < 9 else "dev" if number < 12 else "test"
        kind = "P" * bool(prefix) + "S" * bool(suffix)
        rows.append((ml.spell(base, prefix, suffix), base, prefix, suffix, kind, left, right, part))
    return pd.DataFrame(rows, columns="derivative base prefix suffix kind left right part".split())


@pytest.fixture
def dump(tmp_path):
    """Writes posts, as texts or as records, to a file of JSON Lines."""

    def write(*posts, name="RC_2019-01"):
        records = [{"body": post} if isinstance(post, str) else post for post in posts]
        (tmp_path / name).write_text("".join(json.dumps(r) + "\n" for r in records), "utf-8")
        return tmp_path / name

    return write


@pytest.fixture
def small_run(items, tiny_bert, tiny_xlmr, tmp_path):
    """The parameters of a run on small models, the items above and a small treebank."""
    items.to_parquet(tmp_path / "items.parquet")
    (tmp_path / "bank").mkdir()
    sentence = "1\tevler\t_\t_\t_\tN;PL\t_\t_\t_\t_\n2\tgeldi\t_\t_\t_\tV\t_\t_\t_\t_\n\n"
    (tmp_path / "bank" / "all.conllu").write_text(sentence * 20, "utf-8")
    data = {"items": tmp_path / "items.parquet", "treebank": tmp_path / "bank"}
    models = {"model": tiny_bert, "compare": tiny_bert, "tagger_model": tiny_xlmr, "causal_model": "none"}
    return {"profile": "smoke", "out": tmp_path / "out", "epochs": 1, **data, **models}
