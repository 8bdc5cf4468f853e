"""The table of scores, of which every table of results and every verdict is a view.

It has a row for each result, measure and group of words. `setting` may be a regime, `model` a method or a
composition, and `part` a bin or a treebank. `draws` holds the value and then its resamplings.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from .intervals import FEWEST_GROUPS, TOO_FEW, Estimate, estimate, resampled
from .metrics import gold_labels, reciprocal_ranks
from .names import BINS, KINDS, WORDS, name_of

LABELS = ["study", "data", "pretrained", "model", "name", "kind", "setting", "part", "seed"]
NUMBERS = ["value", "low", "high", "items"]
COLUMNS = [*LABELS, "words", "measure", *NUMBERS, "groups", "draws"]
MACRO, MICRO, ACCURACY = "macro MRR", "micro MRR", "accuracy"


def word_groups(table: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    yield "all", table
    if "attested" in table:
        yield from [("attested", table[table.attested]), ("new", table[~table.attested])]
    if "tag" in table:
        yield from [("one token", table[table.tokens == 1]), ("several tokens", table[table.tokens > 1])]


def measures_of(table: pd.DataFrame) -> list[str]:
    if "rank" not in table:
        return [ACCURACY]
    is_evened = "evened" in table and table.evened.any()
    return [MACRO] if is_evened else [MACRO, MICRO, ACCURACY]


def measured(table: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """Each measure of some predictions, on each group of words. Families or sentences are resampled."""
    for words, rows in word_groups(table):
        groups = rows.family if "family" in rows else rows.sentence
        for measure in measures_of(table):
            row = {"words": words, "measure": measure, "items": len(rows), "groups": groups.nunique()}
            if rows.empty:
                yield row
                continue
            if measure == ACCURACY:
                draws = resampled(rows["rank"] == 1 if "rank" in rows else rows.correct, groups)
            else:
                classes = gold_labels(rows) if measure == MACRO else None
                draws = resampled(reciprocal_ranks(rows["rank"]), groups, classes)
            value, low, high, _ = estimate(draws)
            yield row | {"value": value, "low": low, "high": high, "draws": draws}


def rows_of(labels: Mapping[str, Any], tables: Mapping[str, pd.DataFrame]) -> Iterator[dict[str, Any]]:
    """A result's rows. A further table of predictions, such as "corrected", is a variant of its model."""

    def labelled(model: str, row: dict[str, Any]) -> dict[str, Any]:
        name = name_of(labels["study"], model, labels.get("pretrained", ""))
        names = {"model": model or name, "name": name}
        return {**dict.fromkeys(LABELS, ""), "seed": 0, **labels, **names, **row}

    model = labels.get("model", "")
    if "too_few" in tables:
        for measure in MACRO, MICRO, ACCURACY:
            yield labelled(model, {"words": "all", "measure": measure, "items": 0, "groups": 0})
    for name, table in tables.items():
        if {"rank", "correct"} & set(table):
            variant = model if name == "predictions" else f"{model} {name}"
            yield from (labelled(variant, row) for row in measured(table))
        if "baseline" in table:
            baseline = table.assign(correct=table.baseline == table.tag)
            yield from (labelled("baseline", row) for row in measured(baseline))
        if name == "history" and "predictions" not in tables:
            yield labelled(model, {"words": "all", "measure": "best on dev", "value": table.dev.max()})
        if name == "preferences":
            for affix, shares in table.select_dtypes(float).items():
                row = {"value": shares.mean(), "items": table.base.nunique()}
                yield labelled(model, {"words": "all", "measure": f"share for {affix}", **row})


def pick(rows: pd.DataFrame, **wanted: Any) -> pd.DataFrame:
    for name, value in wanted.items():
        rows = rows[rows[name].isin(value if isinstance(value, list) else [value])]
    return rows


def minus(one: pd.DataFrame, other: pd.DataFrame, on: Sequence[str] = ("part", "seed")) -> pd.DataFrame:
    """The paired differences in the parts and seeds that both have."""
    both = one.merge(other[[*on, "groups", "draws"]], on=list(on), suffixes=("", "_other"))
    both = both.assign(draws=both.draws - both.draws_other, groups=np.minimum(both.groups, both.groups_other))
    return both[one.columns]


def testable(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows that are large enough. Single bins, if there are any, stand in for all bins together."""
    rows = rows[rows.groups >= FEWEST_GROUPS]
    return rows[rows.part != BINS["all"]] if rows.part.nunique() > 1 else rows


def mean(rows: pd.DataFrame) -> Estimate | None:
    """The mean over seeds and then over parts, or None if nothing was run."""
    if rows.empty:
        return None
    by_part = [np.mean(list(own), axis=0) for _, own in testable(rows).groupby("part").draws]
    return estimate(np.mean(by_part, axis=0)) if by_part else TOO_FEW


def paired_tests(rows: pd.DataFrame, pairs: Sequence[tuple[str, str]]) -> pd.DataFrame:
    """For each pair of models, the mean difference over the parts that both have.

    Name the pairs beforehand: the interval of a winner that was picked by these scores would flatter it.
    """
    found, keys = [], ["pretrained", "kind", "setting", "words", "measure"]
    for one, other in pairs:
        for (_, kind, setting, words, measure), own in rows.groupby(keys, sort=False):
            first, second = pick(own, model=one), pick(own, model=other)
            if gap := mean(gaps := minus(first, second)):
                a, b = first.name.iloc[0], second.name.iloc[0]
                ahead = {1: a, -1: b, 0: "unclear"}[gap.side]
                over = ", ".join(sorted(set(testable(gaps).part)))
                found.append([kind, setting, f"{a} − {b}", words, measure, over, *gap[:3], ahead])
    columns = ["kind", "setting", "models", "words", "measure", "over", "value", "low", "high", "ahead"]
    table = pd.DataFrame(found, columns=columns).sort_values(["kind", "setting"], kind="stable")
    blank = [key for key in columns[:5] if key != "models" and not table[key].any()]
    return table.drop(columns=blank).set_index([key for key in columns[:5] if key not in blank])


def findings(rows: pd.DataFrame, pairs: Sequence[tuple[str, str]]) -> list[str]:
    """The same as a list of sentences, each about two models on every group of words."""
    clauses: dict[tuple[str, str], list[str]] = {}
    for test in paired_tests(rows, pairs).reset_index().to_dict("records"):
        one, other = test["models"].split(" − ")
        where = ", ".join(filter(None, [KINDS.get(test.get("kind")), test.get("setting"), test["over"]]))
        relation = {one: "ahead", other: "behind"}.get(test["ahead"], "no clear gap")
        gap = Estimate(test["value"], test["low"], test["high"])
        finding = str(gap) if np.isnan(gap.low) else f"{relation}, {gap}"
        clauses.setdefault((f"{one} against {other}", where), []).append(
            f"On {WORDS[test['words']]}: {finding}."
        )
    return [f"- {pair} ({where}). {' '.join(own)}" for (pair, where), own in clauses.items()]
