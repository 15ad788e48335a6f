"""End the schedule of a job whose lateness is accepted for good, list such endings, and withdraw them."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from dbt_ledger.common.clock import now
from dbt_ledger.common.options import DEFAULT_MAX_AGE
from dbt_ledger.common.sql_text import among
from dbt_ledger.common.words import short_name
from dbt_ledger.health.concerns import Concern
from dbt_ledger.history.lookup import Place
from dbt_ledger.history.stages import settle_schedules
from dbt_ledger.selection.request import as_typed
from dbt_ledger.store import sql_files
from dbt_ledger.store.ledger import Ledger


class EndedSchedule(NamedTuple):
    place: Place
    job: str
    name: str
    problem_id: str
    ended_at: datetime
    reason: str
    # Its place, or the one that has taken over from that.
    present_place_id: int


def end_schedules(ledger: Ledger, concerns: Sequence[Concern], reason: str) -> list[Concern]:
    """End the schedule of each of these that is a late job, or a source whose checks are late. Return those."""
    ended = []
    place_ids: set[int] = set()
    for concern in concerns:
        if concern.place is None or not _may_be_late(concern):
            continue
        asked = {"place_id": concern.place.place_id, "identity": concern.identity, "now": now()}
        settings = {"freshness": as_typed("freshness"), "default_max_age": DEFAULT_MAX_AGE}
        found = ledger.records(sql_files.script("reading/late_schedule"), asked | settings)
        if not found:
            continue
        place_ids.update(row.pop("place_id") for row in found)
        name = short_name(concern.unique_id) if concern.unique_id else concern.facts["job"]
        said = {"name": name, "problem_id": concern.facts["problem_id"], "ended_at": now(), "reason": reason}
        ledger.insert("schedule_ends", [row | said for row in found])
        ended.append(concern)
    settle_schedules(ledger, place_ids)
    return ended


def _may_be_late(concern: Concern) -> bool:
    has_lapsed = concern.kind == "stale" and concern.facts["status"] in ("pass", "warn")
    return has_lapsed or concern.traits.name == "late"


def ended_schedules(ledger: Ledger, places: Sequence[Place]) -> list[EndedSchedule]:
    """Return those of these places and of the places that they took over from, oldest first."""
    place_ids = [place.place_id for place in places]
    rows = ledger.rows(f"""
        select project, environment, place, place_id, job, name, problem_id, ended_at, reason,
            coalesce(heir_id, place_id)
        from _ledger.schedule_ends
        inner join _ledger.places using (project, environment, place)
        where ({among("place_id", place_ids)} or {among("heir_id", place_ids)})
            -- A copy stands for the ending only once its place is in use again.
            and not (is_copy and heir_id is not null)
        order by ended_at, job
    """)
    return [EndedSchedule(Place(*row[:4]), *row[4:]) for row in rows]


def withdraw_ends(ledger: Ledger, ends: Sequence[EndedSchedule]) -> None:
    """Delete these endings with their copies, which have the same problem."""
    said = "(problem_id, ended_at) = (?, ?)"
    placed = "select place_id from _ledger.schedule_ends inner join _ledger.places using (project, environment, place)"
    place_ids: set[int] = set()
    for end in ends:
        key = [end.problem_id, end.ended_at]
        place_ids.update(place_id for (place_id,) in ledger.rows(f"{placed} where {said}", key))
        ledger.execute(f"delete from _ledger.schedule_ends where {said}", key)
    settle_schedules(ledger, place_ids)
