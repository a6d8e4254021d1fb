"""The window and event kinds on public data, where it is present."""

from pathlib import Path

import pytest
import yaml

import hitherto


def test_receivables_is_stopped_when_days_late_is_not_declared_known_later(shared):
    spec = yaml.safe_load((shared / "specs" / "receivables.yaml").read_text()) | {"folder": shared / "specs"}
    spec["cutoffs"] = {"start": "2012-09", "score_from": "2013-01", "end": "2013-01", "points": "1w"}
    auc = hitherto.load(spec).backtest().metrics.query("metric == 'auc' and model == 'best'")["value"]
    assert auc.item() > 0.75

    del spec["tables"]["invoices"]["columns"]["days_late"]["known"]
    with pytest.raises(hitherto.CheckFailed, match=r"invoices\.days_late follows .* settled.*`known: settled`"):
        hitherto.load(spec).backtest()


def test_the_article_s_recipe_beats_the_null_model(shared, monkeypatch):
    monkeypatch.setenv("WAKE_DATA", str(shared / "data" / "wake"))
    spec = yaml.safe_load((Path(__file__).parents[2] / "examples" / "wake_article.yaml").read_text())
    spec["cutoffs"]["end"] = spec["cutoffs"]["score_from"]
    rmse = hitherto.load(spec).backtest().metrics.query("metric == 'rmse'").set_index("model")["value"]
    assert max(rmse["linear"], rmse["forest"]) < rmse["baseline"]
