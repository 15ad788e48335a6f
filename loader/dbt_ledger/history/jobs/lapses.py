"""When freshness checks that have no rhythm have lapsed. `problems/sources.py` judges the present by these rules."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime
from itertools import pairwise
from typing import NamedTuple

from dbt_ledger.common.clock import later_by
from dbt_ledger.common.options import DEFAULT_MAX_AGE
from dbt_ledger.history.jobs.declared import Pause, ScheduleEnd
from dbt_ledger.history.jobs.owing import debt_of
from dbt_ledger.history.jobs.past_runs import PastRun, PlaceRuns
from dbt_ledger.history.jobs.patterns import FEWEST_RUNS
from dbt_ledger.history.jobs.routines import Routines
from dbt_ledger.history.jobs.spells import Event, in_order


class Lapse(NamedTuple):
    last: PastRun
    lapsed_at: datetime
    resolved_by: Event
    resolved_sequence: int


def vouches_until(checked_at: datetime, pauses: Iterable[Pause]) -> datetime:
    """Return until when a check stands for its sources. A pause starts that time afresh."""
    until = later_by(checked_at, DEFAULT_MAX_AGE)
    for pause in sorted(pauses, key=lambda pause: pause.starts_at):
        if pause.starts_at < until:
            until = max(until, later_by(pause.ends_at, DEFAULT_MAX_AGE))
    return until


def are_retired(days_since_ending: int | None) -> bool:
    """Tell whether checks were stopped on purpose, and have since run on too few days to count as resumed."""
    return days_since_ending is not None and days_since_ending < FEWEST_RUNS


def ended_lapses(place: PlaceRuns, checks: Sequence[PastRun], since: int) -> Iterator[Lapse]:
    """Yield the lapses that ended at or after a sequence."""
    ends = [end for end in place.schedule_ends if end.job == checks[0].job]
    gaps = (later.started_at - earlier.started_at for earlier, later in pairwise(checks))
    if not ends and all(gap <= DEFAULT_MAX_AGE for gap in gaps):
        return
    routines = Routines(place)
    last: PastRun | None = None
    days_since_ending: set[date] | None = None
    for sequence, event in in_order(checks, ends):
        routines.move_to(sequence)
        is_watched = days_since_ending is None or not are_retired(len(days_since_ending))
        if last and is_watched and sequence >= since:
            lapsed_at = vouches_until(last.started_at, place.pauses_of(last))
            if lapsed_at < event.ended_at and not any(debt_of(routines, routine) for routine in routines.recurring):
                yield Lapse(last, lapsed_at, event, sequence)
        if isinstance(event, ScheduleEnd):
            days_since_ending = set()
            continue
        routines.add(event)
        last = event
        if days_since_ending is not None:
            days_since_ending.add(event.started_at.date())
