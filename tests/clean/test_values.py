import datetime as dt
import time
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hitherto import InputError
from small_tables import cleaned, column_of, instant

NUMBER, DATE, CATEGORY = ({"type": name} for name in ("number", "date", "category"))
CASES = {
    "ids of any type": ([7, 7.0, "7", " 7.0 ", "007", Decimal("7.00")], "id", ["7", "7", "7", "7", "007", "7"]),
    "whole ids": (np.array([10, 9, -1, 10**15]), "id", ["10", "9", "-1", str(10**15)]),
    "small ids": (np.array([3, -1, 3] * 50, dtype="int8"), "id", ["3", "-1", "3"] * 50),
    "float ids": ([1e15, 1e17, None], "id", [str(10**15), "bad", None]),
    "ids rounded by a spreadsheet": (["1.23457E+15", "12E45"], "id", ["bad", "12E45"]),
    "categorical ids": (pd.Categorical([5, None, 10], categories=[10, 7, 5]), "id", ["5", None, "10"]),
    "usual missing": (["", " ", "NA", "n/a", "NULL", "\\N", "-", "NaN", "#N/A"], "number", [None] * 9),
    "names that look missing": (["NA", "None", "\\N", "N/A"], "category", ["NA", "None", None, None]),
    "allowed decides": (["NA", "N/A", "b"], CATEGORY | {"allowed": ["a", "N/A"]}, [None, "N/A", "bad"]),
    "own missing, typed": ([-999, 1], NUMBER | {"missing": -999, "min": 0}, [None, 1]),
    "own missing, text": (["-999.0", "?", "1"], NUMBER | {"missing": [-999, "?"]}, [None, None, 1]),
    "fold": (["São  Paulo", "SAO PAULO", "한국"], CATEGORY | {"fold": True}, ["sao paulo", "sao paulo", "한국"]),
    "fold and map": (["nyc", "New York"], CATEGORY | {"fold": True, "map": {"NYC": "New York"}}, ["new york"] * 2),
    "map from numbers": ([1.0, 2.0, 3.0], CATEGORY | {"map": {1: "low", 2: None}}, ["low", None, "3"]),
    "text": ([" a b ", None, "7.0"], "text", ["a b", None, "7.0"]),
    "flags": (["TRUE", "no", "Y", "0", "1.0", "maybe", None], "flag", [1, 0, 1, 0, 1, "bad", None]),
    "typed flags": ([0, 1, 2], "flag", [0, 1, "bad"]),
    "mapped flags": (["paper", "mail"], {"type": "flag", "map": {"paper": 1, "mail": 0}}, [1, 0]),
    "bounds": ([-1, 0, 10, 11, None], NUMBER | {"min": 0, "max": 10}, ["bad", 0, 10, "bad", None]),
    "allowed numbers": ([1, 2.5, 3], NUMBER | {"allowed": [1, 2.5]}, [1, 2.5, "bad"]),
    "required": ([1, None], NUMBER | {"required": True}, [1, "bad"]),
    "infinity": ([np.inf, 1], "number", ["bad", 1]),
    "too large": (["1e999", "+1", "2.", ".5"], "number", ["bad", 1, 2, 0.5]),
    "thousands": (["1,234.5", "1,234", "12,34,567", "1'000", "1,2,3"], "number", [1234.5, 1234, 1234567, 1000, "bad"]),
    "decimal commas": (["1.234,5", "1.234", "1\u202f234,5", "1,5E+03"], "number", [1234.5, 1234, 1234.5, 1500]),
    "declared mark": (["1.234", "1,234"], NUMBER | {"decimal": ","}, [1234, 1.234]),
    "the rarer mark": (["1.5", "2.5", "3,5"], "number", [1.5, 2.5, "bad"]),
    "signs": (["(5)", "5-", "\u22125", "-$5", "$-5", "$(5)", "--5", "(5", "5-6"], "number", [-5] * 6 + ["bad"] * 3),
    "percent": (["12%", "7 %"], "number", [0.12, 0.07]),
    "undeclared units": (["5 kg", "5k", "<5", "2024-01-05"], "number", ["bad"] * 4),
    "units": (["2 kg", "500g", "3", "1 lb"], NUMBER | {"units": {"kg": 1, "g": 0.001}}, [2, 0.5, 3, "bad"]),
    "currencies": (["$2", "2 €"], NUMBER | {"units": {"$": 1, "€": 1.5}}, [2, 3]),
    "scale": (["250", "x"], NUMBER | {"scale": 0.01, "max": 3}, [2.5, "bad"]),
    "day first": (["03/04/2024", "25/04/2024", "31/02/2024"], "date", ["2024-04-03", "2024-04-25", "bad"]),
    "month first": (["3/4/2024 1:05 PM", "4/25/2024 12:00 AM"], "timestamp", ["2024-03-04 13:05:00", "2024-04-25"]),
    "points": (["03.04.2024"], "date", ["2024-04-03"]),
    "spellings": (["3 April 2024", "Apr 3rd, 2024", "03-APR-2024", "2024/4/3", "20240403"], "date", ["2024-04-03"] * 5),
    "no dates": (["now", "today", "2024-04", "2024", "45385", "3/4/24", "2024-02-30"], "date", ["bad"] * 7),
    "format": (["03/04/24", "2024-05-06", "now"], DATE | {"format": "%d/%m/%y"}, ["2024-04-03", "2024-05-06", "bad"]),
    "excel": ([45385.5, 1e30], {"type": "timestamp", "format": "excel"}, ["2024-04-03 12:00:00", "bad"]),
    "unix": ([1712145600], {"type": "timestamp", "format": "unix"}, ["2024-04-03 12:00:00"]),
    "time in a date": (["2024-04-03 23:59:59.123456789"], "date", ["2024-04-03"]),
    "far dates": (["9999-12-31", "1500-01-01"], "date", ["9999-12-31", "1500-01-01"]),
    "placeholder": (
        pd.to_datetime(["1900-01-01", "2024-04-03"]),
        DATE | {"missing": "1900-01-01"},
        [None, "2024-04-03"],
    ),
    "empty dates": ([np.nan], "date", [None]),
    "empty names": ([None], "category", [None]),
}


