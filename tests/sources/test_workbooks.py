"""What a spreadsheet's cells hide: formulas, merges, formats, and the year that its days count from."""

import datetime as dt

import openpyxl
import pandas as pd
import pytest
import xlsxwriter
import xlwt
from openpyxl.utils.datetime import CALENDAR_MAC_1904, CALENDAR_WINDOWS_1900

from hitherto import InputError
from small_tables import cleaned

HEADER = ["id", "day", "cost"]


def read(path, day="date"):
    columns = {"id": "id", "day": day, "cost": "number"}
    frame = cleaned({"source": str(path), "time": "day", "columns": columns}).table.frame
    return [(row.id, f"{row.day:%Y-%m-%d %H:%M}".removesuffix(" 00:00"), row.cost) for row in frame.itertuples()]


def save(path, rows, merged=(), epoch=CALENDAR_WINDOWS_1900):
    book = openpyxl.Workbook()
    book.epoch = epoch
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    book.save(path)
    return path


def save_xls(path, rows):
    book, style = xlwt.Workbook(), xlwt.easyxf(num_format_str="yyyy-mm-dd hh:mm")
    sheet = book.add_sheet("Data")
    for line, row in enumerate(rows):
        for position, cell in enumerate(row):
            sheet.write(line, position, cell, *([style] if isinstance(cell, dt.date) else []))
    book.save(path)
    return path


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods"])
def test_hourly_times_keep_their_midnight_in_every_format(tmp_path, suffix):
    path, rows = tmp_path / f"t.{suffix}", [[7, dt.datetime(2024, 1, 25, hour), 1.5] for hour in (0, 1)]
    if suffix == "xls":
        save_xls(path, [HEADER, *rows])
    else:
        pd.DataFrame(rows, columns=HEADER).to_excel(path, index=False, engine="odf" if suffix == "ods" else "openpyxl")
    table = cleaned({"source": str(path), "time": "day", "columns": {"id": "id", "day": "timestamp"}}).table
    assert table.at[1] - table.at[0] == 3600 * 10**6
    assert read(path, "timestamp") == [("7", "2024-01-25", 1.5), ("7", "2024-01-25 01:00", 1.5)]


def test_a_formula_without_a_result_is_refused_only_in_a_declared_column(tmp_path):
    path = save(tmp_path / "t.xlsx", [HEADER, [7, "2024-01-25", 1], [8, "2024-01-25", "=C2*2"]])
    with pytest.raises(InputError, match=r't\.xlsx\[Sheet\]:3: "cost" is a formula that was never calculated'):
        read(path)
    assert read(save(path, [[*HEADER, "twice"], [7, "2024-01-25", 1, "=C2*2"]])) == [("7", "2024-01-25", 1)]


@pytest.mark.parametrize("results", [(0, 0), (0, 4)])
def test_a_zero_is_a_result_only_beside_other_results(tmp_path, results):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, HEADER)
        for line, result in enumerate(results, 1):
            sheet.write_row(line, 0, [7, "2024-01-25"])
            sheet.write_formula(line, 2, "=(ROW()-2)*4", value=result)
    if any(results):
        assert [cost for *_, cost in read(tmp_path / "t.xlsx")] == [0, 4]
    else:
        with pytest.raises(InputError, match="never calculated"):
            read(tmp_path / "t.xlsx")


def test_a_merged_cell_fills_each_row_that_it_spans_and_adds_no_row(tmp_path):
    rows = [["Sales"], HEADER, [], [7, "2024-01-25", 1], [None, "2024-01-26", 2], [8, "2024-01-27", 3], []]
    merged = ["A1:C1", "A2:A3", "B2:B3", "C2:C3", "A4:A5", "A6:A7", "B6:B7", "C6:C7"]
    expected = [("7", "2024-01-25", 1), ("7", "2024-01-26", 2), ("8", "2024-01-27", 3)]
    assert read(save(tmp_path / "t.xlsx", rows, merged)) == expected


def test_merged_cells_in_an_ods_file_are_refused(tmp_path):
    frame = pd.DataFrame({"id": 7, "day": ["2024-01-25", "2024-01-26"], "cost": 1}).set_index(["id", "day"])
    frame.to_excel(tmp_path / "t.ods", engine="odf")
    with pytest.raises(InputError, match='"id" has empty cells, which may be merged'):
        read(tmp_path / "t.ods")


@pytest.mark.parametrize(("epoch", "count"), [(CALENDAR_WINDOWS_1900, 45316), (CALENDAR_MAC_1904, 43854)])
def test_counted_days_start_in_the_workbooks_own_year(tmp_path, epoch, count):
    path = save(tmp_path / "t.xlsx", [HEADER, [7, count, 1], [7, dt.date(2024, 1, 25), 1]], epoch=epoch)
    assert read(path, {"type": "date", "format": "excel"}) == [("7", "2024-01-25", 1)] * 2


def test_counted_days_are_refused_where_that_year_is_not_known(tmp_path):
    with pytest.raises(InputError, match="Format it as dates"):
        read(save_xls(tmp_path / "t.xls", [HEADER, [7, 45316, 1]]), {"type": "date", "format": "excel"})
