import gzip

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.datasets import dump_svmlight_file

import fsframe
from fsframe.data.sources import read_table
from fsframe.data.table import Roles
from support import planted

CLEAN = b"1 1:0.5 3:2\n-1 2:1\n1 1:1\n-1 2:4 3:1\n"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.libsvm", CLEAN),
        ("a9a", b"\xef\xbb\xbf" + CLEAN),
        ("a.SVM", CLEAN.replace(b"\n", b" \r\n")),
        ("a.svmlight", b"# A comment\n\n" + CLEAN.replace(b"\n1", b"\n+1").rstrip()),
        ("a.libsvm.gz", gzip.compress(CLEAN, mtime=0)),  # Every worker must see the same id.
    ],
)
def test_columns_are_named_by_their_indices(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    data = read_table(tmp_path / name, Roles()).data
    assert data.schema.names == ("1", "2", "3")
    assert data.values.toarray().tolist() == [[0.5, 0, 2], [0, 1, 0], [1, 0, 0], [0, 4, 1]]
    assert data.class_values[data.labels].tolist() == [1, -1, 1, -1]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "holds no values"),
        (b"a,b\n1,2\n", "in lines such as"),
        (CLEAN + b"1 2:nan\n", "row 5"),
        (CLEAN + b"1 900000000:1\n", "the limit is 5,000,000"),
    ],
)
def test_a_bad_file_is_refused(cli, tmp_path, content, message):
    (tmp_path / "a.libsvm").write_bytes(content)
    outcome = cli("score", "a.libsvm")
    assert (outcome.code, message in outcome.err) == (2, True)


@pytest.mark.parametrize("evaluator", ["nbsvm", "svm", "rf_us"])
def test_a_search_finds_what_it_does_in_the_same_table(cli, csv, evaluator):
    frame = planted(1200, 6)
    frame = (
        frame.drop(columns="label")
        .clip(0)
        .set_axis(list("123456"), axis=1)
        .assign(label=np.where(frame["label"] == "spam", 1, -1))
    )
    dump_svmlight_file(frame.iloc[:, :6], frame["label"], "a.libsvm", zero_based=False)
    options = "--evaluator", evaluator, "--budget", 20, "--target", "label", "--json"
    sparse, dense = (cli("search", path, *options).json for path in ("a.libsvm", csv(frame)))
    assert sparse["selected"] == dense["selected"]
    assert sparse["selected"][:3] == ["1", "2", "3"]
    assert sparse["validation"]["selected"] == pytest.approx(dense["validation"]["selected"], abs=0.001)


@pytest.mark.parametrize("evaluator", ["nbsvm", "svm", "rf_us"])
def test_predicting_keeps_the_rows_sparse(cli, monkeypatch, evaluator):
    frame = planted(300, 6)
    X, y = frame.drop(columns="label").clip(0).to_numpy(), frame["label"] == "spam"
    dump_svmlight_file(X, y, "a.libsvm", zero_based=False)
    cli("search", "a.libsvm", f"--evaluator={evaluator}", "--budget=9", "--min-features=3", "--out=run")
    monkeypatch.setattr("fsframe.data.sparse.MOST_DENSE_CELLS", 300)
    scored = fsframe.predict_file("run", "a.libsvm", keep=["2"])
    assert scored["probability"].tolist() == pytest.approx(fsframe.load_model("run").predict_proba(X)[:, 1])
    assert scored["2"].tolist() == pytest.approx(X[:, 1])
    assert "trained on" in scored.attrs["warnings"][0]


def test_new_rows_need_no_labels_and_an_ambiguous_matrix_is_refused(cli, tmp_path):
    frame = planted(300, 6)
    X = frame.drop(columns="label").clip(0).to_numpy()[:, ::-1]
    dump_svmlight_file(X, frame["label"] == "spam", "a.libsvm", zero_based=False)
    cli("search", "a.libsvm", "--budget=20", "--min-features=2", "--max-features=2", "--out=run")
    (tmp_path / "new.libsvm").write_text("4:3 5:3 6:3\n1:1\n")
    scored, model = fsframe.predict_file("run", "new.libsvm"), fsframe.load_model("run")
    expected = model.predict_proba(np.array([[0, 0, 0, 3, 3, 3], [1, 0, 0, 0, 0, 0]]))[:, 1]
    assert (scored["probability"].tolist(), scored.attrs["warnings"]) == (pytest.approx(expected), [])
    with pytest.raises(fsframe.InputError, match="n_features"):
        model.predict(csr_array(np.ones((1, 2))))


def test_query_ids_group_the_rows(tmp_path):
    (tmp_path / "a.txt").write_text("".join(f"{n % 2} qid:{n // 3} 1:{n} # qid:9\n" for n in range(9)))
    assert read_table(tmp_path / "a.txt", Roles()).data.groups.tolist() == [0, 0, 0, 1, 1, 1, 2, 2, 2]
    assert read_table(tmp_path / "a.txt", Roles(groups="none")).data.groups is None