@pytest.mark.parametrize("case", CASES)
def test_values_are_read_as_their_type(case):
    values, column, expected = CASES[case]
    assert column_of(values, column) == expected


@pytest.mark.parametrize(
    ("values", "column", "message"),
    [
        (["2024-01-01", "03/04/2024"], "date", 't:2: "x" is "03/04/2024", and no value shows .* format'),
        (["25/04/2024", "04/25/2024"], "date", 't:2: "x" is "04/25/2024", but "25/04/2024" has the day first'),
        (["5", "1,234"], "number", 't:2: "x" is "1,234", where the mark .* decimal'),
        (["$5", "€5"], "number", r't:2: "x" is "€5", but other values are in \$.*`units`'),
        (["2024"], DATE | {"format": "%Y%Q"}, "is not valid"),
    ],
)
def test_a_column_that_reads_two_ways_is_refused_with_the_setting(values, column, message):
    with pytest.raises(InputError, match=message):
        column_of(values, column)


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=8), st.booleans())
def test_the_text_of_a_number_gives_that_very_number(numbers, german):
    text = [f"{number:,}".translate(str.maketrans(",.", ".,") if german else {}) for number in numbers]
    assert column_of(text, NUMBER | {"decimal": "," if german else "."}) == numbers


@pytest.mark.parametrize("machine_zone", ["UTC", "Asia/Tokyo"])
def test_offsets_are_instants_and_the_rest_is_on_the_projects_clock(monkeypatch, machine_zone):
    times = ["2024-02-29 20:00 -05:00", "2024-03-01 08:00", "2024-03-01T08:00+09:00", "2024-03-01 08:00:00 UTC"]
    with monkeypatch.context() as patch:
        patch.setenv("TZ", machine_zone)
        time.tzset()
        read = column_of(times, "timestamp", timezone="America/Chicago")
    time.tzset()
    assert read == ["2024-02-29 19:00:00", "2024-03-01 08:00:00", "2024-02-29 17:00:00", "2024-03-01 02:00:00"]


