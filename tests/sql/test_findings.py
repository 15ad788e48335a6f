"""findings."""

from support.nodes import exposure, generic_test, model, source

RAW = source("orders", error_after_hours=24, description="Orders.")


def tidy(name, *parents, **keys):
    """A model that breaks no rule unless it is told to, and its key test."""
    node = model(name, parents=parents, **{"description": "A model."} | keys)
    return [node, generic_test("unique", node, "id")]


def test_each_rule_finds_its_node_and_no_other(history):
    staged = "model.shop.stg_orders"
    combined = model("combined_key", parents=[staged], description="A model.")
    history.nodes = [
        RAW,
        *tidy("stg_orders", RAW, columns=["ID"]),
        *tidy("undescribed", staged, description=" "),
        model("keyless", parents=[staged], description="A model."),
        generic_test("not_null", model("keyless"), "id"),
        combined,
        generic_test("unique_combination_of_columns", combined),
        *tidy("lacking", staged, columns=["id", "b", "a"]),
        *tidy("uncatalogued", staged, columns=["id"]),
        unused := source("unused", error_after_hours=24, description="Unused."),
        generic_test("unique", unused, "id"),
        unruled := source("unruled", description="Unruled."),
        *tidy("orphan"),
        *tidy("calendar", time_spine={"standard_granularity_column": "day"}),
        *tidy("fct_by_prefix", RAW, unruled),
        *tidy("by_folder", RAW, path="models/marts/sales/by_folder.sql"),
        *tidy("helper", RAW, path="models/marts/intermediate/helper.sql"),
        *tidy("stg_backwards", "model.shop.by_folder"),
        *tidy("public", staged, access="public"),
        *tidy("promised", staged, access="public", contract={"enforced": True}),
        *tidy("retiring", staged, deprecation_date="2026-01-01T00:00:00+00:00"),
        *tidy("retired", staged, deprecation_date="2026-01-01T00:00:00+00:00"),
        *tidy("loyal", "model.shop.retiring"),
        model("installed", package="vendor"),
    ]
    history.add("2026-03-01", catalog={staged: {"id": "INT"}, "model.shop.lacking": {"id": "INT"}})

    assert history.rows("select rule, name, detail from findings order by all") == [
        ("deprecated_in_use", "retiring", "Its deprecation date is 2026-01-01, and it is read by loyal."),
        ("mart_reads_source", "by_folder", "It reads raw.orders."),
        ("mart_reads_source", "fct_by_prefix", "It reads raw.orders, raw.unruled."),
        ("missing_column", "lacking", "YAML declares a, b, which the table lacks."),
        ("missing_description", "undescribed", "It has no description."),
        ("no_freshness_rule", "unruled", "It has no warn_after or error_after."),
        ("no_key_test", "keyless", "No test checks that its rows are unique."),
        ("no_parent", "orphan", "It has no ref() or source(), so dbt cannot order it."),
        ("public_without_contract", "public", "It is public, and no contract is enforced."),
        ("staging_reads_mart", "stg_backwards", "It reads by_folder."),
        ("unused_source", "unused", "Nothing reads it."),
    ]


def test_fan_out_and_view_chains_have_thresholds_and_findings_rank_by_what_depends_on_them(history):
    nodes = [RAW, *tidy("hub", RAW), *tidy("v0", RAW, materialized="view")]
    for number in range(11):
        nodes += tidy(f"spoke{number}", "model.shop.hub")
    for number in range(1, 5):
        nodes += tidy(f"v{number}", f"model.shop.v{number - 1}", materialized="view")
    nodes += [*tidy("leaf", "model.shop.v4", description=""), *tidy("shown", RAW, description="")]
    history.add("2026-03-01", nodes=[*nodes, exposure("board", "model.shop.shown")])

    assert history.rows("select rank, rule, name, downstream_exposures, downstream_nodes from findings") == [
        (1, "missing_description", "shown", 1, 1),
        (2, "wide_fan_out", "hub", 0, 11),
        (3, "long_view_chain", "v4", 0, 1),
        (4, "missing_description", "leaf", 0, 0),
    ]
    assert history.rows("""
        select name from findings_with(max_children := 11, max_view_chain := 3) where rule <> 'missing_description'
    """) == [("v3",), ("v4",)]
