import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn.model_selection import StratifiedKFold

import fsframe
from fsframe.data.io.test_file import with_test
from fsframe.data.sources import table_from_arrays, table_from_frame
from fsframe.data.table import Roles
from fsframe.evaluation.folds import make_holdout, resolve_folds
from support import messages, planted

RNG = np.random.default_rng(0)
NOISE = planted(600, 8, shift=0, share=0.1)
OVERSAMPLED = np.append(np.arange(600), RNG.choice(np.flatnonzero(NOISE["label"] == "spam"), 480))
TWICE = np.tile(np.arange(600), 2)
FEW = np.append(np.arange(600), np.flatnonzero(NOISE["label"] == "spam")[:8])


def records_of(frame, **roles):
    copies = table_from_frame(frame, Roles(target="label", **roles)).data.copies
    return None if copies is None else pd.factorize(copies)[0].tolist()


def times(frame):
    return (pd.Timestamp("2024") + pd.to_timedelta(RNG.integers(10**6, size=len(frame)), "s")).astype(str)


@pytest.mark.parametrize("rows", [OVERSAMPLED, TWICE, FEW], ids=["oversampled", "twice", "few"])
@pytest.mark.parametrize(
    "stamps",
    [
        {},
        {"loaded": times},
        {"ticket": lambda frame: RNG.random(len(frame)), "batch": lambda frame: np.arange(len(frame)) // 600},
    ],
    ids=["exact", "time", "two"],
)
def test_copies_are_found(rows, stamps):
    frame = NOISE.assign(x0=NOISE["x0"].where(NOISE["x1"] > 0), town=np.where(NOISE["x2"] > 0, "a", "b"))
    assert records_of(frame.iloc[rows].assign(**stamps)) == rows.tolist()


def test_copies_are_found_among_flags_words_and_sparse_rows():
    flags = pd.DataFrame(RNG.integers(2, size=(600, 30))).assign(label=NOISE["label"])
    assert records_of(flags.iloc[OVERSAMPLED]) == OVERSAMPLED.tolist()
    assert records_of(messages(600).iloc[TWICE].assign(sent=times), text=("text",)) == TWICE.tolist()
    sparse = csr_array(RNG.random((600, 300)) < 0.05)[TWICE]
    assert table_from_arrays(sparse, NOISE["label"].iloc[TWICE]).data.copies.tolist() == TWICE.tolist()


def test_a_coarse_table_is_judged_by_its_counts():
    people = pd.DataFrame({"age": RNG.integers(18, 60, 3000), "sex": RNG.integers(2, size=3000)})
    people = people.assign(region=RNG.integers(12, size=3000), label=RNG.random(3000) < 0.05)
    assert records_of(people) is None
    assert len(set(records_of(pd.concat([people, people])))) == 3000
    rows = np.append(np.arange(3000), RNG.choice(np.flatnonzero(people["label"]), 1500))
    records = np.array(records_of(people.iloc[rows]))
    assert (records[3000:] == records[rows[3000:]]).all()


def test_a_copy_may_have_passed_through_float32():
    single = NOISE.astype(dict.fromkeys(NOISE.columns[:8], np.float32))
    assert records_of(pd.concat([NOISE, single])) == TWICE.tolist()


CHANCE = {
    "four flags": lambda: RNG.integers(2, size=(2000, 4)),
    "twelve flags": lambda: RNG.integers(2, size=(2000, 12)),
    "rare flags": lambda: RNG.random((2000, 20)) < 0.04,
    "flags said twice": lambda: np.tile(RNG.integers(2, size=(2000, 6)), 4),
    "flags and a measurement": lambda: np.c_[RNG.integers(2, size=(2000, 4)), RNG.random(2000)],
    "two large categories": lambda: RNG.integers(30, size=(2000, 2)),
    "one-hot": lambda: np.eye(12)[RNG.integers(12, size=(2000, 3))].reshape(2000, -1),
    "correlated ratings": lambda: (RNG.normal(size=(2000, 1)) + RNG.normal(size=(2000, 8)) / 3).round(),
    "rounded": lambda: RNG.normal(size=(9000, 3)).round(1),
    "blank rows": lambda: RNG.normal(size=(2000, 9)) * (RNG.random((2000, 1)) < 0.5),
}


@pytest.mark.parametrize("kind", CHANCE)
def test_rows_that_repeat_by_chance_are_no_copies(kind):
    X = CHANCE[kind]().astype(float)
    assert len(np.unique(X[:, :4], axis=0)) < len(X)
    assert table_from_arrays(X, X[:, :2].sum(axis=1) % 2 > 0).data.copies is None


@pytest.mark.parametrize(
    ("cv", "roles"),
    [(5, {}), (5, {"groups": "site"}), (5, {"order_by": "day"}), (StratifiedKFold(3, shuffle=True), {})],
)
def test_copies_stay_on_one_side_of_every_split(cv, roles):
    frame = NOISE.iloc[FEW].assign(**dict.fromkeys(roles.values(), RNG.integers(60, size=len(FEW))))
    data = table_from_frame(frame, Roles(target="label", **roles)).data
    for train, test in [*resolve_folds(data, cv, 0), make_holdout(data, 0)]:
        assert not set(FEW[train]) & set(FEW[test])
        assert "groups" not in roles or not set(frame["site"].iloc[train]) & set(frame["site"].iloc[test])


def test_oversampled_noise_is_noise(cli, csv):
    result = cli("search", csv(NOISE.iloc[OVERSAMPLED]), "--budget=4", "--validate=holdout", "--json").json
    assert (result["copies"], result["warnings"]) == (480, [])
    assert result["validation"]["selected"] < 0.7
    assert not result["validation"]["beats_chance"]


def test_fixed_folds_that_part_copies_get_a_warning():
    rows = NOISE.iloc[TWICE]
    with pytest.warns(fsframe.DataWarning, match="copies of a row on both sides"):
        fsframe.score_subsets(rows.iloc[:, :8], rows["label"], np.ones(8), cv=StratifiedKFold(2))


def test_test_rows_that_copy_training_rows_are_left_out():
    train, test = NOISE[:400].assign(loaded=times), NOISE[300:].assign(loaded=times)
    table = with_test(table_from_frame(train, Roles()), test)
    assert table.test.values[:, 0].tolist() == NOISE["x0"][400:].tolist()
