"""Check the segmenter: a sheet of analyses to label, read back as precision and as overrides."""

from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path

import pandas as pd

from ..files import PathLike, as_path
from ..words import Language, load_language
from .items import lottery
from .reading import TRUTH, read_table, save_sheet

ANSWERS = {"": None, **TRUTH}
FIELDS = ["derivative", "prefix", "base", "suffix", "correct", "correction"]


def write_sheet(derivatives: pd.DataFrame, path: PathLike, each: int = 10, seed: int = 0) -> None:
    """Write `each` derivatives of every affix to be labelled. An existing sheet is left alone."""
    if Path(path).exists():
        return
    single = derivatives[derivatives.kind != "PS"].drop_duplicates("derivative")
    shuffled = single.iloc[lottery(single.derivative, "sheet", seed).argsort()]
    sheet = shuffled.groupby(["prefix", "suffix"]).head(each).sort_values(["suffix", "prefix"])
    save_sheet(sheet.reindex(columns=FIELDS), path)


def read_sheet(path: PathLike) -> pd.DataFrame:
    """A sheet's rows, with `correct` as True, False or None."""
    sheet = read_table(path, optional=FIELDS)
    if "derivative" not in sheet or not {"correct", "correction"} & set(sheet):
        raise ValueError(f"{path} needs a column derivative, and correct or correction")
    for name in set(sheet) - set(FIELDS):
        if meant := get_close_matches(name, set(FIELDS) - set(sheet), n=1, cutoff=0.8):
            raise ValueError(f"{path} has a column {name}; did you mean {meant[0]}?")
    sheet = sheet.reindex(columns=FIELDS, fill_value="").map(lambda cell: cell.strip().lower())
    if wrong := set(sheet.correct) - set(ANSWERS):
        raise ValueError(f"{path}: correct is yes or no, not {min(wrong)!r}")
    return sheet.assign(correct=sheet.correct.map(ANSWERS))


def precision(path: PathLike) -> pd.DataFrame:
    """For each affix, the number of labelled analyses and the share of them that are correct."""
    labelled = read_sheet(path).dropna(subset="correct").astype({"correct": float})
    return labelled.groupby(["prefix", "suffix"]).correct.agg(labelled="size", precision="mean")


def read_overrides(path: PathLike, language: Language) -> dict[str, str]:
    """Corrections such as un+lock+able, and rows marked right. A word marked wrong is no derivative."""
    overrides = {}
    for row in read_sheet(path).itertuples():
        pieces = [row.prefix and f"{row.prefix}-", row.base, row.suffix and f"-{row.suffix}"]
        confirmed = "+".join(filter(None, pieces)) if row.base else ""
        if text := row.correction or {True: confirmed, False: row.derivative}.get(row.correct):
            overrides[row.derivative] = text
    try:
        language.corrected(overrides)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    return overrides


def correct(
    corrections: Mapping[str, str] | PathLike, language: Language | PathLike | None = None
) -> Language:
    """A language in which your own analyses, given as a dict or a label sheet, override the analyser's.

    >>> mine = correct({"business": "business", "gravy": "grave+y"})
    >>> mine.analyse("businesses").morphemes
    ('business', 's')
    """
    language = load_language(language)
    if not isinstance(corrections, Mapping):
        corrections = read_overrides(as_path(corrections), language)
    return language.corrected(corrections)
