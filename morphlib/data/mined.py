"""Read what mining has stored."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd

from ..files import read_json
from .queries import scan

FUNNEL = {
    "posts": ["unreadable", "deleted", "bots", "other languages", "duplicate posts"],
    "derivatives": [
        *["typos", "names", "comparatives"],
        *["wrong length", "twice in a sentence", "duplicate sentences"],
    ],
}


@dataclass(frozen=True)
class Mined:
    """A mined corpus on disk."""

    folder: Path

    def items(self, bins: Iterable[int] = range(1, 9), most: int | None = None) -> pd.DataFrame:
        """The items of some bins, with at `most` so many sentences of each derivative."""
        query = f"from items where bin in ({', '.join(str(int(b)) for b in bins)})"
        if most:
            query += f""" qualify {int(most)} >=
                row_number() over (partition by derivative order by md5("left" || "right"))"""
        return self._select(f'{query} order by bin, derivative, "left", "right"')

    def _select(self, query: str) -> pd.DataFrame:
        with duckdb.connect() as db:
            return scan(db, [self.folder / "items.parquet"]).query("items", query).df()

    def counts(self) -> pd.DataFrame:
        """Every word's count, whether or not it is a derivative, most frequent first."""
        return pd.read_parquet(self.folder / "counts.parquet", columns=["word", "count"], partitioning=None)

    def spectrum(self) -> pd.DataFrame:
        """A row for each derivative, with its analysis, frequency and bin."""
        columns = "derivative, base, prefix, suffix, kind, frequency, bin"
        return self._select(f"select distinct {columns} from items order by derivative")

    def funnel(self) -> pd.DataFrame:
        """What each filter removed, first of the posts and then of the derivatives' occurrences."""
        counts, rows = Counter(read_json(self.folder / "funnel.json")), list[tuple[Any, ...]]()
        for unit, filters in FUNNEL.items():
            left = counts[unit]
            rows.append((unit, "found", 0, left))
            rows += [(unit, name, counts[name], left := left - counts[name]) for name in filters]
        rows.append(("lines", "quotations", counts["quoted lines"], None))
        frame = pd.DataFrame(rows, columns=["unit", "filter", "removed", "left"])
        return frame.astype({"left": "Int64"}).set_index(["unit", "filter"])
