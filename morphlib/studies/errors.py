"""Which affixes a model confuses, and whether productive ones are easier (DagoBERT's section 5.2)."""

from collections.abc import Callable, Iterator
from itertools import product
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
import statsmodels.formula.api as smf

from ..analysis import confusion, plots
from ..analysis.confusion import Confusion
from ..analysis.confusion_plots import heatmap
from ..analysis.intervals import FEWEST_AFFIXES, TOO_FEW, Estimate, above_chance, correlation, estimate
from ..analysis.metrics import gold_labels, mrr_by_affix
from ..analysis.names import KINDS, NAMES
from ..analysis.page import Page
from ..analysis.verdicts import JUDGED_ON, Case, Claim, Evidence, unless_usual
from ..analysis.views import beside
from ..data.items import SETTINGS, require
from .generation import Generation
from .results import Results, named
from .study import Result

NOTEBOOK = "04"
AXES = ["bin", "setting", "seed"]
AFTER = "03"
FEWEST_ITEMS = 200
OVERGENERATES = Claim("BERT overgenerates productive affixes", "Wrong uses of an affix rise with its hapaxes")
SPEECH = Claim("Suffix clusters follow part of speech", "Suffixes of a class share a cluster above chance")
OPPOSITES = Claim("Antonyms are confused", "Opposite prefixes are joined in the graph above chance")
THETA = Claim("Both survive other θ", "The two rules above hold at half and at 1.5 times θ")
PREDICTS = Claim("Productivity predicts MRR", "An affix's MRR rises with its hapaxes, in BERT and DagoBERT")
WEAKER = Claim("It does so less after fine-tuning", "That correlation is higher for BERT than for DagoBERT")
# Model-labelled: the part of speech that each suffix usually makes, and the last three opposites.
WORD_CLASSES = [
    "age ance ant ation dom ee eer er ery ess ette hood ism ist ite ity let ling ment ness or ship ster",
    "able al an ese ful ial ian ic ish ive less ous y",
    "ate en ify ize",
    "ly ward wise",
]
ANTONYMS = ["pro anti", "pre post", "under over", "sub super", "mini mega", "mono poly"]
OVERGENERATED = {"P": "re, non", "S": "y, ly, er"}  # as published

Predictions = dict[str, pd.DataFrame]  # of each model


def predictions_for(run: Any) -> dict[str, Predictions]:
    """For a run's prefixes and suffixes in each cell, BERT's predictions and a trained model's, by name."""
    p = run.parameters
    if p.predictions:
        given = require(pd.read_parquet(p.predictions), "kind", "prefix", "suffix", "predicted", "rank")
        return {KINDS[kind]: {"your model": rows} for kind, rows in given.groupby("kind")}
    trained = [name for name in ("dagobert", "pooled", "bert+", "lstm") if name in p.models][:1]
    found = {}
    for kind in [kind for kind in "PS" if kind in p.kind + p.also_pretrained] or ["PS"]:
        for cell in run.cells(kind=kind):
            names = ["bert", *trained] if kind in p.kind else ["bert"]
            results = named(run.obtain(Generation.of(p, name, cell)) for name in names)
            usable = [one for one in results if one.has("predictions")] or results  # which then says why not
            found[cell.name] = {one.name: one.predictions for one in usable}
    return found


def lowest_bin(found: Results, kind: str, setting: str) -> dict[str, Result]:
    """BERT's and DagoBERT's results in the lowest bin that has the most of them."""
    cells: dict[tuple[Any, ...], dict[str, Result]] = {}
    for model in ("bert", "dagobert"):
        for one in found.of("generation", model=model, kind=kind, setting=setting):
            cell = unless_usual(one.labels["pretrained"]), one.labels["part"], one.labels["seed"]
            cells.setdefault(cell, {})[model] = one
    usable = {cell: [one.has("predictions") for one in own.values()] for cell, own in cells.items()}
    return cells[min(cells, key=lambda cell: (-sum(usable[cell]), cell))] if cells else {}


def hapaxes_of(counts: Result, kind: str) -> pd.Series:
    return counts.table("affixes").query("kind == @kind").set_index("affix").hapaxes


def regression(predictions: pd.DataFrame, hapaxes: pd.Series) -> Any:
    """MRR on hapaxes, over affixes; None if there is too little variety."""
    points = mrr_by_affix(predictions).to_frame().assign(hapaxes=hapaxes).fillna(0)
    return smf.ols("MRR ~ hapaxes", points).fit() if points.nunique().min() > 2 else None


