"""Turn a corpus into chunks of numbered tokens on disk.

Counting and cutting are then array operations, and Python sees each distinct token at most once.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import safetensors.numpy
import xxhash

from ..files import write_json
from ..words import Language
from .cleaning import clean, is_foreign
from .corpus import Record, fields_of, text_field
from .funnel import Funnel
from .reading import format_of, uncompressed
from .sentences import split_sentences

MAX_TOKEN = 200  # characters
LETTER = r"[^\W_¹²³⁰⁴-⁹]"  # or digit
FOOTNOTED = r"[^\W\d_¹²³⁰⁴-⁹]{7,}(?=\d\d?\b)"  # chewiness1
WORD = re.compile(rf"{FOOTNOTED}|{LETTER}+(?:(?:['-]|(?<=\d)[.,:](?=\d)){LETTER}+)*")  # non-toxic, 7:30ish
PUNCTUATION = "\"'.,;:!?()[]-"
ADDRESS = rf"(^|\W)@[\pL_]|\w@\w+\.\pL|\w\.(com|org|net|edu|gov)\b|^.{{{MAX_TOKEN}}}"
DELETED = ("[deleted]", "[removed]")

Records = list[tuple[Path, list[Record]]]  # of each file


@dataclass(frozen=True)
class Reading:
    """How to read a corpus's records."""

    language: Language
    text_column: str | None
    keep: tuple[str, ...]
    bots: frozenset[str]
    markdown: bool | None
    numbers: bool
    root: Path  # the folder that holds all the files
    same_names: bool  # some files in different folders have one name, so a source is a path


@dataclass
class Post:
    text: str
    markdown: bool
    fields: dict[str, Any]


def read_posts(records: Records, reading: Reading, funnel: Funnel) -> Iterator[Post]:
    """The posts that somebody wrote. Each has the fields `source`, `file` and `folder`."""
    for file, own in records:
        path = file.relative_to(reading.root)
        place = {
            "file": path.as_posix(),
            "folder": path.parent.as_posix() if path.parent.name else file.parent.name,
        }
        bare = uncompressed(path).with_suffix("")
        stem = bare.as_posix() if reading.same_names else bare.name
        is_markdown = format_of(file) == ".md"
        funnel.count("posts", len(own))
        for record in own:
            fields = fields_of(record)
            field = text_field(fields, reading.text_column)
            text = fields.get(field or "")
            if field == "selftext" and isinstance(title := fields.get("title"), str):
                text = f"{title}\n\n{'' if text in DELETED else text or ''}"
            if not isinstance(text, str) or "\0" in text:
                funnel.count("unreadable", example=f"{file.name}: {record!s:.80}")
            elif not text or text.strip() in DELETED:
                funnel.count("deleted", example=text or f"an empty {field}")
            elif str(fields.get("author")).lower() in reading.bots:
                funnel.count("bots", example=text)
            else:
                reddit = "subreddit" in fields or (field in ("body", "selftext") and isinstance(record, str))
                markdown = (is_markdown or reddit) if reading.markdown is None else reading.markdown
                source = fields.get("source") or fields.get("subreddit") or stem
                document = place["file"] if "_prose" in fields else None
                yield Post(text, markdown, place | fields | {"source": source, "_document": document})


