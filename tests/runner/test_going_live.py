from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
import sqlalchemy as sa
from sklearn.metrics import roc_auc_score

from hitherto import HithertoError, InputError
from hitherto.deliver.sql import deliver


def delivered(url, table):
    with sa.create_engine(url, poolclass=sa.NullPool).connect() as connection:
        exists = sa.inspect(connection).has_table(table)
        return pd.read_sql_table(table, connection) if exists else pd.DataFrame()


def test_a_rebuild_keeps_what_was_issued_and_scores_it_beside_the_backtest(ran):
    first = ran.files("issued/*/*")
    acted_on = pd.read_csv(ran.out / "predictions.csv")
    ran.spec["features"] = {"pages": ran.spec["features"]["pages"]}
    ran.run()
    assert first.items() < ran.files("issued/*/*").items()

    ran.add_a_month()
    results = ran.run().results()
    orders = ran.table("orders")
    bought = acted_on["customer"].isin(orders[orders["day"].str.startswith("2024-06")]["customer"])
    (live,) = results.live.query("metric == 'auc'").itertuples()
    (rebuilt,) = results.metrics.query("cutoff == '2024-06-01' and model == 'best' and metric == 'auc'")["value"]
    assert (live.cutoff, live.backtest) == ("2024-06-01", rebuilt)
    assert live.live == pytest.approx(roc_auc_score(bought, acted_on["prediction"]))
    assert live.live != rebuilt


def test_each_prediction_is_delivered_once_and_as_first_issued(ran, database):
    url, table = database
    ran.spec["deliver"] = {"url": url, "table": table}
    ran.run()
    first, latest = delivered(url, table), pd.read_csv(ran.out / "predictions.csv")
    assert dict(first[["customer", "prediction"]].values) == pytest.approx(
        dict(latest[["customer", "prediction"]].values)
    )

    ran.add("visits", "c099,2024-05-20,40")
    ran.run()
    pd.testing.assert_frame_equal(delivered(url, table), first)
    today = [ran.runner().issue() for _ in range(2)][-1]
    assert len(delivered(url, table)) == len(first) + len(today)


def rows(*customers):
    return pd.DataFrame(
        {"customer": customers, "as_of": pd.Timestamp("2024-06-01", tz="Asia/Tokyo"), "prediction": 0.5}
    )


def test_a_delivery_that_fails_halfway_leaves_no_row(shop, database, monkeypatch):
    url, table = database
    shop.spec["deliver"] = {"url": url, "table": table}
    monkeypatch.setattr("hitherto.deliver.sql.CHUNK_ROWS", 1)
    with pytest.raises(HithertoError, match="refused"):
        deliver(shop.project().spec, None, rows("a", "b", "b"), ["customer", "as_of"], "orders")
    assert delivered(url, table).empty


@pytest.mark.parametrize("database", ["postgresql"], indirect=True)
def test_a_connection_lost_halfway_through_a_delivery_is_tried_again(shop, database, monkeypatch):
    url, table = database
    shop.spec["deliver"] = {"url": url, "table": table}
    monkeypatch.setattr("hitherto.deliver.sql.CHUNK_ROWS", 1)
    inserts = []

    def end_the_second_insert(connection, cursor, statement, *details):
        if statement.startswith("INSERT"):
            inserts.append(statement)
            if len(inserts) == 2:
                return "SELECT pg_terminate_backend(pg_backend_pid())", ()
        return statement, details[0]

    sa.event.listen(sa.Engine, "before_cursor_execute", end_the_second_insert, retval=True)
    try:
        deliver(shop.project().spec, None, rows("a", "b", "c"), ["customer", "as_of"], "orders")
    finally:
        sa.event.remove(sa.Engine, "before_cursor_execute", end_the_second_insert)
    assert len(inserts) == 2 + 3
    assert sorted(delivered(url, table)["customer"]) == ["a", "b", "c"]


def test_deliveries_at_the_same_time_add_each_row_once_and_keep_text_as_text(shop, database):
    url, table = database
    shop.spec["deliver"] = {"url": url, "table": table}
    spec, names = shop.project().spec, ["O'Brien; --", "100%", ":name"]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: deliver(spec, None, rows(*names), ["customer", "as_of"], "orders"), range(4)))
    found = delivered(url, table)
    assert sorted(found["customer"]) == sorted(names)
    assert set(pd.to_datetime(found["as_of"], utc=True)) == {pd.Timestamp("2024-05-31 15:00", tz="UTC")}


