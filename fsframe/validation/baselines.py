"""Fit a search's choice and its baselines on the search's rows, and predict the rows that it never saw."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from fsframe.arrays import Array, Mask, Masks
from fsframe.config.plan import FitSettings
from fsframe.data.dataset import Dataset
from fsframe.evaluation.parallel.threads import Workers
from fsframe.evaluation.scorer import Scorer
from fsframe.model.decisions import DecisionRule, Predicted, needs_own_rule
from fsframe.model.ensemble import predict_unseen
from fsframe.search.cache import EvaluationCache
from fsframe.search.selection import Selection, Subset
from fsframe.validation.forward import ForwardPrediction, predict_forward, worth_checking
from fsframe.validation.splits import Splits

RANDOM_SUBSETS = 10
SMALLER_SIZES = (1, 2, 3, *(digit * 10**power for power in range(6) for digit in (5, 10, 20)))


class Outputs(NamedTuple):
    """The predictions of the selection, or of one baseline, for unseen rows."""

    scores: Array  # The evaluator's own.
    predicted: Predicted  # As its stored model would give them.

    @classmethod
    def joined(cls, entries: Sequence[Self]) -> "Outputs":
        scores, predicted = zip(*entries, strict=True)
        outputs, decisions, widths = zip(*predicted, strict=True)
        decided = None if any(each is None for each in decisions) else np.concatenate(decisions)
        width = np.repeat(widths, list(map(len, outputs)))
        return Outputs(np.concatenate(scores), Predicted(np.concatenate(outputs), decided, width))

    def made_from(self, masks: Masks) -> "Outputs":
        return Outputs(self.scores, self.predicted._replace(width=int(masks.any(axis=0).sum())))


class SearchPredictions(NamedTuple):
    """The predictions of one search's selection and of all its baselines."""

    winner: Subset
    entries: dict[str, Outputs]
    forward: dict[str, list[tuple[ForwardPrediction, Outputs]]]  # The winner's, by date column.
    chosen_dates: list[str]


def quick_rule(
    scorer: Scorer, winner: Mask, fitting: FitSettings, cache: EvaluationCache
) -> DecisionRule | None:
    """A decision rule from the winner's cross-validation, if the metric hardly depends on the rule."""
    if not scorer.data.classes or needs_own_rule(fitting.metric, scorer.data):
        return None

    def predict() -> Array:
        outputs = scorer.measurement(winner).outputs
        return np.zeros(0) if outputs is None else outputs

    scores = cache.outputs("outputs", winner[np.newaxis], predict)
    return DecisionRule.learn(scores, scorer.tested, fitting) if len(scores) else None


@dataclass(frozen=True, eq=False)
class BaselinePredictor:
    """Predicts one search's unseen rows, with its selection and with each baseline."""

    splits: Splits
    search: int
    seen: Dataset
    unseen: Dataset
    fitting: FitSettings
    workers: Workers
    cache: EvaluationCache

    def predict_baselines(self, found: Selection, shared_rule: DecisionRule | None) -> SearchPredictions:
        """Fit and predict them all. `shared_rule` serves each, unless the metric needs it to have its own."""
        needs_rule = needs_own_rule(self.fitting.metric, self.seen)
        if self.splits.method == "test" and self.seen.classes and not needs_rule:
            shared_rule = self._cross_fit(found.masks)  # The final model needs the very same.
        contenders, known = self._contenders(found), dict[bytes, tuple[Outputs, DecisionRule | None]]()
        for masks in contenders.values():
            if masks.tobytes() not in known:
                rule = self._cross_fit(masks) if needs_rule else shared_rule
                scores = self._predict("validation", masks, self.seen, self.unseen)
                known[masks.tobytes()] = self._entry(scores, rule).made_from(masks), rule
        entries = {name: known[masks.tobytes()][0] for name, masks in contenders.items()}
        winner = contenders["selected"]
        forward = self._forward(winner, known[winner.tobytes()][1])
        chosen = [name for name in forward if winner[0, self.seen.schema.names.index(name)]]
        return SearchPredictions(found.winner, entries, forward, chosen)

    def _contenders(self, found: Selection) -> dict[str, Masks]:
        masks, limits = found.masks, found.limits
        rng = np.random.default_rng([self.fitting.seed, 2, self.search])
        random = limits.features.to_columns(_random_subsets(limits.required, found.winner.size, rng))
        contenders = {"selected": masks[:1], "all": np.ones_like(masks[:1])}
        contenders |= {f"random {number}": mask[np.newaxis] for number, mask in enumerate(random)}
        smaller = {size: found.best_within(size) for size in SMALLER_SIZES}
        contenders |= {f"within {size}": each.columns[np.newaxis] for size, each in smaller.items() if each}
        if len(masks) > 1:
            contenders["ensemble"] = masks
        leaks = set(self.splits.table.leaks)
        if leaks and (others := np.array([[name not in leaks for name in self.seen.schema.names]])).any():
            contenders["without leaks"] = others
        return contenders

    def _forward(
        self, winner: Masks, rule: DecisionRule | None
    ) -> dict[str, list[tuple[ForwardPrediction, Outputs]]]:
        dates, forward = self.splits.dates, {}
        for name in worth_checking(dates, self.seen, winner[0]):

            def predict(period: int, past: Dataset, future: Dataset, name: str = name) -> Array:
                return self._predict(f"forward {period} {name}", winner, past, future)

            if predictions := predict_forward(name, dates[name], self.seen, self.unseen, predict):
                forward[name] = [
                    (each, self._entry(each.scores, rule).made_from(winner)) for each in predictions
                ]
        return forward

    def _predict(self, kind: str, masks: Masks, train: Dataset, test: Dataset) -> Array:
        predict = partial(
            predict_unseen, self.fitting.evaluator, train, test, masks, self.fitting.seed, self.workers
        )
        return self.cache.outputs(kind, masks, predict)

    def _cross_fit(self, masks: Masks) -> DecisionRule:
        view = self.splits.views[self.search]
        kind = "calibration" if view.rows is None else "validation calibration"
        return DecisionRule.cross_fit(
            self.fitting, self.seen, view.folds, masks, self.workers, self.cache, kind
        )

    def _entry(self, scores: Array, rule: DecisionRule | None) -> Outputs:
        if rule is None:
            return Outputs(scores, Predicted(scores))
        if self.fitting.metric.reads_order and scores.shape[1] == 2:
            # Calibration keeps two classes' order, and raw scores compare better between folds.
            return Outputs(scores, Predicted(scores, rule.decide(scores)))
        return Outputs(scores, rule.apply(scores))


def _random_subsets(required: Mask, size: int, rng: np.random.Generator) -> Masks:
    """Random subsets of that size. They hold the required features, or they would be too easy to beat."""
    masks = np.zeros((RANDOM_SUBSETS, len(required)), bool)
    for mask in masks:
        mask[np.argpartition(rng.random(len(mask)) - required, size - 1)[:size]] = True
    return masks
