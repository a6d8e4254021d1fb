"""The results say what rests on the user's word, and what the score is without it."""

import numpy as np
import pandas as pd

import hitherto
from exports import dates, declared
from hitherto.runner import on_trust


def shop(**features):
    """A customer's segment tells how often they order. Their region, and an order's amount, tell nothing."""
    random = np.random.default_rng(0)
    segment = random.integers(0, 2, 400)
    who = np.arange(400).repeat(random.poisson(1 + 6 * segment))
    orders = pd.DataFrame({"id": who, "day": dates(random.uniform(0, 240, len(who))), "amount": who % 7})
    customers = pd.DataFrame({"id": range(400), "joined": dates(np.zeros(400)), "segment": segment})
    regions = pd.DataFrame({"id": range(400), "region": random.choice(["north", "south"], 400)})
    tables = {
        "orders": declared(orders, "day"),
        "customers": declared(customers, "joined"),
        "regions": declared(regions),
    }
    tables["orders"][0]["columns"]["amount"] = {"type": "number", "vouched": True}
    spec = {
        "name": "shop",
        "entity": "id",
        "tables": {name: table for name, (table, _) in tables.items()},
        "predict": {"kind": "window", "of": "orders", "horizon": "1mo"},
        "cutoffs": {"start": "2022-03", "score_from": "2022-07", "end": "2022-07"},
        "features": {"tenure": {"of": "customers.joined", "agg": "days_since"}} | features,
        "models": ["linear"],
    }
    return hitherto.load(spec, tables={name: frame for name, (_, frame) in tables.items()})


def test_the_score_falls_to_chance_without_the_one_telling_attribute(tmp_path, monkeypatch):
    project = shop(
        segment={"of": "customers.segment", "agg": "last"},
        doubled={"expr": "segment * 2"},
        region={"of": "regions.region", "agg": "last"},
        amount={"of": "orders.amount", "agg": "last"},
    )
    results = project.backtest(out=tmp_path)
    trust = results.on_trust
    assert trust["sources"] == {
        "customers.segment": "in a table with one row for each entity",
        "regions.region": "in a static table",
        "orders.amount": "vouched for",
    }
    assert (trust["features"], trust["score_without"]) == (["segment", "doubled", "region", "amount"], 0.5)
    assert trust["score"] > 0.7
    page = results.report(tmp_path / "page.html").read_text()
    assert "Without what rests on your word" in page and "customers.segment" in page

    monkeypatch.delattr(on_trust, "_score_without")
    assert project.backtest(out=tmp_path).on_trust == trust


def test_features_of_timed_events_alone_rest_on_nothing():
    trust = shop(orders={"of": "orders", "agg": "count"}).backtest().on_trust
    assert (trust["sources"], trust["score_without"]) == ({}, None)
