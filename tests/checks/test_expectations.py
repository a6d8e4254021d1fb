import numpy as np
import pandas as pd
import pytest
import yaml

import hitherto
from hitherto import InputError
from hitherto.catalog.checks import CHECKS, checks_of
from hitherto.checks.expectations import label_verdicts, table_verdicts
from hitherto.checks.label_feed import feed_verdict

COLUMNS = {"id": "id", "day": "date", "amount": "number", "shop": "category", "paid": "date"}
SPEC = {
    "name": "orders",
    "entity": "id",
    "tables": {"orders": {"time": "day", "columns": COLUMNS | {"fee": {"type": "number", "known": "paid"}}}},
    "population": {"of": "orders", "within": "12mo"},
    "predict": {"kind": "window", "of": "orders", "horizon": "1mo"},
    "cutoffs": {"start": "2024-03", "score_from": "2024-09"},
}


@pytest.fixture
def orders():
    random = np.random.default_rng(3)
    days = pd.date_range("2024-01-01", "2024-10-31").repeat(8)
    ids, amounts = random.integers(200, size=len(days)), random.uniform(1, 9, len(days))
    return pd.DataFrame({"id": ids, "day": days, "amount": amounts, "shop": "a", "paid": days, "fee": 0.0})


def verdicts_of(frame, **top):
    kind = hitherto.load(SPEC | top, tables={"orders": frame}).kind
    tables = table_verdicts(kind.history, "orders", kind.cutoffs)
    labels = label_verdicts(kind, {cutoff: kind.labels(kind.rows(cutoff)) for cutoff in kind.cutoffs})
    return {cutoff.month: tables[cutoff] + labels[cutoff] for cutoff in kind.cutoffs}


def failures(frame, **top):
    by_month = verdicts_of(frame, **top).items()
    return {(month, each.check): each.message for month, verdicts in by_month for each in verdicts if not each.passed}


def test_steady_data_passes_every_check_quietly(orders, capfd):
    checks = {name for name, check in CHECKS.items() if check.stage in ("clean", "labels")} - {"soft_expectations"}
    for verdicts in verdicts_of(orders).values():
        assert {each.check for each in verdicts if each.passed} == checks
    assert capfd.readouterr() == ("", "")


def test_a_month_with_few_rows_warns_of_volume_and_label_rate(orders):
    found = failures(orders[(orders["day"].dt.month != 8) | (orders.index % 8 == 0)])
    assert set(found) == {(9, "volume"), (8, "label_rate")}
    assert found[9, "volume"] == 'The number of new rows in "orders" is 31; earlier periods suggest 116 to 496.'


def test_a_column_that_empties_warns_by_name(orders):
    orders.loc[orders["day"].dt.month == 7, "amount"] = None
    found = failures(orders)
    assert list(found) == [(8, "missing_share")]
    assert '"orders.amount" is 1;' in found[8, "missing_share"]


def test_a_cutoffs_verdicts_depend_on_nothing_later(orders):
    history = hitherto.load(SPEC, tables={"orders": orders}).kind.history
    june, july = history.calendar.cutoff("2024-06"), history.calendar.cutoff("2024-07")
    assert (
        table_verdicts(history, "orders", [june, july])[june]
        == table_verdicts(history.before(june), "orders", [june])[june]
    )


def expect(that, **arguments):
    return {"table": "orders", "that": that, **arguments}


def test_an_expectation_blocks_the_cutoff_before_which_its_value_became_known(orders):
    orders.loc[0, "shop"] = "b"
    orders.loc[orders["day"] == "2024-05-10", "amount"] = 50
    orders.loc[1, ["paid", "fee"]] = pd.Timestamp("2024-08-15"), -1
    lines = [
        expect("expect_column_values_to_be_in_set", column="shop", value_set=["a"]),
        *[expect("column_values_to_be_between", column="amount", max_value=10)] * 2,
        expect("column_min_to_be_between", column="fee", min_value=0),
        expect("table_row_count_to_be_between", min_value=200, max_value=260),
        expect("column_values_to_be_between", column="day", min_value=yaml.safe_load("2024-01-01")),
    ]
    found = failures(orders, expect=lines)
    assert list(found) == [(3, "expectations"), (6, "expectations"), (9, "expectations")]
    assert "8 of 248 rows break it, such as 50.0" in found[6, "expectations"]
    assert "found -1" in found[9, "expectations"]


def test_ids_that_yaml_reads_as_numbers_are_compared_as_the_columns_text(orders):
    orders["id"] %= 3
    true = [
        expect("column_values_to_be_in_set", column="id", value_set=[0, 1.0, "2"]),
        expect(
            "column_pair_values_to_be_in_set", column_A="id", column_B="fee", value_pairs_set=[[n, 0] for n in range(3)]
        ),
    ]
    top = {"cutoffs": {"start": "2024-10", "score_from": "2024-10", "end": "2024-10"}}
    assert not failures(orders, expect=true, **top)
    false = expect("column_values_to_not_be_in_set", column="id", value_set=[2])
    assert list(failures(orders, expect=[false], **top)) == [(10, "expectations")]


