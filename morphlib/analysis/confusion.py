"""Which affixes a model takes for which, as a matrix and as a graph."""

import math
from collections.abc import Iterable, Sequence
from itertools import islice

import networkx as nx
import pandas as pd

from .metrics import gold_labels

Clusters = Sequence[Iterable[str]]


class Confusion:
    """A model's errors on one kind of affix, read at a threshold.

    An affix with fewer than `min_items` test items is left out; by default those are the affixes that
    a single error would give an edge.

    >>> toy = pd.DataFrame({"prefix": "", "suffix": ["ity", "ness", "ize"], "predicted": "ness"})
    >>> found = Confusion(toy, theta=0.5, splits=0, min_items=1)
    >>> found.arrows.to_dict(), found.clusters
    ({('ity', 'ness'): 1.0, ('ize', 'ness'): 1.0}, [['ity', 'ize', 'ness']])
    """

    def __init__(
        self, predictions: pd.DataFrame, theta: float = 0.08, splits: int = 4, min_items: int | None = None
    ) -> None:
        self.theta = round(theta, 9)  # a slider sends 0.2 as 0.19999999999999998
        self.min_items = min_items or enough_items(self.theta)
        self.shares = matrix(predictions, self.min_items)
        self.graph = graph(self.shares > self.theta)
        self.clusters = clusters(self.shares, self.theta, splits)

    @property
    def arrows(self) -> pd.Series:
        """The errors above the threshold, by gold and predicted affix, the commonest first."""
        errors = self.shares.stack()
        wrong = errors.index.get_level_values("gold") != errors.index.get_level_values("predicted")
        return errors[wrong & (errors > self.theta)].sort_values(ascending=False, kind="stable")

    @property
    def groups(self) -> list[list[str]]:
        """The clusters of two affixes or more."""
        return [cluster for cluster in self.clusters if len(cluster) > 1]


def enough_items(theta: float) -> int:
    """The fewest test items with which a single error cannot make an edge."""
    return math.ceil(1 / theta) if theta else 1


def matrix(predictions: pd.DataFrame, min_items: int = 1) -> pd.DataFrame:
    """The share of each gold affix's items that went to each affix.

    Affixes with fewer than `min_items` are left out, so a row can sum to less than 1.
    """
    gold = gold_labels(predictions).to_numpy()
    counts = pd.crosstab(gold, predictions.predicted.to_numpy(), rownames=["gold"], colnames=["predicted"])
    counts = counts[counts.sum(axis=1) >= min_items]
    return counts.div(counts.sum(axis=1), axis=0).reindex(
        columns=counts.index.rename("predicted"), fill_value=0.0
    )


def graph(edges: pd.DataFrame) -> nx.Graph:
    """Join two affixes if either is taken for the other.

    Girvan-Newman in networkx ignores direction and breaks ties by order, so this is done openly and sorted.
    """
    names = sorted(edges.index)
    joined = nx.Graph()
    joined.add_nodes_from(names)
    joined.add_edges_from(
        (a, b) for a in names for b in names if a < b and (edges.at[a, b] or edges.at[b, a])
    )
    return joined


def levels(joined: nx.Graph) -> Iterable[Clusters]:
    """The clusters after 0, 1, 2 and more splits, for as long as there is an edge to cut."""
    yield list(nx.connected_components(joined))
    yield from nx.community.girvan_newman(joined) if joined.number_of_edges() else ()


def clusters(shares: pd.DataFrame, theta: float = 0.08, splits: int = 4) -> list[list[str]]:
    """The clusters after so many splits, or as many as there can be, the largest first."""
    *_, last = islice(levels(graph(shares > theta)), splits + 1)
    return sorted(map(sorted, last), key=lambda cluster: (-len(cluster), cluster))


def ordering(all_levels: Iterable[Clusters]) -> list[str]:
    """An order of the affixes in which every cluster of every level stands together."""
    path: dict[str, list[tuple[int, str]]] = {}
    for level in all_levels:
        for cluster in map(sorted, level):
            for affix in cluster:
                path.setdefault(affix, []).append((-len(cluster), cluster[0]))
    return sorted(path, key=path.__getitem__)


def wrong_uses(shares: pd.DataFrame) -> pd.Series:
    """For each affix, the sum of the shares of other affixes' items that went to it."""
    return shares.sum() - [shares.at[affix, affix] for affix in shares]


def overgenerated(shares: pd.DataFrame, most: int = 3) -> list[str]:
    """The affixes that are most often predicted in place of others."""
    return list(wrong_uses(shares).nlargest(most).index)
