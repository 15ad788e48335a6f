"""Work out on which days a deadline waits for a table, by how that table is usually built."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, date, datetime, time, timedelta
from itertools import islice, pairwise
from statistics import median, median_low
from typing import NamedTuple
from zoneinfo import ZoneInfo

from dbt_ledger.history.jobs.declared import pause_at
from dbt_ledger.history.jobs.past_runs import PastRun, PlaceRuns
from dbt_ledger.history.thresholds import DAY, HOUR, WEEK

_FORTNIGHT = 2 * WEEK
_DAYS_REMEMBERED, _GAPS_COMPARED = 15, 5


class LocalTime:
    """The time of day of a deadline, in its zone. Other times here are in UTC."""

    def __init__(self, ready_time: time, time_zone: str) -> None:
        self.ready_time = ready_time
        self._zone = ZoneInfo(time_zone)

    def of(self, moment: datetime) -> datetime:
        return moment.replace(tzinfo=UTC).astimezone(self._zone).replace(tzinfo=None)

    def due_on(self, day: date) -> datetime:
        return self._in_utc(day, self.ready_time)

    def start_of(self, day: date) -> datetime:
        return self._in_utc(day, time())

    def _in_utc(self, day: date, local: time) -> datetime:
        """A time that daylight saving skips falls an hour later, and one that it repeats falls the second time."""
        both = (datetime.combine(day, local, self._zone).replace(fold=fold) for fold in (0, 1))
        return max(moment.astimezone(UTC) for moment in both).replace(tzinfo=None)


class Habit(NamedTuple):
    """How some tables had been built by one day."""

    is_tried_that_day: bool
    usual_gap_days: float
    # They have run three times, or within a week.
    are_still_built: bool
    # They were not built on this weekday in the last two weeks without a pause.
    rest: bool
    are_paused: bool


class Tries:
    """The runs of some tables, by the day that each is for. Failures and skips count, or an outage would teach."""

    def __init__(
        self, runs: Sequence[PastRun], job_starts: Mapping[str, datetime], local: LocalTime, place: PlaceRuns
    ) -> None:
        self._local = local
        self._first_ended_at = runs[0].ended_at
        self._next_day_of = _evening_builds(runs, job_starts, local)
        self._first_starts: dict[date, datetime] = {}
        for run in reversed(runs):
            self._first_starts[self.day_of(run.sequence, run.ended_at)] = run.started_at
        self._days = sorted(self._first_starts)
        # Another job may build them more often, but too late in the day to meet the deadline.
        in_time = (run for run in runs if run.ended_at <= local.due_on(self.day_of(run.sequence, run.ended_at)))
        self._pauses = place.usual_pauses(list(in_time) or runs) if place.pauses else []

    def day_of(self, sequence: int, ended_at: datetime) -> date:
        """Return the day that a build is for: that on which it ends, or the next if it is usually built at evening."""
        return self._next_day_of.get(sequence) or self._local.of(ended_at).date()

    def habit_on(self, day: date, due_at: datetime) -> Habit | None:
        """Return how they stood on a day, or None if they had never been tried."""
        if self._first_ended_at >= due_at:
            return None
        days = self._days[: bisect_right(self._days, day)][-_DAYS_REMEMBERED:] or [day]
        gaps = [(later - earlier).days for earlier, later in pairwise(days)][-_GAPS_COMPARED:]
        last_week, week_before = islice(self._unpaused_weeks_before(day, days), 2)
        # One weekend shows a rest, but another day needs two weeks.
        is_known = days[0] < (last_week if day.isoweekday() > 5 else week_before)
        was_built_then = last_week in days or week_before in days
        return Habit(
            is_tried_that_day=days[-1] == day,
            usual_gap_days=median(gaps) if gaps else 0,
            are_still_built=len(gaps) >= 2 or day - days[-1] <= WEEK,
            rest=is_known and not was_built_then and DAY <= day - days[-1] < WEEK,
            are_paused=bool(self._pauses) and self._is_paused(days, due_at),
        )

    def _unpaused_weeks_before(self, day: date, days: list[date]) -> Iterator[date]:
        """Yield the same day of earlier weeks, latest first. A pause shows no rest."""
        while True:
            day -= WEEK
            if day <= days[0] or not (self._pauses and self._is_paused(days, self._local.due_on(day))):
                yield day

    def _is_paused(self, days: list[date], due_at: datetime) -> bool:
        """Tell whether the deadline, or the build that usually meets it, falls in a pause."""
        leads = [self._local.due_on(day) - self._first_starts.get(day, due_at) for day in days[-_GAPS_COMPARED:]]
        return any(pause_at(self._pauses, moment) for moment in (due_at, due_at - median_low(leads)))


def waited_for(habits: Mapping[Tries, Habit], days_apart: float) -> set[Tries]:
    """Return the tables that a deadline waits for, of those above it.

    A daily deadline does not wait for a monthly table, nor for long for one that was built once or twice, nor for one
    that rests on this day of the week. If that goes for all of them, it is the deadline that counts.
    """
    shortest_gap = min((habit.usual_gap_days for habit in habits.values()), default=0)
    all_rest = all(habit.rest for habit in habits.values())
    chosen = set()
    for tries, habit in habits.items():
        is_frequent = habit.usual_gap_days <= max(days_apart, shortest_gap)
        is_due = is_frequent and habit.are_still_built and (all_rest or not habit.rest)
        if (habit.is_tried_that_day or is_due) and not habit.are_paused:
            chosen.add(tries)
    return chosen


def _evening_builds(runs: Sequence[PastRun], job_starts: Mapping[str, datetime], local: LocalTime) -> dict[int, date]:
    """Return by sequence the next day, for each run that began in the 12 hours before it, if that is their habit."""
    starts = {run.sequence: local.of(job_starts.get(run.job_run_id, run.started_at)) for run in runs}
    mornings = sorted({start.date() for start in starts.values() if start.time() < local.ready_time})
    evenings = {
        sequence: start.date()
        for sequence, start in starts.items()
        if start >= datetime.combine(start.date(), local.ready_time) + 12 * HOUR
    }
    evening_days = sorted(set(evenings.values()))

    def count(days: list[date], until: date) -> int:
        return bisect_right(days, until) - bisect_left(days, until - _FORTNIGHT)

    return {
        sequence: day + timedelta(days=1)
        for sequence, day in evenings.items()
        if count(evening_days, day) > 2 * count(mornings, day)
    }
