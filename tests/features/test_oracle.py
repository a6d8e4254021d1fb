"""Every aggregation against a plain Python reading of the time rules, on random tables with every complication."""

import itertools
import math
import statistics
from collections import Counter
from datetime import date, datetime, timedelta
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from hitherto.catalog.aggregations import AGGREGATIONS
from hitherto.features.compute import compute
from tiny import project

START, DAY = datetime(2024, 1, 1), timedelta(days=1)
PEOPLE, TEAMS = "abcd", "xy"
EVENTS = {
    "time": "at",
    "recorded": "entered",
    "key": "key",
    "deleted": "gone",
    "columns": {
        **{"id": "id", "key": "id", "at": "timestamp", "entered": "timestamp", "gone": "flag", "closed": "date"},
        **{"amount": "number", "other": "number", "kind": "category", "fine": {"type": "number", "known": "closed"}},
        "due": {"type": "date", "known": "ahead"},
    },
}
JOBS = {"time": "since", "columns": {"id": "id", "since": "timestamp", "team": "category", "pay": "number"}}
STAFF = {"time": "hired", "columns": {"id": "id", "hired": "date", "left": "date"}}


def world(seed, size):
    """Revisions, deletions, backdating, ties, hidden values and gaps. One entity has most rows."""
    rng = np.random.default_rng(seed)

    def instant():
        return START + timedelta(hours=6 * int(rng.integers(400)))

    def perhaps(value):
        return None if rng.random() < 0.2 else value

    def day():
        return START + DAY * int(rng.integers(110))

    events = [
        {
            "id": PEOPLE[rng.choice(3, p=[0.8, 0.1, 0.1])],
            "key": f"k{rng.integers(size):05}",
            "at": (at := instant()),
            "entered": at + timedelta(hours=int(rng.choice([-30, 0, 0, 6, 500])), seconds=index),
            "gone": float(rng.random() < 0.05),
            "closed": perhaps(day()),
            "amount": perhaps(round(float(rng.normal(20, 20)), int(rng.choice([-1, 2])))),
            "other": float(rng.uniform(-60, 60)),
            "kind": perhaps("pqr"[rng.integers(3)]),
            "fine": perhaps(float(rng.integers(5))),
            "due": perhaps(day()),
        }
        for index in range(size)
    ]
    jobs = [
        {"id": who, "since": instant(), "team": perhaps(TEAMS[rng.integers(2)]), "pay": perhaps(rng.integers(4) + 1.0)}
        for who in PEOPLE * 3
    ]
    staff = [
        {
            "id": who,
            "hired": START - DAY * 365 * (who < "c") + DAY * int(rng.integers(40)),
            "left": perhaps(day() + 41 * DAY),
        }
        for who in PEOPLE
    ]
    rows = [{"id": PEOPLE[rng.choice(4, p=[0.55, 0.15, 0.15, 0.15])], "as_of": instant() + 10 * DAY} for _ in range(14)]
    return SimpleNamespace(events=events, jobs=jobs, staff=staff, rows=rows, standing={})


def end_of(day):
    return day + DAY - timedelta(microseconds=1)


def standing(data, t):
    """The latest visible revision of each key, with the values that are not yet known left out."""
    if t not in data.standing:
        data.standing[t] = list(revisions_at(data, t))
    return data.standing[t]


def revisions_at(data, t):
    latest = {}
    for row in sorted(data.events, key=lambda row: row["entered"]):
        if max(row["at"], row["entered"]) < t:
            latest[row["key"]] = row
    rows = sorted((row for row in latest.values() if not row["gone"]), key=lambda row: (row["entered"], row["key"]))
    return [
        row if row["closed"] and end_of(row["closed"]) < t else row | {"closed": None, "fine": None} for row in rows
    ]


def job(data, who, happened_by, known_by):
    jobs = [row for row in data.jobs if row["id"] == who and row["since"] <= happened_by and row["since"] <= known_by]
    return sorted(jobs, key=lambda row: row["since"])[-1] if jobs else {"team": None, "pay": None}


def job_at(data, who, t):
    return job(data, who, t - timedelta(microseconds=1), t)


def members(data, team, t):
    staff = [
        row["id"] for row in data.staff if end_of(row["hired"]) < t and not (row["left"] and end_of(row["left"]) < t)
    ]
    return [who for who in staff if team and job_at(data, who, t)["team"] == team]


