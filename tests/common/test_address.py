"""What `--db` may be. The shared ledger itself is tested by scripts/test-ducklake."""

import re

import pytest

from dbt_ledger.common.address import lake_address
from dbt_ledger.ingest.sources.pending.folder import pending_folders
from dbt_ledger.store import sql_files
from support.command import dbt_ledger


@pytest.mark.parametrize(
    ("given", "password"),
    [
        ("dbname=ledger password=hunter2 host=db", "hunter2"),
        (r"host = db password = 'hunter2 host=it\'s' dbname=ledger", "hunter2 host=it's"),
        ("postgresql://:hunter2%40%2F@db/ledger", "hunter2@/"),
        ("postgres://db/ledger?sslmode=require&password=hunter2+", "hunter2+"),
    ],
)
def test_the_password_is_set_apart(given, password):
    address = lake_address(f"ducklake:postgres:{given}")

    assert address.name == "ducklake:postgres:host=db dbname=ledger"
    assert address.passwords == {"password": password}
    assert "hunter2" not in address.path
    assert pending_folders(f"ducklake:postgres:{given}")[0] == pending_folders(address.name)[0]


@pytest.mark.parametrize(
    "db",
    [
        "ducklake:postgres:dbname=ledger password=half hunter2",
        "ducklake:postgres:dbname=ledger password='hunter2",
        "ducklake:postgres:postgresql://me:half@hunter2@127.0.0.1/ledger",
        "ducklake:postgres:postgresql://me:half/hunter2@127.0.0.1/ledger",
        "ducklake:postgresql://me:hunter2@127.0.0.1/ledger",
        "ducklake:dbname=ledger password=hunter2",
        "postgresql://me:hunter2@127.0.0.1/ledger",
        "postgres:dbname=ledger password=hunter2",
    ],
)
def test_a_mistyped_connection_string_is_refused_without_being_shown_or_made_a_file(db, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    refused = dbt_ledger("load", "--db", db)

    assert refused.returncode == 2
    assert "connection string" in refused.stderr
    assert "hunter2" not in refused.stderr
    assert list(tmp_path.iterdir()) == []


def test_catalogs_named_by_the_environment_have_their_own_pending_folders(monkeypatch):
    first = pending_folders("ducklake:postgres:dbname=ledger")[0]
    monkeypatch.setenv("PGHOST", "staging")

    assert pending_folders("ducklake:postgres:dbname=ledger")[0] != first


def test_no_macro_has_a_null_default_which_ducklake_cannot_store():
    headers = re.findall(r"create macro .*? as\b", "".join(found.sql for found in sql_files.disposable_objects()), re.S)

    assert headers
    assert [header for header in headers if re.search(r":=\s*null", header)] == []
