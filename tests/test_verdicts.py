"""Verdicts and tables of scores, given results whose answers are known."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from morphlib.analysis import intervals, published, verdicts
from morphlib.analysis.scores import COLUMNS, paired_tests, pick, rows_of
from morphlib.analysis.views import score_table
from morphlib.studies import errors, generation, segmentation, tagging, wellformedness


def generated(model, right, size=200, study="generation", **labels):
    """A result of which the share `right` have rank 1, and the others no score. Every other word is new."""
    rows = np.arange(size)
    table = pd.DataFrame({"prefix": "un", "suffix": "", "family": rows.astype(str), "attested": rows % 2 > 0})
    table["rank"] = np.where(rows < right * size, 1, 11)
    labels = {"study": study, "model": model, "kind": "P", "setting": "SPLIT", "part": "B1", **labels}
    return labels, {"predictions": table} if size else {"too_few": pd.DataFrame()}


def judged(model, right):
    labels, tables = generated(model, right, study="wellformedness", setting="frozen")
    return labels, {"predictions": tables["predictions"].eval("correct = rank == 1").drop(columns="rank")}


def tagged(composition, short, long):
    rows = np.arange(400)
    table = pd.DataFrame({"sentence": rows // 2, "tokens": 1 + rows % 2, "tag": "N", "baseline": "V"})
    table["correct"] = rows < 400 * np.where(table.tokens > 1, long, short)
    labels = {"study": "tagging", "part": "Turkish-IMST", "model": composition, "setting": "frozen"}
    return labels, {"predictions": table}


def scores_of(results):
    return pd.DataFrame([row for result in results for row in rows_of(*result)], columns=COLUMNS)


def verdict_on(claim, case, results, words="all"):
    scores = scores_of(results)
    found = SimpleNamespace(scores=lambda study: pick(scores, study=study))
    cases = [
        case for one in (segmentation, generation, wellformedness, tagging) for case in one.claims(found)
    ]
    return verdicts.judge(cases).verdict.to_dict()[claim.title, case, words]


@pytest.mark.parametrize(
    ("scores", "size", "expected"),
    [
        ((0.8, 0.6, 0.4), 200, "supported"),
        ((0.6, 0.8, 0.4), 200, "contradicted"),
        ((0.4, 0.8), 200, "contradicted"),
        ((0.8, 0.6, 0.6), 200, "too little data"),
        ((1.0, 0.5, 0.0), 10, "too little data"),
        ((0.8, 0.6, 0.4), 0, "too little data"),
        ((0.8, 0.6), 200, "not run"),
        ((), 200, "not run"),
    ],
)
def test_the_four_verdicts(scores, size, expected):
    results = [generated(*pair, size) for pair in zip(["dagobert", "bert+", "bert"], scores, strict=False)]
    assert verdict_on(generation.ORDER, "P SPLIT", results) == expected
    assert (
        verdict_on(generation.ORDER, "S SPLIT", results)
        == verdict_on(generation.ORDER, "P SHARED", results)
        == "not run"
    )


@pytest.mark.parametrize(("high", "low", "expected"), [(0.8, 0.4, "supported"), (0.4, 0.8, "contradicted")])
def test_each_claim_on_scores_goes_both_ways(high, low, expected):
    methods = {"HYP": high, "INIT": low, "TOK": low, "PROJ": low}
    shared = {"setting": "SHARED"}
    cases = {
        (segmentation.HYP_IS_BEST, "P SHARED"): [
            generated(*m, study="segmentation") for m in methods.items()
        ],
        (generation.COLLAPSE, "P"): [
            generated("bert", high),
            generated("lstm", low),
            generated("lstm", high, **shared),
        ],
        (generation.FREQUENCY, "P SHARED"): [
            generated("bert", low, **shared),
            generated("bert", high, part="B7", **shared),
        ],
        (generation.SUFFIXES, "SPLIT"): [generated("bert", high, kind="S"), generated("bert", low)],
        (wellformedness.CUT, "P frozen"): [judged("morphological", high), judged("wordpiece", low)],
        (tagging.RNN_WINS, "frozen"): [
            tagged("rnn", high, high),
            *(tagged(n, low, low) for n in tagging.PLAIN),
        ],
        (tagging.TOKENS, "frozen"): [tagged("rnn", low, high), *(tagged(n, 0.2, 0.2) for n in tagging.PLAIN)],
        (tagging.NOT_WEIGHTS, "frozen"): [
            tagged("rnn", high, high),
            *(tagged(n, low, low) for n in tagging.RELU),
        ],
    }
    assert {verdict_on(*key, results) for key, results in cases.items()} == {expected}


def test_half_a_rule_supports_nothing():
    assert verdict_on(generation.COLLAPSE, "P", [generated("bert", 0.8), generated("lstm", 0.1)]) == "not run"


def test_bins_that_disagree_do_not_cancel():
    def segmentations(part, tok):
        scores = {"HYP": 0.5, "INIT": 0.1, "PROJ": 0.1, "TOK": tok}
        return [generated(*pair, study="segmentation", part=part) for pair in scores.items()]

    results = [*segmentations("B1", 0.3), *segmentations("B3", 0.7)]
    assert verdict_on(segmentation.HYP_IS_BEST, "P SHARED", results) == "contradicted"


def test_a_claim_is_judged_on_new_words_too():
    results = [generated(*pair) for pair in [("dagobert", 0.8), ("bert+", 0.6), ("bert", 0.4)]]
    table = results[2][1]["predictions"]
    table.loc[table.attested, "rank"] = 11
    table.loc[~table.attested, "rank"] = 1
    assert verdict_on(generation.ORDER, "P SPLIT", results, "new") == "contradicted"
    assert verdict_on(generation.ORDER, "P SPLIT", results, "all") != "contradicted"


def answers(kind, choices):
    """Predictions from each affix's list of answers."""
    table = pd.Series(choices).explode().rename_axis("gold").reset_index(name="predicted")
    sides = {"prefix": table.gold if kind == "P" else "", "suffix": table.gold if kind == "S" else ""}
    return table.assign(**sides, rank=np.where(table.gold == table.predicted, 1, 11))


