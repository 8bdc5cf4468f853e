"""The steps of mining that look at the whole corpus at once, which DuckDB does out of core."""

import glob
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd

from .items import COLUMNS

MEMORY = "1GB"
SHORTEST_COPY = 5  # tokens; people write a shorter post again without copying it


def connect(scratch: Path, threads: int) -> duckdb.DuckDBPyConnection:
    return duckdb.connect(config={"memory_limit": MEMORY, "threads": threads, "temp_directory": str(scratch)})


def scan(db: duckdb.DuckDBPyConnection, files: Iterable[Path | str]) -> Any:
    """The rows of Parquet files, whose paths DuckDB must read neither as patterns nor as columns."""
    return db.read_parquet([glob.escape(str(file)) for file in files], hive_partitioning=False)


def duplicate_posts(db: duckdb.DuckDBPyConnection, chunks: list[Path], keep: Sequence[str]) -> list[Any]:
    """For each chunk, its posts that repeat another.

    The copy that stays is the first by source and kept columns, so the order of files does not matter.
    """
    paths = [str(chunk / "posts.parquet") for chunk in chunks]
    query = f"""select _file, list(file_row_number) from (
        select _file, file_row_number from
            read_parquet(?, filename='_file', file_row_number=true, hive_partitioning=false)
        where _tokens >= {SHORTEST_COPY}
        qualify 1 < row_number() over
            (partition by _hash order by {names(["source", *keep])}, _file, file_row_number))
        group by _file"""
    found = db.execute(query, [list(map(glob.escape, paths))]).df()
    rows = dict(zip(found.iloc[:, 0], found.iloc[:, 1], strict=True))
    return [rows.get(path, []) for path in paths]


def word_totals(counts: Any) -> Any:
    """Capitals say less of a word that is also written with a hyphen and without them."""
    query = """with totals as (
            select word, sum(count) as count, sum(capitalised) as capitalised from counts group by word)
        select word, count::bigint as count,
            least(capitalised, count * sum(capitalised) over w // sum(count) over w)::bigint as capitalised
        from totals window w as (partition by replace(word, '-', '')) order by count desc, word"""
    return counts.query("counts", query)


def items(
    db: duckdb.DuckDBPyConnection, rows: Any, analyses: Any, keep: Sequence[str], extra: list[str]
) -> Any:
    """Drop repeated sentences, count the rest, and sort by bin so that one bin can be read alone."""
    db.register("rows", rows)
    db.register("analyses", analyses)
    columns = [names([*COLUMNS, *extra]), *(typed(rows, name) for name in keep)]
    return db.sql(f"""
        with distinct_rows as (
            select rows.*, analyses.* exclude (word) from rows join analyses on rows._word = analyses.word
            qualify 1 = row_number() over (
                partition by derivative, prefix, suffix, md5_number(lower("left" || '|' || "right"))
                order by {names(["source", *keep, "left", "right", "previous", "next", "_word"])})),
        counted as (
            select derivative, prefix, suffix, count(*) as frequency, least(8, length(bin(count(*)))) as bin
            from distinct_rows group by all)
        select {", ".join(columns)}
        from distinct_rows join counted using (derivative, prefix, suffix)
        order by bin""")


def groups(posts: Any, by: Sequence[str]) -> pd.DataFrame:
    """The values that some columns take together, as text but in the order of their types."""
    if not by:
        return pd.DataFrame(index=range(1))
    order = ", ".join(f"try_cast({names([name])} as double), {names([name])}" for name in by)
    return posts.project(names(by)).distinct().order(order).df().astype("str")


def group_totals(counts: Any) -> pd.DataFrame:
    """Each group's numbers of words and of hapaxes."""
    totals = "_group, sum(n)::bigint as _words, count_if(n = 1)::bigint as _hapaxes"
    return counts.aggregate("_group, word, sum(count) as n").aggregate(totals).df().set_index("_group")


def commonest_sentence(rows: Any) -> str:
    sentences = rows.aggregate("""count(*) as n, "left" || _word || "right" as sentence""")
    return sentences.order("n desc, sentence").limit(1).fetchall()[0][1]


def names(columns: Sequence[str]) -> str:
    return ", ".join('"' + name.replace('"', '""') + '"' for name in columns)


def typed(rows: Any, name: str) -> str:
    """SQL for a kept column: as numbers if that loses nothing (1999, but not 007), else as text."""
    column = names([name])
    for kind in ("bigint", "double"):
        plain = rf"regexp_full_match({column}, '-?(0|[1-9]\d{{0,14}})(\.\d+){{0,{int(kind == 'double')}}}')"
        if rows.aggregate(f"bool_and({plain})").fetchall()[0][0]:
            return f"{column}::{kind} as {column}"
    return column
