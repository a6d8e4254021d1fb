"""Rows, labels and stored features of a forecast, on inputs small enough to work out by hand."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hitherto
from hitherto.errors import InputError
from hitherto.kinds.forecast.events import holidays_in
from hitherto.kinds.forecast.plans import Planned

nan = np.nan
COLUMNS = {"shop": "id", "time": "date", "units": "number"}


def kind_of(rows, period="1mo", table=(), predict=(), others=(), **spec):
    table = {"time": "time", "period": period, "columns": COLUMNS} | dict(table)
    tables = {"sales": (table, rows)} | dict(others)
    spec = {
        "name": "shops",
        "entity": "shop",
        "tables": {name: settings for name, (settings, _) in tables.items()},
        "predict": {"kind": "forecast", "of": "sales.units", "distances": [1, 3]} | dict(predict),
    } | spec
    frames = {name: pd.DataFrame(rows, columns=list(settings["columns"])) for name, (settings, rows) in tables.items()}
    return hitherto.load(spec, tables=frames).kind


def at(kind, time):
    return kind.rows_at([pd.Timestamp(time, tz=kind.spec.timezone)])


def same(found, expected):
    np.testing.assert_allclose(np.asarray(found, float), expected)


@pytest.mark.parametrize(("gaps", "expected"), [("missing", nan), ("zero", 0)])
def test_lags_count_periods_and_not_rows(gaps, expected):
    kind = kind_of([("a", "2024-01-01", 10), ("a", "2024-03-01", 30)], predict={"gaps": gaps})
    rows = at(kind, "2024-04-01")
    same(kind.with_features(rows)[["units_lag_1", "units_lag_2", "units_lag_3"]], [[30, expected, 10]])
    same(kind.windows(rows, 4), [[nan, 10, expected, 30]])


def test_one_point_scored_alone_keeps_its_history_and_sees_none_of_its_own_period():
    kind = kind_of([("a", "2024-01-01", 2), ("a", "2024-02-01", 4), ("a", "2024-03-01", 900)])
    same(kind.with_features(at(kind, "2024-03-01"))[["units_lag_1", "units_mean_12mo"]], [[4, 3]])


def test_bollinger_bands_are_two_deviations_from_the_mean():
    kind = kind_of([("a", "2024-01-01", 2), ("a", "2024-02-01", 4), ("a", "2024-03-01", 6)])
    same(kind.with_features(at(kind, "2024-04-01")).filter(like="bollinger"), [[8, 0, 0.75]])


def test_distances_count_periods_for_every_series():
    rows = [
        (shop, f"2024-0{month}-01", 1) for shop, months in {"a": "12", "b": "2", "c": "1"}.items() for month in months
    ]
    kind = kind_of(rows, predict={"distances": [3, 4]})
    labels = kind.labels(at(kind, "2024-03-01"))
    assert labels["time"].dt.month.tolist() == [5, 6] * 3
    assert labels["label_known_at"].dt.month.tolist() == [6, 7] * 3
    assert labels["label"].isna().all()


def test_lookback_and_blind_bound_the_automatic_features():
    days = pd.date_range("2024-01-01", "2024-02-29")
    kind = kind_of(
        [("a", day, (days[-1] - day).days + 1) for day in days], "1d", predict={"lookback": "28d", "blind": "7d"}
    )
    features = kind.with_features(at(kind, "2024-03-01"))
    same(features[["units_lag_8", "units_min_21d", "units_max_21d"]], [[8, 8, 28]])
    assert "units_lag_7" not in features


def test_a_delay_holds_back_the_history_and_the_labels():
    rows = [("a", f"2024-0{month}-01", month) for month in (1, 2, 3)]
    kind = kind_of(rows, table={"delay": "10d"}, predict={"distances": [1, 1]}, complete_until="2024-05-01")
    same(kind.windows(at(kind, "2024-04-01"), 2), [[1, 2]])
    march = at(kind, "2024-03-01")
    assert kind.labels(march)["label_known_at"].tolist() == [pd.Timestamp("2024-04-11", tz="UTC")]
    same(kind.labels(march, pd.Timestamp("2024-04-01", tz="UTC"))["label"], [nan])
    same(kind.labels(march)["label"], [3])


@given(
    st.lists(
        st.tuples(st.sampled_from("ab"), st.integers(0, 6), st.integers(0, 4)), min_size=1, max_size=25, unique=True
    ),
    st.integers(1, 10),
)
def test_a_window_holds_the_latest_revision_that_was_recorded(entries, today):
    def day(number):
        return pd.Timestamp("2024-01-01") + pd.Timedelta(days=number)

    rows = [(shop, day(time), 100 * late + time, day(time + late)) for shop, time, late in entries]
    table = {"key": ["shop", "time"], "recorded": "entered", "columns": COLUMNS | {"entered": "date"}}
    kind = kind_of(rows, "1d", table)
    expected = [
        [
            max((100 * late + t for s, t, late in entries if (s, t) == (shop, time) and t + late < today), default=nan)
            for time in range(today - 8, today)
        ]
        for shop in "ab"
    ]
    same(kind.windows(pd.DataFrame({"shop": ["a", "b"], "as_of": day(today)}), 8), expected)


def test_transactions_are_summed_into_weeks_from_monday_and_an_empty_week_is_zero():
    times = ["2024-01-01 09:00", "2024-01-07 23:59", "2024-01-08 00:00", "2024-01-22 10:00", "2024-01-28 10:00"]
    table = {"columns": COLUMNS | {"time": "timestamp"}}
    kind = kind_of([("a", time, 2**n) for n, time in enumerate(times)], None, table, {"period": "1w", "agg": "sum"})
    assert [point.day for point in kind.points(kind.calendar.cutoff("2024-01"))] == [1, 8, 15, 22, 29]
    same(kind.labels(at(kind, "2024-01-08"))["label"], [4, 0, 24])
    same(kind.with_features(at(kind, "2024-01-22"))[["units_lag_1", "units_lag_2", "units_lag_3"]], [[0, 4, 3]])


@pytest.mark.parametrize(
    ("period", "frequency", "first"),
    [("1w", "7D", "2023-01-01"), ("3mo", "3MS", "2023-02-01"), ("1y", "12MS", "2023-07-01"), ("1d", "D", "2024-03-08")],
)
def test_periods_start_where_the_tables_do_across_clock_changes(period, frequency, first):
    times = pd.date_range(first, periods=4, freq=frequency)
    rows = [("a", time, n) for n, time in enumerate(times)]
    kind = kind_of(rows, period, timezone="America/Chicago", complete_until="2030-01-01")
    point = times[1].tz_localize("America/Chicago")
    assert point in kind.points(kind.calendar.cutoff(point))
    labels = kind.labels(at(kind, times[1]))
    assert labels["time"].dt.tz_localize(None).tolist() == list(times[1:])
    same(labels["label"], [1, 2, 3])


def test_a_period_left_out_by_where_is_unknown_though_a_gap_is_zero():
    rows = [("a", "2024-01-01", 5, 0), ("a", "2024-02-01", 1, 1), ("a", "2024-04-01", 7, 0)]
    table = {"columns": COLUMNS | {"sold_out": "flag"}}
    kind = kind_of(rows, table=table, predict={"where": "sold_out == 0", "gaps": "zero"})
    same(kind.labels(at(kind, "2024-02-01"))["label"], [nan, 0, 7])


def test_a_delisted_series_has_no_later_rows_and_its_silence_is_not_zero():
    listing = {"time": "opened", "columns": {"shop": "id", "opened": "date", "closed": "date"}}
    kind = kind_of(
        [("a", "2024-01-01", 1), ("a", "2024-02-01", 2), ("b", "2024-04-01", 3)],
        predict={"gaps": "zero"},
        others={"shops": (listing, [("a", "2023-12-01", "2024-02-29"), ("b", "2023-12-01", None)])},
        population={"of": "shops", "until": "closed"},
    )
    same(kind.labels(at(kind, "2024-02-01"))["label"], [2, nan, nan, 0, 0, 3])
    assert at(kind, "2024-03-01")["shop"].tolist() == ["b"]


def planned(kind, time):
    found = Planned.of(kind, at(kind, time), np.ones((1, 1), bool), 3)
    return {plan.of: values[1:] for plan, values in zip(found.plans, found.values[0], strict=True)}


def test_inputs_known_ahead_line_up_with_their_distances_as_they_were_planned():
    columns = {"shop": "id", "day": "date", "on": "flag", "entered": "date"}
    offers = {"time": "day", "ahead": True, "recorded": "entered", "key": ["shop", "day"], "columns": columns}
    plans = [("a", f"2024-03-0{day}", day == 3, "2024-02-01") for day in (1, 2, 3)]
    plans.append(("a", "2024-03-02", True, "2024-03-01"))
    kind = kind_of([("a", "2024-02-29", 1)], "1d", others={"offers": (offers, plans)})
    same(planned(kind, "2024-03-01")["offers.on"], [0, 0, 1])


def test_a_weekly_price_reaches_each_day_that_it_covers():
    prices = {
        "time": "week",
        "period": "1w",
        "ahead": "4w",
        "columns": {"shop": "id", "week": "date", "price": "number"},
    }
    plans = [("a", "2024-02-25", 5), ("a", "2024-03-03", 4)]
    kind = kind_of([("a", "2024-02-29", 1)], "1d", others={"prices": (prices, plans)})
    same(planned(kind, "2024-03-01")["prices.price"], [5, 5, 4])


@pytest.mark.parametrize(
    ("period", "times", "expected"),
    [("1d", ["2024-07-03", "2024-07-04"], [0, 1]), ("1mo", ["2024-01-01", "2024-03-01", "2024-12-01"], [2, 0, 1])],
)
def test_holidays_are_counted_in_the_target_period(period, times, expected):
    kind = kind_of([("a", "2024-01-01", 1)], period, predict={"holidays": "US"})
    same(holidays_in("US", kind.grid, kind.grid.containing(kind.calendar.instants(times))), expected)


def test_categories_texts_and_attributes_get_features():
    table = {"columns": COLUMNS | {"sky": "category", "note": "text"}}
    rows = [("a", f"2024-01-0{day}", 1, sky, "very busy") for day, sky in enumerate(["sun", "sun", "rain", "fog"], 1)]
    shops = {"static": True, "columns": {"shop": "id", "site": "category"}}
    kind = kind_of(rows, "1d", table, others={"shops": (shops, [("a", "mall")])})
    features = kind.with_features(at(kind, "2024-01-05")).iloc[0]
    names = ["sales_sky_mode_28d", "sales_sky_entropy_28d", "sales_note_word_count_7d", "shops_site"]
    assert features[names].tolist() == ["sun", 1.5, 8, "mall"]


def test_each_metric_is_as_worked_out_by_hand():
    kind = kind_of([("a", f"{2020 + n}-01-01", value) for n, value in enumerate([1, 3, 7, 10, 20])], "1y")
    scored = kind.labels(at(kind, "2023-01-01")).dropna().assign(prediction=[13, 14], lower=9, upper=15)
    expected = {
        "mase": 1.5,
        "rmsse": 1.5,
        "bias": -10,
        "smape": 100 * (3 / 23 + 6 / 34),
        "wape": 30,
        "mae": 4.5,
        "rmse": 22.5**0.5,
        "coverage": 0.5,
    }
    assert kind.metrics(scored) == pytest.approx(expected)
    same(kind.metrics_by_distance(scored)["mase"], [1, 2])


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([("b", "2024-01-01", 1), ("b", "2024-01-01", 2)], 'series "b" has 2 rows in the period from 2024-01-01'),
        ([("b", "2024-01-15", 1)], 'start on day 1 of a month, but series "b" has a row at 2024-01-15'),
        (
            [("b", day, 1) for day in pd.date_range("2021-01", periods=12, freq="QS")],
            'series "b" has a row only every 3mo',
        ),
    ],
)
def test_a_duplicate_period_or_a_mixed_frequency_names_the_series(rows, message):
    kind = kind_of([("a", "2023-12-01", 1), ("a", "2024-01-01", 1), *rows])
    with pytest.raises(InputError, match=message):
        kind.labels(at(kind, "2024-01-01"))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"predict": {"distances": [0, 3]}}, "not a range of periods"),
        ({"predict": {"period": "1d"}}, "cover 1mo, not 1d"),
        ({"predict": {"of": "sales"}}, "not a number column"),
        ({"predict": {"lookback": "3mo", "blind": "2mo"}}, "fewer than two periods"),
        ({"predict": {"holidays": "Narnia"}}, "no holidays are known"),
        ({"predict": {"metric": "auc"}}, "not a metric of forecast"),
        ({"models": ["thetta"]}, 'Did you mean "theta"'),
        ({"models": [{"model": "arima", "params": {"order": [1, 1]}}]}, r"params.order: \[1, 1\] is not allowed"),
    ],
)
def test_settings_that_cannot_work_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        kind_of([("a", "2024-01-01", 1)], **settings)


def test_a_cutoff_with_too_many_labels_is_refused_before_they_are_made():
    table = {"columns": COLUMNS | {"time": "timestamp"}}
    rows = [(shop, "2023-12-31 23:00", 1) for shop in range(50)]
    kind = kind_of(rows, "1h", table, {"distances": [1, 1000]}, complete_until="2024-03-01")
    with pytest.raises(InputError, match="37,200,000 labels for one cutoff"):
        kind.rows(kind.calendar.cutoff("2024-01"))


def test_a_fixed_value_makes_one_series_of_all_the_shops():
    rows = pd.DataFrame({"shop": [*"abab"], "time": ["2024-01-01"] * 2 + ["2024-02-01"] * 2, "units": [1, 2, 4, 8]})
    spec = {
        "name": "total",
        "entity": "chain",
        "tables": {"sales": {"time": "time", "period": "1mo", "columns": {"chain": {"type": "id", "value": "all"}}}},
        "predict": {"kind": "forecast", "of": "sales.units", "distances": [1, 1], "agg": "sum"},
    }
    spec["tables"]["sales"]["columns"] |= COLUMNS
    labels = hitherto.load(spec, tables={"sales": rows}).labels("2024-02")
    assert labels[["chain", "label"]].to_numpy().tolist() == [["all", 12]]
