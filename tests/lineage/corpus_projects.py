"""Read a folder of dbt artifacts as input for the tracer, with no ledger between."""

import gzip
import json

from dbt_ledger.artifacts.flatten.columns import unquoted
from dbt_ledger.lineage.project import TraceInput


def read_json(folder, name):
    for path, read in ((folder / name, bytes), (folder / f"{name}.gz", gzip.decompress)):
        if path.exists():
            return json.loads(read(path.read_bytes()))
    return {}


def as_nodes(manifest, catalog):
    entries = catalog.get("nodes", {}) | catalog.get("sources", {})
    nodes = []
    for unique_id, node in (manifest.get("nodes", {}) | manifest.get("sources", {})).items():
        if node["resource_type"] not in ("model", "snapshot", "seed", "source"):
            continue
        columns = sorted(entries.get(unique_id, {}).get("columns", {}).values(), key=lambda column: column["index"])
        nodes.append(
            TraceInput(
                unique_id=unique_id,
                relation_name=node.get("relation_name"),
                alias=node.get("alias") or node["name"],
                schema_name=node["schema"],
                parent_ids=node.get("depends_on", {}).get("nodes", []),
                language=node.get("language", "sql") if node["resource_type"] in ("model", "snapshot") else None,
                compiled_code=node.get("compiled_code") or node.get("compiled_sql"),
                materialized=node["config"].get("materialized"),
                has_contract=bool((node["config"].get("contract") or {}).get("enforced")),
                catalog_columns=[column["name"] for column in columns],
                declared_columns=[unquoted(name) for name in node.get("columns", {})],
            )
        )
    return nodes
