"""Default searches on awkward shapes of simulated data, from file to report, and `predict` on the same file.

Arguments such as `wide --algo=aco --evaluator=svm` name the shapes, and options to try one at a time.
"""

import sys
import tempfile

from harness import print_table, run_fsframe
from simulated import SHAPES


def measure(path, option, folder):
    result, seconds, megabytes = run_fsframe(folder, "search", path, option)
    predicting = run_fsframe(folder, "predict", result["run_dir"], path, "--out=out.csv")[1]
    scores = (f"{result['validation'][key]:.3f}" for key in ("selected", "all_features"))
    counts = result["total_evaluations"], result["size"]
    return [f"{seconds:.0f}", f"{megabytes:.0f}", *counts, *scores, f"{predicting:.1f}"]


if __name__ == "__main__":
    options = [each for each in sys.argv if each.startswith("--")] or [
        "--evaluator=rf_us",
        "--evaluator=nbsvm",
    ]
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for name in [each for each in SHAPES if each in sys.argv] or SHAPES:
            file = SHAPES[name].write(scratch)
            rows += [[name, option.partition("=")[2], *measure(file, option, scratch)] for option in options]
    print_table(
        ["Shape", "With", "Seconds", "Peak MB", "Evaluations", "Columns", "AUC", "All features", "Predict"],
        rows,
    )