def on_errors(kind, hapaxes=None, **tables):
    found = errors.evidence_on(tables, kind, pd.Series() if hapaxes is None else hapaxes, 0.08, 0, None)
    return {claim: verdicts.verdict(evidence) for claim, evidence in found}


def test_claims_on_confusion():
    pairs = [pair.split() for pair in errors.ANTONYMS]
    opposites = answers("P", {a: pair * 15 for pair in pairs for a in pair})
    classes = [words.split()[:5] for words in errors.WORD_CLASSES]
    alike = on_errors("S", dagobert=answers("S", {a: own * 10 for own in classes for a in own}))
    across = zip(*(words.split() for words in errors.WORD_CLASSES[:2]), strict=False)
    mixed = answers("S", {a: [*own] * 10 for own in across for a in own})
    assert on_errors("P", dagobert=opposites)[errors.OPPOSITES] == "supported"
    assert alike[errors.SPEECH] == alike[errors.THETA] == "supported"
    assert alike[errors.OVERGENERATES] == "not run"
    assert on_errors("S", dagobert=mixed)[errors.SPEECH] == "contradicted"
    assert on_errors("P", dagobert=opposites[:50])[errors.OPPOSITES] == "too little data"


def test_a_permutation_test_gives_a_p_and_no_interval():
    graph = errors.Confusion(
        answers("P", {a: p.split() * 15 for p in errors.ANTONYMS for a in p.split()})
    ).graph
    found = intervals.above_chance(graph, errors.ANTONYMS)
    assert found.p < 0.01 and np.isnan([found.low, found.high]).all() and "95%" not in str(found)


def test_claims_on_productivity():
    names = [f"p{number}" for number in range(20)]
    rising = answers(
        "P", {a: [a] * i + [names[min(i + 1, 19)]] * i + ["p19"] * (40 - 2 * i) for i, a in enumerate(names)}
    )
    falling = answers("P", {a: [a] * (20 - i) + ["other"] * i for i, a in enumerate(names)})
    apart, alike = (
        on_errors("P", pd.Series(range(20), names), bert=rising, dagobert=d) for d in (falling, rising)
    )
    assert alike[errors.PREDICTS] == apart[errors.WEAKER] == apart[errors.OVERGENERATES] == "supported"
    assert (apart[errors.PREDICTS], alike[errors.WEAKER]) == ("contradicted", "too little data")


@pytest.mark.parametrize(("affixes", "each"), [(40, 1), (40, 2), (10, 10)])
def test_intervals_cover_the_truth_95_times_in_100(affixes, each):
    random, rows = np.random.default_rng(0), pd.Series(range(affixes * each))
    values = (pd.Series(random.random(len(rows)) < 0.5) for _ in range(600))  # 90% is 5 standard errors away
    found = (intervals.estimate(intervals.resampled(one, rows, rows % affixes)) for one in values)
    assert 0.925 < np.mean([one.low < 0.5 < one.high for one in found]) < 0.98


def test_ours_stands_beside_the_published_over_the_same_bins():
    runs = [("B1", 0, 0.2), ("B1", 1, 0.4), ("B2", 0, 0.5)]
    results = [
        *(generated("bert", x, part=b, seed=s) for b, s, x in runs),
        generated("bert", 0, 0, part="B3"),
    ]
    table = score_table(
        pick(scores_of(results), measure="macro MRR", words="all"), published.table("table04")
    )
    cells = table.written().T
    assert list(cells.index) == ["B1", "B2", "B3", "mean"]
    assert list(cells["SPLIT", "BERT", "ours"]) == [".300", ".500", "–", ".400"]
    assert list(cells["SPLIT", "BERT", "published"]) == [".199", ".227", ".242", ".213"]
    assert cells["SPLIT", "BERT", "σ of seeds"]["B1"] == ".141"
    ours = table.numbers.sort_index().loc["SPLIT", "BERT", "ours", "B2"]
    assert ours.low < ours.value == 0.5 < ours.high and ours["items"] == 200


def test_paired_tests_use_only_the_bins_that_both_have():
    results = [generated("pooled", 0.6), generated("pooled", 0.0, part="B2"), generated("dagobert", 0.5)]
    tests = paired_tests(pick(scores_of(results), measure="macro MRR", words="all"), [("pooled", "dagobert")])
    assert tests[["over", "value", "ahead"]].to_numpy().tolist() == [["B1", pytest.approx(0.1), "pooled"]]


@pytest.mark.parametrize(
    "name", [n for n, t in published.TABLES.items() if t["rows"].split("\n")[0].endswith(("σ", "average"))]
)
def test_published_rows_agree_with_their_published_means(name):
    means = [float(line.rpartition(";")[2][:4]) for line in published.TABLES[name]["rows"].splitlines()[1:]]
    assert np.allclose(published.table(name).mean(axis=1), means, atol=0.0015)
