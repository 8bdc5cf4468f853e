"""Expand notebooks into runs over bins and seeds, and complete those that are not done."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

import loky
import nbformat

from .. import store
from ..data.formats import item_files
from ..data.treebanks import treebank_files, treebank_name
from ..engine.pretrained import Pretrained
from ..files import code_version, digest, fingerprint
from .execution import shares, workers
from .jobs import CONFUSION, DATA, MODELS, REPORT, TAGGING, WUGS, Job, dispatch
from .parameters import PLURALS, Parameters
from .run import Run
from .workspace import notebook_folder

ON_PREFIXES = ("02", "05")
AXES = {  # a notebook runs once for each combination, but CONFUSION only for the first
    "02": ["bin", "seed"],
    MODELS: ["bin", "kind", "setting", "seed"],
    CONFUSION: ["bin", "setting", "seed"],
    "05": ["bin", "regime", "seed"],
    TAGGING: ["treebank", "regime", "seed"],
}
LABELS: dict[str, Any] = {"bin": "B{}".format, "seed": "seed{}".format, "treebank": treebank_name}


class Sweep:
    def __init__(self, numbers: list[str], given: dict[str, Any]) -> None:
        given = {PLURALS.get(name, name): value for name, value in given.items()}
        if Parameters.read(given).profile == "paper":
            given.setdefault("bin", "1-7")
        self.run = Run(**given)
        # What a worker could not work out from its own environment and its one kind.
        settled = self.run.parameters.model_dump(include={"profile", "precision", "also_pretrained"})
        self.given = given | settled | {"out": str(self.run.out)}
        found = sorted(notebook_folder().glob("0[1-9]_*.ipynb"))
        chosen = [number.zfill(2) for number in numbers]
        if unknown := [name for name in chosen if not any(name in (n.name[:2], n.stem) for n in found)]:
            raise ValueError(
                f"there is no notebook {unknown[0]}; choose from {', '.join(n.stem for n in found)}"
            )
        notebooks = [n for n in found if not chosen or {n.name[:2], n.stem} & set(chosen)]
        if "P" not in self.run.parameters.possible_kinds() and not chosen:
            notebooks = [n for n in notebooks if n.name[:2] not in ON_PREFIXES]
        self.jobs = [job for notebook in notebooks for job in self.expand(notebook)]
        seeds = self.run.parameters.seed
        self.jobs.sort(key=lambda job: (job.number == REPORT, seeds.index(job.effective["seed"][0])))
        self.is_whole = cache(store.is_whole)

    def expand(self, notebook: Path) -> Iterator[Job]:
        p, number = self.run.parameters, notebook.name[:2]
        axes = {axis: getattr(p, axis) for axis in AXES.get(number, []) if getattr(p, axis)}
        cells = [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]
        cells = cells[:1] if number == CONFUSION else cells
        names = [[LABELS.get(axis, str)(value) for axis, value in cell.items()] for cell in cells]
        if len(set(map(tuple, names))) < len(names):
            raise ValueError("two treebanks have folders of the same name; rename one")
        source = [cell.source for cell in nbformat.read(notebook, 4).cells]
        # Values left in a notebook's own cell are reset, or the key would not cover them.
        own = "\n".join(cell for cell in source if cell.startswith("# Parameters. "))
        reset = dict.fromkeys(re.findall(r"^(\w+) *=(?! *None\b)", own, re.MULTILINE))
        code = code_version("", "words", "data", "engine", "models", "analysis", "runs")
        inputs = self.inputs(number)
        for cell, name in zip(cells, names, strict=True):
            fixed = {axis: [value] for axis, value in cell.items()}
            if "treebank" in cell and p.typology[1:]:
                fixed["typology"] = [p.typology[p.treebank.index(cell["treebank"])]]
            effective = p.model_dump(mode="json", exclude={"out", "workers"}) | fixed
            copy = self.run.out / ("-".join([notebook.stem, *name * (len(cells) > 1)]) + ".ipynb")
            key = digest(effective, inputs, source, code)
            yield Job(notebook, copy, reset | self.given | fixed, effective, key)

    def inputs(self, number: str) -> Any:
        """The content of the files and models that a notebook reads."""
        p = self.run.parameters
        if number == REPORT:
            return None
        if number == TAGGING:
            files = [file for folder in p.treebank for file in treebank_files(folder)] or treebank_files(None)
            contents = [(file.name, fingerprint(file)) for file in files]
            return contents, Pretrained.find(p.tagger_model).revision
        others = [p.glove, p.votes, p.predictions, p.language, *(p.vylomova and item_files(p.vylomova))]
        corpus = self.run.miner.facts if number == DATA else self.run.data_fingerprint
        models = [Pretrained.find(name).revision for name in (p.compare if number == WUGS else [p.model])]
        return corpus, models, [fingerprint(file) for file in others if file and Path(file).is_file()]

    def is_done(self, job: Job) -> bool:
        finished = job.number != REPORT and "results" in job.record() and job.copy.exists()
        return finished and all(map(self.is_whole, job.results()))

    def show(self) -> int:
        for job in self.jobs:
            print("done " if self.is_done(job) else "to do", job.copy.stem)
        return 0

    def complete(self, jobs: int | None = None, scheduler: str | None = None) -> int:
        """Perform every run that is not done. Returns the exit status."""
        p, out = self.run.parameters, self.run.out
        todo = [job for job in self.jobs if not self.is_done(job)]
        for result in {result for job in self.jobs if job not in todo for result in job.results()}:
            (result / "about.json").touch()  # as the run would: the report shows the results used last
        print(f"{len(self.jobs) - len(todo)} of {len(self.jobs)} runs are done in {out}", flush=True)
        if any(job.number == DATA or not (p.items or job.number in (TAGGING, REPORT)) for job in todo):
            with workers(p.workers, loky.cpu_count(), scheduler) as (executor, count):
                self.run.miner.run(out, count, executor)
        with workers(jobs, 1, scheduler) as (executor, count):
            errors = dispatch(todo, executor, [{}] * count if scheduler else shares(count, p.device))
        for copy, error in errors.items():
            print(f"Failed: {copy}\n    {error}")
        if any(job.number == REPORT and job.copy not in errors for job in todo):
            print(f"The report is {out / 'report.html'}")
        return int(bool(errors))
