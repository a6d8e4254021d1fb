"""Faults that similar tools had, and the right answer to each. C is the cutoff 2024-03-01."""

import time

import numpy as np
import pandas as pd
import pytest
import yaml

from hitherto import InputError
from hitherto.features.describe import as_yaml
from hitherto.kernels.sorting import sort_groups
from tiny import SALES, SPELLS, C, feature, plain, project, with_columns

TOTAL = {"of": "sales.amount", "agg": "sum"}
LAST = {"of": "sales.amount", "agg": "last"}
RECORDED = with_columns(SALES, entered="date") | {"recorded": "entered"}


def sales(*lines, table=SALES):
    return {"sales": (table, "\n".join([",".join(table["columns"]), *lines]))}


def test_a_row_at_the_cutoff_feeds_the_label_and_not_the_feature():
    tables = sales("a,2024-02-29,5", "a,2024-03-01 00:00,7")
    asked = project(tables, predict={"kind": "window", "horizon": "1mo"} | TOTAL, complete_until="2024-04-01")
    assert (feature(tables, TOTAL), list(asked.labels("2024-03")["label"])) == (5, [7])


def test_adjacent_windows_share_no_row():
    tables = sales("a,2024-01-15,3", "a,2024-02-01 00:00,4")
    assert [feature(tables, TOTAL | {"window": "1mo"}, at) for at in ("2024-02-01", C)] == [3, 4]


def test_a_date_covers_its_day():
    tables = sales("a,2024-03-10,3", "a,2024-03-10 13:00,4")
    assert [feature(tables, TOTAL, at) for at in ("2024-03-10 14:00", "2024-03-11")] == [4, 7]


def test_a_backdated_row_waits_until_it_is_recorded():
    tables = sales("a,2024-02-20,50,2024-03-05", table=RECORDED)
    assert [feature(tables, TOTAL, at) for at in (C, "2024-04-01")] == [0, 50]


def test_the_latest_visible_revision_wins():
    revisions = [
        f"a,2024-02-01,{n},2024-{day},k" for n, day in ((3, "02-04"), (1, "02-02"), (4, "03-02"), (2, "02-03"))
    ]
    tables = sales(*revisions, table=with_columns(RECORDED, key="id") | {"key": "key"})
    assert (feature(tables, TOTAL), feature(tables, {"of": "sales", "agg": "count"})) == (3, 1)


