import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer

import fsframe
from fsframe.data.text.tokens import TextParams, count_terms
from support import ALGORITHMS, messages

QUICK = ("--text=text", "--budget=40", "--json")


@given(
    st.lists(st.lists(st.sampled_from(["a", "B", "cat", "é", "42"]), max_size=6), min_size=1),
    st.integers(1, 3),
)
def test_counts_are_those_of_scikit_learn(words, ngrams):
    documents = ["first", *map(" ".join, words)]
    theirs = CountVectorizer(token_pattern=r"\w+", ngram_range=(1, ngrams))
    expected = theirs.fit_transform(documents).toarray()
    values, terms, _ = count_terms(documents, TextParams(ngrams=ngrams))
    assert terms == list(theirs.get_feature_names_out())
    assert np.array_equal(values.toarray(), expected)


@pytest.mark.parametrize(
    ("text", "text_params", "expected"),
    [
        ("Don\u2019t  STOP_now!", {}, ["don't", "now", "stop"]),
        ("win $5!", {"punctuation": True}, ["!", "$", "5", "win"]),
        ("no. go", {"ngrams": 2}, [". go", "go", "no", "no ."]),
        ("the cat and a dog", {"stop_words": "english, Dog"}, ["cat"]),
        ("studies studying study", {"stem": "english"}, ["study"]),
        ("味道很好吃 ok", {"segment": True}, ["ok", "味道", "好吃", "很"]),
        ("हिन्दी भाषा", {}, ["भाषा", "हिन्दी"]),
    ],
)
def test_documents_become_readable_words(text, text_params, expected):
    assert count_terms([text], TextParams(**text_params)).spellings == expected


def test_tfidf_is_scikit_learns_idf_on_rows_of_length_one():
    frame = messages()
    data = fsframe.read_data(frame, text="text", params={"text.weighting": "tfidf"})
    counts = CountVectorizer(token_pattern=r"\w+").fit_transform(frame["text"])
    expected = (
        TfidfTransformer(use_idf=False).fit_transform(counts).toarray() * TfidfTransformer().fit(counts).idf_
    )
    assert np.allclose(data.values.toarray(), expected)
    assert np.allclose(data.schema.encode(frame).toarray(), expected)


@pytest.mark.parametrize("validate", ["holdout", "test"])
def test_unseen_rows_teach_no_word_and_no_idf(cli, csv, validate):
    from fsframe.evaluation.folds import make_holdout

    frame, results = messages(), []
    rows = make_holdout(fsframe.read_data(frame, text="text"), 0).test
    for extra in ("", " aardvark w3 w3 prize"):
        changed = frame.copy()
        changed.loc[rows, "text"] += extra
        options = [csv(changed), "--validate=holdout"]
        if validate == "test":
            options = [csv(changed.drop(rows)), "--test", csv(changed.loc[rows], "test.csv")]
        settings = "--evaluator=svm", "--set=text.weighting=tfidf"
        results.append(cli("search", *options, *QUICK, *settings).json)
    for key in ("selected", "search_score", "n_features"):
        assert results[0][key] == results[1][key]
    assert results[0]["validation"]["all_features"] != results[1]["validation"]["all_features"]


@pytest.mark.parametrize(
    "options",
    [
        ["--evaluator=rf_us"],
        ["--evaluator=nbsvm", "--set=text.stem=porter", "--set=text.ngrams=2"],
        ["--evaluator=svm", "--set=text.weighting=tfidf", "--sampler=kmeans"],
        ["--evaluator=sklearn.linear_model:LogisticRegression", "--jobs=1"],
    ],
)
def test_words_and_other_columns_are_chosen_together_and_predict_takes_raw_rows(cli, csv, options):
    def with_columns(frame):
        rng, is_spam = np.random.default_rng(len(frame)), frame["label"] == "spam"
        size = pd.Series(rng.normal(1.5 * is_spam)).mask(rng.random(len(frame)) < 0.1)
        return frame.assign(size=size, prize=np.where(rng.random(len(frame)) < 0.1 + 0.7 * is_spam, "a", "b"))

    data, new = csv(with_columns(messages())), csv(with_columns(messages(200, seed=1)), "new.csv")
    result = cli("search", data, *QUICK, "--validate=holdout", "--min-features=4", "--out=run", *options).json
    assert {"size", "prize", "text:prize"} <= set(result["selected"])
    assert cli("predict", "run", new, "--json").json["metrics"]["roc_auc"] > 0.93
    assert (
        cli("resume", "run", "--json", *(o for o in options if ":" in o)).json["selected"]
        == result["selected"]
    )


def test_a_model_takes_a_list_of_documents_and_transform_counts_the_words(cli, csv):
    result = cli("search", csv(messages()), *QUICK, "--max-features=2", "--out=run").json
    assert result["selected"] == ["prize", "winner"]
    assert result["validation"]["method"] == "nested"
    assert fsframe.load_model("run").predict(["A PRIZE, winner!", "", "new words"]).tolist() == [
        "spam",
        "ham",
        "ham",
    ]
    new = csv(pd.DataFrame({"text": ["prize prize", "winner"], "id": ["07", "08"]}), "new.csv")
    assert cli("transform", "run", new, "--keep=id").out == "id,prize,winner\n07,2,0\n08,0,1\n"
    assert cli("search", "--config=run/config.toml", "--json").json["selected"] == result["selected"]


