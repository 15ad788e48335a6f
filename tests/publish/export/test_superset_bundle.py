"""What needs no Superset. scripts/test-superset imports the dashboard into a real one."""

import zipfile

import pytest
import yaml

from dbt_ledger.publish.export.superset import write_bundle
from support.command import dbt_ledger


def read_bundle(path):
    with zipfile.ZipFile(path) as bundle:
        return {name.split("/", 1)[1]: yaml.safe_load(bundle.read(name)) for name in bundle.namelist()}


def test_the_bundle_opens_the_export_read_only_from_anywhere(nights, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    done = dbt_ledger("export", "bi.duckdb", "--superset", "my dashboard.zip", "--db", nights[0])

    assert "superset import-dashboards -p 'my dashboard.zip' -u admin" in done.stdout
    database = read_bundle("my dashboard.zip")["databases/export.yaml"]
    assert database["sqlalchemy_uri"] == f"duckdb:///{tmp_path}/bi.duckdb"
    assert database["extra"]["engine_params"]["connect_args"]["read_only"] is True


@pytest.mark.parametrize(
    ("url", "uri", "schema"),
    [
        ("postgres://a%40b:s3cr3t@127.0.0.1:5433/bi", "postgresql://a%40b@127.0.0.1:5433/bi", "dbt_ledger"),
        (
            "postgresql://[::1]/bi?password=s3cr3t&schema=dbt&sslmode=require",
            "postgresql:///bi?sslmode=require&host=%3A%3A1",
            "dbt",
        ),
    ],
)
def test_the_bundle_holds_no_password(nights, tmp_path, url, uri, schema):
    write_bundle(nights[0], url, tmp_path / "dashboard.zip", wait=0)
    files = read_bundle(tmp_path / "dashboard.zip")

    assert files["databases/export.yaml"]["sqlalchemy_uri"] == uri
    assert files["datasets/daily_health.yaml"]["schema"] == schema
    assert "s3cr3t" not in str(files)


def test_a_bundle_that_cannot_be_written_stops_the_export_before_it_starts(nights, tmp_path):
    mine = tmp_path / "mine.zip"
    mine.write_text("mine")

    assert (
        "left untouched" in dbt_ledger("export", tmp_path / "bi.duckdb", "--superset", mine, "--db", nights[0]).stderr
    )
    assert "reads a database" in dbt_ledger("export", tmp_path / "folder", "--superset", mine, "--db", nights[0]).stderr
    assert [(path, path.read_text()) for path in tmp_path.iterdir()] == [(mine, "mine")]
