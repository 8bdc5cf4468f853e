"""Count the words of a tokenised chunk, and cut items from it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import safetensors.numpy

from .cleaning import GAP
from .funnel import Funnel
from .tokenising import WORD, write_plainly

MIN_WORDS, MAX_WORDS = 10, 100


class Chunk:
    """A tokenised chunk, less the posts that duplicate others."""

    def __init__(self, folder: Path, duplicates: Sequence[int] = ()) -> None:
        arrays = safetensors.numpy.load_file(folder / "tokens.safetensors")
        lengths, kept = np.diff(arrays["starts"]), ~np.isin(arrays["post"], duplicates)
        self.ids, self.post = arrays["ids"][np.repeat(kept, lengths)], arrays["post"][kept]
        self.starts = np.append(0, lengths[kept].cumsum())
        self.words, types, self.posts = (
            pq.ParquetFile(folder / f"{name}.parquet").read() for name in ("words", "types", "posts")
        )
        self.types = types["token"].combine_chunks()

    def find(self, words: pa.Array) -> pd.DataFrame:
        """A row for each occurrence of these words, with its token's `position`, and its `sentence`."""
        present = self.words.filter(pc.is_in(self.words["word"], words)).drop_columns("titled").to_pandas()
        position = np.flatnonzero(np.isin(self.ids, present.type, kind="table"))
        hits = pd.DataFrame({"position": position, "type": self.ids[position]}).merge(present)
        return hits.assign(sentence=np.searchsorted(self.starts, hits.position, side="right") - 1)

    def contexts(self, hits: pd.DataFrame) -> dict[str, pa.Array]:
        """Each occurrence as it is written, and the rest of its sentence."""
        tokens = self.types.take(hits.type.to_numpy()).to_pylist()
        found = [list(WORD.finditer(token))[place] for token, place in zip(tokens, hits.place, strict=True)]
        before = pa.array([f" {word.string[: word.start()]}" for word in found], pa.string())
        after = pa.array([f"{word.string[word.end() :]} " for word in found], pa.string())
        at, sentence = hits.position.to_numpy(), hits.sentence.to_numpy()
        left = pc.binary_join_element_wise(self.text(self.starts[sentence], at), before, "")
        right = pc.binary_join_element_wise(after, self.text(at + 1, self.starts[sentence + 1]), "")
        return {
            "left": pc.ascii_ltrim_whitespace(left),
            "written": pa.array([word[0] for word in found], pa.string()),
            "right": pc.ascii_rtrim_whitespace(right),
        }

    def per_sentence(self, values: np.ndarray) -> np.ndarray:
        """Each sentence's sum of a value that each distinct token has."""
        return np.diff(np.append(0, values[self.ids].cumsum())[self.starts])

    def lengths(self) -> np.ndarray:
        """The number of words in each sentence."""
        return self.per_sentence(np.bincount(self.words["type"].to_numpy(), minlength=len(self.types)))

    def sentence(self, number: int | np.integer) -> str:
        return " ".join(self.types.take(self.ids[self.starts[number] : self.starts[number + 1]]).to_pylist())

    def text(self, starts: np.ndarray, ends: np.ndarray) -> pa.Array:
        """The tokens from each start to its end, joined by spaces."""
        offsets = np.append(0, (ends - starts).cumsum())
        positions = np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], ends - starts)
        return pc.binary_join(pa.ListArray.from_arrays(offsets, self.types.take(self.ids[positions])), " ")

    def neighbour(self, sentence: np.ndarray, step: int) -> pa.Array:
        """The sentence before or after each one, if its post has it."""
        other = np.clip(sentence + step, 0, len(self.post) - 1)
        exists = (other != sentence) & (self.post[other] == self.post[sentence])
        return self.text(self.starts[other], self.starts[other + exists])


def count_words(folder: Path, duplicates: Sequence[int], output: Path) -> Funnel:
    """Count each word, and how often it is capitalised inside a sentence, as names are."""
    chunk, funnel = Chunk(folder, duplicates), Funnel()
    types, size = chunk.words["type"].to_numpy(), len(chunk.types)
    count = np.bincount(chunk.ids, minlength=size)[types]
    inside = count - np.bincount(chunk.ids[chunk.starts[:-1]], minlength=size)[types]
    named = inside * chunk.words["titled"].to_numpy()
    table = pa.table({"word": chunk.words["word"], "count": count, "capitalised": named})
    write_plainly(table.filter(count > 0), output)
    if len(duplicates):
        whole = Chunk(folder)
        repeated = np.flatnonzero(np.isin(whole.post, duplicates))
        funnel.count("duplicate posts", len(duplicates), whole.sentence(repeated[0]) if len(repeated) else "")
    return funnel


def cut_items(folder: Path, duplicates: Sequence[int], analyses: Path, output: Path) -> Funnel:
    """Write a row for each derivative that stands once in a whole sentence of the right length."""
    chunk, funnel = Chunk(folder, duplicates), Funnel()
    wanted = pq.ParquetFile(analyses).read(["word", "derivative"])
    hits = chunk.find(wanted["word"]).merge(wanted.to_pandas())
    length = chunk.lengths()[hits.sentence]
    gaps = chunk.per_sentence(pc.match_substring(chunk.types, GAP).to_numpy(zero_copy_only=False))
    filters = {
        "wrong length": (length < MIN_WORDS) | (length > MAX_WORDS),
        "gaps": gaps[hits.sentence] > 0,
        "twice in a sentence": hits.duplicated(["sentence", "derivative"], keep=False).to_numpy(),
    }
    kept = np.ones(len(hits), bool)
    for name, fails in filters.items():
        if len(failed := hits.sentence[kept & fails]):
            funnel.count(name, len(failed), chunk.sentence(failed.iloc[0]))
        kept &= ~fails
    hits = hits[kept]
    contexts, sentence = chunk.contexts(hits), hits.sentence.to_numpy()
    posts = chunk.posts.drop_columns(["_hash", "_tokens", "_document"]).take(chunk.post[sentence])
    rows = {
        "_word": pa.array(hits.word.tolist(), pa.string()),
        "left": contexts["left"],
        "right": contexts["right"],
        "previous": chunk.neighbour(sentence, -1),
        "next": chunk.neighbour(sentence, +1),
    }
    write_plainly(pa.table(rows | dict(zip(posts.column_names, posts.columns, strict=True))), output)
    return funnel
