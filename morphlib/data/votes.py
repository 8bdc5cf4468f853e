"""Read people's choices in a wug test."""

import re
import warnings
from collections.abc import Sequence

import pandas as pd

from ..files import PathLike
from .funnel import some
from .reading import heading, read_table

BASES = ("base", "bases", "word", "words", "wug", "wugs", "adjective", "stem", "nonce", "nonword", "stimulus")
SUMMARY = r"(?i)\W*((grand|sub)\W*)?(totals?|sums?|all|overall|mean|average)\b.*|.*\btotals?\W*"


def read_votes(
    path: PathLike | pd.DataFrame, affixes: Sequence[str], encoding: str = "utf-8"
) -> pd.DataFrame:
    """Each base's count for each affix, from a table with a column of bases and one for each affix.

    >>> sheet = pd.DataFrame({"ending": "ish", "": ["wuggish", "blickish"], "-ity": [1, 0], "-ness": [5, 6]})
    >>> read_votes(sheet, ["ity", "ness"]).ness.to_dict()
    {'wuggish': 5, 'blickish': 6}
    """
    names = [heading(affix) for affix in affixes]
    table = read_table(path, names, BASES, encoding=encoding)
    name = "the votes" if isinstance(path, pd.DataFrame) else path
    cells = table[names].apply(lambda column: column.str.strip())
    labels = table.drop(columns=names).astype("string").fillna("").apply(lambda column: column.str.strip())
    summary = labels.apply(lambda column: column.str.fullmatch(SUMMARY))
    voted = (cells != "").any(axis=1)  # a note below the table has no votes
    column = base_column(labels[voted & ~summary.any(axis=1)], name)
    # A total is named in place of a base, or has none.
    rows = voted & ~summary[column] & ~(summary.any(axis=1) & (labels[column] == ""))
    cells = cells[rows].set_index(labels[column][rows].str.lower().str.normalize("NFC").rename("base"))
    for (base, affix), cell in cells.stack().items():
        if not re.fullmatch(r"(\d+([.,]0{1,2})?([Ee]\+00)?)?", cell):
            raise ValueError(f"{name}: {cell!r}, for {base or 'no base'} and {affix}, is not a count")
    votes = cells.map(lambda cell: int(re.split("[.,Ee]", cell)[0] or 0))
    # So is a last row that is the sum of the others, whatever it is called.
    if len(votes) > 3 and votes.iloc[-1].equals(votes.iloc[:-1].sum()):
        warnings.warn(f"{name}: took the last row, {votes.index[-1]!r}, for the totals", stacklevel=2)
        votes = votes.iloc[:-1]
    if "" in votes.index:
        raise ValueError(f"{name}: the votes {votes.loc[['']].iloc[0].tolist()} are for no base")
    votes = votes.groupby("base", sort=False).sum()
    blank = [word.lower() for word in labels[column][~voted & ~summary[column]] if len(word.split()) == 1]
    totals = votes.sum(axis=1)
    if unvoted := [base for base in dict.fromkeys([*blank, *votes.index]) if not totals.get(base)]:
        warnings.warn(f"{name}: left out {some(unvoted)}, for which there are no votes", stacklevel=2)
    return votes[totals > 0]


def base_column(labels: pd.DataFrame, name: object) -> str:
    """The column that is named as bases are, or else the only one of words that are not groups."""
    words = [c for c in labels if labels[c].str.fullmatch(r"[^\d\s]+").mean() > 0.5]
    named = [c for c in words if c in BASES]
    most = max((labels[c].nunique() for c in words), default=0)
    found = named or [c for c in words if labels[c].nunique() > most / 2]
    if not found:
        raise ValueError(f"{name} needs a column of bases beside the counts")
    if found[1:] and "base" not in found:
        raise ValueError(f"{name}: {' or '.join(map(repr, found))} could be the bases; call one column base")
    return "base" if "base" in found else found[0]
