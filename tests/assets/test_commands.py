import io
import json
import subprocess
import sys

import pandas as pd
import pytest
import yaml

from hitherto.demos import DEMOS, write_demo
from hitherto.errors import InputError
from hitherto.runner import Runner

HEAVY = {"dagster", "great_expectations", "numba", "numpy", "pandas", "pandera", "sklearn", "sqlalchemy"}


def in_new_process(*arguments):
    """The exit code, the output, and the heavy libraries that were imported."""
    command = [sys.executable, "-X", "importtime", "-m", "dagster_hitherto", *map(str, arguments)]
    ended = subprocess.run(command, capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in ended.stderr.splitlines()}
    said = [line for line in ended.stderr.splitlines() if not line.startswith("import time:")]
    return ended.returncode, ended.stdout + "\n".join(said), imported & HEAVY


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_help_names_every_command_and_imports_nothing_heavy():
    code, output, heavy = in_new_process("--help")
    assert (code, heavy) == (0, set())
    assert all(f" {name} " in output for name in ("demo", "init", "plan", "run", "ui", "predict", "explain"))


@pytest.mark.parametrize("arguments", [["run"], ["plan"], ["ui"], ["predict"], ["explain", "1"]])
def test_an_error_in_the_yaml_is_one_line_and_imports_nothing_heavy(shop, arguments):
    shop.spec["features"]["spend"]["of"] = "orders.amuont"
    code, output, heavy = in_new_process(arguments[0], shop.path, *arguments[1:])
    assert (code, heavy) == (2, set())
    assert output.startswith(f"Error: {shop.path}:")
    assert output.endswith('Did you mean "amount"?')
    assert not (shop.folder / "output").exists()


def test_run_goes_through_dagster_and_a_rerun_does_nothing(shop, command, tmp_path, history, monkeypatch):
    out = tmp_path / "[red]results"
    visits = pd.read_csv(shop.folder / "orders.csv").head(400)
    visits.loc[7, "day"] = "2024-02-31"
    visits.to_csv(shop.folder / "visits.csv", index=False)
    orders = shop.spec["tables"]["orders"]
    shop.edit(tables={"orders": orders, "visits": orders | {"source": "visits.csv"}})
    code, output = command("run", shop.path, "--out", out)
    assert code == 0
    for expected in ("complete_until: 2024-07-01", "quarantine", "AUC", "best", f"Report: {out / 'report.html'}"):
        assert expected in output
    before = files(out)
    code, again, heavy = in_new_process("run", shop.path, "--out", out)
    assert (code, heavy - {"sqlalchemy"}, files(out)) == (0, set(), before)
    assert "Nothing is missing or stale" in again
    assert "quarantine" in again
    assert yaml.safe_load((out / ".dagster" / "dagster.yaml").read_text())["telemetry"] == {"enabled": False}
    monkeypatch.setenv("DAGSTER_HOME", str(out / ".dagster"))
    assert history(shop).partitions("shop/predictions") == list(shop.cutoffs)


def test_run_materializes_only_the_stale_months(built_shop, command, history):
    built_shop.backdate_to_june()
    assert command("run", built_shop.path)[0] == 0
    latest, _ = history(built_shop).instance.get_runs()
    assert latest.tags["dagster/asset_partition_range_start"] == "2024-06-01"


def test_a_failed_check_exits_with_1_on_every_run_until_it_is_fixed(shop, command):
    shop.spoil_may()
    for _ in range(2):
        code, output = command("run", shop.path)
        assert code == 1
        assert "the check expectations failed on clean/orders 2024-06-01" in output
        assert "Traceback" not in output
    shop.edit(expect=[])
    assert command("run", shop.path)[0] == 0


def test_bad_data_exits_with_2_and_leaves_earlier_results_whole(built_shop, command):
    before = files(built_shop.out)
    source = built_shop.folder / "orders.csv"
    source.write_text(source.read_text().replace("amount", "price", 1))
    code, output = command("run", built_shop.path)
    assert (code, files(built_shop.out)) == (2, before)
    assert "orders.csv" in output
    assert "amount" in output


def test_an_error_inside_a_step_is_a_message_but_a_bug_keeps_its_traceback(shop, command, history, monkeypatch):
    def fail_with(error):
        def run(*_):
            raise error

        monkeypatch.setattr(Runner, "run", run)

    fail_with(InputError("orders.csv:7: [bold]wrong. Fix it."))
    code, output = command("run", shop.path)
    assert code == 2
    assert output.endswith("Error: orders.csv:7: [bold]wrong. Fix it.\n")
    assert "Traceback" not in output
    fail_with(ZeroDivisionError())
    with pytest.raises(ZeroDivisionError):
        command("run", shop.path)
    assert [run.is_failure for run in history(shop).instance.get_runs()] == [True, True]


