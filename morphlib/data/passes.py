"""One pass over a corpus, in parallel, resumable and out of core. Mining and productivity start with it."""

import gc
import shutil
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import KW_ONLY, dataclass
from functools import partial
from itertools import islice
from os.path import commonpath, realpath
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import loky
import pandas as pd

from .. import store
from ..files import PathLike, digest, lasting_fingerprint, read_json, write_json
from ..progress import Bar
from ..words import Language, load_language
from . import queries
from .chunks import count_words
from .corpus import Corpus, Record, UnclearText, corpus_files, read_records
from .funnel import Funnel
from .tokenising import Reading, Records, tokenise

CHUNK = 8_000_000  # characters
BOTS = ("automoderator",)


@dataclass
class Reader:
    """A corpus and how to read it; `mine` explains the options."""

    corpus: Corpus | pd.DataFrame = None
    _: KW_ONLY
    keep: Sequence[str] = ()
    text_column: str | None = None
    encoding: str = "utf-8"
    bots: Sequence[str] = ()
    language: Language | PathLike | None = None
    markdown: bool | None = None
    numbers: bool = True
    repeats = False  # whether posts that repeat another are kept

    def __post_init__(self) -> None:
        keep, bots = ([x] if isinstance(x, str) else x or () for x in (self.keep, self.bots))
        authors = frozenset(name.lower() for name in (*BOTS, *bots))
        language = load_language(self.language)
        if isinstance(self.corpus, pd.DataFrame | pd.Series):
            self.corpus = save_frame(pd.DataFrame(self.corpus), scratch_for(self) / "DataFrame.parquet")
        self.skipped: list[str] = []
        files = corpus_files(self.corpus, self.skipped)
        root = Path(commonpath({file.parent for file in files}))
        same_names = len({file.name for file in files}) < len(files)
        options = self.text_column, tuple(keep), authors, self.markdown, self.numbers
        self.reading = Reading(language, *options, root, same_names)
        # Where a file lies matters only if it is named after that.
        by_place = same_names or {"file", "folder"} & set(map(str.lower, keep))
        known = sorted(
            (file.name, lasting_fingerprint(file), file.relative_to(root.parent) if by_place else "", file)
            for file in files
        )
        self.sizes = {file: file.stat().st_size for *_, file in known}
        self.facts: store.Facts = {
            "files": digest([facts[:3] for facts in known]),
            "reading": [self.text_column, self.encoding, keep, sorted(authors), self.markdown, self.numbers],
            "language": language.fingerprint,
        }

    def obtain(
        self,
        out: PathLike,
        workers: int | None,
        executor: Executor | None,
        finish: Callable[[Pass, Path], None],
    ) -> Path:
        """The folder in the store at `out` with the counts, the funnel, and whatever `finish` adds."""
        workers = loky.cpu_count() if workers is None else workers
        if not isinstance(workers, int) or workers < 1:
            raise ValueError(f"workers must be 1 or more, not {workers!r}")
        if not executor and workers > 1 and sum(self.sizes.values()) > CHUNK / 2:
            executor = loky.get_reusable_executor(workers)

        def compute(result: Path, work: Path) -> None:
            read = Pass(self, work, workers if executor else 1, executor)
            with read.db:
                read.count(result)
                finish(read, result)
            read.funnel.save(result)

        folder = store.obtain(out, self.facts, compute)
        funnel = Funnel.load(folder)
        funnel.skipped += sorted(self.skipped)
        funnel.warn()
        return folder


