"""What ten times the rows or the columns does to the time and the peak memory of a whole search command.

Both are taken above those of the same command on 100 × 10, which stand for start-up.
"""

import tempfile

import numpy as np

from harness import print_table, run_fsframe
from simulated import SHAPES, Shape

CASES = [
    ("rf_us", Shape(20_000, 100)),
    ("rf_us", Shape(10_000, 20_000, is_sparse=True)),
    ("nbsvm", Shape(20_000, 100)),
    ("nbsvm", Shape(10_000, 20_000, is_sparse=True)),
    ("svm", Shape(2_000, 500)),
]


def cost(evaluator, shape, folder):
    options = f"--evaluator={evaluator}", "--budget=20", "--validate=holdout"
    return np.array(run_fsframe(folder, "search", shape.write(folder), *options)[1:])


if __name__ == "__main__":
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for evaluator, shape in CASES:
            bare = np.min([cost(evaluator, SHAPES["tiny"], scratch) for _ in range(2)], axis=0)
            base = np.min([cost(evaluator, shape, scratch) for _ in range(2)], axis=0) - bare
            larger = shape._replace(n_rows=10 * shape.n_rows), shape._replace(n_columns=10 * shape.n_columns)
            ratios = [(cost(evaluator, each, scratch) - bare) / base for each in larger]
            title = f"{'sparse, ' * shape.is_sparse}{shape.n_rows:,} × {shape.n_columns:,}"
            cells = (f"{time:.1f}× / {memory:.1f}×" for time, memory in ratios)
            rows.append([evaluator, title, f"{base[0]:.1f} / {base[1]:.0f}", *cells])
    print_table(["Evaluator", "From", "Seconds / MB", "Ten times the rows", "Ten times the columns"], rows)
