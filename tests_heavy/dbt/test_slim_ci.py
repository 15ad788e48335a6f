"""Slim CI from end to end, on the state that `dbt-ledger state` writes."""

import gzip
import json
import os
from pathlib import Path

import duckdb
import pytest
from dbt.adapters.duckdb.connections import DuckDBConnectionManager
from dbt.artifacts.schemas.manifest import WritableManifest

from support.command import dbt_ledger

WEATHER = "models/staging/stg_weather.sql"
TYPO = (WEATHER, "select *", "select no_such_column, *")
SLIM_CI = ("--select", "state:modified+", "--defer", "--state", "state", "--target", "dev")


def state_invocation(project):
    project.ledger("state", "--env", "prod", "--out", project.root / "state")
    return invocation_in(project.root / "state")


def invocation_in(folder):
    return json.loads((folder / "manifest.json").read_text())["metadata"]["invocation_id"]


def test_a_deferred_build_runs_what_diff_foretold_and_reads_the_rest_from_prod(project):
    project.edit(WEATHER, "select *", "select 1 as one, *")
    project.parse("--target", "dev")
    foretold = json.loads(project.ledger("diff", "prod", project.target, "--format", "json").stdout)["rebuild"]

    build = project.dbt("build", *SLIM_CI)

    assert build.success
    ran = sorted(r.node.unique_id for r in build.result if r.node.resource_type not in ("exposure", "operation"))
    assert ran == [node["unique_id"] for node in foretold]
    with duckdb.connect(project.root / "warehouse.duckdb") as warehouse:
        in_dev = warehouse.sql("select table_name from information_schema.tables where table_schema = 'sandbox'")
        assert sorted(in_dev.fetchall()) == [("int_daily_weather",), ("mart_ridership_weather",), ("stg_weather",)]


def test_a_green_seed_or_docs_run_does_not_vouch_for_a_broken_model(project):
    project.edit(*TYPO)
    for command in (["build", "-s", "stg_weather+"], ["seed"], ["docs", "generate", "-s", "stg_rides"]):
        assert project.dbt(*command).success == (command[0] != "build")
        project.load("prod")

    state_invocation(project)
    modified = project.ls("-s", "state:modified", "--state", "state", "--indirect-selection", "empty")
    assert modified == ["model.bike_share.stg_weather"]


def test_after_a_partly_red_night_the_state_is_what_the_warehouse_holds(project):
    # In one process the adapter keeps its connection, which may be to another test's warehouse.
    DuckDBConnectionManager.close_all_connections()
    broken = ("models/marts/zz_broken.sql", None, "select no_such_column")
    project.edit(WEATHER, "select *", "select 1 as added, *")
    project.edit(*broken)
    assert not project.dbt("build").success
    project.load("prod")
    state_invocation(project)
    project.edit(broken[0], None, None)

    project.edit("models/marts/uses_added.sql", None, "select added from {{ ref('stg_weather') }}")
    depending = project.dbt("build", *SLIM_CI)
    assert depending.success
    assert [r.node.name for r in depending.result if r.node.resource_type == "model"] == ["uses_added"]

    project.edit(WEATHER, "select 1 as added, *", "select *")
    assert "model.bike_share.stg_weather" in project.ls("-s", "state:modified", "--state", "state")
    assert not project.dbt("build", *SLIM_CI).success


def test_a_build_that_a_retry_repaired_is_a_state(project):
    project.edit(*TYPO)
    assert not project.dbt("build").success
    project.load("prod")
    project.edit(WEATHER, "no_such_column", "1 as one")
    assert project.dbt("retry").success
    project.load("prod")

    assert state_invocation(project) == invocation_in(project.target)
    assert project.ls("-s", "state:modified", "--state", "state") == []


def test_dbt_sees_as_modified_only_the_masked_nodes_that_we_name(project):
    project.edit(WEATHER, "select *", "select 'postgres://etl:hunter2hunter2@db/weather' as origin, *")
    assert project.dbt("build", "-s", "stg_weather").success
    project.load("prod")

    written = project.ledger("state", "--out", project.root / "state")

    assert "hunter2" not in (project.root / "state" / "manifest.json").read_text()
    modified = project.ls("-s", "state:modified", "--state", "state", "--indirect-selection", "empty")
    assert modified == written.stderr.split("modified:")[1].split() == ["model.bike_share.stg_weather"]
    assert project.our_ls("-s", "state:modified", "--target-path", project.target, "--state", "prod") == []


@pytest.mark.skipif("DBT_LEDGER_CORPUS" not in os.environ, reason="DBT_LEDGER_CORPUS is not set")
def test_dbt_reads_our_copy_of_every_real_manifest_that_it_can_read(tmp_path):
    readable = 0
    for path in sorted(Path(os.environ["DBT_LEDGER_CORPUS"]).glob("*/manifest.json.gz")):
        original, db = tmp_path / "original.json", tmp_path / f"{path.parent.name}.duckdb"
        original.write_bytes(gzip.decompress(path.read_bytes()))
        try:
            expected = WritableManifest.read_and_check_versions(str(original))
        except Exception:  # Too old, or written by dbt v2.
            continue
        assert dbt_ledger("load", path, "--db", db, "--no-lineage").returncode == 0
        assert dbt_ledger("state", "--latest", "--out", tmp_path, "--db", db).returncode == 0

        ours = WritableManifest.read_and_check_versions(str(tmp_path / "manifest.json"))
        assert ours.nodes.keys() == expected.nodes.keys(), path
        readable += 1
    assert readable
