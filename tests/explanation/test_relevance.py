import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from scipy.signal import lfilter

from fsframe.data.sources import table_from_arrays
from fsframe.explanation.relevance import q_values
from fsframe.explanation.score_tests import ScoreTests

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(1500, 30))).add_prefix("x")
NOISE = RNG.logistic(size=1500)


def relevant(rows, y, fdr=0.1, **roles):
    return set(np.flatnonzero(q_values(table_from_arrays(rows, y, **roles).data, 0) <= fdr).tolist())


def test_p_values_agree_with_scipy_on_independent_rows():
    data = table_from_arrays(X, NOISE > 0).data
    tests = ScoreTests(data, np.arange(len(X)))
    residuals, levels = tests.centred(data.labels[:, np.newaxis]), (X.T.to_numpy() * 100).astype(int) % 5
    pearson = [stats.pearsonr(X[name], data.labels).pvalue for name in X]
    assert tests.of_terms(X.T.to_numpy(), residuals) == pytest.approx(pearson, abs=0.01)
    tables = [stats.chi2_contingency(pd.crosstab(own, data.labels)).pvalue for own in levels]
    assert tests.of_levels(levels, residuals) == pytest.approx(tables, abs=0.03)


@pytest.mark.parametrize("n_classes", [0, 2, 4])
def test_trends_bends_categories_gaps_and_pairs_are_found(n_classes):
    kind = pd.qcut(X["x2"], 6, labels=False)
    rows = X.assign(x2=kind.astype("category"), x3=X["x4"].shift(1).where(X["x3"] > -1))
    y = X["x0"] + X["x1"] ** 2 + kind % 2 * 2 + 2 * rows["x3"].isna() + 2 * X["x4"] * X["x5"] + NOISE
    assert relevant(rows, pd.qcut(y, n_classes, labels=False) if n_classes else y, 0.01) == set(range(6))


def test_rare_words_are_tested_without_a_dense_copy():
    words = sparse.random_array((4000, 100_000), density=0.0005, rng=0, format="lil")
    y = np.arange(4000) % 2
    words[1:200:2, 7] = 1
    assert relevant(words.tocsc(), y) == {7}


def test_a_handful_of_rows_is_enough_where_they_leave_no_doubt():
    y = X["x0"] > X["x0"].nlargest(9).min()
    assert relevant(X.assign(x1=y & (X["x1"] < 1)), y) == {0, 1}


def test_copies_of_one_row_are_not_so_many_witnesses():
    rows = X.assign(x1=X.index == 0)
    y = (NOISE > 2) | rows["x1"]
    repeated = [*range(len(X)), *[0] * 9]
    assert 1 not in relevant(rows.iloc[repeated], y.iloc[repeated])


def rare_flags(rng):
    return rng.random((2000, 40)) < rng.uniform(0.002, 0.1, 40), rng.random(2000) < 0.02, {}


def patients(rng):
    visits = np.arange(1200) // 8
    own = np.hstack([rng.normal(size=(150, 20)), rng.random((150, 20)) < 0.1])
    return (
        own[visits] + rng.normal(size=(1200, 40)) / 99,
        (rng.random(150) < 0.15)[visits],
        {"groups": visits},
    )


def slow_series(rng):
    series = lfilter([1], [1, -0.97], rng.normal(size=(1500, 41)), axis=0)
    return series[:, 1:], series[:, 0] > np.median(series[:, 0]), {"order": np.arange(1500)}


def few_rows(rng):
    return rng.lognormal(size=(40, 400)), rng.lognormal(size=40), {}


@pytest.mark.parametrize("make", [rare_flags, patients, slow_series, few_rows])
def test_on_noise_few_tables_have_any_discovery(make):
    tables = (make(np.random.default_rng(seed)) for seed in range(30))
    assert sum(bool(relevant(rows, y, **roles)) for rows, y, roles in tables) <= 4


@pytest.mark.parametrize("make", [patients, slow_series])
def test_that_takes_the_groups_or_the_order(make):
    rows, y, roles = make(np.random.default_rng(0))
    assert len(relevant(rows, y)) > 5
    rows[:, 0] += 2 * y * rows[:, 0].std()
    assert 0 in relevant(rows, y, **roles)
