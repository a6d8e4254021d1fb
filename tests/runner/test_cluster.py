import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pandas as pd
import pytest

from hitherto import HithertoError

distributed = pytest.importorskip("distributed", reason="install hitherto[cluster]")


def dying_in_a_shard(last_words):
    """The first worker to start on a shard writes the task's name there, and is killed before it can finish."""

    class Dying(distributed.WorkerPlugin):
        def transition(self, key, start, finish, **details):
            if finish == "executing" and "shard" in key:
                with suppress(FileExistsError):
                    with last_words.open("x") as file:
                        file.write(key)
                    os.kill(os.getpid(), signal.SIGKILL)

    return Dying()


def test_two_workers_and_s3_give_the_same_results_though_one_is_killed(shop, finished, bucket, monkeypatch, tmp_path):
    monkeypatch.setattr("hitherto.runner.cluster.ROWS_A_SHARD", 40)
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options, scheduler_port=0) as cluster, distributed.Client(cluster) as client:
        client.register_plugin(dying_in_a_shard(tmp_path / "killed"))
        at_first = set(client.nthreads())
        runner = shop.run(out=bucket, dask=cluster.scheduler_address)
        assert len(at_first - set(client.nthreads())) == 1
    assert "shard" in (tmp_path / "killed").read_text()
    assert "3 shards" in runner.run("features")[-1].verdicts[0].message
    for name in ("predictions.csv", "metrics.csv"):
        assert runner.store.read(name) == (finished.out / name).read_bytes()
    for key in runner.graph.cutoffs:
        pd.testing.assert_frame_equal(
            runner.read("features", key), finished.runner().read("features", key), check_exact=True
        )
    assert shop.runner(out=bucket).plan() == []
    assert not runner.store.files("snapshots", ".partial")


def test_two_runs_at_once_on_s3_leave_the_results_of_one(shop, finished, bucket):
    runners = [shop.runner(out=bucket) for _ in range(2)]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda runner: runner.run_all(report=False), runners))
    last = shop.run(out=bucket)
    assert [manifest.stage for manifest in last.built] == ["report"]
    for name in ("predictions.csv", "metrics.csv"):
        assert last.store.read(name) == (finished.out / name).read_bytes()


def test_a_lost_scheduler_is_a_message_and_so_is_the_next_stage(shop):
    class Stopping(distributed.SchedulerPlugin):
        def update_graph(self, scheduler, **details):
            scheduler.loop.add_callback(scheduler.close)

    options = {"n_workers": 1, "processes": False, "protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": None}
    with (
        pytest.importorskip("dask").config.set({"distributed.comm.timeouts.connect": "1s"}),
        distributed.LocalCluster(**options, scheduler_port=0) as cluster,
        shop.runner(dask=cluster.scheduler_address) as runner,
    ):
        cluster.scheduler.add_plugin(Stopping())
        for _ in range(2):
            with pytest.raises(HithertoError, match="the scheduler was lost while building features"):
                runner.run("features")
