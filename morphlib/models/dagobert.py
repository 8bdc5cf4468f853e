"""DagoBERT and BERT+: a masked language model whose head is trained to choose among affixes."""

import copy
from collections.abc import Sequence
from typing import Any, NamedTuple

import pandas as pd
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..engine.batching import Input
from ..engine.encoder import Encoder
from ..engine.inference import infer
from ..engine.training import Recipe
from .cloze import Cloze
from .evidence import Corrected
from .predictor import bundles


class Example(NamedTuple):
    input: Input
    targets: tuple[int, ...]  # at each position read, a row of the head


class DagoBERT(Corrected):
    """Encoder and head both learn. Prefix and suffix are predicted independently."""

    name = "dagobert"
    recipe = Recipe(rates=[3e-5], epochs=3, batch_size=16)
    finetuned = True

    def __init__(self, *shared: Any, **options: Any) -> None:
        super().__init__(*shared, **options)
        self.encoder = Encoder.of(self.source, self.hardware, self.finetuned)
        self.cloze = Cloze(self.source, stem=self.language.stem)
        self.transform = copy.deepcopy(self.encoder.head.transform).requires_grad_()
        # The head starts from the vocabulary's rows; an affix of several tokens gets their mean.
        pieces = self.cloze.initial(self.prefixes) + list(map(self.cloze.internal, self.suffixes))
        parts = zip(*(self.encoder.head.rows(self.hardware.tensor(ids)) for ids in pieces), strict=True)
        rows, bias = (torch.stack([own.mean(0) for own in part]).detach() for part in parts)
        self.rows = nn.Parameter(rows, self.finetuned and self.encoder.head.vocabulary is not None)
        self.bias = nn.Parameter(bias)
        self.is_suffix = torch.arange(len(pieces), device=rows.device) >= len(self.prefixes)

    def inputs(self, items: pd.DataFrame, kind: str) -> list[Input]:
        return self.cloze.inputs(items, before=int("P" in kind), after=int("S" in kind))

    def examples(self, items: pd.DataFrame) -> list[Any]:
        prefixes = {prefix: row for row, prefix in enumerate(self.prefixes)}
        suffixes = {suffix: row for row, suffix in enumerate(self.suffixes, len(prefixes))}
        examples = []
        for kind, rows in items.groupby("kind"):
            for one, p, s in zip(self.inputs(rows, kind), rows.prefix, rows.suffix, strict=True):
                targets = [prefixes[p]] if p else []
                examples.append(Example(one, (*targets, suffixes[s]) if s else (*targets,)))
        return examples

    def prepare(self, train: pd.DataFrame, dev: pd.DataFrame) -> list[Any]:
        self.count_types(train)
        examples = self.examples(train)
        self.encoder.remember([example.input for example in examples + self.examples(dev)])
        return examples

    def logits(self, states: Tensor) -> Tensor:
        with torch.autocast(states.device.type, enabled=False):
            return F.linear(self.transform(states), self.rows, self.bias)

    def size(self, example: Example) -> int:
        return len(example.input.ids)

    def loss(self, examples: Sequence[Example]) -> Tensor:
        return self.affix_loss(self.encoder([example.input for example in examples]), examples)

    def affix_loss(self, states: Tensor, examples: Sequence[Example]) -> Tensor:
        targets = self.hardware.tensor([t for example in examples for t in example.targets])
        other_side = self.is_suffix != self.is_suffix[targets, None]
        return F.cross_entropy(
            self.logits(states).masked_fill(other_side, -torch.inf), targets, reduction="sum"
        )

    def model_scores(self, items: pd.DataFrame, kind: str) -> Tensor:
        def at_masks(inputs: list[Input]) -> Tensor:
            return self.logits(self.encoder(inputs)).unflatten(0, (len(inputs), -1)).cpu()

        logits = torch.stack(
            infer(at_masks, self.inputs(items, kind), lambda one: len(one.ids), self.hardware)
        )
        prefixes, suffixes = logits[:, 0, : len(self.prefixes)], logits[:, -1, len(self.prefixes) :]
        return bundles(prefixes, suffixes) if kind == "PS" else prefixes if kind == "P" else suffixes


class BERTPlus(DagoBERT):
    """Only the head learns."""

    name = "bert+"
    recipe = Recipe(rates=[1e-4, 3e-4, 1e-3, 3e-3], epochs=8, batch_size=16)
    finetuned = False
