"""What bins, kinds and models are called in tables and figures."""

from collections.abc import Iterable
from pathlib import PurePath
from typing import Any

from ..hub import BERT, XLMR

BINS: dict[Any, str] = {**{number: f"B{number}" for number in range(1, 8)}, "all": "all bins"}
KINDS = {"P": "prefixes", "S": "suffixes", "PS": "bundles"}
USUAL = PurePath(BERT).name, PurePath(XLMR).name  # the papers' pretrained models
REGIMES = ("frozen", "finetuned")
WORDS = {
    "all": "all words",
    "attested": "attested words",
    "new": "new words",
    "one token": "words of one token",
    "several tokens": "words of several tokens",
}
NAMES = {
    "pooled": "pooled",
    "pooled uncorrected": "pooled, uncorrected",
    "pooled unspelt": "pooled without spelt words",
    "dagobert_all corrected": "DagoBERT on all bins, corrected",
    "dagobert_all": "DagoBERT on all bins",
    "dagobert corrected": "DagoBERT corrected",
    "dagobert": "DagoBERT",
    "bert+": "BERT+",
    "bert corrected": "BERT corrected",
    "bert": "BERT",
    "lstm": "LSTM",
    "random": "random",
}
ORDER = [
    *NAMES,
    *["HYP", "INIT", "TOK", "PROJ", "morphological", "wordpiece"],
    *["baseline", "first", "sum", "mean", "rnn", "last", "max", "attention"],
]


def short_names(paths: Iterable[str]) -> dict[str, str]:
    """The shortest end of each path or model's name that no other shares.

    >>> list(short_names(["runs/a/final", "runs/b/final", "openai-community/gpt2"]).values())
    ['a/final', 'b/final', 'gpt2']
    """
    parts = {path: PurePath(path).parts for path in paths}

    def shortest(own: tuple[str, ...]) -> str:
        others = [other for other in parts.values() if other != own]
        sizes = (n for n in range(1, len(own)) if all(other[-n:] != own[-n:] for other in others))
        return "/".join(own[-next(sizes, len(own)) :])

    return {path: shortest(own) for path, own in parts.items()}


def name_of(study: str, model: str, pretrained: str) -> str:
    """A model's name in its paper, if it stands on that paper's pretrained model.

    >>> name_of("generation", "bert", "roberta-base"), name_of("generation", "dagobert", "roberta-base")
    ('roberta-base', 'DagoBERT on roberta-base')
    """
    if not model:
        return pretrained
    name = NAMES.get(model, model)
    bert, xlmr = USUAL
    if pretrained in ("", xlmr if study == "tagging" else bert):
        return name
    if model.startswith("bert"):
        return model.replace("bert", pretrained, 1)
    return f"{name} on {pretrained}"


def rank_of(model: str) -> int:
    return ORDER.index(model) if model in ORDER else len(ORDER)
