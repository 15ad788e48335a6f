"""Find the times of day at which a job starts on many days. Among many merges, a few do so by chance."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from datetime import datetime, timedelta
from math import prod
from typing import NamedTuple

from dbt_ledger.history.jobs.calendar import time_of_day
from dbt_ledger.history.thresholds import DAY, HOUR


class _Test(NamedTuple):
    """What makes a time usual."""

    # The starts this near to it
    reach: timedelta
    # are at least so many, come on such a share of the days,
    fewest: int
    share_of_days: float
    # and are such a share of the starts within three times that reach.
    share_nearby: float


_AFTER_A_QUEUE = _Test(timedelta(minutes=45), 6, 0.75, 0.8)
_ON_THE_DOT = _Test(timedelta(minutes=10), 3, 0.4, 0.7)
# The last so many days with a run may show new hours.
_LATELY = 4
_WORKING_DAY = 9 * HOUR


def usual_times(starts: Sequence[datetime]) -> dict[timedelta, list[datetime]]:
    """Return each usual time of day, with the starts at about that time. The job may lately have changed its hours."""
    first_day = sorted({start.date() for start in starts})[-_LATELY:][0]
    lately = [start for start in starts if start.date() >= first_day]
    new_times = _usual_among(lately)
    old_times = _usual_among(starts)

    def count_explained(times: dict[timedelta, list[datetime]]) -> int:
        return sum(start >= lately[0] for near in times.values() for start in near)

    has_new_hours = count_explained(new_times) > max(count_explained(old_times), 0.75 * len(lately))
    return new_times if has_new_hours else old_times


def are_within_hours(starts: Sequence[datetime]) -> bool:
    """Tell whether nearly all starts fall within half a working day, as when a job waits for a sensor."""
    clock, reach = _Clock(starts), _WORKING_DAY / 4
    return any(len(clock.around((time_of_day(start) + reach) % DAY, reach)) >= 0.9 * len(starts) for start in starts)


def count_at_times_of(starts: Sequence[datetime], others: Sequence[datetime], reach: timedelta) -> int:
    """Return how many of the others began near a time of day at which one of the starts did."""
    clock = _Clock(starts)
    return sum(bool(clock.around(time_of_day(other), reach)) for other in others)


def chance_of(together: Sequence[datetime], other_count: int, cycle: timedelta) -> float:
    """Return roughly how often runs by hand would put so many starts so near to one time of a day or a week."""
    offsets = [(start - together[0] + cycle / 2) % cycle for start in together]
    working_hours = _WORKING_DAY if cycle == DAY else 5 * _WORKING_DAY
    count = len(together) + other_count
    expected = (count - 1) * (max(offsets) - min(offsets)) / working_hours
    return count * prod(expected / number for number in range(1, len(together)))


def _usual_among(starts: Sequence[datetime]) -> dict[timedelta, list[datetime]]:
    clock = _Clock(starts)
    day_count = len({start.date() for start in starts})
    starts_at: dict[timedelta, list[datetime]] = {}
    on_time: set[datetime] = set()
    for test in (_AFTER_A_QUEUE, _ON_THE_DOT):
        for start in reversed(starts):
            if start in on_time:
                continue
            time = clock.middle(time_of_day(start), test.reach)
            near = clock.around(time, test.reach)
            is_frequent = len({one.date() for one in near}) >= max(test.fewest, test.share_of_days * day_count)
            is_a_peak = len(near) >= test.share_nearby * len(clock.around(time, 3 * test.reach))
            if is_frequent and is_a_peak and on_time.isdisjoint(near):
                starts_at[time] = near
                on_time.update(near)

    def stands_out(time: timedelta) -> bool:
        nearby = clock.around(time, 2 * HOUR)
        is_no_chance = chance_of(starts_at[time], len(starts) - len(on_time), DAY) < 0.01
        return is_no_chance and 2 * len(on_time.intersection(nearby)) > len(nearby)

    return {time: near for time, near in starts_at.items() if stands_out(time)}


class _Clock:
    """Starts by their time of day, which wraps round at midnight."""

    def __init__(self, starts: Sequence[datetime]) -> None:
        pairs = sorted((time_of_day(start) + turn, start) for start in starts for turn in (-DAY, timedelta(), DAY))
        self._times = [time for time, _ in pairs]
        self._starts = [start for _, start in pairs]

    def around(self, time: timedelta, reach: timedelta) -> list[datetime]:
        return self._starts[self._slice(time, reach)]

    def middle(self, time: timedelta, reach: timedelta) -> timedelta:
        near = self._times[self._slice(time, reach)]
        return near[(len(near) - 1) // 2] % DAY

    def _slice(self, time: timedelta, reach: timedelta) -> slice:
        return slice(bisect_left(self._times, time - reach), bisect_right(self._times, time + reach))
