"""Mine a corpus for derivatives in their sentences, in parallel, resumably and out of core."""

import shutil
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from operator import call
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import loky
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from .. import store
from ..files import PathLike, code_version, digest, lasting_fingerprint, read_json, write_json
from ..options import keywords, refuse_unknown
from ..words import choose_affixes, load_language
from . import queries
from .chunks import count_words, cut_items
from .corpus import Corpus, corpus_files
from .derivatives import Selection, find_derivatives
from .items import RESERVED
from .labels import read_overrides
from .mined import Mined
from .tokenising import CHUNK, Reading, tokenise_corpus

BOTS = ("automoderator",)


@dataclass
class Miner:
    """A corpus and how to mine it; `mine` explains the options."""

    corpus: Corpus = None
    keep: Sequence[str] = ()
    affixes: Sequence[str] | None = None
    text_column: str | None = None
    encoding: str = "utf-8"
    bots: Sequence[str] = ()
    language: PathLike | None = None
    screen: bool = True
    outermost: bool = False
    in_vocabulary: bool = False
    overrides: PathLike | None = None
    files: dict[Path, str] = field(init=False, repr=False)

    def __post_init__(self) -> None:
        keep, bots = ([x] if isinstance(x, str) else x or () for x in (self.keep, self.bots))
        if clash := [name for name in keep if name.lower() in RESERVED]:
            raise ValueError(f"cannot keep {clash[0]!r}: morphlib makes a column of that name")
        language_file = str(Path(self.language).resolve()) if self.language else None
        language = load_language(language_file)
        authors = frozenset(name.lower() for name in (*BOTS, *bots))
        prefixes, suffixes = choose_affixes(language, self.affixes)
        language = language.with_affixes(prefixes, suffixes)
        forms = frozenset(form for prefix in language.prefixes for form in language.forms(prefix))
        self.reading = Reading(language_file, forms, self.text_column, tuple(keep), authors)
        overrides = read_overrides(self.overrides, language) if self.overrides else {}
        flags = self.screen, self.outermost, self.in_vocabulary
        self.selection = Selection(language_file, prefixes, suffixes, overrides, *flags)
        self.files = {file: lasting_fingerprint(file) for file in corpus_files(self.corpus)}
        self.facts: store.Facts = {
            "study": "mining",
            "files": sorted([file.name, content] for file, content in self.files.items()),
            "reading": [self.text_column, self.encoding, list(keep), sorted(authors)],
            "selection": [digest(language.source, overrides), prefixes, suffixes, *flags],
            "code": code_version("words", "data"),
        }

    def run(self, out: PathLike, workers: int | None = None, executor: Executor | None = None) -> Mined:
        """Mine into the store at `out`, unless that has been done."""
        workers = loky.cpu_count() if workers is None else workers
        if not isinstance(workers, int) or workers < 1:
            raise ValueError(f"workers must be 1 or more, not {workers!r}")
        if not executor and workers > 1 and sum(f.stat().st_size for f in self.files) > CHUNK / 2:
            executor = loky.get_reusable_executor(workers)
        self.executor, self.workers = executor, workers if executor else 1
        mined = Mined(store.obtain(out, self.facts, self._mine))
        if skipped := read_json(mined.folder / "funnel.json").get("unreadable"):
            warnings.warn(f"skipped {skipped:,} unreadable or overlong posts", stacklevel=3)
        return mined

    def _perform(self, tasks: Iterator[Callable[[], Any]]) -> Iterator[Any]:
        """The tasks' results in order. One batch is prepared while another runs, and no more are held."""
        if not self.executor:
            yield from map(call, tasks)
            return
        running: Iterable[Any] = ()
        while batch := list(islice(tasks, self.workers)):
            finishing, running = running, self.executor.map(call, batch)
            yield from finishing
        yield from running

    def _mine(self, result: Path, work: Path) -> None:
        folders, funnel = tokenise_corpus(self.files, self.encoding, self.reading, self._perform, work)
        scratch, keep, workers = work / "scratch", self.reading.keep, self.workers
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir()
        counts, analyses, items = (
            str(path)
            for path in (result / "counts.parquet", scratch / "analyses.parquet", result / "items.parquet")
        )

        def spread(function: Callable[..., Any], jobs: list[tuple[Any, ...]]) -> Any:
            """Run jobs that each write a table and may count for the funnel; return all their rows."""
            tasks = [(*job, scratch / f"{function.__name__}{i}.parquet") for i, job in enumerate(jobs)]
            for counted in self._perform(partial(function, *task) for task in tasks):
                funnel.update(counted)
            return queries.scan(db, [task[-1] for task in tasks])

        with queries.connect(scratch / "spill", min(workers, 4)) as db:
            posts = list(zip(folders, queries.duplicate_posts(db, folders, keep), strict=True))
            queries.word_totals(spread(count_words, posts)).write_parquet(counts)
            shares = [(counts, i, workers, self.selection) for i in range(workers)]
            words = spread(find_derivatives, shares).to_arrow_table()
            attested = map(load_language(self.reading.language).is_attested, words["derivative"].to_pylist())
            pq.write_table(words.append_column("attested", pa.array(attested, pa.bool_())), analyses)
            rows = spread(cut_items, [(*post, analyses, self.reading.prefixes) for post in posts])
            queries.items(
                db, rows, queries.scan(db, [analyses]), keep, ["base_suffix"] * self.outermost
            ).write_parquet(items)
            found = len(queries.scan(db, [items]))
            funnel["duplicate sentences"] = len(rows) - found
        if not found:
            counted = ", ".join(f"{name}: {n:,}" for name, n in funnel.items() if n)
            raise ValueError(f"no derivative in a sentence of 10 to 100 words was found ({counted})")
        write_json(result / "funnel.json", funnel)


def mine(
    corpus: Corpus = None, *, workers: int | None = None, out: PathLike | None = None, **options: Any
) -> pd.DataFrame:
    """Find the derivatives in a corpus: a row for each one in each sentence.

    corpus: files, folders or globs; by default 25,000 IMDb reviews.
    workers: processes to use; by default one a core.
    out: a folder in which to keep the result, so that mining resumes and is done only once.
    keep: columns of the corpus to carry into the items.
    affixes: mine only these.
    text_column, encoding: how to read the files, where the defaults do not fit.
    bots: authors to drop, besides AutoModerator.
    language: a file of affixes, bases and spelling rules, in place of English.
    screen: set aside likely typos, names and comparatives (the default).
    outermost: go by the outermost affix on any base (compulsive + ness).
    in_vocabulary: also mine words that are themselves bases (unhappy).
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
