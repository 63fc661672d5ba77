"""Cross-validate subsets that the user chose."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from fsframe.arrays import Array, Masks
from fsframe.data.learning import weighted
from fsframe.data.sources import require_every_row, table_from_arrays
from fsframe.data.table import Table
from fsframe.data.words import Wording
from fsframe.errors import InputError
from fsframe.evaluation.folds import resolve_folds
from fsframe.evaluation.scorer import Scorer
from fsframe.evaluation.workers import Workers
from fsframe.params import configure
from fsframe.registry.catalogue import Catalogue
from fsframe.studies.choices import Choices
from fsframe.studies.lineup import split_params
from fsframe.studies.settings import checked_seed
from fsframe.studies.yardstick import Yardstick


@dataclass(frozen=True)
class Scoring:
    yardstick: Yardstick
    seed: int
    wording: Wording

    @classmethod
    def resolve(
        cls,
        evaluator: object,
        sampler: object,
        metric: object,
        params: Mapping[str, object],
        plugins: Iterable[object],
        seed: int,
        reads_text: bool = False,
    ) -> Self:
        choices = Choices.of(Catalogue(plugins), evaluator, sampler)
        values = split_params(choices.renamed(params, []), [*choices.owners, *["text"] * reads_text])
        return cls(
            Yardstick.start(choices, values, metric),
            checked_seed(seed),
            configure(Wording, "text", values.get("text", {})),
        )

    def score(self, table: Table, masks: Masks, cv: Any, jobs: int | None) -> Array:
        self.yardstick.require_suited(table)
        if not masks.any(axis=1).all():
            raise InputError(f"subset {masks.any(axis=1).argmin()} is empty. Give it at least one column.")
        data, evaluator = weighted(table.data), self.yardstick.evaluator
        folds = resolve_folds(data, cv, self.seed)
        with Workers(jobs) as workers:
            scorer = Scorer(data, folds, evaluator, self.yardstick.metric_for(data), self.seed, workers)
            return np.fromiter(scorer.scores(masks), float)


def score_subsets(
    X: Any,
    y: Any,
    subsets: Any,
    *,
    evaluator: Any = "rf_us",
    sampler: Any = None,
    params: Mapping[str, object] | None = None,
    plugins: Iterable[object] = (),
    cv: Any = 5,
    scoring: Any = None,
    task: str = "auto",
    positive: object = None,
    sample_weight: Any = None,
    groups: Any = None,
    n_jobs: int | None = -1,
    random_state: int | None = 0,
) -> Array:
    """One cross-validated score per boolean row of `subsets`, with the data prepared once.

    `X` is an array, a sparse matrix or a data frame. `evaluator` is a name, or any scikit-learn estimator,
    and `sampler` a name or an imbalanced-learn sampler. `cv` is a number of stratified folds, a
    scikit-learn splitter, or pairs of row numbers. `scoring` is a metric's name or a scikit-learn scorer,
    by default "roc_auc", or "r2" for a quantity. The positive class is the rarer one unless `positive`
    names it.

    A score is a fair estimate only if the subset was chosen without these rows.
    """
    seed = int(np.random.default_rng().integers(2**32)) if random_state is None else random_state
    job = Scoring.resolve(evaluator, sampler, scoring, params or {}, plugins, seed)
    table = table_from_arrays(X, y, positive, sample_weight, groups, task, job.yardstick.suited_task)
    require_every_row(table, np.shape(X)[0], cv)
    return job.score(table, _as_masks(subsets, table.data.n_features), cv, n_jobs)


def _as_masks(subsets: Any, n_features: int) -> Masks:
    masks = np.atleast_2d(subsets)
    if masks.ndim != 2 or masks.shape[1] != n_features or not np.isin(masks, (0, 1)).all():
        raise InputError(f"subsets must be rows of {n_features} booleans, one for each column of X.")
    return masks.astype(bool)
