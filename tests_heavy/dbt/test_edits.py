"""After each kind of edit, `ls`, `diff` and the written state agree with what dbt makes of the original manifest."""

import json
import shutil

import pytest

from dbt_ledger.compare.comparison import SUB_SELECTORS

STAGING = "models/staging/_staging.yml"
SOURCES = "models/staging/_sources.yml"
WEATHER = "models/staging/stg_weather.sql"
FINANCE = "models/marts/finance/_finance.yml"
OPERATIONS = "models/marts/operations/_operations.yml"
METRICS = "models/marts/operations/_metrics.yml"
EXPOSURES = "models/_exposures.yml"
EXTRAS = "models/extras/_extras.yml"
WEATHER_SQL = "select * exclude (_synced_at)\nfrom {{ source('weather', 'observations') }}\n"
NEW_EXPOSURE = "exposures:\n  - {name: wall, type: dashboard, owner: {name: Workshop}}"
NO_OP_STATEMENT = "{% macro persist_docs(relation, model, for_relation=true, for_columns=true) %}{% endmacro %}"

# Each edit is a list of (file, old text, new text).
MODIFYING = {
    "model sql": [(WEATHER, "select *", "select 1 as one, *")],
    "inner whitespace": [(WEATHER, "select *", "select  *")],
    "ephemeral model": [("models/intermediate/int_dock_events.sql", "select", "select /* edited */")],
    "new model": [("models/staging/stg_new.sql", None, "select {{ cents_to_euros(1) }} as amount")],
    "moved model": [(WEATHER, None, None), ("models/utilities/stg_weather.sql", None, WEATHER_SQL)],
    "enabled model": [("models/marts/operations/fct_scooter_rides.sql", "enabled=false", "enabled=true")],
    "config in sql": [(WEATHER, "select", "{{ config(materialized='table') }} select")],
    "config in the project file": [("dbt_project.yml", "+materialized: view", "+materialized: table")],
    "hook": [("dbt_project.yml", "+tags: [staging]", "+tags: [staging]\n      +post-hook: select 1")],
    "meta": [(FINANCE, "tier: 1", "tier: 2")],
    "alias": [(FINANCE, "access: private", "access: private\n      alias: payments")],
    "schema": [("dbt_project.yml", "+tags: [finance]", "+tags: [finance]\n        +schema: money")],
    "access": [(FINANCE, "access: private", "access: protected")],
    "latest version": [(EXTRAS, "latest_version: 2", "latest_version: 10")],
    "deprecation date": [(FINANCE, "2026-12-01", "2099-12-01")],
    "persisted description": [(EXTRAS, "Written to", "Sent to")],
    "persisted column description": [(EXTRAS, "The only column", "A column")],
    "contracted column type": [(OPERATIONS, "data_type: integer", "data_type: bigint")],
    "contract dropped": [(OPERATIONS, "enforced: true", "enforced: false")],
    "contracted constraint": [(OPERATIONS, "type: not_null", "type: unique")],
    "macro": [("macros/cents_to_euros.sql", "12, 2", "14, 2")],
    "macro behind a dispatch": [("dbt_packages/toolkit/macros/one.sql", "::integer", "::bigint")],
    "generic test macro": [("tests/generic/not_negative.sql", "< 0", "< -1")],
    "new test": [(STAGING, "data_tests: [unique]", "data_tests: [unique, not_null]")],
    "test arguments": [(STAGING, "[casual, monthly, annual]", "[casual, monthly]")],
    "test severity": [(STAGING, "severity: warn", "severity: error")],
    "test filter": [(STAGING, "severity: warn", "severity: warn\n                where: amount_eur > 0")],
    "singular test": [("tests/assert_rides_end_after_they_start.sql", "<=", "<")],
    "unit test": [(OPERATIONS, "dock_count: 10", "dock_count: 20")],
    "seed rows": [("seeds/pricing_plans.csv", "casual,100", "casual,120")],
    "snapshot config": [("snapshots/_snapshots.yml", "[dock_count]", "all")],
    "source identifier": [(SOURCES, "- name: repairs", "- name: repairs\n        identifier: fixes")],
    "source schema": [(SOURCES, "schema: raw", "schema: landing")],
    "source freshness": [(SOURCES, "count: 2, period: day", "count: 3, period: day")],
    "source tags": [(SOURCES, "freshness: null", "freshness: null\n          tags: [unused]")],
    "exposure owner": [(EXPOSURES, "name: Workshop", "name: Repairs")],
    "exposure parents": [(EXPOSURES, "ref('mart_bike_health')", "ref('fct_rides')")],
    "metric label": [(METRICS, "label: Minutes ridden", "label: Minutes")],
    "semantic model measure": [(METRICS, "agg: sum", "agg: max")],
    "saved query export": [(EXTRAS, "export_as: table", "export_as: view")],
    "function body": [("functions/doubled.sql", "price * 2", "price + price")],
    "function signature": [
        ("functions/_functions.yml", "returns: {data_type: integer}", "returns: {data_type: bigint}")
    ],
}
NOT_MODIFYING = {
    "nothing": [],
    "outer whitespace": [(WEATHER, "select", "\n\nselect")],
    "tag": [("dbt_project.yml", "[nightly]", "[hourly]")],
    "group": [("dbt_project.yml", "+tags: [staging]", "+tags: [staging]\n      +group: operations")],
    "variable": [("dbt_project.yml", "services: 150", "services: 200")],
    "description": [(STAGING, "One row per rider.", "Riders.")],
    "column type without a contract": [(STAGING, "- name: dock_count", "- name: dock_count\n        data_type: int")],
    "test meta": [(STAGING, "severity: warn", "severity: warn\n                meta: {team: billing}")],
    "deleted model": [("models/extras/deep/area.dotted.sql", None, None)],
    "unused macro": [("macros/unused.sql", None, "{% macro unused() %}1{% endmacro %}")],
    "macro that only a materialization calls": [("macros/persist_docs.sql", None, NO_OP_STATEMENT)],
    "new source": [(SOURCES, "- name: repairs", "- name: docks\n      - name: repairs")],
    "new exposure": [(EXPOSURES, "exposures:", NEW_EXPOSURE)],
    "metric formula": [(EXTRAS, "/ 60", "/ 61")],
}


