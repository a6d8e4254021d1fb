"""Synthetic shops with the troubles of real ones, forecast with default settings."""

import holidays
import numpy as np
import pandas as pd
import pytest
from dateutil.easter import easter

import hitherto
from hitherto.errors import InputError
from hitherto.kinds.forecast.metrics import Scales
from promise import assert_promise


def shops(times, shape=1.0, count=4, noise=0.03):
    random = np.random.default_rng(0)
    return pd.concat(
        pd.DataFrame(
            {"shop": f"s{n}", "time": times, "units": 100 * (n + 1) * shape * random.normal(1, noise, len(times))}
        )
        for n in range(count)
    ).reset_index(drop=True)


def worst(best):
    return (best["prediction"] / best["label"] - 1).abs().max()


def test_an_office_gets_no_forecast_for_the_days_that_it_never_opens(forecast):
    sales = shops(pd.date_range("2023-01-01", "2023-07-31"))
    is_off = (sales["time"].dt.day_of_week == 6) | sales["time"].isin(pd.to_datetime(list(holidays.US(years=2023))))
    is_off |= (sales["time"].dt.day_of_week == 5) & (sales["shop"] == "s0")
    best, _ = forecast(sales[~is_off], "2023-07-01", {"holidays": "US"})
    assert best["prediction"].isna().tolist() == best["label"].isna().tolist()
    assert best["prediction"].isna().sum() == 9
    assert worst(best) < 0.15


def test_summed_sales_are_zero_outside_opening_hours(forecast):
    sales = shops(pd.date_range("2023-04-01", "2023-07-02", freq="h"), count=2)
    predict = {"agg": "sum", "period": "1h", "distances": [1, 24]}
    best, _ = forecast(sales[sales["time"].dt.hour.between(9, 17)], "2023-07-01", predict, cutoffs={"points": "1d"})
    assert (best["upper"] == 0).tolist() == (best["label"] == 0).tolist()
    assert worst(best) < 0.15


@pytest.mark.parametrize("day", ["2023-03-26", "2023-10-29"])
def test_a_daily_peak_stays_at_its_hour_across_a_clock_change(forecast, day):
    hours = pd.date_range(end=pd.Timestamp(day) + pd.Timedelta(days=3), periods=24 * 60, freq="h", tz="Europe/Berlin")
    sales, predict = shops(hours, 1 + (hours.hour == 8), 1, 0.005), {"period": "1h", "distances": [1, 48]}
    best, _ = forecast(sales, day, predict, timezone="Europe/Berlin", cutoffs={"points": "1d"})
    assert worst(best) < 0.1


@pytest.mark.parametrize(("frequency", "count"), [("7D", 6), ("7D", 1), ("D", 3), ("MS", 6)])
def test_one_earlier_christmas_is_evidence_enough(forecast, frequency, count):
    times = pd.date_range("2022-07-01", "2024-02-01", freq=frequency)
    sales = shops(times, np.where((times.month == 12) & (times.day < 25), 3, 1), count)
    assert worst(forecast(sales, "2023-12-01", {"distances": [1, 2]})[0]) < 0.15


def test_thirteen_months_are_enough_to_learn_from_and_to_see_christmas(forecast):
    weeks = pd.date_range("2022-11-05", "2023-12-30", freq="7D")
    sales = shops(weeks, np.where((weeks.month == 12) & (weeks.day < 25), 3, 1), count=3)
    best, notes = forecast(sales, "2023-12-02", {"distances": [1, 4]})
    assert worst(best) < 0.15
    assert not notes


def test_a_shop_in_its_first_year_has_the_others_christmas(forecast):
    weeks = pd.date_range("2022-02-04", "2023-12-29", freq="7D")
    sales = shops(weeks, np.where((weeks.month == 12) & (weeks.day < 25), 3, 1))
    best, _ = forecast(sales.query("shop != 's0' or time > '2023-06'"), "2023-12-01", {"distances": [1, 4]})
    assert worst(best.query("shop == 's0'")) < 0.15


def test_last_years_wander_of_random_walks_is_no_season(forecast):
    weeks, steps = pd.date_range("2021-01-04", "2023-12-25", freq="7D"), np.random.default_rng(0).normal(size=(30, 156))
    sales = shops(weeks, count=30).assign(units=(100 + steps.cumsum(axis=1)).ravel())
    best, _ = forecast(sales, "2023-10-02", {"distances": [1, 13]}, models=["ets"])
    latest = best["shop"].map(sales[sales["time"] == "2023-09-25"].set_index("shop")["units"])
    assert (best["prediction"] - best["label"]).abs().mean() < 1.1 * (latest - best["label"]).abs().mean()


def first_days(country, name):
    calendar = holidays.country_holidays(country, years=range(2020, 2025), language="en_US")
    days = [day for day in calendar.get_named(name) if "Holiday" not in calendar[day]]
    return [min(day for day in days if day.year == year) for year in range(2020, 2025)]


@pytest.mark.parametrize(
    ("place", "dates", "around", "frequency", "at"),
    [
        ("US", [easter(year) for year in range(2020, 2025)], range(-6, 1), "7D", "2024-03-09"),
        ("DE", first_days("US", "Thanksgiving"), [1], "D", "2023-11-20"),
        ("AE", first_days("AE", "Fitr"), range(-30, 0), "7D", "2024-03-02"),
        ("CN", first_days("CN", "Chinese New Year (Spring"), range(-7, 0), "7D", "2024-01-06"),
    ],
)
def test_the_days_around_a_moving_event_move_with_it(forecast, place, dates, around, frequency, at):
    days = pd.date_range("2021-06-05", "2024-05-31")
    busy = days.isin([pd.Timestamp(day) + pd.Timedelta(days=offset) for day in dates for offset in around])
    shape = pd.Series(1.0 + busy, days).resample(frequency).mean()
    best, _ = forecast(shops(shape.index, shape.to_numpy()), at, {"holidays": place}, models=["ets", "linear"])
    assert best["label"].max() > 600
    assert worst(best) < 0.2


