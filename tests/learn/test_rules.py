"""Rules, and the verdict against them. All data is synthetic."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import hitherto
from hitherto.errors import InputError
from hitherto.learn.blend import best_weights, mix
from hitherto.learn.rules import FittedRule, Rule, shortlist
from hitherto.report.headline import headline
from hitherto.time.calendar import Calendar
from promise import assert_promise

MONTHS = pd.date_range("2022-01-01", "2024-06-01", freq="MS")
CUTOFF = pd.Timestamp("2024-01-01", tz="UTC")
QUESTIONS = {
    "binary": {"kind": "window", "of": "bills", "where": "late", "horizon": "1mo"},
    "number": {"kind": "window", "of": "bills.amount", "agg": "sum", "horizon": "1mo"},
    "event": {"kind": "event", "of": "bills.amount"},
    "forecast": {"kind": "forecast", "of": "bills.amount", "distances": [1, 2], "period": "1mo", "agg": "sum"},
    "time_to_event": {"kind": "time_to_event", "of": "bills", "where": "late", "horizon": "2mo"},
}


def bills(amounts="noise", customers=120, seed=0):
    """A bill is late more often where `credit` is low, unless all is noise. `hum` never says anything."""
    random, shape = np.random.default_rng(seed), (customers, len(MONTHS))
    size, credit = random.lognormal(4, 1, (customers, 1)), random.normal(size=(customers, 1))
    amount = {
        "noise": random.lognormal(4, 0.5, shape),
        "steady": size * np.exp(np.cumsum(random.normal(0, 0.03, shape), axis=1)),
        "seasonal": (size * random.lognormal(0, 1, (customers, 12)))[:, MONTHS.month - 1],
    }[amounts]
    frame = pd.MultiIndex.from_product([range(customers), MONTHS + pd.Timedelta(days=14)], names=["id", "day"])
    return frame.to_frame(index=False).assign(
        amount=amount.ravel(),
        late=(random.logistic(size=shape) - 1 > (0 if amounts == "noise" else 2 * credit)).ravel(),
        credit=np.broadcast_to(credit, shape).ravel(),
        hum=random.normal(size=shape).ravel(),
    )


def spec_for(question, **sections):
    columns = {"id": "id", "day": "date", "late": "flag", "credit": "number", "hum": "number"}
    return {
        "name": "bills",
        "entity": "id",
        "complete_until": "2024-07-01",
        "tables": {"bills": {"time": "day", "columns": columns | {"amount": {"type": "number", "vouched": True}}}},
        "predict": QUESTIONS[question],
        "cutoffs": {"score_from": "2024-01", "end": "2024-06"},
        "features": {name: {"of": f"bills.{name}", "agg": "last", "description": name} for name in ("hum", "credit")},
    } | sections


def fit(question, frame, **sections):
    """The fit, and the next month's features with a column of predictions for each model."""
    kind = hitherto.load(spec_for(question, **sections), tables={"bills": frame}).kind
    fitted = kind.fit(kind.with_features(kind.rows_before(CUTOFF)), CUTOFF)
    rows = kind.with_features(kind.rows(CUTOFF))
    predictions = fitted.predict(kind, rows).groupby("model")[kind.score_column]
    outputs = {name: own.to_numpy()[:: kind.labels_a_row] for name, own in predictions}
    labels = kind.labels(rows)["label"].to_numpy()[:: kind.labels_a_row]
    return fitted, rows.assign(**outputs, label=labels, reasons=fitted.reasons(kind, rows))


@pytest.mark.parametrize("question", ["binary", "time_to_event"])
def test_the_rule_is_the_best_feature_named_in_words_and_ranks_exactly_as_it_does(question):
    fitted, rows = fit(question, bills("steady"), models=["rule"])
    assert fitted.details["parameters"]["rule"] == {"rule": "lowest credit", "feature": "credit"}
    assert rows["rule"].rank().equals((-rows["credit"]).rank())
    assert rows["rule"].between(0, 1).all()
    assert rows["reasons"].str.startswith("credit is").all()


