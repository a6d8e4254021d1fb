import json
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
import yaml

import hitherto
from hitherto import InputError
from hitherto.draft import Answers, draft_spec, write_draft


@pytest.fixture(scope="module")
def company():
    """A synthetic company, as two systems might export it."""
    random, count = np.random.default_rng(5), 300
    hired = pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(1200, size=count), "D")
    left = pd.Series(hired + pd.to_timedelta(random.integers(30, 1500, size=count), "D"))
    left = left.where(left < "2024-01-01")
    staff = pd.DataFrame(
        {
            "Employee ID": range(1000, 1000 + count),
            "Hire Date": hired,
            "Left On": left,
            "Birth Date": pd.Timestamp("1980-01-01") + pd.to_timedelta(random.integers(5000, size=count), "D"),
            "Manager ID": random.integers(1000, 1010, size=count),
            "Gender": random.choice(["f", "m"], count),
            "Team": random.choice(["a", "b", "c"], count),
            "Status": random.choice(["x", "y"], count),
            "Badge": np.where(left.isna(), "on", "off"),
            "Why": np.where(left.isna(), None, random.choice(["quit", "fired"], count)),
            "Days": (left - hired).dt.days.fillna(-1),
            "last_login": left.fillna(pd.Timestamp("2023-12-30")),
        }
    )
    who = random.integers(count, size=900)
    paid = hired[who] + pd.to_timedelta(random.integers(25, size=900), "D")
    return staff, pd.DataFrame({"EmpNo": who + 1000, "Date": paid, "Bonus": random.uniform(10, 5000, 900).round(2)})


@pytest.fixture
def exports(company, tmp_path):
    staff, pay = company
    folder = tmp_path / "exports"
    folder.mkdir()
    (folder / "Staff List.csv").write_text("Staff, as exported\n\n" + staff.to_csv(index=False, date_format="%d/%m/%Y"))
    for year, rows in pay.groupby(pay["Date"].dt.year):
        rows.to_csv(folder / f"pay_{year}.csv", sep=";", decimal=",", index=False)
    pd.DataFrame({"word": ["a", "b"], "means": ["c", "d"]}).to_excel(folder / "glossary.xlsx", index=False)
    return folder


def drafted(source, folder, ask=None, **answers):
    return yaml.safe_load(draft_spec([str(source)], folder, Answers(**answers), ask).text)


def test_messy_exports_give_a_spec_that_links_them_and_leaves_later_values_out(exports, tmp_path):
    draft = write_draft([str(exports)], tmp_path / "hitherto.yaml", Answers(), None)
    project = hitherto.load(tmp_path / "hitherto.yaml")
    spec, staff = project.spec, project.spec.tables["staff_list"]
    assert (spec.entity, spec.predict.of, staff.time) == (["employee_id"], "staff_list.left_on", "hire_date")
    assert list(staff.columns) == ["employee_id", "hire_date", "left_on", "birth_date", "manager_id", "gender", "team"]
    assert (staff.columns["manager_id"].to, staff.columns["gender"].sensitive) == ("staff_list", True)
    assert (spec.tables["pay"].source, spec.tables["pay"].source_columns["employee_id"]) == (
        "exports/pay_*.csv",
        "EmpNo",
    )
    assert "# why: {type: category, from: Why, known: left_on}  # is filled only where there is a" in draft.text
    assert 'Left out "glossary": nothing links it to employee_id.' in draft.notes
    assert project.labels(spec.cutoffs.score_from)["label"].nunique() == 2
    schema = draft.text.splitlines()[0].removeprefix("# yaml-language-server: $schema=")
    assert "tables" in json.loads((tmp_path / schema).read_text())["properties"]


def test_no_file_is_overwritten(exports, tmp_path):
    for name in ("hitherto.yaml", "hitherto.schema.json"):
        (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match="never overwrites"):
        write_draft([str(exports)], tmp_path / "hitherto.yaml", Answers(), None)
    write_draft([str(exports / "Staff List.csv")], tmp_path / "other.yaml", Answers(), None)
    assert {path.read_text() for path in tmp_path.glob("hitherto.*")} == {"mine"}


def test_answers_at_a_terminal_do_what_the_flags_do(exports, tmp_path):
    replies = {"time zone": "Europe/Berlin", "Whom": "1", "predicted": "pay", "ahead": "6mo"}

    def ask(question, choices, default):
        return next(reply for words, reply in replies.items() if words in question)

    asked = drafted(exports, tmp_path, ask)
    assert asked == drafted(
        exports, tmp_path, timezone="Europe/Berlin", entity="Employee ID", predict="pay", horizon="6mo"
    )
    assert asked["predict"] == {"kind": "window", "of": "pay", "horizon": "6mo", "agg": "any"}


