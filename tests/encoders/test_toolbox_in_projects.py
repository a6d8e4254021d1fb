"""The toolbox as a user meets it: the manual's examples, and a backtest of each kind."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import hitherto
from hitherto.catalog.derivations import DERIVATIONS
from hitherto.catalog.encoders import ENCODERS
from hitherto.encoders.preprocessor import Preprocessor
from hitherto.spec.features import Encoded
from promise import assert_promise

DOCS = Path(__file__).parents[2] / "docs"
PAGE = (DOCS / "toolbox.md").read_text(encoding="utf-8")
SHOP = """
name: shop
entity: id
tables:
  customers: {static: true, columns: {id: id, zone: category, postcode: id}}
  areas: {static: true, columns: {postcode: id, income: number, lat: number, lon: number}}
  orders:
    time: day
    columns:
      {id: id, day: date, amount: {type: number, vouched: true}, channel: {type: category, vouched: true}, note: text,
       lat: number, lon: number}
predict: {kind: window, of: orders, horizon: 1mo}
cutoffs: {start: 2023-07, score_from: 2023-11, end: 2023-11}
models: [linear]
"""
EVERY_TOPIC = """
spend: {of: orders.amount, agg: mean, window: [30d, 1y]}
notes: {of: orders.note, agg: concat, window: 90d}
to_holiday: {derive: days_to_holiday, country: US}
income: {derive: nearest, of: [orders.lat, orders.lon], table: areas.income}
band: {encode: quantile_bins, of: spend_1y, keep: true}
channel_rate: {encode: bin_count, of: [orders.channel, band]}
topics: {encode: nmf, of: notes, size: 2}
chosen: {encode: select_stepwise, most: 4}
"""
QUESTIONS = {
    "binary": {"kind": "window", "of": "orders", "horizon": "1mo"},
    "number": {"kind": "event", "of": "orders.amount"},
    "classes": {"kind": "event", "of": "orders.channel"},
    "forecast": {"kind": "forecast", "of": "orders.amount", "period": "1mo", "agg": "sum", "distances": [1, 2]},
    "time_to_event": {"kind": "time_to_event", "of": "orders", "horizon": "1mo"},
}


@pytest.fixture(scope="module")
def tables():
    random, count = np.random.default_rng(0), 900
    ids = random.integers(50, size=count)
    orders = {
        "id": ids,
        "day": pd.Timestamp("2023-01-01") + pd.to_timedelta(random.integers(400, size=count), "D"),
        "amount": ids + random.lognormal(size=count),
        "channel": random.choice(["web", "shop", "phone"], count),
        "note": [" ".join(words) for words in random.choice(["late", "parcel", "thanks", "broken"], (count, 2))],
        "lat": random.uniform(35, 36, count),
        "lon": random.uniform(-79, -78, count),
    }
    return {
        "orders": pd.DataFrame(orders),
        "customers": pd.DataFrame({"id": range(50), "zone": "Asia/Tokyo", "postcode": ["a", "b"] * 25}),
        "areas": pd.DataFrame({"postcode": ["a", "b"], "income": [1, 2], "lat": [35, 36], "lon": [-79, -78]}),
    }


def test_the_manual_lists_every_technique():
    assert [name for name in [*ENCODERS, *DERIVATIONS] if f"\n| `{name}` |" not in PAGE] == []


@pytest.mark.parametrize("example", re.findall(r"```yaml\n(.*?)```", PAGE, re.S), ids=lambda text: text.split()[1])
def test_every_example_in_the_manual_makes_a_matrix(example, tables, tmp_path):
    (tmp_path / "geocoding.py").write_text(re.search(r"```python\n(.*?)```", PAGE, re.S)[1])
    (tmp_path / "gazetteer.csv").write_text("place,lat,lon\na,35,-79\nb,36,-78\n")
    (tmp_path / "shop.yaml").write_text(SHOP + example)
    kind = hitherto.load(tmp_path / "shop.yaml", tables).kind
    X = kind.with_features(kind.rows(kind.cutoffs[-1])).drop(columns="id").copy()
    encoded = {name: line for name, line in kind.features.items() if isinstance(line, Encoded)}
    matrix = Preprocessor(encoded, "linear", False, kind.spec.folder).fit_transform(
        X.assign(label_known_at=X["as_of"]), np.arange(len(X)) % 2.0
    )
    assert matrix.shape[1] > 1
    assert np.isfinite(matrix).all()


@pytest.mark.parametrize("question", QUESTIONS)
def test_the_toolbox_works_in_every_kind_and_keeps_the_promise(question, tables):
    spec = yaml.safe_load(SHOP) | {"predict": QUESTIONS[question], "features": yaml.safe_load(EVERY_TOPIC)}
    assert_promise(spec, tables, "2023-11-01")


@pytest.mark.parametrize("question", ["binary", "forecast", "time_to_event"])
def test_a_model_records_what_was_selected(question, tables):
    features = {"spend": {"of": "orders.amount", "agg": "mean"}, "one": {"encode": "select_correlation", "most": 1}}
    spec = yaml.safe_load(SHOP) | {"predict": QUESTIONS[question], "features": features}
    assert len(hitherto.load(spec, tables).backtest().details["2023-11-01"]["selected"]["one"]) == 1
