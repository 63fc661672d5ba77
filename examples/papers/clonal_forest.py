"""Lu, Chen, Wu and Chang: clonal selection with an undersampled forest ensemble, against other forests."""

import numpy as np
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.model_selection import train_test_split

import fsframe
from common import IS_QUICK, SEEDS, columns, show
from fsframe_plugins.estimators import ForestClassifier, UndersampledForestClassifier

GENERATIONS = 1 if IS_QUICK else 10  # The paper runs 500.

X, labels = columns("sylva")
y, results = (labels == "1").to_numpy(int), {}
for seed in SEEDS:
    train, test, known, truth = train_test_split(X, y, test_size=0.3, stratify=y, random_state=seed)
    small = ForestClassifier(15, random_state=seed)
    models = {
        "Forest": ForestClassifier(150, random_state=seed),
        "Bagged forests": BaggingClassifier(small, 10, random_state=seed),
        "Boosted forests": AdaBoostClassifier(small, n_estimators=10, random_state=seed),
        "Undersampled ensemble": UndersampledForestClassifier(15, votes="hard", random_state=seed),
    }
    for model in models.values():
        model.fit(train, known)
    searches = {
        "With clonal selection, as published": {
            "preset": "paper",
            "params": {"search.generations": GENERATIONS},
        },
        "fsframe's defaults": {"budget": 40 if IS_QUICK else None},
    }
    for name, options in searches.items():
        models[name] = fsframe.FeatureSearch(random_state=seed, **options).fit(train, known).model_
    for name, model in models.items():
        scores = f1_score(truth, model.predict(test)), roc_auc_score(truth, model.predict_proba(test)[:, 1])
        results.setdefault(name, []).append([*scores, len(getattr(model, "columns", X.columns))])

rows = [[name, *map(format, np.mean(runs, axis=0), (".3f", ".4f", ".0f"))] for name, runs in results.items()]
show(["Model", "F1", "AUC", "Columns"], rows)
