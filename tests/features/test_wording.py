import numpy as np
import pytest

from hitherto.catalog.aggregations import AGGREGATIONS
from hitherto.features.describe import describe_all
from hitherto.features.wording import wordings
from hitherto.spec.features import Aggregate
from hitherto.validate import read_spec

COLUMNS = {"shop": "id", "placed": "date", "due": "date", "amount": "number", "late": "flag", "kind": "category"}
MEAN, RATE = {"of": "orders.amount", "agg": "mean"}, {"of": "orders.late", "agg": "mean"}
GAP = {"expr": "mean - mean", "description": "latest amount against its recent level"}
RANGE = {"of": "orders", "agg": "days_since", "range": ["15mo", "2y"]}
COUNT = {"of": "orders", "agg": "count"}


def spec_with(features):
    return read_spec(
        {
            "name": "shops",
            "entity": "shop",
            "tables": {"orders": {"source": "orders.csv", "time": "placed", "columns": COLUMNS}},
            "predict": {"kind": "window", "of": "orders", "agg": "any", "horizon": "1mo"},
            "features": features,
        }
    )


@pytest.mark.parametrize(
    ("feature", "value", "typical", "said"),
    [
        (COUNT, 1.0, 4.0, "1 order; typical is 4"),
        (COUNT | {"where": "kind == 'a_b == c'"}, 0.0, 0.0, "no orders where kind is 'a_b == c'"),
        (COUNT | {"description": "number of sales orders"}, 1.0, None, "1 sales order"),
        ({"of": "orders", "agg": "days_since"}, 45.0, 12.0, "45 days since the latest order; typical is 12"),
        ({"of": "orders", "agg": "days_since"}, np.nan, 12.0, "no order on record"),
        ({"of": "orders.due", "agg": "days_since"}, 1.0, None, "1 day since the latest due date in orders"),
        (RANGE, 1.0, 0.0, "the latest order was 15 months to 2 years ago, unlike most"),
        (RANGE, 0.0, 0.0, "the latest order was not 15 months to 2 years ago"),
        ({"of": "orders", "agg": "any"}, 0.0, 1.0, "there are no orders, unlike most"),
        ({"of": "orders", "agg": "none"}, 0.0, 0.0, "there are orders"),
        (
            {"of": "orders", "agg": "any", "description": "whether it says it is open"},
            0.0,
            0.0,
            "it says it is open: no",
        ),
        ({"of": "orders.late", "agg": "last"}, 1.0, 0.0, "latest late in orders is yes; typical is no"),
        (RATE, 0.549, 0.0851, "rate of late in orders is 55%; typical is 8.5%"),
        ({"expr": "rate - rate", "description": "rise in delays"}, -0.12, None, "rise in delays is -12 points"),
        (MEAN, 2388.04, 2388.13, "mean amount in orders is 2388; typical is 2388.1"),
        (MEAN, 7.31e-17, 0.436, "mean amount in orders is almost 0; typical is 0.436"),
        (MEAN, 2.5e-6, 1e-6, "mean amount in orders is 0.0000025; typical is 0.000001"),
        (MEAN | {"agg": "slope"}, np.nan, 1.0, "too little data for: daily trend of amount in orders"),
        (GAP, 1.53e-10, 0.0, "latest amount is level with its recent level"),
        (GAP, -2.41, 0.5, "latest amount is 2.41 below its recent level; typical is 0.5 above"),
        ({"derive": "weekday"}, 7.0, 3.0, "weekday of the prediction time is Sunday; typical is Wednesday"),
    ],
)
def test_a_value_is_worded_by_its_kind(feature, value, typical, said):
    spec = spec_with({"mean": MEAN, "rate": RATE, "it": feature})
    wording = wordings(spec, spec.features, describe_all(spec, spec.features))["it"]
    assert wording.statement(value, typical) == said


@pytest.mark.parametrize("agg", AGGREGATIONS)
def test_no_aggregation_is_worded_with_an_exponent_or_a_placeholder(agg):
    spec, features = spec_with({"mean": MEAN}), {"it": Aggregate(of="orders.amount", agg=agg, q=0.5, n=2)}
    wording = wordings(spec, features, describe_all(spec, features))["it"]
    said = " ".join(wording.statement(value, 2.0) for value in (0.0, 1.0, 3e-12, 4e17, np.nan))
    assert not [sign for sign in ("e-1", "e+", "{", "None", "nan") if sign in said]
