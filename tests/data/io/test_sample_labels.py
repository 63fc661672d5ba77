"""A matrix with features in rows, and its labels in another file."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fsframe
from support import planted

SAMPLES = planted(40, 25, shift=3, share=0.5).set_axis([f"{n}-A" for n in range(40)])
MATRIX, LABELS = SAMPLES.drop(columns="label").T, SAMPLES["label"]
SHUFFLED = LABELS.sample(frac=1, random_state=0)
MATRICES = {
    "named corner": lambda: MATRIX.to_csv("m.txt", index_label="gene"),
    "from R": lambda: MATRIX.rename(columns=lambda name: f"X{name.replace('-', '.')}").to_csv(
        "m.txt", sep="\t", index_label=False
    ),
    "gct": lambda: Path("m.txt").write_text(
        "#1.2\n25\t40\n"
        + pd.concat([pd.Series("a gene", MATRIX.index, name="Description"), MATRIX], axis=1).to_csv(
            sep="\t", index_label="Name"
        )
    ),
    "gct without descriptions": lambda: MATRIX.assign(Description="NA").to_csv("m.txt", index_label="Name"),
    "samples in rows": lambda: MATRIX.T.to_csv("m.txt"),
}
LABEL_FILES = {
    "by name": lambda: SHUFFLED.to_frame().assign(stage=1).to_csv("y.csv", index_label="sample"),
    "by name, with no header": lambda: SHUFFLED.to_csv("y.csv", header=False),
    "by order": lambda: LABELS.to_csv("y.csv", index=False),
    "by order, with no header": lambda: LABELS.to_csv("y.csv", index=False, header=False),
    "on one line": lambda: Path("y.csv").write_text(" ".join(LABELS)),
    "cls": lambda: Path("y.csv").write_text(f"40 2 1\n# ham spam\n{' '.join(LABELS)}\n"),
}


@pytest.mark.parametrize("labels", LABEL_FILES)
@pytest.mark.parametrize("matrix", MATRICES)
def test_every_layout_gives_the_same_samples(cli, matrix, labels):
    MATRICES[matrix]()
    LABEL_FILES[labels]()
    data = fsframe.read_data("m.txt", labels="y.csv")
    assert data.schema.names == tuple(MATRIX.index)
    assert np.array_equal(data.values, MATRIX.T)
    assert [data.classes[label] for label in data.labels] == LABELS.tolist()


@pytest.mark.parametrize("corner", ["gene", ""])
@pytest.mark.parametrize("genes", [list(MATRIX.index), list(range(1, 26))])
def test_numbered_samples_above_counts_are_matched_by_name(cli, genes, corner):
    rng = np.random.default_rng(0)
    counts = pd.DataFrame(rng.integers(60, size=(25, 40)), genes, rng.permutation(40) + 11)
    counts.to_csv("m.csv", index_label=corner)
    LABELS.set_axis(counts.columns).sort_index().to_csv("y.csv", index_label="sample")
    data = fsframe.read_data("m.csv", labels="y.csv")
    assert data.schema.names == tuple(map(str, genes))
    assert np.array_equal(data.values, counts.T)
    assert [data.classes[label] for label in data.labels] == LABELS.tolist()


@pytest.mark.parametrize(
    ("content", "first"),
    [("40 2 1\n# sick well\n" + "1 2 " * 20, "sick"), ("lung cancer\nnormal tissue\n" * 20, "lung cancer")],
)
def test_labels_may_count_from_one_or_have_several_words(cli, content, first):
    MATRIX.to_csv("m.csv")
    Path("y.txt").write_text(content)
    data = fsframe.read_data("m.csv", labels="y.txt")
    assert data.classes[data.labels[0]] == first


def test_a_run_tests_predicts_and_resumes(cli):
    MATRIX.iloc[:, :30].to_csv("m.csv")
    MATRIX.iloc[:, 30:].to_csv("new.csv")
    SHUFFLED.to_csv("y.csv")
    found = cli(
        "search", "m.csv", "--labels=y.csv", "--test=new.csv", "--budget=20", "--out=run", "--json"
    ).json
    assert found["validation"]["selected"] > 0.9
    assert fsframe.predict_file("run", "new.csv")["sample"].tolist() == list(MATRIX.columns[30:])
    assert cli("resume", "run", "--json").json["selected"] == found["selected"]
    assert "overwrite" in cli("predict", "run", "new.csv", "--out=y.csv").err


def test_the_target_may_be_a_row_of_the_matrix(cli):
    SAMPLES.T.to_csv("m.csv")
    assert np.array_equal(fsframe.read_data("m.csv", target="label").values, MATRIX.T)


@pytest.mark.parametrize(
    ("labels", "message"),
    [(LABELS[2:], "no label for 0-A, 1-A"), (LABELS.rename("s{}".format), "names the samples")],
)
def test_labels_that_do_not_fit_are_refused(cli, labels, message):
    MATRIX.to_csv("m.csv")
    labels.to_csv("y.csv")
    assert message in cli("score", "m.csv", "--labels=y.csv").err