def tokenise(records: Records, reading: Reading, folder: Path, work: Path) -> None:
    """Clean the posts, and write them to `folder` as sentences of numbered tokens."""
    code, funnel = reading.language.code.partition("-")[0], Funnel()
    read = list(read_posts(records, reading, funnel))
    cleaned = clean([p.text for p in read], [p.markdown for p in read], reading.language.is_attested, funnel)
    texts, fields = [], []
    for text, post in zip(cleaned, read, strict=True):
        if code and is_foreign(text, code):
            funnel.count("other languages", example=text)
        else:
            texts.append(text)
            fields.append(post.fields)
    sentences, lengths = split_sentences(texts, code or "en")
    tokens = pc.ascii_split_whitespace(sentences)
    numbered = tokens.flatten().dictionary_encode()
    types, ids = numbered.dictionary, numbered.indices.to_numpy()

    is_junk = junk_among(types, np.bincount(ids, minlength=len(types)), reading.numbers, funnel)
    is_text = ~is_junk[ids]
    ids, starts = ids[is_text], np.append(0, is_text.cumsum())[tokens.offsets.to_numpy()]
    filled = np.diff(starts) > 0
    arrays = {
        "ids": ids,
        "starts": np.append(starts[:-1][filled], len(ids)),  # of each sentence, in ids
        "post": np.repeat(np.arange(len(texts)), lengths)[filled],
    }
    spelling = np.fromiter(
        map(xxhash.xxh3_64_intdigest, types.cast(pa.binary()).to_pylist()), np.uint64, len(types)
    )
    post_starts = starts[np.cumsum([0, *lengths])]
    posts = {
        "_hash": hash_runs(spelling[ids], post_starts),
        "_tokens": np.diff(post_starts),
        **{
            name: as_text([f.get(name.lower()) for f in fields])
            for name in ("_document", "source", *reading.keep)
        },
    }
    (folder / "tokens.safetensors").write_bytes(safetensors.numpy.save(arrays))
    pq.write_table(pa.table(posts), folder / "posts.parquet")
    write_plainly(pa.table({"token": types}), folder / "types.parquet")
    write_plainly(words_in(types, is_junk), folder / "words.parquet")
    write_json(folder / "columns.json", {"names": sorted({name for post in read for name in post.fields})})
    funnel.save(folder)


def junk_among(types: pa.Array, counts: np.ndarray, numbers: bool, funnel: Funnel) -> np.ndarray:
    """Which distinct tokens are to be removed."""
    junk = pc.equal(types, "").to_numpy(zero_copy_only=False)
    funnel.count("tokens", counts[~junk].sum())
    for name, pattern in ({"addresses": ADDRESS} | ({} if numbers else {"numbers": r"\d"})).items():
        found = pc.match_substring_regex(types, pattern).to_numpy(zero_copy_only=False) & ~junk
        if found.any():
            funnel.count(name, counts[found].sum(), types[int(found.argmax())])
        junk = junk | found
    return junk


def hash_runs(values: np.ndarray, starts: np.ndarray) -> np.ndarray:
    runs = zip(starts[:-1].tolist(), starts[1:].tolist(), strict=True)
    return np.array([xxhash.xxh3_64_intdigest(values[a:b].data) for a, b in runs], np.uint64)


def as_text(values: list[object]) -> pa.Array:
    return pa.array([None if value is None else str(value).strip() or None for value in values], pa.string())


def write_plainly(table: pa.Table, path: Path) -> None:
    pq.write_table(table, path, use_dictionary=False, write_statistics=False)


def words_in(types: pa.Array, junk: np.ndarray) -> pa.Table:
    """A row for each word in each distinct token: "(Yes/no)" holds two, and "$40" none."""
    cores = pc.ascii_trim(types, PUNCTUATION)
    simple = pc.utf8_is_alpha(cores).to_numpy(zero_copy_only=False)
    plain, others = np.flatnonzero(simple & ~junk), np.flatnonzero(~simple & ~junk)
    found = [WORD.findall(token) for token in types.take(others).to_pylist()]
    words = pa.concat_arrays(
        [cores.take(plain), pa.array([w for words in found for w in words], pa.string())]
    )
    places = [place for words in found for place in range(len(words))]
    table = {
        "type": np.append(plain, np.repeat(others, list(map(len, found)))),
        "place": np.append(np.zeros_like(plain), places).astype("uint8"),
        "word": pc.utf8_lower(words),
        "titled": pc.match_substring_regex(words, r"^\p{Lu}\P{Lu}*$|^\p{Lu}\p{Ll}+(-\p{Lu}\p{Ll}+)+$"),
    }
    return pa.table(table).filter(pc.match_substring_regex(words, r"\pL"))
