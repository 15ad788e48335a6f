"""Rows of `_ledger.list_columns`, which holds declared and catalogued columns alike."""

from dbt_ledger.artifacts.flatten.entry_fields import ColumnConfig, DeclaredColumn, EntryFields
from dbt_ledger.artifacts.flatten.values import merged_tags, text_or_none
from dbt_ledger.artifacts.reading.json_text import encode
from dbt_ledger.artifacts.rows import ListedColumn

_NO_CONFIG = ColumnConfig()


def declared_columns(node: EntryFields) -> list[ListedColumn]:
    return [_declared(key, column) for key, column in (node.columns or {}).items()]


def _declared(key: str, column: DeclaredColumn) -> ListedColumn:
    config = column.config or _NO_CONFIG
    return ListedColumn(
        unquoted(column.name or key),
        column.data_type or None,
        text_or_none(column.description),
        merged_tags(column.tags, config.tags) if column.tags or config.tags else [],
        encode((column.meta or {}) | (config.meta or {})) if column.meta or config.meta else "{}",
    )


def unquoted(name: str) -> str:
    is_quoted = len(name) > 2 and name[0] + name[-1] in ('""', "``", "[]") and name[-1] not in name[1:-1]
    return name[1:-1] if is_quoted else name
