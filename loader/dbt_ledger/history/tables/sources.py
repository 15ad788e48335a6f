"""Keep `_ledger.source_states` current."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from datetime import datetime
from typing import Any, NamedTuple

from dbt_ledger.common.sql_text import json_array
from dbt_ledger.history.jobs.place_states import PlaceRow
from dbt_ledger.history.problems.sources import Check, CheckingCommand, Freshness, SourceDefinition, SourceState
from dbt_ledger.history.tables.by_place import insert_by_place, read_by_place
from dbt_ledger.history.thresholds import SAME_RUN
from dbt_ledger.selection.request import as_typed
from dbt_ledger.store import sql_files
from dbt_ledger.store.ledger import Ledger

_OWN_COLUMNS = (
    *("node_id", "definition_id", "has_rule", "is_left_out"),
    *("warn_after_seconds", "error_after_seconds", "lapses_at"),
)
_CHECK_COLUMNS = ("sequence", "last_passed_at", "failure_count", "stale_since")


class _CheckingHistory(NamedTuple):
    running_sequence: int | None
    running_file_id: int | None
    latest_sequence: int = 0
    latest_at: datetime = datetime.min
    # Each has a sequence, a started_at and a file_id.
    commands: list[dict[str, Any]] | None = None


def read_freshness(ledger: Ledger, rows: Collection[PlaceRow], checked_ids: Collection[int]) -> dict[int, Freshness]:
    """Return by place all that is known of its sources. `checked_ids` are the places that have had a check."""
    checks = read_by_place(ledger, "checks", checked_ids, Check, freshness=as_typed("freshness"))
    histories = {row.place_id: _CheckingHistory(row.executed_sequence, row.executed_file_id) for row in rows}
    found = read_by_place(ledger, "checking_history", checked_ids, _CheckingHistory, same_run=SAME_RUN)
    histories.update((place_id, history) for place_id, [history] in found.items())

    file_ids = {row.manifest_file_id for row in rows}
    for history in histories.values():
        file_ids.add(history.running_file_id)
        file_ids.update(command["file_id"] for command in history.commands or ())
    sources_of = _source_definitions(ledger, file_ids - {None})

    freshness = {}
    for row in rows:
        history = histories[row.place_id]
        current = sources_of[row.manifest_file_id]
        freshness[row.place_id] = Freshness(
            current={node_id: definition for node_id, definition in current.items() if definition.is_enabled},
            running=sources_of[history.running_file_id],
            running_sequence=history.running_sequence or 0,
            checks={check.node_id: check for check in checks[row.place_id]},
            commands=[
                CheckingCommand(command["sequence"], command["started_at"], sources_of[command["file_id"]])
                for command in history.commands or ()
            ],
            latest_sequence=history.latest_sequence,
            latest_at=history.latest_at,
        )
    return freshness


def store_source_states(ledger: Ledger, states: Mapping[int, Collection[SourceState]]) -> None:
    rows = {place_id: map(_row, own) for place_id, own in states.items()}
    insert_by_place(ledger, "source_states", (*_OWN_COLUMNS, *_CHECK_COLUMNS), rows)


def _row(state: SourceState) -> list[Any]:
    own = [getattr(state, column) for column in _OWN_COLUMNS]
    return own + [getattr(state.check, column) if state.check else None for column in _CHECK_COLUMNS]


def _source_definitions(ledger: Ledger, file_ids: set[int | None]) -> dict[int | None, dict[int, SourceDefinition]]:
    sources_of: dict[int | None, dict[int, SourceDefinition]] = defaultdict(dict)
    if file_ids:
        sql = sql_files.script("judging/source_definitions")
        for file_id, node_id, *fields in ledger.rows(sql, {"file_ids": json_array(file_ids)}):
            sources_of[file_id][node_id] = SourceDefinition(*fields)
    return sources_of
