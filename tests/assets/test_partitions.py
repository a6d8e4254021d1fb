from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pandas as pd
import pytest

from dagster_hitherto.partitions import cutoff_partitions
from hitherto.validate import read_spec


def keys(shop, first, **settings):
    shop.edit(**{"complete_until": None, "cutoffs": {}} | settings)
    return cutoff_partitions(read_spec(shop.path), first).get_partition_keys()


@pytest.mark.parametrize("every", [1, 3, 12])
@pytest.mark.parametrize(("first", "end"), [("2021-02", "2023-02"), ("1950-11", "1953-01"), ("2090-01", "2091-06")])
def test_the_partitions_are_the_cutoffs_up_to_and_including_the_end(shop, every, first, end):
    expected = pd.date_range(first, end, freq=f"{every}MS").strftime("%Y-%m-%d")
    cutoffs = {"every": f"{every}mo", "end": end}
    assert keys(shop, f"{first}-01", cutoffs=cutoffs, timezone="America/Chicago") == list(expected)


@pytest.mark.parametrize("every", [1, 3, 4, 12])
@pytest.mark.parametrize("first", ["1950-11-01", "2021-02-01"])
def test_without_an_end_the_partitions_reach_today(shop, every, first):
    expected = pd.date_range(first, datetime.now(UTC).date(), freq=f"{every}MS").strftime("%Y-%m-%d")
    assert keys(shop, first, cutoffs={"every": f"{every}mo"}) == list(expected)


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "Pacific/Pago_Pago"])
def test_the_current_month_is_a_partition(shop, zone):
    assert keys(shop, "2024-02-01", timezone=zone)[-1] == f"{datetime.now(ZoneInfo(zone)):%Y-%m}-01"


def test_a_step_that_cron_cannot_say_still_has_its_cutoffs(shop):
    found = keys(shop, "2023-09-01", cutoffs={"every": "5mo"})
    assert found[:3] == ["2023-09-01", "2024-02-01", "2024-07-01"]
    assert found[-1] > f"{datetime.now():%Y-%m}"