@pytest.mark.parametrize(
    ("answers", "message"),
    [
        ({"entity": "employe_id"}, '--entity: .* Did you mean "employee_id"'),
        ({"predict": "pay.bonsu"}, '--predict: .* Did you mean "pay.bonus"'),
        ({"kind": "forecast"}, "--predict: .* Name one as table.column"),
        ({"kind": "windo"}, "--kind: "),
        ({"horizon": "3m"}, "--horizon: .* ambiguous"),
        ({"horizon": "0d"}, "--horizon: .* above zero"),
        ({"timezone": "Berln"}, "--timezone: .* Europe/Berlin"),
    ],
)
def test_a_wrong_flag_is_named(exports, tmp_path, answers, message):
    with pytest.raises(InputError, match=message):
        drafted(exports / "*.csv", tmp_path, **answers)


def test_the_order_of_day_and_month_is_never_guessed(tmp_path):
    (tmp_path / "t.csv").write_text("id,day\n1,03/04/24\n1,05/06/24\n")
    with pytest.raises(InputError, match=r't\.csv: "day" has dates like .* --dates day-first'):
        drafted(tmp_path / "t.csv", tmp_path)
    assert (
        drafted(tmp_path / "t.csv", tmp_path, dates="month-first")["tables"]["t"]["columns"]["day"]["format"]
        == "%m/%d/%y"
    )


def test_a_score_waits_for_its_rows_later_date_and_spellings_are_folded(tmp_path):
    rows = "1,2024-01-01,2024-01-09,7,Oslo\n1,2024-02-05,2024-02-08,9,OSLO\n"
    (tmp_path / "t.csv").write_text(f"pupil_id,sat,marked,score,town\n{rows}")
    columns = drafted(tmp_path / "t.csv", tmp_path)["tables"]["t"]["columns"]
    assert columns["score"] == {"type": "number", "known": "marked"}
    assert columns["town"] == {"type": "category", "fold": True}


def test_odd_headers_stay_names(tmp_path):
    names = ["id", "day", "no", "a: b #c", "from", "2024", "größe", "x\u2028y: {"]
    pd.DataFrame([[1, "2024-01-01", *range(6)]] * 2, columns=names).to_parquet(tmp_path / "t.parquet")
    write_draft([str(tmp_path)], tmp_path / "hitherto.yaml", Answers(entity="id"), None)
    assert list(hitherto.load(tmp_path / "hitherto.yaml").spec.tables["t"].source_columns.values()) == names


