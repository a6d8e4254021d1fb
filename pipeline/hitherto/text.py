"""Text in one spelling, for cleaning, conditions, encoders and derivations."""

import re
import unicodedata

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc


def tidy(texts: pd.Series) -> pd.Series:
    """Lower-case words with single spaces between them: no HTML tags, Latin accents or punctuation."""
    array = pc.utf8_lower(pc.utf8_normalize(pa.array(texts.astype("str")), "NFKD"))
    array = pc.replace_substring_regex(array, r"[\x{0300}-\x{036f}'\x{2019}]", "")
    array = pc.replace_substring_regex(array, r"(?:</?[a-z][^<>]*>|[^\pL\pM\pN])+", " ")
    return pd.Series(pd.array(pc.utf8_trim(array, " "), dtype="str"), texts.index)


def normalize(text: pd.Series, column_type: str, folded: bool) -> pd.Series:
    """One spelling of each value: no padding, one Unicode form, and no ".0" after a whole number."""
    text = text.str.strip()
    unusual = text.str.contains(r"[^\x01-\x7f]")
    if unusual.any():
        form = "NFC" if column_type in ("id", "category", "text") else "NFKC"
        text = text.mask(unusual, text[unusual].str.normalize(form).str.strip("\x00\ufeff\u200b "))
    if column_type in ("id", "category", "flag", "date", "timestamp"):
        text = text.str.replace(r"^(-?\d+)\.0+$", r"\1", regex=True)
    return text.map(fold, na_action="ignore").astype("str") if folded else text


def fold(text: str) -> str:
    """Lower case, single spaces, and no accents on Latin, Greek or Cyrillic letters."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))
    return unicodedata.normalize("NFC", " ".join(plain.split()))
