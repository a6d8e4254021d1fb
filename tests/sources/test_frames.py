"""The frames that `hitherto.load` takes in place of a source."""

from datetime import UTC, date, datetime
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import hitherto
from hitherto.errors import InputError

TYPES = {"id": "id", "day": "date", "seen": "timestamp", "order": "id", "kind": "category", "note": "text"}
COLUMNS = TYPES | {"paid": "flag", "amount": {"type": "number", "from": "Amount"}}
VALUES = {
    "id": ["a", "b"],
    "day": [date(2024, 1, 5), date(2024, 1, 6)],
    "seen": [datetime(2024, 1, 5, 12, tzinfo=UTC), None],
    "order": [2**60 + 1, None],
    "kind": ["x", None],
    "note": ["née", None],
    "paid": [True, None],
    "Amount": [Decimal("1.50"), None],
    "undeclared": [[1], [2, 3]],
}


def cleaned(frame):
    tables = {"t": {"time": "day", "columns": COLUMNS}}
    spec = {"name": "t", "entity": "id", "tables": tables, "predict": {"kind": "window", "of": "t", "horizon": "1mo"}}
    return hitherto.load(spec | {"timezone": "Europe/Paris"}, tables={"t": frame}).history.tables["t"].frame


@pytest.mark.parametrize(
    "frame",
    [
        pl.DataFrame(VALUES),
        pl.DataFrame(VALUES, schema_overrides={"kind": pl.Categorical, "id": pl.Enum(["b", "a", "c"])}),
        pa.table(VALUES),
        pa.record_batch(VALUES),
    ],
    ids=["polars", "polars categories", "arrow", "arrow batch"],
)
def test_polars_and_arrow_frames_give_the_table_that_a_pandas_frame_does(frame):
    pd.testing.assert_frame_equal(cleaned(frame), cleaned(pd.DataFrame(VALUES, dtype=object)))
    assert cleaned(frame)["order"].iloc[0] == str(2**60 + 1)


@pytest.mark.parametrize(
    ("frame", "message"),
    [(pl.LazyFrame(VALUES), "Collect a lazy one first"), (pl.DataFrame(VALUES).drop("day"), '"day"')],
    ids=["lazy", "incomplete"],
)
def test_a_frame_that_cannot_be_read_is_named(frame, message):
    with pytest.raises(InputError, match=rf"tables\.t.*{message}"):
        cleaned(frame)