def test_a_failed_delivery_is_tried_again_by_the_next_run(ran):
    url = f"sqlite:///{ran.folder}/later/scores.db"
    ran.spec["deliver"] = {"url": url, "table": "scores"}
    with pytest.raises(HithertoError, match="deliver"):
        ran.run()
    assert ran.stale() == {"report": [None]}
    (ran.folder / "later").mkdir()
    ran.run()
    assert len(delivered(url, "scores")) == len(pd.read_csv(ran.out / "predictions.csv"))


def test_someone_elses_table_is_refused(shop):
    url = f"sqlite:///{shop.folder}/crm.db"
    rows("a").to_sql("customers", url, index=False)
    shop.spec["deliver"] = {"url": url, "table": "customers"}
    with pytest.raises(InputError, match="exists without the columns prediction_id"):
        deliver(shop.project().spec, None, rows("b"), ["customer", "as_of"], "orders")


def with_a_broken_counter(visits):
    return visits.assign(pages=visits["pages"].mask(visits["day"] >= "2024-05-01", 0))


def test_a_feed_that_breaks_is_a_warning_that_reaches_the_webhook_once(ran, hook):
    ran.spec["webhook"] = hook.url
    ran.write("visits", with_a_broken_counter(ran.table("visits")))
    hook.statuses = [503]
    ran.run(accept_changes=True)
    ran.run()
    refused, accepted = hook.messages
    (drift,) = [failure for failure in accepted["failures"] if failure["check"] == "feature_drift"]
    assert refused == accepted
    assert (drift["cutoff"], drift["blocking"]) == ("2024-06-01", False)
    assert '"pages"' in drift["message"]
    assert not any(b"s3cret" in content for content in ran.files("**/*.*").values())


def test_scores_unlike_those_of_the_training_rows_are_a_warning(ran):
    def passed():
        (manifest,) = ran.runner().run("predictions", ["2024-06-01"])
        return {verdict.check: verdict.passed for verdict in manifest.verdicts}

    assert passed() == {"feature_drift": True, "score_drift": True}
    ran.add("orders", *[f"c{number:03},2024-05-20,1" for number in range(100)] * 20)
    assert passed() == {"feature_drift": False, "score_drift": False}


def test_bad_input_reaches_the_webhook_and_a_broken_webhook_hides_nothing(ran, hook, monkeypatch, caplog):
    monkeypatch.setenv("SHOP_HOOK", hook.url)
    ran.spec["webhook"] = "${SHOP_HOOK}"
    ran.add("orders", "c001,the day before,5")
    hook.statuses = [404]
    with pytest.raises(InputError):
        ran.run()
    assert "orders.csv:1202" in hook.messages[0]["text"]
    assert "HTTP 404" in caplog.text
    assert "s3cret" not in caplog.text


def test_a_backtest_issues_delivers_and_announces_nothing(ran, hook):
    ran.spec |= {"webhook": hook.url, "deliver": {"url": "sqlite:///scores.db", "table": "scores"}}
    ran.write("visits", with_a_broken_counter(ran.table("visits")))
    issued = ran.files("issued/*/*")
    results = ran.project().backtest(out=ran.out, accept_changes=True)
    assert not all(verdict.passed for manifest in results.manifests for verdict in manifest.verdicts)
    assert (hook.messages, ran.files("issued/*/*"), (ran.folder / "scores.db").exists()) == ([], issued, False)


def test_a_cursor_fetches_only_newer_rows_and_gives_the_same_results(ran, finished, database, monkeypatch):
    from hitherto.sources import sql

    url, table = database
    engine, orders = sa.create_engine(url, poolclass=sa.NullPool), ran.table("orders").rename_axis("number")
    ran.spec["tables"]["orders"] |= {"source": url, "table": table, "cursor": "number"}
    ran.spec["tables"]["orders"]["columns"]["number"] = "number"
    orders[:1000].to_sql(table, engine)
    ran.runner(accept_changes=True).run("labels")
    orders[1000:].to_sql(table, engine, if_exists="append")
    fetched, fetch = [], sql.fetch
    monkeypatch.setattr(sql, "fetch", lambda *args: fetched.append(fetch(*args)) or fetched[-1])
    ran.runner().run("scores")
    assert [len(rows) for rows in fetched] == [201]
    assert ran.files("labels/*", "predictions/*") == finished.files("labels/*", "predictions/*")
