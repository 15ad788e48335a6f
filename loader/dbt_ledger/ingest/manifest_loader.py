"""Flatten the entries of a manifest that the ledger has not seen, and hand their rows to the store."""

from collections.abc import Callable

import msgspec
from msgspec import Raw

from dbt_ledger.artifacts.flatten.definitions import flatten_definition, masker_for
from dbt_ledger.artifacts.flatten.manifest import Entry, macros_in
from dbt_ledger.artifacts.rows import ListedColumn, Row
from dbt_ledger.artifacts.secrets.masking import Masker
from dbt_ledger.store.ledger import Ledger
from dbt_ledger.store.shared_rows import intern_nodes, masked_definitions, store_definitions, store_once, store_pages


def store_entries(ledger: Ledger, file_id: int, entries: list[Entry], masker: Masker) -> dict[str, int]:
    """Link the file to its entries, and return the definition id of each one in use."""
    node_ids = intern_nodes(ledger, (entry.unique_id for entry in entries))
    maskers: dict[str, Masker] = {}

    def flatten(entry: Entry) -> tuple[Row, list[ListedColumn]]:
        row, columns, maskers[entry.digest] = flatten_definition(entry, masker, ledger.digest)
        return row, columns

    definition_ids = store_definitions(ledger, {entry.digest: entry for entry in entries}, flatten)
    code_ids = store_code(
        ledger,
        [entry.compiled_code for entry in entries],
        lambda position: maskers.get(entries[position].digest) or masker_for(entries[position], masker),
    )
    macro_list_ids = _store_macro_lists(ledger, entries)
    links = [
        (node_ids[entry.unique_id], definition_ids[entry.digest], code_id, macro_list_ids.get(entry.macros))
        for entry, code_id in zip(entries, code_ids, strict=True)
    ]
    store_pages(ledger, file_id, links)
    return {entry.unique_id: definition_ids[entry.digest] for entry in entries if entry.section != "disabled"}


def own_secrets(ledger: Ledger, entries: list[Entry], definition_ids: dict[str, int]) -> dict[str, frozenset[str]]:
    """Return the secrets that definitions name themselves, by unique id."""
    masked = masked_definitions(ledger)
    return {
        entry.unique_id: secrets
        for entry in (entries if masked else ())
        if definition_ids.get(entry.unique_id) in masked
        if (secrets := masker_for(entry, Masker()).secrets)
    }


def store_code(ledger: Ledger, texts: list[Raw | None], masker_at: Callable[[int], Masker]) -> list[int | None]:
    """Return the id of each compiled text."""
    digests = [ledger.digest(text) if text else "" for text in texts]

    def flatten(position: int) -> Row:
        return {"code": masker_at(position).text(msgspec.json.decode(texts[position] or b"", type=str))}

    ids = store_once(ledger, "compiled_code", {digest: i for i, digest in enumerate(digests) if digest}, flatten)
    return [ids.get(digest) for digest in digests]


def _store_macro_lists(ledger: Ledger, entries: list[Entry]) -> dict[bytes | None, int]:
    digests = {text: ledger.digest(text) for text in dict.fromkeys(entry.macros for entry in entries) if text}
    ids = store_once(
        ledger,
        "macro_lists",
        {digest: text for text, digest in digests.items()},
        lambda text: {"macro_unique_ids": macros_in(text)},
    )
    return {text: ids[digest] for text, digest in digests.items()}