@pytest.mark.parametrize("zone", ["UTC", "Asia/Tokyo", "America/Los_Angeles"])
def test_the_zone_of_the_machine_does_not_matter(zone, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", zone)
        time.tzset()
        total = feature(sales("a,2024-02-29 20:00-05:00,1", "a,2024-03-01 08:00+09:00,2"), TOTAL)
    time.tzset()
    assert total == 2


def test_days_are_calendar_days_across_a_clock_change():
    tables = sales("a,2024-03-01,1", "a,2024-03-02,2")
    lines = TOTAL | {"window": "30d"}, {"of": "sales", "agg": "days_since"}
    assert [feature(tables, line, "2024-04-01", timezone="America/Chicago") for line in lines] == [2, 30]


def test_a_month_before_march_31_starts_on_february_29():
    assert feature(sales("a,2024-02-28,1", "a,2024-02-29,2"), TOTAL | {"window": "1mo"}, "2024-03-31") == 2


def test_a_month_and_thirty_days_share_a_pass_whichever_is_longer():
    tables = sales("a,2024-01-31,1", "a,2024-02-10,2", "a,2024-03-01,4")
    rows = pd.DataFrame({"id": "a", "as_of": pd.to_datetime([C, "2024-04-01"])})
    totals = project(tables, features={"x": TOTAL | {"window": ["30d", "1mo"]}}).features(rows)
    assert (list(totals["x_30d"]), list(totals["x_1mo"])) == ([3, 0], [2, 4])


def test_a_period_counts_once_it_is_over_and_is_aged_from_its_start():
    tables = sales("a,2024-01-01,2", "a,2024-02-01,4", "a,2024-03-01,900", table=SALES | {"period": "1mo"})
    assert feature(tables, {"of": "sales.amount", "agg": "mean"}, "2024-03-20") == 3
    assert feature(tables, {"of": "sales", "agg": "days_since"}) == 29


def test_a_huge_value_spoils_neither_its_neighbours_nor_later_windows():
    tables = sales("a,2024-01-01,1e18", "a,2024-02-02,0.1", "a,2024-02-03,0.2", "b,2024-02-02,0.1", "b,2024-02-03,0.2")
    assert feature(tables, TOTAL | {"window": "1mo"}, ids=["a", "b"]) == [0.1 + 0.2] * 2
    assert feature(tables, TOTAL | {"agg": "std"}, ids="b") == pytest.approx(0.005**0.5, rel=1e-12)


def test_a_small_deviation_survives_a_large_mean():
    tables = sales(*(f"a,2024-02-0{day},{10**9 + day / 8}" for day in (1, 2, 3)))
    assert feature(tables, TOTAL | {"agg": "std"}) == 0.125


def test_rows_come_back_in_their_order_with_their_own_columns_whatever_the_ids_type():
    rows = pd.DataFrame({"id": [9.0, 7.0, None], "as_of": [C] * 3, "note": list("xyz")}, index=[5, 5, 2])
    result = project(sales("7,2024-02-01,3"), features={"x": TOTAL}).features(rows)
    pd.testing.assert_frame_equal(result, rows.assign(x=[0.0, 3.0, 0.0]))


def test_ties_go_by_position_and_last_may_be_empty():
    assert feature(sales("a,2024-02-01,9", "a,2024-02-01,1"), LAST) == 1
    assert feature(sales("a,2024-02-01,9", "a,2024-02-02,"), LAST) is None


def test_an_attribute_expires():
    tables = sales("a,2024-01-15,9", table=with_columns(SALES, amount={"type": "number", "expires": "1mo"}))
    assert [feature(tables, LAST, at) for at in ("2024-02-15", "2024-02-16")] == [9, None]


def test_a_date_fixed_ahead_is_seen_before_it_passes():
    tables = sales("a,2024-02-20,1,2024-03-11", table=with_columns(SALES, due={"type": "date", "known": "ahead"}))
    lines = [{"agg": "days_since"}, {"agg": "any"}, {"agg": "any", "next": "2w"}, {"agg": "any", "next": "1w"}]
    assert [feature(tables, {"of": "sales.due"} | line) for line in lines] == [-10, 0, 1, 0]


def test_plans_are_known_as_far_ahead_as_declared():
    tables = sales("a,2024-03-08,1", "a,2024-03-09,2", table=SALES | {"ahead": "1w"})
    assert (feature(tables, TOTAL | {"next": "1mo"}), feature(tables, TOTAL)) == (1, 0)


def test_ranges_cut_the_time_since_an_event():
    line = {"of": "sales", "agg": "days_since", "ranges": ["0mo", "12mo", "15mo"]}
    rows = pd.DataFrame({"id": ["a", "b", "c"], "as_of": C})
    ranges = project(sales("a,2023-03-02,1", "b,2023-03-01,1"), features={"x": line}).features(rows)
    assert (list(ranges["x_0mo_to_12mo"]), list(ranges["x_12mo_to_15mo"])) == ([1, 0, 0], [0, 1, 0])


def test_a_pivot_has_the_values_that_were_visible_at_score_from():
    rows = "a,2024-01-05,1,Sick Day", "a,2024-01-06,2,trip", "a,2024-02-05,4,new", "a,2024-02-06,8,trip"
    tables = sales(*rows, table=with_columns(SALES, kind="category"))
    asked = project(tables, features={"x": TOTAL | {"pivot": "kind"}}, cutoffs={"score_from": "2024-02"})
    totals = asked.features(pd.DataFrame({"id": ["a"], "as_of": C}))
    assert totals.drop(columns=["id", "as_of"]).iloc[0].to_dict() == {"x_sick_day": 1, "x_trip": 10}


STAFF = {
    "staff": (SPELLS, "id,hired,left\na,2023-01-01,\nb,2023-01-01,\nc,2023-01-01,"),
    "jobs": (
        {"time": "at", "columns": {"id": "id", "at": "date", "boss": {"type": "id", "to": "staff"}}},
        "id,at,boss\na,2023-01-01,b\na,2024-02-15,c",
    ),
}


def test_a_link_is_followed_as_it_stood():
    tables = sales("b,2024-01-10,1", "c,2024-01-10,2", "c,2024-03-10,3") | STAFF
    assert [feature(tables, LAST | {"via": "jobs.boss"}, at) for at in ("2024-02-01", C)] == [1, 2]


def test_a_lookup_takes_the_value_at_each_row_s_own_time():
    table = with_columns(SALES, boss={"type": "id", "lookup": "jobs.boss"})
    tables = {"sales": (table, "id,at,amount\na,2024-02-01,1\na,2024-02-20,2")} | STAFF
    assert feature(tables, TOTAL | {"where": "boss == 'b'"}) == 1


def test_tables_are_linked_in_two_hops():
    lines = {"order": {"type": "id", "to": "orders"}, "item": {"type": "id", "to": "prices"}}
    tables = {
        "orders": (
            with_columns(SALES, order="id") | {"key": "order"},
            "id,at,amount,order\na,2024-02-01,0,1\na,2024-03-05,0,2",
        ),
        "lines": ({"time": "orders.at", "columns": lines}, "order,item\n1,x\n1,x\n2,x"),
        "prices": (
            {"time": "at", "columns": {"item": "id", "at": "date", "price": "number"}},
            "item,at,price\nx,2024-01-01,5\nx,2024-02-10,7",
        ),
    }
    assert [feature(tables, {"of": "lines.item.price", "agg": "sum"}, at) for at in (C, "2024-04-01")] == [10, 17]


def test_a_static_entity_counts_towards_a_group_only_once_it_has_been_seen():
    sizes = ({"static": True, "columns": {"id": "id", "size": "number"}}, "id,size\na,1\nb,3")
    tables = sales("a,2024-01-01,1", "b,2024-03-10,1") | {"sizes": sizes}
    mean = {"of": "sizes.size", "agg": "mean", "by": "everyone"}
    assert [feature(tables, mean, at) for at in (C, "2024-04-01")] == [1, 2]
    assert feature(tables, {"of": "sizes.size", "agg": "last"}, ids="b") == 3


def test_a_table_with_a_part_of_the_entity_is_linked_by_it():
    tables = sales("a,2024-02-01,1,x", "a,2024-02-01,2,y", "b,2024-02-01,4,x", table=with_columns(SALES, item="id"))
    tables["visits"] = (SALES, "id,at,amount\na,2024-02-01,10")
    features = {"x": TOTAL, "y": {"of": "visits.amount", "agg": "sum"}, "z": TOTAL | {"by": "item"}}
    rows = pd.DataFrame({"id": ["a", "b", "b"], "item": ["y", "x", "y"], "as_of": C})
    result = project(tables, entity=["id", "item"], features=features).features(rows)
    assert result[["x", "y", "z"]].to_numpy().tolist() == [[2, 10, 2], [4, 0, 5], [0, 0, 2]]


def test_a_function_is_handed_only_what_was_visible(tmp_path):
    (tmp_path / "own_features.py").write_text(
        "def owed(visible, rows):\n"
        "    return rows['id'].map(visible[visible['paid'].isna()].groupby('id')['amount'].sum())\n"
    )
    rows = "a,2024-02-01,1,2024-02-20", "a,2024-02-02,2,2024-03-20", "a,2024-03-02,4,"
    tables = sales(*rows, table=with_columns(SALES, paid="date"))
    line = {"python": "own_features:owed", "of": "sales"}
    assert [feature(tables, line, at, folder=tmp_path) for at in (C, "2024-04-01")] == [2, 4]


@pytest.mark.parametrize(
    ("where", "total"),
    [
        ("kind != 'p'", 2),
        ("not kind == 'p'", 6),
        ("kind not in ['p']", 2),
        ("kind is missing", 4),
        ("kind is not missing and 1 < amount <= 2", 2),
        ("'q' == kind or amount % 4 == 0", 6),
        ("at >= '2024-02-02'", 6),
        ("at - '2024-02-01' > 1", 4),
        ("kind == 7", 0),
        ("amount / 0 > 0 and false", 0),
    ],
)
def test_conditions(where, total):
    rows = "a,2024-02-01,1,p", "a,2024-02-02,2,q", "a,2024-02-03,4,"
    assert feature(sales(*rows, table=with_columns(SALES, kind="category")), TOTAL | {"where": where}) == total


def test_quoted_text_matches_a_folded_column_however_it_is_spelled():
    tables = sales("a,2024-02-01,1,CAFE", table=with_columns(SALES, kind={"type": "category", "fold": True}))
    assert feature(tables, TOTAL | {"where": "kind == 'Café'"}) == 1


def test_a_comparison_of_unlike_things_names_its_feature():
    with pytest.raises(
        InputError, match=r"features\.x\.where: in \"amount == 'big'\": a number or flag is compared with text"
    ):
        feature(sales("a,2024-02-01,1"), TOTAL | {"where": "amount == 'big'"})


def test_a_formula_may_use_features_that_come_later_and_is_missing_for_a_division_by_zero():
    features = {"pace": {"expr": "n_1mo / n_1y"}, "n": {"of": "sales", "agg": "count", "window": ["1mo", "1y"]}}
    rows = pd.DataFrame({"id": ["a", "b"], "as_of": C})
    result = project(sales("a,2024-01-01,1", "a,2024-02-02,1"), features=features).features(rows)
    assert plain(result["pace"]) == [0.5, None]


def test_features_printed_as_yaml_read_back_the_same():
    features = {"x": TOTAL | {"where": "amount in [1, 2]", "window": ["1mo", "1y"]}, "y": {"expr": "x_1mo * 2"}}
    features |= {"z": {"of": "sales", "agg": "days_since", "ranges": ["0d", "1w"]}, "m": {"derive": "month"}}
    written = project(sales("a,2024-01-01,1"), features=features).spec.features
    assert project(sales("a,2024-01-01,1"), **yaml.safe_load(as_yaml(written))).spec.features == written


@pytest.mark.parametrize("spread", [3, 10**3, 10**15])
def test_groups_are_sorted_as_numpy_sorts_them(spread):
    rng = np.random.default_rng(spread)
    groups = np.minimum(rng.geometric(0.3, 60_000) - 2, 40)
    times = np.where(rng.random(len(groups)) < 0.001, -(2**62), rng.integers(spread, size=len(groups)))
    order = np.lexsort([times, groups])
    np.testing.assert_array_equal(sort_groups(groups, 42, times).rows, order[groups[order] >= 0])


def test_a_value_can_be_taken_relative_to_its_group_as_that_stood():
    rows = "b,2024-01-05,10,p", "a,2024-01-10,14,p", "c,2024-01-08,99,q", "b,2024-02-01,50,p"
    tables = sales(*rows, table=with_columns(SALES, judge="category"))
    assert [feature(tables, LAST | {"relative_to": group}) for group in ("judge", "everyone")] == [2, -27]


def test_same_keeps_the_events_that_share_a_given_value():
    rows = "a,2024-01-05,1,p", "a,2024-02-05,2,q", "a,2024-03-05,4,p"
    asked = project(
        sales(*rows, table=with_columns(SALES, judge="category", amount={"type": "number", "vouched": True})),
        predict={"kind": "event", "of": "sales.amount", "given": "judge"},
        features={"x": LAST | {"same": "judge"}},
    )
    assert list(asked.features(asked.kind.rows(asked.kind.cutoffs[-1]))["x"]) == [1]


@pytest.mark.parametrize("as_of", ["03/04/2024", None, 45000])
def test_an_as_of_that_is_no_clear_time_is_refused(as_of):
    with pytest.raises(InputError, match="as_of"):
        project(sales("a,2024-02-01,1"), features={"x": TOTAL}).features(pd.DataFrame({"id": ["a"], "as_of": [as_of]}))


@pytest.mark.parametrize("dtype", ["str", "int64", "float64", "category"])
def test_a_time_is_read_from_its_parts_however_they_are_stored(dtype):
    rows = pd.DataFrame({"Y": 2024, "M": [2, 2, 3], "D": [1, 29, 1]}).astype(dtype).assign(id="a", amount=[1, 2, 4])
    table = with_columns(SALES, at={"type": "date", "from": ["Y", "M", "D"], "format": "%Y %m %d"})
    assert feature({"sales": (table, rows)}, {"of": "sales.amount", "agg": "sum"}) == 3


def test_a_date_whose_time_of_day_is_empty_covers_its_day():
    table = with_columns(SALES, at={"type": "timestamp", "from": ["day", "clock"]})
    tables = {"sales": (table, "id,day,clock,amount\na,2024-02-05,09:00,1\na,2024-02-05,,2\na,2024-02-05,13:00,4")}
    line = {"of": "sales.amount", "agg": "sum"}
    assert [feature(tables, line, at) for at in ("2024-02-05 12:00", "2024-02-06")] == [1, 7]
