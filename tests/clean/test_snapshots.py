import numpy as np
import pandas as pd
import pytest

import hitherto
from hitherto import InputError
from hitherto.sources.snapshots import date_in_name
from staff import COLUMNS, DAYS, SPEC, export, predictions, revisions
from tiny import feature, frame, project, stamp

LIST = {"snapshots": "day", "key": "id", "columns": {"id": "id", "day": "date", "team": "category"}}
TEAM = {"of": "staff.team", "agg": "last"}


def load(folder, days, **top):
    folder.mkdir(exist_ok=True)
    for day in days:
        export(day).to_csv(folder / f"staff_{day:%Y-%m-%d}.csv", index=False)
    table = {"source": f"{folder}/staff_*.csv", "snapshots": True, "time": "hired", "key": "id", "columns": COLUMNS}
    return hitherto.load(SPEC | {"tables": {"staff": table}} | top)


def test_snapshots_give_the_predictions_of_the_revisions_that_they_show(tmp_path):
    pd.testing.assert_frame_equal(predictions(load(tmp_path, DAYS)), predictions(revisions(first_at_once=False)))


@pytest.mark.parametrize("day_of_month", ["last", "tenth"])
def test_deleting_later_snapshots_changes_no_prediction(tmp_path, day_of_month):
    days, cutoff = DAYS + pd.Timedelta(days=10 * (day_of_month == "tenth")), stamp("2024-07-01")
    automatic = {"features": {}, "auto_features": {"budget": 8}}
    later = load(tmp_path / "later", days, **automatic)
    then = load(tmp_path / "then", days[days < "2024-07-01"], complete_until="2024-07-01", **automatic)
    made = [predictions(run).loc[lambda rows: rows["as_of"] == cutoff].reset_index(drop=True) for run in (later, then)]
    assert len(made[0])
    pd.testing.assert_frame_equal(*made, check_categorical=False)


def test_a_label_stays_open_until_a_snapshot_covers_it(tmp_path):
    kind = load(tmp_path, DAYS + pd.Timedelta(days=10)).kind
    may = kind.rows(stamp("2024-05-01"))
    assert kind.labels(may, stamp("2024-06-01"))["label"].isna().all()
    assert kind.labels(may, stamp("2024-06-11"))["label"].sum() == kind.labels(may)["label"].sum() > 0


@pytest.mark.parametrize("key", [["id"], []])
def test_a_row_stands_from_its_snapshot_until_one_changes_or_lacks_it(key):
    rows = """id,day,team
        a,2024-01-31,red
        b,2024-01-31,red
        a,2024-02-29,red
        a,2024-03-31,blue
        b,2024-03-31,green"""
    tables = {"staff": (LIST | {"key": key}, rows)}
    seen = [feature(tables, TEAM, at, ["a", "b"]) for at in ("2024-01-31", "2024-02-01", "2024-03-01", "2024-04-01")]
    assert seen == [[None, None], ["red", "red"], ["red", None], ["blue", "green"]]
    assert len(project(tables).history.tables["staff"]) == 4


def test_a_leaver_who_is_purged_later_has_still_left():
    table = LIST | {"columns": {"id": "id", "day": "date", "left": "date"}}
    rows = "id,day,left\na,2024-01-31,\nb,2024-01-31,\na,2024-02-29,2024-02-10\nb,2024-02-29,\nb,2024-03-31,"
    question = {"kind": "window", "of": "staff.left", "horizon": "1mo"}
    labels = project({"staff": (table, rows)}, predict=question).labels("2024-02")
    assert dict(zip(labels["id"], labels["label"], strict=True)) == {"a": 1, "b": 0}


def test_vanishing_from_the_list_can_be_the_outcome():
    table = LIST | {"columns": {"id": "id", "day": "date", "left": {"type": "date", "vanished": True}}}
    rows = "id,day\na,2024-01-31\nb,2024-01-31\na,2024-02-29\nb,2024-02-29\nb,2024-03-31"
    question = {"kind": "window", "of": "staff.left", "horizon": "1mo"}
    run = project({"staff": (table, rows)}, predict=question, population={"of": "staff", "until": "left"})
    assert [list(run.labels(month)["label"]) for month in ("2024-02", "2024-03")] == [[0, 0], [1, 0]]
    assert list(run.labels("2024-04")["id"]) == ["b"]


def test_events_that_drop_off_a_rolling_window_still_count_and_a_cancelled_one_does_not():
    table = {"snapshots": "day", "time": "at", "columns": {"id": "id", "day": "date", "at": "date"}}
    january = [("a", "2024-01-31", f"2024-01-{day}") for day in (10, 11, 20, 21)]
    february = [("a", "2024-02-29", at) for at in ("2024-01-20", "2024-02-05")]
    rows = pd.DataFrame(january + february, columns=["id", "day", "at"])
    assert feature({"orders": (table, rows)}, {"of": "orders", "agg": "count"}) == 4


def test_differing_copies_are_refused_within_one_snapshot():
    with pytest.raises(InputError, match='the key "a" is also at staff:1'):
        _ = project({"staff": (LIST, "id,day,team\na,2024-01-31,red\na,2024-01-31,blue")}).history


def test_a_file_without_a_date_is_named():
    with pytest.raises(InputError, match='"staff" has no date in its name'):
        _ = project({"staff": (LIST | {"snapshots": True}, frame("id,day,team\na,2024-01-31,red"))}).history


def test_any_series_of_lists_is_seen_as_its_latest_export_was():
    random = np.random.default_rng(0)
    exports = [
        pd.DataFrame({"id": list("abcdef"), "day": day, "team": random.choice(["x", "y"], 6)}).sample(4, random_state=n)
        for n, day in enumerate(DAYS)
    ]
    table = project({"staff": (LIST, pd.concat(exports))}).history.tables["staff"]
    for day, rows in zip(DAYS, exports, strict=True):
        visible = table.visible((day + pd.Timedelta(days=1)).value // 1000)
        assert sorted(visible[["id", "team"]].itertuples(index=False)) == sorted(rows[["id", "team"]].itertuples(False))


@pytest.mark.parametrize(
    ("name", "date"),
    [
        ("staff_2024-01-31.csv", "2024-01-31"),
        ("staff20240131_0600.csv", "2024-01-31"),
        ("staff_20240131060000.csv", "2024-01-31"),
        ("2024/01/31/staff.csv", "2024-01-31"),
        ("year=2024/month=1/day=31/part-0.parquet", "2024-01-31"),
        ("staff 31 Jan 2024.xlsx", "2024-01-31"),
        ("staff January 31, 2024.xlsx", "2024-01-31"),
        ("exports_2023/staff_202401.csv", "2024-01"),
        ("staff_2024_01.csv", "2024-01"),
        ("marketing-Sept-2024.csv", "2024-09"),
        ("staff_03-04-2024_01.csv", None),
        ("staff_2024.csv", None),
        ("staff_120240131.csv", None),
    ],
)
def test_a_files_date_is_read_from_its_name_unless_that_is_unclear(name, date):
    assert date_in_name(name) == (date and pd.Period(date))
