"""Parquet files."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from hitherto.errors import InputError
from hitherto.sources.headers import find_columns
from hitherto.sources.raw import Part, ReadOptions, Sheets, one_type


def read_parquet(path: Path, label: str, options: ReadOptions) -> Sheets:
    numbers = options.numbers
    try:
        schema = pq.read_schema(path)
        positions = find_columns(schema.names, options.wanted, label)
        texts = [field.name for field in schema if field.type in (pa.string(), pa.large_string())]
        with pq.ParquetFile(path, read_dictionary=texts) as file:
            # One at a time, so that only one column is ever held twice.
            columns = {name: _read_column(file, schema.names[at], name in numbers) for name, at in positions.items()}
    except pa.ArrowException as error:
        raise InputError(f"{label}: not a readable Parquet file ({error}). Export it again.") from None
    frame = pd.DataFrame(columns, copy=False)
    return {"": (frame.set_axis(pd.RangeIndex(1, len(frame) + 1)), Part(label, len(frame)))}


def _read_column(file: pq.ParquetFile, name: str, is_number: bool) -> pd.Series:
    values = file.read([name]).column(0)
    # In NumPy's types, an integer with gaps would lose digits, and a date would become a time at midnight.
    keep_arrow = pa.types.is_date(values.type) or (pa.types.is_integer(values.type) and values.null_count > 0)
    column = values.to_pandas(types_mapper=pd.ArrowDtype if keep_arrow else None).rename(None)
    del values
    pa.default_memory_pool().release_unused()
    return one_type(column, is_number) if column.dtype == object else column
