"""Judge the papers' claims. A claim is a set of quantities that should all be above zero."""

from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from ..data.items import SETTINGS
from . import confusion
from .comparisons import TOO_FEW, decimals, interval, mean, minus, pick, testable
from .intervals import FEWEST_AFFIXES, Estimate, above_chance, correlation, estimate
from .metrics import gold_labels, mrr_by_affix
from .tables import BINS, EMPTY, KINDS, NAMES, NOT_RUN, REGIMES

SUPPORTED, CONTRADICTED, TOO_LITTLE = "supported", "contradicted", "too little data"
FEWEST_ITEMS = 200  # for a claim about errors
CLAIMS = {
    "hyp": ("HYP is best", "HYP's MRR is above that of INIT, TOK and PROJ"),
    "order": ("DagoBERT > BERT+ > BERT", "Each model's MRR is above the next one's"),
    "lstm": ("The LSTM collapses on SPLIT", "There its MRR is below BERT's, and below its own on SHARED"),
    "frequency": (
        "Frequency helps on SHARED",
        "Each model run scores more in its highest bin than its lowest",
    ),
    "suffixes": ("Suffixes are easier than prefixes", "Each model run on both scores more on S than on P"),
    "overgenerates": (
        "BERT overgenerates productive affixes",
        "Wrong uses of an affix rise with its hapaxes",
    ),
    "speech": ("Suffix clusters follow part of speech", "Suffixes of a class share a cluster above chance"),
    "antonyms": ("Antonyms are confused", "Opposite prefixes are joined in the graph above chance"),
    "theta": ("Both survive other θ", "The two rules above hold at half and at 1.5 times θ"),
    "productivity": (
        "Productivity predicts MRR",
        "An affix's MRR rises with its hapaxes, in BERT and DagoBERT",
    ),
    "weaker": ("It does so less after fine-tuning", "That correlation is higher for BERT than for DagoBERT"),
    "cut": ("Morphological segmentation beats WordPiece", "Its accuracy is above WordPiece's"),
    "rnn": ("RNN composition wins", "Its accuracy is above that of First, Sum and Mean"),
    "tokens": (
        "It wins most on words of several tokens",
        "Each lead is wider there than on words of one token",
    ),
    "relu": (
        "ReLU layers do not close its lead",
        "Its accuracy is above that of all three with a ReLU layer",
    ),
}
# Model-labelled: the part of speech that each suffix usually makes, and the last three opposites.
WORD_CLASSES = [
    "age ance ant ation dom ee eer er ery ess ette hood ism ist ite ity let ling ment ness or ship ster",
    "able al an ese ful ial ian ic ish ive less ous y",
    "ate en ify ize",
    "ly ward wise",
]
ANTONYMS = ["pro anti", "pre post", "under over", "sub super", "mini mega", "mono poly"]

Evidence = dict[str, Estimate | None]  # None was not run
Case = tuple[str, str, str, Evidence]  # claim, kind, setting
Errors = Mapping[tuple[str, str], Mapping[str, pd.DataFrame | None]]  # kind and setting, model: predictions


def verdict(evidence: Evidence) -> str:
    """One interval below zero contradicts a claim; to support it, all must be there and above zero.

    >>> verdict({"gap": Estimate(0.1, -0.05, 0.25)})
    'too little data'
    """
    found = [one for one in evidence.values() if one]
    if any(one.high < 0 for one in found):
        return CONTRADICTED
    if not found or len(found) < len(evidence):
        return NOT_RUN
    return SUPPORTED if all(one.low > 0 for one in found) else TOO_LITTLE


def score_claims(scores: pd.DataFrame) -> Iterator[Case]:
    def gaps(rows: pd.DataFrame, one: str, other: str, measure: str = "score") -> pd.DataFrame:
        return minus(*(pick(rows, model=model, measure=measure) for model in (one, other)))

    def leads(rows: pd.DataFrame, one: str, *others: str) -> Evidence:
        return {f"{NAMES.get(one, one)} − {NAMES.get(o, o)}": mean(gaps(rows, one, o)) for o in others}

    def rise(rows: pd.DataFrame) -> Estimate | None:
        bins = sorted(set(testable(rows).part))
        if len(bins) < 2:
            return TOO_FEW if rows.part.nunique() > 1 else None
        return mean(minus(pick(rows, part=bins[-1]), pick(rows, part=bins[0]), ["seed"]))

    yield "hyp", "P", "SHARED", leads(pick(scores, study="segmentation"), "HYP", "INIT", "TOK", "PROJ")
    generation = pick(scores, study="generation", measure="score")
    models = {NAMES[name]: pick(generation, model=name) for name in ("dagobert", "bert+", "bert", "lstm")}
    for kind in KINDS:
        shared, split = (pick(generation, kind=kind, setting=setting) for setting in SETTINGS)
        for setting, rows in zip(SETTINGS, (shared, split), strict=True):
            yield "order", kind, setting, leads(rows, "dagobert", "bert+") | leads(rows, "bert+", "bert")
        yield "lstm", kind, "SPLIT", leads(split, "bert", "lstm")
        drop = mean(minus(pick(shared, model="lstm"), pick(split, model="lstm")))
        yield "lstm", kind, "vs SHARED", {"SHARED − SPLIT": drop}
        where = {"kind": kind, "setting": "SHARED", "part": [BINS[number] for number in range(1, 8)]}
        yield (
            "frequency",
            kind,
            "SHARED",
            {n: x for n, own in models.items() if (x := rise(pick(own, **where)))},
        )
    for setting in SETTINGS:
        eases = {n: minus(*(pick(own, kind=k, setting=setting) for k in "SP")) for n, own in models.items()}
        yield "suffixes", "", setting, {name: mean(rows) for name, rows in eases.items() if len(rows)}
    for regime in REGIMES:
        judged, tagged = (
            pick(scores, study=study, setting=regime) for study in ("wellformedness", "tagging")
        )
        plain, sizes = ("first", "sum", "mean"), ("several tokens", "one token")
        yield "cut", "P", regime, leads(judged, "morphological", "wordpiece")
        yield "rnn", "", regime, leads(tagged, "rnn", *plain)
        wider = {other: minus(*(gaps(tagged, "rnn", other, size) for size in sizes)) for other in plain}
        yield "tokens", "", regime, {f"lead over {other}": mean(rows) for other, rows in wider.items()}
        yield "relu", "", regime, leads(tagged, "rnn", *(f"{other}+relu" for other in plain))


