"""Feature selection with pluggable metaheuristics. These names are the whole public interface."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fsframe.api import compare as compare
    from fsframe.api import explain as explain
    from fsframe.api import predict_file as predict_file
    from fsframe.api import read_data as read_data
    from fsframe.api import report as report
    from fsframe.api import resume_search as resume_search
    from fsframe.api import run_search as run_search
    from fsframe.api import take as take
    from fsframe.api import transform_file as transform_file
    from fsframe.api import tune as tune
    from fsframe.arrays import Array as Array
    from fsframe.arrays import Mask as Mask
    from fsframe.arrays import Masks as Masks
    from fsframe.arrays import Matrix as Matrix
    from fsframe.commands.runner import Interrupted as Interrupted
    from fsframe.data.chi_squared import filter_scores as filter_scores
    from fsframe.data.dataset import Dataset as Dataset
    from fsframe.data.frames import with_text_names as with_text_names
    from fsframe.data.normal_scores import normal_scores as normal_scores
    from fsframe.data.schema import Schema as Schema
    from fsframe.data.slicing import cells_at as cells_at
    from fsframe.data.slicing import column_blocks as column_blocks
    from fsframe.data.sparse import as_columns as as_columns
    from fsframe.errors import DataWarning as DataWarning
    from fsframe.errors import InputError as InputError
    from fsframe.errors import PluginError as PluginError
    from fsframe.errors import flag as flag
    from fsframe.estimator import load_model as load_model
    from fsframe.evaluation.folds import Fold as Fold
    from fsframe.evaluation.folds import make_holdout as make_holdout
    from fsframe.evaluation.parallel.threads import Workers as Workers
    from fsframe.evaluation.protocol import AllFolds as AllFolds
    from fsframe.evaluation.protocol import Evaluator as Evaluator
    from fsframe.evaluation.protocol import FoldPredictor as FoldPredictor
    from fsframe.evaluation.protocol import Model as Model
    from fsframe.evaluation.protocol import Prediction as Prediction
    from fsframe.evaluation.protocol import Sampler as Sampler
    from fsframe.evaluation.protocol import Score as Score
    from fsframe.evaluation.suppress_output import quietly as quietly
    from fsframe.hookspecs import hookimpl as hookimpl
    from fsframe.params import configure as configure
    from fsframe.params import param as param
    from fsframe.reports.terminal import summary as summary
    from fsframe.search.guide import Guide as Guide
    from fsframe.search.population import Population as Population
    from fsframe.search.population import diversity as diversity
    from fsframe.search.state import Search as Search
    from fsframe.selector import FeatureSearch as FeatureSearch
    from fsframe.studies.score import score_subsets as score_subsets

# Imported on first use, so that `fsframe --help` loads no numerical library.
_HOMES = {
    "AllFolds": "evaluation.protocol",
    "Array": "arrays",
    "DataWarning": "errors",
    "Dataset": "data.dataset",
    "Evaluator": "evaluation.protocol",
    "FeatureSearch": "selector",
    "Fold": "evaluation.folds",
    "FoldPredictor": "evaluation.protocol",
    "Guide": "search.guide",
    "InputError": "errors",
    "Interrupted": "commands.runner",
    "Mask": "arrays",
    "Masks": "arrays",
    "Matrix": "arrays",
    "Model": "evaluation.protocol",
    "PluginError": "errors",
    "Population": "search.population",
    "Prediction": "evaluation.protocol",
    "Sampler": "evaluation.protocol",
    "Schema": "data.schema",
    "Score": "evaluation.protocol",
    "Search": "search.state",
    "Workers": "evaluation.parallel.threads",
    "as_columns": "data.sparse",
    "cells_at": "data.slicing",
    "column_blocks": "data.slicing",
    "compare": "api",
    "configure": "params",
    "diversity": "search.population",
    "explain": "api",
    "filter_scores": "data.chi_squared",
    "flag": "errors",
    "hookimpl": "hookspecs",
    "load_model": "estimator",
    "make_holdout": "evaluation.folds",
    "normal_scores": "data.normal_scores",
    "param": "params",
    "predict_file": "api",
    "quietly": "evaluation.suppress_output",
    "read_data": "api",
    "report": "api",
    "resume_search": "api",
    "run_search": "api",
    "score_subsets": "studies.score",
    "summary": "reports.terminal",
    "take": "api",
    "transform_file": "api",
    "tune": "api",
    "with_text_names": "data.frames",
}

if not TYPE_CHECKING:
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> Any:
        if name == "testing":
            return import_module("fsframe.testing")
        if name not in _HOMES:
            raise AttributeError(f"module 'fsframe' has no attribute {name!r}")
        return getattr(import_module(f"fsframe.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
