"""Tell real prefixed words from false ones, cut in two ways (DagoBERT's section 5.3)."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import pandas as pd

from ..analysis.names import REGIMES
from ..analysis.page import Page
from ..analysis.scores import findings, paired_tests, pick
from ..analysis.verdicts import JUDGED_ON, Case, Claim, leads, on_each_model
from ..analysis.views import score_table, searches
from ..words import load_language
from .inputs import Cell, Data, Model, Sample, too_few
from .parameters import Parameters
from .results import Results
from .study import Bench, Labels, Study, Tables

NOTEBOOK = "05"
AXES = ["bin", "regime", "seed"]
METHODS = ("morphological", "wordpiece")
SHARES = {"train": 0.6, "dev": 0.2, "test": 0.2}  # of `pair_size`
CUT = Claim("Morphological segmentation beats WordPiece", "Its accuracy is above WordPiece's")


@dataclass(frozen=True)
class Judging(Study):
    """Train the classifier."""

    study = "training"
    method: str
    regime: str
    model: Model
    train: Sample
    dev: Sample
    grid: dict[str, Any]

    def labels(self) -> Labels:
        return {"model": self.method, **self.train.cell.labels(), "setting": self.regime}

    def pairs(self, bench: Bench, other: Sample) -> pd.DataFrame:
        """The training items and some others, each with its false twin."""
        from ..models.wellformedness import with_negatives

        items = pd.concat([self.train.load(bench), other.load(bench)])
        return with_negatives(items, load_language(other.data.language.name), other.cell.seed)

    def compute(self, bench: Bench, folder: Path, work: Path) -> Tables:
        from ..models.wellformedness import train_judge

        if counts := too_few(train=self.train.load(bench), dev=self.dev.load(bench)):
            return counts
        options = self.model.options(bench) | self.grid
        options.update(seed=self.train.cell.seed, work=work, overlap=True)  # the sample has dropped any
        judge = train_judge(self.pairs(bench, self.dev), self.method, self.regime, **options)
        judge.save(folder / "model")
        return {"history": judge.history}


@dataclass(frozen=True)
class Wellformedness(Study):
    study = "wellformedness"
    model: Model
    training: Judging
    test: Sample

    @classmethod
    def of(cls, p: Parameters, method: str, regime: str, cell: Cell) -> Self:
        data, sampling = Data.of(p), "whole" if p.sampling == "whole" else "derivatives"
        train, dev, test = (
            Sample(data, cell, part, p.pair_size and max(1, int(p.pair_size * share)), sampling, p.overlap)
            for part, share in SHARES.items()
        )
        training = Judging(method, regime, Model.of(p, p.model, training=True), train, dev, p.grid(regime))
        return cls(Model.of(p, p.model), training, test)

    def labels(self) -> Labels:
        return self.training.labels()

    def compute(self, bench: Bench, folder: Path, work: Path) -> Tables:
        from ..models.wellformedness import Judge

        if counts := too_few(test=self.test.load(bench)):
            return counts
        if (trained := self.training.borrow(bench, work)).has("too_few"):
            return {"too_few": trained.table("too_few")}
        judge = Judge.load(trained.folder / "model", self.model.hardware(bench))
        test = self.training.pairs(bench, self.test).query("part == 'test'")
        return {"predictions": judge.predict(test), "history": trained.table("history")}


def accuracies(found: Results) -> pd.DataFrame:
    return pick(found.scores("wellformedness"), measure="accuracy")


def claims(found: Results) -> Iterator[Case]:
    for pretrained, rows in on_each_model(accuracies(found)):
        for words in JUDGED_ON:
            for regime in REGIMES:
                evidence = leads(pick(rows, setting=regime, words=words), *METHODS)
                yield Case(CUT, f"P {regime}", words, evidence, pretrained)


def headlines(found: Results) -> list[str]:
    return findings(pick(accuracies(found), words="new"), [METHODS])


def report(page: Page, found: Results) -> None:
    rows, words = (
        accuracies(found),
        "A classifier tells real prefixed words from false ones. Guessing scores .5.",
    )
    page.section("Where a word is cut", words, "wellformedness")
    table = score_table(pick(rows, words="all"), found.published("table09"))
    page.table("table09", table, "Table 9: accuracy on well-formedness")
    table = score_table(pick(rows, words=["attested", "new"]))
    page.table("table09-by-words", table, "The same on attested words and on new ones", fold=True)
    page.table("tests-cuts", paired_tests(rows, [METHODS]), "Paired tests of the two cuts", fold=True)
    history = found.table("wellformedness", "history")
    table = searches(history, ["setting", "model", "part"], found.published("table11"))
    page.table("table11", table, "Table 11: dev accuracy over each search", fold=True)
