"""Read items that were made elsewhere: DagoBERT's files, Vylomova et al.'s, CSV and Parquet."""

import re
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from ..files import PathLike
from ..words import Language, load_language
from .items import COLUMNS, PARTS, kind_of
from .reading import TABLES, TRUTH, find_files, format_of, part_of, read_table, read_whole_lines

NEEDED = ("derivative", "base", "left", "right")


def read_items(
    paths: PathLike | Sequence[PathLike], encoding: str = "utf-8", language: PathLike | None = None
) -> pd.DataFrame:
    """Read items from files, folders or globs. A published file's name gives its part and bin.

    >>> _ = Path("sents_02_dev.txt").write_text("cars|||unwearable|||wear||||||it is ___ .|||")
    >>> read_items("sents_02_dev.txt")[["prefix", "suffix", "part", "bin"]].values.tolist()
    [['un', 'able', 'dev', 2]]
    """
    files = item_files(paths)
    if len({"_split" in file.name for file in files if file.name.startswith("sents_")}) > 1:
        raise ValueError("these files mix SHARED and SPLIT (*_split.txt); read one setting at a time")
    frames = [complete(read_file(file, encoding), file, load_language(language)) for file in files]
    items = pd.concat(frames, ignore_index=True)
    frequency = items.groupby("derivative").derivative.transform("size")
    items["frequency"] = items.get("frequency", frequency).fillna(frequency).astype(int)
    bins = np.minimum(8, np.log2(items.frequency).astype(int) + 1)
    items["bin"] = items.get("bin", bins).fillna(bins).astype(int)
    return items[[*COLUMNS, *(name for name in items if name not in COLUMNS)]]


def item_files(paths: PathLike | Sequence[PathLike], setting: str | None = None) -> list[Path]:
    """The files of items; of DagoBERT's, only those of one setting if it is given."""
    files = find_files(paths, lambda file: format_of(file) in (".txt", *TABLES))
    other = [f for f in files if f.name.startswith("sents_") and ("_split" in f.name) != (setting == "SPLIT")]
    if setting and other == files:
        raise ValueError(f"there are no files for {setting} in {paths}; SPLIT's end in _split.txt")
    return [file for file in files if not setting or file not in other]


def read_file(path: Path, encoding: str) -> pd.DataFrame:
    if format_of(path) in TABLES or not any("|||" in line for line in read_whole_lines(path, encoding)):
        return read_table(path, NEEDED, [*COLUMNS, "part"], encoding=encoding)
    rows = []
    for number, line in enumerate(read_whole_lines(path, encoding), 1):
        try:
            rows += [parse_line([cell.strip() for cell in line.split("|||")])] if line.strip() else []
        except ValueError as error:
            raise ValueError(f"{path}, line {number}: {error}") from None
    named: dict[str, str | int] = {}
    if part := part_of(path):
        named["part"] = part
    if lowest := re.match(r"sents_(\d\d)_", path.name):
        named["bin"] = int(lowest[1]).bit_length()
    return pd.DataFrame(rows).assign(**named)


def parse_line(cells: list[str]) -> dict[str, str | None]:
    if len(cells) == 7 and cells[0].startswith("{"):
        base, _, form = ("".join(cell.strip("{}").split()) for cell in cells[:3])
        left, right = cells[5].removeprefix("<s>").strip(), cells[6].removesuffix("</s>").strip()
        affixes = {"prefix": "", "suffix": cells[4].rpartition("+")[2], "pos": cells[3]}
        return {"derivative": form, "base": base, "left": f"{left} ", "right": f" {right}", **affixes}
    if len(cells) != 6:
        raise ValueError(f"{len(cells)} fields between |||, not DagoBERT's 6 or Vylomova et al.'s 7")
    source, derivative, base, previous, sentence, following = cells
    sides = re.split(r"(?<!_)___(?!_)", sentence)
    if len(sides) == 1:
        raise ValueError("the sentence has no blank (___)")
    contexts = sides if len(sides) == 2 else [None, None]  # several blanks: counted as unclear
    values = (derivative, base, *contexts, previous, following, source)
    return dict(zip((*NEEDED, "previous", "next", "source"), values, strict=True))


def complete(items: pd.DataFrame, path: Path, language: Language) -> pd.DataFrame:
    """Check a file's rows, and fill in the columns that follow from the others."""
    for name in {"derivative", "base", "prefix", "suffix", "part"} & set(items):
        items[name] = items[name].fillna("").str.strip().str.lower()
    if "prefix" not in items and "suffix" not in items:
        pairs = list(zip(items.derivative, items.base, strict=True))
        affixes = {pair: recover(*pair, language) for pair in set(pairs)}
        items[["prefix", "suffix"]] = [affixes[pair] for pair in pairs]
    blank = {"prefix": "", "suffix": "", "previous": "", "next": "", "source": path.name.split(".")[0]}
    items = items.assign(**{name: value for name, value in blank.items() if name not in items})
    items["kind"] = list(map(kind_of, items.prefix, items.suffix, strict=True))
    for name in {"frequency", "bin"} & set(items):
        numbers = pd.to_numeric(items[name], errors="coerce")
        if len(wrong := items[name][~numbers.between(1, 8 if name == "bin" else 1e12)]):
            raise ValueError(f"{path}: {wrong.iloc[0]!r} is not a {name}")
        items[name] = numbers
    given = items.get("attested", pd.Series("", items.index)).str.strip().str.lower()
    if unknown := set(given) - {"", *TRUTH}:
        raise ValueError(f"{path}: attested is true or false, not {min(unknown)!r}")
    known = {word: language.is_attested(word) for word in items.derivative[given == ""].unique()}
    items["attested"] = np.where(given == "", items.derivative.map(known), given.map(TRUTH)).astype(bool)
    if unknown := set(items.get("part", ())) - set(PARTS):
        raise ValueError(f"{path}: part is train, dev or test, not {min(unknown)!r}")
    clear = (items.kind != "") & (items.base != "") & items.left.notna() & items.right.notna()
    if not clear.all():
        count, first = (~clear).sum(), items.derivative[~clear].iloc[0]
        warnings.warn(
            f"{path}: skipped {count:,} rows with an unclear affix or blank, such as {first!r}", stacklevel=3
        )
    return items[clear]


def recover(derivative: str, base: str, language: Language) -> tuple[str, str]:
    found = language.recover(derivative, base)
    if not found or len(found.prefixes) > 1 or len(found.suffixes) > 1:
        return "", ""
    return "".join(found.prefixes), "".join(found.suffixes)
