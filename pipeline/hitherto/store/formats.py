"""Frames and values as the bytes of a file."""

import io
import json
import math
from dataclasses import asdict, is_dataclass
from typing import TYPE_CHECKING, Any

from hitherto.store.manifest import digest

if TYPE_CHECKING:
    import pandas as pd

# A spreadsheet runs a cell that starts with one of these as a formula, unless the cell is just a number.
_FORMULA = r"^\s*[=+\-@]|^[\t\r]"
_NUMBER = r"[+-]?\d+(?:\.\d+)?"


def plain(value: Any) -> Any:
    """The value in JSON's own types. NaN and infinity, which JSON lacks, become null."""
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if is_dataclass(value) and not isinstance(value, type):
        return plain(asdict(value))
    if hasattr(value, "isoformat"):
        return value.isoformat() if value == value else None  # NaT alone differs from itself.
    if hasattr(value, "columns"):
        return plain(value.to_dict("records"))
    return plain(value.tolist()) if hasattr(value, "tolist") else str(value)


def to_json(value: Any) -> bytes:
    return json.dumps(plain(value), indent=1, ensure_ascii=False).encode()


def to_parquet(frame: "pd.DataFrame") -> bytes:
    """Categoricals keep only the values in use, since a table's list of categories may hold later ones."""
    used = {name: frame[name].cat.remove_unused_categories() for name in frame.select_dtypes("category")}
    # Looking for repeats among measurements costs more time than it saves space.
    repeating = [name for name, dtype in frame.dtypes.items() if dtype.kind != "f"]
    return frame.assign(**used).to_parquet(index=False, use_dictionary=repeating)


def from_parquet(content: bytes) -> "pd.DataFrame":
    import pandas as pd

    return pd.read_parquet(io.BytesIO(content))


def frame_digest(frame: "pd.DataFrame") -> str:
    """A fingerprint of the names and values, whatever the index and however the values are laid out in memory."""
    import pandas as pd

    rows = pd.util.hash_pandas_object(frame, index=False) if frame.size else pd.Series(dtype="uint64")
    return digest([list(frame), digest(rows.to_numpy().tobytes())])


def to_csv(frame: "pd.DataFrame") -> bytes:
    """CSV in which a spreadsheet shows text as text: an apostrophe goes before whatever it would run."""
    import pyarrow as pa
    import pyarrow.csv

    def as_text(values: "pd.Series") -> pa.Array:
        codes, distinct = values.factorize()
        text = distinct.to_series().astype("str")
        guarded = text.mask(text.str.contains(_FORMULA) & ~text.str.fullmatch(_NUMBER), "'" + text)
        return pa.array(guarded).take(pa.array(codes, mask=codes < 0))

    columns = [pa.array(values) if values.dtype.kind in "iufb" else as_text(values) for _, values in frame.items()]
    file = io.BytesIO()
    pyarrow.csv.write_csv(pa.table(columns, names=as_text(frame.columns.to_series()).to_pylist()), file)
    return file.getvalue()
