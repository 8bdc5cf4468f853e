"""A run: parameters, the data that they select, and the results stored under them."""

import platform
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from .. import store
from ..analysis.tables import BINS, KINDS
from ..data.corpus import corpus_files
from ..data.formats import item_files, read_items
from ..data.items import PARTS, families_of, sample, split
from ..data.mined import Mined
from ..data.mining import Miner
from ..data.treebanks import treebank_files
from ..engine.pretrained import Pretrained
from ..files import digest, fingerprint, read_json, write_json
from ..hub import BERT, GPT2, XLMR
from ..options import keywords
from ..words import Language, choose_affixes, load_language
from .parameters import Parameters

MINING = set(keywords(Miner)) - {"corpus"}
SIZES = ("train_size", "dev_size", "test_size")
VYLOMOVA = "Vylomova"  # stands in place of a bin


class Cell(NamedTuple):
    """One cell of the paper's tables."""

    bin: int | str
    kind: str
    setting: str
    seed: int

    @property
    def name(self) -> str:
        return f"{KINDS[self.kind]}, {BINS.get(self.bin, self.bin)}, {self.setting}"

    @property
    def slug(self) -> str:
        return f"{self.kind}-B{self.bin}-{self.setting}-seed{self.seed}"

    @property
    def bins(self) -> list[int]:
        return [*range(1, 8)] if self.bin == "all" else [int(self.bin)]


@dataclass(frozen=True)
class Result:
    """A stored result: `labels` say which, and the rest is read from its folder."""

    folder: Path
    labels: dict[str, Any]

    def table(self, name: str) -> pd.DataFrame:
        """Its "predictions" on test, its "history" on dev, or another table that its study stores."""
        return pd.read_parquet(self.folder / f"{name}.parquet")

    def has(self, name: str) -> bool:
        return (self.folder / f"{name}.parquet").exists()

    @property
    def predictions(self) -> pd.DataFrame:
        if self.has("too_few"):
            counts = ", ".join(f"{n} in {part}" for part, n in self.table("too_few").iloc[0].items())
            which = ", ".join(f"{name} {value}" for name, value in self.labels.items())
            raise ValueError(
                f"too few items for {which}: {counts}. Pool the bins with bin=all, or use more text"
            )
        return self.table("predictions")

    @property
    def made(self) -> dict[str, Any]:
        """The hardware, the versions and the seconds that it took."""
        return read_json(self.folder / "made.json")


class Run:
    def __init__(self, **given: Any) -> None:
        self.parameters = p = Parameters.read(given)
        self.out = Path(p.out).expanduser().resolve()
        corpus_files(p.corpus or None)
        list(map(treebank_files, p.treebank))
        choose_affixes(self.language, p.affixes)
        self.data_name = ", ".join(Path(path).name for path in p.items or p.corpus) or "IMDb reviews"
        for path in filter(None, [p.glove, p.votes, p.predictions, p.overrides]):
            if not Path(path).is_file():
                raise FileNotFoundError(f"{path} does not exist (looked from {Path.cwd()})")
        for name in {p.model, p.tagger_model, *p.compare} - {BERT, XLMR, GPT2}:
            Pretrained.find(name)
        if p.device not in ("auto", "cpu"):
            self.choose_hardware()

    def __repr__(self) -> str:
        return f"profile {self.parameters.profile}, on {self.data_name}"

    @property
    def language(self) -> Language:
        """As its file is now, which is also how the models read it."""
        return load_language(self.parameters.language)

    @cached_property
    def miner(self) -> Miner:
        return Miner(self.parameters.corpus or None, **self.parameters.model_dump(include=MINING))

    @cached_property
    def mined(self) -> Mined:
        return self.miner.run(self.out, self.parameters.workers)

    @cached_property
    def data_fingerprint(self) -> str:
        given = self.parameters.items
        return digest([(f.name, fingerprint(f)) for f in item_files(given)] if given else self.miner.facts)

    @property
    def hardware(self) -> dict[str, Any]:
        return self.parameters.model_dump(include={"device", "precision"})

    def choose_hardware(self) -> Any:
        from ..engine.hardware import Hardware  # imports torch

        return Hardware.choose(**self.hardware)

    def cells(self, **fixed: Any) -> list[Cell]:
        """Every combination of the bins, kinds, settings and seeds, but for those that are `fixed`."""
        values = ([fixed[name]] if name in fixed else getattr(self.parameters, name) for name in Cell._fields)
        cells = list(map(Cell._make, product(*values)))
        if impossible := {cell.kind for cell in cells} - {*self.parameters.possible_kinds()}:
            raise ValueError(f"this needs {KINDS[min(impossible)]}, and there are none among the affixes")
        return cells

    def vylomova_cells(self) -> list[Cell]:
        """Files that are already in parts have one setting, which their bases show."""
        p = self.parameters
        if not p.vylomova:
            return []
        items = read_items(p.vylomova, p.encoding)
        if "part" not in items:
            return self.cells(bin=VYLOMOVA, kind="S")
        shared = items.base[items.part == "test"].isin(items.base[items.part == "train"]).mean() > 0.5
        return self.cells(bin=VYLOMOVA, kind="S", setting="SHARED" if shared else "SPLIT")

    def all_items(self, bins: list[int], setting: str, seed: int) -> pd.DataFrame:
        """The items of some bins with their parts, mined or read from the parameter `items`."""
        p = self.parameters
        if p.items:
            items = read_items(item_files(p.items, setting), p.encoding, p.language)
            items = items[items.bin.isin(bins)]
        else:
            items = self.mined.items([b for b in bins if b < 8])
            items = (
                pd.concat([items, self.mined.items([8], most=8)], ignore_index=True) if 8 in bins else items
            )
        return items if "part" in items else split(items, setting, seed, p.language)

    def items(self, cell: Cell) -> pd.DataFrame:
        """A cell's train, dev and test items, sampled to the sizes that the parameters give."""
        p = self.parameters
        if cell.bin == VYLOMOVA:
            items = read_items(p.vylomova, p.encoding)
            items = items if "part" in items else split(items, cell.setting, cell.seed)
        else:
            items = self.all_items(cell.bins, cell.setting, cell.seed)
        return self.sample(items[items.kind == cell.kind], cell.seed)

    def sample(self, items: pd.DataFrame, seed: int) -> pd.DataFrame:
        sizes = (getattr(self.parameters, name) for name in SIZES)
        return pd.concat(
            [sample(items[items.part == part], n, seed) for part, n in zip(PARTS, sizes, strict=True)]
        )

    def hapaxes(self) -> pd.DataFrame:
        """The derivatives that occur once."""
        p = self.parameters
        return self.all_items([1], p.setting[0], 0) if p.items else self.mined.items([1])

    def obtain(self, facts: store.Facts, compute: Callable[[Path, Path], dict[str, pd.DataFrame]]) -> Result:
        """The stored result with these facts; if there is none, `compute` returns its tables."""

        def fill(folder: Path, work: Path) -> None:
            start = time.perf_counter()
            for name, table in compute(folder, work).items():
                if {"derivative", "base"} <= set(table):  # intervals resample word families
                    table = table.assign(family=families_of(table, self.parameters.language))
                table.to_parquet(folder / f"{name}.parquet", index=False)
            made = {name: version(name) for name in ("morphlib", "torch", "transformers")}
            made |= {"python": platform.python_version(), "hardware": str(self.choose_hardware())}
            write_json(folder / "made.json", {**made, "seconds": time.perf_counter() - start})

        return Result(store.obtain(self.out, facts, fill), facts["labels"])
