from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hitherto
from hitherto.catalog.derivations import DERIVATIONS
from hitherto.errors import InputError
from hitherto.features.derived import derive, describe
from hitherto.spec.features import Derived

NAN = np.nan
ZONE = "America/New_York"
TABLES = {
    "visits": pd.DataFrame({"id": ["a"], "day": ["2024-01-05"], "zip": ["27601"], "lat": [35.8], "lon": [-78.6]}),
    "towns": pd.DataFrame(
        {
            "zip": ["27601", "00501", "99999", "11111"],
            "name": ["Raleigh", "Suva", "Closed", "Nowhere"],
            "income": [70, 20, 1, None],
            "lat": [35.78, -18.14, 0, None],
            "lon": [-78.64, 178.44, 0, None],
            "fair": ["2024-10-17", "2031-01-01", "2024-07-04", None],
            "flooded": ["2024-01-01"] * 4,
            "faith": ["x"] * 4,
            "region": ["r", "r", "s", "s"],
        }
    ),
    "people": pd.DataFrame({"id": ["a"], "lat": [1], "lon": [2]}),
}


def spec_with(**features):
    point = {"lat": "number", "lon": "number"}
    towns = {"zip": "id", "name": "category", "income": "number", "region": "category", "flooded": "date"}
    towns |= {"fair": {"type": "date", "known": "ahead"}, "faith": {"type": "category", "sensitive": True}}
    return {
        "name": "visits",
        "timezone": ZONE,
        "entity": "id",
        "tables": {
            "visits": {"time": "day", "columns": {"id": "id", "day": "date", "zip": "id", **point}},
            "towns": {"static": True, "where": "name != 'Closed'", "columns": towns | point},
            "people": {"static": True, "columns": {"id": "id", **point}},
        },
        "predict": {"kind": "window", "of": "visits", "horizon": "1mo"},
        "features": features,
    }


@pytest.fixture(scope="module")
def run():
    history = hitherto.load(spec_with(n={"of": "visits", "agg": "count"}), TABLES).history

    def run(name, *inputs, **options):
        return derive(Derived(derive=name, of=["x"] * len(inputs), **options), list(inputs), history)

    return run


def times(*values):
    return pd.Series(pd.DatetimeIndex(values).as_unit("us").tz_localize(ZONE))


def texts(*values):
    return pd.Series(values, dtype="str")


def numbers(*values):
    return pd.Series(values, dtype=float)


