"""Functions of a row's other features that learn nothing from data, and are stored with the features."""

from typing import TYPE_CHECKING

from hitherto.catalog.derivations import DERIVATIONS
from hitherto.spec.features import Derived

if TYPE_CHECKING:
    import pandas as pd

    from hitherto.history import History

__all__ = ["DERIVATIONS", "derive", "describe"]


def derive(feature: Derived, inputs: "list[pd.Series]", history: "History") -> "pd.Series":
    """The feature's value for each row, from a column for each name in `of` (or from `as_of`, if there is none)."""
    from hitherto.features.derived.run import run

    return run(feature, inputs, history)


def describe(feature: Derived, inputs: list[str]) -> str:
    """The feature in words, given its inputs in words."""
    entry = DERIVATIONS[feature.derive]
    words = ["the prediction time" if text == "as_of" else text for text in inputs or ["as_of"]]
    to = feature.options.get("to")
    other = (f'"{to}"' if isinstance(to, str) else str(tuple(to))) if to else words[len(words) // 2]
    return entry.phrase.format(words[0], other=other, table=feature.options.get("table"))
