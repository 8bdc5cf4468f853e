"""What a smaller sample of an affix's words would hold, and how sure that is."""

import numpy as np
import pandas as pd
from scipy.special import gammaln, stdtrit

FOLDS = 50
FEWEST = 5  # documents, for an interval
PASSAGE = 1000  # words
ESTIMATES = ["types_at_size", "types_low", "types_high", "P_at_size", "P_low", "P_high"]


def growth_curve(counts: np.ndarray, sizes: np.ndarray) -> pd.DataFrame:
    """The exact means of types, hapaxes and P over all samples of tokens, drawn without replacement."""
    frequency, types = np.unique(counts, return_counts=True)
    others, samples = counts.sum() - frequency, log_choose(counts.sum(), sizes[:, None])
    never = np.exp(log_choose(others, sizes[:, None]) - samples)
    once = np.exp(log_choose(others, sizes[:, None] - 1) - samples) * frequency
    table = pd.DataFrame({"types": (1 - never) @ types, "hapaxes": once @ types}, sizes)
    return table.assign(P=table.hapaxes / sizes).rename_axis("tokens")


def log_choose(n: np.ndarray, k: np.ndarray) -> np.ndarray:
    return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)


def at_size(
    word: np.ndarray, document: np.ndarray, position: np.ndarray, words: int, size: int
) -> list[float]:
    """The ESTIMATES for `size` of an affix's tokens, from a group with so many `words` in all.

    A writer who has used a word is likely to use it again, so the sample is of passages and not of
    tokens. The intervals are a jackknife over documents, or over passages if documents are too few.
    """
    word, document = numbered(word), numbered(document)
    first = position[np.unique(document, return_index=True)[1]]
    stretch = (position - first[document]) // np.clip(words // 50, 1, PASSAGE)
    passage = numbered(document * (stretch.max() + 1) + stretch)
    fold = (document if document.max() + 1 >= FEWEST else passage) % FOLDS
    folds, types = fold.max() + 1, word.max() + 1

    # For each fold and type: the passages that have the type, and those that have it just once.
    _, example, uses = np.unique(passage * types + word, return_index=True, return_counts=True)
    cell = fold[example] * types + word[example]
    having, once = (np.bincount(cell, w, folds * types).reshape(folds, types) for w in (None, uses == 1))
    V, P = map(float, thinned(having.sum(0), once.sum(0), len(word), size))
    rest = len(word) - np.bincount(fold)
    if folds < FEWEST or rest.min() < size / 2:  # beyond twice its size, a sample says nothing
        return [V, np.nan, np.nan, P, np.nan, np.nan]
    without = thinned(having.sum(0) - having, once.sum(0) - once, rest[:, None], size)
    V_low, V_high = interval(V / size, without[0] / size, size, len(word))
    return [V, V_low * size, V_high * size, P, *interval(P, without[1], size, len(word))]


def thinned(
    having: np.ndarray, once: np.ndarray, tokens: np.ndarray | int, size: int
) -> tuple[np.ndarray, ...]:
    """The types and the P to expect when each passage is kept with the probability size / tokens."""
    lost = 1 - size / tokens
    hapaxes = once * (1 - lost) * lost ** np.maximum(having - 1, 0)
    return (1 - lost**having).sum(-1), hapaxes.sum(-1) / size


def interval(share: float, without: np.ndarray, size: int, tokens: int) -> tuple[float, float]:
    """From a share's values without each fold. Wilson's form has some width even at 0 and 1."""
    variance, spread = (len(without) - 1) * without.var(), max(0, share * (1 - share))
    n = spread / variance if min(spread, variance) > 1e-12 else size  # as many independent tokens would give
    n, t = min(n, tokens), stdtrit(len(without) - 1, 0.975)
    centre, margin = share + t**2 / (2 * n), t * np.sqrt(spread / n + (t / (2 * n)) ** 2)
    return max(0, (centre - margin) / (1 + t**2 / n)), min(1, (centre + margin) / (1 + t**2 / n))


def numbered(values: np.ndarray) -> np.ndarray:
    """0, 1, 2 and so on, in order of first appearance."""
    return pd.factorize(values)[0]
