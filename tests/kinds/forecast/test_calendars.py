"""Tables on real calendars. Each row's value is its own number, so a label says which row it came from."""

import numpy as np
import pandas as pd
import pytest

import hitherto
from hitherto.errors import InputError
from promise import assert_promise


def retail_months(first, weeks, years):
    return pd.Timestamp(first) + pd.to_timedelta(7 * np.cumsum([0, *weeks * 4 * years]), "D")


# The National Retail Federation's years from February 2015. That of 2017 had 53 weeks.
NRF = pd.DatetimeIndex(
    np.concatenate(
        [retail_months(day, [4, 5, 4], 1)[:12] for day in ("2015-02-01", "2016-01-31", "2017-01-29", "2018-02-04")]
    )
)
CALENDARS = {
    "Saturdays": (pd.date_range("2023-01-07", periods=20, freq="7D"), {}, "2023-05-27"),
    "weeks ending": (pd.date_range("2023-01-07", periods=20, freq="7D"), {"dated": "end"}, "2023-05-21"),
    "fortnights": (pd.date_range("2023-01-04", periods=10, freq="14D"), {}, "2023-05-24"),
    "month starts": (pd.date_range("2022-01-01", "2023-09-30", freq="MS"), {}, "2023-10-01"),
    "month ends": (pd.date_range("2022-01-01", "2023-09-30", freq="ME"), {}, "2023-10-01"),
    "business month ends": (pd.date_range("2022-01-01", "2023-09-30", freq="BME"), {"period": "1mo"}, "2023-10-01"),
    "business month starts": (pd.date_range("2022-01-01", "2023-09-30", freq="BMS"), {}, "2023-10-01"),
    "mid-month": (pd.date_range("2022-01-01", "2023-09-30", freq="MS") + pd.Timedelta(days=14), {}, "2023-10-01"),
    "fiscal quarter ends": (pd.date_range("2020-01-01", "2023-10-31", freq="QE-JAN"), {"period": "3mo"}, "2023-11-01"),
    "fiscal quarter starts": (pd.date_range("2020-01-01", "2023-10-31", freq="QS-FEB"), {}, "2023-11-01"),
    "fiscal years": (pd.date_range("2015-01-01", "2023-07-01", freq="YE-JUN"), {}, "2023-07-01"),
    "4-4-5": (retail_months("2021-01-04", [4, 4, 5], 2)[:-1], {}, "2023-01-02"),
    "4-5-4 with a 53rd week": (NRF, {"period": "1mo"}, "2019-02-03"),
}


def project(times, table=(), predict=(), column="date", **spec):
    spec = {
        "name": "shops",
        "entity": "shop",
        "tables": {"sales": {"time": "at", "columns": {"shop": "id", "at": column, "units": "number"}} | dict(table)},
        "predict": {"kind": "forecast", "of": "sales.units", "distances": [1, 2]} | dict(predict),
    } | spec
    return spec, {"sales": pd.DataFrame({"shop": "a", "at": times, "units": np.arange(len(times))})}


def kind_of(*given, **settings):
    return hitherto.load(*project(*given, **settings)).kind


@pytest.mark.parametrize("calendar", CALENDARS)
def test_the_newest_forecast_is_for_the_period_after_the_last_row(calendar):
    times, predict, following = CALENDARS[calendar]
    kind = kind_of(times, predict=predict, timezone="America/Chicago")
    newest = kind.rows(kind.cutoffs[-1]).tail(1)
    assert f"{kind.targets(newest)['time'].iloc[0]:%F}" == following
    assert kind.windows(newest, len(times)).tolist() == [list(range(len(times)))]


@pytest.mark.parametrize("calendar", ["month ends", "business month ends", "business month starts", "4-4-5"])
def test_a_tables_own_period_may_be_dated_in_any_of_these_ways(calendar):
    times, _, following = CALENDARS[calendar]
    assert f"{kind_of(times, {'period': '1mo'}).history.complete_until:%F}" == following


def test_retail_months_go_on_to_the_next_53rd_week():
    kind = kind_of(NRF, predict={"distances": [1, 61]})
    starts = kind.targets(kind.rows(kind.cutoffs[-1]))["time"].dt.strftime("%F")
    assert list(starts[::12]) == ["2019-02-03", "2020-02-02", "2021-01-31", "2022-01-30", "2023-01-29", "2024-02-04"]


@pytest.mark.parametrize(
    ("calendar", "cutoff", "at"), [("mid-month", "2023-06", None), ("4-4-5", "2022-08", "2022-08-01")]
)
def test_an_inferred_calendar_keeps_the_promise(calendar, cutoff, at):
    spec, frames = project(
        CALENDARS[calendar][0], cutoffs={"score_from": cutoff, "end": cutoff}, models=["ets", "linear"]
    )
    frames["sales"] = pd.concat(frames["sales"].assign(shop=n).eval(f"units = units * {n} % 7") for n in range(1, 6))
    assert_promise(spec, frames, cutoff, at)


def test_a_stray_row_is_named_beside_the_tables_pattern_even_if_it_is_the_first():
    times = pd.date_range("2023-01-07", periods=20, freq="7D").insert(0, "2023-01-04")
    with pytest.raises(InputError, match=r"20 of its 21 rows are periods of 1w that start on a Saturday.*2023-01-04"):
        _ = kind_of(times, {"period": "1w"}).series


def test_transactions_that_crowd_into_a_few_days_a_month_stay_daily():
    days = pd.date_range("2023-01-01", "2023-06-30")
    assert str(kind_of(days[days.day < 5], predict={"agg": "sum"}).grid.step) == "1d"


@pytest.mark.parametrize(("zone", "day"), [("America/Santiago", "2023-09-03"), ("Africa/Cairo", "2023-04-28")])
def test_a_day_whose_midnight_is_skipped_is_one_day(zone, day):
    days = pd.date_range(end=pd.Timestamp(day) + pd.Timedelta(days=3), periods=40).strftime("%F")
    kind = kind_of(days, predict={"agg": "sum"}, timezone=zone)
    assert kind.windows(kind.rows_at([kind.history.complete_until]), 40).tolist() == [list(range(40))]


@pytest.mark.parametrize("order", [1, -1])
def test_a_repeated_local_hour_is_two_hours(order):
    hours = pd.date_range("2023-10-28", periods=30, freq="h", tz="Europe/Berlin")
    spec, frames = project(hours.strftime("%F %R"), {"period": "1h"}, {"distances": [1, 29]}, "timestamp")
    kind = hitherto.load(spec | {"timezone": "Europe/Berlin"}, {"sales": frames["sales"][::order]}).kind
    assert kind.labels(kind.rows_at([hours[1]]))["label"].tolist() == list(range(1, 30))


@pytest.mark.parametrize("zone", ["Europe/Berlin", "UTC"])
def test_shifts_of_six_hours_follow_whichever_clock_they_are_on(zone):
    times = pd.date_range("2023-03-24", periods=20, freq="6h").tz_localize(zone)
    kind = kind_of(times, {"period": "6h"}, {"distances": [1, 19]}, "timestamp", timezone="Europe/Berlin")
    assert kind.labels(kind.rows_at([times[1]]))["label"].tolist() == list(range(1, 20))
