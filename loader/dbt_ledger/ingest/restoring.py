"""Put back the names that format 1 masked by mistake, from an original file that is loaded again."""

from collections.abc import Callable, Iterator
from contextlib import closing
from functools import cache, cached_property
from typing import Any

import msgspec

from dbt_ledger.artifacts.reading.artifact import Artifact
from dbt_ledger.artifacts.secrets.masking import MASK, Masker
from dbt_ledger.artifacts.secrets.names import names_in
from dbt_ledger.artifacts.secrets.recognising import MIN_LENGTH, is_secret_name
from dbt_ledger.common.json_output import to_json
from dbt_ledger.common.sql_text import quoted_name
from dbt_ledger.ingest.file_loader import FileLoader
from dbt_ledger.store.ledger import Ledger, connect
from dbt_ledger.store.schema import create_tables
from dbt_ledger.store.stored_secrets import TextColumn, stored_as_names, text_columns, update_values

_ENTRIES = "(from _ledger.manifest_pages inner join _ledger.page_entries using (page_id) where file_id = $file)"
_BY_NODE = """
    select stored.rowid, unique_id from _ledger.{} as stored inner join _ledger.node_ids using (node_id)
    where file_id = $file
"""
# By table: the id of each row that a file uses, with a key that is the same in any ledger with the same digest key.
_ROWS = {
    "files": "select rowid, '' from _ledger.files where file_id = $file",
    "placements": """
        select rowid, '' from _ledger.placements
        where placement_id in (select placement_id from _ledger.files where file_id = $file)
    """,
    **{table: _BY_NODE.format(table) for table in ("results", "catalog_entries", "freshness_results")},
    "definitions": f"""
        select rowid, digest::varchar from _ledger.definitions
        where definition_id in (select definition_id from {_ENTRIES})
    """,
    "compiled_code": f"""
        select rowid, digest::varchar from _ledger.compiled_code
        where code_id in (select code_id from {_ENTRIES})
            or code_id in (select code_id from _ledger.results where file_id = $file)
    """,
    "list_columns": f"""
        select stored.rowid, owner || column_index from _ledger.list_columns as stored inner join (
            select column_list_id, digest::varchar as owner from _ledger.definitions
            where definition_id in (select definition_id from {_ENTRIES})
            union all
            select column_list_id, unique_id from _ledger.catalog_entries inner join _ledger.node_ids using (node_id)
            where file_id = $file
        ) using (column_list_id)
    """,
}


class Restorer:
    """Only a name comes back, so what was masked as a secret or redacted stays masked."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self.count = 0

    @cached_property
    def _suspects(self) -> set[int]:
        return {row[0] for row in self._ledger.rows("select file_id from _ledger.files where may_be_spoiled")}

    def is_due(self, file_id: int) -> bool:
        return file_id in self._suspects

    def restore(self, file_id: int, artifact: Artifact) -> None:
        self._suspects.remove(file_id)
        self._ledger.execute("update _ledger.files set may_be_spoiled = null where file_id = ?", [file_id])
        columns = [column for column in text_columns(self._ledger, in_identifiers=False) if column.table in _ROWS]
        masked = {table: _masked_rows(self._ledger, table, columns, file_id) for table in _ROWS}
        if not (columns := [c for c in columns if any(MASK in str(row[c.name]) for row in masked[c.table])]):
            return
        with closing(connect()) as connection:
            scratch = Ledger(connection, "memory")
            scratch.digest = self._ledger.digest
            create_tables(scratch)
            own_id = FileLoader(scratch, Masker(), ()).store(artifact).file_id
            tokens = _token_facts(scratch)

            @cache
            def is_ordinary(text: str) -> bool:
                return text in tokens or bool(names_in(artifact, [text]) or stored_as_names(self._ledger, [text]))

            for column in columns:
                originals = {row["row_key"]: row for row in _rows(scratch, column.table, [column], own_id)}
                # Read again for each column, since updating a list gives its row another id.
                rows = _masked_rows(self._ledger, column.table, [column], file_id)
                pairs = ((row, originals[row["row_key"]]) for row in rows if row["row_key"] in originals)
                self._mend(column, pairs, is_ordinary)
        self._ledger.execute(
            f"update _ledger.definitions set is_masked = false where is_masked and not contains(definition, '{MASK}')"
        )

    def _mend(self, column: TextColumn, pairs: Iterator[tuple[Any, Any]], is_ordinary: Callable[[str], bool]) -> None:
        changes = {}
        for row, original in pairs:
            stored, clear = row[column.name], original[column.name]
            if column.type == "JSON":
                stored, clear = msgspec.json.decode(stored), msgspec.json.decode(clear or "null")
            if (restored := _restored(stored, clear, is_ordinary)) != stored:
                changes[row["row_id"]] = to_json(restored).decode() if column.type == "JSON" else restored
        if changes:
            update_values(self._ledger, column, changes)
            self.count += len(changes)


def _rows(ledger: Ledger, table: str, columns: list[TextColumn], file_id: int, where: str = "true") -> list[Any]:
    names = ", ".join(f"stored.{quoted_name(column.name)}" for column in columns if column.table == table)
    return ledger.records(
        f"""
        select row_id, row_key, {names} from _ledger.{table} as stored
        inner join ({_ROWS[table]}) as used(row_id, row_key) on row_id = stored.rowid
        where {where}
        """,
        {"file": file_id},
    )


def _masked_rows(ledger: Ledger, table: str, columns: list[TextColumn], file_id: int) -> list[Any]:
    tests = (f"contains(stored.{quoted_name(c.name)}::varchar, '{MASK}')" for c in columns if c.table == table)
    return _rows(ledger, table, columns, file_id, " or ".join(tests))


def _token_facts(scratch: Ledger) -> set[str]:
    """Return the values of meta keys such as `token_address`, which format 1 took for secrets."""
    metas = scratch.rows("select meta from _ledger.definitions where contains(lower(meta), 'token')")
    return {
        str(value)
        for (meta,) in metas
        for key, value in msgspec.json.decode(meta).items()
        if key.lower().startswith("token") and not is_secret_name(key)
    }


def _restored(stored: Any, clear: Any, is_ordinary: Callable[[str], bool]) -> Any:
    """Return a stored value in which each mask that hides something ordinary has given way to it."""
    if isinstance(stored, str) and isinstance(clear, str | int):
        text = _restored_text(stored, str(clear), is_ordinary)
        return clear if text == str(clear) else text
    if isinstance(stored, list) and isinstance(clear, list) and len(stored) == len(clear):
        return [_restored(*pair, is_ordinary) for pair in zip(stored, clear, strict=True)]
    if isinstance(stored, dict) and isinstance(clear, dict) and len(stored) == len(clear):
        return dict(
            _restored(list(a), list(b), is_ordinary) for a, b in zip(stored.items(), clear.items(), strict=True)
        )
    return stored


def _restored_text(stored: str, clear: str, is_ordinary: Callable[[str], bool]) -> str:
    first, *pieces = stored.split(MASK)
    if not (pieces and clear.startswith(first)):
        return stored
    restored, position = [first], len(first)
    for number, piece in enumerate(pieces, start=1):
        shortest = len(MASK) if clear.startswith(MASK, position) else MIN_LENGTH
        end = len(clear) - len(piece) if number == len(pieces) else clear.find(piece, position + shortest)
        if end < position + shortest or not clear.startswith(piece, end):
            return stored
        restored += [hidden if is_ordinary(hidden := clear[position:end]) else MASK, piece]
        position = end + len(piece)
    return "".join(restored)
