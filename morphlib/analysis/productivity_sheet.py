"""The sheet in which a user strikes out words, or adds them."""

import re

import numpy as np
import pandas as pd

from ..data.reading import TRUTH, read_table
from ..files import PathLike

COLUMNS = ["affix", "word", "counted"]


def sheet_of(affix: str, forms: pd.DataFrame) -> pd.DataFrame:
    """A row for each word that counts for an affix, and for each near miss, the most frequent first."""
    by_word = forms.sort_values("reason", kind="stable").groupby("word")
    rows = by_word.agg(tokens=("count", "sum"), reason=("reason", "first")).reset_index()
    letters = affix.strip("-")
    near = rows.word.str.endswith(letters) if affix.startswith("-") else rows.word.str.startswith(letters)
    rows = rows[near | ~rows.reason.str.match("not derived|made with")]
    # A spreadsheet would take -ness for a formula.
    rows = rows.assign(affix=affix.lstrip("-"), counted=np.where(rows.reason == "", "yes", "no"))
    return rows[[*COLUMNS, "tokens", "reason"]].sort_values("tokens", ascending=False, kind="stable")


def read_corrections(sheet: PathLike | pd.DataFrame) -> dict[str, dict[str, bool]]:
    """For each affix as the sheet writes it, whether each word counts. An empty cell means that it does."""
    rows = read_table(sheet, COLUMNS)[COLUMNS]
    found: dict[str, dict[str, bool]] = {}
    for affix, word, counted in rows.map(lambda cell: cell.strip().lower()).itertuples(index=False):
        if not word:
            continue
        if not re.fullmatch(r"'?-?[^\W\d_]+-?", affix):
            raise ValueError(f"in the corrections, {word!r} has the affix {affix!r}; write it as ness or un-")
        if counted and counted not in TRUTH:
            raise ValueError(f"in the corrections, counted is yes or no, not {counted!r} (for {word!r})")
        # A row that was added to overrule another comes later.
        found.setdefault(affix.lstrip("'"), {})[word] = TRUTH.get(counted, True)
    return found
