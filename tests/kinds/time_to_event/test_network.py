import mmap
import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hitherto
from hitherto.kinds.time_to_event import sequences
from hitherto.kinds.time_to_event.durations import Durations
from hitherto.kinds.time_to_event.estimators import Inputs, Sample
from hitherto.spec.duration import Duration
from hitherto.spec.models import NetworkParams

pytest.importorskip("jax")

from hitherto.kinds.time_to_event.network import WeibullNetwork

NETWORK = {"model": "wtte_rnn", "params": {"units": 12, "steps": 6, "epochs": 12, "learning_rate": 0.01}}


def train(kind):
    cutoff = kind.calendar.cutoff("2024-03")
    return kind.fit(kind.with_features(kind.rows_before(cutoff)), cutoff)


@pytest.fixture(scope="module")
def trained(pumps):
    """Its only feature is noise, so whatever it learns comes from the sequences."""
    spec, frames = pumps(models=[NETWORK], features={"hum": {"of": "readings.hum", "agg": "last"}})
    kind = hitherto.load(spec, tables=frames).kind
    models, features = train(kind), kind.with_features(kind.rows(kind.calendar.cutoff("2024-03")))
    return kind, models, features, models.predict(kind, features).query("model == 'wtte_rnn'")


def test_the_network_learns_from_the_sequence(trained):
    kind, models, features, predictions = trained
    scored = predictions.merge(kind.labels(features[kind.id_columns]))
    assert kind.metrics(scored)["concordance"] > 0.8
    assert 1 <= models.details["parameters"]["wtte_rnn"]["epochs"] <= 12
    assert predictions["beta"].between(1 / 20, 20).all()


def test_a_pickled_network_gives_a_row_the_same_answer_alone(trained):
    kind, models, features, predictions = trained
    alone = pickle.loads(pickle.dumps(models)).predict(kind, features[133:134])
    assert alone["prediction"].iloc[0] == pytest.approx(predictions["prediction"].iloc[133], rel=1e-9)


def test_a_network_trained_without_the_future_is_the_same(trained):
    kind, _, _, predictions = trained
    cutoff = kind.calendar.cutoff("2024-03")
    then = type(kind)(kind.history.before(cutoff))
    again = train(then).predict(then, then.with_features(then.rows(cutoff))).query("model == 'wtte_rnn'")
    pd.testing.assert_frame_equal(again, predictions[predictions["as_of"] == cutoff], rtol=1e-9)


def test_an_lstm_recovers_known_alpha_and_beta_in_the_continuous_form():
    random, size = np.random.default_rng(0), 8000
    group = np.arange(size) % 2
    alpha, beta = np.array([20, 80])[group], np.array([1, 3])[group]
    durations = Durations(alpha * random.weibull(beta), np.ones(size, bool)).censored_at(alpha * random.weibull(beta))
    values = np.zeros((size, 3, 1), np.float32)
    values[:, 0, 0] = group
    inputs = Inputs(np.zeros((size, 1)), sequences.Sequences([values]))
    model = WeibullNetwork(NetworkParams(cell="lstm", units=16, learning_rate=0.005), 60, 0.0)
    model.fit(Sample(inputs, durations, np.ones(size)))
    found_alpha, found_beta = model.parameters(inputs)
    assert found_alpha[:2] == pytest.approx([20, 80], rel=0.1)
    assert found_beta[:2] == pytest.approx([1, 3], rel=0.1)


def test_a_sequence_is_filled_padded_and_as_visible_at_its_own_row(monkeypatch):
    columns = {
        "id": "id",
        "day": "date",
        "entered": "date",
        "size": "number",
        "age": {"type": "number", "sensitive": True},
    }
    spec = {
        "name": "orders",
        "entity": "id",
        "tables": {"orders": {"time": "day", "recorded": "entered", "columns": columns}},
        "predict": {"kind": "time_to_event", "of": "orders", "horizon": "1mo"},
    }
    orders = pd.DataFrame(
        [
            ("2024-01-02", "2024-01-02", 2),
            ("2024-01-02", "2024-01-02", 4),
            ("2024-01-04", "2024-01-05", 9),
            ("2024-01-06", "2024-01-06", 50),
        ],
        columns=["day", "entered", "size"],
    )
    history = hitherto.load(spec, tables={"orders": orders.assign(id="a", age=40)}).kind.history
    rows = pd.DataFrame({"id": "a", "as_of": pd.to_datetime(["2024-01-05", "2024-01-06", "2024-02-01"], utc=True)})
    monkeypatch.setattr(sequences, "VALUES_IN_CHUNK", 16)
    found = sequences.look_back(history, rows, Duration(1, "d"), 4)
    one, two = np.log([2, 3])
    expected = [
        [(np.nan, np.nan), (two, 3), (0, 3), (0, 3)],
        [(two, 3), (0, 3), (one, 9), (0, 9)],
        [(0, 50)] * 4,
    ]
    np.testing.assert_allclose(found.values(np.arange(3)), expected, rtol=1e-6)
    values, mask = found.read(np.arange(3), found.scaling(np.arange(3)))
    assert np.isfinite(values).all()
    assert mask.tolist() == [[False, True, True, True], [True] * 4, [True] * 4]


@pytest.mark.skipif(sys.platform != "linux", reason="it reads the process's memory from /proc")
def test_sequences_that_were_written_and_read_do_not_stay_in_memory():
    def resident_bytes():
        return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE

    chunk, before = np.ones((128, 64, 64), np.float32), resident_bytes()
    stored = sequences.Sequences(chunk * number for number in range(50))
    for number in range(50):
        assert (stored.values(np.arange(128) + 128 * number) == number).all()
    assert resident_bytes() - before < 20 * chunk.nbytes


@pytest.mark.parametrize(
    ("params", "resolution", "expected"),
    [
        ({}, 1.0, ([0, 9.5, 9.5], 1)),
        ({"likelihood": "continuous"}, 1.0, ([0.5, 10, 9.5], 0)),
        ({"likelihood": "discrete", "step": "1w"}, 0.0, ([0, 7, 7], 7)),
    ],
)
def test_either_form_of_the_likelihood_can_be_asked_for(params, resolution, expected):
    given = Durations(np.array([0, 9.5, 9.5]), np.array([True, True, False]), resolution)
    durations = WeibullNetwork(NetworkParams(**params), 60, resolution)._in_form(given)
    assert (durations.days.tolist(), durations.resolution) == expected
