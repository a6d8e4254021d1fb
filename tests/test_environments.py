"""Settings of the machine or of the calling program that must change nothing."""

import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import sklearn

import hitherto
from hitherto.store import Store


def test_every_kernel_loads_and_runs_where_numba_has_nowhere_to_cache():
    program = """
import pathlib, pkgutil, numba.core.caching, hitherto
numba.core.caching.CacheImpl._locator_classes = []  # As in a read-only install, for a user without a home.
root = pathlib.Path(hitherto.__file__).parent
for path in root.rglob("*.py"):
    if "numba" in (text := path.read_text()) or "kernels.compiler" in text:
        pkgutil.resolve_name(".".join(path.relative_to(root.parent).with_suffix("").parts))
print(hitherto.kernels.compiler.compiled(lambda: 1 + 1)())
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout.strip() == "2", done.stderr
    assert done.stderr.count("NUMBA_CACHE_DIR") == 1


def synthetic_shop(customers):
    random = np.random.default_rng(0)
    orders = pd.DataFrame({"customer": random.choice(customers, 900), "channel": random.choice(["web", "shop"], 900)})
    orders["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 182, 900), "D")
    spec = {
        "name": "shop",
        "entity": "customer",
        "tables": {"orders": {"time": "day", "columns": {"customer": "id", "day": "date", "channel": "category"}}},
        "predict": {"kind": "window", "of": "orders", "horizon": "1mo"},
        "cutoffs": {"score_from": "2024-06", "end": "2024-06"},
    }
    return hitherto.load(spec, tables={"orders": orders})


def test_scikit_learns_pandas_output_changes_no_prediction():
    usual = synthetic_shop(range(200)).backtest().predictions
    with sklearn.config_context(transform_output="pandas"):
        pd.testing.assert_frame_equal(synthetic_shop(range(200)).backtest().predictions, usual, check_exact=True)
        assert sklearn.get_config()["transform_output"] == "pandas"


def test_a_store_that_refuses_access_gives_a_message(refusing_bucket):
    with pytest.raises(hitherto.InputError, match=r"s3://private/shop/.*: access was refused"):
        synthetic_shop(range(200)).backtest(refusing_bucket)


def test_a_file_that_excel_has_open_is_named_and_kept(tmp_path, monkeypatch):
    def as_on_windows(source, target):
        raise PermissionError(13, "Access is denied")

    store = Store(tmp_path)
    store.write("predictions.csv", b"old")
    monkeypatch.setattr(os, "replace", as_on_windows)
    with pytest.raises(hitherto.HithertoError, match=r"predictions\.csv: Access is denied\. Close it in Excel"):
        store.write("predictions.csv", b"new")
    assert [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()] == [b"old"]
