"""Choosers in a wug test beside the language models, and their agreement with people's votes.

Every table of shares or votes has a row for each base and a column for each rival affix.
"""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from ..words import Language

SENSITIVITY = 0.5  # the edit distance over which an exemplar's pull falls to 1/e
HALVINGS = 100


def exemplars(language: Language, rivals: Mapping[str, str]) -> pd.DataFrame:
    """The lexicon's own words with each rival, which is given as {"ity": "-ity"}, and their bases."""
    lexicon, rows = language.analyser.lexicon, []
    for name, affix in rivals.items():
        forms = tuple(language.forms(affix.strip("-")))
        for word in sorted({*lexicon.zipf, *lexicon.classes}):
            if word.endswith(forms) if affix.startswith("-") else word.startswith(forms):
                tree = language.analyse(word)
                if tree.base and tree.affix == affix and not tree.opaque:
                    rows.append((tree.base.word.lower(), name, 10 ** lexicon.zipf.get(word, 1)))
    return pd.DataFrame(rows, columns=["base", "affix", "frequency"]).astype(
        {"affix": pd.CategoricalDtype([*rivals])}
    )


def analogy(bases: list[str], known: pd.DataFrame, by_token: bool = False) -> pd.DataFrame:
    """The Generalized Context Model: each real base pulls towards its affix, the less the further it is."""
    distances = cdist(
        [base.lower() for base in bases], known.base, scorer=Levenshtein.distance, dtype=np.float64
    )
    pulls = np.exp(-distances / SENSITIVITY) * (known.frequency.to_numpy() if by_token else 1)
    return shares(
        pd.DataFrame(pulls @ pd.get_dummies(known.affix).to_numpy(float), bases, known.affix.cat.categories)
    )


def endings(language: Language, bases: Iterable[str]) -> list[str]:
    return [f"-{suffix}" if (suffix := language.last_suffix(base.lower())) else "other" for base in bases]


def by_ending(bases: list[str], known: pd.DataFrame, language: Language) -> pd.DataFrame:
    """A baseline that knows only how many real bases with the same ending take each affix."""
    counts = pd.get_dummies(known.affix).groupby(np.array(endings(language, known.base))).sum()
    return shares(counts.reindex(endings(language, bases), fill_value=0).set_axis(bases) + 0.5)


def shares(counts: pd.DataFrame) -> pd.DataFrame:
    return counts.div(counts.sum(axis=1), axis=0).rename(columns=str).rename_axis(index="base", columns=None)


def agreement(preferences: pd.DataFrame, votes: pd.DataFrame) -> dict[str, float]:
    """How far some shares agree with people.

    majority: how often the favourite is people's, where they have one. Tied favourites share the credit.
    votes: the share of all votes that went to the favourite.
    correlation: Spearman's, of an affix's share with its share of votes, averaged over the affixes.
    """
    preferences = preferences.loc[votes.index, votes.columns]
    chosen = shares(preferences.eq(preferences.max(axis=1), axis=0).astype(float))
    most = votes.eq(votes.max(axis=1), axis=0)
    ours, theirs = preferences.round(9).rank(), shares(votes).round(9).rank()
    varied = [name for name in votes if min(ours[name].nunique(), theirs[name].nunique()) > 1]
    return {
        "majority": float((chosen * most).sum(axis=1)[most.sum(axis=1) == 1].mean()),
        "votes": float((votes * chosen).sum().sum() / votes.sum().sum()),
        "correlation": float(ours[varied].corrwith(theirs[varied]).mean()),
    }


def ceiling(votes: pd.DataFrame) -> dict[str, float]:
    """How far random halves of the votes agree; for the correlation, the most that their noise allows."""
    random, votes, found = np.random.default_rng(0), votes[votes.sum(axis=1) > 1], []
    for _ in range(HALVINGS if len(votes) else 0):
        drawn = [random.multivariate_hypergeometric(row, row.sum() // 2) for row in votes.to_numpy()]
        half = pd.DataFrame(drawn, votes.index, votes.columns)
        found.append(agreement(shares(half), votes - half))
    means = pd.DataFrame(found, columns=["majority", "votes", "correlation"], dtype=float).mean()
    correlation = max(means.correlation, 0)
    reliability = 2 * correlation / (1 + correlation)  # of all the votes, by Spearman and Brown
    return {**means, "correlation": reliability**0.5}


def agreements(choosers: Mapping[str, pd.DataFrame], votes: pd.DataFrame, groups: pd.Series) -> pd.DataFrame:
    """Each chooser's agreement on all bases and within each group, with the noise ceiling last."""
    parts = {"all": votes}
    if groups[votes.index].nunique() > 1:
        parts |= dict(list(votes.groupby(groups)))
    rows: dict[tuple[str, str], dict[str, float]] = {}
    for group, own in parts.items():
        rows |= {(group, name): agreement(table, own) for name, table in choosers.items()}
        rows[group, "noise ceiling"] = ceiling(own)
    return pd.DataFrame.from_dict(rows, "index").rename_axis(["bases", "chooser"])
