import errno
import json
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from fsspec.implementations.local import LocalFileSystem

from hitherto import HithertoError, InputError
from hitherto.store import Store


class Stopped(BaseException):
    """Passes every handler that could tidy up, as a kill does."""


def test_bad_input_leaves_every_earlier_file_as_it_was(ran):
    before = ran.files("**/*.*")
    ran.add("orders", "c001,the day before,5")
    with pytest.raises(InputError, match=r"orders\.csv:1202"):
        ran.run()
    assert ran.files("**/*.*") == before


def test_a_run_killed_while_it_holds_the_lock_is_finished_by_the_next(shop, finished):
    program = """
import os, signal, sys, hitherto
from hitherto.runner import Runner
move = os.replace
os.replace = lambda old, new: os.kill(os.getpid(), signal.SIGKILL) if "visits/2024-03" in str(new) else move(old, new)
Runner(hitherto.load(sys.argv[1])).run_all()
"""
    assert subprocess.run([sys.executable, "-c", program, shop.path]).returncode == -signal.SIGKILL
    assert shop.files(".partial/*")
    shop.run()
    assert shop.files() == finished.files()
    assert not shop.files(".partial/*")


@pytest.mark.parametrize("stage", ["features", "models", "predictions"])
def test_a_stop_between_a_file_and_its_manifest_never_passes_new_rows_for_old(ran, finished, monkeypatch, stage):
    def write_manifest(store, manifest, write=Store.write_manifest):
        if (manifest.stage, manifest.key) == (stage, "2024-06-01"):
            raise Stopped
        write(store, manifest)

    visits = ran.table("visits")
    ran.add("visits", "c099,2024-05-10,40")
    with monkeypatch.context() as patch, pytest.raises(Stopped):
        patch.setattr(Store, "write_manifest", write_manifest)
        ran.run()
    ran.write("visits", visits)
    ran.runner().run("scores")
    assert ran.files() == finished.files()


def test_a_full_disk_is_reported_and_the_next_run_finishes(shop, finished, monkeypatch):
    def pipe_file(system, path, content, write=LocalFileSystem.pipe_file):
        if content.startswith(b"PAR1") and shop.files("features/*"):
            write(system, path, content[:100])
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        write(system, path, content)

    with monkeypatch.context() as patch, pytest.raises(HithertoError, match=r"2024-02-01\.parquet: No space left"):
        patch.setattr(LocalFileSystem, "pipe_file", pipe_file)
        shop.run()
    assert list(shop.files("features/*", ".partial/*")) == ["features/2024-01-01.parquet"]
    shop.run()
    assert shop.files() == finished.files()


def test_twelve_cutoffs_run_four_at_a_time_equal_a_serial_run(shop):
    shop.spec["cutoffs"] = {"start": "2023-07", "score_from": "2024-04"}
    serial = shop.runner(out=shop.folder / "serial")
    keys = [manifest.key for manifest in serial.run("scores")]
    runners = [shop.runner() for _ in keys]
    with ThreadPoolExecutor(4) as pool:
        made = list(pool.map(lambda runner, key: runner.run("scores", [key])[0], runners, reversed(keys)))
    assert len(made) == 12
    assert all(manifest.usable for manifest in made)
    assert shop.files() == shop.files(out=shop.folder / "serial")
    built = [manifest.name for runner in runners for manifest in runner.built]
    assert len(built) == len(set(built))


def test_removed_and_damaged_files_are_rebuilt(ran, finished):
    (ran.out / "features/2024-02-01.parquet").unlink()
    (ran.out / "manifests/labels/2024-03-01.json").write_text("")
    (ran.out / "metrics.csv").write_text("cutoff")
    assert ran.stale() == {"labels": [3], "features": [2], "report": [None]}
    ran.run()
    assert ran.files() == finished.files()


def test_a_file_that_is_altered_during_a_run_is_never_read(ran):
    file, states = ran.out / "features/2024-02-01.parquet", ran.runner().states()
    assert states.pending() == []
    content = bytearray(file.read_bytes())
    content[50] ^= 1
    file.write_bytes(content)
    with pytest.raises(HithertoError, match="not as it was written"):
        states.read("features", "2024-02-01")
    assert ran.stale()["features"] == [2]


def test_a_model_that_cannot_be_loaded_is_fitted_again(ran, finished):
    (ran.out / "models/2024-05-01.pickle").unlink()
    shutil.copy(ran.out / "models/2024-04-01.pickle", ran.out / "models/2024-06-01.pickle")
    assert ran.stale() == {}
    shutil.rmtree(ran.out / "predictions")
    ran.run()
    assert ran.files() == finished.files()


@pytest.mark.parametrize(("change", "message"), [({"format": 99}, "format 99"), ({"project": "hr"}, 'results of "hr"')])
def test_a_store_of_another_format_or_project_is_refused(ran, change, message):
    marker = ran.out / "store.json"
    marker.write_text(json.dumps(json.loads(marker.read_text()) | change))
    with pytest.raises(InputError, match=message):
        ran.run()


def test_a_users_own_files_are_not_overwritten(shop):
    (shop.folder / "metrics.csv").write_text("mine")
    with pytest.raises(InputError, match=r"metrics\.csv is not Hitherto's"):
        shop.run(out=shop.folder)
    assert (shop.folder / "metrics.csv").read_text() == "mine"


def test_too_many_rows_by_features_are_refused_before_any_is_made(shop):
    shop.spec["cutoffs"]["points"] = "1min"
    shop.spec["features"]["many"] = {"of": "orders", "agg": "count", "window": [f"{days}d" for days in range(1, 900)]}
    with pytest.raises(
        InputError, match=r"x 901 features, past the limit of 2,000,000,000 .* Lengthen cutoffs\.points"
    ):
        shop.run()
    assert not shop.out.exists()


def test_too_long_a_training_history_is_refused(shop, monkeypatch):
    monkeypatch.setattr("hitherto.runner.staleness.MAX_VALUES", 600)
    with pytest.raises(InputError, match=r"training rows of 2024-05-01 .* Shorten training\.history"):
        shop.run()
