"""The corpus and the small models behind the lessons: computed once, then read from the store."""

import os
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import loky
import pandas as pd

from .. import store
from ..analysis.productivity import Productivity
from ..data.items import sample
from ..data.mining import mine
from ..data.treebanks import load_treebank, thinned
from ..engine.pretrained import Pretrained
from ..files import PathLike, project_folder
from ..hub import BERT, GPT2, XLMR, model_file
from ..versions import code_version
from .display import lesson_file
from .pieces import TOKENIZERS, tokens

PREFIXES = "anti mis non out over pre re super un".split()
SUFFIXES = "able al ful ish ive less ous y er ist ism ity ment ness ize ly".split()
COMPOSITIONS = ("first", "last", "rnn")
SIZES = {"items": 288, "sentences": 400, "epochs": 8}
SMOKE_SIZES = {"items": 16, "sentences": 40, "epochs": 2}  # for tests


class Result(NamedTuple):
    folder: Path

    @property
    def predictions(self) -> pd.DataFrame:
        return pd.read_parquet(self.folder / "predictions.parquet", partitioning=None)


class Classroom:
    """A text is read when it is needed, so one that cannot be read leaves no earlier one in its place."""

    def __init__(self, text: PathLike | None, options: dict[str, Any]) -> None:
        self.text, self.options = text, options
        self.name = str(text or "film reviews")
        self.out = project_folder() / "outputs" / "lessons"
        self.sizes = SMOKE_SIZES if os.environ.get("MORPHLIB_PROFILE") == "smoke" else SIZES

    @cached_property
    def corpus(self) -> Productivity:
        return Productivity.read(lesson_file(self.text) if self.text else None, out=self.out, **self.options)

    def result(self, predict: Callable[..., pd.DataFrame], *arguments: Any) -> Result:
        """The predictions of `predict(folder, *arguments)`, which is called only if they are not stored."""

        def fill(folder: Path, work: Path) -> None:
            predict(folder, *arguments).to_parquet(folder / "predictions.parquet", index=False)

        facts = {"study": "lesson", "arguments": arguments, "code": code_version(predict)}
        return Result(store.obtain(self.out, facts, fill))


def classroom(text: PathLike | None = None, **options: Any) -> Classroom:
    """What the lessons share, on the IMDb reviews or on a text that lies beside them.

    options: how to read the text, such as `encoding` and `text_column`.

    >>> classroom().name
    'film reviews'
    """
    return Classroom(text, options)


def affix_choices(room: Classroom) -> pd.DataFrame:
    """GPT-2's predictions for short sentences of the reviews, among some prefixes or some suffixes.

    Half of the prefixed words are new. The suffixed ones are attested, since many of the rest are typos.

    >>> affix_choices(classroom()).predicted  # doctest: +SKIP
    """
    return room.result(ask_gpt2, room.sizes["items"]).predictions


def ask_gpt2(folder: Path, size: int) -> pd.DataFrame:
    from ..models.loading import load  # imports torch

    items = mine(workers=1)
    items = items[(items.left + items.right).str.split().str.len() <= 25]
    prefixed = items[(items.kind == "P") & items.prefix.isin(PREFIXES)]
    suffixed = items[(items.kind == "S") & items.suffix.isin(SUFFIXES) & items.attested]
    halves = [sample(half, size // 2) for _, half in prefixed.groupby("attested")]
    items = pd.concat([*halves, sample(suffixed, size)], ignore_index=True)
    next_word = items.right.str.extract(r"^(\s*\S*)")[0]  # what follows is read anew for every affix
    predictions = load(GPT2, affixes=PREFIXES + SUFFIXES).predict(items.assign(right=next_word))
    return predictions.assign(right=items.right)


def tagger_results(room: Classroom) -> dict[str, Result]:
    """A small frozen Turkish tagger for each of three compositions, with its test predictions.

    >>> tagger_results(classroom())["rnn"].predictions  # doctest: +SKIP
    """
    sentences, epochs = room.sizes["sentences"], room.sizes["epochs"]
    return {name: room.result(tag_turkish, name, sentences, epochs) for name in COMPOSITIONS}


def tag_turkish(folder: Path, composition: str, sentences: int, epochs: int) -> pd.DataFrame:
    from ..models.tagger import train_tagger  # imports torch

    bank = load_treebank()
    train, dev = thinned(bank.train, sentences), thinned(bank.dev, sentences // 4)
    tagger = train_tagger(train, dev, composition, epochs=epochs, batch_size=16)
    tagger.save(folder / "model")
    return tagger.predict(thinned(bank.test, sentences // 4))


def apart(step: Callable[[Classroom], object]) -> None:
    """Run a step in a process of its own, which gives all its memory back."""
    with loky.ProcessPoolExecutor(1) as process:
        process.submit(step, classroom()).result()


def prepare() -> None:
    """Download, mine and train all that the lessons need, so that they then work offline.

    >>> prepare()  # doctest: +SKIP
    """
    room = classroom()
    print("1/5 Fetching the tokenizers", flush=True)
    for name in TOKENIZERS:
        tokens("ready", name)
    print("2/5 Reading the reviews", flush=True)
    print(room.corpus)
    print("3/5 Asking GPT-2 about affixes (a download of 0.5 GB)", flush=True)
    apart(affix_choices)
    print("4/5 Training three taggers (XLM-R is a download of 1.1 GB)", flush=True)
    apart(tagger_results)
    print("5/5 Fetching BERT (0.4 GB)", flush=True)
    for name in (BERT, GPT2, XLMR):  # results may have been copied here
        Pretrained.find(name).load("AutoTokenizer")
        model_file(name, "model.safetensors")
    print(f"The lessons are ready, and need no network now. Their results are in {room.out}.")