CONDITIONS = {
    None: lambda row: True,
    "amount > 10 or kind in ['p']": lambda row: (
        (row["amount"] is not None and row["amount"] > 10) or row["kind"] == "p"
    ),
    "closed is missing or fine >= 2": lambda row: row["closed"] is None or (row["fine"] or 0) >= 2,
}


def seen_events(data, line, who, t, where):
    """The feature's events as (time as written, value, row), oldest first."""
    column = line["of"].partition(".")[2]
    clock = {"fine": "closed", "closed": "closed", "due": "due"}.get(column, "at")
    end = t - DAY * int(line.get("offset", "0d")[:-1])
    begin = end - DAY * int(line["window"][:-1]) if "window" in line else datetime.min
    begin, end = (t, datetime.max) if line["agg"] == "days_until" else (begin, end)
    events = []
    for row in standing(data, t):
        if row[clock] is None or not CONDITIONS[where](row):
            continue
        happened = row[clock] if clock == "at" else end_of(row[clock])
        known = max(row["at"], row["entered"], happened if clock == "closed" else row["at"])
        if line.get("by") == "jobs.team":
            belongs = (team := job_at(data, who, t)["team"]) and job(data, row["id"], happened, known)["team"] == team
        else:
            belongs = "by" in line or row["id"] == who
        if belongs and begin <= happened < end:
            events.append((row[clock], row[column] if column else 1, row))
    return sorted(events, key=lambda event: event[0])


def days(delta):
    return delta / DAY


def slope(events):
    times = [days(time - START) for time, _, _ in events]
    return statistics.linear_regression(times, [value for _, value, _ in events]).slope if len(set(times)) > 1 else None


def weights(events, t):
    return [0.5 ** (days(t - time) / 3) for time, _, _ in events]


def speed(events):
    (start, *_, first), (end, *_, second) = events[-2:]
    a, b = ([math.radians(row[name]) for name in ("other", "other")] for row in (first, second))
    chord = math.sin((b[0] - a[0]) / 2) ** 2 + math.cos(a[0]) * math.cos(b[0]) * math.sin((b[1] - a[1]) / 2) ** 2
    return 2 * 6371.0088 * math.asin(math.sqrt(chord)) / (days(end - start) * 24) if end > start else None


def attrition(w):
    team, begin = job_at(w.data, w.who, w.t)["team"], w.t - 30 * DAY
    left = [row for row in w.data.staff if row["left"] and begin <= end_of(row["left"]) < w.t]
    leavers = [row for row in left if team and job(w.data, row["id"], *[end_of(row["left"])] * 2)["team"] == team]
    heads = len(members(w.data, team, begin)) + len(members(w.data, team, w.t))
    return len(leavers) / (heads / 2) if heads else None


def among_peers(compare):
    def oracle(w):
        own = job_at(w.data, w.who, w.t)
        pays = [job_at(w.data, who, w.t)["pay"] for who in members(w.data, own["team"], w.t)]
        pays = [pay for pay in pays if pay is not None]
        return compare(own["pay"], pays) if pays and own["pay"] is not None else None

    return oracle


def anniversary(w):
    hired = next(row["hired"] for row in w.data.staff if row["id"] == w.who)
    end = (pd.Timestamp(w.t) + pd.DateOffset(months=1)).to_pydatetime()
    return (
        any(w.t <= end_of(hired.replace(year=hired.year + years)) < end for years in (1, 2))
        if end_of(hired) < w.t
        else None
    )


def at_least(count, oracle):
    return lambda w: oracle(w) if len(w.values) >= count else None


def share(w):
    total = sum(value or 0 for _, value, _ in seen_events(w.data, w.line, w.who, w.t, None))
    return sum(w.values) / total if abs(total) > 0 else None


