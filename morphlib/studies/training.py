"""Train an affix predictor. It is stored apart from its scores, so other test items need no new training."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import pandas as pd

from ..hub import GPT2
from ..words import load_language
from .inputs import Cell, Data, Model, Sample, too_few
from .parameters import Parameters
from .sources import Source
from .study import Bench, Labels, Study, Tables

FOR_ALL_CELLS = ("pooled", "dagobert_all")  # trained once, on every bin and kind
MOST_DEV = 1000  # items of a kind, for those


@dataclass(frozen=True)
class Training(Study):
    study = "training"
    name: str
    model: Model
    train: Sample
    dev: tuple[Sample, ...]
    options: dict[str, Any]  # of `ml.train`; a file or a model among them is a Source

    @classmethod
    def of(cls, p: Parameters, name: str, cell: Cell, data: Data) -> Self:
        options = p.grid(name) | {"seed": cell.seed}
        train, dev = Sample.of(p, data, cell, "train"), [Sample.of(p, data, cell, "dev")]
        if name in FOR_ALL_CELLS:
            every = cell._replace(bin="every", kind="")
            train = Sample(data, every, "train", p.pooled_size, "derivatives", overlap=False)
            cells = [cell._replace(bin="all", kind=kind) for kind in p.possible_kinds()]
            sampling = "affixes" if p.sampling == "affixes" else "derivatives"
            dev = [Sample(data, one, "dev", p.dev_size or MOST_DEV, sampling, overlap=False) for one in cells]
        if name == "lstm":
            options["glove"] = Source.of("file", p.glove)
        if name == "pooled":
            options["causal"] = causal_model(p)
        return cls(name, Model.of(p, p.model, training=True), train, tuple(dev), options)

    def on_own_labels(self) -> Self:
        """For data whose labels lie outside the inventory, and which is scored by accuracy."""
        train, *dev = (replace(one, sampling="derivatives") for one in (self.train, *self.dev))
        options = self.options | {"select": "accuracy", "affixes": None}
        return replace(self, train=train, dev=tuple(dev), options=options)

    def labels(self) -> Labels:
        return {"model": self.name, **self.train.cell.labels()}

    def compute(self, bench: Bench, folder: Path, work: Path) -> Tables:
        from ..models.generators import train

        learn, dev = self.train.load(bench), pd.concat(one.load(bench) for one in self.dev)
        if counts := too_few(train=learn, dev=dev):
            return counts
        options = self.model.options(bench) | self.train.data.inventory()
        options |= {name: one.name if isinstance(one, Source) else one for name, one in self.options.items()}
        items = pd.concat([learn, dev])  # the sample has dropped any overlap, with test as well
        model = train(self.name.removesuffix("_all"), items, overlap=True, work=work, **options)
        model.save(folder / "model")
        return {"history": model.history} | ({"ablation": model.ablation} if self.name == "pooled" else {})


def causal_model(p: Parameters) -> Source | None:
    """The model that scores spelt words for `pooled`. By default GPT-2, which knows only English."""
    if p.causal_model == "auto":
        return Source.of("model", GPT2) if load_language(p.language).is_english else None
    return None if p.causal_model.lower() == "none" else Source.of("model", p.causal_model)
