"""What all affix predictors share: from scores to the predictions table, and to derived words."""

import re
import unicodedata
import warnings
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from ..analysis.metrics import CUTOFF, label
from ..data.items import KINDS, lottery, require, without_sentences_of
from ..engine.checkpoints import Weights
from ..engine.hardware import Hardware
from ..engine.pretrained import Pretrained
from ..files import PathLike, as_path
from ..words import Language, load_language
from .model import Model

Affix = tuple[str, str]  # a prefix and a suffix, either of which may be empty
NEEDED = ("left", "base", "right", "prefix", "suffix", "kind")
BLOCK = 8192  # items scored at a time


class Predictor(Model):
    """Ranks the prefixes, the suffixes or the bundles of both for a base in a sentence."""

    def __init__(
        self,
        source: Pretrained,
        hardware: Hardware,
        language: Language,
        prefixes: Sequence[str],
        suffixes: Sequence[str],
        kinds: Sequence[str] = KINDS,
    ) -> None:
        super().__init__(source, hardware)
        self.language = language
        self.prefixes, self.suffixes = list(prefixes), list(suffixes)
        self.kinds = [kind for kind in kinds if self.affixes[kind]]
        self.options: dict[str, Any] = {}  # what a subclass needs in order to be rebuilt

    def __repr__(self) -> str:
        return f"{self.name} on {self.source.name}, for {', '.join(self.kinds)}"

    @cached_property
    def affixes(self) -> dict[str, list[Affix]]:
        """Each kind's candidates, in the order of their scores."""
        sides = {"P": (self.prefixes, [""]), "S": ([""], self.suffixes), "PS": (self.prefixes, self.suffixes)}
        return {kind: list(product(*sides[kind])) for kind in KINDS}

    def scores(self, items: pd.DataFrame, kind: str) -> Tensor:
        """(items, candidates): log-probabilities, up to a constant in each row."""
        raise NotImplementedError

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
        return self.tabulate(items, lambda *block: [self.scores(*block)])[0]

    def tabulate(
        self, items: pd.DataFrame, score: Callable[..., Sequence[Tensor]], tables: int = 1
    ) -> list[pd.DataFrame]:
        """Tables of predictions, for each of which `score(block of items, kind)` gives the scores."""
        items = require(items, *NEEDED)
        tops, probabilities = np.empty((2, tables, len(items)), object)
        ranks = np.zeros((tables, len(items)), int)
        for kind, rows in items.groupby("kind").indices.items():
            labels = np.array([label(*affix) for affix in self.affixes[kind]], object)
            for block in np.split(rows, range(BLOCK, len(rows), BLOCK)):
                gold = self.gold(items.iloc[block], kind)
                for table, scores in enumerate(score(items.iloc[block], kind)):
                    ranks[table, block] = rank(scores, gold)
                    order = order_of(scores, gold)[:, :CUTOFF]
                    tops[table, block] = pd.Series(labels[order.numpy()].tolist())
                    probabilities[table, block] = pd.Series(scores.softmax(1).gather(1, order).tolist())
        return [
            items.assign(predicted=pd.array([t[0] for t in top], "str"), top=top, probabilities=own, rank=at)
            for top, own, at in zip(tops, probabilities, ranks, strict=True)
        ]

    def derive(self, sentence: str, base: str, kind: str | None = None, top: int = CUTOFF) -> pd.DataFrame:
        """The likeliest derivatives of `base` for the blank (___), of one kind or all.

        A word is `attested` if wordfreq lists it, as it does some rare words and misspellings.

        >>> model = ml.load("google-bert/bert-base-uncased")
        >>> model.derive("She thanked him for his ___.", "polite", kind="S").word[0]
        'politeness'
        """
        item = blank_item(sentence, base)
        if kind and kind.upper() not in self.kinds:
            raise ValueError(f"this model's kinds are {', '.join(self.kinds)}, not {kind!r}")
        if top < 1:
            raise ValueError(f"top is a number of words above 0, not {top}")
        chances = self.chances(item, kind.upper() if kind else None, top)
        rows = [
            (self.language.spell(item.base[0], *affix), *affix, chance) for affix, chance in chances.items()
        ]
        table = pd.DataFrame(rows, columns=["word", "prefix", "suffix", "probability"])
        table = table.sort_values("probability", ascending=False, kind="stable", ignore_index=True)[:top]
        return table.assign(attested=list(map(self.language.is_attested, table.word)))

    def chances(self, item: pd.DataFrame, kind: str | None, top: int) -> dict[Affix, float]:
        """The probabilities of affixes for one item; at least those of the `top` best."""
        shares = {kind: 1.0} if kind else self.kind_probabilities(item)
        chances = torch.cat([self.scores(item, k)[0].softmax(0) * share for k, share in shares.items()])
        best = (chances / sum(shares.values())).topk(min(top, len(chances)))
        affixes = [affix for k in shares for affix in self.affixes[k]]
        return dict(zip((affixes[i] for i in best.indices.tolist()), best.values.tolist(), strict=True))

    def preferences(self, sentence: str, bases: Sequence[str]) -> pd.DataFrame:
        """A wug test: for each base, the probability of each of the model's affixes in the blank.

        The words are those of `ml.spell`, and an affix's forms (im-, in-) count as one.

        >>> model = ml.load("google-bert/bert-base-uncased", affixes=["ity", "ness"])
        >>> model.preferences("I was struck by its ___.", ["blickish"]).idxmax(axis=1).tolist()
        ['ness']
        """
        if isinstance(bases, pd.DataFrame) or not len(bases):
            raise ValueError("bases is a list of one or more words, or one column of a table")
        items = pd.concat(
            [blank_item(sentence, base) for base in ([bases] if isinstance(bases, str) else bases)]
        )
        rivals, scores = self.rivalry(items)
        if len(rivals) < 2:
            raise ValueError("give two rivals or more; forms of one affix (im-, in-) are compared by `score`")
        alike = [b for b in items.base if len({self.language.spell(b, *a) for a in rivals}) < len(rivals)]
        if alike:
            advice = "so their shares say nothing: give the forms that you mean to `score`"
            warnings.warn(f"two rivals make one word of {', '.join(alike[:5])}, {advice}", stacklevel=2)
        labels = [label(*affix) for affix in rivals]
        if len(set(labels)) < len(labels):  # as in en- against -en
            labels = [f"{prefix}-{suffix}" for prefix, suffix in rivals]
        return pd.DataFrame(scores.softmax(1).numpy(), items.base, labels)

    def rivalry(self, items: pd.DataFrame) -> tuple[list[Affix], Tensor]:
        """The affixes that compete in a wug test, and their scores."""
        if len(self.kinds) > 1:
            raise ValueError(
                "a trained model's rivals are all prefixes or all suffixes: train it with affixes="
            )
        return self.affixes[self.kinds[0]], self.scores(items, self.kinds[0])

    def settings(self) -> dict[str, Any]:
        return {
            "options": self.options,
            "prefixes": self.prefixes,
            "suffixes": self.suffixes,
            "kinds": self.kinds,
        }

    def save(self, folder: PathLike) -> None:
        self.language.save(as_path(folder) / "language.toml")
        super().save(folder)

    @classmethod
    def rebuild(
        cls, source: Pretrained, hardware: Hardware, settings: dict[str, Any], folder: Path, weights: Weights
    ) -> Self:
        buffers = {name: weights[name] for name in ("projection", "vectors") if name in weights}
        options: dict[str, Any] = settings["options"] | buffers
        language = load_language(folder / "language.toml")
        return cls(
            source,
            hardware,
            language,
            settings["prefixes"],
            settings["suffixes"],
            settings["kinds"],
            **options,
        )


