"""Time morphlib beside its baselines, through the calls that users make.

python benchmarks/speed.py CORPUS TREEBANK [--only scoring mining ...] [--scale 10]
python benchmarks/speed.py    # with no network: random weights of the real sizes, and made-up sentences
"""

import argparse
import math
import subprocess
import sys
from functools import cache, partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import baselines
import pandas as pd
import transformers

import morphlib as ml
from morphlib import check
from morphlib.check import timed
from morphlib.data.corpus import corpus_files, fields_of, read_records, text_field
from morphlib.engine import training
from morphlib.engine.hardware import Hardware, has_bf16
from morphlib.hub import BERT, XLMR
from morphlib.models.alignment import align
from morphlib.models.composition import COMPOSITIONS

HARDWARE = Hardware.choose()
ON_CPU = HARDWARE.device == "cpu"
PRECISIONS = ["fp32", "bf16"] if has_bf16(HARDWARE.device) else ["fp32"]


def report(job: str, count: int, unit: str, ours: float, theirs: float, note: str = "") -> None:
    rates = f"{count / ours:,.2f} against {count / theirs:,.2f} {unit}/s"
    print(f"{job:38} {theirs / ours:6.2f}×  {rates}  ({count:,} {unit}{note and '; '}{note})", flush=True)


def load(**given: Any) -> Any:
    return ml.load(options.bert, language=options.language, **given)


def train_model(name: str, items: pd.DataFrame, **given: Any) -> Any:
    return ml.train(name, items, model=options.bert, language=options.language, overlap=True, **given)


@cache
def prefixed() -> pd.DataFrame:
    if not options.corpus:
        return check.made_up_items(32).query("kind == 'P'")
    items = ml.mine(options.corpus).query("kind == 'P' and bin < 8")
    return ml.split(items[~(items.left + items.right).str.contains("[MASK]", regex=False)])


def some(count: int, part: str = "train") -> pd.DataFrame:
    items = prefixed().query("part == @part")
    return items.sample(count, replace=count > len(items), random_state=1)


def scoring() -> None:
    stock = baselines.StockLoop(options.bert, HARDWARE.device)
    stock.score(some(16), 16)
    models = {precision: timed(load, precision=precision) for precision in PRECISIONS}
    first = {precision: timed(model.predict, some(16))[0] for precision, (_, model) in models.items()}
    for items in some(32, "test"), some(256 * options.scale, "test"):
        theirs = timed(stock.score, items, 16 if ON_CPU else 128)[0]
        for precision, (loading, model) in models.items():
            note = f"load {loading:.1f} s, first call {first[precision]:.1f} s, of the time tokenising "
            note += f"{timed(model.cloze.inputs, items, 1, 0)[0]:.2f} s"
            report(
                f"predict, {precision}", len(items), "sentences", timed(model.predict, items)[0], theirs, note
            )


def precision() -> None:
    items = ml.sample(prefixed().query("part == 'test'"), 2000 * options.scale)
    full, reduced = (ml.mrr(load(precision=name).predict(items)) for name in ("fp32", "bf16"))
    print(f"macro MRR on {len(items):,} items: fp32 {full:.4f}, bf16 {reduced:.4f}")


def finetuning() -> None:
    """On a GPU the stock loop is in bf16 too, and a long search would be compiled."""
    ways = [(name, False) for name in PRECISIONS] if ON_CPU else [("mixed", False), ("mixed", True)]
    for size, count in [(16, 192)] if ON_CPU else [(16, 192), (128, 768)]:
        train, dev = some(count * options.scale), some(4, "dev")
        stock, first = baselines.StockLoop(options.bert, HARDWARE.device), train[: 60 * size]
        stock.train(train[: 2 * size], size)
        theirs = timed(stock.train, first, size)[0] * len(train) / len(first)
        del stock
        for precision, compiled in ways:
            both = pd.concat([train, dev])
            with patch.object(training, "WORTH_COMPILING", 0 if compiled else math.inf):
                ours, model = timed(
                    train_model, "dagobert", both, epochs=2, batch_size=size, precision=precision
                )
            job = f"fine-tune, batch {size}, {precision}{', compiled' * compiled}"
            note = f"whole call of 2 epochs, with loading and dev, {2 * theirs / ours:.2f}×"
            report(job, len(train), "sentences", model.history.seconds[1], theirs, note)
            del model


def frozen_grid() -> None:
    train, dev = some(192 * options.scale), some(64 * options.scale, "dev")
    stock = baselines.StockLoop(options.bert, HARDWARE.device)
    trial = timed(stock.train, train, 16, head_only=True)[0] + timed(stock.score, dev, 16)[0]
    for precision in PRECISIONS:
        ours = timed(train_model, "bert+", pd.concat([train, dev]), precision=precision)[0]
        encoding = timed(load(precision=precision).predict, some(256 * options.scale, "test"))[0]
        note = (
            f"baseline timed for one trial; {32 * encoding / ours:.0f}× 32 passes of morphlib's own encoder"
        )
        report(f"BERT+ grid, {precision}", 32, "trials", ours, 32 * trial, note)


