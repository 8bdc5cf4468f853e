"""Add further evidence to a model's scores, in amounts chosen on dev."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
from torch import Tensor

from ..analysis.metrics import reciprocal_ranks
from ..data.items import require
from .predictor import NEEDED, Predictor, bundles, rank

SMOOTHING = 10.0  # types' worth of belief in what is expected without the evidence


class Corrected(Predictor):
    """A model that can weigh further evidence. Until `calibrate`, it weighs none.

    frequency: minus the log of an affix's number of types, which trades micro for macro MRR
    bundle: how much more often a prefix and a suffix occur together than if they were independent
    spelling: how much more often an affix takes a base that ends in these letters
    """

    def __init__(
        self, *shared: Any, types: Sequence[Sequence[str]] = (), amounts: Any = None, without: Any = None
    ) -> None:
        """amounts: of each evidence, by kind. without: the same, as chosen with one evidence left out."""
        super().__init__(*shared)
        self.options = {"types": types, "amounts": amounts or {}, "without": without or {}}
        self._letters: dict[str, Counter[tuple[str, str]]] = {}

    def model_scores(self, items: pd.DataFrame, kind: str) -> Tensor:
        raise NotImplementedError

    def count_types(self, train: pd.DataFrame) -> None:
        self.options["types"] = train[["prefix", "base", "suffix"]].drop_duplicates().values.tolist()
        self._letters = {}

    def predict(self, items: pd.DataFrame, corrected: bool = True) -> pd.DataFrame:
        """The items with `predicted`, the `top` ten, their `probabilities`, and the gold `rank`.

        corrected: apply the frequency correction, if the model is calibrated. It favours rare affixes.
        """
        return self.tabulate(items, partial(self.weighed, left_out=["" if corrected else "frequency"]))[0]

    def variants(self, items: pd.DataFrame) -> dict[str, pd.DataFrame]:
        """From one scoring, predictions "corrected", "uncorrected" and, if spelt words count, "unspelt"."""
        left_out = {"corrected": "", "uncorrected": "frequency"}
        if "spelt" in self.options["without"]:
            left_out["unspelt"] = "spelt"
        tables = self.tabulate(items, partial(self.weighed, left_out=left_out.values()), len(left_out))
        return dict(zip(left_out, tables, strict=True))

    def scores(self, items: pd.DataFrame, kind: str) -> Tensor:
        return self.weighed(items, kind, ["frequency"])[0]

    def weighed(self, items: pd.DataFrame, kind: str, left_out: Iterable[str]) -> list[Tensor]:
        """The scores with all evidence but one, for each one `left_out`."""
        plain = self.model_scores(items, kind)
        evidence = cache(partial(self.evidence, items=items, kind=kind, plain=plain))
        results = []
        for absent in left_out:
            amounts = (self.options["amounts"] | self.options["without"].get(absent, {})).get(kind, {})
            results.append(combined(plain, evidence, {n: a for n, a in amounts.items() if a and n != absent}))
        return results

    def type_counts(self, kind: str) -> Tensor:
        counts = Counter((prefix, suffix) for prefix, _, suffix in self.options["types"])
        return torch.tensor([float(counts[affix]) for affix in self.affixes[kind]])

    def evidence(self, name: str, items: pd.DataFrame, kind: str, plain: Tensor) -> Tensor:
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

    def calibrate(
        self, dev: pd.DataFrame, names: Sequence[str] = ("frequency",), *, train: pd.DataFrame | None = None
    ) -> pd.DataFrame:
        """Fit each kind's amounts on dev. Returns its macro MRR with and without each evidence.

        train: the items whose word types are counted, for a model that was not trained.
        """
        if train is not None:
            self.count_types(require(train, "prefix", "base", "suffix"))
        if not self.options["types"]:
            raise ValueError("the correction counts the affixes of training items: give them as train=")
        rows = []
        for kind, items in require(dev, *NEEDED).groupby("kind"):
            plain, gold = self.model_scores(items, kind), self.gold(items, kind)
            terms = {n: self.evidence(n, items, kind, plain) for n in names if n != "bundle" or kind == "PS"}
            tried = {"all": fit_amounts(plain, terms, gold, balanced=True), "model alone": {}}
            self.options["amounts"][kind] = tried["all"]
            for name in terms:
                others = {other: term for other, term in terms.items() if other != name}
                tried[f"without {name}"] = fit_amounts(plain, others, gold, balanced=name != "frequency")
                self.options["without"].setdefault(name, {})[kind] = tried[f"without {name}"]
            for name, amounts in tried.items():
                rows.append((kind, name, macro_mrr(combined(plain, terms.__getitem__, amounts), gold)))
        table = pd.DataFrame(rows, columns=["kind", "evidence", "dev"])
        return table.assign(items=table.kind.map(dev.kind.value_counts()))


def endings(base: str) -> list[str]:
    return ["", *(base[-size:] for size in range(1, min(4, len(base)) + 1))]


def combined(plain: Tensor, evidence: Callable[[str], Tensor], amounts: dict[str, Any]) -> Tensor:
    further = sum(amount * evidence(name) for name, amount in amounts.items() if name != "model")
    return amounts.get("model", 1.0) * plain + further


def fit_amounts(plain: Tensor, terms: dict[str, Tensor], gold: Tensor, balanced: bool) -> dict[str, float]:
    """A conditional logit, drawn towards the model alone. If `balanced`, each affix counts the same."""
    if not terms:
        return {}
    weights = 1 / gold.bincount()[gold] if balanced else torch.ones(len(gold))
    plain = plain.log_softmax(1).clamp(min=-50)  # a shortlist leaves some out
    found = torch.zeros(1 + len(terms), requires_grad=True)
    optimiser = torch.optim.LBFGS([found], max_iter=30, line_search_fn="strong_wolfe")

    def amounts() -> dict[str, Tensor]:
        return {"model": found[0].exp(), **dict(zip(terms, found[1:], strict=True))}

    def loss() -> Tensor:
        optimiser.zero_grad()
        losses = F.cross_entropy(combined(plain, terms.__getitem__, amounts()), gold, reduction="none")
        total = losses @ weights / weights.sum() + found.square().sum() / len(gold)
        total.backward()
        return total.detach()

    optimiser.step(loss)
    return {name: amount.item() for name, amount in amounts().items()}


def macro_mrr(scores: Tensor, gold: Tensor) -> float:
    return reciprocal_ranks(pd.Series(rank(scores, gold).numpy())).groupby(gold.numpy()).mean().mean()
