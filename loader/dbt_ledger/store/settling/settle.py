"""Bring all that is derived up to date with a change of the evidence. The result is that of deriving it all anew."""

from collections.abc import Collection
from datetime import datetime, time

from dbt_ledger.common.sql_text import json_array, unnested
from dbt_ledger.store import sql_files
from dbt_ledger.store.ledger import Ledger
from dbt_ledger.store.settling.batches import in_batches
from dbt_ledger.store.settling.commands import settle_commands
from dbt_ledger.store.settling.declarations import settle_declarations
from dbt_ledger.store.settling.invocations import Revision, settle_invocations
from dbt_ledger.store.settling.place_states import settle_places
from dbt_ledger.store.settling.renames import follow_renames
from dbt_ledger.store.settling.rhythms import settle_rhythms
from dbt_ledger.store.settling.stored import Stored, settle_requests
from dbt_ledger.store.settling.timeline import InvocationRow, first_sequence_at


def settle(ledger: Ledger, file_ids: Collection[int], *, reaches_back: bool = False) -> None:
    """Call it in the transaction that added these files, or found or labelled them again.

    `reaches_back` is for a removal or a correction, which may affect all the past of their projects.
    """
    _begin(ledger)
    for batch in [file_ids] if reaches_back else in_batches(ledger, file_ids):
        stored = Stored(ledger)
        _refresh(stored, revision := settle_invocations(stored, batch, reaches_back=reaches_back))
        follow_renames(ledger, revision)


def settle_everything(ledger: Ledger, subjects: Collection[str] | None = None) -> None:
    """Fill derived tables that were made anew. `subjects` names the only refresh scripts that need to run.

    If the history takes several batches, all the tables must be empty.
    """
    _begin(ledger)
    if len(batches := in_batches(ledger)) == 1:
        stored = Stored(ledger)
        former = settle_invocations(stored, batches[0], reaches_back=True).former
        _refresh(stored, revision := Revision(former, stored.rows("true")), subjects)
        follow_renames(ledger, revision)
        return
    for file_ids in batches:
        stored = Stored(ledger)
        _refresh(stored, settle_invocations(stored, file_ids, reaches_back=False), subjects)


def _begin(ledger: Ledger) -> None:
    settle_declarations(ledger)
    settle_requests(ledger)


def _refresh(stored: Stored, revision: Revision, subjects: Collection[str] | None = None) -> None:
    ledger = stored.ledger
    # By place, its earliest change.
    changes = {row.place_id: row for row in sorted(revision.former + revision.present, key=lambda row: -row.sequence)}
    if not changes:
        return
    _state_scope(ledger, revision, changes.values())
    _run(ledger, sql_files.refresh_scripts(subjects, after_jobs=False))
    settle_commands(stored, {place_id: row.sequence for place_id, row in changes.items()})
    settle_rhythms(ledger, changes.keys())
    settle_places(ledger, {row.project for row in changes.values()})
    _run(ledger, sql_files.refresh_scripts(subjects, after_jobs=True))


def _state_scope(ledger: Ledger, revision: Revision, changes: Collection[InvocationRow]) -> None:
    """Make the temporary tables that tell the refresh scripts where to look."""
    days = [datetime.combine(row.started_at, time()) for row in changes]
    ledger.execute(
        f"""
        create or replace temp table touched as
        select
            {unnested("BIGINT")} as place_id, {unnested("BIGINT")} as environment_id, {unnested("BIGINT")} as since,
            {unnested("BIGINT")} as day_start, {unnested("DATE")} as day
        """,
        [
            json_array(row.place_id for row in changes),
            json_array(row.environment_id for row in changes),
            json_array(row.sequence for row in changes),
            json_array(map(first_sequence_at, days)),
            json_array(day.date() for day in days),
        ],
    )
    ledger.execute(
        f"create or replace temp table revised_files as select {unnested('INTEGER')} as file_id",
        [json_array(file_id for row in revision.former for file_id in row.file_ids)],
    )
    ledger.execute(sql_files.script("internal/settling/scope"))


def _run(ledger: Ledger, scripts: list[str]) -> None:
    for script in scripts:
        for condition, statements in sql_files.steps(script):
            if condition is None or ledger.value(f"select exists (from {condition})"):
                ledger.execute(statements)
