"""Sums with days, weeks and months, in UTC."""

from calendar import monthrange
from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import pairwise

from dbt_ledger.history.thresholds import DAY, HOUR, WEEK

FRIDAY = 4


def time_of_day(moment: datetime) -> timedelta:
    return (moment - datetime.min) % DAY


def is_near_whole(length: timedelta, unit: timedelta, tolerance: timedelta) -> bool:
    """Tell whether a length is about one or more whole units."""
    count = round(length / unit)
    return count > 0 and abs(length - count * unit) <= tolerance


def split_at_gaps(moments: Sequence[datetime], longest: timedelta) -> list[list[datetime]]:
    """Split some moments, which come oldest first, wherever two are further apart than this."""
    stretches = [[moments[0]]]
    for earlier, later in pairwise(moments):
        if later - earlier > longest:
            stretches.append([])
        stretches[-1].append(later)
    return stretches


def may_be_weekend(moment: datetime) -> bool:
    """Tell whether it is Saturday or Sunday somewhere: from noon on Friday to noon on Monday."""
    # The calendar begins on a Monday.
    return not 12 * HOUR <= (moment - datetime.min) % WEEK < 4 * DAY + 12 * HOUR


def is_surely_weekend(moment: datetime) -> bool:
    """Tell whether it is Saturday or Sunday everywhere: from noon on Saturday to noon on Sunday."""
    return may_be_weekend(moment - DAY) and may_be_weekend(moment + DAY)


def months_later(moment: datetime, count: int) -> datetime:
    """Return the same day and time of another month. The last day of a month goes to the last."""
    year, month = divmod(12 * moment.year + moment.month - 1 + count, 12)
    if not datetime.min.year <= year <= datetime.max.year:
        raise OverflowError
    _, length = monthrange(year, month + 1)
    _, own_length = monthrange(moment.year, moment.month)
    day = length if moment.day == own_length else min(moment.day, length)
    return moment.replace(year=year, month=month + 1, day=day)
