"""Models that name columns or wrap other models, against the same model set up by hand."""

import numpy as np
import pytest
from imblearn.pipeline import make_pipeline as make_sampling_pipeline
from imblearn.under_sampling import RandomUnderSampler
from scipy.sparse import csr_array
from sklearn import config_context
from sklearn.base import is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_selector
from sklearn.compose import make_column_transformer as by_column
from sklearn.decomposition import PCA
from sklearn.ensemble import StackingClassifier, VotingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from fsframe import FeatureSearch, InputError, Workers, score_subsets
from fsframe_plugins.adapters import AnyEstimator
from support import planted, table_of

FRAME = planted(300, 5, shift=0.8)
X, Y = FRAME.drop(columns="label"), (FRAME["label"] == "spam") * 1
AMOUNT, WEIGHTS = X["x0"] + X["x1"] ** 2, 1 + 20 * X["x1"].to_numpy() ** 4
TRAIN, TEST = np.arange(200), np.arange(200, 300)
SUBSET = ["x1", "x2", "x4"]
SQUARE = FunctionTransformer(np.square)


def ours(model, subset=SUBSET, rows=X, **options):
    y, mask = Y if is_classifier(model) else AMOUNT, X.columns.isin(subset)
    return score_subsets(rows, y, mask, evaluator=model, cv=[(TRAIN, TEST)], n_jobs=1, **options)[0]


def theirs(model, rows=X[SUBSET], keyword=None):
    options, weights = ({keyword: WEIGHTS[TRAIN]}, WEIGHTS[TEST]) if keyword else ({}, None)
    model.fit(rows.iloc[TRAIN], (Y if is_classifier(model) else AMOUNT)[TRAIN], **options)
    if is_classifier(model):
        return roc_auc_score(Y[TEST], model.predict_proba(rows.iloc[TEST])[:, 1], sample_weight=weights)
    return r2_score(AMOUNT[TEST], model.predict(rows.iloc[TEST]), sample_weight=weights)


def squaring(selection):
    return by_column((SQUARE, selection), remainder="passthrough")


@pytest.mark.parametrize(
    "steps",
    [
        [squaring(["x0", "x1"])],
        [squaring([0, -4])],
        [squaring(slice(0, 2))],
        [squaring(slice("x0", "x1"))],
        [squaring(np.arange(5) < 2)],
        [squaring(make_column_selector("x[01]"))],
        [SimpleImputer(), squaring([1])],
        [by_column((squaring([2]), ["x3", "x0", "x1"]), remainder="passthrough")],
        [by_column(("drop", [0]), remainder=squaring([0]))],
        [by_column(("passthrough", [3, 4]), remainder="passthrough"), squaring([3])],
        [make_union(by_column((SQUARE, [1])), by_column(("passthrough", [2, 4])), by_column((PCA(), [0])))],
    ],
)
def test_lists_of_columns_are_narrowed(steps):
    expected = theirs(LogisticRegression(), X[SUBSET].assign(x1=X["x1"] ** 2))
    assert ours(make_pipeline(*steps, LogisticRegression())) == pytest.approx(expected)


def test_positions_count_all_the_columns_in_any_container():
    model = make_pipeline(by_column(("passthrough", [1, 3])), LogisticRegression())
    expected = theirs(LogisticRegression(), X[["x1"]])
    assert [ours(model, rows=rows) for rows in (X.to_numpy(), csr_array(X))] == pytest.approx([expected] * 2)
    assert ours(model, ["x0"]) == 0.5
    search = FeatureSearch(evaluator=model, exclude=["x0"], budget=15, cv=2, max_features=1, n_jobs=1)
    assert search.fit(X, Y).result_["selected"] == ["x1"]


def test_members_are_narrowed_and_a_slip_is_named():
    def member(name):
        return name, make_pipeline(by_column(("passthrough", [name])), LogisticRegression())

    model = VotingClassifier([member("x0"), member("x1")], voting="soft")
    assert ours(model) == pytest.approx(theirs(LogisticRegression(), X[["x1"]]))
    with pytest.raises(InputError, match='names the column "x9"'):
        ours(member("x9")[1])


@pytest.mark.parametrize("last", [LogisticRegression(), DecisionTreeClassifier(max_depth=2)])
def test_importances_are_traced_to_the_input_columns(last):
    frame = FRAME.assign(x3=np.where(Y ^ (X.index % 20 == 0), "x4", "x0_x1"), x4=X["x4"].mask(X["x4"] > 1))

    def importances(*branches):
        model = make_pipeline(by_column(*branches), last)
        return AnyEstimator(model, {}).fit(table_of(frame).data, 0, Workers(1)).importances

    numbers = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler()), ["x4", "x1"]
    found = importances((OneHotEncoder(), ["x3"]), numbers)
    assert (found.argmax(), found[0], found[2]) == (3, 0, 0)
    assert importances((PCA(1), ["x0", "x1"]), numbers) is None


WRAPPERS = [
    lambda model: VotingClassifier([("only", model)], voting="soft"),
    lambda model: StackingClassifier([("only", model)], cv=2),
    lambda model: CalibratedClassifierCV(model, cv=2),
    lambda model: GridSearchCV(model, {}, cv=2, scoring="roc_auc"),
    lambda model: make_pipeline(VotingClassifier([("only", model)], voting="soft")),
]


@pytest.mark.parametrize("wrap", WRAPPERS)
def test_weights_reach_the_members_or_are_refused(wrap):
    plain = wrap(LogisticRegression())
    keyword = "votingclassifier__sample_weight" if hasattr(plain, "steps") else "sample_weight"
    expected = theirs(wrap(LogisticRegression()), keyword=keyword)
    piped = wrap(make_pipeline(StandardScaler(with_mean=False, with_std=False), LogisticRegression()))
    assert [ours(each, sample_weight=WEIGHTS) for each in (plain, piped)] == pytest.approx([expected] * 2)
    with pytest.raises(InputError, match="KNeighborsClassifier takes no sample_weight"):
        ours(wrap(KNeighborsClassifier()), sample_weight=WEIGHTS)


def test_weights_reach_a_transformed_target_but_not_past_a_sampler():
    expected = theirs(Ridge(), keyword="sample_weight")
    for inner in (Ridge(), make_pipeline(Ridge())):
        assert ours(TransformedTargetRegressor(inner), sample_weight=WEIGHTS) == pytest.approx(expected)
    with pytest.raises(InputError, match="RandomUnderSampler changes the rows"):
        ours(make_sampling_pipeline(RandomUnderSampler(), LogisticRegression()), sample_weight=WEIGHTS)


@config_context(enable_metadata_routing=True)
def test_metadata_routing_is_followed():
    def model(request):
        scaler = StandardScaler().set_fit_request(sample_weight=request)
        return make_pipeline(scaler, LogisticRegression(C=1e-4).set_fit_request(sample_weight=request))

    expected = theirs(model(True), keyword="sample_weight")
    assert [ours(model(each), sample_weight=WEIGHTS) for each in (True, "w")] == pytest.approx([expected] * 2)
    for request in (False, None):
        with pytest.raises(InputError, match="does not ask for weights"):
            ours(model(request), sample_weight=WEIGHTS)
