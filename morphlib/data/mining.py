"""Mine a corpus for derivatives in their sentences, in parallel, resumably and out of core."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from ..files import PathLike, digest
from ..options import keywords, refuse_unknown
from ..versions import code_version
from ..words import choose_affixes
from . import queries
from .chunks import cut_items
from .corpus import Corpus
from .derivatives import Selection, find_derivatives
from .items import RESERVED
from .labels import read_overrides
from .mined import Mined
from .passes import Pass, Reader


@dataclass
class Miner(Reader):
    """A corpus and how to mine it; `mine` explains the options."""

    affixes: Sequence[str] | None = None
    screen: bool = True
    outermost: bool = False
    in_vocabulary: bool = False
    full_lexicon: bool = False
    overrides: PathLike | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if clash := [name for name in self.reading.keep if name.lower() in RESERVED]:
            raise ValueError(f"cannot keep {clash[0]!r}: morphlib makes a column of that name")
        prefixes, suffixes = choose_affixes(self.reading.language, self.affixes)
        language = self.reading.language.with_affixes(prefixes, suffixes)
        overrides = read_overrides(self.overrides, language) if self.overrides else {}
        flags = self.screen, self.outermost, self.in_vocabulary, self.full_lexicon
        self.selection = Selection(language, prefixes, suffixes, overrides, *flags)
        self.facts |= {
            "study": "mining",
            "selection": [digest(overrides), prefixes, suffixes, *flags],
            "code": code_version(Miner),
        }

    def run(self, out: PathLike, workers: int | None = None, executor: Executor | None = None) -> Mined:
        """Mine into the store at `out`, unless that has been done."""
        return Mined(self.obtain(out, workers, executor, self._mine))

    def _mine(self, read: Pass, result: Path) -> None:
        counts, items = result / "counts.parquet", result / "items.parquet"
        analyses = read.scratch / "words.parquet"
        shares = [(str(counts), part, read.workers, self.selection) for part in range(read.workers)]
        words = read.spread(find_derivatives, shares).to_arrow_table()
        attested = map(self.reading.language.is_attested, words["derivative"].to_pylist())
        pq.write_table(words.append_column("attested", pa.array(attested, pa.bool_())), analyses)
        rows = read.spread(cut_items, [(*chunk, analyses) for chunk in read.chunks])
        extra = ["base_suffix"] if self.outermost else []
        query = queries.items(read.db, rows, queries.scan(read.db, [analyses]), self.reading.keep, extra)
        query.write_parquet(str(items))
        found = len(queries.scan(read.db, [items]))
        if repeats := len(rows) - found:
            read.funnel.count("duplicate sentences", repeats, queries.commonest_sentence(rows))
        if not found:
            read.funnel.warn()
            raise ValueError(f"no derivative in a sentence of 10 to 100 words was found ({read.funnel})")


def mine(
    corpus: Corpus | pd.DataFrame = None,
    *,
    workers: int | None = None,
    out: PathLike | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Find the derivatives in a corpus: a row for each one in each sentence.

    corpus: files, folders, globs or a DataFrame; by default 25,000 IMDb reviews.
    workers: processes to use; by default one a core.
    out: a folder in which to keep the result, so that mining resumes and is done only once.
    keep: columns of the corpus to carry into the items.
    affixes: mine only these.
    text_column, encoding: how to read the files, where the defaults do not fit.
    markdown: whether the text is Markdown; by default only Reddit's posts and .md files are.
    numbers: leave tokens with digits in the sentences (the default).
    bots: authors to drop, besides AutoModerator.
    language: a file of affixes, bases and spelling rules, in place of English.
    screen: set aside likely typos, names and comparatives (the default).
    outermost: go by the outermost affix on any base (compulsive + ness).
    in_vocabulary: also mine words that are themselves bases (unhappy).
    full_lexicon: take bases from the whole lexicon, and not from BERT's vocabulary.
    overrides: a CSV of corrected analyses.

    >>> items = mine(affixes=["ity", "ness"])
    >>> sorted(set(items.suffix))
    ['ity', 'ness']
    """
    refuse_unknown(options, keywords(Miner, mine))
    miner = Miner(corpus, **options)
    if out:
        return miner.run(out, workers).items()
    with TemporaryDirectory() as scratch:
        return miner.run(scratch, workers).items()
