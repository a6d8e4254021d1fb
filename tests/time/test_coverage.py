"""Exports that begin late, stop early or have holes, in every kind. The oracle is the same data without the fault."""

import numpy as np
import pandas as pd
import pytest

import hitherto
from hitherto import InputError
from hitherto.checks.label_feed import feed_verdict
from hitherto.draft.cutoffs import fitting_cutoffs
from hitherto.results.coverage import coverage_notes, waiting
from hitherto.runner import Runner
from hitherto.runner.predict import instant_to_predict
from promise import as_it_was, assert_promise
from tiny import plain, project, stamp

DATED = {"time": "day", "columns": {"id": "id", "day": "date", "amount": "number"}}
ENTERED = {"time": "day", "recorded": "entered", "columns": DATED["columns"] | {"entered": "date"}}
TIMED = {"time": "day", "columns": DATED["columns"] | {"day": "timestamp"}}
STAFF = {"time": "hired", "columns": {"id": "id", "hired": "date", "left": "date"}}
QUESTIONS = {
    "window": {"kind": "window", "of": "orders", "horizon": "1mo"},
    "time_to_event": {"kind": "time_to_event", "of": "orders", "horizon": "1mo"},
    "forecast": {"kind": "forecast", "of": "orders.amount", "agg": "sum", "period": "1mo", "distances": [1, 1]},
}
QUITS = {
    "population": {"of": "staff", "until": "left"},
    "predict": {"kind": "window", "of": "staff.left", "horizon": "1mo"},
}
COUNT = {"recent": {"of": "visits", "agg": "count", "window": "30d"}}
every_kind_with_a_window = pytest.mark.parametrize("kind", QUESTIONS)


def events(start="2023-01-01", end="2024-06-30", rate=8, seed=0):
    random, days = np.random.default_rng(seed), pd.date_range(start, end)
    days = days.repeat(random.poisson(rate(days) if callable(rate) else rate, len(days)))
    return pd.DataFrame({"id": random.integers(0, 60, len(days)), "day": days, "amount": 1.0})


def without(frame, start, end):
    return frame[(frame["day"] < start) | (frame["day"] >= end)]


def staff(count=2000, end="2024-06-30", days_stayed=500, seed=0):
    random, days = np.random.default_rng(seed), pd.date_range("2022-01-01", end)
    hired = days[random.integers(0, len(days), count)]
    left = hired + pd.to_timedelta(random.geometric(1 / days_stayed, count), "D")
    return pd.DataFrame({"id": range(count), "hired": hired, "left": left})


def shop(orders, kind="window", table=DATED, others=None, **top):
    return project({"orders": (table, orders)} | (others or {}), **{"predict": QUESTIONS[kind]} | top)


def unknown_months(asked):
    """The cutoffs before the last whose labels are all unknown."""
    kind = asked.kind
    return [f"{each:%Y-%m}" for each in kind.cutoffs[:-1] if kind.labels(kind.rows(each))["label"].isna().all()]


def blocked_months(asked):
    kind = asked.kind
    return [f"{each:%Y-%m}" for each in kind.cutoffs if not feed_verdict(kind, kind.labels(kind.rows(each))).passed]


@every_kind_with_a_window
def test_missing_months_are_unknown_and_named(kind):
    asked = shop(without(without(events(), "2023-05", "2023-07"), "2024-02", "2024-03"), kind)
    assert unknown_months(asked) == ["2023-05", "2023-06", "2024-02"]
    assert "silent from 2023-05-01 until 2023-07-01, 2024-02-01 until 2024-03-01" in coverage_notes(asked.kind)[0]
    assert not blocked_months(asked)


@every_kind_with_a_window
def test_a_hole_is_known_at_the_first_cutoff_after_it_and_while_it_lasts(kind):
    kind = shop(without(events(), "2023-04", "2023-06"), kind).kind
    for cutoff in ("2023-05", "2023-06", "2023-07"):
        assert kind.labels(kind.rows(stamp("2023-04")), stamp(cutoff))["label"].isna().all()


def test_watching_for_an_event_ends_at_a_hole():
    labels = shop(without(events(rate=2), "2023-05-20", "2023-08"), "time_to_event").labels("2023-05")
    assert labels["label"].max() <= 19 and 0 < labels["observed"].mean() < 1


