"""How well two threads scale, and how much of a search is not the evaluator's work."""

from dataclasses import replace

import numpy as np

import fsframe
from fsframe.config.plan import Plan, Settings
from fsframe.evaluation.checked_evaluator import CheckedEvaluator
from harness import half_subsets, load, print_table, search, timed

SUBSETS = {"sylva": 60, "spambase": 60, "madelon": 40, "musk": 300, "sonar": 600}
REPEATS = 3


class Stopwatch:
    """An evaluator that adds up the time spent inside another."""

    def __init__(self, evaluator):
        self.evaluator, self.seconds = evaluator, 0.0

    def prepare(self, *args):
        predict = self.run(self.evaluator.prepare, *args)
        return lambda *task: self.run(predict, *task)

    def run(self, function, *args):
        result, seconds = timed(function, *args)
        self.seconds += seconds
        return result


def speed_up(job):
    """One thread's time over two threads', each the best of a few runs taken in turn."""
    runs = [[timed(job, jobs) for jobs in (1, 2)] for _ in range(REPEATS)]
    assert all(np.array_equal(result, runs[0][0][0]) for pair in runs for result, _ in pair)
    one, two = np.min([[seconds for _, seconds in pair] for pair in runs], axis=0)
    return f"{one / two:.2f}×"


def measure(name, count):
    X, y = load(name)
    subsets = half_subsets(count, X.shape[1])
    plan = Plan.resolve(Settings(budget=300))
    scoring = speed_up(lambda jobs: fsframe.score_subsets(X, y, subsets, n_jobs=jobs))
    searching = speed_up(lambda jobs: search(X, y, plan, jobs).masks)

    watch = Stopwatch(plan.evaluator.plugin)
    scoring = replace(plan.scoring, evaluator=CheckedEvaluator("stopwatch", watch))
    _, total = timed(search, X, y, replace(plan, scoring=scoring))
    return [name, scoring, searching, f"{1 - watch.seconds / total:.1%}"]


if __name__ == "__main__":
    header = ["Set", "Two threads, scoring", "Two threads, a search", "Engine's share of a search"]
    print_table(header, [measure(name, count) for name, count in SUBSETS.items()])
