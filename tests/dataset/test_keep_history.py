import shutil
import sqlite3
from contextlib import closing

import pandas as pd
import pytest

import hitherto
from hitherto import InputError
from hitherto.runner import Runner
from shop import Shop
from staff import COLUMNS, DAYS, SPEC, export, predictions, revisions
from tiny import stamp

TABLE = {"source": "staff.csv", "keep_history": True, "time": "hired", "key": "id", "columns": COLUMNS}


def load(folder, **table):
    return hitherto.load(SPEC | {"tables": {"staff": TABLE | table}, "folder": folder})


def run(folder, rows, **table):
    rows.to_csv(folder / "staff.csv", index=False)
    runner = Runner(load(folder, **table))
    runner.run("labels")
    return runner.project


def grades(project, at):
    rows = project.history.tables["staff"].visible(project.history.calendar.instant(at))
    return dict(zip(rows["id"], rows["grade"], strict=True))


@pytest.fixture(scope="module")
def _overwritten(tmp_path_factory):
    folder = tmp_path_factory.mktemp("overwritten")
    for day in DAYS:
        run(folder, export(day))
    return folder


@pytest.fixture
def folder(_overwritten, tmp_path):
    """A project that was run after each month's export had replaced the one before."""
    return shutil.copytree(_overwritten, tmp_path / "copy")


def test_a_table_that_is_overwritten_monthly_gives_the_predictions_of_its_true_history(folder):
    true = predictions(revisions(first_at_once=True))
    pd.testing.assert_frame_equal(predictions(load(folder), folder / "output/staff"), true)
    pd.testing.assert_frame_equal(predictions(load(folder)), true)
    assert load(folder).cleaned["staff"].notes[0].startswith("staff: its history is kept since 2024-02-29.")


def test_only_rows_that_changed_are_stored_and_the_file_type_changes_nothing(folder):
    versions = len(pd.concat(map(export, DAYS)).drop_duplicates())
    assert len(pd.read_parquet(folder / "output/staff/history/staff.parquet")) == versions
    before = load(folder).history.tables["staff"]
    export(DAYS[-1]).to_parquet(folder / "staff.parquet")
    after = load(folder, source="staff.parquet").history.tables["staff"]
    assert (list(after.known), list(after.until)) == (list(before.known), list(before.until))


def test_a_change_between_two_runs_on_the_same_data_is_not_dated_back(folder):
    before = grades(load(folder), "2024-08-01")
    assert grades(run(folder, export(DAYS[-1]).assign(grade=99)), "2024-08-01") == before
    assert set(grades(load(folder), "2024-08-02").values()) == {99}


def test_with_live_data_a_change_counts_from_the_clock_and_a_new_event_from_its_own_date(tmp_path):
    today = pd.Timestamp.now("UTC").tz_localize(None).normalize()
    moved = today - pd.Timedelta(days=20) - DAYS[-1]
    rows = export(DAYS[-1]).assign(hired=lambda rows: rows["hired"] + moved, left=lambda rows: rows["left"] + moved)
    spec = SPEC | {"tables": {"staff": TABLE}, "cutoffs": {}}
    for grade in (1, 2):
        started = pd.Timestamp.now("UTC")
        project = hitherto.load(spec, tables={"staff": rows.assign(grade=grade)})
        Runner(project, tmp_path).run("raw/staff")
    assert set(grades(project, started).values()) == {1}
    assert set(grades(project, pd.Timestamp.now("UTC")).values()) == {2}


