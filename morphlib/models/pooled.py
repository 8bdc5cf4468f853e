"""One model for all bins and kinds, which learns from word types more than from their tokens."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from random import Random
from typing import Any, Self

import pandas as pd
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..data.items import KINDS
from ..engine.batching import Input
from ..engine.hardware import Hardware
from ..engine.kernels import Linear
from ..engine.pretrained import Pretrained
from ..engine.training import Recipe
from ..hub import GPT2
from .dagobert import DagoBERT, Example
from .masked import MaskedModel
from .spelt import SHORTLIST, CausalModel, best

EVIDENCE = ("frequency", "bundle", "spelling", "pretrained")
SPELT_OUT = 50  # candidates, which in English is all but bundles
CONTEXT = 80  # characters before a spelt word
NEXT_WORDS = r"^((?:\s*(?:\w+|\S)){0,2})"
ASKED_FOR_KIND = 0.1  # the share of examples that are also shown bare, to learn which kind fits


class Pooled(DagoBERT):
    name = "pooled"
    recipe = Recipe(rates=[4e-5], epochs=3, batch_size=32, schedule="linear", bucket=True)

    def __init__(
        self,
        *shared: Any,
        per_type: int = 2,
        neighbours: bool = False,
        causal: Any = "auto",
        usual: Any = None,
        **options: Any,
    ) -> None:
        """per_type: sentences of a derivative in an epoch. neighbours: read the sentences around.

        causal: the model that scores spelt words, or None; "auto" is GPT-2 for English, and None otherwise.
        """
        super().__init__(*shared, **options)
        if causal == "auto":
            causal = GPT2 if self.language.is_english else None
        self.causal = Pretrained.find(causal) if isinstance(causal, str | Path) else causal
        if self.causal and self.causal.is_masked:
            raise ValueError(f"causal is a model such as {GPT2}, and {self.causal.name} is a masked one")
        self.options |= {"per_type": per_type, "neighbours": neighbours, "usual": usual or {}}
        self.options["causal"] = asdict(self.causal) if self.causal else None
        self.which_kind = Linear(self.encoder.config.hidden_size, len(KINDS), device=self.rows.device)
        nn.init.zeros_(self.which_kind.weight)

    def widen(self, items: pd.DataFrame) -> pd.DataFrame:
        if not self.options["neighbours"] or "previous" not in items:
            return items
        return items.assign(left=items.previous + " " + items.left, right=items.right + " " + items["next"])

    def inputs(self, items: pd.DataFrame, kind: str) -> list[Input]:
        return super().inputs(self.widen(items), kind)

    def bare(self, items: pd.DataFrame) -> list[Input]:
        """The base alone in its sentence, read at its first token."""
        placed = self.cloze.place(self.widen(items), self.cloze.initial(items.base.tolist()))
        return [Input(ids, read[:1]) for ids, read in placed]

    def prepare(self, train: pd.DataFrame, dev: pd.DataFrame) -> list[Any]:
        """A list for each word type, of its examples and their bare twins."""
        train = train.sort_values("kind", kind="stable")
        self.count_types(train)
        bare = [
            Example(one, (KINDS.index(kind),)) for one, kind in zip(self.bare(train), train.kind, strict=True)
        ]
        pairs = list(zip(self.examples(train), bare, strict=True))
        return [[pairs[i] for i in rows] for rows in train.groupby("derivative").indices.values()]

    def draw(self, types: Sequence[Any], random: Random) -> list[Example]:
        pairs = [
            pair for rows in types for pair in random.sample(rows, min(len(rows), self.options["per_type"]))
        ]
        return [masked for masked, _ in pairs] + [
            bare for _, bare in pairs if random.random() < ASKED_FOR_KIND
        ]

    def loss(self, examples: Sequence[Example]) -> Tensor:
        masked = [e for e in examples if e.input.ids[e.input.read[0]] == self.cloze.mask]
        bare = [e for e in examples if e.input.ids[e.input.read[0]] != self.cloze.mask]
        states = self.encoder([example.input for example in masked + bare])
        at_masks, at_bases = states.split([len(states) - len(bare), len(bare)])
        kinds = self.hardware.tensor([example.targets[0] for example in bare]).long()
        loss = F.cross_entropy(self.which_kind(at_bases).float(), kinds, reduction="sum")
        return loss + self.affix_loss(at_masks, masked) if masked else loss

    def kind_probabilities(self, item: pd.DataFrame) -> dict[str, float]:
        with torch.no_grad(), self.hardware.for_scoring().autocast():
            chances = self.which_kind(self.encoder(self.bare(item)))[0].float().softmax(0).tolist()
        return {kind: chances[KINDS.index(kind)] for kind in self.kinds}

    def untrained(self, model: Any, source: Pretrained) -> Any:
        return model(source, self.hardware.for_scoring(), self.language, self.prefixes, self.suffixes)

    def evidence(self, name: str, items: pd.DataFrame, kind: str, plain: Tensor) -> Tensor:
        """Adds two kinds. Both are halved, to the scale of the others.

        pretrained: the encoder's scores before training
        spelt: how much likelier the causal model finds a word here than it finds that affix on dev
        """
        if name == "pretrained":
            return self.untrained(MaskedModel, self.source).scores(items, kind) / 2
        if name != "spelt":
            return super().evidence(name, items, kind, plain)
        scores, usual = self.spelt(items, kind, plain).log_softmax(1), self.options["usual"]
        if kind not in usual:  # so these items are dev
            shares = scores.exp().sum(0) + 1
            usual[kind] = (shares / shares.sum()).log().tolist()
        return (scores - torch.tensor(usual[kind])) / 2

    def spelt(self, items: pd.DataFrame, kind: str, plain: Tensor) -> Tensor:
        """The causal model's scores for whole words, in a little of their context."""
        causal = self.untrained(CausalModel, self.causal)
        left = items.left.str.replace(rf"(?s)^.*\s(.{{{CONTEXT},}})$", r"\1", regex=True)
        items = items.assign(left=left, right=items.right.str.extract(NEXT_WORDS)[0])
        expected = plain + self.evidence("bundle" if kind == "PS" else "frequency", items, kind, plain)
        chosen = best(expected, SPELT_OUT)
        scores = causal.among(items, kind, chosen, "glance")
        scores = torch.maximum(scores, scores.gather(1, chosen).amin(1, keepdim=True))
        if kind == "S":  # a suffix sets the word class, which the next words give away
            return causal.with_sequels(items, kind, scores, best(expected + scores / 2, SHORTLIST))
        return scores

    @classmethod
    def rebuild(
        cls, source: Pretrained, hardware: Hardware, settings: dict[str, Any], folder: Path, weights: Any
    ) -> Self:
        causal = settings["options"].get("causal")
        settings["options"]["causal"] = Pretrained.recall(**causal, saved=folder) if causal else None
        return super().rebuild(source, hardware, settings, folder, weights)