@pytest.mark.parametrize("algo", ALGORITHMS)
def test_words_can_be_required_and_excluded(cli, csv, algo):
    options = "--include=w7", "--exclude=prize", "--evaluator=nbsvm", "--validate=none", f"--algo={algo}"
    selected = cli("search", csv(messages()), *QUICK, *options).json["selected"]
    assert {"w7", "winner"} <= set(selected)
    assert "prize" not in selected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "--text text"),
        (["--text=txet"], 'Did you mean "text"'),
        (["--text=text", "--exclude=prizes"], 'Did you mean "prize"'),
        (["--text=text", "--set=text.stem=englsh"], 'Did you mean "english"'),
        (["--text=text", "--set=text.min_documents=999"], "no term is in 999"),
        (["--set=text.ngrams=2"], "--text"),
        (["--merge-by=text"], "needs --text"),
    ],
)
def test_mistakes_name_the_way_out(cli, csv, options, message):
    outcome = cli("search", csv(messages()), *options)
    assert outcome.code == 2
    assert message in outcome.err


def test_chinese_without_the_extra_gives_the_install_command(cli, csv, monkeypatch):
    monkeypatch.setitem(sys.modules, "rjieba", None)
    assert "fsframe[chinese]" in cli("score", csv(messages().assign(text="味道很好")), "--text=text").err


def test_long_documents_with_lines_like_rows_are_read_whole(csv):
    frame = messages()
    frame.loc[0, "text"] = "a;b\n" * 70 + "w1 " * 100_000
    frame.loc[1, "text"] = "Hello\nDear, sir\nBye"
    data = fsframe.read_data(csv(frame), text="text")
    assert data.n_rows == len(frame)
    assert data.values[0, data.schema.names.index("w1")] == 100_000


def posts():
    """Generated, since no labelled log of tags is public: a user has up to five posts, in any order."""
    rows = [
        (f"u{user:03}", words[0], " ".join(words[1:]), user % 3, number, label)
        for user, (text, label) in enumerate(messages(150).to_numpy())
        for number, words in enumerate(np.array_split(text.split(), 1 + user % 5))
    ]
    return pd.DataFrame(rows, columns=["user", "tags", "resource", "plan", "post", "label"]).sample(
        frac=1, random_state=0
    )


def test_posts_merge_into_one_document_for_each_user(cli, csv):
    log, options = posts(), {"text": ["tags", "resource"], "merge_by": "user"}
    merged, whole = fsframe.read_data(log, **options), fsframe.read_data(messages(150), text="text")
    users = log["user"].drop_duplicates().str[1:].astype(int).to_numpy()
    assert merged.schema.names == ("plan", *whole.schema.names)
    assert np.array_equal(merged.values.toarray()[:, 1:], whole.values.toarray()[users])
    result = fsframe.run_search(csv(log), budget=30, out="run", progress=False, **options)
    assert result["n_rows"] == 150
    assert "differ between merged rows: post." in result["notes"][1]
    predicted = cli("predict", "run", "data.csv", "--json").json["rows"]
    assert predicted["user"] == log["user"].drop_duplicates().tolist()
    assert (np.array(predicted["prediction"]) == messages(150)["label"][users]).mean() > 0.85


def test_a_user_with_two_labels_is_an_error():
    log = pd.concat([posts(), posts()[:1].assign(label="other")])
    with pytest.raises(fsframe.InputError, match=f'"{log["user"].iloc[0]}" has .* must agree'):
        fsframe.read_data(log, text="tags", merge_by="user", exclude="resource")


@pytest.mark.parametrize(
    ("name", "ngrams", "published"), [("rt_s", 1, 0.781), ("mpqa", 2, 0.863), ("subj", 2, 0.932)]
)
def test_nbsvm_reproduces_wang_and_manning(cli, public_table, name, ngrams, published):
    path = Path(public_table(name)).parents[1] / f"text/{name}.csv.gz"
    options = "--evaluator=nbsvm", "--metric=accuracy", "--folds=10", f"--set=text.ngrams={ngrams}"
    assert cli("score", path, "--text=text", "--json", *options).json["score"] == pytest.approx(
        published, abs=0.01
    )


def test_new_test_documents_are_kept_whatever_their_values(cli, csv):
    train = messages().assign(age=[np.nan, 1, 2] * 100)
    train.loc[:1, "text"] = ""
    test = messages(90, seed=1).assign(age=[np.nan, 1, 2] * 30)
    test.loc[::3, "text"] = [f"unknown{n}" for n in range(30)]
    result = cli("search", csv(train), "--test", csv(test, "test.csv"), *QUICK).json
    assert (result["validation"]["n_rows"], result["notes"]) == (90, [])


def test_a_user_cannot_be_in_the_test_file_too(cli, csv):
    outcome = cli(
        "search", csv(posts()), "--test", csv(posts()[:50], "test.csv"), "--text=tags", "--merge-by=user"
    )
    assert "which has training rows too" in outcome.err


def test_a_folder_skips_what_word_processors_leave(tmp_path):
    for name in ("a/1.txt", "a/2.txt", "b/1.txt", "b/2.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(f"hello {name[0]}")
    (tmp_path / "a/~$letter.docx").write_bytes(b"\x05Alice \xff")
    (tmp_path / "a/letter.rtf").write_text(r"{\rtf1\ansi hello}")
    assert fsframe.read_data(tmp_path).schema.names == ("a", "b", "hello")
    (tmp_path / "b/1.txt").write_bytes("café".encode("cp1252"))
    with pytest.raises(fsframe.InputError, match=r"b, 1\.txt is not text"):
        fsframe.read_data(tmp_path)
