"""Read pairs of base and derivative, and learn a language from them."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from itertools import chain

import pandas as pd

from ..files import PathLike, as_path
from ..words import Language
from ..words.language import learn
from ..words.learning import Pair
from ..words.steps import shared_start
from .reading import read_cells, read_rows

MORPHYNET = ("base", "derivative", "base class", "derivative class", "affix", "side")
UNIMORPH = ("base", "derivative", "classes", "affix")
NOT_IN_WORDS = re.compile(r"[\s\d\0-\x1f\x7f,+]|''")


def learn_language(pairs: PathLike | pd.DataFrame, code: str = "") -> Language:
    """Learn a language's affixes, changes of spelling and bases from pairs of base and derivative.

    pairs: a MorphyNet or UniMorph derivation file, or a table with `base`, `derivative` and `affix`.
    code: the language's ISO 639 code, which finds its word frequencies and inflected forms.

    >>> pairs = {"base": ["teilen", "leiten"], "derivative": ["Teilung", "Leitung"], "affix": "-ung"}
    >>> learn_language(pd.DataFrame(pairs)).spell("heizen", suffix="ung")
    'Heizung'
    """
    return learn(read_pairs(pairs), code)


def read_pairs(pairs: PathLike | pd.DataFrame) -> list[Pair]:
    """The pairs of single words with one affix, each once and in their order."""
    found = dict.fromkeys(filter(None, map(pair_of, rows_of(pairs))))
    if not found:
        name = "the table" if isinstance(pairs, pd.DataFrame) else pairs
        raise ValueError(
            f"{name} has no pairs: give a MorphyNet or UniMorph derivation file, "
            "or a table with the columns base, derivative and affix"
        )
    return list(found)


def rows_of(pairs: PathLike | pd.DataFrame) -> Iterable[Mapping[str, str]]:
    if isinstance(pairs, pd.DataFrame):
        table = pairs.astype("string").fillna("").rename(columns=lambda name: str(name).strip().lower())
        return table.to_dict("records")
    lines = (cells for cells in read_cells(as_path(pairs)) if any(map(str.strip, cells)))
    first = next(lines, [])
    layout = {len(MORPHYNET): MORPHYNET, len(UNIMORPH): UNIMORPH}.get(len(first))
    if not layout or "derivative" in (cell.strip().lower() for cell in first):
        return read_rows(as_path(pairs))
    return (dict(zip(layout, cells, strict=False)) for cells in chain([first], lines))


def pair_of(row: Mapping[str, str]) -> Pair | None:
    """A row's pair. An affix without a hyphen or a side goes where the derivative differs from its base."""
    cells = [unicodedata.normalize("NFC", row.get(name, "").strip()) for name in Pair._fields]
    base, derivative, given = cells
    affix = given.strip("-").lower()
    if not (base and derivative and affix) or base == derivative or any(map(NOT_IN_WORDS.search, cells)):
        return None
    if given.startswith("-") != given.endswith("-"):
        is_prefix = given.endswith("-")
    elif (side := row.get("side", "").strip().lower()) in ("prefix", "suffix"):
        is_prefix = side == "prefix"
    else:
        inner, outer = base.lower(), derivative.lower()
        is_prefix = shared_start(inner[::-1], outer[::-1]) > shared_start(inner, outer)
    return Pair(base, derivative, f"{affix}-" if is_prefix else f"-{affix}")
