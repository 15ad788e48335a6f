"""Derive everything that depends on more than one file. It runs after every change, so load order never matters."""

from collections import defaultdict

import msgspec

from dbt_ledger.common.sql_text import json_array, unnested
from dbt_ledger.store import sql_files
from dbt_ledger.store.ledger import Ledger
from dbt_ledger.store.settling.evidence import Label, StoredFile
from dbt_ledger.store.settling.places import Placement, Places
from dbt_ledger.store.settling.timeline import InvocationRow, derive_timeline


def settle(ledger: Ledger) -> None:
    """Bring the derived tables up to date. Call it in the transaction that changed the evidence."""
    remembered = {(first, second): is_same for first, second, is_same in ledger.rows("from _ledger.placement_matches")}
    places = _places(ledger, remembered)
    labels = [Label(*row) for row in ledger.rows(f"select {', '.join(Label._fields)} from _ledger.labels")]
    _write_changes(ledger, derive_timeline(_stored_files(ledger), labels, places))
    ledger.insert(
        "placement_matches",
        [
            {"first_placement_id": first, "second_placement_id": second, "is_same": is_same}
            for (first, second), is_same in places.matches.items()
            if (first, second) not in remembered
        ],
    )
    for script in sql_files.refresh_scripts():
        ledger.execute(script)


def _stored_files(ledger: Ledger) -> list[StoredFile]:
    folders = defaultdict(list)
    for file_id, folder_id in ledger.rows("select distinct file_id, folder_id from _ledger.sightings"):
        folders[file_id].append(folder_id)
    rows = ledger.rows(f"select {', '.join(StoredFile._fields[:-1])} from _ledger.files where not is_forgotten")
    return [StoredFile._make((*row, folders[row[0]])) for row in rows]


def _places(ledger: Ledger, remembered: dict[tuple[int, int], bool | None]) -> Places:
    def read_ids_by_place(placement_id: int) -> dict[str, list[str]]:
        text = ledger.value("select ids_by_place from _ledger.placements where placement_id = ?", [placement_id])
        return msgspec.json.decode(text, type=dict[str, list[str]])

    rows = ledger.rows("select placement_id, home, places from _ledger.placements")
    placements = {placement_id: Placement.from_stored(home, places) for placement_id, home, places in rows}
    return Places(placements, remembered, read_ids_by_place)


def _write_changes(ledger: Ledger, derived: list[InvocationRow]) -> None:
    stored = {row[0]: row for row in ledger.rows(f"select {', '.join(InvocationRow._fields)} from _ledger.invocations")}
    unchanged = {row.invocation_id for row in derived if stored.get(row.invocation_id) == row}
    if stale := stored.keys() - unchanged:
        ledger.execute(
            f"delete from _ledger.invocations where invocation_id in (select {unnested('VARCHAR')})",
            [json_array(stale)],
        )
    ledger.insert("invocations", [row._asdict() for row in derived if row.invocation_id not in unchanged])
