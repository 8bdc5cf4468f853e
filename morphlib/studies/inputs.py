"""The inputs that studies share: a pretrained model, the items, and a sample of them."""

from dataclasses import dataclass, field
from functools import lru_cache
from itertools import product
from typing import Any, NamedTuple, Self

import pandas as pd

from ..analysis.names import BINS, KINDS
from ..data.formats import item_files, read_items
from ..data.items import families_of, lottery, sample, split, without_sentences_of
from ..data.mined import Mined
from ..data.mining import Miner
from ..files import digest
from ..options import keywords
from .parameters import Parameters
from .sources import Source
from .study import Bench, Labels, Tables

FREQUENT = 8  # the bin that is never tested
MOST_FREQUENT = 8  # sentences of each of its derivatives


@dataclass(frozen=True)
class Model:
    source: Source
    precision: str  # what is really used, and never "auto"

    @classmethod
    def of(cls, p: Parameters, name: str, training: bool = False) -> Self:
        from ..engine.hardware import Hardware  # imports torch

        return cls(Source.of("model", name), Hardware.choose(p.device, p.precision, training).precision)

    def options(self, bench: Bench) -> dict[str, Any]:
        return {"model": self.source.name, "device": bench.device, "precision": self.precision}

    def hardware(self, bench: Bench) -> Any:
        from ..engine.hardware import Hardware

        return Hardware.choose(bench.device, self.precision)


@dataclass(frozen=True)
class Data:
    """A corpus and how to mine it, or files of items and how to read them."""

    source: Source
    language: Source
    overrides: Source
    affixes: tuple[str, ...]
    options: dict[str, Any] = field(hash=False)

    @classmethod
    def of(cls, p: Parameters, items: list[str] | None = None) -> Self:
        language, affixes = Source.of("file", p.language), tuple(p.affixes)
        if items := items or p.items:
            no_sheet = Source.of("file", None)
            return cls(Source.of("items", items), language, no_sheet, affixes, {"encoding": p.encoding})
        options = p.model_dump(include={*keywords(Miner)} - {"corpus", "language", "overrides", "affixes"})
        return cls(Source.of("corpus", p.corpus), language, Source.of("file", p.overrides), affixes, options)

    @property
    def identity(self) -> str:
        """The same wherever the files are, and whatever the code."""
        contents = [source.content for source in (self.source, self.language, self.overrides)]
        return digest(contents, self.affixes, self.options)

    def inventory(self) -> dict[str, Any]:
        """The options that mining and every model of affixes take."""
        return {"language": self.language.name, "affixes": list(self.affixes)}

    def miner(self) -> Miner:
        return Miner(
            self.source.name or None, overrides=self.overrides.name, **self.inventory(), **self.options
        )

    def mined(self, bench: Bench) -> Mined:
        if self.source.kind == "items":
            raise ValueError("this needs a corpus to mine, and not the parameter items")
        return self.miner().run(bench.out, bench.workers)

    def read(self, setting: str | None) -> pd.DataFrame:
        return read_items(item_files(self.source.name, setting), self.options["encoding"], self.language.name)

    def setting(self, wanted: str) -> str:
        """Items that come with their parts have a setting of their own, which their bases show."""
        if self.source.kind != "items" or "part" not in (items := self.read(wanted)):
            return wanted
        if all(file.name.startswith("sents_") for file in item_files(self.source.name)):
            return wanted  # DagoBERT's files say it in their names
        seen = items.base[items.part == "test"].isin(items.base[items.part == "train"])
        return "SHARED" if seen.mean() > 0.01 else "SPLIT"


@lru_cache(maxsize=2)
def items_of(data: Data, bench: Bench, bins: tuple[int, ...], setting: str, seed: int) -> pd.DataFrame:
    """All the items of some bins, with their parts."""
    if data.source.kind == "items":
        items = data.read(setting)
        items = items[items.bin.isin(bins)]
    else:
        mined = data.mined(bench)
        found = [mined.items([number], MOST_FREQUENT if number == FREQUENT else None) for number in bins]
        items = pd.concat(found, ignore_index=True)
    return items if "part" in items else split(items, setting, seed, data.language.name)


class Cell(NamedTuple):
    """One cell of the paper's tables."""

    bin: int | str
    kind: str
    setting: str
    seed: int

    @classmethod
    def all(cls, p: Parameters, data: Data, **fixed: Any) -> list[Self]:
        """Every combination of the bins, kinds, settings and seeds, but for those that are `fixed`."""
        values = {name: [fixed[name]] if name in fixed else getattr(p, name) for name in cls._fields}
        if impossible := {*values["kind"]} - {*p.possible_kinds()}:
            raise ValueError(f"this needs {KINDS[min(impossible)]}, and there are none among the affixes")
        values["setting"] = list(dict.fromkeys(map(data.setting, values["setting"])))
        return list(map(cls._make, product(*values.values())))

    @property
    def name(self) -> str:
        return f"{KINDS[self.kind]}, {self.labels()['part']}, {self.setting}, seed {self.seed}"

    def labels(self) -> Labels:
        part = BINS.get(self.bin, self.bin)
        return {"kind": self.kind, "setting": self.setting, "part": part, "seed": self.seed}


@dataclass(frozen=True)
class Sample:
    """One part of a cell. The cell's bin may also be "every", with the frequent one, and its kind ""."""

    data: Data
    cell: Cell
    part: str
    size: int | None
    sampling: str  # evenly over "affixes" or "derivatives", or "whole" derivatives with all their sentences
    overlap: bool  # keep training sentences that are also dev or test sentences

    @classmethod
    def of(cls, p: Parameters, data: Data, cell: Cell, part: str) -> Self:
        return cls(data, cell, part, getattr(p, f"{part}_size"), p.sampling, p.overlap and part == "train")

    def load(self, bench: Bench) -> pd.DataFrame:
        number, kind, setting, seed = self.cell
        bins = (
            [number] if isinstance(number, int) else range(1, FREQUENT if number == "all" else FREQUENT + 1)
        )
        everything = items_of(self.data, bench, tuple(bins), setting, seed)
        items = everything[everything.part == self.part]
        if kind:
            items = items[items.kind == kind]
        if self.part == "train" and not self.overlap:
            items = without_sentences_of(everything[everything.part != "train"], items)
        if self.sampling == "whole":
            chosen = whole_derivatives(items, self.size, seed)
        else:
            chosen = sample(items, self.size, seed, by_affix=self.sampling == "affixes")
        # Intervals resample families. A mean over items says nothing once the affixes have been evened.
        evened = self.sampling == "affixes" and len(chosen) < len(items)
        return chosen.assign(family=families_of(chosen, self.data.language.name), evened=evened)


def whole_derivatives(items: pd.DataFrame, size: int | None, seed: int) -> pd.DataFrame:
    """About `size` items. All parts draw derivatives in the same order, so frequency keeps its effect."""
    if size is None or len(items) <= size:
        return items
    draws = lottery(items.derivative, "whole", seed)
    return items[draws <= sorted(draws)[size - 1]]


def too_few(**parts: pd.DataFrame) -> Tables:
    """If one of these is empty, their sizes, which are stored in place of predictions."""
    counts = {name: len(items) for name, items in parts.items()}
    return {} if all(counts.values()) else {"too_few": pd.DataFrame([counts])}
