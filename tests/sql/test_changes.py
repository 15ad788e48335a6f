"""node_changes, schema_changes, table_growth and row_count_drops."""

import json

from support.nodes import exposure, generic_test, macro, model, seed, source

CHANGES = "select name, change from node_changes order by all"


def contracted(data_type):
    node = model("contracted", columns=["id"], contract={"enforced": True})
    node["columns"]["id"]["data_type"] = data_type
    return node


def rewrite(folder, change, **formatting):
    file = folder / "manifest.json"
    manifest = json.loads(file.read_text())
    change(manifest)
    file.write_text(json.dumps(manifest, **formatting))


def test_every_kind_of_change(history):
    def project(version):
        return [
            model("same"),
            model("newcomer" if version else "leaver"),
            model("switched_off", config={"enabled": not version}),
            model("sql", sql=f"select {version}"),
            seed("data", checksum={"name": "sha256", "checksum": str(version)}),
            model("config", materialized="table" if version else "view"),
            model("both", sql=f"{{{{ config(tags=['{version}']) }}}}", config={"tags": [str(version)]}),
            model("docs", columns={"id": f"Version {version}"}),
            contracted("bigint" if version else "integer"),
            source("rule", error_after_hours=version + 1),
            exposure("board", "model.shop.sql" if version else "model.shop.same"),
        ]

    history.add("2026-03-01", nodes=project(0), results=[])
    history.add("2026-03-02", nodes=project(1), results=[])

    assert history.rows(CHANGES) == [
        ("board", "config"),
        ("both", "config"),
        ("both", "sql"),
        ("config", "config"),
        ("contracted", "contract"),
        ("data", "sql"),
        ("docs", "docs"),
        ("leaver", "removed"),
        ("newcomer", "added"),
        ("rule", "config"),
        ("sql", "sql"),
        ("switched_off", "removed"),
    ]


def test_a_macro_edit_reaches_every_caller_however_it_is_called(history):
    def project(version):
        override = ["macro.shop.default__test_unique"] if version else []
        return [
            macro("inner", f"{version}"),
            macro("outer", "inner()", macros=["macro.shop.inner"]),
            macro("unused", f"{version}"),
            macro("test_unique", "dispatch()", package="dbt", macros=override),
            *([macro("default__test_unique", "mine"), macro("brand_new", "new")] if version else []),
            model("direct", macros=["macro.shop.inner"]),
            model("indirect", macros=["macro.shop.outer"]),
            model("only_when_run", macros=[] if version else ["macro.shop.inner"]),
            model("adopter", sql=f"select {version}", macros=["macro.shop.brand_new"] if version else []),
            generic_test("unique", model("direct"), macros=["macro.dbt.test_unique"]),
        ]

    history.add("2026-03-01", nodes=project(0), results=[])
    history.add("2026-03-02", nodes=project(1), results=[])

    assert history.rows("select name, change, macro_unique_ids from node_changes order by all") == [
        ("adopter", "sql", None),
        ("direct", "macro", ["macro.shop.inner"]),
        ("indirect", "macro", ["macro.shop.inner"]),
        ("only_when_run", "macro", ["macro.shop.inner"]),
        ("unique_direct", "macro", ["macro.shop.default__test_unique"]),
    ]


def test_an_edit_counts_when_it_is_first_executed_in_that_environment(history):
    original, tried, kept = (model("m", sql=f"select {number}") for number in range(3))
    history.add("2026-03-01", nodes=[original], results=[(original, "success")])
    history.add("2026-03-02", nodes=[tried])
    history.add("2026-03-03", nodes=[tried], results=[(tried, "success")], schema="dev")
    history.add("2026-03-04", nodes=[kept], results=[(kept, "success")], command="generate")
    history.add("2026-03-05", nodes=None, results=[(kept, "success")])
    history.add("2026-03-06", nodes=[kept], results=[(kept, "success")])

    assert history.rows("select invocation_id, previous_invocation_id, change from node_changes") == [
        ("2026-03-06", "2026-03-01", "sql")
    ]


def test_history_loaded_late_moves_a_change_to_where_it_happened(history):
    history.add("2026-03-01", nodes=[model("m")], results=[])
    history.add("2026-03-03", nodes=[model("m", sql="select 2")], results=[])
    assert history.rows("select invocation_id from node_changes") == [("2026-03-03",)]

    history.add("2026-03-02", nodes=[model("m", sql="select 2")], results=[])

    assert history.rows("select invocation_id from node_changes") == [("2026-03-02",)]