# `w.all` are a window's events, `w.filled` those with a value, and `w.values` those values.
ORACLES = {
    "count": lambda w: len(w.values),
    "any": lambda w: bool(w.values),
    "none": lambda w: not w.values,
    "share": share,
    "sum": lambda w: math.fsum(w.values),
    "mean": at_least(1, lambda w: statistics.fmean(w.values)),
    "min": at_least(1, lambda w: min(w.values)),
    "max": at_least(1, lambda w: max(w.values)),
    "std": at_least(2, lambda w: statistics.stdev(w.values)),
    "median": at_least(1, lambda w: statistics.median(w.values)),
    "quantile": at_least(1, lambda w: np.quantile(w.values, 0.8)),
    "distinct": lambda w: len(set(w.values)),
    "mode": at_least(1, lambda w: min(statistics.multimode(w.values))),
    "entropy": at_least(
        1, lambda w: -sum(n / len(w.values) * math.log2(n / len(w.values)) for n in Counter(w.values).values())
    ),
    "first": lambda w: w.all[0][1] if w.all else None,
    "last": lambda w: w.all[-1][1] if w.all else None,
    "previous": lambda w: w.all[-2][1] if len(w.all) > 1 else None,
    "lag": lambda w: w.all[-3][1] if len(w.all) > 2 else None,
    "change": at_least(2, lambda w: w.values[-1] - w.values[-2]),
    "changes": at_least(1, lambda w: sum(a != b for a, b in itertools.pairwise(w.values))),
    "slope": lambda w: slope(w.filled),
    "ewm": at_least(1, lambda w: np.average(w.values, weights=weights(w.filled, w.t))),
    "decayed": lambda w: np.dot(w.values, weights(w.filled, w.t - DAY * int(w.line.get("offset", "0d")[:-1]))),
    "concat": at_least(1, lambda w: "\n".join(w.values[-50:])),
    "days_since": at_least(1, lambda w: days(w.t - w.filled[-1][0])),
    "days_since_first": at_least(1, lambda w: days(w.t - w.filled[0][0])),
    "days_until": at_least(1, lambda w: days(w.filled[0][0] - w.t)),
    "mean_gap": at_least(2, lambda w: days(w.filled[-1][0] - w.filled[0][0]) / (len(w.filled) - 1)),
    "last_gap": at_least(2, lambda w: days(w.filled[-1][0] - w.filled[-2][0])),
    "anniversary": anniversary,
    "speed": at_least(2, lambda w: speed(w.filled)),
    "headcount": lambda w: len(members(w.data, job_at(w.data, w.who, w.t)["team"], w.t)),
    "attrition": attrition,
    "percentile": among_peers(lambda own, pays: sum((pay < own) + (pay == own) / 2 for pay in pays) / len(pays)),
    "position": among_peers(lambda own, pays: (own - min(pays)) / np.ptp(pays) if np.ptp(pays) else None),
    "ratio_to_median": among_peers(lambda own, pays: own / statistics.median(pays)),
}
FIXED_LINES = {
    "days_until": {"of": "events.due"},
    "anniversary": {"of": "staff.hired"},
    "speed": {"of": "events.other", "longitude": "other"},
    "headcount": {"of": "staff", "by": "jobs.team"},
    "attrition": {"of": "staff.left", "by": "jobs.team", "window": "30d"},
    **{agg: {"of": "jobs.pay", "among": "jobs.team"} for agg in ("percentile", "position", "ratio_to_median")},
}
COLUMNS = {
    "events": None,
    "events.amount": "number",
    "events.fine": "number",
    "events.kind": "category",
    "events.closed": "date",
}
OPTIONS = {"q": 0.8, "n": 3, "half_life": "3d"}
REACHES = [{}, {"window": "20d"}, {"window": "45d", "offset": "7d"}]


def lines_of(agg):
    if agg in FIXED_LINES:
        return [FIXED_LINES[agg] | {"agg": agg}]
    aggregation = AGGREGATIONS[agg]
    options = {name: value for name, value in OPTIONS.items() if name == aggregation.needs}
    columns = [of for of, kind in COLUMNS.items() if kind in aggregation.takes]
    groups = itertools.cycle([{}, {"by": "everyone"}, {}, {"by": "jobs.team"}, {}])
    return [
        {"of": of, "agg": agg, "where": where} | reach | options | next(groups)
        for of, reach, where in itertools.product(columns, REACHES, CONDITIONS)
        if where or agg != "share"
    ]


def project_of(data, lines):
    tables = {"events": (EVENTS, data.events), "jobs": (JOBS, data.jobs), "staff": (STAFF, data.staff)}
    return project(
        {name: (table, pd.DataFrame(rows)) for name, (table, rows) in tables.items()},
        population={"of": "staff", "until": "left"},
        features={f"f{number}": line for number, line in enumerate(lines)},
    )


