"""Workers on this machine change nothing but the time that a run takes."""

import os
import subprocess
import sys
import threading
import time
import uuid
from types import SimpleNamespace

import pandas as pd
import psutil
import pytest

import hitherto
from hitherto import InputError, machine
from hitherto.runner import Runner, cores
from hitherto.runner.builder import Builder

ESTIMATOR = """
import os, pathlib, time, warnings
from sklearn.linear_model import LogisticRegression

class Model(LogisticRegression):
    def fit(self, X, y, sample_weight=None):
        in_a_worker = os.environ["HITHERTO_CORES"] == "1" and os.environ.get("RUNNER") != str(os.getpid())
        {}
        return super().fit(X, y, sample_weight)
"""


def use_estimator(shop, line):
    """A module beside the spec, whose estimator runs `line` at each fit."""
    name = f"own_{uuid.uuid4().hex}"
    (shop.folder / f"{name}.py").write_text(ESTIMATOR.format(line))
    return shop.edit(models=["baseline", {"model": f"{name}.Model", "name": "own"}])


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def started(monkeypatch):
    """The workers that were started."""
    workers, start = [], cores.Worker
    monkeypatch.setattr(cores, "Worker", lambda: workers.append(start()) or workers[-1])
    monkeypatch.setattr(cores, "_LOOK_EVERY_SECONDS", 0.005)
    monkeypatch.setenv("RUNNER", str(os.getpid()))
    monkeypatch.setenv("HITHERTO_CORES", "2")
    return workers


@pytest.fixture
def worth_it(monkeypatch):
    monkeypatch.setattr(cores.Batch, "workers_worth_starting", lambda batch: 100)


@pytest.fixture
def given_away(monkeypatch, started, worth_it):
    """The runner leaves all but a stage's last cutoff to workers, while they last. This lists what they took."""
    taken, take = [], cores.Batch.take

    def have_ended():
        return started and not any(worker.memory() for worker in started)

    def take_last(batch):
        if threading.current_thread() is threading.main_thread():
            wait_until(lambda: len(batch.waiting) <= 1 or have_ended())
            return take(batch)
        if key := take(batch):
            taken.append((batch.stage, key))
        return key

    monkeypatch.setattr(cores.Batch, "take", take_last)
    return taken


def test_three_cores_give_the_bytes_of_one(shop, finished, given_away, started, monkeypatch):
    monkeypatch.setenv("HITHERTO_CORES", "3")
    runner = shop.run()
    assert len(started) == 2
    assert {(stage, "2024-05-01") for stage in ("features", "models", "predictions")} <= set(given_away)
    assert shop.files() == finished.files()
    assert [each.name for each in runner.built] == [
        each.name for each in [*finished.runner().states().manifests(), runner.built[-1]]
    ]
    assert not any(worker.memory() for worker in started)


def test_workers_take_frames_a_store_in_memory_and_a_model_that_prints_warns_and_does_not_pickle(
    shop, given_away, started, monkeypatch
):
    path = use_estimator(shop, 'self.hook_ = lambda: 0; print("fitting"); in_a_worker and warnings.warn("far away")')
    frames = {name: shop.table(name) for name in ("orders", "visits")}
    for name in frames:
        (shop.folder / f"{name}.csv").unlink()
    with pytest.warns(UserWarning, match="far away"):
        spread = hitherto.load(path, frames).backtest()
    assert ("predictions", "2024-05-01") in given_away
    assert not any(worker.memory() for worker in started)
    monkeypatch.setenv("HITHERTO_CORES", "1")
    pd.testing.assert_frame_equal(
        spread.predictions, hitherto.load(path, frames).backtest().predictions, check_exact=True
    )


def test_the_work_of_a_worker_that_dies_is_done_by_the_runner(shop, given_away, started):
    use_estimator(shop, "in_a_worker and os._exit(9)")
    runner = shop.runner()
    assert [each.status for each in runner.run("models")[-3:]] == ["done"] * 3
    assert given_away[-1] == ("models", "2024-04-01")
    assert len(started) == 1


