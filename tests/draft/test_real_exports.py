"""Drafts from exports with the faults that real ones have. Names are German where an English one would be a hint."""

import numpy as np
import pandas as pd
import pytest

import hitherto
from hitherto import InputError
from hitherto.draft import Answers, write_draft

START = pd.Timestamp("2024-01-01")


def draft(folder, files, **answers):
    """The project that init drafts from these frames or texts, and what it printed."""
    for name, rows in files.items():
        (folder / f"{name}.csv").write_text(rows if isinstance(rows, str) else rows.to_csv(index=False))
    notes = write_draft([str(folder)], folder / "hitherto.yaml", Answers(**answers), None).notes
    return hitherto.load(folder / "hitherto.yaml"), "\n".join(notes)


def days(random, count, within=365):
    return START + pd.to_timedelta(random.integers(within, size=count), "D")


@pytest.fixture(scope="module")
def orders():
    """Each synthetic customer orders at their own rate, until they silently stop."""
    random, rows = np.random.default_rng(1), []
    for customer in range(1, 501):
        day, wait = random.uniform(0, 250), 90 / random.gamma(4, 0.5)
        stop = min(366, day + random.exponential(240))
        while day < stop:
            rows.append((customer, START + pd.Timedelta(days=int(day)), round(random.uniform(5, 90), 2)))
            day += random.exponential(wait)
    return pd.DataFrame(rows, columns=["kunde", "datum", "betrag"]).sort_values("datum", ignore_index=True)


def shop(folder, **files):
    return draft(folder, files, entity="kunde", predict="auftraege")


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        pytest.param(lambda n: [f"{'C' * (i % 25 == 0)}{536365 + i // 3 * 7}" for i in range(n)], "id", id="lettered"),
        pytest.param(lambda n: 51380041013 + np.arange(n) % 97 * 301, "id", id="barcodes"),
        pytest.param(lambda n: 70001 + np.arange(n) // 2, "id", id="serial numbers"),
        pytest.param(lambda n: np.resize([*"1234" * 9, "5+"], n), "category", id="few choices"),
        pytest.param(lambda n: np.resize([*map(str, range(18, 90)), "90+"], n), "number", id="an open end"),
        pytest.param(lambda n: 30000 + np.arange(n) * 7919 % 60000, "number", id="salaries"),
        pytest.param(lambda n: (10**8 + np.arange(n) * 7919) * 100, "number", id="large round sums"),
        pytest.param(lambda n: np.resize([*map(str, range(200)), "1..5"], n), "number", id="a typo"),
    ],
)
def test_digits_are_an_amount_only_if_they_count_something_and_every_row_stays(orders, tmp_path, values, expected):
    project, _ = shop(tmp_path, auftraege=orders.assign(wert=values(len(orders))))
    assert project.spec.tables["auftraege"].columns["wert"].type == expected
    assert len(project.cleaned["auftraege"].table) == len(orders)


def test_numbers_that_repeat_the_calendar_are_left_out(orders, tmp_path):
    date = orders["datum"].dt
    parts = {"jahr": date.year, "kw": date.strftime("%U").astype(int), "monat": date.month, "tag": date.day_of_week + 1}
    parts["ordner"] = date.strftime("%Y-%m")
    project, said = shop(tmp_path, auftraege=orders.assign(**parts, stueck=orders.index % 3 + 1))
    assert list(project.spec.tables["auftraege"].columns) == ["kunde", "datum", "betrag", "stueck"]
    assert "auftraege.kw: it repeats the week of datum" in said


