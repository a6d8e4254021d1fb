import json
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft202012Validator

from hitherto.draft.schema import json_schema

ROOT = Path(__file__).parents[2]
SPEC = {
    "name": "test",
    "entity": "id",
    "tables": {"t": {"time": "day", "key": ["id"], "columns": {"id": "id", "day": {"type": "date", "from": "Day"}}}},
    "predict": {"kind": "window", "of": "t", "horizon": "1mo"},
    "features": {
        "rows": {"of": "t", "agg": ["count", "any"], "window": ["30d", "1y"]},
        "age": {"of": "t", "agg": "days_since", "ranges": ["0d", "1y", "2y"]},
        "now": {"derive": ["month", "weekday"], "of": "as_of"},
    },
    "training": {"seasonal": True},
    "models": ["linear", {"model": "boosted"}],
}


@pytest.fixture(scope="module")
def validator():
    Draft202012Validator.check_schema(json_schema())
    return Draft202012Validator(json_schema())


def problems(validator, spec):
    return [error.message for error in validator.iter_errors(json.loads(json.dumps(spec, default=str)))]


def test_the_short_forms_fit_the_schema(validator):
    assert problems(validator, SPEC) == []


def test_a_default_duration_is_given_as_it_is_written():
    assert json_schema()["$defs"]["Cutoffs"]["properties"]["every"]["default"] == "1mo"


def test_every_shipped_spec_fits_the_schema(validator):
    paths = [*ROOT.glob("pipeline/hitherto/demos/*.yaml"), *ROOT.glob("examples/**/*.yaml")]
    assert paths
    assert {
        path.name: found for path in paths if (found := problems(validator, yaml.safe_load(path.read_text())))
    } == {}


@pytest.mark.parametrize(
    "change",
    [
        {"entities": "id"},
        {"tables": {"t": {"columns": {"id": "integer"}}}},
        {"features": {"rows": {"of": "t", "agg": "count", "window": ["3m"]}}},
    ],
)
def test_a_mistake_does_not_fit_the_schema(validator, change):
    assert problems(validator, SPEC | change)
