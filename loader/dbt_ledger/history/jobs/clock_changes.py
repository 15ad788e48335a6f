"""Allow for summer time. A job that keeps a local time moves by an hour in UTC when the clocks change."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

from dbt_ledger.history.jobs.calendar import is_near_whole
from dbt_ledger.history.jobs.waits import ON_THE_DOT
from dbt_ledger.history.thresholds import DAY, HOUR, WEEK

# Nearly all who change their clocks do so on the same days as one of these.
_ZONES = ("America/New_York", "Europe/Berlin", "Australia/Sydney", "Pacific/Auckland", "America/Santiago")
# So many runs before a change, and a quarter as many after it, tell whether a job has followed it.
_RUNS_COMPARED = 48


class ClockChange(NamedTuple):
    changed_at: datetime
    # How much later, in UTC, a local time then comes.
    shift: timedelta


def clock_changes(start: datetime, end: datetime) -> list[ClockChange]:
    """Return the changes of the clocks after one moment and up to another, oldest first."""
    # A damaged artifact may be dated at an end of the calendar.
    years = range(max(start.year, end.year - 1, 1970), min(end.year, 9000) + 1)
    return [change for year in years for change in _changes_in(year) if start < change.changed_at <= end]


def by_the_latest_clock(starts: Sequence[datetime]) -> list[datetime]:
    """Move earlier starts to the hour that their job keeps now, for each change of the clocks that it followed."""
    moved = list(starts)
    for change in clock_changes(starts[0], starts[-1]):
        position = bisect_left(starts, change.changed_at)
        before, after = moved[:position], moved[position:]
        shifted = [start + change.shift for start in before]
        if shifted[-1] < after[0] and _has_followed(before, after, change.shift):
            moved = shifted + after
    return moved


def _has_followed(before: Sequence[datetime], after: Sequence[datetime], shift: timedelta) -> bool:
    """Tell whether more of the next starts came at an old time of day once it is shifted than as it stood."""
    last = before[-_RUNS_COMPARED:]

    def count_at(moment: datetime) -> int:
        return sum(is_near_whole(moment - start, DAY, ON_THE_DOT) for start in last)

    # An hourly job is at home with either time, and casts no vote.
    counts = [(count_at(start - shift), count_at(start)) for start in after[: _RUNS_COMPARED // 4]]
    return sum(moved > 2 * stayed for moved, stayed in counts) > sum(stayed > 2 * moved for moved, stayed in counts)


@cache
def _changes_in(year: int) -> list[ClockChange]:
    return sorted({change for zone in _ZONES for change in _changes_of(ZoneInfo(zone), year)})


def _changes_of(zone: ZoneInfo, year: int) -> Iterator[ClockChange]:
    def offset(moment: datetime) -> timedelta:
        return moment.replace(tzinfo=UTC).astimezone(zone).utcoffset() or timedelta()

    for number in range(52):
        moment = datetime(year, 1, 1) + number * WEEK
        before = offset(moment)
        if shift := before - offset(moment + WEEK):
            while offset(moment) == before:
                moment += HOUR
            yield ClockChange(moment, shift)
