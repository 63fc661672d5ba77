"""Choosing by tolerance, and taking another subset from a finished run."""

from pathlib import Path

import pytest

import fsframe
from support import logged_calls, outcome_of, planted, write_logged_evaluator

FRAME = planted(500, 12).assign(
    x1=lambda rows: rows["x1"] + rows["x11"], x2=lambda rows: rows["x2"] + 2 * rows["x10"]
)


@pytest.mark.parametrize("guide", ["auto", "none"])
def test_a_tolerance_gives_the_smallest_subset_within_it(cli, csv, guide):
    options = "search", csv(FRAME), f"--guide={guide}", "--budget=80", "--validate=none", "--json"
    sizes = []
    for tolerance in (0, 0.05, 0.2):
        result = cli(*options, f"--tolerance={tolerance}").json
        bar = max(point["search_score"] for point in result["front"]) - tolerance
        assert result["size"] == min(
            point["size"] for point in result["front"] if point["search_score"] >= bar
        )
        sizes.append(result["size"])
    assert sizes == sorted(sizes, reverse=True)
    assert sizes[0] > sizes[-1]


@pytest.mark.parametrize("validate", ["holdout", "nested"])
def test_taking_a_size_repeats_no_search_and_leaves_the_run_alone(cli, csv, validate):
    plugin = write_logged_evaluator()
    first = cli("search", csv(FRAME), *plugin, f"--validate={validate}", "--out=run", "--json").json
    before, calls = {file: file.read_bytes() for file in Path("run").iterdir()}, len(logged_calls())
    taken = cli("take", "run", "--size=2", plugin[0], "--out=two", "--json").json
    (point,) = (point for point in first["front"] if point["size"] == 2)
    assert (taken["selected"], taken["validation"]["selected"]) == (point["columns"], point["unseen_score"])
    assert len(logged_calls()) - calls <= 6  # Each validated search calibrates on its new winner.
    assert {file: file.read_bytes() for file in Path("run").iterdir()} == before
    assert fsframe.load_model("two", plugins=["logged.py"]).columns == point["columns"]
    assert outcome_of(cli("resume", "two", plugin[0], "--json").json) == outcome_of(taken)


def test_taking_by_tolerance_is_the_same_as_searching_with_it(cli, csv):
    options = "search", csv(FRAME), "--validate=holdout", "--json"
    assert cli(*options, "--tolerance=0.2", "--out=run").json["size"] == 1
    expected = cli(*options, "--tolerance=0.01").json
    assert outcome_of(fsframe.take("run", tolerance=0.01, progress=False)) == outcome_of(expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "either --size or --tolerance"),
        (["--size=0"], "at least 1"),
        (["--tolerance=-1"], "at least 0"),
        (["--size=1"], "has 2 features"),
        (["--size=2", "--data=other.csv"], "has changed"),
    ],
)
def test_a_bad_request_leaves_no_folder(cli, csv, options, message):
    cli("search", csv(FRAME), "--validate=none", "--min-features=2", "--out=run")
    csv(FRAME[1:], "other.csv")
    outcome = cli("take", "run", "--out=new", *options)
    assert (outcome.code, message in outcome.err, Path("new").exists()) == (2, True, False)


def test_an_ensemble_does_not_bring_the_columns_back(cli, csv):
    cli("search", csv(FRAME), "--preset=paper", "--budget=40", "--validate=none", "--out=run")
    taken = cli("take", "run", "--size=6", "--out=new", "--json").json
    assert fsframe.load_model("new").columns == taken["selected"]
