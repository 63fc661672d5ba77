import numpy as np
import pytest

import fsframe
from fsframe.data.io.test_file import with_test
from fsframe.data.sources import read_table, table_from_frame
from fsframe.data.table import Roles
from support import planted

RNG = np.random.default_rng(0)
OWNERS = RNG.permutation(np.arange(120).repeat(5))
# Each patient has a look and a label of their own, and the two are unrelated.
PANEL = planted(120, 4, shift=0, share=0.5).iloc[OWNERS].reset_index(drop=True)
PANEL.iloc[:, :4] += RNG.normal(scale=0.05, size=(600, 4))
QUICK = "--budget=4", "--validate=holdout", "--json"


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("patient_id", OWNERS),
        ("PatientID", OWNERS + 10**17),
        ("subject", [f"Ms {n}" for n in OWNERS]),
        ("account no.", np.where(OWNERS, OWNERS, np.nan)),
        ("email", [f"{n}@example.org" for n in OWNERS]),
        ("loanid", OWNERS),
        ("policy_study_number", OWNERS),
        ("who", [f"P-{n:03}" for n in OWNERS]),
    ],
)
def test_a_repeated_identifier_groups_the_rows_and_is_no_feature(csv, name, cells):
    table = read_table(csv(PANEL.assign(**{name: cells})), Roles())
    assert (table.grouped_by, table.data.n_features) == (name, 4)
    assert len(set(zip(OWNERS[OWNERS > 0], table.data.groups[OWNERS > 0], strict=True))) == 119
    assert len(set(table.data.groups[OWNERS > 0])) == 119


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("region_id", OWNERS % 6),
        ("status_id", OWNERS),
        ("age", OWNERS),
        ("number_of_users", OWNERS),
        ("user", OWNERS / 7),
    ],
)
def test_categories_and_counts_stay_features(name, cells):
    table = table_from_frame(PANEL.assign(**{name: cells}), Roles())
    assert (table.data.groups, table.data.n_features) == (None, 5)


def test_a_category_with_many_levels_stays_a_feature_however_much_it_tells():
    codes = RNG.integers(80, size=2000)
    frame = planted(2000, 4).assign(device=[f"E{n + 10}" for n in codes], label=RNG.random(2000) < codes / 80)
    assert table_from_frame(frame, Roles()).identifiers == ()


def test_of_crossed_identifiers_the_one_that_carries_the_target_groups():
    frame = PANEL.assign(product_id=OWNERS, user_id=RNG.integers(25, size=600))
    assert table_from_frame(frame, Roles()).grouped_by == "product_id"


def test_of_nested_identifiers_the_wider_one_groups():
    frame = PANEL.assign(visit_id=OWNERS * 2 + np.arange(600) % 2, case_id=OWNERS)
    table = table_from_frame(frame, Roles())
    assert (table.grouped_by, set(table.identifiers)) == ("case_id", {"visit_id", "case_id"})


def test_the_summary_says_so_and_the_user_can_overrule_it(cli, csv):
    data = csv(PANEL.assign(patient_id=OWNERS))
    for options in ([], ["--exclude=patient_id"]):
        result = cli("search", data, *options, *QUICK).json
        assert (result["groups"], result["validation"]["beats_chance"]) == ("patient_id", False)
        assert '"patient_id" identifies 120 groups' in fsframe.summary(result)
    for option in ("--groups=none", "--include=patient_id"):
        result = cli("search", data, option, *QUICK).json
        assert (result["groups"], result["validation"]["beats_chance"]) == (None, True)
    assert "patient_id" in result["selected"]


def test_the_selector_does_the_same():
    X = PANEL.drop(columns="label").assign(patient_id=OWNERS)
    selector = fsframe.FeatureSearch(budget=4, min_features=4, validate="holdout").fit(X, PANEL["label"])
    assert selector.support_.tolist() == [True] * 4 + [False]
    assert not selector.validation_["beats_chance"]
    assert selector.fit(X, PANEL["label"], groups="none").validation_["beats_chance"]


def test_entities_that_span_the_time_leave_the_splits_to_it():
    table = table_from_frame(PANEL.assign(patient_id=OWNERS, day=range(600)), Roles(order_by="day"))
    assert (table.data.groups, table.identifiers) == (None, ("patient_id",))
    assert "known ones" in table.warnings[0]


def test_a_test_file_is_scored_on_its_new_entities():
    frame = PANEL.assign(patient_id=OWNERS)
    is_shared = (OWNERS < 60) & (np.arange(600) % 3 == 0)
    train = table_from_frame(frame[(OWNERS < 60) & ~is_shared], Roles())
    known = is_shared & np.isin(OWNERS, OWNERS[~is_shared])
    assert with_test(train, frame[(OWNERS >= 60) | known]).test.n_rows == 300
    assert "may not hold for new ones" in with_test(train, frame[known]).warnings[0]
