"""The conformance suite for plugin authors. It needs no test framework, and works in any."""

from fsframe.testing.algorithms import check_algorithm
from fsframe.testing.evaluators import check_evaluator

__all__ = ["check_algorithm", "check_evaluator"]
