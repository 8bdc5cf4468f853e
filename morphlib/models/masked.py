"""A masked language model as it was pretrained."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from ..engine.batching import Input
from ..engine.encoder import Encoder
from ..engine.inference import infer
from ..engine.scoring import Phrase, pseudo_likelihoods
from .cloze import Cloze
from .predictor import bundles
from .spelt import LanguageModel


class MaskedModel(LanguageModel):
    """`predict` uses the paper's probe, which asks for the affix at a mask beside the base.

    An affix of several tokens gets as many masks, and the product of their probabilities.
    """

    name = "bert"

    def __init__(
        self, *shared: Any, segmentation: str = "HYP", projection: Any = None, **options: Any
    ) -> None:
        super().__init__(*shared, **options)
        self.cloze = Cloze(self.source, segmentation, self.language.stem)
        self.options |= {"segmentation": segmentation}
        if (self.cloze.segmentation == "PROJ") != (projection is not None):
            raise ValueError("PROJ, and only PROJ, takes a projection; notebook 02 fits one")
        self.encoder = Encoder.of(self.source, self.hardware, trainable=False)
        if projection is not None:
            self.encoder = Encoder(self.source, self.hardware)
            self.register_buffer("projection", torch.as_tensor(projection, dtype=torch.float32))
            table = self.encoder.body.get_input_embeddings().weight[: len(self.cloze.vocabulary)]
            both = torch.cat([table, table @ self.get_buffer("projection").to(table)])
            self.encoder.body.set_input_embeddings(nn.Embedding.from_pretrained(both))

    @cached_property
    def pieces(self) -> dict[str, list[list[int]]]:
        return {"P": self.cloze.initial(self.prefixes), "S": list(map(self.cloze.internal, self.suffixes))}

    def logprobs(self, words: list[Phrase], depth: str) -> list[float]:
        return pseudo_likelihoods(self.encoder, words, 1 if depth == "glance" else None)

    @torch.no_grad()
    def model_scores(self, items: pd.DataFrame, kind: str) -> Tensor:
        known: dict[tuple[int, int], Tensor] = {}

        def states(before: int, after: int) -> Tensor:  # (items, masks, width)
            if (before, after) not in known:
                inputs = self.cloze.inputs(items, before, after)
                rows = infer(self.at_masks, inputs, lambda one: len(one.ids), self.hardware)
                known[before, after] = torch.stack(rows)
            return known[before, after]

        sides = []
        for side in kind:
            pieces, other = self.pieces[side], len(kind) - 1
            scores, sizes = torch.empty(len(items), len(pieces)), set(map(len, pieces))
            for size in sizes:
                masks = states(size, other)[:, :size] if side == "P" else states(other, size)[:, other:]
                chosen = [i for i, ids in enumerate(pieces) if len(ids) == size]
                ids = torch.tensor([pieces[i] for i in chosen], device=masks.device)
                scores[:, chosen] = self.log_probabilities(masks, ids, exact=len(sizes) > 1).cpu()
            sides.append(scores)
        return bundles(*sides) if kind == "PS" else sides[0]

    def both_forms(self) -> tuple[np.ndarray, np.ndarray]:
        """The word-initial and the word-internal embeddings of the bases that have both."""
        ids, table = self.cloze.vocabulary, self.encoder.body.get_input_embeddings().weight.cpu()
        both = sorted(base for base in self.language.bases if base in ids and f"##{base}" in ids)
        initial, internal = (table[[ids[mark + base] for base in both]].double() for mark in ("", "##"))
        return initial.numpy(), internal.numpy()

    def at_masks(self, inputs: list[Input]) -> Tensor:
        return self.encoder.head.transform(self.encoder(inputs)).unflatten(0, (len(inputs), -1))

    def log_probabilities(self, masks: Tensor, ids: Tensor, exact: bool) -> Tensor:
        """Only the affixes' rows are needed, unless affixes of different lengths must be compared."""
        weight, bias = self.encoder.head.rows(ids)
        scores = torch.einsum("imw,amw->ia", masks, weight) + bias.sum(1)
        if exact:
            totals = [self.encoder.head.logits(part).logsumexp(2).sum(1) for part in masks.split(64)]
            scores -= torch.cat(totals)[:, None]
        return scores
