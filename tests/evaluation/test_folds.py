import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fsframe import InputError
from fsframe.evaluation.folds import make_folds, make_holdout
from support import planted, table_of

seeds = st.integers(0, 1000)


@given(seeds, st.integers(2, 7), st.integers(40, 200))
def test_folds_test_each_row_once_and_keep_classes_in_proportion(seed, n_folds, n_rows):
    data = table_of(planted(n_rows, 3, seed=seed)).data
    folds = make_folds(data, n_folds, seed)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(n_rows))
    assert all(sorted([*fold.train, *fold.test]) == list(range(n_rows)) for fold in folds)
    assert np.ptp([np.bincount(data.labels[fold.test]) for fold in folds], axis=0).max() <= 1


@given(seeds)
def test_groups_stay_whole(seed):
    site = np.random.default_rng(seed).integers(30, size=300)
    data = table_of(planted(300, 3).assign(site=site), groups="site").data
    for fold in [*make_folds(data, 5, seed), make_holdout(data, seed)]:
        assert not set(site[fold.train]) & set(site[fold.test])
        assert 30 < len(fold.test) < 110


@given(seeds, st.booleans())
def test_ordered_splits_train_on_the_past_alone(seed, grouped):
    rng = np.random.default_rng(seed)
    day, site = rng.integers(40, size=300), rng.integers(400, size=300)
    frame = planted(300, 3).assign(day=day, site=site)
    data = table_of(frame, order_by="day", groups="site" if grouped else None).data
    for fold in [*make_folds(data, 5, seed), make_holdout(data, seed)]:
        assert day[fold.train].max() < day[fold.test].min()
        assert not grouped or not set(site[fold.train]) & set(site[fold.test])


def test_a_class_confined_to_one_group_is_refused():
    frame = planted(100, 3)
    frame["site"] = np.where(frame["label"] == "spam", -1, np.arange(100))
    with pytest.raises(InputError, match="several groups"):
        make_folds(table_of(frame, groups="site").data, 5, 0)