def test_a_line_whose_severity_is_a_warning_fails_without_blocking(orders):
    line = expect("column_values_to_be_between", column="amount", max_value=2, severity="warning")
    top = {"cutoffs": {"start": "2024-10", "score_from": "2024-10", "end": "2024-10"}, "expect": [line]}
    (failed,) = [each for each in verdicts_of(orders, **top)[10] if not each.passed]
    assert (failed.check, failed.blocking) == ("soft_expectations", False)
    assert failed.check in checks_of(hitherto.load(SPEC | top).spec, "clean/orders")
    assert failed.check not in checks_of(hitherto.load(SPEC).spec, "clean/orders")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (expect("column_values_to_be_in_set", column="shop", value_set=[False]), "expect.0: .* in quotes"),
        (expect("column_values_to_be_between", column="id", min_value=1), "expect.0: .* cannot be judged"),
        (expect("column_max_to_be_between", column="id", max_value=1), "expect.0: .* cannot be judged"),
        (expect("column_mean_to_be_betwen", column="amount"), 'expect.0.that: .* "column_mean_to_be_between"'),
        (expect("column_mean_to_be_between", column="amount", least=1), "expect.0: the arguments do not fit .* least"),
        (expect("column_mean_to_be_between", column="shop", min_value=1), "expect.0: .* cannot be judged"),
        (expect("column_mean_to_be_between", column="amont", min_value=1), 'expect.0: .* Did you mean "amount"'),
    ],
)
def test_a_wrong_expectation_is_an_input_error(orders, line, message):
    with pytest.raises(InputError, match=message):
        failures(orders, expect=[line])


def blocked(frame, **top):
    return {month: message for (month, check), message in failures(frame, **top).items() if check == "label_feed"}


def test_a_silent_feed_blocks_the_labels_that_closed_in_the_silence(orders):
    stopped = orders[orders["day"] < "2024-08-10"]
    found = blocked(stopped, complete_until="2024-11-01")
    assert list(found) == [8, 9, 10]
    assert '"orders" has had nothing since 2024-08-09, 83 days before' in found[8]
    assert not blocked(stopped, complete_until="2024-11-01", longest_silence="3mo")


def test_outcomes_that_stop_while_their_table_goes_on_are_a_silent_feed(orders):
    orders["paid"] = orders["paid"].where(orders["day"] < "2024-09-20")
    assert list(blocked(orders, predict=SPEC["predict"] | {"of": "orders.paid"})) == [9, 10]


@pytest.mark.parametrize("chance", [0.002, 0.005, 0.01, 0.02])
def test_a_rare_outcome_is_no_silent_feed(orders, chance):
    orders["paid"] = orders["paid"].where(np.random.default_rng(0).random(len(orders)) < chance)
    assert not blocked(orders, predict=SPEC["predict"] | {"of": "orders.paid"})


def seems_silent(kind, history):
    label = pd.DataFrame({"as_of": [history.complete_until], "label_known_at": [history.complete_until]})
    return not feed_verdict(type(kind)(history), label).passed


DAYS = pd.date_range("2021-01-01", "2024-12-31")
STEADY_FEEDS = {
    "every two or three days": lambda random: np.isin(np.arange(len(DAYS)), random.integers(2, 4, 800).cumsum()),
    "at random": lambda random: random.poisson(0.5, len(DAYS)),
    "on working days": lambda random: random.poisson(0.7 * (DAYS.day_of_week < 5)),
    "growing": lambda random: random.poisson(np.linspace(0.2, 0.7, len(DAYS))),
}
UNEVEN_FEEDS = {
    "sparse": lambda random: random.poisson(0.05, len(DAYS)),
    "in clumps": lambda random: (random.random(len(DAYS)) < 0.08) * random.geometric(0.2, len(DAYS)),
    "in waves": lambda random: random.poisson(random.gamma(1, 0.5, 49).repeat(30)[: len(DAYS)]),
    "seasonal": lambda random: random.poisson(0.5 + 0.5 * np.sin(DAYS.day_of_year / 58.1)),
    "closed in summer": lambda random: random.poisson(0.5 * ~DAYS.month.isin([7, 8])),
    "at month ends": lambda random: random.poisson(12 * DAYS.is_month_end),
    "fading": lambda random: random.poisson(np.geomspace(2, 0.05, len(DAYS))),
}


def feed(counts, seed, complete_until):
    days = DAYS.repeat(counts(np.random.default_rng(seed)).astype(int))
    tables = {"orders": {"time": "day", "columns": {"id": "id", "day": "date"}}}
    spec = SPEC | {"tables": tables, "cutoffs": {"start": "2022-03"}, "complete_until": complete_until}
    return hitherto.load(spec, tables={"orders": pd.DataFrame({"id": 1, "day": days})}).kind


@pytest.mark.parametrize("name", STEADY_FEEDS)
def test_a_small_steady_feed_that_died_45_days_ago_is_silent(name):
    for seed in range(5):
        kind = feed(STEADY_FEEDS[name], seed, "2025-02-15")
        assert seems_silent(kind, kind.history)


@pytest.mark.parametrize("name", STEADY_FEEDS | UNEVEN_FEEDS)
def test_a_live_feed_never_seems_silent(name):
    for seed in range(5):
        kind = feed((STEADY_FEEDS | UNEVEN_FEEDS)[name], seed, "2025-01-01")
        assert not any(seems_silent(kind, kind.history.before(cutoff)) for cutoff in kind.cutoffs)


# On 2013-04-01 the police had recorded no exit for 47 days, and had never paused for over 12 in three years.
@pytest.mark.parametrize(
    ("name", "silent_at"), [("police", ["2013-04"]), ("cdnow", []), ("receivables", []), ("turbofan", [])]
)
def test_a_public_feed_seems_silent_only_at_a_cutoff_where_it_had_stopped(shared, name, silent_at):
    kind = hitherto.load(shared / "specs" / f"{name}.yaml").kind
    assert not seems_silent(kind, kind.history)
    assert [f"{each:%Y-%m}" for each in kind.cutoffs if seems_silent(kind, kind.history.before(each))] == silent_at