def test_a_hole_is_no_zero_in_the_past_of_a_series():
    kind = shop(without(events(), "2023-05", "2023-07"), "forecast").kind
    past = kind.windows(kind.rows(stamp("2023-09")), 5)
    assert np.isnan(past).all(axis=0).tolist() == [False, True, True, False, False]


def test_a_rare_outcome_shares_the_holes_of_its_table():
    orders = without(events(), "2023-05", "2023-06")
    orders.loc[orders.index % 200 == 0, "amount"] = 50
    assert unknown_months(shop(orders, predict=QUESTIONS["window"] | {"where": "amount > 10"})) == ["2023-05"]


@pytest.mark.parametrize("rate", [8, 200])
def test_a_few_misfiled_rows_do_not_fill_a_hole(rate):
    orders = events(rate=rate)
    misfiled = orders[orders.index % 150 == 0]
    assert unknown_months(shop(pd.concat([without(orders, "2023-05", "2023-07"), misfiled]))) == ["2023-05", "2023-06"]
    assert blocked_months(shop(pd.concat([without(orders, "2024-04", "2025"), misfiled]), complete_until="2024-07-01"))


def test_many_missing_months_are_no_rhythm():
    orders, missing = events(), ["2023-03", "2023-06", "2023-08", "2023-11", "2024-02"]
    assert unknown_months(shop(orders[~orders["day"].dt.strftime("%Y-%m").isin(missing)])) == missing


def test_a_month_that_every_series_lacks_is_not_zero():
    months = pd.date_range("2021-01-01", "2024-06-01", freq="MS")
    totals = without(pd.DataFrame({"id": np.arange(6).repeat(42), "day": np.tile(months, 6)}), "2023-05", "2023-06")
    predict = {"kind": "forecast", "of": "orders.amount", "gaps": "zero", "distances": [1, 1]}
    assert unknown_months(shop(totals.assign(amount=9), table=DATED | {"period": "1mo"}, predict=predict)) == [
        "2023-05"
    ]


def test_rows_that_come_like_clockwork_show_a_hole_however_few_they_are():
    months = pd.date_range("2021-01-01", "2024-06-01", freq="MS")
    totals = pd.DataFrame({"id": np.arange(4).repeat(42), "day": np.tile(months, 4), "amount": 9})
    assert unknown_months(shop(without(totals, "2023-05", "2023-06"), table=DATED | {"period": "1mo"})) == ["2023-05"]


def test_the_slow_first_months_of_a_feed_are_no_yearly_closure():
    for seed in range(10):
        everyone = staff(1000, seed=seed)
        known = everyone.assign(left=everyone["left"].where(everyone["left"] < "2024-01"))
        kind = project({"staff": (STAFF, known)}, **QUITS, complete_until="2024-07-01").kind
        assert kind.labels(kind.rows(stamp("2024-03")))["label"].isna().all()


def test_a_rollup_has_the_holes_of_its_source():
    days = {"rollup": {"of": "orders", "by": ["id", "day"]}, "columns": {"total": {"of": "amount", "agg": "sum"}}}
    tables = {"orders": DATED, "days": days}
    spec = {"name": "shop", "entity": "id", "tables": tables, "predict": QUESTIONS["window"] | {"of": "days"}}
    asked = hitherto.load(spec, tables={"orders": without(events(), "2023-05", "2023-06")})
    assert unknown_months(asked) == ["2023-05"] and asked.history.complete_until == stamp("2024-07")


@pytest.mark.parametrize("left", ["date", {"type": "date", "vanished": True}])
def test_monthly_snapshots_cover_the_time_up_to_the_last_of_them(left):
    everyone, exports = staff(600), []
    for day in pd.date_range("2023-01-31", "2024-06-30", freq="ME"):
        known = everyone[everyone["hired"] <= day].assign(exported=day)
        has_left = known["left"] <= day
        exports.append(known.assign(left=known["left"].where(has_left)) if left == "date" else known[~has_left])
    columns = STAFF["columns"] | {"exported": "date", "left": left}
    table = STAFF | {"snapshots": "exported", "key": "id", "columns": columns}
    asked = project({"staff": (table, pd.concat(exports))}, **QUITS)
    assert asked.history.complete_until == stamp("2024-07")
    assert (unknown_months(asked), blocked_months(asked), coverage_notes(asked.kind)) == ([], [], [])


