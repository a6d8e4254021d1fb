"""Which events get a row must not depend on what became known after they were predicted."""

import pytest

from hitherto import InputError
from tiny import plain, project, stamp, with_columns

ORDERS = {
    "time": "day",
    "columns": {
        "id": "id",
        "day": "date",
        "paid": "date",
        "late": {"type": "flag", "known": "paid"},
        "status": "category",
        "score": {"type": "number", "known": "12h"},
    },
}
ROWS = """id,day,paid,late,status,score
a,2024-01-05,2024-01-20,0,ok,1
b,2024-01-06,2024-02-20,1,ok,1
c,2024-01-07,,,void,0
d,2024-03-05,2024-03-06,0,ok,1"""
EVENT = {"kind": "event", "of": "orders.late"}
WINDOW = {"kind": "window", "of": "orders", "horizon": "1mo"}


def january(table, predict, rows=ROWS, others=None, **top):
    tables = {"orders": (table, rows)} | (others or {})
    return project(tables, predict=predict, complete_until="2024-04-01", **top).labels("2024-01")


def rollup(by, **settings):
    return {"groups": ({"rollup": {"of": "orders", "by": by}, "columns": {"size": {"agg": "count"}}} | settings, None)}


@pytest.mark.parametrize("where", ["paid is not missing", "late", "status != 'void'", "score > 0"])
def test_a_later_value_cannot_choose_the_events(where):
    with pytest.raises(InputError, match=r"tables.orders.where: .* Move it to `predict.where`"):
        january(ORDERS | {"where": where}, EVENT)


@pytest.mark.parametrize("at", ["orders", "groups"])
def test_nor_can_it_choose_the_rows_of_another_kind_or_of_a_rollup(at):
    with pytest.raises(InputError, match=r"tables.orders.where"):
        january(ORDERS | {"where": "paid is not missing"}, WINDOW | {"at": at}, others=rollup(["id"]))


def test_a_groups_later_rows_cannot_choose_it():
    with pytest.raises(InputError, match=r"tables.groups.where"):
        january(ORDERS, WINDOW | {"at": "groups"}, ROWS + "\na,2024-01-09,,,ok,1", rollup(["id"], where="size > 1"))


def test_a_column_that_is_known_with_the_label_cannot_group_rows():
    with pytest.raises(InputError, match=r"rollup.by: orders.status is not known until paid"):
        january(ORDERS, EVENT, others=rollup(["id", "status"]))


def test_the_questions_where_keeps_every_row_and_chooses_the_labels():
    assert plain(january(ORDERS, EVENT | {"where": "late"})["label"]) == [None, 1, None]


def test_a_where_may_read_what_is_known_with_the_event_and_may_end_one_later():
    assert list(january(ORDERS | {"where": "status == 'ok'"}, EVENT | {"given": ["status"]})["id"]) == ["a", "b"]
    assert list(january(ORDERS | {"where": "paid is missing"}, EVENT)["id"]) == ["a", "b", "c"]
    assert list(january(ORDERS | {"where": "not late"}, WINDOW | {"at": "orders.paid"})["id"]) == ["a"]


def test_a_population_is_filtered_by_what_was_known_at_each_row():
    population = {"of": "orders", "where": "paid is not missing"}
    asked = project({"orders": (ORDERS, ROWS)}, predict=WINDOW, population=population)
    assert list(asked.kind.rows(stamp("2024-02"))["id"]) == ["a"]


def test_a_correction_brings_in_no_event_that_was_not_predicted():
    table = with_columns(ORDERS, entered="date") | {"key": "id", "recorded": "entered", "where": "status == 'ok'"}
    rows = """id,day,entered,status,paid,late,score
    a,2024-01-05,2024-01-05,ok,,,
    b,2024-01-06,2024-01-06,ok,,,
    b,2024-01-06,2024-02-06,void,,,
    c,2024-01-07,2024-01-07,void,,,
    c,2024-01-07,2024-02-07,ok,,,"""
    assert list(january(table, EVENT | {"given": ["status"]}, rows)["id"]) == ["a", "b"]
    assert list(january(table, WINDOW | {"at": "groups"}, rows, rollup(["id"]))["id"]) == ["a", "b"]
