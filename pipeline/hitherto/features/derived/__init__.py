"""Functions of a row's other features that learn nothing from data, and are stored with the features."""

import pandas as pd

from hitherto.catalog.derivations import DERIVATIONS
from hitherto.catalog.options import read_options
from hitherto.errors import InputError
from hitherto.features.derived.reference import Reference
from hitherto.frames import type_of
from hitherto.history import History
from hitherto.spec.features import Derived

FITS = {"number": ["number"], "date": ["date"], "text": ["text", "category"], "code": ["text", "category"]}


def derive(feature: Derived, inputs: list[pd.Series], history: History) -> pd.Series:
    """The feature's value for each row, from a column for each name in `of` (or from `as_of`, if there is none)."""
    entry = DERIVATIONS[feature.derive]
    for word, column, (role, wanted) in zip(feature.of, inputs, entry.takes.items(), strict=False):
        if (found := type_of(column.dtype)) not in FITS[wanted]:
            raise InputError(
                f'"{word}" is a {found}, and the {role} of {feature.derive} must be a '
                f"{' or '.join(FITS[wanted])}. Name another feature, or change the column's type."
            )
    options = read_options(entry.compute, feature.options)
    if options.get("table"):
        options["table"] = Reference.read(options["table"], history)
    values = pd.Series(entry.compute(*inputs, **options), copy=False).set_axis(inputs[0].index)
    return values.astype(float) if type_of(values.dtype) == "number" else values


def describe(feature: Derived, inputs: list[str]) -> str:
    """The feature in words, given its inputs in words."""
    entry = DERIVATIONS[feature.derive]
    words = ["the prediction time" if text == "as_of" else text for text in inputs or ["as_of"]]
    other = words[len(words) // 2]
    if to := feature.options.get("to"):
        other = f'"{to}"' if isinstance(to, str) else str(tuple(to))
    return entry.phrase.format(words[0], other=other, table=feature.options.get("table"))
