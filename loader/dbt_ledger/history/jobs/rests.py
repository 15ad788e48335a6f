"""Learn at which of its slots a job rests, such as at night or at weekends, from when it has run before."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from functools import cached_property
from itertools import islice, pairwise

from dbt_ledger.history.jobs.calendar import is_surely_weekend, may_be_weekend, time_of_day
from dbt_ledger.history.jobs.declared import Pause, pause_at
from dbt_ledger.history.jobs.patterns import LONG_GAP, Pattern
from dbt_ledger.history.jobs.waits import A_HABIT, ON_THE_DOT, Waits
from dbt_ledger.history.thresholds import DAY, HOUR, WEEK

_WEEKS_COMPARED = 4


class Rests:
    def __init__(
        self,
        pattern: Pattern,
        starts: list[datetime],
        failures: Sequence[datetime],
        pauses: Sequence[Pause],
        waits: Waits,
        grace: timedelta,
    ) -> None:
        self._pattern = pattern
        self._gap = pattern.gap
        self._starts = starts
        self._failures = failures
        self._pauses = pauses
        self._waits = waits
        self._grace = grace
        self._daily_rests: dict[timedelta, bool] = {}

    def include(self, slot: datetime, resting_since: datetime) -> bool:
        """Tell whether the job rests at a slot, if it has rested at all its slots from some earlier one."""
        return self._in_the_week(slot, resting_since) or self._in_the_day(slot)

    def _in_the_week(self, slot: datetime, resting_since: datetime) -> bool:
        """Tell whether the job rested at this time in the last weeks.

        Two days of a weekend are a rest until it shows otherwise.
        """
        if self._pattern.anchor and self._gap > DAY:
            # Every second or third day is not the same in each week.
            is_young = self._starts[-1] - self._starts[0] < WEEK
            return is_young and may_be_weekend(slot)
        ran = list(islice(self._ran_before(slot, WEEK), _WEEKS_COMPARED))
        run_count, rest_count = ran.count(True), ran.count(False)
        # A job that never runs on two days running is due only on the weekdays on which it has mostly run.
        if self._gap > DAY:
            return run_count <= rest_count
        if may_be_weekend(slot):
            if run_count and rest_count and self._worked_last_weekend(slot):
                return False
            if not ran:
                return slot - resting_since < 2 * DAY and not self._works_at_weekends
            if run_count and not rest_count and self._works_at_weekends:
                return False
            if run_count == 1 and rest_count <= 1:
                return self._was_run_by_hand(slot, has_rested=rest_count == 1)
            return run_count == 0 or rest_count > run_count
        return rest_count >= A_HABIT or (run_count == 0 and rest_count >= 2)

    def _worked_last_weekend(self, slot: datetime) -> bool:
        """Tell whether it kept this time on each day of its last weekend. It has then given up its old rest."""
        last_week = (self._latest_like(slot, DAY) - days * DAY for days in range(7))
        return all(map(self._was_kept, filter(may_be_weekend, last_week)))

    def _was_run_by_hand(self, slot: datetime, *, has_rested: bool) -> bool:
        """Tell whether its only run at this time of the week was at an odd hour, and not one of a whole weekend's."""
        moment = self._latest_like(slot, WEEK)
        while not self._ran_at(moment, max(self._reach, min(self._gap, DAY) / 2)):
            moment -= WEEK
        weekend = filter(may_be_weekend, (moment + days * DAY for days in range(-2, 3)))
        if all(self._ran_at(other, self._grace) for other in weekend):
            return False
        # Where starts vary by hours, a run by hand may well look punctual, and does not outweigh a rest.
        return not self._was_kept(moment) or (has_rested and self._waits.before > timedelta())

    def _was_kept(self, slot: datetime) -> bool:
        """Tell whether a run was punctual at a past slot. One by hand is not, or comes alone."""
        is_first = slot - self._reach <= self._starts[0]
        has_neighbour = self._ran_at(slot - self._gap) or self._ran_at(slot + self._gap)
        return (is_first or has_neighbour) and self._ran_at(slot, max(self._waits) + ON_THE_DOT)

    @cached_property
    def _works_at_weekends(self) -> bool:
        return sum(map(is_surely_weekend, self._starts)) >= A_HABIT

    def _in_the_day(self, slot: datetime) -> bool:
        """Tell whether a job that runs several times a day has lately not run at this time, or seldom has."""
        if self._gap >= DAY or self._runs_all_day:
            return False
        time = time_of_day(slot)
        if time not in self._daily_rests:
            ran = list(self._ran_before(slot, DAY))
            lately = sum(ran[:A_HABIT])
            is_seldom = sum(ran) < 7 and 2 * sum(ran) <= len(ran)
            self._daily_rests[time] = lately == 0 or (lately < A_HABIT and is_seldom)
        return self._daily_rests[time]

    @cached_property
    def _runs_all_day(self) -> bool:
        """Tell whether it left out no slot in its last day."""
        position = bisect_left(self._starts, self._starts[-1] - DAY + self._gap / 2)
        gaps = (later - earlier for earlier, later in pairwise(self._starts[position - 1 :]))
        return position > 0 and max(gaps) < 1.5 * self._gap

    def _ran_before(self, slot: datetime, period: timedelta) -> Iterator[bool]:
        """Yield, latest first, whether a run began at this time of each earlier day or week that can teach."""
        moment = self._latest_like(slot, period)
        while moment >= self._starts[0] - self._reach:
            has_run = self._has_run(moment, period)
            if has_run is not None:
                yield has_run
            moment -= period

    def _has_run(self, moment: datetime, period: timedelta) -> bool | None:
        """Tell whether it ran at a past slot or rested. None if that slot teaches nothing."""
        if not self._ran_at(moment):
            if pause_at(self._pauses, moment) or self._failed_at(moment) or self._may_have_been_behind(moment, period):
                return None
            if self._was_a_rest(moment, period):
                return False
            kept_another_hour = period == WEEK and self._gap <= DAY and self._ran_at(moment, self._gap / 2 + ON_THE_DOT)
            if not kept_another_hour:
                return None
        return None if period == WEEK and self._ran_only_across_midnight(moment) else True

    def _ran_only_across_midnight(self, moment: datetime) -> bool:
        """Tell whether the run of a daily job that is near a slot came at another hour, and on another date.

        A job that ran on Mondays at 03:00, and has moved to 23:00, may now begin its week on Sunday or on Monday.
        """
        noon = moment - time_of_day(moment) + DAY / 2
        return self._gap == DAY and not self._ran_at(moment, self._grace) and not self._ran_at(noon, DAY / 2)

    def _failed_at(self, moment: datetime) -> bool:
        """Tell whether its job failed at a slot, and so may never have reached this step."""
        return any(abs(failure - moment) <= self._reach for failure in self._failures)

    def _may_have_been_behind(self, moment: datetime, period: timedelta) -> bool:
        """Tell whether a daily job ran some hours after a slot. That run was delayed, or started by hand."""
        return period == WEEK and self._gap == DAY and self._ran_at(moment + DAY / 4, DAY / 4)

    def _latest_like(self, slot: datetime, period: timedelta) -> datetime:
        """Return the last such time of the day or week, up to the latest run."""
        newest = self._starts[-1] + self._reach
        return newest - (newest - slot) % period

    def _was_a_rest(self, moment: datetime, period: timedelta) -> bool:
        """Tell whether a time with no run says something of its hour in the day, or of its day in the week."""
        position = bisect_left(self._starts, moment)
        length = self._starts[position] - self._starts[position - 1]
        if period == DAY:
            return length <= DAY + 2 * HOUR  # A weekend does not.
        # Nor does a freeze, or a week in which the job kept other hours.
        sides = ([moment + sign * days * DAY for days in range(1, 7)] for sign in (-1, 1))
        reach = min(self._reach, self._grace)
        return length <= LONG_GAP and all(any(self._ran_at(other, reach) for other in side) for side in sides)

    def _ran_at(self, moment: datetime, reach: timedelta | None = None) -> bool:
        reach = reach or self._reach
        position = bisect_left(self._starts, moment - reach)
        return position < len(self._starts) and self._starts[position] <= moment + reach

    @cached_property
    def _reach(self) -> timedelta:
        """Return how near to a slot a run shows that the job was not resting."""
        return min(0.4 * self._gap, max(self._grace, self._gap / 4))
