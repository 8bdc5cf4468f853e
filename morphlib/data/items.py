"""The items table, one row for a derivative in a sentence: its parts and its samples."""

import numpy as np
import pandas as pd

from ..files import PathLike, digest
from ..words import load_language

COLUMNS = (
    *("derivative", "base", "prefix", "suffix", "kind", "left", "right", "previous", "next"),
    *("source", "frequency", "bin", "attested"),
)
RESERVED = (*COLUMNS, "base_suffix", "part", "family", "predicted", "top", "probabilities", "rank")
MAY_BE_EMPTY = ("prefix", "suffix", "left", "right", "previous", "next")
KINDS = ("P", "S", "PS")
SETTINGS = ("SHARED", "SPLIT")
PARTS = ("train", "dev", "test")


def kind_of(prefix: str, suffix: str) -> str:
    return "P" * bool(prefix) + "S" * bool(suffix)


def require(items: pd.DataFrame, *columns: str) -> pd.DataFrame:
    """The items, checked for these columns, with "" where pandas has read an empty cell as NaN."""
    if not isinstance(items, pd.DataFrame):
        raise ValueError(f"items are a DataFrame, as ml.mine gives, not a {type(items).__name__}")
    if missing := [name for name in columns if name not in items]:
        advice = {"part": "; ml.split adds it", "rank": "; a model's predict adds it"}.get(missing[0], "")
        raise ValueError(f"the items have no column {', '.join(missing)}{advice}")
    if lost := [name for name in ("base", "derivative") if name in columns and items[name].hasnans]:
        raise ValueError(
            f"a {lost[0]} is NaN: read files with ml.read_items, which keeps null and nan as words"
        )
    if "kind" in columns and (unknown := set(items.kind.unique()) - set(KINDS)):
        raise ValueError(f"kind is P, S or PS, not {unknown.pop()!r}")
    gaps = [name for name in MAY_BE_EMPTY if name in items and items[name].hasnans]
    return items.assign(**{name: items[name].astype("string").fillna("").astype(str) for name in gaps})


def lottery(keys: pd.Series, *seed: object) -> np.ndarray:
    """A number in [0, 1) for each key, which depends on the key and the seed alone."""
    return pd.util.hash_array(keys.to_numpy(object), hash_key=digest(*seed)) / 2.0**64


def sentences_of(items: pd.DataFrame) -> pd.Series:
    """A key for each item's sentence, the same whichever of its words is the derivative."""
    return letters_of(items.left + items.derivative + items.right)


def letters_of(texts: pd.Series) -> pd.Series:
    return texts.str.lower().str.replace(r"[\s!-/:-@\[-`{-~]+", "", regex=True)


def families_of(items: pd.DataFrame, language: PathLike | None = None) -> pd.Series:
    """A key for each item's base that the base's inflections share."""
    family = load_language(language).family
    return items.base.map({base: family(base) for base in items.base.unique()})


def split(
    items: pd.DataFrame, setting: str = "SPLIT", seed: int = 0, language: PathLike | None = None
) -> pd.DataFrame:
    """Add `part`: about 60% train, 20% dev and 20% test.

    SHARED assigns sentences to parts and SPLIT assigns word families. An item's part does not
    depend on which other items are there, so it is the same in every bin, kind and sample.

    >>> items = pd.DataFrame({"base": ["judge", "judged"]})
    >>> split(items, "SPLIT").part.nunique()
    1
    """
    if "part" in require(items):
        raise ValueError("the items are already split; drop their column `part` to split them anew")
    if str(setting).upper() not in SETTINGS:
        raise ValueError(f"setting is SHARED or SPLIT, not {setting!r}")
    shared = setting.upper() == "SHARED"
    items = require(items, *(["left", "derivative", "right"] if shared else ["base"]))
    draws = lottery(sentences_of(items) if shared else families_of(items, language), "split", int(seed))
    return items.assign(part=np.array(PARTS)[np.digitize(draws, [0.6, 0.8])])


def sample(items: pd.DataFrame, size: int | None, seed: int = 0, by_affix: bool = True) -> pd.DataFrame:
    """At most `size` items, spread evenly over derivatives and, `by_affix`, first over affixes.

    >>> items = pd.DataFrame({"derivative": ["redo", "retry", "undo"], "prefix": ["re", "re", "un"]})
    >>> sample(items.assign(suffix="", left="", right=""), 2).prefix.tolist()
    ['re', 'un']
    """
    if size is not None and not (isinstance(size, int | np.integer) and size > 0):
        raise ValueError(f"size is a number of items above 0, or None for all, not {size!r}")
    if size is None or len(items) <= size:
        return items
    items = require(items, "left", "derivative", "right", *["prefix", "suffix"] * by_affix)
    rows = items.reset_index(drop=True)
    rows = rows.iloc[np.argsort(lottery(rows.left + rows.derivative + rows.right, "sample", seed))]
    for group in [["derivative"], ["prefix", "suffix"]][: 1 + by_affix]:
        rows = rows.iloc[np.argsort(rows.groupby(group).cumcount().to_numpy(), kind="stable")]
    return items.iloc[np.sort(rows.index[:size])]


def without_sentences_of(held_out: pd.DataFrame, train: pd.DataFrame) -> pd.DataFrame:
    """A sentence can hold two derivatives, in different parts, or be the neighbour of another."""
    unseen = set(sentences_of(held_out))
    train = train[~sentences_of(train).isin(unseen)]
    sides = [side for side in ("previous", "next") if side in train]
    return train.assign(
        **{side: train[side].mask(letters_of(train[side]).isin(unseen), "") for side in sides}
    )