@pytest.mark.parametrize(
    ("score", "words"),
    [
        ([5.0, 1.0, np.nan], "lowest score"),
        (pd.Categorical(["c", "a", "b"]), "the usual outcome by score"),
    ],
)
def test_a_missing_value_or_a_category_gets_its_own_rate(score, words):
    group = np.arange(3000) % 3
    labels = (np.arange(3000) // 3 % 10 < np.array([1, 5, 8])[group]).astype(float)[:, None]
    rows = pd.DataFrame({"as_of": CUTOFF, "noise": np.random.default_rng(0).normal(size=3000)})
    rows["score"] = pd.Series(score).array[group]
    rule, _ = shortlist(rows, labels, np.ones(3000), ["noise", "score"], 2)
    assert rule.parameters({})["rule"] == words
    fitted = FittedRule.fit(rule, Calendar(), rows, labels, np.ones(3000))
    assert fitted.predict(rows[:3])[:, 0] == pytest.approx([0.1, 0.5, 0.8], abs=0.002)


def test_a_feature_that_only_tells_the_date_is_not_the_first_rule():
    random, month = np.random.default_rng(0), np.arange(4000) // 400
    rows = pd.DataFrame({"as_of": MONTHS[month], "clock": month * 1.0, "signal": random.normal(size=4000)})
    labels = (month + 0.5 * rows["signal"] + random.normal(size=4000)).to_numpy()[:, None]
    assert shortlist(rows, labels, np.ones(4000), ["clock", "signal"], 1) == [Rule("signal", "rising")]


def test_a_rules_probabilities_are_calibrated_where_classes_were_sampled():
    _, rows = fit("binary", bills("steady", 1500), models=["rule"], training={"max_rows": 3000})
    for part in (rows, rows.nlargest(300, "rule")):
        assert part["rule"].mean() == pytest.approx(part["label"].mean(), abs=0.04)


@pytest.mark.parametrize("question", ["number", "event", "forecast"])
@pytest.mark.parametrize(("amounts", "months_back"), [("steady", 1), ("seasonal", 12)])
def test_the_labels_own_past_is_a_rule_though_it_is_no_feature(question, amounts, months_back):
    frame = bills(amounts)
    _, rows = fit(question, frame, models=["rule", "linear"])
    earlier = frame[frame["day"] == pd.Timestamp("2024-01-15") - pd.DateOffset(months=months_back)]
    expected = earlier.set_index(earlier["id"].astype(str))["amount"][rows["id"].astype(str)]
    assert np.median(np.abs(rows["rule"] / expected.to_numpy() - 1)) < 0.02
    assert np.abs(rows["best"] - rows["label"]).mean() < 1.1 * np.abs(rows["rule"] - rows["label"]).mean() + 0.01


def test_a_sensitive_label_is_not_read_back_as_a_rule():
    spec = spec_for("number", models=["rule"])
    spec["tables"]["bills"]["columns"]["amount"]["sensitive"] = True
    assert not hitherto.load(spec, tables={"bills": bills()}).kind.problem.rule_features


@pytest.mark.parametrize("question", ["number", "event", "forecast"])
def test_your_own_rule_for_a_number_is_the_prediction(question):
    _, rows = fit(question, bills(), models=[{"model": "rule", "name": "ours", "of": "50 + credit"}])
    np.testing.assert_allclose(rows["ours"], 50 + rows["credit"])


@pytest.mark.parametrize("score", ["-credit", "credit", "hum * 2"])
def test_your_own_score_ranks_as_you_wrote_it_however_poorly(score):
    _, rows = fit("binary", bills("steady"), models=[{"model": "rule", "name": "ours", "of": score}])
    assert roc_auc_score(rows["label"], rows["ours"]) == roc_auc_score(rows["label"], rows.eval(score))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ({"model": "rule", "of": "-credt"}, 'models.0.of: there is no stored feature "credt". Did you mean "credit"'),
        ({"model": "linear", "of": "credit"}, "only a rule takes an expression"),
        ({"model": "rule", "params": {"depth": 2}}, "no such setting"),
    ],
)
def test_a_wrong_rule_is_refused_at_load(line, message):
    with pytest.raises(InputError, match=message):
        hitherto.load(spec_for("binary", models=[line]), tables={"bills": bills()})


