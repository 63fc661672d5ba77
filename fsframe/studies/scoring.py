"""Cross-validate subsets that the user chose."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from fsframe.arrays import Array, Masks
from fsframe.data.dataset import Dataset
from fsframe.data.sources import table_from_arrays
from fsframe.errors import InputError
from fsframe.evaluation.checked import CheckedEvaluator
from fsframe.evaluation.folds import resolve_folds
from fsframe.evaluation.metrics import metric_name
from fsframe.evaluation.scorer import Scorer
from fsframe.evaluation.workers import Workers
from fsframe.registry.catalogue import Catalogue
from fsframe.studies.lineup import new_evaluator, split_params
from fsframe.studies.settings import checked_seed


@dataclass(frozen=True)
class Scoring:
    evaluator: CheckedEvaluator
    metric: str
    seed: int

    @classmethod
    def resolve(
        cls, evaluator: str, params: Mapping[str, object], plugins: Iterable[object], metric: str, seed: int
    ) -> Self:
        catalogue = Catalogue(plugins)
        catalogue.find("evaluator", evaluator)
        plugin = new_evaluator(catalogue, evaluator, split_params(params, [evaluator])[evaluator])
        return cls(plugin, metric_name(metric), checked_seed(seed))

    def score(self, data: Dataset, masks: Masks, cv: Any, jobs: int | None) -> Array:
        if not masks.any(axis=1).all():
            raise InputError(f"subset {masks.any(axis=1).argmin()} is empty. Give it at least one column.")
        folds = resolve_folds(data, cv, self.seed)
        with Workers(jobs) as workers:
            scorer = Scorer(data, folds, self.evaluator, self.metric, self.seed, workers)
            return np.array([measurement.score for measurement in scorer.measure(masks)])


def score_subsets(
    X: Any,
    y: Any,
    subsets: Any,
    *,
    evaluator: str = "rf_us",
    params: Mapping[str, object] | None = None,
    plugins: Iterable[object] = (),
    cv: Any = 5,
    scoring: str | None = None,
    positive: object = None,
    sample_weight: Any = None,
    groups: Any = None,
    n_jobs: int | None = -1,
    random_state: int | None = 0,
) -> Array:
    """One cross-validated score per boolean row of `subsets`, with the data prepared once.

    `X` is an array or a data frame. `cv` is a number of stratified folds, a scikit-learn splitter,
    or pairs of row numbers. `scoring` names a metric, by default "roc_auc". The positive class is
    the rarer one unless `positive` names it.

    A score is a fair estimate only if the subset was chosen without these rows.
    """
    seed = int(np.random.default_rng().integers(2**32)) if random_state is None else random_state
    job = Scoring.resolve(evaluator, params or {}, plugins, scoring or "roc_auc", seed)
    data = table_from_arrays(X, y, positive, sample_weight, groups).data
    if data.n_rows < len(X) and not isinstance(cv, int | np.integer):
        raise InputError(
            "rows of weight 0 are dropped, which would shift cv's row numbers. Remove them first."
        )
    return job.score(data, _as_masks(subsets, data.n_features), cv, n_jobs)


def _as_masks(subsets: Any, n_features: int) -> Masks:
    masks = np.atleast_2d(subsets)
    if masks.ndim != 2 or masks.shape[1] != n_features or not np.isin(masks, (0, 1)).all():
        raise InputError(f"subsets must be rows of {n_features} booleans, one for each column of X.")
    return masks.astype(bool)
