"""The pages, in headless Chromium."""

import json
import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright
from sklearn.metrics import auc

import fsframe
from fsframe.reports.details import POINTS
from support import messages, planted

MARKUP = "<img src=x onerror=alert(1)></table>[bold]{{7*7}}"
QUIET = "--disable-background-networking --disable-component-update --disable-sync --disable-quic"


@pytest.fixture(scope="module")
def browser():
    if (program := shutil.which("chromium")) is None:
        pytest.skip("chromium is not installed")
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program, args=QUIET.split(), chromium_sandbox=not is_root
        )


@pytest.fixture
def visit(browser):
    """Opens a page at a phone's width. It may not log, load anything else or scroll sideways."""
    page, events = browser.new_page(viewport={"width": 360, "height": 740}), []
    for kind in ("console", "pageerror", "dialog"):
        page.on(kind, lambda event: events.append(event))
    page.on("request", lambda request: request.url.endswith("report.html") or events.append(request))

    def opened(result):
        page.goto(Path(result["run_dir"], "report.html").as_uri())
        assert " ".join(page.locator("h1, .lead").all_inner_texts()) == result["verdict"]
        return page

    yield opened
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert not page.locator("img, script").count()
    assert not events
    page.close()


def test_a_click_on_a_class_lists_its_documents_and_markup_stays_text(cli, csv, visit):
    frame = messages().assign(text=lambda each: MARKUP + " " + each["text"]).replace({"spam": MARKUP})
    frame[MARKUP] = range(300, 0, -1)
    options = (
        csv(frame),
        "--text=text",
        "--budget=20",
        "--evaluator=nbsvm",
        f"--include={MARKUP}",
        "--out=run",
    )
    assert MARKUP in cli("search", *options).out
    page = visit(json.loads(Path("run/result.json").read_text()))
    assert page.get_by_role("rowheader", name=MARKUP, exact=True).count() >= 2  # The column, and the class.
    listed = page.locator("details.class", has=page.locator("summary", has_text=MARKUP))
    assert not listed.locator("tbody tr").first.is_visible()
    listed.locator("summary").click()
    rows = [row.split("\t") for row in listed.locator("tbody tr").all_inner_texts()]
    for name, size, label, _ in rows:
        text, true = frame.iloc[int(name.partition(":")[0]) - 2][["text", "label"]]
        assert (int(size), label) == (len(text), true)
    (_, false_alarms), (misses, hits) = json.loads(Path("run/details.json").read_text())["confusion"]
    assert sum(label == predicted for _, _, label, predicted in rows) == hits
    assert (len(rows), misses + hits) == (false_alarms + misses + hits, 90)


def test_the_roc_curve_has_the_reported_area_and_the_page_can_be_rebuilt(cli, csv, visit):
    result = cli("search", csv(planted(1200, shift=0.6)), "--budget=100", "--out=run", "--json").json
    curve = json.loads(Path("run/details.json").read_text())["curves"]["Selected"]
    assert auc([0, *curve["fallout"]], [0, *curve["recall"]]) == pytest.approx(
        result["validation"]["selected"], abs=0.002
    )
    page = Path("run/report.html").read_bytes()
    for gone in ("run/report.html", "data.csv"):
        Path(gone).unlink()
    assert Path(cli("report", "run", "--json").json["report"]).read_bytes() == page
    assert visit(result).locator("figure").count() == 4
    Path("run/details.json").write_text("{}")
    assert "is damaged" in cli("report", "run").err


@pytest.mark.parametrize(
    "options",
    [
        {"target": "x0", "evaluator": "rf", "metric": "mse"},
        {"validate": "none", "budget": 1},
        {"evaluator": "svm", "time": "1ms"},
    ],
)
def test_every_kind_of_search_has_a_page(cli, visit, options):
    result = fsframe.run_search(planted(), **{"budget": 20} | options)
    page = visit(result)
    assert page.get_by_role("heading", name="Score against size").count() == 1
    assert page.get_by_role("heading", name="Convergence").count() == 0  # One generation is no curve.


def test_a_long_search_has_no_more_points_than_a_short_one(cli, visit):
    options = {"evaluator": "synthetic", "algo": "random", "params": {"random.batch": 2}, "budget": 2500}
    line = visit(fsframe.run_search(planted(60, 60), **options)).locator("polyline.c-0")
    assert len(line.get_attribute("points").split()) == POINTS


def test_a_comparison_shows_ranks_curves_and_pairs(cli, visit):
    result = fsframe.compare(planted(200), planted(200, seed=1), algo="ga", repeats=2, budget=25).attrs
    page = visit(result)
    assert page.locator("polygon").count() == 4
    page.get_by_text("Every pair").first.click()
    assert page.get_by_text("could be noise", exact=True).first.is_visible()


def test_a_tuning_run_shows_each_trial(cli, visit):
    page = visit(fsframe.tune(planted(200), evaluator="svm", trials=7, budget=5).attrs)
    assert page.locator('.plot i[title^="Trial"]').count() == 7
    assert page.get_by_role("columnheader", name="Importance").is_visible()


def test_an_explanation_of_thousands_of_columns_fits_the_page(cli, csv, visit):
    frame = planted(150, 3000).rename(columns={"x0": MARKUP, "x1": "long_" * 30})
    options = "--evaluator=nbsvm", "--budget=12", "--validate=holdout", "--out=run", "--json"
    result = cli("search", csv(frame.assign(**{MARKUP + "2": frame[MARKUP]})), *options).json
    assert cli("explain", "run", "--resamples=2").code == 0
    page = visit(result)
    assert page.locator(".status", has_text="replaceable").count() == 1
    assert MARKUP in page.locator("table.why").first.inner_text()
    assert not page.locator("p.names").first.is_visible()
