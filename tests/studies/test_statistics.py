import numpy as np
import pytest
from scipy import stats

from fsframe.studies import statistics


def test_stability_is_one_for_copies_and_nothing_for_chance():
    rng = np.random.default_rng(0)
    assert statistics.stability([["a", "b"]] * 3, 10) == 1
    assert abs(statistics.stability([rng.choice(50, 10, replace=False) for _ in range(300)], 50)) < 0.01
    # Of two subsets of one size it is Kuncheva's index: (shared × all − size²) / (size × (all − size)).
    assert statistics.stability(["abc", "abd"], 10) == pytest.approx((2 * 10 - 9) / (3 * 7))


def test_without_shared_rows_it_is_the_paired_t_test():
    a, b = np.random.default_rng(0).normal(size=(2, 8))
    (difference,) = statistics.over_splits({"a": a + 1, "b": b}, overlap=0)
    assert (difference.better, difference.p) == ("a", pytest.approx(stats.ttest_rel(a + 1, b).pvalue))


def test_holm_on_a_worked_example():
    assert statistics.holm(np.array([0.01, 0.04, 0.03, 0.005])) == pytest.approx([0.03, 0.06, 0.06, 0.02])


def test_equals_are_seldom_told_apart_although_their_splits_share_rows():
    """Each contender has luck of its own with each row, and every split tests a quarter of the rows."""
    rng, corrected, plain = np.random.default_rng(0), [], []
    for _ in range(300):
        luck = rng.normal(size=(3, 200))
        scores = luck[:, [rng.permutation(200)[:50] for _ in range(10)]].mean(axis=2)
        for calls, overlap in ((corrected, 1 / 3), (plain, 0)):
            differences = statistics.over_splits(dict(zip("abc", scores, strict=True)), overlap)
            calls.append(any(each.is_real for each in differences))
    assert np.mean(corrected) <= 0.05 < np.mean(plain)


def test_across_data_sets_noise_is_seldom_called_real_and_a_lead_is():
    rng = np.random.default_rng(0)

    def real(lead):
        scores = dict(zip("abc", rng.normal(size=(3, 12)) + np.array([[lead], [0], [0]]), strict=True))
        return {(each.better, each.worse) for each in statistics.over_data_sets(scores)[2] if each.is_real}

    assert np.mean([bool(real(0)) for _ in range(200)]) <= 0.05
    assert real(5) >= {("a", "b"), ("a", "c")}
