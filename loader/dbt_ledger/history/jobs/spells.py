"""Replay the runs of some nodes, to find the spells in which a routine was late and how each ended."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

from dbt_ledger.history.identify.timeline import first_sequence_at
from dbt_ledger.history.jobs.declared import ScheduleEnd
from dbt_ledger.history.jobs.owing import Debt, debt_of
from dbt_ledger.history.jobs.past_runs import PastRun, PlaceRuns, Routine
from dbt_ledger.history.jobs.patterns import FEWEST_RUNS
from dbt_ledger.history.jobs.rhythm import LEAST_GRACE
from dbt_ledger.history.jobs.routines import RARE_COMMANDS, Routines
from dbt_ledger.history.thresholds import SAME_RUN

Event = PastRun | ScheduleEnd


class LateSpell(NamedTuple):
    """A debt that was late, and has ended: as `ran`, `replaced` or `retired`."""

    debt: Debt
    ending: str
    resolved_at: datetime
    resolved_sequence: int


def late_spells(place: PlaceRuns, runs: Iterable[PastRun], since: int) -> Iterator[LateSpell]:
    """Yield the spells of lateness that ended at or after a sequence."""
    routines = Routines(place)
    watch = _Watch(routines)
    for sequence, event in in_order(runs, place.schedule_ends):
        routines.move_to(sequence)
        overdue = watch.overdue_at(event) if sequence >= since else {}
        if isinstance(event, PastRun):
            routines.add(event)
        routines.move_to(sequence + 1)
        for routine, debt in overdue.items():
            afterwards = debt_of(routines, routine) if routine in routines.recurring else None
            if afterwards is None or afterwards.due.due_at > debt.due.due_at:
                yield LateSpell(debt, _ending(event, routine, afterwards), event.ended_at, sequence)


def in_order(runs: Iterable[PastRun], ends: Iterable[ScheduleEnd]) -> list[tuple[int, Event]]:
    """Return the runs, and the endings that were said of this very place, each with its sequence."""
    events: list[tuple[int, Event]] = [(run.sequence, run) for run in runs]
    events += [(first_sequence_at(end.ended_at), end) for end in ends if not end.is_copy]
    return sorted(events, key=lambda pair: pair[0])


def _ending(event: Event, routine: Routine, afterwards: Debt | None) -> str:
    if isinstance(event, ScheduleEnd):
        return "retired"
    return "ran" if afterwards or routine in (event.routine, RARE_COMMANDS) else "replaced"


class _Watch:
    """Finds the debts that are late, and spares the work for those that cannot be."""

    def __init__(self, routines: Routines) -> None:
        self._routines = routines
        # By a routine and its last run, a time before which it cannot be late.
        self._quiet_until: dict[tuple[Routine, int], datetime] = {}

    def overdue_at(self, event: Event) -> dict[Routine, Debt]:
        """Return the debts that are late by the time that an event has ended."""
        overdue = {}
        for routine in self._routines.recurring:
            runs = self._routines.runs[routine]
            if self._is_surely_in_time(runs, event):
                continue
            key = routine, runs[-1].sequence
            if event.ended_at <= self._quiet_until.get(key, datetime.min):
                continue
            debt = debt_of(self._routines, routine)
            if len(runs) >= FEWEST_RUNS and (debt or not self._routines.ends):
                self._quiet_until[key] = debt.due.late_at if debt else datetime.max
            if debt and debt.due.late_at < event.ended_at:
                overdue[routine] = debt
        return overdue

    def _is_surely_in_time(self, runs: list[PastRun], event: Event) -> bool:
        """A short run after the same gap as the last three is not late."""
        # Newcomers, which are in no other routine, can be late after one run.
        fewest_runs = 1 if len(self._routines.recurring) == 1 else 2
        if len(runs) < fewest_runs or event.ended_at - runs[-1].started_at <= LEAST_GRACE:
            return True
        if not isinstance(event, PastRun) or len(runs) < 4 or event.ended_at - event.started_at > LEAST_GRACE / 2:
            return False
        gaps = [later.started_at - earlier.started_at for earlier, later in pairwise([*runs[-4:], event])]
        return max(gaps) - min(gaps) <= SAME_RUN
