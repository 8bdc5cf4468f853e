"""Turn a corpus into chunks of numbered tokens on disk.

Counting and cutting are then array operations, and Python sees each distinct token at most once.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import safetensors.numpy
import sentencex
import xxhash

from .. import store
from ..files import read_json, write_json
from ..progress import Bar
from ..words import load_language
from .cleaning import clean, is_foreign, read_posts
from .corpus import Record, check_columns, read_records

CHUNK = 8_000_000  # characters
MAX_TOKEN = 200  # characters
WORD = re.compile(r"[^\W\d_]+(?:['-][^\W\d_]+)*")
PUNCTUATION = "\"'.,;:!?()[]-"
NOT_TEXT = rf"^$|\d|@\w|(^|\W)[ur]/\w|\w\.(com|org|net|edu|gov)\b|^.{{{MAX_TOKEN}}}"


@dataclass(frozen=True)
class Reading:
    """How to read a corpus's records."""

    language: str | None
    prefixes: frozenset[str]  # in all their forms; a hyphen after one is dropped
    text_column: str | None
    keep: tuple[str, ...]
    bots: frozenset[str]


def tokenise_corpus(
    files: dict[Path, str], encoding: str, reading: Reading, perform: Callable[..., Iterator[Any]], work: Path
) -> tuple[list[Path], Counter[str]]:
    """The folders of all the chunks, and the funnel so far. An earlier attempt's chunks are kept."""
    ordered = sorted(files, key=lambda file: (file.name, files[file]))

    def chunks_of(index: int) -> list[Path]:
        size = read_json(work / f"{index}.json")["chunks"]
        return [store.folder_of(work, {"study": "chunk", "at": [index, n]}) for n in range(size)]

    def tasks(bar: Bar) -> Iterator[Callable[[], Path]]:
        for index, file in enumerate(ordered):
            if not ((work / f"{index}.json").exists() and all(map(store.is_whole, chunks_of(index)))):
                size, chunks = 0, in_chunks(read_records(file, encoding, reading.text_column))
                for size, records in enumerate(chunks, 1):
                    if size == 1:
                        check_columns(file, records, reading.text_column)
                    compute = partial(tokenise, records, file.name.partition(".")[0], reading)
                    yield partial(store.obtain, work, {"study": "chunk", "at": [index, size - 1]}, compute)
                write_json(work / f"{index}.json", {"chunks": size})
            bar.update(file.stat().st_size)

    with Bar("mining", sum(file.stat().st_size for file in files)) as bar:
        folders, funnel, columns = [], Counter[str](), set[str]()
        for done, _ in enumerate(perform(tasks(bar)), 1):
            bar.set_postfix_str(f"about {done * CHUNK / 1e6:,.0f} MB read", refresh=False)
            bar.update(0)
    for index, file in enumerate(ordered):
        reports = [read_json(folder / "read.json") for folder in chunks_of(index)]
        own = sum((Counter(report["funnel"]) for report in reports), Counter[str]())
        if own["posts"] == own["unreadable"] > 0:
            advice = "; JSON must have one object a line" if "json" in file.name.lower() else ""
            raise ValueError(f"none of the {own['posts']:,} records of {file} is readable text{advice}")
        folders += chunks_of(index)
        funnel += own
        columns.update(*(report["columns"] for report in reports))
    if not folders:
        advice = "; a treebank's text is read from its # text lines" * (".conll" in ordered[0].name)
        raise ValueError(f"the corpus is empty: {ordered[0]} holds 0 posts{advice}")
    if missing := [name for name in reading.keep if name.lower() not in columns]:
        raise ValueError(f"no column {missing[0]!r} to keep; there are {', '.join(sorted(columns))}")
    return folders, funnel