def scratch_for(owner: object) -> Path:
    """A temporary folder that lasts as long as its owner."""
    folder = mkdtemp(prefix="morphlib-")
    weakref.finalize(owner, shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def save_frame(frame: pd.DataFrame, path: Path) -> Path:
    """As text, which a column of mixed values needs. An index with a name is one more column."""
    frame = frame.reset_index(drop=not any(name and name not in frame for name in frame.index.names))
    if frame.columns.has_duplicates:
        raise ValueError(f"the corpus has two columns called {frame.columns[frame.columns.duplicated()][0]}")
    frame.rename(columns=str).convert_dtypes().astype("string").to_parquet(path)
    return path


class Pass:
    """A corpus that is being read. Its chunks lie in `work`, where an interrupted attempt finds them."""

    def __init__(self, reader: Reader, work: Path, workers: int, executor: Executor | None) -> None:
        self.reader, self.work, self.workers, self.executor = reader, work, workers, executor
        self.scratch, self.funnel = work / "scratch", Funnel()
        shutil.rmtree(self.scratch, ignore_errors=True)
        self.scratch.mkdir()
        self.db = queries.connect(self.scratch / "spill", min(workers, 4))

    def count(self, result: Path) -> None:
        """Tokenise the corpus, find its duplicate posts, and write every word's count."""
        folders = self._tokenise()
        duplicates: list[Any] = [[] for _ in folders]
        if not self.reader.repeats:
            duplicates = queries.duplicate_posts(self.db, folders, self.reader.reading.keep)
        self.chunks = list(zip(folders, duplicates, strict=True))
        queries.word_totals(self.spread(count_words, self.chunks)).write_parquet(
            str(result / "counts.parquet")
        )

    def spread(self, function: Callable[..., Funnel], jobs: Sequence[tuple[Any, ...]]) -> Any:
        """Run jobs that each write a table and count for the funnel; return all their rows."""
        tasks = [(*job, self.scratch / f"{function.__name__}{i}.parquet") for i, job in enumerate(jobs)]
        for funnel in self._perform(partial(function, *task) for task in tasks):
            self.funnel.add(funnel)
        return queries.scan(self.db, [task[-1] for task in tasks])

    def _perform(self, tasks: Iterator[Callable[[], Any]]) -> Iterator[Any]:
        """The tasks' results in order. One batch is prepared while another runs, and no more are held."""
        if not self.executor:
            yield from map(uncollected, tasks)
            return
        running: Iterable[Any] = ()
        while batch := list(islice(tasks, self.workers)):
            finishing, running = running, self.executor.map(uncollected, batch)
            yield from finishing
        yield from running

    def _tokenise(self) -> list[Path]:
        sizes, reading = self.reader.sizes, self.reader.reading
        batches = list(in_batches(sizes))
        with Bar("reading", sum(sizes.values())) as bar:
            for done, _ in enumerate(self._perform(self._tasks(batches, bar)), 1):
                bar.set_postfix_str(f"about {done * CHUNK / 1e6:,.0f} MB read", refresh=False)
                bar.update(0)
        folders = [folder for index in range(len(batches)) for folder in self._chunks_of(index)]
        unclear = {n: why for i in range(len(batches)) for n, why in self._note(i)["unclear"].items()}
        if not folders:
            first = next(iter(sizes))
            advice = "; a treebank's text is read from its # text lines" if ".conll" in first.name else ""
            raise ValueError(
                "; ".join(islice(unclear.values(), 3))
                or f"the corpus is empty: {first} holds 0 posts{advice}"
            )
        self.funnel.skipped += [f"{name} (no clear text)" for name in unclear]
        columns = set()
        for folder in folders:
            self.funnel.add(Funnel.load(folder))
            columns |= {name for name in read_json(folder / "columns.json")["names"] if name[:1] != "_"}
        if self.funnel.counts["posts"] == self.funnel.counts["unreadable"]:
            raise ValueError(f"no post of the corpus is readable text ({self.funnel.examples['unreadable']})")
        if columns and (missing := [name for name in reading.keep if name.lower() not in columns]):
            raise ValueError(f"the corpus has no column {missing[0]!r}; it has {', '.join(sorted(columns))}")
        return folders

    def _tasks(self, batches: list[list[Path]], bar: Bar) -> Iterator[Callable[[], Path]]:
        for index, files in enumerate(batches):
            if not (self._note(index) and all(map(store.is_whole, self._chunks_of(index)))):
                size, unclear = 0, dict[str, str]()
                for size, records in enumerate(in_chunks(self._records(files, unclear)), 1):
                    compute = partial(tokenise, records, self.reader.reading)
                    yield partial(
                        store.obtain, self.work, {"study": "chunk", "at": [index, size - 1]}, compute
                    )
                write_json(self.work / f"{index}.json", {"chunks": size, "unclear": unclear})
            bar.update(sum(self.reader.sizes[file] for file in files))

    def _records(self, files: list[Path], unclear: dict[str, str]) -> Iterator[tuple[Path, Iterator[Record]]]:
        """Each file's records. One with no clear text is noted in `unclear`, unless the user named it."""
        corpus = self.reader.corpus
        for file in files:
            try:
                yield file, read_records(file, self.reader.encoding, self.reader.text_column)
            except UnclearText as error:
                named = [corpus] if isinstance(corpus, str | Path) else corpus or []
                if str(file) in map(realpath, named):
                    raise ValueError(str(error)) from None
                unclear[file.name] = str(error)

    def _note(self, batch: int) -> dict[str, Any]:
        """What was found in a batch, once it has been read to its end."""
        note = self.work / f"{batch}.json"
        return read_json(note) if note.exists() else {}

    def _chunks_of(self, batch: int) -> list[Path]:
        places = ([batch, number] for number in range(self._note(batch)["chunks"]))
        return [store.folder_of(self.work, {"study": "chunk", "at": place}) for place in places]


def uncollected(task: Callable[[], Any]) -> Any:
    """Run a task without the garbage collector, which would walk the lexicon often and find no cycle."""
    if not gc.isenabled():
        return task()
    gc.disable()
    try:
        return task()
    finally:
        gc.enable()


def in_batches(sizes: dict[Path, int]) -> Iterator[list[Path]]:
    """Small files are read together, since each chunk has a fixed cost."""
    batch, total = list[Path](), 0
    for file, size in sizes.items():
        if batch and total + size > CHUNK * 0.75:
            yield batch
            batch, total = [], 0
        batch.append(file)
        total += size
    yield batch


def in_chunks(files: Iterable[tuple[Path, Iterator[Record]]]) -> Iterator[Records]:
    chunk: dict[Path, list[Record]] = {}
    size = 0
    for file, records in files:
        for record in records:
            chunk.setdefault(file, []).append(record)
            size += 50 + len(str(record))
            if size >= CHUNK:
                yield list(chunk.items())
                chunk, size = {}, 0
    if chunk:
        yield list(chunk.items())
