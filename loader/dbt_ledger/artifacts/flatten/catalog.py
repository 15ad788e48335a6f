"""Flatten catalog.json into rows of `_ledger.catalog_entries` and their columns."""

from typing import Any, NamedTuple

import msgspec
from msgspec import Raw, Struct

from dbt_ledger.artifacts.flatten.placement import Placed
from dbt_ledger.artifacts.flatten.values import count, text_or_none
from dbt_ledger.artifacts.reading.artifact import Artifact
from dbt_ledger.artifacts.reading.json_text import decode, encode, fault, naming_faults
from dbt_ledger.artifacts.rows import ListedColumn, Row
from dbt_ledger.artifacts.secrets.masking import Masker

KNOWN_SECTIONS = ("nodes", "sources")
_ROW_STATS = ("row_count", "num_rows", "rows")
_BYTE_STATS = ("bytes", "num_bytes", "size")
_NULL = Raw(b"null")
_fields = msgspec.json.Decoder(dict[str, Raw]).decode


class _Relation(Struct):
    type: str | None = None
    database: str | None = None
    schema: str | None = None
    name: str | None = None
    owner: str | None = None
    comment: str | None = None


class _Stat(Struct):
    value: Any = None
    include: Any = True


class _Entry(Struct):
    metadata: _Relation | None = None
    stats: dict[str, _Stat] | None = None
    unique_id: Any = None


class _Column(Struct):
    name: str | None = None
    type: str | None = None
    index: float | None = None
    comment: str | None = None


class CatalogEntry(NamedTuple):
    placed: Placed
    row: Row
    columns: Raw  # Left undecoded: they seldom change.


_ENTRY_KEYS = frozenset(_Entry.__struct_fields__ + _Relation.__struct_fields__)
_COLUMN_KEYS = frozenset(_Column.__struct_fields__)


def catalog_entries(artifact: Artifact, masker: Masker) -> list[CatalogEntry]:
    texts = artifact.required_section("nodes", dict[str, Raw]) | (artifact.section("sources", dict[str, Raw]) or {})
    entries = []
    for unique_id, text in texts.items():
        try:
            fields = _fields(text)
            columns = fields.pop("columns", _NULL)
            entries.append(_entry(unique_id, masker.value(decode(msgspec.json.encode(fields))), columns))
        except msgspec.DecodeError as error:
            raise fault(error, unique_id) from error
    return entries


def catalog_columns(entry: CatalogEntry, masker: Masker) -> list[ListedColumn]:
    with naming_faults(f"{entry.placed.unique_id}: columns"):
        given = masker.value(decode(entry.columns)) or {}
        columns = msgspec.convert(given, dict[str, _Column], strict=False)
    return [
        ListedColumn(
            column.name or key,
            column.type or None,
            text_or_none(column.comment),
            extra=_unknown(given[key], _COLUMN_KEYS),
        )
        for key, column in sorted(columns.items(), key=lambda item: item[1].index or 0)
    ]


def _entry(unique_id: str, given: dict[str, Any], columns: Raw) -> CatalogEntry:
    entry = msgspec.convert(given, _Entry)
    relation = entry.metadata or _Relation()
    # A stat that is not included holds a placeholder, such as 0 rows for a view.
    stats = {name: stat.value for name, stat in (entry.stats or {}).items() if stat.include and name != "has_stats"}
    row: Row = {
        "relation_type": relation.type or None,
        "database_name": relation.database or None,
        "schema_name": relation.schema or None,
        "table_name": relation.name or None,
        "table_owner": relation.owner or None,
        "comment": text_or_none(relation.comment),
        "extra": _unknown((given.get("metadata") or {}) | given, _ENTRY_KEYS),
    }
    if stats:
        row["row_count"] = next((count(stats[name]) for name in _ROW_STATS if name in stats), None)
        row["bytes"] = next((count(stats[name]) for name in _BYTE_STATS if name in stats), None)
        row["stats"] = encode(stats)
    return CatalogEntry(Placed(unique_id, relation.database, relation.schema), row, columns)


def _unknown(given: dict[str, Any], known: frozenset[str]) -> str | None:
    return None if known.issuperset(given) else encode({key: value for key, value in given.items() if key not in known})
