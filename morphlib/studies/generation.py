"""Generate derivatives in context (DagoBERT's sections 4 and 5.1)."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, Self

import pandas as pd

from ..analysis.intervals import TOO_FEW
from ..analysis.names import BINS, KINDS, NAMES
from ..analysis.page import Page
from ..analysis.scores import ACCURACY, MACRO, MICRO, findings, mean, minus, paired_tests, pick, testable
from ..analysis.verdicts import JUDGED_ON, Case, Claim, Evidence, gap, leads, on_each_model
from ..analysis.views import score_table, searches
from ..data.items import SETTINGS
from ..words import choose_affixes, load_language
from .inputs import Cell, Data, Model, Sample, too_few
from .parameters import Parameters
from .results import Results
from .study import Bench, Labels, Study, Tables
from .training import FOR_ALL_CELLS, Training

NOTEBOOK = "03"
AXES = ["bin", "kind", "setting", "seed"]
PAPERS = ["dagobert", "bert+", "bert", "lstm"]
CORRECTED = ("dagobert_all", "dagobert", "bert")  # also scored with the frequency correction
PAIRS = [("dagobert", "bert+"), ("dagobert", "bert"), ("bert+", "bert"), ("bert", "lstm"), ("lstm", "random")]
FURTHER_PAIRS = [
    ("pooled", "dagobert corrected"),
    ("pooled uncorrected", "dagobert"),
    ("pooled", "pooled unspelt"),
    ("pooled", "dagobert_all corrected"),
    ("dagobert corrected", "dagobert"),
    ("dagobert corrected", "bert corrected"),
]
HEADLINES = [("dagobert", "bert"), ("pooled", "dagobert corrected"), ("pooled", "pooled unspelt")]
ORDER = Claim("DagoBERT > BERT+ > BERT", "Each model's MRR is above the next one's")
COLLAPSE = Claim("The LSTM collapses on SPLIT", "There its MRR is below BERT's, and below its own on SHARED")
FREQUENCY = Claim(
    "Frequency helps on SHARED", "Each model run scores more in its highest bin than its lowest"
)
SUFFIXES = Claim("Suffixes are easier than prefixes", "Each model run on both scores more on S than on P")


@dataclass(frozen=True)
class Generation(Study):
    """Score a model on test, once, after all has been chosen on dev."""

    study: ClassVar[str] = "generation"
    name: str
    model: Model
    test: Sample
    training: Training | None
    correction: tuple[Sample, Sample] | None  # the items whose affixes are counted, and dev

    @classmethod
    def of(cls, p: Parameters, name: str, cell: Cell) -> Self:
        data = Data.of(p)
        train, dev, test = (Sample.of(p, data, cell, part) for part in ("train", "dev", "test"))
        training = None if name in ("bert", "random") else Training.of(p, name, cell, data)
        # A trained model has learnt how common affixes are in its sample, and a pretrained one in real text.
        counted = training.train if training else replace(train, size=None)
        return cls(name, Model.of(p, p.model), test, training, (counted, dev) if name in CORRECTED else None)

    def labels(self) -> Labels:
        return {"model": self.name, **self.test.cell.labels()}

    def compute(self, bench: Bench, folder: Path, work: Path) -> Tables:
        from ..models.loading import load

        if counts := too_few(test=(test := self.test.load(bench))):
            return counts
        if not self.training:
            return self.predictions(self.untrained(bench), test, bench)
        is_shared = self.name in FOR_ALL_CELLS
        trained = self.training.obtain(bench) if is_shared else self.training.borrow(bench, work)
        tables = {
            name: trained.table(name) for name in ("too_few", "history", "ablation") if trained.has(name)
        }
        if "too_few" in tables:
            return tables
        model = load(trained.folder / "model", device=bench.device, precision=self.model.precision)
        if self.test.cell.kind not in model.kinds:
            return {"too_few": pd.DataFrame({"train": [0]})}
        return tables | self.predictions(model, test, bench)

    def untrained(self, bench: Bench) -> Any:
        from ..engine.pretrained import Pretrained
        from ..models.loading import load
        from ..models.predictor import RandomBaseline

        data = self.test.data
        if self.name == "bert":
            return load(**self.model.options(bench), **data.inventory())
        source, language = Pretrained.find(self.model.source.name), load_language(data.language.name)
        affixes = choose_affixes(language, data.affixes)
        return RandomBaseline(
            source, self.model.hardware(bench), language, *affixes, seed=self.test.cell.seed
        )

    def predictions(self, model: Any, test: pd.DataFrame, bench: Bench) -> Tables:
        """The model's own, and those of its variants."""
        if self.name == "pooled":
            variants = model.variants(test)
            return {"predictions": variants.pop("corrected"), **variants}
        if self.correction:
            train, dev = (one.load(bench) for one in self.correction)
            if len(train) and len(dev):
                model.calibrate(dev, train=train)
                variants = model.variants(test)
                return {"predictions": variants["uncorrected"], "corrected": variants["corrected"]}
        return {"predictions": model.predict(test)}