def test_a_missing_month_end_batch_costs_only_its_own_month():
    orders = without(events(rate=lambda days: 80 * days.is_month_end), "2023-09", "2023-10")
    assert unknown_months(shop(orders)) == ["2023-09"]


HONEST = {
    "weekdays": lambda days: 8 * (days.day_of_week < 5),
    "closed each summer": lambda days: 8 * ~days.month.isin([7, 8]),
    "closed at the turn of the year": lambda days: 8 * ~days.isin(pd.date_range("2023-12-22", "2024-01-05")),
    "fast growth": lambda days: np.geomspace(0.2, 40, len(days)),
    "one a month": lambda days: np.full(len(days), 1 / 30),
    "a slump": lambda days: np.where((days >= "2023-03") & (days < "2023-06"), 1, 8),
    "a rush": lambda days: np.where((days >= "2024-01") & (days < "2024-04"), 20, 0.5),
    "month ends": lambda days: 30 * days.is_month_end,
}


@pytest.mark.parametrize("name", HONEST)
def test_an_honest_feed_loses_no_label(name):
    asked = shop(events("2021-01-01", rate=HONEST[name]), complete_until="2024-07-01")
    assert (unknown_months(asked), blocked_months(asked), asked.history.strays) == ([], [], [])


def test_covers_replaces_what_is_inferred():
    orders = without(events(), "2023-05", "2023-06")
    assert unknown_months(shop(orders, table=DATED | {"covers": {"except": []}})) == []
    covers = {
        "from": "2023-03",
        "until": "2024-02",
        "except": ["2023-08", {"from": "2023-10-20", "until": "2023-11-10"}],
    }
    asked = shop(orders, table=DATED | {"covers": covers}, cutoffs={"start": "2023-02"})
    assert unknown_months(asked) == ["2023-02", "2023-08", "2023-10", "2023-11"]
    assert asked.history.complete_until == stamp("2024-02")


@pytest.mark.parametrize(
    ("covers", "message"),
    [
        ({"from": "March"}, 'covers.from: "March" is not a month or a day'),
        ({"from": "2024-03", "until": "2024-01"}, "covers.until: is not after from"),
        ({"except": [{"from": "2024-03"}]}, "a stretch has a start and a later end"),
    ],
)
def test_a_wrong_covers_is_refused(covers, message):
    with pytest.raises(InputError, match=message):
        shop(events(), table=DATED | {"covers": covers})


@pytest.mark.parametrize("kind", ["window", "time_to_event"])
def test_outcomes_that_start_after_the_population_start_the_calendar(kind):
    kept = staff().query("left >= '2023-07-01'")
    tables = {"staff": (STAFF, kept.assign(left=kept["left"].where(kept["left"] < "2024-07")))}
    top = QUITS | {"predict": QUITS["predict"] | {"kind": kind}}
    assert project(tables, **top).kind.cutoffs[0] == stamp("2023-07")
    asked = project(tables, **top, cutoffs={"start": "2023-04"})
    assert unknown_months(asked) == ["2023-04", "2023-05", "2023-06"]
    assert "earlier labels are unknown" in coverage_notes(asked.kind)[0]


def after_a_trickle(start):
    orders = events()
    return orders[(orders["day"] >= start) | (orders.index % 30 == 0)]


CUSTOMERS = {"customers": (DATED, pd.DataFrame({"id": range(60), "day": "2022-12-01", "amount": 1}))}


@every_kind_with_a_window
def test_a_trickle_of_old_rows_does_not_hide_a_late_start(kind):
    asked = shop(after_a_trickle("2023-06"), kind, others=CUSTOMERS, cutoffs={"start": "2023-03"})
    assert unknown_months(asked) == ["2023-03", "2023-04", "2023-05"]
    assert "earlier labels are unknown" in coverage_notes(asked.kind)[0]
    assert fitting_cutoffs(asked.history)["start"] in ("2023-06", "2023-07")


@pytest.mark.parametrize("at", ["2023-06-01", "2023-07-01", "2023-10-01"])
def test_a_trickle_is_judged_by_what_was_known(at):
    orders = after_a_trickle("2023-06")
    then = shop(orders[orders["day"] < at], others=CUSTOMERS, complete_until=at)
    assert shop(orders, others=CUSTOMERS).kind.coverage(stamp(at)) == then.kind.coverage(None)


