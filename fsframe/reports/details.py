"""What a search's page shows beyond its result: curves, the confusion matrix and the documents."""

from collections import Counter
from itertools import compress

import numpy as np

from fsframe.arrays import Array
from fsframe.evaluation.targets import Targets
from fsframe.reports.results import Result
from fsframe.studies.search import Study

POINTS = 300
SCATTERED = 800
CURVED_CLASSES = 8
LISTED_DOCUMENTS = 2000  # Of a class.


def search_details(study: Study) -> Result:
    selection, names = study.selection, study.selection.limits.features.columns
    history = [each for each in selection.history if each.best_size]
    history = [history[number] for number in _thinned(len(history), POINTS)]
    chosen = list(compress(names, selection.winner.columns))
    by_folds = Counter(
        name
        for each in study.outer_selections
        for name in compress(each.limits.features.columns, each.winner.columns)
    )
    details = {
        "picks": dict(zip(chosen, selection.picks[selection.winner.columns].tolist(), strict=True)),
        "fold_picks": {name: by_folds[name] for name in chosen} if study.outer_selections else None,
        "history": [
            [each.evaluations, each.best_score, np.nan_to_num(each.mean_score, nan=each.best_score)]
            for each in history
        ],
    }
    if study.validation is None:
        return details
    tested, entries, classes = study.splits.tested, study.validation.entries, study.table.data.classes
    outputs, of_all = (entries[name].scores for name in ("selected", "all"))
    if not classes:
        rows = _thinned(len(outputs), SCATTERED)
        return details | {"predictions": [tested.labels[rows].tolist(), outputs[rows, 0].tolist()]}
    if len(classes) == 2:
        curves = {"Selected": _curve(tested, outputs, 1), "All features": _curve(tested, of_all, 1)}
    else:
        counts = np.bincount(tested.labels, minlength=len(classes))
        common = [label for label in np.argsort(-counts, kind="stable")[:CURVED_CLASSES] if counts[label]]
        curves = {classes[label]: _curve(tested, outputs, label) for label in sorted(common)}
    decisions = entries["selected"].predicted.decisions
    predicted = outputs.argmax(axis=1) if decisions is None else decisions
    cells, n = tested.labels * len(classes) + predicted, len(classes)
    confusion = np.bincount(cells, tested.weights, n * n).reshape(n, n)
    return details | {
        "curves": curves,
        "is_thresholded": decisions is not None,
        "confusion": confusion.tolist(),
        "documents": _documents(study, tested.labels, predicted),
    }


def _thinned(count: int, most: int) -> Array:
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def _curve(tested: Targets, outputs: Array, label: int) -> Result:
    """The ROC and precision-recall curves of one class against the rest."""
    levels, is_positive = np.unique(-outputs[:, label], return_inverse=True)[1], tested.labels == label
    hits = np.bincount(levels, tested.weights * is_positive).cumsum()
    alarms = np.bincount(levels, tested.weights * ~is_positive).cumsum()
    recall, fallout = hits / hits[-1], alarms / alarms[-1]
    kept = np.unique(np.searchsorted(recall + fallout, np.linspace(0, 2, POINTS)).clip(max=len(hits) - 1))
    rates = {"recall": recall, "fallout": fallout, "precision": hits / (hits + alarms)}
    return {name: each[kept].round(4).tolist() for name, each in rates.items()}


def _documents(study: Study, labels: Array, predicted: Array) -> list[Result] | None:
    """For each class, the unseen documents that have it or were given it, the mistakes first."""
    table, splits = study.table, study.splits
    if table.documents is None:
        return None
    documents = table.test_documents
    if documents is None:
        documents = table.documents.iloc[splits.tested_rows]
    cells = np.column_stack(
        [documents[["name", "size"]].to_numpy(object), labels.astype(object), predicted.astype(object)]
    )
    order = np.argsort(labels == predicted, kind="stable")
    members = (
        order[((labels == label) | (predicted == label))[order]] for label in range(len(table.data.classes))
    )
    return [{"count": len(rows), "rows": cells[rows[:LISTED_DOCUMENTS]].tolist()} for rows in members]
