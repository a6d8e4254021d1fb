"""A population whose exits are in a table of their own."""

import numpy as np
import pandas as pd
import pytest

from hitherto import InputError
from promise import assert_promise
from tiny import SPELLS, C, project, with_columns

HIRES = {"time": "hired", "columns": {"id": "id", "hired": "date"}}
EXITS = {"time": "left", "columns": {"id": "id", "left": "date"}}
APART = {"of": "staff", "until": "exits"}


def members(hires, exits, table=HIRES, until="exits", **top):
    tables = {
        "exits": (EXITS, "\n".join(["id,left", "z,2020-01-01", *(f"a,{day}" for day in exits)])),
        "staff": (table, "\n".join(["id,hired", "b,2020-01-01", *(f"a,{day}" for day in hires)])),
    }
    asked = project(tables, population={"of": "staff", "until": until}, complete_until="2024-05-01", **top)
    return "".join(asked.labels(C)["id"])


@pytest.mark.parametrize("zone", ["UTC", "America/Chicago"])
@pytest.mark.parametrize(
    ("hires", "exits", "expected"),
    [
        pytest.param(["2021-01-01"], [], "ab", id="stays"),
        pytest.param(["2021-01-01"], ["2024-02-29"], "b", id="has left"),
        pytest.param(["2021-01-01"], ["2024-03-01"], "ab", id="leaves at the cutoff"),
        pytest.param(["2021-01-01", "2023-01-01"], ["2022-01-01"], "ab", id="rehired"),
        pytest.param(["2023-01-01"], ["2022-01-01"], "ab", id="the rehire overwrote the first start"),
        pytest.param(["2021-01-01", "2023-01-01"], ["2022-01-01"] * 2, "ab", id="an exit entered twice"),
        pytest.param(["2021-01-01", "2021-01-01"], ["2022-01-01"], "b", id="a start entered twice"),
        pytest.param(["2021-01-01", "2022-01-01"], ["2022-01-01"], "ab", id="a transfer"),
        pytest.param(["2022-01-01"], ["2022-01-01"], "b", id="left as they came"),
    ],
)
def test_the_later_of_the_start_and_the_exit_decides(hires, exits, expected, zone):
    assert members(hires, exits, timezone=zone) == members(hires, exits, until="exits.left") == expected


def test_any_exit_ends_a_spell_in_a_list_without_dates():
    listed = {"static": True, "columns": {"id": "id"}}
    assert members(["2023-01-01"], ["2022-01-01"], listed, timezone="Asia/Tokyo") == "b"
    assert members(["2023-01-01"], ["2024-04-01"], listed) == "ab"


@pytest.fixture(scope="module")
def staff():
    random, count = np.random.default_rng(0), 400
    hired = pd.Timestamp("2021-01-01") + pd.to_timedelta(random.integers(1100, size=count), "D")
    left = hired + pd.to_timedelta(random.integers(700, size=count), "D")
    team = random.choice(list("xyz"), count)
    return pd.DataFrame({"id": range(count), "hired": hired, "left": left.where(left < "2024-06-01"), "team": team})


def features(exits):
    return {
        "tenure": {"of": "staff.hired", "agg": "days_since"},
        "size": {"of": "staff", "agg": "headcount", "by": "team"},
        "attrition": {"of": exits, "agg": "attrition", "by": "team", "window": "1y"},
    }


@pytest.mark.parametrize("kind", ["window", "time_to_event"])
def test_two_tables_give_the_rows_labels_and_group_features_of_one(staff, kind):
    def asked(tables, population, exits):
        predict = {"kind": kind, "of": exits, "horizon": "3mo"}
        return project(tables, population=population, predict=predict, features=features(exits))

    one = asked({"staff": (with_columns(SPELLS, team="category"), staff)}, APART | {"until": "left"}, "staff.left")
    tables = {"staff": (with_columns(HIRES, team="category"), staff), "exits": (EXITS, staff.dropna())}
    two = asked(tables, APART, "exits")
    for month in ("2022-01", "2023-06", "2024-02"):
        rows = one.labels(month)
        pd.testing.assert_frame_equal(two.labels(month), rows)
        pd.testing.assert_frame_equal(two.features(rows), one.features(rows))


def test_the_promise_holds_where_exits_are_entered_late(staff):
    exits = staff.dropna().assign(entered=lambda rows: rows["left"] + pd.to_timedelta(rows["id"] % 50, "D"))
    late = with_columns(EXITS, entered="date") | {"recorded": "entered"}
    spec = {
        "name": "apart",
        "entity": "id",
        "tables": {"staff": with_columns(HIRES, team="category"), "exits": late},
        "population": APART,
        "predict": {"kind": "window", "of": "exits", "horizon": "3mo"},
        "cutoffs": {"start": "2022-06", "score_from": "2023-06", "end": "2023-06"},
        "auto_features": {"budget": 20},
        "models": ["linear"],
    }
    assert_promise(spec, {"staff": staff.drop(columns="left"), "exits": exits}, "2023-06-01")


def test_a_bad_exit_stops_the_run_even_where_something_else_is_predicted():
    tables = {"staff": (HIRES, "id,hired\na,2021-01-01"), "exits": (EXITS, "id,left\na,soon\nb,2022-01-01")}
    with pytest.raises(InputError, match="keep someone in the population who has left it"):
        project(tables, population=APART).labels("2021-01")


@pytest.mark.parametrize(
    ("until", "message"),
    [("exit", 'has no column "exit"'), ("exits.id", "has no time"), ("staff", "would end as it begins")],
)
def test_exits_that_cannot_end_a_spell_are_refused(until, message):
    with pytest.raises(InputError, match=rf"population\.until.*{message}"):
        members([], [], until=until)
