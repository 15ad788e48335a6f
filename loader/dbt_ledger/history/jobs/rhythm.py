"""Learn from the times of past runs when the next one is due. Nothing here knows the ledger or the clock.

`patterns.py` gives the times at which a run might be due, its *slots*. The next run is due at the first slot that is
neither paused nor a rest (`rests.py`). It is late after its usual duration and a grace (`waits.py`).
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from functools import cached_property
from itertools import islice, pairwise
from typing import NamedTuple

from dbt_ledger.history.jobs.calendar import is_near_whole, time_of_day
from dbt_ledger.history.jobs.clock_changes import by_the_latest_clock, clock_changes
from dbt_ledger.history.jobs.declared import Pause, pause_at
from dbt_ledger.history.jobs.monthly import next_in_the_month
from dbt_ledger.history.jobs.patterns import FEWEST_RUNS, LONG_GAP, Pattern, find_pattern, guess_pattern
from dbt_ledger.history.jobs.rests import Rests
from dbt_ledger.history.jobs.waits import A_HABIT, ON_THE_DOT, Waits, usual_waits
from dbt_ledger.history.thresholds import A_MISSED_NIGHT, DAY, HOUR, SAME_RUN, WEEK

# A rhythm is learnt from the last four weekends, or the last 22 days with a run if those go further back.
LEARNT_SPAN, LEARNT_DAYS = timedelta(days=30), 22
# The grace of a punctual job: the least for a nightly one, and the most for a monthly one.
LEAST_GRACE, _MOST_GRACE = 2 * HOUR, 2 * DAY + 2 * HOUR
_YOUNG_RUNS = 8
_SLOTS_COMPARED = 20
# So many runs on one day are a backfill, if the job usually has one or two.
_A_BURST = 6
_CLOCK_CHANGE = timedelta(minutes=65)


class Due(NamedTuple):
    due_at: datetime
    late_at: datetime


def learn_rhythm(
    starts: Sequence[datetime],
    duration: timedelta = timedelta(),
    pauses: Sequence[Pause] = (),
    *,
    failures: Sequence[datetime] = (),
    may_guess: bool = False,
) -> "Rhythm | None":
    """Return the rhythm of runs that began at `starts`, oldest first, or None if they follow no schedule.

    `failures` are the starts of the failed commands of their job.
    With `may_guess`, it is enough that most came about a day or a week apart.
    """
    unpaused = [start for start in starts if not pause_at(pauses, start)]
    # A job that resumed early in a long pause has only those runs to show its rhythm.
    if len(unpaused) < FEWEST_RUNS <= len(starts) - len(unpaused) and starts[-1] - starts[0] > 2 * WEEK:
        resumed = learn_rhythm(starts, duration, failures=failures)
        return resumed and resumed.also_paused(pauses)
    distinct: list[datetime] = []
    for start in unpaused:
        if not distinct or start - distinct[-1] >= SAME_RUN:
            distinct.append(start)
    # A damaged artifact may be dated at an end of the calendar.
    if not distinct or distinct[0].year < 100 or distinct[-1].year > 9000:
        return None
    distinct = by_the_latest_clock(_without_bursts(distinct))
    tries = [distinct]
    # A run or two by hand, to catch up, must not undo the rhythm of a young job that has stopped.
    if len(distinct) <= _YOUNG_RUNS:
        tries += [distinct[:-count] for count in (1, 2) if len(distinct) - count >= FEWEST_RUNS]
    for tried in tries:
        pattern = find_pattern(tried, duration, pauses) or (guess_pattern(tried, pauses) if may_guess else None)
        if pattern:
            return Rhythm(pattern, _without_strays(tried, pattern.gap), failures, duration, pauses)
    return None


def _without_bursts(starts: list[datetime]) -> list[datetime]:
    """Leave out a day or two of a backfill that uses a slower job's own command, but for that job's usual runs."""
    counts = Counter(start.date() for start in starts)
    busy_days = {day for day, count in counts.items() if count >= _A_BURST}
    if not 0 < len(busy_days) < A_HABIT <= sum(count <= 2 for count in counts.values()):
        return starts
    quiet = [start for start in starts if start.date() not in busy_days]

    def is_usual(start: datetime) -> bool:
        return any(is_near_whole(abs(start - other), DAY, ON_THE_DOT) for other in quiet)

    return [start for start in starts if start.date() not in busy_days or is_usual(start)]


def _without_strays(starts: list[datetime], gap: timedelta) -> list[datetime]:
    """Leave out the runs by hand of a job that runs several times a day: those that come alone, and only once."""
    if gap >= DAY:
        return starts
    is_far = [True, *(later - earlier > 1.5 * gap for earlier, later in pairwise(starts)), False]
    alone = [start for start, sides in zip(starts, pairwise(is_far), strict=True) if all(sides)]

    def recurs(start: datetime) -> bool:
        return any(is_near_whole(abs(start - other), DAY, _CLOCK_CHANGE) for other in (*alone, starts[-1]))

    strays = {start for start in alone if not recurs(start)}
    return [start for start in starts if start not in strays]


class Rhythm:
    def __init__(
        self,
        pattern: Pattern,
        starts: list[datetime],
        failures: Sequence[datetime],
        duration: timedelta,
        pauses: Sequence[Pause],
    ) -> None:
        self.gap = pattern.gap
        self._pattern = pattern
        self._starts = starts
        self._failures = failures
        # A run is seen only once it is over.
        self._duration = duration
        self._pauses = pauses
        self._known: dict[datetime, Due] = {}

    def next_after(self, last: datetime) -> Due:
        """Return when the next run is due, if the work was last done at this time, by whatever run."""
        if last not in self._known:
            try:
                self._known[last] = self._first_due(last)
            except OverflowError:
                self._known[last] = Due(datetime.max, datetime.max)
        return self._known[last]

    def also_paused(self, pauses: Sequence[Pause]) -> "Rhythm":
        more = [pause for pause in pauses if pause not in self._pauses]
        return self._with_pauses([*self._pauses, *more]) if more else self

    def is_put_off_after(self, last: datetime) -> bool:
        """Tell whether a pause is why the next run is due no sooner."""
        earlier_pauses = [pause for pause in self._pauses if pause.ends_at <= last]
        unpaused = self._with_pauses(earlier_pauses)
        return unpaused.next_after(last).due_at < self.next_after(last).due_at

    def is_on_time(self, start: datetime) -> bool:
        """Tell whether a run that began then would have been one of the schedule's."""
        return self._is_near_a_slot(start, self.grace)

    def is_punctual(self, start: datetime) -> bool:
        """Tell whether a run that began then would have been no further from its slot than they usually are."""
        reach = self.grace if self._pattern.is_monthly else max(self._waits) + _CLOCK_CHANGE
        return self._is_near_a_slot(start, reach)

    def are_mostly_punctual(self, starts: Sequence[datetime]) -> bool:
        return 3 * sum(map(self.is_punctual, starts)) >= 2 * len(starts)

    def _with_pauses(self, pauses: Sequence[Pause]) -> "Rhythm":
        return Rhythm(self._pattern, self._starts, self._failures, self._duration, pauses)

    def _is_near_a_slot(self, start: datetime, reach: timedelta) -> bool:
        if self._pattern.is_monthly:
            try:
                due_at, _ = next_in_the_month(self._starts, start - reach, timedelta(), self._pauses)
            except OverflowError:
                return False
            return due_at - start <= reach
        return abs(self.next_after(start - self._lead - reach).due_at - start) <= reach

    @cached_property
    def grace(self) -> timedelta:
        """Return how long after its slot a run may start."""
        if self._pattern.is_monthly:
            return _MOST_GRACE
        return min(max(self.gap / 14, LEAST_GRACE), _MOST_GRACE) + self._waits.after

    @cached_property
    def _waits(self) -> Waits:
        return usual_waits(list(islice(self._latest_delays(), _SLOTS_COMPARED)))

    @cached_property
    def _rests(self) -> Rests:
        return Rests(self._pattern, self._starts, self._failures, self._pauses, self._waits, self.grace)

    @property
    def _lead(self) -> timedelta:
        """Return how long before a slot a run does the work of that slot. The clocks may have gone forward."""
        if self.gap >= WEEK and not self._pattern.is_monthly:
            return self.grace
        return max(self.gap / 4, _CLOCK_CHANGE) if self.gap > 2 * _CLOCK_CHANGE else self.gap / 4

    def _first_due(self, last: datetime) -> Due:
        if self._pattern.is_monthly:
            due_at, latest = next_in_the_month(self._starts, last, self._lead, self._pauses)
            return Due(due_at, max(due_at + self.grace, latest + DAY) + self._duration)
        due_at = self._first_slot(last + self._lead)
        # When the clocks change, the last run of the day comes an hour sooner.
        if due_at - last <= _CLOCK_CHANGE:
            following = self._first_slot(last + _CLOCK_CHANGE)
            if following - due_at > self.grace:
                due_at = following
        setback = max([timedelta(), *self._unseen_shifts(due_at)])
        return Due(due_at, due_at + setback + self._duration + self.grace)

    def _unseen_shifts(self, slot: datetime) -> list[timedelta]:
        """Return by how much the clocks have moved a slot since the last run, if the job keeps a local time."""
        return [change.shift for change in clock_changes(self._starts[-1], slot)]

    def _first_slot(self, after: datetime) -> datetime:
        """Return the first slot that is neither paused nor a rest.

        No job rests for a whole week. One that seems to has left its usual hours, and may now run once a day.
        """
        slot = first = self._slot_after(after)
        while slot - first <= LONG_GAP or slot == first:
            pause = self._pause_of(slot)
            if pause:
                slot = first = self._slot_after(max(slot, pause.ends_at - timedelta.resolution))
            elif self._rests.include(slot, first):
                slot = self._slot_after(slot)
            else:
                return slot
        runs_once_a_day = self.gap < DAY and self._starts[-1] - self._starts[-2] > A_MISSED_NIGHT
        return first - self.gap + DAY if runs_once_a_day else first

    def _pause_of(self, slot: datetime) -> Pause | None:
        if not self._pauses:
            return None
        # A job that waits for a sensor is paused if it would have begun to wait in the pause.
        moments = [slot, slot - self._waits.before]
        moments += [slot + shift for shift in self._unseen_shifts(slot)]
        return next(filter(None, (pause_at(self._pauses, moment) for moment in moments)), None)

    def _slot_after(self, moment: datetime) -> datetime:
        if self._pattern.anchor:
            return moment + self.gap - (moment - self._pattern.anchor) % self.gap
        now = time_of_day(moment)
        return moment + min(DAY - (now - time) % DAY for time in self._pattern.times_of_day)

    def _latest_delays(self) -> Iterator[timedelta]:
        """Yield, latest first, how long after each slot the nearest run began."""
        if self._pattern.anchor and self.gap % DAY:
            # Such slots are counted from the run before.
            gaps = (later - earlier for later, earlier in pairwise(reversed(self._starts)))
            yield from (gap - self.gap for gap in gaps if gap < 1.75 * self.gap)
            return
        spacing = self.gap if self._pattern.anchor else min(self.gap, DAY)
        delays: dict[datetime, timedelta] = {}
        for start in reversed(self._starts[-3 * _SLOTS_COMPARED :]):
            slot = self._slot_after(start - spacing / 2)
            delays[slot] = min(delays.get(slot, timedelta.max), start - slot, key=abs)
        yield from delays.values()
