"""The public API's docstrings name every parameter, and their examples run."""

import doctest
import inspect
import re

import pandas as pd
import pytest
import yaml

import hitherto
from hitherto.results import Results
from shop import Shop

METHODS = ("features", "labels", "backtest", "predict", "actions", "tenants", "for_tenant")
CALLED = [
    hitherto.load,
    hitherto.compare,
    hitherto.TemporalSplit,
    hitherto.SurvivalCurves,
    hitherto.SurvivalCurves.from_predictions,
    Results.report,
    *(getattr(hitherto.Project, name) for name in METHODS),
]
WITH_EXAMPLES = [each for each in (*CALLED, Results) if ">>>" in each.__doc__]


@pytest.mark.parametrize("public", CALLED, ids=lambda each: each.__qualname__)
def test_a_docstring_lists_the_parameters_in_order(public):
    section = re.search(r"Parameters\n-+\n(.*?)(\n\n|\Z)", inspect.getdoc(public), re.S)[1]
    listed = ", ".join(re.findall(r"^\*?(\w[\w, ]*) : ", section, re.M)).split(", ")
    assert listed == [name for name in inspect.signature(public).parameters if name != "self"]


@pytest.mark.parametrize("public", WITH_EXAMPLES, ids=lambda each: each.__qualname__)
def test_a_docstring_s_example_runs(public, tmp_path, monkeypatch):
    shop = Shop.create(tmp_path)
    fewer = shop.spec | {"features": {"pages": shop.spec["features"]["pages"]}}
    (tmp_path / "fewer-features.yaml").write_text(yaml.safe_dump(fewer))
    monkeypatch.chdir(shop.path.parent)
    names = {"hitherto": hitherto, "pd": pd}
    example = doctest.DocTestParser().get_doctest(public.__doc__, names, public.__qualname__, None, None)
    assert doctest.DocTestRunner().run(example).failed == 0
