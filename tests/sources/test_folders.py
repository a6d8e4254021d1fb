"""Folders, archives and URLs, and Parquet as Spark and its like write it."""

import datetime as dt
import gzip
import threading
import uuid
import zipfile
from decimal import Decimal
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import fsspec
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml

from hitherto import HithertoError, InputError
from hitherto.draft import Answers, draft_spec
from hitherto.sources import files, source_signature
from small_tables import cleaned, spec_of

ROWS = pd.DataFrame(
    {"id": ["007", "8", "9"], "day": ["2024-01-25", "2024-01-25", "2024-02-03"], "shop": ["a/b", None, "é"]}
)
CSV = ROWS.to_csv(index=False).encode()


def table(source, **settings):
    return {"source": str(source), "time": "day", "columns": {"id": "id", "day": "date", "shop": "category"}} | settings


def assert_read(source, **settings):
    found = cleaned(table(source, **settings)).table.frame.sort_values("id", ignore_index=True)
    pd.testing.assert_frame_equal(found, cleaned(table(source), ROWS).table.frame.reset_index(drop=True))


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


@pytest.mark.parametrize("pattern", ["", "/**/*.parquet", "/**/*"])
@pytest.mark.parametrize("by", [[], ["day"], ["shop", "id"]], ids=str)
def test_a_folder_that_spark_wrote_is_read_once_with_its_partitions(tmp_path, pattern, by):
    lake = tmp_path / "_lake"
    pq.write_to_dataset(pa.table(ROWS), lake, partition_cols=by)
    pq.write_to_dataset(pa.table(ROWS), lake / "_temporary" / "0")
    for name in ("_SUCCESS", "._SUCCESS.crc", "part-00009.csv", "README.md"):
        (lake / name).touch()
    assert_read(f"{lake}{pattern}")


def test_a_files_own_column_comes_before_its_folders_name(tmp_path):
    (tmp_path / "day=2025-01-01").mkdir()
    (tmp_path / "day=2025-01-01" / "_full.csv").write_bytes(CSV)
    assert_read(tmp_path)


def test_a_delta_table_is_refused_since_its_files_hold_deleted_rows(tmp_path):
    (tmp_path / "_delta_log").mkdir()
    ROWS.to_parquet(tmp_path / "part-0.parquet")
    for source in (tmp_path, tmp_path / "*.parquet"):
        with pytest.raises(InputError, match="_delta_log"):
            assert_read(source)


@pytest.mark.parametrize("name", ["t.parquet.gzip", "t.parquet.gz", "t.parquet.zst", "000000_0"])
def test_parquet_is_known_by_its_first_bytes(tmp_path, name):
    ROWS.to_parquet(tmp_path / name, compression="gzip")
    assert_read(tmp_path / name)


@pytest.mark.parametrize("encoding", ["DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"])
def test_text_in_parquets_delta_encodings_is_read(tmp_path, encoding):
    pq.write_table(pa.table(ROWS), tmp_path / "t.parquet", use_dictionary=False, column_encoding=encoding)
    assert_read(tmp_path / "t.parquet")


