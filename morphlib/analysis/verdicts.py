"""Judge the papers' claims. A claim is a set of quantities that should all be above zero."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import pandas as pd

from .intervals import Estimate
from .names import NAMES, USUAL
from .scores import mean, minus, pick, testable
from .tables import Table

SUPPORTED, CONTRADICTED, TOO_LITTLE, NOT_RUN = "supported", "contradicted", "too little data", "not run"
JUDGED_ON = ("all", "new")  # the groups of words

Evidence = dict[str, Estimate | None]  # None was not run


class Claim(NamedTuple):
    title: str
    rule: str


class Case(NamedTuple):
    claim: Claim
    name: str  # such as "P SPLIT"
    words: str
    evidence: Evidence
    pretrained: str = ""  # if it is not the paper's


def verdict(evidence: Evidence) -> str:
    """One quantity clearly below zero contradicts a claim; to support it, all must be there and above zero.

    >>> verdict({"gap": Estimate(0.1, -0.05, 0.25)})
    'too little data'
    """
    sides = [one.side for one in evidence.values() if one]
    if -1 in sides:
        return CONTRADICTED
    if not sides or len(sides) < len(evidence):
        return NOT_RUN
    return SUPPORTED if all(sides) else TOO_LITTLE


def gap(name: str, differences: pd.DataFrame) -> Evidence:
    """Their mean over bins or treebanks. If those clearly disagree, each counts alone, so none can cancel."""
    parts = {f"{name}, {part}": mean(own) for part, own in testable(differences).groupby("part")}
    disagree = {1, -1} <= {one.side for one in parts.values() if one}
    return parts if disagree else {name: mean(differences)}


def leads(rows: pd.DataFrame, one: str, *others: str) -> Evidence:
    """How far one model is ahead of each of the others."""
    evidence: Evidence = {}
    for other in others:
        name = f"{NAMES.get(one, one)} − {NAMES.get(other, other)}"
        evidence |= gap(name, minus(pick(rows, model=one), pick(rows, model=other)))
    return evidence


def unless_usual(pretrained: str, usual: str = USUAL[0]) -> str:
    return "" if pretrained == usual else pretrained


def on_each_model(rows: pd.DataFrame, usual: str = USUAL[0]) -> Iterator[tuple[str, pd.DataFrame]]:
    """The rows of each pretrained model. If there are none, the paper's model has its cases all the same."""
    for pretrained in sorted(set(rows.pretrained)) or [""]:
        yield unless_usual(pretrained, usual), pick(rows, pretrained=pretrained)


def labels_of(case: Case) -> dict[str, str]:
    name = f"{case.name} on {case.pretrained}" if case.pretrained else case.name
    return {"claim": case.claim.title, "case": name, "words": case.words, "verdict": verdict(case.evidence)}


def judge(cases: Iterable[Case]) -> pd.DataFrame:
    """A row for every case of every claim, run or not."""
    cases = list(cases)
    order = list(dict.fromkeys(case.claim for case in cases))
    cases.sort(key=lambda case: order.index(case.claim))
    rows = [labels_of(case) | {"rule": case.claim.rule} for case in cases]
    return pd.DataFrame(rows).set_index(["claim", "case", "words"])


def lacking(cases: Iterable[Case]) -> list[str]:
    """The quantities that cases which were begun still need for a verdict."""
    begun = [one.evidence for one in cases if any(one.evidence.values()) and verdict(one.evidence) == NOT_RUN]
    return list(dict.fromkeys(name for own in begun for name, found in own.items() if not found))


def evidence(cases: Iterable[Case]) -> pd.DataFrame:
    """A row for each quantity that was measured."""
    rows = [
        labels_of(case) | {"quantity": quantity, **found._asdict()}
        for case in cases
        for quantity, found in case.evidence.items()
        if found
    ]
    keys = ["claim", "case", "words", "quantity"]
    return pd.DataFrame(rows, columns=[*keys, *Estimate._fields]).set_index(keys)


def overview(judged: pd.DataFrame) -> Table:
    """A row for each claim that was tested: its rule, and its cases under their verdicts."""
    tested = judged.reset_index().query("verdict != @NOT_RUN")
    rows = {}
    for (claim, words), own in tested.groupby(["claim", "words"], sort=False):
        cases = own.case.str.replace(" ", "\N{NO-BREAK SPACE}")
        rows[claim, words] = {
            name: ", ".join(cases[own.verdict == name]) for name in (SUPPORTED, CONTRADICTED, TOO_LITTLE)
        }
        rows[claim, words]["rule"] = own.rule.iloc[0] if words == "all" else ""
    index = pd.MultiIndex.from_tuples(rows, names=["claim", "words"])
    return Table(pd.DataFrame(list(rows.values()), index), numbers=judged)