def test_an_output_folder_that_cannot_be_made_is_a_message(shop, command):
    code, output = command("run", shop.path, "--out", shop.folder / "orders.csv")
    assert code == 2
    assert "orders.csv" in output.splitlines()[-1]


def test_a_history_left_half_made_is_finished_and_a_damaged_one_is_named(shop, command):
    event_log = shop.folder / "output" / ".dagster" / "event_log.db"
    event_log.parent.mkdir(parents=True)
    event_log.write_text("damaged" * 1000)
    code, output = command("run", shop.path)
    assert code == 1
    assert str(event_log.parent) in output.splitlines()[-1]
    event_log.write_text("")
    assert command("run", shop.path)[0] == 0


def test_one_tenants_failure_does_not_stop_the_next(shop, command):
    shop.edit(tenants={"sources": {"broken": "absent.csv", "acme": "orders.csv"}})
    code, output = command("run", shop.path)
    assert code == 2
    assert "1 of 2 tenants failed: broken" in output
    assert json.loads((shop.out / "acme" / "summary.json").read_text())["tenant"] == "acme"
    assert command("run", shop.path, "--tenant", "acme")[0] == 0
    assert command("predict", shop.path) == (
        2,
        f"Error: {shop.path} has 2 tenants. Name one, such as: --tenant broken\n",
    )


def test_plan_says_what_a_run_would_do_and_builds_nothing(shop, command):
    code, output = command("plan", shop.path)
    assert code == 0
    assert "not built yet" in output
    assert not (shop.folder / "output").exists()
    assert list(yaml.safe_load(command("plan", shop.path, "--features")[1])["features"]) == ["orders", "spend"]


def test_predict_at_a_cutoff_prints_the_runs_own_predictions_as_csv(built_shop, command):
    code, output = command("predict", built_shop.path, "--at", "2024-06-01")
    printed = pd.read_csv(io.StringIO(output), dtype={"customer": str}).set_index("customer")["prediction"]
    stored = pd.read_parquet(built_shop.out / "predictions" / "2024-06-01.parquet").query("model == 'best'")
    assert code == 0
    assert dict(printed) == pytest.approx(dict(zip(stored["customer"], stored["prediction"], strict=True)))
    assert command("predict", built_shop.path, "--at", "last tuesday")[0] == 2


def test_explain_shows_a_known_entity_and_refuses_another(built_shop, command):
    code, output = command("explain", built_shop.path, "c099")
    assert code == 0
    assert "orders" in output
    assert command("explain", built_shop.path, "nobody")[0] == 2


def test_init_drafts_a_spec_that_plans_and_never_overwrites_it(shop, command, monkeypatch):
    monkeypatch.chdir(shop.folder)
    code, output = command("init", "orders.csv", "--entity", "customer", "--name", "drafted")
    assert code == 0
    assert "hitherto run hitherto.yaml" in output
    drafted = (shop.folder / "hitherto.yaml").read_text()
    assert command("plan", "hitherto.yaml")[0] == 0
    assert command("init", "orders.csv")[0] == 2
    assert (shop.folder / "hitherto.yaml").read_text() == drafted


def test_demo_says_that_it_is_synthetic_and_runs(command, tmp_path, monkeypatch):
    def small_demo(name, folder):
        spec = write_demo(name, folder, scale=0.2)
        edits = {"cutoffs": {"start": "2024-03", "score_from": "2024-09"}, "models": ["baseline", "linear"]}
        spec.write_text(yaml.safe_dump(yaml.safe_load(spec.read_text()) | edits, sort_keys=False))
        return spec

    monkeypatch.setattr("hitherto.demos.write_demo", small_demo)
    code, output = command("demo", "--out", tmp_path)
    assert code == 0
    assert "synthetic" in output
    assert (tmp_path / "report.html").exists()
    assert all(name in command("demo", "--help")[1] for name in DEMOS)


def test_two_first_runs_at_once_both_finish(shop, history):
    shop.edit(models=["baseline"])
    command = [sys.executable, "-m", "dagster_hitherto", "run", str(shop.path)]
    runs = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for _ in range(2)]
    assert [run.wait() for run in runs] == [0, 0]
    assert history(shop).partitions("shop/predictions") == list(shop.cutoffs)
