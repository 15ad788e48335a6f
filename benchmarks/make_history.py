#!/usr/bin/env python3
"""Write a seeded, synthetic history of dbt 1.11 artifacts to use as benchmark input.

Each OUT/night-NNNN/ holds the four artifacts of `dbt build` (after a full parse), `dbt docs generate` and `dbt source
freshness`. A model and its tests take about 20 KB of manifest. The same arguments always write the same bytes.
"""

import argparse
import hashlib
import heapq
import itertools
import json
import random
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from make_project import (
    FRESHNESS,
    LAYERS,
    Json,
    Shape,
    Table,
    iso,
    make_macros,
    make_tables,
    model_nodes,
    resource,
    source_node,
)

FIRST_NIGHT = datetime(2026, 1, 1, 2, tzinfo=UTC).timestamp()
THREADS = 8
PHASES = ("compile", "execute")
STATS = {
    "has_stats": {
        "id": "has_stats",
        "label": "Has Stats?",
        "value": False,
        "include": False,
        "description": "Indicates whether there are statistics for this table",
    }
}


def metadata(rng: random.Random, schema: str, start: float, end: float) -> Json:
    return {
        "dbt_schema_version": f"https://schemas.getdbt.com/dbt/{schema}.json",
        "env": {},
        "dbt_version": "1.11.17",
        "generated_at": iso(end),
        "invocation_started_at": iso(start),
        "invocation_id": str(uuid.UUID(int=rng.getrandbits(128), version=4)),
    }


def timed(start: float, seconds: float, thread: int) -> Json:
    marks = [iso(start), iso(start + seconds / 50), iso(start + seconds)]
    timing = [
        {"name": n, "started_at": a, "completed_at": b} for n, a, b in zip(PHASES, marks, marks[1:], strict=False)
    ]
    return {"timing": timing if seconds else [], "thread_id": f"Thread-{thread} (worker)", "execution_time": seconds}


