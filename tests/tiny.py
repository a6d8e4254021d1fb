"""Projects of a few rows, written in the test itself."""

import io

import pandas as pd

import hitherto

C = "2024-03-01"
SALES = {"time": "at", "columns": {"id": "id", "at": "timestamp", "amount": "number"}}
SPELLS = {"time": "hired", "columns": {"id": "id", "hired": "date", "left": "date"}}


def frame(text):
    """A table from comma-separated lines, all as text, as a file would give it."""
    return pd.read_csv(io.StringIO("\n".join(line.strip() for line in text.strip().splitlines())), dtype=str)


def project(tables, **top):
    """`tables` maps a name to its declaration and its rows. The question defaults to any row of the first."""
    spec = {
        "name": "tiny",
        "entity": "id",
        "tables": {name: table for name, (table, _) in tables.items()},
        "predict": {"kind": "window", "of": next(iter(tables)), "horizon": "1mo"},
        "auto_features": False,
    }
    frames = {name: frame(rows) if isinstance(rows, str) else rows for name, (_, rows) in tables.items()}
    frames = {name: rows for name, rows in frames.items() if rows is not None}  # A roll-up has none.
    return hitherto.load(spec | top, tables=frames)


def with_columns(table, **columns):
    return table | {"columns": table["columns"] | columns}


def plain(values):
    return [None if pd.isna(value) else value for value in values]


def feature(tables, line, at=C, ids="a", **top):
    """One feature's value at one instant, for one entity or for a list of them."""
    rows = pd.DataFrame({"id": ids if isinstance(ids, list) else [ids], "as_of": pd.Timestamp(at)})
    values = plain(project(tables, features={"x": line}, **top).features(rows)["x"])
    return values if isinstance(ids, list) else values[0]


def stamp(text):
    return pd.Timestamp(text, tz="UTC")
