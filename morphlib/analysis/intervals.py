"""Intervals by resampling whole groups: word families, sentences or affixes."""

import math
from functools import lru_cache
from typing import NamedTuple

import networkx as nx
import numpy as np
import pandas as pd
from scipy.sparse import csr_array

RESAMPLES = 1000
FEWEST_GROUPS = 20  # with fewer there is no interval
FEWEST_AFFIXES = 10  # for a claim about errors


class Estimate(NamedTuple):
    """A value with its 95% interval or, from a permutation test, with its two-sided `p`."""

    value: float
    low: float = math.nan
    high: float = math.nan
    p: float = math.nan

    @property
    def side(self) -> int:
        """1 if it is clearly above zero, -1 if it is clearly below, and otherwise 0."""
        is_clear = self.low > 0 or self.high < 0 or self.p < 0.05
        return int(np.sign(self.value)) if is_clear else 0

    def __str__(self) -> str:
        if not math.isnan(self.p):
            return f"{self.value:+.3f} (p = {self.p:.3f})"
        if math.isnan(self.low):
            return "too few items"
        return f"{self.value:+.3f} (95%: {self.low:+.3f} to {self.high:+.3f})"


TOO_FEW = Estimate(math.nan)


def estimate(draws: np.ndarray) -> Estimate:
    """The observed value and its 95% interval; `draws` may be a mean or a difference of resamplings."""
    low, high = np.quantile(draws[1:], [0.025, 0.975])
    return Estimate(float(draws[0]), float(low), float(high))


@lru_cache(maxsize=4)
def weights_of(groups: tuple[str, ...]) -> np.ndarray:
    """For each group a 1, and then exponential weights that depend on its name alone."""
    keys = pd.util.hash_array(np.array(groups, object))
    draws = pd.util.hash_array((keys[:, None] + np.arange(RESAMPLES, dtype=np.uint64)).ravel())
    return np.c_[np.ones(len(keys)), -np.log((draws.reshape(len(keys), -1) + 0.5) / 2.0**64)]


def resampled(values: pd.Series, groups: pd.Series, classes: pd.Series | None = None) -> np.ndarray:
    """The mean, or the mean of the classes' means: first as observed, then in each resample.

    Groups get random weights (the Bayesian bootstrap), so a rare class is never lost from a macro
    average. A group has the same weights in every result, so any two results are paired.
    """
    group, names = pd.factorize(groups, sort=True)
    member = np.zeros(len(values), int) if classes is None else pd.factorize(classes)[0]
    sums = csr_array((values.to_numpy(float), (member, group)))
    sizes = csr_array((np.ones(len(values)), (member, group)))
    weights = weights_of(tuple(map(str, names.tolist())))
    means, n = (sums @ weights) / (sizes @ weights), (sizes > 0).sum(axis=1)[:, None]
    # Weights understate the variance of a mean of n groups by (n - 1) / (n + 1). A class of one group
    # would not vary at all, so it takes that group's weight among the classes.
    means = means[:, :1] + (means - means[:, :1]) * np.sqrt((n + 1) / (n - 1).clip(1))
    draws = np.average(means, axis=0, weights=np.where(n == 1, (sizes > 0) @ weights, 1))
    if len(names) < FEWEST_GROUPS:
        draws[1:] = np.nan
    return draws.clip(float(values.min()), float(values.max()))  # widening can overshoot


def correlation(values: pd.Series, hapaxes: pd.Series) -> np.ndarray:
    """Pearson's r over affixes, as observed and with the affixes resampled."""
    size, counts = len(values), hapaxes.reindex(values.index, fill_value=0)
    chosen = np.r_[[np.arange(size)], np.random.default_rng(0).integers(size, size=(RESAMPLES, size))]
    x, y = (side.to_numpy(float)[chosen] for side in (values, counts))
    x, y = x - x.mean(axis=1, keepdims=True), y - y.mean(axis=1, keepdims=True)
    return (x * y).sum(axis=1) / np.sqrt((x * x).sum(axis=1) * (y * y).sum(axis=1)).clip(1e-9)


def above_chance(joined: nx.Graph, sets: list[str]) -> Estimate:
    """The share of the pairs within `sets` that are joined, less that share with the affixes shuffled."""
    names, members = sorted(joined), [set(words.split()) for words in sets]
    related = np.array([[a < b and any({a, b} <= one for one in members) for b in names] for a in names])
    if len(names) < FEWEST_AFFIXES or not related.any():
        return TOO_FEW
    edges, (rows, columns) = nx.to_numpy_array(joined, names), related.nonzero()
    orders = np.random.default_rng(0).permuted(np.tile(np.arange(len(names)), (RESAMPLES, 1)), axis=1)
    observed, chance = edges[related].mean(), edges[orders[:, rows], orders[:, columns]].mean(axis=1)
    as_extreme = min((chance >= observed).sum(), (chance <= observed).sum())
    return Estimate(observed - chance.mean(), p=min(1, 2 * (as_extreme + 1) / (RESAMPLES + 1)))
