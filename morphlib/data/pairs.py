"""Read pairs of base and derivative, and learn a language from them."""

import re
import unicodedata
import warnings
from collections.abc import Mapping

import pandas as pd

from ..files import PathLike
from ..words import Language
from ..words.language import learn
from ..words.learning import Pair
from ..words.steps import shared_start
from .funnel import some
from .reading import read_table

NOT_IN_WORDS = re.compile(r"[\s\d\0-\x1f\x7f,+#]|''")


def learn_language(pairs: PathLike | pd.DataFrame, code: str = "", encoding: str = "utf-8") -> Language:
    """Learn a language's affixes, changes of spelling and bases from pairs of base and derivative.

    pairs: a MorphyNet or UniMorph derivation file, or a table with `base`, `derivative` and `affix`.
    code: the language's ISO 639 code, which finds its word frequencies and inflected forms.
    encoding: of the file, if it is not UTF-8.

    >>> pairs = {"base": ["teilen", "leiten"], "derivative": ["Teilung", "Leitung"], "affix": "-ung"}
    >>> learn_language(pd.DataFrame(pairs)).spell("heizen", suffix="ung")
    'Heizung'
    """
    return learn(read_pairs(pairs, encoding), code)


def read_pairs(pairs: PathLike | pd.DataFrame, encoding: str = "utf-8") -> list[Pair]:
    """The pairs of single words with one affix, each once and in their order."""
    table = read_table(pairs, Pair._fields, ["side"], Pair._fields, encoding)
    public = public_columns(table)
    rows = list(map(pair_of, table.assign(**public).to_dict("records")))
    found = dict.fromkeys(filter(None, rows))
    if not found:
        name = "the table" if isinstance(pairs, pd.DataFrame) else pairs
        raise ValueError(
            f"{name} has no pairs: give a MorphyNet or UniMorph derivation file, "
            "or a table with the columns base, derivative and affix"
        )
    if sum(len(pair.derivative) - len(pair.base) for pair in found) < 0:
        raise ValueError("the derivatives are shorter than their bases: are the two columns swapped?")
    if (skipped := rows.count(None)) > len(rows) / 50:
        message = f"skipped {skipped:,} of {len(rows):,} rows that are not two single words and one affix"
        warnings.warn(f"{message}; if Excel has made #NAME? of an affix, leave out its hyphen", stacklevel=3)
    # The public files give many an affix in another form than its word's, and are not the user's to mend.
    if not public and (odd := [f"{pair.affix} in {pair.derivative}" for pair in found if not is_shown(pair)]):
        warnings.warn(
            f"found no {some(odd)}: check the affix's spelling and the side of its hyphen. "
            "As it stands, it is learnt as an affix that may be written so",
            stacklevel=3,
        )
    return list(found)


def is_shown(pair: Pair) -> bool:
    """Whether a derivative has its affix's letters, on the side that the hyphen gives."""
    word, affix = pair.derivative.lower(), pair.affix
    return word.endswith(affix[1:]) if affix.startswith("-") else word.startswith(affix[:-1])


def public_columns(table: pd.DataFrame) -> dict[str, pd.Series]:
    """The two public layouts have no header, and are known by their fourth and later columns."""
    rest = table.drop(columns=list(Pair._fields)).astype("string").fillna("")
    if "side" not in table and rest.shape[1] >= 3 and rest.iloc[:, 2].isin(["prefix", "suffix"]).mean() > 0.5:
        return {"affix": rest.iloc[:, 1], "side": rest.iloc[:, 2]}  # MorphyNet
    if rest.shape[1] and table.affix.str.contains(":").mean() > 0.5:
        return {"affix": rest.iloc[:, 0]}  # UniMorph, whose third column is as in V:N
    return {}


def pair_of(row: Mapping[str, str]) -> Pair | None:
    """A row's pair. An affix without a hyphen or a side goes where the derivative differs from its base."""
    cells = [unicodedata.normalize("NFC", row.get(name, "").strip()) for name in Pair._fields]
    base, derivative, given = cells
    base, affix = base.strip("-"), given.strip("-").lower()  # a base may be bound: -mètre
    if not (base and derivative and affix) or base == derivative or any(map(NOT_IN_WORDS.search, cells)):
        return None
    if "-" in affix or (given.startswith("-") and given.endswith("-")):
        return None  # a circumfix or an infix
    if given.startswith("-") != given.endswith("-"):
        is_prefix = given.endswith("-")
    elif (side := row.get("side", "").strip().lower()) in ("prefix", "suffix"):
        is_prefix = side == "prefix"
    else:
        inner, outer = base.lower(), derivative.lower()
        is_prefix = shared_start(inner[::-1], outer[::-1]) > shared_start(inner, outer)
    return Pair(base, derivative, f"{affix}-" if is_prefix else f"-{affix}")
