"""Read a corpus of JSON Lines, then one dump ten times its size, and compare time and memory.

python benchmarks/scale.py CORPUS [--task mine|productivity|files] [--workers 2]

The task `files` compares 10,000 of its paragraphs in one file with a file for each.
"""

import argparse
import time
from collections.abc import Callable
from compression import zstd
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread

import psutil

import morphlib as ml
from morphlib.data.corpus import corpus_files, fields_of, read_records
from morphlib.data.mining import Miner
from morphlib.data.reading import read_whole_lines

FILLERS = "again anyway indeed maybe now perhaps still then today too".split()


def enlarge(corpus: str, dump: Path) -> None:
    """Each copy has a word of its own in its sentences, so that it is not dropped as a duplicate."""
    with zstd.open(dump, "wb", level=1) as target:
        for file in corpus_files(corpus):
            text = "".join(read_whole_lines(file)).encode()
            for word in FILLERS:
                target.write(
                    text.replace(b". ", f" {word}. ".encode()).replace(b'"}\n', f' {word}"}}\n'.encode())
                )


def mine(corpus: str | Path, out: Path, workers: int) -> str:
    mined = Miner(corpus).run(out, workers)
    return f"{mined.counts()['count'].sum():,} words, {mined.funnel().left.iloc[-1]:,} items"


def productivity(corpus: str | Path, out: Path, workers: int) -> str:
    table = ml.productivity(corpus, ["-ish", "-ness", "-ity", "-esque"], "source", out=out, workers=workers)
    return f"{table.words.sum() // 4:,} words in {len(table) // 4:,} groups"


def measure(task: Callable[..., str], corpus: str | Path, out: Path, workers: int) -> float:
    """The seconds of CPU, in all processes, which other work on the machine does not change."""
    main, peaks, used = psutil.Process(), {}, {}

    def look() -> float:
        for process in main, *main.children():
            peaks[process.pid] = max(peaks.get(process.pid, 0), process.memory_info().rss)
            used[process.pid] = sum(process.cpu_times()[:2])
        return sum(used.values())

    def watch() -> None:
        while not done.wait(0.5):
            look()

    start, before, done = time.perf_counter(), look(), Event()
    Thread(target=watch, daemon=True).start()
    found = task(corpus, out, workers)
    done.set()
    seconds, cpu = time.perf_counter() - start, look() - before
    memory = max(peaks.values()) / 1e9
    print(f"{found}: {seconds:.1f} s, {cpu:.1f} s of CPU, at most {memory:.2f} GB a process", flush=True)
    return cpu


def paragraphs(corpus: str, scratch: Path) -> tuple[Path, Path]:
    """The same 10,000 paragraphs, as one file and as a folder."""
    records = (record for file in corpus_files(corpus) for record in read_records(file, "utf-8"))
    texts = (fields_of(record)["body"].strip().partition("\n")[0] for record in records)
    chosen, one, many = list(islice(texts, 10_000)), scratch / "one.txt", scratch / "many"
    one.write_text("\n\n".join(chosen), "utf-8")
    many.mkdir()
    for number, text in enumerate(chosen):
        (many / f"{number}.txt").write_text(text, "utf-8")
    return one, many


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--task", choices=["mine", "productivity", "files"], default="mine")
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    task = productivity if options.task == "productivity" else mine
    with TemporaryDirectory() as name:
        scratch = Path(name)
        if options.task == "files":
            first, second = paragraphs(options.corpus, scratch)
            mine(first, scratch / "warm-up", options.workers)
        else:
            first, second = options.corpus, scratch / "RC_large.zst"
            enlarge(first, second)
        once = measure(task, first, scratch / "out", options.workers)
        print(f"{measure(task, second, scratch / 'out', options.workers) / once:.1f} times the CPU")