def lstm() -> None:
    train = some(2048 * options.scale)
    for precision in PRECISIONS:
        model = train_model("lstm", pd.concat([train, some(4, "dev")]), epochs=2, precision=precision)
        theirs = timed(
            baselines.padded_lstm,
            model.prepare(train, train),
            model.table,
            len(model.labels),
            HARDWARE.device,
        )[0]
        report(f"train the LSTM, {precision}", len(train), "sentences", model.history.seconds[1], theirs)


def tagging() -> None:
    if options.treebank:
        treebank = ml.load_treebank(options.treebank)
        train, test = treebank.train[: 384 * options.scale], treebank.test[: 256 * options.scale]
    else:
        train, test = (check.made_up_sentences(some(count * options.scale)) for count in (384, 256))
    test = [sentence.words for sentence in test]
    for precision in PRECISIONS:
        tagger = ml.train_tagger(train, train[:2], model=options.xlmr, epochs=2, precision=precision)
        aligned = align(tagger.source, [sentence.words for sentence in train])
        states = [(tagger.encoder(one.windows, all_layers=True), one.pieces) for one in aligned]
        theirs = timed(baselines.padded_tagger_head, states, len(tagger.tags), HARDWARE.device)[0]
        words = sum(len(sentence.words) for sentence in train)
        report(f"train a tagger's head, {precision}", words, "words", tagger.history.seconds[1], theirs)

        encode = baselines.bare_encoder(
            options.xlmr, HARDWARE.device, precision == "bf16", 16 if ON_CPU else 128
        )
        encode(test[:16])
        theirs = timed(encode, test)[0]
        tokens = sum(sum(one.pieces) for one in align(tagger.source, test))
        train_on = partial(
            ml.train_tagger, train[:8], train[:1], model=options.xlmr, epochs=1, precision=precision
        )
        seconds = {name: timed(train_on(name).tag, test)[0] for name in COMPOSITIONS}
        slowest = max(seconds, key=seconds.__getitem__)
        report(f"tag, {precision}, slowest ({slowest})", tokens, "tokens", seconds[slowest], theirs)


def mining() -> None:
    for corpus in corpus_files(options.corpus)[0], options.corpus:
        records = (
            fields_of(record) for file in corpus_files(corpus) for record in read_records(file, "utf-8")
        )
        posts = [fields[text_field(fields, None) or ""] for fields in records]
        words, sample = (
            sum(len(post.split()) for post in posts),
            list(islice(posts, 0, None, len(posts) // 3000 + 1)),
        )
        theirs = timed(baselines.nltk_tokenise, sample)[0] * words / sum(len(post.split()) for post in sample)
        one, two = (timed(ml.mine, corpus, workers=workers)[0] for workers in (1, 2))
        report("mine, one worker", words, "words", one, theirs, "NLTK timed on 3,000 posts")
        report("mine, two workers against one", words, "words", two, one)


def starting() -> None:
    script = "import sys, morphlib; morphlib.segment('unwearable'); assert 'torch' not in sys.modules"
    seconds = timed(subprocess.run, [sys.executable, "-c", script], check=True)[0]
    print(f"start Python, import and segment: {seconds:.2f} s")
    with TemporaryDirectory() as out:
        notebook = Path(__file__).parents[1] / "notebooks" / "03_models.ipynb"
        command = [
            sys.executable,
            "-m",
            "papermill",
            notebook,
            f"{out}/03.ipynb",
            "-p",
            "profile",
            "smoke",
            "-p",
            "out",
            out,
        ]
        first, again = (timed(subprocess.run, command, check=True, capture_output=True)[0] for _ in "12")
    print(f"notebook 03 under papermill, smoke profile: {first:.0f} s, then {again:.0f} s")


if __name__ == "__main__":
    on_any_data = [scoring, finetuning, frozen_grid, lstm, tagging]
    jobs = {job.__name__: job for job in (mining, *on_any_data, precision, starting)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="?")
    parser.add_argument("treebank", nargs="?")
    parser.add_argument("--only", nargs="+", choices=jobs)
    parser.add_argument("--scale", type=int, default=1, help="multiplies the sizes; use 30 on a GPU")
    options = parser.parse_args(namespace=argparse.Namespace(bert=BERT, xlmr=XLMR, language=None))
    transformers.logging.set_verbosity_error()
    print(HARDWARE)
    with TemporaryDirectory() as folder:
        if not options.corpus:
            jobs = {job.__name__: job for job in on_any_data}
            options.language = check.made_up_language(Path(folder))
            options.bert, options.xlmr = (
                check.random_model(Path(folder, name), name, real_size=True)
                for name in ("bert", "xlm-roberta")
            )
        if needing_data := set(options.only or ()) - set(jobs):
            parser.error(f"{min(needing_data)} needs a corpus")
        for name in options.only or jobs:
            jobs[name]()