def test_a_database_is_drafted_with_its_links(company, tmp_path):
    pay = company[1]
    with closing(sqlite3.connect(tmp_path / "shop.db")) as database:
        pd.DataFrame({"id": range(1000, 1300), "town": "a"}).to_sql("customers", database, index=False)
        orders = pd.DataFrame({"id": pay.index, "customer_id": pay["EmpNo"], "placed_at": pay["Date"]})
        orders.to_sql("orders", database, index=False)
        pd.DataFrame({"order_id": pay.index // 2, "price": pay["Bonus"]}).to_sql("lines", database, index=False)
    write_draft([str(tmp_path / "shop.db")], tmp_path / "hitherto.yaml", Answers(), None)
    project = hitherto.load(tmp_path / "hitherto.yaml")
    tables = project.spec.tables
    assert (project.spec.entity, project.spec.predict.of) == (["customer_id"], "orders")
    assert (tables["customers"].static, tables["orders"].key, tables["lines"].time) == (
        True,
        ["order_id"],
        "orders.placed_at",
    )
    assert (tables["orders"].source, tables["orders"].columns["placed_at"].type) == ("sqlite:///shop.db", "date")
    assert len(project.cleaned["lines"].table) == 900


def loaded(folder, predict=None, **files):
    """The project that init drafts from these frames or texts."""
    for name, rows in files.items():
        (folder / f"{name}.csv").write_text(rows if isinstance(rows, str) else rows.to_csv(index=False))
    write_draft([str(folder)], folder / "hitherto.yaml", Answers(predict=predict), None)
    return hitherto.load(folder / "hitherto.yaml")


@pytest.mark.parametrize("none", ["Present", "9999-12-31", "1900-01-01", "1970-01-01", "0000-00-00", "0"])
def test_a_stand_in_for_no_date_is_missing(company, tmp_path, none):
    staff = company[0]
    project = loaded(tmp_path, staff=staff.assign(**{"Left On": staff["Left On"].dt.strftime("%F").fillna(none)}))
    assert project.spec.predict.of == "staff.left_on"
    assert project.cleaned["staff"].table.frame["left_on"].count() == staff["Left On"].count()
    assert not {"badge", "why"} & set(project.spec.tables["staff"].columns)


def test_a_word_among_empty_dates_is_not_taken_for_no_date(company, tmp_path):
    left = company[0]["Left On"].dt.strftime("%F")
    left[left.dropna().index[:10]] = "unknown"
    with pytest.raises(InputError, match=r'"left_on" is "unknown".* the run stops'):
        loaded(tmp_path, staff=company[0].assign(**{"Left On": left})).labels("2023-01")


@pytest.mark.parametrize("none", ["ERR", "-999"])
def test_a_stand_in_for_no_number_is_missing(company, tmp_path, none):
    pay = company[1].assign(Bonus=company[1]["Bonus"].astype("str").mask(company[1].index < 200, none))
    assert loaded(tmp_path, pay=pay).cleaned["pay"].table.frame["bonus"].count() == 700


def test_copies_and_footers_change_no_guess(company, tmp_path):
    staff, pay = company
    absences = pay.assign(Until=pay["Date"] + pd.Timedelta(days=2)).to_csv(index=False) + "End of report\n"
    spec = loaded(tmp_path, staff=pd.concat([staff, staff[:5]]), absences=absences).spec
    assert (spec.predict.of, spec.tables["staff"].key) == ("staff.left_on", ["employee_id"])


def test_columns_that_cannot_be_read_truly_are_left_out_with_the_reason(company, tmp_path):
    staff = company[0][["Employee ID", "Hire Date", "Left On"]]
    staff = staff.assign(Born="13-Jan-55", Shift=[f"{hour % 24}:30" for hour in range(300)], A="a", B="b")
    project = loaded(tmp_path, staff=staff.rename(columns={"A": "Tag", "B": "Tag"}))
    assert list(project.cleaned["staff"].table.frame) == ["employee_id", "hire_date", "left_on"]
    for reason in ("would be read as 2055", "a time of day", "shares its header"):
        assert reason in (tmp_path / "hitherto.yaml").read_text()


def test_guests_orders_are_left_out_but_one_lost_id_stops_the_run(company, tmp_path):
    pay = company[1]
    orders = loaded(tmp_path, orders=pay.assign(EmpNo=pay["EmpNo"].mask(pay.index < 200))).cleaned["orders"]
    assert (len(orders.table), len(orders.quarantine), orders.notes) == (700, 0, [])
    (tmp_path / "hitherto.yaml").unlink()
    with pytest.raises(InputError, match="give the table `where: emp_no is not missing`"):
        loaded(tmp_path, orders=pay.assign(EmpNo=pay["EmpNo"].mask(pay.index < 1))).labels("2022-01")


def test_failures_are_predicted_for_every_machine_that_reports(tmp_path):
    days = pd.date_range("2023-01-01", "2024-06-30")
    readings = pd.DataFrame({"machine_id": np.tile([1, 2, 3], len(days)), "day": days.repeat(3), "heat": 5.5})
    project = loaded(tmp_path, readings=readings, failures=readings[::51].drop(columns="heat"))
    assert project.spec.predict.of == "failures"
    assert set(project.labels("2024-01")["machine_id"]) == {"1", "2", "3"}


@pytest.mark.parametrize("name", ["terminations", "abgang"])
def test_exits_in_a_table_of_their_own_end_the_spells_of_staff(company, tmp_path, name):
    staff = company[0]
    exits = {name: staff[["Employee ID", "Left On"]].dropna()}
    labels = loaded(tmp_path, name, staff=staff[["Employee ID", "Hire Date"]], **exits).labels("2023-01")
    present = staff[(staff["Hire Date"] < "2023-01-01") & ~(staff["Left On"] < "2023-01-01")]
    assert len(labels) == len(present) < (staff["Hire Date"] < "2023-01-01").sum()
    assert labels["label"].sum() == (present["Left On"] < "2023-04-01").sum() > 0


def test_a_list_that_never_says_who_left_is_pointed_out(company, tmp_path):
    loaded(tmp_path, staff=company[0][["Employee ID", "Hire Date"]], incidents=company[1][:300])
    assert "Nothing in staff says who has left" in " ".join(draft_spec([str(tmp_path)], tmp_path, Answers()).notes)


def test_exports_that_repeat_each_other_give_the_labels_of_the_latest(company, tmp_path):
    staff = company[0][["Employee ID", "Hire Date", "Left On"]].rename(columns={"Employee ID": "Worker"})
    staff["Worker"] = "w" + staff["Worker"].astype("str")
    earlier = staff.assign(**{"Left On": staff["Left On"].where(staff["Left On"] < "2022")})
    (tmp_path / "one").mkdir()
    both = loaded(tmp_path, staff_2021=earlier[earlier["Hire Date"] < "2022"], staff_2023=staff)
    pd.testing.assert_frame_equal(both.labels("2023-01"), loaded(tmp_path / "one", staff=staff).labels("2023-01"))


def test_tables_with_the_same_columns_are_pointed_out(company, tmp_path):
    loaded(tmp_path, east=company[1][:450], west=company[1][450:])
    assert "east, west have the same columns" in " ".join(draft_spec([str(tmp_path)], tmp_path, Answers()).notes)


def test_the_entity_of_order_lines_is_the_one_who_comes_back(company, tmp_path):
    orders = company[1].assign(order_no=range(900), customer="c " + (company[1]["EmpNo"] % 50).astype("str"))
    lines = pd.concat([orders, orders.assign(Bonus=1.5)]).drop(columns="EmpNo")
    assert loaded(tmp_path, lines=lines).spec.entity == ["customer"]


def test_a_column_with_many_unreadable_values_is_left_out_unless_it_is_the_end(company, tmp_path):
    staff = company[0][["Employee ID", "Hire Date", "Left On"]].astype("str")
    vague = pd.Series([f"about {2000 + row % 9}" for row in staff.index])
    often = staff.index % 7 == 0
    project = loaded(tmp_path, staff=staff.assign(Trained=staff["Hire Date"].mask(often, vague)))
    assert len(project.cleaned["staff"].table) == 300
    assert 'no date, such as "about 2000", in 43 rows' in (tmp_path / "hitherto.yaml").read_text()
    (tmp_path / "hitherto.yaml").unlink()
    with pytest.raises(InputError, match=r'staff\.csv:2: "left_on" is "about 2000"'):
        loaded(tmp_path, staff=staff.assign(**{"Left On": staff["Left On"].mask(often, vague)})).labels("2023-01")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("7,2024-01-05\n8,2024-01-06\n", 'the date "2024-01-05", so there is no header'),
        ("id,day,note\n7,2024-01-05\n8,2024-01-06\nEnd\n", "the header has 3 fields, and this line has 2"),
        ("store,Jan,Feb\na,5,6\nb,7,8\n", "no column says when a row happened"),
        ("id,day\n7,03 04 2024\n8,05 06 2024\n", '"day" has .* whether the day or the month comes first'),
    ],
)
def test_a_file_without_usable_dates_is_refused_with_the_cause(tmp_path, rows, message):
    with pytest.raises(InputError, match=rf"t\.csv:.*{message}"):
        loaded(tmp_path, t=rows)


