"""Tag spam: an SVM trained on its own support vectors, against one on all rows, at six training sizes."""

from sklearn.model_selection import train_test_split

from common import show, timed, words
from fsframe_plugins.estimators import SupportVectorSampler, SVMClassifier

SETTINGS = {"C": 1000, "gamma": 0.0001, "class_weight": None, "standardise": False}

rows = []
for name, shares in (("sms", (1 / 6, 2 / 6, 3 / 6, 4 / 6, 5 / 6, 1)), ("lingspam", (1,))):
    X, y = words(name, {"text.stem": "porter", "text.weighting": "tfidf"})
    train, test, known, truth = train_test_split(X, y, stratify=y, random_state=0)
    for size in (round(share * len(known)) for share in shares):
        whole = train[:size], known[:size]
        kept = SupportVectorSampler(**SETTINGS).fit_resample(*whole)
        (full, slow), (reduced, fast) = (
            timed(SVMClassifier(**SETTINGS).fit, *each) for each in (whole, kept)
        )
        accuracies = (f"{model.score(test, truth):.4f}" for model in (full, reduced))
        rows.append([name, f"{size:,}", f"{len(kept[1]) / size:.0%}", *accuracies, f"{fast / slow:.0%}"])
show(["Set", "Rows", "Kept", "Accuracy on all", "On those kept", "Time to retrain"], rows)
