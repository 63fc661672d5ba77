"""A clean CSV file, beside `pandas.read_csv`, in processes of their own: the median of five turns.

Memory is the peak above that of the imports alone, as a multiple of the resulting array's size.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

from harness import print_table, run_measured

SHAPES = [(110_000, 50), (1_100_000, 50), (110_000, 500)]
SCRIPT = """
import time, pandas
from pathlib import Path
from fsframe.data.sources import read_table
from fsframe.data.table import Roles
start = time.perf_counter()
{}
print(time.perf_counter() - start)
"""


def write(path, n_rows, n_columns):
    rng = np.random.default_rng(0)
    cells = np.char.mod("%.6f", rng.random(10_000)).astype("S8")
    with path.open("wb") as file:
        file.write(",".join([*(f"x{n}" for n in range(n_columns)), "label\n"]).encode())
        for _ in range(n_rows // 10_000):
            rows = np.char.add(rng.choice(cells, (10_000, n_columns)), b",").view(f"S{9 * n_columns}").ravel()
            file.write(b"".join(np.char.add(rows, rng.choice([b"ham\n", b"spam\n"], len(rows)))))


def measure(statement, folder):
    output, _, peak = run_measured([sys.executable, "-c", SCRIPT.format(statement)], folder)
    return float(output), peak


if __name__ == "__main__":
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        bare = measure("", folder)[1]
        for n_rows, n_columns in SHAPES:
            write(path := Path(folder, "a.csv"), n_rows, n_columns)
            statements = "read_table(Path('a.csv'), Roles())", "pandas.read_csv('a.csv')"
            turns = [[measure(each, folder) for each in statements] for _ in range(5)]
            (ours, peak), (theirs, _) = np.median(turns, axis=0)
            memory = (peak - bare) / (n_rows * n_columns * 8 / 1e6)
            size = f"{n_rows:,} × {n_columns}, {path.stat().st_size / 1e6:.0f} MB"
            rows.append([size, f"{ours:.1f}", f"{ours / theirs:.2f}×", f"{memory:.1f}×"])
    print_table(["File", "Seconds", "Of pandas' time", "Memory"], rows)
