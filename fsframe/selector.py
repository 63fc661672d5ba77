"""`FeatureSearch`: a search as a scikit-learn feature selector."""

import warnings
from collections.abc import Mapping, Sequence
from copy import copy, deepcopy
from inspect import ismodule
from numbers import Integral
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, issparse
from sklearn.base import BaseEstimator, clone
from sklearn.compose import ColumnTransformer
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils._set_output import _get_output_config
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from fsframe.arrays import Mask
from fsframe.commands.runner import Display, Interrupted, Outcome
from fsframe.commands.search import Reader, earlier_result, resume_search, start_search
from fsframe.data.frames import has_names, with_text_names
from fsframe.data.sources import table_from_arrays
from fsframe.data.table import Roles, Table
from fsframe.data.target import SURELY_CLASSES
from fsframe.errors import CONSTRUCTOR_NAMES, ESTIMATOR_NAMES, python_names, require_columns, warn_of
from fsframe.estimator import as_estimator
from fsframe.evaluation.folds import require_every_row
from fsframe.evaluation.targets import require_one_target
from fsframe.model.final import FinalModel
from fsframe.reports.results import describe_subset
from fsframe.reports.tables import explanation_frame
from fsframe.reports.terminal import summary
from fsframe.runs.files import SETTINGS_FILE
from fsframe.runs.folder import HISTORY_FILE, read_record
from fsframe.runs.model_files import read_model


