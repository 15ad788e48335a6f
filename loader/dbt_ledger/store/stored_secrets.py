"""Mask secrets in text that is already stored."""

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

import msgspec

from dbt_ledger.artifacts.secrets.masking import IDENTIFIERS, Masker, in_json, spellings
from dbt_ledger.common.json_output import to_json
from dbt_ledger.common.sql_text import json_array, quoted_name, unnested
from dbt_ledger.store.ledger import Ledger

_IDENTIFIER_COLUMNS = IDENTIFIERS | {
    *("dbt_invocation_id", "invocation_id", "manifest_invocation_id", "project", "project_name", "packages"),
    *("file_path", "tested_unique_id", "parent_unique_ids", "macro_unique_ids", "adapter_type", "metadata"),
    *(
        "fqn",
        "job_run_id",
        "environment",
        "target",
        "platform_environment",
        "batch_results",
        "other_timings",
        "ids_by_place",
    ),
}
# These hold only our own words.
_OUR_TABLES = ("ledger", "installed", "column_comments")
_OUR_COLUMNS = frozenset(
    {
        "kind",
        "section",
        "status",
        "signature",
        "places",
        "test_type",
        "command",
        "environment_source",
        "outcome",
        "role",
        "ending",
        "state",
    }
)


class TextColumn(NamedTuple):
    table: str
    name: str
    type: str


def count_stored(ledger: Ledger, secret: str) -> dict[TextColumn, int]:
    """Count the values of each column that hold the secret."""
    counts = {column: len(_holding(ledger, column, [secret])) for column in _text_columns(ledger, in_identifiers=True)}
    return {column: count for column, count in counts.items() if count}


def mask_stored(ledger: Ledger, secrets: Collection[str], *, in_identifiers: bool = False) -> None:
    """Call within a transaction. The old text leaves the file's bytes when the ledger is closed."""
    for column in _text_columns(ledger, in_identifiers=in_identifiers):
        _mask_column(ledger, column, secrets, spare_identifiers=not in_identifiers)


def swap_masked_variables(ledger: Ledger, names: list[str]) -> list[str] | None:
    """Record the secret variables under which all stored text is masked. Return those recorded before."""
    before: list[str] | None = ledger.value("select masked_variables from _ledger.ledger")
    if before != names:
        ledger.execute(
            """update _ledger.ledger set masked_variables = from_json(?, '["varchar"]')""", [json_array(names)]
        )
    return before


def mask_results(ledger: Ledger, secrets: Collection[str], node_ids: Iterable[int]) -> None:
    """Mask what some nodes' definitions name as secret, in their results alone."""
    of_nodes = f"node_id in ({', '.join(map(str, node_ids))})"
    rows = {
        "results": of_nodes,
        "standing_results": of_nodes,
        "compiled_code": f"code_id in (select code_id from _ledger.results where {of_nodes})",
    }
    for column in _text_columns(ledger, in_identifiers=False):
        if column.table in rows:
            _mask_column(ledger, column, secrets, rows=rows[column.table])


def _mask_column(
    ledger: Ledger, column: TextColumn, secrets: Collection[str], *, rows: str = "true", spare_identifiers: bool = True
) -> None:
    masker, changes = Masker(secrets), {}
    mask = masker.definition if column.name == "definition" and spare_identifiers else masker.value
    for row_id, value in _holding(ledger, column, secrets, rows):
        masked = to_json(mask(msgspec.json.decode(value))).decode() if column.type == "JSON" else mask(value)
        if masked != value:
            changes[row_id] = masked
    if changes:
        _update(ledger, column, changes)


def _text_columns(ledger: Ledger, *, in_identifiers: bool) -> list[TextColumn]:
    rows = ledger.rows("""
        select table_name, column_name, data_type
        from duckdb_columns()
        semi join duckdb_tables() using (database_name, schema_name, table_name)
        where database_name = current_database() and schema_name = '_ledger'
            and data_type in ('VARCHAR', 'JSON', 'VARCHAR[]')
    """)
    spared = _OUR_COLUMNS if in_identifiers else _OUR_COLUMNS | _IDENTIFIER_COLUMNS
    return [
        column
        for column in map(TextColumn._make, rows)
        if column.table not in _OUR_TABLES and column.name not in spared
    ]


def _holding(ledger: Ledger, column: TextColumn, secrets: Collection[str], rows: str = "true") -> list[tuple[Any, ...]]:
    name = quoted_name(column.name)
    text = f"array_to_string({name}, ' ')" if column.type == "VARCHAR[]" else name
    needles = [in_json(form) if column.type == "JSON" else form for secret in secrets for form in spellings(secret)]
    condition = " or ".join([f"contains({text}, ?)"] * len(needles))
    return ledger.rows(f"select rowid, {name} from _ledger.{column.table} where {rows} and ({condition})", needles)


def _update(ledger: Ledger, column: TextColumn, changes: dict[int, Any]) -> None:
    also = ", is_masked = true" if column.name == "definition" else ""
    masked = ledger.storable("changes.masked", column.type)
    ledger.execute(
        f"""
        update _ledger.{column.table} as stored set {quoted_name(column.name)} = {masked}{also}
        from (select {unnested("BIGINT")} as changed_row, {unnested(column.type)} as masked) as changes
        where stored.rowid = changes.changed_row
        """,
        [json_array(changes), json_array(changes.values())],
    )
    ledger.execute("update _ledger.ledger set has_text_to_erase = true")
