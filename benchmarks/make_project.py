"""Make the tables, nodes and macros of a seeded, synthetic dbt project."""

import hashlib
import random
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

Json = dict[str, Any]
MACROS, TEST_COUNTS = 1000, (0, 2, 3, 3, 4, 4, 5)
LAYERS = (("stg", 0.25), ("int", 0.45), ("core", 0.65), ("mart", 0.85), ("rpt", 1.0))
_WORDS = """
account address amount balance basket batch billing brand campaign carrier channel city contract cost coupon credit
currency customer delivery device discount event fee invoice item lead ledger margin market order partner payment
plan price product quota rate refund region revenue score segment seller stock store supplier tax ticket user vendor
visit weight
"""
WORDS = _WORDS.split()
DOCS, CONTRACT = {"show": True, "node_color": None}, {"enforced": False, "alias_types": True}
FRESHNESS = {
    "warn_after": {"count": 12, "period": "hour"},
    "error_after": {"count": 24, "period": "hour"},
    "filter": None,
}
BASE_CONFIG: Json = {
    "enabled": True,
    "tags": [],
    "meta": {},
    "static_analysis": None,
    **dict.fromkeys(("alias", "schema", "database", "group")),
}
MODEL_CONFIG: Json = {
    **BASE_CONFIG,
    "lookback": 1,
    "persist_docs": {},
    "post-hook": [],
    "pre-hook": [],
    "quoting": {},
    "column_types": {},
    "on_schema_change": "ignore",
    "on_configuration_change": "apply",
    "grants": {},
    "packages": [],
    "docs": DOCS,
    "contract": CONTRACT,
    "access": "protected",
    **dict.fromkeys(
        (
            "incremental_strategy",
            "batch_size",
            "begin",
            "full_refresh",
            "unique_key",
            "event_time",
            "concurrent_batches",
            "freshness",
        )
    ),
}
TEST_CONFIG: Json = {
    **BASE_CONFIG,
    "schema": "dbt_test__audit",
    "materialized": "test",
    "severity": "ERROR",
    "fail_calc": "count(*)",
    "warn_if": "!= 0",
    "error_if": "!= 0",
    **dict.fromkeys(("store_failures", "store_failures_as", "where", "limit")),
}
TEST_SQL = {
    "not_null": "\n\nselect {col}\nfrom {rel}\nwhere {col} is null\n\n",
    "unique": "\n\nselect\n    {col} as unique_field,\n    count(*) as n_records\n\nfrom {rel}\n"
    "where {col} is not null\ngroup by {col}\nhaving count(*) > 1\n\n",
}
TEST_MACROS = ("get_where_subquery", "get_limit_subquery_sql", "should_store_failures", "statement")


@dataclass
class Table:
    """A source (schema "raw") or a model: the part that lasts from night to night."""

    name: str
    schema: str
    columns: dict[str, str]  # name -> description
    parents: list["Table"] = field(default_factory=list)
    tests: list[tuple[str, str]] = field(default_factory=list)  # (generic test, column)
    materialized: str = "table"
    seconds: float = 0.0
    dated: bool = False  # its compiled SQL holds the run date
    revision: int = 0
    rows: float = 0.0
    key_type: str = "BIGINT"
    nodes: tuple[object, list[Json]] = (None, [])  # its last nodes, after what they were made from

    def __post_init__(self) -> None:
        self.uid = f"model.shop.{self.name}" if self.parents else f"source.shop.raw.{self.name}"
        self.relation = f'"warehouse"."{self.schema}"."{self.name}"'


Shape = Callable[[random.Random, int], list[Table]]


def phrase(rng: random.Random, words: int, sep: str = " ") -> str:
    return sep.join(rng.choices(WORDS, k=words))


def iso(seconds: float, zone: str = "Z") -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%S.%f") + zone


