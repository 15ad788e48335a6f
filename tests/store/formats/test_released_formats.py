"""A ledger of every released format opens, whole. The fixtures beside this file are never changed."""

import json
import lzma
import runpy
import shutil
from pathlib import Path

import pytest

from dbt_ledger.history.opening import open_for_reading, open_for_writing
from dbt_ledger.ingest.sources.pending.folder import pending_folders, waiting
from dbt_ledger.store.schema import FORMAT_VERSION
from support.command import dbt_ledger
from support.history import History, rows
from support.manual import CHECKOUT

pytestmark = pytest.mark.slow

summary = runpy.run_path(CHECKOUT / "scripts/write_format_fixture.py")["summary"]
_TABLE_COLUMNS = """
    select table_name, column_name, data_type from duckdb_columns()
    where database_name = current_database() and schema_name = '_ledger' order by all
"""


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_released_ledger_keeps_its_record_and_takes_a_new_night(version, tmp_path, empty_ledger):
    fixture, db = Path(__file__).with_name(f"format-{version}"), tmp_path / "old.duckdb"
    db.write_bytes(lzma.decompress(fixture.with_suffix(".duckdb.xz").read_bytes()))
    expected = json.loads(fixture.with_suffix(".json").read_text())

    for open_ledger in (open_for_reading, open_for_writing):
        with open_ledger(db) as ledger:
            for view, saved in expected.items():
                assert summary(ledger, view, saved["columns"]) == saved["summary"], view

    history = History(tmp_path, db)
    history.add("2027-01-01", nodes=None, results={"model.shop.orders": "success"})
    assert history.rows("select name from slowest_models where project = 'shop'") == [("orders",)]
    # A table that changed without a migration shows here.
    with open_for_reading(empty_ledger) as new:
        assert history.rows(_TABLE_COLUMNS) == new.rows(_TABLE_COLUMNS)


def test_a_pending_folder_of_format_1_loads_with_its_label_and_secret(db):
    shutil.unpack_archive(Path(__file__).with_name("pending-1.tar.xz"), pending_folders(db)[0])

    assert dbt_ledger("load", pending_folders(db)[0].parent, "--db", db).returncode == 0
    assert rows(db, "select environment, status, message from runs") == [("live", "error", "bad key ***")]
    assert waiting(db) == []
