"""What all affix predictors share: from scores to the predictions table, and to derived words."""

import re
from collections.abc import Sequence
from dataclasses import asdict
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from ..analysis.metrics import CUTOFF, label
from ..data.items import KINDS, lottery, require
from ..engine.hardware import Hardware
from ..engine.pretrained import Pretrained
from ..engine.training import Learner
from ..files import PathLike
from ..words import Language
from .saving import save_model

NEEDED = ("left", "base", "right", "prefix", "suffix", "kind")
BLOCK = 8192  # items scored at a time


class Predictor(Learner):
    """Ranks the prefixes, the suffixes or the bundles of both for a base in a sentence."""

    name = ""

    def __init__(
        self,
        source: Pretrained,
        hardware: Hardware,
        language: Language,
        prefixes: Sequence[str],
        suffixes: Sequence[str],
        kinds: Sequence[str] = KINDS,
    ) -> None:
        super().__init__()
        self.source, self.hardware, self.language = source, hardware, language
        self.prefixes, self.suffixes = list(prefixes), list(suffixes)
        self.kinds = [kind for kind in kinds if self.affixes[kind]]
        self.options: dict[str, Any] = {}  # what a subclass needs in order to be rebuilt

    def __repr__(self) -> str:
        return f"{self.name} on {self.source.name}, for {', '.join(self.kinds)}"

    @cached_property
    def affixes(self) -> dict[str, list[tuple[str, str]]]:
        """Each kind's candidates, as (prefix, suffix), in the order of their scores."""
        sides = {"P": (self.prefixes, [""]), "S": ([""], self.suffixes), "PS": (self.prefixes, self.suffixes)}
        return {kind: list(product(*sides[kind])) for kind in KINDS}

    def scores(self, items: pd.DataFrame, kind: str) -> Tensor:
        """(items, candidates): log-probabilities, up to a constant in each row."""
        raise NotImplementedError

    def correction(self, kind: str) -> Tensor | float:
        """What `predict` subtracts from the scores, and `derive` does not."""
        return 0.0

    def kind_probabilities(self, item: pd.DataFrame) -> dict[str, float]:
        """The papers' models are told the kind, so to them all kinds are equally likely."""
        return dict.fromkeys(self.kinds, 1.0)

    def gold(self, items: pd.DataFrame, kind: str) -> Tensor:
        """The position of each item's affix among the candidates."""
        numbers = {affix: number for number, affix in enumerate(self.affixes[kind])}
        affixes = list(zip(items.prefix.tolist(), items.suffix.tolist(), strict=True))
        if unknown := sorted({label(*affix) for affix in affixes if affix not in numbers}):
            raise ValueError(
                f"the model does not rank {', '.join(unknown[:5])}; load or train it with those affixes"
            )
        return torch.tensor([numbers[affix] for affix in affixes])

    def predict(self, items: pd.DataFrame) -> pd.DataFrame:
        """The items with `predicted`, the `top` ten, their `probabilities`, and the gold `rank`.

        >>> model = ml.load("google-bert/bert-base-uncased")
        >>> item = dict(left="A ", base="read", right=" book.", prefix="", suffix="able", kind="S")
        >>> model.predict(pd.DataFrame([item]))[["predicted", "rank"]].values.tolist()
        [['able', 1]]
        """
        items = require(items, *NEEDED)
        top, probabilities = np.empty((2, len(items)), object)
        ranks = np.zeros(len(items), int)
        for kind, rows in items.groupby("kind").indices.items():
            gold = self.gold(items.iloc[rows], kind)
            labels = np.array([label(*affix) for affix in self.affixes[kind]], object)
            for start in range(0, len(rows), BLOCK):
                block = rows[start : start + BLOCK]
                scores = self.scores(items.iloc[block], kind) - self.correction(kind)
                ranks[block] = rank(scores, gold[start : start + BLOCK])
                order = order_of(scores, gold[start : start + BLOCK])[:, :CUTOFF]
                chances = scores.softmax(1).gather(1, order).tolist()
                for row, best, chance in zip(block, labels[order.numpy()].tolist(), chances, strict=True):
                    top[row], probabilities[row] = best, chance
        predicted = pd.array([best[0] for best in top], "str")
        return items.assign(predicted=predicted, top=top, probabilities=probabilities, rank=ranks)

    def derive(self, sentence: str, base: str, kind: str | None = None, top: int = CUTOFF) -> pd.DataFrame:
        """The likeliest derivatives of `base` for the blank (___), of one kind or of all.

        >>> model = ml.load("google-bert/bert-base-uncased")
        >>> model.derive("She thanked him for his ___.", "polite", kind="S").word[0]
        'politeness'
        """
        item = blank_item(sentence, base)
        if kind and kind.upper() not in self.kinds:
            raise ValueError(f"this model's kinds are {', '.join(self.kinds)}, not {kind!r}")
        shares = {kind.upper(): 1.0} if kind else self.kind_probabilities(item)
        chances = torch.cat([self.scores(item, k)[0].softmax(0) * share for k, share in shares.items()])
        affixes = [affix for k in shares for affix in self.affixes[k]]
        best = (chances / sum(shares.values())).topk(min(top, len(chances)))
        rows = zip((affixes[i] for i in best.indices.tolist()), best.values.tolist(), strict=True)
        words = [(self.language.spell(base.strip(), *affix), *affix, chance) for affix, chance in rows]
        return pd.DataFrame(words, columns=["word", "prefix", "suffix", "probability"])

    def preferences(self, sentence: str, bases: Sequence[str]) -> pd.DataFrame:
        """A wug test: for each base, the probability of each of the model's affixes in the blank.

        >>> model = ml.load("google-bert/bert-base-uncased", affixes=["ity", "ness"])
        >>> model.preferences("I was struck by its ___.", ["blickish"]).idxmax(axis=1).tolist()
        ['ness']
        """
        if len(self.kinds) > 1:
            raise ValueError("rival affixes are all prefixes or all suffixes: name them with affixes=")
        if isinstance(bases, pd.DataFrame) or not len(bases):
            raise ValueError("bases is a list of one or more words, or one column of a table")
        items = pd.concat(
            [blank_item(sentence, base) for base in ([bases] if isinstance(bases, str) else bases)]
        )
        labels = [label(*affix) for affix in self.affixes[self.kinds[0]]]
        return pd.DataFrame(self.scores(items, self.kinds[0]).softmax(1).numpy(), items.base, labels)

    def save(self, folder: PathLike) -> None:
        """Save what was learned, for `ml.load`. Frozen weights are saved by name and revision."""
        about = {"model": self.name, "source": asdict(self.source), "options": self.options}
        about |= {"prefixes": self.prefixes, "suffixes": self.suffixes, "kinds": self.kinds}
        save_model(
            folder, about, {**self.snapshot(), **dict(self.named_buffers(recurse=False))}, self.history
        )
        Path(folder, "language.toml").write_text(self.language.source, "utf-8")


