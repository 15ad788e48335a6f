import base64
import gzip
import json
import os
import re
from urllib.parse import unquote

import pytest

from dbt_ledger import load
from dbt_ledger.ingest.demo import HISTORY
from support.answers import all_answers, stored_text
from support.command import dbt_ledger, dbt_ledger_process
from support.history import invocation, rows
from support.nodes import model


def put_night(cloud, folder, day, sql="select 1", **given):
    artifacts = invocation(f"2026-03-{day:02}", nodes=[model("orders", sql=sql)], results={}, **given)
    for kind, artifact in artifacts.items():
        cloud.put(f"{folder}/{kind}.json", json.dumps(artifact).encode())


def downloaded_by(cloud, *args):
    """By the server's own log."""
    start = len(cloud.log.read_text())
    result = dbt_ledger(*args, "--no-lineage")
    assert result.returncode == 0, result.stderr
    cloud.keys()  # A server logs a request after answering it.
    requests = unquote(cloud.log.read_text()[start:])
    return sorted(set(re.findall(rf"GET [^\s?]*/{cloud.name}/(?:o/)?([^\s?]+\.(?:json|gz|xz))\b", requests)))


def test_the_demo_history_gives_the_same_answers_as_from_disk_and_is_downloaded_once(cloud, tmp_path):
    cloud.put("history.tar.xz", HISTORY.read_bytes())
    load(HISTORY, db=tmp_path / "disk.duckdb", lineage=False)
    command = ("load", cloud.url, "--db", tmp_path / "remote.duckdb")

    assert downloaded_by(cloud, *command) == ["history.tar.xz"]
    assert downloaded_by(cloud, *command) == []
    views = ["invocations", "artifacts", "runs", "current_nodes", "failing_tests"]
    assert all_answers(tmp_path / "remote.duckdb", views) == all_answers(tmp_path / "disk.duckdb", views)


def test_a_nightly_load_downloads_only_what_is_new_or_changed(cloud, tmp_path):
    put_night(cloud, "prod/day=1/ünï cödé", 1)
    put_night(cloud, "prod/latest", 2)
    put_night(cloud, "prod/latest/dbt_packages/utils", 8)
    put_night(cloud, "production", 9)
    cloud.put("prod/latest/graph_summary.json", b"{}")
    command = ("load", f"{cloud.url}/prod", "--db", tmp_path / "ledger.duckdb")
    assert "prod/latest/graph_summary.json" in downloaded_by(cloud, *command)
    assert downloaded_by(cloud, *command) == []

    put_night(cloud, "prod/latest", 3)
    cloud.put(
        "prod/4/catalog.json.gz", gzip.compress(json.dumps(invocation("2026-03-04", catalog={})["catalog"]).encode())
    )

    assert downloaded_by(cloud, *command) == [
        "prod/4/catalog.json.gz",
        "prod/latest/manifest.json",
        "prod/latest/run_results.json",
    ]
    assert rows(command[-1], "select list(day(started_at) order by started_at) from invocations") == [([1, 2, 3, 4],)]


def test_an_object_named_alone_is_masked_by_the_results_beside_it(cloud, tmp_path):
    put_night(cloud, "prod", 1, sql="select 'hunter2-hunter2'", args={"vars": {"api_key": "hunter2-hunter2"}})
    db = tmp_path / "ledger.duckdb"
    load(f"{cloud.url}/prod/manifest.json", db=db, lineage=False)

    assert rows(db, "select kind from artifacts") == [("manifest",)]
    assert "hunter2" not in stored_text(db)


@pytest.mark.parametrize("typo", ["/nothing", "-missing/prod"])
def test_a_missing_prefix_or_bucket_is_one_line_and_leaves_no_ledger(cloud, tmp_path, typo):
    result = dbt_ledger_process("load", cloud.url + typo, "--db", tmp_path / "ledger.duckdb")

    assert (result.returncode, list(tmp_path.iterdir())) == (1, [])
    assert result.stderr == f"error: {cloud.url}{typo}: no such object or prefix\n"


@pytest.mark.parametrize("server", ["az"], indirect=True)  # The one server here that checks keys.
def test_a_wrong_key_is_one_line_without_the_key(cloud, tmp_path):
    put_night(cloud, "prod", 1)
    key, name = base64.b64encode(b"not the server's key").decode(), "AZURE_STORAGE_CONNECTION_STRING"
    wrong = {name: re.sub("AccountKey=[^;]+", f"AccountKey={key}", os.environ[name])}
    result = dbt_ledger_process("load", f"{cloud.url}/prod", "--db", tmp_path / "ledger.duckdb", env=os.environ | wrong)

    assert result.returncode == 1
    assert re.fullmatch(rf"error: {cloud.url}/prod: .*authenticate.*\n", result.stderr)
    assert key not in result.stderr
