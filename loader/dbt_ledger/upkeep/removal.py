"""Remove invocations, and everything that only they used."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

from dbt_ledger.common.sql_text import among, json_array, unnested
from dbt_ledger.history.lookup import find_invocation, full_place_name, matching_environments, places_in
from dbt_ledger.history.opening import open_for_reading, open_for_writing
from dbt_ledger.history.stages import settle
from dbt_ledger.store import sql_files
from dbt_ledger.store.erasures import has_text_to_erase
from dbt_ledger.store.files import delete_rows_of, files_of
from dbt_ledger.store.labels import correct_label
from dbt_ledger.store.ledger import Ledger

# Enough to recognise a file, so that loading it again does not bring it back.
_REMEMBERED = ("file_id", "kind", "dbt_invocation_id", "generated_at", "signature", "entry_count", "compiled_count")


class Removal(NamedTuple):
    """What would go. The ledger is not held while the user decides."""

    # Each one's start, id, command and environment, oldest first.
    invocations: list[tuple[Any, ...]]
    # These, unlike derived invocation ids, cannot change meanwhile.
    file_ids: list[int]
    pins_environments: bool
    pruned_before: datetime | None = None


def plan_forgetting(db: str, wait: float, prefixes: Sequence[str]) -> Removal:
    with open_for_reading(db, wait) as ledger:
        return _plan(ledger, [find_invocation(ledger, prefix) for prefix in prefixes], pins_environments=False)


def plan_forgetting_all(db: str, wait: float, *, env: str, project: str | None, place: str | None) -> Removal:
    """Plan to forget a whole environment, or one of its places."""
    with open_for_reading(db, wait) as ledger:
        place = place and full_place_name(ledger, env, project, place)
        place_ids = [found.place_id for found in places_in(ledger, env, project, place)]
        rows = ledger.rows(f"select invocation_id from _ledger.invocations where {among('place_id', place_ids)}")
        return _plan(ledger, [invocation_id for (invocation_id,) in rows], pins_environments=True)


def finish_erasing(db: str, wait: float) -> None:
    """Rewrite the ledger, if a removal was stopped after its commit."""
    with open_for_reading(db, wait) as ledger:
        is_unfinished = has_text_to_erase(ledger)
    if is_unfinished:
        with open_for_writing(db, wait):
            pass  # Closing does it.


def plan_pruning(
    db: str, wait: float, before: datetime, *, env: str | None, project: str | None, finished: bool = False
) -> Removal:
    with open_for_reading(db, wait) as ledger:
        environment_ids = [found.environment_id for found in matching_environments(ledger, env, project, is_exact=True)]
        rows = ledger.rows(
            f"""
            with finished as (select place_id from _ledger.finished_places where $2 and last_seen_at < $1)
            select invocation_id from _ledger.invocations
            where started_at < $1 and {among("environment_id", environment_ids)} and (
                invocation_id not in (
                    from _ledger.current_evidence union all from _ledger.incident_evidence($1::timestamp)
                )
                or (place_id in (from finished) and invocation_id not in (
                    select manifest_invocation_id from _ledger.invocations
                    where place_id not in (from finished) and manifest_invocation_id is not null
                ))
            )
            """,
            [before, finished],
        )
        plan = _plan(ledger, [invocation_id for (invocation_id,) in rows], pins_environments=True)
        return plan._replace(pruned_before=before)


def _plan(ledger: Ledger, invocation_ids: list[str], *, pins_environments: bool) -> Removal:
    rows = ledger.rows(
        f"""
        select started_at, invocation_id, command, environment || ' (' || project || ')' from _ledger.invocations
        where invocation_id in (select {unnested("VARCHAR")}) order by sequence
        """,
        [json_array(invocation_ids)],
    )
    return Removal(rows, files_of(ledger, invocation_ids), pins_environments)


def remove_files(
    ledger: Ledger, file_ids: list[int], *, pin_environments: bool, pruned_before: datetime | None = None
) -> None:
    """Forget the files. The ledger is rewritten, smaller, when it is closed."""

    def remove() -> None:
        before = _environments_by_file(ledger)
        if pruned_before:
            _note_pruning(ledger, file_ids, pruned_before)
        blanked = [
            f"{name} = null" for name in ledger.column_types("files") if name not in (*_REMEMBERED, "is_forgotten")
        ]
        ledger.execute(
            f"""
            update _ledger.files set is_forgotten = true, {", ".join(blanked)}
            where file_id in (select {unnested("INTEGER")})
            """,
            [json_array(file_ids)],
        )
        delete_rows_of(ledger, file_ids)
        ledger.execute("update _ledger.ledger set has_text_to_erase = true")
        settle(ledger, file_ids, reaches_back=True)
        if pin_environments:
            _pin(ledger, before)

    ledger.write(remove)


def _note_pruning(ledger: Ledger, file_ids: list[int], before: datetime) -> None:
    """Record that the environments of these files have no whole history before a time, or before their last run."""
    ledger.execute(
        f"create or replace temp table removed as select {unnested('INTEGER')} as file_id", [json_array(file_ids)]
    )
    ledger.execute(f"set variable pruned_before = timestamp '{before.isoformat()}'")
    ledger.execute(sql_files.script("internal/upkeep/note_pruning"))


def _pin(ledger: Ledger, before: dict[int, str]) -> None:
    """Label the invocations that took their environment's name from one that is now gone."""
    moved = [file_id for file_id, name in _environments_by_file(ledger).items() if name != before[file_id]]
    for name in {before[file_id] for file_id in moved}:
        correct_label(ledger, [file_id for file_id in moved if before[file_id] == name], name)
    if moved:
        settle(ledger, moved, reaches_back=True)


def _environments_by_file(ledger: Ledger) -> dict[int, str]:
    return dict(ledger.rows("select unnest(file_ids), environment from _ledger.invocations"))


def remove(db: str, wait: float, plan: Removal) -> None:
    with open_for_writing(db, wait) as ledger:
        remove_files(ledger, plan.file_ids, pin_environments=plan.pins_environments, pruned_before=plan.pruned_before)