@pytest.mark.parametrize("line", ["Summe,,9", ",,9", ",Summe,9"])
def test_a_row_of_totals_is_left_out(orders, tmp_path, line):
    project, said = shop(tmp_path, auftraege=f"{orders.to_csv(index=False)}{line}\n")
    assert project.labels("2024-06")["label"].notna().all()
    assert "a row of totals" in said


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%Y%m%d", "%d%b%Y", "%d-%m-%Y"])
def test_a_birth_date_is_neither_the_entity_nor_the_time(tmp_path, form):
    random = np.random.default_rng(0)
    born = pd.Timestamp("1960-01-01") + pd.to_timedelta(random.integers(14000, size=200), "D")
    staff = pd.DataFrame({"geboren": born.strftime(form), "person": [f"p{n}" for n in range(200)]})
    staff["eintritt"] = days(random, 200)
    staff["austritt"] = (staff["eintritt"] + pd.Timedelta(days=40)).where(staff.index % 3 == 0)
    spec = draft(tmp_path, {"personal": staff})[0].spec
    assert (spec.entity, spec.tables["personal"].time) == (["person"], "eintritt")
    assert spec.predict.of == "personal.austritt"


@pytest.mark.parametrize(("name", "is_joined"), [("hersteller_id", False), ("kunden_nr", True)])
def test_small_numbers_alone_make_no_join(orders, tmp_path, name, is_joined):
    other = pd.DataFrame({name: range(1, 501), "land": np.resize(["a", "b"], 500)})
    assert ("liste" in shop(tmp_path, auftraege=orders, liste=other)[0].spec.tables) == is_joined


def test_members_of_dated_campaigns_are_unknown_until_each_begins(orders, tmp_path):
    campaigns = pd.DataFrame({"aktion": [1, 2], "beginn": ["2024-01-10", "2024-09-10"]})
    members = pd.DataFrame({"aktion": [1] * 20 + [2] * 30, "kunde": [*range(1, 21), *range(11, 41)]})
    project, _ = shop(tmp_path, auftraege=orders, aktionen=campaigns, teilnehmer=members)
    march = project.history.before(pd.Timestamp("2024-03-01", tz="UTC"))
    assert len(march.tables["teilnehmer"]) == 20


@pytest.mark.parametrize("how", ["size", "max"])
def test_a_figure_as_of_the_export_is_left_out_and_an_honest_one_stays(orders, tmp_path, how):
    customers = orders.groupby("kunde")["datum"].agg(stand=how).reset_index()
    customers["region"] = np.random.default_rng(2).choice(["nord", "ost"], len(customers))
    project, said = shop(tmp_path, auftraege=orders, kunden=customers)
    assert list(project.spec.tables["kunden"].columns) == ["kunde", "region"]
    assert "Left out kunden.stand" in said
    assert "kunden has no date, so its rows are taken to have always been there" in said


def test_a_list_of_those_who_stayed_is_left_out(orders, tmp_path):
    current = orders[orders["datum"] >= "2024-09-01"][["kunde"]].drop_duplicates().assign(region="nord")
    project, said = shop(tmp_path, auftraege=orders, kunden=current)
    assert list(project.spec.tables["kunden"].columns) == ["kunde"]
    assert "Left out kunden.region: it is in a table that" in said
    assert "A run will stop" not in said


def test_a_copy_of_a_sensitive_column_is_sensitive(orders, tmp_path):
    gender = np.random.default_rng(3).choice(["f", "m"], 501)
    customers = pd.DataFrame({"kunde": range(1, 501), "gender": gender[1:]})
    titled = orders.assign(anrede=np.where(gender[orders["kunde"]] == "f", "Frau", "Herr"))
    assert shop(tmp_path, auftraege=titled, kunden=customers)[0].spec.tables["auftraege"].columns["anrede"].sensitive


@pytest.mark.parametrize("in_one_file", [False, True])
def test_monthly_copies_of_a_list_show_each_month_as_it_was(tmp_path, in_one_file):
    random = np.random.default_rng(0)
    staff = pd.DataFrame({"person": [f"p{n}" for n in range(150)], "eintritt": days(random, 150, 200)})
    left = staff["eintritt"] + pd.to_timedelta(random.integers(20, 500, 150), "D")
    copies = {}
    for today in pd.date_range("2024-01-31", "2024-12-31", freq="ME"):
        copy = staff.assign(austritt=left.where(left <= today), team=np.where(left <= today, "pool", "rot"))
        copies[f"personal_{today:%Y%m}"] = copy[copy["eintritt"] <= today].assign(
            **{"stand": today} if in_one_file else {}
        )
    project, _ = draft(tmp_path, {"personal": pd.concat(copies.values())} if in_one_file else copies)
    june = pd.Timestamp("2024-06-01", tz="UTC")
    seen = project.history.tables["personal"].visible(project.history.calendar.instant(june))
    assert len(seen) == (staff["eintritt"] < "2024-06-01").sum()
    assert (seen["team"] == "pool").sum() == (left < "2024-06-01").sum() > 0