@pytest.mark.parametrize("zone", ["America/Chicago", "Asia/Tokyo"])
@pytest.mark.parametrize("values", [["2024-03-01T00:00:00Z"], pd.to_datetime(["2024-03-01"], utc=True)])
def test_a_date_that_was_given_a_zone_stays_that_date(values, zone):
    assert column_of(values, "date", timezone=zone) == ["2024-03-01"]


def times_of(values, zone="UTC", **settings):
    table = {"time": "at", "columns": {"id": "id", "at": "timestamp"}} | settings
    return cleaned(table, {"id": 1, "at": values}, timezone=zone).table.at.tolist()


@pytest.mark.parametrize("bare", ["1950-05-13", dt.date(1950, 5, 13)])
def test_a_bare_date_among_timestamps_covers_its_day(bare):
    assert times_of([bare, "2016-11-27 00:00:00"]) == [instant("1950-05-14") - 1, instant("2016-11-27")]


@pytest.mark.parametrize("unit", ["s", "ns"])
def test_a_typed_midnight_is_an_instant(unit):
    assert times_of(pd.to_datetime(["2024-03-01"]).as_unit(unit), "Asia/Tokyo") == [instant("2024-02-29 15:00")]


def test_a_month_is_a_time_where_rows_cover_months():
    assert times_of(["2024-02", "Mar 2024"], period="1mo") == [instant("2024-03") - 1, instant("2024-04") - 1]


@pytest.mark.parametrize("zone", ["UTC", "America/Chicago", "Asia/Tokyo"])
def test_the_last_day_of_9999_never_passes(zone):
    table = {"time": "day", "columns": {"id": "id", "day": "date", "left": "date"}}
    result = cleaned(table, {"id": [1], "day": "2024-01-01", "left": "9999-12-31"}, timezone=zone)
    assert result.quarantine.empty
    assert result.table.visible(instant("2200"))["left"].isna().all()


def test_typed_columns_are_not_copied_and_categories_are_sorted_text():
    frame = pd.DataFrame({"id": [10, 9, 2] * 4, "at": np.arange(12).view("datetime64[us]"), "x": 1.5})
    clean = cleaned({"time": "at", "columns": {"id": "id", "at": "timestamp", "x": "number"}}, frame).table.frame
    assert np.shares_memory(clean["x"].to_numpy(), frame["x"].to_numpy())
    assert np.shares_memory(clean["at"].array.asi8, frame["at"].to_numpy())
    assert list(clean["id"].cat.categories) == ["10", "2", "9"]


def test_a_name_that_may_mean_missing_is_pointed_out():
    notes = cleaned({"static": True, "columns": {"id": "id", "land": "category"}}, {"id": [1], "land": "NA"}).notes
    assert notes == ['t.land: "NA" is read as a value. If it means that there is none, set missing: "NA".']


@pytest.mark.parametrize("typed", [False, True])
def test_a_columns_timezone_is_the_zone_of_its_times_that_have_none(typed):
    def read(values, kind):
        values = pd.to_datetime(values) if typed else values
        return column_of(values, {"type": kind, "timezone": "Europe/London"}, timezone="America/New_York")

    times = ["2024-01-15 03:00", "2024-03-20 12:00", "1900-01-01 00:00", None]
    assert read(times, "timestamp") == ["2024-01-14 22:00:00", "2024-03-20 08:00:00", None, None]
    assert read(times[:2], "date") == ["2024-01-14", "2024-03-20"]
    assert read(["2024-01-15"], "date") == ["2024-01-15"]
    assert read(["2024-01-15 03:00+01:00"], "timestamp") == ["2024-01-14 21:00:00"]


def test_panderas_switch_does_not_switch_the_quarantine_off():
    from pandera.config import config_context

    with config_context(validation_enabled=False):
        assert column_of([1, -1], {"type": "number", "min": 0}) == [1, "bad"]
