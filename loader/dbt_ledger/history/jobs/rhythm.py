"""Learn from the times of past runs when the next one is due. Nothing here knows the ledger or the clock.

`patterns.py` gives the times at which a run might be due, its *slots*. The next run is due at the first slot that is
neither paused nor a rest, such as a weekend. It is late after its usual duration and a grace.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from functools import cached_property
from itertools import islice, pairwise
from typing import NamedTuple

from dbt_ledger.history.jobs.calendar import (
    clock_shifts,
    is_near_whole,
    is_surely_weekend,
    may_be_weekend,
    months_later,
    time_of_day,
)
from dbt_ledger.history.jobs.declared import Pause, pause_at
from dbt_ledger.history.jobs.patterns import FEWEST_RUNS, LONG_GAP, Pattern, find_pattern, guess_pattern
from dbt_ledger.history.thresholds import A_MISSED_NIGHT, DAY, HOUR, SAME_RUN, WEEK

# A rhythm is learnt from the last four weekends, or the last 16 runs if those go further back.
LEARNT_SPAN, LEARNT_RUNS = timedelta(days=30), 16
# The grace of a punctual job: the least for a nightly one, and the most for a monthly one.
LEAST_GRACE, _MOST_GRACE = 2 * HOUR, 2 * DAY + 2 * HOUR
# One or two pauses or delays are accidents. So many are a habit.
_A_HABIT = 3
_YOUNG_RUNS = 8
_WEEKS_COMPARED, _MONTHS_COMPARED, _SLOTS_COMPARED = 4, 6, 20
_A_DELAY, _LONGEST_RARE_WAIT, _LONGEST_WAIT = timedelta(minutes=30), 5 * HOUR, 12 * HOUR
_SAME_DELAY = timedelta(minutes=5)
_CLOCK_CHANGE = timedelta(minutes=65)


class Due(NamedTuple):
    due_at: datetime
    late_at: datetime


def learn_rhythm(
    starts: Sequence[datetime],
    duration: timedelta = timedelta(),
    pauses: Sequence[Pause] = (),
    *,
    may_guess: bool = False,
) -> "Rhythm | None":
    """Return the rhythm of runs that began at `starts`, oldest first, or None if they follow no schedule.

    With `may_guess`, it is enough that all came about a day or a week apart.
    """
    unpaused = [start for start in starts if not pause_at(pauses, start)]
    # A job that resumed early in a long pause has only those runs to show its rhythm.
    if len(unpaused) < FEWEST_RUNS <= len(starts) - len(unpaused) and starts[-1] - starts[0] > 2 * WEEK:
        resumed = learn_rhythm(starts, duration)
        return resumed and resumed.also_paused(pauses)
    distinct: list[datetime] = []
    for start in unpaused:
        if not distinct or start - distinct[-1] >= SAME_RUN:
            distinct.append(start)
    # A damaged artifact may be dated at an end of the calendar.
    if not distinct or distinct[0].year < 100 or distinct[-1].year > 9000:
        return None
    tries = [distinct]
    # A run or two by hand, to catch up, must not undo the rhythm of a young job that has stopped.
    if len(distinct) <= _YOUNG_RUNS:
        tries += [distinct[:-count] for count in (1, 2) if len(distinct) - count >= FEWEST_RUNS]
    for tried in tries:
        pattern = find_pattern(tried, duration, pauses) or (guess_pattern(tried, pauses) if may_guess else None)
        if pattern:
            return Rhythm(pattern, _without_strays(tried, pattern.gap), duration, pauses)
    return None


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


def _uneven(delays: list[timedelta]) -> Iterator[timedelta]:
    """Leave out any delay that has come three times running, as under an earlier schedule or summer time."""
    threes = (delays[first : first + 3] for first in range(len(delays) - 2))
    even = [three[1] for three in threes if max(three) - min(three) <= _SAME_DELAY]
    return (delay for delay in delays if all(abs(delay - other) > _SAME_DELAY for other in even))


class Rhythm:
    def __init__(self, pattern: Pattern, starts: list[datetime], duration: timedelta, pauses: Sequence[Pause]) -> None:
        self.gap = pattern.gap
        self._pattern = pattern
        self._starts = starts
        # A run is seen only once it is over.
        self._duration = duration
        self._pauses = pauses
        self._known: dict[datetime, Due] = {}
        self._daily_rests: dict[timedelta, bool] = {}

    def next_after(self, last: datetime) -> Due:
        """Return when the next run is due, if the work was last done at this time, by whatever run."""
        if last not in self._known:
            try:
                self._known[last] = self._first_due(last, last + self._lead)
            except OverflowError:
                self._known[last] = Due(datetime.max, datetime.max)
        return self._known[last]

    def also_paused(self, pauses: Sequence[Pause]) -> "Rhythm":
        more = [pause for pause in pauses if pause not in self._pauses]
        return Rhythm(self._pattern, self._starts, self._duration, [*self._pauses, *more]) if more else self

    def is_put_off_after(self, last: datetime) -> bool:
        """Tell whether a pause is why the next run is due no sooner."""
        earlier_pauses = [pause for pause in self._pauses if pause.ends_at <= last]
        unpaused = Rhythm(self._pattern, self._starts, self._duration, earlier_pauses)
        return unpaused.next_after(last).due_at < self.next_after(last).due_at

    def is_on_time(self, start: datetime) -> bool:
        """Tell whether a run that began then would have been one of the schedule's."""
        return abs(self.next_after(start - self._lead - self.grace).due_at - start) <= self.grace

    @cached_property
    def grace(self) -> timedelta:
        """Return how long after its slot a run may start. A job that often waits gets its longest wait too."""
        if self._pattern.is_monthly:
            return _MOST_GRACE
        punctual = self._punctual_grace
        delays = self._delays
        longest = max(_LONGEST_WAIT, self.gap / 14)
        off_time = [delay for delay in _uneven(delays) if _A_DELAY < abs(delay) <= longest]
        waits = sorted(delay for delay in off_time if delay > timedelta())
        # The slot is the middle of the starts, so a job that waits is as often before it as after.
        is_spread = len(off_time) >= max(_A_HABIT, len(delays) / 3)
        a_habit = min(_A_HABIT, len(delays) / 3)
        if not is_spread or len(waits) < a_habit:
            # Where few runs wait, one that is far later was started by hand.
            waits = [wait for wait in waits if wait <= max(_LONGEST_RARE_WAIT, self.gap / 14)]
        if not waits or not (is_spread or len(waits) >= a_habit):
            return punctual
        # A few runs that were far later than the others were no waits.
        return punctual + min(1.25 * waits[-1], 3 * waits[-_A_HABIT:][0], 3 * waits[len(waits) // 2])

    @property
    def _lead(self) -> timedelta:
        """Return how long before a slot a run does the work of that slot. The clocks may have gone forward."""
        return max(self.gap / 4, _CLOCK_CHANGE) if self.gap > 2 * _CLOCK_CHANGE else self.gap / 4

    @property
    def _punctual_grace(self) -> timedelta:
        return min(max(self.gap / 14, LEAST_GRACE), _MOST_GRACE)

    @property
    def _spread(self) -> timedelta:
        """Return the part of the grace that is for its usual waits."""
        return self.grace - self._punctual_grace

    def _first_due(self, last: datetime, after: datetime) -> Due:
        if self._pattern.is_monthly:
            return self._first_due_in_the_month(after)
        due_at = self._first_slot(after)
        # When the clocks change, the last run of the day comes an hour sooner.
        if due_at - last <= _CLOCK_CHANGE:
            following = self._first_slot(last + _CLOCK_CHANGE)
            if following - due_at > self.grace:
                due_at = following
        return Due(due_at, due_at + self._duration + self.grace)

    def _first_slot(self, after: datetime) -> datetime:
        """Return the first slot that is neither paused nor a rest.

        No job rests for a whole week. One that seems to has left its usual hours, and may now run once a day.
        """
        slot = first = self._slot_after(after)
        while slot - first <= LONG_GAP or slot == first:
            pause = self._pause_of(slot)
            if pause:
                slot = first = self._slot_after(max(slot, pause.ends_at - timedelta.resolution))
            elif self._rests_in_the_week(slot, first) or self._rests_in_the_day(slot):
                slot = self._slot_after(slot)
            else:
                return slot
        runs_once_a_day = self.gap < DAY and self._starts[-1] - self._starts[-2] > A_MISSED_NIGHT
        return first - self.gap + DAY if runs_once_a_day else first

    def _pause_of(self, slot: datetime) -> Pause | None:
        if not self._pauses:
            return None
        # A job that waits for a sensor is paused if it would have begun to wait in the pause.
        moments = [slot, slot - self._wait_before_a_slot]
        moments += [slot + shift for shift in self._new_clock_shifts]
        return next(filter(None, (pause_at(self._pauses, moment) for moment in moments)), None)

    @cached_property
    def _wait_before_a_slot(self) -> timedelta:
        """Return how long before its slot, which is the middle of its starts, a job may begin to wait."""
        leads = [-delay for delay in _uneven(self._delays) if _A_DELAY < -delay <= _LONGEST_RARE_WAIT]
        return max([self._spread, *leads]) if len(leads) >= _A_HABIT else self._spread

    @cached_property
    def _new_clock_shifts(self) -> list[timedelta]:
        """Return the change of the clocks that its last run followed, if any. The slots do not show it yet."""
        last_delay = self._delays[0] if self._delays else timedelta()
        shifts = clock_shifts(self._starts[-2], self._starts[-1])
        return [shift for shift in shifts if abs(shift - last_delay) <= _SAME_DELAY]

    def _slot_after(self, moment: datetime) -> datetime:
        if self._pattern.anchor:
            return moment + self.gap - (moment - self._pattern.anchor) % self.gap
        now = time_of_day(moment)
        return moment + min(DAY - (now - time) % DAY for time in self._pattern.times_of_day)

    def _rests_in_the_week(self, slot: datetime, resting_since: datetime) -> bool:
        """Tell whether the job rested at this time in the last weeks.

        Two days of a weekend are a rest until it shows otherwise.
        """
        if self._pattern.anchor and self.gap > DAY:
            # Every second or third day is not the same in each week.
            is_young = self._starts[-1] - self._starts[0] < WEEK
            return is_young and may_be_weekend(slot)
        ran = list(islice(self._ran_before(slot, WEEK), _WEEKS_COMPARED))
        run_count, rest_count = ran.count(True), ran.count(False)
        if may_be_weekend(slot):
            if run_count and rest_count and self._worked_last_weekend(slot):
                return False
            if not ran and self.gap <= DAY:
                return slot - resting_since < 2 * DAY and not self._works_at_weekends
            if run_count == 1 and rest_count <= 1 and self.gap <= DAY:
                return self._was_run_by_hand(slot)
            return run_count == 0 or rest_count > run_count
        # A job that never runs on two days running is due only on weekdays on which it has run.
        fewest_rests = 0 if self.gap > DAY else 2
        return rest_count >= _A_HABIT or (run_count == 0 and rest_count >= fewest_rests)

    def _worked_last_weekend(self, slot: datetime) -> bool:
        """Tell whether it kept this time on each day of its last weekend. It has then given up its old rest."""
        last_week = (self._latest_like(slot, DAY) - days * DAY for days in range(7))
        return all(map(self._was_kept, filter(may_be_weekend, last_week)))

    def _was_run_by_hand(self, slot: datetime) -> bool:
        """Tell whether its only run at this time of the week was at an odd hour, and not one of a whole weekend's."""
        moment = self._latest_like(slot, WEEK)
        while not self._ran_at(moment, max(self._reach, min(self.gap, DAY) / 2)):
            moment -= WEEK
        weekend = filter(may_be_weekend, (moment + days * DAY for days in range(-2, 3)))
        return not (self._was_kept(moment) or all(self._ran_at(other, self.grace) for other in weekend))

    def _was_kept(self, slot: datetime) -> bool:
        """Tell whether a run was punctual at a past slot. One by hand is not, or comes alone."""
        is_first = slot - self._reach <= self._starts[0]
        has_neighbour = self._ran_at(slot - self.gap) or self._ran_at(slot + self.gap)
        return (is_first or has_neighbour) and self._ran_at(slot, self._spread + _A_DELAY)

    @cached_property
    def _works_at_weekends(self) -> bool:
        return sum(map(is_surely_weekend, self._starts)) >= _A_HABIT

    def _rests_in_the_day(self, slot: datetime) -> bool:
        """Tell whether a job that runs several times a day has lately not run at this time, or seldom has."""
        if self.gap >= DAY or self._runs_all_day:
            return False
        time = time_of_day(slot)
        if time not in self._daily_rests:
            ran = list(self._ran_before(slot, DAY))
            lately = sum(ran[:_A_HABIT])
            is_seldom = sum(ran) < 7 and 2 * sum(ran) <= len(ran)
            self._daily_rests[time] = lately == 0 or (lately < _A_HABIT and is_seldom)
        return self._daily_rests[time]

    @cached_property
    def _runs_all_day(self) -> bool:
        """Tell whether it left out no slot in its last day."""
        position = bisect_left(self._starts, self._starts[-1] - DAY + self.gap / 2)
        gaps = (later - earlier for earlier, later in pairwise(self._starts[position - 1 :]))
        return position > 0 and max(gaps) < 1.5 * self.gap

    def _ran_before(self, slot: datetime, period: timedelta) -> Iterator[bool]:
        """Yield, latest first, whether a run began at this time of each earlier day or week that can teach."""
        moment = self._latest_like(slot, period)
        while moment >= self._starts[0] - self._reach:
            if self._ran_at(moment):
                yield True
            elif pause_at(self._pauses, moment):
                pass
            elif self._was_a_rest(moment, period):
                yield False
            elif self.gap == DAY and self._ran_at(moment, DAY / 2):
                yield True  # It kept another hour then.
            moment -= period

    def _latest_like(self, slot: datetime, period: timedelta) -> datetime:
        """Return the last such time of the day or week, up to the latest run."""
        newest = self._starts[-1] + self._reach
        return newest - (newest - slot) % period

    def _was_a_rest(self, moment: datetime, period: timedelta) -> bool:
        """Tell whether a time with no run says something of its hour in the day, or of its day in the week."""
        position = bisect_left(self._starts, moment)
        length = self._starts[position] - self._starts[position - 1]
        if period == DAY:
            return length <= DAY + LEAST_GRACE  # A weekend does not.
        # Nor does a freeze, or a week in which the job kept other hours.
        sides = ([moment + sign * days * DAY for days in range(1, 7)] for sign in (-1, 1))
        return length <= LONG_GAP and all(any(map(self._ran_at, side)) for side in sides)

    def _ran_at(self, moment: datetime, reach: timedelta | None = None) -> bool:
        reach = reach or self._reach
        position = bisect_left(self._starts, moment - reach)
        return position < len(self._starts) and self._starts[position] <= moment + reach

    @cached_property
    def _reach(self) -> timedelta:
        """Return how near to a slot a run shows that the job was not resting."""
        return min(self.gap / 2, max(self.grace, self.gap / 4))

    @cached_property
    def _delays(self) -> list[timedelta]:
        """Return the delays that are compared, latest first. A monthly job has no slots to measure them from."""
        return [] if self._pattern.is_monthly else list(islice(self._latest_delays(), _SLOTS_COMPARED))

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

    def _first_due_in_the_month(self, after: datetime) -> Due:
        """Go by when the job next ran after this day of earlier months."""
        guesses = sorted(islice(self._next_runs_in_earlier_months(after), _MONTHS_COMPARED))
        due_at = guesses[(len(guesses) - 1) // 2]
        latest = max(guess for guess in guesses if guess - due_at <= WEEK)
        pause = pause_at(self._pauses, due_at) or pause_at(self._pauses, latest)
        if pause:
            return self._first_due_in_the_month(max(pause.ends_at, latest))
        return Due(due_at, max(due_at + self.grace, latest + DAY) + self._duration)

    def _next_runs_in_earlier_months(self, after: datetime) -> Iterator[datetime]:
        months = 1
        while True:
            position = bisect_right(self._starts, months_later(after, -months))
            if position < len(self._starts):
                yield max(months_later(self._starts[position], months), after)
            if position == 0:
                return
            months += 1
