"""Qiu, Shen, Wang and Wang: density clustering, undersampling by it for NBSVM, and PCA-SGD."""

import warnings

import numpy as np
from sklearn.cluster import KMeans, SpectralClustering
from sklearn.datasets import make_circles
from sklearn.metrics.cluster import adjusted_rand_score, contingency_matrix
from sklearn.preprocessing import minmax_scale

from common import columns, score, show, timed, words
from fsframe_plugins.estimators import NSDC, NBSVMClassifier

warnings.filterwarnings("ignore", "Graph is not fully connected")  # Nor are two circles.

sets = {"Two circles": make_circles(1000, noise=0.05, factor=0.5, random_state=100)}
sets |= {name: columns(name) for name in ("iris", "wine", "glass")}
rows = []
for name, (X, y) in sets.items():
    k = len(set(y))
    rows.append([name])
    for model in (
        NSDC(),
        KMeans(k, random_state=0),
        SpectralClustering(k, affinity="nearest_neighbors", random_state=0),
    ):
        clusters, seconds = timed(model.fit_predict, minmax_scale(X))
        purity = contingency_matrix(y, clusters).max(axis=0).sum() / len(y)
        rows[-1].append(f"{purity:.2f} / {adjusted_rand_score(y, clusters):.2f} / {1000 * seconds:.0f}")
show(["Purity / ARI / ms", "NSDC", "k-means", "Spectral"], rows)

samplers, params = (
    [None, "random", "kmeans", "nsdc"],
    {"text.stop_words": "english", "text.weighting": "tfidf"},
)
sets = {name: words(name, params) for name in ("sms", "lingspam")} | {"spambase": columns("spambase")}
rows = []
for name, (X, y) in sets.items():
    rows.append([name])
    for sampler in samplers:
        scores = (score(X, y, metric, evaluator="nbsvm", sampler=sampler) for metric in ("accuracy", "auc"))
        rows[-1].append(" / ".join(f"{each:.3f}" for each in scores))
show(["Accuracy / AUC", *map(str, samplers)], rows)

(X, y), rows = words("subj"), []
for method in ("none", "pca_sgd", "minibatch", "sgd", "batch"):
    losses = NBSVMClassifier(refine=method, random_state=0).fit(X, y).loss_curve_
    curve = [f"{losses[0]:.3f} to {losses[-1]:.3f}", np.sum(np.diff(losses) > 0)] if len(losses) else ["", ""]
    rows.append(
        [method, *curve, f"{score(X, y, 'accuracy', evaluator='nbsvm', params={'nbsvm.refine': method}):.3f}"]
    )
show(["Refinement", "Loss", "Epochs in which it rose", "Accuracy"], rows)
