"""Small specs and clean tables for the tests of reading and cleansing."""

import pandas as pd

from hitherto.clean import clean_tables
from hitherto.sources import read_table
from hitherto.validate import read_spec

OUTCOMES = {"time": "day", "columns": {"id": "id", "day": "date"}}


def spec_of(table, **top):
    """A spec whose table `t` feeds features only, unless `top` asks about it."""
    question = {"kind": "window", "of": "outcomes", "horizon": "1mo"}
    tables = {"t": table, "outcomes": OUTCOMES} | top.pop("tables", {})
    return read_spec({"name": "test", "entity": "id", "tables": tables, "predict": question} | top)


def cleaned(table, frame=None, **top):
    spec = spec_of(table, **top)
    frame = None if frame is None else pd.DataFrame(frame)
    return clean_tables(spec, {"t": read_table(spec, "t", frame)})["t"]


def column_of(values, column, **top):
    """The values as a column of that declaration reads them, with None for missing and "bad" for quarantined."""
    column = {"type": column} if isinstance(column, str) else column
    ahead = {"known": "ahead"} if column["type"] in ("date", "timestamp") else {}
    table = {"time": "day", "max_bad_share": 1, "columns": OUTCOMES["columns"] | {"x": column | ahead}}
    read = cleaned(table, {"id": 1, "day": "2024-01-01", "x": values}, **top).table.frame["x"]
    read = read.dt.strftime("%Y-%m-%d %H:%M:%S").str.removesuffix(" 00:00:00") if ahead else read
    good = {line: None if pd.isna(value) else value for line, value in read.items()}
    return [good.get(line, "bad") for line in range(1, len(values) + 1)]


def instant(text):
    return pd.Timestamp(text, tz="UTC").value // 1000
