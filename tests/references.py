"""Plain versions of our models on scikit-learn's, for tests and benchmarks to compare against."""

import numpy as np
from sklearn.svm import LinearSVC


def nbsvm_weights(presence, is_positive, c=1.0, alpha=1.0, beta=0.25, **options):
    """What each term adds to the margin, as Wang and Manning describe it."""
    p, q = presence.T @ is_positive + alpha, presence.T @ ~is_positive + alpha
    ratios = np.log((p / p.sum()) / (q / q.sum())) * (p + q > 2 * alpha)
    scaled = presence.copy()
    scaled.data = ratios[scaled.indices]
    svm = LinearSVC(C=c, fit_intercept=False, random_state=0, **options).fit(scaled, is_positive)
    return ratios * ((1 - beta) * np.abs(svm.coef_).mean() + beta * svm.coef_[0])
