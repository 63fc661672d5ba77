"""Parts and bins."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fsframe import as_columns
from fsframe_plugins.evaluators.forest.binning import learn_bins
from fsframe_plugins.evaluators.forest.kernels import MISSING
from fsframe_plugins.evaluators.forest.training import balanced_parts
from support import table_of


@pytest.mark.parametrize(
    ("majority", "minority", "k"), [(12281, 805, 15), (140, 100, 1), (250, 100, 3), (5, 5, 1)]
)
def test_parts_follow_the_paper(majority, minority, k):
    parts = balanced_parts(np.repeat([0, 1], [majority, minority]))
    uses = np.bincount(np.concatenate(parts))
    assert len(parts) == k
    assert set(uses[:majority]) == {1}
    assert set(uses[majority:]) == {k}
    assert np.ptp([len(part) for part in parts]) <= 1


def test_a_tiny_class_does_not_shrink_the_parts():
    labels = np.repeat([0, 1, 2], [50, 200, 2])
    assert [np.bincount(labels[part]).tolist() for part in balanced_parts(labels)] == [[50, 50, 2]] * 4


def bins_of(values, labels):
    data = table_of(pd.DataFrame({"x": values, "label": labels})).data
    bins, codes = learn_bins(data, np.arange(data.n_rows))
    assert np.array_equal(codes, bins.encode(data.values, np.arange(data.n_rows)))
    return codes[0]


@given(st.lists(st.floats(allow_infinity=False), min_size=2, max_size=200))
def test_bins_keep_order_and_lose_nothing_when_values_are_few(values):
    values = np.array(values)
    codes = bins_of(values, np.arange(len(values)) % 2)
    assert np.array_equal(codes == MISSING, np.isnan(values))
    known = ~np.isnan(values)
    assert np.all(np.diff(codes[known][np.argsort(values[known])].astype(int)) >= 0)
    if len(np.unique(values[known])) <= MISSING:
        assert len(np.unique(codes[known])) == len(np.unique(values[known]))


def test_sparse_columns_get_the_bins_of_dense_ones():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(900, 6)).round(2) * (rng.random((900, 6)) < [0, 0.02, 0.3, 0.3, 1, 1])
    values[::7, 3] = np.nan
    frame = pd.DataFrame(values).assign(colour=rng.choice(list("abc"), 900), label=rng.random(900) < 0.2)
    dense, rows = table_of(frame).data, rng.permutation(900)
    sparse = replace(dense, values=as_columns(dense.values, "X", allows_missing=True))
    (bins, codes), (expected, expected_codes) = (learn_bins(each, rows[:700]) for each in (sparse, dense))
    assert np.array_equal(bins.cuts, expected.cuts)
    assert np.array_equal(codes, expected_codes)
    assert np.array_equal(bins.encode(sparse.values, rows[700:]), expected.encode(dense.values, rows[700:]))


def test_a_rare_class_in_the_tail_is_not_squeezed_into_one_bin():
    values = np.random.default_rng(0).permutation(50_000)
    is_rare = values >= 49_900
    codes = bins_of(values, is_rare)
    assert np.isin(codes[~is_rare], codes[is_rare]).mean() < 0.02
    assert len(np.unique(codes[is_rare])) > 20


@pytest.mark.parametrize("sign", [1, -1])
def test_a_common_value_gets_one_bin_and_leaves_the_rest_to_the_tail(sign):
    rng = np.random.default_rng(0)
    values = sign * rng.exponential(size=10_000) * (rng.random(10_000) < 0.1)
    codes = bins_of(values, np.arange(10_000) % 2)
    assert not np.isin(codes[values != 0], codes[values == 0]).any()
    assert np.bincount(codes[values != 0]).max() < 25
