"""What a column's cells mean: numbers, dates, codes or labels."""

import numpy as np
import pandas as pd
import pytest

import fsframe
from fsframe import InputError
from support import planted

RNG = np.random.default_rng(0)
DAYS = pd.Series(pd.Timestamp("2021-01-01") + pd.to_timedelta(RNG.integers(1000, size=60), "D"))
TIMES = DAYS + pd.to_timedelta(RNG.integers(1440, size=60) * (np.arange(60) % 5 > 0), "min")


@pytest.fixture
def read(csv):
    return lambda cells, **options: fsframe.read_data(csv(planted(len(cells), 3).assign(x0=cells)), **options)


def seconds(times):
    return [time.timestamp() for time in times]


@pytest.mark.parametrize(
    "form",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y年%m月%d日", "%d.%m.%Y", "%d.%m.%y", "%d/%m/%Y", "%m/%d/%y"),
        *("%d-%m-%y", "%y-%m-%d", "%d-%b-%y", "%d%b%Y", "%d %B %Y", "%B %dth, %Y", "%A, %b. %d, %Y"),
    ],
)
def test_the_usual_spellings_of_a_date(read, form):
    assert read(DAYS.dt.strftime(form)).values[:, 0].tolist() == seconds(DAYS)


@pytest.mark.parametrize(
    ("form", "hours"),
    [
        *((form, 0) for form in ("%Y-%m-%dT%H:%M:%S.%fZ", "%Y-%m-%d %H:%M:%S UTC", "%m/%d/%Y %I:%M %p")),
        *((form, 0) for form in ("%d%b%Y:%H:%M:%S", "%a, %d %b %Y %H:%M:%S GMT", "%a %b %d %H:%M:%S %Y")),
        ("%Y%m%dT%H%M%S", 0),
        ("%Y-%m-%d %H:%M+02:00", -2),
        ("%Y-%m-%d %H:%M GMT+2", -2),
        ("%a %b %d %H:%M:%S -0500 %Y", 5),
    ],
)
def test_the_usual_spellings_of_a_time(read, form, hours):
    cells = TIMES.dt.strftime(form)
    assert (read(cells).values[:, 0] - 3600 * hours).tolist() == seconds(TIMES)


def test_dates_may_have_gaps_far_years_and_no_clock_at_midnight(read):
    cells = TIMES.dt.strftime("%d/%m/%Y %H:%M").str.removesuffix(" 00:00")
    values = read(["31/12/9999", "unknown", None, *cells[3:]]).values[:, 0]
    np.testing.assert_array_equal(values, [253402214400, np.nan, np.nan, *seconds(TIMES[3:])])


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([f"{1 + n % 12:02}/01/2024" for n in range(30)], "either way round"),
        ([*DAYS.astype(str)[1:], "soon"], 'row 61 has "soon"'),
        ([*DAYS.dt.strftime("%d/%m/%Y")[1:], "12/31/2024"], 'row 61 has "12/31/2024"'),
    ],
)
def test_dates_that_cannot_be_read_for_sure_are_refused(read, cells, message):
    with pytest.raises(InputError, match=message):
        read(cells)


def test_an_hour_needs_no_minutes(read):
    assert read(TIMES.dt.strftime("%m/%d/%Y %I %p")).values[:, 0].tolist() == seconds(TIMES.dt.floor("h"))


def test_months_with_short_years_are_not_days_of_one_year(read):
    months = pd.date_range("2020-01", periods=30, freq="MS")
    assert read(months.strftime("%d-%m-%y")).values[:, 0].tolist() == seconds(months)


def test_seasons_are_no_months(read):
    assert len(read([f"20{n:02}-{n + 1:02}" for n in range(1, 13)] * 3).schema.categories["x0"]) == 12


def test_declared_categories_keep_their_digits(read):
    data = read(["1.10", "1.1", "7", "7.0", "12345678901234567"] * 6, categorical="x0")
    assert data.schema.categories["x0"] == ("1.1", "1.10", "12345678901234567", "7")
    assert data.values[:5, 0].tolist() == [1, 0, 3, 3, 2]


def test_the_first_of_each_month_is_no_riddle(read):
    months = pd.date_range("2020-01", periods=30, freq="MS")
    assert read(months.strftime("%d/%m/%Y")).values[:, 0].tolist() == seconds(months)


def test_times_of_day_and_durations_are_seconds(read):
    cells = ["0:05", "1:05 PM", "23:59:59", "2 days 00:00:01"] * 5
    assert read(cells).values[:4, 0].tolist() == [300, 47_100, 86_399, 172_801]


@pytest.mark.parametrize("word", ["Unknown", "refused", "unbekannt"])
def test_a_word_for_a_missing_number_is_missing_in_new_rows_too(cli, csv, word):
    frame = planted(100, 3).astype({"x0": object})
    frame.loc[:59, "x0"] = word
    cli("search", csv(frame), "--min-features=3", "--validate=none", "--out=run")
    assert np.isnan(fsframe.read_data("data.csv").values[:, 0]).sum() == 60
    spelled, empty = (
        fsframe.predict_file("run", csv(frame[:1].assign(x0=cell), "new.csv")) for cell in (word, None)
    )
    assert spelled.equals(empty)


@pytest.mark.parametrize(
    ("cells", "options"),
    [(["00501", "90210"], {}), (["1.2.10", "1.3.11"], {}), ([1.5, 20], {"categorical": "x0"})],
)
def test_codes_are_categories(read, cells, options):
    assert read(cells * 15, **options).schema.categories == {"x0": tuple(map(str, cells))}


@pytest.mark.parametrize(
    ("name", "values", "is_identifier"),
    [
        *(
            (name, 5 * 10**8 + RNG.permutation(10**5)[:60] * 997, True)
            for name in ("PID", "EMPID", "invoice_number")
        ),
        ("row_index", RNG.permutation(60), True),
        *(
            (name, RNG.permutation(10**6)[:60], False)
            for name in ("price_index", "amount_paid", "Price Index")
        ),
        ("price_index", 100 + RNG.permutation(60), False),
    ],
)
def test_an_identifier_takes_more_than_a_word_in_its_name(csv, name, values, is_identifier):
    data = fsframe.read_data(csv(planted(60, 3).assign(**{name: values})))
    assert (name not in data.schema.names) == is_identifier


@pytest.mark.parametrize(
    ("labels", "n_classes"),
    [
        (["Aa", "aa", "AA"] * 20, 3),
        (["hid", "hId", "had"] * 20, 3),
        (["Aa", "bb"] * 29 + ["aa", "bb"], 2),
        (["Yes", "yes", "no", "NO"] * 15, 2),
        (["Y", "y", "N", "n"] * 15, 2),
        (["Spam", "spam", "ham"] * 20, 2),
        ([f"{n % 26 + 1}" for n in range(520)], 26),
        ([f"{n % 30 * 7:04}" for n in range(300)], 30),
        (RNG.integers(18, 60, 2000), 0),
        (RNG.integers(0, 101, 3000), 0),
    ],
)
def test_how_many_classes_a_target_has(csv, labels, n_classes):
    assert len(fsframe.read_data(csv(planted(len(labels), 3).assign(label=labels))).classes) == n_classes
