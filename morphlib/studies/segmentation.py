"""Four ways to show BERT a prefix (DagoBERT's section 4.2)."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from ..analysis.page import Page
from ..analysis.scores import MACRO, findings, paired_tests, pick
from ..analysis.verdicts import JUDGED_ON, Case, Claim, leads, on_each_model
from ..analysis.views import score_table
from .inputs import Cell, Data, Model, Sample, too_few
from .parameters import Parameters
from .results import Results
from .study import Bench, Labels, Study, Tables

NOTEBOOK = "02"
AXES = ["bin", "seed"]
PAIRS = [("HYP", "INIT"), ("HYP", "TOK"), ("HYP", "PROJ")]
HYP_IS_BEST = Claim("HYP is best", "HYP's MRR is above that of INIT, TOK and PROJ")


@dataclass(frozen=True, eq=False)
class Segmentation(Study):
    study = "segmentation"
    method: str
    model: Model
    test: Sample
    projection: np.ndarray | None

    @classmethod
    def of(cls, p: Parameters, method: str, cell: Cell, projection: np.ndarray) -> Self:
        test = Sample.of(p, Data.of(p), cell, "test")
        return cls(method, Model.of(p, p.model), test, projection if method == "PROJ" else None)

    def labels(self) -> Labels:
        return {"model": self.method, **self.test.cell.labels()}

    def compute(self, bench: Bench, folder: Path, work: Path) -> Tables:
        from ..models.loading import load

        test, options = self.test.load(bench), self.model.options(bench) | self.test.data.inventory()
        model = load(**options, segmentation=self.method, projection=self.projection)
        return too_few(test=test) or {"predictions": model.predict(test)}


def claims(found: Results) -> Iterator[Case]:
    for pretrained, rows in on_each_model(pick(found.scores("segmentation"), measure=MACRO)):
        for words in JUDGED_ON:
            evidence = leads(pick(rows, words=words), "HYP", "INIT", "TOK", "PROJ")
            yield Case(HYP_IS_BEST, "P SHARED", words, evidence, pretrained)


def headlines(found: Results) -> list[str]:
    return findings(pick(found.scores("segmentation"), measure=MACRO, words=["attested", "new"]), PAIRS[1:2])


def report(page: Page, found: Results) -> None:
    rows = pick(found.scores("segmentation"), measure=MACRO)
    page.section("Showing BERT a prefix", "The pretrained model ranks prefixes at a mask.", "generation")
    table = score_table(pick(rows, words="all"), found.published("table03"))
    page.table("table03", table, "Table 3: macro MRR by segmentation")
    table = score_table(pick(rows, words=["attested", "new"]))
    page.table("table03-by-words", table, "The same on attested words and on new ones")
    page.table("tests-segmentation", paired_tests(rows, PAIRS), "Paired tests of segmentations", fold=True)