def make_tables(rng: random.Random, models: int) -> list[Table]:
    """Sources, then models layer by layer, so that parents come before their children."""
    tables = [
        Table(
            f"{phrase(rng, 1)}_{i}",
            "raw",
            {"id": "Primary key."} | {phrase(rng, 2, "_"): phrase(rng, 6) for _ in range(rng.randint(15, 23))},
        )
        for i in range(max(2, models // 8))
    ]
    above, done = list(tables), 0
    for layer, share in LAYERS:
        start, stop = len(tables), round(models * share)
        for i in range(done, stop):
            parents = rng.sample(above, 1 if layer == "stg" else min(len(above), rng.randint(1, 3)))
            names = list(dict.fromkeys(c for p in parents for c in p.columns if c != "id"))
            kept = ["id", *rng.sample(names, min(len(names), rng.randint(18, 24)))]
            columns = {c: phrase(rng, rng.randint(5, 16)) if rng.random() < 0.75 else "" for c in kept}
            tests = [("unique", "id"), *(("not_null", c) for c in kept[:4])]
            tables.append(
                Table(
                    f"{layer}_{phrase(rng, 2, '_')}_{i}",
                    layer,
                    columns,
                    parents,
                    tests[: rng.choice(TEST_COUNTS)],
                    "view" if layer == "stg" else rng.choice(("table", "table", "incremental")),
                    rng.lognormvariate(0.5, 1.2),
                    rng.random() < 0.05,
                    rows=10 ** rng.uniform(2, 7),
                )
            )
        above, done = tables[start:] or above, stop
    return tables


def model_sql(t: Table, relations: list[str], day: str) -> str:
    ctes = "".join(f"p{i} as (\n    select * from {r}\n),\n\n" for i, r in enumerate(relations))
    owner = {c: f"p{i}" for i, p in reversed(list(enumerate(t.parents))) for c in p.columns}
    items = [f"coalesce({owner[c]}.{c}, 0) as {c}" if n % 2 else f"{owner[c]}.{c}" for n, c in enumerate(t.columns)]
    select = ",\n        ".join(items)
    joins = "".join(f"\n    left join p{i} on p{i}.id = p0.id" for i in range(1, len(relations)))
    dated = f" and cast('{day}' as date) <= current_date" if t.dated else ""
    return (
        f"with {ctes}final as (\n    select\n        {select}\n    from p0{joins}\n"
        f"    where p0.id >= {t.revision}{dated}\n)\n\nselect * from final"
    )


def resource(uid: str, name: str, path: str) -> Json:
    kind, package = uid.split(".")[:2]
    return {
        "name": name,
        "resource_type": kind,
        "package_name": package,
        "path": path.split("/", 1)[1],
        "original_file_path": path,
        "unique_id": uid,
        "description": "",
        "meta": {},
        "patch_path": None,
    }


def sql_node(uid: str, name: str, schema: str, path: str, parents: list[Table], sql: str) -> Json:
    return {
        "database": "warehouse",
        "schema": schema,
        **resource(uid, name, path),
        "alias": name,
        "fqn": ["shop", path.split("/")[1], name],
        "checksum": {"name": "none", "checksum": ""},
        "tags": [],
        "columns": {},
        "group": None,
        "docs": DOCS,
        "unrendered_config": {},
        "build_path": f"target/run/shop/{path}",
        "relation_name": None,
        "doc_blocks": [],
        "refs": [{"name": p.name, "package": None, "version": None} for p in parents if p.parents],
        "sources": [["raw", p.name] for p in parents if not p.parents],
        "language": "sql",
        "metrics": [],
        "functions": [],
        "depends_on": {"macros": [], "nodes": [p.uid for p in parents]},
        "compiled_path": f"target/compiled/shop/{path}",
        "compiled": True,
        "compiled_code": sql,
        "extra_ctes_injected": True,
        "extra_ctes": [],
        "contract": {**CONTRACT, "checksum": None},
    }


def columns_json(t: Table) -> Json:
    return {
        name: {
            "name": name,
            "description": text,
            "meta": {},
            "data_type": None,
            "constraints": [],
            "quote": None,
            "config": {"meta": {}, "tags": []},
            "tags": [],
            "granularity": None,
            "doc_blocks": [],
        }
        for name, text in t.columns.items()
    }


def model_nodes(t: Table, day: str) -> list[Json]:
    """The model's node, followed by its tests."""
    calls = [f"ref('{p.name}')" if p.parents else f"source('raw', '{p.name}')" for p in t.parents]
    raw = model_sql(t, ["{{ " + c + " }}" for c in calls], "{{ run_started_at.date() }}")
    path, yml = f"models/{t.schema}/{t.name}.sql", f"models/{t.schema}/schema.yml"
    nodes = [
        sql_node(t.uid, t.name, t.schema, path, t.parents, model_sql(t, [p.relation for p in t.parents], day))
        | {
            "checksum": {"name": "sha256", "checksum": hashlib.sha256(raw.encode()).hexdigest()},
            "config": {**MODEL_CONFIG, "materialized": t.materialized},
            "columns": columns_json(t),
            "description": t.columns["id"].capitalize(),
            "patch_path": f"shop://{yml}",
            "raw_code": raw,
            "unrendered_config": {"materialized": t.materialized},
            "relation_name": t.relation,
            "access": "protected",
            "constraints": [],
            "primary_key": ["id"] if t.tests else [],
            **dict.fromkeys(("version", "latest_version", "deprecation_date", "time_spine")),
        }
    ]
    for test, column in t.tests:
        name = f"{test}_{t.name}_{column}"
        uid = f"test.shop.{name}.{hashlib.sha256(name.encode()).hexdigest()[:10]}"
        sql = TEST_SQL[test].format(col=column, rel=t.relation)
        macros = [f"macro.dbt.{m}" for m in (f"test_{test}", *TEST_MACROS)]
        kwargs = {"column_name": column, "model": f"{{{{ get_where_subquery(ref('{t.name}')) }}}}"}
        nodes.append(
            sql_node(uid, name, "main_dbt_test__audit", f"{yml}/{name}.sql", [t], sql)
            | {
                "path": f"{name}.sql",
                "original_file_path": yml,
                "config": TEST_CONFIG,
                "raw_code": f"{{{{ test_{test}(**_dbt_generic_test_kwargs) }}}}",
                "column_name": column,
                "depends_on": {"macros": macros, "nodes": [t.uid]},
                "file_key_name": f"models.{t.name}",
                "attached_node": t.uid,
                "test_metadata": {"name": test, "kwargs": kwargs, "namespace": None},
            }
        )
    return nodes


def source_node(t: Table) -> Json:
    loaded = {"loaded_at_field": "loaded_at", "loaded_at_query": None, "freshness": FRESHNESS}
    config: Json = {**loaded, "meta": {}, "tags": []}
    return (
        resource(t.uid, t.name, "models/sources.yml")
        | loaded
        | {
            "database": "warehouse",
            "schema": "raw",
            "fqn": ["shop", "raw", t.name],
            "tags": [],
            "source_name": "raw",
            "source_description": "",
            "loader": "",
            "identifier": t.name,
            "quoting": dict.fromkeys(("database", "schema", "identifier", "column")),
            "source_meta": {},
            "config": {"enabled": True, "event_time": None, "static_analysis": None, **config},
            "columns": columns_json(t),
            "unrendered_config": config,
            "relation_name": t.relation,
            "doc_blocks": [],
            **dict.fromkeys(("external", "unrendered_database", "unrendered_schema")),
        }
    )


def make_macros(rng: random.Random) -> list[Json]:
    names = [*TEST_MACROS, *(f"test_{test}" for test in TEST_SQL)]
    names += [f"{phrase(rng, 2, '_')}_{i}" for i in range(MACROS - len(names))]
    return [
        resource(f"macro.dbt.{name}", name, f"macros/{name}.sql")
        | {
            "macro_sql": f"{{% macro {name}() %}}\n{{# {phrase(rng, rng.randint(10, 160))} #}}\n{{% endmacro %}}",
            "depends_on": {"macros": []},
            "docs": DOCS,
            "config": {"meta": {}, "docs": DOCS},
            "arguments": [],
            "supported_languages": None,
        }
        for name in names
    ]
