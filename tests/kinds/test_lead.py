"""`predict.lead`: events that are predicted some time before they happen."""

import numpy as np
import pandas as pd
import pytest

import hitherto
from hitherto.errors import InputError
from hitherto.kinds.automatic.candidates import candidates
from tiny import plain, project, stamp, with_columns

FLIGHTS = {
    "time": "due",
    "columns": {"id": "id", "due": "timestamp", "gate": "id", "delay": {"type": "number", "known": "3h"}},
}
PLANS = with_columns(FLIGHTS | {"ahead": True, "recorded": "planned", "key": "no"}, no="id", planned="timestamp")
QUESTION = {"kind": "event", "of": "flights.delay", "lead": "2h", "given": ["gate"]}


def clock(times):
    return list(times.dt.strftime("%d %H:%M"))


def test_a_row_stands_the_lead_before_its_event_and_sees_only_what_was_known_then():
    rows = "id,due,gate,delay\na,2024-02-29 18:00,1,5\na,2024-03-01 01:00,2,7\na,2024-03-01 05:30,3,9"
    features = {"last": {"of": "flights.delay", "agg": "last"}, "hour": {"derive": "hour", "of": "due"}}
    asked = project({"flights": (FLIGHTS, rows)}, predict=QUESTION, features=features, complete_until="2024-03-02")
    february, march = asked.labels("2024-02"), asked.labels("2024-03")
    assert (clock(february["as_of"]), clock(february["due"])) == (["29 16:00", "29 23:00"], ["29 18:00", "01 01:00"])
    assert (plain(february["label"]), plain(march["label"])) == ([5, 7], [9])
    seen = asked.features(asked.kind.rows(stamp("2024-03-01")))
    assert seen[["last", "hour"]].to_numpy().tolist() == [[5, 5]]  # The 01:00 flight's delay is known at 04:00.


def test_a_table_of_plans_gives_the_events_and_columns_that_stood_at_each_instant():
    rows = """no,id,due,planned,gate,delay
        changed,a,2024-03-05 12:00,2024-03-01,1,4
        changed,a,2024-03-05 12:00,2024-03-05 11:00,2,4
        added late,b,2024-03-05 12:00,2024-03-05 11:00,3,5
        moved,c,2024-03-05 12:00,2024-03-01,4,6
        moved,c,2024-03-05 18:00,2024-03-04,5,6"""
    asked = project({"flights": (PLANS, rows)}, predict=QUESTION, complete_until="2024-03-20")
    made = asked.kind.rows(stamp("2024-03-01"))
    assert made[["no", "gate"]].to_numpy().tolist() == [["changed", "1"], ["moved", "5"]]
    assert plain(asked.labels("2024-03")["label"]) == [4, 6]

    then = asked.kind.events_to_predict(stamp("2024-03-02"))
    assert then[["no", "gate"]].to_numpy().tolist() == [["changed", "1"], ["moved", "4"]]
    assert clock(then["as_of"]) == ["02 00:00"] * 2


@pytest.mark.parametrize(
    ("table", "message"),
    [(PLANS | {"ahead": False}, "Give the table `ahead: true`"), (FLIGHTS | {"ahead": "1h"}, "known only 1h ahead")],
)
def test_a_lead_that_the_table_cannot_keep_is_refused(table, message):
    with pytest.raises(InputError, match=rf"predict\.lead: .*{message}"):
        project({"flights": (table, "id")}, predict=QUESTION)


@pytest.fixture(scope="module")
def airport():
    """Flights that are late when their airport is windy, with the spec that is told nothing of that."""
    chance, hours = np.random.default_rng(0), pd.date_range("2024-01-01", "2024-04-10", freq="h")
    wind = np.sin(np.arange(len(hours)) / 9) + np.sin(np.arange(len(hours)) / 23)
    hour = np.sort(chance.integers(0, len(hours), 1500))
    flights = pd.DataFrame({"id": chance.integers(0, 40, 1500), "due": hours[hour], "gate": "LGA"})
    weather = {"time": "at", "period": "1h", "columns": {"gate": "id", "at": "timestamp", "wind": "number"}}
    spec = {
        "name": "flights",
        "entity": "id",
        "tables": {"flights": FLIGHTS, "weather": weather},
        "predict": QUESTION,
        "cutoffs": {"score_from": "2024-03", "end": "2024-03"},
        "auto_features": {"budget": 12},
        "models": ["linear"],
    }
    tables = {
        "flights": flights.assign(delay=10 * wind[hour] + chance.normal(size=1500)),
        "weather": pd.DataFrame({"gate": "LGA", "at": hours, "wind": wind}),
    }
    return spec, tables, hitherto.load(spec, tables).backtest()


def test_the_weather_at_the_one_airport_is_found_through_its_shared_id(airport):
    *_, results = airport
    scored = results.scored.query("model == 'best'")
    assert any(name.startswith("weather_wind") for name in results.descriptions)
    assert np.corrcoef(scored["prediction"], scored["label"])[0, 1] > 0.9


def test_a_live_run_repeats_the_backtest_and_predicts_the_flights_to_come_from_what_it_knows(airport):
    spec, tables, results = airport
    now, flights, weather = pd.Timestamp("2024-03-20 09:00"), tables["flights"], tables["weather"]
    schedule = flights[flights["due"] < now + pd.Timedelta(days=2)]
    then = {
        "flights": schedule.assign(delay=schedule["delay"].where(schedule["due"] + pd.Timedelta(hours=3) < now)),
        "weather": weather[weather["at"] + pd.Timedelta(hours=1) <= now],
    }
    live = hitherto.load(spec | {"complete_until": now.to_pydatetime()}, then).predict()
    is_later = live["due"] > stamp("2024-03-20 11:00")
    assert is_later.sum() == (schedule["due"] > "2024-03-20 11:00").sum() > 10
    assert (live["as_of"][is_later] == stamp(now)).all()

    ids = ["id", "occurrence", "due", "as_of"]
    both = live[~is_later].merge(results.predictions.query("model == 'best'"), on=ids)
    assert len(both) == (~is_later).sum() > 200
    np.testing.assert_allclose(both["prediction_x"], both["prediction_y"], rtol=1e-9)


def test_a_busy_group_s_outcomes_are_followed_over_a_shorter_time_than_a_quiet_one_s(airport):
    spec, tables, _ = airport
    chance, flights = np.random.default_rng(0), pd.concat([tables["flights"]] * 4, ignore_index=True)

    def shortest(gates):
        some = flights.assign(id=chance.integers(0, 900, len(flights)), gate=chance.integers(0, gates, len(flights)))
        found = candidates(hitherto.load(spec, tables | {"flights": some}).kind).values()
        by_gate = [each for each in found if getattr(each, "by", None) == "flights.gate"]
        return min(each.half_life.days for each in by_gate if each.half_life)

    assert shortest(2) == 1 < shortest(100)
