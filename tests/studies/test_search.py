import gc
import weakref
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import fsframe
from fsframe import hookimpl
from fsframe.config.plan import Plan, Settings
from fsframe.estimator import as_estimator
from fsframe.evaluation.checked_evaluator import CheckedEvaluator
from fsframe.evaluation.scorer import Scorer
from fsframe.registry.hooks import Plugin
from fsframe.validation.intervals import Estimate
from fsframe.validation.scores import Validation
from fsframe.validation.verdict import Counts, verdict
from fsframe_plugins.evaluators.forest.evaluator import UndersampledForest
from support import planted, run_study, table_of


def plan(**settings):
    return Plan.resolve(Settings(**{"budget": 30} | settings))


class RowSpy(UndersampledForest):
    """Records the rows that each search and each model learns from, by their weights."""

    def __init__(self):
        super().__init__(trees=3)
        self.searched, self.fitted = [], []

    def prepare(self, data, *args):
        self.searched.append(set(data.weights))
        return super().prepare(data, *args)

    def fit(self, data, *args):
        self.fitted.append(set(data.weights))
        return super().fit(data, *args)


@pytest.mark.parametrize(("n_rows", "method", "n_trials"), [(1200, "holdout", 1), (300, "nested", 5)])
def test_nothing_learns_from_the_rows_it_is_scored_on(n_rows, method, n_trials):
    tags, spy = 1 + np.arange(n_rows) / 1e6, RowSpy()
    table = table_of(planted(n_rows).assign(tag=tags), weights="tag")
    scoring = replace(plan(evaluator="rf_us").scoring, evaluator=CheckedEvaluator("spy", spy))
    study = run_study(table, replace(plan(), scoring=scoring))
    unseen = [set(tags) - rows for rows in spy.searched[:n_trials]]
    assert study.validation.method == method
    assert len(set().union(*unseen)) == sum(map(len, unseen)) == study.validation.n_rows > 0
    assert spy.searched[n_trials:] == [set(tags)] * (method == "nested")
    n_final = 6  # The last, and five that calibrate it or, after nested folds, give the importances.
    assert all(rows in spy.searched[:n_trials] for rows in spy.fitted[:-n_final])
    assert spy.fitted[-1] == set(tags)


def test_the_test_score_is_the_final_models_and_the_labels_steer_nothing():
    table, test = table_of(planted()), table_of(planted(seed=1)).data
    study = run_study(replace(table, test=test), plan())
    expected = roc_auc_score(
        test.labels, study.model.scores(test.values[:, study.selection.masks[0]], 1)[:, 1]
    )
    assert study.validation.selected.value == pytest.approx(expected)
    flipped = run_study(replace(table, test=replace(test, labels=1 - test.labels)), plan())
    assert np.array_equal(flipped.selection.masks, study.selection.masks)
    assert flipped.validation.selected.value == pytest.approx(1 - expected)


def test_noise_flatters_the_search_but_not_the_validation():
    study = run_study(table_of(planted(100, 500, shift=0, share=0.5)), plan(budget=100, max_features=10))
    assert study.selection.winner.search_score > 0.65
    assert study.validation.selected.low < 0.5 < study.validation.selected.high
    assert not study.validation.selected_beats_chance


def test_threads_change_nothing_and_global_randomness_is_untouched():
    state = np.random.get_state()[1].tolist()  # noqa: NPY002
    one, three = (run_study(table_of(planted(1200)), plan(budget=120, jobs=jobs)) for jobs in (1, 3))
    assert np.array_equal(one.selection.masks, three.selection.masks)
    assert (one.selection.winner.search_score, one.validation) == (
        three.selection.winner.search_score,
        three.validation,
    )
    assert np.random.get_state()[1].tolist() == state  # noqa: NPY002


def test_nested_searches_share_the_time_limit():
    allowed = set()

    class Clock:
        @hookimpl
        def fsframe_observe(self, search):
            allowed.add(round(search.allowance.deadline - search.started))

    run_study(table_of(planted(100)), plan(seconds=6000, budget=4), [Plugin("clock", Clock())])
    assert allowed == {1000}


def test_the_paper_preset_ends_in_seven_subsets_of_k_voting_forests():
    table = table_of(planted(500, 20, share=0.2))
    study = run_study(
        table, plan(preset="paper", budget=None, params={"search.generations": 2}, validate="none")
    )
    assert study.selection.evaluations == 2 * (20 + 37)
    assert len(np.unique(study.model.ensemble.masks, axis=0)) == 7
    votes = 7 * 4 * (as_estimator(study.model).spamicity(planted(2000, 20, seed=1)) + 1) / 2
    assert set(votes.round(6)) == set(range(7 * 4 + 1))


@pytest.mark.parametrize(
    ("over_all", "over_random", "phrases"),
    [
        ((0.1, 0.05, 0.15), (0.2, 0.1, 0.3), ["better than keeping all", "0.050 or more", "beats random"]),
        ((0, -0.002, 0.002), (0.2, 0.1, 0.3), ["does as well as", "0.002 at most"]),
        ((-0.002, -0.007, 0.003), (0.2, 0.1, 0.3), ["columns: for", "about as well", "0.007 at most"]),
        ((0, -0.05, 0.05), (0.001, -0.02, 0.04), ["more rows", "loss of 0.050", "selection did not help"]),
        ((0, -0.05, 0.05), (0.03, -0.02, 0.08), ["lead of 0.030 could be luck"]),
        ((-0.1, -0.15, -0.05), (0.2, 0.1, 0.3), ["only if", "worse than keeping all", "0.150 at most"]),
    ],
)
def test_the_verdict_claims_no_more_than_the_intervals(over_all, over_random, phrases):
    score, gains = Estimate(0.8, 0.7, 0.9), (Estimate(*over_all), Estimate(*over_random))
    validation = Validation("holdout", 100, [3], score, score, score, None, {}, *gains, 1, 0.6, True, True)
    words = verdict(validation, Counts(3, 10), "churned", "roc_auc")
    assert all(phrase in words for phrase in phrases)
    assert all(part in words.partition(". ")[0] for part in ("Use these 3 of 10", "churned", "roc_auc 0.800"))


@pytest.mark.parametrize(
    ("auc", "all_beat_chance", "phrase"),
    [(0.5, True, "keep all features"), (0.5, False, "Nothing was found"), (0.95, False, "Too few")],
)
def test_a_selection_that_could_be_chance_is_no_finding(auc, all_beat_chance, phrase):
    score = Estimate(auc, 0.4, 1)
    validation = Validation(
        "holdout", 100, [3], *[score] * 3, None, {}, score, score, 1, 2 * auc - 1, False, all_beat_chance
    )
    assert phrase in verdict(validation, Counts(3, 10), "churned", "roc_auc")


@pytest.mark.parametrize("job", [fsframe.run_search, fsframe.compare, fsframe.tune])
def test_a_finished_search_frees_its_tables_without_a_collection(job, monkeypatch, tmp_path):
    searched, most_alive, start = weakref.WeakSet(), [], Scorer.__init__

    def counted(self, data, *rest):
        start(self, data, *rest)
        searched.add(data)
        most_alive.append(len(searched))

    monkeypatch.setattr(Scorer, "__init__", counted)
    options = {"compare": {"repeats": 5, "algo": "aco"}, "tune": {"trials": 2}}.get(job.__name__, {})
    gc.disable()
    try:
        job(planted(120, 8), budget=30, out=tmp_path / "run", progress=False, **options)
    finally:
        gc.enable()
    assert len(most_alive) >= 5
    assert max(most_alive) <= 2
