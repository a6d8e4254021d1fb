import dagster as dg
import pytest

import hitherto.sources
from dagster_hitherto.partitions import Cutoffs


@pytest.mark.parametrize("months", [[3, 4, 5], [3, 4, 5, 6], [1, 2, 3, 4, 5], [4, 5], [3], [3, 5], [1, 4, 7]])
def test_the_list_follows_the_cutoffs_in_order_wherever_they_grow_or_shrink(months):
    cutoffs, keys = Cutoffs(name="shop"), [f"2024-0{month}-01" for month in months]
    with dg.DagsterInstance.ephemeral() as instance:
        cutoffs.update(instance, ["2024-03-01", "2024-04-01", "2024-05-01"])
        cutoffs.update(instance, keys)
        assert instance.get_dynamic_partitions("shop") == keys


def test_loading_the_definitions_touches_no_source(shop, monkeypatch):
    shop.edit(cutoffs={})
    monkeypatch.setattr(hitherto.sources, "source_signature", lambda *_: pytest.fail("a source was opened"))
    dg.Definitions.validate_loadable(shop.definitions())


def test_a_run_of_every_cutoff_takes_in_a_new_month_without_a_reload_and_a_run_of_some_does_not(built_shop, history):
    seen, definitions = history(built_shop), built_shop.definitions()
    built_shop.edit(complete_until=None)
    built_shop.add_july()
    with_august = [*built_shop.cutoffs, "2024-08-01"]
    assert built_shop.backfill(seen.instance, "2024-06-01", "2024-07-01", ["labels"], definitions).success
    assert (seen.cutoffs(), seen.partitions("shop/labels")) == (with_august, with_august[:-1])

    seen.instance.delete_dynamic_partition("shop_cutoffs", "2024-08-01")
    assert built_shop.backfill(seen.instance, "2024-02-01", "2024-07-01", definitions=definitions).success
    assert seen.cutoffs() == seen.partitions("shop/predictions") == with_august
    assert seen.verdicts("shop/features", "replay") == dict.fromkeys(with_august, True)
    assert seen.metadata("shop/report")[None]["latest_cutoff"].value == "2024-08-01"


def test_a_month_that_waits_is_left_alone_and_one_before_the_first_is_refused(built_shop, history):
    seen = history(built_shop)
    assert built_shop.backfill(seen.instance, "2024-08-01", "2024-08-01").success
    assert seen.cutoffs() == seen.partitions("shop/labels") == list(built_shop.cutoffs)
    assert not built_shop.backfill(seen.instance, "2023-01-01", "2023-03-01").success
    assert "2023-01-01 is not a cutoff" in seen.text()
