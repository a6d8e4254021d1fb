"""What holds for every model in every kind. Synthetic machines: the worn ones run hot, cost more and fail sooner."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest

import hitherto
from hitherto.catalog.metrics import METRICS
from hitherto.catalog.models import MODELS, models_for
from hitherto.errors import InputError

CUTOFF = pd.Timestamp("2023-10-01", tz="UTC")
QUESTIONS = {
    "window": {"kind": "window", "of": "log", "where": "failed", "horizon": "1w", "metric": "log_loss"},
    "event": {"kind": "event", "of": "log.cost"},
    "forecast": {"kind": "forecast", "of": "log.cost", "distances": [1, 2], "period": "1w", "agg": "sum"},
    "time_to_event": {"kind": "time_to_event", "of": "log", "where": "failed", "horizon": "3w"},
}
QUICK = {
    "forest": {"n_estimators": 15},
    "boosted": {"max_iter": 30, "learning_rate": 0.2, "max_depth": 3, "min_samples_leaf": 20},
}
# Neither takes weights, and neither can be read for reasons.
IMPORTED = {
    True: {"model": "sklearn.discriminant_analysis.LinearDiscriminantAnalysis", "name": "imported"},
    False: {"model": "sklearn.neighbors.KNeighborsRegressor", "name": "imported", "params": {"n_neighbors": 20}},
}


def load(kind, models, **training):
    random = np.random.default_rng(0)
    days = pd.date_range("2023-01-02", "2023-12-25", freq="W-MON")
    log = pd.MultiIndex.from_product([range(30), days], names=["id", "day"]).to_frame(index=False)
    wear = np.sin(log["id"] + log["day"].dt.day_of_year / 25)
    log["heat"], log["noise"] = wear + random.normal(0, 0.1, len(log)), random.normal(size=len(log))
    log["cost"] = 20 + 8 * wear + random.normal(0, 0.5, len(log))
    log["failed"] = random.random(len(log)) < 0.02 + 0.8 * (wear > 0.4)
    columns = {"id": "id", "day": "date", "heat": "number", "noise": "number", "failed": "flag"}
    spec = {
        "name": "machines",
        "entity": "id",
        "tables": {"log": {"time": "day", "columns": columns | {"cost": {"type": "number", "known": "day"}}}},
        "predict": QUESTIONS[kind],
        "cutoffs": {"start": "2023-02", "score_from": "2023-08"} | ({} if kind == "event" else {"points": "1w"}),
        "features": {name: {"of": f"log.{name}", "agg": "last"} for name in ("noise", "heat")},
        "models": models,
        "training": training,
    }
    return hitherto.load(spec, tables={"log": log}).kind


def fit(kind, cutoff=CUTOFF):
    return kind.fit(kind.with_features(kind.rows_before(cutoff)), cutoff)


def names_for(kind):
    """The network has a file of its own, since it needs an extra."""
    return [name for name in models_for(kind) if name not in ("wtte_rnn", "pretrained")]


@pytest.fixture(scope="module", params=QUESTIONS)
def every_model(request):
    models = [{"model": name, "params": QUICK.get(name, {})} for name in names_for(request.param)]
    kind = load(request.param, [*models, IMPORTED[request.param in ("window", "time_to_event")]], half_life="1y")
    return kind, fit(kind), kind.with_features(kind.rows(CUTOFF))


def test_every_general_model_is_offered_in_every_kind():
    general = {name for name, entry in MODELS.items() if entry.make}
    assert all(general <= set(models_for(kind)) for kind in QUESTIONS)


def test_every_model_that_reads_features_beats_the_baseline(every_model):
    kind, fitted, features = every_model
    metric, labels = fitted.details["metric"], kind.labels(features[kind.id_columns]).reset_index(drop=True)
    scores = {
        name: kind.metrics(own.reset_index(drop=True).assign(**labels).dropna(subset="label"))[metric]
        for name, own in fitted.predict(kind, features).groupby("model")
    }
    assert set(scores) == {*names_for(kind.spec.predict.kind), "imported", "best"}
    sign = 1 if METRICS[metric].higher_is_better else -1
    for name in [*(name for name, entry in MODELS.items() if entry.family), "imported", "best"]:
        assert sign * (scores[name] - scores["baseline"]) > 0.1 * scores["baseline"], name


def test_a_saved_model_gives_a_row_the_same_prediction_alone(every_model):
    kind, fitted, features = every_model
    together = fitted.predict(kind, features).groupby("model").tail(kind.labels_a_row).reset_index(drop=True)
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(fitted)).predict(kind, features.tail(1)), together)


def test_no_rows_give_every_column_and_no_reasons(every_model):
    kind, fitted, features = every_model
    assert fitted.predict(kind, features[:0]).dtypes.equals(fitted.predict(kind, features[:1]).dtypes)
    assert fitted.reasons(kind, features[:0]).empty


def test_a_fit_records_the_same_things(every_model):
    details = json.loads(json.dumps(every_model[1].details, allow_nan=False))
    assert sum(details["blend"].values()) == pytest.approx(1)
    assert sum(details["importance"].values()) == pytest.approx(1)
    assert set(details["inner_scores"]) == {*every_model[1].models.learners, "best"}
    assert details["training"]["last_label_known_at"] <= CUTOFF.isoformat()


@pytest.mark.parametrize("kind", ["window", "event", "time_to_event"])
def test_a_model_that_cannot_be_read_still_gives_the_true_reason(kind):
    problem = load(kind, [IMPORTED[kind != "event"]])
    features = problem.with_features(problem.rows(CUTOFF)).nlargest(5, "heat")
    assert fit(problem).reasons(problem, features).str.match("[^|]*heat").all()


@pytest.mark.parametrize("kind", QUESTIONS)
def test_tuning_once_searches_only_what_the_first_model_knew(kind, monkeypatch):
    problem = load(kind, [{"model": "linear", "tune": {"penalty": [1000, 0.01]}}], tuning={"every": "never"})
    training, tried = type(problem.problem.training_set(problem.with_features(problem.rows_before(CUTOFF)), CUTOFF)), []
    trial = training.trial

    def noted(self, line, given):
        tried.append((given["penalty"], self.trained_on["label_known_at"].max() <= problem.score_from))
        return trial(self, line, given)

    monkeypatch.setattr(training, "trial", noted)
    assert fit(problem).details["parameters"]["linear"]["penalty"] == 0.01
    assert tried == [(1000, True), (0.01, True), (0.01, False)]


@pytest.mark.parametrize("kind", QUESTIONS)
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ({"model": "boosted", "params": {"max_dept": 3}}, 'params.max_dept: no such setting. Did you mean "max_depth"'),
        ({"model": "boosted", "tune": {"max_iter": [5, 0]}}, "tune.max_iter: 0 is not allowed"),
        ({"model": "forest", "params": {"trees": 3}}, "params.trees: no such setting"),
        ({"model": "forest", "params": {"n_estimators": -3}}, "params.n_estimators: .* Got -3"),
        ({"model": "sklearn.svm.SVR", "tune": {"kernal": ["rbf"]}}, 'Did you mean "kernel"'),
        ({"model": "baseline", "params": {"penalty": 1}}, "params.penalty: no such setting"),
    ],
)
def test_a_wrong_parameter_is_refused_at_load(kind, line, message):
    with pytest.raises(InputError, match=message):
        load(kind, [line])


def test_an_estimator_that_takes_any_keyword_is_given_them(tmp_path, monkeypatch):
    """As LightGBM's are."""
    (tmp_path / "open_ended.py").write_text(
        "from sklearn.dummy import DummyRegressor\n"
        "class Constant(DummyRegressor):\n"
        "    def __init__(self, **settings):\n"
        "        super().__init__(strategy='constant', constant=settings['level'])\n"
        "    def get_params(self, deep=True):\n"
        "        return {'level': self.constant}\n"
        "    def _validate_params(self): ...\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    kind = load("event", [{"model": "open_ended.Constant", "params": {"level": 7}}])
    assert set(fit(kind).predict(kind, kind.with_features(kind.rows(CUTOFF)))["prediction"]) == {7}