def test_a_pilot_with_few_entities_is_no_trickle():
    orders = events(rate=40)
    assert unknown_months(shop(orders[(orders["day"] >= "2023-06") | (orders["id"] < 2)])) == []


def test_the_calendar_does_not_depend_on_the_order_of_the_tables():
    tables = {"orders": (DATED, events("2023-03-01")), "visits": (DATED, events("2023-08-01"))}
    top = {"predict": QUESTIONS["window"], "cutoffs": {"every": "3mo"}}
    assert project(tables, **top).kind.cutoffs == project(dict(reversed(tables.items())), **top).kind.cutoffs


@pytest.mark.parametrize("predict", [*QUESTIONS.values(), {"kind": "event", "of": "orders.amount"}])
def test_neither_a_mistyped_year_nor_a_backdated_row_moves_the_grid(predict):
    orders = events().assign(entered=lambda rows: rows["day"])
    grid = shop(orders, table=ENTERED, predict=predict, cutoffs={"every": "3mo"}).kind.cutoffs
    for day, entered in (("1924-03-05", "1924-03-05"), ("0024-03-05", "2024-03-05"), ("2022-11-20", "2024-05-05")):
        extra = pd.DataFrame({"id": [1], "day": [day], "amount": [1.0], "entered": [entered]})
        rows = pd.concat([orders.astype({"day": "str", "entered": "str"}), extra], ignore_index=True)
        asked = shop(rows, table=ENTERED, predict=predict, cutoffs={"every": "3mo"})
        assert asked.kind.cutoffs[-len(grid) :] == grid and len(asked.kind.cutoffs) <= len(grid) + 1
        assert any(day in each for each in asked.history.strays) == (day < "2000")


def entered_late(orders):
    lags = pd.to_timedelta(np.random.default_rng(1).integers(10, 60, len(orders)), "D")
    return orders.assign(entered=orders["day"] + lags)


@every_kind_with_a_window
def test_a_label_waits_for_late_entries(kind):
    orders, top = entered_late(events()), {"table": ENTERED, "cutoffs": {"start": "2023-06", "end": "2024-06"}}
    exported, final = shop(orders.query("entered < '2024-07'"), kind, **top), shop(orders, kind, **top)
    assert unknown_months(exported)[-1:] == ([] if kind == "time_to_event" else ["2024-05"])
    assert exported.labels("2024-06")["label"].isna().all()
    assert exported.labels("2024-04")["label"].mean() == pytest.approx(final.labels("2024-04")["label"].mean(), 0.02)


def test_settle_overrides_the_inferred_wait():
    orders = entered_late(events()).query("entered < '2024-07'")
    assert unknown_months(shop(orders, table=ENTERED, predict=QUESTIONS["window"] | {"settle": "0d"})) == []


def test_a_series_does_not_read_periods_whose_rows_are_still_arriving():
    asked = shop(entered_late(events()), "forecast", ENTERED, cutoffs={"score_from": "2024-01"})
    assert asked.kind.lead == 2


@pytest.mark.parametrize("entered", ["at each month's end", "once, for the backlog"])
def test_rows_that_are_entered_in_batches_make_no_label_wait(entered):
    orders = events()
    in_batches = orders["day"] + pd.offsets.MonthEnd(0)
    backlog = orders["day"].clip(lower=pd.Timestamp("2024-03-10"))
    asked = shop(orders.assign(entered=backlog if "once" in entered else in_batches), table=ENTERED)
    assert asked.labels("2024-06")["label"].notna().all()


def test_the_newest_events_are_not_scored_on_their_quick_outcomes_alone():
    orders = events()
    orders["late"] = np.random.default_rng(2).random(len(orders)) < 0.4
    orders["paid"] = orders["day"] + pd.to_timedelta(np.where(orders["late"], 50, 5), "D")
    orders[["late", "paid"]] = orders[["late", "paid"]].astype(object).where(orders["paid"] < "2024-07")
    table = DATED | {"columns": DATED["columns"] | {"paid": "date", "late": {"type": "flag", "known": "paid"}}}
    asked = shop(orders, table=table, predict={"kind": "event", "of": "orders.late"})
    assert asked.labels("2024-06")["label"].isna().all()
    assert asked.labels("2024-05")["label"].mean() == pytest.approx(0.4, abs=0.1)


