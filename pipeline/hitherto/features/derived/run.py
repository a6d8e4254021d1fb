"""Runs one derivation on columns of features."""

import pandas as pd

from hitherto.catalog.derivations import DERIVATIONS
from hitherto.catalog.options import read_options
from hitherto.encoders.columns import type_of
from hitherto.errors import InputError
from hitherto.features.derived.reference import Reference
from hitherto.history import History
from hitherto.spec.features import Derived

FITS = {"number": ["number"], "date": ["date"], "text": ["text", "category"], "code": ["text", "category"]}


def run(feature: Derived, inputs: list[pd.Series], history: History) -> pd.Series:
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
