"""An event's outcome may take longer to arrive the worse it is. The newest rows then hold only the quick ones."""

import numpy as np
import pandas as pd
import pytest

import hitherto


@pytest.fixture(scope="module")
def invoices():
    """Synthetic invoices, of which a random quarter takes three to five months to be paid."""
    random, count = np.random.default_rng(0), 4000
    issued = pd.Timestamp("2023-10-01") + pd.to_timedelta(random.integers(0, 458, count), "D")
    days = np.where(random.random(count) < 0.75, random.integers(5, 45, count), random.integers(90, 150, count))
    paid = issued + pd.to_timedelta(days, "D")
    return pd.DataFrame({"id": random.integers(0, 200, count), "issued": issued, "paid": paid, "days": days})


def backtest(invoices, until, out=None):
    columns = {"id": "id", "issued": "date", "paid": "date", "days": {"type": "number", "known": "paid"}}
    spec = {
        "name": "pay",
        "entity": "id",
        "complete_until": until,
        "tables": {"invoices": {"time": "issued", "columns": columns}},
        "predict": {"kind": "event", "of": "invoices.days", "settle": "1d"},
        "cutoffs": {"score_from": "2024-06"},
        "features": {"before": {"of": "invoices", "agg": "count"}},
        "models": ["baseline"],
    }
    return hitherto.load(spec, tables={"invoices": invoices}).backtest(out)


def test_only_rows_that_are_old_enough_for_slow_outcomes_are_scored(invoices, tmp_path):
    for until, last in (("2024-12-01", "2024-07-01"), ("2025-01-01", "2024-08-01")):
        results = backtest(invoices, until, tmp_path)
        assert results.metrics["cutoff"].max() == results.scored["cutoff"].max() == last
        assert results.scored["label"].std() == pytest.approx(invoices["days"].std(), rel=0.1)
        assert "label_rate" not in {check["check"] for check in results.summary()["checks"]["failed"]}
