"""Well-formedness prediction: is this prefix on this base the word that stood in the sentence?"""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..analysis.metrics import accuracy
from ..data.items import lottery
from ..engine.batching import Input
from ..engine.encoder import Encoder
from ..engine.hardware import Hardware
from ..engine.inference import infer
from ..engine.pretrained import Pretrained
from ..engine.training import Recipe
from ..files import PathLike
from ..hub import BERT
from ..words import Language
from .cloze import MAX_WORD, Cloze
from .model import Model, train_model
from .predictor import train_and_dev

RECIPES = {
    "frozen": Recipe(rates=[1e-4, 3e-4, 1e-3, 3e-3], epochs=8, batch_size=16),
    "finetuned": Recipe(rates=[1e-5], epochs=2, batch_size=16),
}


class Example(NamedTuple):
    input: Input
    label: bool


def with_negatives(items: pd.DataFrame, language: Language, seed: int = 0) -> pd.DataFrame:
    """Each prefixed item, and a twin with another prefix drawn from the training set's prefixes."""
    counts = items.prefix[items.part == "train"].value_counts().sort_index()
    if len(counts) < 2:
        raise ValueError(f"negatives need two prefixes in the training set, which has {len(counts)}")
    others = (counts.to_numpy() * (items.prefix.to_numpy()[:, None] != counts.index.to_numpy())).cumsum(1)
    draws = lottery(items.left + items.derivative + items.right, "negative", seed) * others[:, -1]
    wrong = counts.index[(others <= draws[:, None]).sum(1)]
    both = pd.concat([items.assign(label=True), items.assign(prefix=wrong, label=False)], ignore_index=True)
    return both.assign(
        word=[language.spell(base, prefix) for base, prefix in zip(both.base, both.prefix, strict=True)]
    )


def cuts_after_prefix(source: Pretrained, word: str, base: str) -> bool:
    """Whether the tokenizer puts a boundary between a word's prefix and its base."""
    return any(start == len(word) - len(base) for _, start, _ in source.spans(word))


class Judge(Model):
    """The derivative's tokens are max-pooled and go through one dense layer and a sigmoid."""

    name = "judge"

    def __init__(self, source: Pretrained, hardware: Hardware, method: str, regime: str) -> None:
        super().__init__(source, hardware)
        if method not in ("morphological", "wordpiece") or regime not in RECIPES:
            raise ValueError("method is morphological or wordpiece, and regime frozen or finetuned")
        self.method, self.regime, self.recipe = method, regime, RECIPES[regime]
        self.encoder, self.cloze = Encoder.of(source, hardware, regime == "finetuned"), Cloze(source)
        self.output = nn.Sequential(nn.Dropout(0.2), nn.Linear(self.encoder.config.hidden_size, 1))
        self.output.to(hardware.device)

    def __repr__(self) -> str:
        return f"judge on {self.regime} {self.source.name}, in {self.method} tokens"

    def settings(self) -> dict[str, Any]:
        return {"method": self.method, "regime": self.regime}

    def prepare(self, train: pd.DataFrame, dev: pd.DataFrame) -> list[Example]:
        examples = self.examples(train)
        self.encoder.remember([example.input for example in examples + self.examples(dev)])
        return examples

    def examples(self, items: pd.DataFrame) -> list[Example]:
        words = items.prefix + "-" + items.base if self.method == "morphological" else items.word
        inputs = self.cloze.place(items, [ids[:MAX_WORD] for ids in self.cloze.initial(words.tolist())])
        return [Example(*pair) for pair in zip(inputs, items.label, strict=True)]

    def forward(self, examples: Sequence[Example]) -> Tensor:
        states = self.encoder([example.input for example in examples])
        words = nn.utils.rnn.pad_sequence(
            list(states.split([len(e.input.read) for e in examples])), padding_value=-torch.inf
        )
        with torch.autocast(states.device.type, enabled=False):
            return self.output(words.amax(0))[:, 0]

    def size(self, example: Example) -> int:
        return len(example.input.ids)

    def loss(self, examples: Sequence[Example]) -> Tensor:
        labels = self.hardware.tensor([float(example.label) for example in examples])
        return F.binary_cross_entropy_with_logits(self(examples), labels, reduction="sum")

    def predict(self, items: pd.DataFrame) -> pd.DataFrame:
        """The items with `probability`, `correct`, and whether the tokenizer's own cut is right."""
        examples = self.examples(items)
        chances = np.array(
            infer(lambda batch: self(batch).sigmoid().tolist(), examples, self.size, self.hardware)
        )
        if np.isnan(chances).any():
            raise FloatingPointError("the model's scores are NaN")
        cuts = [cuts_after_prefix(self.source, *pair) for pair in zip(items.word, items.base, strict=True)]
        return items.assign(probability=chances, correct=(chances > 0.5) == items.label, cut_right=cuts)


def train_judge(
    pairs: pd.DataFrame,
    method: str,
    regime: str,
    model: PathLike = BERT,
    overlap: bool = False,
    **options: Any,
) -> Judge:
    """Train on the pairs that `with_negatives` gives. The options are those of `ml.train`."""
    train, dev = train_and_dev(pairs, overlap)
    build = partial(Judge, method=method, regime=regime)
    return train_model(build, train, dev, accuracy, model, **options)