@pytest.mark.parametrize(("metric", "least", "most"), [(None, 0.9, 1.1), ("mae", 0, 0.2)])
def test_slow_sellers_add_up_to_what_sells_unless_the_median_is_asked_for(forecast, metric, least, most):
    days, rates = pd.date_range("2024-01-01", "2024-06-30"), np.append(np.linspace(0.1, 0.6, 20), [50] * 5)
    units = np.random.default_rng(0).poisson(rates[:, None], (25, len(days)))
    sales = pd.DataFrame(
        {"shop": np.repeat(range(10, 35), len(days)), "time": np.tile(days, 25), "units": units.ravel()}
    )
    best, _ = forecast(sales.query("units > 0"), "2024-07-01", {"agg": "sum", "metric": metric})
    forecasts = best.groupby("shop")["prediction"].mean().to_numpy()
    assert least <= forecasts[:20].sum() / rates[:20].sum() <= most
    assert forecasts[20:] == pytest.approx(50, rel=0.1)
    assert (best["lower"][: 20 * 7] == 0).all()


@pytest.mark.parametrize(("day", "typo"), [("2023-11-30", 100_000), ("2023-11-26", 1000), ("2022-12-03", 100_000)])
def test_a_mistyped_day_is_not_forecast_again(forecast, day, typo):
    sales = shops(pd.date_range("2022-10-01", "2023-12-07"), count=3)
    sales.loc[(sales["shop"] == "s0") & (sales["time"] == day), "units"] = typo
    best, notes = forecast(sales, "2023-12-01")
    assert worst(best) < 0.15
    assert (f'"s0" on {day}' in str(notes)) == (day > "2023")


def test_a_plan_that_runs_out_widens_the_band_and_is_reported(forecast):
    days = pd.date_range("2023-05-01", "2023-12-07")
    prices = shops(days).assign(price=np.random.default_rng(1).choice([8, 10, 12], 4 * len(days)))
    sales = prices.assign(
        units=prices.groupby("shop")["units"].transform(lambda own: own / own.mean()) * (300 - 20 * prices["price"])
    )
    table = {"time": "time", "ahead": "14d", "columns": {"shop": "id", "time": "date", "price": "number"}}
    best, notes = forecast(
        sales, "2023-12-01", others={"prices": (table, prices.query("shop != 's0' or time < '2023-12-03'"))}
    )
    blind = (best["shop"] == "s0") & (best["distance"] >= 3)
    assert best[blind].eval("lower < 75 and upper > 125").all()
    assert best[~blind].eval("upper - lower < 30").all()
    assert worst(best[~blind]) < 0.15
    assert notes[0].startswith("The plans in prices run out")
    assert notes[0].endswith('series "s0" from distance 3.')


def monthly(values, **spec):
    sales = pd.DataFrame(
        {"shop": "a", "time": pd.date_range(end="2023-12-01", periods=len(values), freq="MS"), "units": values}
    )
    spec = {
        "name": "short",
        "entity": "shop",
        "tables": {
            "sales": {"time": "time", "period": "1mo", "columns": {"shop": "id", "time": "date", "units": "number"}}
        },
        "predict": {"kind": "forecast", "of": "sales.units", "distances": [1, 2]},
    } | spec
    return spec, {"sales": sales}


@pytest.mark.parametrize("months", [1, 3, 18])
def test_a_series_of_any_length_gets_a_forecast_and_a_report(tmp_path, months):
    results = hitherto.load(*monthly(154.0 - 3 * np.arange(months, 0, -1))).backtest()
    assert results.latest.eval("lower < 154 < upper and 140 < prediction < 160").iloc[0]
    assert "too few to learn" in results.report(tmp_path / "report.html").read_text()


def test_ten_days_of_one_month_get_a_forecast():
    spec, _ = monthly([1])
    spec["tables"]["sales"]["period"] = "1d"
    latest = hitherto.load(spec, {"sales": shops(pd.date_range("2024-03-04", periods=10), count=1)}).backtest().latest
    assert f"{latest['time'].iloc[0]:%F}" == "2024-03-14"
    assert latest["prediction"].iloc[0] == pytest.approx(100, rel=0.05)


def test_yearly_profiles_keep_the_promise():
    spec, frames = monthly(np.zeros(40), cutoffs={"score_from": "2023-06", "end": "2023-06"}, models=["ets", "linear"])
    times = frames["sales"]["time"]
    spec["predict"]["holidays"] = "CN"
    assert_promise(spec, {"sales": shops(times, 1 + (times.dt.month > 9), count=15, noise=0.2)}, "2023-06")


def test_a_series_that_is_constant_but_for_rounding_has_no_scale():
    scales = Scales.of(np.array([[30.3, 10.1 + 20.2, 30.3], [30.3, 30.4, 30.3]]), 1)
    np.testing.assert_allclose(scales.absolute, [np.nan, 0.1])


@pytest.mark.parametrize("name", ["rank", "distance", "lower"])
def test_an_entity_that_is_named_like_a_result_is_refused_by_name(name):
    spec, _ = monthly([1], entity=name)
    spec["tables"]["sales"]["columns"][name] = "id"
    with pytest.raises(InputError, match=f"Rename it, with `from: {name}`"):
        hitherto.load(spec)