def test_dates_with_and_without_a_time_of_day_are_all_read(company, tmp_path):
    days = company[1]["Date"].dt.strftime("%m/%d/%Y")
    pay = company[1].assign(Date=days.mask(days.index % 3 > 0, days + " 13:45"))
    assert len(loaded(tmp_path, pay=pay).cleaned["pay"].table) == 900


def test_a_week_that_is_dated_by_its_end_is_not_taken_for_the_next(tmp_path):
    sales = pd.DataFrame({"store_id": 1, "Week Ending": pd.date_range("2023-01-01", periods=80, freq="W")})
    labels = loaded(tmp_path, sales=sales.assign(units=range(2, 82))).labels("2024-01")
    assert (f"{labels['time'].iloc[0]:%F}", labels["label"].iloc[0]) == ("2024-01-07", 55)


MONTHS = pd.date_range("2020-01-01", "2023-12-01", freq="MS")
SALES = pd.DataFrame({"month": MONTHS.repeat(2), "store": ["a", "b"] * 48, "units": np.arange(96) + 2})
MONTH_FORMS = ("%b %Y", "%B %Y", "%b-%y", "%Y%m", "%m/%Y")
MONTHLY = {
    **{form: SALES.assign(month=SALES["month"].dt.strftime(form)) for form in MONTH_FORMS},
    "last days": SALES.assign(month=SALES["month"] + pd.offsets.MonthEnd(0)),
    "copies": pd.concat([SALES, SALES[70:80]]),
    "in parts": pd.concat([SALES.assign(units=1), SALES.assign(units=SALES["units"] - 1)]).drop(index=0),
}


@pytest.mark.parametrize("form", MONTHLY)
def test_monthly_totals_give_the_same_forecast_labels_however_they_are_written(tmp_path, form):
    labels = loaded(tmp_path, sales=MONTHLY[form]).labels("2023-01").query("distance == 1")
    assert labels["label"].tolist() == [74, 75]
    assert set(labels["label_known_at"].dt.strftime("%F")) == {"2023-02-01"}


