"""Make outputs/reference/, from the data that docs/results.md names.

python scripts/reference.py REDDIT TREEBANKS VOTES OUT [--jobs 2] [--only pooled taggers ...]

The studies are shared out among processes. The notebooks then find those results in OUT, add the rest,
and write the report. A repeated command computes only what OUT lacks.
"""

import argparse
import shutil
from collections.abc import Iterator
from concurrent.futures import as_completed
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

import morphlib as ml
from morphlib.analysis.names import REGIMES
from morphlib.models.cloze import SEGMENTATIONS
from morphlib.runs.execution import workers
from morphlib.runs.run import Run
from morphlib.runs.sweep import Sweep
from morphlib.studies.generation import PAPERS, Generation
from morphlib.studies.inputs import Cell
from morphlib.studies.segmentation import Segmentation
from morphlib.studies.study import Study
from morphlib.studies.tagging import PLAIN, RELU, Tagging
from morphlib.studies.tokenisers import Cuts
from morphlib.studies.wellformedness import METHODS, Wellformedness

REFERENCE = Path(__file__).parents[1] / "outputs" / "reference"
SPLIT = {"setting": "SPLIT", "bin": "1-3", "train_size": 2000, "dev_size": 200, "test_size": 400}
SHARED = {"setting": "SHARED", "bin": "1,5", "train_size": 1000, "dev_size": 150, "test_size": 333}
MASKED = {"precision": "bf16"}  # for BERT's own scores; GPT-2 needs fp32

Given = dict[str, Any]  # a run's parameters
Tasks = Iterator[tuple[Given, Study]]


def pooled(given: Given) -> Tasks:
    run = Run(**(given := given | SPLIT | {"dev_size": 300}))
    for cell in run.cells():
        yield given, Generation.of(run.parameters, "pooled", cell)


def generation(given: Given) -> Tasks:
    every, new_bases = [*PAPERS, "random"], SHARED | {"setting": "SPLIT", "bin": 5, "test_size": 800}
    for setting, names in (SPLIT, every), (SHARED, every), (new_bases, ["bert", "lstm"]):
        run = Run(**(own := given | setting | MASKED))
        for cell, name in product(run.cells(), names):
            yield own, Generation.of(run.parameters, name, cell)


def cuts(given: Given) -> Tasks:
    run = Run(**(given := given | SHARED | MASKED))
    for regime, method in product(REGIMES, METHODS):
        yield given, Wellformedness.of(run.parameters, method, regime, Cell(1, "P", "SPLIT", 0))
    projection = np.linalg.lstsq(*ml.load(device="cpu").both_forms())[0]
    for cell, method in product(run.cells(kind="P"), SEGMENTATIONS):
        yield given, Segmentation.of(run.parameters, method, cell, projection)


def tokenisers(given: Given) -> Tasks:
    p = Run(**given).parameters
    return ((given, Cuts.of(p, name)) for name in p.compare)


def taggers(given: Given) -> Tasks:
    for regime, epochs, further in ("frozen", 8, ["last", "max", "attention"]), ("finetuned", 1, []):
        p = Run(**(own := given | {"regime": regime, "epochs": epochs})).parameters
        for name in ["rnn", *PLAIN, *RELU, *further]:
            yield own, Tagging.of(p, p.treebank[0], name, regime, 0)


def obtain(given: Given, study: Study) -> str:
    result = Run(**given).obtain(study)
    return f"{result.description}: {result.made['seconds']:.0f} s"


def publish(given: Given) -> None:
    if Sweep(["01", "07", "08"], given).complete():
        raise SystemExit(1)
    shutil.rmtree(REFERENCE, ignore_errors=True)
    shutil.copytree(
        Path(given["out"], "report"), REFERENCE / "report", ignore=shutil.ignore_patterns("*.pdf")
    )
    shutil.copy(Path(given["out"], "report.html"), REFERENCE)


def main() -> None:
    parts = {part.__name__: part for part in (pooled, taggers, generation, cuts, tokenisers)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for argument in "reddit", "treebanks", "votes", "out":
        parser.add_argument(argument)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--only", nargs="+", choices=[*parts, "report"], default=[*parts, "report"])
    options = parser.parse_args()
    given = {"profile": "reference", "out": options.out, "save": False, "corpus": options.reddit}
    given |= {"treebank": f"{options.treebanks}/Turkish-IMST", "votes": options.votes}
    tasks = [task for name in options.only if name in parts for task in parts[name](given)]
    with workers(options.jobs, 1, None) as (executor, _):
        for done, future in enumerate(as_completed(executor.submit(obtain, *task) for task in tasks), 1):
            print(f"[{done}/{len(tasks)}] {future.result()}", flush=True)
    if "report" in options.only:
        publish(given)


if __name__ == "__main__":
    main()
