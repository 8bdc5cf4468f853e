"""Intervals by resampling whole groups: word families, sentences or affixes."""

from collections.abc import Mapping
from typing import NamedTuple

import networkx as nx
import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from .metrics import gold_labels, reciprocal_ranks
from .tables import NAMES

RESAMPLES = 1000
FEWEST_GROUPS = 20  # with fewer there is no interval
FEWEST_AFFIXES = 10  # for a claim about errors


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def resampled(values: pd.Series, groups: pd.Series, classes: pd.Series | None = None) -> np.ndarray:
    """The mean, or the mean of the classes' means: first as observed, then in each resample.

    Groups get random weights (the Bayesian bootstrap), so a rare class is never lost from a macro
    average. A weight depends on the group's name alone, so any two results are paired.
    """
    group, names = pd.factorize(groups, sort=True)
    member = np.zeros(len(values), int) if classes is None else pd.factorize(classes)[0]
    sums, sizes = (
        csr_array((data, (member, group))) for data in (values.to_numpy(float), np.ones(len(values)))
    )
    keys = pd.util.hash_array(np.asarray(names).astype(str).astype(object))
    draws = pd.util.hash_array((keys[:, None] + np.arange(RESAMPLES, dtype=np.uint64)).ravel())
    weights = np.c_[np.ones(len(keys)), -np.log((draws.reshape(len(keys), -1) + 0.5) / 2.0**64)]
    means, n = (sums @ weights) / (sizes @ weights), (sizes > 0).sum(axis=1)[:, None]
    # Weights understate the variance of a mean of n groups by (n - 1) / (n + 1). A class of one group
    # would not vary at all, so it takes that group's weight among the classes.
    means = means[:, :1] + (means - means[:, :1]) * np.sqrt((n + 1) / (n - 1).clip(1))
    draws = np.average(means, axis=0, weights=np.where(n == 1, (sizes > 0) @ weights, 1))
    return draws if len(names) >= FEWEST_GROUPS else np.r_[draws[0], draws[1:] * np.nan]


def resampled_scores(predictions: pd.DataFrame) -> np.ndarray:
    """Macro MRR, or the accuracy of a table with `correct`, over its families or its sentences."""
    groups = predictions.family if "family" in predictions else predictions.sentence
    if "rank" in predictions:
        return resampled(reciprocal_ranks(predictions["rank"]), groups, gold_labels(predictions))
    return resampled(predictions.correct, groups)


def correlation(values: pd.Series, hapaxes: pd.Series) -> np.ndarray:
    """Pearson's r over affixes, as observed and with the affixes resampled."""
    size, counts = len(values), hapaxes.reindex(values.index, fill_value=0)
    chosen = np.r_[[np.arange(size)], np.random.default_rng(0).integers(size, size=(RESAMPLES, size))]
    x, y = (side.to_numpy(float)[chosen] for side in (values, counts))
    x, y = x - x.mean(axis=1, keepdims=True), y - y.mean(axis=1, keepdims=True)
    return (x * y).sum(axis=1) / np.sqrt((x * x).sum(axis=1) * (y * y).sum(axis=1)).clip(1e-9)


def above_chance(joined: nx.Graph, sets: list[str]) -> np.ndarray:
    """The share of the pairs within `sets` that are joined, less that share with the affixes shuffled."""
    names, members = sorted(joined), [set(words.split()) for words in sets]
    related = np.array([[a < b and any({a, b} <= one for one in members) for b in names] for a in names])
    if len(names) < FEWEST_AFFIXES or not related.any():
        return np.full(RESAMPLES + 1, np.nan)
    edges, (rows, columns) = nx.to_numpy_array(joined, names), related.nonzero()
    orders = np.random.default_rng(0).permuted(np.tile(np.arange(len(names)), (RESAMPLES, 1)), axis=1)
    chance = edges[orders[:, rows], orders[:, columns]].mean(axis=1)
    return edges[related].mean() - np.r_[chance.mean(), chance]


def estimate(draws: np.ndarray) -> Estimate:
    """The observed value and its 95% interval; `draws` may be a mean or a difference of resamplings."""
    low, high = np.quantile(draws[1:], [0.025, 0.975])
    return Estimate(float(draws[0]), float(low), float(high))


def compare(draws: Mapping[str, np.ndarray], one: str, other: str) -> str:
    """A sentence on the paired difference between two resamplings."""
    value, low, high = estimate(draws[one] - draws[other])
    relation = "ahead of" if low > 0 else "behind" if high < 0 else "not clearly apart from"
    if np.isnan(low):
        return (
            f"there are too few test items to compare {NAMES.get(one, one)} with {NAMES.get(other, other)}."
        )
    gap = f"{value:+.3f} (95% interval {low:+.3f} to {high:+.3f})"
    return f"{NAMES.get(one, one)} is {relation} {NAMES.get(other, other)}: {gap}."