class FeatureSearch(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """Select the columns that a metaheuristic search finds best for a cross-validated model.

    Parameters
    ----------
    algo : str
        The search strategy.
    evaluator : str or estimator
        The model that scores subsets: "rf_us", "rf", "svm", "nbsvm", or any scikit-learn estimator.
        "auto" is "rf_us" for classes, and "rf" for regression.
    sampler : str, imbalanced-learn sampler or None
    budget : int or None
        Evaluations. None stops when the search no longer gains.
    time : float, str or None
        A limit on all searching, in seconds or as in "5m".
    min_features, max_features : int or None
    tolerance : float or None
        Select the smallest subset that scores within this of the best.
    include, exclude : names of columns, or positions where no column has that number as its name
    feature_groups : dict or None
        From a name to columns that are chosen or dropped together.
    cv : int, splitter, or pairs of row numbers
    scoring : str, scorer or None
        By default "roc_auc", or "r2" for regression.
    task : "auto", "classification" or "regression"
    positive : the class to find. By default 1, True or "yes", or else the rarer of two.
    validate : "none", "auto", "holdout" or "nested"
        Also score the search on rows that it never sees. Under a hold-out, it selects on the other rows.
    guide : "auto", "none" or None
    preset : str or None
    params : dict or None
        The plugins' parameters, as in {"clonal.elite": 7}.
    plugins : files, modules or names
    out : path or None
        Store the run in this folder.
    resume : bool
        If `out` holds a run, go on with it. A larger `budget` extends it.
    scheduler : a Dask client, a scheduler's address, or None
    verbose : bool
        Show progress.
    n_jobs : int or None
        -1 is all cores. The result does not depend on it.
    random_state : int, RandomState or None

    Attributes
    ----------
    support_ : a boolean for each column of X
    feature_importances_ : each column's share of what the score loses when it is shuffled
    model_ : the final model, as a fitted estimator with `predict` and calibrated `predict_proba`
    n_evaluations_ : spent by the search that chose the columns
    history_, front_, best_subsets_ : data frames by generation, by size and by rank. Their scores are the
        search's own, which are too high to quote as performance.
    validation_ : the scores on unseen rows, or None
    result_ : all that `fsframe search --json` gives
    """

    __metadata_request__fit: ClassVar[dict[str, None]] = {"sample_weight": None, "order": None}

    def __init__(
        self,
        algo: str = "clonal",
        evaluator: Any = "auto",
        *,
        sampler: Any = None,
        budget: int | None = None,
        time: float | str | None = None,
        min_features: int | None = None,
        max_features: int | None = None,
        tolerance: float | None = None,
        include: Sequence[str | int] = (),
        exclude: Sequence[str | int] = (),
        feature_groups: Mapping[str, Sequence[str | int]] | None = None,
        cv: Any = 5,
        scoring: Any = None,
        task: str = "auto",
        positive: object = None,
        validate: str = "none",
        guide: str | None = None,
        preset: str | None = None,
        params: Mapping[str, object] | None = None,
        plugins: Sequence[object] = (),
        out: str | Path | None = None,
        resume: bool = False,
        scheduler: Any = None,
        verbose: bool = False,
        n_jobs: int | None = -1,
        random_state: Any = 0,
    ) -> None:
        self.algo = algo
        self.evaluator = evaluator
        self.sampler = sampler
        self.budget = budget
        self.time = time
        self.min_features = min_features
        self.max_features = max_features
        self.tolerance = tolerance
        self.include = include
        self.exclude = exclude
        self.feature_groups = feature_groups
        self.cv = cv
        self.scoring = scoring
        self.task = task
        self.positive = positive
        self.validate = validate
        self.guide = guide
        self.preset = preset
        self.params = params
        self.plugins = plugins
        self.out = out
        self.resume = resume
        self.scheduler = scheduler
        self.verbose = verbose
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None, **params: Any) -> Self:
        """Search on these rows. `params` are `sample_weight`, and `order`: times by which splits run forward.

        On Ctrl-C the attributes hold the best so far, and the interrupt is raised again.
        """
        for name in [name for name in vars(self) if name.endswith("_") and not name.startswith("_")]:
            delattr(self, name)  # A fit that fails must not leave the last one's columns under new names.
        self._has_text_names = has_names(X) and all(isinstance(name, str) for name in X.columns)
        X, options, read = self._inputs(X, y, groups, params)
        goes_on = self.resume and self.out is not None and (Path(self.out) / SETTINGS_FILE).exists()
        if goes_on and self.random_state is None:
            options["seed"] = read_record(Path(str(self.out)))["options"]["seed"]
        self._seed = options["seed"]
        try:
            with python_names(**ESTIMATOR_NAMES):
                if goes_on:
                    if (stored := earlier_result(Path(str(self.out)), options, read)) is not None:
                        self._keep_stored(stored, X)
                        return self
                    outcome = resume_search(Path(str(self.out)), options, Display(self.verbose), read)
                else:
                    outcome = start_search(options, Display(self.verbose), read)
        except Interrupted as stop:
            if stop.outcome is not None:
                self._keep(stop.outcome, X)
            raise
        self._keep(outcome, X)
        warn_of(outcome.result["warnings"])
        return self

    def transform(self, X: Any) -> Any:
        """The chosen columns. Those of a data frame are found by name, and it needs no others."""
        check_is_fitted(self)
        if not has_names(X) or not self._has_names:
            return super().transform(X)
        given = {str(name): name for name in X.columns}
        require_columns(self.result_["selected"], given, "X")
        chosen = [given[name] for name in self.result_["selected"]]
        is_array = _get_output_config("transform", self)["dense"] == "default"
        return X[chosen].to_numpy() if is_array else X[chosen]

    def explain(
        self,
        X: Any,
        y: Any,
        groups: Any = None,
        *,
        fdr: float = 0.1,
        resamples: int | None = None,
        **params: Any,
    ) -> pd.DataFrame:
        """As `fsframe.explain`, given again all that `fit` got."""
        from fsframe.commands.explain import explain_choice, explain_run  # Slow to import.

        check_is_fitted(self)
        _, options, read = self._inputs(X, y, groups, params, reset=False)
        options |= {"seed": self._seed, "fdr": fdr, "resamples": resamples}
        with python_names(**ESTIMATOR_NAMES):
            if self.out is None:
                result = explain_choice(self.result_["selected"], options, Display(self.verbose), read)
            else:
                result = explain_run(Path(self.result_["run_dir"]), options, Display(self.verbose), read)
        return explanation_frame(result)

    def to_sklearn(self) -> ColumnTransformer:
        """A fitted transformer that keeps the chosen columns, and unpickles with scikit-learn alone."""
        check_is_fitted(self)
        steps = [("selected", "passthrough", self.get_support(indices=True).tolist())]
        transformer = ColumnTransformer(steps, sparse_threshold=1.0, verbose_feature_names_out=False)
        # It learns nothing but the width, the names and whether to stay sparse.
        row = np.zeros((1, self.n_features_in_))
        if self._has_text_names:  # scikit-learn reads any other names as positions.
            return transformer.fit(pd.DataFrame(row, columns=self.feature_names_in_))
        return transformer.fit(csr_array(row) if self._is_sparse else row)

    def summary(self) -> str:
        """What `fsframe search` would print."""
        check_is_fitted(self)
        return summary(self.result_)

    def _inputs(
        self, X: Any, y: Any, groups: Any, params: dict[str, Any], reset: bool = True
    ) -> tuple[Any, dict[str, Any], Reader]:
        """The checked X, the search's options, and a function that reads the data."""
        sample_weight, order = params.pop("sample_weight", None), params.pop("order", None)
        if params:
            raise TypeError(f"got an unexpected keyword argument {next(iter(params))!r}")
        require_one_target(y)
        if not hasattr(y, "to_list"):
            y = validate_data(self, y=y) if reset else column_or_1d(y)
        options = self._options(X, y)
        X = self._checked(with_text_names(X), reset)

        def read(roles: Roles) -> Table:
            table = table_from_arrays(
                X,
                y,
                roles.positive,
                sample_weight,
                groups,
                roles.task,
                roles.suited_task,
                order,
                roles.exclude,
                roles.include,
                sets_aside=True,
            )
            require_every_row(table.data, X.shape[0], self.cv)
            return table

        return X, options, read

    def _checked(self, X: Any, reset: bool) -> Any:
        if has_names(X) and 0 not in X.shape:  # Kept as it is, for its categorical columns.
            return validate_data(self, X, reset=reset, skip_check_array=True)
        finite = issparse(X) or "allow-nan"
        return validate_data(
            self, X, reset=reset, accept_sparse=["csr", "csc"], ensure_all_finite=finite, ensure_min_samples=2
        )

    def _options(self, X: Any, y: Any) -> dict[str, Any]:
        def name_of(item: Any) -> Any:
            if not isinstance(item, Integral):
                return item
            return str(item) if has_names(X) and item in list(X.columns) else _names(X)[int(item)]

        def named(items: Any) -> list[str]:
            return list(map(name_of, [items] if isinstance(items, str | Integral) else items))

        own, flags = self.get_params(deep=False), {name: flag for flag, name in CONSTRUCTOR_NAMES.items()}
        options = {flags.get(name, name): own[name] for name in own.keys() - {"resume", "verbose"}}
        if not isinstance(self.random_state, Integral):
            options["seed"] = int(check_random_state(self.random_state).randint(2**31 - 1))
        return options | {
            "include": named(self.include),
            "exclude": named(self.exclude),
            "feature_groups": {name: named(each) for name, each in (self.feature_groups or {}).items()},
            "folds": self._folds(y),
            "jobs": self.n_jobs or 1,
        }

    def _folds(self, y: Any) -> Any:
        """The folds to use: fewer than `cv`, with a warning, if a class has too few rows."""
        if not isinstance(self.cv, Integral) or self.task == "regression":
            return 5 if self.cv is None else self.cv
        counts = pd.Series(np.asarray(y).ravel()).value_counts()
        if len(counts) < 2 or not 2 <= counts.iloc[1] < int(self.cv) or len(counts) > SURELY_CLASSES:
            return self.cv
        warnings.warn(
            f"A class has only {counts.iloc[1]} rows, so there are only as many folds.", stacklevel=5
        )
        return int(counts.iloc[1])

    def _keep(self, outcome: Outcome, X: Any) -> None:
        study, result = outcome
        leaders = [describe_subset(study.selection.limits.features, each) for each in study.selection.leaders]
        self._set_attributes(X, result, study.model, pd.DataFrame(study.selection.history), leaders)

    def _keep_stored(self, result: dict[str, Any], X: Any) -> None:
        """Set the attributes from a run that an earlier release finished, without replaying it."""
        folder = Path(result["run_dir"])
        model = read_model(folder, self.plugins) if result["model_stored"] else None
        self._set_attributes(X, result, model, pd.read_csv(folder / HISTORY_FILE), [result["fittest"]])

    def _set_attributes(
        self,
        X: Any,
        result: dict[str, Any],
        model: FinalModel | None,
        history: pd.DataFrame,
        leaders: list[dict[str, Any]],
    ) -> None:
        columns, self._has_names, self._is_sparse = pd.Index(_names(X)), has_names(X), issparse(X)
        self.result_, self.model_ = result, model and as_estimator(model)
        self.support_ = columns.isin(result["selected"])
        self.n_evaluations_, self.validation_ = result["evaluations"], result["validation"]
        self.history_, self.front_ = history, pd.DataFrame(result["front"])
        self.best_subsets_ = pd.DataFrame(leaders)
        if result["importances"] is not None:
            shares = pd.Series(result["importances"])
            self.feature_importances_ = shares.reindex(columns, fill_value=0.0).to_numpy()

    def _get_support_mask(self) -> Mask:
        check_is_fitted(self)
        return self.support_

    def __sklearn_clone__(self) -> Self:
        """As usual, but modules and a Dask client cannot be copied, so the clone shares them."""
        plain = copy(self)
        plain.evaluator, plain.plugins, plain.scheduler = None, (), None
        twin = BaseEstimator.__sklearn_clone__(plain)
        listed = self.plugins if isinstance(self.plugins, Sequence) else [self.plugins]
        twin.plugins = deepcopy(self.plugins, {id(each): each for each in listed if ismodule(each)})
        twin.scheduler = self.scheduler
        try:
            twin.evaluator = clone(self.evaluator, safe=False)
        except RuntimeError:  # As for CatBoost with a list among its parameters.
            twin.evaluator = deepcopy(self.evaluator)
        return twin

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "support_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _names(X: Any) -> list[str]:
    return list(map(str, X.columns if has_names(X) else range(np.shape(X)[1])))