def test_another_var_value_or_json_formatting_is_no_change(history):
    def project(value, line_end):
        calls = {
            "keywords": "{{ config(alias='a, b)', pre_hook=['x', var('hook')], materialized=var('how', 'view')) }}",
            "mapping": "{{ config({'pre-hook': 'x' ~ var('hook'), 'materialized': env_var('HOW')}) }}",
        }
        return [
            model(name, sql=f"{call}{line_end}select 1", materialized=value, config={"pre-hook": [value]})
            | {"compiled_code": f"select '{value}'"}
            for name, call in calls.items()
        ]

    history.add("2026-03-01", nodes=project("view", "\n"), results=[])
    folder = history.add("2026-03-02", nodes=project("table", "\r\n"), results=[])
    rewrite(folder, lambda _: None, indent=4, sort_keys=True)

    assert history.rows(CHANGES) == []


def test_an_upgrade_of_dbt_is_no_change_but_an_edit_made_with_it_is(history):
    def project(version):
        return [
            macro("is_incremental", f"{version}", package="dbt"),
            macro("duckdb__now", f"{version}", package="dbt_duckdb"),
            model("calls_built_ins", macros=["macro.dbt.is_incremental", "macro.dbt_duckdb.duckdb__now"]),
            model("new_defaults", config={"static_analysis": "on", "meta": {}} if version else {}),
            model("edited", materialized="view" if version else "table"),
        ]

    history.add("2026-03-01", nodes=project(0), results=[])
    folder = history.add("2026-03-02", nodes=project(1), results=[])
    rewrite(folder, lambda manifest: manifest["metadata"].update(dbt_version="2.0.0"))

    assert history.rows(CHANGES) == [("edited", "config")]


def test_schema_changes_compare_each_node_with_its_own_last_catalog_entry(history):
    orders, other = model("orders", columns=["gone"]), model("other")
    history.nodes = [orders, other]
    before = {"id": "INTEGER", "gone": "TEXT", "Recased": "text", "moved": "DATE"}
    history.add("2026-03-01", catalog=[(orders, before), (other, {"id": "INTEGER"})])
    history.add("2026-03-02", catalog=[(other, {})])
    history.add("2026-03-03", catalog=[(orders, {"x": "TEXT"})], schema="dev")
    after = {"moved": "DATE", "id": "BIGINT", "RECASED": "TEXT", "new": "DATE"}
    history.add("2026-03-04", catalog=[(orders, after), (other, {"id": "INTEGER"})])

    assert history.rows("""
        select invocation_id, name, column_name, change, old_type, new_type, is_declared from schema_changes
    """) == [
        ("2026-03-04", "orders", "gone", "column_dropped", "TEXT", None, True),
        ("2026-03-04", "orders", "id", "column_retyped", "INTEGER", "BIGINT", False),
        ("2026-03-04", "orders", "new", "column_added", None, "DATE", False),
    ]


def test_growth_and_drops_where_the_adapter_counts_rows(history):
    counts = {"grows": [100, 150, 149], "emptied": [1000, 0, 10], "refilled": [1000, 700, 990], "tiny": [10, 1, 1]}
    history.nodes = [model(name) for name in [*counts, "uncounted"]]
    for day in range(3):
        catalog = {f"model.shop.{name}": ({"id": "INT"}, {"row_count": rows[day]}) for name, rows in counts.items()}
        history.add(f"2026-03-0{day + 1}", catalog=catalog | {"model.shop.uncounted": {"id": "INT"}})

    assert history.rows("""
        select name, row_count, added_rows, growth_percent from table_growth
        where name in ('emptied', 'grows', 'uncounted') order by name, started_at
    """) == [
        ("emptied", 1000, None, None),
        ("emptied", 0, -1000, -100.0),
        ("emptied", 10, 10, None),
        ("grows", 100, None, None),
        ("grows", 150, 50, 50.0),
        ("grows", 149, -1, -0.7),
    ]
    assert history.rows("select name, drop_percent, is_standing from row_count_drops") == [
        ("emptied", 100.0, True),
        ("refilled", 30.0, False),
    ]
    assert history.rows("select name from row_count_drops_with(min_percent := 50, min_rows := 1)") == [
        ("emptied",),
        ("tiny",),
    ]
