"""Scores of the predictions tables."""

from collections import Counter

import pandas as pd

from ..data.items import require

CUTOFF = 10


def label(prefix: str, suffix: str) -> str:
    """An affix's name: un, able, or the bundle un##able."""
    return f"{prefix}##{suffix}" if prefix and suffix else prefix or suffix


def gold_labels(items: pd.DataFrame) -> pd.Series:
    items = require(items, "prefix", "suffix")
    labels = [label(*affix) for affix in zip(items.prefix, items.suffix, strict=True)]
    return pd.Series(labels, items.index, "str", "affix")


def reciprocal_ranks(ranks: pd.Series) -> pd.Series:
    if ranks.empty or not (ranks >= 1).all():
        raise ValueError("there is nothing to score" if ranks.empty else "every rank must be 1 or more")
    return (1 / ranks).where(ranks <= CUTOFF, 0.0)


def mrr(predictions: pd.DataFrame, average: str = "macro") -> float:
    """Mean reciprocal rank, with 0 past rank 10: over the affixes present, or "micro", over rows.

    >>> predictions = pd.DataFrame({"prefix": ["un", "un", "re"], "suffix": "", "rank": [1, 2, 11]})
    >>> mrr(predictions), mrr(predictions, "micro")
    (0.375, 0.5)
    """
    if average not in ("macro", "micro"):
        raise ValueError(f"average is macro or micro, not {average!r}")
    scores = reciprocal_ranks(require(predictions, "rank")["rank"])
    if average == "macro":
        predictions = require(predictions, "prefix", "suffix")
        scores = scores.groupby([predictions.prefix.to_numpy(), predictions.suffix.to_numpy()]).mean()
    return float(scores.mean())


def mrr_by_affix(predictions: pd.DataFrame) -> pd.Series:
    scores = reciprocal_ranks(predictions["rank"])
    return scores.groupby(gold_labels(predictions).to_numpy()).mean().rename("MRR").rename_axis("affix")


def accuracy(predictions: pd.DataFrame) -> float:
    """The share of rows whose gold affix is ranked first, or that a tagger or a judge has right."""
    if "rank" not in require(predictions) and "correct" in predictions:
        if predictions.empty:
            raise ValueError("there is nothing to score")
        return float(predictions.correct.mean())
    return float((reciprocal_ranks(require(predictions, "rank")["rank"]) == 1).mean())


def feature_f1(tagged: pd.DataFrame) -> pd.DataFrame:
    """For each feature in a tagger's predictions: how many words have it, and its F1."""
    gold, predicted, both = Counter[str](), Counter[str](), Counter[str]()
    for tag, guess in zip(tagged.tag, tagged.predicted, strict=True):
        right, chosen = set(tag.split(";")) - {"_"}, set(guess.split(";"))
        gold.update(right)
        predicted.update(chosen)
        both.update(right & chosen)
    rows = {name: (n, 2 * both[name] / (n + predicted[name])) for name, n in sorted(gold.items())}
    table = pd.DataFrame.from_dict(rows, "index", columns=["words", "F1"]).rename_axis("feature")
    return table.sort_values("words", ascending=False, kind="stable")