SAMPLES = {
    "date": times("2024-03-10 03:30", "1969-12-31 23:59", "2999-12-31", "2024-03-10 03:30", None),
    "number": numbers(35.7, -20, np.inf, 35.7, NAN),
    "text": texts("Two words.", "", "未知 🙂", "Two words.", None),
    "code": texts("27601", "unseen", "", "27601", None).astype("category"),
    "zone": texts("UTC", "Asia/Tokyo", None, "UTC", None).astype("category"),
}
OPTIONS = {
    "holiday": {"country": "US"},
    "date": {"dates": ["2024-01-01", "2025-01-01"]},
    "area": {"table": "towns.income", "key": "zip"},
    "nearest": {"table": "towns.name"},
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", DERIVATIONS)
def test_a_derivation_keeps_the_contract(name, run):
    options = OPTIONS.get(name.rpartition("_")[2], {})
    takes = DERIVATIONS[name].takes
    inputs = [SAMPLES.get(role, SAMPLES[kind]).set_axis([9, 9, 4, 1, 0]) for role, kind in takes.items()]
    values = run(name, *inputs, **options)

    assert values.index.equals(inputs[0].index)
    assert str(values.dtype) in ("float64", "category", "str")
    assert values.iloc[0] == values.iloc[3]
    assert pd.isna(values.iloc[4])
    for rows in ([0], [1], [2], [4], []):
        alone = run(name, *(column.iloc[rows] for column in inputs), **options)
        assert str(alone.dtype) == str(values.dtype)
        pd.testing.assert_series_equal(alone.astype(object), values.iloc[rows].astype(object), check_exact=True)
    assert "first" in describe(Derived(derive=name, **options), ["first", "second", "third", "fourth"][: len(takes)])


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("year", {}, 2024),
        ("quarter", {}, 2),
        ("month", {}, 6),
        ("month", {"names": True}, "June"),
        ("week", {}, 26),
        ("day", {}, 30),
        ("day_of_year", {}, 182),
        ("weekday", {}, 7),
        ("weekday", {"names": True}, "Sunday"),
        ("is_weekend", {}, 1),
        ("hour", {}, 22),
        ("local_time", {}, 22.5),
        ("part_of_day", {}, "evening"),
        ("is_holiday", {"country": "US"}, 0),
        ("days_to_holiday", {"country": "US"}, 4),
        ("days_since_holiday", {"country": "US"}, 11),
        ("days_to_holiday", {"country": "US", "named": "christmas"}, 178),
        ("days_to_holiday", {"country": "DE", "region": "SL"}, 46),
        ("days_since_payday", {}, 2),
        ("days_to_payday", {"weekends": "same"}, 0),
        ("days_to_payday", {"days": 31, "weekends": "after"}, 1),
        ("days_to_payday", {"days": [15, "last"]}, 15),
        ("days_since_date", {"dates": "2020-06-30"}, 1461),
        ("days_to_date", {"dates": "2020-06-30"}, NAN),
        ("days_to_date", {"table": "towns.fair"}, 109),
    ],
)
def test_a_sunday_night_is_read_on_the_projects_clock(name, options, expected, run):
    np.testing.assert_equal(run(name, times("2024-06-30 22:30"), **options)[0], expected)


def test_local_time_follows_each_zones_daylight_saving(run):
    at = times("2024-03-09 12:00", "2024-03-11 12:00", "2024-04-01 12:00", "2024-04-01 12:00")
    zones = texts("Europe/Paris", "Europe/Paris", "Europe/Paris", "Asia/Kolkata")
    assert run("local_time", at, zones).tolist() == [18, 17, 18, 21.5]
    with pytest.raises(InputError, match=r'"Europe/Pariss" is not a time zone. Did you mean "Europe/Paris"'):
        run("hour", at[:1], texts("Europe/Pariss"))


@given(day=st.dates(date(1950, 1, 1), date(2100, 1, 1)), first=st.dates(date(1950, 1, 1), date(2100, 1, 1)))
def test_fortnightly_paydays_equal_a_walk_through_the_days(run, day, first):
    expected = next(gap for gap in range(14) if (day + timedelta(gap) - first).days % 14 == 0)
    assert run("days_to_payday", times(day), fortnightly_from=first, weekends="same")[0] == expected


def test_days_between_two_midnights_are_whole_across_a_clock_change(run):
    assert run("days_between", times("2024-03-09"), times("2024-03-11"))[0] == 2


def test_distances_are_along_the_globe(run):
    km = run("distance_km", numbers(0, 90, 0, 91), numbers(179, 0, 1, 0), to=[0, -179])
    np.testing.assert_allclose(km, np.array([2, 90, 180, NAN]) * 111.195, rtol=1e-5)


def test_areas_and_points_come_from_the_rows_that_the_table_keeps(run):
    np.testing.assert_equal(run("area", texts("00501", "501", "99999"), **OPTIONS["area"]).tolist(), [20, NAN, NAN])
    north, east = numbers(-18.14, 36.78, 0), numbers(-179.9, -78.64, 0)
    assert run("nearest", north, east, table="towns.name").tolist() == ["Suva", "Raleigh", "Raleigh"]
    assert run("nearest", north, east, table="towns")[1] == pytest.approx(111.195, rel=1e-5)
    with pytest.raises(InputError, match='several values of "income" for the region "r"'):
        run("area", texts("r"), table="towns.income", key="region")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("clean_text", "the cat sat it made a little cafe"),
        ("text_length", 43),
        ("word_count", 8),
        ("reading_level", pytest.approx(0.39 * 8 / 2 + 11.8 * 9 / 8 - 15.59)),
    ],
)
def test_a_text_is_measured(name, expected, run):
    assert run(name, texts("The cat sat. It made a <i>little</i> café!!"))[0] == expected


