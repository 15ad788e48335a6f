"""Sums with days, weeks and months, in UTC."""

from calendar import monthrange
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from dbt_ledger.history.thresholds import DAY, HOUR, WEEK

FRIDAY = 4
# Nearly all who change their clocks do so on the same days as one of these.
_ZONES = ("America/New_York", "Europe/Berlin", "Australia/Sydney", "Pacific/Auckland", "America/Santiago")


def time_of_day(moment: datetime) -> timedelta:
    return (moment - datetime.min) % DAY


def is_near_whole(length: timedelta, unit: timedelta, tolerance: timedelta) -> bool:
    """Tell whether a length is about one or more whole units."""
    count = round(length / unit)
    return count > 0 and abs(length - count * unit) <= tolerance


def may_be_weekend(moment: datetime) -> bool:
    """Tell whether it is Saturday or Sunday somewhere: from noon on Friday to noon on Monday."""
    # The calendar begins on a Monday.
    return not 12 * HOUR <= (moment - datetime.min) % WEEK < 4 * DAY + 12 * HOUR


def is_surely_weekend(moment: datetime) -> bool:
    """Tell whether it is Saturday or Sunday everywhere: from noon on Saturday to noon on Sunday."""
    return may_be_weekend(moment - DAY) and may_be_weekend(moment + DAY)


def clock_shifts(start: datetime, end: datetime) -> set[timedelta]:
    """Return by how much a job that keeps a local time may have moved, in UTC, between two moments."""

    def offset(moment: datetime, zone: str) -> timedelta:
        # A damaged artifact may be dated at an end of the calendar.
        inside = min(max(moment, datetime.min + DAY), datetime.max - DAY)
        return inside.replace(tzinfo=UTC).astimezone(ZoneInfo(zone)).utcoffset() or timedelta()

    return {offset(start, zone) - offset(end, zone) for zone in _ZONES} - {timedelta()}


def months_later(moment: datetime, count: int) -> datetime:
    """Return the same day and time of another month. The last day of a month goes to the last."""
    year, month = divmod(12 * moment.year + moment.month - 1 + count, 12)
    if not datetime.min.year <= year <= datetime.max.year:
        raise OverflowError
    _, length = monthrange(year, month + 1)
    _, own_length = monthrange(moment.year, moment.month)
    day = length if moment.day == own_length else min(moment.day, length)
    return moment.replace(year=year, month=month + 1, day=day)
