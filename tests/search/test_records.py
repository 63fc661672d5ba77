"""The front and the history."""

from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from fsframe import Population, load_model
from fsframe.search.population import diversity
from fsframe.search.stopping import Budget
from support import planted, search_on


@given(st.lists(st.tuples(st.integers(1, 6), st.integers(0, 5)), max_size=12))
def test_the_front_is_what_nothing_dominates(points):
    sizes, scores = np.array(points, float).reshape(-1, 2).T
    front = Population(np.arange(6) < sizes[:, None], scores, scores).front()
    expected = {p for p in points if not any(q != p and q[0] <= p[0] and q[1] >= p[1] for q in points)}
    assert list(zip(front.sizes, front.scores, strict=True)) == sorted(expected)


def test_an_exhaustive_search_has_the_true_front():
    frame = planted(n_features=5)
    X, y = frame.drop(columns="label").to_numpy(), frame["label"] == "spam"
    best = [max(roc_auc_score(y, X[:, s].sum(axis=1)) for s in combinations(range(5), k)) for k in (1, 2, 3)]
    assert search_on(frame, Budget(100))[0].front.scores == pytest.approx(best)


def test_a_smaller_subsets_unseen_score_is_that_of_its_own_model(cli, csv):
    test = planted(seed=1)
    arguments = "search", csv(planted()), "--test", csv(test, "test.csv"), "--budget=60"
    front, summary = cli(*arguments, "--json").json["front"], cli(*arguments).out
    for point in front[:2]:
        taken = cli(
            *arguments, "--include", ",".join(point["columns"]), "--max-features", point["size"], "--json"
        ).json
        probabilities = load_model(taken["run_dir"]).predict_proba(test)[:, 1]
        assert point["unseen_score"] == pytest.approx(roc_auc_score(test["label"] == "spam", probabilities))
        assert f"{point['unseen_score']:.3f}  {point['interval'][0]:.3f} to" in summary


def test_on_noise_the_front_flatters_but_its_unseen_scores_do_not(cli, csv):
    data = csv(planted(100, 300, shift=0, share=0.5))
    front = cli("search", data, "--budget=150", "--algo=nsga2", "--guide=none", "--json").json["front"]
    validated = pd.DataFrame(front).dropna()
    assert validated["search_score"].mean() > 0.6 > validated["unseen_score"].mean()


def test_diversity_is_the_share_of_features_that_a_pair_does_not_have_in_common():
    masks = np.random.default_rng(0).random((6, 20)) < 0.3
    lacking = sum((a & ~b).sum() for a in masks for b in masks)
    assert diversity(masks) == pytest.approx(lacking / (5 * masks.sum()))
    assert (diversity(np.eye(3, dtype=bool)), diversity(np.ones((3, 3), bool))) == (1, 0)


def test_the_history_has_a_line_for_each_generation(cli):
    Path("spy.py").write_text(
        "from numpy import nanmean\n"
        "def fsframe_observe(search):\n"
        "    print(nanmean(search.population.scores), search.population.sizes.mean())"
    )
    options = "--evaluator=synthetic", "--guide=none", "--set=search.generations=6", "--plugin=spy.py"
    outcome = cli("search", *options, "--out=run", "--json")
    history = pd.read_csv("run/history.csv")
    seen = [list(map(float, line.split())) for line in outcome.err.splitlines() if line.startswith("0.")]
    assert history["generation"].tolist() == [1, 2, 3, 4, 5, 6]
    assert history[["mean_score", "mean_size"]].to_numpy() == pytest.approx(np.array(seen))
    assert history["best_score"].is_monotonic_increasing
    assert history["diversity"].iloc[-1] < history["diversity"].iloc[0]
    last = history.iloc[-1]
    assert (last["best_score"], last["evaluations"]) == pytest.approx(
        (outcome.json["search_score"], outcome.json["evaluations"])
    )
