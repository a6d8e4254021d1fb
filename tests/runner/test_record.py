"""What was issued is a record: it says what it predicted, and no later run, copy or accident rewrites it."""

import errno
import json
import os
import shutil

import pandas as pd
import pytest
from fsspec.implementations.local import LocalFileSystem

import hitherto
from hitherto import HithertoError, InputError
from hitherto.deliver.webhook import payload_for
from hitherto.runner import Runner
from hitherto.store import Store
from shop import synthetic_events

SUMS = {"kind": "window", "of": "orders.amount", "agg": "sum", "horizon": "1mo"}


def test_answers_to_another_question_are_marked_and_never_scored_as_this_ones(ran, database):
    url, table = database
    ran.edit(deliver={"url": url, "table": table})
    ran.run()
    ran.edit(predict=SUMS)
    for _ in range(2):
        (ran.out / "report.html").unlink()
        ran.run()
    sums = pd.read_csv(ran.out / "predictions.csv")
    rows = pd.read_sql_table(table, url).groupby("predicts")["prediction"].agg(["size", "max"])
    assert {json.loads(question).get("agg"): (size, top > 1) for question, size, top in rows.itertuples()} == {
        None: (len(sums), False),
        "sum": (len(sums), True),
    }
    assert {pd.read_parquet(path)["predicts"][0] for path in ran.out.glob("issued/*/*")} == set(rows.index)

    ran.add_a_month()
    (live,) = ran.run().results().live.query("metric == 'rmse'")["live"]
    spent = ran.table("orders").query("'2024-06' < day < '2024-07'").groupby("customer")["amount"].sum()
    assert live == pytest.approx(((sums["customer"].map(spent).fillna(0) - sums["prediction"]) ** 2).mean() ** 0.5)


def test_a_month_older_than_one_that_was_issued_is_neither_issued_nor_delivered(ran):
    before = ran.files("issued/*/*")
    ran.edit(cutoffs=ran.spec["cutoffs"] | {"end": "2024-05"}, deliver={"url": "sqlite:///crm.db", "table": "scores"})
    assert "2024-05-01 is not issued or delivered" in ran.run().summary()["notes"][-1]
    with pytest.raises(InputError, match="already has 2024-06-01"):
        ran.runner().issue("2024-05-10")
    assert (ran.files("issued/*/*"), (ran.folder / "crm.db").exists()) == (before, False)


@pytest.mark.parametrize(
    "earlier", [{"complete_until": "2024-05-01"}, {"cutoffs": {"start": "2024-01", "end": "2024-05"}}]
)
def test_predictions_issued_with_their_outcomes_in_the_data_are_not_called_live(shop, earlier):
    whole = dict(shop.spec)
    shop.edit(**earlier)
    shop.run()
    shop.spec = whole
    assert shop.run().summary()["live"] == []
    assert shop.files("issued/2024-05-01/*")


def test_a_copied_spec_does_not_take_over_the_store_but_a_renamed_one_keeps_it(ran):
    original, copy = ran.path, shutil.copy(ran.path, ran.folder / "copy.yaml")
    (ran.out / "report.html").unlink()
    Runner(hitherto.load(copy)).run_all()
    before = ran.files("**/*.*")
    copy.write_text(original.read_text().replace("1mo", "1w"))
    assert Runner(hitherto.load(copy)).plan()
    with pytest.raises(InputError, match=r"results of shop\.yaml, which copy\.yaml would replace"):
        Runner(hitherto.load(copy)).run_all()
    assert ran.files("**/*.*") == before
    original.unlink()
    assert Runner(hitherto.load(copy)).plan()


def test_a_store_is_rebuilt_around_a_restored_record(ran, finished):
    shutil.rmtree(ran.out)
    shutil.copytree(finished.out / "issued", ran.out / "issued")
    ran.run()
    assert (ran.files(), ran.files("issued/*/*")) == (finished.files(), finished.files("issued/*/*"))


def altered(path):
    """With the same size and the same time of modification."""
    status, content = path.stat(), bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def test_outputs_that_were_altered_in_place_are_never_read_and_are_rebuilt(ran, finished):
    (ran.out / "labels/2024-03-01.parquet").unlink()
    ran.run()
    for name in ("predictions.csv", "features/2024-02-01.parquet", "labels/2024-03-01.parquet"):
        altered(ran.out / name)
    with pytest.raises(HithertoError, match="was changed or removed"):
        ran.runner().read("features", "2024-02-01")
    assert ran.stale() == {"labels": [3], "features": [2], "report": [None]}
    ran.run()
    assert ran.files() == finished.files()