def blank_item(sentence: str, base: str) -> pd.DataFrame:
    sides = re.split(r"_{2,}", str(sentence))
    if len(sides) != 2:
        raise ValueError(f"the sentence needs one blank (___), and has {len(sides) - 1}")
    if not isinstance(base, str) or not re.fullmatch(r"[^\W\d_]([\w'-]{0,63})", base.strip()):
        raise ValueError("the base must be one word of at most 64 letters, such as wear")
    return pd.DataFrame({"left": [sides[0]], "base": [base.strip().lower()], "right": [sides[1]]})


def rank(scores: Tensor, gold: Tensor) -> Tensor:
    """The gold candidate's place in each row; it loses every tie."""
    if scores.isnan().any():
        raise FloatingPointError("the model's scores are NaN")
    return (scores >= scores.gather(1, gold[:, None])).sum(1)


def order_of(scores: Tensor, gold: Tensor) -> Tensor:
    """Each row's candidates, best first, the gold one after any that tie with it."""
    gold_last = torch.zeros_like(scores).scatter(1, gold[:, None], 1).argsort(stable=True)
    return gold_last.gather(1, scores.gather(1, gold_last).argsort(descending=True, stable=True))


def bundles(prefix_scores: Tensor, suffix_scores: Tensor) -> Tensor:
    """Scores of all bundles, if prefix and suffix are independent."""
    return (prefix_scores[:, :, None] + suffix_scores[:, None, :]).flatten(1)


class RandomBaseline(Predictor):
    """A random ranking, fixed by the seed and the sentence."""

    name = "random"

    def __init__(self, *shared: Any, seed: int = 0) -> None:
        super().__init__(*shared)
        self.options = {"seed": seed}

    def scores(self, items: pd.DataFrame, kind: str) -> Tensor:
        draws = lottery(items.left + items.base + items.right, self.options["seed"])
        rows = [np.random.default_rng(int(d * 2**63)).random(len(self.affixes[kind])) for d in draws]
        return torch.from_numpy(np.array(rows, np.float32))
