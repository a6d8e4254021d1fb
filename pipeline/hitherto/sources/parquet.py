"""Parquet files."""

from typing import IO

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from hitherto.errors import InputError
from hitherto.sources.arrow import to_series
from hitherto.sources.options import ReadOptions
from hitherto.sources.raw import Part, Sheets


def read_parquet(content: IO[bytes], label: str, options: ReadOptions) -> Sheets:
    try:
        metadata = pq.read_metadata(content)
        # INT96 times would be read as nanoseconds, which wrap around after the year 2262.
        file = pq.ParquetFile(
            content, metadata=metadata, read_dictionary=_dictionary_texts(metadata), coerce_int96_timestamp_unit="us"
        )
        names = file.schema_arrow.names
        # One at a time, so that only one column is ever held twice.
        columns = {
            name: _read_column(file, names[at], name, label, options)
            for name, at in options.positions(names, label).items()
        }
    except pa.ArrowException as error:
        raise InputError(f"{label}: not a readable Parquet file ({error}). Export it again.") from None
    frame = pd.DataFrame(columns, index=pd.RangeIndex(metadata.num_rows), copy=False)
    return {"": (frame.set_axis(pd.RangeIndex(1, len(frame) + 1)), Part(label, len(frame)))}


def _dictionary_texts(metadata: pq.FileMetaData) -> list[str]:
    """The text columns that Arrow can read straight into a dictionary: it cannot from the delta encodings."""
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    chunks = (group.column(index) for group in groups for index in range(group.num_columns))
    delta = {chunk.path_in_schema for chunk in chunks if any("DELTA" in each for each in chunk.encodings)}
    texts = (
        field.name for field in metadata.schema.to_arrow_schema() if field.type in (pa.string(), pa.large_string())
    )
    return [name for name in texts if name not in delta]


def _read_column(file: pq.ParquetFile, stored_name: str, name: str, label: str, options: ReadOptions) -> pd.Series:
    values = file.read([stored_name]).column(0)
    is_int96 = any(each.path == stored_name and each.physical_type == "INT96" for each in file.schema)
    if is_int96 and not options.column(name).timezone:  # Spark and Hive write these in UTC, and cannot say so.
        values = values.cast(pa.timestamp("us", "UTC"))
    column = to_series(values, name, label, options)
    del values
    pa.default_memory_pool().release_unused()
    return column