@every_kind_with_a_window
def test_outcomes_that_no_longer_match_their_filter_block_and_are_never_zero(kind):
    orders = events()
    orders.loc[orders["day"] >= "2024-04", "amount"] = -1
    asked = shop(orders, predict=QUESTIONS[kind] | {"where": "amount > 0"})
    assert unknown_months(asked) == ["2024-04", "2024-05", "2024-06"] and blocked_months(asked)
    asked = shop(orders, predict=QUESTIONS[kind] | {"where": "amount > 0"}, longest_silence="4mo")
    assert (unknown_months(asked), blocked_months(asked)) == ([], [])


def test_an_outcome_column_that_empties_is_no_sum_of_zero():
    orders = events()
    orders["amount"] = orders["amount"].where(orders["day"] < "2024-05")
    asked = shop(orders, predict=QUESTIONS["window"] | {"of": "orders.amount", "agg": "sum"})
    assert blocked_months(asked) == ["2024-05", "2024-06"]


def test_an_export_taken_in_the_morning_does_not_complete_its_day():
    orders = events("2024-03-01", rate=80)
    orders["day"] += pd.to_timedelta(np.random.default_rng(0).integers(8 * 3600, 20 * 3600, len(orders)), "s")
    assert shop(orders, table=TIMED).history.complete_until == stamp("2024-07-01")
    morning = shop(orders[orders["day"] < "2024-06-30 11:00"], table=TIMED)
    assert stamp("2024-06-30 10:00") < morning.history.complete_until <= stamp("2024-06-30 11:00")
    assert waiting(morning.kind).startswith('2024-07 waits for "orders", which stops at 2024-06-30 10:')


@pytest.mark.parametrize(("period", "frequency"), [("1mo", "MS"), ("1w", "7D"), ("1d", "D")])
def test_a_period_to_date_is_no_value_of_a_series(period, frequency):
    starts, random = pd.date_range("2021-01-01", periods=42, freq=frequency), np.random.default_rng(0)
    totals = pd.DataFrame(
        {"id": np.arange(5).repeat(42), "day": np.tile(starts, 5), "amount": random.normal(900, 40, 210)}
    )
    top = {
        "table": DATED | {"period": period},
        "predict": {"kind": "forecast", "of": "orders.amount", "distances": [1, 1]},
    }
    assert shop(totals, **top).history.complete_until > stamp(starts[-1])
    totals.loc[totals["day"] == starts[-1], "amount"] *= 0.7
    assert shop(totals, **top).history.complete_until == stamp(starts[-1])


@pytest.mark.parametrize("exits", ["in the same table", "in their own"])
def test_notice_dates_do_not_make_the_data_complete(exits):
    everyone = staff()
    notice = pd.to_timedelta(np.random.default_rng(1).choice([14, 30, 90], len(everyone)), "D")
    known = everyone.assign(left=everyone["left"].where(everyone["left"] - notice < "2024-07"))
    tables, top = {"staff": (STAFF, known)}, QUITS
    if exits == "in their own":
        hires = {"time": "hired", "columns": {"id": "id", "hired": "date"}}
        leavers = {"time": "left", "columns": {"id": "id", "left": "date"}}
        tables = {"staff": (hires, known), "exits": (leavers, known.dropna())}
        top = {"population": {"of": "staff", "until": "exits"}, "predict": QUITS["predict"] | {"of": "exits"}}
    assert project(tables, **top).history.complete_until == stamp(known["hired"].max() + pd.Timedelta(days=1))


def test_notice_dates_are_found_in_a_small_company_and_seldom_where_there_are_none():
    false_alarms = 0
    for seed in range(10):
        everyone = staff(300, seed=seed)
        notice = pd.to_timedelta(np.random.default_rng(seed).choice([14, 30, 90], 300, p=[0.5, 0.3, 0.2]), "D")
        announced, left = (
            project({"staff": (STAFF, everyone.assign(left=everyone["left"].where(known < "2024-07")))}, **QUITS)
            for known in (everyone["left"] - notice, everyone["left"])
        )
        assert announced.history.complete_until < stamp("2024-08")
        false_alarms += left.history.completeness.labels.is_inferred
    assert false_alarms <= 1


