import re

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hitherto import InputError
from hitherto.dataset.tenants import tenant_folder
from hitherto.runner import Runner

OUTPUTS = ("labels/*", "features/*", "predictions/*")


@pytest.fixture
def mixed(shop, events):
    """The shop's own rows belong to "acme". The other tenant has the same customer ids, and an awkward name."""
    for name, column in (("orders", "amount"), ("visits", "pages")):
        shop.write(name, pd.concat([shop.table(name).assign(Firm="acme"), events(9, column).assign(Firm="../Globex")]))
    shop.spec["tenants"] = {"column": "Firm"}
    return shop


def test_a_tenant_gets_what_it_would_alone_whatever_the_others_hold(mixed, finished):
    project = mixed.project()
    assert project.tenants() == ["../Globex", "acme"]
    for tenant in project.tenants():
        Runner(project.for_tenant(tenant)).run_all()
    assert mixed.files(out=mixed.out / "acme") == finished.files()
    assert mixed.files(*OUTPUTS, out=mixed.out / tenant_folder("../Globex")) != finished.files(*OUTPUTS)
    assert [path.name for path in mixed.out.parent.iterdir()] == ["shop"]
    assert not any(b"Globex" in content for content in mixed.files("acme/**/*.*").values())

    mixed.add("orders", "c001,2024-02-10,5,../Globex", "c001,the day before,5,../Globex")
    project = mixed.project()
    with pytest.raises(InputError, match=r"orders\.csv:2403"):
        Runner(project.for_tenant("../Globex")).run_all()
    assert Runner(project.for_tenant("acme")).plan() == []


def test_each_tenants_dates_are_parsed_on_their_own(mixed):
    orders = mixed.table("orders")
    days = pd.to_datetime(orders["day"])
    written = days.dt.strftime("%d/%m/%Y").where(orders["Firm"] == "acme", days.dt.strftime("%m/%d/%Y"))
    expected = {tenant: mixed.project().for_tenant(tenant).labels("2024-03") for tenant in ("acme", "../Globex")}
    mixed.write("orders", orders.assign(day=written))
    for tenant, labels in expected.items():
        pd.testing.assert_frame_equal(mixed.project().for_tenant(tenant).labels("2024-03"), labels)


def test_a_source_for_each_tenant_and_one_that_is_gone_stops_no_other(shop, finished):
    shop.spec["tenants"] = {
        "sources": {"gone": {"orders": "gone.csv"}, "acme": {"orders": "orders.csv"}},
        "shared": "visits",
    }
    del shop.spec["tables"]["orders"]["source"]
    project = shop.project()
    with pytest.raises(InputError, match=r"gone\.csv"):
        project.for_tenant("gone").backtest()
    project.for_tenant("acme").backtest(out=shop.out)
    assert shop.files(*OUTPUTS, out=shop.out / "acme") == finished.files(*OUTPUTS)


def test_a_ragged_line_could_be_any_tenant_s(mixed):
    mixed.add("orders", "c001,2024-02-10,5,50,acme")
    with pytest.raises(InputError, match=r"orders\.csv:2402: the header has 4 fields, and this line has 5"):
        mixed.project().tenants()


def test_tenants_are_never_pooled(mixed):
    with pytest.raises(InputError, match="for_tenant"):
        mixed.project().labels("2024-03")
    mixed.add("orders", "c001,2024-02-10,5,")
    with pytest.raises(InputError, match=r"orders\.csv:2402: the tenant is empty"):
        mixed.project().tenants()


@pytest.mark.parametrize(
    ("tenants", "message"),
    [
        ({"sources": {"acme": {"orders": "orders.csv"}}}, 'no source for "visits"'),
        ({"column": "firm", "shared": "orders"}, "cannot be shared"),
        ({"column": "firm", "shared": "visit"}, 'Did you mean "visits"'),
        ({}, "either `column` or `sources`"),
    ],
)
def test_a_table_is_shared_only_in_so_many_words(shop, tenants, message):
    shop.spec["tenants"] = tenants
    with pytest.raises(InputError, match=message):
        shop.project()


@given(st.lists(st.text() | st.sampled_from(["..", "a/b", "a_b", "A_b", "con", "a\n", "x" * 300]), unique=True))
def test_tenants_folders_are_plain_and_differ_even_where_case_is_ignored(names):
    folders = [tenant_folder(name) for name in names]
    assert all(re.fullmatch(r"[A-Za-z0-9_]{1,60}", folder) and folder != "con" for folder in folders)
    assert len({folder.lower() for folder in folders}) == len(names)
