"""`hitherto run` after a run that failed or was killed."""

import subprocess
import sys

from dagster_hitherto.failures import close_killed_runs

STALLING_RUN = """
import sys, time
from dagster_hitherto.cli import main
from hitherto.runner import Runner

def stall(*_):
    print("stalled", file=sys.__stdout__, flush=True)
    time.sleep(600)

Runner.run = stall
main()
"""


def test_run_clears_what_an_outage_left_red_and_then_rests(built_shop, history, command):
    seen = history(built_shop)
    assert (command("run", built_shop.path)[0], seen.instance.get_runs_count()) == (0, 1)
    with built_shop.outage():
        assert not built_shop.backfill(seen.instance, "2024-02-01", "2024-07-01").success
    assert seen.faults(built_shop)
    results = built_shop.files()
    for _ in range(2):
        assert (command("run", built_shop.path)[0], seen.instance.get_runs_count()) == (0, 3)
    assert (seen.faults(built_shop), built_shop.files()) == (set(), results)


def test_a_run_is_left_alone_while_it_lives_and_is_failed_once_it_has_been_killed(built_shop, history, command):
    seen = history(built_shop)
    (built_shop.out / "labels" / "2024-03-01.parquet").unlink()
    program = [sys.executable, "-c", STALLING_RUN, "run", built_shop.path]
    with subprocess.Popen(program, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert any("stalled" in line for line in process.stdout)
            close_killed_runs(seen.instance)
            assert seen.instance.get_runs()[0].status.value == "STARTED"
        finally:
            process.kill()
    assert command("run", built_shop.path)[0] == 0
    assert [run.status.value for run in seen.instance.get_runs()] == ["SUCCESS", "FAILURE", "SUCCESS"]
    assert seen.faults(built_shop) == set()
