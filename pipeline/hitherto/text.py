"""The one reading of text that encoders and derivations share."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc


def tidy(texts: pd.Series) -> pd.Series:
    """Lower-case words with single spaces between them: no HTML tags, Latin accents or punctuation."""
    array = pc.utf8_lower(pc.utf8_normalize(pa.array(texts.astype("str")), "NFKD"))
    array = pc.replace_substring_regex(array, r"[\x{0300}-\x{036f}'\x{2019}]", "")
    array = pc.replace_substring_regex(array, r"(?:</?[a-z][^<>]*>|[^\pL\pM\pN])+", " ")
    return pd.Series(pd.array(pc.utf8_trim(array, " "), dtype="str"), texts.index)
