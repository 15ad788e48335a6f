"""Bring all that is derived up to date with a change of the evidence. The result is that of deriving it all anew.

1. Identify: put the files together into invocations, each with its project, environment and place.
2. Follow: add the new results to what stands, then work out job runs, rhythms and the states of places.
3. Judge: turn the state of each changed place into incidents, and the work that is due.

The reader's clock comes last, in `_ledger.problems_found_at`. `versions.py` has each stage's version and tables.
"""

from collections.abc import Callable, Collection, Iterable

from dbt_ledger.common.sql_text import among
from dbt_ledger.history.incremental.batches import in_batches
from dbt_ledger.history.incremental.identifying import Revision, settle_invocations
from dbt_ledger.history.incremental.rejudging import PlaceChange, changed_places, every_place
from dbt_ledger.history.incremental.scope import state_scope
from dbt_ledger.history.jobs.place_states import PlaceRow
from dbt_ledger.history.tables.commands import settle_commands
from dbt_ledger.history.tables.declarations import settle_declarations
from dbt_ledger.history.tables.judging import judge_places
from dbt_ledger.history.tables.places import all_places, settle_places
from dbt_ledger.history.tables.renames import follow_renames, names_after
from dbt_ledger.history.tables.rhythms import settle_rhythms
from dbt_ledger.history.tables.stored import Stored, settle_requests
from dbt_ledger.history.versions import FOLLOWED_AFTER_COMMANDS, FOLLOWED_IN_SQL
from dbt_ledger.store import sql_files
from dbt_ledger.store.ledger import Ledger

_MOST_MOVES_AT_ONCE = 5


def settle(
    ledger: Ledger,
    file_ids: Collection[int],
    *,
    reaches_back: bool = False,
    before_judging: Callable[[], None] | None = None,
) -> None:
    """Call it in the transaction that added these files, or found or labelled them again.

    `reaches_back` is for a removal or a correction, which may affect all the past of their projects.
    """
    batches = [file_ids] if reaches_back else in_batches(ledger, file_ids)
    places, changes = _identify_and_follow(ledger, batches, reaches_back=reaches_back)
    if changes:
        if before_judging:
            before_judging()
        gone_ids = changes.keys() - {place.place_id for place in places}
        judge_places(ledger, list(changed_places(ledger, places, changes)), gone_ids)


def settle_schedules(ledger: Ledger, place_ids: Collection[int]) -> None:
    """Call it in the transaction that changed what the user has said of these places, such as a pause."""
    chosen = [place for place in all_places(ledger) if place.place_id in place_ids]
    if chosen:
        changes = _from_the_start(chosen)
        places = _follow_schedules(Stored(ledger), {place.project for place in chosen}, changes)
        judge_places(ledger, list(changed_places(ledger, places, changes)))


def settle_everything(ledger: Ledger) -> None:
    """Fill the derived tables, which must be empty."""
    _identify_and_follow(ledger, in_batches(ledger), reaches_back=False)
    judge_everything(ledger)


def judge_everything(ledger: Ledger) -> None:
    judge_places(ledger, list(every_place(all_places(ledger))))


def _identify_and_follow(
    ledger: Ledger, batches: Iterable[Collection[int]], *, reaches_back: bool
) -> tuple[list[PlaceRow], dict[int, PlaceChange]]:
    """Run the first two stages. Return all the places of the projects that changed, and the changes by place."""
    settle_declarations(ledger)
    settle_requests(ledger)
    places: dict[int, PlaceRow] = {}
    changes: dict[int, PlaceChange] = {}
    for file_ids in batches:
        stored = Stored(ledger)
        revision = settle_invocations(stored, file_ids, reaches_back=reaches_back)
        if not (revision.former or revision.present):
            continue
        rows, new_changes = _follow(stored, revision)
        renamed = follow_renames(ledger, names_after(revision))
        if renamed:
            redone = _from_the_start(row for row in rows if (row.project, row.environment, row.place) in renamed)
            rows = _follow_schedules(stored, {row.project for row in rows}, redone)
            new_changes.update(redone)
        for place_id, change in new_changes.items():
            places.pop(place_id, None)  # It may be gone.
            changes[place_id] = change.merged_with(changes.get(place_id, change))
        places.update((row.place_id, row) for row in rows)
    return list(places.values()), changes


def _follow(stored: Stored, revision: Revision) -> tuple[list[PlaceRow], dict[int, PlaceChange]]:
    ledger = stored.ledger
    earliest, revised_ids = revision.earliest_by_place, revision.revised_place_ids
    state_scope(ledger, revision)
    for subject in FOLLOWED_IN_SQL:
        _refresh(ledger, subject)
    since = settle_commands(stored, {place_id: row.sequence for place_id, row in earliest.items()})
    for subject in FOLLOWED_AFTER_COMMANDS:
        _refresh(ledger, subject)
    changes = {
        place_id: PlaceChange(row.environment_id, row.started_at, since[place_id], place_id in revised_ids)
        for place_id, row in earliest.items()
    }
    return _follow_schedules(stored, {row.project for row in earliest.values()}, changes), changes


def _follow_schedules(stored: Stored, projects: Collection[str], changes: dict[int, PlaceChange]) -> list[PlaceRow]:
    """Settle the rhythms of the changed places, and then all places. Add to `changes` those that this changes."""
    since = {place_id: 0 if change.is_revised else change.since for place_id, change in changes.items()}
    # The heir of a place learns from that place's runs too.
    sql = f"select distinct heir_id from _ledger.places where {among('place_id', changes)} and heir_id is not null"
    heir_ids = {heir_id for (heir_id,) in stored.ledger.rows(sql)}
    settle_rhythms(stored, since | dict.fromkeys(heir_ids, 0))
    places, heirs = settle_places(stored.ledger, projects)
    changes.update(_from_the_start(place for place in places if place.place_id in heir_ids))
    # What a place inherits may in turn make it one that has an heir.
    for _ in range(_MOST_MOVES_AT_ONCE):
        if not heirs:
            break
        changes.update(_from_the_start(heirs))
        settle_rhythms(stored, {place.place_id: 0 for place in heirs})
        places, heirs = settle_places(stored.ledger, projects)
    return places


def _from_the_start(places: Iterable[PlaceRow]) -> dict[int, PlaceChange]:
    return {place.place_id: PlaceChange(place.environment_id, place.first_seen_at, 0, True) for place in places}


def _refresh(ledger: Ledger, subject: str) -> None:
    for condition, statements in sql_files.steps(f"derived/{subject}/refresh"):
        if condition is None or ledger.value(condition):
            ledger.execute(statements)
