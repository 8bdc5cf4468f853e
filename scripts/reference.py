"""Make outputs/reference/, from the data that docs/results.md names.

python scripts/reference.py REDDIT TREEBANKS VOTES OUT [--jobs 16] [--only frozen generation ...]

Training is shared out among processes that keep one GPU busy, the longest studies first. The notebooks
then find those results in OUT, add the rest, and write the report. A repeated command goes on from there.
"""

import argparse
import shutil
import time
from collections.abc import Iterator
from concurrent.futures import as_completed
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import torch

import morphlib as ml
from morphlib.analysis.names import REGIMES
from morphlib.runs import report
from morphlib.runs.execution import workers
from morphlib.runs.run import Run
from morphlib.runs.sweep import Sweep
from morphlib.studies.generation import PAPERS, Generation
from morphlib.studies.segmentation import Segmentation
from morphlib.studies.study import Study
from morphlib.studies.tagging import PLAIN, RELU, Tagging
from morphlib.studies.training import FOR_ALL_CELLS
from morphlib.studies.wellformedness import METHODS, Wellformedness

REFERENCE = Path(__file__).parents[1] / "outputs" / "reference"
EPOCHS = {"Finnish-TDT": 12, "Polish-LFG": 10, "Basque-BDT": 20, "Turkish-IMST": 15}  # of fine-tuning

Task = tuple[dict[str, Any], Study]  # a run's parameters, and one of its studies


def taggers(given: dict[str, Any], treebank: str, regime: str, compositions: list[str]) -> Iterator[Task]:
    folder = str(options.treebanks / treebank)
    given = given | {"treebank": folder, "regime": regime, "composition": compositions}
    p = Run(**given).parameters
    return ((given, Tagging.of(p, folder, name, regime, 0)) for name in compositions)


def frozen(given: dict[str, Any]) -> Iterator[Task]:
    compositions = ["rnn", *PLAIN, *RELU, "last", "max", "attention"]
    return taggers(given | {"epochs": 8}, "Turkish-IMST", "frozen", compositions)


def finetuned(given: dict[str, Any]) -> Iterator[Task]:
    for treebank, epochs in EPOCHS.items():
        compositions = ["rnn", *PLAIN, *RELU] if treebank == "Turkish-IMST" else ["rnn"]
        yield from taggers(given | {"epochs": epochs}, treebank, "finetuned", compositions)


def slides(given: dict[str, Any], regime: str) -> Iterator[Task]:
    """The slides' own recipe has a folder to itself, since its results would replace the tuned ones."""
    given = given | {"out": options.out / "slides", "recipe": "paper"}
    return taggers(given, "Turkish-IMST", regime, ["rnn", *PLAIN])


def generation(given: dict[str, Any]) -> Iterator[Task]:
    run = Run(**(given := given | {"corpus": options.reddit}))
    run.data.mined(run.bench)
    p, cells = run.parameters, sorted(run.cells(), key=lambda cell: (cell.kind == "PS", -int(cell.bin)))
    rare = [cell for cell in cells if cell.setting == "SPLIT" and int(cell.bin) <= 3]
    for name in FOR_ALL_CELLS:  # one cell of each trains the model that all share
        yield given, Generation.of(p, name, rare[-1])
    for name, cell in product([*PAPERS, "random"], cells):
        yield given, Generation.of(p, name, cell)
    for regime, cell, method in product(p.regime, run.cells(kind="P", setting="SPLIT")[::-1], METHODS):
        yield given, Wellformedness.of(p, method, regime, cell)
    for name, cell in product(FOR_ALL_CELLS, rare[:-1]):
        yield given, Generation.of(p, name, cell)
    projection = np.linalg.lstsq(*ml.load(p.model, device="cpu").both_forms())[0]
    for cell, method in product(run.cells(kind="P", setting="SHARED"), ["HYP", "INIT", "TOK", "PROJ"]):
        yield given, Segmentation.of(p, method, cell, projection)


def obtain(given: dict[str, Any], study: Study) -> str:
    result = Run(**given).obtain(study)
    torch.cuda.empty_cache()
    return f"{result.description}: {result.made['seconds']:.0f} s"


def compute(parts: list[Any], given: dict[str, Any]) -> None:
    start = time.monotonic()
    with workers(options.jobs, 1, None) as (executor, _):
        futures = [executor.submit(obtain, *task) for part in parts for task in part(given)]
        for done, future in enumerate(as_completed(futures), 1):
            outcome = repr(future.exception()) if future.exception() else future.result()
            print(f"[{done}/{len(futures)}, {time.monotonic() - start:.0f} s] {outcome}", flush=True)
    for future in futures:
        future.result()


def publish(given: dict[str, Any]) -> None:
    given = given | {"corpus": options.reddit, "votes": options.votes}
    if Sweep(["01", "05", "08", "07"], given | {"bin": 1, "regime": "frozen"}).complete():
        raise SystemExit(1)
    report.write(Run(profile="reference", out=options.out / "slides").results())
    shutil.rmtree(REFERENCE)
    shutil.copytree(options.out / "report", REFERENCE / "report", ignore=shutil.ignore_patterns("*.pdf"))
    shutil.copy(options.out / "report.html", REFERENCE)
    shutil.copy(options.out / "slides" / "report.html", REFERENCE / "slides.html")


if __name__ == "__main__":
    parts: dict[str, Any] = {f"slides-{regime}": partial(slides, regime=regime) for regime in REGIMES[::-1]}
    parts |= {part.__name__: part for part in (finetuned, generation, frozen)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for argument in "reddit", "treebanks", "votes", "out":
        parser.add_argument(argument, type=Path)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--only", nargs="+", choices=[*parts, "report"], default=[*parts, "report"])
    options = parser.parse_args()
    shared = {"profile": "reference", "out": options.out, "save": False}
    compute([parts[name] for name in options.only if name in parts], shared)
    if "report" in options.only:
        publish(shared)
