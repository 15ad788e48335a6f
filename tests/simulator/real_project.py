"""Turn a simulated project into a real one for dbt-duckdb, in which the same conditions hold."""

import json
import shutil

import duckdb

from simulator.manifest import CRITERIA, selectors
from simulator.project import HOOK_SQL, MACRO, MACRO_SQL

SCHEMA = "{{ env_var('SIMULATED_SCHEMA') }}"
# A pre-hook that fails for the models named in one variable, and never ends for the one named in another.
PRE_HOOK = (
    "{% if this.name in env_var('SIMULATED_ERRORING').split() %} select error('timeout')"
    "{% elif this.name == env_var('SIMULATED_HANGING') %} select sum(hash(i)) from range(100000000000) as t(i)"
    "{% else %} select 1 {% endif %}"
)
BAD_ROWS = {"unique_order": ("raw_orders", 1, "new"), "revenue_has_id": ("raw_orders", None, "new")}
BAD_ROWS["known_status"] = ("raw_customers", 2, "unheard of")


def write_project(project, conditions, now, root):
    """Write the code and the raw data. JSON is YAML too. Return the environment variables that dbt then needs."""
    database = root / ("unreachable" if conditions.outage else "") / f"{project.database}.duckdb"
    output = {"type": "duckdb", "path": str(database), "schema": SCHEMA, "threads": 1}
    settings = {"name": project.name, "profile": "team", "models": {"+pre-hook": PRE_HOOK}}
    files = {
        "profiles.yml": {"team": {"target": "dev", "outputs": dict.fromkeys(["dev", "ci", "prod"], output)}},
        "dbt_project.yml": settings | {"on-run-end": [HOOK_SQL] if project.has_hook else []},
        "selectors.yml": {"selectors": selectors(project)},
        "models/schema.yml": _properties(project),
        f"macros/{MACRO}.sql": MACRO_SQL,
    }
    files |= {f"models/{node.name}.sql": project.sql_of(node) for node in project.nodes if node.is_model}
    if conditions.parse_error:
        files["models/unparsable.sql"] = "select * from {{ ref('nothing') }}"
    shutil.rmtree(root / "models", ignore_errors=True)
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(content if isinstance(content, str) else json.dumps(content))
    _fill_raw_schema(project, conditions, now, root / database.name)
    return {"SIMULATED_ERRORING": " ".join(project.by_key[key].name for key in conditions.erroring)}


def _properties(project):
    freshness = {"loaded_at_field": "loaded_at", "freshness": CRITERIA}
    tables = [{"name": source.name, "config": freshness} for source in project.of_kind("source")]
    models = []
    for test in project.of_kind("test"):
        arguments = {"arguments": {"values": list(test.values)}} if test.values else {}
        column = {"name": test.column, "data_tests": [{test.name: arguments | {"config": {"severity": test.severity}}}]}
        models.append({"name": project.by_key[test.parents[0]].name, "columns": [column]})
    return {"sources": [{"name": "raw", "tables": tables}], "models": models}


def _fill_raw_schema(project, conditions, now, database):
    with duckdb.connect(str(database)) as warehouse:
        warehouse.execute("create schema if not exists raw")
        for source in project.of_kind("source"):
            column = "renamed" if source.key in conditions.uncheckable else "loaded_at"
            row = f"1 as id, 'new' as status, timestamp '{conditions.loaded_at(source.key, now)}' as {column}"
            warehouse.execute(f"create or replace table raw.{source.name} as select {row}")
        for table, *values in map(BAD_ROWS.get, conditions.bad_data):
            warehouse.execute(f"insert into raw.{table} (id, status) values (?, ?)", values)
        for table, is_missing in (("grants", conditions.hook_fails), ("releases", conditions.operation_fails)):
            warehouse.execute(f"drop table if exists raw.{table}")
            if not is_missing:
                warehouse.execute(f"create table raw.{table} (id integer)")