@pytest.mark.parametrize(
    ("name", "a", "b", "expected"),
    [
        ("token_similarity", "Joe's Pizza", "pizza, JOES (downtown)", 1),
        ("jaccard_similarity", "a a b", "a c d", 1 / 4),
        ("cosine_similarity", "a a b", "a c d", 2 / 15**0.5),
        ("hamming_similarity", "karolin", "kathrins", 4 / 8),
        ("levenshtein_similarity", "kitten", "sitting", 4 / 7),
    ],
)
def test_similarities_run_from_0_to_1(name, a, b, expected, run):
    np.testing.assert_allclose(run(name, texts(a, a, a, "?"), texts(b, a, "x", b)), [expected, 1, 0, NAN])
    assert run(name, texts(a), to=b)[0] == pytest.approx(expected)


def test_an_input_of_the_wrong_type_is_refused(run):
    with pytest.raises(InputError, match='"x" is a number, and the time of weekday must be a date'):
        run("weekday", numbers(1))


def test_an_error_in_a_derivation_names_its_feature_once():
    project = hitherto.load(spec_with(on={"derive": "weekday", "of": "visits.lat"}), TABLES)
    with pytest.raises(InputError, match=r'^features\.on: "visits\.lat" is a number'):
        project.features(pd.DataFrame({"id": ["a"], "as_of": ["2024-02-01"]}))


def test_the_engine_gives_a_derivation_as_of_and_the_entitys_latest_values():
    features = {
        "on": {"derive": ["weekday", "month"]},
        "income": {"derive": "area", "of": "visits.zip", **OPTIONS["area"]},
    }
    rows = pd.DataFrame({"id": "a", "as_of": times("2024-01-05", "2024-02-06")})
    values = hitherto.load(spec_with(**features), TABLES).features(rows)
    np.testing.assert_equal(values[["on_weekday", "on_month", "income"]].to_numpy(), [[5, 1, NAN], [2, 2, 70]])


POINT = ["visits.lat", "visits.lon"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ({"derive": "week_day"}, 'Did you mean "weekday"'),
        ({"derive": "log"}, "Write encode: log"),
        ({"derive": "weekday", "name": True}, 'Did you mean "names"'),
        ({"derive": "text_length"}, r"got 0 inputs. Write of: \[text\]"),
        ({"derive": "distance_km", "of": POINT}, "with the option to"),
        ({"derive": "distance_km", "of": POINT, "to": [120, 0]}, "less than or equal to 90"),
        ({"derive": "is_holiday"}, 'needs the option "country"'),
        ({"derive": "is_holiday", "country": "Atlantis"}, 'no holidays are known for "Atlantis"'),
        ({"derive": "is_holiday", "country": "US", "region": "XX"}, r"features\.x\.region"),
        ({"derive": "is_holiday", "country": "US", "named": "Cristmas Day"}, 'Did you mean "Christmas Day"'),
        ({"derive": "days_to_date"}, "has no dates"),
        ({"derive": "days_to_date", "table": "towns.flooded"}, "hidden until a date has passed"),
        ({"derive": "nearest", "of": POINT, "table": "towns.faith"}, "is sensitive"),
        ({"derive": "area", "of": "visits.zip", "table": "towns.income", "key": "faith"}, "is sensitive"),
        ({"derive": "area", "of": "visits.zip", "table": "towns.incom", "key": "zip"}, 'Did you mean "income"'),
        ({"derive": "area", "of": "visits.zip", "table": None, "key": "zip"}, "there is no table"),
        ({"derive": "nearest", "of": POINT, "table": "visits"}, "changes over time"),
        ({"derive": "nearest", "of": POINT, "table": "people"}, "lists the entities"),
    ],
)
def test_a_wrong_or_leaky_line_is_refused(line, message):
    with pytest.raises(InputError, match=message):
        hitherto.load(spec_with(x=line), TABLES)
