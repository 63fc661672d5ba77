"""Scoring a subset: folds, metrics, evaluators and threads."""