def test_a_hiring_freeze_is_no_notice_while_another_table_goes_on():
    for seed in range(5):
        frozen = staff(200, end="2024-03-31", seed=seed)
        frozen["left"] = frozen["left"].where(frozen["left"] < "2024-07")
        asked = project({"staff": (STAFF, frozen), "visits": (DATED, events())}, **QUITS)
        assert asked.history.complete_until == stamp("2024-07")


def test_exits_go_on_after_hiring_has_stopped():
    closed = staff(end="2023-12-31")
    closed["left"] = closed["left"].where(closed["left"] < "2024-07")
    asked = project({"staff": (STAFF, closed)}, **QUITS, auto_features=True)
    assert asked.history.ready_until == stamp(closed["left"].max() + pd.Timedelta(days=1))


def test_rare_outcomes_are_complete_as_far_as_the_other_tables_go_but_frequent_ones_wait():
    visits = {"visits": (DATED, events(end="2024-07-03"))}
    assert shop(events(end="2024-06-28", rate=0.1), others=visits).kind.cutoffs[-1] == stamp("2024-07")
    frequent = shop(events(end="2024-06-28"), others=visits).kind
    assert waiting(frequent).startswith('2024-07 waits for "orders", which ends on 2024-06-28.')


@pytest.mark.parametrize("predict", [*QUESTIONS.values(), {"kind": "event", "of": "orders.amount"}])
def test_points_wait_for_a_table_of_features_unless_it_has_ended_for_good(predict, caplog):
    orders, visits = events().assign(entered=lambda rows: rows["day"]), events(end="2024-04-30", seed=1)
    top = {"table": ENTERED, "predict": predict, "features": COUNT}
    kind = shop(orders, others={"visits": (DATED, visits)}, **top).kind
    assert stamp("2024-05-01") <= kind.rows(kind.cutoffs[-1])["as_of"].max() <= stamp("2024-05-02")
    assert waiting(kind).startswith('2024-06 waits for "visits", which has been silent since 2024-04-30.')
    with pytest.raises(InputError, match=r"beyond the data.*covers: \{until: 2024-05-01\}"):
        instant_to_predict(None, kind, may_go_back=False)
    assert stamp("2024-05-01") <= instant_to_predict(None, kind) <= stamp("2024-05-02")
    assert 'because "visits" has been silent since 2024-04-30' in caplog.text
    kind = shop(orders, others={"visits": (DATED | {"covers": {"until": "2024-05-01"}}, visits)}, **top).kind
    assert kind.with_features(kind.rows(stamp("2024-06")))["recent"].isna().all()


def test_a_table_that_no_feature_reads_makes_nothing_wait():
    assert shop(events(), others={"visits": (DATED, events(end="2024-04-30"))}).kind.cutoffs[-1] == stamp("2024-07")


def test_the_daily_job_refuses_a_clock_that_has_left_the_data_behind():
    with pytest.raises(InputError, match=r'beyond the data.*"orders" has been silent since 2024-06-30'):
        instant_to_predict(None, shop(events(), complete_until="now", auto_features=True).kind)


def test_a_count_through_a_hole_is_missing_from_the_day_that_the_hole_shows():
    visits = without(events(seed=1), "2023-05-10", "2023-06-10")
    asked = shop(events(), others={"visits": (DATED, visits)}, features=COUNT)
    days = pd.to_datetime(["2023-05-11", "2023-05-20", "2023-06-20", "2023-07-09"])
    counts = asked.features(pd.DataFrame({"id": "1", "as_of": days}))["recent"]
    assert counts.isna().tolist() == [False, True, True, False]


@pytest.mark.parametrize(
    ("agg", "expected"),
    [("days_since", [6, None, 6, 401]), ("last_gap", [7, 7, None, None]), ("mean_gap", [7, 7, None, None])],
)
def test_a_hole_is_no_silence_of_an_entity(agg, expected):
    weekly = pd.DataFrame({"id": 99, "day": pd.date_range("2023-01-02", "2023-07-03", freq="7D"), "amount": 1})
    visits = without(pd.concat([events(end="2024-12-31", seed=1), weekly]), "2023-05", "2023-07")
    asked = shop(events(), others={"visits": (DATED, visits)}, features={"x": {"of": "visits", "agg": agg}})
    days = pd.to_datetime(["2023-04-30", "2023-07-02", "2023-07-09", "2024-08-07"])
    assert plain(asked.features(pd.DataFrame({"id": "99", "as_of": days}))["x"]) == expected


