"""Find files and read them line by line or row by row, compressed or not, in bounded memory."""

import bz2
import csv
import glob
import gzip
import lzma
import os
import re
import warnings
import zlib
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from compression import zstd
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import pandas as pd

from ..files import PathLike, as_path, atomically

MAX_LINE = 4_000_000  # characters
LONG_WINDOW = {zstd.DecompressionParameter.window_log_max: 31}  # as in `zstd --long=31`
OPENERS: dict[str, Callable[..., Any]] = {
    ".zst": partial(zstd.open, options=LONG_WINDOW),
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}
TABLES = (".csv", ".tsv", ".xlsx", ".parquet")
TRUTH = dict.fromkeys(["yes", "y", "1", "true"], True) | dict.fromkeys(["no", "n", "0", "false"], False)
HEAD = 30  # rows, among which a header is looked for
NUMBER = r"-?(0|[1-9]\d{0,14})(\.\d+)?"  # as text that a number gives back: 1999, but not 007
csv.field_size_limit(MAX_LINE)


def uncompressed(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in OPENERS else path


def format_of(path: Path) -> str:
    """A file's extension under any compression: ".csv" for a.csv.gz, "" for RC_2019-01.zst."""
    return uncompressed(path).suffix.lower()


def part_of(path: Path) -> str:
    """The part that a file's name gives (train, dev or test), or "" if it gives none."""
    found = re.search(r"(?<![a-z])(train|dev|test)(?![a-z])", path.name.lower())
    return found[1] if found else ""


def find_files(
    paths: PathLike | Sequence[PathLike],
    wanted: Callable[[Path], bool],
    searched: Callable[[Path, list[str]], list[str]] = lambda folder, names: names,
) -> list[Path]:
    """The files named, and the `wanted` ones in the folders and globs named, each once.

    searched: chooses among the names in each folder. Hidden files are never among them.
    """

    def inside(folder: Path) -> Iterator[Path]:
        entries = {
            entry.name: entry for entry in os.scandir(folder) if not entry.name.startswith((".", "~$"))
        }
        for name in searched(folder, sorted(entries)):
            path = (folder / name).resolve() if entries[name].is_symlink() else folder / name
            if entries[name].is_file():
                yield path
            elif entries[name].is_dir() and not folder.is_relative_to(path):
                yield from inside(path)

    found: set[Path] = set()
    if isinstance(paths, pd.DataFrame):
        raise ValueError("give a file, not a DataFrame: save it first, with to_parquet or to_csv")
    for given in paths if isinstance(paths, Iterable) and not isinstance(paths, str) else [paths]:
        if os.path.isfile(path := as_path(given)):
            found.add(path.resolve())
            continue
        roots = [str(path)] if os.path.isdir(path) else glob.glob(str(path), recursive=True)
        if not roots:
            advice = "; texts themselves go in a DataFrame" if str(given).count(" ") > 3 else ""
            raise FileNotFoundError(f"{given!s:.200} does not exist (looked from {Path.cwd()}){advice}")
        places = (Path(root).resolve() for root in roots if os.path.exists(root))
        files = {file for place in places for file in (inside(place) if place.is_dir() else [place])}
        if not (files := set(filter(wanted, files))):
            raise FileNotFoundError(f"{given} holds no file of a kind that can be read here")
        found |= files
    return sorted(found, key=str)


def read_pieces(path: Path, encoding: str, longest: int) -> Iterator[str]:
    """Each line with its newline, a long line in pieces."""
    try:
        with OPENERS.get(path.suffix.lower(), open)(path, "rt", encoding=encoding) as file:
            while piece := file.readline(longest):
                yield piece.lstrip("\ufeff")  # files joined by cat have several
    except UnicodeError:
        raise ValueError(
            f"{path} is not {encoding} text: save it as UTF-8 (in Excel, as CSV UTF-8 or .xlsx). "
            "A corpus, items or stimuli may name another instead, as in encoding='cp1252' or 'utf-16'"
        ) from None
    except LookupError:
        raise ValueError(f"there is no encoding {encoding!r}; Windows's ANSI is usually cp1252") from None
    except FileNotFoundError, PermissionError, IsADirectoryError:
        raise
    except (EOFError, OSError, zlib.error, lzma.LZMAError, zstd.ZstdError) as error:
        raise ValueError(f"{path} is cut short or damaged: {error}") from None


def read_lines(path: Path, encoding: str = "utf-8") -> Iterator[str | None]:
    """Each line with its newline, or None in place of a line past MAX_LINE."""
    pieces = read_pieces(path, encoding, MAX_LINE)
    for piece in pieces:
        if len(piece) < MAX_LINE - 1 or piece.endswith("\n"):
            yield piece
        else:
            yield None
            next((rest for rest in pieces if rest.endswith("\n")), None)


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


def read_table(
    source: PathLike | pd.DataFrame,
    needed: Sequence[str] = (),
    optional: Sequence[str] = (),
    headerless: Sequence[str] = (),
    encoding: str = "utf-8",
) -> pd.DataFrame:
    """A frame, or a CSV, TSV, Excel or Parquet file, however a spreadsheet has left it.

    needed, optional: columns to find in any case. They come as text, under these names.
    headerless: the names of the first columns of a file that has no header.

    Other columns keep their names, and in a file are numbers if that loses nothing.

    >>> _ = Path("pairs.csv").write_text("My pairs\\n\\nWORD;Year\\nnull;1999\\n")
    >>> read_table("pairs.csv", needed=["word"]).to_dict("records")
    [{'word': 'null', 'Year': 1999}]
    """
    known, name = [*needed, *optional], "the table"
    if isinstance(source, pd.DataFrame):
        table = source.copy()
    elif format_of(path := as_path(source)) == ".parquet":
        table, name = pd.read_parquet(path), str(source)
    else:
        table, name = pd.DataFrame(read_rows(path, encoding, known, headerless)), str(source)
        for column in list(table):
            filled = table[column][table[column] != ""]
            if heading(column) in known:
                continue
            if filled.empty and re.fullmatch(r"column \d+", column):
                del table[column]
            elif len(filled) and filled.str.fullmatch(NUMBER).all():
                table[column] = pd.to_numeric(table[column])
    table.columns = [heading(column) if heading(column) in known else column for column in table]
    if table.columns.has_duplicates:
        raise ValueError(f"{name} has two columns called {table.columns[table.columns.duplicated()][0]}")
    if missing := [column for column in needed if column not in table]:
        raise ValueError(
            f"{name} lacks {', '.join(missing)}; it has {', '.join(map(str, table)) or 'no rows'}"
        )
    texts = {column: table[column].astype("string").fillna("") for column in known if column in table}
    return table.assign(**{column: text.astype(str) for column, text in texts.items()})


def save_sheet(sheet: pd.DataFrame, path: PathLike) -> None:
    """Write a table that a user will fill in, so that Excel opens it and `read_table` reads it back."""
    with atomically(path) as draft:
        if draft.suffix.lower() == ".xlsx":
            sheet.to_excel(draft, index=False)
        else:
            sheet.to_csv(draft, index=False, encoding="utf-8-sig")


def heading(cell: object) -> str:
    """A column's name without what typing adds: capitals, spaces, and the hyphen of an affix."""
    return str(cell).strip().strip("'-").lower()


def read_rows(
    path: PathLike, encoding: str = "utf-8", known: Collection[str] = (), headerless: Sequence[str] = ()
) -> Iterator[dict[str, str]]:
    """A table's rows as text, as a stream. A column with no name is called "column 1" and so on.

    The header is the row with the most `known` names, and any rows above it are titles. If no
    row has one, it is the first row of the full width, unless that row looks like data.
    """
    path = as_path(path)
    if format_of(path) in (".xls", ".ods", ".numbers"):
        raise ValueError(f"cannot read {path}: save it as .xlsx or CSV")
    rows = read_workbook(path, known) if format_of(path) == ".xlsx" else read_delimited(path, encoding, known)
    rows = (row for row in rows if any(map(str.strip, row)) and not re.fullmatch(r"```\w*", "".join(row)))
    if not (head := list(islice(rows, HEAD))):
        return
    top = find_header(head, known)
    header, named = head[top], names_in(head[top], known)
    if not named and (headerless or looks_like_data(header)):
        if top:
            warnings.warn(f"{path}: took {head[0][0]!r:.60} for a title", stacklevel=2)
        names = [*headerless[: len(header)], *[""] * (len(header) - len(headerless))]
        header = []
    else:
        names, top = [name.strip() for name in header], top + 1
    names = [name or f"column {place}" for place, name in enumerate(names, 1)]
    if (twice := Counter(map(heading, names)).most_common(1)[0])[1] > 1:
        raise ValueError(f"{path} has two columns called {twice[0]}")
    for row in chain(head[top:], rows):
        if any(map(str.strip, row[len(names) :])):
            raise ValueError(f"{path} has {len(names)} columns, and more cells in the row {row!s:.80}")
        if row != header or len(row) == 1:  # files joined by cat repeat their header
            yield dict(zip(names, row + [""] * len(names), strict=False))


def names_in(row: list[str], known: Collection[str]) -> int:
    return len({heading(cell) for cell in row} & set(known))


def find_header(head: list[list[str]], known: Collection[str]) -> int:
    """The place of the header among a table's first rows, or else of its first row of data."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in head]
    titles = next((place for place, cells in enumerate(filled) if cells > 1), 0)
    names = [names_in(row, known) for row in head]
    if not any(names[titles:]):
        return names.index(max(names)) if any(names) else titles
    return names.index(max(names[titles:]), titles)


def looks_like_data(row: list[str]) -> bool:
    """Headings are neither numbers nor sentences. A lone phrase is safer counted than lost."""
    if len(row) == 1 and " " in row[0].strip():
        return True
    return any(re.fullmatch(r"[\d\W]*\d\W*|.*\w[.!]\W*|(\S+\s+){5}.*", cell.strip(), re.S) for cell in row)


def read_delimited(path: Path, encoding: str, known: Collection[str]) -> Iterator[list[str]]:
    """The rows of a file whose cells are set apart by commas, semicolons or tabs."""
    head = list(islice(filter(str.strip, read_whole_lines(path, encoding)), 10 * HEAD))

    def fit(delimiter: str) -> tuple[int, bool, int]:
        """The known names that a delimiter reveals, whether it makes even rows, and how wide."""
        rows = list(csv.reader(head, delimiter=delimiter)) or [[]]
        names = max(names_in(row, known) for row in rows[:HEAD])
        widths = [len(row) for row in rows[find_header(rows[:HEAD], known) :]]
        even = widths.count(widths[0]) >= 0.8 * len(widths)
        return names, even or (delimiter == "\t" and widths[0] > 1), widths[0]

    hint = re.fullmatch(r'"?sep=(.)"?\s*', "".join(head[:1]))  # Excel's way to name the delimiter
    delimiter = hint[1] if hint else max("\t,;", key=fit)
    if not hint and format_of(path) != ".csv" and "\t" in "".join(head):
        delimiter = "\t"
    if delimiter == "\t" and not is_quoted(path, encoding):
        yield from islice(read_cells(path, encoding), bool(hint), None)
        return
    lines = read_whole_lines(path, encoding)
    spaced = any(  # as in "sentence, word"
        row[1:] and names_in(row, known) and all(cell.startswith(" ") for cell in row[1:])
        for row in csv.reader(head[:HEAD], delimiter=delimiter)
    )
    reader = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=spaced)
    try:
        yield from islice(reader, bool(hint), None)
    except csv.Error as error:
        raise ValueError(f"{path}, line {reader.line_num}: a quote is out of place ({error})") from None


def is_quoted(path: Path, encoding: str) -> bool:
    """Whether the quotes of a file with tabs wrap cells. If they are text, they would merge rows."""
    try:
        for row in csv.reader(read_whole_lines(path, encoding), delimiter="\t", strict=True):
            alone = len(row) == 1 and format_of(path) != ".csv"
            if any("\n" in cell and ("\t" in cell or alone) for cell in row):
                return False
    except csv.Error:
        return False
    return True


def read_workbook(path: Path, known: Collection[str]) -> Iterator[list[str]]:
    """The rows of the sheet with the most known names, or of the first that has any rows."""
    from openpyxl import load_workbook  # slow to import

    def rows_of(sheet: Any) -> Iterator[list[str]]:
        rows = (["" if cell is None else str(cell) for cell in row] for row in sheet.values)
        return (row for row in rows if any(row))

    try:
        book = load_workbook(path, data_only=True)
    except (BadZipFile, KeyError) as error:
        raise ValueError(f"{path} is damaged, or not an Excel workbook: {error}") from None
    heads = {sheet: head for sheet in book.worksheets if (head := list(islice(rows_of(sheet), HEAD)))}
    if heads:
        chosen = max(heads, key=lambda sheet: max(names_in(row, known) for row in heads[sheet]))
        if others := [sheet.title for sheet in heads if sheet is not chosen]:
            warnings.warn(f"{path}: read the sheet {chosen.title}, and not {', '.join(others)}", stacklevel=2)
        yield from rows_of(chosen)
