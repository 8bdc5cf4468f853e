import numpy as np
import pandas as pd
import pytest

import morphlib as ml
from morphlib.analysis import confusion, intervals, metrics


def confused(**answers):
    rows = [("", gold, guess) for gold, guesses in answers.items() for guess in guesses]
    return pd.DataFrame(rows, columns=["prefix", "suffix", "predicted"])


def test_mrr_worked_by_hand():
    table = pd.DataFrame({"prefix": ["un", "un", "un", "re", ""], "suffix": ["", "", "able", "", "able"]})
    table = table.assign(rank=[1, 4, 10, 11, 2]).set_axis([0] * 5)
    assert ml.mrr(table) == pytest.approx((0.625 + 0.1 + 0 + 0.5) / 4)
    assert ml.mrr(table, "micro") == pytest.approx(1.85 / 5)
    assert ml.accuracy(table) == 0.2
    assert metrics.mrr_by_affix(table).to_dict() == {"able": 0.5, "re": 0, "un": 0.625, "un##able": 0.1}
    with pytest.raises(ValueError, match="nothing to score"):
        ml.mrr(table[:0])


def test_feature_f1_worked_by_hand():
    tagged = pd.DataFrame({"tag": ["N;PL", "N;SG", "_"], "predicted": ["N;SG", "N;SG", "_"]})
    assert metrics.feature_f1(tagged).F1.to_dict() == {"N": 1, "PL": 0, "SG": pytest.approx(2 / 3)}


def test_rows_are_shares_and_rare_affixes_stay_out():
    shares = confusion.matrix(confused(a="aabz", b="bbbb", c="a"), min_items=2)
    assert shares.values.tolist() == [[0.5, 0.25], [0, 1]]
    assert confusion.enough_items(0.08) == 13


def test_clusters_do_not_depend_on_the_order_of_rows():
    ring = confused(a="ab", b="bc", c="cd", d="de", e="ef", f="fa")
    found = [
        confusion.clusters(confusion.matrix(ring.sample(frac=1, random_state=i)), 0.08, 1) for i in range(6)
    ]
    assert list(map(len, found[0])) == [3, 3] and all(one == found[0] for one in found)


def test_clusters_go_as_far_as_they_can():
    assert confusion.clusters(confusion.matrix(confused(a="a", b="b"))) == [["a"], ["b"]]
    assert confusion.clusters(confusion.matrix(confused(a="b", b="b")), splits=0) == [["a", "b"]]
    assert confusion.clusters(confusion.matrix(confused(a="b", b="b")), splits=4) == [["a"], ["b"]]
    assert confusion.clusters(confusion.matrix(confused(a="b"), min_items=5)) == []


def test_intervals_resample_whole_groups_and_are_paired():
    values = pd.Series(np.repeat([0.0, 1.0] * 50, 20))
    alone, grouped = (intervals.resampled(values, pd.Series(values.index // n)) for n in (1, 20))
    assert intervals.estimate(alone)[:3] == pytest.approx((0.5, 0.478, 0.522), abs=0.004)
    assert intervals.estimate(grouped)[:3] == pytest.approx((0.5, 0.402, 0.598), abs=0.012)
    shifted = intervals.resampled(values[::-1] + 0.01, pd.Series(values.index[::-1] // 20))
    assert intervals.estimate(shifted - grouped)[:3] == pytest.approx((0.01,) * 3)


def test_an_interval_never_passes_a_perfect_score():
    ranks, families = pd.Series([0.5, 1] + [1] * 40), pd.Series(range(42))
    found = intervals.estimate(intervals.resampled(ranks, families, families // 2))
    assert found.low < found.value < found.high <= 1


def test_a_handful_of_families_gives_no_verdict():
    draws = {
        name: intervals.resampled(pd.Series([score] * 7), pd.Series(range(7)))
        for name, score in [("a", 1), ("b", 0)]
    }
    assert draws["a"][0] == 1 and str(intervals.estimate(draws["a"] - draws["b"])) == "too few items"