def test_what_happened_between_two_runs_is_known_from_its_own_date(folder):
    """A run in mid-month must not hide the last month's hires and leavers from the cutoff before it."""
    table = run(folder, export(pd.Timestamp("2024-08-20"))).history.tables["staff"]
    visible, true = table.visible(stamp("2024-08-11").value // 1000), export(pd.Timestamp("2024-08-10"))
    assert (len(visible), visible["left"].count()) == (len(true), true["left"].count())


def test_a_rolling_export_keeps_the_labels_and_features_of_all_its_rows(tmp_path):
    shop = Shop.create(tmp_path)
    orders, whole = shop.table("orders"), shop.project()
    rows = whole.labels("2024-05")[["customer", "as_of"]]
    expected = whole.features(rows), whole.labels("2024-02")
    shop.spec["tables"]["orders"]["keep_history"] = True
    for first, last in (("2023-01", "2024-03"), ("2024-01", "2024-05"), ("2024-04", "2025-01")):
        shop.write("orders", orders[orders["day"].between(first, last)])
        shop.runner().run("labels")
    pd.testing.assert_frame_equal(shop.project().features(rows), expected[0])
    pd.testing.assert_frame_equal(shop.project().labels("2024-02"), expected[1])


def test_a_column_that_is_declared_later_is_empty_before_then(folder):
    rows = export(pd.Timestamp("2024-08-20")).assign(team="red")
    project = run(folder, rows, columns=COLUMNS | {"team": "category"})
    assert project.history.tables["staff"].visible(stamp("2024-08-01").value // 1000)["team"].isna().all()
    assert "staff.team is kept since 2024-08-20, and empty before." in project.cleaned["staff"].notes


@pytest.mark.parametrize("fault", ["unreadable", "half"])
def test_a_bad_export_is_not_kept(folder, fault):
    file, rows = folder / "output/staff/history/staff.parquet", export(DAYS[-1])
    before = file.read_bytes()
    with pytest.raises(InputError, match=r"staff\.csv:2" if fault == "unreadable" else "but the last run saw"):
        run(folder, rows.assign(hired="soon") if fault == "unreadable" else rows[::5])
    assert file.read_bytes() == before


@pytest.mark.parametrize(("content", "message"), [(b"", r"staff\.parquet is damaged"), (None, "is gone from history/")])
def test_a_history_that_is_damaged_or_gone_is_not_silently_begun_again(folder, content, message):
    file = folder / "output/staff/history/staff.parquet"
    file.unlink() if content is None else file.write_bytes(content)
    with pytest.raises(InputError, match=message):
        run(folder, export(DAYS[-1]))


def test_a_history_in_a_later_format_is_refused(folder):
    file = folder / "output/staff/history/staff.parquet"
    rows = pd.read_parquet(file)
    rows.attrs["format"] = 2
    rows.to_parquet(file)
    with pytest.raises(InputError, match="in format 2"):
        _ = load(folder).history


def test_an_erased_entity_is_gone_from_the_history_and_from_the_rebuilt_results(folder):
    file = folder / "output/staff/history/staff.parquet"
    before = pd.read_parquet(file)
    entity = before["id"].value_counts().index[0]
    assert Runner(load(folder)).erase([entity]) == {"staff": (before["id"] == entity).sum()}
    run(folder, export(DAYS[-1])[lambda rows: rows["id"] != entity])
    assert len(pd.read_parquet(file)) == (before["id"] != entity).sum()
    for path in (folder / "output").rglob("*.parquet"):
        assert entity not in set(pd.read_parquet(path)["id"].astype("category").cat.categories)
    with pytest.raises(InputError, match=f'has "{entity}"'):
        Runner(load(folder)).erase([entity])


def test_a_cursor_does_not_miss_an_outcome_that_is_filled_in_later(tmp_path):
    table = {"source": "hr.db", "table": "staff", "cursor": "id", "keep_history": False}
    for day in DAYS[[0, -1]]:
        rows = export(day).sort_values(["hired", "id"]).assign(id=lambda rows: range(len(rows)), grade=1)
        with closing(sqlite3.connect(tmp_path / "hr.db")) as database:
            rows.to_sql("staff", database, if_exists="replace", index=False)
        runner = Runner(load(tmp_path, **table))
        runner.run("labels")
    assert runner.project.history.tables["staff"].frame["left"].count() == rows["left"].count()