@dataclass(frozen=True)
class Vylomova(Generation):
    """The same on Vylomova et al.'s data."""

    study: ClassVar[str] = "vylomova"

    @classmethod
    def all(cls, p: Parameters) -> Iterator[Self]:
        if not p.vylomova:
            return
        data = Data.of(p, p.vylomova)
        for cell in Cell.all(p, data, bin="every", kind="S"):
            test = replace(Sample.of(p, data, cell, "test"), sampling="derivatives")
            for name in {"dagobert", "lstm"}.intersection(p.models):
                yield cls(
                    name, Model.of(p, p.model), test, Training.of(p, name, cell, data).on_own_labels(), None
                )

    def labels(self) -> Labels:
        return {**super().labels(), "part": "Vylomova"}


def rise(rows: pd.DataFrame) -> Evidence:
    """From each model's lowest bin to its highest."""
    evidence: Evidence = {}
    for model, own in pick(rows, model=PAPERS, part=[BINS[n] for n in range(1, 8)]).groupby("model"):
        if len(bins := sorted(set(testable(own).part))) > 1:
            change = minus(pick(own, part=bins[-1]), pick(own, part=bins[0]), ["seed"])
            evidence[f"{NAMES[model]}, {bins[-1]} − {bins[0]}"] = mean(change)
        elif own.part.nunique() > 1:
            evidence[NAMES[model]] = TOO_FEW
    return evidence


def evidence_on(rows: pd.DataFrame) -> Iterator[tuple[Claim, str, Evidence]]:
    for kind in KINDS:
        shared, split = (pick(rows, kind=kind, setting=setting) for setting in SETTINGS)
        for setting, own in zip(SETTINGS, (shared, split), strict=True):
            yield ORDER, f"{kind} {setting}", leads(own, "dagobert", "bert+") | leads(own, "bert+", "bert")
        drop = minus(pick(shared, model="lstm"), pick(split, model="lstm"))
        yield COLLAPSE, kind, leads(split, "bert", "lstm") | gap("LSTM, SHARED − SPLIT", drop)
        yield FREQUENCY, f"{kind} SHARED", rise(shared)
    for setting in SETTINGS:
        evidence: Evidence = {}
        for model, own in pick(rows, setting=setting, model=PAPERS).groupby("model"):
            if len(ease := minus(pick(own, kind="S"), pick(own, kind="P"))):
                evidence |= gap(f"{NAMES[model]}, S − P", ease)
        yield SUFFIXES, setting, evidence


def claims(found: Results) -> Iterator[Case]:
    for pretrained, rows in on_each_model(pick(found.scores("generation"), measure=MACRO)):
        for words in JUDGED_ON:
            for claim, name, evidence in evidence_on(pick(rows, words=words)):
                yield Case(claim, name, words, evidence, pretrained)


def headlines(found: Results) -> list[str]:
    rows = pick(found.scores("generation"), measure=MACRO, setting="SPLIT", words=["attested", "new"])
    return findings(pick(rows, kind=min(rows.kind, default="")), HEADLINES)


def ablation(found: Results) -> pd.DataFrame:
    """What each kind of evidence adds to `pooled` on dev. Every result of one training has the same."""
    tables = {
        f"{one.labels['pretrained']}, {one.labels['setting']}, seed {one.labels['seed']}": one.table(
            "ablation"
        )
        for one in found.of("generation", model="pooled")
        if one.has("ablation")
    }
    wide = {name: table.pivot_table("dev", "evidence", "kind", sort=False) for name, table in tables.items()}
    return pd.concat(wide, names=["run"]) if wide else pd.DataFrame()


def report(page: Page, found: Results) -> None:
    scores = found.scores("generation")
    page.section(
        "Generating derivatives", "Each model ranks the affixes for a base in a sentence.", "generation"
    )
    for number, (kind, name) in enumerate(KINDS.items(), start=4):
        macro, stem = pick(scores, kind=kind, measure=MACRO), f"table0{number}"
        table = score_table(pick(macro, words="all"), found.published(stem))
        page.table(stem, table, f"Table {number}: macro MRR for {name}")
        table = score_table(pick(macro, words=["attested", "new"]))
        page.table(f"{stem}-by-words", table, f"Macro MRR for {name}, on attested and new words", fold=True)
        table = score_table(pick(scores, kind=kind, measure=MICRO, words="all"))
        page.table(f"micro-{kind}", table, f"Micro MRR for {name}", fold=True)
    mrr = pick(scores, measure=[MACRO, MICRO])
    page.table("tests-models", paired_tests(mrr, PAIRS), "Paired tests of the paper's models", fold=True)
    page.table(
        "tests-pooled", paired_tests(mrr, FURTHER_PAIRS), "Paired tests of the added models", fold=True
    )
    caption = "Ablation of pooled: MRR on the dev items that it was fitted to, so gains are upper bounds"
    page.table("pooled-ablation", ablation(found), caption, fold=True)
    rows = pick(found.scores("vylomova"), measure=ACCURACY, words="all")
    page.table(
        "table07", score_table(rows, found.published("table07")), "Table 7: accuracy on Vylomova's data"
    )
    history = found.table("generation", "history")
    history = pick(history, model=PAPERS) if len(history) else history
    table = searches(history, ["model", "kind", "setting", "part"], found.published("table10"))
    for name, own in table.groupby("model", sort=False) if len(table) else []:
        caption = f"Table 10: dev MRR over {name}'s searches (published minutes are means over kinds)"
        page.table(f"table10-{name.lower()}", own.droplevel("model"), caption, fold=True)
