"""The recipes for a tagger, and the call that trains one."""

from collections.abc import Sequence
from typing import Any

import torch

from ..data.treebanks import Sentence
from ..engine.hardware import Hardware
from ..engine.pretrained import Pretrained
from ..engine.training import Recipe, fit
from ..files import PathLike
from ..hub import XLMR
from .alignment import align
from .composition import COMPOSITIONS, Composition
from .tagger import Design, Example, Tagger

PAPER = Recipe([1e-3], 15, 32, "restarts", encoder_rate=1e-6, frozen_epochs=1, weight_decay=0.05, clip=5)
TUNED = Recipe([2e-3], 15, 32, "linear", encoder_rate=5e-5, weight_decay=0.05, bucket=True)
RECIPES = {
    ("paper", "frozen"): (PAPER, Design(768, 0.5, tuned=False)),
    ("paper", "finetuned"): (PAPER.but(batch_size=4), Design(768, 0.5, tuned=False)),
    ("tuned", "frozen"): (TUNED, Design(256, 0.3, tuned=True)),
    ("tuned", "finetuned"): (TUNED.but(clip=5), Design(256, 0.3, tuned=True, unknown=0.05)),
}


def train_tagger(
    train: Sequence[Sentence],
    dev: Sequence[Sentence],
    composition: str | type[Composition] = "rnn",
    regime: str = "frozen",
    recipe: str = "tuned",
    *,
    model: PathLike = XLMR,
    epochs: int | None = None,
    rates: float | Sequence[float] | None = None,
    batch_size: int | None = None,
    bucket: bool | None = None,
    seed: int = 0,
    device: str = "auto",
    precision: str = "auto",
    work: PathLike | None = None,
) -> Tagger:
    """Train a tagger, "frozen" or "finetuned", and keep the epoch that is most accurate on dev.

    composition: first, sum, mean, rnn, last, max, attention, first+relu, sum+relu, mean+relu, or
    a subclass of Composition. recipe: "tuned", or "paper" for the slides' own.

    >>> sentences = [Sentence(["Evler", "geldi"], ["N;PL", "PST;V"])]
    >>> train_tagger(sentences, sentences, epochs=10).tag([["Evler", "geldi"]])
    [['N;PL', 'PST;V']]
    """
    composition = composition.lower() if isinstance(composition, str) else composition
    if isinstance(composition, str) and composition not in COMPOSITIONS:
        raise ValueError(f"composition is one of {', '.join(COMPOSITIONS)}, not {composition!r}")
    regime = regime.lower().replace("-", "")
    if (recipe, regime) not in RECIPES:
        raise ValueError(
            f"recipe is tuned or paper and regime frozen or finetuned, not {recipe!r} and {regime!r}"
        )
    if not all(
        isinstance(part, Sequence) and all(isinstance(s, Sentence) for s in part) for part in (train, dev)
    ):
        raise ValueError("train and dev are lists of sentences, as ml.read_treebank gives")
    train = [sentence for sentence in train if sentence.words]
    if not train or not dev:
        raise ValueError(f"too few sentences to train on: {len(train)} in train and {len(dev)} in dev")
    steps, design = RECIPES[recipe, regime]
    steps = steps.but(epochs=epochs, rates=rates, batch_size=batch_size, bucket=bucket)
    numbers = {tag: i for i, tag in enumerate(sorted({tag for s in train for tag in s.tags}))}
    torch.manual_seed(seed)
    source, hardware = Pretrained.find(model), Hardware.choose(device, precision)
    tagger = Tagger(source, hardware, list(numbers), composition, regime == "finetuned", design)
    aligned = align(source, [sentence.words for sentence in (*train, *dev)])
    tagger.encoder.remember([window for one in aligned for window in one.windows], all_layers=True)
    examples: list[Any] = [
        Example(a, [numbers[t] for t in s.tags]) for a, s in zip(aligned, train, strict=False)
    ]
    fit(tagger, examples, lambda: tagger.predict(dev).correct.mean(), steps, seed, work)
    return tagger