def build(rng: random.Random, nodes: Json, models: list[Table], start: float) -> tuple[list[Json], float]:
    """Schedule like `dbt build`: a model waits for its parents' tests, and a failure skips it."""
    cost, threads = {t.uid: t.seconds for t in models}, [(start, i + 1) for i in range(THREADS)]
    built, tested = dict.fromkeys(nodes, start), dict.fromkeys(cost, start)  # when each one ended
    sizes = {t.uid: t.rows for t in models}
    broken, failed = set[str](), set[str]()  # not built; built, but a test failed
    results, week, rank = [], int(start // 604800), {layer: i for i, (layer, _) in enumerate(LAYERS)}
    for uid, node in sorted(nodes.items(), key=lambda item: (rank[item[1]["fqn"][1]], item[1]["resource_type"])):
        parents, owner = node["depends_on"]["nodes"], node.get("attached_node", uid)
        is_test = owner != uid
        rows = rng.randint(1, 500) if is_test else int(sizes[uid] * rng.lognormvariate(0, 0.02))
        free, thread = heapq.heappop(threads)
        begin = max(free, *((built if is_test else tested).get(p, start) for p in parents))
        seconds = cost.get(uid, 0.3) * rng.lognormvariate(0, 0.2)
        outcome: tuple[str, str | None, int | None] = ("pass", None, 0) if is_test else ("success", f"OK {rows}", None)
        if any(p in broken or (p in failed and not is_test) for p in parents):
            outcome, seconds = ("skipped", None, None), 0
            broken.add(uid)
            node.update(build_path=None, compiled_path=None)  # dbt never compiles a skipped node
            del node["compiled"], node["compiled_code"], node["extra_ctes_injected"], node["extra_ctes"]
        elif is_test and hashlib.sha256(f"{uid}{week}".encode()).digest()[0] == 0:  # fails all week
            outcome = ("fail", f"Got {rows} results, configured to fail if != 0", rows)
            failed.add(owner)
        elif not is_test and rng.random() < 0.002:
            outcome = ("error", f"Runtime Error in model {node['name']}\n  Out of Memory Error", None)
            broken.add(uid)
        response = {"success": {"_message": outcome[1], "rows_affected": rows}, "error": {}, "skipped": {}}
        built[uid] = begin + seconds
        tested[owner] = max(tested[owner], built[uid])
        heapq.heappush(threads, (built[uid], thread))
        results.append(
            dict(zip(("status", "message", "failures"), outcome, strict=False))
            | timed(begin, seconds, thread)
            | {
                "adapter_response": response.get(outcome[0], {"_message": "OK"}),
                "unique_id": uid,
                "compiled": "compiled" in node,
                "compiled_code": node.get("compiled_code"),
                "relation_name": node["relation_name"],
                "batch_results": None,
            }
        )
    return results, max(threads)[0]


def row_count(t: Table) -> Json:
    count = {"id": "row_count", "label": "Rows", "value": int(t.rows), "include": True, "description": ""}
    return {"has_stats": STATS["has_stats"] | {"value": True}, "row_count": count}


def exposure_nodes(models: list[Table]) -> Json:
    """One for each hundred models, on three of the last. Every fifth has a deadline."""
    exposures = {}
    for i in range(max(1, len(models) // 100)):
        uid, meta = f"exposure.shop.board_{i}", {} if i % 5 else {"ledger": {"ready_by": "07:00 UTC"}}
        exposures[uid] = resource(uid, f"board_{i}", "models/exposures.yml") | {
            "fqn": ["shop", f"board_{i}"],
            "type": "dashboard",
            "owner": {"name": f"Team {i % 7}", "email": None},
            "meta": meta,
            "config": {"enabled": True, "meta": meta},
            "depends_on": {"macros": [], "nodes": [t.uid for t in models[::-1][3 * i : 3 * i + 3]]},
        }
    return exposures


def hourly_runs(night: dict[str, Json]) -> Iterator[dict[str, Json]]:
    """The results of a job that rebuilds ten of that night's tables in each of the 20 hours after it."""
    results = night["run_results"]
    tables = [uid for uid, n in night["manifest"]["nodes"].items() if n["config"]["materialized"] == "table"][:10]
    built = [result for result in results["results"] if result["unique_id"] in tables]
    names, first = [uid.split(".")[2] for uid in tables], results["metadata"]["invocation_started_at"]
    args = {"which": "run", "invocation_command": f"dbt run --select {' '.join(names)}", "select": names}
    for hour in range(2, 22):
        start = datetime.fromisoformat(first).timestamp() + 3600 * hour
        yield {
            "run_results": {
                "metadata": metadata(random.Random(start), "run-results/v6", start, start + 20),
                "results": [r | timed(start + i, 1.0, 1) | {"status": "success"} for i, r in enumerate(built)],
                "elapsed_time": 20,
                "args": results["args"] | args,
            }
        }


def catalog_entries(tables: list[Table]) -> Json:
    return {
        t.uid: {
            "metadata": {
                "type": "VIEW" if t.materialized == "view" else "BASE TABLE",
                "schema": t.schema,
                "name": t.name,
                "database": "warehouse",
                "comment": None,
                "owner": None,
            },
            "columns": {
                c: {"type": t.key_type if c == "id" else "DOUBLE", "index": i, "name": c, "comment": None}
                for i, c in enumerate(t.columns, 1)
            },
            "stats": STATS if t.materialized == "view" else row_count(t),
            "unique_id": t.uid,
        }
        for t in tables
    }


def freshness_result(rng: random.Random, uid: str, now: float, thread: int) -> Json:
    age = rng.expovariate(1 / 18000)
    return {
        "unique_id": uid,
        "max_loaded_at": iso(now - age, "+00:00"),
        "criteria": FRESHNESS,
        "snapshotted_at": iso(now, "+00:00"),
        "max_loaded_at_time_ago_in_s": age,
        "status": "error" if age > 86400 else "warn" if age > 43200 else "pass",
        "adapter_response": {"_message": "OK"},
        **timed(now, 0.2, thread),
    }


def make_night(rng: random.Random, tables: list[Table], macros: list[Json], start: float) -> dict[str, Json]:
    models, raw = [t for t in tables if t.parents], [t for t in tables if not t.parents]
    for t in models:
        if t.nodes[0] != (made_from := (t.revision, t.dated and start)):
            t.nodes = made_from, model_nodes(t, iso(start)[:10])
    nodes = {n["unique_id"]: dict(n) for t in models for n in t.nodes[1]}
    sources = {t.uid: source_node(t) for t in raw}
    for node in (*macros, *nodes.values(), *sources.values()):
        node["created_at"] = start + rng.uniform(0, 30)
    parents = {uid: n.get("depends_on", {}).get("nodes", []) for uid, n in (nodes | sources).items()}
    children: dict[str, list[str]] = {uid: [] for uid in parents}
    for uid, upstream in parents.items():
        for parent in upstream:
            children[parent].append(uid)
    results, end = build(rng, nodes, models, start + 30)
    run = metadata(rng, "run-results/v6", start, end)
    project = metadata(rng, "manifest/v12", start, start + 1) | {
        "invocation_id": run["invocation_id"],
        "project_name": "shop",
        "adapter_type": "duckdb",
        "project_id": "fb54f3c5992b96d001bb16e8e92d968d",
        "user_id": None,
        "send_anonymous_usage_stats": False,
        "run_started_at": iso(start, "+00:00"),
        "quoting": {"database": True, "schema": True, "identifier": True, "column": None},
    }
    empty = "docs metrics groups selectors disabled group_map saved_queries semantic_models"
    args = {"which": "build", "invocation_command": "dbt build", "select": [], "exclude": [], "vars": {}}
    fresh = [freshness_result(rng, uid, end + 70 + i // THREADS / 5, i % THREADS + 1) for i, uid in enumerate(sources)]
    took = 1 + len(fresh) / THREADS / 5
    return {
        "manifest": {
            "metadata": project,
            "nodes": nodes,
            "sources": sources,
            "exposures": exposure_nodes(models),
            "unit_tests": {},
            "macros": {m["unique_id"]: m for m in macros},
            "parent_map": parents,
            "child_map": children,
            "functions": {},
            **{key: {} for key in empty.split()},
        },
        "run_results": {"metadata": run, "results": results, "elapsed_time": end - start - 30, "args": args},
        "catalog": {
            "metadata": metadata(rng, "catalog/v1", end + 5, end + 60),
            "errors": None,
            "nodes": catalog_entries(models),
            "sources": catalog_entries(raw),
        },
        "sources": {
            "metadata": metadata(rng, "sources/v3", end + 65, end + 70 + took),
            "results": fresh,
            "elapsed_time": took,
        },
    }


def nights(
    models: int, churn: float = 0.01, seed: int = 0, every: float = 86400, shape: Shape = make_tables
) -> Iterator[dict[str, Json]]:
    """Each night's artifacts by name, without end."""
    rng = random.Random(seed)
    tables, macros = shape(rng, models), make_macros(rng)
    for night in itertools.count():
        yield make_night(rng, tables, macros, FIRST_NIGHT + night * every)
        for table in tables:
            table.revision += rng.random() < churn
            table.rows *= 1.001
            # A slowdown, a table that halves, or a new type of key, each for one table in 5,000 a night.
            mishap = rng.randrange(round(5000 * 86400 / every))
            table.seconds *= 4 if mishap == 0 else 1
            table.rows /= 2 if mishap == 1 else 1
            table.key_type = "VARCHAR" if mishap == 2 else table.key_type


def write_night(folder: Path, artifacts: dict[str, Json]) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    for name, artifact in artifacts.items():
        (folder / f"{name}.json").write_text(json.dumps(artifact), encoding="utf-8")
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--models", type=int, required=True)
    parser.add_argument("--nights", type=int, required=True)
    parser.add_argument("--churn", type=float, default=0.01, help="share of models edited a night")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    if args.models < 1 or args.nights < 1 or not 0 <= args.churn <= 1:
        parser.error("--models and --nights must be at least 1, and --churn between 0 and 1")
    history = itertools.islice(nights(args.models, args.churn, args.seed), args.nights)
    for night, artifacts in enumerate(history, start=1):
        write_night(args.out / f"night-{night:04d}", artifacts)


if __name__ == "__main__":
    main()