def evidence_on(
    tables: Predictions, kind: str, hapaxes: pd.Series, theta: float, splits: int, min_items: int | None
) -> Iterator[tuple[Claim, Evidence]]:
    def test(measure: Callable[..., Estimate], *models: str) -> Estimate | None:
        if not set(models) <= set(tables):
            return None
        own = [tables[name] for name in models]
        is_enough = all(len(t) >= FEWEST_ITEMS and gold_labels(t).nunique() >= FEWEST_AFFIXES for t in own)
        return measure(*own) if is_enough else TOO_FEW

    def overgeneration(table: pd.DataFrame) -> Estimate:
        return estimate(correlation(confusion.wrong_uses(confusion.matrix(table)), hapaxes))

    def productivity(table: pd.DataFrame) -> np.ndarray:
        return correlation(mrr_by_affix(table), hapaxes)

    def pattern(theta: float) -> Evidence:
        def measure(table: pd.DataFrame) -> Estimate:
            errors = Confusion(table, theta, splits, min_items)
            if kind == "P":
                return above_chance(errors.graph, ANTONYMS)
            cliques = nx.compose_all([nx.Graph(), *map(nx.complete_graph, errors.clusters)])
            return above_chance(cliques, WORD_CLASSES)

        return {f"θ = {theta:g}": test(measure, "dagobert")}

    yield OVERGENERATES, {"r": test(overgeneration, "bert")}
    yield OPPOSITES if kind == "P" else SPEECH, pattern(theta)
    yield THETA, pattern(theta / 2) | pattern(theta * 1.5)
    both = ("bert", "dagobert")
    yield PREDICTS, {f"r of {NAMES[name]}": test(lambda t: estimate(productivity(t)), name) for name in both}
    yield WEAKER, {"difference in r": test(lambda a, b: estimate(productivity(a) - productivity(b)), *both)}


def claims(found: Results) -> Iterator[Case]:
    p, counts = found.parameters, found.of("counts")
    for words, kind, setting in product(JUDGED_ON, "PS", SETTINGS):
        chosen = lowest_bin(found, kind, setting) if counts else {}
        tables = {
            name: one.predictions if one.has("predictions") else pd.DataFrame()
            for name, one in chosen.items()
        }
        if words == "new":
            tables = {name: table[~table.attested] if len(table) else table for name, table in tables.items()}
        hapaxes = hapaxes_of(counts[0], kind) if counts else pd.Series()
        pretrained = "".join({unless_usual(one.labels["pretrained"]) for one in chosen.values()})
        for claim, evidence in evidence_on(tables, kind, hapaxes, p.theta, p.splits, p.min_items):
            is_about_english = claim in (OPPOSITES, SPEECH, THETA)
            known = evidence if found.is_english or not is_about_english else {}
            yield Case(claim, f"{kind} {setting}", words, known, pretrained)


def heatmaps(errors: dict[str, Confusion], where: str) -> Any:
    """Each model's matrix, in the order of the last one's clusters."""
    first, *_ = errors
    *_, last = errors.values()
    title = f"{first} most overgenerates {', '.join(confusion.overgenerated(errors[first].shares))} ({where})"
    figure, panels = plots.panels(len(errors), 6, 5.6, title)
    for axes, (name, own) in zip(panels, errors.items(), strict=True):
        heatmap(axes, last, own.shares)
        axes.set_title(name)
    return figure


def report(page: Page, found: Results) -> None:
    p, clusters, regressions = found.parameters, {}, {}
    words = (
        "An affix's productivity is its number of hapaxes. Clusters and antonyms are DagoBERT's, tested "
        "against shuffled affixes, with model-labelled word classes and these opposites: "
        f"{', '.join(pair.replace(' ', '/') for pair in ANTONYMS)}."
    )
    page.section("Errors and productivity", words, "confusion")
    for number, kind in (2, "P"), (3, "S"):
        options = (lowest_bin(found, kind, setting).values() for setting in SETTINGS)
        shown = max(([one for one in own if one.has("predictions")] for own in options), key=len)
        if not shown:
            continue
        where = "{part}, {setting}, seed {seed}".format(**shown[0].labels)
        errors = {one.name: Confusion(one.predictions, p.theta, p.splits, p.min_items) for one in shown}
        if len((last := errors[shown[-1].name]).shares) > 1:
            groups = ", ".join("{" + ", ".join(group) + "}" for group in last.groups)
            clusters[f"{shown[-1].name}, {where}, {kind}"] = pd.DataFrame(
                {"clusters": groups}, pd.Index([kind], name="kind")
            )
            theirs = f". Published: BERT overgenerates {OVERGENERATED[kind]}" if found.is_english else ""
            page.figure(
                f"figure{number}",
                heatmaps(errors, where),
                f"Figure {number}: errors on {KINDS[kind]}{theirs}",
            )
        fits = {}
        for counts, one in product(found.of("counts")[:1], shown):
            if fit := regression(one.predictions, hapaxes_of(counts, kind)):
                fits[one.name] = fit
                regressions[kind, one.labels["model"]] = (
                    fit.rsquared,
                    fit.fvalue,
                    int(fit.df_resid),
                    fit.f_pvalue,
                )
        if fits:
            caption = f"Figure 4: MRR against productivity for {KINDS[kind]}, {where}"
            page.figure(f"figure4-{kind}", plots.regressions(fits), caption)
    caption = f"Table 8: clusters after {p.splits} splits at θ = {p.theta}"
    page.table("table08", beside(clusters, found.published("table08")), caption)
    index = pd.MultiIndex.from_tuples(regressions, names=["kind", "model"])
    ours = pd.DataFrame([*regressions.values()], index, ["R²", "F", "degrees of freedom", "p below"])
    page.table(
        "productivity", beside({"ours": ours}, found.published("productivity")), "Figure 4's regressions"
    )
