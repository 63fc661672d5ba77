"""scikit-learn's and imbalanced-learn's own suites, and ours for evaluators."""

import numpy as np
import pytest
from imblearn.utils.estimator_checks import parametrize_with_checks as with_sampler_checks
from sklearn.utils.estimator_checks import parametrize_with_checks

from fsframe import Workers, load_model
from fsframe.testing import check_evaluator
from fsframe_plugins import estimators
from fsframe_plugins.evaluators.forest.evaluator import Forest
from fsframe_plugins.evaluators.nbsvm.evaluator import Nbsvm
from fsframe_plugins.evaluators.svm.evaluator import Svm
from support import planted, table_of

UNEQUAL = (
    "Random draws, scaling and tolerances tell a row of weight 2 from two rows, as in scikit-learn's own."
)
EXPECTED = {f"check_sample_weight_equivalence_on_{kind}_data": UNEQUAL for kind in ("dense", "sparse")}


def made(name):
    model = getattr(estimators, name)()
    small = {"trees": 10, "random_state": 0}
    return model.set_params(**{key: small[key] for key in small if key in model.get_params()})


@parametrize_with_checks(list(map(made, estimators.__all__)), expected_failed_checks=lambda _: EXPECTED)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@with_sampler_checks([made(name) for name in estimators.__all__ if name.endswith("Sampler")])
def test_imbalanced_learn_checks(estimator, check):
    check(estimator)


class OnlyRegression(Forest):
    tasks = ("regression",)


@pytest.mark.parametrize(
    ("evaluator", "params"),
    [
        ("rf", {}),
        (OnlyRegression, {}),
        ("svm", {}),
        ("svm", {"kernel": "linear"}),
        ("svm", {"feedback": True}),
        ("nbsvm", {}),
        ("nbsvm", {"refine": "pca_sgd"}),
    ],
)
def test_conformance(evaluator, params):
    check_evaluator(evaluator, params)


@pytest.mark.parametrize("evaluator", ["rf", "svm", "nbsvm"])
def test_a_run_stores_a_model_that_predicts(cli, csv, evaluator):
    run = cli("search", csv(planted()), "--evaluator", evaluator, "--budget", 30, "--json").json["run_dir"]
    fresh = planted(seed=1)
    assert np.mean(load_model(run).predict(fresh) == fresh["label"]) > 0.75


@pytest.mark.parametrize("evaluator", [Svm(), Svm(feedback=True), Nbsvm()])
def test_an_array_cut_short_is_refused(evaluator):
    arrays = evaluator.fit(table_of(planted(100, 4)).data, 0, Workers(1)).to_arrays()
    for name in arrays.keys() - {"gamma", "support", "losses"}:
        with pytest.raises(ValueError, match="do not fit together"):
            evaluator.restore(arrays | {name: arrays[name][..., :-1]}, 4, 2)
