"""Train an affix predictor by name."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import torch

from ..analysis.metrics import accuracy, mrr
from ..data.items import KINDS, require
from ..engine.hardware import Hardware
from ..engine.pretrained import Pretrained
from ..engine.training import fit
from ..files import PathLike
from ..hub import BERT
from ..options import keywords, refuse_unknown
from ..words import choose_affixes, load_language
from .dagobert import BERTPlus, DagoBERT
from .lstm import LSTM
from .pooled import EVIDENCE, Pooled
from .predictor import NEEDED

TRAINED: dict[str, Any] = {model.name: model for model in (DagoBERT, BERTPlus, LSTM, Pooled)}


def train(
    name: str,
    items: pd.DataFrame,
    *,
    model: PathLike = BERT,
    rates: float | Sequence[float] | None = None,
    epochs: int | None = None,
    batch_size: int | None = None,
    bucket: bool | None = None,
    select: str = "mrr",
    affixes: Sequence[str] | None = None,
    language: PathLike | None = None,
    seed: int = 0,
    device: str = "auto",
    precision: str = "auto",
    work: PathLike | None = None,
    **options: Any,
) -> Any:
    """Train "dagobert", "bert+", "lstm" or "pooled" on the items whose part is train.

    Every rate runs for all the epochs, and the epoch with the best "mrr" or "accuracy" on dev is
    kept; `history` lists them all. With a `work` folder, an interrupted call goes on when repeated.
    affixes: train on, and rank, only these.
    options: `glove` for the LSTM; `per_type` and `neighbours` for pooled.

    >>> items = ml.split(ml.mine(affixes=["ity", "ness"]), "SPLIT").groupby("part").head(32)
    >>> train("bert+", items, affixes=["ity", "ness"], rates=[1e-3], epochs=2).history.epoch.tolist()
    [1, 2]
    """
    if not (learner := TRAINED.get(str(name).lower())):
        raise ValueError(f"the models to train are {', '.join(TRAINED)}, not {name!r:.40}")
    if select not in ("mrr", "accuracy"):
        raise ValueError(f"select is mrr or accuracy, not {select!r}")
    refuse_unknown(options, keywords(train, learner))
    items = require(items, "part")
    require(items[items.part != "test"], "derivative", *NEEDED)
    rules = load_language(language)
    prefixes, suffixes = map(set, choose_affixes(rules, affixes))
    ranked = items.prefix.isin({"", *prefixes}) & items.suffix.isin({"", *suffixes})
    learn, dev = train_and_dev(items[ranked] if affixes else items)
    seen = pd.concat([learn, dev])
    if not affixes:  # labels may lie outside the inventory, as Vylomova et al.'s NULL does
        prefixes, suffixes = prefixes | set(seen.prefix) - {""}, suffixes | set(seen.suffix) - {""}
    if learner is LSTM:
        options["labels"] = sorted(set(zip(learn.prefix, learn.suffix, strict=True)))
    torch.manual_seed(seed)
    shared = Pretrained.find(model), Hardware.choose(device, precision), rules
    kinds = [kind for kind in KINDS if kind in set(learn.kind)]
    made = learner(*shared, sorted(prefixes), sorted(suffixes), kinds, **options)
    examples = made.prepare(learn, dev, items[items.part != "train"])
    metric = mrr if select == "mrr" else accuracy
    recipe = made.recipe.but(rates=rates, epochs=epochs, batch_size=batch_size, bucket=bucket)
    fit(made, examples, lambda: metric(made.predict(dev)), recipe, seed, work)
    if isinstance(made, Pooled):
        made.ablation = made.calibrate(dev, EVIDENCE)
    return made


def train_and_dev(items: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    learn, dev = items[items.part == "train"], items[items.part == "dev"]
    if learn.empty or dev.empty:
        raise ValueError(f"too few items to train on: {len(learn)} in train and {len(dev)} in dev")
    return learn, dev
