"""Copy the whole database to a new file, with the user's own objects and without its free space."""

from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import duckdb

from dbt_ledger.common.errors import LedgerError
from dbt_ledger.common.sql_text import quoted_name, quoted_text
from dbt_ledger.store.ledger import Ledger

# DuckDB 2's own default cannot be opened by the 1.x inside BI drivers.
NEW_FILE_OPTIONS = "storage_version 'v1.4.0'"

_Table = tuple[str, str]


def copy_to_file(ledger: Ledger, path: Path) -> None:
    ledger.execute(f"attach {quoted_text(str(path))} as fresh (type duckdb, {NEW_FILE_OPTIONS})")
    keys = ledger.rows("""
        select schema_name, table_name, referenced_table, constraint_column_names, referenced_column_names
        from duckdb_constraints() where database_name = 'ledger' and constraint_type = 'FOREIGN KEY'
    """)
    if keys:  # DuckDB's own copy does not put referenced rows first.
        ledger.execute("copy from database ledger to fresh (schema)")
        _copy_rows(ledger, keys)
    else:
        ledger.execute("copy from database ledger to fresh")
    ledger.execute("update fresh._ledger.ledger set has_text_to_erase = false; checkpoint fresh; detach fresh")


def _copy_rows(ledger: Ledger, keys: list[tuple[str, str, str, list[str], list[str]]]) -> None:
    tables = {
        (schema, name.lower()): (name, sql)
        for schema, name, sql in ledger.rows(
            "select schema_name, table_name, sql from duckdb_tables() where database_name = 'ledger'"
        )
    }
    parents: dict[_Table, set[_Table]] = {table: set() for table in tables}
    own_keys = defaultdict(list)
    for schema, name, parent, columns, referenced in keys:
        if name.lower() == parent.lower():
            own_keys[schema, name.lower()].append(list(zip(columns, referenced, strict=True)))
        else:
            parents[schema, name.lower()].add((schema, parent.lower()))
    for table in TopologicalSorter(parents).static_order():
        try:
            _copy_table(ledger, table[0], *tables[table], own_keys[table])
        except (duckdb.BinderException, duckdb.ConstraintException, duckdb.ConversionException) as error:
            cause = str(error).splitlines()[0]
            raise LedgerError(f"Your table {'.'.join(table)} in {ledger.name} cannot be copied: {cause}") from error


def _copy_table(ledger: Ledger, schema: str, name: str, sql: str, own_keys: list[list[tuple[str, str]]]) -> None:
    table = f"{quoted_name(schema)}.{quoted_name(name)}"
    names = [row[0] for row in ledger.rows(f"describe ledger.{table}")]
    if "GENERATED ALWAYS" in sql:
        names = [column for column in names if _takes_values(ledger, table, column)]
    columns = ", ".join(map(quoted_name, names))
    insert = f"insert into fresh.{table} ({columns}) select {columns} from ledger.{table}"
    if not own_keys:
        ledger.execute(insert)
        return
    # A row may refer only to one that an earlier statement inserted, so they go in level by level.
    is_ready = " and ".join(_has_parent(table, key) for key in own_keys)
    ledger.execute("create or replace temp table copied (row_id bigint)")
    while ready := ledger.value(
        f"select list(rowid) from ledger.{table} as child where rowid not in (from copied) and {is_ready}"
    ):
        ledger.execute(f"{insert} where rowid in (select unnest({ready})); insert into copied select unnest({ready})")
    ledger.execute(f"{insert} where rowid not in (from copied)")  # DuckDB refuses any, so none is lost in silence.


def _has_parent(table: str, key: list[tuple[str, str]]) -> str:
    is_null = " or ".join(f"child.{quoted_name(column)} is null" for column, _ in key)
    match = " and ".join(f"parent.{quoted_name(other)} = child.{quoted_name(column)}" for column, other in key)
    return f"({is_null} or exists (from fresh.{table} as parent where {match}))"


def _takes_values(ledger: Ledger, table: str, column: str) -> bool:
    """Tell a stored column from a generated one, which DuckDB's catalog does not."""
    try:
        ledger.execute(f"insert into fresh.{table} ({quoted_name(column)}) select null where false")
    except duckdb.BinderException:
        return False
    return True
