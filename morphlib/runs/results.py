"""Gather a study's stored results into tables. Only `confusions` computes what is missing."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from ..analysis.metrics import accuracy, mrr
from ..analysis.tables import NAMES
from ..analysis.tagging import typology_of
from ..data.items import require
from ..data.treebanks import treebank_name
from .run import Cell, Result, Run
from .studies import generation, stored

Labels = dict[str, Any]


def predictions(run: Run, study: str) -> Iterator[tuple[Labels, pd.DataFrame | None]]:
    """Each result's labels and test predictions; None where there were too few items.

    DagoBERT's result also holds those of the model "dagobert corrected".
    """
    for result in stored(run, study):
        yield result.labels, result.predictions if result.has("predictions") else None
        if result.has("corrected"):
            yield {**result.labels, "model": "dagobert corrected"}, result.table("corrected")


def scores(run: Run, study: str) -> pd.DataFrame:
    """A row for each result: its labels, its number of test `items`, and its scores."""
    rows = []
    for labels, table in predictions(run, study):
        row = {**labels, "items": 0 if table is None else len(table)}
        if table is not None and "rank" in table:
            row |= {"mrr": mrr(table), "micro": mrr(table, "micro"), "accuracy": accuracy(table)}
        elif table is not None:
            row["accuracy"] = table.correct.mean()
        rows.append(row)
    table = pd.DataFrame(rows)
    return table.reindex(columns=list(dict.fromkeys([*table, "items", "mrr", "micro", "accuracy"])))


def tables(run: Run, study: str, name: str) -> pd.DataFrame:
    """One kind of table, such as "history", from all of a study's results, under their labels."""
    found = [r.table(name).assign(**r.labels) for r in stored(run, study) if r.has(name)]
    return pd.concat(found, ignore_index=True) if found else pd.DataFrame()


def by_model(results: dict[str, Result]) -> dict[str, pd.DataFrame]:
    """The predictions of one cell's models that had enough items, in the order of the tables."""
    usable = {name: result for name, result in results.items() if result.has("predictions")} or results
    found = {name: result.predictions for name, result in usable.items()}
    found |= {f"{name} corrected": r.table("corrected") for name, r in usable.items() if r.has("corrected")}
    return {name: found[name] for name in NAMES if name in found}


def confusions(run: Run) -> tuple[Cell, dict[str, dict[str, pd.DataFrame]]]:
    """The run's first cell and, for prefixes and for suffixes, BERT's and a trained model's predictions."""
    p, cell = run.parameters, run.cells()[0]
    if p.predictions:
        given = require(pd.read_parquet(p.predictions), "kind", "prefix", "suffix", "predicted", "rank")
        return cell._replace(bin="file"), {kind: {"your model": rows} for kind, rows in given.groupby("kind")}
    trained = [name for name in ("dagobert", "pooled", "bert+", "lstm") if name in p.models][:1]
    found: dict[str, dict[str, pd.DataFrame]] = {}
    kinds: list[Any] = [kind for kind in ("P", "S") if kind in p.kind + p.also_pretrained] or ["PS"]
    for kind in kinds:
        results = {
            name: generation(run, name, cell._replace(kind=kind))
            for name in ["bert", *trained * (kind in p.kind)]
        }
        found[kind] = {
            name: r.predictions for name, r in results.items() if name == "bert" or r.has("predictions")
        }
    return cell, found


def treebanks(run: Run) -> pd.DataFrame:
    """The statistics and the typology of each treebank that has been tagged."""
    p, found = run.parameters, tables(run, "tagging", "statistics")
    table = (
        found.drop_duplicates("treebank")
        .set_index("treebank")
        .drop(columns=["composition", "regime", "seed"])
    )
    names = list(map(treebank_name, p.treebank)) or [treebank_name(None)]
    given = dict(zip(names, p.typology * len(names), strict=False))
    table.insert(0, "typology", [given.get(name) or typology_of(name) for name in table.index])
    return table


def tested(scores: pd.DataFrame) -> int:
    """The number of test items behind some scores, however many models and seeds saw each."""
    cells = [name for name in ("bin", "part", "kind", "setting") if name in scores]
    return int(scores.groupby(cells, sort=False)["items"].max().sum()) if len(scores) else 0
