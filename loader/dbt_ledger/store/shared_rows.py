"""Store each definition, text and list once, however many files hold it. Callers make rows only for unseen keys."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeVar

from dbt_ledger.artifacts.rows import LIST_FIELDS, ListedColumn, Row, list_rows, split_id
from dbt_ledger.common.json_output import to_json
from dbt_ledger.store.ledger import Ledger

# Manifests that differ in a few entries, as an orchestrator's one-model runs do, share their other pages.
PAGE_SIZE = 128
_BATCH_SIZE = 2048

T = TypeVar("T")


def store_once(ledger: Ledger, table: str, items: Mapping[str, T], to_rows: Callable[[T], Row]) -> Mapping[str, int]:
    """Store a row for each item whose key the table lacks. Return the id of every key."""
    ids, new_keys = ledger.intern(table, items)
    id_column, key_column, *_ = ledger.column_types(table)
    for keys in _batches(new_keys):
        ledger.insert(table, [to_rows(items[key]) | {id_column: ids[key], key_column: key} for key in keys])
    return ids


def intern_nodes(ledger: Ledger, unique_ids: Iterable[str]) -> Mapping[str, int]:
    def parts(unique_id: str) -> Row:
        return dict(zip(("resource_type", "package_name", "name"), split_id(unique_id), strict=True))

    return store_once(ledger, "node_ids", {unique_id: unique_id for unique_id in unique_ids}, parts)


def store_column_lists(
    ledger: Ledger, lists: Mapping[str, T], to_rows: Callable[[T], list[ListedColumn]]
) -> Mapping[str, int]:
    ids, new_digests = ledger.intern("column_lists", lists)
    for digests in _batches(new_digests):
        ledger.insert("column_lists", [{"column_list_id": ids[digest], "digest": digest} for digest in digests])
        rows = (row for digest in digests for row in list_rows(ids[digest], to_rows(lists[digest])))
        ledger.insert_tuples("list_columns", LIST_FIELDS, rows)
    return ids


def store_definitions(
    ledger: Ledger, entries: Mapping[str, T], to_rows: Callable[[T], tuple[Row, list[ListedColumn]]]
) -> Mapping[str, int]:
    """Store each unseen entry with its columns and the ids of the nodes that it names. Return every digest's id."""
    ids, new_digests = ledger.intern("definitions", entries)
    for digests in _batches(new_digests):
        rows, column_lists = [], {}
        for digest in digests:
            row, columns = to_rows(entries[digest])
            row["definition_id"], row["digest"], row["column_list_id"] = ids[digest], digest, ""
            if columns:
                row["column_list_id"] = ledger.digest(to_json(list(map(tuple, columns))))
                column_lists[row["column_list_id"]] = columns
            rows.append(row)
        list_ids = store_column_lists(ledger, column_lists, lambda columns: columns)
        named = (
            name for row in rows for name in (row["unique_id"], row["tested_unique_id"], *row["parent_unique_ids"])
        )
        node_ids = intern_nodes(ledger, filter(None, named))
        for row in rows:
            row["column_list_id"] = list_ids.get(row["column_list_id"])
            row["node_id"] = node_ids[row["unique_id"]]
            row["tested_node_id"] = node_ids.get(row["tested_unique_id"])
            row["parent_node_ids"] = [node_ids[parent] for parent in row["parent_unique_ids"]]
        ledger.insert_tuples("definitions", list(rows[0]), [tuple(row.values()) for row in rows])
    return ids


def masked_definitions(ledger: Ledger) -> set[int]:
    return {row[0] for row in ledger.rows("select definition_id from _ledger.definitions where is_masked")}


def store_pages(ledger: Ledger, file_id: int, links: Sequence[tuple[int, int, int | None, int | None]]) -> None:
    pages = _batches(links, PAGE_SIZE)
    digests = [ledger.digest(to_json(page)) for page in pages]
    by_digest = dict(zip(digests, pages, strict=True))
    ids, new_digests = ledger.intern("pages", by_digest)
    ledger.insert("pages", [{"page_id": ids[digest], "digest": digest} for digest in new_digests])
    rows = [(ids[digest], line, *link) for digest in new_digests for line, link in enumerate(by_digest[digest])]
    ledger.insert_tuples(
        "page_entries", ("page_id", "line", "node_id", "definition_id", "code_id", "macro_list_id"), rows
    )
    ledger.insert(
        "manifest_pages",
        [{"file_id": file_id, "page_number": number, "page_id": ids[digest]} for number, digest in enumerate(digests)],
    )


def _batches(items: Sequence[T], size: int = _BATCH_SIZE) -> list[Sequence[T]]:
    return [items[start : start + size] for start in range(0, len(items), size)]