def test_a_month_is_known_when_it_ends_also_in_an_irregular_table(company, tmp_path):
    pay = company[1].assign(Date=company[1]["Date"].dt.strftime("%Y-%m"))[::7]
    assert str(loaded(tmp_path, pay=pay).spec.tables["pay"].period) == "1mo"


@pytest.mark.parametrize(
    ("folder", "entity", "kind", "outcome"),
    [
        ("police", "officer_id", "window", "officers.left"),
        ("cdnow", "customer_id", "window", "orders"),
        ("wake", "restaurant_id", "event", "inspections.score"),
        ("receivables", "invoice_number", "window", "invoices.settled_date"),
        ("tourism", "series_id", "forecast", "series.value"),
    ],
)
def test_public_data_gets_its_natural_question(shared, tmp_path, folder, entity, kind, outcome):
    write_draft([str(shared / "data" / folder)], tmp_path / "hitherto.yaml", Answers(), None)
    project = hitherto.load(tmp_path / "hitherto.yaml")
    assert (project.spec.entity, project.spec.predict.kind, project.spec.predict.of) == ([entity], kind, outcome)
    assert project.labels(project.spec.cutoffs.score_from)["label"].nunique() > 1
    columns = set(project.spec.tables[project.spec.predict.table].columns)
    assert not {"days_late", "days_to_settle", "disputed"} & columns
    assert folder != "receivables" or "customer_id" in columns


DAYS = pd.date_range("2022-01-01", "2023-12-31")
DAILY = pd.DataFrame({"Date": DAYS, "Sales": np.arange(len(DAYS)) % 17 + 0.5})


@pytest.mark.parametrize(
    ("rows", "times"),
    [
        pytest.param(DAILY, 1, id="dates and numbers"),
        pytest.param(DAILY.assign(Weather=np.where(DAYS.day % 3, "sun", "rain")), 1, id="a category is no entity"),
        pytest.param(DAILY.assign(row_id=range(len(DAYS))), 1, id="nor is a row's number"),
        pytest.param(pd.concat([DAILY, DAILY]), 2, id="transactions"),
    ],
)
def test_dated_numbers_without_an_id_are_one_series(tmp_path, rows, times):
    project = loaded(tmp_path, takings=rows.assign(Sales=rows["Sales"] + np.arange(len(rows)) // len(DAYS)))
    assert (project.spec.entity, project.spec.predict.kind) == (["series"], "forecast")
    first = project.labels("2023-01").iloc[0]
    assert (first["series"], first["label"]) == ("all", DAILY["Sales"][365] * times + times - 1)


def test_a_sheet_for_each_year_is_one_table(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        for year, rows in DAILY.groupby(DAYS.year):
            rows.to_excel(book, sheet_name=f"Sales {year}", index=False)
        pd.DataFrame({"Notes": ["From the till"]}).to_excel(book, sheet_name="Sales notes", index=False)
    project = loaded(tmp_path)
    assert {name: len(table) for name, table in project.history.tables.items()} == {"sales": len(DAYS)}


SIX_YEARS = pd.date_range("2018-01-01", "2023-12-01", freq="MS")
HOURS = pd.date_range("2023-10-01", "2023-12-31", freq="h")


@pytest.mark.parametrize(
    ("times", "parts", "period"),
    [
        (SIX_YEARS, {"Year": "%Y", "Month": "%-m"}, "1mo"),
        (SIX_YEARS, {"month": "%B", "year": "%Y"}, "1mo"),
        (DAYS, {"Year": "%Y", "Month": "%b", "Day": "%-d"}, "1d"),
        (DAYS, {"Year": "%Y", "Month": "%m", "Day": "%d", "Hour": "x"}, "1d"),
        (HOURS, {"Year": "%Y", "Month": "%-m", "Day": "%-d", "Hour": "%-H"}, "1h"),
        (HOURS, {"Date": "%d/%m/%Y", "Time": "%H:%M:%S"}, "1h"),
        (HOURS, {"Read Date": "%Y-%m-%d", "Read Time": "%I:%M %p"}, "1h"),
    ],
)
def test_a_time_in_several_columns_is_put_together(tmp_path, times, parts, period):
    rows = pd.DataFrame({name: times.strftime(form) for name, form in parts.items()})
    table = loaded(tmp_path, meter=rows.assign(Units=np.arange(len(times)) % 17)).history.tables["meter"]
    assert list(table.frame[table.spec.time].dt.tz_localize(None)) == list(times)
    assert str(table.spec.period) == period