@pytest.mark.parametrize(("settings", "hour"), [({}, 21), ({"timezone": "Asia/Tokyo"}, 12)])
def test_int96_times_are_in_utc_and_keep_their_far_dates(tmp_path, settings, hour):
    left = [dt.datetime(9999, 12, 31), dt.datetime(1900, 1, 1), dt.datetime(2024, 5, 31, 15)]
    stored = pa.table({"id": [1, 2, 3], "day": [dt.datetime(2024, 3, 1, 12)] * 3, "left": left})
    pq.write_table(stored, tmp_path / "t.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    columns = {"id": "id", "day": {"type": "timestamp"} | settings, "left": "date"}
    frame = cleaned(table(tmp_path / "t.parquet", columns=columns), timezone="Asia/Tokyo").table.frame
    assert set(frame["day"].dt.hour) == {hour}
    assert [str(each)[:10] for each in frame["left"]] == ["9999-12-31", "NaT", "2024-06-01"]


def test_text_stored_as_bytes_is_text_and_a_packed_id_is_hex(tmp_path):
    path, packed = tmp_path / "t.parquet", uuid.UUID(int=2**127 + 1)
    ROWS.map(lambda text: text.encode("cp1252"), na_action="ignore").to_parquet(path)
    with pytest.raises(InputError, match=r'"shop" holds the bytes .* `encoding`'):
        assert_read(path)
    assert_read(path, encoding="cp1252")
    ROWS.assign(id=packed.bytes, shop=Decimal("0E-8")).to_parquet(path)
    frame = cleaned(table(path)).table.frame
    assert (set(frame["id"]), set(frame["shop"])) == ({packed.hex}, {"0"})


def test_every_file_in_a_zip_is_read(tmp_path):
    members = {"a.csv": ROWS[:1].to_csv(), "more/b.parquet": ROWS[1:].to_parquet(), "__MACOSX/._a.csv": "?"}
    assert_read(zipped(tmp_path / "t.zip", members | {"README.txt": "Exported today."}))


def test_sheet_chooses_among_the_files_of_a_zip(tmp_path):
    path = zipped(tmp_path / "t.zip", {"sales.csv": CSV, "staff.csv": "name\nAnn\n"})
    with pytest.raises(InputError, match=r't\.zip/staff\.csv:1: there is no column "id".* `sheet` chooses'):
        assert_read(path)
    assert_read(path, sheet="sales.csv")


@pytest.mark.parametrize("name", ["t.csv.gz", "t.zip", "t.xlsx"])
def test_a_file_that_unpacks_hugely_is_refused(tmp_path, monkeypatch, name):
    monkeypatch.setattr(files, "ALWAYS_UNPACKED_BYTES", 2**20)
    content = CSV + b"\n" * 2**21
    if name.endswith(".gz"):
        (tmp_path / name).write_bytes(gzip.compress(content))
    else:
        zipped(tmp_path / name, {"t.csv": content})
    with pytest.raises(InputError, match="unpacks to over 100 times its size"):
        assert_read(tmp_path / name)


def test_init_takes_a_folder_of_parts_and_each_file_of_a_zip_for_a_table(tmp_path):
    pq.write_to_dataset(pa.table(ROWS), tmp_path / "sales", partition_cols=["day"])
    zipped(tmp_path / "crm.zip", {"calls.csv": CSV, "visits.csv": CSV})
    text = draft_spec([str(tmp_path), str(tmp_path / "crm.zip")], tmp_path, Answers(entity="id")).text
    tables = yaml.safe_load(text)["tables"]
    assert {name: (each["source"], each.get("sheet"), each["time"]) for name, each in tables.items()} == {
        "sales": ("sales", None, "day"),
        "calls": ("crm.zip", "calls.csv", "day"),
        "visits": ("crm.zip", "visits.csv", "day"),
    }


def test_a_file_a_pattern_and_a_folder_are_read_from_s3(bucket, tmp_path):
    s3 = fsspec.filesystem("s3")
    s3.pipe({f"{bucket}/t.csv.gz": gzip.compress(CSV), f"{bucket}/lake/_SUCCESS": b""})
    for day, rows in ROWS.groupby("day"):
        s3.pipe(f"{bucket}/lake/day={day}/part-0.parquet", rows.drop(columns="day").to_parquet())
    for source in ("t.csv.gz", "t.*", "lake", "lake/", "lake/*/*.parquet"):
        assert_read(f"{bucket}/{source}")
    drafted = yaml.safe_load(draft_spec([f"{bucket}/lake"], tmp_path, Answers(entity="id")).text)
    assert drafted["tables"]["lake"]["source"] == f"{bucket}/lake"
    spec = spec_of(table(f"{bucket}/t.*"))
    before = source_signature(spec, "t")
    assert source_signature(spec, "t") == before
    s3.pipe(f"{bucket}/t.csv.gz", gzip.compress(CSV.replace(b"8", b"6")))
    assert source_signature(spec, "t") != before
    with pytest.raises(InputError, match="no file matches"):
        assert_read(f"{bucket}/absent.csv")


def test_a_bucket_that_refuses_access_gives_a_message(refusing_bucket):
    with pytest.raises(InputError, match=r"tables\.t\.source: access was refused"):
        assert_read(f"{refusing_bucket}/t.csv")


def test_a_signed_link_is_read_and_its_signature_is_never_shown(tmp_path, monkeypatch):
    pytest.importorskip("aiohttp")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    ROWS.to_excel(tmp_path / "t.xlsx", index=False)
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            assert_read(f"http://127.0.0.1:{server.server_port}/t.xlsx?sig=s3cret")
            with pytest.raises(HithertoError) as caught:
                assert_read(f"http://127.0.0.1:{server.server_port}/u.xlsx?sig=s3cret")
        finally:
            server.shutdown()
    assert "s3cret" not in str(caught.value)
