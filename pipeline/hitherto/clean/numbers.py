"""Numbers as people write them: `1,234.5`, `1 234,5`, `($12)`, `3 kg`."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from hitherto.clean.spellings import Unclear
from hitherto.spec.columns import Column

_PLAIN = r"[+-]?(?:\d+\.?\d*|\.\d+)"
_EXPONENT = r"[eE][+-]?\d+"
_DRESSED = (
    r"^(?P<sign>[(+-]?) ?(?P<before>[^\d\s.,()+-]*) ?(?P<inner>[(+-]?)"
    rf"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?(?:{_EXPONENT})?) ?"
    r"(?P<close>[)-]?) ?(?P<after>[^\d()-][^()]*?)?(?P<end>[)-]?)$"
)
_SIGNS = {"": 1.0, "+": 1.0, "-": -1.0, "()": -1.0}
_CURRENCY = r"[A-Z]{0,2}[$€£¥₹₩₽₺₪₫฿₴₦₱]|USD|EUR|GBP|CHF|JPY|CAD|AUD|kr\.?|zł|Kč"


def _written_with(decimal: str, thousands: str) -> str:
    threes = rf"[1-9]\d{{0,2}}(?:[{thousands}' ]\d{{3}})+"
    lakhs = rf"[1-9]\d?(?:[{thousands}]\d\d)+[{thousands}]\d{{3}}"
    return rf"(?:{threes}|{lakhs}|\d*)(?:[{decimal}]\d+)?"


_WRITTEN_WITH = {".": _written_with(".", ","), ",": _written_with(",", ".")}


def parse_numbers(text: pd.Series, column: Column, semicolons: bool) -> NDArray[np.float64]:
    """Each text's number, or NaN. `semicolons` says that the file may be from where `1.234` is over a thousand."""
    plain = text.str.fullmatch(f"{_PLAIN}(?:{_EXPONENT})?")
    if (plain | text.isna()).all() and column.decimal != "," and not semicolons:
        return _floats(text)
    parts = text.str.replace("\u2212", "-").str.replace("\u2019", "'").str.extract(_DRESSED, flags=re.ASCII).fillna("")
    digits = parts["digits"].mask(parts["digits"] == "")
    scientific = digits.str.fullmatch(_PLAIN + _EXPONENT)
    mantissa = digits.str.replace(f"{_EXPONENT}$", "", regex=True).mask(scientific)
    fits = {mark: mantissa.str.fullmatch(pattern) for mark, pattern in _WRITTEN_WITH.items()}
    decimal = column.decimal or _decimal_mark(mantissa, fits, semicolons)
    bare = digits.str.replace("[,' ]" if decimal == "." else "[.' ]", "", regex=True).str.replace(",", ".")
    sign = (parts["sign"] + parts["inner"] + parts["close"] + parts["end"]).map(_SIGNS).to_numpy(dtype=float)
    units = (parts["before"] + parts["after"]).str.strip()
    numbers = sign * _floats(digits.where(scientific, bare.where(fits[decimal]))) * _factors(units, column)
    return np.where((units == "%") & ("%" not in column.units), numbers / 100, numbers)


def _floats(text: pd.Series) -> NDArray[np.float64]:
    # Arrow rounds correctly, so the text of a float gives that very float back.
    return pa.array(text).cast(pa.float64()).to_numpy(zero_copy_only=False)


def _decimal_mark(digits: pd.Series, fits: dict[str, pd.Series], semicolons: bool) -> str:
    """The mark that most of the values can only be read with."""
    points, commas = (fits["."] & ~fits[","]).sum(), (fits[","] & ~fits["."]).sum()
    either = fits["."] & fits[","] & digits.str.contains("[.,]" if semicolons or commas else ",")
    if points == commas and either.any():
        raise Unclear(
            int(either.argmax()),
            'where the mark may set off thousands or decimals. Set the column\'s decimal: "." or decimal: ",".',
        )
    return "," if commas > points else "."


def _factors(units: pd.Series, column: Column) -> NDArray[np.float64]:
    """What each unit multiplies by. A column's one currency needs no declaring; two cannot be added up."""
    currencies = units[units.str.fullmatch(_CURRENCY)].drop_duplicates()
    if len(currencies) > 1 and not column.units:
        raise Unclear(
            currencies.index[1],
            f"but other values are in {currencies.iloc[0]}. Give each currency's rate in the column's `units`.",
        )
    return units.map({"": 1, "%": 1} | (column.units or dict.fromkeys(currencies, 1))).to_numpy(dtype=float)
