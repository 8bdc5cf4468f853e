"""A corpus kept as numbered tokens, in which any word can be found again with its group and its sentence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from ..files import PathLike
from ..versions import code_version
from . import queries
from .chunks import Chunk
from .funnel import Funnel
from .passes import Pass, Reader
from .tokenising import write_plainly


@dataclass
class Indexer(Reader):
    """by: the columns that make a group. document: a column that names the text or author of each post."""

    by: Sequence[str] = ()
    document: str | None = None
    repeats: bool = False

    def __post_init__(self) -> None:
        self.by = list(dict.fromkeys([self.by] if isinstance(self.by, str) else self.by or ()))
        self.keep = list(dict.fromkeys(filter(None, [*self.by, self.document])))
        super().__post_init__()
        groups = [self.by, self.document, self.repeats]
        self.facts |= {"study": "index", "groups": groups, "code": code_version(Indexer)}

    def run(self, out: PathLike, workers: int | None = None) -> Index:
        return Index(self.obtain(out, workers, None, self._index))

    def _index(self, read: Pass, result: Path) -> None:
        posts = queries.scan(read.db, [folder / "posts.parquet" for folder, _ in read.chunks])
        labels = queries.groups(posts, self.by)
        jobs = [
            (*chunk, labels, self.document, result / "chunks" / f"{number:06}")
            for number, chunk in enumerate(read.chunks)
        ]
        totals = queries.group_totals(read.spread(keep_chunk, jobs)).reindex(labels.index, fill_value=0)
        if self.by:
            typed = ", ".join(queries.typed(posts, name) for name in self.by)
            totals = read.db.from_df(labels.astype("string")).project(typed).df().join(totals)
        totals.to_parquet(result / "groups.parquet")


def keep_chunk(
    folder: Path,
    duplicates: Sequence[int],
    labels: pd.DataFrame,
    document: str | None,
    home: Path,
    output: Path,
) -> Funnel:
    """Move a chunk to its home with each post's group and document, and count each group's words."""
    chunk = Chunk(folder, duplicates)
    posts = chunk.posts.to_pandas()
    group = np.zeros(len(posts), np.int32)
    if len(labels.columns):
        group[:] = posts[labels.columns].merge(labels.reset_index(names="_group"), how="left")["_group"]
    group[np.asarray(duplicates, int)] = -1
    names = posts[document or "_document"]
    documents = np.where(names.isna(), posts["_hash"], pd.util.hash_array(names.to_numpy(object)))

    size = max(1, len(chunk.types))
    groups = np.repeat(group[chunk.post], np.diff(chunk.starts)).astype(np.int64)
    pairs, count = np.unique(groups * size + chunk.ids, return_counts=True)
    spellings = pd.util.hash_array(chunk.words["word"].to_numpy())
    words = pd.DataFrame({"type": chunk.words["type"].to_numpy(), "word": spellings})
    counted = pd.DataFrame({"_group": pairs // size, "type": pairs % size, "count": count}).merge(words)
    write_plainly(pa.Table.from_pandas(counted.drop(columns="type")), output)

    home.mkdir(parents=True)
    for name in "tokens.safetensors", "words.parquet", "types.parquet":
        (folder / name).rename(home / name)
    pq.write_table(pa.table({"group": group, "document": documents}), home / "posts.parquet")
    return Funnel()


@dataclass(frozen=True)
class Index:
    """An indexed corpus on disk. Groups are known by their row in `groups`."""

    folder: Path

    @cached_property
    def groups(self) -> pd.DataFrame:
        """Each group's columns, then its number of `_words` and `_hapaxes`."""
        return pd.read_parquet(self.folder / "groups.parquet", partitioning=None)

    @property
    def labels(self) -> pd.DataFrame:
        return self.groups.drop(columns=["_words", "_hapaxes"])

    def counts(self) -> pd.DataFrame:
        """Every word's `count`, and how often it is `capitalised` inside a sentence."""
        return pd.read_parquet(self.folder / "counts.parquet", partitioning=None)

    def funnel(self) -> pd.DataFrame:
        return Funnel.load(self.folder).table()

    def occurrences(self, words: Sequence[str]) -> pd.DataFrame:
        """A row for each occurrence of the words, with its `group`, `document` and `position`."""
        found, start = [], 0
        for chunk, hits in self._search(words):
            word = pd.Categorical(hits.word, words)
            found.append(hits[["group", "document"]].assign(word=word, position=start + hits.position))
            start += len(chunk.ids)
        return pd.concat(found, ignore_index=True)

    def sentences(self, words: Sequence[str], groups: Sequence[int], most: int | None) -> pd.DataFrame:
        """The first `most` occurrences of each word in some groups, with `left`, `written` and `right`."""
        found, shown = [], pd.Series(0, words)
        for chunk, hits in self._search(words):
            hits = hits[hits.group.isin(groups)]
            if most:
                hits = hits[hits.groupby("word").cumcount() + shown[hits.word].to_numpy() < most]
                shown = shown.add(hits.word.value_counts(), fill_value=0)
            contexts = pa.table(chunk.contexts(hits)).to_pandas()
            found.append(contexts.assign(word=hits.word.to_numpy(), group=hits.group.to_numpy()))
        return pd.concat(found, ignore_index=True)

    def _search(self, words: Sequence[str]) -> Iterator[tuple[Chunk, pd.DataFrame]]:
        wanted = pa.array(words, pa.string())
        for folder in sorted((self.folder / "chunks").iterdir()):
            chunk = Chunk(folder)
            hits = chunk.find(wanted)
            hits = hits.join(chunk.posts.take(chunk.post[hits.sentence]).to_pandas())
            yield chunk, hits[hits.group >= 0]