def train_and_dev(
    items: pd.DataFrame, overlap: bool, usable: Any = True
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The usable items of both parts. Without `overlap`, no training sentence is in dev or test."""
    train, dev = (items[(items.part == part) & usable] for part in ("train", "dev"))
    if train.empty or dev.empty:
        raise ValueError(f"too few items to train on: {len(train)} in train and {len(dev)} in dev")
    if not overlap:
        train = without_sentences_of(items[items.part != "train"], train)
    if train.empty:
        raise ValueError("every training sentence is also a dev or test sentence; overlap=True keeps them")
    return train, dev


def around_blank(sentence: str, what: str = "the sentence") -> tuple[str, str]:
    if not isinstance(sentence, str):
        raise ValueError(f"{what} is one text with a blank (___), not a {type(sentence).__name__}")
    left, *rest = re.split(r"_{2,}", unicodedata.normalize("NFC", " ".join(sentence.split())))
    if len(rest) != 1:
        raise ValueError(f"{what} needs one blank (___), and has {len(rest)}")
    return left, rest[0]


def blank_item(sentence: str, base: str) -> pd.DataFrame:
    left, right = around_blank(sentence)
    word = unicodedata.normalize("NFC", base.strip()) if isinstance(base, str) else ""
    if not re.fullmatch(r"[^\W\d_]([\w'-]{0,63})", word):
        raise ValueError(f"the base must be one word of at most 64 letters, such as wear, not {base!r:.40}")
    return pd.DataFrame({"left": [left], "base": [word], "right": [right]})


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
