"""A ranking is judged within each list that people would have been given."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

from hitherto.metrics.measures import score
from hitherto.metrics.tables import lift_table


@pytest.fixture
def scored():
    """Five points of 100 rows. The later a point, the more cases it has, and the last has none."""
    random, as_of = np.random.default_rng(0), np.arange(5).repeat(100)
    rate = np.array([0.1, 0.3, 0.5, 0.7, 0])[as_of]
    label = (random.random(500) < rate) * 1.0
    return pd.DataFrame(
        {"as_of": as_of, "rate": rate, "label": label, "prediction": rate + label + random.normal(size=500)}
    )


def test_knowing_only_each_points_rate_is_no_better_than_chance(scored):
    alike = scored.assign(prediction=scored["rate"])
    found = score(alike, "binary", 0.1, "as_of")
    assert [found[name] for name in ("auc", "recall_at_k", "lift_at_k")] == pytest.approx([0.5, 0.1, 1])
    assert lift_table(alike, "as_of")["lift"].tolist() == pytest.approx([1] * 13)


def test_ranking_metrics_are_those_of_each_point_taken_together(scored):
    found = score(scored, "binary", 7, "as_of")
    points = [rows for _, rows in scored.groupby("as_of") if rows["label"].any()]
    for name, oracle in (("auc", roc_auc_score), ("average_precision", average_precision_score)):
        values = [oracle(rows["label"], rows["prediction"]) for rows in points]
        assert found[name] == pytest.approx(np.average(values, weights=[rows["label"].sum() for rows in points]))
    caught = scored.sort_values("prediction").groupby("as_of").tail(7)["label"].sum()
    assert found["precision_at_k"] == pytest.approx(caught / 35)
    assert found["recall_at_k"] == pytest.approx(caught / scored["label"].sum())


def test_a_single_entity_is_ranked_over_time(scored):
    found = score(scored.assign(as_of=range(500)), "binary", 0.1, "as_of")
    assert found["auc"] == pytest.approx(roc_auc_score(scored["label"], scored["prediction"]))
