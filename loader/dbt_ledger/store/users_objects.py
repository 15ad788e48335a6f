"""Users keep tables, views and macros of their own in the ledger. An upgrade drops ours and loses none of theirs."""

import logging
import re
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from dbt_ledger.common.errors import UnusableLedgerError
from dbt_ledger.common.sql_text import quoted_text
from dbt_ledger.store.ledger import Ledger

_OBJECTS = """
    select lower(schema_name || '.' || name), kind from (
        select database_name, schema_name, table_name as name, 'table' as kind from duckdb_tables()
        union all
        select database_name, schema_name, view_name, 'view' from duckdb_views() where not internal
        union all
        select database_name, schema_name, function_name, if(function_type = 'macro', 'function', 'macro')
        from duckdb_functions() where not internal
    )
    where database_name = current_database()
"""


def drop_ours(ledger: Ledger, kept: set[str]) -> None:
    installed = ledger.rows("select name, kind from _ledger.installed order by position desc")
    present = set(ledger.rows(_OBJECTS)) if installed else set()
    for name, kind in installed:
        if (name, kind) in present and name not in kept:
            _drop(ledger, name, kind)


def move_aside(ledger: Ledger, names: set[str]) -> None:
    """Rename whatever has one of the names that we are about to take, and say so."""
    present = set(ledger.rows(_OBJECTS))
    taken = {name for name, _ in present}
    for name, kind in sorted(found for found in present if found[0] in names):
        new = next(free for number in count(1) if (free := f"{name}_yours{number if number > 1 else ''}") not in taken)
        try:
            (_rename_relation if kind in ("table", "view") else _rename_macro)(ledger, name, kind, new)
        except duckdb.Error as error:
            raise UnusableLedgerError(
                f"This release needs the name of your {kind} {name} in {ledger.name}, and cannot rename it: "
                f"{str(error).splitlines()[0]} Give it another name."
            ) from error
        logging.getLogger("dbt_ledger").warning(
            f"This release needs the name {name}, so your {kind} is now {new}. Change what reads it."
        )


def _drop(ledger: Ledger, name: str, kind: str) -> None:
    ledger.execute(f"drop {'macro table' if kind == 'macro' else kind} {name}")


def _rename_relation(ledger: Ledger, name: str, kind: str, new: str) -> None:
    # DuckDB renames no table that has an index.
    indexes = ledger.rows(
        """
        select schema_name || '."' || replace(index_name, '"', '""') || '"', sql from duckdb_indexes()
        where database_name = current_database() and lower(schema_name || '.' || table_name) = ?
        """,
        [name],
    )
    for index, _ in indexes:
        ledger.execute(f"drop index {index}")
    ledger.execute(f"alter {kind} {name} rename to {new.partition('.')[2]}")
    for _, sql in indexes:
        ledger.execute(re.sub(r" ON \S+?(?= USING |\()", f" ON {new}", sql, count=1))


def _rename_macro(ledger: Ledger, name: str, kind: str, new: str) -> None:
    with TemporaryDirectory() as folder:  # Only an export shows a macro's defaults.
        database = ledger.value("select current_database()")
        ledger.execute(f"export database {database} to {quoted_text(folder)} (format parquet)")
        statements = duckdb.extract_statements(Path(folder, "schema.sql").read_text(encoding="utf-8"))
    start = re.compile(rf'\s*CREATE MACRO (?:\S+\.)?"?{name.partition(".")[2]}"? ?\(', re.IGNORECASE)
    sql = next(statement.query for statement in statements if start.match(statement.query))
    ledger.execute(start.sub(f"create macro {new}(", sql, count=1))
    _drop(ledger, name, kind)
