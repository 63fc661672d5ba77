"""Choose how many features to keep, from a curve of score against size that has no selection bias."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fsframe import Array, Masks, Search, diversity

KEPT_SHARE, COARSE_SHARE = 0.75, 0.67  # From one size to the next.
MANY, KEPT_SHARE_OF_MANY = 100, 0.5
ONE_BY_ONE = 12  # From this size down, every feature matters.
DOUBLING_ERROR_SHARE = 0.5
DOUBLING_RANGE = (0.0003, 0.004)
MANY_ROWS = 20_000  # With more, smaller gains are real, so the highest price falls.
RISK = 6.0  # Standard errors at stake in a lone feature on which the folds disagree.
PAST_PEAK, SLOW_PAST_PEAK = 4, 2  # Standard errors below the peak, where the curve ends.


class Step(NamedTuple):
    """A point of the curve."""

    size: int
    held: Masks  # Each fold's features.
    score: float
    resampled: Array  # Bootstrapped scores. All steps share the resamples.

    def error_against(self, other: "Step") -> float:
        """The standard error of the difference between their scores."""
        return float((self.resampled - other.resampled).std())


def score_step(search: Search, held: Masks) -> Step | None:
    """None once the budget or the time has ended, or if the evaluator gives no number."""
    evaluations = search.evaluate([held], resample=True)
    if not evaluations or np.isnan(evaluations[0].score):
        return None
    return Step(int(held[0].sum()), held, evaluations[0].score, evaluations[0].resampled)


def falling_sizes(smallest: int, most_steps: int, start: int, needed: int, is_coarse: bool) -> list[int]:
    """From `start` to the fewest features by way of `needed`, in larger steps when few are allowed."""
    sizes = [start]
    while (size := sizes[-1]) > smallest:
        share = KEPT_SHARE_OF_MANY if size > MANY else COARSE_SHARE if is_coarse else KEPT_SHARE
        following = (
            size
            if size <= ONE_BY_ONE and not is_coarse
            else max(round(size * share), 0 if is_coarse else ONE_BY_ONE)
        )
        sizes.append(max(needed if size > needed else smallest, min(size - 1, following)))
    picks = np.linspace(0, len(sizes) - 1, min(most_steps, len(sizes))).round().astype(int)
    if (stop := sizes.index(needed)) and len(picks) > 1:
        picks[1 + np.abs(picks[1:] - stop).argmin()] = stop
    return [sizes[pick] for pick in picks]


def doubling_price(steps: Sequence[Step], search: Search) -> float:
    """Each doubling of the size must raise the score by `clip((1 - best) / 2, 0.0003, 0.004)`.

    With a best AUC of 0.996, that is 0.002: 16 features must score 0.004 above 4.
    """
    shortfall = (search.perfect_score - max(step.score for step in steps)) / search.unit
    highest = DOUBLING_RANGE[1] * min(1, MANY_ROWS / search.data.n_rows) ** 0.25
    return search.unit * float(np.clip(DOUBLING_ERROR_SHARE * shortfall, DOUBLING_RANGE[0], highest))


def is_past_peak(steps: Sequence[Step], search: Search) -> bool:
    """Whether the last step is so far below the best, after the price, that smaller sizes cannot win."""
    price = doubling_price(steps, search)
    merits = [step.score - price * np.log2(step.size) for step in steps]
    error = steps[-1].error_against(steps[int(np.argmax(merits))])
    return bool(max(merits) - merits[-1] > (SLOW_PAST_PEAK if search.is_slow else PAST_PEAK) * error > 0)


def best_size(steps: Sequence[Step], price: float, unit: float) -> int:
    """The size of the highest merit, from steps of falling size."""
    steps = steps[::-1]  # So that a tie goes to the smaller.
    sizes = np.array([step.size for step in steps])
    doubts = np.array([diversity(step.held) for step in steps])
    resampled = np.column_stack([step.resampled for step in steps])
    # Where the folds disagree, a few features are more likely the wrong ones than many are.
    risk = RISK * resampled[:, np.argmax([step.score for step in steps])].std() * doubts / sizes
    # The curve of few rows is jagged, and its peak is luck. The mean of many resamples' peaks is steady.
    peaks = sizes[((resampled - price * np.log2(sizes) - risk) / unit).round(12).argmax(axis=1)]
    return int(sizes[np.abs(np.log(sizes) - np.log(peaks).mean()).argmin()])