def expected(data, line, who, t):
    events = seen_events(data, line, who, t, line.get("where")) if line["of"].startswith("events") else []
    filled = [event for event in events if event[1] is not None]
    window = SimpleNamespace(data=data, line=line, who=who, t=t, all=events, filled=filled)
    window.values = [value for _, value, _ in filled]
    return ORACLES[line["agg"]](window)


def comparable(value):
    if value is None or pd.isna(value):
        return None
    return f"{value:%F %T}" if isinstance(value, date) else value if isinstance(value, str) else float(value)


def same(found, wanted):
    found, wanted = comparable(found), comparable(wanted)
    is_number = isinstance(found, float) and isinstance(wanted, float)
    return math.isclose(found, wanted, rel_tol=1e-6, abs_tol=1e-8) if is_number else found == wanted


def disagreements(data, lines):
    computed = project_of(data, lines).features(pd.DataFrame(data.rows))
    return [
        (line, row, found, wanted)
        for number, line in enumerate(lines)
        for row, found in zip(data.rows, computed[f"f{number}"], strict=True)
        if not same(found, wanted := expected(data, line, row["id"], row["as_of"]))
    ]


SEEDS = st.integers(0, 2**32)


@pytest.mark.parametrize("size", [25, 700], ids=["scanned", "through the tree"])
@settings(max_examples=2, phases=[Phase.generate])
@given(seed=SEEDS)
def test_every_aggregation_agrees_with_plain_python(size, seed):
    data = world(seed, size)
    data.rows = data.rows[: 6 if size > 100 else None]
    assert disagreements(data, [line for agg in AGGREGATIONS for line in lines_of(agg)]) == []


@settings(max_examples=12, phases=[Phase.generate])
@given(seed=SEEDS)
def test_groups_and_peers_agree_with_plain_python(seed):
    assert disagreements(world(seed, 10), [lines_of(agg)[0] for agg in FIXED_LINES]) == []


@settings(max_examples=3, phases=[Phase.generate])
@given(seed=SEEDS)
def test_deleting_the_future_changes_no_bit_of_any_feature(seed):
    data = world(seed, 3000)
    whole = project_of(data, [line for agg in AGGREGATIONS for line in lines_of(agg)[::2]])
    rows = pd.DataFrame(data.rows)
    computed = compute(whole.history, whole.spec.features, rows)
    assert all(
        (computed.latest_known(name) < whole.history.calendar.instants(rows["as_of"])).all() for name in computed.values
    )

    t = data.rows[0]["as_of"]
    past = SimpleNamespace(
        events=[
            row if row["closed"] and end_of(row["closed"]) < t else row | {"closed": None, "fine": None}
            for row in data.events
            if max(row["at"], row["entered"]) < t
        ],
        jobs=[row for row in data.jobs if row["since"] < t],
        staff=[
            row if row["left"] and end_of(row["left"]) < t else row | {"left": None}
            for row in data.staff
            if end_of(row["hired"]) < t
        ],
    )
    then = project_of(
        past, [feature.model_dump(mode="json", exclude_none=True) for feature in whole.spec.features.values()]
    )
    again = then.features(rows.head(1))
    for name in computed.values:
        assert comparable(again[name][0]) == comparable(computed.values[name][0]), whole.spec.features[name]


@pytest.mark.parametrize("empty", ["rows", "events"])
def test_no_rows_and_no_events_are_no_error(empty):
    data = world(0, 5)
    lines = [line for agg in AGGREGATIONS for line in lines_of(agg)[::4]]
    whole = project_of(data, lines)
    if empty == "rows":
        assert whole.features(pd.DataFrame(data.rows).head(0)).shape == (0, len(lines) + 2)
        return
    rows = pd.DataFrame({"id": ["a"], "as_of": pd.Timestamp("2020-01-01")})
    before_anything = compute(whole.history.before(pd.Timestamp("2020-01-01")), whole.spec.features, rows).values
    for number, line in enumerate(lines):
        assert same(before_anything[f"f{number}"][0], expected(data, line, "a", datetime(2020, 1, 1))), line
