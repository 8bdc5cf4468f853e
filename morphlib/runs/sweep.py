"""Expand notebooks into runs over bins and seeds, and complete those that are not done."""

import re
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import loky
import nbformat

from ..analysis.names import short_names
from ..files import digest, fingerprint
from ..studies import experiments
from ..studies.parameters import PLURALS, Parameters
from ..studies.records import Freshness, Record
from ..studies.training import FOR_ALL_CELLS
from ..versions import package_version
from .execution import shares, workers
from .jobs import REPORT, Job, dispatch
from .run import Run, check_device
from .workspace import notebook_folder

ON_PREFIXES, ON_CORPUS = ("02", "05"), ("01", "09")  # notebooks that some parameters rule out
MODELS = "03"

Cell = dict[str, list[Any]]  # the parameters that one run fixes


class Sweep:
    def __init__(self, numbers: list[str], given: dict[str, Any]) -> None:
        given = {PLURALS.get(name, name): value for name, value in given.items()}
        if Parameters.read(given).profile == "paper":
            given.setdefault("bin", "1-7")
        self.run = Run(**given)
        # What a worker could not work out from its own environment and its one kind.
        settled = self.run.parameters.model_dump(include={"profile", "precision", "also_pretrained"})
        self.given = given | settled | {"out": str(self.run.out)}
        self.jobs = [job for notebook in self.notebooks(numbers) for job in self.expand(notebook)]
        seeds = self.run.parameters.seed
        self.jobs.sort(key=lambda job: (job.number == REPORT, seeds.index(job.effective["seed"][0])))
        self.freshness = Freshness(self.run.out, [])

    def notebooks(self, numbers: list[str]) -> list[Path]:
        """Those named, or else all that can run with these parameters."""
        p, chosen = self.run.parameters, [number.zfill(2) for number in numbers]
        found = [
            path for path in sorted(notebook_folder().glob("[0-9][0-9]_*.ipynb")) if path.name[:2] != "00"
        ]
        if unknown := [name for name in chosen if not any(name in (n.name[:2], n.stem) for n in found)]:
            raise ValueError(
                f"there is no notebook {unknown[0]}; choose from {', '.join(n.stem for n in found)}"
            )
        if chosen:
            return [path for path in found if {path.name[:2], path.stem} & set(chosen)]
        ruled_out = [*(ON_CORPUS if p.items else ()), *(() if "P" in p.possible_kinds() else ON_PREFIXES)]
        return [path for path in found if path.name[:2] not in ruled_out]

    def cells(self, number: str) -> dict[str, Cell]:
        """A notebook's runs by name: one for each combination of its experiment's `AXES`."""
        p = self.run.parameters
        axes = [axis for axis in setting_of(number, "AXES", []) if getattr(p, axis)]
        cells = self.combinations(axes)
        shared = [name for name in p.models if name in FOR_ALL_CELLS]
        if number != MODELS or not shared or len(cells) == len(p.setting) * len(p.seed):
            return cells
        # A model that serves every bin and kind has a run of its own, so that no other waits for it.
        apart = self.combinations(["setting", "seed"]).items()
        own = {f"{model}-{name}": cell | {"models": [model]} for model in shared for name, cell in apart}
        others = [name for name in p.models if name not in shared]
        return own | {name: cell | {"models": others} for name, cell in cells.items() if others}

    def combinations(self, axes: list[str]) -> dict[str, Cell]:
        p, cells = self.run.parameters, {}
        names: dict[str, Any] = {
            "bin": "B{}".format,
            "seed": "seed{}".format,
            "treebank": short_names(p.treebank).get,
        }
        for values in product(*(getattr(p, axis) for axis in axes)):
            cell = {axis: [value] for axis, value in zip(axes, values, strict=True)}
            if "treebank" in cell and p.typology[1:]:
                cell["typology"] = [p.typology[p.treebank.index(cell["treebank"][0])]]
            name = "-".join(names.get(axis, str)(value) for axis, value in zip(axes, values, strict=True))
            cells[name.replace("/", "-")] = cell
        return cells

    def expand(self, notebook: Path) -> Iterator[Job]:
        p, number = self.run.parameters, notebook.name[:2]
        source = [cell.source for cell in nbformat.read(notebook, 4).cells]
        # Values left in a notebook's own cell are reset, or the key would not cover them.
        own = "\n".join(cell for cell in source if "# Parameters. " in cell)
        reset = dict.fromkeys(re.findall(r"^(\w+) *=(?! *None\b)", own, re.MULTILINE))
        # A study's record covers what it reads. These are the files that a notebook may read for itself.
        files = [*map(fingerprint, p.files()), self.run.data.identity if number in ON_CORPUS else ""]
        for name, cell in (cells := self.cells(number)).items():
            effective = p.model_dump(mode="json", exclude={"out", "workers"}) | cell
            copy = self.run.out / (f"{notebook.stem}-{name}.ipynb" if len(cells) > 1 else notebook.name)
            key = digest(effective, files, source, package_version())
            yield Job(
                notebook, copy, reset | self.given | cell, effective, key, setting_of(number, "AFTER", "")
            )

    def is_done(self, job: Job) -> bool:
        """Whether it ran as it is now, and the report would still show each of its results."""
        if job.number == REPORT or "records" not in job.note() or not job.copy.exists():
            return False
        return all(self.is_current(*one) for one in job.note()["records"].items())

    def is_current(self, name: str, folder: str) -> bool:
        try:
            record = Record.read(self.run.out / "records" / name)
        except OSError, ValueError:
            return False
        return record.folder == folder and not self.freshness.fault(record)

    def show(self) -> int:
        for job in self.jobs:
            print("done " if self.is_done(job) else "to do", job.copy.stem)
        return 0

    def complete(self, jobs: int | None = None, scheduler: str | None = None) -> int:
        """Perform every run that is not done. Returns the exit status."""
        p, out = self.run.parameters, self.run.out
        todo = [job for job in self.jobs if not self.is_done(job)]
        if p.device != "cpu" and not scheduler and any(job.number != REPORT for job in todo):
            with workers(1, 1, None) as (executor, _):  # this process must not hold the card
                executor.submit(refuse_unusable_device, **self.run.hardware).result()
        print(f"{len(self.jobs) - len(todo)} of {len(self.jobs)} runs are done in {out}", flush=True)
        if not p.items and any(job.number not in ("06", REPORT) for job in todo):
            with workers(p.workers, loky.cpu_count(), scheduler) as (executor, count):
                self.run.data.miner().run(out, count, executor)
        with workers(jobs, 1, scheduler) as (executor, count):
            errors = dispatch(todo, executor, [{}] * count if scheduler else shares(count, p.device))
        for copy, error in errors.items():
            print(f"Failed: {copy}\n    {error}")
        if any(job.number == REPORT and job.copy not in errors for job in todo):
            print(f"The report is {out / 'report.html'}")
        return int(bool(errors))


def setting_of(number: str, name: str, default: Any) -> Any:
    """What the experiments of a notebook say of how it is swept."""
    said = (getattr(one, name) for one in experiments() if number == one.NOTEBOOK and hasattr(one, name))
    return next(said, default)


def refuse_unusable_device(device: str, precision: str) -> None:
    """A sweep that was meant for a GPU would take weeks on the CPU."""
    from ..engine.hardware import unusable_card  # imports torch

    if device == "auto" and (cause := unusable_card()):
        raise ValueError(f"{cause}. To run on the CPU instead, add --set device=cpu")
    check_device(device, precision)