def enough(table: pd.DataFrame | None) -> bool:
    return table is not None and len(table) >= FEWEST_ITEMS and gold_labels(table).nunique() >= FEWEST_AFFIXES


def error_claims(
    errors: Errors, hapaxes: pd.Series, theta: float, splits: int, fewest: int | None
) -> Iterator[Case]:
    def overgeneration(table: pd.DataFrame) -> np.ndarray:
        return correlation(confusion.wrong_uses(confusion.matrix(table)), hapaxes)

    def productivity(table: pd.DataFrame) -> np.ndarray:
        return correlation(mrr_by_affix(table), hapaxes)

    def pattern(table: pd.DataFrame, kind: str, theta: float) -> np.ndarray:
        shares = confusion.matrix(table, fewest or confusion.enough_items(theta))
        if kind == "P":
            return above_chance(confusion.graph(shares > theta), ANTONYMS)
        cliques = map(nx.complete_graph, confusion.clusters(shares, theta, splits))
        return above_chance(nx.compose_all([nx.Graph(), *cliques]), WORD_CLASSES)

    def test(statistic: Any, tables: Mapping[str, Any], models: list[str], *more: Any) -> Estimate | None:
        if not set(models) <= set(tables):
            return None
        if not all(enough(tables[name]) for name in models):
            return TOO_FEW
        first, *others = (statistic(tables[name], *more) for name in models)
        return TOO_FEW if np.isnan(draws := first - sum(others)).any() else estimate(draws)

    for kind, setting in product("PS", SETTINGS):
        own, both = errors.get((kind, setting), {}), ["bert", "dagobert"]
        usual, *others = (
            {f"θ = {t:g}": test(pattern, own, ["dagobert"], kind, t)} for t in (theta, theta / 2, theta * 1.5)
        )
        yield "overgenerates", kind, setting, {"r": test(overgeneration, own, ["bert"])}
        yield "antonyms" if kind == "P" else "speech", kind, setting, usual
        yield "theta", kind, setting, others[0] | others[1]
        yield "productivity", kind, setting, {f"r of {NAMES[n]}": test(productivity, own, [n]) for n in both}
        yield "weaker", kind, setting, {"difference in r": test(productivity, own, both)}


def describe(evidence: Evidence) -> str:
    def written(found: Estimate) -> str:
        return "too few items" if found is TOO_FEW else f"{decimals(found.value)} {interval(found)}"

    parts = (f"{name}: {written(found) if found else NOT_RUN}" for name, found in evidence.items())
    return "; ".join(parts) if any(evidence.values()) else EMPTY


def judge(cases: list[Case]) -> pd.DataFrame:
    """A row for each claim, kind and setting, with its verdict and the evidence for it."""
    rows = [
        (CLAIMS[claim][0], f"{kind} {setting}".strip(), verdict(evidence), describe(evidence))
        for claim, kind, setting, evidence in sorted(cases, key=lambda case: list(CLAIMS).index(case[0]))
    ]
    return pd.DataFrame(rows, columns=["claim", "case", "verdict", "evidence"]).set_index(["claim", "case"])


def overview(judged: pd.DataFrame) -> pd.DataFrame:
    """A row for each claim: its rule, and its cases under their verdicts."""
    rows = {}
    for claim, rule in CLAIMS.values():
        own = judged.verdict.xs(claim).rename(lambda case: case.replace(" ", "\N{NO-BREAK SPACE}"))
        rows[claim] = {"rule": rule}
        for name in (SUPPORTED, CONTRADICTED, TOO_LITTLE, NOT_RUN):
            rows[claim][name] = "all" if (own == name).all() else ", ".join(own.index[own == name])
    return pd.DataFrame.from_dict(rows, "index")
