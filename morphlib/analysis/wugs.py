"""Choosers in a wug test beside the language models, and their agreement with people's votes.

Every table of shares or votes has a row for each base and a column for each rival affix.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from ..words import Language
from . import plots

SENSITIVITY = 0.5  # the edit distance over which an exemplar's pull falls to 1/e
HALVINGS = 100
FEWEST_BASES = 8  # for an interval or a correlation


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
    return [language.last_suffix(base.lower()) or "other" for base in bases]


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


@dataclass
class WugTest:
    """Everyone's choices among one set of rivals."""

    answers: dict[str, pd.DataFrame]  # each model's shares, for each `frame` and `base`
    tokens: dict[str, pd.DataFrame]  # in each word, by each model's tokeniser
    baselines: dict[str, pd.DataFrame]
    groups: pd.Series  # of the bases
    votes: pd.DataFrame

    @property
    def frames(self) -> list[str]:
        return list(pd.concat(self.answers).frame.unique())

    def choosers(self) -> dict[str, pd.DataFrame]:
        """The shares of the models, as means over the frames, and of the baselines."""
        tables = self.answers.items()
        return {
            name: own.groupby("base", sort=False).mean(numeric_only=True) for name, own in tables
        } | self.baselines

    def long(self) -> pd.DataFrame:
        """A row for each chooser, base and affix. If people have voted, everyone has just their bases."""
        everyone = self.choosers()
        if len(self.votes):
            everyone = {name: own.loc[self.votes.index] for name, own in everyone.items()}
            everyone["people"] = shares(self.votes)
        rows = pd.concat(everyone, names=["chooser", "base"]).rename_axis(columns="affix").stack()
        return rows.rename("share").reset_index().join(self.groups.rename("group"), on="base")

    def means(self) -> pd.DataFrame:
        return (
            self.long()
            .groupby(["group", "chooser", "affix"], sort=False)
            .share.agg(share="mean", bases="size")
        )

    def agreements(self) -> pd.DataFrame:
        """Each chooser's agreement with people on all bases and in each group, and the noise ceiling."""
        counted = {f"{name}, fewest tokens": shares(0.1**table) for name, table in self.tokens.items()}
        choosers, parts = self.choosers() | counted, {"all": self.votes}
        if self.groups[self.votes.index].nunique() > 1:
            parts |= dict(list(self.votes.groupby(self.groups)))
        rows = {}
        for group, own in parts.items():
            found = {name: agreement(table, own) for name, table in choosers.items()}
            for name, row in (found | {"noise ceiling": ceiling(own)}).items():
                rows[group, name] = {**row, "bases": len(own)}
        table = pd.DataFrame.from_dict(rows, "index").rename_axis(["group", "chooser"])
        return table.assign(correlation=table.correlation.where(table.bases >= FEWEST_BASES))

    def figure(self) -> Figure:
        rows = self.long()
        sizes = rows.groupby("group").base.transform("nunique")
        rows["group"] += " (" + sizes.astype(str) + ")"
        affixes, has_intervals = list(rows.affix.unique()), sizes.min() >= FEWEST_BASES
        title = f"Each chooser's shares for {' and '.join(affixes)}, by {self.groups.name}"
        figure, panels = plots.panels(len(affixes), 5, 4, title, sharey=True)
        palette = plots.colours(rows.chooser.unique()) | {"people": "black"}
        bars = {
            "x": "group",
            "y": "share",
            "hue": "chooser",
            "palette": palette,
            "err_kws": {"color": "grey"},
        }
        for axes, affix in zip(panels, affixes, strict=True):
            errors = {"errorbar": "ci" if has_intervals else None, "seed": 0}
            sns.barplot(rows[rows.affix == affix], **bars, **errors, legend=axes is panels[-1], ax=axes)
            label = "share, with its 95% interval" if has_intervals else "share"
            axes.set(title=affix, xlabel=f"{self.groups.name} (bases)", ylabel=label, ylim=(0, 1))
        sns.move_legend(panels[-1], "upper left", bbox_to_anchor=(1, 1), title=None, frameon=False)
        return figure
