"""The promise, for every registered technique, on synthetic data whose future is unlike its past."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import hitherto
from hitherto.catalog.derivations import DERIVATIONS
from hitherto.catalog.encoders import ENCODERS
from hitherto.frames import stack
from promise import as_it_was
from toolbox_lines import derivation_line, encoder_line, why_unavailable

CUTOFF = pd.Timestamp("2023-07-01")
VISITS = {"id": "id", "at": "timestamp", "entered": "timestamp", "pay": "number", "team": "category", "note": "text"}
TEAMS = {"team": "id", "size": "number", "lat": "number", "lon": "number", "party": {"type": "date", "known": "ahead"}}
SPEC = {
    "name": "visits",
    "entity": "id",
    "timezone": "Europe/Berlin",
    "tables": {
        "visits": {"time": "at", "recorded": "entered", "columns": VISITS},
        "people": {"static": True, "columns": {"id": "id", "age": "number", "zone": "category"}},
        "teams": {"static": True, "columns": TEAMS},
    },
    # Waiting for the backdated rows would leave no label closed by another training row, for `bin_count` to read.
    "predict": {"kind": "window", "of": "visits", "horizon": "1mo", "settle": "0d"},
    "cutoffs": {"start": "2023-03", "score_from": "2023-06", "end": "2023-07", "points": "2w"},
    "models": ["linear"],
}
STORED = {
    "pay": {"of": "visits.pay", "agg": "mean", "window": "2mo"},
    "age": {"of": "people.age", "agg": "last"},
    "team": {"of": "visits.team", "agg": "last"},
    "note": {"of": "visits.note", "agg": "concat", "window": "1mo"},
    "seen": {"of": "visits.at", "agg": "last"},
}


@pytest.fixture(scope="module")
def frames():
    """What becomes known after the cutoff has new people, teams and words, and larger numbers. Some is backdated."""
    random, count = np.random.default_rng(0), 400
    at = pd.Timestamp("2023-01-01") + pd.to_timedelta(random.integers(240 * 24, size=count), "h")
    entered = at + pd.to_timedelta(random.choice([0, 0, 0, 70], count), "D")
    late = entered >= CUTOFF
    words = np.where(
        late[:, None],
        random.choice(["novel", "absent", "late"], (count, 2)),
        random.choice(["late", "parcel", "thanks", "broken"], (count, 2)),
    )
    visits = {
        "id": random.integers(np.where(late, 50, 40)),
        "at": at,
        "entered": entered,
        "pay": random.lognormal(size=count) + 50 * late,
        "team": np.where(late, random.choice(list("aez"), count), random.choice(list("bcde"), count)),
        "note": [" ".join(pair) for pair in words],
    }
    people = {"id": range(50), "age": np.r_[20:60, 80:90], "zone": ["Europe/Oslo", "Asia/Tokyo"] * 20 + ["UTC"] * 10}
    teams = {"team": list("abc"), "size": [3, 5, 8], "lat": [20, 40, 60], "lon": 1}
    return {
        "visits": pd.DataFrame(visits),
        "people": pd.DataFrame(people),
        "teams": pd.DataFrame(teams | {"party": ["2023-01-10", "2023-06-10", "2023-09-10"]}),
    }


@pytest.fixture(scope="module")
def toolbox(folder):
    lines = {f"e_{name}": encoder_line(name) for name in ENCODERS if not why_unavailable(name)}
    for line in lines.values():
        if line["of"] == "*":
            line["of"] = ["pay", "age", "d_day", "d_word_count"]
        if "path" in line:
            line["path"] = str(folder / line["path"])
    return STORED | {f"d_{name}": derivation_line(name) for name in DERIVATIONS} | lines


def made_at_the_cutoff(project):
    kind, cutoff = project.kind, project.kind.cutoffs[-1]
    training, rows = (kind.with_features(rows(cutoff)) for rows in (kind.rows_before, kind.rows))
    models, rows = kind.fit(training, cutoff), rows[rows["as_of"] == cutoff]
    preprocessor = models.models.learners["linear"].preprocessor
    features = stack([training, rows])
    inputs = sparse.csr_matrix(preprocessor.transform(features)).toarray()
    return SimpleNamespace(
        features=features,
        inputs=pd.DataFrame(inputs, columns=preprocessor.names_),
        selected=preprocessor.selected_,
        predictions=models.predict(kind, rows),
    )


@pytest.fixture(scope="module")
def runs(frames, toolbox):
    """What a run now makes of the cutoff, and what a run on that day made."""
    spec = SPEC | {"features": toolbox}
    now = hitherto.load(spec, frames)
    past = {name: as_it_was(now.spec, name, frame, CUTOFF) for name, frame in frames.items()}
    then = hitherto.load(spec | {"complete_until": CUTOFF.date()}, past)
    return made_at_the_cutoff(now), made_at_the_cutoff(then)


@pytest.mark.parametrize("name", DERIVATIONS)
def test_deleting_the_future_changes_no_derivation(name, runs):
    now, then = (run.features[f"d_{name}"] for run in runs)
    assert now.notna().any()
    pd.testing.assert_series_equal(now, then, check_exact=True)


@pytest.mark.parametrize("name", ENCODERS)
def test_deleting_the_future_changes_no_encoder(name, runs):
    if reason := why_unavailable(name):
        pytest.skip(reason)
    now, then = (run.inputs.filter(regex=rf"^e_{name}\b") for run in runs)
    assert now.size or runs[0].selected[f"e_{name}"]
    assert runs[0].selected.get(f"e_{name}") == runs[1].selected.get(f"e_{name}")
    pd.testing.assert_frame_equal(now, then, check_exact=True)


def test_deleting_the_future_changes_no_prediction_from_the_whole_toolbox(runs):
    pd.testing.assert_frame_equal(*(run.predictions for run in runs), rtol=1e-9, atol=1e-12)