def test_an_error_in_a_worker_arrives_as_it_does_without_one(shop, given_away, monkeypatch):
    use_estimator(shop, 'raise type("Unpicklable", (Exception,), {})(f"{len(X)} rows")')
    seen = []
    for count in ("2", "1"):
        monkeypatch.setenv("HITHERTO_CORES", count)
        with pytest.raises(Exception, match=r"\d+ rows") as raised, shop.runner(out=shop.folder / count) as runner:
            runner.run_all()
        built = [each.name for each in runner.built]
        seen.append((raised.typename, str(raised.value), raised.traceback[-1].name, built))
    assert ("models", "2024-04-01") in given_away
    assert seen[0] == seen[1]


def test_a_script_runs_once_without_a_main_guard_and_its_worker_ends_when_it_is_killed(shop):
    fitting = shop.folder / "fitting"
    path = use_estimator(shop, f"in_a_worker and pathlib.Path({str(fitting)!r}).touch(); time.sleep(600)")
    script = shop.folder / "script.py"
    script.write_text(
        "import hitherto\n"
        "from hitherto.runner.cores import Batch\n"
        "Batch.workers_worth_starting = lambda batch: 1\n"
        "print('started', flush=True)\n"
        f"hitherto.load({str(path)!r}).backtest()\n"
    )
    environment = os.environ | {"HITHERTO_CORES": "2"}
    with subprocess.Popen([sys.executable, script], env=environment, stdout=subprocess.PIPE, text=True) as run:
        try:
            wait_until(fitting.exists)
            (worker,) = psutil.Process(run.pid).children()
        finally:
            run.kill()
        assert run.stdout.read() == "started\n"

    def has_ended():
        try:
            return worker.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_until(has_ended)


def test_a_small_project_starts_no_worker(shop, finished, started):
    shop.run()
    assert not started


@pytest.mark.parametrize(
    ("seconds", "waiting", "expected"),
    [([1.1], 50, 0), ([1.1, 0.05], 50, 0), ([3.5], 3, 1), ([3.5], 1, 0), ([1, 1], 21, 7), ([60], 2, 2)],
)
def test_workers_are_wanted_by_the_pace_so_far_but_not_for_a_slow_start(
    finished, seconds, waiting, expected, monkeypatch
):
    runner = finished.runner()
    keys = [str(number) for number in range(len(seconds) + waiting)]
    batch = cores.Batch(Builder(runner.project.kind, runner.states()), "models", keys)
    ticks = iter([tick for each in seconds for tick in (0, each)])
    monkeypatch.setattr(cores, "time", SimpleNamespace(process_time=lambda: next(ticks)))
    monkeypatch.setattr(cores, "outcome_of", lambda *_: None)
    for _ in seconds:
        batch.build_here(batch.take())
    assert max(batch.workers_worth_starting(), 0) == expected


def test_no_worker_starts_that_would_not_fit_in_memory(shop, started, worth_it, monkeypatch):
    monkeypatch.setattr(machine, "free_memory", lambda: psutil.Process().memory_info().rss)
    shop.runner().run("models")
    assert not started


def test_own_modules_stay_in_the_callers_process_by_default(shop, started, worth_it, monkeypatch):
    use_estimator(shop, "pass")
    monkeypatch.setattr(machine, "chosen_cores", lambda: None)
    monkeypatch.setattr(machine, "usable_cores", lambda: 2)
    shop.runner().run("models")
    assert not started


@pytest.mark.parametrize(
    ("ours", "threads", "expected"), [("", "", 16), ("", "1", 1), ("", "64", 16), ("4", "1", 4), ("1", "", 1)]
)
def test_the_limit_is_the_setting_or_else_the_share_of_the_machine(ours, threads, expected, monkeypatch):
    monkeypatch.setattr("joblib.cpu_count", lambda: 16)
    monkeypatch.setenv("HITHERTO_CORES", ours)
    monkeypatch.setenv("OMP_NUM_THREADS", threads)
    assert machine.usable_cores() == expected


@pytest.mark.parametrize("value", ["0", "-1", "all", "1.5"])
def test_a_limit_that_is_no_count_is_refused_before_any_work(shop, value, monkeypatch):
    monkeypatch.setenv("HITHERTO_CORES", value)
    with pytest.raises(InputError, match=f'HITHERTO_CORES is "{value}"'):
        Runner(shop.project())


def test_free_memory_heeds_a_containers_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(machine, "_CGROUP", tmp_path)
    (tmp_path / "memory.current").write_text("400\n")
    (tmp_path / "memory.max").write_text("max\n")
    assert machine.free_memory() > 1_000_000
    (tmp_path / "memory.max").write_text("1000\n")
    assert machine.free_memory() == 600