def in_chunks(records: Iterable[Record]) -> Iterator[list[Record]]:
    chunk: list[Record] = []
    size = 0
    for record in records:
        chunk.append(record)
        size += 50 + (len(record) if isinstance(record, str) else len(str(record)))
        if size >= CHUNK:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def tokenise(records: list[Record], source: str, reading: Reading, folder: Path, work: Path) -> None:
    """Clean the posts, and write them to `folder` as sentences of numbered tokens."""
    language, funnel = load_language(reading.language), Counter[str]()
    read = list(read_posts(records, reading.text_column, reading.bots, funnel))
    texts = clean([text for text, _ in read], funnel)
    kept = [i for i, t in enumerate(texts) if not (language.code and is_foreign(t, language.code))]
    funnel["other languages"] = len(texts) - len(kept)
    split = [sentencex.segment(language.code or "en", texts[i]) for i in kept]
    sentences = pa.array([sentence for post in split for sentence in post], pa.string())
    tokens = pc.ascii_split_whitespace(sentences)
    numbered = tokens.flatten().dictionary_encode()
    types, ids = numbered.dictionary, numbered.indices.to_numpy()

    is_junk = pc.match_substring_regex(types, NOT_TEXT).to_numpy(zero_copy_only=False)
    is_text = ~is_junk[ids]
    ids, starts = ids[is_text], np.append(0, is_text.cumsum())[tokens.offsets.to_numpy()]
    post_starts = np.cumsum([0, *map(len, split)])
    filled = np.diff(starts) > 0
    arrays = {
        "ids": ids,
        "starts": np.append(starts[:-1][filled], len(ids)),  # of each sentence, in ids
        "post": np.repeat(np.arange(len(kept)), np.diff(post_starts))[filled],
    }
    spelling = np.fromiter(
        map(xxhash.xxh3_64_intdigest, types.cast(pa.binary()).to_pylist()), np.uint64, len(types)
    )
    fields = [read[i][1] for i in kept]
    posts = {
        "_hash": hash_runs(spelling[ids], starts[post_starts]),
        "source": pa.array([str(f.get("subreddit") or source) for f in fields], pa.string()),
        **{name: as_text([f.get(name.lower()) for f in fields]) for name in reading.keep},
    }
    (folder / "tokens.safetensors").write_bytes(safetensors.numpy.save(arrays))
    pq.write_table(pa.table(posts), folder / "posts.parquet")
    write_plainly(pa.table({"token": types}), folder / "types.parquet")
    write_plainly(words_in(types, is_junk, reading.prefixes), folder / "words.parquet")
    columns = sorted({name for _, found in read for name in found})
    write_json(folder / "read.json", {"funnel": funnel, "columns": columns})


def hash_runs(values: np.ndarray, starts: np.ndarray) -> np.ndarray:
    runs = zip(starts[:-1].tolist(), starts[1:].tolist(), strict=True)
    return np.array([xxhash.xxh3_64_intdigest(values[a:b].data) for a, b in runs], np.uint64)


def as_text(values: list[object]) -> pa.Array:
    return pa.array([None if v is None or v == "" else str(v) for v in values], pa.string())


def write_plainly(table: pa.Table, path: Path) -> None:
    pq.write_table(table, path, use_dictionary=False, write_statistics=False)


def normalise(word: str, prefixes: frozenset[str]) -> str:
    """Lower case, without the hyphen after a prefix."""
    head, hyphen, rest = word.lower().partition("-")
    return head + rest if hyphen and head in prefixes else word.lower()


def words_in(types: pa.Array, junk: np.ndarray, prefixes: frozenset[str]) -> pa.Table:
    """A row for each word in each distinct token: "(Yes/no)" holds two."""
    cores = pc.ascii_trim(types, PUNCTUATION)
    simple = pc.utf8_is_alpha(cores).to_numpy(zero_copy_only=False)
    plain, others = np.flatnonzero(simple & ~junk), np.flatnonzero(~simple & ~junk)
    found = [WORD.findall(token) for token in types.take(others).to_pylist()]
    written = [word for words in found for word in words]
    joined = [normalise(word, prefixes) if "-" in word else word for word in written]
    cuts = [word.find("-") * (len(word) > len(j)) for word, j in zip(written, joined, strict=True)]
    words = pa.concat_arrays([cores.take(plain), pa.array(joined, pa.string())])
    return pa.table(
        {
            "type": np.append(plain, np.repeat(others, [len(words) for words in found])),
            "word": pc.utf8_lower(words),
            "titled": pc.utf8_is_title(words),
            "cut": np.append(np.zeros(len(plain), np.uint8), np.array(cuts, np.uint8)),  # of the hyphen
        }
    )
