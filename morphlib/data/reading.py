"""Find files and read them line by line or row by row, compressed or not, in bounded memory."""

import bz2
import csv
import glob
import gzip
import lzma
import os
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, repeat
from pathlib import Path
from typing import Any

import pandas as pd
from backports import zstd

from ..files import PathLike, as_path

MAX_LINE = 4_000_000  # characters
LONG_WINDOW = {zstd.DecompressionParameter.window_log_max: 31}  # as in `zstd --long=31`
OPENERS: dict[str, Callable[..., Any]] = {
    ".zst": partial(zstd.open, options=LONG_WINDOW),
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}
csv.field_size_limit(MAX_LINE)


def format_of(path: Path) -> str:
    """A file's extension under any compression: ".csv" for a.csv.gz, "" for RC_2019-01.zst."""
    inner = path.with_suffix("") if path.suffix.lower() in OPENERS else path
    return inner.suffix.lower()


def part_of(path: Path) -> str:
    """The part that a file's name gives (train, dev or test), or "" if it gives none."""
    found = re.search(r"(?<![a-z])(train|dev|test)(?![a-z])", path.name.lower())
    return found[1] if found else ""


def find_files(paths: PathLike | Sequence[PathLike], wanted: Callable[[Path], bool]) -> list[Path]:
    """The files named, and the `wanted` ones in the folders and globs named, each once."""
    found: set[Path] = set()
    if isinstance(paths, pd.DataFrame):
        raise ValueError("give a file, not a DataFrame: save it first, with to_parquet or to_csv")
    for given in paths if isinstance(paths, Iterable) and not isinstance(paths, str) else [paths]:
        if os.path.isfile(path := as_path(given)):
            found.add(path.resolve())
            continue
        roots = [str(path)] if os.path.isdir(path) else glob.glob(str(path), recursive=True)
        if not roots:
            raise FileNotFoundError(f"{given!s:.200} does not exist (looked from {Path.cwd()})")
        inside = [glob.glob(f"{glob.escape(root)}/**/*", recursive=True) for root in roots]
        files = {f.resolve() for f in map(Path, chain(roots, *inside)) if f.is_file() and wanted(f)}
        if not files:
            raise FileNotFoundError(f"{given} holds no file of a kind that can be read here")
        found |= files
    return sorted(found)


def read_lines(path: Path, encoding: str = "utf-8") -> Iterator[str | None]:
    """Each line with its newline, or None in place of a line past MAX_LINE."""
    try:
        with OPENERS.get(path.suffix.lower(), open)(path, "rt", encoding=encoding) as file:
            line = file.readline(MAX_LINE).removeprefix("\ufeff")
            while line:
                too_long = len(line) == MAX_LINE
                yield None if too_long else line
                while len(line) == MAX_LINE and not line.endswith("\n"):
                    line = file.readline(MAX_LINE)
                line = file.readline(MAX_LINE)
    except UnicodeError:
        raise ValueError(
            f"{path} is not {encoding} text: save it as UTF-8 or, unless it is a label sheet, "
            "name its encoding, as in encoding='cp1252' or 'utf-16'"
        ) from None
    except LookupError:
        raise ValueError(f"there is no encoding {encoding!r}; Windows's ANSI is usually cp1252") from None
    except (FileNotFoundError, PermissionError, IsADirectoryError):
        raise
    except (EOFError, OSError, zlib.error, lzma.LZMAError, zstd.ZstdError) as error:
        raise ValueError(f"{path} is cut short or damaged: {error}") from None


def read_whole_lines(path: Path, encoding: str = "utf-8") -> Iterator[str]:
    """The same for formats in which no line may be skipped."""
    for number, line in enumerate(read_lines(path, encoding), 1):
        if line is None:
            raise ValueError(f"{path}, line {number}: longer than {MAX_LINE:,} characters")
        yield line


def read_cells(path: Path, encoding: str = "utf-8") -> Iterator[list[str]]:
    """The lines of a format with tabs and no quoting, such as CoNLL-U, less a spreadsheet's quotes."""
    for line in read_whole_lines(path, encoding):
        cells = line.removesuffix("\n").split("\t")
        yield list(map(unquoted, cells)) if '"' in line else cells


def unquoted(cell: str) -> str:
    """A spreadsheet quotes only what holds a quote or a delimiter, so "word" stays as it is."""
    inner = cell[1:-1]
    wrapped = cell == f'"{inner}"' and '"' not in inner.replace('""', "")
    return inner.replace('""', '"') if wrapped and re.search('[",;]', inner) else cell


def read_rows(path: PathLike, encoding: str = "utf-8") -> Iterator[dict[str, str]]:
    """The rows of a CSV or TSV file as text, under lower-case column names."""
    path = Path(path)
    lines = read_whole_lines(path, encoding)
    first = next((line for line in lines if line.strip(" \n\t,;")), "")
    if hint := re.fullmatch(r"sep=(.)\s*", first):  # Excel's way to name the delimiter
        delimiter, first = hint[1], ""
    else:
        delimiter = max("\t,;" if format_of(path) in (".tsv", ".txt") else ",;\t", key=first.count)
    reader = csv.reader(chain([first], lines), delimiter=delimiter, strict=True)
    rows = (row for row in reader if any(cell.strip() for cell in row))
    try:
        header = [name.strip().lower() for name in next(rows, [])]
        if twice := {name for name in header if name and header.count(name) > 1}:
            raise csv.Error(f"more than one column is called {min(twice)}")
        header = header if any(header[1:]) else header[:1]  # a title, which a spreadsheet pads
        for row in rows:
            if any(cell.strip() for cell in row[len(header) :]):
                raise csv.Error("more cells than the first row, which must name the columns, under no title")
            cells = chain(row, repeat(""))
            yield {name: cell for name, cell in zip(header, cells, strict=False) if name}
    except csv.Error as error:
        raise ValueError(f"{path}, line {reader.line_num}: {error}") from None
