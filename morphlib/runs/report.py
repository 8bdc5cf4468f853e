"""The report: its findings, the verdicts, each experiment's own part, and what made the results."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from ..analysis import published, verdicts
from ..analysis.intervals import FEWEST_GROUPS
from ..analysis.page import Page
from ..files import digest
from ..studies import experiments
from ..studies.parameters import Parameters
from ..studies.results import Results

EFFORT = (
    "train_size",
    "dev_size",
    "test_size",
    "pair_size",
    "sentences",
    "grids",
    "rates",
    "epochs",
    "batch_size",
)
TERMS = {
    "MRR": "Mean reciprocal rank: 1/R if the right affix comes at rank R, and 0 past rank 10. Macro MRR "
    "counts each affix alike, and micro MRR each item; a sample that is even over affixes has no micro MRR.",
    "P, S, PS": "Prefixes, suffixes, and bundles of both.",
    "B1 to B7": "Frequency bins: B1 holds the words seen once (hapaxes), and B7 those seen 64 to 127 times.",
    "all bins, mean": "The bins' items together, beside the mean of the published bins; a mean over bins.",
    "SHARED, SPLIT": "On SPLIT every test base is new to the model; on SHARED it need not be.",
    "attested, new": "Whether wordfreq lists the word. A pretrained model has probably met an attested one.",
    "HYP, INIT, TOK, PROJ": "After the prefix's mask comes a hyphen and the base, the base alone, the base "
    "in word-internal tokens, or a projection of its vector.",
    "BERT, BERT+, DagoBERT": "The model as pretrained, with its last layer trained, and with all of it "
    "trained.",
    "corrected": "The advantage of common affixes is taken away, by an amount chosen on dev.",
    "pooled": "One model for all bins and kinds, corrected, which also weighs a causal model's scores of "
    "spelt words.",
    "frozen, finetuned": "Whether the encoder stays as it is, or learns too.",
    "95%": f"A bootstrap over word families or sentences, which needs {FEWEST_GROUPS} of them. "
    "It covers the choice of test items and not the luck of training. A dash means too few items.",
}
RULES = (
    "The claims are from DagoBERT (Hofmann, Pierrehumbert and Schütze, 2020) and from Ek and Bernardy's "
    "slides on subword composition (2020). A claim is supported if every quantity in its rule is clearly on "
    "its side (by a 95% interval, or a permutation test at .05), and contradicted if one is clearly on the "
    "other. Bins that clearly disagree count one by one. Nothing is widened for the number of tests. Scores "
    "depend on the corpus, so compare orderings and trends with the published rows, and read the departures "
    "that a caption names."
)


def gather(name: str, found: Results) -> Iterator[Any]:
    """What a function of this name gives in each experiment that has one."""
    for experiment in experiments():
        if hasattr(experiment, name):
            yield from getattr(experiment, name)(found)


def findings(found: Results, judged: pd.DataFrame) -> list[str]:
    tested = judged.verdict[judged.verdict != verdicts.NOT_RUN]
    if not found.shown:
        return ["No current result is recorded in this folder. Run the other notebooks first."]
    counts = ", ".join(f"{name} {count}" for name, count in tested.value_counts().items())
    opening = f"Of the {len(judged)} cases of the papers' claims, {len(tested)} were run in full"
    return [f"{opening}: {counts}." if counts else f"{opening}.", *gather("headlines", found)]


def departures(found: Results) -> pd.DataFrame:
    """Those that hold for any result shown."""
    paper, holds = Parameters.read({"profile": "paper"}).model_dump(mode="json"), {"always"}
    for p in (record.parameters for record in found.records):
        holds |= {f"{name} is {value}".lower() for name, value in p.items()}
        if any(p[name] != paper[name] for name in EFFORT):
            holds.add("grids or sizes differ")
    table = published.departures()
    return table[table.When.isin(holds)].drop(columns="When")


def provenance(found: Results) -> pd.DataFrame:
    """What made the results shown, and from which data."""
    facts = defaultdict(set)
    for result in found.shown:
        for name, value in result.made.items():
            if value and name not in ("seconds", "names"):
                facts[name].add(value)
    for record in found.records:
        study = record.labels["study"]
        facts["profile"].add(record.parameters["profile"])
        facts[f"code of {study}"].add(digest(record.code[0]))
        facts[f"seeds of {study}"].add(record.labels.get("seed", 0))
        for source in record.sources:
            if source.content:
                facts[f"{source.kind} {source}"].add(source.content)
    values = {name: "; ".join(sorted(map(str, values))) for name, values in facts.items()}
    return pd.Series(values, dtype=str).rename_axis("what").to_frame("value")


def add_methods(page: Page, found: Results) -> None:
    page.section(
        "Departures and provenance", "How the methods differ from the papers', and what made the results."
    )
    page.table("departures", page.departures, "Departures from the papers' data and methods", fold=True)
    page.table("provenance", provenance(found), "Versions, hardware, seeds and fingerprints", fold=True)
    page.table("left-out", found.left_out(), "Stored results that are left out, and why")


def write(found: Results) -> Path:
    """Write report.html, and its tables and figures into report/."""
    cases = list(gather("claims", found))
    page, judged = Page(found.out, departures(found)), verdicts.judge(cases)
    page.section("Verdicts", RULES)
    page.table("verdicts", verdicts.overview(judged), "The cases under each verdict")
    if untested := sorted(
        {*judged.index.unique("claim")} - {*verdicts.overview(judged).frame.index.unique("claim")}
    ):
        page.say(f"Not run: {'; '.join(untested)}.")
    if lacking := verdicts.lacking(cases):
        page.say(f"Run in part, and waiting for these comparisons: {'; '.join(lacking)}.")
    page.say("The parameters bin, kind, setting, models, regime, composition and treebank run further cases.")
    page.table("evidence", verdicts.evidence(cases), "The evidence for each verdict", fold=True)
    page.table("terms", pd.Series(TERMS).rename_axis("term").to_frame("meaning"), "Terms")
    for experiment in experiments():
        if hasattr(experiment, "report"):
            experiment.report(page, found)
    add_methods(page, found)
    return page.write(f"Replication report: {found.corpus or 'morphlib'}", findings(found, judged))
