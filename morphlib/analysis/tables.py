"""The one renderer of tables: shown in a notebook or the report, and saved as CSV and LaTeX."""

import html
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from ..files import atomically
from .latex import tabulars

EMPTY = "–"


def text_of(value: Any) -> str:
    """Scores as in the papers (.375), small numbers with an exponent, and a dash for nothing."""
    if not isinstance(value, list) and pd.isna(value):
        return EMPTY
    if isinstance(value, float):
        text = f"{value:.0e}" if 1e-12 < abs(value) < 5e-4 else f"{round(value, 3) + 0.0:,.3f}"
        return re.sub(r"^(-?)0\.", r"\1.", text)
    return f"{value:,}" if isinstance(value, int) and abs(value) > 9999 else str(value)


def mapped(frame: pd.DataFrame, write: Any) -> pd.DataFrame:
    """A frame with `write` applied to its cells, its labels and their names."""
    cells = frame.astype(object).map(write).rename(index=write, columns=write)
    rows, columns = ([name and write(name) for name in axis.names] for axis in cells.axes)
    return cells.rename_axis(index=rows, columns=columns)


@dataclass
class Table:
    """A frame with a caption. Whatever its cells hold stays text in HTML, CSV and LaTeX.

    Where the frame is laid out for reading, `numbers` has the same in a form to compute with.
    """

    frame: pd.DataFrame
    caption: str = ""
    numbers: pd.DataFrame | None = None

    def written(self) -> pd.DataFrame:
        return mapped(self.frame, text_of)

    def __repr__(self) -> str:
        return f"{self.caption}\n{self.written().to_string()}"

    def _repr_html_(self) -> str:
        with pd.option_context("display.max_colwidth", None):
            table = self.written().to_html(border=0, classes=["tex2jax_ignore", "mathjax_ignore"])
        table = re.sub(r"<td>(?=[-\d.,\[\] ]+<)", '<td class="number">', re.sub(r">\s+<", "><", table))
        caption = (
            f'<caption style="caption-side: top; text-align: left">{html.escape(self.caption)}</caption>'
        )
        return table.replace("<thead>", f"{caption}<thead>", 1)

    def csv(self) -> str:
        """A spreadsheet would run text that begins like a formula, so that gets an apostrophe."""

        def write(value: Any) -> str:
            if isinstance(value, str):
                return re.sub(r"^(?=[-=+@\t\r])", "'", value)
            if not isinstance(value, list) and pd.isna(value):
                return ""
            return f"{value:.10g}" if isinstance(value, float) else str(value)

        cells = mapped(self.frame if self.numbers is None else self.numbers, write)
        cells.columns = [" ".join(name).strip() if isinstance(name, tuple) else name for name in cells]
        return cells.to_csv(lineterminator="\n")

    def latex(self) -> str:
        return "\n".join([f"% {' '.join(self.caption.split())}", *tabulars(self.written())])

    def save(self, stem: Path) -> None:
        for extension, text, encoding in (("csv", self.csv(), "utf-8-sig"), ("tex", self.latex(), "utf-8")):
            with atomically(f"{stem}.{extension}") as draft:
                draft.write_text(text, encoding)
