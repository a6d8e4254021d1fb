"""Delivering to each database that CI runs."""

import numpy as np
import pandas as pd
import pytest
import sqlalchemy as sa

from hitherto import InputError
from hitherto.deliver import sql
from small_tables import OUTCOMES, spec_of

AS_OF = pd.Timestamp("2024-06-01 00:00:00.25", tz="Asia/Tokyo")


def deliver(url, *ids, question="new", earlier=None, **columns):
    rows = pd.DataFrame({"id": ids, "as_of": AS_OF, "prediction": 0.1} | columns)
    sql.deliver(
        spec_of(OUTCOMES, deliver={"url": url, "table": "scores"}), None, rows, ["id", "as_of"], question, earlier
    )


def execute(url, statement):
    with sa.create_engine(url, poolclass=sa.NullPool).begin() as connection:
        result = connection.exec_driver_sql(statement)
        return pd.DataFrame(result.all(), columns=list(result.keys())) if result.returns_rows else None


def test_each_row_is_delivered_once_with_its_values(url):
    names = ["O'Brien; --", "100%", ":name", "東京🙂"]
    deliver(url, *names[:2], at=[1, 2], days=[np.nan, np.inf], control=True)
    deliver(url, *names, prediction=0.9, at=3, days=1.5, control=False)
    found = execute(url, "SELECT * FROM scores").set_index("id").loc[names]
    assert found["prediction"].tolist() == [0.1, 0.1, 0.9, 0.9]
    assert (found["at"].tolist(), found["control"].tolist()) == ([1, 2, 3, 3], [True, True, False, False])
    assert set(pd.to_datetime(found["as_of"], utc=True)) == {AS_OF}


def test_an_id_with_a_nul_is_delivered(url):
    deliver(url, "a\0b", "c", team=pd.Categorical(["x\0", None]))
    found = execute(url, "SELECT id, team FROM scores ORDER BY id").fillna("none")
    nul = "␀" if url.startswith("postgres") else "\0"
    assert found.to_numpy().tolist() == [[f"a{nul}b", f"x{nul}"], ["c", "none"]]


def test_a_table_from_format_1_gains_each_rows_question_and_no_row_twice(url):
    deliver(url, "a")
    deliver(url, "a", as_of=AS_OF + pd.Timedelta(days=40))
    execute(url, "ALTER TABLE scores DROP COLUMN predicts")
    before = execute(url, "SELECT * FROM scores ORDER BY as_of")
    earlier = {AS_OF.normalize(): "old", AS_OF.normalize() + pd.Timedelta(days=30): "new"}
    for question in ("new", "newer", "newer"):
        deliver(url, "a", as_of=AS_OF + pd.Timedelta(days=40), question=question, earlier=earlier)
    after = execute(url, "SELECT * FROM scores ORDER BY as_of, issued_at")
    assert list(after["predicts"]) == ["old", "new", "newer"]
    pd.testing.assert_frame_equal(after[:2].drop(columns="predicts"), before)


def test_long_and_odd_column_names_are_delivered(url):
    columns = {"é" * 40 + "a": 1, "é" * 40 + "b": 2, "share (%)": 3}
    for name in ("a", "b"):
        deliver(url, name, **columns)
    assert execute(url, "SELECT * FROM scores").iloc[:, -5:-2].to_numpy().tolist() == [[1, 2, 3]] * 2


def test_without_a_primary_key_two_runs_at_once_leave_the_first_ones_rows(url, monkeypatch):
    deliver(url, "a")
    for statement in (
        "CREATE TABLE plain AS SELECT * FROM scores",
        "DROP TABLE scores",
        "ALTER TABLE plain RENAME TO scores",
    ):
        execute(url, statement)
    deliver(url, "b")
    with monkeypatch.context() as unseen:  # As if the first run had committed after this one's look.
        unseen.setattr(pd.Series, "isin", lambda ids, present: ids.isna())
        deliver(url, "b", "c", prediction=0.9)
    found = execute(url, "SELECT id, prediction FROM scores ORDER BY id")
    assert found.to_numpy().tolist() == [["a", 0.1], ["b", 0.1], ["c", 0.9]]


def test_someone_elses_table_is_refused(url):
    execute(url, "CREATE TABLE scores (id integer)")
    with pytest.raises(InputError, match="exists without the columns prediction_id"):
        deliver(url, "a")


def test_a_mistyped_url_makes_no_sqlite_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="not a database URL"):
        deliver("ann:hunter2@127.0.0.1", "a")
    assert not list(tmp_path.iterdir())