@pytest.mark.parametrize("question", ["number", "forecast", "time_to_event"])
def test_deleting_the_future_changes_no_rule(question):
    spec = spec_for(question, models=["rule"], cutoffs={"start": "2023-06", "score_from": "2024-01", "end": "2024-02"})
    assert_promise(spec, {"bills": bills("steady", 30)}, "2024-01-01")


def test_a_linear_model_follows_a_heavy_tailed_input_that_the_label_is_proportional_to():
    last = {"last": {"of": "bills.amount", "agg": "last"}}
    _, rows = fit("number", bills("steady"), models=["linear"], features=last)
    assert np.std(rows["linear"] - rows["label"]) < 1.2 * np.std(rows["last"] - rows["label"])


@pytest.mark.parametrize(("rule_error", "least", "most"), [(1.01, 0, 0), (0.995, 0.05, 0.2), (0.3, 0.9, 1)])
def test_a_rule_enters_best_as_far_as_it_leads(rule_error, least, most):
    errors = {"model": np.array([1.0, 0.0]), "rule": np.array([0.0, rule_error])}
    weights = best_weights(["model"], ["rule"], lambda weights: np.linalg.norm(mix(errors, weights)))
    assert least <= weights.get("rule", 0) <= most
    assert sum(weights.values()) == pytest.approx(1)


@pytest.mark.parametrize("question", QUESTIONS)
def test_on_pure_noise_the_headline_claims_no_win(question):
    spec = spec_for(question, training={"refit": "never"})
    summary = hitherto.load(spec, tables={"bills": bills()}).backtest().summary()
    assert summary["verdict"]["cutoffs"] >= 5
    assert summary["verdict"]["verdict"] != "better"
    assert "beat" not in headline(summary).sentence


def test_the_verdict_is_against_the_strongest_rule_and_keeps_the_holdout_apart():
    frame = bills("steady", 300)
    frame["late"] = frame["credit"] + frame.groupby("id")["hum"].shift().fillna(0) < -1
    models = ["baseline", {"model": "rule", "name": "weak", "of": "hum"}, "rule", "linear"]
    spec = spec_for("binary", models=models, training={"holdout": "2024-05", "refit": "never"})
    results = hitherto.load(spec, tables={"bills": frame}).backtest()
    auc = results.metrics.query("metric == 'auc'").pivot(index="cutoff", columns="model", values="value")
    before, held_out = auc[:4].median(), auc[4:].median()
    sentence = headline(results.summary()).sentence
    assert "beat the best simple rule (lowest " in sentence
    assert (
        f"AUC {before['best']:.3f} against {before['rule']:.3f}, ahead at 4 of 4 cutoffs before the holdout" in sentence
    )
    assert f"AUC {held_out['best']:.3f} against {held_out['rule']:.3f}" in sentence.partition("On the holdout")[2]

    summary = results.summary()
    for changes, said in [
        ({"verdict": "no clear difference", "p_value": 0.4, "wins": 3}, "is no clear gain on"),
        ({"wins": 4}, "too few independent periods"),
        ({"p_value": None, "wins": 3}, "too few independent periods"),
        ({"difference": -0.01, "p_value": 0.4}, "adds nothing to"),
        ({"verdict": "worse"}, "clearly worse than"),
    ]:
        summary["verdict"].update(changes)
        assert said in headline(summary).sentence.partition("On the holdout")[0]
