"""Say when a deadline falls, and when a node's deadline changes."""

from collections.abc import Sequence
from datetime import date, datetime, time

from dbt_ledger.history.problems.habits import LocalTime
from dbt_ledger.history.problems.incident import NEVER
from dbt_ledger.history.problems.promises import Promise, in_force
from dbt_ledger.history.thresholds import DAY


def local_time_of(promise: Promise) -> LocalTime:
    return LocalTime(promise.ready_time or time(), promise.time_zone or "UTC")


def last_due_day(promise: Promise, moment: datetime) -> date:
    """Return the day on which a deadline had last fallen by some time."""
    local = local_time_of(promise)
    day = local.of(moment).date()
    while day.isoweekday() not in (promise.weekdays or ()) or local.due_on(day) > moment:
        day -= DAY
    return day


def next_due_time(promise: Promise, moment: datetime) -> datetime:
    """Return when a deadline first falls after some time."""
    day = last_due_day(promise, moment) + DAY
    while day.isoweekday() not in (promise.weekdays or ()):
        day += DAY
    return local_time_of(promise).due_on(day)


def next_change(deadlines: Sequence[Promise], since: datetime) -> datetime:
    """Return when the node that has declared these next has another deadline than at some time, or none."""

    def held_at(moment: datetime) -> list[str | None]:
        return [one.ready_by for one in in_force(deadlines, moment).values()]

    times = (moment for one in deadlines for moment in (one.declared_at, one.withdrawn_at) if moment and moment > since)
    return min((moment for moment in times if held_at(moment) != held_at(since)), default=NEVER)
