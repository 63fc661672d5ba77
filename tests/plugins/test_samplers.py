from collections import Counter

import numpy as np
import pytest
from scipy.sparse import csr_array, random_array
from sklearn.datasets import make_blobs, make_circles, make_classification, make_moons
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from fsframe import score_subsets
from fsframe_plugins.estimators import (
    NSDC,
    CentroidSampler,
    KMeansSampler,
    NSDCSampler,
    RandomSampler,
    SupportVectorSampler,
)
from fsframe_plugins.samplers.nsdc import nearest_neighbours
from support import planted

UNDERSAMPLERS = [RandomSampler, KMeansSampler, CentroidSampler, NSDCSampler]
NAMES = ["random", "kmeans", "centroid", "nsdc", "support_vectors"]


@pytest.mark.parametrize("sampler", UNDERSAMPLERS)
@pytest.mark.parametrize(
    ("sizes", "kept"),
    [([200, 10], [15, 10]), ([12, 10], [12, 10]), ([200, 100, 30, 2], [45, 45, 30, 2])],
)
def test_large_classes_are_cut_to_the_ratio(sampler, sizes, kept):
    X, y = make_blobs(sizes, random_state=0)
    model = sampler(ratio=1.5)
    assert np.bincount(model.fit_resample(X, y)[1]).tolist() == kept
    assert len(set(model.sample_indices_)) == sum(kept)


@pytest.mark.parametrize("sampler", UNDERSAMPLERS)
@pytest.mark.parametrize("X", [np.ones((60, 2)), np.arange(60)[:, np.newaxis] % 2, csr_array((60, 3))])
def test_rows_that_are_all_alike(sampler, X):
    assert np.bincount(sampler(ratio=1).fit_resample(X, np.arange(60) // 50)[1]).tolist() == [10, 10]


def test_centroid_keeps_the_rows_nearest_the_minority():
    X, y = np.append(np.arange(100.0), [69, 70, 71.5])[:, np.newaxis], [0] * 100 + [1] * 3
    assert CentroidSampler().fit_resample(X, y)[0].ravel()[:6].tolist() == [68, 69, 70, 71, 72, 73]


@pytest.mark.parametrize("sampler", [KMeansSampler(clusters=3, random_state=0), NSDCSampler()])
def test_each_cluster_gives_its_share_from_near_its_centre(sampler):
    centres = np.array([[0, 0], [30, 0], [0, 30], [30, 30]])
    X, blob = make_blobs([300, 200, 100, 60], centers=centres, random_state=0)
    sampler.fit_resample(X, blob == 3)
    kept = sampler.sample_indices_[blob[sampler.sample_indices_] < 3]
    assert Counter(blob[kept]) == pytest.approx({0: 30, 1: 20, 2: 10}, abs=1)
    assert np.linalg.norm(X - centres[blob], axis=1)[kept].mean() < 0.9  # Of all rows, it is 1.25.


@pytest.mark.parametrize("seed", range(20, 23))
@pytest.mark.parametrize(("n", "noise"), [(300, 0.03), (1000, 0.05), (3000, 0.06)])
def test_nsdc_separates_concentric_circles(n, noise, seed):
    X, y = make_circles(n, noise=noise, factor=0.5, random_state=seed)
    labels = NSDC().fit_predict(X)
    assert adjusted_rand_score(y[labels >= 0], labels[labels >= 0]) == 1
    assert np.mean(labels < 0) < 0.03


def test_nsdc_sets_outliers_aside_and_takes_a_threshold():
    X, y = make_moons(500, noise=0.04, random_state=0)
    X = np.vstack([X, [[9, 9]]])
    adaptive, low, high = (NSDC(threshold=each).fit_predict(X) for each in (None, 0.1, 0.55))
    assert adaptive[-1] == -1
    assert min(adjusted_rand_score(y, each[:-1]) for each in (adaptive, low)) > 0.95
    assert high.max() > 20


def test_sparse_neighbours_are_scikit_learns():
    points = random_array((700, 40), density=0.2, rng=0, format="csr")
    distances, numbers = NearestNeighbors(n_neighbors=7).fit(points).kneighbors()
    ours = nearest_neighbours(points, 7)
    assert ours[0] == pytest.approx(distances)
    assert np.array_equal(ours[1], numbers)


def test_support_vectors_alone_give_svc_its_model_again():
    X, y = make_classification(1200, 8, weights=[0.85], random_state=0)
    X, sampler = StandardScaler().fit_transform(X), SupportVectorSampler()
    rows, labels = sampler.fit_resample(X, y)
    reduced = SVC(gamma=sampler.gamma_, class_weight=sampler.class_weight_).fit(rows, labels)
    assert len(rows) < len(X) / 2
    assert reduced.decision_function(X) == pytest.approx(
        SVC(class_weight="balanced").fit(X, y).decision_function(X), abs=0.01
    )


@pytest.mark.parametrize("n_classes", [2, 3])
def test_reduction_keeps_the_full_fits_scaling_and_class_weights(n_classes):
    X, y = make_classification(
        900, 8, n_informative=5, n_classes=n_classes, weights=[0.7, 0.1, 0.2][:n_classes], random_state=0
    )
    options = {"evaluator": "svm", "params": {"svm.C": 3}, "scoring": "neg_log_loss"}
    full, reduced = (
        score_subsets(X, y, [True] * 8, sampler=each, **options) for each in (None, "support_vectors")
    )
    assert reduced == pytest.approx(full, abs=0.003)


@pytest.mark.parametrize("sampler", NAMES)
@pytest.mark.parametrize("evaluator", ["rf", "nbsvm", "svm", "sklearn.linear_model:LogisticRegression"])
def test_any_sampler_works_with_any_evaluator(cli, csv, sampler, evaluator):
    frame = planted(300, 4, share=0.15).assign(colour=np.resize(["red", "green", None], 300))
    frame.loc[::11, "x3"] = np.nan
    result = cli("score", csv(frame), "--evaluator", evaluator, "--sampler", sampler, "--json").json
    assert result["score"] > 0.7
