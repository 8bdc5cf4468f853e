"""Add what the training set's word types say to a model's scores, in amounts chosen on dev."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from ..analysis.metrics import reciprocal_ranks
from ..data.items import require
from .predictor import NEEDED, Predictor, bundles, rank

AMOUNTS = (0.0, 0.25, 0.5, 0.75, 1.0, 1.25, 1.5)
SMOOTHING = 10.0  # types' worth of belief in what is expected without the evidence


class Corrected(Predictor):
    """A trained model that can weigh further evidence. Until `calibrate`, it weighs none.

    frequency: minus the log of an affix's number of types, which trades micro for macro MRR
    bundle: how much more often a prefix and a suffix occur together than if they were independent
    spelling: how much more often an affix takes a base that ends in these letters
    """

    def __init__(self, *shared: Any, types: Sequence[Sequence[str]] = (), amounts: Any = None) -> None:
        super().__init__(*shared)
        self.options = {"types": types, "amounts": amounts or {}}
        self._letters: dict[str, Counter[tuple[str, str]]] = {}

    def model_scores(self, items: pd.DataFrame, kind: str) -> Tensor:
        raise NotImplementedError

    def count_types(self, train: pd.DataFrame) -> None:
        self.options["types"] = train[["prefix", "base", "suffix"]].drop_duplicates().values.tolist()

    def scores(self, items: pd.DataFrame, kind: str) -> Tensor:
        amounts = self.options["amounts"].get(kind, {})
        used = {name: amount for name, amount in amounts.items() if amount and name != "frequency"}
        return self.model_scores(items, kind) + sum(
            a * self.evidence(n, items, kind) for n, a in used.items()
        )

    def correction(self, kind: str) -> Tensor | float:
        amount = self.options["amounts"].get(kind, {}).get("frequency")
        return amount * self.type_counts(kind).log1p() if amount else 0.0

    def type_counts(self, kind: str) -> Tensor:
        counts = Counter((prefix, suffix) for prefix, _, suffix in self.options["types"])
        return torch.tensor([float(counts[affix]) for affix in self.affixes[kind]])

    def evidence(self, name: str, items: pd.DataFrame, kind: str) -> Tensor:
        if name == "frequency":
            return -self.type_counts(kind).log1p()
        if name == "bundle":
            counts = self.type_counts("PS").view(len(self.prefixes), -1)
            expected = counts.sum(1, keepdim=True) * counts.sum(0) / counts.sum().clamp(min=1)
            return ((counts + 0.5) / (expected + 0.5)).log().flatten()
        sides = [self.spelling(items.base.tolist(), side) for side in kind]
        return bundles(*sides) if kind == "PS" else sides[0]

    def spelling(self, bases: list[str], side: str) -> Tensor:
        """Each longer run of letters refines the estimate from the shorter one."""
        affixes = self.prefixes if side == "P" else self.suffixes
        if side not in self._letters:
            attached = [
                (base, prefix if side == "P" else suffix) for prefix, base, suffix in self.options["types"]
            ]
            self._letters[side] = Counter((end, affix) for base, affix in attached for end in endings(base))

        def counts(ending: str) -> np.ndarray:
            return np.array([self._letters[side][ending, affix] for affix in affixes], np.float32)

        def log_ratio(base: str) -> np.ndarray:
            chances = prior = (counts("") + 1) / (counts("") + 1).sum()
            for seen in map(counts, endings(base)[1:]):
                chances = (seen + SMOOTHING * chances) / (seen.sum() + SMOOTHING)
            return np.log(chances / prior)

        ratios = {base: log_ratio(base) for base in set(bases)}
        return torch.from_numpy(np.array([ratios[base] for base in bases], np.float32))

    def calibrate(self, dev: pd.DataFrame, names: Sequence[str] = ("frequency",)) -> pd.DataFrame:
        """Choose each kind's amounts for macro MRR on dev. Returns dev MRR with and without each."""
        rows = []
        for kind, items in require(dev, *NEEDED).groupby("kind"):
            terms = {n: self.evidence(n, items, kind) for n in names if n != "bundle" or kind == "PS"}
            plain, gold = self.model_scores(items, kind), self.gold(items, kind)
            amounts, score = best_amounts(plain, terms, gold)
            self.options["amounts"][kind] = amounts
            rows += [(kind, "all", score), (kind, "model alone", best_amounts(plain, {}, gold)[1])]
            for name in terms:
                others = {other: term for other, term in terms.items() if other != name}
                rows.append((kind, f"without {name}", best_amounts(plain, others, gold)[1]))
        table = pd.DataFrame(rows, columns=["kind", "evidence", "dev"])
        return table.assign(items=table.kind.map(dev.kind.value_counts()))


def endings(base: str) -> list[str]:
    return ["", *(base[-size:] for size in range(1, min(4, len(base)) + 1))]


def best_amounts(plain: Tensor, terms: dict[str, Tensor], gold: Tensor) -> tuple[dict[str, float], float]:
    """Improve one amount at a time, in two rounds."""

    def macro_mrr(amounts: dict[str, float]) -> float:
        ranks = rank(plain + sum(amount * terms[name] for name, amount in amounts.items()), gold)
        return reciprocal_ranks(pd.Series(ranks.numpy())).groupby(gold.numpy()).mean().mean()

    amounts = dict.fromkeys(terms, 0.0)
    for name in [*terms] * min(2, len(terms)):
        amounts = max(({**amounts, name: amount} for amount in AMOUNTS), key=macro_mrr)
    return amounts, macro_mrr(amounts)
