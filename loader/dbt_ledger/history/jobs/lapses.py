"""Find the long gaps between freshness checks that had no rhythm. `problems/sources.py` judges the present one."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from dbt_ledger.common.options import DEFAULT_MAX_AGE
from dbt_ledger.history.jobs.declared import ScheduleEnd, pauses_between
from dbt_ledger.history.jobs.owing import debt_of
from dbt_ledger.history.jobs.past_runs import PastRun, PlaceRuns
from dbt_ledger.history.jobs.routines import FIRST_RUNS, Routines
from dbt_ledger.history.jobs.spells import Event, in_order


def are_retired(count_since_ending: int | None) -> bool:
    """Tell whether checks were stopped on purpose, and are too few since to have shown a rhythm."""
    return count_since_ending is not None and count_since_ending < FIRST_RUNS


def unscheduled_gaps(place: PlaceRuns, checks: Sequence[PastRun], since: int) -> Iterator[tuple[PastRun, int, Event]]:
    """Yield the check before each gap that ended at or after a sequence, and the sequence and event that ended it."""
    ends = [end for end in place.schedule_ends if end.job == checks[0].job]
    if not ends and all(b.started_at - a.started_at <= DEFAULT_MAX_AGE for a, b in pairwise(checks)):
        return
    routines = Routines(place)
    last: PastRun | None = None
    count_since_ending: int | None = None
    for sequence, event in in_order(checks, ends):
        routines.move_to(sequence)
        if last and sequence >= since and not are_retired(count_since_ending) and _has_lapsed(routines, last, event):
            yield last, sequence, event
        if isinstance(event, ScheduleEnd):
            count_since_ending = 0
            continue
        routines.add(event)
        last = event
        if count_since_ending is not None:
            count_since_ending += 1


def _has_lapsed(routines: Routines, last: PastRun, event: Event) -> bool:
    if event.ended_at - last.started_at <= DEFAULT_MAX_AGE:
        return False
    if pauses_between(routines.place.pauses_of(last), last.started_at, event.ended_at):
        return False
    return not any(debt_of(routines, routine) for routine in routines.recurring)
