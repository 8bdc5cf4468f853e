"""Train an affix predictor by name."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from ..analysis.metrics import accuracy, mrr
from ..data.items import KINDS, require
from ..files import PathLike
from ..hub import BERT
from ..options import keywords, refuse_unknown
from ..words import choose_affixes, load_language
from .dagobert import BERTPlus, DagoBERT
from .lstm import LSTM
from .model import train_model
from .pooled import EVIDENCE, Pooled
from .predictor import NEEDED, train_and_dev

TRAINED: dict[str, Any] = {model.name: model for model in (DagoBERT, BERTPlus, LSTM, Pooled)}


def train(
    name: str,
    items: pd.DataFrame,
    *,
    model: PathLike = BERT,
    select: str = "mrr",
    affixes: Sequence[str] | None = None,
    language: PathLike | None = None,
    overlap: bool = False,
    **options: Any,
) -> Any:
    """Train "dagobert", "bert+", "lstm" or "pooled" on the items whose part is train.

    Every rate runs for all the epochs, and the epoch with the best "mrr" or "accuracy" on dev is
    kept; `history` lists them all. With a `work` folder, an interrupted call goes on when repeated.
    affixes: train on, and rank, only these.
    overlap: keep the training sentences that are also dev or test sentences, as the paper does.
    options: `rates`, `epochs`, `batch_size`, `bucket`, `seed`, `device`, `precision` and `work`;
    `glove` for the LSTM; `per_type`, `neighbours` and `causal` for pooled.

    >>> items = ml.split(ml.mine(affixes=["ity", "ness"]), "SPLIT").groupby("part").head(32)
    >>> train("bert+", items, affixes=["ity", "ness"], rates=[1e-3], epochs=2).history.epoch.tolist()
    [1, 2]
    """
    if not (learner := TRAINED.get(str(name).lower())):
        raise ValueError(f"the models to train are {', '.join(TRAINED)}, not {name!r:.40}")
    if select not in ("mrr", "accuracy"):
        raise ValueError(f"select is mrr or accuracy, not {select!r}")
    refuse_unknown(options, keywords(train, train_model, learner))
    own = {key: options.pop(key) for key in keywords(learner) if key in options}
    items = require(items, "part")
    require(items[items.part != "test"], "derivative", *NEEDED)
    rules = load_language(language)
    prefixes, suffixes = map(set, choose_affixes(rules, affixes))
    ranked = items.prefix.isin({"", *prefixes}) & items.suffix.isin({"", *suffixes})
    learn, dev = train_and_dev(items, overlap, ranked if affixes else True)
    seen = pd.concat([learn, dev])
    if not affixes:  # labels may lie outside the inventory, as Vylomova et al.'s NULL does
        prefixes, suffixes = prefixes | set(seen.prefix) - {""}, suffixes | set(seen.suffix) - {""}
    if learner is LSTM:
        own["labels"] = sorted(set(zip(learn.prefix, learn.suffix, strict=True)))
    kinds = [kind for kind in KINDS if kind in set(learn.kind)]

    def build(*shared: Any) -> Any:
        return learner(*shared, rules, sorted(prefixes), sorted(suffixes), kinds, **own)

    made = train_model(build, learn, dev, mrr if select == "mrr" else accuracy, model, **options)
    if isinstance(made, Pooled):
        made.ablation = made.calibrate(dev, [*EVIDENCE, "spelt"] if made.causal else EVIDENCE)
    return made
