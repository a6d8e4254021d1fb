"""Roll-ups against pandas, which is given only the lines that stood at an instant."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hitherto
from hitherto.catalog.aggregations import AGGREGATIONS
from hitherto.errors import InputError
from hitherto.kinds.automatic.candidates import candidates
from promise import assert_promise
from tiny import feature, plain, project, stamp

START = pd.Timestamp("2024-01-01")
LINES = {
    "time": "at",
    "recorded": "entered",
    "key": "line",
    "deleted": "void",
    "columns": {
        **{"line": "id", "id": "id", "basket": "id", "at": "timestamp", "entered": "timestamp", "void": "flag"},
        **{"price": "number", "aisle": "category", "returned": "timestamp"},
        "refund": {"type": "number", "known": "returned"},
    },
}
TIME_SCALE = pd.Timedelta(days=1)


def rollup(columns, of="lines", by=("id", "basket")):
    return {"rollup": {"of": of, "by": list(by)}, "columns": columns}


def random_lines(seed, size=60, ids=2, baskets=6, hours=72):
    """Lines that are entered late, revised (into another basket, or to another time), voided and refunded."""
    chance = np.random.default_rng(seed)

    def some_hours(most):
        return pd.to_timedelta(chance.integers(0, most, size), unit="h")

    basket = chance.integers(0, baskets, size)
    at = START + pd.to_timedelta(basket * hours // baskets, unit="h") + some_hours(4)
    lines = pd.DataFrame(
        {
            "line": [f"{each:05}" for each in chance.integers(0, size * 3 // 2, size)],
            "id": chance.integers(0, ids, size).astype(str),
            "basket": basket.astype(str),
            "at": at,
            "entered": at + some_hours(30) * chance.integers(0, 2, size),
            "void": chance.random(size) < 0.1,
            "price": np.where(chance.random(size) < 0.15, np.nan, chance.integers(1, 9, size)),
            "aisle": chance.choice(list("abc"), size),
            "returned": (at + some_hours(40)).where(chance.random(size) < 0.4),
            "refund": chance.integers(1, 9, size).astype(float),
        }
    )
    return lines.drop_duplicates(["line", "entered"])


def standing(lines, instant):
    seen = lines[lines["entered"] < instant].sort_values("entered").drop_duplicates("line", keep="last")
    seen = seen[~seen["void"]].sort_values(["at", "entered", "line"])
    return seen.assign(refund=seen["refund"].where(seen["returned"] < instant))


def nth(values, place):
    return values.iloc[place] if len(values) >= abs(place) else None


def entropy(values):
    shares = values.value_counts(normalize=True)
    return -(shares * np.log2(shares)).sum()


def days(rows):
    return (rows["at"] - START) / TIME_SCALE


def slope(rows):
    rows = rows.dropna(subset="price")
    return np.polyfit(days(rows), rows["price"], 1)[0] if days(rows).nunique() > 1 else None


def ewm(rows):
    rows = rows.dropna(subset="price")
    return np.average(rows["price"], weights=2 ** days(rows)) if len(rows) else None


# Each column, and what pandas makes of a group's rows.
ORACLES = [
    ({"agg": "count"}, len),
    ({"agg": "count", "where": "returned is missing"}, lambda rows: rows["refund"].isna().sum()),
    ({"agg": "any", "where": "aisle == 'a'"}, lambda rows: (rows["aisle"] == "a").any()),
    ({"agg": "none", "of": "refund"}, lambda rows: rows["refund"].isna().all()),
    ({"agg": "share", "where": "price > 4"}, lambda rows: (rows["price"] > 4).mean()),
    ({"agg": "sum", "of": "refund"}, lambda rows: rows["refund"].sum()),
    *(
        ({"agg": agg, "of": "price"}, lambda rows, agg=agg: rows["price"].agg(agg))
        for agg in ("sum", "mean", "min", "max", "std", "median")
    ),
    ({"agg": "quantile", "of": "price", "q": 0.25}, lambda rows: rows["price"].quantile(0.25)),
    ({"agg": "max", "of": "at"}, lambda rows: rows["at"].max().tz_localize("UTC")),
    ({"agg": "distinct", "of": "aisle"}, lambda rows: rows["aisle"].nunique()),
    ({"agg": "mode", "of": "aisle"}, lambda rows: rows["aisle"].mode().min()),
    ({"agg": "entropy", "of": "aisle"}, lambda rows: entropy(rows["aisle"])),
    ({"agg": "first", "of": "aisle"}, lambda rows: rows["aisle"].iloc[0]),
    ({"agg": "last", "of": "price"}, lambda rows: rows["price"].iloc[-1]),
    ({"agg": "previous", "of": "aisle"}, lambda rows: nth(rows["aisle"], -2)),
    ({"agg": "lag", "of": "aisle", "n": 3}, lambda rows: nth(rows["aisle"], -3)),
    ({"agg": "change", "of": "price"}, lambda rows: nth(rows["price"].dropna().diff(), -1)),
    ({"agg": "changes", "of": "aisle"}, lambda rows: (rows["aisle"] != rows["aisle"].shift()).sum() - 1),
    ({"agg": "slope", "of": "price"}, slope),
    ({"agg": "ewm", "of": "price", "half_life": "1d"}, ewm),
    ({"agg": "concat", "of": "aisle"}, lambda rows: "\n".join(rows["aisle"])),
    ({"agg": "mean_gap"}, lambda rows: days(rows).diff().mean()),
    ({"agg": "last_gap"}, lambda rows: days(rows).diff().iloc[-1]),
]


def loaded(lines, **tables):
    spec = {"name": "shop", "entity": "id", "tables": {"lines": LINES, **tables}, "auto_features": False}
    return hitherto.load(spec | {"predict": {"kind": "window", "of": "lines", "horizon": "1mo"}}, {"lines": lines})


def seen_at(history, table, instant):
    return history.tables[table].visible(history.calendar.instant(instant))


def test_every_aggregation_that_can_be_a_column_has_an_oracle():
    columns = {agg for agg, entry in AGGREGATIONS.items() if not entry.moves_with_time}
    assert columns - {column["agg"] for column, _ in ORACLES} == {"speed"}  # It has a case of its own.


@settings(max_examples=8)
@given(seed=st.integers(0, 10**6), hour=st.integers(4, 110))
def test_a_group_holds_the_lines_that_stood_at_each_instant(seed, hour):
    lines, instant = random_lines(seed), START + pd.Timedelta(hours=hour)
    columns = {f"c{place}": column for place, (column, _) in enumerate(ORACLES)}
    groups = seen_at(loaded(lines, baskets=rollup(columns)).history, "baskets", instant)
    expected = dict(list(standing(lines, instant).groupby(["id", "basket"])))
    assert list(zip(groups["id"], groups["basket"], strict=True)) == list(expected)
    assert list(groups["at"]) == [rows["at"].min().tz_localize("UTC") for rows in expected.values()]
    for name, (column, oracle) in zip(columns, ORACLES, strict=True):
        values = plain(oracle(rows) for rows in expected.values())
        values = [
            pytest.approx(float(each), abs=1e-6)
            if isinstance(each, np.generic | float) and not isinstance(each, str)
            else each
            for each in values
        ]
        assert plain(groups[name]) == values, column


@settings(max_examples=8)
@given(seed=st.integers(0, 10**6), hour=st.integers(4, 110))
def test_a_rollup_of_a_rollup_follows_every_change_beneath_it(seed, hour):
    lines, instant = random_lines(seed), START + pd.Timedelta(hours=hour)
    summed = {"spend": {"of": "price", "agg": "sum"}, "back": {"of": "refund", "agg": "sum"}}
    computed = {"net": {"type": "number", "expr": "spend - back"}, "day": {"type": "date", "expr": "date(at)"}}
    daily = rollup({"best": {"of": "net", "agg": "max"}, "trips": {"agg": "count"}}, "baskets", ["id", "day"])
    found = seen_at(loaded(lines, days=daily, baskets=rollup(summed | computed)).history, "days", instant)

    baskets = standing(lines, instant).groupby(["id", "basket"]).agg({"at": "min", "price": "sum", "refund": "sum"})
    expected = (baskets["price"] - baskets["refund"]).groupby(["id", baskets["at"].dt.normalize()]).agg(["max", "size"])
    assert found[["best", "trips"]].to_numpy().tolist() == expected.to_numpy().tolist()


def test_deleting_the_future_changes_no_prediction_made_from_a_rollup():
    lines = random_lines(1, size=4000, ids=25, baskets=70, hours=24 * 140)
    columns = {"spend": {"of": "price", "agg": "sum"}, "back": {"of": "refund", "agg": "sum"}}
    spec = {
        "name": "shop",
        "entity": "id",
        "tables": {"lines": LINES, "baskets": rollup(columns)},
        "population": {"of": "baskets", "within": "14d"},
        "predict": {"kind": "window", "of": "baskets", "where": "spend > 12", "horizon": "7d"},
        "cutoffs": {"score_from": "2024-04", "end": "2024-04", "points": "7d"},
        "features": {name: {"of": f"baskets.{name}", "agg": ["mean", "last"], "window": "30d"} for name in columns},
        "models": ["linear"],
    }
    assert_promise(spec, {"lines": lines}, "2024-04-01")


SALES = {"time": "at", "columns": {"id": "id", "basket": "id", "at": "timestamp", "item": "id", "units": "number"}}
RECEIPTS = """id,basket,at,item,units
    a,1,2024-01-01 10:00,tea,1
    a,1,2024-01-01 10:00,jam,3
    a,2,2024-01-09 10:00,tea,2
    a,2,2024-01-09 10:05,tea,1
    a,,2024-01-20 10:00,tea,1
    b,3,2024-02-10 10:00,jam,1
    b,4,2024-03-10 10:00,jam,1"""
PRICES = {"time": "since", "columns": {"item": "id", "since": "date", "price": "number"}}
PRICE_LIST = "item,since,price\ntea,2023-01-01,2\njam,2023-01-01,5\ntea,2024-01-05,3"
COUNT = {"lines": {"agg": "count"}}


def shop(baskets, **columns):
    sales = SALES | {"columns": SALES["columns"] | columns}
    return {"sales": (sales, RECEIPTS), "prices": (PRICES, PRICE_LIST), "baskets": (baskets, None)}


def test_the_gap_between_trips_is_not_the_gap_between_lines():
    assert feature(shop(rollup(COUNT, "sales")), {"of": "baskets", "agg": "mean_gap"}) == 8


def test_a_line_can_be_priced_by_lookup_rolled_up_and_compared_with_its_basket():
    tables = shop(
        rollup({"spend": {"of": "cost", "agg": "sum"}}, "sales"),
        price={"type": "number", "lookup": "prices.price"},
        cost={"type": "number", "expr": "units * price"},
        basket={"type": "id", "to": "baskets"},
    )
    assert feature(tables, {"of": "baskets.spend", "agg": "sum"}) == (2 + 15) + (6 + 3)
    assert feature(tables, {"of": "baskets.spend", "agg": "last"}, at="2024-01-09 10:01") == 6


def test_a_rollup_gives_the_population_and_the_labels():
    big = rollup(COUNT, "sales") | {"where": "lines > 1"}
    question = {"kind": "window", "of": "baskets", "agg": "count", "horizon": "1mo"}
    asked = project(shop(big), predict=question, population={"of": "baskets"}, complete_until="2024-04-01")
    assert asked.labels("2024-03")[["id", "label"]].to_numpy().tolist() == [["a", 0]]
    rows = pd.DataFrame({"id": ["a"], "as_of": stamp("2024-01-01")})
    assert asked.kind.labels(rows)["label"].tolist() == [2]


def test_a_group_is_an_event_at_its_first_row_and_its_label_waits_for_the_rest():
    tables = shop(rollup({"units": {"of": "units", "agg": "sum", "known": "1h"}}, "sales"))
    kind = project(tables, predict={"kind": "event", "of": "baskets.units"}).kind
    rows = kind.rows(stamp("2024-01-01"))
    assert list(rows["as_of"]) == [stamp("2024-01-01 10:00"), stamp("2024-01-09 10:00")]
    assert plain(kind.labels(rows)["label"]) == [4, 3]
    assert plain(kind.labels(rows, stamp("2024-01-09 10:30"))["label"]) == [4, None]


def test_what_a_group_will_hold_is_not_given_at_its_first_row():
    tables = shop(rollup({"units": {"of": "units", "agg": "sum", "known": "1h"}} | COUNT, "sales"))
    with pytest.raises(InputError, match="may hold rows that come after the first"):
        project(tables, predict={"kind": "event", "of": "baskets.units", "given": "lines"})


def test_speed_is_between_the_last_two_places_of_a_group():
    fixes = {"time": "at", "columns": {"id": "id", "trip": "id", "at": "timestamp", "lat": "number", "lon": "number"}}
    rows = "id,trip,at,lat,lon\na,1,2024-01-01 10:00,0,0\na,1,2024-01-01 11:00,1,0\na,2,2024-01-02 11:00,9,9"
    trips = rollup({"pace": {"of": "lat", "agg": "speed", "longitude": "lon"}}, "fixes", ["id", "trip"])
    tables = {"fixes": (fixes, rows), "trips": (trips, None)}
    assert feature(tables, {"of": "trips.pace", "agg": "max"}) == pytest.approx(111.2, abs=0.1)


def test_a_table_with_no_rows_has_no_groups():
    columns = {f"c{place}": column for place, (column, _) in enumerate(ORACLES)}
    assert not len(loaded(random_lines(0).iloc[:0], baskets=rollup(columns)).history.tables["baskets"])


def test_a_bad_line_is_not_set_aside_where_its_basket_is_the_outcome():
    tables = shop(rollup(COUNT, "sales"))
    tables["sales"] = (SALES | {"max_bad_share": 1}, RECEIPTS.replace("jam,3", "jam,many"))
    with pytest.raises(InputError, match="could turn an outcome into a non-event"):
        project(tables, predict={"kind": "window", "of": "baskets", "horizon": "1mo"}).labels("2024-02")


def test_a_summary_of_a_sensitive_column_is_sensitive():
    tables = shop(rollup({"most": {"of": "units", "agg": "max"}}, "sales"), units={"type": "number", "sensitive": True})
    with pytest.raises(InputError, match=r"baskets\.most is sensitive"):
        feature(tables, {"of": "baskets.most", "agg": "last"})


@pytest.mark.parametrize(
    ("baskets", "message"),
    [
        (rollup(COUNT, "sale"), r'baskets\.rollup\.of: there is no table "sale"\. Did you mean "sales"'),
        (rollup(COUNT, "sales", ["baskit"]), r'baskets\.rollup\.by: .* Did you mean "basket"'),
        (rollup(COUNT, "baskets"), r"baskets\.rollup: depends on itself: baskets -> baskets"),
        (rollup(COUNT, "sales") | {"time": "at"}, r'baskets\.time: a roll-up takes its rows and times from "sales"'),
        (rollup({"x": {"of": "unit", "agg": "sum"}}, "sales"), r'columns\.x\.of: .* Did you mean "units"'),
        (rollup({"x": {"of": "item", "agg": "sum"}}, "sales"), r"columns\.x\.agg: sum takes flag or number"),
        (rollup({"x": {"agg": "days_since"}}, "sales"), r"columns\.x: days_since changes as time passes"),
        (rollup({"x": "number"}, "sales"), r"columns\.x: .* Others need an `agg`"),
        (rollup({"at": {"of": "at", "agg": "max"}}, "sales"), r"columns\.at: the roll-up has this column already"),
        (rollup(COUNT | {"x": {"type": "flag", "expr": "line > 1"}}, "sales"), r'x\.expr: .* Did you mean "lines"'),
    ],
)
def test_a_mistake_in_a_rollup_is_named_with_its_fix(baskets, message):
    with pytest.raises(InputError, match=message):
        project(shop(baskets))


@settings(max_examples=8)
@given(seed=st.integers(0, 10**6))
def test_a_feature_per_group_is_that_feature_of_the_declared_rollup(seed):
    lines, aggs = random_lines(seed), {"": "mean_gap", ".price": "median", ".refund": "last"}
    summed = rollup({name: {"of": name, "agg": "sum"} for name in ("price", "refund")})
    rows = pd.DataFrame({"id": "0", "as_of": pd.date_range(START, periods=30, freq="4h")})

    def features(table, **settings):
        written = {agg: {"of": table + column, "agg": agg, "window": "2d"} | settings for column, agg in aggs.items()}
        return project(
            {"lines": (LINES, lines), "baskets": (summed, None)}, features=written, complete_until="2024-03-01"
        ).features(rows)

    pd.testing.assert_frame_equal(features("lines", per="basket"), features("baskets"))


def test_automatic_features_find_the_baskets_and_keep_the_promise():
    lines = random_lines(2, size=3000, ids=10, baskets=50, hours=24 * 140)
    spec = {
        "name": "shop",
        "entity": "id",
        "tables": {"lines": LINES},
        "predict": {"kind": "window", "of": "lines.price", "agg": "sum", "horizon": "7d"},
        "cutoffs": {"score_from": "2024-04", "end": "2024-04", "points": "7d"},
        "models": ["linear"],
    }
    assert "lines_mean_gap_per_basket" in candidates(hitherto.load(spec, {"lines": lines}).kind)
    assert_promise(spec | {"auto_features": {"budget": 30}}, {"lines": lines}, "2024-04-01")


def test_a_condition_reads_the_row_that_an_id_points_to_as_it_stood_then():
    tables = shop(
        rollup({"dear": {"agg": "count", "where": "item.price > 2"}}, "sales"), item={"type": "id", "to": "prices"}
    )
    assert feature(tables, {"of": "sales", "agg": "count", "where": "item.price > 2"}) == 4
    assert feature(tables, {"of": "baskets.dear", "agg": "first"}) == 1


def test_a_hole_in_the_lines_is_a_hole_in_their_groups():
    lines = random_lines(3, size=3000, ids=10, baskets=400, hours=24 * 200)
    lines = lines[~lines["at"].between("2024-04-01", "2024-05-01")]
    counts = {"lines": {"of": "lines"}, "baskets": {"of": "baskets"}, "per": {"of": "lines", "per": "basket"}}
    features = {name: line | {"agg": "count", "window": "14d"} for name, line in counts.items()}
    asked = project({"lines": (LINES, lines), "baskets": (rollup(COUNT), None)}, features=features)
    rows = pd.DataFrame({"id": "0", "as_of": pd.to_datetime(["2024-03-20", "2024-05-02"])})
    assert asked.features(rows)[list(counts)].isna().to_numpy().tolist() == [[False] * 3, [True] * 3]
