"""Default settings on real data."""

import numpy as np
import pandas as pd
import pytest


def test_madelon_needs_few_columns(cli, public_table):
    result = cli("search", public_table("madelon"), "--json").json
    assert len(result["selected"]) <= 25
    assert result["validation"]["selected"] >= 0.94


def test_sylva_loses_nothing_with_a_tenth_of_its_columns(cli, public_table):
    result = cli("search", public_table("sylva"), "--json").json
    assert len(result["selected"]) <= 20
    assert result["validation"]["selected"] >= result["validation"]["all_features"] - 0.002


def test_shuffled_labels_find_nothing(cli, csv, public_table):
    frame = pd.read_csv(public_table("madelon"))
    frame["class"] = np.random.default_rng(0).permutation(frame["class"])
    result = cli("search", csv(frame), "--budget=100", "--json").json
    assert result["validation"]["selected"] == pytest.approx(0.5, abs=0.06)
    assert result["verdict"].startswith("Nothing was found")


@pytest.mark.parametrize(("name", "n_classes"), [("arrhythmia", 13), ("yeast", 10), ("abalone", 28)])
def test_tiny_classes_missing_values_and_categories(cli, public_table, name, n_classes):
    result = cli("search", public_table(name), "--budget=20", "--set=rf_us.trees=10", "--json").json
    assert len(result["classes"]) == n_classes
    assert result["validation"]["beats_chance"]
    assert result["importances"].get("sequence", 0) < 0.02  # Yeast's identifier.
