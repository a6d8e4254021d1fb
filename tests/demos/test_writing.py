import sqlite3
from contextlib import closing

import pandas as pd
import pytest

import hitherto
from hitherto.demos import DEMOS, write_demo


def content(spec):
    with closing(sqlite3.connect(spec.with_suffix(".db"))) as connection:
        return list(connection.iterdump())


@pytest.mark.parametrize("name", DEMOS)
def test_a_demo_is_seeded_clean_and_says_that_it_is_synthetic(name, tmp_path):
    first, second = (write_demo(name, tmp_path / folder, scale=0.05) for folder in "ab")
    assert content(first) == content(second)
    assert "synthetic" in first.read_text().splitlines()[0]
    assert any("Synthetic data" in line for line in content(first))
    project = hitherto.load(first)
    assert project.spec.description == f"{DEMOS[name]} (synthetic data)"
    assert all(len(cleaned.table) and cleaned.quarantine.empty for cleaned in project.cleaned.values())
    assert project.history.complete_until <= pd.Timestamp("2025-01-01", tz="UTC")


def test_writing_a_demo_again_keeps_edits_and_restores_what_was_deleted(tmp_path):
    spec = write_demo("sales", tmp_path, scale=0.1)
    original = content(spec)
    spec.write_text(edited := spec.read_text().replace("[1, 14]", "[1, 3]"))
    spec.with_suffix(".db").unlink()
    assert write_demo("sales", tmp_path, scale=0.1).read_text() == edited
    assert content(spec) == original


@pytest.mark.parametrize("file", ["sales.yaml", "sales.db"])
def test_a_file_of_the_users_own_is_refused_and_nothing_is_written(file, tmp_path):
    (tmp_path / file).write_text("mine")
    with pytest.raises(hitherto.InputError, match=f"{file} exists and is not this demo's"):
        write_demo("sales", tmp_path)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {file: "mine"}


def test_a_wrong_name_or_folder_is_an_input_error(tmp_path):
    with pytest.raises(hitherto.InputError, match='Did you mean "retention"'):
        write_demo("retension", tmp_path)
    (tmp_path / "file").touch()
    with pytest.raises(hitherto.InputError, match="cannot write the demo"):
        write_demo("sales", tmp_path / "file")
