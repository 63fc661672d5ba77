"""A clean CSV file, beside `pandas.read_csv`, in processes of their own: the median of five turns.

Memory is the peak above that of the imports alone, as a multiple of the resulting array's size.
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.io.arff import loadarff
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

import fsframe
from harness import print_table, run_measured, run_parts, timed
from simulated import Shape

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


def large(folder):
    rows, bare = [], measure("", folder)[1]
    for n_rows, n_columns in SHAPES:
        write(path := Path(folder, "a.csv"), n_rows, n_columns)
        statements = "read_table(Path('a.csv'), Roles())", "pandas.read_csv('a.csv')"
        turns = [[measure(each, folder) for each in statements] for _ in range(5)]
        (ours, peak), (theirs, _) = np.median(turns, axis=0)
        memory = (peak - bare) / (n_rows * n_columns * 8 / 1e6)
        size = f"{n_rows:,} × {n_columns}, {path.stat().st_size / 1e6:.0f} MB"
        rows.append([size, f"{ours:.1f}", f"{ours / theirs:.2f}×", f"{memory:.1f}×"])
    print_table(["File", "Seconds", "Of pandas' time", "Memory"], rows)


def write_arff(frame, path):
    header = "".join(f"@attribute {name} numeric\n" for name in frame)
    path.write_text(f"@relation table\n{header}@data\n{frame.to_csv(index=False, header=False)}")


FORMATS = {  # How to write each, and the library's own reader.
    "csv": (lambda frame, path: frame.to_csv(path, index=False), pd.read_csv),
    "csv.gz": (lambda frame, path: frame.to_csv(path, index=False), pd.read_csv),
    "parquet": (pd.DataFrame.to_parquet, pd.read_parquet),
    "xlsx": (
        lambda frame, path: frame.to_excel(path, index=False),
        partial(pd.read_excel, engine="calamine"),
    ),
    "arff": (write_arff, loadarff),
    "jsonl": (
        lambda frame, path: frame.to_json(path, orient="records", lines=True),
        partial(pd.read_json, lines=True),
    ),
    "libsvm": (
        lambda frame, path: dump_svmlight_file(frame.iloc[:, :-1], frame["label"], str(path)),
        load_svmlight_file,
    ),
}


def formats(folder):
    """A million cells in each format, in this process: the best of three turns."""
    rows = []
    for shape in (Shape(20_000, 50), Shape(200, 5_000)):
        frame = pd.read_csv(shape.write(folder))
        rows.append([f"{shape.n_rows:,} × {shape.n_columns:,}"])
        for ending, (save, peer) in FORMATS.items():
            save(frame, path := folder / f"a.{ending}")
            ours, theirs = (min(timed(read, path)[1] for _ in range(3)) for read in (fsframe.read_data, peer))
            rows[-1].append(f"{ours:.2f} ({ours / theirs:.1f}×)")
    print_table(["Table", *FORMATS], rows)


if __name__ == "__main__":
    run_parts(large, formats)
