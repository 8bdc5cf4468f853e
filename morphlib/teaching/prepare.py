"""The corpus and the small models behind the lessons: computed once, then read from the store."""

import gc
import os
from pathlib import Path
from typing import Any

from ..engine.pretrained import Pretrained
from ..hub import model_file
from ..runs import studies
from ..runs.run import Result, Run
from .pieces import TOKENIZERS, tokens

COMPOSITIONS = ("first", "last", "rnn")
SMALL = {
    **{"train_size": 1000, "dev_size": 150, "test_size": 700, "sentences": 400},
    "grids": {"bert+": {"rates": [1e-3], "epochs": 4}, "tagger": {"epochs": 8, "batch_size": 16}},
}


def classroom(corpus: str | Path | None = None) -> Run:
    """The run that the lessons share, on the IMDb reviews or on a text of your own.

    >>> classroom().parameters.kind
    ['S']
    """
    profile = "smoke" if os.environ.get("MORPHLIB_PROFILE") == "smoke" else "quick"
    sizes: dict[str, Any] = {} if profile == "smoke" else SMALL
    return Run(profile=profile, corpus=corpus, kind="S", **sizes)


def suffix_results(run: Run) -> dict[str, Result]:
    """Pretrained BERT and a BERT+ trained on suffixes, each with its test predictions.

    >>> suffix_results(classroom())["BERT+"].predictions  # doctest: +SKIP
    """
    return {name: studies.generation(run, name.lower(), run.cells()[0]) for name in ("BERT", "BERT+")}


def tagger_results(run: Run) -> dict[str, Result]:
    """A small frozen Turkish tagger for each of three compositions, with its test predictions.

    >>> tagger_results(classroom())["rnn"].predictions  # doctest: +SKIP
    """
    return {name: studies.tagging(run, None, name, "frozen", 0) for name in COMPOSITIONS}


def prepare() -> None:
    """Download, mine and train all that the lessons need, so that they then work offline.

    >>> prepare()  # doctest: +SKIP
    """
    from ..engine.encoder import frozen_encoder  # slow to import

    run = classroom()
    print("1/4 Fetching the tokenizers", flush=True)
    for name in TOKENIZERS:
        tokens("ready", name)
    print("2/4 Reading the reviews", flush=True)
    run.mined.counts()
    print("3/4 Training BERT+ (BERT is a download of 0.4 GB)", flush=True)
    suffix_results(run)
    print("4/4 Training three taggers (XLM-R is a download of 1.1 GB)", flush=True)
    frozen_encoder.cache_clear()  # so that a laptop need not hold both models
    gc.collect()
    tagger_results(run)
    for name in (run.parameters.model, run.parameters.tagger_model):  # results may have been copied here
        Pretrained.find(name).load("AutoTokenizer")
        model_file(name, "model.safetensors")
    print(f"The lessons are ready, and need no network now. Their results are in {run.out}.")
