"""`nbsvm` beside the same model on scikit-learn's LinearSVC, on one thread.

Both score the same subsets on the same folds. Our time is a whole `score_subsets` call. The peer's is its
counting, fitting and predicting, on rows that were binarised and split in advance.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array
from sklearn.datasets import load_svmlight_file
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold
from threadpoolctl import threadpool_limits

import fsframe
from harness import data_path, load, load_text, print_table, timed

sys.path.append(str(Path(__file__).parents[1]))
from references import nbsvm_weights

SUBSETS = 20


def score_with_peer(X, y, subsets, folds):
    presence = csr_array(X != 0, dtype=float)
    presence.indices, presence.indptr = presence.indices.astype(np.int32), presence.indptr.astype(np.int32)
    scores, seconds = [], 0.0
    for subset in subsets:
        margins, columns = np.zeros(len(y)), presence[:, np.flatnonzero(subset).astype(np.int32)]
        for train, test in folds:
            weights, taken = timed(nbsvm_weights, columns[train], y[train] == 1)
            margins[test], more = timed(columns[test].dot, weights)
            seconds += taken + more
        scores.append(roc_auc_score(y, margins))
    return np.array(scores), seconds


def compare(name, X, y, share):
    subsets = np.random.default_rng(0).random((SUBSETS, X.shape[1])) < share
    folds = list(StratifiedKFold(5, shuffle=True, random_state=0).split(X, y))
    ours, seconds = timed(
        fsframe.score_subsets, X, y, subsets, evaluator="nbsvm", cv=folds, positive=1, n_jobs=1
    )
    theirs, slow = score_with_peer(X, y, subsets, folds)
    figures = (f"{each:.4f}" for each in (ours.mean(), theirs.mean(), abs(ours - theirs).max()))
    return [name, f"{share:.0%}", f"{1000 * seconds / SUBSETS:.1f}", f"{slow / seconds:.1f}×", *figures]


def main():
    X, labels = load_svmlight_file(data_path("formats/pcmac.libsvm"))
    pcmac = "pcmac", X, (labels == labels.max()).astype(int)
    spambase, is_spam = load("spambase")
    compare(*pcmac, 0.1)  # Compile and load everything first.
    rows = [compare(*pcmac, share) for share in (0.5, 1.0, 0.05)]
    rows += [compare(name, *load_text(name), 0.5) for name in ("sms", "subj", "lingspam")]
    rows.append(compare("spambase's 54 counts", spambase[:, :54], is_spam, 0.5))
    print_table(["Set", "Columns", "ms a subset", "vs LinearSVC", "AUC", "LinearSVC", "Largest gap"], rows)


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        main()