@pytest.mark.parametrize("damage", [altered, lambda path: path.write_bytes(b"")])
def test_a_damaged_issue_is_named(ran, damage):
    (path,) = ran.out.glob("issued/*/*")
    damage(path)
    with pytest.raises(HithertoError, match=f"{path.name} is not as it was issued"):
        ran.run()


@pytest.mark.parametrize("text", ['{"shop": 1}', "// hours", "[1]", ""])
def test_a_users_own_store_json_is_left_alone(shop, text):
    (shop.folder / "store.json").write_text(text)
    with pytest.raises(InputError, match=r"store\.json is not Hitherto's"):
        shop.run(out=shop.folder)
    assert (shop.folder / "store.json").read_text() == text


def test_a_users_files_in_the_stores_folders_outlive_a_run_and_an_old_quarantine_does_not(ran):
    visits = ran.table("visits")
    ran.add("visits", "c001,2024-06-10,-1")
    ran.run()
    own = ["quarantine/visits_fixed.csv", "rows/notes.txt", "issued/2024-06-01/sent.parquet", "snapshots/a.csv"]
    for name in own:
        (ran.out / name).parent.mkdir(exist_ok=True)
        shutil.copy(ran.out / "quarantine/visits.csv", ran.out / name)
    ran.write("visits", visits)
    ran.run()
    assert set(ran.files("quarantine/*", *own)) == set(own)


def test_events_are_predicted_when_the_data_ends_with_a_month(shop):
    orders = synthetic_events(1, "amount", until="2024-06-01")
    shop.write("orders", orders)
    shop.spec["tables"]["orders"]["columns"]["amount"]["vouched"] = True
    shop.edit(predict={"kind": "event", "of": "orders.amount"}, population=None)
    issued, runner = shop.runner().issue(), shop.run()
    backtest = runner.read("predictions", "2024-05-01").query("model == 'best'")
    assert len(issued) == (orders["day"] >= "2024-05").sum()
    assert sorted(issued["prediction"]) == sorted(backtest["prediction"])


def test_points_too_close_for_the_memory_are_refused_before_their_rows_are_made(shop):
    shop.add("orders", *(f"new{number},2023-09-02,5" for number in range(300)))
    shop.spec["cutoffs"]["points"] = "1min"
    with pytest.raises(InputError, match=r"cutoffs\.points: 1min would make [\d,]+ rows in 2024-01-01"):
        shop.run()


@pytest.mark.parametrize(
    "place", ["history/", "seen.json", "manifests/labels", "predictions/", "issued/", "report.html", "manifests/report"]
)
def test_a_disk_that_fills_inside_the_store_loses_nothing_and_the_next_run_finishes(ran, monkeypatch, place):
    """From the first write to `place` on, every file gets half of its bytes and then the system's error."""
    ran.spec["tables"]["orders"]["keep_history"] = True
    ran.runner().plan()
    ran.add_a_month()
    record, is_full = ran.files("issued/*/*"), []
    history = ran.files("history/*")

    def write(store, path, *rest, write=Store.write, **options):
        is_full.append(path.startswith(place))
        write(store, path, *rest, **options)

    def pipe_file(system, path, content, write=LocalFileSystem.pipe_file):
        write(system, path, content[: len(content) // 2] if any(is_full) else content)
        if any(is_full):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch, pytest.raises(HithertoError, match=f"cannot write .*{place}.*No space left"):
        patch.setattr(Store, "write", write)
        patch.setattr(LocalFileSystem, "pipe_file", pipe_file)
        ran.run()
    assert record.items() <= ran.files("issued/*/*").items()
    assert (ran.files("history/*") == history) == (place == "history/")
    assert not ran.files(".partial/*")
    assert ran.run().summary()["latest_cutoff"] == "2024-07-01"
    assert (len(ran.files("issued/2024-07-01/*")), ran.stale()) == (1, {})


def test_chat_tools_get_the_shape_of_message_that_each_accepts():
    message = {"text": "shop: the run stopped", "project": "shop", "tenant": None, "failures": []}
    assert payload_for("https://chat.googleapis.com/v1/spaces/x", message) == {"text": message["text"]}
    assert payload_for("https://hooks.example.com/chat.googleapis.com", message) == message
    (attachment,) = payload_for("https://a.environment.api.powerplatform.com:443/x", message)["attachments"]
    assert attachment["content"]["type"] == "AdaptiveCard"
    assert message["text"] in json.dumps(attachment)
