"""The corpus and the small models behind the lessons: computed once, then read from the store."""

import gc
import os
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

import pandas as pd

import morphlib as ml

from .. import store
from ..data.mined import Mined
from ..data.mining import Miner
from ..files import project_folder
from ..hub import BERT, XLMR, model_file
from ..versions import code_version
from ..words import english
from .pieces import TOKENIZERS, tokens

COMPOSITIONS = ("first", "last", "rnn")
SIZES = {"train": 1000, "dev": 150, "test": 700, "sentences": 400, "epochs": 8}
SMOKE_SIZES = {"train": 48, "dev": 16, "test": 48, "sentences": 40, "epochs": 2}  # for tests


class Result(NamedTuple):
    folder: Path

    @property
    def predictions(self) -> pd.DataFrame:
        return pd.read_parquet(self.folder / "predictions.parquet", partitioning=None)


class Classroom:
    def __init__(self, corpus: str | Path | None) -> None:
        self.corpus, self.language = corpus, english()
        self.out = project_folder() / "outputs" / "lessons"
        self.sizes = SMOKE_SIZES if os.environ.get("MORPHLIB_PROFILE") == "smoke" else SIZES

    @cached_property
    def mined(self) -> Mined:
        return Miner(self.corpus).run(self.out)

    def result(self, name: str, predict: Callable[[Path], pd.DataFrame]) -> Result:
        """A model's stored predictions. If there are none, `predict` makes them, and may save the model."""

        def fill(folder: Path, work: Path) -> None:
            predict(folder / "model").to_parquet(folder / "predictions.parquet", index=False)

        code = code_version(prepare)
        facts = {"study": "lesson", "name": name, "sizes": self.sizes, "code": code}
        return Result(store.obtain(self.out, facts, fill))


def classroom(corpus: str | Path | None = None) -> Classroom:
    """What the lessons share, on the IMDb reviews or on a text of your own.

    >>> classroom().out.name
    'lessons'
    """
    return Classroom(corpus)


def suffix_results(room: Classroom) -> dict[str, Result]:
    """Pretrained BERT and a BERT+ trained on suffixes, each with its test predictions.

    >>> suffix_results(classroom())["BERT+"].predictions  # doctest: +SKIP
    """

    def predict(name: str, folder: Path) -> pd.DataFrame:
        items = ml.split(room.mined.items(range(1, 8)), "SPLIT").query("kind == 'S'")
        items = pd.concat(ml.sample(rows, room.sizes[part]) for part, rows in items.groupby("part"))
        model = ml.load() if name == "BERT" else ml.train(name, items, rates=1e-3, epochs=4)
        model.save(folder)
        return model.predict(items[items.part == "test"])

    return {name: room.result(name, partial(predict, name)) for name in ("BERT", "BERT+")}


def tagger_results(room: Classroom) -> dict[str, Result]:
    """A small frozen Turkish tagger for each of three compositions, with its test predictions.

    >>> tagger_results(classroom())["rnn"].predictions  # doctest: +SKIP
    """

    def predict(composition: str, folder: Path) -> pd.DataFrame:
        bank, size = ml.load_treebank(), room.sizes["sentences"]
        train, dev, test = (
            thinned(bank.train, size),
            thinned(bank.dev, size // 4),
            thinned(bank.test, size // 4),
        )
        tagger = ml.train_tagger(train, dev, composition, epochs=room.sizes["epochs"], batch_size=16)
        tagger.save(folder)
        return tagger.predict(test)

    return {name: room.result(name, partial(predict, name)) for name in COMPOSITIONS}


def thinned(sentences: list, size: int) -> list:
    return [sentences[number * len(sentences) // size] for number in range(size)]


def prepare() -> None:
    """Download, mine and train all that the lessons need, so that they then work offline.

    >>> prepare()  # doctest: +SKIP
    """
    from ..engine.encoder import frozen_encoder  # slow to import
    from ..engine.pretrained import Pretrained

    room = classroom()
    print("1/4 Fetching the tokenizers", flush=True)
    for name in TOKENIZERS:
        tokens("ready", name)
    print("2/4 Reading the reviews", flush=True)
    room.mined.counts()
    print("3/4 Training BERT+ (BERT is a download of 0.4 GB)", flush=True)
    suffix_results(room)
    print("4/4 Training three taggers (XLM-R is a download of 1.1 GB)", flush=True)
    frozen_encoder.cache_clear()  # so that a laptop need not hold both models
    gc.collect()
    tagger_results(room)
    for name in (BERT, XLMR):  # results may have been copied here
        Pretrained.find(name).load("AutoTokenizer")
        model_file(name, "model.safetensors")
    print(f"The lessons are ready, and need no network now. Their results are in {room.out}.")