def test_a_pause_in_hiring_leaves_tenure_known():
    hires = staff().query("hired < '2023-05' or hired >= '2023-08'").assign(left=pd.NaT)
    asked = shop(events(), others={"staff": (STAFF, hires)}, features={"tenure": {"of": "staff", "agg": "days_since"}})
    earlier = hires.query("hired < '2023-05'")
    assert asked.features(earlier[["id"]].assign(as_of=pd.Timestamp("2023-09")))["tenure"].notna().all()


def test_plain_features_need_no_cutoff():
    asked = shop(events(end="2023-01-20"), features={"recent": COUNT["recent"] | {"of": "orders"}})
    assert asked.features(pd.DataFrame({"id": ["nobody"], "as_of": pd.Timestamp("2023-01-15")}))["recent"].item() == 0


def test_a_static_list_gives_no_row_before_a_timed_table_has_shown_the_entity():
    listed = {"static": True, "columns": {"id": "id"}}, "id\na\nb\nc"
    asked = shop("id,day,amount\na,2024-01-05,1\nb,2024-03-05,1", others={"all": listed}, population={"of": "all"})
    assert list(asked.labels("2024-02")["id"]) == ["a"]


@every_kind_with_a_window
@pytest.mark.parametrize("at", ["2023-05-01", "2023-06-01", "2023-09-01", "2024-04-01"])
def test_deleting_the_future_changes_no_coverage_lag_label_or_feature(kind, at):
    frames = {
        "orders": entered_late(without(events("2023-02-10"), "2023-06-15", "2023-08-01")),
        "visits": without(events("2022-11-01", seed=1), "2023-04-10", "2023-05-20"),
    }

    def seen_at(frames, **top):
        others = {"visits": (DATED, frames["visits"])}
        asked = shop(frames["orders"], kind, ENTERED, others, features=COUNT, cutoffs={"score_from": at}, **top).kind
        rows = asked.rows_before(stamp(at))
        features = asked.with_features(pd.concat([rows, asked.rows(stamp(at))], ignore_index=True))
        return asked, asked.labels(rows, stamp(at)), features

    later, *found = seen_at(frames)
    past = {name: as_it_was(later.spec, name, frame, pd.Timestamp(at)) for name, frame in frames.items()}
    then, *expected = seen_at(past, complete_until=at)
    assert later.coverage(stamp(at)) == then.coverage(None) and later.cutoffs[: len(then.cutoffs)] == then.cutoffs
    for ours, theirs in zip(found, expected, strict=True):
        pd.testing.assert_frame_equal(ours, theirs, check_categorical=False)


@every_kind_with_a_window
def test_the_promise_holds_across_a_hole_with_late_entries(kind):
    predict = QUESTIONS[kind] | ({"period": "1w"} if kind == "forecast" else {})
    spec = {
        "name": "shop",
        "entity": "id",
        "tables": {"orders": ENTERED},
        "predict": predict,
        "cutoffs": {"score_from": "2024-01", "end": "2024-01"},
        "features": {"recent": COUNT["recent"] | {"of": "orders", "window": "90d"}},
        "models": ["baseline", "linear"],
    }
    assert_promise(spec, {"orders": entered_late(without(events(rate=3), "2023-08", "2023-10"))}, "2024-01-01")


@pytest.mark.parametrize("fault", ["the outcomes stop", "an old month is filled in"])
def test_a_grown_store_gives_the_verdicts_of_a_fresh_one(fault, tmp_path):
    orders = events("2023-07-01", rate=2)
    earlier = without(orders, "2024-05-10", "2025")
    later = earlier if "stop" in fault else pd.concat([orders, events("2024-01-01", "2024-01-31", rate=30)])

    def verdicts(rows, until, store):
        asked = shop(rows, complete_until=until, cutoffs={"score_from": "2025-01"})
        with Runner(asked, out=tmp_path / store, accept_changes=True) as runner:
            return [manifest.verdicts for manifest in runner.run("labels", runner.graph.cutoffs)]

    verdicts(earlier, "2024-05-10", "grown")
    assert verdicts(later, "2024-07-01", "grown") == verdicts(later, "2024-07-01", "fresh")
