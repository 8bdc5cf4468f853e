"""A study is a function of its fields, and they are its key. It is computed once and then read back."""

import platform
import time
from collections.abc import Iterator
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from .. import store
from ..analysis.names import name_of
from ..files import digest, read_json, write_json
from ..versions import code_version
from .sources import Source

Tables = dict[str, pd.DataFrame]
Labels = dict[str, Any]


@dataclass(frozen=True)
class Bench:
    """Where a study is computed, which has no bearing on its result."""

    out: Path
    device: str = "auto"
    workers: int | None = None
    save: bool = True  # keep trained models
    results: Path | None = None  # for a result that is not kept in `out`


@dataclass(frozen=True)
class Result:
    """A stored result: `labels` say which, and the rest is read from its folder."""

    folder: Path
    labels: Labels

    @property
    def name(self) -> str:
        """What its model is called in tables."""
        return name_of(self.labels["study"], self.labels.get("model", ""), self.labels.get("pretrained", ""))

    @property
    def description(self) -> str:
        return ", ".join(filter(None, [self.name, *map(self.labels.get, ("kind", "setting", "part"))]))

    def table(self, name: str) -> pd.DataFrame:
        """Its "predictions" on test, its "history" on dev, or another table that its study stores."""
        return pd.read_parquet(self.folder / f"{name}.parquet")

    def has(self, name: str) -> bool:
        return (self.folder / f"{name}.parquet").exists()

    @property
    def predictions(self) -> pd.DataFrame:
        if self.has("too_few"):
            counts = ", ".join(f"{n} in {part}" for part, n in self.table("too_few").iloc[0].items())
            raise ValueError(f"too few items for {self.description}: {counts}. Set bin=all, or use more text")
        return self.table("predictions")

    @property
    def made(self) -> dict[str, Any]:
        """The hardware, the versions and the seconds that it took."""
        return read_json(self.folder / "made.json")


class Study:
    """Subclass this as a frozen dataclass. `compute` is given nothing but the fields, so none can be missed.

    A field is a plain value, an array, a `Source`, another study, or a dataclass of such fields. One
    called `test` tells which results were scored on the same items.
    """

    study: ClassVar[str]

    def labels(self) -> Labels:
        """Its place in the scores table: some of `model`, `kind`, `setting`, `part` and `seed`."""
        return {}

    def compute(self, bench: Bench, folder: Path, work: Path) -> Tables:
        """The tables to store. What it leaves in `work` is there again after an interruption."""
        raise NotImplementedError

    def sources(self) -> list[Source]:
        return list(dict.fromkeys(part for part in parts_of(self) if isinstance(part, Source)))

    def names(self) -> Labels:
        """What the user called its data and its pretrained model, which is no part of its key."""
        roles = {"corpus": "data", "items": "data", "treebank": "treebank", "model": "pretrained"}
        named = (source for source in reversed(self.sources()) if source.kind in roles)
        return {roles[source.kind]: source.full_name for source in named}

    @cached_property
    def facts(self) -> store.Facts:
        return {"study": self.study, "labels": self.labels(), "inputs": key_of(self)}

    def obtain(self, bench: Bench) -> Result:
        def fill(folder: Path, work: Path) -> None:
            start = time.perf_counter()
            for name, table in self.compute(bench, folder, work).items():
                table.to_parquet(folder / f"{name}.parquet", index=False)
            made: dict[str, Any] = {name: version(name) for name in ("morphlib", "torch", "transformers")}
            made |= {"python": platform.python_version(), "hardware": hardware_of(self, bench)}
            made |= {"seconds": time.perf_counter() - start, "names": self.names()}
            write_json(folder / "made.json", made)

        folder = store.obtain(bench.results or bench.out, self.facts, fill)
        return Result(folder, {"study": self.study, **self.labels(), **self.names()})

    def is_stored(self, bench: Bench) -> bool:
        return store.folder_of(bench.out, self.facts).exists()

    def borrow(self, bench: Bench, work: Path) -> Result:
        """The result for another study's use. Unless models are saved, a new one goes when `work` does."""
        return self.obtain(bench if bench.save or self.is_stored(bench) else replace(bench, results=work))


def key_of(value: Any) -> Any:
    """Plain values that differ whenever the value's content or code does."""
    if isinstance(value, Source):
        return value.content
    if is_dataclass(value):
        inputs = {one.name: key_of(getattr(value, one.name)) for one in fields(value) if one.compare}
        return {**inputs, "code": code_version(type(value))}
    if isinstance(value, np.ndarray):
        return digest(value.shape, value.tobytes().hex())
    if isinstance(value, dict):
        return {name: key_of(one) for name, one in value.items()}
    if isinstance(value, list | tuple):
        return list(map(key_of, value))
    if not isinstance(value, str | int | float | None):
        raise TypeError(f"a {type(value).__name__} cannot be a study's input; name a file as a Source")
    return value


def parts_of(value: Any) -> Iterator[Any]:
    """A study and every dataclass in it, the outer ones first."""
    if is_dataclass(value):
        yield value
        value = [getattr(value, one.name) for one in fields(value)]
    if isinstance(value, list | tuple | dict):
        for one in value.values() if isinstance(value, dict) else value:
            yield from parts_of(one)


def hardware_of(study: Study, bench: Bench) -> str:
    for part in parts_of(study):
        if hasattr(part, "precision"):
            from ..engine.hardware import Hardware  # imports torch

            return str(Hardware.choose(bench.device, part.precision))
    return ""