@pytest.fixture(scope="session")
def original(built, tmp_path_factory):
    """The manifest as dbt wrote it. It stands alone because dbt is slow to read the results beside it."""
    folder = tmp_path_factory.mktemp("original")
    shutil.copy(built.target / "manifest.json", folder)
    return folder


def assert_agreement(project, original, states, *dbt_flags):
    for state in states:
        selection = ["-s", f"state:{state}"]
        expected = project.ls(*selection, "--state", original, *dbt_flags)
        assert project.our_ls(*selection, "--env", "ci", "--state", "prod") == expected, state


@pytest.mark.parametrize("kind", MODIFYING | NOT_MODIFYING)
def test_an_edit(project, original, kind):
    for edit in (MODIFYING | NOT_MODIFYING)[kind]:
        project.edit(*edit)
    project.parse()
    project.load("ci")
    modified = project.ls("-s", "state:modified", "--state", original)

    assert bool(modified) == (kind in MODIFYING)
    assert project.ls("-s", "state:modified", "--state", "state") == modified
    assert project.our_ls("-s", "state:modified", "--target-path", project.target, "--state", "prod") == modified
    assert_agreement(project, original, ["new", *(f"modified.{name}" for name in SUB_SELECTORS)])


def test_many_edits_at_once(project, original):
    for kind in ("model sql", "new model", "macro", "seed rows", "ephemeral model", "unit test", "exposure owner"):
        project.edit(*MODIFYING[kind][0])
    project.edit(*NOT_MODIFYING["new source"][0])
    project.parse()
    project.load("ci")

    states = ["old", "unmodified", "modified+", "modified+1,tag:nightly", "new @state:modified.macros"]
    assert_agreement(project, original, states)
    exposures = json.loads(project.ledger("diff", "prod", "ci", "--format", "json").stdout)["exposures"]
    expected = project.ls("-s", "state:modified+", "--state", original, "--resource-type", "exposure")
    assert [exposure["unique_id"] for exposure in exposures] == expected != []


def test_another_target_modifies_nothing(project, original):
    project.parse("--target", "dev")
    project.load("ci")

    assert_agreement(project, original, ["modified", "unmodified"], "--target", "dev")
    assert project.our_ls("-s", "state:modified", "--env", "ci", "--state", "prod") == []


def test_macros_that_a_build_adds_to_its_nodes_do_not_count(project, original):
    project.edit("macros/should_revoke.sql", None, "{% macro should_revoke(a, full_refresh_mode) %}{% endmacro %}")
    project.edit(*MODIFYING["macro"][0])
    assert project.dbt("build").success
    project.load("ci")
    project.parse()

    assert_agreement(project, original, ["modified"])
