from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fsframe
from fsframe.data.sources import read_table, table_from_frame
from fsframe.data.table import Roles
from support import planted

RNG = np.random.default_rng(0)
LEAKS = {
    "copy": lambda spam: np.where(spam, "SPAM", "HAM"),
    "flipped": lambda spam: spam ^ (RNG.random(len(spam)) < 0.01),
    "partly blank": lambda spam: np.where(RNG.random(len(spam)) < 0.2, np.nan, spam),
    "shifted": lambda spam: RNG.normal(size=len(spam)) + 99 * spam,
    "filled": lambda spam: np.where(spam & (RNG.random(len(spam)) < 0.7), RNG.random(len(spam)), np.nan),
    "filled for the other": lambda spam: np.where(~spam & (RNG.random(len(spam)) < 0.7), "x", None),
    "zero unless": lambda spam: RNG.random(len(spam)) * (spam & (RNG.random(len(spam)) < 0.7)),
    "running number": lambda spam: 5000 + 3 * spam.argsort(kind="stable").argsort(),
}


@pytest.mark.parametrize("kind", LEAKS)
@pytest.mark.parametrize("share", [0.03, 0.5])
def test_a_column_that_gives_the_target_away_is_named(kind, share):
    frame = planted(4000, 4, share=share)
    table = table_from_frame(frame.assign(outcome=LEAKS[kind](frame["label"].to_numpy() == "spam")), Roles())
    assert table.leaks == ("outcome",)


def test_several_classes_and_a_quantity_can_be_given_away_too():
    frame, kinds = planted(1000, 4), RNG.integers(5, size=1000)
    noisy = np.where(RNG.random(1000) < 0.01, RNG.integers(5, size=1000), kinds)
    assert table_from_frame(frame.assign(label=kinds, code=noisy), Roles()).leaks == ("code",)
    price = np.exp(frame["x3"]) * RNG.normal(1, 0.03, 1000)
    assert table_from_frame(frame.assign(label=price), Roles()).leaks == ("x3",)


def test_a_copy_is_found_in_a_small_table():
    frame = planted(60, 4)
    assert table_from_frame(frame.assign(outcome=frame["label"]), Roles()).leaks == ("outcome",)


def test_copies_and_groups_do_not_make_a_leak():
    frame = planted(80, 4, shift=0, share=0.5).iloc[np.arange(80).repeat(50)]
    assert not table_from_frame(frame, Roles()).leaks
    visits = frame.assign(patient=frame.index, x0=RNG.random(4000), x1=RNG.random(4000))
    assert not table_from_frame(visits, Roles()).leaks


def test_ordinary_tables_raise_no_alarm(public_table):
    tables = [read_table(path, Roles()) for path in public_table("").parent.glob("*.csv.gz")]
    assert len(tables) >= 20
    assert [(table.source, table.warnings) for table in tables if table.warnings or table.grouped_by] == []


def test_the_verdict_leads_with_a_leak_and_gives_the_score_without_it(cli, csv):
    frame = planted(1200, 4, shift=0.5)
    honest = cli("search", csv(frame), "--budget=4", "--json").json["validation"]["all_features"]
    leaky = frame.assign(refund=LEAKS["flipped"](frame["label"] == "spam"))
    with pytest.warns(fsframe.DataWarning, match='"refund" may be a leak') as caught:
        result = fsframe.run_search(csv(leaky), budget=8, out="run", progress=False)
    assert caught[0].filename == __file__
    assert result["validation"]["without_leaks"] == pytest.approx(honest)
    assert result["verdict"].startswith('Column "refund"')
    assert f"{honest:.3f}" in result["verdict"]
    assert cli("resume", "run").out.splitlines()[2].startswith('Warning: Column "refund"')
    assert "may be a leak: " in Path("run/report.html").read_text("utf-8").partition("</header>")[0]


@pytest.mark.parametrize(
    ("target", "is_wild"),
    [
        (np.append(RNG.normal(50, 9, 997), [9999] * 3), True),
        (np.append(RNG.normal(50, 9, 999), -999), True),
        (RNG.lognormal(size=1000), False),
        (RNG.exponential(size=1000) * (RNG.random(1000) < 0.1), False),
    ],
)
def test_a_few_wild_targets_get_a_warning(target, is_wild):
    table = table_from_frame(planted(1000, 3).assign(label=target), Roles())
    assert ["wild value" in warning for warning in table.warnings] == [True] * is_wild


@pytest.mark.parametrize("draw", [lambda n: RNG.uniform(10, 500, n), lambda n: RNG.lognormal(3, 1.5, n)])
def test_new_rows_in_another_unit_get_a_warning(cli, csv, draw):
    train, new = (planted(n, 2).assign(amount=draw(n)) for n in (500, 200))
    cli("search", csv(train), "--include=amount", "--budget=2", "--validate=none", "--out=run")
    assert cli("predict", "run", csv(new), "--json").json["warnings"] == []
    for factor in (100, 0.01):
        changed = new.assign(amount=new["amount"] * factor)
        assert cli("predict", "run", csv(changed)).err.startswith('Warning: Column "amount" is far outside')
        with pytest.warns(fsframe.DataWarning, match='"amount"'):
            fsframe.load_model("run").predict(changed)


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y %H:%M", "%d-%b-%Y"])
def test_dates_are_times_and_new_ones_keep_their_format(csv, form):
    days = pd.Series(pd.date_range("2024-01-01", periods=40))
    data = read_table(csv(planted(40, 1).assign(opened=days.dt.strftime(form))), Roles()).data
    assert data.values[:, 1].tolist() == [day.timestamp() for day in days]
    second = pd.DataFrame({"x0": [0], "opened": days[1].strftime(form)})
    assert data.schema.encode(second)[0, 1] == days[1].timestamp()
