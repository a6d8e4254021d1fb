import datetime as dt
import gzip
import os

import openpyxl
import pandas as pd
import pytest

from hitherto import InputError
from hitherto.sources import read_table, source_signature
from small_tables import cleaned, instant, spec_of

COLUMNS = {"id": "id", "day": "date", "shop": "category", "amount": "number"}
PLAIN = "id,day,shop,amount\n7,2024-01-25,Café,1234.5\n8,2024-02-03,Inn,-2\n"
EXPECTED = [("7", "2024-01-25", "Café", 1234.5), ("8", "2024-02-03", "Inn", -2.0)]


def table(source, **settings):
    return {"source": str(source), "time": "day", "columns": COLUMNS} | settings


def rows_of(source, **settings):
    frame = cleaned(table(source, **settings)).table.frame
    return list(frame.assign(day=frame["day"].dt.strftime("%Y-%m-%d")).itertuples(index=False, name=None))


def saved(tmp_path, content, name="t.csv"):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return tmp_path / name


def workbook(tmp_path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(tmp_path / "t.xlsx")
    return tmp_path / "t.xlsx"


FORMS = {
    "plain": PLAIN,
    "bom": "\ufeff" + PLAIN,
    "crlf": PLAIN.replace("\n", "\r\n"),
    "cr": PLAIN.replace("\n", "\r"),
    "tabs": PLAIN.replace(",", "\t"),
    "separate accents": PLAIN.replace("é", "e\u0301"),
    "title rows": "Sales, by shop\n\nExported;today\n" + PLAIN,
    "sep line": "sep=;\n" + PLAIN.replace(",", ";"),
    "empty rows": PLAIN.replace("\n8", "\n\n  \n,,,\n8") + ",,,\n\n",
    "header case and spaces": PLAIN.replace("id,day,shop,amount", "ID , Day,SHOP,Amount "),
    "trailing separator": PLAIN.replace("\n", ",\n"),
    "spaces before quotes": PLAIN.replace(",Café,1234.5", ', "Café", "1,234.50"'),
    "german": "id;day;shop;amount\n7;25.01.2024;Café;1.234,50 €\n8;03.02.2024;Inn;-2,00 €\n",
    "american": 'id,day,shop,amount\n7.0,1/25/2024,Café,"$1,234.50"\n8.0,2/3/2024,Inn,($2.00)\n',
    "a line break in the header": PLAIN.replace("amount", '"amo\nunt"'),
    "a quote in a title": '"Sales\n' + PLAIN,
    "other columns": 'amount,note,shop,day,id\n1234.5,"a\nb",Café,25 Jan 2024,7\n-2,,Inn,3 Feb 2024,8',
}


@pytest.mark.parametrize("form", FORMS)
def test_a_csv_file_reads_the_same_however_it_was_saved(tmp_path, form):
    assert rows_of(saved(tmp_path, FORMS[form])) == EXPECTED


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zip"])
def test_a_compressed_file_is_unpacked(tmp_path, suffix):
    pd.read_csv(saved(tmp_path, PLAIN)).to_csv(tmp_path / f"t.csv.{suffix}", index=False)
    assert rows_of(tmp_path / f"t.csv.{suffix}") == EXPECTED


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_refused_until_it_is_declared(tmp_path, encoding):
    path = saved(tmp_path, PLAIN.encode(encoding))
    with pytest.raises(InputError, match=r"t.csv:\d: the byte .* `encoding`"):
        rows_of(path)
    assert rows_of(path, encoding=encoding) == EXPECTED


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "", "t.csv: the file is empty"),
        ("t.csv", "\n" * 60 + PLAIN, "t.csv:1: there is no header"),
        (
            "t.csv",
            PLAIN.replace("1234.5", "1,234.5"),
            "t.csv:2: the header has 4 fields, and this line has 5 .* 1 of 2",
        ),
        ("t.csv", PLAIN[:-7], "t.csv:3: .* this line has 3. .* may be cut off"),
        ("t.csv", PLAIN.replace("Café", '"Café'), "t.csv:2: a quote is out of place"),
        ("t.csv", PLAIN.replace("amount", "amuont"), 't.csv:1: there is no column "amount". Did you mean "amuont"'),
        ("t.csv", "id,day,shop,amount,amount\n", 'columns 4 and 5 are both "amount"'),
        ("t.csv", "id;day;shop;amount\n7;2024-01-25;a;1.234\n", r't.csv:2: "amount" is "1.234".* decimal: ","'),
        ("t.csv", PLAIN.encode("utf-16-le").replace(b"\xe9", b"e"), "`encoding`"),
        ("t.csv.gz", gzip.compress(PLAIN.encode())[:-12], "cannot be unpacked"),
        ("t.csv.gz", PLAIN, "cannot be read"),
        ("t.parquet", PLAIN, "not a readable Parquet file"),
        ("t.xlsx", PLAIN, "not a readable workbook"),
        ("t.xls", PLAIN, "not a readable workbook"),
        ("t.json", PLAIN, "Save it as .xlsx"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "bytes",
)
def test_a_broken_file_is_refused_with_its_place_and_cause(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        rows_of(saved(tmp_path, content, name))


@pytest.mark.parametrize("separator", ["\t", "|"])
@pytest.mark.parametrize("shops", [['"Big', "Inn", 'Bar 5"'], ['"Big" Inn', "a", "b"], ["a", "b", '"Big']])
def test_stray_quotes_are_text_in_a_file_with_tabs_or_bars(tmp_path, separator, shops):
    lines = [COLUMNS, *(["7", "2024-01-25", shop, "1"] for shop in shops)]
    assert [row[2] for row in rows_of(saved(tmp_path, "\n".join(map(separator.join, lines))))] == shops


@pytest.mark.parametrize("last", ["shop", "amount"])
def test_real_quotes_still_hold_tabs_and_line_breaks(tmp_path, last):
    shops = ['a "b"', "c\td", "e\nf", '"g']
    frame = pd.DataFrame({"id": 7, "day": "2024-01-25", "shop": shops, "amount": 1})
    frame[sorted(frame, key=last.__eq__)].to_csv(tmp_path / "t.tsv", sep="\t", index=False)
    assert [row[2] for row in rows_of(tmp_path / "t.tsv")] == shops


def test_a_missing_file_is_refused_with_the_nearest_name(tmp_path):
    saved(tmp_path, PLAIN, "sales.csv")
    with pytest.raises(InputError, match=r'tables\.t\.source: no file matches .* Did you mean "sales\.csv"'):
        rows_of(tmp_path / "sale.csv")


def test_lines_count_titles_empty_rows_and_quoted_line_breaks(tmp_path):
    content = 'Title\nid,day,shop,amount,note\n1,2024-01-01,a,1,"x\ny"\n\n2,2024-01-01,a,oops,\n3,2024-01-01,a,1,\n'
    result = cleaned(table(saved(tmp_path, content), max_bad_share=1))
    assert result.quarantine[["file", "line", "amount"]].to_numpy().tolist() == [["t.csv", 6, "oops"]]
    assert list(result.table.frame.index) == [3, 7]


RAGGED = {
    "too many": ("9,2024-01-26,Bar, Inc,5", "5 (a value that holds ',' needs quotes)"),
    "too few": ("9,2024-01-26,5", "3"),
    "a remark": ("Page 2", "1"),
}


@pytest.mark.parametrize("form", RAGGED)
def test_a_ragged_line_is_set_aside_and_none_of_its_values_is_read(tmp_path, form):
    line, count = RAGGED[form]
    saved(tmp_path, PLAIN, "t_1.csv")
    saved(tmp_path, PLAIN.replace("\n8", f"\n{line}\n8"), "t_2.csv")
    source = tmp_path / "t_*.csv"
    assert rows_of(source, max_bad_share=0.2) == EXPECTED * 2
    ((file, number, reason, *values),) = cleaned(table(source, max_bad_share=0.2)).quarantine.to_numpy()
    assert (file[-7:], number, reason) == ("t_2.csv", 3, f"the header has 4 fields, and this line has {count}")
    assert pd.isna(values).all()


def test_a_footer_is_set_aside(tmp_path):
    assert rows_of(saved(tmp_path, PLAIN + "\n(2 rows affected)\n"), max_bad_share=0.5) == EXPECTED


@pytest.mark.parametrize(
    ("settings", "top"),
    [
        ({}, {"predict": {"kind": "window", "of": "t.left", "horizon": "1mo", "where": "pay > 9"}}),
        ({"where": "pay > 9"}, {"predict": {"kind": "window", "of": "t", "horizon": "1mo"}}),
        ({}, {"predict": {"kind": "forecast", "of": "t.pay", "distances": [1, 2]}}),
        ({}, {"population": {"of": "t", "until": "left"}}),
    ],
)
def test_a_ragged_line_that_may_hold_an_outcome_or_an_exit_stops_the_run(tmp_path, settings, top):
    path = saved(tmp_path, "id,day,left,pay\n1,2024-01-01,,1,5\n2,2024-01-01,,1\n")
    columns = {"id": "id", "day": "date", "left": "date", "pay": "number"}
    with pytest.raises(InputError, match=r"t\.csv:2: the header has 4 fields.* so the run stops"):
        cleaned(table(path, columns=columns, max_bad_share=1, **settings), **top)


def test_a_glob_joins_its_files_and_quarantine_names_the_right_one(tmp_path):
    folder = tmp_path / "exports [new]"
    folder.mkdir()
    saved(folder, PLAIN, "t_1.csv")
    saved(folder, "amount;shop;day;id\nx;Inn;2024-03-01;9\n5;Bar;2024-03-02;9\n", "t_2.csv")
    saved(folder, "id,day,shop,amount\n", "t_3.csv")
    typed = pd.DataFrame({"id": [9.0], "day": [dt.date(2024, 4, 1)], "shop": [None], "amount": [0.125]})
    typed.to_parquet(folder / "t_4.parquet")
    result = cleaned(table("t_*", max_bad_share=1), folder=folder)
    assert result.table.frame["amount"].tolist() == [1234.5, -2, 5, 0.125]
    assert result.table.frame["id"].tolist() == ["7", "8", "9", "9"]
    assert result.quarantine[["file", "line"]].to_numpy().tolist() == [["t_2.csv", 2]]


def test_a_file_with_only_a_header_is_an_empty_table(tmp_path):
    result = cleaned(table(saved(tmp_path, "id,day,shop,amount\n")))
    assert (len(result.table), result.notes) == (0, ["t.csv: the table has no rows."])


def test_the_sheet_with_the_columns_is_found_below_its_title(tmp_path):
    rows = [["Sales"], [], [None, *COLUMNS], [None, 7, dt.date(2024, 1, 25), "Café", 1234.5], []]
    path = workbook(tmp_path, Notes=[["id means customer"]], Data=[*rows, [None, "8", "2024-02-03", "Inn", "-2"]])
    assert rows_of(path) == EXPECTED


def test_two_sheets_with_the_columns_need_a_name(tmp_path):
    path = workbook(tmp_path, A=[list(COLUMNS)], B=[list(COLUMNS), *EXPECTED])
    with pytest.raises(InputError, match=r"the sheets A, B all have the columns\. Name one in `sheet`"):
        rows_of(path)
    assert rows_of(path, sheet="B") == EXPECTED


def test_a_pattern_reads_several_sheets_and_each_must_have_the_columns(tmp_path):
    path = workbook(tmp_path, y1=[list(COLUMNS), EXPECTED[0]], y2=[["Sales"], list(COLUMNS), EXPECTED[1]], z=[["a"]])
    assert rows_of(path, sheet="y*") == EXPECTED
    with pytest.raises(InputError, match=r't\.xlsx\[z\]:1: there is no column "id"'):
        rows_of(path, sheet="*")


def test_an_error_cell_is_bad_and_a_number_cell_ignores_the_decimal_mark_of_text_cells(tmp_path):
    amounts = [1.125, "2.500,5", "#REF!"]
    path = workbook(tmp_path, Data=[list(COLUMNS), *([1, "2024-01-01", "a", each] for each in amounts)])
    result = cleaned(table(path, max_bad_share=1))
    assert result.table.frame["amount"].tolist() == [1.125, 2500.5]
    assert result.quarantine[["file", "line"]].to_numpy().tolist() == [["t.xlsx[Data]", 4]]


def test_a_date_cell_covers_its_day_and_a_time_at_midnight_does_not(tmp_path):
    path = workbook(tmp_path, Data=[["id", "day"], [1, dt.date(2024, 3, 10)], [1, dt.datetime(2024, 3, 10)]])
    at = cleaned(table(path, columns={"id": "id", "day": "timestamp"})).table.at
    assert at.tolist() == [instant("2024-03-11") - 1, instant("2024-03-10")]


def test_long_parquet_ids_keep_their_digits_beside_a_gap(tmp_path):
    boss = pd.array([2**60 + 1, None], dtype="Int64")
    pd.DataFrame({"id": [1, 2], "boss": boss}).to_parquet(tmp_path / "t.parquet")
    result = cleaned({"source": str(tmp_path / "t.parquet"), "static": True, "columns": {"id": "id", "boss": "id"}})
    assert result.table.frame["boss"].dropna().tolist() == [str(2**60 + 1)]


def test_the_signature_changes_with_any_edit_or_new_file(tmp_path):
    path, spec = saved(tmp_path, PLAIN, "t_1.csv"), spec_of(table(tmp_path / "t_*.csv"))
    os.utime(path, ns=(0, 0))
    first = source_signature(spec, "t")
    assert source_signature(spec, "t") == first
    path.write_text(PLAIN.replace("-2", "-3"))
    second = source_signature(spec, "t")
    saved(tmp_path, PLAIN, "t_2.csv")
    assert len({first, second, source_signature(spec, "t")}) == 3


def test_a_frame_replaces_the_source_and_is_left_as_it_was():
    frame = pd.DataFrame({"Day": ["2024-01-25"], "shop": [" a "], "amount": ["x"]}, index=pd.Index([7], name="id"))
    before = frame.copy()
    assert cleaned(table("absent.csv", max_bad_share=1), frame).quarantine["id"].tolist() == ["7"]
    pd.testing.assert_frame_equal(frame, before)


def test_a_part_of_a_raw_table_keeps_its_files_and_lines(tmp_path):
    saved(tmp_path, PLAIN, "t_1.csv")
    saved(tmp_path, PLAIN, "t_2.csv")
    raw = read_table(spec_of(table("t_*.csv"), folder=tmp_path), "t")
    part = raw.take((raw.frame["id"] == "8").to_numpy(), without=["shop"])
    assert [part.place(0), part.place(1), *part.frame] == ["t_1.csv:3", "t_2.csv:3", "id", "day", "amount"]