def test_monthly_rows_are_timed_by_their_month_and_not_by_the_day_of_joining(tmp_path):
    random, months = np.random.default_rng(0), pd.date_range("2024-01-01", periods=12, freq="MS")
    bills = pd.DataFrame({"kunde": [f"k{n}" for n in range(30)], "seit": days(random, 30) - pd.Timedelta(days=400)})
    bills = bills.merge(pd.Series(months, name="monat"), how="cross").assign(betrag=random.uniform(5, 90, 360))
    table = draft(tmp_path, {"rechnungen": bills})[0].spec.tables["rechnungen"]
    assert (table.time, str(table.period)) == ("monat", "1mo")


@pytest.fixture(scope="module")
def airport():
    random, hours = np.random.default_rng(0), pd.date_range(START, periods=24 * 150, freq="h")
    times = hours[np.sort(random.integers(len(hours), size=900))]
    flights = pd.DataFrame({"year": times.year, "month": times.month, "day": times.day})
    flights["plane"] = [f"N{number}" for number in random.integers(40, size=900)]
    flights[["origin", "carrier"]] = random.choice(["AAA", "BBB"], (900, 2))
    flights = flights.assign(delay=random.integers(-20, 90, 900), zeit=times.strftime("%FT%TZ"))
    weather = pd.DataFrame({"origin": ["AAA", "BBB"]}).merge(pd.Series(hours, name="hour_of"), how="cross")
    planes = pd.DataFrame({"plane": [f"N{number}" for number in range(40)], "year": random.integers(1990, 2024, 40)})
    return {"flights": flights, "weather": weather.assign(wind=random.gamma(2, 3, len(weather))), "planes": planes}


def test_flights_are_timed_to_the_hour_and_keep_the_weather_of_their_airport(airport, tmp_path):
    project, said = draft(tmp_path, airport, entity="plane", predict="delay")
    tables = project.spec.tables
    assert (tables["flights"].time, project.spec.given, str(tables["weather"].period)) == ("zeit", ["origin"], "1h")
    assert (tables["planes"].static, tables["planes"].columns["year"].type) == (True, "number")
    assert "flights.delay is taken to be known 30 days after its row. That is a guess" in said
    assert len(project.labels("2024-02")) == (airport["flights"]["month"] == 2).sum()


@pytest.mark.parametrize(("known", "hours"), [("12h", 12), ("at-once", 0)])
def test_flags_say_when_an_outcome_is_known_and_what_comes_before(airport, tmp_path, known, hours):
    files = {"flights": airport["flights"]}
    project, _ = draft(tmp_path, files, entity="plane", predict="delay", known=known, given="carrier, origin")
    labels = project.labels("2024-02")
    assert set((labels["label_known_at"] - labels["as_of"]).dt.round("h")) == {pd.Timedelta(hours=hours)}
    assert project.spec.given == ["carrier", "origin"]


@pytest.mark.parametrize(("flag", "value"), [("known", "soon"), ("given", "delay")])
def test_a_wrong_answer_about_an_event_is_named(airport, tmp_path, flag, value):
    with pytest.raises(InputError, match=f'--{flag}: "{value}"'):
        draft(tmp_path, {"flights": airport["flights"]}, entity="plane", predict="delay", **{flag: value})


def test_lines_that_come_in_receipts_get_a_roll_up(orders, tmp_path):
    lines = pd.concat([orders.assign(bon_id=orders.index, betrag=orders["betrag"] + line) for line in range(3)])
    receipts = shop(tmp_path, auftraege=lines)[0].history.tables["bons"].visible(2**61)
    assert len(receipts) == len(orders)
    assert receipts["betrag"].sum() == pytest.approx(lines["betrag"].sum())
