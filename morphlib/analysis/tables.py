"""Tables for reading: laid out as in the papers, shown in a notebook, saved as CSV and LaTeX."""

import html
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from ..files import atomically

NOT_RUN, EMPTY = "not run", "–"
PROSE = 40  # characters in a cell
BINS: dict[Any, str] = {**{number: f"B{number}" for number in range(1, 8)}, "all": "all bins"}
KINDS = {"P": "prefixes", "S": "suffixes", "PS": "bundles"}
REGIMES = ("frozen", "finetuned")
NAMES = {
    **{"pooled": "pooled", "dagobert corrected": "DagoBERT corrected", "dagobert": "DagoBERT"},
    **{"bert+": "BERT+", "bert": "BERT", "lstm": "LSTM", "random": "random"},
}
LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "–": "--"}
LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"}
LATEX |= {"μ": r"$\mu$", "σ": r"$\sigma$", "θ": r"$\theta$", "τ": r"$\tau$", "±": r"$\pm$", "≥": r"$\geq$"}
LATEX |= {"²": "$^2$", "▁": r"\_", "−": "$-$", **{sign: f"\\{sign}" for sign in "&%$#_{}"}}


def text_of(value: Any) -> str:
    """Scores as in the papers (.375), small numbers with an exponent, and a dash for nothing."""
    if not isinstance(value, list) and pd.isna(value):
        return EMPTY
    if isinstance(value, float):
        text = f"{value:.0e}" if 0 < abs(value) < 5e-4 else f"{value:,.3f}"
        return re.sub(r"^(-?)0\.", r"\1.", text)
    return f"{value:,}" if isinstance(value, int) and abs(value) > 9999 else str(value)


@dataclass
class Table:
    """A frame with a caption. Whatever its cells hold stays text in HTML, CSV and LaTeX."""

    frame: pd.DataFrame
    caption: str = ""

    def written(self, escape: Any = str) -> pd.DataFrame:
        def write(value: Any) -> Any:
            return escape(text_of(value))

        cells = self.frame.astype(object).map(write).rename(index=write, columns=write)
        rows, columns = ([name and write(name) for name in axis.names] for axis in cells.axes)
        return cells.rename_axis(index=rows, columns=columns)

    def __repr__(self) -> str:
        return f"{self.caption}\n{self.written().to_string()}"

    def _repr_html_(self) -> str:
        with pd.option_context("display.max_colwidth", None):
            table = self.written().to_html(border=0, classes=["tex2jax_ignore", "mathjax_ignore"])
        caption = (
            f'<caption style="caption-side: top; text-align: left">{html.escape(self.caption)}</caption>'
        )
        return table.replace("<thead>", f"{caption}<thead>", 1)

    def csv(self) -> str:
        """A spreadsheet would run a cell that begins like a formula, so it gets an apostrophe."""
        return self.written(lambda text: re.sub(r"^(?=[=+@\t\r]|-(?![\d.,e-]+$))", "'", text)).to_csv(
            lineterminator="\n"
        )

    def latex(self) -> str:
        def escape(text: str) -> str:
            return text.translate(str.maketrans(LATEX))

        cells = self.written(escape)
        columns = [*map(cells.index.get_level_values, range(cells.index.nlevels)), *cells.to_numpy().T]
        longest = [max(map(len, column), default=0) for column in columns]
        width = 0.7 / max(1, sum(n > PROSE for n in longest))  # prose wraps, in a share of the line
        layout = "".join(rf"p{{{width:.2f}\linewidth}}" if n > PROSE else "l" for n in longest)
        table = cells.style.to_latex(
            column_format=layout, hrules=True, multirow_align="naive", multicol_align="c"
        )
        return f"% {' '.join(self.caption.split())}\n{table}"

    def save(self, stem: Path) -> None:
        for extension, text, encoding in (("csv", self.csv(), "utf-8-sig"), ("tex", self.latex(), "utf-8")):
            with atomically(f"{stem}.{extension}") as draft:
                draft.write_text(text, encoding)


def grid(
    scores: pd.DataFrame, value: str, rows: dict[str, Sequence[Any]], columns: dict[str, Sequence[Any]]
) -> pd.DataFrame:
    """The mean of `value` in each cell: "not run" where there is no result, a dash where it is empty."""
    keys = [*rows, *columns]
    means = scores.groupby(keys, sort=False)[value].mean().to_dict() if len(scores) else {}
    down, across = (pd.MultiIndex.from_product([*side.values()], names=[*side]) for side in (rows, columns))
    cells = [[means.get(row + column, NOT_RUN) for column in across] for row in down]
    return pd.DataFrame(
        cells, *(axis if axis.nlevels > 1 else axis.get_level_values(0) for axis in (down, across)), object
    )


def by_bin(scores: pd.DataFrame, value: str, **rows: Sequence[Any]) -> pd.DataFrame:
    """The paper's layout: a column for each bin, then their mean and standard deviation."""
    table = grid(scores, value, rows, {"bin": list(BINS)}).rename(columns=BINS, index=NAMES)
    bins = table.iloc[:, :7].apply(pd.to_numeric, errors="coerce")
    spreads = zip(bins.mean(axis=1), bins.std(axis=1, ddof=0), bins.count(axis=1), strict=True)
    table.insert(7, "μ ± σ", [f"{text_of(m)} ± {text_of(s)}" if n > 1 else EMPTY for m, s, n in spreads])
    return table


def search_statistics(history: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Tables 10 and 11: dev scores over a search's trials, its best trial, and the time it took."""
    rows = {}
    for key, trials in history.groupby(keys, sort=False):
        best = trials.loc[trials.dev.idxmax()]
        rows[key] = {
            "trials": len(trials),
            "μ": trials.dev.mean(),
            "σ": trials.dev.std(ddof=0),
            "max": best.dev,
        }
        rows[key] |= {
            "rate": f"{best.rate:.0e}",
            "epochs": best.epoch,
            "minutes": f"{trials.seconds.sum() / 60:.1f}",
        }
    return pd.DataFrame.from_dict(rows, "index").rename_axis(keys)


def data_summary(derivatives: pd.DataFrame, words: int) -> pd.DataFrame:
    """Table 2, from a row for each derivative and the number of words in the corpus."""
    rows = {}
    for number in range(1, 8):
        own = derivatives[derivatives.bin == number]
        rows[BINS[number]] = row = {("", "per billion words"): round(own.frequency.mean() * 1e9 / words, 3)}
        for kind, example in (
            ("P", "prefix == 'anti'"),
            ("S", "suffix == 'ness'"),
            ("PS", "prefix == 'un' and suffix == 'able'"),
        ):
            found = own[own.kind == kind]
            examples = found.query(example).derivative
            row[kind, "derivatives"], row[kind, "sentences"] = (
                len(found) or EMPTY,
                int(found.frequency.sum()) or EMPTY,
            )
            row[kind, "example"] = examples.iloc[len(examples) // 2] if len(examples) else EMPTY
    return pd.DataFrame.from_dict(rows, "index")
