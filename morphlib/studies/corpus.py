"""What a corpus holds (DagoBERT's section 3)."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from ..analysis.metrics import gold_labels
from ..analysis.names import BINS
from ..analysis.page import Page
from ..analysis.productivity import Productivity
from ..analysis.views import beside
from ..files import read_json, write_json
from ..words import choose_affixes, load_language
from .inputs import Data
from .results import Results
from .study import Bench, Study, Tables

NOTEBOOK = "01"
EXAMPLES = {"P": "anti", "S": "ness", "PS": "un##able"}  # the paper's


@dataclass(frozen=True)
class Counts(Study):
    """The derivatives in each bin, and each affix's hapaxes."""

    study = "counts"
    data: Data

    def compute(self, bench: Bench, folder: Path, work: Path) -> Tables:
        language = load_language(self.data.language.name)
        prefixes, suffixes = choose_affixes(language, self.data.affixes)
        affixes = pd.DataFrame(
            {"affix": prefixes + suffixes, "kind": ["P"] * len(prefixes) + ["S"] * len(suffixes)}
        )
        if self.data.source.kind == "items":
            once = gold_labels(self.data.read(None).query("bin == 1")).value_counts()
            return {"affixes": affixes.assign(hapaxes=once.reindex(affixes.affix, fill_value=0).to_numpy())}
        mined = self.data.mined(bench)
        names = [*(f"{prefix}-" for prefix in prefixes), *(f"-{suffix}" for suffix in suffixes)]
        hapaxes = Productivity(mined.counts(), language).measures(names).hapaxes
        return {
            "affixes": affixes.assign(hapaxes=hapaxes.to_numpy()),
            "bins": by_bin(mined.spectrum(), int(mined.counts()["count"].sum())),
        }


def by_bin(derivatives: pd.DataFrame, words: int) -> pd.DataFrame:
    """Table 2, from a row for each derivative and the number of words in the corpus."""
    rows = []
    for number in range(1, 8):
        own = derivatives[derivatives.bin == number]
        row: dict[str, Any] = {"bin": BINS[number], "per billion words": own.frequency.mean() * 1e9 / words}
        for kind, affix in EXAMPLES.items():
            found = own[own.kind == kind]
            examples = found.derivative[gold_labels(found) == affix]
            row[f"{kind} derivatives"], row[f"{kind} sentences"] = len(found), int(found.frequency.sum())
            row[f"{kind} example"] = examples.iloc[len(examples) // 2] if len(examples) else None
        rows.append(row)
    return pd.DataFrame(rows)


def sheet_for(data: Data, out: Path) -> Path:
    """Where a corpus's analyses are labelled: analyses.csv for the first, and a sheet each for later ones."""
    first, owner = out / "analyses.csv", out / "analyses.json"
    if not first.exists():
        write_json(owner, {"corpus": data.source.content})
    is_first = owner.exists() and read_json(owner)["corpus"] == data.source.content
    return first if is_first else out / f"analyses-{data.source.content[:6]}.csv"


def report(page: Page, found: Results) -> None:
    for counts in found.of("counts")[:1]:
        page.section("Data", "Derivatives are binned by frequency. B1 holds those that occur once.", "data")
        affixes = counts.table("affixes").groupby("kind").affix.agg(", ".join).to_frame("affixes")
        table = beside({"ours": affixes}, found.published("table01"))
        page.table("table01", table, "Table 1: our affixes and the paper's examples", fold=True)
        if counts.has("bins"):
            table = beside({"ours": counts.table("bins").set_index("bin")}, found.published("table02"))
            page.table("table02", table, "Table 2: derivatives by frequency bin")
