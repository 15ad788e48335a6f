"""Real projects, judged by their warehouses' catalogs and by sqlglot's own lineage."""

from typing import NamedTuple

import pytest
import sqlglot
from sqlglot import exp
from sqlglot.lineage import lineage

from dbt_ledger import load
from dbt_ledger.lineage.project import TraceInput, trace_project
from dbt_ledger.lineage.records import Edge, Trace
from dbt_ledger.lineage.tracer.dialects import dialect_of
from lineage.corpus_projects import as_nodes, read_json
from lineage.shop import traced


class Model(NamedTuple):
    adapter: str
    node: TraceInput
    parents: list[TraceInput]
    trace: Trace


@pytest.fixture(scope="module")
def projects(corpus):
    manifests = ((folder, read_json(folder, "manifest.json")) for folder in sorted(corpus.glob("*/")))
    return [
        (manifest["metadata"].get("adapter_type"), as_nodes(manifest, read_json(folder, "catalog.json")))
        for folder, manifest in manifests
        if manifest
    ]


def compiled_models(projects):
    for adapter, nodes in projects:
        by_id = {node.unique_id: node for node in nodes}
        for step in trace_project(nodes, adapter, {}):
            node = by_id[step.unique_id]
            if node.compiled_code and node.language == "sql":
                yield Model(adapter, node, [by_id[p] for p in node.parent_ids if p in by_id], step.trace)


@pytest.fixture(scope="module")
def models(projects):
    return list(compiled_models(projects))


def resolved_share(models):
    unresolved = with_inputs = 0
    for model in models:
        assert model.trace.status != "untraced", (model.node.unique_id, model.trace.reason)
        unresolved += len(model.trace.unresolved_columns)
        with_inputs += len(
            {edge.child_column_name for edge in model.trace.edges} - {None} | {*model.trace.unresolved_columns}
        )
    assert with_inputs > 8000
    return 1 - unresolved / with_inputs


def test_at_least_98_percent_of_columns_with_inputs_resolve(models):
    assert resolved_share(models) >= 0.98


def test_as_many_resolve_with_no_catalog(projects):
    bare = [(adapter, [node._replace(catalog_columns=()) for node in nodes]) for adapter, nodes in projects]
    assert resolved_share(compiled_models(bare)) >= 0.98


def test_a_traced_model_has_the_columns_that_the_warehouse_built(models):
    built = [m for m in models if m.trace.status == "traced" and m.node.catalog_columns]
    assert len(built) > 400
    for model in built:
        added = ("dbt_",) if model.node.materialized == "snapshot" else ()
        expected = [name for name in model.node.catalog_columns if not name.lower().startswith(added)]
        order = sorted if model.node.has_contract else list
        assert order(model.trace.columns) == order(expected), model.node.unique_id


def sqlglot_inputs(model):
    """Each output column's inputs, as (table, column). sqlglot does not tell values from window keys."""
    dialect = dialect_of(model.adapter).parser
    query = sqlglot.parse_one(model.node.compiled_code, dialect)
    for table in query.find_all(exp.Table):
        if table.db:
            table.set("db", exp.to_identifier("s"))
            table.set("catalog", None)
    for identifier in query.find_all(exp.Identifier):
        identifier.set("this", identifier.name.lower())
        identifier.set("quoted", False)
    tables = (model.node, *model.parents)
    schema = {"s": {table_of(p): dict.fromkeys(map(str.lower, p.catalog_columns), "int") for p in tables}}
    return {
        name.lower(): {
            (leaf.source.name.lower(), leaf.name.rpartition(".")[2].strip('"`[]').lower())
            for leaf in root.walk()
            if isinstance(leaf.source, exp.Table) and leaf.source.name
        }
        for name, root in lineage(None, query, schema, dialect=dialect, trim_selects=False, copy=False).items()
    }


def table_of(node):
    return (node.relation_name or node.alias).rpartition(".")[2].strip('"`[]').lower()


def test_value_edges_agree_with_sqlglot_wherever_every_table_is_in_the_catalog(models):
    compared = 0
    differences = []
    for model in models:
        nodes = (model.node, *model.parents)
        if model.trace.status != "traced" or not all(node.catalog_columns for node in nodes):
            continue
        if " using (" in model.node.compiled_code.lower():
            continue  # sqlglot credits both sides, though a left join's shared column is the left side's alone
        tables = {node.unique_id: table_of(node) for node in nodes}
        for name, theirs in sqlglot_inputs(model).items():
            edges = [edge for edge in model.trace.edges if (edge.child_column_name or "").lower() == name]
            ours = {(tables[edge.parent_unique_id], edge.parent_column_name.lower(), edge.kind) for edge in edges}
            compared += 1
            if not {edge[:2] for edge in ours if edge[2] == "value"} <= theirs <= {edge[:2] for edge in ours}:
                differences.append((model.node.unique_id, name, ours, theirs))
    assert compared > 6000
    assert differences == []


def test_the_ledger_holds_the_same_edges_as_the_tracer_finds_in_the_files(corpus, history):
    expected = set()
    for name in ("v12-dbt1.11-postgres-netsuite", "v12-dbt1.10-snowflake-jaffle", "v4-dbt1.0-spark-jaffle"):
        load(corpus / name, db=history.db, env=name)
        manifest = read_json(corpus / name, "manifest.json")
        nodes = as_nodes(manifest, read_json(corpus / name, "catalog.json"))
        expected |= {
            (name, step.unique_id, *edge)
            for step in trace_project(nodes, manifest["metadata"]["adapter_type"], {})
            for edge in step.trace.edges
            if edge.kind != "mention"
        }

    stored = traced(history).rows(f"select environment, child_unique_id, {', '.join(Edge._fields)} from column_lineage")
    assert len(stored) > 2000
    assert set(stored) == expected


def test_a_column_resolved_with_no_knowledge_of_its_parents_has_the_same_edges(models):
    def inputs(trace):
        found = {name.lower(): set() for name in trace.columns if name not in trace.unresolved_columns}
        for parent_id, parent_name, name, kind, _ in trace.edges:
            found.get((name or "").lower(), set()).add((parent_id, parent_name.lower(), kind))
        return found

    compared = 0
    for model in models:
        parents = [parent._replace(language=None, catalog_columns=(), declared_columns=()) for parent in model.parents]
        [step] = trace_project([model.node, *parents], model.adapter, {})
        informed, blind = inputs(model.trace), inputs(step.trace)
        for name in informed.keys() & blind.keys():
            assert blind[name] == informed[name], (model.node.unique_id, name)
            compared += 1
    assert compared > 7000
