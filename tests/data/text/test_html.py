import tarfile
from pathlib import Path

import pytest

import fsframe
from fsframe.data.text.html import is_page, visible_text
from support import messages

HEADERS = b"HTTP/1.0 200 OK\r\nServer: NCSA/1.5\r\nContent-type: text/html"


@pytest.mark.parametrize(
    ("page", "text"),
    [
        (b"<title>Home</title><p>one<p>two<br>three<table><td>four", "Home one two three four"),
        (b"<p><b>F</b>irst <a href=x>link</a><!-- no --><img alt=no> &amp; caf&eacute;", "First link & café"),
        (b"<body><script>no</script><style>no</style>yes<p hidden>no<div style='display: none'>no", "yes"),
        (HEADERS + b"\r\n\r\nNote: bare text", "Note: bare text"),
        (b"Date: today\nServer: x\n<h1>No blank line</h1>", "No blank line"),
        (HEADERS + b"; charset=gbk\n\n<p>" + "中文".encode("gbk"), "中文"),
        (b'<meta charset="windows-1251"><p>' + "Привет".encode("cp1251"), "Привет"),
        (b"<html hidden><p>shown" + b"<font>x" * 50, "shown" + "x" * 50),
        (b"<p>bad \xe9 byte", "bad \ufffd byte"),
    ],
)
def test_a_page_is_reduced_to_its_visible_text(page, text):
    assert is_page(page, "")
    assert visible_text(page, None) == text


@pytest.mark.parametrize(
    "text",
    [
        b"From: a@b.c\nDate: today\nContent-Type: text/plain\n\nIs a <b and b> c?",
        b"Server: db01\nProblem: disk is full\n",
        b"<a.smith@example.com> wrote: x<y",
    ],
)
def test_plain_text_is_no_page(text):
    assert not is_page(text, "")


@pytest.fixture
def folder(tmp_path):
    for number, (text, label) in enumerate(messages(120).to_numpy()):
        path = tmp_path / "unpacked/mail" / label / f"part{number % 2}" / f"{number:03}"
        path.parent.mkdir(parents=True, exist_ok=True)
        page = f"<html><script>{label}</script><p>{text}"
        path.write_text([text, page, text][number % 3], ["utf-8", "utf-8", "utf-16"][number % 3])
    return tmp_path / "unpacked/mail"


def test_a_folder_gives_the_same_terms_as_a_table(folder):
    (folder / "spam/.DS_Store").write_text("hidden")
    (folder / "spam/photo.png").write_bytes(b"\x89PNG\0\0")
    (folder / "spam/loop").symlink_to(folder)
    (folder / "README").write_text("about")
    data, expected = fsframe.read_data(folder), fsframe.read_data(messages(120), text="text")
    assert data.schema.names == expected.schema.names
    assert (data.values.T @ data.labels).tolist() == (expected.values.T @ expected.labels).tolist()


def test_a_run_on_a_folder_labels_another(cli, folder):
    assert cli("search", folder.parent, "--budget=30", "--out=run", "--json").json["n_rows"] == 120
    Path("new").mkdir()
    Path("new/a.html").write_text("<p>prize winner")
    Path("new/b.txt").write_text("w1 w2")
    rows = cli("predict", "run", "new", "--json").json["rows"]
    assert (rows["file"], rows["prediction"]) == (["a.html", "b.txt"], ["spam", "ham"])
    assert cli("predict", "run", folder, "--json").json["metrics"]["roc_auc"] > 0.85


def test_plain_text_in_a_legacy_encoding_needs_the_option(cli, folder):
    (folder / "ham/old.txt").write_bytes("café".encode("cp1252"))
    assert "--encoding" in cli("score", folder).err
    assert "café" in fsframe.read_data(folder, encoding="cp1252").schema.names


def test_webkb_is_read_as_unpacked_and_without_its_headers(public_table, tmp_path):
    with tarfile.open(public_table("").parents[1] / "text/webkb.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    data = fsframe.read_data(tmp_path / "webkb")
    pages = dict(zip(data.schema.names, (data.values > 0).sum(axis=0), strict=True))
    assert data.n_rows == 4199
    assert max(pages.get(word, 0) for word in ("gmt", "ncsa", "href", "mime")) < 100 < pages["homework"]


@pytest.mark.parametrize(
    ("meta", "codec", "word"),
    [
        ("<meta charset=iso-8859-1>", "cp1252", "cœur"),
        ('<meta http-equiv="Content-Type" content="text/html; charset=gb2312">', "gbk", "镕"),
        ("<meta charset='utf-16'>", "utf-8", "cœur"),
        ("<!-- <meta charset=gbk> --><meta charset=nonsense><meta charset=us-ascii>", "cp1252", "cœur"),
    ],
)
def test_a_meta_label_means_what_the_html_standard_says(meta, codec, word):
    assert visible_text(f"{meta}<p>{word}".encode(codec), None) == word
