"""Read what mining has stored."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import duckdb
import pandas as pd

from .funnel import Funnel
from .queries import scan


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
        """What each filter removed: of the posts, their text, and the derivatives' occurrences."""
        return Funnel.load(self.folder).table()
