"""Make outputs/reference/, from the data that docs/results.md names.

python scripts/reference.py REDDIT TREEBANKS VOTES OUT [--jobs 2] [--only pooled taggers ...]

The studies are shared out among processes. The notebooks then find those results in OUT, add the rest,
and write the report. A repeated command computes only what OUT lacks. Taggers of another recipe or length
of training do not compare with the report's, so they have folders and pages of their own, and each of
those can be remade alone.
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
from morphlib.analysis.page import Page
from morphlib.models.cloze import SEGMENTATIONS
from morphlib.runs.execution import workers
from morphlib.runs.report import add_methods, departures
from morphlib.runs.run import Run
from morphlib.runs.sweep import Sweep
from morphlib.studies import tagging
from morphlib.studies.generation import PAPERS, Generation
from morphlib.studies.inputs import Cell
from morphlib.studies.segmentation import Segmentation
from morphlib.studies.study import Study
from morphlib.studies.tagging import PLAIN, RELU, Tagging
from morphlib.studies.tokenisers import Cuts
from morphlib.studies.wellformedness import METHODS, Wellformedness

REFERENCE = Path(__file__).parents[1] / "outputs" / "reference"
Given = dict[str, Any]  # a run's parameters
Tasks = Iterator[tuple[Given, Study]]

SPLIT: Given = {"setting": "SPLIT", "bin": "1-3", "train_size": 2000, "dev_size": 200, "test_size": 400}
SHARED: Given = {"setting": "SHARED", "bin": "1,5", "train_size": 1000, "dev_size": 150, "test_size": 333}
SAMPLES = [
    SPLIT | {"grids": {"dagobert": {"rates": [3e-5], "epochs": 3}}},
    SHARED,
    # Whole derivatives would be a handful of words here, and no tested word is trained on anyway.
    SPLIT | {"bin": "4-7", "train_size": 1000, "dev_size": 150, "sampling": "derivatives"},
]
MASKED = {"precision": "bf16"}  # for BERT's own scores; GPT-2 needs fp32
FURTHER = ["Finnish-TDT", "Polish-LFG", "Basque-BDT"]
PAGES = {
    "converged": "The tuned tagger, fine-tuned",
    "treebanks": "The tuned tagger, frozen, on three more treebanks",
    "slides": "The slides' own recipe",
}


def pooled(given: Given) -> Tasks:
    run = Run(**(given := given | SPLIT | {"dev_size": 300}))
    for cell in run.cells():
        yield given, Generation.of(run.parameters, "pooled", cell)


def generation(given: Given) -> Tasks:
    for sample in SAMPLES:
        run = Run(**(own := given | sample | MASKED))
        for cell, name in product(run.cells(), [*PAPERS, "random"]):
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


def converged(given: Given) -> Tasks:
    p = Run(**(own := apart(given, "converged") | {"epochs": 15})).parameters
    yield own, Tagging.of(p, p.treebank[0], "rnn", "finetuned", 0)


def treebanks(given: Given) -> Tasks:
    folders = [Path(given["treebank"]).with_name(name) for name in FURTHER]
    p = Run(**(own := apart(given, "treebanks") | {"treebank": folders, "epochs": 8})).parameters
    return ((own, Tagging.of(p, folder, "rnn", "frozen", 0)) for folder in p.treebank)


def slides(given: Given) -> Tasks:
    p = Run(**(own := apart(given, "slides") | {"recipe": "paper"})).parameters
    return ((own, Tagging.of(p, p.treebank[0], name, "frozen", 0)) for name in ["rnn", *PLAIN])


def apart(given: Given, name: str) -> Given:
    return given | {"out": Path(given["out"], name)}


def obtain(given: Given, study: Study) -> str:
    result = Run(**given).obtain(study)
    return f"{result.description}: {result.made['seconds']:.0f} s"


def write_taggers(given: Given, title: str) -> Path:
    found = Run(**given | {"treebank": None}).results()
    page = Page(found.out, departures(found))
    tagging.report(page, found)
    history = found.table("tagging", "history").set_index(["part", "setting", "name", "epoch"])
    page.section("Training", "The epoch that is most accurate on dev is kept.")
    page.table("history", history[["loss", "dev", "seconds"]], "Each epoch", fold=True)
    add_methods(page, found)
    return page.write(title, tagging.headlines(found))


def write_report(given: Given) -> Path:
    if Sweep(["01", "07", "08"], given).complete():
        raise SystemExit(1)
    return Path(given["out"], "report.html")


def publish(page: Path, target: Path) -> None:
    shutil.rmtree(target / "report", ignore_errors=True)
    shutil.copytree(page.with_name("report"), target / "report", ignore=shutil.ignore_patterns("*.pdf"))
    shutil.copy(page, target)


def main() -> None:
    longest_first = converged, treebanks, pooled, slides, taggers, generation, cuts, tokenisers
    parts = {part.__name__: part for part in longest_first}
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
    for name in PAGES.keys() & options.only:
        publish(write_taggers(apart(given, name), PAGES[name]), REFERENCE / name)
    if "report" in options.only:
        publish(write_report(given), REFERENCE)


if __name__ == "__main__":
    main()
